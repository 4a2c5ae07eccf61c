//! How a dialogue goes on: what a reply holds, and who plays the seeker against a model.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Speaker, Turn, cuts};

/// The most messages in a thread. The rating page's grid has a row for each.
pub const MOST_MESSAGES: usize = 199;
/// The most turns of the supporter in a thread that models write.
pub const MOST_ROUNDS: u16 = 50;

/// What a reply holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Continuation {
    /// The supporter's next turn.
    Text(String),
    /// Several of the supporter's turns, with the seeker's between them.
    Thread(Vec<Turn>),
}

/// The messages that one side sends in a row.
pub struct ShownTurn<'a> {
    pub role: Speaker,
    /// Which of the supporter's turns it is or leads to, from 1.
    pub number: usize,
    pub messages: Vec<&'a str>,
}

impl Continuation {
    /// Messages of the supporter alone are one turn, a line each.
    pub fn of(messages: Vec<Turn>) -> Self {
        match messages.iter().any(|message| message.role == Speaker::Seeker) {
            true => Self::Thread(messages),
            false => Self::Text(cuts::joined(&messages)),
        }
    }

    pub fn thread(&self) -> Option<&[Turn]> {
        match self {
            Self::Text(_) => None,
            Self::Thread(messages) => Some(messages),
        }
    }

    pub fn messages(&self) -> impl Iterator<Item = (Speaker, &str)> {
        let (only, thread) = match self {
            Self::Text(text) => (Some((Speaker::Supporter, text.as_str())), &[][..]),
            Self::Thread(messages) => (None, &messages[..]),
        };
        only.into_iter().chain(thread.iter().map(|message| (message.role, message.text.as_str())))
    }

    pub fn messages_mut(&mut self) -> Vec<(Speaker, &mut String)> {
        match self {
            Self::Text(text) => vec![(Speaker::Supporter, text)],
            Self::Thread(messages) => messages.iter_mut().map(|message| (message.role, &mut message.text)).collect(),
        }
    }

    /// Every message, with a blank line between two. It is the column `text`.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => text.into(),
            Self::Thread(_) => self.messages().map(|(_, text)| text).collect::<Vec<_>>().join("\n\n").into(),
        }
    }

    /// The same for a reader, with the speakers of a thread.
    pub fn transcript(&self) -> String {
        let Some(thread) = self.thread() else { return self.text().into_owned() };
        thread.iter().map(|message| format!("{}: {}", message.role, message.text)).collect::<Vec<_>>().join("\n\n")
    }

    pub fn shown_turns(&self) -> Vec<ShownTurn<'_>> {
        let messages: Vec<(Speaker, &str)> = self.messages().collect();
        let turns = messages.chunk_by(|one, next| one.0 == next.0).enumerate().map(|(place, turn)| ShownTurn {
            role: turn[0].0,
            number: place.div_ceil(2) + 1,
            messages: turn.iter().map(|(_, text)| *text).collect(),
        });
        turns.collect()
    }
}

/// Says what is wrong with these messages as a reply.
pub fn check_thread(messages: &[Turn]) -> Result<(), String> {
    let is_supporters = |message: Option<&Turn>| message.is_some_and(|message| message.role == Speaker::Supporter);
    if !is_supporters(messages.first()) || !is_supporters(messages.last()) {
        return Err("A reply's turns begin and end with the supporter's. Put the seeker's opening in the dialogue, \
                    and leave out what the seeker said last."
            .into());
    }
    if messages.len() > MOST_MESSAGES {
        return Err(format!("A reply can have {MOST_MESSAGES} messages. Shorten it, or cut the conversation later."));
    }
    Ok(())
}

/// The supporter's turns, with one of the seeker's messages between each two.
pub fn interleaved(answers: impl IntoIterator<Item = String>, script: &[String]) -> Vec<Turn> {
    let mut messages = Vec::new();
    for (n, text) in answers.into_iter().enumerate() {
        messages.push(Turn { role: Speaker::Supporter, text });
        messages.extend(script.get(n).map(|text| Turn { role: Speaker::Seeker, text: text.clone() }));
    }
    messages
}

/// Who plays the seeker after a model's first reply. With neither key, the model writes that turn alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sequel {
    /// The seeker's later messages, the same for every system.
    pub script: Vec<String>,
    /// Whom a simulated seeker plays. No system, rater or judge is shown it.
    pub persona: Option<String>,
}

impl Sequel {
    pub fn is_empty(&self) -> bool {
        self.script.is_empty() && self.persona.is_none()
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.script.iter().chain(&self.persona)
    }

    /// Gives the key that is wrong, and why.
    pub fn check(&self) -> Result<(), (&'static str, String)> {
        let is_blank = |text: &String| text.trim().is_empty();
        if !self.script.is_empty() && self.persona.is_some() {
            Err(("persona", "A dialogue has a script or a persona, not both. Remove one.".into()))
        } else if self.persona.as_ref().is_some_and(is_blank) {
            Err(("persona", "The persona is empty. Describe the seeker, or leave it out.".into()))
        } else if self.script.iter().any(is_blank) {
            Err(("script", "A message of the script is empty. Write it, or remove it.".into()))
        } else if self.script.len() >= MOST_ROUNDS.into() {
            Err(("script", format!("A script can have {} messages. Shorten it.", MOST_ROUNDS - 1)))
        } else {
            Ok(())
        }
    }
}
