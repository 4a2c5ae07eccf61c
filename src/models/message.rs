//! The messages of a chat request.

use serde::{Deserialize, Serialize};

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
