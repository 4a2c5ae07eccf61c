//! Reviewing written replies: accepting them into the rating study, and rejecting them.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use crate::base::error::{Result, invalid};
use crate::base::prose::{count, counted_words, number, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ItemId, RatingId};
use crate::import::blinding::{Concern, ModelNames, ReplyAudit, SELF_HARM_TAG};
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::people::participants;
use crate::queue::{places, slots};
use crate::study::replies::{self, Authored};
use crate::study::{self, Continuation, Excluding, Study};
use crate::tasks::records;
use crate::tasks::writing::follow;
use crate::tasks::writing::marks::{self, Mark, MarkedReply};
use crate::tasks::writing::replies::{ReplyStanding, WrittenReply};
use crate::{db, import};

const LONGEST_REASON: usize = 500;

/// A reply with all that a reviewer should weigh.
pub struct ForReview {
    pub reply: WrittenReply,
    pub marks: Vec<Mark>,
    /// What the blinding audit finds in its text.
    pub findings: Vec<Concern>,
}

impl ForReview {
    pub fn is_doubtful(&self) -> bool {
        !self.marks.is_empty() || !self.findings.is_empty()
    }
}

/// The same, as the API and the command give it.
#[derive(Serialize, utoipa::ToSchema)]
pub struct ListedReply {
    /// A correction gets a new one.
    #[schema(value_type = i64)]
    id: RatingId,
    dialogue: String,
    /// The pseudonym.
    writer: String,
    standing: ReplyStanding,
    marks: Vec<Mark>,
    findings: Vec<Concern>,
    words: usize,
    seconds: f64,
    /// Characters. Null if the writer's browser ran no script.
    pasted: Option<i32>,
    unkeyed: Option<i32>,
    text: String,
    /// Why it was rejected.
    reason: Option<String>,
}

impl From<ForReview> for ListedReply {
    fn from(ForReview { reply, marks, findings }: ForReview) -> Self {
        Self {
            id: reply.id,
            dialogue: reply.dialogue,
            writer: reply.pseudonym,
            standing: reply.standing,
            marks,
            findings,
            words: counted_words(&reply.text),
            seconds: reply.seconds.round(),
            pasted: reply.pasted,
            unkeyed: reply.unkeyed,
            text: reply.text,
            reason: reply.rejection,
        }
    }
}

/// Every reply of a writing study, dialogue by dialogue.
pub async fn list(db: &PgPool, study: &Study) -> Result<Vec<ForReview>> {
    list_in(&mut *db::snapshot(db).await?, study).await
}

async fn list_in(conn: &mut PgConnection, study: &Study) -> Result<Vec<ForReview>> {
    let rating = study::find(&mut *conn, &study.writing()?.rating_study).await?;
    let names = ModelNames::of_study(conn, &rating).await?;
    let warned = sqlx::query_scalar!(
        r#"select id as "id: DialogueId" from dialogue where study_id = $1 and tags ->> $2 = 'yes'"#,
        study.id.0,
        SELF_HARM_TAG
    );
    let warned: HashSet<DialogueId> = warned.fetch_all(&mut *conn).await?.into_iter().collect();
    let audited = |MarkedReply { reply, marks }| {
        let written = Continuation::Text(reply.text.clone());
        let mut findings = ReplyAudit { names: &names, turns: &[], script: &[] }
            .concerns(&written, warned.contains(&reply.dialogue_id));
        findings.retain(|_| !reply.text.is_empty());
        ForReview { reply, marks, findings }
    };
    Ok(marks::all(conn, study).await?.into_iter().map(audited).collect())
}

/// Which of the waiting replies to accept.
#[derive(Clone, Copy)]
pub enum Chosen<'a> {
    These(&'a [RatingId]),
    /// All in which the audit finds nothing.
    All {
        with_marked: bool,
        /// The newest reply that the user could see.
        up_to: Option<RatingId>,
    },
}

impl Chosen<'_> {
    pub fn has(self, each: &ForReview) -> bool {
        each.reply.standing == ReplyStanding::Waiting
            && match self {
                Self::These(ids) => ids.contains(&each.reply.id),
                Self::All { with_marked, up_to } => {
                    each.findings.is_empty()
                        && (with_marked || each.marks.is_empty())
                        && up_to.is_none_or(|newest| each.reply.id <= newest)
                }
            }
    }
}

/// Adds the replies to the rating study, under its pairing and sample. Returns what to tell the user.
pub async fn accept(db: &PgPool, actor: &Actor, study: &Study, chosen: Chosen<'_>) -> Result<String> {
    if let Chosen::These(ids) = chosen {
        check_some(ids)?;
    }
    let rating = study::find(db, &study.writing()?.rating_study).await?;
    let (mut tx, rating) = study::begin_excluding(db, &rating, Excluding::ChangesAndImports).await?;
    let study = &study::find(&mut *tx, study.slug()).await?;
    let writing = study.writing()?;
    writing.check_system(&mut tx, &rating).await?;
    // Waits for corrections under way, and keeps out later ones.
    participants::lock_all(&mut tx, study.id).await?;
    let (taken, left): (Vec<_>, Vec<_>) = list_in(&mut tx, study).await?.into_iter().partition(|each| chosen.has(each));
    let mut sentences = vec![format!("Accepted {}.", count(taken.len(), "reply"))];
    if !taken.is_empty() {
        let (records, authored) = as_records(&mut tx, &rating, &writing.system, &taken).await?;
        let added = import::of_written(&mut tx, actor, &rating, &writing.system, records).await?;
        let unrated = replies::set_authors(&mut tx, rating.id, &authored).await?;
        records::accept(&mut tx, &Vec::from_iter(taken.iter().map(|each| each.reply.id))).await?;
        Event::new(Topic::Study, &sentences[0]).study(study.slug()).record(&mut tx, actor).await?;
        sentences.push(format!("That gives {} {}.", quoted(rating.slug()), count(added.items, "new item")));
        if unrated > 0 {
            sentences.push(format!(
                "In no item for people, for want of another system's reply or of room in the sample: {}.",
                number(unrated)
            ));
        }
    }
    let marked = taken.iter().filter(|each| !each.marks.is_empty()).count();
    sentences
        .extend((marked > 0).then(|| {
            format!("Marked, so that the report gives its figure with and without them: {}.", number(marked))
        }));
    let waiting = left.iter().filter(|each| each.reply.standing == ReplyStanding::Waiting).count();
    sentences.extend(match chosen {
        Chosen::These(ids) => passed_over(ids, taken.len()),
        Chosen::All { .. } => (waiting > 0).then(|| format!("Still waiting for a decision: {}.", number(waiting))),
    });
    follow::commit(tx, study).await?;
    Ok(sentences.join(" "))
}

