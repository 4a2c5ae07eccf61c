//! The calls that a run has yet to make.

use std::collections::{BTreeSet, HashSet};

use sqlx::PgPool;

use super::client::Request;
use super::setup::{ModelRole, Setup};
use super::{Model, judge_run, replies};
use crate::base::error::{Error, Result};
use crate::base::prose::{count, quoted};
use crate::db::ids::{DialogueId, ItemId};
use crate::study::{Side, Study};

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
        (ModelRole::System, Some(limit)) => {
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
        let missing = match setup.role {
            ModelRole::Judge => judge_run::missing(db, study, model).await?,
            ModelRole::System => replies::missing(db, study, model).await?,
        };
        let (calls, withheld): (Vec<_>, Vec<_>) = missing.into_iter().partition(|call| call.shareable || model.trusted);
        let mut obstacle = match setup.check(&mut *db.acquire().await?, study).await {
            Err(Error::Invalid(why)) => Some(why),
            checked => checked.map(|()| None)?,
        };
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
        if obstacle.is_none() && !withheld.is_empty() && !any_shareable.fetch_one(db).await? {
            obstacle = Some(format!(
                "No dialogue is shareable, so none may go to {}. Mark those that may be shared, or if that host may \
                 see them all, have an admin add `trusted = true` to {} in the model file.",
                model.host(),
                quoted(model.endpoint())
            ));
        }
        Ok(Self { setup, calls, withheld: dialogues(&withheld), obstacle })
    }

    pub fn check(&self) -> Result<()> {
        self.obstacle.clone().map_or(Ok(()), |why| Err(Error::Invalid(why)))
    }

    /// The request of one call, unless its texts may no longer go out.
    pub async fn request(&self, db: &PgPool, study: &Study, call: &Call) -> Result<Option<Request>> {
        let model = self.setup.model;
        Ok(match self.setup.role {
            ModelRole::Judge => {
                judge_run::load(db, model, call).await?.map(|item| judge_run::request(study, model, &item))
            }
            ModelRole::System => replies::load(db, model, call).await?.map(|turns| replies::request(model, &turns)),
        })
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
}
