//! A reported number with its interval, or the reason that there is none.

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::inference::{t_quantile, t_quantile_among};

/// The fewest dialogues for which a figure has an interval.
pub const MIN_CLUSTERS: usize = 10;
/// About the fewest dialogues at which intervals reach their stated coverage.
const ENOUGH_CLUSTERS: usize = 30;

/// Why a figure is undefined. Serialises in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoData,
    NoPairableUnits,
    NoVariation,
    NothingChosen,
    NoItemVariance,
    NoMajority,
    OrderUnknown,
    OneOrderOnly,
    NoOwnFamily,
    NoStrength,
    TooFewCompleteUnits,
    TooFewItems,
    TooFewRaters,
    TooFewSystems,
    Disconnected,
    Separated,
    LengthUnknown,
    LengthConstant,
    LengthCollinear,
    LengthSeparates,
    Unstable,
    SampleNotRandom,
    NoUnratedItems,
    JudgesIncomplete,
    TooFewRated,
    UnsupportedKind,
    ScoresHidden,
}

impl Reason {
    /// A sentence in plain words, to show in place of the figure.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoData => "There are no answers to compute this from.",
            Self::NoPairableUnits => "No item has two answers that can be compared.",
            Self::NoVariation => "The answers do not vary, so there is nothing to measure.",
            Self::NothingChosen => "Nobody chose any option.",
            Self::NoItemVariance => "The items differ too little to be told apart from noise.",
            Self::NoMajority => "No item that the judge answered has a majority among the raters.",
            Self::OrderUnknown => "No decisive answer records which reply was shown first.",
            Self::OneOrderOnly => "No item was answered in both orders.",
            Self::NoOwnFamily => "No rated item sets a reply from the judge’s family against one from outside it.",
            Self::NoStrength => "No decisive answer has a strength.",
            Self::TooFewCompleteUnits => "Fewer than two items were rated by every rater.",
            Self::TooFewItems => "One item has no spread.",
            Self::TooFewRaters => "Fewer than three raters share 30 items with the judge and another rater.",
            Self::TooFewSystems => "Fewer than two systems have scores to compare.",
            Self::Disconnected => "No chain of comparisons links these systems.",
            Self::Separated => "One side won every comparison with the other, so the gap has no finite estimate.",
            Self::LengthUnknown => "Some replies’ text has been removed, so their length is not known.",
            Self::LengthConstant => "The difference in length is the same in every pair.",
            Self::LengthCollinear => "Length follows the system exactly, so their effects cannot be told apart.",
            Self::LengthSeparates => "Length and system predict the winner perfectly, so there is no finite estimate.",
            Self::SampleNotRandom => "The items that people rated are not known to be a random sample.",
            Self::NoUnratedItems => "People have rated every item that they could have been given.",
            Self::JudgesIncomplete => "No judge has answered on 95% of the items that people’s were drawn from.",
            Self::TooFewRated => "People rate too few dialogues or items.",
            Self::UnsupportedKind => "It is not estimated for this kind of question.",
            Self::ScoresHidden => "Scores by system are hidden until the study closes.",
            Self::Unstable => {
                "There is no stable estimate: the data are too thin, or length follows the system too closely."
            }
        }
    }
}

/// Why a figure that has a value has no interval. Serialises in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoInterval {
    TooFewDialogues,
    RestsOnOneDialogue,
    NoVariation,
    TooFewSystems,
    Unbounded,
    NotEstimated,
}

impl NoInterval {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::TooFewDialogues => "No interval: it rests on fewer than 10 dialogues.",
            Self::RestsOnOneDialogue => "No interval: without one of its dialogues the figure would be undefined.",
            Self::NoVariation => "No interval: the figure is the same in every dialogue or resample.",
            Self::TooFewSystems => "No interval: there are too few systems to resample.",
            Self::Unbounded => "No interval: the data set it no lower end.",
            Self::NotEstimated => "No interval: none is estimated for this kind of figure.",
        }
    }
}

/// A 95% interval, or why there is none.
pub(super) type Interval = Result<[f64; 2], NoInterval>;

/// A finite value with its 95% interval, or a [`Reason`]. It cannot hold NaN or infinity.
///
/// Serialises as `{"value": 0.86, "ci95": [0.83, 0.89]}`, or as `{"value": null, "reason": "no_variation"}`. A null
/// `ci95` has `no_interval` beside it. A score or a difference also has `ci95_raters`, which may be null.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    value: Result<f64, Reason>,
    ci95: Interval,
    other_raters: OtherRaters,
    clusters: Option<usize>,
}

/// The interval that also allows for other raters than those who were asked.
#[derive(Clone, Copy, Debug, PartialEq)]
enum OtherRaters {
    NotEstimated,
    Missing,
    Interval([f64; 2]),
}

