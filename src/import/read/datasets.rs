//! The published formats that are recognised by their columns.

use super::table::Columns;

/// A published format whose columns need a rule of their own, or `Plain` for any other file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DatasetFormat {
    Arena,
    FastChat,
    FastChatQuestions,
    AlpacaEval,
    EsConv,
    Heart,
    Qualtrics,
    HeartBench,
    ShareGpt,
    Chat,
    Plain,
}

/// Each format with the keys that a file of it has. The first that fits is taken.
const TELLING_KEYS: &[(DatasetFormat, &[&str])] = &[
    (DatasetFormat::Arena, &["conversation_a", "conversation_b"]),
    (DatasetFormat::FastChat, &["g1_winner", "g2_winner"]),
    (DatasetFormat::AlpacaEval, &["instruction", "output_1", "output_2", "annotator", "preference"]),
    (DatasetFormat::EsConv, &["dialog", "emotion_type", "problem_type"]),
    (DatasetFormat::Heart, &["dialogue_history", "prev_speakers"]),
    (DatasetFormat::Heart, &["dialogue_history", "vanilla_completion"]),
    (DatasetFormat::HeartBench, &["dialogue", "rubric"]),
    (DatasetFormat::FastChatQuestions, &["question_id", "turns"]),
    (DatasetFormat::Qualtrics, &["status", "responseid"]),
    (DatasetFormat::ShareGpt, &["conversations"]),
    (DatasetFormat::Chat, &["messages"]),
];

impl DatasetFormat {
    pub fn of(columns: &Columns) -> Self {
        let has_all = |keys: &[&str]| keys.iter().all(|key| columns.find(key).is_some());
        TELLING_KEYS.iter().find(|(_, keys)| has_all(keys)).map_or(Self::Plain, |(format, _)| *format)
    }

    /// The systems whose replies people wrote, though their names do not say so.
    pub fn people(self) -> &'static [&'static str] {
        if self == Self::Heart { &["vanilla"] } else { &[] }
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Arena => Some("Chatbot Arena battles"),
            Self::FastChat => Some("FastChat pair judgments"),
            Self::AlpacaEval => Some("AlpacaEval annotations"),
            Self::FastChatQuestions => Some("FastChat questions"),
            Self::EsConv => Some("ESConv"),
            Self::Heart => Some("HEART"),
            Self::Qualtrics => Some("Qualtrics responses"),
            Self::HeartBench => Some("HeartBench"),
            Self::ShareGpt => Some("ShareGPT"),
            Self::Chat => Some("chat messages"),
            Self::Plain => None,
        }
    }
}
