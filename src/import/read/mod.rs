//! Bytes to records. Nothing here knows of the database.
//!
//! A file is opened (`open`) and split into rows (`rows`), whose objects have columns of their own (`paths`). What the
//! columns hold is guessed from the first rows (`values`, `guess`, `layout`). Each row is then turned into records
//! (`convert`, with `items` or `labels`), and dialogues are cut and drawn as the user asks (`cut`, `sample`).

mod conversation;
mod convert;
mod cut;
mod datasets;
mod decode;
mod delimited;
mod details;
mod finish;
mod found;
mod guess;
mod items;
mod json;
mod labels;
mod later_turns;
mod layout;
mod open;
mod ours;
mod parquet;
mod paths;
mod python;
mod replies;
mod reply_cells;
mod roles;
mod rows;
mod sample;
mod scanner;
mod structure;
mod table;
mod tags;
#[cfg(test)]
mod tests;
mod transcript;
mod utterances;
mod values;
mod workbook;

pub use found::{Found, FoundColumn};
pub use later_turns::THREADS_SUFFIX;
pub use roles::ColumnRole;
pub use table::column_key;

use super::records::{Entry, LabelRecord, Read, ReplyRecord, TagRecord};
use super::{ImportKind, Options, Source};
use crate::base::problems::{Place, Problem, Problems};
use crate::study::{ItemShape, Question};
use cut::Uncut;
use decode::DetectedEncoding;
use finish::Finisher;
use items::DialogueReader;
use labels::LabelReader;
use open::Contents;
use sample::DialogueSample;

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
    /// The questions that have options.
    pub choices: Vec<Question>,
    pub systems: Vec<String>,
    pub seed: u32,
}

/// What reading an import's files found, besides their records.
#[derive(Default)]
pub struct Reading {
    pub files: Vec<Found>,
    pub warnings: Problems,
    /// How many dialogues a sample was drawn from.
    pub drawn_from: Option<u64>,
}

impl Reading {
    /// Has `read` read one file after another.
    pub fn of(sources: Vec<Source>, context: &Context, mut read: impl FnMut(Reader<'_>, Source) -> Found) -> Self {
        let mut warnings = Problems::default();
        let files =
            sources.into_iter().map(|source| read(Reader::new(&source, context, &mut warnings), source)).collect();
        Self { files, warnings, drawn_from: None }
    }

    /// Reads the files' dialogues, or the sample of them that the user asks for.
    pub fn of_dialogues(sources: Vec<Source>, context: &Context, sink: Sink<'_, Entry>) -> Self {
        let Some(size) = context.options.sample else {
            return Self::of(sources, context, |reader, source| reader.dialogues(source, sink));
        };
        let mut sample = DialogueSample::new(context.seed, size);
        let mut offer = |read: Read<Entry>| {
            read.map(|(place, entry)| sample.offer(place, entry)).map_or_else(|problem| sink(Err(problem)), |()| true)
        };
        let reading = Self::of(sources, context, |reader, source| reader.dialogues(source, &mut offer));
        let drawn_from = Some(sample.offered());
        for row in sample.into_rows() {
            if !sink(Ok(row)) {
                break;
            }
        }
        Self { drawn_from, ..reading }
    }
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
        let reader = LabelReader(self.context);
        let outcome = self.open(source).and_then(|contents| self.convert_rows(contents, sink, reader));
        self.finish(outcome, sink)
    }

    pub fn tags(mut self, source: Source, sink: Sink<'_, TagRecord>) -> Found {
        let outcome = self.open(source).and_then(|contents| self.read_tags(contents, sink));
        self.finish(outcome, sink)
    }

    fn read_dialogues(&mut self, contents: Contents, sink: Sink<'_, Entry>) -> Result<(), Problem> {
        let Contents::Json(mut records) = contents else {
            return self.convert_rows(contents, sink, DialogueReader::new(self.context));
        };
        let first: Vec<Read<String>> = records.by_ref().take(RECORDS_TRIED_AS_OURS).collect();
        let is_ours = first.iter().flatten().any(|(place, text)| ours::is_ours(place, text));
        let records = Box::new(first.into_iter().chain(records));
        if is_ours {
            self.read_our_own_format(records, sink);
            return Ok(());
        }
        self.convert_rows(Contents::Json(records), sink, DialogueReader::new(self.context))
    }

    fn read_our_own_format(&mut self, records: Stream<String>, sink: Sink<'_, Entry>) {
        self.found.format.push("blindpair items".into());
        let mut finisher = Finisher::new(self.context);
        for record in records {
            self.found.rows += 1;
            let read = record.and_then(|(place, text)| {
                let Some(entry) = self.cut_our_own(&place, &text)? else { return Ok(None) };
                let entry = finisher.finish(&place, entry, self.warnings)?;
                Ok(Some((place, entry)))
            });
            if read.transpose().is_some_and(|read| !sink(read)) {
                break;
            }
        }
    }

    /// Our own format is cut only on request, since its turns end where they are meant to.
    fn cut_our_own(&mut self, place: &Place, text: &str) -> Result<Option<Entry>, Problem> {
        let options = &self.context.options;
        let mut entry = ours::entry(place, text, self.warnings)?;
        let Some(rule) = options.cut_rule() else { return Ok(Some(entry)) };
        let supporter = options.system.as_deref().map(ReplyRecord::by);
        let is_kept =
            Uncut { place, field: "turns", supporter }.by_rule(&mut entry, rule, self.context, self.warnings)?;
        Ok(is_kept.then_some(entry))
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
