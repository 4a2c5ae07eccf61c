//! Bytes to records. Nothing here knows of the database.
//!
//! A file is opened (`open`) and split into rows (`rows`). What its columns hold is guessed from the first rows
//! (`guess`, `layout`), and each row is then turned into records (`convert`, with `items` or `labels`).

mod conversation;
mod convert;
mod datasets;
mod decode;
mod delimited;
mod found;
mod guess;
mod items;
mod json;
mod labels;
mod layout;
mod open;
mod ours;
mod python;
mod roles;
mod rows;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

pub use found::{Found, FoundColumn};
pub use roles::ColumnRole;
pub use table::column_key;

use super::records::{Entry, LabelRecord, Read};
use super::{ImportKind, Options, Source};
use crate::base::problems::{Place, Problem, Problems};
use crate::study::ItemShape;
use decode::DetectedEncoding;
use items::{FirstReplies, TagSpellings};
use open::Contents;

/// How many of a JSON file's first records are looked at to tell whether it is in our own format.
const RECORDS_TRIED_AS_OURS: usize = 3;

/// What the readers know of the study and of the user's choices.
#[derive(Clone)]
pub struct Context {
    pub kind: ImportKind,
    pub options: Options,
    pub shape: ItemShape,
    pub questions: Vec<String>,
    pub text_questions: Vec<String>,
    pub systems: Vec<String>,
}

/// Takes each record or problem, and says whether to go on.
pub type Sink<'a, T> = &'a mut dyn FnMut(Read<T>) -> bool;

type Stream<T> = Box<dyn Iterator<Item = Read<T>>>;

/// Reads one file.
pub struct Reader<'a> {
    context: &'a Context,
    warnings: &'a mut Problems,
    /// The file's first line, where a problem with the whole file is reported.
    start: Place,
    found: Found,
    /// The file's encoding, once it has been opened as text.
    encoding: Option<DetectedEncoding>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &Source, context: &'a Context, warnings: &'a mut Problems) -> Self {
        let start = Place { file: source.name.clone(), line: 1 };
        let found = Found { file: source.name.to_string(), ..Found::default() };
        Self { context, warnings, start, found, encoding: None }
    }

    pub fn dialogues(mut self, source: Source, sink: Sink<'_, Entry>) -> Found {
        let outcome = self.open(source).and_then(|contents| self.read_dialogues(contents, sink));
        self.finish(outcome, sink)
    }

    pub fn labels(mut self, source: Source, sink: Sink<'_, LabelRecord>) -> Found {
        let context = self.context;
        let outcome = self
            .open(source)
            .and_then(|contents| self.convert_rows(contents, sink, |row, _| labels::from_row(row, context)));
        self.finish(outcome, sink)
    }

    fn read_dialogues(&mut self, contents: Contents, sink: Sink<'_, Entry>) -> Result<(), Problem> {
        let Contents::Json(mut records) = contents else {
            return self.read_dialogues_by_column(contents, sink);
        };
        let first: Vec<Read<String>> = records.by_ref().take(RECORDS_TRIED_AS_OURS).collect();
        let is_ours = first.iter().flatten().any(|(place, text)| ours::is_ours(place, text));
        let records = Box::new(first.into_iter().chain(records));
        if is_ours {
            self.read_our_own_format(records, sink);
            return Ok(());
        }
        self.read_dialogues_by_column(Contents::Json(records), sink)
    }

    fn read_our_own_format(&mut self, records: Stream<String>, sink: Sink<'_, Entry>) {
        self.found.format.push("blindpair items".into());
        let mut spellings = TagSpellings::default();
        for record in records {
            self.found.rows += 1;
            let read = record.and_then(|(place, text)| {
                let entry = ours::entry(&place, &text, self.warnings)?;
                check_dialogue(&place, &entry, &mut spellings, self.warnings)?;
                Ok((place, entry))
            });
            if !sink(read) {
                break;
            }
        }
    }

    fn read_dialogues_by_column(&mut self, contents: Contents, sink: Sink<'_, Entry>) -> Result<(), Problem> {
        let context = self.context;
        let mut spellings = TagSpellings::default();
        let mut first_replies = FirstReplies::default();
        self.convert_rows(contents, sink, |row, warnings| {
            let entry = items::from_row(row, context, &mut first_replies, warnings)?;
            check_dialogue(row.place(), &entry, &mut spellings, warnings)?;
            Ok(vec![entry])
        })
    }

    fn finish<T>(mut self, outcome: Result<(), Problem>, sink: Sink<'_, T>) -> Found {
        if let Err(problem) = outcome {
            sink(Err(problem));
        }
        self.note_encoding();
        self.found
    }

    /// Adds the encoding to the file's description. It is certain only when the reading is over.
    fn note_encoding(&mut self) {
        let Some(encoding) = &self.encoding else { return };
        let name = encoding.get().map_or("UTF-8", |encoding| encoding.name());
        self.found.format.insert(self.found.format.len().min(1), name.into());
        if !name.starts_with("UTF") && self.context.options.encoding.is_none() {
            let why = format!(
                "The file is not UTF-8, and is read as {name}. If its letters come out wrong, name the encoding \
                 (`--encoding`)."
            );
            self.warnings.warn(self.start.problem("", why));
        }
    }
}

/// The checks that a dialogue gets whatever its format.
fn check_dialogue(
    place: &Place,
    entry: &Entry,
    spellings: &mut TagSpellings,
    warnings: &mut Problems,
) -> Result<(), Problem> {
    entry.record.check(place)?;
    if entry.record.turns.iter().any(|turn| turn.text.trim().is_empty()) {
        warnings.warn(place.problem("", "A turn of the conversation is empty. Raters will see it so."));
    }
    spellings.compare(place, &entry.record, warnings);
    Ok(())
}
