//! The names of a study's own models, as a reply might write them.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::Regex;
use sqlx::PgConnection;

use super::Concern;
use crate::base::error::Result;
use crate::import::people::is_plainly_human;
use crate::study::{Definition, Study, SystemKind, systems};

/// The shortest name that is looked for anywhere, and after an introduction. A shorter one would be found in ordinary words.
const SHORTEST_ALONE: usize = 5;
const SHORTEST_INTRODUCED: usize = 3;
const MOST_NAMES: usize = 500;
const INTRODUCTION: &str = r"(?-u:\b)(?:i am|i'm|i’m|my name is|call me|this is|named|called) |我是|我叫";
/// First words of a name that name nothing by themselves.
const COMMON: &[&str] =
    &["model", "system", "the", "our", "ours", "new", "old", "base", "best", "fine", "not", "reply"];

#[derive(Default)]
pub struct ModelNames(Option<Regex>);

impl ModelNames {
    /// The models among these systems and the declared ones, and their families.
    pub fn of<'a>(definition: &'a Definition, systems: impl IntoIterator<Item = &'a String>) -> Self {
        let is_model =
            |system: &&String| definition.system_kind(system) == SystemKind::Model && !is_plainly_human(system);
        let models = systems.into_iter().chain(definition.systems.keys()).filter(is_model);
        let with_family =
            |model: &'a String| [Some(model), definition.systems.get(model).and_then(|own| own.family.as_ref())];
        let names: BTreeSet<&String> = models.flat_map(with_family).flatten().collect();
        Self::named(names.into_iter().take(MOST_NAMES).map(String::as_str))
    }

    pub async fn of_study(conn: &mut PgConnection, study: &Study) -> Result<Self> {
        Ok(Self::of(&study.definition, &systems::names(conn, study.id).await?))
    }

    /// They are read only for a concern that needs them.
    pub async fn for_concern(conn: &mut PgConnection, study: &Study, concern: Concern) -> Result<Self> {
        if concern.looks_for_names() { Self::of_study(conn, study).await } else { Ok(Self::default()) }
    }

    /// A name of several words or with a digit, such as `model-x`, counts anywhere and however its words are joined.
    /// A plain word, such as `falcon`, counts only where a reply introduces itself by it.
    pub(super) fn named<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut anywhere = Vec::new();
        let mut introduced = Vec::new();
        for name in names.map(|name| name.rsplit('/').next().unwrap_or(name).to_lowercase()) {
            let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
            let is_distinctive = words.len() > 1 || name.contains(|c: char| c.is_ascii_digit());
            if is_distinctive && name.len() >= SHORTEST_ALONE && name.contains(char::is_alphabetic) {
                anywhere.push(whole_word(&words.join("[ ._-]?"), &words.concat()));
            }
            let first = words.first().filter(|first| first.len() >= SHORTEST_INTRODUCED && !COMMON.contains(first));
            introduced.extend(first.map(|first| whole_word(first, first)));
        }
        // The longest first, so that a name is not cut short at another that it starts with.
        anywhere.sort_by_key(|pattern| std::cmp::Reverse(pattern.len()));
        if !introduced.is_empty() {
            let whole_names: String = anywhere.iter().map(|name| format!("{name}|")).collect();
            anywhere.push(format!("(?:{INTRODUCTION})({whole_names}{})", introduced.join("|")));
        }
        Self(
            Some(anywhere)
                .filter(|any| !any.is_empty())
                .and_then(|any| Regex::new(&format!("(?i){}", any.join("|"))).ok()),
        )
    }

    pub(super) fn passages(&self, text: &str) -> Vec<Range<usize>> {
        let Some(names) = self.0.as_ref().filter(|names| names.is_match(text)) else { return Vec::new() };
        names.captures_iter(text).filter_map(|found| found.get(1).or(found.get(0))).map(|name| name.range()).collect()
    }
}

/// The pattern between word boundaries, which only scripts with spaces have.
fn whole_word(pattern: &str, letters: &str) -> String {
    let boundary = |end: Option<char>| if end.is_some_and(|c| c.is_ascii()) { r"(?-u:\b)" } else { "" };
    format!("{}{pattern}{}", boundary(letters.chars().next()), boundary(letters.chars().next_back()))
}
