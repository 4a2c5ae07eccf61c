//! What the coordinator does about the blinding audit's findings. Each decision is logged, without the text.

use sqlx::{PgConnection, PgPool};

use super::retire::retire_items;
use super::tagging;
use crate::base::error::{Result, invalid};
use crate::base::prose::count;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, FindingId, ReplyId};
use crate::import::blinding::{self, Concern, SELF_HARM_LABEL, SELF_HARM_TAG, findings, twins};
use crate::study::tags::TagChanges;
use crate::study::{self, Study, browse, dialogues, replies};
use crate::tasks::writing::follow;

word_enum!(Decision { Keep = "keep", Retire = "retire", Tag = "tag" });

pub(super) const SETTLED: &str = "That was decided already.";

/// Applies to one finding of the concern, or to all that are open. Returns what to tell the user.
pub async fn decide(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    concern: Concern,
    finding: Option<FindingId>,
    decision: Decision,
) -> Result<String> {
    if decision == Decision::Tag && concern != Concern::SelfHarm {
        invalid!("Only possible self-harm content can be tagged. Keep, redact or retire this instead.");
    }
    let (mut tx, study) = study::begin(db, study).await?;
    let settled = findings::settle(&mut tx, study.id, concern, finding).await?;
    if settled.is_empty() {
        return Ok(SETTLED.into());
    }
    let about = format!("{} ({})", count(settled.len(), "finding"), concern.heading());
    let detail = match decision {
        Decision::Keep => format!("Kept the text of {about}."),
        Decision::Retire => {
            let items = findings::items_of(&mut tx, &settled).await?;
            retire_texts(&mut tx, concern, &settled).await?;
            format!("Retired {} for {about}.", count(retire_items(&mut tx, &study, &items).await?, "item"))
        }
        Decision::Tag => {
            let dialogues = findings::dialogues_of(&mut tx, &settled).await?;
            let change = TagChanges::from([(SELF_HARM_TAG.into(), Some("yes".into()))]);
            let changes = dialogues.iter().map(|&id| (id, change.clone())).collect();
            tagging::apply(&mut tx, actor, study.clone(), changes).await?;
            format!("Tagged {} for the content warning “{SELF_HARM_LABEL}”.", count(dialogues.len(), "dialogue"))
        }
    };
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, &study).await?;
    Ok(detail)
}

/// Lists the kept findings again.
pub async fn reopen(db: &PgPool, actor: &Actor, study: &Study) -> Result<String> {
    let (mut tx, _) = study::begin(db, study).await?;
    let detail = format!("Reopened {}.", count(findings::reopen(&mut tx, study.id).await?, "kept finding"));
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}

/// Audits every text again, with the patterns and the systems' names of today. Decisions stand.
pub async fn audit_again(db: &PgPool, actor: &Actor, study: &Study) -> Result<String> {
    let all = browse::matching(db, study, &browse::Filter::default()).await?;
    let (mut tx, study) = study::begin(db, study).await?;
    blinding::scan_again(&mut tx, &study, &all).await?;
    twins::compare_again(&mut tx, &study).await?;
    let detail = format!("Audited the texts of {} again.", count(all.len(), "dialogue"));
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}

/// Retires the dialogues and replies that the findings are about, so that no later import pairs them into new items.
async fn retire_texts(conn: &mut PgConnection, concern: Concern, findings: &[FindingId]) -> Result<()> {
    let texts = sqlx::query!(
        r#"select dialogue_id as "dialogue_id: DialogueId", reply_id as "reply_id: ReplyId" from finding
           where id = any($1) and item_id is null"#,
        findings as _
    );
    let texts = texts.fetch_all(&mut *conn).await?;
    let whole: Vec<DialogueId> =
        texts.iter().filter(|text| text.reply_id.is_none()).map(|text| text.dialogue_id).collect();
    let single: Vec<ReplyId> = texts.iter().filter_map(|text| text.reply_id).collect();
    dialogues::set_retired(conn, &whole, true).await?;
    if matches!(concern, Concern::PersonalData | Concern::SelfHarm) {
        dialogues::make_unshareable(conn, &whole).await?;
    }
    replies::set_retired(conn, &single, true).await
}
