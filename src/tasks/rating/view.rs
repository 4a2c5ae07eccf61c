//! An item as a rater sees it.

use sqlx::types::Json;
use sqlx::{PgExecutor, PgPool};
use uuid::Uuid;

use super::form::{self, Key};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::people::participants::Participant;
use crate::study::{Answers, Criterion, ItemRole, Side, Speaker, Study, Turn};

/// All that a rater's page may show of an item. It has no field for a system, a tag, an imported
/// id or the order, so no template can leak one.
pub struct BlindItem {
    pub assignment: Uuid,
    pub turns: Vec<Turn>,
    /// In the order of the screen.
    pub replies: Vec<String>,
    /// The checklist's wording, without ids, weights or capabilities.
    pub criteria: Vec<String>,
    pub kind: Kind,
}

/// What a rater is told of an item's role. A gold item is an ordinary one.
pub enum Kind {
    Ordinary,
    Practice,
    Qualification,
    /// With the answers that the rater is told to give, as the form's fields.
    Attention(Fields),
}

/// The item that a rater holds.
pub struct Lease {
    pub item: BlindItem,
    pub key: Key,
}

struct Row {
    id: Uuid,
    turns: Json<Vec<Turn>>,
    checklist: Json<Vec<Criterion>>,
    first: String,
    second: Option<String>,
    role: ItemRole,
    shown_first: Side,
    expected: Option<Json<Answers>>,
    /// Half of its lease has passed.
    running_out: bool,
}

impl Row {
    fn blind(self, study: &Study) -> BlindItem {
        let kind = match (self.role, &self.expected) {
            (ItemRole::Practice, _) => Kind::Practice,
            (ItemRole::Qualification, _) => Kind::Qualification,
            (ItemRole::Attention, Some(expected)) => {
                Kind::Attention(form::fields_of(&study.definition, expected, self.shown_first, &self.checklist))
            }
            _ => Kind::Ordinary,
        };
        BlindItem {
            assignment: self.id,
            turns: self.turns.0,
            replies: [self.first].into_iter().chain(self.second).collect(),
            criteria: self.checklist.0.into_iter().map(|criterion| criterion.text).collect(),
            kind,
        }
    }
}

/// The item that the rater holds. Looking at it again late in the lease renews the lease.
///
/// Given the hash of a `login`, it finds nothing unless that is live, and `study` and `rater` are current.
pub async fn leased(db: &PgPool, study: &Study, rater: &Participant, login: Option<&[u8]>) -> Result<Option<Lease>> {
    let minutes = i32::from(study.definition.lease_minutes);
    let row = sqlx::query_as!(
        Row,
        r#"select id as "id!", turns as "turns!: _", checklist as "checklist!: _", first as "first!", second,
                  role as "role!: _", shown_first as "shown_first!: _", expected as "expected: _",
                  expires_at < now() + make_interval(mins => $2) / 2 as "running_out!"
           from shown_item where participant_id = $1 and state = 'leased'
             and ($3::bytea is null or (exists (select from live_login where token_hash = $3)
                                        and exists (select from study where id = $4 and xmin::text = $5)
                                        and exists (select from participant where id = $1 and xmin::text = $6)))"#,
        rater.id,
        minutes,
        login,
        study.id,
        study.version,
        rater.version
    );
    let Some(row) = row.fetch_optional(db).await? else { return Ok(None) };
    if row.running_out {
        let renewal = sqlx::query!(
            "update assignment set expires_at = now() + make_interval(mins => $2) where id = $1 and state = 'leased'",
            row.id,
            minutes
        );
        if renewal.execute(db).await?.rows_affected() == 0 {
            return Ok(None);
        }
    }
    let checklist = row.checklist.to_vec();
    let expected = row.expected.as_deref().cloned();
    let key = Key { assignment: row.id, role: row.role, shown_first: row.shown_first, checklist, expected };
    Ok(Some(Lease { item: row.blind(study), key }))
}

/// One of the rater's own assignments, whatever its state.
pub async fn assigned(
    db: impl PgExecutor<'_>,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
) -> Result<Option<BlindItem>> {
    let row = sqlx::query_as!(
        Row,
        r#"select id as "id!", turns as "turns!: _", checklist as "checklist!: _", first as "first!", second,
                  role as "role!: _", shown_first as "shown_first!: _", expected as "expected: _", false as "running_out!"
           from shown_item where participant_id = $1 and id = $2"#,
        rater.id,
        assignment
    );
    Ok(row.fetch_optional(db).await?.map(|row| row.blind(study)))
}

/// A random item in a random order, for a coordinator's preview. Nothing is leased.
pub async fn sample(db: &PgPool, study: &Study) -> Result<BlindItem> {
    let row = sqlx::query_as!(
        Row,
        r#"select gen_random_uuid() as "id!", d.turns as "turns: _", d.checklist as "checklist: _",
                  a.text as first, b.text as "second?", 'study' as "role!: _", 'a' as "shown_first!: _",
                  null::jsonb as "expected: _", false as "running_out!"
           from (select * from item where study_id = $1 and role = 'study' and retired_at is null and not judges_only
                 order by random() limit 1) i
           join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b"#,
        study.id
    );
    let Some(row) = row.fetch_optional(db).await? else { return Ok(stand_in(study)) };
    let mut item = row.blind(study);
    if rand::random() {
        item.replies.reverse();
    }
    Ok(item)
}

/// Lets the questions be previewed before there are any items.
fn stand_in(study: &Study) -> BlindItem {
    let turn =
        Turn { role: Speaker::Seeker, text: "The study has no items yet. A conversation will stand here.".into() };
    BlindItem {
        assignment: Uuid::new_v4(),
        turns: vec![turn],
        replies: vec!["A reply will stand here.".into(); study.definition.item_shape().reply_count()],
        criteria: vec!["A criterion from the dialogue's checklist will stand here.".into()],
        kind: Kind::Ordinary,
    }
}
