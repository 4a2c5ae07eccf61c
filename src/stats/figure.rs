//! A reported number with its interval, or the reason that there is none.

use serde::{Serialize, Serializer, ser::SerializeStruct};

/// The fewest dialogues for which a figure has an interval.
pub(super) const MIN_CLUSTERS: usize = 10;
/// About the fewest dialogues at which intervals reach their stated coverage.
const ENOUGH_CLUSTERS: usize = 30;

/// Why a figure is undefined. Serialises in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoData,
    NoPairableUnits,
    NoVariation,
    NoItemVariance,
    NoMajority,
    OrderUnknown,
    OneOrderOnly,
    NoOwnFamily,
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
}

impl Reason {
    /// A sentence in plain words, to show in place of the figure.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::NoData => "There are no answers to compute this from.",
            Self::NoPairableUnits => "No item has two answers that can be compared.",
            Self::NoVariation => "The answers do not vary, so there is nothing to measure.",
            Self::NoItemVariance => "The items differ too little to be told apart from noise.",
            Self::NoMajority => "No item that the judge answered has a majority among the raters.",
            Self::OrderUnknown => "No decisive answer records which reply was shown first.",
            Self::OneOrderOnly => "No item was answered in both orders.",
            Self::NoOwnFamily => "No rated item sets a reply from the judge’s family against one from outside it.",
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
            Self::Unstable => {
                "There is no stable estimate: the data are too thin, or length follows the system too closely."
            }
        }
    }
}

/// A finite value with an optional 95% interval, or a [`Reason`]. It cannot hold NaN or infinity.
///
/// Serialises as `{"value": 0.86, "ci95": [0.83, 0.89]}`, where `ci95` may be null, or as
/// `{"value": null, "reason": "no_variation"}`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    value: Result<f64, Reason>,
    ci95: Option<[f64; 2]>,
    clusters: Option<usize>,
}

impl Figure {
    /// A value without an interval. One that is not finite becomes [`Reason::Unstable`].
    pub fn point(value: f64) -> Self {
        if !value.is_finite() {
            return Self::undefined(Reason::Unstable);
        }
        // Adding zero turns -0 into 0, which would otherwise print with its sign.
        Self { value: Ok(value + 0.0), ci95: None, clusters: None }
    }

    pub fn undefined(reason: Reason) -> Self {
        Self { value: Err(reason), ci95: None, clusters: None }
    }

    pub(super) fn with_interval(self, interval: Option<[f64; 2]>) -> Self {
        let ci95 = interval.filter(|ends| self.value.is_ok() && ends.iter().all(|end| end.is_finite()));
        Self { ci95, ..self }
    }

    /// Records how many dialogues the figure rests on, and keeps the interval only if they suffice.
    pub(super) fn clustered(self, clusters: usize, interval: Option<[f64; 2]>) -> Self {
        Self { clusters: self.value.is_ok().then_some(clusters), ..self }
            .with_interval(interval.filter(|_| clusters >= MIN_CLUSTERS))
    }

    pub fn value(&self) -> Option<f64> {
        self.value.ok()
    }

    pub fn result(&self) -> Result<f64, Reason> {
        self.value
    }

    /// The 95% interval. `None` with fewer than 10 dialogues, when the figure is undefined without
    /// one of them, or when it does not vary between them.
    pub fn ci95(&self) -> Option<[f64; 2]> {
        self.ci95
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
        let mut figure = serializer.serialize_struct("Figure", 2)?;
        figure.serialize_field("value", &self.value())?;
        match self.reason() {
            None => figure.serialize_field("ci95", &self.ci95())?,
            Some(reason) => figure.serialize_field("reason", &reason)?,
        }
        figure.end()
    }
}
