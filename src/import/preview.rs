//! All that an import found, for the user to check before anything is stored.

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::blinding::Audit;
use super::{Found, FoundSystem, Options, Summary};
use crate::base::error::{Error, Result};
use crate::base::problems::Problems;
use crate::base::prose::count;
use crate::db::ids::{ImportId, StudyId};
use crate::study::{Continuation, Turn};

const SAMPLES: i64 = 3;

#[derive(Debug, Default)]
pub struct ImportOutcome {
    /// What the good rows add.
    pub summary: Summary,
    pub problems: Problems,
    /// Whether the problems kept it from being stored, or would.
    pub refused: bool,
    /// Its number among the study's imports, if it was stored.
    pub id: Option<ImportId>,
    pub files: Vec<Found>,
    /// Spellings of answers whose meaning the user must give.
    pub unclear_answers: Vec<String>,
    /// The first rows of answers, as they were understood.
    pub examples: Vec<String>,
    pub systems: Vec<FoundSystem>,
    /// Of a dry run of items: the first few, and the audit as it would then be.
    pub samples: Vec<Sample>,
    pub audit: Option<Audit>,
}

impl ImportOutcome {
    /// Puts the problems in order once all is read, and decides whether they keep the import from being stored.
    pub(super) fn conclude(&mut self, options: &Options) {
        self.problems.sort();
        self.summary.warnings.sort();
        let any_good = self.summary.adds_anything() || self.summary.unchanged > 0;
        self.refused = self.problems.total > 0 && (self.problems.blocked || !options.skip_bad_rows || !any_good);
    }

    /// What was added and left out, for the list of imports and the audit log.
    pub(super) fn headline(&self, options: &Options) -> String {
        let left_out =
            Some(self.problems.total).filter(|&bad| bad > 0).map(|bad| format!("Left out {}.", count(bad, "bad row")));
        [Some(self.summary.headline()), left_out, options.origin.clone()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// What the user is told of an import that was stored.
    pub(super) fn notice(&self) -> String {
        let left_out =
            Some(self.problems.total).filter(|&n| n > 0).map(|n| format!("Left out {}.", count(n, "bad row")));
        self.summary.sentences().into_iter().chain(left_out).collect::<Vec<_>>().join(" ")
    }

    pub fn into_summary(self) -> Result<Summary> {
        if self.refused { Err(Error::Import(self.problems)) } else { Ok(self.summary) }
    }

    pub fn has_good_rows(&self) -> bool {
        !self.problems.blocked && self.summary.adds_anything()
    }
}

/// An item as a rater will see it, or a dialogue that has none yet with the replies that it has.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sample {
    pub turns: Vec<Turn>,
    pub replies: Vec<Continuation>,
    pub is_an_item: bool,
    /// How many messages the cut leaves out.
    pub later_turns: i32,
}

pub(super) async fn samples(conn: &mut PgConnection, study_id: StudyId, import_id: ImportId) -> Result<Vec<Sample>> {
    let rows = sqlx::query!(
        r#"select d.turns as "turns: Json<Vec<Turn>>", jsonb_array_length(later_turns) as "later_turns!",
                  i.id is not null as "is_an_item!",
                  to_jsonb(array(select continuation(reply) from reply
                                 where dialogue_id = d.id and (i.id is null or id in (i.reply_a, i.reply_b))
                                 order by id <> i.reply_a, id limit 2)) as "replies!: Json<Vec<Continuation>>"
           from dialogue d
           left join lateral (select id, reply_a, reply_b from item where dialogue_id = d.id and import_id = $2
                              order by id limit 1) i on true
           where d.study_id = $1 and d.turns <> '[]'
             and (d.import_id = $2 or i.id is not null or exists (select from reply where dialogue_id = d.id and import_id = $2))
           order by d.id limit $3"#,
        study_id.0,
        import_id.0,
        SAMPLES
    );
    let rows = rows.fetch_all(conn).await?.into_iter();
    let samples = rows.map(|row| Sample {
        turns: row.turns.0,
        replies: row.replies.0,
        is_an_item: row.is_an_item,
        later_turns: row.later_turns,
    });
    Ok(samples.collect())
}
