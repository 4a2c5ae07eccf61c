//! What files are read into. A dialogue's record is also a line of an exported `items.jsonl`.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::limits;
use crate::base::problems::{Place, Problem};
use crate::base::prose::{number, quoted};
use crate::study::continuation::check_thread;
use crate::study::{Continuation, Criterion, ItemRole, Sequel, Side, Tags, Turn, check_name};

/// A record with the place it was read from, or what is wrong at that place.
pub type Read<T> = Result<(Place, T), Problem>;

/// An answer's key, by question id, spelled as in a ratings file.
pub type Expected = BTreeMap<String, Value>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DialogueRecord {
    pub id: String,
    /// The id of the dialogue that this one was made from. The two count as one in every interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant_of: Option<String>,
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shareable: Option<bool>,
    /// A release or a purge took the texts out. Its items take answers from files, but are not served.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    #[serde(default)]
    pub turns: Vec<Turn>,
    /// These two are its [`Sequel`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub script: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checklist: Vec<Criterion>,
    #[serde(default)]
    pub replies: Vec<ReplyRecord>,
    /// The dialogue's items. `None` leaves them to the study's pairing rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pairs: Option<Vec<PairRecord>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplyRecord {
    pub id: Option<String>,
    pub system: String,
    /// It has one of these two, which are its [`Continuation`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<Vec<Turn>>,
    /// The simulated seeker who wrote the seeker's turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seeker: Option<String>,
    /// Who wrote it, if a person did. An account or a Prolific id of that name is given no item of the dialogue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writer: Option<String>,
    /// It shows a sign of not being that person's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub marked: bool,
    /// A release or a purge took its text out, so it is never served. It is retired, unless a listed live item holds it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    /// These describe the reply's item, in a study of single replies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<ItemRole>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance: Option<f64>,
}

impl ReplyRecord {
    pub fn by(system: &str) -> Self {
        Self { system: system.to_owned(), ..Self::default() }
    }

    pub fn saying(self, continuation: Continuation) -> Self {
        match continuation {
            Continuation::Text(text) => Self { text: Some(text), turns: None, ..self },
            Continuation::Thread(turns) => Self { text: None, turns: Some(turns), ..self },
        }
    }

    pub fn continuation(&self) -> Continuation {
        self.turns.clone().map_or_else(|| Continuation::Text(self.text.clone().unwrap_or_default()), Continuation::of)
    }

    pub fn texts(&self) -> impl Iterator<Item = &String> {
        self.text.iter().chain(self.turns.iter().flatten().map(|turn| &turn.text))
    }

    /// Gives the key that is wrong, and why.
    fn check_continuation(&self) -> Result<(), (&'static str, String)> {
        match (&self.text, &self.turns) {
            (Some(_), None) => Ok(()),
            (None, Some(turns)) => check_thread(turns).map_err(|why| ("turns", why)),
            (None, None) => Err(("text", "The reply has no `text`. Give it that, or its `turns`.".into())),
            (Some(_), Some(_)) => Err(("turns", "A reply has `text` or `turns`, not both. Remove one.".into())),
        }
    }

    /// Whether it says anything about its item.
    pub fn describes_its_item(&self) -> bool {
        self.role.is_some()
            || self.expected.is_some()
            || self.feedback.is_some()
            || self.batch.is_some()
            || self.chance.is_some()
    }

    pub fn name(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.system)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PairRecord {
    pub id: Option<String>,
    /// Left out in a study of dialogues alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub a: Option<String>,
    /// Left out in a study of single replies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub b: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<ItemRole>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<Expected>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    /// Whether people are spared this item. `None` leaves it to the study's `human_sample`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judges_only: Option<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
    /// `None` leaves it to the import. A null says that it is not known.
    #[serde(default, deserialize_with = "stated", skip_serializing_if = "Option::is_none")]
    pub batch: Option<Option<i32>>,
    /// The chance that it had of being drawn for people.
    pub chance: Option<f64>,
    /// Whether it takes one rating alone. `None` leaves it to the study's `overlap_share`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rated_once: Option<bool>,
}

fn stated<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Option<i32>>, D::Error> {
    Option::deserialize(value).map(Some)
}

/// A dialogue's record, with what only the reader knows of it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub record: DialogueRecord,
    /// Whether its pair may be a known item the other way round, as its file's answers go by the row.
    pub either_order: bool,
    /// Which of its replies is the supporter's own next turn.
    pub next_turn: Option<usize>,
    /// What was said after that reply or, if there is none, after the cut.
    pub later_turns: Vec<Turn>,
    /// Its replies hold the supporter's turns alone, which answer the script of the dialogue that the study has.
    pub answers_script: bool,
}

