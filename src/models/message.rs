//! The messages of a chat request.

use serde::{Deserialize, Serialize};

use crate::study::{Speaker, Turn};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Message {
    /// `system`, `user` or `assistant`.
    pub role: String,
    pub content: String,
}

impl Message {
    /// The system message, unless it would be blank.
    pub fn system(content: &str) -> Option<Self> {
        (!content.trim().is_empty()).then(|| Self { role: "system".into(), content: content.into() })
    }

    pub fn user(content: impl Into<String>) -> Self {
        Self { role: "user".into(), content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: "assistant".into(), content: content.into() }
    }

    /// The messages one under another, each headed by its role.
    pub fn transcript(messages: &[Self]) -> String {
        let each = messages.iter().map(|message| format!("--- {} ---\n{}", message.role, message.content.trim_end()));
        each.collect::<Vec<_>>().join("\n\n")
    }
}

/// A conversation as a model gets it that speaks for `own`.
pub fn of_turns(turns: &[Turn], own: Speaker) -> Vec<Message> {
    // Many chat templates refuse two messages in a row from one side.
    let spoken = turns.chunk_by(|x, y| x.role == y.role).map(|turns| {
        let text = turns.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("\n\n");
        if turns[0].role == own { Message::assistant(text) } else { Message::user(text) }
    });
    spoken.collect()
}
