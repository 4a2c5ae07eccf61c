//! Guesses what each column holds, from its name and its first values.

mod choices;
mod items;
mod labels;
mod names;

pub use names::{DIALOGUE_IDS, PREFERRED_PAIR, among, is_known_name, same_name, system_name};

use super::Context;
use super::datasets::DatasetFormat;
use super::roles::ColumnRole;
use super::table::{Cell, Column, Columns};
use super::values::{Look, Values};
use crate::base::prose::words;
use crate::import::ImportKind;
use crate::study::ItemShape;
use names::{CONVERSATIONS, NAMES, REPLIES};

/// The names of lists that hold a reply in each of their objects.
const REPLY_LISTS: &str = "choices responses completions outputs answers candidates";

/// Which columns are searched for the usual names.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Outer,
    /// Also the last steps of paths, such as `prompt` in `data.prompt`.
    Inner,
}

/// What the columns are taken to hold. Each list has an entry for each column.
pub struct GuessedRoles {
    /// A column's role, or `None` where the user must say.
    pub roles: Vec<Option<ColumnRole>>,
    /// The warning for a role that is guessed on little evidence, or the hint for a column that has none.
    pub doubts: Vec<Option<String>>,
}

pub fn roles(columns: &Columns, values: &Values, context: &Context, reach: Reach) -> GuessedRoles {
    let mut guesser = Guesser {
        columns: &columns.list,
        values,
        context,
        dataset: DatasetFormat::of(columns),
        reach,
        home: "",
        looks: (0..columns.list.len()).map(|n| values.look(n)).collect(),
        roles: columns.list.iter().map(|column| context.options.roles.get(&column.key).cloned()).collect(),
        doubts: vec![None; columns.list.len()],
    };
    guesser.ignore_what_holds_a_mapped_column();
    if reach == Reach::Inner {
        guesser.home = guesser.find_home();
    }
    if context.kind == ImportKind::Items {
        guesser.for_items()
    } else {
        guesser.for_labels()
    }
    GuessedRoles { roles: guesser.roles, doubts: guesser.doubts }
}

/// A guess in progress. Columns go by their position, `n`.
struct Guesser<'a> {
    columns: &'a [Column],
    values: &'a Values,
    context: &'a Context,
    dataset: DatasetFormat,
    reach: Reach,
    /// The path of the object that holds the conversation, whose other keys count as a table's columns would.
    home: &'a str,
    looks: Vec<Look>,
    roles: Vec<Option<ColumnRole>>,
    doubts: Vec<Option<String>>,
}

impl<'a> Guesser<'a> {
    fn all(&self) -> impl Iterator<Item = usize> + use<> {
        0..self.columns.len()
    }

    fn find(&self, role: &ColumnRole) -> Option<usize> {
        self.roles.iter().position(|given| given.as_ref() == Some(role))
    }

    fn has(&self, role: &ColumnRole) -> bool {
        self.find(role).is_some()
    }

    fn is_mapped(&self, n: usize) -> bool {
        self.context.options.roles.contains_key(&self.columns[n].key)
    }