impl Figure {
    /// A value without an interval. One that is not finite becomes [`Reason::Unstable`].
    pub fn point(value: f64) -> Self {
        let unstable = Self::undefined(Reason::Unstable);
        // Adding zero turns -0 into 0, which would otherwise print with its sign.
        if value.is_finite() { Self { value: Ok(value + 0.0), ..unstable } } else { unstable }
    }

    pub fn undefined(reason: Reason) -> Self {
        let ci95 = Err(NoInterval::NotEstimated);
        Self { value: Err(reason), ci95, other_raters: OtherRaters::NotEstimated, clusters: None }
    }

    pub(super) fn with_interval(self, interval: Interval) -> Self {
        Self { ci95: interval.and_then(|ends| self.fitting(ends).ok_or(NoInterval::Unbounded)), ..self }
    }

    pub(super) fn with_other_raters(self, interval: Option<[f64; 2]>) -> Self {
        let ends = interval.and_then(|ends| self.fitting(ends));
        Self { other_raters: ends.map_or(OtherRaters::Missing, OtherRaters::Interval), ..self }
    }

    fn fitting(&self, ends: [f64; 2]) -> Option<[f64; 2]> {
        (self.value.is_ok() && ends.iter().all(|end| end.is_finite())).then_some(ends)
    }

    /// Records how many dialogues the figure rests on, and keeps the interval only if they suffice.
    pub(super) fn clustered(self, clusters: usize, interval: Interval) -> Self {
        let interval = if clusters >= MIN_CLUSTERS { interval } else { Err(NoInterval::TooFewDialogues) };
        Self { clusters: self.value.is_ok().then_some(clusters), ..self }.with_interval(interval)
    }

    pub fn value(&self) -> Option<f64> {
        self.value.ok()
    }

    pub fn result(&self) -> Result<f64, Reason> {
        self.value
    }

    /// The 95% interval over dialogues, for the raters who were asked.
    pub fn ci95(&self) -> Option<[f64; 2]> {
        self.ci95.ok()
    }

    /// The 95% interval over dialogues and raters. Only a score or a difference from three raters has one.
    pub fn ci95_raters(&self) -> Option<[f64; 2]> {
        match self.other_raters {
            OtherRaters::Interval(ends) => Some(ends),
            OtherRaters::NotEstimated | OtherRaters::Missing => None,
        }
    }

    /// Why there is no `ci95`, if there is a value.
    pub fn no_interval(&self) -> Option<NoInterval> {
        self.value.ok().and(self.ci95.err())
    }

    /// `ci95`, widened by Bonferroni's rule so that it holds for whichever of so many figures is picked.
    pub fn ci95_among(&self, figures: usize) -> Option<[f64; 2]> {
        let (value, clusters) = self.value().zip(self.clusters)?;
        let ends = self.ci95()?;
        let stretch = t_quantile_among(clusters - 1, figures) / t_quantile(clusters - 1);
        Some(ends.map(|end| value + stretch * (end - value)))
    }

    /// The same difference, taken the other way round.
    pub fn negated(self) -> Self {
        let turned = |[low, high]: [f64; 2]| [0.0 - high, 0.0 - low];
        let other_raters = self.ci95_raters().map_or(self.other_raters, |ends| OtherRaters::Interval(turned(ends)));
        Self { value: self.value.map(|value| 0.0 - value), ci95: self.ci95.map(turned), other_raters, ..self }
    }

    /// Why the figure is undefined; `Some` exactly when there is no value.
    pub fn reason(&self) -> Option<Reason> {
        self.value.err()
    }

    /// How many dialogues contribute, if the figure is defined and of a clustered kind.
    pub fn clusters(&self) -> Option<usize> {
        self.clusters
    }

    /// Whether fewer than 30 dialogues contribute, which deserves a warning.
    pub fn has_few_clusters(&self) -> bool {
        self.clusters().is_some_and(|clusters| clusters < ENOUGH_CLUSTERS)
    }
}

impl From<Result<f64, Reason>> for Figure {
    fn from(value: Result<f64, Reason>) -> Self {
        value.map_or_else(Self::undefined, Self::point)
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut figure = serializer.serialize_map(None)?;
        figure.serialize_entry("value", &self.value())?;
        if let Some(reason) = self.reason() {
            figure.serialize_entry("reason", &reason)?;
            return figure.end();
        }
        figure.serialize_entry("ci95", &self.ci95())?;
        if self.other_raters != OtherRaters::NotEstimated {
            figure.serialize_entry("ci95_raters", &self.ci95_raters())?;
        }
        if let Some(why) = self.no_interval() {
            figure.serialize_entry("no_interval", &why)?;
        }
        figure.end()
    }
}
