//! The options of a `choice` question, and how files and the Questions page write them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::base::prose::{nearest, quoted};

/// A set of them fits one number.
pub const MOST_OPTIONS: usize = 60;
/// The answer of someone who chose no option.
pub const NONE: &str = "none";
/// What people put between several answers. No id holds one.
pub const SEPARATORS: [char; 7] = [';', ',', '|', '\n', '；', '，', '、'];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AnswerOption {
    pub id: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.chars().count()) && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

impl AnswerOption {
    /// From `Label`, `id | Label` or `id | Label | help`. A label alone gives its words to the id.
    pub(super) fn from_line(line: &str) -> Self {
        let mut parts = line.splitn(3, ['|', '｜']).map(|part| part.trim().to_owned());
        let first = parts.next().unwrap_or_default();
        let Some(label) = parts.next() else {
            let words: Vec<&str> =
                first.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
            let id: String = words.join("_").to_lowercase().chars().take(64).collect();
            return Self { id: if id == NONE { format!("{id}_option") } else { id }, label: first, help: None };
        };
        Self { id: first, label, help: parts.next().filter(|help| !help.is_empty()) }
    }

    /// The line that gives it back.
    pub fn line(&self) -> String {
        [Some(&self.id), Some(&self.label), self.help.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(" | ")
    }

    /// Whether a file's word is its id or its label.
    pub fn is_called(&self, word: &str) -> bool {
        [&self.id, &self.label].iter().any(|name| name.to_lowercase() == word.trim().to_lowercase())
    }
}

pub(super) fn check(options: &[AnswerOption]) -> Result<(), String> {
    if !(2..=MOST_OPTIONS).contains(&options.len()) {
        return Err(format!("Give a choice 2 to {MOST_OPTIONS} `options`, each with an `id` and a `label`."));
    }
    let mut names = HashSet::new();
    for AnswerOption { id, label, help } in options {
        if !is_id(id) || [NONE, "unparsed"].contains(&id.to_lowercase().as_str()) {
            let rule = "Use up to 64 letters, digits, _ and -, and neither `none` nor `unparsed`.";
            return Err(format!("{} cannot be an option's id. {rule}", quoted(id)));
        }
        if label.trim().is_empty()
            || label.contains(['|', '｜', '\n'])
            || help.as_ref().is_some_and(|help| help.contains('\n'))
        {
            return Err(format!(
                "Give the option {} a label with no `|`, and keep it and its help to a line each.",
                quoted(id)
            ));
        }
        let own = HashSet::from([id, label].map(|name| name.trim().to_lowercase()));
        if let Some(twice) = own.into_iter().find(|name| !names.insert(name.clone())) {
            return Err(format!("Two options are called {}. Give each its own id and label.", quoted(&twice)));
        }
    }
    Ok(())
}

/// The ids of the options that a cell names, in the question's order. The error says what is wrong with it.
pub fn read(options: &[AnswerOption], multiple: bool, cell: &str) -> Result<Vec<String>, String> {
    let is_known = |word: &str| options.iter().any(|option| option.is_called(word));
    // An export writes the empty set as `none`, whatever the options' labels are.
    if multiple && (cell == NONE || !is_known(cell)) && [NONE, "[]"].contains(&cell.trim().to_lowercase().as_str()) {
        return Ok(Vec::new());
    }
    // A label may hold a comma, and pandas writes a list as `['a', 'b']`.
    let is_list = cell.trim().starts_with('[') && cell.trim().ends_with(']');
    let separates = |c: char| SEPARATORS.contains(&c) || (is_list && "[]'\"".contains(c));
    let parts =
        cell.split(';').flat_map(|part| if is_known(part) { vec![part] } else { part.split(separates).collect() });
    let words: Vec<&str> = parts.map(str::trim).filter(|word| !word.is_empty()).collect();
    if let Some(unknown) = words.iter().find(|word| !is_known(word)) {
        let near = nearest(unknown, options.iter().map(|option| option.id.as_str())).unwrap_or_default();
        return Err(format!("{} is none of its options. The nearest is `{near}`.", quoted(unknown)));
    }
    let chosen = options.iter().filter(|option| words.iter().any(|word| option.is_called(word)));
    match Vec::from_iter(chosen.map(|option| option.id.clone())) {
        ids if ids.len() == 1 || (multiple && !ids.is_empty()) => Ok(ids),
        _ if multiple => Err("Join its options' ids with `;`, or write `none`.".into()),
        _ => Err("It takes exactly one option. Keep one, or give the question `multiple = true`.".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_names_options_by_id_or_label_in_any_order() {
        let options = ["Asks", "warm | Warm, kind", "倾听"].map(AnswerOption::from_line);
        for cell in ["warm;asks", "Warm, kind; ASKS", "asks,warm,", "['asks' 'warm']", "asks、warm|asks"] {
            assert_eq!(read(&options, true, cell).unwrap(), ["asks", "warm"], "{cell}");
        }
        assert!(read(&options, true, "None").unwrap().is_empty());
        assert_eq!(read(&options, false, "倾听").unwrap(), ["倾听"]);
        for (multiple, cell) in [(true, ";"), (true, "none;asks"), (true, "ask"), (false, "none"), (false, "asks;warm")]
        {
            assert!(read(&options, multiple, cell).is_err(), "{cell}");
        }
    }
}
