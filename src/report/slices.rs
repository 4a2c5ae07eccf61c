//! The headline figures again, for each value of a tag, each group of raters, or with the excluded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::data::Data;
use super::measure::{Figures, Measure};
use super::named::Named;
use super::options::{self, SliceShares};
use super::panel::{QuestionPanel, RatedBy, RatingCounts};
use super::question::QuestionReport;
use super::scores::{HumanVsModel, Scores};
use super::selection::{Compare, Selection, View};
use super::source::AnswerSource;
use crate::stats::{self, JudgedSets};

/// The tags that the published protocols read apart, which are compared without being asked.
const USUAL_TAGS: [&str; 2] = ["turn_type", "difficulty"];
const MOST_SLICES: usize = 60;
/// With more slices than this, only the differences from the largest are listed.
const MOST_PAIRED: usize = 6;
/// The name of the slice that has no value.
pub const NONE: &str = "(none)";

#[derive(Serialize)]
pub struct Headline {
    pub counts: RatingCounts,
    pub agreement: Figures,
    pub judges: Named<Figures>,
    /// By the question's lead source, as is `human_vs_model`.
    pub scores: Scores,
    pub human_vs_model: Option<HumanVsModel>,
    #[serde(skip_serializing_if = "Named::is_empty")]
    pub options: Named<SliceShares>,
}

impl Headline {
    fn drop_estimates(&mut self) {
        self.scores.drop_estimates();
        self.human_vs_model.iter_mut().for_each(|met| met.estimate = None);
    }

    pub fn has_few_dialogues(&self) -> bool {
        self.scores.has_few_dialogues() || self.agreement.values().any(stats::Figure::has_few_clusters)
    }
}

fn headlines(data: &Data, view: &View, whole: &Named<QuestionReport>) -> Named<Headline> {
    let headlines = QuestionPanel::all(data, view).zip(whole.iter()).map(|(panel, (id, question))| {
        let judges = panel.judges.iter().map(|judge| {
            if question.terms.compares_sets() {
                let sets = JudgedSets::new(panel.sets_of(&AnswerSource::Humans), panel.sets_of(&judge.source()));
                let f1 = sets.f1(question.options.len()).micro;
                return (judge.name, [(Measure::F1Micro, f1), (Measure::F1Gap, sets.f1_gap())].into());
            }
            let matches = panel.matches(judge);
            let figures = [
                (Measure::JhMatched, matches.jh_matched()),
                (Measure::Gap, matches.gap()),
                (Measure::JhPooled, matches.jh_pooled()),
            ];
            (judge.name, figures.into())
        });
        let votes = panel.votes_of(&question.lead_source);
        let headline = Headline {
            counts: panel.counts(),
            agreement: panel.method.agreement(&panel),
            judges: judges.collect(),
            scores: panel.method.scores(data, votes),
            human_vs_model: panel.method.human_vs_model(data, votes),
            options: options::in_slice(&panel, &question.lead_source),
        };
        (id, headline)
    });
    headlines.collect()
}

#[derive(Serialize)]
pub struct SideBySide {
    pub by: Compare,
    /// By value, and then by question.
    pub slices: Named<Named<Headline>>,
    /// By question.
    pub differences: Named<Vec<SliceDifference>>,
    /// How many of the rarest values were left out.
    pub omitted: usize,
}

/// The first of two slices less the second, on one question.
#[derive(Serialize)]
pub struct SliceDifference {
    /// In the order of their names.
    pub slices: [String; 2],
    /// For each system that both have.
    pub scores: Named<Figures>,
    /// In the humans' win rate, or in their lead over the models.
    pub human_vs_model: Figures,
}

impl SliceDifference {
    fn new((first, ours): (&str, &Headline), (second, theirs): (&str, &Headline)) -> Self {
        let scores = (ours.scores.systems.iter())
            .filter_map(|(system, score)| Some((system, score.less(theirs.scores.systems.get(system)?))));
        let versus = ours.human_vs_model.as_ref().zip(theirs.human_vs_model.as_ref()).and_then(|(ours, theirs)| {
            Some((ours.headline(), ours.estimate.as_ref()?.less(theirs.estimate.as_ref()?)))
        });
        Self {
            slices: [first.into(), second.into()],
            scores: scores.collect(),
            human_vs_model: versus.into_iter().collect(),
        }
    }
}

