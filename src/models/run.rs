//! What both kinds of run share: announcing the calls, and making them.

use std::cell::Cell;
use std::collections::HashSet;

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use sqlx::PgPool;

use super::client::{Client, Failure};
use super::setup::Setup;
use super::{Model, Watcher};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, number, printable, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId, ModelSetupId};
use crate::study::{Side, Study};

/// The unanswered calls in a row after which the server is taken to be down.
const MOST_UNANSWERED: usize = 10;
const BYTES_A_TOKEN: usize = 4;

/// A run as it was asked for.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub actor: &'a Actor,
    pub study: &'a Study,
    pub models: &'a [Model],
    /// The most items for each judge, or the most dialogues.
    pub limit: Option<usize>,
    pub dry_run: bool,
    pub watcher: &'a dyn Watcher,
}

/// What a run has to say at its end. One that stopped early has results too.
pub struct Finished {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    pub ended: Result<()>,
}

impl Finished {
    pub fn new(ended: Result<()>) -> Self {
        Self { lines: Vec::new(), warnings: Vec::new(), ended }
    }

    /// Warns of a name that several models have answered to. An alias can move to a new model, and a local server can be
    /// restarted with other weights.
    pub(super) fn check_served(&mut self, model: &Model, served: &[String]) {
        if served.len() > 1 {
            let served = served.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
            let name = quoted(&model.name);
            self.warnings
                .push(format!("{name} was answered by different models: {served}. Run one under a new `name`."));
        }
    }
}

/// One answer that a model has yet to give.
pub struct Call {
    pub dialogue: DialogueId,
    /// The item and its order, if the model is a judge.
    pub item: Option<ItemId>,
    pub shown_first: Option<Side>,
    pub shareable: bool,
    /// About the size of its texts.
    pub bytes: i32,
}

pub struct Plan<'a> {
    pub setup: Setup<'a>,
    pub calls: Vec<Call>,
    /// Dialogues that may not go to this model.
    withheld: usize,
}

fn dialogues(calls: &[Call]) -> usize {
    calls.iter().map(|call| call.dialogue).collect::<HashSet<_>>().len()
}

impl<'a> Plan<'a> {
    pub async fn new(db: &PgPool, study: &Study, setup: Setup<'a>, missing: Vec<Call>) -> Result<Self> {
        setup.check(db, study).await?;
        let (calls, withheld): (Vec<_>, Vec<_>) =
            missing.into_iter().partition(|call| call.shareable || setup.model.trusted);
        let any_shareable = sqlx::query_scalar!(
            r#"select exists (select from dialogue where study_id = $1 and coalesce(shareable, $2)) as "any!""#,
            study.id.0,
            study.definition.shareable
        );
        if !withheld.is_empty() && !any_shareable.fetch_one(db).await? {
            invalid!(
                "No dialogue is shareable, so none may go to {}. If that host may see them, add `trusted = true` to {}.",
                setup.model.host(),
                quoted(&setup.model.name)
            );
        }
        Ok(Self { setup, calls, withheld: dialogues(&withheld) })
    }

    pub fn announcement(&self) -> String {
        let model = self.setup.model;
        let sent = count(dialogues(&self.calls), "dialogue");
        let calls = count(self.calls.len(), "call");
        let line = format!("{}: {sent} will go to {}, in {calls}.", quoted(&model.name), model.host());
        match self.withheld {
            0 => line,
            n => format!("{line} Left out as not shareable, since it is not `trusted`: {}.", count(n, "dialogue")),
        }
    }

    fn estimate(&self) -> String {
        let bytes: usize = self.calls.iter().map(|call| call.bytes as usize + self.setup.prompt.len()).sum();
        let out = match self.setup.model.max_tokens {
            Some(most) => format!("at most {} out", number(self.calls.len() as u64 * u64::from(most))),
            None => "no `max_tokens` to bound those out".into(),
        };
        format!("{} About {} in, and {out}.", self.announcement(), count(bytes / BYTES_A_TOKEN, "token"))
    }
}

