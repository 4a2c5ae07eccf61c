//! The items behind a figure, with their dialogues, votes and reasons.

mod order;
mod texts;

use sqlx::PgPool;

use super::data::Data;
use super::panel::{QuestionPanel, on_item};
use super::selection::{Compare, Selection, SelectionChoices, View};
use super::source::{AnswerSource, ENSEMBLE};
use super::worker::{self, LoadedStudy, ReportPermit};
use crate::base::error::{Error, Result};
use crate::base::word_enum::word_enum;
use crate::db::ids::ItemId;
use crate::study::{Answer, Continuation, Criterion, Question, Side, Study, Tags, Turn as Spoken};

pub const ITEMS_PER_PAGE: usize = 10;
/// How much of an item a list shows: its last turns, and the start of each text. Alone it is shown whole.
const TURNS_LISTED: usize = 12;
const CHARACTERS_LISTED: usize = 2000;

word_enum!(Order { Disputed = "disputed", Judge = "judge", Lowest = "lowest", HumansAhead = "humans", ModelsAhead = "models" });

/// Which items, in which order. An empty name narrows nothing, or takes the first there is.
#[derive(Clone)]
pub struct ItemFocus {
    pub question: String,
    pub order: Order,
    pub judge: String,
    pub system: String,
    pub item: String,
    /// In a link, whose votes to go by and which slice to keep, in place of those of the page that it is on.
    pub source: String,
    pub slice: Option<(Compare, String)>,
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
            source: String::new(),
            slice: None,
            page: 1,
        }
    }
}

/// One page of items, and the choices that lead to other pages.
pub struct ItemList {
    /// With its defaults filled in.
    pub focus: ItemFocus,
    /// In the study's own tags.
    pub selection: Selection,
    pub question: Question,
    pub judges: Vec<String>,
    pub systems: Vec<String>,
    /// Some system is a human's, and some a model's.
    pub has_both_kinds: bool,
    pub total: usize,
    pub shown: Vec<ShownItem>,
}

pub struct ShownItem {
    pub name: String,
    pub dialogue: String,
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
    pub name: String,
    pub system: String,
    pub continuation: Continuation,
}

impl ShownItem {
    fn shorten(&mut self) {
        let earlier_turns = self.turns.len().saturating_sub(TURNS_LISTED);
        self.turns.drain(..earlier_turns);
        self.shortened = earlier_turns > 0;
        let turns = self.turns.iter_mut().map(|turn| &mut turn.text);
        let replies = self.replies.iter_mut().flat_map(|reply| reply.continuation.messages_mut()).map(|(_, text)| text);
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
    /// Why it has this place, in words.
    standing: String,
    ensemble: Option<GivenAnswer>,
}

pub async fn list(db: &PgPool, study: &Study, selection: &Selection, focus: ItemFocus) -> Result<ItemList> {
    study.check_shows_scores()?;
    let LoadedStudy { permit, mut snapshot, rows } =
        ReportPermit::wait(worker::turn(study).await).await?.load(db, study, selection.scope).await?;
    let selection = selection.clone();
    let (mut items, placed) = permit.run(move |_| choose(&Data::new(rows)?, selection, focus)).await?;
    items.shown = texts::read(&mut snapshot, study, &items.selection, &items.question, placed).await?;
    if items.focus.item.is_empty() {
        items.shown.iter_mut().for_each(ShownItem::shorten);
    }
    Ok(items)
}

/// The page without its texts, and the items whose texts it needs.
fn choose(data: &Data, selection: Selection, mut focus: ItemFocus) -> Result<(ItemList, Vec<PlacedItem>)> {
    let question = Some(focus.question.clone()).filter(|question| !question.is_empty());
    let selection = SelectionChoices::new(data).resolve(Selection { question, ..selection })?;
    let questions = &data.definition.questions;
    let view = View::new(data, &selection);
    let mut wanted = (0..questions.len()).filter(|&n| focus.question.is_empty() || questions[n].id == focus.question);
    let panel =
        wanted.find_map(|n| QuestionPanel::new(data, &view, n)).ok_or_else(|| Error::internal("no rated question"))?;
    focus.question.clone_from(&panel.question.id);
    let judges: Vec<String> = panel.judges.iter().map(|judge| judge.name.to_owned()).collect();
    if !judges.contains(&focus.judge) {
        focus.judge = judges.first().cloned().unwrap_or_default();
    }

    let placed = order::place_all(&panel, &focus);
    let total = placed.len();
    focus.page = focus.page.clamp(1, total.div_ceil(ITEMS_PER_PAGE).max(1));
    let on_page = placed.into_iter().skip((focus.page - 1) * ITEMS_PER_PAGE).take(ITEMS_PER_PAGE);
    let on_page = on_page.map(|place| PlacedItem {
        id: data.items[place.item].id,
        standing: place.standing,
        ensemble: ensembles_answer(&panel, place.item),
    });
    let list = ItemList {
        focus,
        selection,
        question: panel.question.clone(),
        judges,
        systems: data.systems.iter().map(|system| system.name.clone()).collect(),
        has_both_kinds: [true, false].iter().all(|&kind| data.systems.iter().any(|system| system.is_human == kind)),
        total,
        shown: Vec::new(),
    };
    Ok((list, on_page.collect()))
}

/// `None` unless one of its members answered. Its answer is missing where they have no majority.
fn ensembles_answer(panel: &QuestionPanel, item: usize) -> Option<GivenAnswer> {
    let data = panel.data;
    let members = data.ensemble().into_iter().filter_map(|judge| panel.judge(&data.judges[judge]));
    members.map(|member| on_item(&member.votes, item)).find(|votes| !votes.is_empty())?;
    let answer = panel.method.answer(on_item(panel.votes_of(&AnswerSource::Ensemble), item), data.checklist(item));
    Some(GivenAnswer { name: ENSEMBLE.into(), is_judge: true, shown_first: None, answer, reasons: Vec::new() })
}
