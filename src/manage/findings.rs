//! What the coordinator does about findings. Each decision is logged, without the text.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::{edit, purge};
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};
use crate::import::blinding::{Concern, SELF_HARM_TAG, Scan, has_markdown, model_name, note_identical, patterns};
use crate::import::uploads;
use crate::queue::slots;
use crate::study::{self, OptOutTopic, Study, Tags, Turn};

word_enum!(Decision { Keep = "keep", Retire = "retire", Tag = "tag" });

const SELF_HARM_LABEL: &str = "Self-harm or suicide";
const SETTLED: &str = "That was decided already.";

/// Applies to one finding of the concern, or to all that are open. Returns what to tell the user.
pub async fn decide(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    concern: Concern,
    finding: Option<i64>,
    decision: Decision,
) -> Result<String> {
    if decision == Decision::Tag {
        if concern != Concern::SelfHarm {
            invalid!("Only possible self-harm content can be tagged. Keep, redact or retire this instead.");
        }
        // First, so that no dialogue is ever tagged without raters being able to opt out of it.
        offer_opt_out(db, actor, study).await?;
    }
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let settled = sqlx::query_scalar!(
        "update finding set settled = true
         where id in (select id from open_finding where study_id = $1 and kind = $2 and id = coalesce($3, id))
         returning id",
        study.id,
        concern.as_str(),
        finding
    );
    let settled = settled.fetch_all(&mut *tx).await?;
    if settled.is_empty() {
        return Ok(SETTLED.into());
    }
    let about = format!("{} ({})", count(settled.len(), "finding"), concern.heading());
    let detail = match decision {
        Decision::Keep => format!("Kept the text of {about}."),
        Decision::Retire => {
            let items = items_of(&mut tx, &settled).await?;
            retire_texts(&mut tx, &settled).await?;
            slots::rewind_raters(&mut tx, study.id).await?;
            format!("Retired {} for {about}.", count(purge::retire(&mut tx, &items).await?, "item"))
        }
        Decision::Tag => {
            let tagged = sqlx::query!(
                "with tagged as (select dialogue_id from finding where id = any($1)),
                      answered as (delete from finding where kind = 'self_harm' and dialogue_id in (select * from tagged))
                 update dialogue set tags = tags || jsonb_build_object($2::text, 'yes') where id in (select * from tagged)",
                &settled,
                SELF_HARM_TAG
            );
            let tagged = tagged.execute(&mut *tx).await?.rows_affected();
            format!("Tagged {} for the content warning “{SELF_HARM_LABEL}”.", count(tagged, "dialogue"))
        }
    };
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}

/// How many findings were kept, and are about text that a rater may yet meet.
pub async fn kept(db: &PgPool, study: &Study) -> Result<u64> {
    let kept =
        sqlx::query_scalar!(r#"select count(*) as "n!" from live_finding where study_id = $1 and settled"#, study.id);
    Ok(kept.fetch_one(db).await?.unsigned_abs())
}

/// Lists the kept findings again.
pub async fn reopen(db: &PgPool, actor: &Actor, study: &Study) -> Result<String> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    let reopened = sqlx::query!(
        "update finding set settled = false where id in (select id from live_finding where study_id = $1 and settled)",
        study.id
    );
    let detail = format!("Reopened {}.", count(reopened.execute(&mut *tx).await?.rows_affected(), "kept finding"));
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}

