//! Rough guesses at how long rating takes.

use crate::base::prose::count;

const WORDS_A_MINUTE: f64 = 220.0;
const SECONDS_A_QUESTION: f64 = 4.0;
/// To think of a reply and type it, once the conversation is read.
pub const SECONDS_A_REPLY: f64 = 90.0;
pub const CHARACTERS_A_WORD: f64 = 5.7;

/// The time that it takes to read so many words and answer so many questions.
pub fn rating_seconds(words: f64, questions: f64) -> f64 {
    words * 60.0 / WORDS_A_MINUTE + questions * SECONDS_A_QUESTION
}

/// Such as `2.5 rater-hours`, or `12 rater-minutes`.
pub fn in_words(rater_hours: f64) -> String {
    if rater_hours >= 1.0 {
        format!("{rater_hours:.1} rater-hours")
    } else {
        count((rater_hours * 60.0).ceil(), "rater-minute")
    }
}
