//! Practice, qualification, gold and attention items. They have no slots, and enter no report.

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::form;
use super::participants::{self, Outcome, Participant};
use super::queue::{self, Pick};
use super::view::{self, BlindItem};
use crate::corpus::{Criterion, ItemRole};
use crate::error::{Refusal, Result};
use crate::fields::Fields;
use crate::studies::{Answer, Answers, Definition, Side, Study};
use crate::token;

pub(super) enum Due {
    Item(Pick),
    /// The rater did not qualify.
    Ended,
    /// An ordinary item is next.
    Nothing,
}

pub(super) async fn due(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<Due> {
    if rater.items_done == 0 {
        for role in [ItemRole::Practice, ItemRole::Qualification] {
            if let Some(pick) = pick(conn, study, rater, role).await? {
                return Ok(Due::Item(pick));
            }
        }
        if !qualifies(conn, study, rater).await? {
            participants::finish(conn, rater.id, Outcome::FailedQualification).await?;
            return Ok(Due::Ended);
        }
    }
    for (role, rate) in
        [(ItemRole::Attention, study.definition.attention_rate), (ItemRole::Gold, study.definition.gold_rate)]
    {
        // The nth item of a role falls anywhere in the nth stretch of 1 / rate items, which keeps to the rate.
        let had = rated(conn, study, rater, role).await?;
        if rate * f64::from(rater.items_done + 1) > had as f64 + place_in_stretch(&rater.pseudonym, role, had)
            && let Some(pick) = pick(conn, study, rater, role).await?
            && queue::outlook(&mut *conn, study, rater).await?.open
        {
            return Ok(Due::Item(pick));
        }
    }
    Ok(Due::Nothing)
}

/// From 0 to 1. It is the same each time it is asked for, as a fresh draw at each item would favour early places.
fn place_in_stretch(pseudonym: &str, role: ItemRole, stretch: i64) -> f64 {
    let hash = token::hash(&format!("{pseudonym} {role} {stretch}"));
    f64::from(hash[0]) / 256.0
}

/// How many of a rater's first `items` can be expected to be study items, at most.
pub async fn study_items_among(conn: &mut PgConnection, study: &Study, items: i32) -> Result<i32> {
    let checks = sqlx::query_scalar!(
        r#"select (least(floor($2::int * $3::float8), count(*) filter (where role = 'gold'))
                 + least(floor($2::int * $4::float8), count(*) filter (where role = 'attention')))::int as "n!"
           from item where study_id = $1 and role <> 'study' and retired_at is null and expected ?| $5"#,
        study.id,
        items,
        study.definition.gold_rate,
        study.definition.attention_rate,
        &study.definition.marked_questions()
    );
    Ok(items - checks.fetch_one(conn).await?)
}

/// Practice items come in the order of their file, and the others at random.
async fn pick(conn: &mut PgConnection, study: &Study, rater: &Participant, role: ItemRole) -> Result<Option<Pick>> {
    let pick = sqlx::query_as!(
        Pick,
        r#"select i.id as item_id, i.dialogue_id, role = 'practice' as "a_first!"
           from item i join dialogue d on d.id = i.dialogue_id
           where i.study_id = $1 and role = $3 and role <> 'study' and retired_at is null and d.turns <> '[]'
             and (expected ?| $6 or role = 'practice')
             and not exists (select from barriers($2, i.dialogue_id, i.id, $4, $5) offset 0)
           order by case when role = 'practice' then i.id else random() end limit 1"#,
        study.id,
        rater.id,
        role.as_str(),
        study.definition.once_per_dialogue && role != ItemRole::Practice,
        &rater.opt_outs,
        &study.definition.marked_questions()
    );
    Ok(pick.fetch_optional(conn).await?)
}

async fn rated(conn: &mut PgConnection, study: &Study, rater: &Participant, role: ItemRole) -> Result<i64> {
    let rated = sqlx::query_scalar!(
        r#"select count(*) as "n!" from item i where study_id = $1 and role = $3 and role <> 'study' and retired_at is null
             and exists (select from rating where participant_id = $2 and item_id = i.id and not superseded offset 0)"#,
        study.id,
        rater.id,
        role.as_str()
    );
    Ok(rated.fetch_one(conn).await?)
}

/// Skipped items are not marked, but a rater who skips more than half has not shown enough.
async fn qualifies(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<bool> {
    let round = sqlx::query!(
        r#"select count(*) as "met!", count(r.correct) as "answered!", avg(r.correct) as score
           from assignment a join item i on i.id = a.item_id and i.role = 'qualification' and i.retired_at is null
           left join rating r on r.participant_id = $1 and r.item_id = i.id and not r.superseded
           where a.participant_id = $1 and a.state <> 'expired'"#,
        rater.id
    );
    let round = round.fetch_one(conn).await?;
    let passed = round.score.is_some_and(|score| score >= study.definition.qualification_pass_mark - 1e-9);
    Ok(round.met == 0 || (passed && round.answered * 2 >= round.met))
}

/// The share of the expected answers that were given. Strengths and written answers are not marked.
pub(super) fn mark(definition: &Definition, expected: &Answers, given: &Answers) -> Option<f64> {
    let marked = definition
        .rater_questions()
        .filter(|q| !q.is_text())
        .filter_map(|q| Some((expected.get(&q.id)?, given.get(&q.id))));
    let right: Vec<bool> = marked.map(|(expected, given)| given.map(Answer::cell) == Some(expected.cell())).collect();
    (!right.is_empty()).then(|| right.iter().filter(|right| **right).count() as f64 / right.len() as f64)
}

/// What a rater is shown after a practice item, in places on the screen.
pub struct Feedback {
    pub given: Fields,
    pub expected: Fields,
    pub text: Option<String>,
}

pub async fn feedback(
    db: &PgPool,
    study: &Study,
    rater: &Participant,
    assignment: Uuid,
) -> Result<(BlindItem, Feedback)> {
    let row = sqlx::query!(
        r#"select r.answers as "answers: Json<Answers>", i.expected as "expected: Json<Answers>", i.feedback,
                  d.checklist as "checklist: Json<Vec<Criterion>>", r.shown_first as "shown_first: Side"
           from rating r join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
           where r.participant_id = $1 and r.assignment_id = $2 and not r.superseded and i.role = 'practice'"#,
        rater.id,
        assignment
    );
    let (row, item) = (row.fetch_optional(db).await?, view::assigned(db, study, rater, assignment).await?);
    let (row, item) = row.zip(item).ok_or_else(|| Refusal::NotFound.saying("not-your-item"))?;
    let fields = |answers: &Answers| {
        form::fields_of(&study.definition, answers, row.shown_first.unwrap_or(Side::A), &row.checklist)
    };
    let expected = row.expected.as_deref().map(fields).unwrap_or_default();
    Ok((item, Feedback { given: fields(&row.answers), expected, text: row.feedback.clone() }))
}

pub async fn feedback_read(db: &PgPool, rater: &Participant, assignment: Uuid) -> Result<()> {
    sqlx::query!(
        "update participant set feedback_due = null where id = $1 and feedback_due = $2",
        rater.id,
        assignment
    )
    .execute(db)
    .await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gold_item_is_as_likely_late_in_its_stretch_as_early() {
        let mut tenths = [0; 10];
        (0..2000).for_each(|stretch| tenths[(place_in_stretch("R-1", ItemRole::Gold, stretch) * 10.0) as usize] += 1);
        assert!(tenths.iter().all(|n| (150..250).contains(n)), "{tenths:?}");
    }
}
