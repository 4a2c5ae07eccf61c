//! Taking a finding's passages out of a text that nobody has rated yet, or mending them. It is logged without the text.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::findings::SETTLED;
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, FindingId, ReplyId};
use crate::import::blinding::{self, Concern, ModelNames, findings, has_markdown, patterns, twins};
use crate::import::uploads;
use crate::models::verdicts;
use crate::people::participants;
use crate::queue::assignments;
use crate::study::{self, Continuation, Sequel, Study, Turn, dialogues, replies};
use crate::tasks::writing::follow;

/// An open finding, with the text that it is about and what rests on that text.
struct Target {
    concern: Concern,
    dialogue_id: DialogueId,
    dialogue_name: String,
    turns: Json<Vec<Turn>>,
    later_turns: Json<Vec<Turn>>,
    sequel: Json<Sequel>,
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
    text: Continuation,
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
    let Some(target) = find_target(&mut tx, study, finding).await? else {
        if let Some(wording) = wording
            && !replies::any_reads(&mut tx, study.id, wording).await?
        {
            invalid!(
                "The reply was edited, or its finding decided, after you opened the page, so nothing is saved. \
                 You wrote: {wording}"
            );
        }
        return Ok(SETTLED.into());
    };
    target.check()?;
    let names = ModelNames::for_concern(&mut tx, study, target.concern).await?;
    let what = target.rewrite(&mut tx, &names, wording).await?;
    // A waiting upload may still hold the words.
    if !target.concern.is_mendable() {
        uploads::discard_all(&mut tx, study.id).await?;
    }
    let mut judged = if target.judged { " Its verdicts were given on the earlier wording." } else { "" }.to_owned();
    if target.judged && target.concern == Concern::PersonalData {
        let items = findings::items_of(&mut tx, &[finding]).await?;
        verdicts::purge_words(&mut tx, &items).await?;
        judged += " What judges wrote about it is destroyed, as it may quote that.";
    }
    follow_up(&mut tx, study, &[finding]).await?;
    let detail = format!("{} {what}.{judged}", if target.concern.is_mendable() { "Mended" } else { "Redacted" });
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, study).await?;
    Ok(detail)
}

/// Mends every text with an open finding of this concern, other than those that have ratings or are open to a rater.
pub async fn mend_all(db: &PgPool, actor: &Actor, study: &Study, concern: Concern) -> Result<String> {
    if !concern.is_mendable() {
        invalid!("These findings cannot be mended all at once. Decide on each.");
    }
    let (mut tx, _) = study::begin(db, study).await?;
    participants::lock_all(&mut tx, study.id).await?;
    let open = findings::open_of(&mut tx, study.id, concern).await?;
    let mut mended = Vec::new();
    let mut judged = 0;
    for &finding in &open {
        if let Some(target) = find_target(&mut tx, study, finding).await?.filter(|target| target.check().is_ok()) {
            target.rewrite(&mut tx, &ModelNames::default(), None).await?;
            judged += usize::from(target.judged);
            mended.push(finding);
        }
    }
    if open.is_empty() {
        return Ok(SETTLED.into());
    }
    follow_up(&mut tx, study, &mended).await?;
    let mut detail = format!("Mended the text of {} ({}).", count(mended.len(), "finding"), concern.heading());
    if judged > 0 {
        detail += &format!(" Verdicts were given on the earlier wording of {judged}.");
    }
    if mended.len() < open.len() {
        detail += &format!(" Left as they are, for a rating or a rater at work: {}.", open.len() - mended.len());
    }
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    follow::commit(tx, study).await?;
    Ok(detail)
}

/// Audits the findings' rewritten texts again.
async fn follow_up(conn: &mut PgConnection, study: &Study, rewritten: &[FindingId]) -> Result<()> {
    let items = findings::items_of(conn, rewritten).await?;
    let dialogues = findings::dialogues_of(conn, rewritten).await?;
    // A late submit would rate words that are gone.
    assignments::delete_expired(conn, &items).await?;
    findings::compare_replies_again(conn, &items).await?;
    blinding::scan_again(conn, study, &dialogues).await?;
    twins::compare_again(conn, study).await
}

async fn find_target(conn: &mut PgConnection, study: &Study, finding: FindingId) -> Result<Option<Target>> {
    let found = sqlx::query_as!(
        Target,
        r#"select f.kind as "concern!: _", d.id as "dialogue_id: _", d.name as dialogue_name, d.turns as "turns: _",
                  d.later_turns as "later_turns: _", sequel(d) as "sequel!: _",
                  (select json_build_object('id', id, 'system', system, 'text', continuation(reply)) from reply where id = f.reply_id) as "reply: _",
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

    /// Rewrites the text, and returns how the log names it.
    async fn rewrite(&self, conn: &mut PgConnection, names: &ModelNames, wording: Option<&str>) -> Result<String> {
        let redacted = |text: &str| patterns::redacted(self.concern, text, names);
        let Some(reply) = &self.reply else {
            let each = |turns: &[Turn]| {
                turns.iter().map(|turn| Turn { role: turn.role, text: redacted(&turn.text) }).collect::<Vec<_>>()
            };
            dialogues::set_turns(conn, self.dialogue_id, &each(&self.turns)).await?;
            dialogues::set_later_turns(conn, self.dialogue_id, &each(&self.later_turns)).await?;
            let script = self.sequel.script.iter().map(|line| redacted(line)).collect();
            let sequel = Sequel { script, persona: self.sequel.persona.as_deref().map(redacted) };
            dialogues::set_sequel(conn, self.dialogue_id, &sequel).await?;
            return Ok(format!("the conversation of dialogue {}", quoted(&self.dialogue_name)));
        };
        let text = match wording {
            Some(_) if reply.text.thread().is_some() => {
                invalid!("The reply has several turns. Open the dialogue, and edit them there.")
            }
            Some(wording) => Continuation::Text(wording.to_owned()),
            None => blinding::redacted_reply(self.concern, &reply.text, names),
        };
        if wording.is_some() && text == reply.text {
            invalid!("The wording is unchanged. Edit it, or keep the reply.");
        }
        replies::set_text(conn, reply.id, &text, has_markdown(&text.text())).await?;
        Ok(format!("the reply by {} in dialogue {}", quoted(&reply.system), quoted(&self.dialogue_name)))
    }
}
