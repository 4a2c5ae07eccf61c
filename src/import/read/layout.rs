//! A file's columns with their roles, checked to be enough for the import, and a row seen through them.

use super::datasets::DatasetFormat;
use super::guess::{self, GuessedRoles, Reach};
use super::roles::ColumnRole;
use super::table::{Cell, Column, Columns, FileRow, HOLDS_NUL};
use super::values::Values;
use super::{Context, conversation};
use crate::base::problems::{Place, Problem};
use crate::base::prose::{either, quoted};
use crate::import::ImportKind;
use crate::study::check_name;

const SPREADSHEET_ERRORS: &[&str] = &["#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#ERROR!", "#SPILL!"];

pub struct Layout {
    pub dataset: DatasetFormat,
    pub columns: Vec<Column>,
    /// Each column's role, or `None` where the user must say.
    pub roles: Vec<Option<ColumnRole>>,
    /// For each role that is guessed on little evidence, the warning that says so. For each that is missing, a hint.
    pub doubts: Vec<Option<String>>,
    /// Whether some column within this one has a role.
    pub is_used_inside: Vec<bool>,
    /// Each reply comes with the conversation before it, in place of a column for that.
    pub replies_hold_conversation: bool,
}

impl Layout {
    /// Looks inside objects only for what the outer columns lack, so that a file's side notes stay side notes.
    pub fn guess(columns: &Columns, values: &Values, context: &Context, header: &Place) -> Self {
        let outer = Self::reaching(columns, values, context, Reach::Outer);
        if columns.list.iter().all(|column| column.depth() == 0) {
            return outer;
        }
        let inner = Self::reaching(columns, values, context, Reach::Inner);
        let gains_texts = (inner.has_replies() && !outer.has_replies())
            || (inner.has_conversation() && !outer.has_conversation() && outer.roles.contains(&None));
        let is_mapped_inside = outer.find(&ColumnRole::Conversation).is_some_and(|n| outer.columns[n].depth() > 0);
        let lacks_less = inner.missing(header, context).len() < outer.missing(header, context).len();
        if (gains_texts && context.kind == ImportKind::Items) || is_mapped_inside || lacks_less { inner } else { outer }
    }

    fn reaching(columns: &Columns, values: &Values, context: &Context, reach: Reach) -> Self {
        let GuessedRoles { roles, doubts } = guess::roles(columns, values, context, reach);
        let mut layout = Self {
            dataset: DatasetFormat::of(columns),
            columns: columns.list.clone(),
            roles,
            doubts,
            is_used_inside: Vec::new(),
            replies_hold_conversation: false,
        };
        layout.note_what_is_used_inside();
        let replies = || layout.each().filter(|(_, role)| role.is_reply()).flat_map(|(n, _)| values.of(n));
        let all_hold_one = || replies().next().is_some() && replies().all(conversation::is_exchange);
        layout.replies_hold_conversation =
            layout.dataset == DatasetFormat::Arena || (!layout.has(&ColumnRole::Conversation) && all_hold_one());
        layout
    }

    fn note_what_is_used_inside(&mut self) {
        self.is_used_inside = vec![false; self.columns.len()];
        // A column comes after the one that it is in.
        for n in (0..self.columns.len()).rev() {
            if let Some(parent) = self.columns[n].parent {
                self.is_used_inside[parent] |= self.is_used_inside[n] || self.roles[n] != Some(ColumnRole::Ignore);
            }
        }
    }

    /// Takes the roles of further columns from a later guess. The earlier ones keep theirs, as rows have been read
    /// through them.
    pub fn extend(&mut self, later: Self) {
        let known = self.columns.len();
        self.roles.extend(later.roles.into_iter().skip(known));
        self.doubts.extend(later.doubts.into_iter().skip(known));
        self.columns = later.columns;
        self.dataset = later.dataset;
        self.note_what_is_used_inside();
    }

