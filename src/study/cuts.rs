//! Cutting a conversation after a seeker's turn. Messages in a row from one side count as one turn.

use super::{Speaker, Turn};

/// A conversation in its three parts.
#[derive(Debug, PartialEq)]
pub struct Cut {
    /// What raters read.
    pub turns: Vec<Turn>,
    /// The supporter's next turn, if that is taken as a reply.
    pub reply: Option<String>,
    pub later_turns: Vec<Turn>,
}

/// Where each of the seeker's turns ends, as the number of messages before that place.
pub fn places(messages: &[Turn]) -> Vec<usize> {
    let ends_a_turn = |&end: &usize| {
        messages[end - 1].role == Speaker::Seeker && messages.get(end).is_none_or(|next| next.role != Speaker::Seeker)
    };
    (1..=messages.len()).filter(ends_a_turn).collect()
}

/// The messages that the seeker sends in a row up to this place.
pub fn said_before(messages: &[Turn], place: usize) -> &[Turn] {
    let length = messages[..place].iter().rev().take_while(|message| message.role == Speaker::Seeker).count();
    &messages[place - length..place]
}

/// The messages that the supporter sends in a row from this place on.
pub fn answer_at(messages: &[Turn], place: usize) -> &[Turn] {
    let length = messages[place..].iter().take_while(|message| message.role == Speaker::Supporter).count();
    &messages[place..place + length]
}

/// Where the supporter's last turn starts.
pub fn last_answer(messages: &[Turn]) -> Option<usize> {
    let last = messages.iter().rposition(|message| message.role == Speaker::Supporter)?;
    Some(messages[..last].iter().rposition(|message| message.role == Speaker::Seeker).map_or(0, |seeker| seeker + 1))
}

/// Messages as one text, a line each.
pub fn joined(messages: &[Turn]) -> String {
    messages.iter().map(|message| message.text.as_str()).collect::<Vec<_>>().join("\n")
}

impl Cut {
    pub fn at(mut messages: Vec<Turn>, place: usize, takes_reply: bool) -> Self {
        let answer = if takes_reply { answer_at(&messages, place) } else { &[] };
        let reply = (!answer.is_empty()).then(|| joined(answer));
        let later_turns = messages.split_off(place + answer.len());
        messages.truncate(place);
        Self { turns: messages, reply, later_turns }
    }

    /// The conversation in one piece again, with the reply as one message.
    pub fn whole(self) -> Vec<Turn> {
        let reply = self.reply.map(|text| Turn { role: Speaker::Supporter, text });
        self.turns.into_iter().chain(reply).chain(self.later_turns).collect()
    }
}
