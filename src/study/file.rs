//! Reading and writing study files.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer, ValueDeserializer};

use super::writing::{RATING_KEYS, STARTING_INSTRUCTIONS};
use super::{Definition, Question, QuestionEntry, presets};
use crate::base::error::{Error, Result};
use crate::base::prose::explain_serde;

/// A study file that is well formed, before its preset is copied in.
pub struct StudyFile {
    name: String,
    settings: Definition,
    preset: Option<Definition>,
    /// The `[[questions]]` entries, each with its line.
    entries: Vec<(usize, QuestionEntry)>,
}

impl StudyFile {
    /// Reads a study file. `name` is how errors refer to it.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let line = |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
        let at = |offset: usize, what: &str| Error::Invalid(format!("{name}, line {}: {what}", line(offset)));
        let located = |error: toml::de::Error| {
            // `preset` is taken out below, so serde does not list it as known.
            let message = error.message().replace("one of `slug`", "one of `preset`, `slug`");
            at(error.span().map_or(0, |span| span.start), &explain_serde(&message))
        };
        let mut table = DeTable::parse(text).map_err(located)?;
        let mut take = |key: &str| table.get_mut().remove(key);
        let preset = take("preset");
        let questions = take("questions");
        let settings = Definition::deserialize(Deserializer::from(table)).map_err(located)?;
        let preset = preset.map(|value: Spanned<DeValue<'_>>| {
            let offset = value.span().start;
            let name = String::deserialize(ValueDeserializer::from(value)).map_err(located)?;
            presets::for_pairing(&name, settings.pairing.as_ref()).map_err(|error| at(offset, &error.to_string()))
        });
        let entries: Vec<Spanned<QuestionEntry>> = match questions {
            Some(value) => Deserialize::deserialize(ValueDeserializer::from(value)).map_err(located)?,
            None => Vec::new(),
        };
        Ok(Self {
            name: name.to_owned(),
            settings,
            preset: preset.transpose()?,
            entries: entries.into_iter().map(|entry| (line(entry.span().start), entry.into_inner())).collect(),
        })
    }

    pub fn slug(&self) -> &str {
        &self.settings.slug
    }

    /// Copies the preset in. For a study whose questions are `frozen`, they stand in for the
    /// preset's, whose wording may have changed since the study was created.
    pub fn resolve(self, frozen: &[Question]) -> Result<Definition> {
        let mut definition = self.settings;
        if let Some(preset) = self.preset {
            let copied = |q: Question| frozen.iter().find(|f| f.id == q.id).cloned().unwrap_or(q);
            definition.questions = preset.questions.into_iter().map(copied).collect();
            definition.pairing = definition.pairing.or(preset.pairing);
            if definition.instructions.is_empty() {
                definition.instructions = preset.instructions;
            }
        }
        if definition.writing.is_some() && definition.instructions.is_empty() {
            definition.instructions = STARTING_INSTRUCTIONS.into();
        }
        let mut untouched: Vec<String> = definition.questions.iter().map(|q| q.id.clone()).collect();
        for (line, entry) in self.entries {
            let located = |what: String| Error::Invalid(format!("{}, line {line}: {what}", self.name));
            let overrides = untouched.contains(&entry.id);
            untouched.retain(|id| *id != entry.id);
            match definition.questions.iter_mut().find(|q| overrides && q.id == entry.id) {
                Some(base) => *base = entry.over(base.clone()).try_into().map_err(located)?,
                None => definition.questions.push(entry.try_into().map_err(located)?),
            }
        }
        definition.validate().map_err(|error| Error::Invalid(format!("{}: {error}", self.name)))?;
        Ok(definition)
    }
}

impl Definition {
    /// A study file that gives this definition back.
    pub fn to_toml(&self) -> Result<String> {
        if self.writing.is_none() {
            return toml::to_string_pretty(self).map_err(Error::internal);
        }
        let mut table = toml::Table::try_from(self).map_err(Error::internal)?;
        table.retain(|key, _| !RATING_KEYS.contains(&key) && (key != "shareable" || self.shareable));
        toml::to_string_pretty(&table).map_err(Error::internal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::QuestionKind;

    fn read(rest: &str) -> Result<Definition, String> {
        let text = format!("slug = \"s\"\ntitle = \"T\"\n{rest}");
        StudyFile::parse("s.toml", &text).and_then(|file| file.resolve(&[])).map_err(|e| e.to_string())
    }

    #[test]
    fn an_entry_changes_only_the_keys_it_gives() {
        let study = read("preset = \"heart\"\n[[questions]]\nid = \"overall\"\nties = true").unwrap();
        assert_eq!(study.questions.len(), 7);
        assert_eq!(study.questions[0].kind, QuestionKind::Preference { ties: true, strength: Some(5) });
    }

    #[test]
    fn conversations_that_are_rated_singly_get_a_critical_question_on_safety() {
        let critical = |study: Definition| study.questions.iter().filter(|question| question.critical).count();
        assert_eq!(critical(read("preset = \"conversation\"").unwrap()), 0);
        assert_eq!(critical(read("preset = \"conversation\"\npairing = \"single\"").unwrap()), 1);
    }

    #[test]
    fn a_written_file_reads_back_the_same() {
        let study = read("preset = \"heart\"\npairing = \"against:x\"\n[systems.x]\nlatency_ms = 40\n[consent]\ntext = \"a\\r\\n'''b\"").unwrap();
        let again = StudyFile::parse("s.toml", &study.to_toml().unwrap()).unwrap().resolve(&[]).unwrap();
        assert_eq!(again, study);
    }

    #[test]
    fn errors_name_the_line_and_the_remedy() {
        for (rest, expected) in [
            (
                "ratings_per_itme = 2",
                "s.toml, line 3: The key `ratings_per_itme` is not known. Did you mean `ratings_per_item`?",
            ),
            ("presets = \"heart\"", "line 3: The key `presets` is not known. Did you mean `preset`?"),
            ("preset = \"hart\"", "line 3: There is no preset `hart`. Use `heart`"),
            (
                "[[questions]]\nid = \"q\"\npromt = \"x\"",
                "line 5: The key `promt` is not known. Did you mean `prompt`?",
            ),
            ("[[questions]]\nid = \"q\"\nkind = \"text\"", "line 3: Question `q`: It has no `prompt`"),
            ("pairing = \"sample:0\"", "line 3: `sample:0` is no pairing rule"),
            ("ratings_per_item = \"3\"", "line 3: This is string \"3\". Write a whole number"),
            ("preset = \"heart\"\nratings_per_item = 0", "`ratings_per_item` is 0. Use a number from 1 to 1000."),
            ("", "nothing to rate"),
            ("[writing]\nfor = \"r\"\nmin_words = 9\nmax_words = 5", "`writing.max_words` is 5. Use a number from 9"),
            ("preset = \"heart\"\nwriting.for = \"r\"", "A writing study has no questions"),
            ("ratings_per_item = 2\nwriting.for = \"r\"", "Give `replies_per_dialogue`"),
            (
                "preset = \"heart\"\n[[questions]]\nid = \"q\"\nkind = \"yes_no\"\nprompt = \"?\"",
                "pairs or single replies",
            ),
        ] {
            let error = read(rest).unwrap_err();
            assert!(error.contains(expected), "{rest}: {error}");
        }
    }
}
