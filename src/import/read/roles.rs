//! What a column can hold, as `--map` and the mapping screen spell it.

use std::fmt;
use std::str::FromStr;

use crate::base::prose::{either, quoted};
use crate::import::records::check_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Ignore,
    Dialogue,
    Item,
    Conversation,
    Reply,
    ReplyId,
    System,
    /// This system's reply, in a table with a column a system.
    ReplyBy(String),
    ReplyA,
    ReplyB,
    SystemA,
    SystemB,
    Tag,
    Checklist,
    Source,
    Licence,
    Judge,
    Rater,
    Group,
    Question,
    Answer,
    Strength,
    /// For this question, in a table with a column a question.
    AnswerTo(String),
    StrengthOf(String),
    ShownFirst,
    AnswerAFirst,
    AnswerBFirst,
}

/// Each role that takes no name: its word, and what the mapping screen calls it.
const PLAIN: &[(Role, &str, &str)] = &[
    (Role::Ignore, "ignore", "Not imported"),
    (Role::Dialogue, "dialogue", "Dialogue's id"),
    (Role::Item, "item", "Item's id"),
    (Role::Conversation, "conversation", "Conversation or prompt"),
    (Role::Reply, "reply", "Reply"),
    (Role::ReplyId, "reply_id", "Reply's id"),
    (Role::System, "system", "System that wrote the reply"),
    (Role::ReplyA, "reply_a", "Reply a of a pair"),
    (Role::ReplyB, "reply_b", "Reply b of a pair"),
    (Role::SystemA, "system_a", "System that wrote reply a"),
    (Role::SystemB, "system_b", "System that wrote reply b"),
    (Role::Tag, "tag", "Tag"),
    (Role::Checklist, "checklist", "Checklist"),
    (Role::Source, "source", "Source"),
    (Role::Licence, "licence", "Licence"),
    (Role::Judge, "judge", "Judge's name"),
    (Role::Rater, "rater", "Rater's name"),
    (Role::Group, "group", "Rater's group"),
    (Role::Question, "question", "Question's id"),
    (Role::Answer, "answer", "Answer"),
    (Role::Strength, "strength", "Answer's strength"),
    (Role::ShownFirst, "shown_first", "Reply that was shown first"),
    (Role::AnswerAFirst, "answer_a_first", "Answer when a was shown first"),
    (Role::AnswerBFirst, "answer_b_first", "Answer when b was shown first"),
];

impl Role {
    pub fn plain() -> impl Iterator<Item = Self> {
        PLAIN.iter().map(|(role, ..)| role.clone())
    }

    pub fn label(&self) -> String {
        match self {
            Self::ReplyBy(_) => "Replies, all by one system:".into(),
            Self::AnswerTo(question) => format!("Answer to {question}"),
            Self::StrengthOf(question) => format!("Strength of {question}"),
            _ => PLAIN.iter().filter(|(role, ..)| role == self).map(|(.., label)| *label).collect(),
        }
    }

    /// Whether it is part of an answer, and so nothing to an import of items.
    pub fn is_of_labels(&self) -> bool {
        use Role::*;
        matches!(self, Judge | Rater | Group | Question | Answer | Strength | AnswerTo(_) | StrengthOf(_))
            || matches!(self, ShownFirst | AnswerAFirst | AnswerBFirst)
    }

    /// Whether it is nothing to an import of answers.
    pub fn is_of_items(&self) -> bool {
        matches!(self, Self::ReplyBy(_) | Self::Tag | Self::Checklist | Self::Source | Self::Licence)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReplyBy(system) => write!(f, "reply:{system}"),
            Self::AnswerTo(question) => write!(f, "answer:{question}"),
            Self::StrengthOf(question) => write!(f, "strength:{question}"),
            _ => PLAIN.iter().filter(|(role, ..)| role == self).try_for_each(|(_, word, _)| f.write_str(word)),
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, name) = text.split_once(':').map_or((text, None), |(word, name)| (word, Some(name.trim())));
        name.map_or(Ok(()), check_name).map_err(|why| format!("The name in {}: {why}", quoted(text)))?;
        let found = match (word.trim().to_lowercase().as_str(), name.map(String::from)) {
            ("reply", Some(system)) => Some(Self::ReplyBy(system)),
            ("answer", Some(question)) => Some(Self::AnswerTo(question)),
            ("strength", Some(question)) => Some(Self::StrengthOf(question)),
            ("id", None) => Some(Self::Dialogue),
            ("prompt", None) => Some(Self::Conversation),
            (word, None) => PLAIN.iter().find(|(_, known, _)| *known == word).map(|(role, ..)| role.clone()),
            _ => None,
        };
        found.ok_or_else(|| {
            let named = ["reply:SYSTEM", "answer:QUESTION", "strength:QUESTION"];
            let all = either(PLAIN.iter().map(|(_, word, _)| *word).chain(named));
            format!("{} is not something a column can hold. Use {all}.", quoted(text))
        })
    }
}
