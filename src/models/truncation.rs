//! Noticing a server that cuts a long prompt and answers as if it had read all of it, as Ollama does.
//!
//! Tokenisers differ too much to tell that from one count. So a long prompt is sent once more with a few words put in
//! front: a server that reads everything then reports more tokens, and one that cuts does not.

use std::cell::Cell;

use super::Message;

const ADDED_WORDS: &str = "Please read this. ";
/// A prompt under both of these fits any usual context.
const SHORT: Size = Size { bytes: 8000, tokens: 2000 };

#[derive(Clone, Copy)]
pub struct Size {
    bytes: usize,
    /// As the server reports them.
    pub tokens: u32,
}

/// The largest prompts that a server is known to read whole. Only a larger one needs the second request.
pub struct ReadWhole(Cell<Size>);

impl ReadWhole {
    pub fn new() -> Self {
        Self(Cell::new(SHORT))
    }

    /// The prompt's size, if it needs to be tested. A server that counts nothing cannot be.
    pub fn doubts(&self, messages: &[Message], reported: Option<u32>) -> Option<Size> {
        let bytes = messages.iter().map(|message| message.content.len()).sum();
        let size = Size { bytes, tokens: reported.filter(|&tokens| tokens > 0)? };
        let known = self.0.get();
        (size.bytes > known.bytes || size.tokens > known.tokens).then_some(size)
    }

    /// Whether a prompt was read whole, given the tokens of its [`lengthened`] copy.
    pub fn settle(&self, size: Size, lengthened_tokens: u32) -> bool {
        let is_whole = lengthened_tokens > size.tokens;
        if is_whole {
            self.0.update(|known| Size { bytes: known.bytes.max(size.bytes), tokens: known.tokens.max(size.tokens) });
        }
        is_whole
    }
}

/// The messages with a few more words in the one that a server drops first: the earliest after the system's.
pub fn lengthened(messages: &[Message]) -> Vec<Message> {
    let mut messages = messages.to_vec();
    if let Some(first) = messages.iter_mut().find(|message| message.role != "system") {
        first.content.insert_str(0, ADDED_WORDS);
    }
    messages
}
