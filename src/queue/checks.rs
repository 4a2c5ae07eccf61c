//! Check items: practice, qualification, gold and attention. They have no slots, and enter no report.

use sqlx::PgConnection;

use super::slots;
use crate::base::error::Result;
use crate::base::token;
use crate::db::ids::{DialogueId, ItemId};
use crate::people::participants::Participant;
use crate::study::{ItemRole, Study};

/// What a participant is to get next.
pub(super) enum Due {
    Check(CheckItem),
    StudyItem,
    /// Nothing, as they have not qualified.
    FailedQualification,
}

pub(super) struct CheckItem {
    pub id: ItemId,
    pub dialogue_id: DialogueId,
    /// `a` is shown first, as it is for practice, whose feedback may speak of the first reply.
    pub fixed_order: bool,
}

pub(super) async fn due(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<Due> {
    if !study.has_checks {
        return Ok(Due::StudyItem);
    }
    if rater.items_done == 0 {
        for role in [ItemRole::Practice, ItemRole::Qualification] {
            if let Some(item) = pick(conn, study, rater, role).await? {
                return Ok(Due::Check(item));
            }
        }
        if !qualifies(conn, study, rater).await? {
            return Ok(Due::FailedQualification);
        }
    }
    for count in check_counts(conn, study, rater).await? {
        if count.is_due(study, rater)
            && let Some(item) = pick(conn, study, rater, count.role).await?
            && slots::any_open_to(&mut *conn, study, rater).await?
        {
            return Ok(Due::Check(item));
        }
    }
    Ok(Due::StudyItem)
}

/// How many items of one role a participant has rated.
struct CheckCount {
    role: ItemRole,
    rated: i64,
}

/// The counts of attention and gold items, for each of these roles that has more for this participant.
async fn check_counts(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<Vec<CheckCount>> {
    let counts = sqlx::query_as!(
        CheckCount,
        r#"select role as "role!: ItemRole", rated as "rated!"
           from (select role, array_agg(id) as items from item
                 where study_id = $1 and role <> 'study' and role in ('attention', 'gold') and retired_at is null
                 group by role) live,
                lateral (select count(*) as rated from rating
                         where participant_id = $2 and item_id = any(items) and not superseded) own
           where rated < cardinality(items) order by role"#,
        study.id.0,
        rater.id.0
    );
    Ok(counts.fetch_all(conn).await?)
}

impl CheckCount {
    /// Whether the next item should have this role. The nth one falls anywhere in the nth stretch of 1 / rate items,
    /// which keeps to the rate.
    fn is_due(&self, study: &Study, rater: &Participant) -> bool {
        let rate = match self.role {
            ItemRole::Gold => study.definition.gold_rate,
            ItemRole::Attention => attention_rate(study, rater),
            ItemRole::Study | ItemRole::Practice | ItemRole::Qualification => return false,
        };
        rate * f64::from(rater.items_done + 1)
            > self.rated as f64 + place_in_stretch(&rater.pseudonym, self.role, self.rated)
    }
}

/// The study's rate. For a Prolific rater it is raised, up to a half, until their quota holds as many attention items
/// as they may fail.
fn attention_rate(study: &Study, rater: &Participant) -> f64 {
    let rate = study.definition.attention_rate;
    match rater.attention_limit.zip(rater.quota) {
        Some((limit, quota)) if rate > 0.0 => rate.max((f64::from(limit) / f64::from(quota)).min(0.5)),
        _ => rate,
    }
}

/// Where in a stretch its check item falls, from 0 to 1.
/// It is the same each time it is asked for, as a fresh draw at each item would favour early places.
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
        study.id.0,
        items,
        study.definition.gold_rate,
        study.definition.attention_rate,
        &study.definition.marked_questions()
    );
    Ok(items - checks.fetch_one(conn).await?)
}

/// An item of this role that the rater has yet to meet. Practice items come in the order of their file, and the others at random.
async fn pick(
    conn: &mut PgConnection,
    study: &Study,
    rater: &Participant,
    role: ItemRole,
) -> Result<Option<CheckItem>> {
    let pick = sqlx::query_as!(
        CheckItem,
        r#"select i.id as "id: ItemId", i.dialogue_id as "dialogue_id: DialogueId", role = 'practice' as "fixed_order!"
           from item i join dialogue d on d.id = i.dialogue_id
           where i.study_id = $1 and role = $3 and role <> 'study' and retired_at is null and d.turns <> '[]'
             and (expected ?| $6 or role = 'practice')
             and not exists (select from barriers($2, i.dialogue_id, i.id, $4, $5) offset 0)
           order by case when role = 'practice' then i.id else random() end limit 1"#,
        study.id.0,
        rater.id.0,
        role.as_str(),
        study.definition.once_per_dialogue && role != ItemRole::Practice,
        &rater.opt_outs,
        &study.definition.marked_questions()
    );
    Ok(pick.fetch_optional(conn).await?)
}

/// Whether the rater has passed the qualification. Skipped items are not marked, but a rater who skips more than half
/// has not shown enough.
async fn qualifies(conn: &mut PgConnection, study: &Study, rater: &Participant) -> Result<bool> {
    let round = sqlx::query!(
        r#"select count(*) as "met!", count(r.correct) as "answered!", avg(r.correct) as score
           from assignment a join item i on i.id = a.item_id and i.role = 'qualification' and i.retired_at is null
           left join rating r on r.participant_id = $1 and r.item_id = i.id and not r.superseded
           where a.participant_id = $1 and a.state <> 'expired'"#,
        rater.id.0
    );
    let round = round.fetch_one(conn).await?;
    let passed = round.score.is_some_and(|score| score >= study.definition.qualification_pass_mark - 1e-9);
    Ok(round.met == 0 || (passed && round.answered * 2 >= round.met))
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
