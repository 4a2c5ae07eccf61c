//! Practice, qualification, gold and attention items. They have no slots, and enter no report.

use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};
use uuid::Uuid;

use super::leases::{self, Pick};
use crate::base::error::{Refusal, Result};
use crate::base::fields::Fields;
use crate::base::token;
use crate::people::participants::{self, Outcome, Participant};
use crate::study::{Answers, Criterion, ItemRole, Side, Study};
use crate::tasks::rating::form;
use crate::tasks::rating::view::{self, BlindItem};

pub enum Due {
    Item(Pick),
    /// The rater did not qualify.
    Ended,
    /// An ordinary item is next.
    Nothing,
}

pub async fn due(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<Due> {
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
    for role in Tally::of(&mut *conn, study, rater).await?.roles_due(study, rater) {
        if let Some(pick) = pick(conn, study, rater, role).await?
            && leases::outlook(&mut *conn, study, rater).await?.open
        {
            return Ok(Due::Item(pick));
        }
    }
    Ok(Due::Nothing)
}

/// How many attention and gold items a rater has rated, for each of these roles that has more.
#[derive(Default)]
pub struct Tally(Vec<(ItemRole, i64)>);

impl Tally {
    pub async fn of(db: impl PgExecutor<'_>, study: &Study, rater: &Participant) -> Result<Self> {
        if !study.has_checks {
            return Ok(Self::default());
        }
        let rows = sqlx::query!(
            r#"select role as "role: ItemRole", count(r) as "had!" from item i
               left join lateral (select 1 from rating where participant_id = $2 and item_id = i.id and not superseded offset 0) r on true
               where study_id = $1 and role <> 'study' and role in ('attention', 'gold') and retired_at is null
               group by role having count(r) < count(*) order by role"#,
            study.id,
            rater.id
        );
        Ok(Self(rows.fetch_all(db).await?.into_iter().map(|row| (row.role, row.had)).collect()))
    }

    /// The nth item of a role falls anywhere in the nth stretch of 1 / rate items, which keeps to the rate.
    pub fn roles_due(&self, study: &Study, rater: &Participant) -> Vec<ItemRole> {
        let is_due = |&&(role, had): &&(ItemRole, i64)| {
            let rate =
                if role == ItemRole::Gold { study.definition.gold_rate } else { study.definition.attention_rate };
            rate * f64::from(rater.items_done + 1) > had as f64 + place_in_stretch(&rater.pseudonym, role, had)
        };
        self.0.iter().filter(is_due).map(|&(role, _)| role).collect()
    }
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
    let row = row.fetch_optional(db).await?;
    let item = view::assigned(db, study, rater, assignment).await?;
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
