//! What a column can hold, as `--map` and the mapping screen spell it.

use std::fmt;
use std::str::FromStr;

use crate::base::prose::{either, quoted};
use crate::study::check_name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    Ignore,
    Dialogue,
    Item,
    /// A conversation or a prompt. Several such columns are joined.
    Conversation,
    /// Who says a row's utterance, or each line of its conversation.
    Speaker,
    Utterance,
    /// An utterance's place in its conversation, or which of the supporter's turns a row is about.
    Turn,
    Reply,
    ReplyId,
    System,
    /// The person who wrote the row's reply.
    Writer,
    /// This system's reply, in a table with a column a system.
    ReplyBy(String),
    ReplyA,
    ReplyB,
    SystemA,
    SystemB,
    Tag,
    /// The seeker's later messages. Several such columns follow one another, by their numbers.
    Script,
    Persona,
    Checklist,
    Source,
    Licence,
    VariantOf,
    ItemRole,
    Expected,
    ExpectedOf(String),
    Feedback,
    Judge,
    Rater,
    Group,
    Question,
    Answer,
    Strength,
    /// The answer to this question, in a table with a column a question.
    AnswerTo(String),
    /// Has a 1 where this option was chosen, in a table with a column an option. It is spelled `QUESTION.OPTION`.
    Ticks(String),
    /// This rater's or judge's answer, in a table with a column for each of them.
    AnswerBy(String),
    StrengthOf(String),
    ShownFirst,
    AnswerAFirst,
    AnswerBFirst,
    /// One of the columns that have a 1 under the answer that was given.
    WinsA,
    WinsB,
    WinsTie,
    /// An object of answers, all about this system's reply.
    AnswersOn(String),
    /// An object of answers, all by this judge or rater.
    AnswersBy(String),
    /// Says of some rows that they were rejected, or were only a preview.
    Status,
}

/// A role that takes no name.
struct PlainRole {
    role: ColumnRole,
    /// How `--map` spells it.
    word: &'static str,
    /// What the mapping screen calls it.
    label: &'static str,
}

const PLAIN: &[PlainRole] = &[
    PlainRole { role: ColumnRole::Ignore, word: "ignore", label: "Not imported" },
    PlainRole { role: ColumnRole::Dialogue, word: "dialogue", label: "Dialogue's id" },
    PlainRole { role: ColumnRole::Item, word: "item", label: "Item's id" },
    PlainRole { role: ColumnRole::Conversation, word: "conversation", label: "Conversation or prompt" },
    PlainRole { role: ColumnRole::Reply, word: "reply", label: "Reply" },
    PlainRole { role: ColumnRole::ReplyId, word: "reply_id", label: "Reply's id" },
    PlainRole { role: ColumnRole::System, word: "system", label: "System that wrote the reply" },
    PlainRole { role: ColumnRole::Writer, word: "writer", label: "Person who wrote the reply" },
    PlainRole { role: ColumnRole::ReplyA, word: "reply_a", label: "Reply a of a pair" },
    PlainRole { role: ColumnRole::ReplyB, word: "reply_b", label: "Reply b of a pair" },
    PlainRole { role: ColumnRole::SystemA, word: "system_a", label: "System that wrote reply a" },
    PlainRole { role: ColumnRole::SystemB, word: "system_b", label: "System that wrote reply b" },
    PlainRole { role: ColumnRole::Tag, word: "tag", label: "Tag" },
    PlainRole { role: ColumnRole::Utterance, word: "utterance", label: "One utterance of a conversation" },
    PlainRole { role: ColumnRole::Speaker, word: "speaker", label: "Who speaks" },
    PlainRole { role: ColumnRole::Turn, word: "turn", label: "Turn's number" },
    PlainRole { role: ColumnRole::Script, word: "script", label: "Script: the seeker's later messages" },
    PlainRole { role: ColumnRole::Persona, word: "persona", label: "Persona for a simulated seeker" },
    PlainRole { role: ColumnRole::Checklist, word: "checklist", label: "Checklist" },
    PlainRole { role: ColumnRole::Source, word: "source", label: "Source" },
    PlainRole { role: ColumnRole::Licence, word: "licence", label: "Licence" },
    PlainRole { role: ColumnRole::VariantOf, word: "variant_of", label: "Dialogue that it is a variant of" },
    PlainRole { role: ColumnRole::ItemRole, word: "role", label: "Item's role, such as gold" },
    PlainRole { role: ColumnRole::Expected, word: "expected", label: "Expected answer" },
    PlainRole { role: ColumnRole::Feedback, word: "feedback", label: "Feedback on a practice item" },
    PlainRole { role: ColumnRole::Judge, word: "judge", label: "Judge's name" },
    PlainRole { role: ColumnRole::Rater, word: "rater", label: "Rater's name" },
    PlainRole { role: ColumnRole::Group, word: "group", label: "Rater's group" },
    PlainRole { role: ColumnRole::Question, word: "question", label: "Question's id" },
    PlainRole { role: ColumnRole::Answer, word: "answer", label: "Answer" },
    PlainRole { role: ColumnRole::Strength, word: "strength", label: "Answer's strength" },
    PlainRole { role: ColumnRole::ShownFirst, word: "shown_first", label: "Reply that was shown first" },
    PlainRole { role: ColumnRole::AnswerAFirst, word: "answer_a_first", label: "Answer when a was shown first" },
    PlainRole { role: ColumnRole::AnswerBFirst, word: "answer_b_first", label: "Answer when b was shown first" },
    PlainRole { role: ColumnRole::WinsA, word: "wins_a", label: "1 if reply a won" },
    PlainRole { role: ColumnRole::WinsB, word: "wins_b", label: "1 if reply b won" },
    PlainRole { role: ColumnRole::WinsTie, word: "wins_tie", label: "1 for a tie" },
    PlainRole { role: ColumnRole::Status, word: "status", label: "Status, such as rejected" },
];

