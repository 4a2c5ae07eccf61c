//! What a run would send, and what it would cost, before anything is sent.

use serde::Serialize;
use sqlx::PgPool;

use super::caps::{self, EndpointUse};
use super::plan::{self, Plan};
use super::setup::sha256;
use super::{Finished, Message, Model, ModelRole, Run, replies};
use crate::base::error::Result;
use crate::base::prose::{count, number, printable};
use crate::study::Study;

const BYTES_A_TOKEN: u64 = 4;
/// Guesses at the tokens of an answer, until the model has given some.
const VERDICT_TOKENS: u64 = 300;
const REPLY_TOKENS: u64 = 150;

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
        let calls = plan.calls.len() as u64;
        let bytes: u64 =
            plan.calls.iter().map(|call| u64::from(call.bytes.unsigned_abs()) + setup.prompt.len() as u64).sum();
        let tokens_in = bytes / BYTES_A_TOKEN;
        let so_far = mean_tokens_out(db, study, plan).await?;
        let guess = match setup.role {
            ModelRole::Judge => VERDICT_TOKENS,
            ModelRole::System => model.word_limit().map_or(REPLY_TOKENS, |words| u64::from(words) * 3 / 2),
        };
        let tokens_out = calls * so_far.unwrap_or(guess.min(model.token_limit().unwrap_or(guess)));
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
                ModelRole::System => replies::count_full(db, study, &plan.calls).await?,
            },
            calls: plan.calls.len(),
            tokens_in,
            tokens_out,
            is_guess: so_far.is_none(),
            most_tokens_out: model.token_limit().map(|most| most.saturating_mul(calls)),
            cost: model.price_per_million.as_ref().map(|price| price.of(tokens_in, tokens_out)),
            prompt: first.as_ref().unwrap_or(&setup.control).messages.clone(),
            obstacle: plan.obstacle.clone(),
            fingerprint: sha256(&format!(
                "{} {} {} {decoding:?} {}",
                model.name,
                model.host(),
                model.model,
                setup.prompt
            )),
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

    /// A sentence on a cap that will stop the run early, and one on replies that nobody would rate.
    pub fn warnings(&self) -> Vec<String> {
        let capped = self.endpoint.calls_left().filter(|&left| left < self.calls as i64).map(|left| {
            format!(
                "The cap leaves this study {}, so the run will stop early. An admin can raise it.",
                count(left, "call")
            )
        });
        let full = (self.full_dialogues > 0).then(|| {
            let dialogues = count(self.full_dialogues, "dialogue");
            format!("The sample of pairs is full in {dialogues}, so nobody would rate these replies. Raise it in the settings first.")
        });
        capped.into_iter().chain(full).collect()
    }

    fn in_words(&self) -> String {
        let most = match self.most_tokens_out {
            Some(most) => format!("at most {} out", number(most)),
            None => "no `max_tokens` to bound those out".into(),
        };
        let tokens = format!("About {} in, and {most}.", count(self.tokens_in, "token"));
        let cost = self.cost_in_words().map(|cost| format!("It will cost {cost}."));
        [tokens].into_iter().chain(cost).chain(self.warnings()).collect::<Vec<_>>().join(" ")
    }
}

async fn mean_tokens_out(db: &PgPool, study: &Study, plan: &Plan<'_>) -> Result<Option<u64>> {
    let mean = sqlx::query_scalar!(
        "select ceil(avg(tokens))::bigint from model_setup s, lateral (
           (select completion_tokens as tokens from verdict_call where setup_id = s.id limit 1000) union all
           (select completion_tokens from reply_call where setup_id = s.id limit 1000)) calls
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
    finished.lines.push("This was a dry run. Nothing was sent.".into());
    Ok(finished)
}
