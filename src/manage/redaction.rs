//! Taking a finding's passages out of a text that nobody has rated yet. It is logged without the text.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::findings::SETTLED;
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, FindingId, ItemId, ReplyId};
use crate::import::blinding::{Concern, Scan, findings, has_markdown, model_name, patterns};
use crate::import::uploads;
use crate::people::participants;
use crate::queue::assignments;
use crate::study::{self, Study, Tags, Turn, dialogues, replies};

/// An open finding, with the text that it is about and what rests on that text.
struct Target {
    concern: Concern,
    dialogue_id: DialogueId,
    dialogue_name: String,
    tags: Json<Tags>,
    turns: Json<Vec<Turn>>,
    /// `None` if it is about the turns.
    reply: Option<Json<TargetReply>>,
    rated: bool,
    judged: bool,
    leased: bool,
}

#[derive(serde::Deserialize)]
struct TargetReply {
    id: ReplyId,
    system: String,
    text: String,
}

/// Takes the finding's passages out of a conversation or a reply, or gives the reply this `wording`.
pub async fn redact(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    finding: FindingId,
    wording: Option<&str>,
) -> Result<String> {
    let (mut tx, _) = study::begin(db, study).await?;
    // Waits for the leases and submits under way, so that the check below sees them.
    participants::lock_all(&mut tx, study.id).await?;
    let Some(target) = find_target(&mut tx, study, finding).await? else { return Ok(SETTLED.into()) };
    target.check()?;
    let items = findings::items_of(&mut tx, &[finding]).await?;
    let what = match &target.reply {
        Some(reply) => redact_reply(&mut tx, study, &target, reply, wording, &items).await?,
        None => redact_turns(&mut tx, study, &target).await?,
    };
    // A late submit would rate words that are gone, and a waiting upload may still hold them.
    assignments::delete_expired(&mut tx, &items).await?;
    uploads::discard_all(&mut tx, study.id).await?;
    let judged = if target.judged { " Its verdicts were given on the earlier wording." } else { "" };
    let detail = format!("Redacted {what}.{judged}");
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}

async fn find_target(conn: &mut PgConnection, study: &Study, finding: FindingId) -> Result<Option<Target>> {
    let found = sqlx::query_as!(
        Target,
        r#"select f.kind as "concern!: _", d.id as "dialogue_id: _", d.name as dialogue_name, d.tags as "tags: _", d.turns as "turns: _",
                  (select json_build_object('id', id, 'system', system, 'text', text) from reply where id = f.reply_id) as "reply: _",
                  exists (select from finding_item join rating using (item_id) where finding_id = f.id) as "rated!",
                  exists (select from finding_item join verdict using (item_id) where finding_id = f.id) as "judged!",
                  exists (select from finding_item join assignment using (item_id)
                          where finding_id = f.id and state = 'leased') as "leased!"
           from open_finding f join dialogue d on d.id = f.dialogue_id
           where f.study_id = $1 and f.id = $2"#,
        study.id.0,
        finding.0
    );
    Ok(found.fetch_optional(conn).await?)
}

impl Target {
    fn check(&self) -> Result<()> {
        if !self.concern.is_redactable() {
            invalid!("This finding has no passage to redact. Keep or retire it.");
        }
        if self.rated {
            invalid!("An item with this text has ratings, so it cannot be reworded. Keep or retire it.");
        }
        if self.leased {
            invalid!(
                "A rater has an item with this text open. Retire it, or pause the study and wait for the lease to end."
            );
        }
        Ok(())
    }
}

/// Rewords the reply, which these `items` hold, and audits it again. Returns how the log names it.
async fn redact_reply(
    conn: &mut PgConnection,
    study: &Study,
    target: &Target,
    reply: &TargetReply,
    wording: Option<&str>,
    items: &[ItemId],
) -> Result<String> {
    let redacted = || patterns::redacted(target.concern, &reply.text, model_name(study, &reply.system));
    let text = wording.map_or_else(redacted, String::from);
    if text == reply.text {
        invalid!("The wording is unchanged. Edit it, or keep the reply.");
    }
    replies::set_text(conn, reply.id, &text, has_markdown(&text)).await?;
    findings::compare_replies_again(conn, items).await?;
    let mut scan = Scan::new(study);
    scan.reply(target.dialogue_id, reply.id, &reply.system, &text);
    scan.store_in_place(conn, target.dialogue_id, Some(reply.id)).await?;
    Ok(format!("the reply by {} in dialogue {}", quoted(&reply.system), quoted(&target.dialogue_name)))
}

/// Redacts every turn, and audits them again. Returns how the log names them.
async fn redact_turns(conn: &mut PgConnection, study: &Study, target: &Target) -> Result<String> {
    let redacted = |turn: &Turn| Turn { role: turn.role, text: patterns::redacted(target.concern, &turn.text, None) };
    let turns: Vec<Turn> = target.turns.iter().map(redacted).collect();
    dialogues::set_turns(conn, target.dialogue_id, &turns).await?;
    let mut scan = Scan::new(study);
    scan.turns(target.dialogue_id, &turns, &target.tags);
    scan.store_in_place(conn, target.dialogue_id, None).await?;
    Ok(format!("the conversation of dialogue {}", quoted(&target.dialogue_name)))
}
