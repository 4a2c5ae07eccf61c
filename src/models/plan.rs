//! The calls that a run has yet to make.

use std::collections::{BTreeSet, HashSet};

use sqlx::PgPool;

use super::client::Request;
use super::setup::{ModelRole, Setup};
use super::unanswered::{self, Unanswered};
use super::{Model, judge_run, replies, seeker};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, quoted};
use crate::db::ids::{DialogueId, ItemId};
use crate::study::{Side, Study};

/// One verdict or reply that a model has yet to give.
pub struct Call {
    pub dialogue: DialogueId,
    /// The item and its order, if the model is a judge.
    pub item: Option<ItemId>,
    pub shown_first: Option<Side>,
    pub shareable: bool,
    /// Its dialogue has a persona, and so goes to the seeker too.
    pub is_simulated: bool,
    /// About the size of its texts.
    pub bytes: i32,
    /// The requests that it takes of the model, and of its seeker. A thread takes one for each turn that it lacks.
    pub requests: i32,
    pub seeker_requests: i32,
}

impl Call {
    /// The model or its seeker, if the dialogue may not go there.
    pub fn barred_from<'a>(&self, model: &'a Model) -> Option<&'a Model> {
        let seeker = model.seeker.as_deref().filter(|_| self.is_simulated);
        [model].into_iter().chain(seeker).find(|receiver| !self.shareable && !receiver.trusted)
    }
}

pub struct Plan<'a> {
    pub setup: Setup<'a>,
    /// The seeker, if any of the calls needs it.
    pub seeker: Option<Setup<'a>>,
    pub calls: Vec<Call>,
    /// Sentences on the dialogues that are left out for their seeker.
    pub remarks: Vec<String>,
    /// Dialogues that may not go to this model.
    pub withheld: usize,
    /// Why the run cannot start. Its prompt can still be shown.
    pub obstacle: Option<String>,
}

pub fn dialogues(calls: &[Call]) -> usize {
    calls.iter().map(|call| call.dialogue).collect::<HashSet<_>>().len()
}

/// What the model's name would stand for, unless the name or the prompt cannot be used at all.
pub fn setup<'a>(study: &Study, role: ModelRole, model: &'a Model) -> Result<Setup<'a>> {
    study.check_rates()?;
    match role {
        ModelRole::Judge => judge_run::setup(study, model),
        ModelRole::System => replies::setup(study, model),
        ModelRole::Seeker => invalid!("A seeker has no run of its own. Give it as the `seeker` of a system's run."),
    }
}

/// A plan for each model. `limit` is the most items for each judge, or the most dialogues.
pub async fn all<'a>(
    db: &PgPool,
    study: &Study,
    role: ModelRole,
    models: &'a [Model],
    limit: Option<usize>,
) -> Result<Vec<Plan<'a>>> {
    let mut plans = Vec::new();
    for model in models {
        plans.push(Plan::new(db, study, setup(study, role, model)?).await?);
    }
    match (role, limit) {
        (_, None) => {}
        (ModelRole::Judge, Some(limit)) => {
            for plan in &mut plans {
                let items = plan.calls.chunk_by(|x, y| x.item == y.item).take(limit);
                plan.calls.truncate(items.map(<[Call]>::len).sum());
            }
        }
        // The same dialogues for every model, so that their replies can be paired.
        (ModelRole::System | ModelRole::Seeker, Some(limit)) => {
            let all: BTreeSet<DialogueId> =
                plans.iter().flat_map(|plan| &plan.calls).map(|call| call.dialogue).collect();
            if let Some(&beyond) = all.iter().nth(limit) {
                plans.iter_mut().for_each(|plan| plan.calls.retain(|call| call.dialogue < beyond));
            }
        }
    }
    Ok(plans)
}

impl<'a> Plan<'a> {
    pub async fn new(db: &PgPool, study: &Study, setup: Setup<'a>) -> Result<Self> {
        let model = setup.model;
        let Unanswered { calls, remarks } = match setup.role {
            ModelRole::Judge => {
                Unanswered { calls: judge_run::missing(db, study, model).await?, ..Unanswered::default() }
            }
            ModelRole::System | ModelRole::Seeker => unanswered::of(db, study, model).await?,
        };
        let (calls, withheld): (Vec<_>, Vec<_>) = calls.into_iter().partition(|call| call.barred_from(model).is_none());
        let seeker = model.seeker.as_deref().filter(|_| calls.iter().any(|call| call.is_simulated)).map(seeker::setup);
        let mut obstacle = None;
        for setup in seeker.iter().chain([&setup]) {
            match setup.check(&mut *db.acquire().await?, study).await {
                Err(Error::Invalid(why)) => obstacle = Some(why),
                checked => checked?,
            }
        }
        if setup.role == ModelRole::System && study.retired_systems.contains(&model.name) {
            obstacle = Some(format!(
                "{} is retired, so nobody would rate its replies. Restore it first.",
                quoted(&model.name)
            ));
        }
        let any_shareable = sqlx::query_scalar!(
            r#"select exists (select from dialogue where study_id = $1 and coalesce(shareable, $2)) as "any!""#,
            study.id.0,
            study.definition.shareable
        );
        if let Some(model) = withheld.first().and_then(|call| call.barred_from(model))
            && obstacle.is_none()
            && calls.is_empty()
            && !any_shareable.fetch_one(db).await?
        {
            obstacle = Some(format!(
                "No dialogue is shareable, so none may go to {}. Mark those that may be shared, or if that host may \
                 see them all, have an admin add `trusted = true` to {} in the model file.",
                model.host(),
                quoted(model.endpoint())
            ));
        }
        Ok(Self { setup, seeker, calls, remarks, withheld: dialogues(&withheld), obstacle })
    }

    pub fn check(&self) -> Result<()> {
        self.obstacle.clone().map_or(Ok(()), |why| Err(Error::Invalid(why)))
    }

    pub fn requests(&self) -> usize {
        self.calls.iter().map(|call| call.requests.unsigned_abs() as usize).sum()
    }

    pub fn seeker_requests(&self) -> usize {
        self.calls.iter().map(|call| call.seeker_requests.unsigned_abs() as usize).sum()
    }

    /// The first request of one call, unless its texts may no longer go out.
    pub async fn request(&self, db: &PgPool, study: &Study, call: &Call) -> Result<Option<Request>> {
        let model = self.setup.model;
        Ok(match self.setup.role {
            ModelRole::Judge => {
                judge_run::load(db, model, call).await?.map(|item| judge_run::request(study, model, &item))
            }
            ModelRole::System | ModelRole::Seeker => {
                replies::load(db, model, call).await?.map(|opening| replies::request(model, &opening.turns))
            }
        })
    }

    pub fn announcement(&self) -> String {
        let model = self.setup.model;
        let sent = count(dialogues(&self.calls), "dialogue");
        let calls = count(self.requests(), "call");
        let mut line = format!("{}: {sent} will go to {}, in {calls}.", quoted(&model.name), model.host());
        if let Some(Setup { model: seeker, .. }) = self.seeker {
            let personas = count(self.calls.iter().filter(|call| call.is_simulated).count(), "persona");
            let calls = count(self.seeker_requests(), "call");
            line +=
                &format!(" The seeker {} will play {personas} at {}, in {calls}.", quoted(&seeker.name), seeker.host());
        }
        match self.withheld {
            0 => line,
            n => format!("{line} Left out as not shareable, since it is not `trusted`: {}.", count(n, "dialogue")),
        }
    }
}
