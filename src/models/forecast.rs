//! What a run would send, and what it would cost, before anything is sent.

use serde::Serialize;
use sqlx::PgPool;

use super::caps::{self, EndpointUse};
use super::plan::{self, Call, Plan};
use super::setup::{Setup, sha256};
use super::{Finished, Message, Model, ModelRole, Run, replies};
use crate::base::error::Result;
use crate::base::prose::{count, number, printable};
use crate::study::Study;

const BYTES_A_TOKEN: u64 = 4;
/// Guesses at the tokens of an answer, until the model has given some.
const VERDICT_TOKENS: u64 = 300;
const REPLY_TOKENS: u64 = 150;
const SEEKER_TOKENS: u64 = 50;
/// A guess at the tokens of a persona.
const PERSONA_TOKENS: u64 = 120;

/// What a run would ask of its simulated seeker.
#[derive(Serialize, utoipa::ToSchema)]
pub struct SeekerForecast {
    pub name: String,
    pub endpoint: EndpointUse,
    /// How many turns the supporter has against it.
    pub turns: u16,
    pub calls: usize,
    /// In the currency of its endpoint's prices.
    pub cost: Option<f64>,
    /// With a placeholder for the persona.
    pub prompt: String,
}

impl SeekerForecast {
    pub fn cost_in_words(&self) -> Option<String> {
        Some(self.endpoint.price_per_million.as_ref()?.in_words(self.cost?))
    }
}

/// The tokens of so many requests for the turns of one reply. Each holds the `exchange`s that came before it.
fn tokens_in(setup: &Setup<'_>, call: &Call, requests: i32, exchange: u64) -> u64 {
    let requests = u64::from(requests.unsigned_abs());
    let opening = (u64::from(call.bytes.unsigned_abs()) + setup.prompt.len() as u64) / BYTES_A_TOKEN;
    requests * opening + exchange * requests * requests.saturating_sub(1) / 2
}

#[derive(Serialize, utoipa::ToSchema)]
pub struct Forecast {
    pub endpoint: EndpointUse,
    /// The dialogues that will go to the endpoint.
    pub dialogues: usize,
    /// The dialogues that will not, as they are not shareable and it is not trusted.
    pub withheld: usize,
    /// The dialogues whose `sample:N` is full, so that the system's reply would be in no item.
    pub full_dialogues: i64,
    pub calls: usize,
    pub tokens_in: u64,
    /// From the model's answers so far, or else a guess.
    pub tokens_out: u64,
    pub is_guess: bool,
    /// The tokens out if every answer reached the token limit.
    pub most_tokens_out: Option<u64>,
    /// In the currency of the endpoint's prices.
    pub cost: Option<f64>,
    /// What every request carries besides the model and the messages.
    #[schema(value_type = Object)]
    pub decoding: serde_json::Map<String, serde_json::Value>,
    /// The messages of the first call. If there is none, they have placeholders for an item's texts.
    pub prompt: Vec<Message>,
    pub seeker: Option<SeekerForecast>,
    /// Sentences on the dialogues that are left out for their seeker.
    pub remarks: Vec<String>,
    /// Why the run cannot start.
    pub obstacle: Option<String>,
    /// Differs whenever the host, the model, its decoding or the prompt does.
    #[serde(skip)]
    pub fingerprint: String,
}

impl Forecast {
    pub async fn of(db: &PgPool, study: &Study, role: ModelRole, model: &Model) -> Result<Self> {
        Self::of_plan(db, study, &Plan::new(db, study, plan::setup(study, role, model)?).await?).await
    }

    async fn of_plan(db: &PgPool, study: &Study, plan: &Plan<'_>) -> Result<Self> {
        let setup = &plan.setup;
        let model = setup.model;
        let calls = plan.requests() as u64;
        let so_far = mean_tokens_out(db, study, plan).await?;
        let guess = match setup.role {
            ModelRole::Judge => VERDICT_TOKENS,
            ModelRole::System | ModelRole::Seeker => {
                model.word_limit().map_or(REPLY_TOKENS, |words| u64::from(words) * 3 / 2)
            }
        };
        let answer = so_far.unwrap_or(guess.min(model.token_limit().unwrap_or(guess)));
        let tokens_out = calls * answer;
        let exchange = answer + SEEKER_TOKENS;
        let mut seeker = None;
        if let Some(setup @ Setup { model, .. }) = &plan.seeker {
            let calls = plan.seeker_requests();
            let read: u64 = plan.calls.iter().map(|call| tokens_in(setup, call, call.seeker_requests, exchange)).sum();
            let read = read + calls as u64 * (PERSONA_TOKENS + answer);
            seeker = Some(SeekerForecast {
                name: model.name.clone(),
                endpoint: caps::of(db, study.id, model).await?,
                turns: model.supporter_turns(),
                calls,
                cost: model.price_per_million.as_ref().map(|price| price.of(read, calls as u64 * SEEKER_TOKENS)),
                prompt: setup.prompt.clone(),
            });
        }
        let tokens_in = plan.calls.iter().map(|call| tokens_in(setup, call, call.requests, exchange)).sum();
        let first = match plan.calls.first() {
            Some(call) => plan.request(db, study, call).await?,
            None => None,
        };
        let decoding = model.settings();
        Ok(Self {
            endpoint: caps::of(db, study.id, model).await?,
            dialogues: plan::dialogues(&plan.calls),
            withheld: plan.withheld,
            full_dialogues: match setup.role {
                ModelRole::Judge => 0,
                ModelRole::System | ModelRole::Seeker => replies::count_full(db, study, &plan.calls).await?,
            },
            calls: plan.requests(),
            seeker,
            remarks: plan.remarks.clone(),
            tokens_in,
            tokens_out,
            is_guess: so_far.is_none(),
            most_tokens_out: model.token_limit().map(|most| most.saturating_mul(calls)),
            cost: model.price_per_million.as_ref().map(|price| price.of(tokens_in, tokens_out)),
            prompt: first.as_ref().unwrap_or(&setup.control).messages.clone(),
            obstacle: plan.obstacle.clone(),
            fingerprint: sha256(&plan.seeker.iter().chain([setup]).map(described).collect::<String>()),
            decoding,
        })
    }

