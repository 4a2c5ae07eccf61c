//! The blinding audit: what in the texts themselves could spoil a study. It changes nothing by itself.

mod concern;
pub mod findings;
mod names;
pub mod patterns;
mod replies;
mod scan;
mod tells;
pub mod twins;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

pub use concern::Concern;
pub use names::ModelNames;
pub use patterns::has_markdown;
pub use replies::{ReplyAudit, redacted_reply};
pub use scan::{Scan, ScannedDialogue, scan_again};
pub use tells::Remark;

use crate::base::error::Result;
use crate::base::prose::{number, quoted};
use crate::db::ids::{DialogueId, FindingId};
use crate::study::{Continuation, OptOutTopic, Sequel, State, Study, Turn};

pub const CAVEAT: &str =
    "These are pattern matches, for English and some Chinese. They will miss things, and some are false alarms.";
pub const SELF_HARM_TAG: &str = "self_harm";
pub const SELF_HARM_LABEL: &str = "Self-harm or suicide";
const CONTEXT_CHARS: usize = 70;

/// The topic of the dialogues that the audit tags.
pub fn self_harm_topic() -> OptOutTopic {
    OptOutTopic { label: SELF_HARM_LABEL.into(), tag: SELF_HARM_TAG.into(), value: "yes".into() }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Audit {
    pub remarks: Vec<Remark>,
    /// One for each concern that has open findings.
    pub groups: Vec<Group>,
}

impl Audit {
    pub fn has_concerns(&self) -> bool {
        !self.groups.is_empty() || self.remarks.iter().any(|remark| remark.warns)
    }
}

/// Which findings to list: up to `most` of each concern, or of the `only` one, past the finding `after`.
pub struct Listing {
    pub only: Option<Concern>,
    pub after: FindingId,
    pub most: i64,
}

impl Listing {
    pub fn first(most: i64) -> Self {
        Self { only: None, after: FindingId(0), most }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub concern: Concern,
    pub open: i64,
    pub findings: Vec<Finding>,
    /// The last finding that is listed, if others follow it.
    pub more_after: Option<FindingId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub id: FindingId,
    /// Such as ``Dialogue `d1`, reply by `model-x` ``.
    pub place: String,
    pub dialogue_id: DialogueId,
    pub excerpt: Excerpt,
    /// The live items that it is in, and whether any of its items has ratings.
    pub items: i64,
    pub rated: bool,
    /// For a reply of one turn, its text with the passages taken out, to start a rewording from.
    pub suggestion: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub passage: String,
    pub after: String,
}

impl Excerpt {
    fn of(text: &str, passage: std::ops::Range<usize>) -> Self {
        let before = &text[..passage.start];
        let after = &text[passage.end..];
        let start = before.char_indices().nth_back(CONTEXT_CHARS).map(|(at, _)| at);
        let end = after.char_indices().nth(CONTEXT_CHARS).map(|(at, _)| at);
        Self {
            before: start.map_or_else(|| before.into(), |at| format!("…{}", &before[at..])),
            passage: text[passage].chars().take(2 * CONTEXT_CHARS).collect(),
            after: end.map_or_else(|| after.into(), |at| format!("{}…", &after[..at])),
        }
    }
}

/// How many findings of each concern await a decision and, of a draft, what the audit warns of. It reads no text.
pub async fn brief(db: &PgPool, study: &Study) -> Result<Vec<String>> {
    let conn = &mut *db.acquire().await?;
    // These take a pass over every item, which a page that is watched all day should not pay for.
    let remarks = if study.state == State::Draft { tells::remarks(conn, study).await? } else { Vec::new() };
    let mut lines: Vec<String> = remarks.into_iter().filter(|remark| remark.warns).map(|remark| remark.text).collect();
    let open = counts(conn, study).await?;
    let each: Vec<String> = open.iter().map(|(concern, n)| format!("{} ({})", concern.heading(), number(n))).collect();
    lines.extend((!each.is_empty()).then(|| format!("To review: {}.", each.join("; "))));
    Ok(lines)
}

async fn counts(conn: &mut PgConnection, study: &Study) -> Result<BTreeMap<Concern, i64>> {
    let counts = sqlx::query!(
        r#"select kind as "concern!: Concern", count(*) as "open!" from open_finding where study_id = $1 group by 1"#,
        study.id.0
    );
    Ok(counts.fetch_all(conn).await?.into_iter().map(|row| (row.concern, row.open)).collect())
}

pub async fn audit(conn: &mut PgConnection, study: &Study, listing: &Listing) -> Result<Audit> {
    let mut groups = Vec::new();
    for (concern, open) in counts(conn, study).await? {
        if listing.only.is_none_or(|only| only == concern) {
            let mut findings = open_findings(conn, study, concern, listing.after, listing.most + 1).await?;
            let more = findings.len() as i64 > listing.most && findings.pop().is_some();
            let more_after = findings.last().map(|last| last.id).filter(|_| more);
            groups.push(Group { concern, open, findings, more_after });
        }
    }
    Ok(Audit { remarks: tells::remarks(conn, study).await?, groups })
}

async fn open_findings(
    conn: &mut PgConnection,
    study: &Study,
    concern: Concern,
    after: FindingId,
    most: i64,
) -> Result<Vec<Finding>> {
    let names = ModelNames::for_concern(conn, study, concern).await?;
    let rows = sqlx::query!(
        r#"select f.id as "id!: FindingId", d.id as "dialogue_id: DialogueId", d.name as dialogue,
                  (select min(system) from reply where f.kind = 'same_as_another' and dialogue_id = d.id and system <> r.system
                     and bare(text) = bare(r.text)) as twin,
                  d.turns as "turns: Json<Vec<Turn>>", i.name as "item?",
                  r.system as "system?", continuation(r) as "reply: Json<Continuation>", sequel(d) as "sequel!: Json<Sequel>",
                  (select count(*) from finding_item where finding_id = f.id and not retired) as "items!",
                  exists (select from finding_item join rating using (item_id) where finding_id = f.id) as "rated!"
           from (select * from open_finding where study_id = $1 and kind = $2 and id > $3 order by id limit $4) f
           join dialogue d on d.id = f.dialogue_id
           left join item i on i.id = f.item_id
           left join reply r on r.id = coalesce(f.reply_id, i.reply_a)
           order by f.id"#,
        study.id.0,
        concern.as_str(),
        after.0,
        most
    );
    let listed = rows.fetch_all(conn).await?.into_iter().map(|row| {
        let reply = row.reply.as_deref();
        let found = match reply {
            Some(reply) => {
                let audit = ReplyAudit { names: &names, turns: &row.turns, script: &row.sequel.script };
                audit.first(concern, reply).or(reply.messages().next().map(|(_, text)| (text, 0..0)))
            }
            None => {
                let mut texts = row.turns.iter().map(|turn| &turn.text).chain(row.sequel.texts()).map(String::as_str);
                let matched =
                    texts.find_map(|text| Some((text, patterns::passages(concern, text, &names).into_iter().next()?)));
                matched.or(row.turns.last().map(|turn| (turn.text.as_str(), 0..0)))
            }
        };
        let place = match (&row.item, &row.system) {
            (Some(item), _) => format!("Item {}", quoted(item)),
            (_, Some(system)) => {
                let twin = row.twin.as_ref().map(|twin| format!(", the same as that by {}", quoted(twin)));
                format!("Dialogue {}, reply by {}{}", quoted(&row.dialogue), quoted(system), twin.unwrap_or_default())
            }
            _ => format!("Dialogue {}, in the conversation", quoted(&row.dialogue)),
        };
        let excerpt = found.map(|(text, at)| Excerpt::of(text, at));
        Finding {
            id: row.id,
            place,
            dialogue_id: row.dialogue_id,
            excerpt: excerpt.unwrap_or_default(),
            items: row.items,
            rated: row.rated,
            suggestion: reply
                .filter(|reply| reply.thread().is_none())
                .map(|reply| patterns::redacted(concern, &reply.text(), &names)),
        }
    });
    Ok(listed.collect())
}