impl ColumnRole {
    pub fn plain() -> impl Iterator<Item = Self> {
        PLAIN.iter().map(|plain| plain.role.clone())
    }

    pub fn label(&self) -> String {
        match self {
            Self::ReplyBy(_) => "Replies, all by one system:".into(),
            Self::AnswersOn(_) => "Answers, all about one system:".into(),
            Self::AnswersBy(_) => "Answers, all given by:".into(),
            Self::ExpectedOf(question) => format!("Expected answer to {question}"),
            Self::AnswerTo(question) => format!("Answer to {question}"),
            Self::Ticks(option) => format!("1 if {option} was chosen"),
            Self::AnswerBy(_) => "Answer, given by:".into(),
            Self::StrengthOf(question) => format!("Strength of {question}"),
            _ => PLAIN.iter().filter(|plain| plain.role == *self).map(|plain| plain.label).collect(),
        }
    }

    /// Whether it is part of an answer, and so nothing to an import of items.
    pub fn is_of_labels(&self) -> bool {
        use ColumnRole::*;
        matches!(self, Judge | Rater | Group | Question | Answer | Strength | AnswerTo(_) | StrengthOf(_))
            || matches!(self, ShownFirst | AnswerAFirst | AnswerBFirst | WinsA | WinsB | WinsTie | Status)
            || matches!(self, Ticks(_) | AnswerBy(_))
            || self.groups_answers()
    }

    /// Whether it is nothing to an import of answers.
    pub fn is_of_items(&self) -> bool {
        use ColumnRole::*;
        matches!(self, ReplyBy(_) | Tag | Checklist | Source | Licence | Utterance | VariantOf | Writer)
            || matches!(self, ItemRole | Expected | ExpectedOf(_) | Feedback | Script | Persona)
    }

    pub fn groups_answers(&self) -> bool {
        matches!(self, Self::AnswersOn(_) | Self::AnswersBy(_))
    }

    pub fn is_reply(&self) -> bool {
        matches!(self, Self::Reply | Self::ReplyBy(_) | Self::ReplyA | Self::ReplyB)
    }

    /// Whether several columns of a file may have it.
    pub fn may_repeat(&self) -> bool {
        matches!(self, Self::Ignore | Self::Tag | Self::Conversation | Self::ReplyBy(_) | Self::Status | Self::Script)
    }

    /// Whether its cell is one plain value, so that a list or an object around that value means nothing.
    pub fn takes_one_value(&self) -> bool {
        use ColumnRole::*;
        let has_parts = matches!(self, Ignore | Conversation | Speaker | Checklist | Expected | Script);
        !(has_parts || self.is_reply() || self.groups_answers())
    }

    /// The name that the user types beside it, if it takes one.
    pub fn typed_name(&self) -> Option<&str> {
        match self {
            Self::ReplyBy(name) | Self::AnswersOn(name) | Self::AnswersBy(name) | Self::AnswerBy(name) => Some(name),
            _ => None,
        }
    }
}

impl fmt::Display for ColumnRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReplyBy(system) => write!(f, "reply:{system}"),
            Self::AnswersOn(system) => write!(f, "answers_on:{system}"),
            Self::AnswersBy(name) => write!(f, "answers_by:{name}"),
            Self::ExpectedOf(question) => write!(f, "expected:{question}"),
            Self::AnswerTo(question) => write!(f, "answer:{question}"),
            Self::Ticks(option) => write!(f, "option:{option}"),
            Self::AnswerBy(name) => write!(f, "answer_by:{name}"),
            Self::StrengthOf(question) => write!(f, "strength:{question}"),
            _ => PLAIN.iter().filter(|plain| plain.role == *self).try_for_each(|plain| f.write_str(plain.word)),
        }
    }
}

impl FromStr for ColumnRole {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, name) = match text.split_once(':') {
            Some((word, name)) => (word, Some(name.trim())),
            None => (text, None),
        };
        if let Some(name) = name {
            check_name(name).map_err(|why| format!("The name in {}: {why}", quoted(text)))?;
        }
        let found = match (word.trim().to_lowercase().as_str(), name.map(String::from)) {
            ("reply", Some(system)) => Some(Self::ReplyBy(system)),
            ("answer", Some(question)) => Some(Self::AnswerTo(question)),
            ("strength", Some(question)) => Some(Self::StrengthOf(question)),
            ("expected", Some(question)) => Some(Self::ExpectedOf(question)),
            ("answers_on", Some(system)) => Some(Self::AnswersOn(system)),
            ("answers_by", Some(name)) => Some(Self::AnswersBy(name)),
            ("answer_by", Some(name)) => Some(Self::AnswerBy(name)),
            ("option", Some(option)) if option.contains('.') => Some(Self::Ticks(option)),
            ("id", None) => Some(Self::Dialogue),
            ("prompt", None) => Some(Self::Conversation),
            (word, None) => PLAIN.iter().find(|plain| plain.word == word).map(|plain| plain.role.clone()),
            _ => None,
        };
        found.ok_or_else(|| {
            let named = [
                "reply:SYSTEM",
                "answer:QUESTION",
                "strength:QUESTION",
                "expected:QUESTION",
                "answers_on:SYSTEM",
                "answers_by:NAME",
                "answer_by:NAME",
                "option:QUESTION.OPTION",
            ];
            let all = either(PLAIN.iter().map(|plain| plain.word).chain(named));
            format!("{} is not something a column can hold. Use {all}.", quoted(text))
        })
    }
}
