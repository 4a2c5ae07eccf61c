//! Each rater's pace and quality, by pseudonym.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::PgPool;
use sqlx::types::Json;

use super::signals::{AnswerCategory, Observation, Panel, Signals, Warning};
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::db;
use crate::study::{Answer, Answers, Question, Side, Study};

pub struct Row {
    pub pseudonym: String,
    pub group: String,
    pub ratings: i64,
    pub skips: i64,
    pub last_active: Option<DateTime<Utc>>,
    pub exclusion: Option<String>,
    /// The mean mark on gold items, and their number.
    pub gold: Option<(f64, i64)>,
    /// Attention items passed, and answered.
    pub attention: (i64, i64),
    pub median_seconds: Option<f64>,
    pub agreement: (i64, i64),
    pub first_side: (i64, i64),
    pub warnings: Vec<String>,
}

/// The question by which raters are compared: the first that has one answer out of a few.
pub fn lead_question(study: &Study) -> Option<&Question> {
    study.definition.rater_questions().find(|question| question.kind.category_count().is_some())
}

/// The answer's category in the item's terms, and on the screen.
fn category(question: &Question, answer: &Answer, shown_first: Option<Side>) -> Option<AnswerCategory> {
    let of_item = question.kind.category(answer, Side::A)?;
    let on_screen = question.kind.category(answer, shown_first.unwrap_or(Side::A))?;
    Some(AnswerCategory { of_item, on_screen })
}

/// Those with warnings come first.
pub async fn rows(db: &PgPool, study: &Study) -> Result<Vec<Row>> {
    let mut tx = db::snapshot(db).await?;
    let raters = sqlx::query!(
        r#"select p.id, p.pseudonym, p.group_name, p.last_active_at, p.exclusion,
                  (select count(*) from assignment where participant_id = p.id and state = 'skipped') as "skips!",
                  count(r.id) filter (where coalesce(left_out, 'excluded') in ('excluded', 'surplus')) as "ratings!",
                  avg(r.correct) filter (where left_out = 'gold') as gold, count(r.correct) filter (where left_out = 'gold') as "golds!",
                  count(*) filter (where left_out = 'attention' and r.correct < 1) as "inattentive!",
                  count(*) filter (where left_out = 'attention') as "attention!"
           from participant p left join consented_rating r on r.participant_id = p.id and r.study_id = $1
           where p.study_id = $1 and p.consent_id is not null group by p.id order by p.pseudonym"#,
        study.id.0
    );
    let raters = raters.fetch_all(&mut *tx).await?;
    let lead = lead_question(study);
    let ratings = sqlx::query!(
        r#"select r.participant_id as "rater!", r.item_id as "item!", r.seconds, r.shown_first as "shown_first: Side",
                  r.answers -> $2 as "answer: Json<Answer>", a.chars + coalesce(b.chars, 0) as "chars!",
                  case when r.left_out = 'gold' then i.expected end as "expected: Json<Answers>"
           from consented_rating r join item i on i.id = r.item_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where r.study_id = $1 and coalesce(r.left_out, 'gold') in ('gold', 'surplus', 'excluded')"#,
        study.id.0,
        lead.map_or("", |question| &question.id)
    );
    let ratings = ratings.fetch_all(&mut *tx).await?;
    drop(tx);

    let places: HashMap<i64, usize> = raters.iter().enumerate().map(|(place, rater)| (rater.id, place)).collect();
    let mut panel = Panel {
        raters: raters.len(),
        categories: lead.and_then(|question| question.kind.category_count()).unwrap_or(1),
        is_preference: study.definition.item_shape().has_order(),
        gold: Vec::new(),
        observations: Vec::new(),
    };
    let mut items = HashMap::new();
    for rating in ratings {
        let item = *items.entry(rating.item).or_insert_with(|| {
            let right =
                lead.zip(rating.expected).and_then(|(lead, expected)| category(lead, expected.get(&lead.id)?, None));
            panel.gold.push(right.map(|category| category.of_item));
            panel.gold.len() - 1
        });
        let answer = lead.zip(rating.answer).and_then(|(lead, answer)| category(lead, &answer, rating.shown_first));
        let rater = places[&rating.rater];
        let seconds = rating.seconds;
        let reply_chars = rating.chars.into();
        panel.observations.push(Observation { rater, item, answer, seconds, reply_chars });
    }
    let signals = tokio::task::spawn_blocking(move || panel.signals()).await?;

    let mut rows = Vec::new();
    for (rater, Signals { median_seconds, agreement, first_side, warnings }) in raters.into_iter().zip(signals) {
        let inattention = (rater.inattentive >= 2).then(|| {
            format!("Inattention: failed {} of {}.", rater.inattentive, count(rater.attention, "attention item"))
        });
        rows.push(Row {
            pseudonym: rater.pseudonym,
            group: rater.group_name,
            ratings: rater.ratings,
            skips: rater.skips,
            last_active: rater.last_active_at,
            exclusion: rater.exclusion,
            gold: rater.gold.map(|mark| (mark, rater.golds)),
            attention: (rater.attention - rater.inattentive, rater.attention),
            median_seconds,
            agreement: (agreement.matching as i64, agreement.compared as i64),
            first_side: (first_side.for_first as i64, first_side.for_either as i64),
            warnings: warnings.iter().map(explain).chain(inattention).collect(),
        });
    }
    rows.sort_by_key(|row| row.warnings.is_empty());
    Ok(rows)
}

fn explain(warning: &Warning) -> String {
    match warning {
        Warning::Speeding { seconds, usual: Some(usual) } => {
            format!("Speeding: a median of {seconds:.1} s an item, where the middle rater takes {usual:.1} s.")
        }
        Warning::Speeding { seconds, usual: None } => {
            format!("Speeding: a median of {seconds:.1} s an item, which is too short to read the replies.")
        }
        Warning::StraightLining { same, of } => {
            format!("Straight-lining: the same place on the screen on {same} of {of} items.")
        }
        Warning::Random { odds, compared } => format!(
            "Random answers: on {} with a gold answer or other raters, guessing explains them {} times better than the middle rater's skill.",
            count(compared, "item"),
            if *odds > 1000.0 { "over 1,000".into() } else { number(odds.round()) }
        ),
    }
}
