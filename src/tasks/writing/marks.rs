//! Signs that a reply may not be its writer's own. Phones, input methods and dictation trip them too, so they only warn.

use std::collections::HashMap;

use sqlx::PgConnection;

use super::likeness::{Runs, have_twins};
use super::replies::{self, WrittenReply};
use crate::base::error::Result;
use crate::base::machine;
use crate::base::word_enum::word_enum;
use crate::study::{self, Study, SystemKind};

/// That is 180 words a minute, with no time to read.
const FASTEST_CHARACTERS_A_SECOND: f64 = 15.0;

word_enum!(Mark { Pasted = "pasted", Fast = "fast", LikeAModel = "like_a_model", LikeAnother = "like_another" });

impl Mark {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Pasted => "Mostly pasted or inserted",
            Self::Fast => "Written impossibly fast",
            Self::LikeAModel => "Nearly the same as a model's reply",
            Self::LikeAnother => "Nearly the same as another reply",
        }
    }
}

pub struct MarkedReply {
    pub reply: WrittenReply,
    pub marks: Vec<Mark>,
}

/// A reply in the rating study that is not from this writing study.
struct OtherReply {
    text: String,
    is_a_model: bool,
}

/// Every reply of a writing study, with its marks as they stand now.
pub async fn all(conn: &mut PgConnection, study: &Study) -> Result<Vec<MarkedReply>> {
    let rating = study::find(&mut *conn, &study.writing()?.rating_study).await?;
    let written = replies::list(&mut *conn, study, None).await?;
    let rows = sqlx::query!(
        "select d.name as dialogue, r.system, r.text from dialogue d join reply r on r.dialogue_id = d.id
         where d.study_id = $2 and d.name in (select dialogue from written_reply where study_id = $1)
           and not exists (select from participant where id = r.author_id and study_id = $1)",
        study.id.0,
        rating.id.0
    );
    let mut others = HashMap::<String, Vec<OtherReply>>::new();
    for row in rows.fetch_all(conn).await? {
        let is_a_model = rating.definition.system_kind(&row.system) == SystemKind::Model;
        others.entry(row.dialogue).or_default().push(OtherReply { text: row.text, is_a_model });
    }
    machine::in_background(move || mark(written, &others)).await
}

fn mark(written: Vec<WrittenReply>, others: &HashMap<String, Vec<OtherReply>>) -> Vec<MarkedReply> {
    let runs: Vec<Runs> = written.iter().map(|reply| Runs::of(&reply.text)).collect();
    let twins = have_twins(&runs);
    let marked = written.into_iter().zip(runs).zip(twins).map(|((reply, runs), has_twin)| {
        let alike: Vec<&OtherReply> = others
            .get(&reply.dialogue)
            .into_iter()
            .flatten()
            .filter(|other| runs.is_like(&Runs::of(&other.text)))
            .collect();
        let characters = reply.text.chars().count() as f64;
        let inserted = f64::from(reply.pasted.unwrap_or(0) + reply.unkeyed.unwrap_or(0));
        let applies = |mark: &Mark| match mark {
            Mark::Pasted => characters > 0.0 && inserted > characters / 2.0,
            Mark::Fast => characters > reply.seconds * FASTEST_CHARACTERS_A_SECOND,
            Mark::LikeAModel => alike.iter().any(|other| other.is_a_model),
            Mark::LikeAnother => has_twin || alike.iter().any(|other| !other.is_a_model),
        };
        MarkedReply { marks: Mark::ALL.iter().copied().filter(applies).collect(), reply }
    });
    marked.collect()
}
