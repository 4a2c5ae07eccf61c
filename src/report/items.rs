//! The items behind a figure, with their dialogues, votes and reasons.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::ENSEMBLE;
use super::data::Data;
use super::panel::{Panel, Vote, by_item, on_item};
use super::selection::{Selection, View, known};
use super::worker::Turn;
use crate::base::error::{Error, Result};
use crate::base::word_enum::word_enum;
use crate::stats::Verdict;
use crate::study::{Answer, Answers, Criterion, Question, Side, Study, Tags, Turn as Spoken};

pub const PAGE: usize = 10;

word_enum!(Order { Disputed = "disputed", Judge = "judge", Lowest = "lowest" });

/// Which items, in which order. An empty name narrows nothing, or takes the first there is.
#[derive(Clone)]
pub struct Focus {
    pub question: String,
    pub order: Order,
    pub judge: String,
    pub system: String,
    pub item: String,
    /// From 1.
    pub page: usize,
}

impl Default for Focus {
    fn default() -> Self {
        let [question, judge, system, item] = Default::default();
        Self { question, order: Order::Disputed, judge, system, item, page: 1 }
    }
}

pub struct Items {
    /// With its defaults filled in.
    pub focus: Focus,
    pub question: Question,
    pub judges: Vec<String>,
    pub systems: Vec<String>,
    pub total: usize,
    pub shown: Vec<Shown>,
}

pub struct Shown {
    pub name: String,
    /// Why it has this place in the order.
    pub standing: String,
    pub tags: Tags,
    /// Some of its text has been removed.
    pub purged: bool,
    pub turns: Vec<Spoken>,
    pub checklist: Vec<Criterion>,
    /// System and text of `a`, and then of `b`.
    pub replies: Vec<(String, String)>,
    pub voices: Vec<Voice>,
}

impl Shown {
    pub fn has_reasons(&self) -> bool {
        self.voices.iter().any(|voice| !voice.reasons.is_empty())
    }
}

/// What one rater or judge said.
pub struct Voice {
    /// A pseudonym, or a judge's name.
    pub name: String,
    pub is_judge: bool,
    pub shown_first: Option<Side>,
    pub answer: Option<Answer>,
    pub reasons: Vec<String>,
}

/// An item's row id, with why it is here.
type Placed = (i64, String);

pub async fn list(db: &PgPool, study: &Study, selection: &Selection, focus: Focus) -> Result<Items> {
    let (turn, mut tx, rows) = Turn::wait().await?.load(db, study, selection.scope).await?;
    let own = selection.clone();
    let (mut items, placed) = turn.run(move || choose(&Data::new(rows)?, &own, focus)).await?;
    items.shown = read(&mut tx, study, selection, &items.question, placed).await?;
    Ok(items)
}

fn choose(data: &Data, selection: &Selection, mut focus: Focus) -> Result<(Items, Vec<Placed>)> {
    super::Choices::new(data).check(selection)?;
    let questions = &data.definition.questions;
    if !focus.question.is_empty() {
        let rated = questions.iter().filter(|question| !question.is_text());
        known("The study has no rated question", &focus.question, rated.map(|question| &question.id))?;
    }
    let view = View::new(data, selection);
    let mut wanted = (0..questions.len()).filter(|&n| focus.question.is_empty() || questions[n].id == focus.question);
    let panel = wanted.find_map(|n| Panel::new(data, &view, n)).ok_or_else(|| Error::internal("no rated question"))?;
    focus.question.clone_from(&panel.question.id);
    let judges: Vec<String> = panel.judges.iter().map(|judge| judge.name.to_owned()).collect();
    if !judges.contains(&focus.judge) {
        focus.judge = judges.first().cloned().unwrap_or_default();
    }

    let in_focus = |votes: &&[Vote]| {
        let item = &data.items[votes[0].item()];
        (focus.item.is_empty() || item.name == focus.item)
            && (focus.system.is_empty() || item.systems().any(|system| data.systems[system].name == focus.system))
    };
    let mut ranked: Vec<_> = (by_item(panel.votes_of(panel.lead())).filter(in_focus))
        .filter_map(|votes| Some((weigh(&panel, &focus, votes)?, data.items[votes[0].item()].id)))
        .collect();
    ranked.sort_by(|x, y| x.0.0.total_cmp(&y.0.0));
    let total = ranked.len();
    focus.page = focus.page.clamp(1, total.div_ceil(PAGE).max(1));
    let placed = ranked.into_iter().skip((focus.page - 1) * PAGE).take(PAGE).map(|((_, why), id)| (id, why)).collect();
    let systems = data.systems.iter().map(|system| system.name.clone()).collect();
    Ok((Items { focus, question: panel.question.clone(), judges, systems, total, shown: Vec::new() }, placed))
}

