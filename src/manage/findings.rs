//! What the coordinator does about the blinding audit's findings. Each decision is logged, without the text.

use sqlx::{PgConnection, PgPool};

use super::retire::retire_items;
use super::update::{self, Updated};
use crate::base::error::{Result, invalid};
use crate::base::prose::count;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, FindingId, ReplyId};
use crate::import::blinding::{Concern, SELF_HARM_TAG, findings};
use crate::queue::leases;
use crate::study::{self, OptOutTopic, Study, dialogues, replies};

word_enum!(Decision { Keep = "keep", Retire = "retire", Tag = "tag" });

const SELF_HARM_LABEL: &str = "Self-harm or suicide";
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
    if decision == Decision::Tag {
        if concern != Concern::SelfHarm {
            invalid!("Only possible self-harm content can be tagged. Keep, redact or retire this instead.");
        }
        // First, so that no dialogue is ever tagged without raters being able to opt out of it.
        offer_opt_out(db, actor, study).await?;
    }
    let (mut tx, _) = study::begin(db, study).await?;
    let settled = findings::settle(&mut tx, study.id, concern, finding).await?;
    if settled.is_empty() {
        return Ok(SETTLED.into());
    }
    let about = format!("{} ({})", count(settled.len(), "finding"), concern.heading());
    let detail = match decision {
        Decision::Keep => format!("Kept the text of {about}."),
        Decision::Retire => {
            let items = findings::items_of(&mut tx, &settled).await?;
            retire_texts(&mut tx, &settled).await?;
            format!("Retired {} for {about}.", count(retire_items(&mut tx, study, &items).await?, "item"))
        }
        Decision::Tag => {
            let dialogues = findings::delete_self_harm(&mut tx, &settled).await?;
            let tagged = dialogues::set_tag(&mut tx, &dialogues, SELF_HARM_TAG, "yes").await?;
            leases::release_refused(&mut tx, study.id).await?;
            format!("Tagged {} for the content warning “{SELF_HARM_LABEL}”.", count(tagged, "dialogue"))
        }
    };
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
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

/// Whether this is the topic of the dialogues that a `Tag` decision marks.
pub(super) fn is_self_harm(topic: &OptOutTopic) -> bool {
    topic.tag == SELF_HARM_TAG && topic.value == "yes"
}

async fn offer_opt_out(db: &PgPool, actor: &Actor, study: &Study) -> Result<Updated> {
    update::apply(db, actor, study, |definition| {
        if !definition.topics.iter().any(is_self_harm) {
            definition.topics.push(OptOutTopic {
                label: SELF_HARM_LABEL.into(),
                tag: SELF_HARM_TAG.into(),
                value: "yes".into(),
            });
        }
        Ok(())
    })
    .await
}

/// Retires the dialogues and replies that the findings are about, so that no later import pairs them into new items.
async fn retire_texts(conn: &mut PgConnection, findings: &[FindingId]) -> Result<()> {
    let texts = sqlx::query!(
        r#"select dialogue_id as "dialogue_id: DialogueId", reply_id as "reply_id: ReplyId" from finding
           where id = any($1) and item_id is null"#,
        findings as _
    );
    let texts = texts.fetch_all(&mut *conn).await?;
    let whole: Vec<DialogueId> =
        texts.iter().filter(|text| text.reply_id.is_none()).map(|text| text.dialogue_id).collect();
    let single: Vec<ReplyId> = texts.iter().filter_map(|text| text.reply_id).collect();
    dialogues::retire(conn, &whole).await?;
    replies::retire(conn, &single).await
}
