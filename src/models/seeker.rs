//! The simulated seeker: a model that plays a dialogue's persona against each system.

use super::client::Request;
use super::completion::{CallOutcome, Completion};
use super::message::{self, Message};
use super::setup::{ModelRole, Setup};
use super::{Model, usual_prompt};
use crate::study::{Speaker, Turn};

/// How many turns the supporter has against a seeker that names no number.
pub const USUAL_TURNS: u16 = 4;
const PLACEHOLDER: &str = "PERSONA";
/// Many chat templates want the first message to be the user's.
const BEGINNING: &str = "(The chat begins. Write your first message.)";
const SILENCE: &str = "(no reply)";
/// A persona of fewer characters, such as "angry", may turn up in what the seeker says by chance.
const SHORTEST_RECITAL: usize = 40;

impl Model {
    /// How many turns the supporter has against this seeker.
    pub fn supporter_turns(&self) -> u16 {
        self.turns.unwrap_or(USUAL_TURNS)
    }

    fn seeker_prompt(&self, persona: &str) -> String {
        let prompt = self.with_word_limit(self.system_prompt.as_deref().unwrap_or(usual_prompt(ModelRole::Seeker)));
        format!("{prompt}\n\nThe person you play:\n{persona}").trim_start().into()
    }
}

pub(super) fn setup(seeker: &Model) -> Setup<'_> {
    let turns = [Turn { role: Speaker::Supporter, text: "TURN".into() }];
    let control = request(seeker, PLACEHOLDER, &turns);
    Setup { role: ModelRole::Seeker, model: seeker, prompt: seeker.seeker_prompt(PLACEHOLDER), control }
}

/// The seeker is given the persona and the conversation, and nothing of the system that it meets.
pub(super) fn request(seeker: &Model, persona: &str, turns: &[Turn]) -> Request {
    let mut spoken = message::of_turns(turns, Speaker::Seeker);
    spoken
        .iter_mut()
        .filter(|message| message.content.trim().is_empty())
        .for_each(|message| message.content = SILENCE.into());
    let beginning = turns.first().filter(|first| first.role == Speaker::Seeker).map(|_| Message::user(BEGINNING));
    let messages = Message::system(&seeker.seeker_prompt(persona)).into_iter().chain(beginning).chain(spoken).collect();
    Request { messages, stream: false, option: None }
}

/// A turn that is empty, or that would show the persona to the system and to raters, is of no use.
pub(super) fn outcome(said: &Completion, persona: &str) -> CallOutcome {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let persona = plain(persona);
    let text = plain(said.text());
    let is_useless = text.is_empty() || (persona.chars().count() >= SHORTEST_RECITAL && text.contains(&persona));
    said.shortfall.unwrap_or(if is_useless { CallOutcome::Unreadable } else { CallOutcome::Complete })
}