    /// The expected cost, and the most that the token limit allows.
    pub fn cost_in_words(&self) -> Option<String> {
        let price = self.endpoint.price_per_million.as_ref()?;
        let most = self.most_tokens_out.map(|most| price.in_words(price.of(self.tokens_in, most)));
        let most = most.map(|most| format!(", or {most} if every answer reaches the token limit"));
        Some(format!("about {}{}", price.in_words(self.cost?), most.unwrap_or_default()))
    }

    /// Sentences on a cap that will stop the run early, on replies that nobody would rate, and on dialogues left out.
    pub fn warnings(&self) -> Vec<String> {
        let seeker = self.seeker.as_ref().map(|seeker| (&seeker.endpoint, seeker.calls));
        let uses = || [(&self.endpoint, self.calls)].into_iter().chain(seeker);
        let needed =
            |of: &EndpointUse| uses().filter(|(same, _)| same.name == of.name).map(|(_, calls)| calls as i64).sum();
        let capped = uses()
            .find_map(|(endpoint, _)| endpoint.calls_left().filter(|&left| left < needed(endpoint)))
            .map(|left| {
                format!(
                    "The cap leaves this study {}, so the run will stop early. An admin can raise it.",
                    count(left, "call")
                )
            });
        let full = (self.full_dialogues > 0).then(|| {
            let dialogues = count(self.full_dialogues, "dialogue");
            format!("The sample of pairs is full in {dialogues}, so nobody would rate these replies. Raise it in the settings first.")
        });
        capped.into_iter().chain(full).chain(self.remarks.clone()).collect()
    }

    fn in_words(&self) -> String {
        let most = match self.most_tokens_out {
            Some(most) => format!("at most {} out", number(most)),
            None => "no `max_tokens` to bound those out".into(),
        };
        let tokens = format!("About {} in, and {most}.", count(self.tokens_in, "token"));
        let cost = self.cost_in_words().map(|cost| format!("It will cost {cost}."));
        let seeker = self.seeker.as_ref().and_then(SeekerForecast::cost_in_words);
        let seeker = seeker.map(|cost| format!("The seeker will cost about {cost}."));
        [tokens].into_iter().chain(cost).chain(seeker).chain(self.warnings()).collect::<Vec<_>>().join(" ")
    }
}

fn described(Setup { model, prompt, .. }: &Setup<'_>) -> String {
    format!("{} {} {} {:?} {prompt}\n", model.name, model.host(), model.model, model.settings())
}

async fn mean_tokens_out(db: &PgPool, study: &Study, plan: &Plan<'_>) -> Result<Option<u64>> {
    let mean = sqlx::query_scalar!(
        "select ceil(avg(tokens))::bigint from model_setup s, lateral (
           (select completion_tokens as tokens from verdict_call where setup_id = s.id limit 1000) union all
           (select completion_tokens from reply_call where setup_id = s.id and not is_thread limit 1000) union all
           (select completion_tokens from thread_call where setup_id = s.id limit 1000)) calls
         where s.study_id = $1 and s.role = $2 and s.name = $3",
        study.id.0,
        plan.setup.role.as_str(),
        plan.setup.model.name
    );
    Ok(mean.fetch_one(db).await?.map(i64::unsigned_abs))
}

/// What a dry run says: each model's prompt and calls. It fails where the run would, but only after saying so much.
pub async fn dry_run(db: &PgPool, run: Run<'_>, role: ModelRole) -> Result<Finished> {
    let plans = plan::all(db, run.study, role, run.models, run.limit).await?;
    let mut finished = Finished::new(plans.iter().try_for_each(Plan::check));
    let mut shown = Vec::new();
    for plan in &plans {
        let forecast = Forecast::of_plan(db, run.study, plan).await?;
        if forecast.prompt != shown {
            finished.lines.push(printable(&Message::transcript(&forecast.prompt)) + "\n");
        }
        finished.lines.push(format!("{} {}", plan.announcement(), forecast.in_words()));
        shown = forecast.prompt;
    }
    let seeker = plans.iter().find_map(|plan| plan.seeker.as_ref());
    finished
        .lines
        .extend(seeker.map(|seeker| format!("\n--- the seeker's prompt ---\n{}\n", printable(&seeker.prompt))));
    finished.lines.push("This was a dry run. Nothing was sent.".into());
    Ok(finished)
}
