//! The last step for a dialogue, whatever its format: the tags that the user adds, and the checks.

use std::collections::HashMap;

use super::Context;
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::quoted;
use crate::import::limits;
use crate::import::records::{DialogueRecord, Entry};

const TAG_VALUES_COMPARED: usize = 1_000;

pub struct Finisher<'a> {
    context: &'a Context,
    /// Each tag's value as it was first spelled, or `None` once the user has been warned of it.
    first_spellings: HashMap<TagValue, Option<String>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TagValue {
    tag: String,
    /// The value in lower case, with no full stop at its end.
    folded: String,
}

impl<'a> Finisher<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, first_spellings: HashMap::new() }
    }

    pub fn finish(&mut self, place: &Place, mut entry: Entry, warnings: &mut Problems) -> Result<Entry, Problem> {
        entry.later_turns.truncate(limits::TURNS);
        let record = &mut entry.record;
        for (tag, value) in &self.context.options.tags {
            if record.tags.insert(tag.clone(), value.clone()).is_some_and(|own| own != *value) {
                warnings
                    .warn(place.problem(tag, format!("The file has another value, which {} replaces.", quoted(value))));
            }
        }
        record.check(place)?;
        if record.turns.iter().any(|turn| turn.text.trim().is_empty()) {
            warnings.warn(place.problem("", "A turn of the conversation is empty. Raters will see it so."));
        }
        self.compare_spellings(place, record, warnings);
        Ok(entry)
    }

    /// Notices `Regular` beside `regular`, which the report would count as two groups.
    fn compare_spellings(&mut self, place: &Place, record: &DialogueRecord, warnings: &mut Problems) {
        let spellings = &mut self.first_spellings;
        for (tag, value) in &record.tags {
            let key = TagValue { tag: tag.clone(), folded: value.trim_end_matches('.').to_lowercase() };
            if spellings.len() < TAG_VALUES_COMPARED {
                spellings.entry(key.clone()).or_insert_with(|| Some(value.clone()));
            }
            if let Some(first) = spellings.get_mut(&key).and_then(|first| first.take_if(|first| first != value)) {
                let why = format!(
                    "{} and {} count as two values. Spell them alike if they are one.",
                    quoted(&first),
                    quoted(value)
                );
                warnings.warn(place.problem(tag, why));
            }
        }
    }
}
