//! The items behind a figure, with their dialogues, votes and reasons.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::data::Data;
use super::panel::{QuestionPanel, Vote, by_item, on_item};
use super::selection::{Selection, View, check_known};
use super::source::AnswerSource;
use super::worker::{self, LoadedStudy, ReportPermit};
use crate::base::error::{Error, Result};
use crate::base::word_enum::word_enum;
use crate::db::ids::ItemId;
use crate::stats::CodedVerdict;
use crate::study::{Answer, Answers, Criterion, Question, Side, Study, Tags, Turn as Spoken};

pub const ITEMS_PER_PAGE: usize = 10;
/// How much of an item a list shows: its last turns, and the start of each text. Alone it is shown whole.
const TURNS_LISTED: usize = 12;
const CHARACTERS_LISTED: usize = 2000;

word_enum!(Order { Disputed = "disputed", Judge = "judge", Lowest = "lowest" });

/// Which items, in which order. An empty name narrows nothing, or takes the first there is.
#[derive(Clone)]
pub struct ItemFocus {
    pub question: String,
    pub order: Order,
    pub judge: String,
    pub system: String,
    pub item: String,
    /// From 1.
    pub page: usize,
}

impl Default for ItemFocus {
    fn default() -> Self {
        Self {
            question: String::new(),
            order: Order::Disputed,
            judge: String::new(),
            system: String::new(),
            item: String::new(),
            page: 1,
        }
    }
}

/// One page of items, and the choices that lead to other pages.
pub struct ItemList {
    /// With its defaults filled in.
    pub focus: ItemFocus,
    pub question: Question,
    pub judges: Vec<String>,
    pub systems: Vec<String>,
    pub total: usize,
    pub shown: Vec<ShownItem>,
}

pub struct ShownItem {
    pub name: String,
    /// Why it has this place in the order.
    pub standing: String,
    pub tags: Tags,
    /// Some of its text has been removed.
    pub purged: bool,
    /// Some of its text is left off this page.
    pub shortened: bool,
    pub turns: Vec<Spoken>,
    pub checklist: Vec<Criterion>,
    /// `a`, and then `b`.
    pub replies: Vec<ShownReply>,
    pub responses: Vec<GivenAnswer>,
}

pub struct ShownReply {
    pub system: String,
    pub text: String,
}

impl ShownItem {
    fn shorten(&mut self) {
        let earlier_turns = self.turns.len().saturating_sub(TURNS_LISTED);
        self.turns.drain(..earlier_turns);
        self.shortened = earlier_turns > 0;
        let turns = self.turns.iter_mut().map(|turn| &mut turn.text);
        let replies = self.replies.iter_mut().map(|reply| &mut reply.text);
        let reasons = self.responses.iter_mut().flat_map(|response| &mut response.reasons);
        for text in turns.chain(replies).chain(reasons) {
            if let Some((end, _)) = text.char_indices().nth(CHARACTERS_LISTED) {
                text.replace_range(end.., "…");
                self.shortened = true;
            }
        }
    }

    pub fn has_reasons(&self) -> bool {
        self.responses.iter().any(|response| !response.reasons.is_empty())
    }
}

/// What one rater or judge said.
pub struct GivenAnswer {
    /// A pseudonym, or a judge's name.
    pub name: String,
    pub is_judge: bool,
    pub shown_first: Option<Side>,
    pub answer: Option<Answer>,
    pub reasons: Vec<String>,
}

/// An item with its place in the order.
struct PlacedItem {
    id: ItemId,
    /// What the items are sorted by, lowest first.
    sort_key: f64,
    /// Why it has this place, in words.
    standing: String,
}

pub async fn list(db: &PgPool, study: &Study, selection: &Selection, focus: ItemFocus) -> Result<ItemList> {
    let LoadedStudy { permit, mut snapshot, rows } =
        ReportPermit::wait(worker::turn(study).await).await?.load(db, study, selection.scope).await?;
    let selection_for_worker = selection.clone();
    let (mut items, placed) = permit.run(move |_| choose(&Data::new(rows)?, &selection_for_worker, focus)).await?;
    items.shown = read(&mut snapshot, study, selection, &items.question, placed).await?;
    if items.focus.item.is_empty() {
        items.shown.iter_mut().for_each(ShownItem::shorten);
    }
    Ok(items)
}