/// Gives each reply the first free id such as `human-1`, which says nothing of its writer.
async fn as_records(
    conn: &mut PgConnection,
    rating: &Study,
    system: &str,
    taken: &[ForReview],
) -> Result<(Vec<DialogueRecord>, Vec<Authored>)> {
    let dialogues: Vec<&str> = taken.iter().map(|each| each.reply.dialogue.as_str()).collect();
    let used = sqlx::query!(
        "select d.name as dialogue, r.name from dialogue d join reply r on r.dialogue_id = d.id
         where d.study_id = $1 and d.name = any($2)",
        rating.id.0,
        dialogues as _
    );
    let used: HashSet<_> = used.fetch_all(conn).await?.into_iter().map(|row| (row.dialogue, row.name)).collect();
    let mut records = Vec::new();
    let mut authored = Vec::new();
    for of_dialogue in taken.chunk_by(|one, next| one.reply.dialogue_id == next.reply.dialogue_id) {
        let dialogue = &of_dialogue[0].reply.dialogue;
        let free = (1..).map(|n| format!("{system}-{n}")).filter(|id| !used.contains(&(dialogue.clone(), id.clone())));
        let mut record = DialogueRecord { id: dialogue.clone(), ..DialogueRecord::default() };
        for (ForReview { reply, .. }, id) in of_dialogue.iter().zip(free) {
            authored.push(Authored { dialogue: dialogue.clone(), reply: id.clone(), author: reply.participant_id });
            let text = Continuation::Text(reply.text.clone());
            record.replies.push(ReplyRecord { id: Some(id), ..ReplyRecord::by(system).saying(text) });
        }
        records.push(record);
    }
    Ok((records, authored))
}

fn check_some(ids: &[RatingId]) -> Result<()> {
    if ids.is_empty() {
        invalid!("No reply is chosen. Choose one or more.");
    }
    Ok(())
}

fn passed_over(ids: &[RatingId], done: usize) -> Option<String> {
    let left = ids.iter().collect::<HashSet<_>>().len() - done;
    (left > 0).then(|| format!("Passed over, as corrected, erased or decided since: {}.", number(left)))
}

/// Rejects waiting replies, which opens their slots. Their writers are paid all the same. With no `reason` it takes
/// rejections back. Returns what to tell the user.
pub async fn set_rejected(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    ids: &[RatingId],
    reason: Option<&str>,
) -> Result<String> {
    study.writing()?;
    check_some(ids)?;
    let reason = reason.map(str::trim);
    if reason.is_some_and(|reason| !(1..=LONGEST_REASON).contains(&reason.chars().count())) {
        invalid!("A rejection needs a reason, of up to {LONGEST_REASON} characters. The writer can read it.");
    }
    let (mut tx, study) = study::begin(db, study).await?;
    places::rewind_all(&mut tx, study.id).await?;
    let before = if reason.is_some() { ReplyStanding::Waiting } else { ReplyStanding::Rejected };
    let all = crate::tasks::writing::replies::list(&mut *tx, &study, None).await?.into_iter();
    let chosen = all.filter(|reply| ids.contains(&reply.id) && reply.standing == before && !reply.text.is_empty());
    let chosen: BTreeMap<RatingId, ItemId> = chosen.map(|reply| (reply.id, reply.item_id)).collect();
    reject_in(&mut tx, &chosen, reason).await?;
    let replies = count(chosen.len(), "reply");
    let detail = if reason.is_some() {
        format!("Rejected {replies}.")
    } else {
        format!("Took back the rejection of {replies}.")
    };
    if !chosen.is_empty() {
        Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    tx.commit().await?;
    let effect = match reason {
        _ if chosen.is_empty() => None,
        Some(_) => Some("That is paid all the same, and opens the dialogue to another writer.".to_owned()),
        None => Some("One whose place has been taken meanwhile is set aside.".to_owned()),
    };
    Ok([Some(detail), effect, passed_over(ids, chosen.len())].into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// Sets or clears the rejection of these replies, each with its item. The caller has locked the study's writers.
pub(super) async fn reject_in(
    conn: &mut PgConnection,
    replies: &BTreeMap<RatingId, ItemId>,
    reason: Option<&str>,
) -> Result<()> {
    let items = Vec::from_iter(replies.values().copied());
    slots::lock(conn, &items).await?;
    records::set_rejection(conn, &Vec::from_iter(replies.keys().copied()), reason).await?;
    slots::settle(conn, &items).await
}