    fn ancestors(&self, n: usize) -> impl Iterator<Item = usize> + use<'a> {
        let columns = self.columns;
        std::iter::successors(columns[n].parent, move |&parent| columns[parent].parent)
    }

    fn ignore_what_holds_a_mapped_column(&mut self) {
        let used = self.all().filter(|&n| self.roles[n].as_ref().is_some_and(|role| *role != ColumnRole::Ignore));
        for parent in used.flat_map(|n| self.ancestors(n)).collect::<Vec<_>>() {
            // An object of answers may yet be given its system, or its judge.
            if self.looks[parent] != Look::Scores {
                self.roles[parent].get_or_insert(ColumnRole::Ignore);
            }
        }
    }

    /// Whether a guess may give the column a role: it has none, and is no part of a column that is spoken for.
    fn is_open(&self, n: usize) -> bool {
        let is_spoken_for = |parent: usize| match &self.roles[parent] {
            Some(ColumnRole::Ignore) => self.is_mapped(parent),
            Some(role) => !role.groups_answers(),
            None => false,
        };
        self.roles[n].is_none() && !self.ancestors(n).any(is_spoken_for)
    }

    fn is_in_a_reply(&self, n: usize) -> bool {
        let parent = self.columns[n].parent.map_or("", |parent| self.columns[parent].leaf());
        among(REPLY_LISTS, parent) || among(REPLIES, parent)
    }

    fn find_home(&self) -> &'a str {
        let is_conversation = |&n: &usize| {
            among(CONVERSATIONS, self.columns[n].leaf())
                && self.is_open(n)
                && !self.looks[n].is_container()
                && !self.is_in_a_reply(n)
        };
        let guessed = || self.all().filter(is_conversation).min_by_key(|&n| self.columns[n].depth());
        let columns = self.columns;
        self.find(&ColumnRole::Conversation).or_else(guessed).map_or("", |n| columns[n].within())
    }

    /// Whether the column is in the object that holds the conversation.
    fn is_at_home(&self, n: usize) -> bool {
        if self.home.is_empty() { self.columns[n].parent.is_none() } else { self.columns[n].within() == self.home }
    }

    /// The open column of this name that is nearest to the conversation, whatever its values.
    fn named(&self, name: &str) -> Option<usize> {
        let deepest = match (self.reach, self.context.kind) {
            (Reach::Outer, _) => 0,
            (Reach::Inner, ImportKind::Items) => self.home.split_terminator('.').count(),
            (Reach::Inner, _) => usize::MAX,
        };
        let fits = |&n: &usize| {
            same_name(self.columns[n].leaf(), name) && self.columns[n].depth() <= deepest && self.is_open(n)
        };
        self.all().filter(fits).min_by_key(|&n| (self.columns[n].within() != self.home, self.columns[n].depth()))
    }

    /// The same, unless its values are objects whose keys are columns of their own.
    fn free(&self, name: &str) -> Option<usize> {
        self.named(name).filter(|&n| !self.looks[n].is_container())
    }

    fn first_free(&self, names: &str) -> Option<usize> {
        names.split(' ').find_map(|name| self.free(name))
    }

    /// Gives the role to the first free column among `names`, unless a column has it already.
    fn assign(&mut self, role: &ColumnRole, names: &str) {
        let column = match role {
            ColumnRole::Checklist | ColumnRole::Expected => names.split(' ').find_map(|name| self.named(name)),
            _ => self.first_free(names),
        };
        self.give(role, column);
    }

    fn give(&mut self, role: &ColumnRole, column: Option<usize>) {
        if let Some(n) = column.filter(|_| !self.has(role)) {
            self.roles[n] = Some(role.clone());
        }
    }

    /// Gives each `wanted` role to the column that has one of its usual names.
    fn assign_named(&mut self, wanted: impl Fn(&ColumnRole) -> bool) {
        // In chat files `system` is as often the system prompt, which must not become a name.
        if let Some(n) = self.free("system")
            && self.values.of(n).iter().any(|cell| words(cell.text()) > 4)
        {
            self.roles[n] = Some(ColumnRole::Ignore);
        }
        for (role, names) in NAMES.iter().filter(|(role, _)| wanted(role)) {
            self.assign(role, names);
        }
        let holds_ids = |&n: &usize| self.values.of(n).iter().all(could_be_an_id);
        let ids = ["dialogue", "conversation"].into_iter().filter_map(|name| self.free(name)).find(holds_ids);
        self.give(&ColumnRole::Dialogue, ids);
        self.assign_judged_turn();
    }

    /// Arena and FastChat use one `question_id` for every turn of a conversation.
    fn assign_judged_turn(&mut self) {
        let by_question = self.find(&ColumnRole::Dialogue).is_some_and(|n| self.columns[n].key == "question_id");
        let holds_texts = self.first_free(CONVERSATIONS).is_some() || self.context.kind == ImportKind::Items;
        if matches!(self.dataset, DatasetFormat::Arena | DatasetFormat::FastChat) || (by_question && !holds_texts) {
            self.assign(&ColumnRole::Turn, "turn");
        }
    }

    /// Gives the role if one column could hold the conversation. With two, such as `context` and `prompt`, the user
    /// decides, and those are returned.
    fn assign_conversation(&mut self) -> Vec<usize> {
        let mut candidates: Vec<usize> = CONVERSATIONS.split(' ').filter_map(|name| self.free(name)).collect();
        if candidates.is_empty() && self.context.shape == ItemShape::Dialogue {
            // With no reply to be rated, a lone text can only be the seeker's.
            candidates.extend(self.first_free("text utterance sentence post message content 内容"));
        }
        if candidates.iter().any(|&n| self.is_at_home(n)) {
            candidates.retain(|&n| self.is_at_home(n));
        }
        if candidates.len() > 1 {
            candidates.retain(|&n| !matches!(self.looks[n], Look::Numbers | Look::Empty));
        }
        let leaves: Vec<&str> = candidates.iter().map(|&n| self.columns[n].leaf()).collect();
        // An instruction and its input are one prompt.
        if (leaves.len() == 1 || leaves == ["instruction", "input"]) && !self.has(&ColumnRole::Conversation) {
            candidates.drain(..).for_each(|n| self.roles[n] = Some(ColumnRole::Conversation));
        }
        let speakers = self.first_free("prev_speakers speakers roles");
        let has_lines = self.find(&ColumnRole::Conversation).is_some_and(|n| self.looks[n] != Look::Messages);
        self.give(
            &ColumnRole::Speaker,
            speakers.filter(|&n| has_lines && matches!(self.looks[n], Look::Lists | Look::WrappedText | Look::Empty)),
        );
        candidates
    }
}

fn could_be_an_id(cell: &Cell) -> bool {
    !cell.text().trim().contains([' ', '[', '{', ':']) && cell.text().is_ascii()
}
