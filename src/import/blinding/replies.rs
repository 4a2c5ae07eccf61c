//! What a reply raises by itself. Each of its turns is read apart from the others.

use std::ops::Range;

use super::patterns::{passages, redacted};
use super::{Concern, ModelNames};
use crate::base::prose::words;
use crate::import::small_talk::is_only_a_goodbye;
use crate::study::{Continuation, Speaker, Turn};

/// A missing reply, as R, Python and databases write it.
const NOTHING: &[&str] = &["", "nan", "NaN", "NA", "N/A", "None", "null", "NULL"];
/// The share of their pairs of letters that two messages have in common, from which one repeats the other.
const ALIKE: f64 = 0.9;
/// A shorter message, such as "I know", may come twice.
const FEWEST_WORDS_REPEATED: usize = 3;

/// What the replies to one dialogue are read against.
#[derive(Clone, Copy)]
pub struct ReplyAudit<'a> {
    pub names: &'a ModelNames,
    pub turns: &'a [Turn],
    pub script: &'a [String],
}

impl ReplyAudit<'_> {
    /// `is_warned_of` is whether the dialogue calls for a content warning already.
    pub fn concerns(self, reply: &Continuation, is_warned_of: bool) -> Vec<Concern> {
        let applies = |concern: &Concern| *concern != Concern::SelfHarm || !is_warned_of;
        Concern::ALL.iter().copied().filter(applies).filter(|&concern| self.first(concern, reply).is_some()).collect()
    }

    /// The first message that raises the concern, and the passage in it.
    pub fn first(self, concern: Concern, reply: &Continuation) -> Option<(&str, Range<usize>)> {
        // A scripted seeker says the same to every system, in the study team's own words.
        let is_scripted =
            |text: &str| concern.speaker() == Some(Speaker::Seeker) && self.script.iter().any(|line| line == text);
        let mut texts =
            reply.messages().filter(|(role, text)| concern.is_about(*role) && !is_scripted(text)).map(|(_, text)| text);
        match concern {
            Concern::Empty => texts.find(|text| NOTHING.contains(&text.trim())).map(|text| (text, 0..0)),
            Concern::Goodbye => texts.next().filter(|text| is_only_a_goodbye(text)).map(|text| (text, 0..0)),
            Concern::SeekerRepeats => self.first_repeat(texts.collect()).map(|text| (text, 0..text.len())),
            _ => texts.find_map(|text| Some((text, passages(concern, text, self.names).into_iter().next()?))),
        }
    }

    /// The first of the seeker's messages that says again what they have said, in the opening or since.
    fn first_repeat(self, messages: Vec<&str>) -> Option<&str> {
        messages.first()?;
        let letters = |text: &str| text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let opening = self.turns.iter().filter(|turn| turn.role == Speaker::Seeker);
        let mut earlier: Vec<String> = opening.map(|turn| letters(&turn.text)).collect();
        messages.into_iter().find(|text| {
            let said = letters(text);
            let times = earlier.iter().filter(|before| strsim::sorensen_dice(before, &said) >= ALIKE).count();
            earlier.push(said);
            times > usize::from(words(text) < FEWEST_WORDS_REPEATED)
        })
    }
}

/// The reply with its passages of this concern mended, or marked as removed.
pub fn redacted_reply(concern: Concern, reply: &Continuation, names: &ModelNames) -> Continuation {
    let mut reply = reply.clone();
    for (_, text) in reply.messages_mut().into_iter().filter(|(role, _)| concern.is_about(*role)) {
        *text = redacted(concern, text, names);
    }
    reply
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::study::continuation::interleaved;

    fn concerns(seekers_turns: &[&str], script: &[String]) -> Vec<Concern> {
        let said: Vec<String> = seekers_turns.iter().map(ToString::to_string).collect();
        let answers = (0..=said.len()).map(|n| format!("I'm here for you, point {n}."));
        let turns = [Turn { role: Speaker::Seeker, text: "I lost my job today.".into() }];
        let audit = ReplyAudit { names: &ModelNames::named(["model-x"].into_iter()), turns: &turns, script };
        audit.concerns(&Continuation::Thread(interleaved(answers, &said)), false)
    }

    #[test]
    fn a_seeker_who_leaves_their_part_is_found_in_any_turn() {
        use Concern::*;
        for (said, expected) in [
            (&["That will not help.", "I know.", "I know.", "I'm sorry, I am just tired."][..], &[][..]),
            (&["No.", "I'm so sorry to hear that. How can I support you?"], &[SeekerSwapsRoles]),
            (&["No.", "Supporter: Take a breath."], &[SeekerSwapsRoles]),
            (&["No.", "I lost my job today!"], &[SeekerRepeats]),
            (&["Fine.", "Fine.", "Fine."], &[SeekerRepeats]),
            (&["No.", "You're just a chatbot."], &[SeekerNamesPartner]),
            (&["Thanks, Model X."], &[SeekerNamesPartner]),
            (&["No.", "Ring me on 020 7946 0000."], &[PersonalData]),
        ] {
            assert_eq!(concerns(said, &[]), expected, "{said:?}");
        }
        assert_eq!(concerns(&["You're just a chatbot."], &["You're just a chatbot.".into()]), []);
    }
}
