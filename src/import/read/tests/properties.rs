//! Whatever a trusted writer saves comes back as it was.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use super::{items, workbook};
use crate::import::read::{delimited, python, transcript};
use crate::study::{Speaker, Turn};

/// Full of separators, quotes and escapes, with nothing at its ends that a reader may trim.
fn text() -> impl Strategy<Value = String> {
    "[a-z]([a-z ,;|\t\"'\\\\{}\\[\\]`\né你😞]{0,20}[a-z\"])?"
}

fn delimited(rows: &[Vec<String>], separator: u8, crlf: bool) -> String {
    let end = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
    let mut writer = csv::WriterBuilder::new().delimiter(separator).terminator(end).from_writer(Vec::new());
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

fn separator() -> impl Strategy<Value = u8> {
    prop::sample::select(&b",;\t|"[..])
}

proptest! {
    #[test]
    fn our_csv_parser_reads_what_the_csv_crate_writes(rows in vec(vec("[ -_\t\r\né]{0,8}", 3), 0..6), separator in separator(), crlf: bool) {
        let file = delimited(&rows, separator, crlf);
        let dialect = delimited::Dialect { separator, padded: false };
        let read: Vec<_> = delimited::rows("f".into(), file.as_bytes(), dialect).map(|row| row.unwrap().1).collect();
        let filled: Vec<_> = rows.into_iter().filter(|row| row.iter().any(|cell| !cell.trim().is_empty())).collect();
        prop_assert_eq!(read, filled);
    }

    #[test]
    fn every_format_gives_back_the_same_texts(texts in vec(("[0-9]{1,24}", text(), text()), 1..5), separator in separator(), crlf: bool) {
        let right: Vec<_> = texts.iter().map(|(id, prompt, reply)| format!("{id} | seeker: {prompt} | human = {reply}")).collect();
        let objects: Vec<_> = texts.iter().map(|(id, prompt, reply)| json!({"id": id, "prompt": prompt, "human": reply})).collect();
        let header = ["id", "prompt", "human"].map(String::from).to_vec();
        let rows: Vec<_> = [header].into_iter().chain(texts.into_iter().map(|(id, prompt, reply)| vec![id, prompt, reply])).collect();
        let table = delimited(&rows, separator, crlf);
        let utf16 = format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let lines: String = objects.iter().map(|object| format!("{object}\n")).collect();
        let array = serde_json::to_vec_pretty(&objects).unwrap();
        for file in [table.into_bytes(), utf16, lines.into_bytes(), array, workbook(&[("One", &rows)])] {
            prop_assert_eq!(&items(&file).brief(), &right);
        }
    }

    #[test]
    fn a_transcript_gives_back_its_turns(said in vec((any::<bool>(), "[b-d]([b-d :,*\n]{0,12}[b-d])?"), 1..6), between in "\n|\n\n| ") {
        let turn = |(seeks, text)| Turn { role: if seeks { Speaker::Seeker } else { Speaker::Supporter }, text };
        let turns: Vec<Turn> = said.into_iter().map(turn).collect();
        let line = |turn: &Turn| format!("S{}: {}", &turn.role.as_str()[1..], turn.text);
        prop_assert_eq!(transcript::turns(&turns.iter().map(line).collect::<Vec<_>>().join(&between)), Ok(turns));
    }

    #[test]
    fn a_python_string_gives_back_its_text(text: String) {
        let escape = |c: char| match c {
            '\\' | '\'' => format!("\\{c}"),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{a0}' => format!("\\x{:02x}", u32::from(c)),
            '\u{e000}'.. => format!("\\U{:08x}", u32::from(c)),
            _ => c.to_string(),
        };
        let printed = format!("['{}', None]", text.chars().map(escape).collect::<String>());
        let read: serde_json::Value = serde_json::from_str(&python::to_json(&printed).unwrap()).unwrap();
        prop_assert_eq!(read, json!([text, null]));
    }
}
