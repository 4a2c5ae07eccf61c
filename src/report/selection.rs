//! Which part of a study a report is about.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::data::{AnswerRow, Data};
use super::source::AnswerSource;
use crate::base::error::{Result, invalid};
use crate::base::prose::{nearest, quoted};
use crate::people::consent::Scope;
use crate::study::Tags;

/// The part of a study to report on. The default is the whole study.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Selection {
    /// Only the ratings of raters who agreed to this.
    pub scope: Option<Scope>,
    /// Only dialogues that have, for each of these tags, one of its values.
    pub tags: BTreeMap<String, BTreeSet<String>>,
    /// Only the ratings of this group of raters.
    pub group: Option<String>,
    pub compare: Option<Compare>,
    /// The question that the four answers are about. The default is the first that people answered.
    pub question: Option<String>,
    /// Whose scores lead, on the questions that it answered. The default is the people's.
    pub source: Option<AnswerSource>,
}

/// What to set side by side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Compare {
    Tag(String),
    RaterGroups,
}

impl Selection {
    pub fn has_every_rater(&self) -> bool {
        self.group.is_none() && self.scope.is_none_or(|scope| scope == Scope::TakePart)
    }

    /// Whether a dialogue with these tags is selected.
    pub fn has_tags(&self, tags: &Tags) -> bool {
        self.tags.iter().all(|(tag, values)| tags.get(tag).is_some_and(|value| values.contains(value)))
    }

    /// Narrows it by a condition written `TAG=VALUE`. If there is another `=`, the study's tags decide which it is part of.
    pub fn narrow(&mut self, condition: &str) -> Result<()> {
        let Some((tag, value)) = condition.split_once('=') else {
            invalid!("{} is no condition. Write TAG=VALUE, such as turn_type=adversarial.", quoted(condition));
        };
        self.tags.entry(tag.to_owned()).or_default().insert(value.to_owned());
        Ok(())
    }
}

/// What a study can be narrowed to.
#[derive(Clone)]
pub struct SelectionChoices {
    pub tags: BTreeMap<String, BTreeSet<String>>,
    pub groups: BTreeSet<String>,
    /// The people, each judge and the ensemble.
    pub sources: Vec<String>,
    questions: Vec<String>,
}

impl SelectionChoices {
    pub(super) fn new(data: &Data) -> Self {
        let mut tags = BTreeMap::<String, BTreeSet<String>>::new();
        for (tag, value) in data.dialogues.iter().flat_map(|dialogue| dialogue.tags.iter()) {
            tags.entry(tag.clone()).or_default().insert(value.clone());
        }
        let groups = data.raters.iter().map(|rater| rater.group.clone()).filter(|group| !group.is_empty());
        let mut sources = vec![AnswerSource::Humans.name().to_owned()];
        sources.extend(data.judges.iter().cloned());
        sources.extend((!data.ensemble().is_empty()).then(|| AnswerSource::Ensemble.name().to_owned()));
        let rated = data.definition.questions.iter().filter(|question| !question.is_text());
        Self { tags, groups: groups.collect(), sources, questions: rated.map(|question| question.id.clone()).collect() }
    }

    /// The selection in the study's own tags. A name that the study lacks is refused, as a mistyped one would otherwise
    /// give an empty report that looks like a finding.
    pub(super) fn resolve(&self, selection: Selection) -> Result<Selection> {
        let mut tags = BTreeMap::<String, BTreeSet<String>>::new();
        for (tag, value) in selection.tags.iter().flat_map(|(tag, values)| values.iter().map(move |value| (tag, value)))
        {
            let condition = format!("{tag}={value}");
            let readings = condition.match_indices('=').map(|(at, _)| (&condition[..at], &condition[at + 1..]));
            let readings = readings.filter_map(|(tag, value)| Some((tag, value, self.tags.get(tag)?.contains(value))));
            let best = readings.min_by_key(|(_, _, is_known)| !is_known);
            let (tag, value) = best.map_or((tag.as_str(), value.as_str()), |(tag, value, _)| (tag, value));
            tags.entry(tag.to_owned()).or_default().insert(value.to_owned());
        }
        let selection = Selection { tags, ..selection };
        self.check(&selection).and(Ok(selection))
    }

    fn check(&self, selection: &Selection) -> Result<()> {
        if let Some(question) = &selection.question {
            check_known("The study has no rated question", question, self.questions.iter())?;
        }
        if let Some(source) = &selection.source {
            check_known("No answer is from", source.name(), self.sources.iter())?;
        }
        let compared = match &selection.compare {
            Some(Compare::Tag(tag)) => Some(tag),
            _ => None,
        };
        for tag in selection.tags.keys().chain(compared) {
            check_known("No dialogue has the tag", tag, self.tags.keys())?;
            for value in selection.tags.get(tag).into_iter().flatten() {
                check_known(&format!("No dialogue has {} set to", quoted(tag)), value, self.tags[tag].iter())?;
            }
        }
        selection
            .group
            .iter()
            .try_for_each(|group| check_known("No rating is from the group", group, self.groups.iter()))
    }
}

pub(super) fn check_known<'a>(lack: &str, name: &str, names: impl Iterator<Item = &'a String> + Clone) -> Result<()> {
    if names.clone().any(|known| known == name) {
        return Ok(());
    }
    match nearest(name, names.map(String::as_str)) {
        Some(near) => invalid!("{lack} {}. Did you mean {}?", quoted(name), quoted(near)),
        None => invalid!("{lack} {}. Leave it out.", quoted(name)),
    }
}

/// A selection, or a slice of one, resolved against the data.
#[derive(Clone)]
pub struct View {
    pub dialogues: Vec<bool>,
    pub group: Option<String>,
    pub with_excluded: bool,
    pub source: Option<AnswerSource>,
}

impl View {
    pub fn new(data: &Data, selection: &Selection) -> Self {
        let dialogues = data.dialogues.iter().map(|dialogue| selection.has_tags(&dialogue.tags));
        let Selection { group, source, .. } = selection.clone();
        Self { dialogues: dialogues.collect(), group, with_excluded: false, source }
    }

    pub fn has_item(&self, data: &Data, item: usize) -> bool {
        self.dialogues[data.items[item].dialogue]
    }

    pub fn has_group(&self, group: &str) -> bool {
        self.group.as_ref().is_none_or(|selected| selected == group)
    }

    pub fn has_rating(&self, data: &Data, rating: &AnswerRow) -> bool {
        let rater = &data.raters[rating.by()];
        self.has_item(data, rating.item()) && self.has_group(&rater.group) && (self.with_excluded || !rater.excluded)
    }
}