/// The page without its texts, and the items whose texts it needs.
fn choose(data: &Data, selection: &Selection, mut focus: ItemFocus) -> Result<(ItemList, Vec<PlacedItem>)> {
    super::SelectionChoices::new(data).check(selection)?;
    let questions = &data.definition.questions;
    if !focus.question.is_empty() {
        let rated = questions.iter().filter(|question| !question.is_text());
        check_known("The study has no rated question", &focus.question, rated.map(|question| &question.id))?;
    }
    let view = View::new(data, selection);
    let mut wanted = (0..questions.len()).filter(|&n| focus.question.is_empty() || questions[n].id == focus.question);
    let panel =
        wanted.find_map(|n| QuestionPanel::new(data, &view, n)).ok_or_else(|| Error::internal("no rated question"))?;
    focus.question.clone_from(&panel.question.id);
    let judges: Vec<String> = panel.judges.iter().map(|judge| judge.name.to_owned()).collect();
    if !judges.contains(&focus.judge) {
        focus.judge = judges.first().cloned().unwrap_or_default();
    }

    let placed = place_all(&panel, &focus);
    let total = placed.len();
    focus.page = focus.page.clamp(1, total.div_ceil(ITEMS_PER_PAGE).max(1));
    let on_page = placed.into_iter().skip((focus.page - 1) * ITEMS_PER_PAGE).take(ITEMS_PER_PAGE).collect();
    let systems = data.systems.iter().map(|system| system.name.clone()).collect();
    Ok((ItemList { focus, question: panel.question.clone(), judges, systems, total, shown: Vec::new() }, on_page))
}

/// Every item in focus, in its order.
fn place_all(panel: &QuestionPanel, focus: &ItemFocus) -> Vec<PlacedItem> {
    let data = panel.data;
    let in_focus = |votes: &&[Vote]| {
        let item = &data.items[votes[0].item()];
        (focus.item.is_empty() || item.name == focus.item)
            && (focus.system.is_empty() || item.systems().any(|system| data.systems[system].name == focus.system))
    };
    let items = by_item(panel.votes_of(&panel.lead())).filter(in_focus);
    let mut placed: Vec<_> = items.filter_map(|votes| place(panel, focus, votes)).collect();
    placed.sort_by(|x, y| x.sort_key.total_cmp(&y.sort_key));
    placed
}

/// The place of the item that these votes are on; `None` if it has none in this order.
fn place(panel: &QuestionPanel, focus: &ItemFocus, votes: &[Vote]) -> Option<PlacedItem> {
    let item = votes[0].item();
    let id = panel.data.items[item].id;
    let people = on_item(&panel.people, item);
    match focus.order {
        Order::Disputed => {
            let pairs =
                people.iter().enumerate().flat_map(|(n, vote)| people[..n].iter().map(move |other| (vote, other)));
            let Some(Closeness { mean_distance, percent_same }) = closeness(panel, pairs) else {
                return Some(PlacedItem { id, sort_key: f64::MAX, standing: "Fewer than two ratings".into() });
            };
            let standing = format!("Raters match each other {percent_same:.0}% of the time");
            Some(PlacedItem { id, sort_key: -mean_distance, standing })
        }
        Order::Judge => {
            let judge = panel.judge(&focus.judge)?;
            let verdicts = on_item(&judge.votes, item);
            let pairs = verdicts.iter().flat_map(|verdict| people.iter().map(move |rating| (verdict, rating)));
            let Closeness { mean_distance, percent_same } = closeness(panel, pairs)?;
            let name = if judge.source() == AnswerSource::Ensemble { "The ensemble" } else { judge.name };
            let standing = format!("{name} matches the raters {percent_same:.0}% of the time");
            Some(PlacedItem { id, sort_key: -mean_distance, standing })
        }
        Order::Lowest => {
            let merit = panel.method.merit(panel.data, votes)?;
            let measure = panel.method.terms().score;
            let standing = format!("{} {}", measure.label(), measure.notation().write(merit));
            Some(PlacedItem { id, sort_key: merit, standing })
        }
    }
}

/// How alike the votes in some pairs are.
struct Closeness {
    /// Items are ordered by this, so that `a` against `b` comes before `a` against a tie.
    mean_distance: f64,
    percent_same: f64,
}

