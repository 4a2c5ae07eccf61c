//! Where a conversation from a file ends for raters, and what becomes of the supporter's next turn.

use std::mem;

use super::Context;
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::count;
use crate::import::options::CutRule;
use crate::import::records::{Entry, ReplyRecord};
use crate::import::small_talk::{is_small_talk, takes_leave};
use crate::study::cuts::{self, Cut};
use crate::study::{Continuation, Turn, sampling};

/// A conversation that is yet to be cut, with what its file says about it.
pub struct Uncut<'a> {
    pub place: &'a Place,
    /// The column that holds it.
    pub field: &'a str,
    /// The system and id that the supporter's next turn would have as a reply, if anything says whose it is.
    pub supporter: Option<ReplyRecord>,
}

impl Uncut<'_> {
    pub fn problem(&self, why: impl Into<String>) -> Problem {
        self.place.problem(self.field, why)
    }

    pub fn no_system_named(&self) -> Problem {
        let why = "The file does not say who wrote this reply. Name the system (`--system NAME`), or map a column to \
                   `system`.";
        self.place.blocker(self.field, why)
    }

    /// With no rule, the supporter's last turn is the reply. `is_expected` says that turns after it are no surprise.
    pub fn at_last_answer(self, entry: &mut Entry, is_expected: bool, warnings: &mut Problems) -> Result<(), Problem> {
        let turns = &entry.record.turns;
        let Some(place) = cuts::last_answer(turns) else { return Ok(()) };
        let turns_after = turns.len() - place - cuts::answer_at(turns, place).len();
        let why = match self.supporter {
            None if turns_after == 0 => return Err(self.no_system_named()),
            Some(_) if place == 0 => {
                return Err(self.problem("No seeker's turn comes before the reply. Add one, or remove the row."));
            }
            None => "Every turn is read as the conversation. To rate the supporter's last turn as a reply, name its \
                     system (`--system NAME`)."
                .to_owned(),
            Some(_) => {
                format!(
                    "The supporter's last turn is the reply, which leaves out {} after it.",
                    count(turns_after, "turn")
                )
            }
        };
        if turns_after > 0 && !is_expected {
            warnings.warn(self.problem(why));
        }
        if let Some(supporter) = self.supporter {
            apply(entry, place, Some(supporter));
        }
        Ok(())
    }

    /// Cuts by the user's rule. Returns false, with a warning, for a conversation that has no such place.
    pub fn by_rule(
        mut self,
        entry: &mut Entry,
        rule: CutRule,
        context: &Context,
        warnings: &mut Problems,
    ) -> Result<bool, Problem> {
        let record = &entry.record;
        let has_replies = !record.replies.is_empty();
        let is_whole = context.options.whole_conversation && !context.options.without_next_turn;
        if record.turns.is_empty() || (is_whole && has_replies && context.options.cut.is_none()) {
            return Ok(true);
        }
        let is_taken = |supporter: &ReplyRecord| record.replies.iter().any(|reply| reply.name() == supporter.name());
        let supporter = self.supporter.take().filter(|own| !context.options.without_next_turn && !is_taken(own));
        let places = cuts::places(&record.turns);
        let is_answered = |place: &&usize| **place < record.turns.len();
        let chosen = match rule {
            CutRule::Last if supporter.is_some() && !has_replies => {
                places.iter().rfind(is_answered).or(places.last()).copied()
            }
            CutRule::Last => places.last().copied(),
            CutRule::Turn(turn) => places.get(turn.get() - 1).copied(),
            CutRule::Random => {
                let body = in_the_body(&record.turns, &places);
                let draw = sampling::draw(context.seed, "cut", &record.id);
                draw.checked_rem(body.len() as u64).map(|n| body[n as usize])
            }
        };
        if has_replies && chosen != places.last().copied() {
            return Err(self.place.blocker(
                self.field,
                "The row has replies, which answer the seeker's last turn and no other. Leave the conversation uncut, \
                 or map the replies to `ignore`.",
            ));
        }
        let Some(place) = chosen else {
            warnings.warn(self.problem(match rule {
                CutRule::Last => "The conversation is left out, as the seeker never speaks.".to_owned(),
                CutRule::Turn(turn) => format!("The conversation is left out, as the seeker has no turn {turn}."),
                CutRule::Random => "The conversation is left out, as no answered turn is more than small talk.".into(),
            }));
            return Ok(false);
        };
        if let Some(last) = cuts::last_answer(&record.turns).filter(|&last| is_whole && last >= place) {
            let supporter = supporter.ok_or_else(|| self.no_system_named())?;
            let end = last + cuts::answer_at(&record.turns, last).len();
            if end < record.turns.len() {
                warnings.warn(self.problem("What the seeker said after the supporter's last turn is left out."));
            }
            let turns = &mut entry.record.turns;
            turns.truncate(end);
            entry.record.replies.push(supporter.saying(Continuation::of(turns.split_off(place))));
            return Ok(true);
        }
        if supporter.is_none() && !has_replies && place < record.turns.len() && !context.options.without_next_turn {
            let why =
                "The supporter's next turn is left out. To keep it as a reply, name its system (`--system NAME`).";
            warnings.warn(self.problem(why));
        }
        apply(entry, place, supporter);
        Ok(true)
    }
}

fn apply(entry: &mut Entry, place: usize, supporter: Option<ReplyRecord>) {
    let Cut { turns, reply, later_turns } = Cut::at(mem::take(&mut entry.record.turns), place, supporter.is_some());
    entry.record.turns = turns;
    entry.later_turns = later_turns;
    if let Some((supporter, text)) = supporter.zip(reply) {
        entry.next_turn = Some(entry.record.replies.len());
        entry.record.replies.push(supporter.saying(Continuation::Text(text)));
    }
}

/// The places after which the supporter answers something that the seeker has to say. Of those, the ones outside the
/// first fifth and the last quarter of the conversation are taken, if there are any.
fn in_the_body(messages: &[Turn], places: &[usize]) -> Vec<usize> {
    let has_substance = |&place: &usize| {
        let said = cuts::joined(cuts::said_before(messages, place));
        let answer = cuts::joined(cuts::answer_at(messages, place));
        [said, answer].iter().all(|text| !is_small_talk(text) && !takes_leave(text))
    };
    let middle = &places[places.len().div_ceil(5).min(places.len())..];
    let middle = &middle[..middle.len().saturating_sub(places.len().div_ceil(4))];
    let of = |places: &[usize]| places.iter().copied().filter(has_substance).collect::<Vec<_>>();
    Some(of(middle)).filter(|body| !body.is_empty()).unwrap_or_else(|| of(places))
}