    /// Whether keys that first appear in a later row's cell of this column could matter.
    pub fn looks_inside(&self, column: usize, context: &Context) -> bool {
        match self.roles.get(column) {
            Some(Some(ColumnRole::Ignore)) => !context.options.roles.contains_key(&self.columns[column].key),
            Some(Some(role)) => role.groups_answers(),
            Some(None) | None => true,
        }
    }

    /// The columns that a guess leaves out. One that is left out whole stands for those within it.
    pub fn left_out(&self, context: &Context) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&n| {
            let column = &self.columns[n];
            self.roles[n] == Some(ColumnRole::Ignore)
                && !self.is_used_inside[n]
                && column.parent.is_none_or(|parent| self.is_used_inside[parent])
                && !context.options.roles.contains_key(&column.key)
                && column.key != "guarded"
        })
    }

    /// The role of the object of answers that this column is in, if it is in one.
    pub fn group_of(&self, column: usize) -> Option<&ColumnRole> {
        let parents = std::iter::successors(self.columns[column].parent, |&parent| self.columns[parent].parent);
        parents.filter_map(|parent| self.roles[parent].as_ref()).find(|role| role.groups_answers())
    }

    pub fn has_replies(&self) -> bool {
        self.each().any(|(_, role)| role.is_reply())
    }

    /// The warning about this column's role, if the cell holds something that a wrong guess would lose or misuse.
    pub fn doubt(&self, column: usize, cell: &Cell) -> Option<&str> {
        let text = cell.text().trim();
        self.doubts.get(column)?.as_deref().filter(|_| !text.is_empty())
    }

    /// Each column that has a role, by its position.
    pub fn each(&self) -> impl Iterator<Item = (usize, &ColumnRole)> {
        self.roles.iter().enumerate().filter_map(|(n, role)| Some((n, role.as_ref()?)))
    }

    pub fn find(&self, wanted: &ColumnRole) -> Option<usize> {
        self.each().find(|(_, role)| *role == wanted).map(|(n, _)| n)
    }

    pub fn has(&self, role: &ColumnRole) -> bool {
        self.find(role).is_some()
    }

    pub fn describe(&self, kind: ImportKind) -> &'static str {
        let any = |wanted: fn(&ColumnRole) -> bool| self.each().any(|(_, role)| wanted(role));
        self.dataset.name().unwrap_or(match kind {
            ImportKind::Items if self.has(&ColumnRole::Utterance) => "a row an utterance",
            ImportKind::Items if self.has(&ColumnRole::ReplyA) => "a row a pair",
            ImportKind::Items if self.has(&ColumnRole::Reply) => "a row a reply",
            ImportKind::Items if any(|role| matches!(role, ColumnRole::ReplyBy(_))) => "a column a system",
            ImportKind::Items => "a row a dialogue",
            _ if any(|role| matches!(role, ColumnRole::Ticks(_))) => "a column an option",
            _ if any(|role| matches!(role, ColumnRole::AnswerBy(_))) => "a column for each who answered",
            _ if any(|role| matches!(role, ColumnRole::AnswerTo(_))) => "a column a question",
            _ => "a row an answer",
        })
    }

    /// Everything that the user must settle before any row can be read.
    pub fn open_questions(&self, header: &Place, context: &Context) -> Vec<Problem> {
        [self.unclear_columns(header), self.missing(header, context)].concat()
    }

    /// A question for each column that the import needs and lacks.
    fn missing(&self, header: &Place, context: &Context) -> Vec<Problem> {
        let mut questions = self.missing_halves_of_pairs(header, context.kind);
        if context.kind == ImportKind::Items {
            questions.extend(self.missing_for_items(header));
        } else {
            questions.extend(self.missing_for_labels(header, context));
        }
        questions
    }

    /// A question for each column that has no role, or the role of an earlier one.
    fn unclear_columns(&self, header: &Place) -> Vec<Problem> {
        let mut questions = Vec::new();
        for (n, (column, role)) in self.columns.iter().zip(&self.roles).enumerate() {
            let name = &column.name;
            let why = match role {
                None => format!(
                    "This column's name does not settle what it holds. {}",
                    self.doubts[n].as_deref().unwrap_or_default()
                ),
                Some(role) if role.may_repeat() || self.find_beside(n, role) == Some(n) => continue,
                Some(role) => {
                    format!("An earlier column is already `{role}`. Give one of them another role, or `ignore`.")
                }
            };
            questions.push(header.blocker(name, why));
        }
        questions
    }

    /// The first column with this role, among those in the same object of answers as `column`, or else in none.
    pub fn find_beside(&self, column: usize, wanted: &ColumnRole) -> Option<usize> {
        let group = self.group_of(column);
        self.each().find(|(n, role)| *role == wanted && self.group_of(*n) == group).map(|(n, _)| n)
    }

    fn missing_halves_of_pairs(&self, header: &Place, kind: ImportKind) -> Vec<Problem> {
        let mut questions = Vec::new();
        // Answers that give their item's id need neither half.
        if kind != ImportKind::Items && self.has(&ColumnRole::Item) {
            return questions;
        }
        for [a, b] in [[ColumnRole::ReplyA, ColumnRole::ReplyB], [ColumnRole::SystemA, ColumnRole::SystemB]] {
            if self.has(&a) != self.has(&b) {
                let absent = if self.has(&a) { b } else { a };
                questions.push(missing_column(header, &absent.to_string(), ""));
            }
        }
        questions
    }

    fn missing_for_items(&self, header: &Place) -> Option<Problem> {
        if self.dataset == DatasetFormat::FastChat {
            let why = "These are judgments, with no texts. Import the items first, and then this file as verdicts.";
            return Some(header.blocker("", why));
        }
        if self.has(&ColumnRole::Utterance) {
            return (!self.has(&ColumnRole::Speaker)).then(|| missing_column(header, "speaker", ""));
        }
        let adds_replies_by_id = self.has_replies() && self.has(&ColumnRole::Dialogue);
        let has_unsettled_column = self.roles.contains(&None);
        if self.has_conversation() || adds_replies_by_id || has_unsettled_column {
            return None;
        }
        Some(missing_column(header, "conversation", ""))
    }

    fn missing_for_labels(&self, header: &Place, context: &Context) -> Vec<Problem> {
        use ColumnRole::{Answer, AnswerAFirst, AnswerBFirst, AnswerBy, AnswerTo, AnswersBy, Ticks, WinsA, WinsB};
        let mut questions = Vec::new();
        if !(self.has_conversation() || self.has(&ColumnRole::Item) || self.has(&ColumnRole::Dialogue)) {
            questions.push(missing_column(header, "item", ""));
        }
        let by = context.kind.by();
        match (self.judge_or_rater_column(context.kind), &context.options.by) {
            (None, None) if !self.each().any(|(_, role)| matches!(role, AnswersBy(_) | AnswerBy(_))) => {
                let alternative = format!(", or give one name for the whole file (`--{by} NAME`)");
                questions.push(missing_column(header, by, &alternative));
            }
            (Some(n), Some(_)) => {
                let why = format!(
                    "This column names the {by}, and a name is given for the whole file too (`--{by}`). Leave that \
                     out, or map the column to `ignore`."
                );
                questions.push(header.blocker(&self.columns[n].name, why));
            }
            _ => {}
        }
        let has_answers = self.each().any(|(_, role)| {
            matches!(role, Answer | AnswerTo(_) | AnswerBy(_) | Ticks(_) | AnswerAFirst | AnswerBFirst)
        });
        if !(has_answers || (self.has(&WinsA) && self.has(&WinsB))) {
            let ids = either(context.questions.iter().map(String::as_str));
            questions.push(missing_column(header, "answer", &format!(", or add a column for a question: {ids}")));
        }
        questions
    }

    fn has_conversation(&self) -> bool {
        self.has(&ColumnRole::Conversation) || self.replies_hold_conversation
    }

    pub fn judge_or_rater_column(&self, kind: ImportKind) -> Option<usize> {
        self.find(if kind == ImportKind::Verdicts { &ColumnRole::Judge } else { &ColumnRole::Rater })
    }
}

