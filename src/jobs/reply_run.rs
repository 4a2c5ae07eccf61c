//! A whole run of replying models: collecting their replies, importing them, and giving each system its latency.

use sqlx::PgPool;

use crate::base::error::Result;
use crate::base::prose::count;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::import::{self, Options, Summary};
use crate::manage::update;
use crate::models::replies::{self, HeldReply};
use crate::models::{Finished, Model, Run};
use crate::study::SystemKind;

/// With `pair_cut_off`, replies that were cut off are paired as they are.
pub async fn run(db: &PgPool, run: Run<'_>, pair_cut_off: bool) -> Result<Finished> {
    if run.dry_run {
        return replies::preview(db, run).await;
    }
    let _lock = replies::lock(db, run).await?;
    let called = replies::collect(db, run).await?;
    let mut finished = Finished::new(called.ended);
    let added = import_held(db, run, &replies::ready_to_pair(db, run, pair_cut_off).await?).await?;
    for (model, new) in run.models.iter().zip(called.stored) {
        if let Some(latency) = replies::sum_up(db, run.study, model, new, &mut finished).await? {
            set_latency(db, run, model, latency).await?;
        }
    }
    if let Some(added) = added {
        finished.lines.extend(added.sentences());
        finished.warnings.extend(added.cautions);
    }
    let answered = replies::count_answered(db, run.study).await?;
    if answered > 0 {
        let left_out = count(answered, "dialogue");
        finished.warnings.push(format!("Left out, as the supporter has the last turn already: {left_out}."));
    }
    Ok(finished)
}

/// Adds the replies to their dialogues as an import would, if there are any.
async fn import_held(db: &PgPool, run: Run<'_>, held: &[HeldReply]) -> Result<Option<Summary>> {
    if held.is_empty() {
        return Ok(None);
    }
    let records = held.chunk_by(|one, next| one.dialogue == next.dialogue).map(|of_dialogue| {
        let replies = of_dialogue.iter().map(|reply| ReplyRecord {
            system: reply.system.clone(),
            text: reply.text.clone(),
            ..Default::default()
        });
        DialogueRecord { id: of_dialogue[0].dialogue.clone(), replies: replies.collect(), ..Default::default() }
    });
    let mut options = Options::default();
    options.kinds = run.models.iter().map(|model| (model.name.clone(), SystemKind::Model)).collect();
    let outcome = import::of_records(db, run.actor, run.study, "the models' replies", records, &options).await?;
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
