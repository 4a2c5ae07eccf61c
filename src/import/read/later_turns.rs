//! Questions of several turns, as MT-Bench has them. Its judgments are about the first reply alone, or about the
//! conversation up to a later turn, so each of those is a dialogue of its own.

use super::datasets::DatasetFormat;
use super::layout::MappedRow;
use super::reply_cells::judged_turn;
use super::roles::ColumnRole;
use crate::base::problems::{Problem, Problems};
use crate::import::records::{DialogueRecord, Entry};
use crate::study::continuation::MOST_ROUNDS;
use crate::study::{Continuation, Speaker};

/// Stands between a question's id and the number of a turn, in the id of the dialogue whose replies go up to that turn.
pub const THREADS_SUFFIX: &str = "-turns1-";

/// The id that the row gives its dialogue. A later turn has the earlier ones as its history.
pub fn dialogue_id(row: MappedRow<'_>) -> Result<Option<String>, Problem> {
    let Some(id) = row.name(&ColumnRole::Dialogue)? else { return Ok(None) };
    Ok(Some(match judged_turn(row) {
        Some(turn) if turn > 1 => format!("{id}-turn{turn}"),
        _ => id.to_owned(),
    }))
}

/// For a row about a later turn, its question's id and that of the dialogue whose replies are threads up to that turn.
pub fn threads_id(row: MappedRow<'_>) -> Result<Option<(&str, String)>, Problem> {
    let turn = judged_turn(row).filter(|&turn| turn > 1);
    Ok(row.name(&ColumnRole::Dialogue)?.zip(turn).map(|(id, turn)| (id, format!("{id}{THREADS_SUFFIX}{turn}"))))
}

/// An entry for each turn of a FastChat question or answer. Any other is returned as it is.
pub fn split(row: MappedRow<'_>, entry: Entry, warnings: &mut Problems) -> Vec<Entry> {
    let record = &entry.record;
    let up_to = |turn: usize| match turn {
        1 => record.clone(),
        _ => DialogueRecord {
            id: format!("{}{THREADS_SUFFIX}{turn}", record.id),
            variant_of: Some(record.id.clone()),
            ..record.clone()
        },
    };
    let is_question = row.layout.dataset == DatasetFormat::FastChatQuestions
        && record.replies.is_empty()
        && record.turns.len() > 1
        && record.turns.iter().all(|turn| turn.role == Speaker::Seeker);
    let answers = record.replies.first().and_then(|reply| reply.turns.as_ref());
    let answers = answers.filter(|turns| turns.iter().all(|turn| turn.role == Speaker::Supporter));
    let entries: Vec<Entry> = match answers {
        Some(answers) if record.check(row.place()).is_ok() => (1..=answers.len())
            .map(|turn| {
                let mut record = up_to(turn);
                let said = answers[..turn].to_vec();
                let said = if turn == 1 { Continuation::of(said) } else { Continuation::Thread(said) };
                record.replies = vec![record.replies.remove(0).saying(said)];
                Entry { record, answers_script: turn > 1, ..Entry::default() }
            })
            .collect(),
        None if is_question && record.turns.len() <= MOST_ROUNDS.into() => (1..=record.turns.len())
            .map(|turn| {
                let script = record.turns[1..turn].iter().map(|turn| turn.text.clone()).collect();
                let record = DialogueRecord { turns: record.turns[..1].to_vec(), script, ..up_to(turn) };
                Entry { record, ..Entry::default() }
            })
            .collect(),
        _ => return vec![entry],
    };
    let why = format!(
        "This has several turns. The dialogue `ID` is the first alone, and `ID{THREADS_SUFFIX}2` is the conversation up to the second."
    );
    warnings.warn(row.place().problem("turns", why));
    entries
}
