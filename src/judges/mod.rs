//! Model runs: asking judges for verdicts, and systems for replies.
