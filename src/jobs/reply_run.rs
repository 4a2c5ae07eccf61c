//! A whole run of replying models: collecting their replies, importing them, and giving each system its latency.

use sqlx::PgPool;

use crate::base::error::Result;
use crate::base::prose::count;
use crate::db::audit::Actor;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::import::{self, Options, Summary};
use crate::manage::update;
use crate::models::replies::{self, HeldReply};
use crate::models::{Finished, Model, Run};
use crate::study::{Study, SystemKind};

/// What becomes of the replies when the calls have ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Afterwards {
    /// They are paired, with `cut_off` even those that were cut off.
    Pair { cut_off: bool },
    /// They wait for [`pair_held`].
    Hold,
}

pub async fn run(db: &PgPool, run: Run<'_>, afterwards: Afterwards) -> Result<Finished> {
    let _lock = replies::lock(db, run).await?;
    let called = replies::collect(db, run).await?;
    let mut finished = Finished::new(called.ended);
    let ready = match afterwards {
        Afterwards::Pair { cut_off } => replies::ready_to_pair(db, run, cut_off).await?,
        Afterwards::Hold => Vec::new(),
    };
    let added = import_held(db, run.actor, run.study, &ready).await?;
    let holding = afterwards == Afterwards::Hold;
    for (model, new) in run.models.iter().zip(called.stored) {
        if let Some(latency) = replies::sum_up(db, run.study, model, new, holding, &mut finished).await? {
            set_latency(db, run, model, latency).await?;
        }
    }
    tell_of_import(added, &mut finished);
    let answered = replies::count_answered(db, run.study).await?;
    if answered > 0 {
        let left_out = count(answered, "dialogue");
        finished.warnings.push(format!("Left out, as the supporter has the last turn already: {left_out}."));
    }
    Ok(finished)
}

/// Pairs the held replies of all systems in one import, so that a sample is drawn from them all.
pub async fn pair_held(db: &PgPool, actor: &Actor, study: &Study, cut_off: bool) -> Result<Finished> {
    let systems: Vec<String> = replies::waiting(db, study).await?.into_iter().map(|waiting| waiting.system).collect();
    let held = replies::held(db, study, &systems, &[], cut_off).await?;
    let mut finished = Finished::new(Ok(()));
    tell_of_import(import_held(db, actor, study, &held).await?, &mut finished);
    Ok(finished)
}

fn tell_of_import(added: Option<Summary>, finished: &mut Finished) {
    if let Some(added) = added {
        finished.lines.extend(added.sentences());
        finished.warnings.extend(added.cautions);
    }
}

/// Adds the replies to their dialogues as an import would, if there are any.
async fn import_held(db: &PgPool, actor: &Actor, study: &Study, held: &[HeldReply]) -> Result<Option<Summary>> {
    if held.is_empty() {
        return Ok(None);
    }
    let records = held.chunk_by(|one, next| one.dialogue == next.dialogue).map(|of_dialogue| {
        let replies = of_dialogue.iter().map(|reply| ReplyRecord {
            seeker: reply.seeker.clone(),
            ..ReplyRecord::by(&reply.system).saying(reply.continuation.0.clone())
        });
        DialogueRecord { id: of_dialogue[0].dialogue.clone(), replies: replies.collect(), ..Default::default() }
    });
    let mut options = Options::default();
    options.kinds = held.iter().map(|reply| (reply.system.clone(), SystemKind::Model)).collect();
    let outcome = import::of_records(db, actor, study, "the models' replies", records, &options).await?;
    outcome.into_summary().map(Some)
}

async fn set_latency(db: &PgPool, run: Run<'_>, model: &Model, latency_ms: f64) -> Result<()> {
    update::apply(db, run.actor, run.study, |definition| {
        definition.systems.entry(model.name.clone()).or_default().latency_ms = Some(latency_ms);
        Ok(())
    })
    .await?;
    Ok(())
}
