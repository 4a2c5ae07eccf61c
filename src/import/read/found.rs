//! How a file was read, for the user to check.

use serde::{Deserialize, Serialize};

use super::guess::system_name;
use super::layout::Layout;
use super::table::Row;
use super::{Context, Role};
use crate::base::prose::count;
use crate::import::Kind;

pub const WORKBOOK: &str = "Excel";
const EXAMPLE_CHARS: usize = 90;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub file: String,
    /// Such as `CSV with semicolons, windows-1252, a column a system`.
    pub format: Vec<String>,
    /// Empty for our own items format, which has nothing to map.
    pub columns: Vec<FoundColumn>,
    /// A workbook's sheets that hold anything.
    pub sheets: Vec<String>,
    pub rows: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoundColumn {
    pub name: String,
    /// As `--map` spells it. Empty where the user must say.
    pub role: String,
    /// The system that it would stand for, as a column of replies.
    pub system: String,
    pub example: String,
}

impl Found {
    pub fn describe(&self) -> String {
        let rows = (self.rows > 0).then(|| count(self.rows, "row"));
        self.format.iter().cloned().chain(rows).collect::<Vec<_>>().join(", ")
    }

    /// Whether it has an encoding, as a workbook has not.
    pub fn is_text(&self) -> bool {
        self.format.first().is_none_or(|format| format != WORKBOOK)
    }
}

impl FoundColumn {
    pub(super) fn all(layout: &Layout, sample: &[&Row], context: &Context) -> Vec<Self> {
        let columns = layout.columns.iter().zip(&layout.roles).enumerate().filter_map(|(n, (column, role))| {
            let example = sample.iter().map(|row| row.cell(n).text().trim()).find(|text| !text.is_empty());
            let mut shown: String = example.unwrap_or_default().chars().take(EXAMPLE_CHARS).collect();
            if example.is_some_and(|whole| whole.len() > shown.len()) {
                shown.push('…');
            }
            (example.is_some() || !column.key.starts_with('#')).then(|| Self {
                name: column.name.clone(),
                role: role.as_ref().map(Role::to_string).unwrap_or_default(),
                system: if let Some(Role::ReplyBy(system)) = role {
                    system.clone()
                } else {
                    system_name(column, context)
                },
                example: shown.replace(char::is_control, " "),
            })
        });
        columns.collect()
    }

    /// The roles that it can be given, each with its word and its label.
    pub fn choices(&self, kind: Kind, questions: &[crate::study::Question]) -> Vec<(String, String)> {
        let mut roles: Vec<Role> = Role::plain().collect();
        roles.insert(4, Role::ReplyBy(self.system.clone()));
        for question in questions {
            roles.push(Role::AnswerTo(question.id.clone()));
            if question.kind.strength_levels().is_some() {
                roles.push(Role::StrengthOf(question.id.clone()));
            }
        }
        roles.retain(|role| match (kind, role) {
            (Kind::Items, _) => !role.is_of_labels(),
            (Kind::Verdicts, Role::Rater | Role::Group) | (Kind::Ratings, Role::Judge) => false,
            _ => !role.is_of_items(),
        });
        roles.into_iter().map(|role| (role.to_string(), role.label())).collect()
    }
}
