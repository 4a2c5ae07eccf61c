//! The writer's form: one text, and the counts that its script adds.

use crate::base::fields::Fields;
use crate::base::prose::counted_words;
use crate::study::kinds::form::{Fault, LONGEST_TEXT};
use crate::study::writing::WritingRules;
use crate::study::{Answer, Answers};
use crate::tasks::form::{Faults, MarkedAnswers};

/// The name of the box, and of the answer under which its text is stored.
pub const REPLY: &str = "reply";
const LARGEST_COUNT: u32 = 1_000_000;

/// The characters that were not typed.
#[derive(Clone, Copy)]
pub struct Insertions {
    pub pasted: i32,
    pub unkeyed: i32,
}

pub fn read(rules: WritingRules, form: &Fields) -> Result<MarkedAnswers, Faults> {
    let text = form.text(REPLY).trim().to_owned();
    if let Some(fault) = fault_in(rules, &text) {
        return Err(Faults::from([(REPLY.into(), fault)]));
    }
    // A fault in a count must not cost the writer their reply.
    let count = |name| form.get(name).parse::<u32>().ok().map(|count| count.min(LARGEST_COUNT).cast_signed());
    Ok(MarkedAnswers {
        answers: Answers::from([(REPLY.into(), Answer::in_words(text))]),
        correct: None,
        insertions: count("pasted").zip(count("unkeyed")).map(|(pasted, unkeyed)| Insertions { pasted, unkeyed }),
    })
}

fn fault_in(rules: WritingRules, text: &str) -> Option<Fault> {
    let words = counted_words(text);
    if text.contains('\0') {
        Some(Fault::Nul)
    } else if words < rules.min_words.into() || rules.max_words.is_some_and(|most| words > most.into()) {
        Some(Fault::Words(words))
    } else {
        (text.chars().count() > LONGEST_TEXT).then_some(Fault::TooLong)
    }
}

pub fn fields_of(answers: &Answers) -> Fields {
    Fields(answers.get(REPLY).and_then(Answer::words).map(|text| (REPLY.into(), text.into())).into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_counts_words_and_chinese_characters_but_no_punctuation() {
        for (text, words) in
            [("I'm so - sorry…\nok?", 4), ("我在听，你说吧。", 6), ("试试app吧 2 次", 6), (" ❤️ ... ", 0)]
        {
            assert_eq!(counted_words(text), words, "{text}");
        }
        let rules = WritingRules { min_words: 2, max_words: Some(3), block_paste: false };
        let refused = ["a", "a b", "a b c", "a b c d"].map(|text| fault_in(rules, text).is_some());
        assert_eq!(refused, [true, false, false, true]);
    }
}
