//! The columns of a table of labels: one for each option, or one for each annotator.

use super::Guesser;
use super::names::{JUDGES, RATERS, among, words_of};
use crate::import::ImportKind;
use crate::import::read::roles::ColumnRole;
use crate::import::read::table::{Cell, column_key};
use crate::study::Question;

/// Words that make a column a summary of several annotators, or a fact about one.
const NOT_ONE_ANNOTATOR: &str = "id name group majority consensus gold final count agreement notes comment";

impl Guesser<'_> {
    /// Gives a role to the columns that are named after options, as `joy` or `emotions.joy`, where a question has several.
    pub(super) fn assign_option_columns(&mut self) {
        for question in &self.context.choices {
            let options = question.kind.options();
            let prefix = column_key(&question.id);
            let column_of = |names: [&String; 2]| {
                let names = names.map(|name| column_key(name));
                self.all().filter(|&n| self.is_open(n)).find(|&n| {
                    let key = self.columns[n].key.as_str();
                    let rest = key.strip_prefix(&prefix).and_then(|rest| rest.strip_prefix(['.', '_']));
                    names.iter().any(|name| name == key || Some(name.as_str()) == rest)
                })
            };
            let found: Vec<_> =
                options.iter().filter_map(|option| Some((column_of([&option.id, &option.label])?, option))).collect();
            if found.len() < 2 || self.has(&ColumnRole::AnswerTo(question.id.clone())) {
                continue;
            }
            for &(n, option) in &found {
                self.roles[n] = Some(ColumnRole::Ticks(format!("{}.{}", question.id, option.id)));
            }
            let lacks = |id: &&String| !self.has(&ColumnRole::Ticks(format!("{}.{id}", question.id)));
            let lacking: Vec<&str> =
                options.iter().map(|option| &option.id).filter(lacks).map(String::as_str).collect();
            if let Some(first) = lacking.first() {
                self.doubts[found[0].0] = Some(format!(
                    "No column is named after these options, so they count as never chosen: {}. If one has another name, say \
                     so (`--map 'COLUMN=option:{}.{first}'`).",
                    lacking.join(", "),
                    question.id
                ));
            }
        }
    }

    /// Where no column names who answered, takes each column of labels for one annotator's. Returns those that hold
    /// labels under a name that may be no annotator's, for the user to settle.
    pub(super) fn assign_annotator_columns(&mut self) -> Vec<usize> {
        let is_named =
            self.context.options.by.is_some() || self.has(&ColumnRole::Rater) || self.has(&ColumnRole::Judge);
        if is_named || self.has(&ColumnRole::Answer) {
            return Vec::new();
        }
        let holds_labels =
            |&n: &usize| self.context.choices.iter().any(|question| are_answers(self.values.of(n), question));
        let names = if self.context.kind == ImportKind::Verdicts { JUDGES } else { RATERS };
        let is_an_annotator = |&n: &usize| {
            let mut words = words_of(&self.columns[n].key);
            words.clone().any(|word| among(names, word) || among("coder worker labeler labeller", word))
                && !words.any(|word| among(NOT_ONE_ANNOTATOR, word))
        };
        let open = || self.all().filter(|&n| self.is_open(n));
        let (named, unclear): (Vec<usize>, Vec<usize>) = open().filter(holds_labels).partition(is_an_annotator);
        if named.is_empty() {
            return unclear;
        }
        // One whose first rows are empty, or misspelt, is an annotator all the same.
        for n in Vec::from_iter(open().filter(is_an_annotator)) {
            self.roles[n] = Some(ColumnRole::AnswerBy(self.columns[n].name.trim().to_owned()));
        }
        Vec::new()
    }

    /// What to say of a column of labels that has no role.
    pub(super) fn annotator_hint(&self, n: usize) -> String {
        let name = self.columns[n].name.trim();
        let by = self.context.kind.by();
        format!("It holds labels. Say whether they are one {by}'s (`--map '{name}=answer_by:{name}'`), or to `ignore`.")
    }
}

/// Whether most of these cells are answers to the question.
fn are_answers(cells: &[Cell], question: &Question) -> bool {
    let is_answer = |cell: &&Cell| {
        let list = cell.elements().unwrap_or_default();
        question.read(list.first().unwrap_or(cell).text(), "", &[]).is_ok()
    };
    2 * cells.iter().filter(is_answer).count() > cells.len()
}