/// `alternative` is a further remedy, which ends the sentence.
fn missing_column(header: &Place, role: &str, alternative: &str) -> Problem {
    let why =
        format!("This column is missing. Add it, or say which column holds it (`--map COLUMN={role}`){alternative}.");
    header.blocker(role, why)
}

/// A row together with the layout that says what its cells hold.
#[derive(Clone, Copy)]
pub struct MappedRow<'a> {
    pub layout: &'a Layout,
    pub raw: &'a FileRow,
}

impl<'a> MappedRow<'a> {
    pub fn place(self) -> &'a Place {
        &self.raw.place
    }

    pub fn cell(self, column: usize) -> &'a Cell {
        self.raw.cell(column)
    }

    /// The column's name, as a problem gives it.
    pub fn field(self, column: usize) -> &'a str {
        &self.layout.columns[column].name
    }

    pub fn problem(self, column: usize, why: impl Into<String>) -> Problem {
        self.place().problem(self.field(column), why)
    }

    pub fn text(self, column: usize) -> Result<&'a str, Problem> {
        let text = self.cell(column).text();
        if text.contains('\0') {
            return Err(self.problem(column, HOLDS_NUL));
        }
        Ok(text)
    }

    /// A text that raters will read.
    pub fn prose(self, column: usize) -> Result<&'a str, Problem> {
        let text = self.text(column)?;
        if SPREADSHEET_ERRORS.contains(&text) {
            let why = format!(
                "A spreadsheet left {} in place of the text. Restore it, in a cell formatted as text.",
                quoted(text)
            );
            return Err(self.problem(column, why));
        }
        Ok(text)
    }

    /// Refuses a line of a table that ends early, as the rest of a text that was not quoted does.
    pub fn check_whole(self) -> Result<(), Problem> {
        let why = "The row has fewer cells than the header. Put quotes around a cell that holds a line break, or \
                   remove the row.";
        if self.raw.is_short { Err(self.place().problem("", why)) } else { Ok(()) }
    }

    /// The trimmed text of the column with this role. It is empty if the file has no such column.
    pub fn word(self, role: &ColumnRole) -> Result<&'a str, Problem> {
        self.layout.find(role).map_or(Ok(""), |column| self.text(column).map(str::trim))
    }

    /// An id or a name, if the file has the column. Its cell must then be filled.
    pub fn name(self, role: &ColumnRole) -> Result<Option<&'a str>, Problem> {
        self.layout.find(role).map(|column| self.name_in(column)).transpose()
    }

    pub fn name_in(self, column: usize) -> Result<&'a str, Problem> {
        let name = self.text(column)?.trim();
        check_name(name).map_err(|why| self.problem(column, why))?;
        if matches!(self.cell(column), Cell::Nested(_)) {
            return Err(self.problem(column, "This is a list or an object. Write one id or name."));
        }
        if is_rounded(name) {
            let why = format!(
                "{} is a long number that a spreadsheet has rounded. Restore it, in a cell formatted as text.",
                quoted(name)
            );
            return Err(self.problem(column, why));
        }
        Ok(name)
    }
}

/// Whether an id is a number that a spreadsheet has rounded, such as `2.02411E+19`.
fn is_rounded(id: &str) -> bool {
    id.split_once(['E', 'e']).is_some_and(|(digits, power)| {
        digits.get(1..2).is_some_and(|point| point == "." || point == ",")
            && digits.replace(',', ".").parse::<f64>().is_ok()
            && power.parse::<u8>().is_ok_and(|power| power >= 10)
    })
}