/// A row of a table of tags. An empty cell gives no tag.
#[derive(Debug, Default)]
pub struct TagRecord {
    pub dialogue: String,
    pub tags: Tags,
}

/// A row's answers by one rater or judge, still as the file spells them.
#[derive(Clone, Debug)]
pub struct LabelRecord {
    pub subject: Subject,
    /// The rater's or the judge's name.
    pub by: String,
    /// The rater's group. Empty if the file does not say.
    pub group: String,
    pub shown_first: Option<Side>,
    pub answers: Vec<Given>,
}

/// How a row says which item it is about.
#[derive(Clone, Debug)]
pub struct Subject {
    /// An item's id or a dialogue's, and which of the two to try first.
    pub name: String,
    pub is_item: bool,
    /// For a row about a later turn, the id of the dialogue whose replies are the threads up to that turn.
    pub threads_name: Option<String>,
    /// The row's own `a` and `b`, or its one reply, if it names them.
    pub authors: Vec<Author>,
    /// The column that holds the name, for messages.
    pub field: String,
}

#[derive(Clone, Debug)]
pub struct Author {
    /// A reply's id, or its system.
    pub name: String,
    pub text_sha256: Option<Vec<u8>>,
}

impl Author {
    pub fn with_text(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text_sha256: Some(Sha256::digest(text).to_vec()) }
    }
}

#[derive(Clone, Debug)]
pub struct Given {
    /// The question's id. `None` is the study's first preference question.
    pub question: Option<String>,
    pub answer: String,
    pub strength: String,
    /// The column that holds the answer, for messages.
    pub column: String,
}

impl DialogueRecord {
    pub fn sequel(&self) -> Sequel {
        Sequel { script: self.script.clone(), persona: self.persona.clone() }
    }

    /// The checks that need nothing but the record.
    pub fn check(&self, place: &Place) -> Result<(), Problem> {
        let named = |field: String, name: &str| check_name(name).map_err(|why| place.problem(field, why));
        named("id".into(), &self.id)?;
        self.variant_of.as_deref().map_or(Ok(()), |original| named("variant_of".into(), original))?;
        if self.turns.len() > limits::TURNS {
            let why = format!("A dialogue can have {} turns. Shorten or split it.", number(limits::TURNS));
            return Err(place.problem("turns", why));
        }
        self.sequel().check().map_err(|(key, why)| place.problem(key, why))?;
        let mut seen = HashSet::new();
        for (n, reply) in self.replies.iter().enumerate() {
            reply.check_continuation().map_err(|(key, why)| place.problem(format!("replies[{n}].{key}"), why))?;
            reply.seeker.as_deref().map_or(Ok(()), |seeker| named(format!("replies[{n}].seeker"), seeker))?;
            named(format!("replies[{n}].system"), &reply.system)?;
            named(format!("replies[{n}].id"), reply.name())?;
            reply.writer.as_deref().map_or(Ok(()), |writer| named(format!("replies[{n}].writer"), writer))?;
            if !seen.insert(reply.name()) {
                let why = format!(
                    "Two replies have the id {}. Give each reply of a system its own `id`.",
                    quoted(reply.name())
                );
                return Err(place.problem(format!("replies[{n}].id"), why));
            }
        }
        for (n, pair) in self.pairs.iter().flatten().enumerate() {
            pair.id.as_deref().map_or(Ok(()), |id| named(format!("pairs[{n}].id"), id))?;
        }
        let mut seen = HashSet::new();
        for (n, criterion) in self.checklist.iter().enumerate() {
            let field = format!("checklist[{n}]");
            let id = criterion.id.as_str();
            named(format!("{field}.id"), id)?;
            let reserved = ["none", "unparsed"].contains(&id.to_lowercase().as_str());
            if !seen.insert(id) || id.contains(';') || id != id.trim() || reserved {
                let why = "Give each criterion its own id, with no `;`, and other than `none` and `unparsed`.";
                return Err(place.problem(format!("{field}.id"), why));
            }
            let weighted = criterion.capability.is_some() && criterion.weight.is_some_and(|w| w.abs() <= 1e6);
            if !criterion.veto && !weighted {
                return Err(
                    place.problem(field, "Give the criterion a `capability` and a `weight`, or `\"veto\": true`.")
                );
            }
        }
        Ok(())
    }
}
