//! Where a study's dialogues and raters came from. These facts are of the whole study, whatever is selected.

use sqlx::PgConnection;

use super::threads::{self, ThreadGroup};
use crate::base::error::Result;
use crate::study::Study;

#[derive(Clone, Default)]
pub struct Provenance {
    /// The largest first.
    pub sources: Vec<DialogueSource>,
    pub draws: Vec<Draw>,
    pub raters: RaterCounts,
    pub exclusions: Vec<ExcludedRaters>,
    pub checks: Vec<CheckItems>,
    pub threads: Vec<ThreadGroup>,
}

#[derive(Clone)]
pub struct DialogueSource {
    pub source: Option<String>,
    pub licence: Option<String>,
    pub dialogues: i64,
}

/// The dialogues that imports sampled or cut alike.
#[derive(Clone)]
pub struct Draw {
    pub dialogues: i64,
    pub drawn: Option<i64>,
    pub drawn_from: Option<i64>,
    pub cut: Option<String>,
}

/// The first three are raters with a counted rating.
#[derive(Clone, Default)]
pub struct RaterCounts {
    pub enrolled: i64,
    pub from_prolific: i64,
    pub imported: i64,
    pub failed_qualification: i64,
    pub failed_attention: i64,
    pub erased: i64,
}

#[derive(Clone)]
pub struct ExcludedRaters {
    /// The quality board's warnings at the time, if those were recorded.
    pub signs: Option<Vec<String>>,
    pub raters: i64,
}

#[derive(Clone)]
pub struct CheckItems {
    pub role: String,
    pub items: i64,
}

impl Provenance {
    /// Counts only the raters who agreed to the `scope`.
    pub async fn read(conn: &mut PgConnection, study: &Study, scope: &str) -> Result<Self> {
        let sources = sqlx::query_as!(
            DialogueSource,
            r#"select source, licence, count(*) as "dialogues!" from dialogue d
               where study_id = $1 and exists (select from item where dialogue_id = d.id and role = 'study')
               group by 1, 2 order by 3 desc, 1, 2"#,
            study.id.0
        );
        // A copy's dialogues were imported into its original.
        let draws = sqlx::query_as!(
            Draw,
            r#"select count(*) as "dialogues!", drawn, drawn_from, cut from dialogue d
               join import_run r on r.id = coalesce(d.import_id, (select import_id from dialogue where id = d.copied_from))
               where d.study_id = $1 and (drawn is not null or cut is not null)
                 and exists (select from item where dialogue_id = d.id and role = 'study')
               group by case when drawn is not null then r.id end, 2, 3, 4 order by min(r.id)"#,
            study.id.0
        );
        let raters = sqlx::query_as!(
            RaterCounts,
            r#"select count(*) filter (where counts and quota is null and method <> 'import') as "enrolled!",
                      count(*) filter (where counts and quota is not null) as "from_prolific!",
                      count(*) filter (where counts and method = 'import') as "imported!",
                      count(*) filter (where outcome = 'failed_qualification') as "failed_qualification!",
                      count(*) filter (where outcome = 'failed_attention') as "failed_attention!",
                      count(*) filter (where withdrawal = 'erase') as "erased!"
               from participant p, lateral (
                 select (select method from consent where participant_id = p.id order by id limit 1),
                        exists (select from counted_rating where participant_id = p.id and $2 = any (scopes)) as counts) own
               where study_id = $1"#,
            study.id.0,
            scope
        );
        let exclusions = sqlx::query_as!(
            ExcludedRaters,
            r#"select exclusion_signs as signs, count(*) as "raters!" from participant p
               where study_id = $1 and exclusion is not null
                 and exists (select from consented_rating where participant_id = p.id and left_out = 'excluded' and $2 = any (scopes))
               group by 1 order by 2 desc, 1"#,
            study.id.0,
            scope
        );
        let checks = sqlx::query_as!(
            CheckItems,
            r#"select role, count(*) as "items!" from item i
               where study_id = $1 and role <> 'study' and exists (select from rating where item_id = i.id and assignment_id is not null)
               group by 1 order by 1 desc"#,
            study.id.0
        );
        Ok(Self {
            sources: sources.fetch_all(&mut *conn).await?,
            draws: draws.fetch_all(&mut *conn).await?,
            raters: raters.fetch_one(&mut *conn).await?,
            exclusions: exclusions.fetch_all(&mut *conn).await?,
            checks: checks.fetch_all(&mut *conn).await?,
            threads: threads::read(conn, study).await?,
        })
    }
}
