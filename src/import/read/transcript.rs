//! A conversation as text, with labels such as `Seeker:`.

use std::ops::Range;

use crate::study::{Speaker, Turn};

const SEEKERS: &str = "seeker user human client patient speaker usr prompter help-seeker 用户 来访者 求助者";
const SUPPORTERS: &str = "supporter assistant gpt chatgpt model bot ai listener sys therapist counselor counsellor \
    helper 助手 咨询师 支持者";
/// Instructions to a model, which would give it away.
const INSTRUCTIONS: &[&str] = &["system", "developer"];

pub fn speaker(label: &str) -> Option<Speaker> {
    let among = |list: &str| list.split(' ').any(|word| word.eq_ignore_ascii_case(label));
    if among(SEEKERS) {
        Some(Speaker::Seeker)
    } else if among(SUPPORTERS) {
        Some(Speaker::Supporter)
    } else {
        None
    }
}

pub fn is_instruction(label: &str) -> bool {
    INSTRUCTIONS.iter().any(|word| word.eq_ignore_ascii_case(label))
}

/// Whether the text starts with a speaker's label.
pub fn is_labelled(text: &str) -> bool {
    speaker_labels(text).first().is_some_and(|label| text[..label.start].trim().is_empty())
}

/// A label in a transcript, such as `Seeker:`. Its positions are in bytes.
struct SpeakerLabel {
    start: usize,
    /// Where the label ends and the words start.
    end: usize,
    /// Who speaks, or `None` for a system prompt.
    speaker: Option<Speaker>,
}

fn speaker_labels(text: &str) -> Vec<SpeakerLabel> {
    let is_one_line = !text.trim().contains('\n');
    let colons = text.match_indices([':', '：']);
    let mut labels: Vec<SpeakerLabel> =
        colons.filter_map(|(at, colon)| label_before(text, at..at + colon.len(), is_one_line)).collect();
    labels.dedup_by(|next, kept| next.start < kept.end);
    labels
}

/// The label that this colon ends, if it ends one.
fn label_before(text: &str, colon: Range<usize>, is_one_line: bool) -> Option<SpeakerLabel> {
    // As in `**Seeker:**`, `[Seeker]:` and `Seeker :`.
    let through_word = text[..colon.start].trim_end_matches(['*', ']', ' ', '\u{a0}']);
    let letters = through_word.char_indices().rev().take(16).take_while(|(_, c)| c.is_alphabetic() || *c == '-');
    let (word_start, _) = letters.last()?;
    let (before_word, word) = through_word.split_at(word_start);
    let before_label = before_word.trim_end_matches(['*', '[']);
    let before_spaces = before_label.trim_end_matches([' ', '\t']);
    let starts_line = before_spaces.trim_end().is_empty() || before_spaces.ends_with('\n');
    // Within a line, `my therapist: …` is a sentence and `Therapist: …` is a turn.
    let starts_turn_within_line = before_spaces.len() < before_label.len()
        && word.starts_with(|c: char| !c.is_lowercase())
        && (is_one_line || ["Seeker", "Supporter"].contains(&word));
    let speaker = speaker(word);
    let is_label = match speaker {
        Some(_) => starts_line || starts_turn_within_line,
        None => starts_line && is_instruction(word),
    };
    let bold_ends_after_colon =
        before_word.ends_with("**") && !text[..colon.start].ends_with("**") && text[colon.end..].starts_with("**");
    let end = if bold_ends_after_colon { colon.end + 2 } else { colon.end };
    is_label.then_some(SpeakerLabel { start: before_label.len(), end, speaker })
}

/// Whether a text starts, and two of its lines start, with a name such as `Person A:` or `[Seeker]`.
pub fn has_strange_speakers(text: &str) -> bool {
    let named = |line: &str| {
        let name = line.trim_start().split_once([':', '：', ']']).map_or("", |(name, _)| name);
        (1..=20).contains(&name.len()) && name.split(' ').count() <= 2
    };
    let mut lines = text.trim_start().lines();
    lines.next().is_some_and(named) && lines.any(named)
}

/// The turns of a transcript. Text with no speaker's label at its start is one prompt.
pub fn turns(text: &str) -> Result<Vec<Turn>, String> {
    let labels = speaker_labels(text);
    let speaks = |who| labels.iter().any(|label| label.speaker == Some(who));
    let opens = labels.first().is_some_and(|label| text[..label.start].trim().is_empty());
    if !opens && speaks(Speaker::Seeker) && speaks(Speaker::Supporter) {
        return Err(
            "This transcript starts with text that has no speaker. Put `Seeker:` before it, or remove it.".into()
        );
    }
    if !opens || labels.iter().all(|label| label.speaker.is_none()) {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        return Ok(vec![Turn { role: Speaker::Seeker, text: text.to_owned() }]);
    }
    let ends = labels.iter().skip(1).map(|label| label.start).chain([text.len()]);
    let turn = |(label, end): (&SpeakerLabel, usize)| {
        Some(Turn { role: label.speaker?, text: text[label.end..end].trim().to_owned() })
    };
    Ok(labels.iter().zip(ends).filter_map(turn).collect())
}
