//! Files as people save them, damaged files, and the limits.

use std::io::{Cursor, Write};

use encoding_rs::{GBK, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};

use super::{Options, grid, items, items_with, verdicts, workbook};
use crate::import::limits;

const CLEAN: &str = "id,prompt,human,model-x\n007,Café,Oh no,I’m here\n20241031124050492385,Hi,Yes,So\n";
const RIGHT: [&str; 2] = [
    "007 | seeker: Café | human = Oh no | model-x = I’m here",
    "20241031124050492385 | seeker: Hi | human = Yes | model-x = So",
];

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", "),
        CLEAN.replace('\n', ",\n,,,,\n\n"),
        CLEAN.replace("id,prompt,human,model-x", " ID ,Prompt,HUMAN,Model X"),
        format!("Pilot replies, March\nsep=,\n\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
    ];
    let encoded = [
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes),
        utf16(CLEAN, u16::to_le_bytes),
        WINDOWS_1252.encode(CLEAN).0.into_owned(),
        workbook(&[
            ("Empty", &[]),
            ("Read me", &grid("About this file\nid,The number of the row")),
            ("Replies", &grid(&format!("Pilot replies\n\n{CLEAN}"))),
        ]),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain(encoded) {
        assert_eq!(items(&file).brief(), RIGHT, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn json_reads_the_same_however_it_is_framed() {
    let a = r#"{"id": "007", "prompt": "Caf\u00e9", "human": "Oh no", "model-x": "I’m here"}"#;
    let b = r#"{"id": 20241031124050492385, "prompt": "Hi", "human": "Yes", "model-x": "So"}"#;
    for file in [
        format!("{a}\n{b}"),
        format!("\u{feff}{a},\r\n\r\n{b},\r\n"),
        format!("// Exported\n```jsonl\n{a}\n{b}\n```"),
        format!("```json\n[\n{a},\n{b}\n]\n```"),
        format!("{a}\n{b}").replace('{', "{\n").replace(", \"", ",\n\""),
        format!("{{\n \"data\": [{a}, {b}]\n}}\n"),
    ] {
        assert_eq!(items(&file).brief(), RIGHT, "{file}");
    }
    items(format!("[{a},\n{b}")).refuses("ends before its closing");
    items(format!("{{\"data\": [{a}],\n\"more\": [{b}]}}")).refuses("More follows the list");
}

#[test]
fn an_old_encoding_is_told_even_from_a_few_characters() {
    let polish =
        "Źle się czuję, nie mogę spać i ciągle płaczę. Chciałbym, żeby ktoś mnie wysłuchał, bo już nie mam sił";
    for (encoding, text) in [
        (WINDOWS_1252, "I paid £5"),
        (WINDOWS_1252, "It’s naïve – £5"),
        (GBK, "你好"),
        (GBK, "我最近很难过，晚上总是睡不着，也不知道该跟谁说这些事情"),
        (WINDOWS_1250, polish),
        (WINDOWS_1251, "Мне очень грустно и я не могу спать"),
    ] {
        let read = items(encoding.encode(&format!("id;prompt;human\nd;{text};Oh")).0);
        assert_eq!(read.brief(), [format!("d | seeker: {text} | human = Oh")]);
        read.warns(&format!("read as {}", encoding.name()));
    }
}

#[test]
fn damage_costs_its_own_line_alone() {
    let line = |reply: &str| format!("{{\"id\": \"d\", \"prompt\": \"Hi\", \"human\": {reply}}}\n");
    let read = items([r#""Oh no""#, r#""Cut \ud83d""#, r#""a\u0000b""#, "true", "[1]", "\"open"].map(line).concat());
    read.refuses("line 2, field `human`: This holds half of an emoji");
    read.refuses("line 3, field `human`: This holds a NUL");
    read.warns("line 4, field `human`: The reply is `true`, without quotes");
    read.refuses("line 5, field `human`: This is a list");
    read.refuses("line 6: This is not JSON");
    assert_eq!(
        read.records.iter().map(|record| record.replies[0].continuation().transcript()).collect::<Vec<_>>(),
        ["Oh no", "true"]
    );

    let head = "id,prompt,human\nd1,\"Über\ndéjà été\",Oh\n".as_bytes();
    let read = items([head, b"d2,Cut \xf0\x9f,Oh\nd3,a,b,c\n2.02411E+19,Hi,Oh\nd5,Hi,#NAME?\nd6,Hi\n"].concat());
    for expected in [
        "line 4: This holds half a character",
        "line 5: The row has more cells",
        "line 6, field `id`: `2.02411E+19` is a long number",
        "line 7, field `human`: A spreadsheet left `#NAME?`",
        "line 8: The row has fewer cells",
    ] {
        read.refuses(expected);
    }
    assert_eq!(read.records.len(), 1);
    items("id,prompt,human\n").refuses("holds nothing to import");
    items("id,prompt,human\nd1,\"Open,Oh\nd2,Hi,Oh\n").refuses("line 2: A quote that opens a cell");
}

#[test]
fn an_empty_strength_or_order_may_be_spelled_as_r_and_pandas_do() {
    let read = verdicts("item,judge,answer,strength,shown_first\ni,j,tie,NA,NaN");
    assert_eq!((read.records[0].answers[0].strength.as_str(), read.records[0].shown_first), ("", None));
}

#[test]
fn a_workbooks_sheet_is_asked_for_and_its_rounded_ids_are_refused() {
    let other = grid("id,prompt,human\nnumber 7,Hi,Oh\nnumber 20241031124050492385,Hi,Oh");
    let book = workbook(&[("March", &grid(CLEAN)), ("April", &other)]);
    items(&book).refuses("Choose one (`--sheet`): `March` or `April`");
    let read = items_with(&book, Options { sheet: Some("april".into()), ..Options::default() });
    assert_eq!(read.records[0].id, "7");
    read.refuses("line 3, field `id`: `2.02410311240505E19` is a long number");
}

#[test]
fn past_a_limit_a_file_is_refused_with_that_limit() {
    items(format!("id,prompt\nd,{}", "x".repeat(limits::RECORD_BYTES)))
        .refuses("line 2: The record that starts here is over 16 MiB");
    items((0..=limits::COLUMNS).map(|n| format!("c{n},")).collect::<String>()).refuses("more than 2000 columns");
    for depth in [limits::NESTING, 100_000] {
        let deep = format!("{{\"id\": \"d\", \"replies\": {}{}}}", "[".repeat(depth), "]".repeat(depth));
        items(&deep).refuses("nested more than 64 deep");
        items(format!("[{deep}]")).refuses("nested more than 64 deep");
    }
    items(format!("id,conversation\nd,{}", "Seeker: Hi ".repeat(limits::TURNS + 1))).refuses("can have 2,000 turns");

    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"<workbook/>").unwrap();
    let mut book = zip.finish().unwrap().into_inner();
    // The unpacked size in the zip's directory.
    let size = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    book[size..size + 4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    items(book).refuses("unpacks to more than 2 GiB");
}
