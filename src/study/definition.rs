//! What a study asks and how it runs: the content of its study file.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::writing::{Writing, WritingRules};
use super::{ItemShape, Pairing, Question, tags};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, nearest, percent, quoted};
use crate::base::word_enum::word_enum;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    pub slug: String,
    pub title: String,
    pub ratings_per_item: u16,
    /// The share of the people's items that get that many ratings. The rest get one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overlap_share: Option<f64>,
    /// The rule that makes items of replies. `None` is `all` for pairs, and `single` otherwise.
    pub pairing: Option<Pairing>,
    pub human_sample: Option<u32>,
    /// The share of the dialogues that people rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub human_dialogues: Option<f64>,
    /// Scores by system are hidden until the study closes. A file that does not say leaves it as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hide_scores: Option<bool>,
    /// The seed of the sampling of pairs. It is drawn at creation unless the file gives it.
    pub seed: Option<u32>,
    pub shareable: bool,
    /// The data are made up, and every page says so.
    pub synthetic: bool,
    /// The judges whose answers are combined. `None` is every judge.
    pub ensemble: Option<Vec<String>>,
    pub lease_minutes: u16,
    pub alt_test_epsilon: f64,
    /// The days after the study's closing at which its links to people are destroyed.
    pub retention_days: Option<u16>,
    pub max_items_per_rater: Option<u16>,
    /// A rater gets at most one item of each dialogue.
    pub once_per_dialogue: bool,
    /// The shares of a rater's items that are gold and attention items, where the study has any.
    pub gold_rate: f64,
    pub attention_rate: f64,
    pub qualification_pass_mark: f64,
    /// The most that one item adds to a rater's active time.
    pub active_seconds_per_item: u16,
    pub break_minutes: u16,
    /// Replies are shown as Markdown.
    pub markdown: bool,
    pub instructions: String,
    /// The warning and the support contacts, in Markdown. Raters get a general text in place of one that is empty.
    pub content_warning: String,
    pub support: String,
    pub consent: Option<ConsentText>,
    /// Its participants write replies for another study.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writing: Option<Writing>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub systems: BTreeMap<String, SystemEntry>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub judges: BTreeMap<String, JudgeEntry>,
    /// What raters may opt out of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<OptOutTopic>,
    pub questions: Vec<Question>,
}

impl Default for Definition {
    fn default() -> Self {
        Self {
            slug: String::new(),
            title: String::new(),
            ratings_per_item: 3,
            pairing: None,
            overlap_share: None,
            human_sample: None,
            human_dialogues: None,
            hide_scores: None,
            seed: None,
            shareable: false,
            synthetic: false,
            ensemble: None,
            lease_minutes: 30,
            alt_test_epsilon: 0.2,
            retention_days: None,
            max_items_per_rater: None,
            once_per_dialogue: false,
            gold_rate: 0.1,
            attention_rate: 0.05,
            qualification_pass_mark: 0.7,
            active_seconds_per_item: 300,
            break_minutes: 30,
            markdown: false,
            instructions: String::new(),
            content_warning: String::new(),
            support: String::new(),
            consent: None,
            writing: None,
            systems: BTreeMap::new(),
            judges: BTreeMap::new(),
            topics: Vec::new(),
            questions: Vec::new(),
        }
    }
}

/// What a study asks of its participants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    /// To answer the study's questions on items of this shape.
    Rate(ItemShape),
    /// To write a dialogue's next turn.
    Write(WritingRules),
}

impl Task {
    /// What one of its participants is called.
    pub fn person(self) -> &'static str {
        match self {
            Self::Rate(_) => "rater",
            Self::Write(_) => "writer",
        }
    }

    /// What a participant hands in.
    pub fn work(self) -> &'static str {
        match self {
            Self::Rate(_) => "rating",
            Self::Write(_) => "reply",
        }
    }

    pub fn works(self) -> &'static str {
        match self {
            Self::Rate(_) => "ratings",
            Self::Write(_) => "replies",
        }
    }

    /// The same, for the start of a sentence or a heading.
    pub fn people_title(self) -> &'static str {
        match self {
            Self::Rate(_) => "Raters",
            Self::Write(_) => "Writers",
        }
    }

    pub fn is_writing(self) -> bool {
        matches!(self, Self::Write(_))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConsentText {
    pub text: String,
    /// Raters who agreed to an earlier text are asked again before their next item.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_fresh_consent: bool,
}

/// The dialogues whose `tag` has this `value`. Raters see the label alone, and never on an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptOutTopic {
    pub label: String,
    pub tag: String,
    pub value: String,
}

impl OptOutTopic {
    /// What the tags of its dialogues contain.
    pub fn pattern(&self) -> serde_json::Value {
        serde_json::json!({ &self.tag: self.value })
    }
}