/// An item's place, lowest first, and that in words; `None` if it has no place in this order.
fn weigh(panel: &Panel, focus: &Focus, votes: &[Vote]) -> Option<(f64, String)> {
    let people = on_item(&panel.people, votes[0].item());
    match focus.order {
        Order::Disputed => {
            let pairs =
                people.iter().enumerate().flat_map(|(n, own)| people[..n].iter().map(move |other| (own, other)));
            Some(closeness(panel, pairs).map_or((f64::MAX, "Fewer than two ratings".into()), |(place, same)| {
                (place, format!("Raters match each other {same:.0}% of the time"))
            }))
        }
        Order::Judge => {
            let verdicts = on_item(&panel.judge(&focus.judge)?.votes, votes[0].item());
            let (place, same) =
                closeness(panel, verdicts.iter().flat_map(|own| people.iter().map(move |other| (own, other))))?;
            let judge = if focus.judge == ENSEMBLE { "The ensemble" } else { &focus.judge };
            Some((place, format!("{judge} matches the raters {same:.0}% of the time")))
        }
        Order::Lowest => {
            let merit = panel.method.merit(panel.data, votes)?;
            let measure = panel.method.terms().score;
            Some((merit, format!("{} {}", measure.label(), measure.unit().write(merit))))
        }
    }
}

/// Of the pairs of votes on one unit: minus their mean distance, so that `a` against `b` comes
/// before `a` against a tie, and the percentage that match.
fn closeness<'a>(panel: &Panel, pairs: impl Iterator<Item = (&'a Vote, &'a Vote)>) -> Option<(f64, f64)> {
    let mut count = 0.0;
    let mut distance = 0.0;
    let mut same = 0.0;
    for (own, other) in pairs.filter(|(own, other)| own.unit == other.unit) {
        count += 1.0;
        distance += f64::from(own.value.abs_diff(other.value));
        same +=
            if panel.method.verdict(own.value) == Verdict::Split { 0.5 } else { f64::from(own.value == other.value) };
    }
    (count > 0.0).then(|| (-distance / count, 100.0 * same / count))
}

async fn read(
    conn: &mut PgConnection,
    study: &Study,
    selection: &Selection,
    question: &Question,
    placed: Vec<Placed>,
) -> Result<Vec<Shown>> {
    let ids: Vec<i64> = placed.iter().map(|(id, _)| *id).collect();
    let texts = sqlx::query!(
        r#"select i.id as "id!", i.name as "name!", d.tags as "tags!: Json<Tags>", d.turns as "turns!: Json<Vec<Spoken>>",
                  d.checklist as "checklist!: Json<Vec<Criterion>>", a.system as "system_a!", a.text as "text_a!",
                  b.system as "system_b?", b.text as "text_b?", i.purged as "purged!"
           from item i join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = any ($1)"#,
        &ids
    );
    let mut texts: HashMap<_, _> = texts.fetch_all(&mut *conn).await?.into_iter().map(|row| (row.id, row)).collect();
    let said = sqlx::query!(
        r#"select item_id as "item_id!", pseudonym as "name!", false as "is_judge!",
                  shown_first as "shown_first: Side", answers as "answers!: Json<Answers>"
           from counted_rating
           where item_id = any ($1) and ($2::text is null or group_name = $2) and ($3::text is null or $3 = any (scopes))
           union all
           select item_id, judge, true, shown_first, answers from verdict where item_id = any ($1)
           order by 3, 2, 4"#,
        &ids,
        selection.group,
        selection.scope.map(|scope| scope.as_str())
    );
    let said = said.fetch_all(conn).await?;
    let reasons = study.definition.text_questions();
    let shown = placed.into_iter().filter_map(|(id, standing)| {
        let row = texts.remove(&id)?;
        let replies: Vec<_> = [(row.system_a, row.text_a)].into_iter().chain(row.system_b.zip(row.text_b)).collect();
        let skips = |judge: &str| {
            let entry = study.definition.judges.get(judge);
            entry.is_some_and(|entry| replies.iter().any(|(system, _)| entry.skips.contains(system)))
        };
        let voices =
            said.iter().filter(|own| own.item_id == id && !(own.is_judge && skips(&own.name))).map(|own| Voice {
                name: own.name.clone(),
                is_judge: own.is_judge,
                shown_first: own.shown_first,
                answer: own.answers.get(&question.id).cloned(),
                reasons: (reasons.iter().filter_map(|id| own.answers.get(id)))
                    .filter_map(Answer::words)
                    .map(String::from)
                    .collect(),
            });
        let voices = voices.filter(|voice| voice.answer.is_some() || !voice.reasons.is_empty()).collect();
        Some(Shown {
            name: row.name,
            standing,
            tags: row.tags.0,
            purged: row.purged,
            turns: row.turns.0,
            checklist: row.checklist.0,
            replies,
            voices,
        })
    });
    Ok(shown.collect())
}