/// The differences on one question between slices that come largest first.
fn differences(slices: &Named<Named<Headline>>, question: &str) -> Vec<SliceDifference> {
    let mut headlines: Vec<(&str, &Headline)> =
        slices.iter().filter_map(|(name, questions)| Some((name, questions.get(question)?))).collect();
    let largest = headlines.first().map(|(name, _)| *name);
    headlines.sort_by_key(|(name, _)| *name);
    let is_listed = |names: [&str; 2]| headlines.len() <= MOST_PAIRED || names.map(Some).contains(&largest);
    let pairs = headlines
        .iter()
        .enumerate()
        .flat_map(|(n, first)| headlines[n + 1..].iter().map(move |second| (first, second)));
    let listed = pairs.filter(|((first, _), (second, _))| is_listed([first, second]));
    listed.map(|(&first, &second)| SliceDifference::new(first, second)).collect()
}

impl SideBySide {
    pub fn new(data: &Data, view: &View, selection: &Selection, whole: &Named<QuestionReport>) -> Option<Self> {
        let usual = || {
            let varies = |tag: &Compare| values(data, view, tag).len() > 1;
            USUAL_TAGS.into_iter().map(|tag| Compare::Tag(tag.into())).find(varies)
        };
        let by = selection.compare.clone().or_else(usual)?;
        let mut values: Vec<_> = values(data, view, &by).into_iter().collect();
        values.sort_by_key(|(_, size)| Reverse(*size));
        let omitted = values.len().saturating_sub(MOST_SLICES);
        values.truncate(MOST_SLICES);
        let slices: Vec<_> = (values.par_iter())
            .map(|&(value, _)| {
                let name = if value.is_empty() { NONE } else { value };
                (name, headlines(data, &slice_view(data, view, &by, value), whole))
            })
            .collect();
        let mut slices: Named<Named<Headline>> = slices.into_iter().collect();
        // A judge's verdicts are the same for every group of raters.
        let differs =
            |question: &QuestionReport| by != Compare::RaterGroups || question.lead_source == AnswerSource::Humans;
        let compared = whole.iter().filter(|(_, question)| differs(question));
        let differences = compared.map(|(id, _)| (id, differences(&slices, id))).collect();
        slices.values_mut().flat_map(Named::values_mut).for_each(Headline::drop_estimates);
        Some(Self { by, slices, differences, omitted })
    }
}

/// The part of a view that has one value of what is compared.
fn slice_view(data: &Data, whole: &View, by: &Compare, value: &str) -> View {
    let mut view = whole.clone();
    match by {
        Compare::RaterGroups => view.group = Some(value.to_owned()),
        Compare::Tag(tag) => {
            for (kept, dialogue) in view.dialogues.iter_mut().zip(&data.dialogues) {
                *kept &= dialogue.tags.get(tag).map_or("", String::as_str) == value;
            }
        }
    }
    view
}

/// Each value in the view, with its dialogues or ratings. Having none is the empty value.
fn values<'a>(data: &'a Data, view: &View, by: &Compare) -> BTreeMap<&'a str, usize> {
    let mut sizes = BTreeMap::new();
    let count = |value| *sizes.entry(value).or_default() += 1;
    match by {
        Compare::Tag(tag) => (data.dialogues.iter().zip(&view.dialogues).filter(|(_, kept)| **kept))
            .map(|(dialogue, _)| dialogue.tags.get(tag).map_or("", String::as_str))
            .for_each(count),
        Compare::RaterGroups => (data.ratings.iter().filter(|row| view.has_rating(data, row)))
            .map(|row| data.raters[row.by()].group.as_str())
            .for_each(count),
    }
    sizes
}

#[derive(Serialize)]
pub struct Exclusions {
    pub raters: usize,
    pub ratings: usize,
    /// The headline as it would be had nobody been excluded.
    pub with_excluded: Named<Headline>,
}

impl Exclusions {
    pub fn new(data: &Data, view: &View, whole: &Named<QuestionReport>) -> Option<Self> {
        let view = View { with_excluded: true, ..view.clone() };
        let excluded = data.ratings.iter().filter(|row| data.raters[row.by()].excluded && view.has_rating(data, row));
        let RatingCounts { raters, ratings, .. } = RatingCounts::new(data, excluded.map(RatedBy::from));
        let mut with_excluded = (ratings > 0).then(|| headlines(data, &view, whole))?;
        with_excluded.values_mut().for_each(Headline::drop_estimates);
        Some(Self { raters, ratings, with_excluded })
    }
}
