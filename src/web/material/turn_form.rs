//! The rows of turns, of a script and of tags that several forms have.

use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::base::prose::quoted;
use crate::study::{Sequel, Speaker, Tags, Turn};
use crate::web::frame::Frame;

/// How many empty rows follow the filled ones.
const BLANK_ROWS: usize = 2;

/// A text area's content as it was typed. If that is a stored text but for its line ends, it is that text.
pub fn typed<'a>(sent: &str, stored: impl IntoIterator<Item = &'a String>) -> String {
    let plain = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let sent = plain(sent);
    stored.into_iter().find(|text| text.contains('\r') && plain(text) == sent).cloned().unwrap_or(sent)
}

/// The turns that are not blank.
pub fn turns_in(form: &Fields, stored: &[Turn]) -> Result<Vec<Turn>> {
    let rows = form.words::<Speaker>("speaker")?.into_iter().zip(form.all("turn"));
    let turn = |(role, text)| Turn { role, text: typed(text, stored.iter().map(|turn| &turn.text)) };
    Ok(rows.filter(|(_, text)| !text.trim().is_empty()).map(turn).collect())
}

/// The turns as they were sent or stored, and blank rows for more, with the speakers taking turns.
pub fn turn_rows(frame: &Frame, stored: &[Turn]) -> Vec<Turn> {
    let sent = frame.sent.as_ref().filter(|sent| sent.ticked("speaker")).and_then(|sent| turns_in(sent, stored).ok());
    let mut rows = sent.unwrap_or_else(|| stored.to_vec());
    for _ in 0..BLANK_ROWS + usize::from(rows.is_empty()) {
        let follows_seeker = rows.last().is_some_and(|last| last.role == Speaker::Seeker);
        rows.push(Turn {
            role: if follows_seeker { Speaker::Supporter } else { Speaker::Seeker },
            text: String::new(),
        });
    }
    rows
}

pub fn sequel_in(form: &Fields, stored: &Sequel) -> Sequel {
    let filled = |name| form.all(name).filter(|text| !text.trim().is_empty()).map(|text| typed(text, stored.texts()));
    Sequel { script: filled("script").collect(), persona: filled("persona").next() }
}

pub struct SequelRows {
    pub is_set: bool,
    /// With blank rows for more.
    pub script: Vec<String>,
    pub persona: String,
}

pub fn sequel_rows(frame: &Frame, stored: &Sequel) -> SequelRows {
    let sequel = frame.sent.as_ref().map_or_else(|| stored.clone(), |sent| sequel_in(sent, stored));
    SequelRows {
        is_set: !sequel.is_empty(),
        script: [sequel.script, vec![String::new(); BLANK_ROWS + 1]].concat(),
        persona: sequel.persona.unwrap_or_default(),
    }
}

fn sent_tag_rows(form: &Fields) -> Vec<(String, String)> {
    let rows = form
        .all("tag_name")
        .zip(form.all("tag_value"))
        .map(|(tag, value)| (tag.trim().to_owned(), value.trim().to_owned()));
    rows.filter(|(tag, value)| !(tag.is_empty() && value.is_empty())).collect()
}

/// The tags that have a value. Clearing the value of one that was `shown` takes it off.
pub fn tags_in(form: &Fields, shown: &Tags) -> Result<Tags> {
    let mut tags = Tags::new();
    for (tag, value) in sent_tag_rows(form) {
        if value.is_empty() && !shown.contains_key(&tag) {
            invalid!("The tag {} has no value. Give it one, such as `yes`, or clear its name.", quoted(&tag));
        }
        if !value.is_empty() && tags.insert(tag.clone(), value).is_some() {
            invalid!(
                "The tag {} is in two rows. A dialogue has one value of a tag, so clear one of them.",
                quoted(&tag)
            );
        }
    }
    Ok(tags)
}

pub fn tag_rows(frame: &Frame, stored: &Tags) -> Vec<(String, String)> {
    let sent = frame.sent.as_ref().filter(|sent| sent.all("tag_name").next().is_some());
    let rows = sent.map_or_else(|| Vec::from_iter(stored.clone()), sent_tag_rows);
    [rows, vec![Default::default(); BLANK_ROWS]].concat()
}
