//! Trying a model on a few items. Its answers are only shown, so the prompt can still change under the same name.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::client::{Client, Failure};
use super::completion::{CallOutcome, Completion};
use super::plan::{self, Call, Plan};
use super::threads::Thread;
use super::{Model, ModelRole, Watcher, answer, judge_run, replies};
use crate::base::error::Result;
use crate::base::prose::{count, counted_words, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::DialogueId;
use crate::study::{Continuation, Side, Speaker, Study, Turn};

pub const ITEMS: usize = 5;

/// One call of a trial.
#[derive(Serialize, Deserialize, utoipa::ToSchema)]
pub struct Tried {
    #[schema(value_type = i64)]
    pub dialogue_id: DialogueId,
    pub dialogue: String,
    pub last_turn: String,
    /// What a judge rated, in the order in which it was shown.
    pub replies: Vec<String>,
    /// Null if the call got no answer.
    pub outcome: Option<CallOutcome>,
    /// A system's reply, a judge's reasoning, or what went wrong.
    pub text: String,
    /// Of a thread, those of the system's longest turn.
    pub words: usize,
    pub is_over_word_limit: bool,
    /// A judge's answers, such as `overall: b (3)`. `a` is the first of `replies`.
    pub answers: Vec<String>,
    pub tokens_in: Option<u32>,
    pub tokens_out: Option<u32>,
    pub seconds: f64,
}

pub async fn run(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    role: ModelRole,
    model: &Model,
    watcher: &dyn Watcher,
) -> Result<Vec<Tried>> {
    let plan = Plan::new(db, study, plan::setup(study, role, model)?).await?;
    plan.check()?;
    let client = Client::new(db, study.id, model, plan.setup.control.clone(), watcher)?;
    let seeker =
        plan.seeker.as_ref().map(|seeker| Client::new(db, study.id, seeker.model, seeker.control.clone(), watcher));
    let seeker = seeker.transpose()?;
    let calls = spread(&plan.calls);
    let requests: i32 = calls.iter().map(|call| call.requests).sum();
    let mut detail =
        format!("Tried the {role} {} at {}, in {}.", quoted(&model.name), model.host(), count(requests, "call"));
    if let Some(seeker) = &plan.seeker {
        detail += &format!(" Its seeker was {} at {}.", quoted(&seeker.model.name), seeker.model.host());
    }
    Event::new(Topic::Study, detail).study(study.slug()).record(&mut *db.acquire().await?, actor).await?;
    watcher.begin(calls.len());
    let one = async |call: &Call| {
        let asked = match role {
            ModelRole::Judge => ask_judge(db, study, model, &client, call).await,
            ModelRole::System | ModelRole::Seeker => ask_system(db, model, &client, seeker.as_ref(), call).await,
        };
        watcher.advance();
        match asked {
            Ok(tried) => Ok(tried),
            Err(Failure::Unanswered(what) | Failure::TooLong(what)) => {
                Ok(Some(Tried { text: format!("It got {what}."), ..Tried::new(db, call, &[]).await? }))
            }
            Err(Failure::Capped(text)) => Ok(Some(Tried { text, ..Tried::new(db, call, &[]).await? })),
            Err(Failure::Stop(error)) => Err(error),
        }
    };
    let tried: Vec<Option<Tried>> =
        stream::iter(calls).map(one).buffered(model.concurrency.into()).try_collect().await?;
    Ok(tried.into_iter().flatten().collect())
}

/// A few calls from all over the plan, each of another item or dialogue.
fn spread(calls: &[Call]) -> Vec<&Call> {
    let items: Vec<&[Call]> = calls.chunk_by(|x, y| (x.dialogue, x.item) == (y.dialogue, y.item)).collect();
    let taken = ITEMS.min(items.len());
    (0..taken).map(|n| items[n * items.len() / taken]).zip(0..).map(|(orders, n)| &orders[n % orders.len()]).collect()
}

async fn ask_judge(
    db: &PgPool,
    study: &Study,
    model: &Model,
    client: &Client<'_>,
    call: &Call,
) -> Result<Option<Tried>, Failure> {
    let Some(verdict) = judge_run::ask(db, study, model, client, call).await? else { return Ok(None) };
    let asked = answer::asked(&study.definition, verdict.item.checklist.len());
    // Read as if `a` came first, so that `a` and `b` are the order in which the trial shows the replies.
    let answers = answer::read(verdict.last.text(), &asked, Side::A, &verdict.item.checklist);
    let answers = answers.filter(|_| verdict.outcome == CallOutcome::Complete).unwrap_or_default();
    let in_words = asked.iter().filter_map(|question| {
        let answer = answers.get(&question.id)?;
        let strength = answer.strength().map(|strength| format!(" ({strength})")).unwrap_or_default();
        Some(format!("{}: {}{strength}", question.id, answer.cell()))
    });
    Ok(Some(Tried {
        outcome: Some(verdict.outcome),
        text: answer::reasoning(&verdict.last.raw),
        answers: in_words.collect(),
        replies: verdict.item.material.replies.iter().map(Continuation::transcript).collect(),
        ..Tried::new(db, call, &verdict.item.material.turns).await?.measured(&verdict.last)
    }))
}

/// Has the system write its reply, which is a whole thread where the dialogue has a script or a persona.
async fn ask_system(
    db: &PgPool,
    model: &Model,
    client: &Client<'_>,
    seeker: Option<&Client<'_>>,
    call: &Call,
) -> Result<Option<Tried>, Failure> {
    let Some(opening) = replies::load(db, model, call).await? else { return Ok(None) };
    let mut tried = Tried::new(db, call, &opening.turns).await?;
    let mut thread = Thread::new(model, &opening);
    while let Some(speaker) =
        thread.next().filter(|_| tried.outcome.is_none_or(|outcome| outcome == CallOutcome::Complete))
    {
        if !thread.said.is_empty() && replies::load(db, model, call).await?.is_none() {
            return Ok(None);
        }
        let (outcome, said) =
            thread.ask(speaker, seeker.filter(|_| speaker == Speaker::Seeker).unwrap_or(client)).await?;
        tried.outcome = Some(outcome);
        if speaker == Speaker::Supporter {
            tried.words = tried.words.max(if said.is_rejection { 0 } else { counted_words(said.text()) });
            tried = tried.measured(&said);
        }
        thread.add(said.text().to_owned());
    }
    let is_over_word_limit = model.word_limit().is_some_and(|limit| tried.words > limit.into());
    Ok(Some(Tried { text: Continuation::of(thread.said).transcript(), is_over_word_limit, ..tried }))
}

impl Tried {
    async fn new(db: &PgPool, call: &Call, turns: &[Turn]) -> Result<Self> {
        let name = sqlx::query_scalar!("select name from dialogue where id = $1", call.dialogue.0);
        Ok(Self {
            dialogue_id: call.dialogue,
            dialogue: name.fetch_optional(db).await?.unwrap_or_default(),
            last_turn: turns.last().map(|turn| turn.text.clone()).unwrap_or_default(),
            replies: Vec::new(),
            outcome: None,
            text: String::new(),
            words: 0,
            is_over_word_limit: false,
            answers: Vec::new(),
            tokens_in: None,
            tokens_out: None,
            seconds: 0.0,
        })
    }

    /// Adds the tokens and the time of one more request.
    fn measured(self, completion: &Completion) -> Self {
        let sum = |so_far: Option<u32>, more: Option<u32>| so_far.into_iter().chain(more).reduce(u32::saturating_add);
        Self {
            tokens_in: sum(self.tokens_in, completion.prompt_tokens),
            tokens_out: sum(self.tokens_out, completion.completion_tokens),
            seconds: self.seconds + completion.took.as_secs_f64(),
            ..self
        }
    }
}