/// The closeness of those pairs whose votes are on one unit; `None` if there are none.
fn closeness<'a>(panel: &QuestionPanel, pairs: impl Iterator<Item = (&'a Vote, &'a Vote)>) -> Option<Closeness> {
    let mut count = 0.0;
    let mut distance = 0.0;
    let mut same = 0.0;
    for (vote, other) in pairs.filter(|(vote, other)| vote.unit == other.unit) {
        count += 1.0;
        distance += f64::from(vote.value.abs_diff(other.value));
        let is_split = panel.method.verdict(vote.value) == CodedVerdict::Split;
        same += if is_split { 0.5 } else { f64::from(vote.value == other.value) };
    }
    (count > 0.0).then(|| Closeness { mean_distance: distance / count, percent_same: 100.0 * same / count })
}

/// Reads the texts and the answers of the items on a page.
async fn read(
    conn: &mut PgConnection,
    study: &Study,
    selection: &Selection,
    question: &Question,
    placed: Vec<PlacedItem>,
) -> Result<Vec<ShownItem>> {
    let ids: Vec<ItemId> = placed.iter().map(|item| item.id).collect();
    let texts = sqlx::query!(
        r#"select i.id as "id!: ItemId", i.name as "name!", d.tags as "tags!: Json<Tags>", d.turns as "turns!: Json<Vec<Spoken>>",
                  d.checklist as "checklist!: Json<Vec<Criterion>>", a.system as "system_a!", a.text as "text_a!",
                  b.system as "system_b?", b.text as "text_b?", i.purged as "purged!"
           from item i join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = any ($1)"#,
        &ids as _
    );
    let mut texts: HashMap<_, _> = texts.fetch_all(&mut *conn).await?.into_iter().map(|row| (row.id, row)).collect();
    let mut answers = read_answers(conn, study, selection, question, &ids).await?;
    let shown = placed.into_iter().filter_map(|PlacedItem { id, standing, .. }| {
        let row = texts.remove(&id)?;
        let mut replies = vec![ShownReply { system: row.system_a, text: row.text_a }];
        replies.extend(row.system_b.zip(row.text_b).map(|(system, text)| ShownReply { system, text }));
        let skips_item = |judge: &str| {
            let entry = study.definition.judges.get(judge);
            entry.is_some_and(|entry| replies.iter().any(|reply| entry.skips.contains(&reply.system)))
        };
        let mut responses = answers.remove(&id).unwrap_or_default();
        responses.retain(|response| !(response.is_judge && skips_item(&response.name)));
        Some(ShownItem {
            name: row.name,
            standing,
            tags: row.tags.0,
            purged: row.purged,
            shortened: false,
            turns: row.turns.0,
            checklist: row.checklist.0,
            replies,
            responses,
        })
    });
    Ok(shown.collect())
}

/// Each item's answers to the question, by its row id: the raters' and then the judges'.
async fn read_answers(
    conn: &mut PgConnection,
    study: &Study,
    selection: &Selection,
    question: &Question,
    ids: &[ItemId],
) -> Result<HashMap<ItemId, Vec<GivenAnswer>>> {
    let query = sqlx::query!(
        r#"select item_id as "item_id!: ItemId", pseudonym as "name!", false as "is_judge!",
                  shown_first as "shown_first: Side", answers as "answers!: Json<Answers>"
           from counted_rating
           where item_id = any ($1) and ($2::text is null or group_name = $2) and ($3::text is null or $3 = any (scopes))
           union all
           select item_id, judge, true, shown_first, answers from verdict where item_id = any ($1)
           order by 3, 2, 4"#,
        &ids as _,
        selection.group,
        selection.scope.map(|scope| scope.as_str())
    );
    let text_questions = study.definition.text_questions();
    let mut by_item = HashMap::<ItemId, Vec<GivenAnswer>>::new();
    for row in query.fetch_all(conn).await? {
        let answer = row.answers.get(&question.id).cloned();
        let written = text_questions.iter().filter_map(|id| row.answers.get(id));
        let reasons: Vec<String> = written.filter_map(Answer::words).map(String::from).collect();
        if answer.is_some() || !reasons.is_empty() {
            let response =
                GivenAnswer { name: row.name, is_judge: row.is_judge, shown_first: row.shown_first, answer, reasons };
            by_item.entry(row.item_id).or_default().push(response);
        }
    }
    Ok(by_item)
}
