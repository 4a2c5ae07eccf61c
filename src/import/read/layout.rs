//! A file's columns with their roles, checked to be enough for the import, and a row seen through them.

use super::Context;
use super::guess::{self, Shape};
use super::roles::Role;
use super::table::{Cell, Column, Columns, HOLDS_NUL, Row};
use crate::base::problems::{Place, Problem};
use crate::base::prose::{either, quoted};
use crate::import::Kind;
use crate::import::records::check_name;

const SPREADSHEET_ERRORS: &[&str] = &["#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NUM!", "#ERROR!", "#SPILL!"];

pub struct Layout {
    pub shape: Shape,
    pub columns: Vec<Column>,
    /// `None` where the user must say.
    pub roles: Vec<Option<Role>>,
    /// For each role that is guessed on little evidence, the warning that says so.
    pub doubts: Vec<Option<String>>,
}

impl Layout {
    pub fn guess(columns: &Columns, sample: &[&Row], context: &Context) -> Self {
        let (roles, doubts) = guess::roles(columns, sample, context);
        Self { shape: Shape::of(columns), columns: columns.list.clone(), roles, doubts }
    }

    /// The warning about this column's role, if the cell holds something that a wrong guess would lose or misuse.
    pub fn doubt(&self, column: usize, cell: &Cell) -> Option<&str> {
        let text = cell.text().trim();
        self.doubts.get(column)?.as_deref().filter(|_| !text.is_empty())
    }

    pub fn each(&self) -> impl Iterator<Item = (usize, &Role)> {
        self.roles.iter().enumerate().filter_map(|(n, role)| Some((n, role.as_ref()?)))
    }

    pub fn find(&self, wanted: &Role) -> Option<usize> {
        self.each().find(|(_, role)| *role == wanted).map(|(n, _)| n)
    }

    pub fn has(&self, role: &Role) -> bool {
        self.find(role).is_some()
    }

    pub fn describe(&self, kind: Kind) -> &'static str {
        let any = |wanted: fn(&Role) -> bool| self.each().any(|(_, role)| wanted(role));
        self.shape.name().unwrap_or(match kind {
            Kind::Items if self.has(&Role::ReplyA) => "a row a pair",
            Kind::Items if self.has(&Role::Reply) => "a row a reply",
            Kind::Items if any(|role| matches!(role, Role::ReplyBy(_))) => "a column a system",
            Kind::Items => "a row a dialogue",
            _ if any(|role| matches!(role, Role::AnswerTo(_))) => "a column a question",
            _ => "a row an answer",
        })
    }

    /// Everything that the user must settle before any row can be read.
    pub fn questions(&self, header: &Place, context: &Context) -> Vec<Problem> {
        let mut asked = Vec::new();
        let mut ask = |field: &str, why: String| asked.push(header.blocker(field, why));
        for (n, (column, role)) in self.columns.iter().zip(&self.roles).enumerate() {
            let name = &column.name;
            match role {
                None => ask(
                    name,
                    format!(
                        "This column's name does not settle what it holds. Say whether it is a \
                     system's `reply`, the `conversation`, a `tag`, or to `ignore` (`--map '{name}=reply:{}'`).",
                        guess::system_name(column, context)
                    ),
                ),
                Some(Role::Ignore | Role::Tag) => {}
                Some(role) if self.find(role) != Some(n) => ask(
                    name,
                    format!("An earlier column is already `{role}`. Give one of them another role, or `ignore`."),
                ),
                Some(_) => {}
            }
        }
        let missing = |role: &str, or: &str| {
            format!("This column is missing. Add it, or say which column holds it (`--map COLUMN={role}`){or}.")
        };
        for (one, other) in [(Role::ReplyA, Role::ReplyB), (Role::SystemA, Role::SystemB)] {
            if self.has(&one) != self.has(&other) && !(context.kind != Kind::Items && self.has(&Role::Item)) {
                let absent = if self.has(&one) { other } else { one }.to_string();
                ask(&absent, missing(&absent, ""));
            }
        }
        let whole = self.has(&Role::Conversation) || self.shape == Shape::Arena;
        let answers =
            |role: &Role| matches!(role, Role::Answer | Role::AnswerTo(_) | Role::AnswerAFirst | Role::AnswerBFirst);
        if context.kind == Kind::Items {
            let replies = self.each().any(|(_, role)| matches!(role, Role::Reply | Role::ReplyBy(_) | Role::ReplyA));
            if self.shape == Shape::FastChat {
                ask(
                    "",
                    "These are judgments, with no texts. Import the items first, and then this file as verdicts."
                        .into(),
                );
            } else if !(whole || (replies && self.has(&Role::Dialogue)) || self.roles.contains(&None)) {
                ask("conversation", missing("conversation", ""));
            }
        } else {
            if !(whole || self.has(&Role::Item) || self.has(&Role::Dialogue)) {
                ask("item", missing("item", ""));
            }
            let by = context.kind.by();
            match (self.by_column(context.kind), &context.options.by) {
                (None, None) => ask(by, missing(by, &format!(", or give one name for the whole file (`--{by} NAME`)"))),
                (Some(n), Some(_)) => ask(
                    &self.columns[n].name,
                    format!(
                        "This column names the {by}, and a name is given for the whole file too (`--{by}`). Leave that out, or map the column to `ignore`."
                    ),
                ),
                _ => {}
            }
            if !self.each().any(|(_, role)| answers(role)) {
                let ids = either(context.questions.iter().map(String::as_str));
                ask("answer", missing("answer", &format!(", or add a column for a question: {ids}")));
            }
        }
        asked
    }

    pub fn by_column(&self, kind: Kind) -> Option<usize> {
        self.find(if kind == Kind::Verdicts { &Role::Judge } else { &Role::Rater })
    }
}

#[derive(Clone, Copy)]
pub struct Mapped<'a> {
    pub layout: &'a Layout,
    pub row: &'a Row,
}

impl<'a> Mapped<'a> {
    pub fn field(self, column: usize) -> &'a str {
        &self.layout.columns[column].name
    }

    pub fn problem(self, column: usize, why: impl Into<String>) -> Problem {
        self.row.place.problem(self.field(column), why)
    }

    pub fn text(self, column: usize) -> Result<&'a str, Problem> {
        let text = self.row.cell(column).text();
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

    /// Trimmed, and empty if the file has no such column.
    pub fn word(self, role: &Role) -> Result<&'a str, Problem> {
        self.layout.find(role).map_or(Ok(""), |column| self.text(column).map(str::trim))
    }

    /// An id or a name, if the file has the column. Its cell must then be filled.
    pub fn name(self, role: &Role) -> Result<Option<&'a str>, Problem> {
        self.layout.find(role).map(|column| self.name_in(column)).transpose()
    }

    pub fn name_in(self, column: usize) -> Result<&'a str, Problem> {
        let name = self.text(column)?.trim();
        check_name(name).map_err(|why| self.problem(column, why))?;
        if matches!(self.row.cell(column), Cell::Nested(_)) {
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

/// Such as `2.02411E+19`.
fn is_rounded(id: &str) -> bool {
    id.split_once(['E', 'e']).is_some_and(|(digits, power)| {
        digits.get(1..2).is_some_and(|point| point == "." || point == ",")
            && digits.replace(',', ".").parse::<f64>().is_ok()
            && power.parse::<u8>().is_ok_and(|power| power >= 10)
    })
}
