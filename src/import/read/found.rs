//! How a file was read, for the user to check.

use serde::{Deserialize, Serialize};

use super::guess::system_name;
use super::layout::Layout;
use super::values::Values;
use super::{ColumnRole, Context};
use crate::base::prose::count;
use crate::import::ImportKind;

pub const WORKBOOK: &str = "Excel";
pub const PARQUET: &str = "Parquet";
const EXAMPLE_CHARS: usize = 90;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub file: String,
    /// The parts of the file's description, such as `CSV with semicolons, windows-1252, a column a system`.
    pub format: Vec<String>,
    /// The columns and their roles. Empty for our own items format, which has nothing to map.
    pub columns: Vec<FoundColumn>,
    /// A workbook's sheets that hold anything.
    pub sheets: Vec<String>,
    pub rows: u64,
    /// The systems that its format says are people.
    #[serde(skip)]
    pub people: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoundColumn {
    pub name: String,
    /// Its role, as `--map` spells it. Empty where the user must say.
    pub role: String,
    /// The system that it would stand for as a column of replies, or the name that goes with its answers.
    pub system: String,
    pub example: String,
    /// Whether its values are objects, whose keys are columns too.
    pub has_parts: bool,
}

impl Found {
    pub fn describe(&self) -> String {
        let rows = (self.rows > 0).then(|| count(self.rows, "row"));
        self.format.iter().cloned().chain(rows).collect::<Vec<_>>().join(", ")
    }

    /// Whether it has an encoding, as a workbook and a Parquet file have not.
    pub fn is_text(&self) -> bool {
        self.format.first().is_none_or(|format| format != WORKBOOK && format != PARQUET)
    }
}

impl FoundColumn {
    pub(super) fn all(layout: &Layout, values: &Values, context: &Context) -> Vec<Self> {
        let mut found = Vec::new();
        for (n, (column, role)) in layout.columns.iter().zip(&layout.roles).enumerate() {
            let example = values.of(n).first().map(|cell| cell.text().trim());
            let is_read_whole = |parent: usize| {
                layout.roles[parent].as_ref().is_some_and(|role| *role != ColumnRole::Ignore && !role.groups_answers())
            };
            let is_a_mere_part = column.parent.is_some_and(is_read_whole);
            if (column.is_unnamed() && example.is_none())
                || (is_a_mere_part && !context.options.roles.contains_key(&column.key))
            {
                continue;
            }
            let own_name = column.parent.and(column.name.rsplit('.').next()).unwrap_or(&column.name);
            let typed = role.as_ref().and_then(ColumnRole::typed_name);
            let system = typed.map_or_else(|| system_name(own_name, context), String::from);
            found.push(Self {
                has_parts: layout.columns.iter().any(|other| other.parent == Some(n)),
                name: column.name.clone(),
                role: role.as_ref().map(ColumnRole::to_string).unwrap_or_default(),
                system,
                example: short_line(example.unwrap_or_default()),
            });
        }
        found
    }

    /// The roles that it can be given, each with its word and its label.
    pub fn choices(&self, kind: ImportKind, questions: &[crate::study::Question]) -> Vec<(String, String)> {
        let mut roles: Vec<ColumnRole> = ColumnRole::plain().collect();
        roles.insert(4, ColumnRole::ReplyBy(self.system.clone()));
        roles.push(ColumnRole::AnswerBy(self.system.clone()));
        if self.has_parts {
            roles.extend([ColumnRole::AnswersOn(self.system.clone()), ColumnRole::AnswersBy(self.system.clone())]);
        }
        for question in questions {
            roles.extend((!question.is_text()).then(|| ColumnRole::ExpectedOf(question.id.clone())));
            roles.push(ColumnRole::AnswerTo(question.id.clone()));
            let options = question.kind.options().iter();
            roles.extend(options.map(|option| ColumnRole::Ticks(format!("{}.{}", question.id, option.id))));
            if question.kind.strength_levels().is_some() {
                roles.push(ColumnRole::StrengthOf(question.id.clone()));
            }
        }
        roles.retain(|role| match (kind, role) {
            (ImportKind::Items, _) => !role.is_of_labels(),
            (ImportKind::Verdicts, ColumnRole::Rater | ColumnRole::Group | ColumnRole::Status)
            | (ImportKind::Ratings, ColumnRole::Judge) => false,
            _ => !role.is_of_items(),
        });
        roles.into_iter().map(|role| (role.to_string(), role.label())).collect()
    }
}

/// The start of a text, on one line.
fn short_line(text: &str) -> String {
    let mut shown: String = text.chars().take(EXAMPLE_CHARS).collect();
    if text.len() > shown.len() {
        shown.push('…');
    }
    shown.replace(char::is_control, " ")
}