async fn offer_opt_out(db: &PgPool, actor: &Actor, study: &Study) -> Result<Study> {
    edit::update(db, actor, study, |definition| {
        if !definition.topics.iter().any(|topic| topic.tag == SELF_HARM_TAG && topic.value == "yes") {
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

async fn items_of(conn: &mut PgConnection, findings: &[i64]) -> Result<Vec<i64>> {
    let items = sqlx::query_scalar!(
        r#"select distinct item_id as "id!" from finding_item where finding_id = any($1) order by 1"#,
        findings
    );
    Ok(items.fetch_all(conn).await?)
}

/// So that a later import does not pair the same words into new items.
async fn retire_texts(conn: &mut PgConnection, findings: &[i64]) -> Result<()> {
    let texts =
        sqlx::query!("select dialogue_id, reply_id from finding where id = any($1) and item_id is null", findings);
    let texts = texts.fetch_all(&mut *conn).await?;
    let dialogues: Vec<i64> =
        texts.iter().filter(|text| text.reply_id.is_none()).map(|text| text.dialogue_id).collect();
    let replies: Vec<i64> = texts.iter().filter_map(|text| text.reply_id).collect();
    purge::retire_text(conn, &dialogues, &replies).await
}

/// Takes the finding's passages out of a conversation or a reply, or gives the reply this `wording`.
pub async fn redact(db: &PgPool, actor: &Actor, study: &Study, finding: i64, wording: Option<&str>) -> Result<String> {
    let mut tx = db.begin().await?;
    study::lock(&mut tx, study.slug()).await?;
    // Waits for the leases and submits under way, so that the check below sees them.
    slots::rewind_raters(&mut tx, study.id).await?;
    let found = sqlx::query!(
        r#"select f.kind as "concern!: Concern", d.id as dialogue_id, d.name as dialogue, d.tags as "tags: Json<Tags>",
                  d.turns as "turns: Json<Vec<Turn>>", r.id as "reply_id?", r.system as "system?", r.text as "text?",
                  exists (select from finding_item join rating using (item_id) where finding_id = f.id) as "rated!",
                  exists (select from finding_item join verdict using (item_id) where finding_id = f.id) as "judged!",
                  exists (select from finding_item join assignment using (item_id)
                          where finding_id = f.id and state = 'leased') as "held!"
           from open_finding f join dialogue d on d.id = f.dialogue_id left join reply r on r.id = f.reply_id
           where f.study_id = $1 and f.id = $2"#,
        study.id,
        finding
    );
    let Some(found) = found.fetch_optional(&mut *tx).await? else { return Ok(SETTLED.into()) };
    if !found.concern.is_redactable() {
        invalid!("This finding has no passage to redact. Keep or retire it.");
    } else if found.rated {
        invalid!("An item with this text has ratings, so it cannot be reworded. Keep or retire it.");
    } else if found.held {
        invalid!(
            "A rater has an item with this text open. Retire it, or pause the study and wait for the lease to end."
        );
    }
    let items = items_of(&mut tx, &[finding]).await?;
    let mut scan = Scan::new(study);
    let what = if let Some((system, old)) = found.system.as_deref().zip(found.text.as_deref()) {
        let text =
            wording.map_or_else(|| patterns::redacted(found.concern, old, model_name(study, system)), String::from);
        if text == old {
            invalid!("The wording is unchanged. Edit it, or keep the reply.");
        }
        sqlx::query!(
            "update reply set text = $2, markdown = $3 where id = $1",
            found.reply_id,
            text,
            has_markdown(&text)
        )
        .execute(&mut *tx)
        .await?;
        scan.reply(found.dialogue_id, found.reply_id, system, &text);
        sqlx::query!("delete from finding where item_id = any($1)", &items).execute(&mut *tx).await?;
        note_identical(&mut tx, &items).await?;
        format!("the reply by {} in dialogue {}", quoted(system), quoted(&found.dialogue))
    } else {
        let mut turns = found.turns.0;
        turns.iter_mut().for_each(|turn| turn.text = patterns::redacted(found.concern, &turn.text, None));
        sqlx::query!("update dialogue set turns = $2 where id = $1", found.dialogue_id, Json(&turns) as _)
            .execute(&mut *tx)
            .await?;
        scan.turns(found.dialogue_id, &turns, &found.tags);
        format!("the conversation of dialogue {}", quoted(&found.dialogue))
    };
    sqlx::query!(
        "delete from finding where dialogue_id = $1 and reply_id is not distinct from $2 and item_id is null
           and kind <> all ($3)",
        found.dialogue_id,
        found.reply_id,
        scan.concerns() as _
    )
    .execute(&mut *tx)
    .await?;
    scan.store(&mut tx).await?;
    // A late submit would rate words that are gone, and a waiting upload may still hold them.
    sqlx::query!("delete from assignment where item_id = any($1) and state = 'expired'", &items)
        .execute(&mut *tx)
        .await?;
    uploads::discard_all(&mut tx, study.id).await?;
    let judged = if found.judged { " Its verdicts were given on the earlier wording." } else { "" };
    let detail = format!("Redacted {what}.{judged}");
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}
