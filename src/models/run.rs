//! What both kinds of run share: announcing the calls, and making them.

use std::cell::{Cell, RefCell};

use futures_util::future::{ready, try_join_all};
use futures_util::{StreamExt, TryStreamExt, stream};
use sqlx::{PgConnection, PgPool};
use tokio::sync::Semaphore;

use super::client::{Client, Failure};
use super::plan::{Call, Plan};
use super::setup::Setup;
use super::{Model, Watcher};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, quoted, some_of};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ModelSetupId};
use crate::study::Study;

/// The unanswered calls in a row after which the server is tested with a request that holds no dialogue.
const MOST_UNANSWERED: usize = 10;

/// A run as it was asked for.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub actor: &'a Actor,
    pub study: &'a Study,
    pub models: &'a [Model],
    /// The most items for each judge, or the most dialogues.
    pub limit: Option<usize>,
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

/// What a call is made with.
pub struct Caller<'a> {
    pub model: &'a Model,
    pub setup_id: ModelSetupId,
    pub client: Client<'a>,
    pub stored: Cell<usize>,
    pub seeker: Option<&'a SeekerCaller<'a>>,
}

/// The seeker, whom all of a run's systems share.
pub struct SeekerCaller<'a> {
    pub caller: Caller<'a>,
    /// Holds it to its `concurrency`.
    pub at_once: Semaphore,
}

impl<'a> Caller<'a> {
    async fn new(db: &'a PgPool, conn: &mut PgConnection, run: Run<'a>, setup: &Setup<'a>) -> Result<Self> {
        let client = Client::new(db, run.study.id, setup.model, setup.control.clone(), run.watcher)?;
        let setup_id = setup.store(conn, run.study).await?;
        Ok(Self { model: setup.model, setup_id, client, stored: Cell::new(0), seeker: None })
    }
}

/// How the calls went.
pub struct Called {
    /// For each plan, the answers that were stored.
    pub stored: Vec<usize>,
    pub ended: Result<()>,
}

/// The calls of one model that were left.
#[derive(Default)]
struct Left {
    /// The dialogue of each call that got no answer.
    unanswered: Vec<DialogueId>,
    /// What to say of the cap that stopped it.
    cap: Option<String>,
}

pub fn cap_reached(model: &Model) -> String {
    format!("The study has made all the calls that it may to {}. An admin can raise the cap.", quoted(model.endpoint()))
}

/// Makes every call with `ask`, which stores the answer. An error means that nothing was sent.
pub async fn work(
    db: &PgPool,
    run: Run<'_>,
    plans: &[Plan<'_>],
    ask: impl AsyncFn(&Caller<'_>, &Call) -> Result<(), Failure>,
) -> Result<Called> {
    let Run { actor, study, watcher, .. } = run;
    plans.iter().try_for_each(Plan::check)?;
    let mut tx = db.begin().await?;
    let mut seeker = None;
    if let Some(setup) = plans.iter().find_map(|plan| plan.seeker.as_ref()) {
        let at_once = Semaphore::new(setup.model.concurrency.into());
        seeker = Some(SeekerCaller { caller: Caller::new(db, &mut tx, run, setup).await?, at_once });
    }
    let mut callers = Vec::new();
    for plan in plans {
        callers.push(Caller { seeker: seeker.as_ref(), ..Caller::new(db, &mut tx, run, &plan.setup).await? });
        if !plan.calls.is_empty() {
            let detail = format!("Began a run of the {} {}", plan.setup.role, plan.announcement());
            Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
        }
    }
    tx.commit().await?;
    plans.iter().for_each(|plan| watcher.announce(&plan.announcement()));
    watcher.begin(plans.iter().map(|plan| plan.requests() + plan.seeker_requests()).sum());
    let models = plans.iter().zip(&callers).map(|(plan, caller)| call_all(caller, &plan.calls, watcher, &ask));
    let ended = tokio::select! {
        ended = async { check_left(db, run, &try_join_all(models).await?).await } => ended,
        () = watcher.stop_requested() => {
            Err(Error::Invalid(format!("The run was stopped. {} to resume.", watcher.how_to_resume())))
        }
    };
    Ok(Called { stored: callers.iter().map(|caller| caller.stored.get()).collect(), ended })
}

/// Fails if any call was left, and names its dialogue.
async fn check_left(db: &PgPool, run: Run<'_>, left: &[Left]) -> Result<()> {
    let mut sentences = Vec::new();
    let unanswered: Vec<DialogueId> = left.iter().flat_map(|left| left.unanswered.clone()).collect();
    if !unanswered.is_empty() {
        let names = sqlx::query_scalar!("select name from dialogue where id = any($1) order by id", &unanswered as _);
        let names = names.fetch_all(db).await?;
        let dialogues = count(names.len(), "dialogue");
        sentences.push(format!(
            "{} got no answer, on {dialogues}: {}.",
            count(unanswered.len(), "call"),
            some_of(&names)
        ));
    }
    sentences.extend(left.iter().filter_map(|left| left.cap.clone()));
    sentences.dedup();
    if !sentences.is_empty() {
        invalid!("{} {} to ask for what is missing.", sentences.join(" "), run.watcher.how_to_resume());
    }
    Ok(())
}

/// Makes one model's calls. At the cap it begins no more, and lets those on their way end, as they are paid for.
async fn call_all(
    caller: &Caller<'_>,
    calls: &[Call],
    watcher: &dyn Watcher,
    ask: &impl AsyncFn(&Caller<'_>, &Call) -> Result<(), Failure>,
) -> Result<Left> {
    let name = quoted(&caller.model.name);
    let left = RefCell::new(Left::default());
    let in_a_row = Cell::new(0);
    let leave = |call: &Call, what: &str| {
        left.borrow_mut().unanswered.push(call.dialogue);
        watcher.warn(&format!("{name} got {what}. The call is left for the next run."));
    };
    let one = async |call| {
        match ask(caller, call).await {
            Ok(()) => in_a_row.set(0),
            Err(Failure::Stop(error)) => return Err(error),
            Err(Failure::Capped(why)) => {
                left.borrow_mut().cap = Some(why);
                return Ok(());
            }
            Err(Failure::TooLong(what)) => leave(call, &format!("{what}. Give the model a longer context")),
            Err(Failure::Unanswered(what)) => {
                in_a_row.update(|n| n + 1);
                leave(call, &what);
            }
        }
        watcher.advance();
        if in_a_row.get() < MOST_UNANSWERED {
            return Ok(());
        }
        in_a_row.set(0);
        // One dialogue can have that many items, and must not keep the others from being asked.
        match caller.client.check_server().await {
            Ok(()) | Err(Failure::Capped(_)) => Ok(()),
            Err(Failure::Stop(error)) => Err(error),
            Err(Failure::Unanswered(_) | Failure::TooLong(_)) => invalid!(
                "{name} got no answer to {MOST_UNANSWERED} calls in a row. {} when its server is well.",
                watcher.how_to_resume()
            ),
        }
    };
    let begun = stream::iter(calls).take_while(|_| ready(left.borrow().cap.is_none()));
    begun.map(Ok).try_for_each_concurrent(usize::from(caller.model.concurrency), one).await?;
    Ok(left.into_inner())
}