/// The result of a dry run: one call's messages, and what each model would be asked.
pub fn preview(plans: &[Plan<'_>], messages: Option<Value>) -> Finished {
    let mut finished = Finished::new(Ok(()));
    for message in messages.iter().filter_map(Value::as_array).flatten() {
        let [role, content] = ["role", "content"].map(|key| message[key].as_str().unwrap_or_default());
        finished.lines.push(format!("--- {role} ---\n{}\n", printable(content.trim_end())));
    }
    finished.lines.extend(plans.iter().map(Plan::estimate));
    finished.lines.push("This was a dry run. Nothing was sent.".into());
    finished
}

/// What a call is made with.
pub struct Caller<'a> {
    pub model: &'a Model,
    pub setup_id: ModelSetupId,
    pub client: Client<'a>,
    pub stored: Cell<usize>,
}

/// How the calls went.
pub struct Called {
    /// For each plan, the answers that were stored.
    pub stored: Vec<usize>,
    pub ended: Result<()>,
}

/// Makes every call with `ask`, which stores the answer. An error means that nothing was sent.
pub async fn work(
    db: &PgPool,
    Run { actor, study, watcher, .. }: Run<'_>,
    plans: &[Plan<'_>],
    ask: impl AsyncFn(&Caller<'_>, &Call) -> Result<(), Failure>,
) -> Result<Called> {
    let mut callers = Vec::new();
    let mut tx = db.begin().await?;
    for plan in plans {
        let model = plan.setup.model;
        let setup_id = plan.setup.store(&mut tx, study).await?;
        callers.push(Caller { model, setup_id, client: Client::new(model, watcher)?, stored: Cell::new(0) });
        if !plan.calls.is_empty() {
            let detail = format!("Began a run of the {} {}", plan.setup.role, plan.announcement());
            Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
        }
    }
    tx.commit().await?;
    plans.iter().for_each(|plan| watcher.announce(&plan.announcement()));
    watcher.begin(plans.iter().map(|plan| plan.calls.len()).sum());
    let models = plans.iter().zip(&callers).map(|(plan, caller)| call_all(caller, &plan.calls, watcher, &ask));
    let ended = tokio::select! {
        unanswered = try_join_all(models) => unanswered.and_then(|unanswered| match unanswered.iter().sum::<usize>() {
            0 => Ok(()),
            n => invalid!("{} got no answer. Run this again to ask for what is missing.", count(n, "call")),
        }),
        () = watcher.stop_requested() => Err(Error::Invalid("The run was stopped. Run this again to resume.".into())),
    };
    Ok(Called { stored: callers.iter().map(|caller| caller.stored.get()).collect(), ended })
}

/// Makes one model's calls, and returns how many got no answer.
async fn call_all(
    caller: &Caller<'_>,
    calls: &[Call],
    watcher: &dyn Watcher,
    ask: &impl AsyncFn(&Caller<'_>, &Call) -> Result<(), Failure>,
) -> Result<usize> {
    let name = quoted(&caller.model.name);
    let unanswered = Cell::new(0);
    let in_a_row = Cell::new(0);
    let one = async |call| {
        let missed = match ask(caller, call).await {
            Ok(()) => {
                in_a_row.set(0);
                None
            }
            Err(Failure::Stop(error)) => return Err(error),
            Err(Failure::TooLong(what)) => Some(format!("{what}. Give the model a longer context")),
            Err(Failure::Unanswered(what)) => {
                in_a_row.update(|n| n + 1);
                Some(what)
            }
        };
        if let Some(what) = missed {
            unanswered.update(|n| n + 1);
            watcher.warn(&format!("{name} got {what}. The call is left for the next run."));
        }
        if in_a_row.get() >= MOST_UNANSWERED {
            invalid!(
                "{name} got no answer to {MOST_UNANSWERED} calls in a row. Run this again when its server is well."
            );
        }
        watcher.advance();
        Ok(())
    };
    stream::iter(calls).map(Ok).try_for_each_concurrent(usize::from(caller.model.concurrency), one).await?;
    Ok(unanswered.get())
}