word_enum!(SystemKind { Human = "human", Model = "model" });

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SystemEntry {
    pub kind: Option<SystemKind>,
    pub family: Option<String>,
    pub latency_ms: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JudgeEntry {
    pub family: Option<String>,
    /// Systems that this judge is not asked about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skips: Vec<String>,
}

/// Refuses the two names that the report uses for its own sources.
pub fn check_judge_name(name: &str) -> Result<(), String> {
    if ["humans", "ensemble"].contains(&name.to_lowercase().as_str()) {
        return Err(format!("{} cannot be a judge's name, as the report uses it. Choose another.", quoted(name)));
    }
    Ok(())
}

impl Definition {
    pub fn task(&self) -> Task {
        if let Some(writing) = &self.writing {
            return Task::Write(writing.rules());
        }
        Task::Rate(self.shape_by_questions().or(self.pairing.as_ref().map(Pairing::makes)).unwrap_or(ItemShape::Single))
    }

    /// The shape that its questions call for. Choices and texts leave that to the pairing.
    pub fn shape_by_questions(&self) -> Option<ItemShape> {
        let needs = |shape, other| {
            self.questions.iter().map(|q| q.kind.name()).any(|kind| kind.suits(shape) && !kind.suits(other))
        };
        match (needs(ItemShape::Pair, ItemShape::Single), needs(ItemShape::Single, ItemShape::Pair)) {
            (true, _) => Some(ItemShape::Pair),
            (false, true) => Some(ItemShape::Single),
            (false, false) => None,
        }
    }

    /// A written reply stands alone.
    pub fn item_shape(&self) -> ItemShape {
        match self.task() {
            Task::Rate(shape) => shape,
            Task::Write(_) => ItemShape::Single,
        }
    }

    /// The ratings that an item takes, or the replies that a dialogue does.
    pub fn slots_per_item(&self) -> u16 {
        self.writing.as_ref().map_or(self.ratings_per_item, |writing| writing.replies_per_dialogue)
    }

    /// The ratings that so many items for people take.
    pub fn ratings_for(&self, items: u64) -> u64 {
        let overlapping = (items as f64 * self.overlap_share.unwrap_or(1.0)).round() as u64;
        items + overlapping * u64::from(self.ratings_per_item - 1)
    }

    /// How many ratings items take, such as `3 ratings an item`.
    pub fn ratings_in_words(&self) -> String {
        let ratings = count(self.ratings_per_item, "rating");
        match self.overlap_share.filter(|share| *share < 1.0 && self.ratings_per_item > 1) {
            Some(share) => format!("{ratings} for a random {} of items and one for the rest", percent(share)),
            None => format!("{ratings} an item"),
        }
    }

    /// Whether a dialogue's items, or those for people, are drawn from the replies that it has when it is paired.
    pub fn samples_pairs(&self) -> bool {
        self.human_sample.is_some() || matches!(self.pairing(), Pairing::Sample(_))
    }

    /// The pairing rule in force: the study's own, or the default for its items.
    pub fn pairing(&self) -> Pairing {
        self.pairing.clone().unwrap_or(match self.item_shape() {
            ItemShape::Pair => Pairing::All,
            ItemShape::Single => Pairing::Single,
            ItemShape::Dialogue => Pairing::Dialogue,
        })
    }

    /// The question with this id in any letter case, or a message that suggests the nearest.
    pub fn question_like(&self, id: &str) -> Result<&Question, String> {
        self.questions.iter().find(|q| q.id.eq_ignore_ascii_case(id)).ok_or_else(|| {
            let near = nearest(id, self.questions.iter().map(|q| q.id.as_str())).unwrap_or_default();
            format!("The study has no question {}. Did you mean `{near}`?", quoted(id))
        })
    }

    /// The place of the question that says which reply of a pair wins: the first preference, and one of the raters' if any is.
    pub fn deciding_question(&self) -> Option<usize> {
        let preferences =
            (0..self.questions.len()).filter(|&n| !self.questions[n].kind.name().suits(ItemShape::Single));
        preferences.min_by_key(|&n| self.questions[n].judges_only)
    }

    pub fn rater_questions(&self) -> impl Iterator<Item = &Question> {
        self.questions.iter().filter(|q| !q.judges_only)
    }

    /// The ids of the questions on which a check item can mark a rater.
    pub fn marked_questions(&self) -> Vec<String> {
        self.rater_questions().filter(|q| !q.is_text()).map(|q| q.id.clone()).collect()
    }

    /// The ids of the questions whose answers are somebody's own words.
    pub fn text_questions(&self) -> Vec<String> {
        self.questions.iter().filter(|q| q.is_text()).map(|q| q.id.clone()).collect()
    }

    /// Whether raters or judges are asked about each dialogue's checklist.
    pub fn asks_about_checklists(&self) -> bool {
        self.questions.iter().any(|question| question.kind.name().needs_checklist())
    }

    /// A tag and its value as a topic spells them, if they differ from it only in letter case or between their words.
    /// `Self harm = Yes` would otherwise be served to a rater who has opted out of `self_harm = yes`.
    pub fn spelled_as_a_topic(&self, tag: &str, value: &str) -> (String, String) {
        let of_tag = || self.topics.iter().filter(|topic| tags::are_alike(&topic.tag, tag));
        let same = of_tag().find(|topic| topic.tag == tag && topic.value == value);
        match (same.or_else(|| of_tag().find(|topic| tags::are_alike(&topic.value, value))), of_tag().next()) {
            (Some(topic), _) => (topic.tag.clone(), topic.value.clone()),
            (None, topic) => (topic.map_or(tag, |topic| &topic.tag).to_owned(), value.to_owned()),
        }
    }

    pub fn system_kind(&self, system: &str) -> SystemKind {
        let by_name = if system == "human" { SystemKind::Human } else { SystemKind::Model };
        self.systems.get(system).and_then(|entry| entry.kind).unwrap_or(by_name)
    }

    pub fn validate(&self) -> Result<()> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
        if self.slug.is_empty() || self.slug.len() > 64 || self.slug.starts_with('-') || !self.slug.chars().all(allowed)
        {
            invalid!(
                "`slug` is {}. Use 1 to 64 lower-case letters, digits, - and _, such as \"support-pilot\".",
                quoted(&self.slug)
            );
        }
        if self.title.trim().is_empty() || self.title.chars().count() > 200 {
            invalid!("`title` is empty or too long. Give one of up to 200 characters; raters see it.");
        }
        within("ratings_per_item", self.ratings_per_item, 1..=1000)?;
        within("lease_minutes", self.lease_minutes, 1..=10_080)?;
        within("alt_test_epsilon", self.alt_test_epsilon, 0.0..=1.0)?;
        within("retention_days", self.retention_days.unwrap_or(1), 1..=36_500)?;
        within("max_items_per_rater", self.max_items_per_rater.unwrap_or(1), 1..=u16::MAX)?;
        within("gold_rate", self.gold_rate, 0.0..=0.4)?;
        within("attention_rate", self.attention_rate, 0.0..=0.4)?;
        within("qualification_pass_mark", self.qualification_pass_mark, 0.0..=1.0)?;
        within("active_seconds_per_item", self.active_seconds_per_item, 1..=3600)?;
        within("break_minutes", self.break_minutes, 1..=600)?;
        if self
            .topics
            .iter()
            .any(|topic| [&topic.label, &topic.tag, &topic.value].iter().any(|text| text.trim().is_empty()))
        {
            invalid!("Each of `topics` needs a `label` for raters, and the `tag` and `value` of its dialogues.");
        }
        within("human_sample", self.human_sample.unwrap_or(1), 1..=1_000_000)?;
        within("overlap_share", self.overlap_share.unwrap_or(1.0), 0.0..=1.0)?;
        within("human_dialogues", self.human_dialogues.unwrap_or(1.0), 0.001..=1.0)?;
        for (name, system) in &self.systems {
            within(&format!("systems.{name}.latency_ms"), system.latency_ms.unwrap_or(1.0), 0.001..=1e9)?;
        }
        for name in self.judges.keys().chain(self.ensemble.iter().flatten()) {
            check_judge_name(name).map_err(Error::Invalid)?;
        }
        if self.consent.as_ref().is_some_and(|consent| consent.text.trim().is_empty()) {
            invalid!("`consent.text` is empty. Write what raters agree to.");
        }
        self.writing.as_ref().map_or_else(|| self.validate_questions(), |writing| writing.validate(self))
    }

    fn validate_questions(&self) -> Result<()> {
        let mut ids = HashSet::new();
        if let Some(twice) = self.questions.iter().find(|q| !ids.insert(q.id.to_lowercase())) {
            invalid!("Two questions have the id `{}`. Give each its own.", twice.id);
        }
        if self.rater_questions().all(Question::is_text) {
            invalid!(
                "The study gives raters nothing to rate. Use a preset such as \"heart\", or add a question \
                 that is neither text nor for judges only."
            );
        }
        let shape = self.item_shape();
        if let Some(misfit) = self.questions.iter().find(|question| !question.kind.name().suits(shape)) {
            invalid!(
                "`{}` is about one reply, but the study has a preference between two. A study rates pairs or \
                 single replies: make a second study for the other kind.",
                misfit.id
            );
        }
        match (shape, self.pairing().makes()) {
            (ItemShape::Dialogue, _) if self.human_sample.is_some() => {
                invalid!("A dialogue alone is one item, so `human_sample` has nothing to draw from. Remove it.")
            }
            (ItemShape::Pair, ItemShape::Pair) | (ItemShape::Single, ItemShape::Single) | (ItemShape::Dialogue, _) => {
                Ok(())
            }
            (_, ItemShape::Dialogue) => {
                invalid!(
                    "`pairing` is \"none\", but a question is about replies. Ask only choices and texts of a dialogue alone."
                )
            }
            (ItemShape::Pair, ItemShape::Single) => {
                invalid!("`pairing` is \"single\", but a preference needs two replies. Use \"all\".")
            }
            (ItemShape::Single, ItemShape::Pair) => {
                invalid!("`pairing` makes pairs, but no question is a preference. Use \"single\".")
            }
        }
    }
}

pub fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    if !range.contains(&value) {
        invalid!("`{key}` is {value}. Use a number from {} to {}.", range.start(), range.end());
    }
    Ok(())
}
