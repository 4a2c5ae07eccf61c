//! The readers, from bytes to records.

mod cutting;
mod fuzz;
mod nested;
mod properties;
mod saved;
mod shapes;
mod threads;

use std::io::Cursor;

use super::{Context, Found, Reader};
use crate::base::problems::Problems;
use crate::import::records::{DialogueRecord, LabelRecord, Read};
use crate::import::{ImportKind, Options, Source};

struct Reading<T> {
    records: Vec<T>,
    problems: Vec<String>,
    warnings: Vec<String>,
    found: Found,
}

fn read<T>(
    kind: ImportKind,
    bytes: &[u8],
    options: Options,
    run: impl FnOnce(Reader<'_>, Source, &mut dyn FnMut(Read<T>) -> bool) -> Found,
) -> Reading<T> {
    let questions = vec!["overall".into(), "warmth".into(), "why".into()];
    let text_questions = vec!["why".into()];
    let context = Context {
        kind,
        options,
        choices: Vec::new(),
        shape: crate::study::ItemShape::Pair,
        questions,
        text_questions,
        systems: Vec::new(),
        seed: 1,
    };
    let source = Source::new("f", Cursor::new(bytes.to_vec()));
    let mut warnings = Problems::default();
    let mut records = Vec::new();
    let mut problems = Vec::new();
    let found = run(Reader::new(&source, &context, &mut warnings), source, &mut |read| {
        match read {
            Ok((_, record)) => records.push(record),
            Err(problem) => problems.push(problem.to_string()),
        }
        true
    });
    Reading { records, problems, warnings: warnings.listed.iter().map(ToString::to_string).collect(), found }
}

fn items_with(bytes: impl AsRef<[u8]>, options: Options) -> Reading<DialogueRecord> {
    let Reading { records, problems, warnings, found } =
        read(ImportKind::Items, bytes.as_ref(), options, |reader, source, sink| reader.dialogues(source, sink));
    Reading { records: records.into_iter().map(|entry| entry.record).collect(), problems, warnings, found }
}

fn items(bytes: impl AsRef<[u8]>) -> Reading<DialogueRecord> {
    items_with(bytes, Options::default())
}

/// With `human` as the system of replies that name none, and these columns mapped.
fn by_a_human(mapped: &[(&str, &str)]) -> Options {
    let mut options = Options::default();
    options.set_system("human").unwrap();
    mapped.iter().for_each(|(column, role)| options.map(column, role).unwrap());
    options
}

fn ratings(bytes: impl AsRef<[u8]>) -> Reading<LabelRecord> {
    read(ImportKind::Ratings, bytes.as_ref(), Options::default(), |reader, source, sink| reader.labels(source, sink))
}

impl Reading<LabelRecord> {
    /// Each record as `who on subject systems: question=answer`. There must be no problem.
    #[track_caller]
    fn answers(&self) -> Vec<String> {
        assert_eq!(self.problems, [""; 0]);
        let brief = |record: &LabelRecord| {
            let authors: String = record.subject.authors.iter().map(|author| format!(" {}", author.name)).collect();
            let given = record
                .answers
                .iter()
                .map(|given| format!(" {}={}", given.question.as_deref().unwrap_or("?"), given.answer));
            format!("{} on {}{authors}:{}", record.by, record.subject.name, given.collect::<String>())
        };
        self.records.iter().map(brief).collect()
    }
}

fn verdicts(bytes: impl AsRef<[u8]>) -> Reading<LabelRecord> {
    read(ImportKind::Verdicts, bytes.as_ref(), Options::default(), |reader, source, sink| reader.labels(source, sink))
}

impl Reading<DialogueRecord> {
    /// Each dialogue as `id | seeker: … | system = …`. There must be no problem.
    #[track_caller]
    fn brief(&self) -> Vec<String> {
        assert_eq!(self.problems, [""; 0]);
        let brief = |record: &DialogueRecord| {
            let turns = record.turns.iter().map(|turn| format!("{}: {}", turn.role, turn.text));
            let replies = record.replies.iter().map(|reply| {
                let thread = || reply.continuation().transcript().replace("\n\n", " / ");
                format!("{} = {}", reply.system, reply.text.clone().unwrap_or_else(thread))
            });
            [record.id.clone()].into_iter().chain(turns).chain(replies).collect::<Vec<_>>().join(" | ")
        };
        self.records.iter().map(brief).collect()
    }
}

impl Reading<DialogueRecord> {
    /// The same without the ids, for files that give none.
    #[track_caller]
    fn texts(&self) -> Vec<String> {
        self.brief().iter().map(|brief| brief.split_once(" | ").unwrap().1.to_owned()).collect()
    }
}

impl<T> Reading<T> {
    #[track_caller]
    fn refuses(&self, expected: &str) {
        assert!(self.problems.iter().any(|said| said.contains(expected)), "no {expected:?} in {:?}", self.problems);
    }

    #[track_caller]
    fn warns(&self, expected: &str) {
        assert!(self.warnings.iter().any(|said| said.contains(expected)), "no {expected:?} in {:?}", self.warnings);
    }
}

fn workbook(sheets: &[(&str, &[Vec<String>])]) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    for (name, rows) in sheets {
        let sheet = book.add_worksheet().set_name(*name).unwrap();
        for (row, cells) in (0..).zip(*rows) {
            for (column, cell) in (0..).zip(cells) {
                match cell.strip_prefix("number ") {
                    Some(number) => sheet.write_number(row, column, number.parse::<f64>().unwrap()),
                    None => sheet.write_string(row, column, cell),
                }
                .unwrap();
            }
        }
    }
    book.save_to_buffer().unwrap()
}

fn grid(text: &str) -> Vec<Vec<String>> {
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}
