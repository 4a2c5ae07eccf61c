//! Each rater's pace and quality, by pseudonym.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::signals::{AnswerCategory, Observation, Panel, Signals, Warning};
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::db;
use crate::db::ids::{ItemId, ParticipantId};
use crate::study::{Answer, Answers, Question, Side, Study};

/// A rater's line on the board.
pub struct BoardRow {
    pub work: RaterWork,
    pub signals: Signals,
    /// The signals' warnings and any of inattention, in words.
    pub warnings: Vec<String>,
}

impl BoardRow {
    /// Its warnings by name, for a methods section.
    pub fn signs(&self) -> Vec<&'static str> {
        let signs = self.signals.warnings.iter().map(|warning| match warning {
            Warning::Speeding { .. } => "speeding",
            Warning::StraightLining { .. } => "straight-lining",
            Warning::Random { .. } => "random answers",
        });
        signs.chain(self.work.is_inattentive().then_some("failed attention items")).collect()
    }
}

impl RaterWork {
    fn is_inattentive(&self) -> bool {
        self.attention_failed >= 2
    }
}

/// What one rater has done, as far as the database can count it.
pub struct RaterWork {
    id: ParticipantId,
    pub pseudonym: String,
    pub group: String,
    pub ratings: i64,
    pub skips: i64,
    pub last_active: Option<DateTime<Utc>>,
    pub exclusion: Option<String>,
    /// The mean mark on their gold items.
    pub gold_mark: Option<f64>,
    pub gold_items: i64,
    pub attention_items: i64,
    pub attention_failed: i64,
}

/// A rating's answer to the lead question, with what the signals need to know of its item.
struct LeadAnswer {
    rater: ParticipantId,
    item: ItemId,
    seconds: Option<f64>,
    shown_first: Option<Side>,
    answer: Option<Json<Answer>>,
    reply_chars: i32,
    /// The expected answers, if it is a gold item.
    gold: Option<Json<Answers>>,
}

/// The question by which raters are compared: the first that has one answer out of a few.
pub fn lead_question(study: &Study) -> Option<&Question> {
    study.definition.rater_questions().find(|question| question.kind.category_count().is_some())
}

/// A row for each rater who has consented. Those with warnings come first.
pub async fn rows(db: &PgPool, study: &Study) -> Result<Vec<BoardRow>> {
    let mut snapshot = db::snapshot(db).await?;
    let raters = load_work(&mut snapshot, study).await?;
    let answers = load_answers(&mut snapshot, study).await?;
    drop(snapshot);
    let panel = panel_of(study, &raters, answers);
    let signals = tokio::task::spawn_blocking(move || panel.signals()).await?;
    let mut rows = Vec::new();
    for (work, signals) in raters.into_iter().zip(signals) {
        let inattention = work.is_inattentive().then(|| {
            format!(
                "Inattention: failed {} of {}.",
                work.attention_failed,
                count(work.attention_items, "attention item")
            )
        });
        let warnings = signals.warnings.iter().map(explain).chain(inattention).collect();
        rows.push(BoardRow { work, signals, warnings });
    }
    rows.sort_by_key(|row| row.warnings.is_empty());
    Ok(rows)
}

async fn load_work(conn: &mut PgConnection, study: &Study) -> Result<Vec<RaterWork>> {
    let raters = sqlx::query_as!(
        RaterWork,
        r#"select p.id as "id: _", p.pseudonym, p.group_name as "group", p.last_active_at as last_active, p.exclusion,
                  (select count(*) from assignment where participant_id = p.id and state = 'skipped') as "skips!",
                  count(r.id) filter (where coalesce(left_out, 'excluded') in ('excluded', 'surplus')) as "ratings!",
                  avg(r.correct) filter (where left_out = 'gold') as gold_mark,
                  count(r.correct) filter (where left_out = 'gold') as "gold_items!",
                  count(*) filter (where left_out = 'attention' and r.correct < 1) as "attention_failed!",
                  count(*) filter (where left_out = 'attention') as "attention_items!"
           from participant p left join consented_rating r on r.participant_id = p.id and r.study_id = $1
           where p.study_id = $1 and p.consent_id is not null group by p.id order by p.pseudonym"#,
        study.id.0
    );
    Ok(raters.fetch_all(conn).await?)
}

async fn load_answers(conn: &mut PgConnection, study: &Study) -> Result<Vec<LeadAnswer>> {
    let answers = sqlx::query_as!(
        LeadAnswer,
        r#"select r.participant_id as "rater!: _", r.item_id as "item!: _", r.seconds, r.shown_first as "shown_first: _",
                  r.answers -> $2 as "answer: _", coalesce(a.chars, 0) + coalesce(b.chars, 0) as "reply_chars!",
                  case when r.left_out = 'gold' then i.expected end as "gold: _"
           from consented_rating r join item i on i.id = r.item_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where r.study_id = $1 and coalesce(r.left_out, 'gold') in ('gold', 'surplus', 'excluded')"#,
        study.id.0,
        lead_question(study).map_or("", |question| &question.id)
    );
    Ok(answers.fetch_all(conn).await?)
}

/// The answers with raters and items numbered from 0, as the signals take them.
fn panel_of(study: &Study, raters: &[RaterWork], answers: Vec<LeadAnswer>) -> Panel {
    let lead = lead_question(study);
    let rater_numbers: HashMap<ParticipantId, usize> = raters.iter().map(|rater| rater.id).zip(0..).collect();
    let mut item_numbers = HashMap::new();
    let mut panel = Panel {
        raters: raters.len(),
        categories: lead.and_then(|question| question.kind.category_count()).unwrap_or(1),
        is_preference: study.definition.item_shape().has_order(),
        gold: Vec::new(),
        observations: Vec::new(),
    };
    for given in answers {
        let item = *item_numbers.entry(given.item).or_insert_with(|| {
            let right = lead.zip(given.gold).and_then(|(lead, gold)| lead.kind.category(gold.get(&lead.id)?, Side::A));
            panel.gold.push(right);
            panel.gold.len() - 1
        });
        panel.observations.push(Observation {
            rater: rater_numbers[&given.rater],
            item,
            answer: lead.zip(given.answer).and_then(|(lead, answer)| category(lead, &answer, given.shown_first)),
            seconds: given.seconds,
            reply_chars: given.reply_chars.into(),
        });
    }
    panel
}

fn category(question: &Question, answer: &Answer, shown_first: Option<Side>) -> Option<AnswerCategory> {
    let of_item = question.kind.category(answer, Side::A)?;
    let on_screen = question.kind.category(answer, shown_first.unwrap_or(Side::A))?;
    Some(AnswerCategory { of_item, on_screen })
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
