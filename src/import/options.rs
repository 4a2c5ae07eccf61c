//! What the user says about their files, where a guess is wrong or there are two readings.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::str::FromStr;

use encoding_rs::Encoding;

use super::limits;
use super::read::{ColumnRole, column_key};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{number, quoted};
use crate::db::ids::UploadId;
use crate::study::{SystemKind, Tags, check_name, tags};

/// After which of the seeker's turns a conversation is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CutRule {
    /// The last. Where the supporter's next turn is kept as a reply, the last that has one.
    Last,
    /// One in the body of the conversation, drawn by the study's seed.
    Random,
    Turn(NonZeroUsize),
}

impl CutRule {
    /// The turn, as a methods section names it.
    pub(super) fn in_words(self) -> String {
        match self {
            Self::Last => "the seeker’s last turn".into(),
            Self::Random => "a seeker’s turn that was drawn at random, away from greetings and goodbyes".into(),
            Self::Turn(turn) => format!("the seeker’s turn {turn}"),
        }
    }
}

impl FromStr for CutRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "last" => Ok(Self::Last),
            "random" => Ok(Self::Random),
            turn => turn.parse().map(Self::Turn).map_err(|_| {
                format!(
                    "{} is no place to cut. Use `last`, `random`, or the number of a seeker's turn, from 1.",
                    quoted(text)
                )
            }),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dry_run: bool,
    /// Store the good rows even though others have problems.
    pub skip_bad_rows: bool,
    /// The user says that the rated items were drawn at random from the study's.
    pub random_sample: bool,
    pub sheet: Option<String>,
    pub(super) encoding: Option<&'static Encoding>,
    /// What the user says that each column holds, by column key.
    pub(super) roles: BTreeMap<String, ColumnRole>,
    /// How the files spell an answer, in lower case, and what that stands for.
    pub(super) answers: BTreeMap<String, String>,
    pub(super) system: Option<String>,
    pub(super) by: Option<String>,
    pub cut: Option<CutRule>,
    /// The supporter's turn after the cut does not become a reply.
    pub without_next_turn: bool,
    /// The reply is all that follows the cut, up to the supporter's last turn.
    pub whole_conversation: bool,
    /// How many dialogues to draw.
    pub(super) sample: Option<usize>,
    /// What every dialogue is tagged with.
    pub(super) tags: Tags,
    /// The kinds that the user gives to systems, where the files have those.
    pub kinds: BTreeMap<String, SystemKind>,
    /// Systems that the user says are people. Each must be in the files, or in the study.
    pub people: Vec<String>,
    /// What the list of imports and the audit log add, if the records are from no file of the user's.
    pub origin: Option<String>,
    /// Where the files wait. The import uses them up, and discarding them calls it off.
    pub upload: Option<UploadId>,
    /// The replies are from a writing study, and get their share of a sample even if that is full.
    pub(super) written: bool,
}

impl Options {
    pub fn map(&mut self, column: &str, role: &str) -> Result<()> {
        self.roles.insert(column_key(column), role.parse().map_err(Error::Invalid)?);
        Ok(())
    }

    pub(super) fn cut_rule(&self) -> Option<CutRule> {
        let at_the_start = self.whole_conversation.then_some(CutRule::Turn(NonZeroUsize::MIN));
        self.cut.or(self.without_next_turn.then_some(CutRule::Last)).or(at_the_start)
    }

    /// Whether it has a choice that only an import of items can follow.
    pub(super) fn shapes_items(&self) -> bool {
        self.cut_rule().is_some() || self.sample.is_some() || !self.tags.is_empty() || !self.people.is_empty()
    }

    pub fn set_sample(&mut self, size: &str) -> Result<()> {
        self.sample = size.trim().parse().ok().filter(|size| (1..=limits::SAMPLED_DIALOGUES).contains(size));
        if self.sample.is_none() {
            invalid!("The sample is {}. Use 1 to {} dialogues.", quoted(size), number(limits::SAMPLED_DIALOGUES));
        }
        Ok(())
    }

    /// Takes `TAG=VALUE`.
    pub fn add_tag(&mut self, text: &str) -> Result<()> {
        let Some((tag, value)) = text.split_once('=') else {
            invalid!("The tag {} has no value. Write it as `turn_type=adversarial`.", quoted(text));
        };
        tags::check(&column_key(tag), Some(value))?;
        // As a column of that name would be.
        self.tags.insert(column_key(tag), value.trim().to_owned());
        Ok(())
    }

    /// An empty `meaning` is no answer.
    pub fn read_answer_as(&mut self, spelling: &str, meaning: &str) {
        self.answers.insert(spelling_key(spelling), meaning.trim().to_owned());
    }

    pub fn set_encoding(&mut self, label: &str) -> Result<()> {
        self.encoding = Encoding::for_label_no_replacement(label.as_bytes());
        if self.encoding.is_none() {
            invalid!("{} is not an encoding. Use one such as `utf-8`, `windows-1252` or `gbk`.", quoted(label));
        }
        Ok(())
    }

    /// The system that wrote the replies, in rows that name none.
    pub fn set_system(&mut self, name: &str) -> Result<()> {
        self.system = Some(checked("system", name)?);
        Ok(())
    }

    /// The judge or rater who gave the answers, in files that name none.
    pub fn set_by(&mut self, name: &str) -> Result<()> {
        self.by = Some(checked("judge or rater", name)?);
        Ok(())
    }
}

fn checked(what: &str, name: &str) -> Result<String> {
    check_name(name).map_err(|why| Error::Invalid(format!("The {what}: {why}")))?;
    Ok(name.trim().to_owned())
}

/// `Left ` and `left` are one spelling, and so are `2.0` and `2`.
pub(super) fn spelling_key(spelling: &str) -> String {
    let word = spelling.trim().to_lowercase();
    word.strip_suffix(".0").filter(|whole| whole.parse::<i32>().is_ok()).map_or_else(|| word.clone(), String::from)
}
