//! Mutated files. `PROPTEST_CASES` makes the run as long as one likes.

use std::io::{Cursor, Read, Write};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::super::{python, transcript};
use super::{grid, items, verdicts, workbook};

/// Its examples, one of each shape, are the seeds.
const FORMATS: &str = include_str!("../../../../docs/formats.md");
const PIECES: &[&str] = &[
    "\"",
    "'",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\0",
    "{",
    "}",
    "[",
    "]",
    ":",
    "：",
    "\\",
    "\\u0000",
    "\\ud83d",
    "null",
    "-1",
    "1e999",
    "0",
    "4294967296",
    "ZZZZZZZZ",
    "😞",
    "\u{feff}",
    "**",
    "Seeker:",
    " Supporter: ",
    "System:",
    "```",
    "//",
    "<",
    ">",
    " ",
];

/// Where, how many bytes to take out, and what to put in.
type Edit = (Index, usize, Vec<u8>);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let piece = prop_oneof![4 => select(PIECES).prop_map(Vec::from), 1 => vec(any::<u8>(), 0..4)];
    vec((any::<Index>(), prop_oneof![4 => 0..2_usize, 1 => 0..60_usize], piece), 1..5)
}

fn mutated(mut bytes: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for (at, length, piece) in edits {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + length), piece.iter().copied());
    }
    bytes
}

/// No panic, no file passed over in silence, and nothing that the database could not store.
fn check(file: &[u8]) {
    let items = items(file);
    let verdicts = verdicts(file);
    assert!(items.records.len() + items.problems.len() > 0 && verdicts.records.len() + verdicts.problems.len() > 0);
    for record in &items.records {
        let stored = serde_json::to_string(record).unwrap();
        assert!(!stored.replace("\\\\", "").contains("\\u0000"), "{stored}");
    }
    for record in &verdicts.records {
        let answers = record.answers.iter().map(|given| &given.answer);
        assert!(answers.chain([&record.by, &record.group, &record.subject.name]).all(|text| !text.contains('\0')));
    }
}

fn seeds() -> Vec<&'static str> {
    let blocks = FORMATS.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    blocks.filter(|(language, _)| *language != "sh").map(|(_, example)| example).collect()
}

proptest! {
    #[test]
    fn any_damage_to_a_text_file_is_survived(seed in select(seeds()), edits in edits()) {
        check(&mutated(seed.into(), &edits));
    }

    #[test]
    fn any_bytes_are_survived(bytes in vec(any::<u8>(), 0..200)) {
        check(&bytes);
    }

    #[test]
    fn any_cell_is_survived(pieces in vec(select(PIECES), 0..12)) {
        let cell = pieces.concat();
        python::to_json(&cell);
        let said: usize = transcript::turns(&cell).iter().flatten().map(|turn| turn.text.len()).sum();
        prop_assert!(said <= cell.len());
    }

    #[test]
    fn any_damage_to_a_workbook_is_survived(edits in edits(), part in select(&["sheet1.xml", "sharedStrings.xml", "workbook.xml", "styles.xml"][..])) {
        let book = workbook(&[("One", &grid("id,prompt,human\nnumber 7,Hi,Oh\n008,So,Yes"))]);
        check(&mutated(book.clone(), &edits));
        let mut old = zip::ZipArchive::new(Cursor::new(book))?;
        let mut new = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for n in 0..old.len() {
            let mut file = old.by_index(n)?;
            let mut content = Vec::new();
            file.read_to_end(&mut content)?;
            let name = file.enclosed_name().unwrap().display().to_string();
            new.start_file(&name, zip::write::SimpleFileOptions::default())?;
            new.write_all(&if name.ends_with(part) { mutated(content, &edits) } else { content })?;
        }
        check(&new.finish()?.into_inner());
    }
}
