//! A judge's one answer on an item, from two orders or from several judges.

use std::cmp::Ordering;

use super::ratings::{RatedUnit, Ratings};

/// The direction of a preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairOutcome {
    A,
    Tie,
    B,
}

impl PairOutcome {
    /// A judge's answer from its two orders, both given in the item's `a` and `b`: the common
    /// one, or else a tie. If one order is missing or unparsed, the other stands.
    pub fn of_both_orders(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(first), Some(second)) if first != second => Some(Self::Tie),
            _ => first.or(second),
        }
    }

    /// What `a` scores: 1, ½ or 0.
    pub fn score(self) -> f64 {
        match self {
            Self::A => 1.0,
            Self::Tie => 0.5,
            Self::B => 0.0,
        }
    }

    /// The same answer with `a` and `b` exchanged.
    pub fn mirrored(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::Tie => Self::Tie,
            Self::B => Self::A,
        }
    }

    /// This answer among the categories `a, tie, b`, or `a, b` if the question has no tie.
    pub fn verdict(self, question_has_tie: bool) -> CodedVerdict {
        match self {
            Self::A => CodedVerdict::Category(0),
            Self::Tie if question_has_tie => CodedVerdict::Category(1),
            Self::Tie => CodedVerdict::Split,
            Self::B => CodedVerdict::Category(1 + usize::from(question_has_tie)),
        }
    }
}

/// A judge's answer on one unit. Functions take a slice of these indexed by unit, where `None`
/// and anything past the end are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodedVerdict {
    /// One of the question's categories, numbered as in its [`Ratings`].
    Category(usize),
    /// A tie on a preference that offers none: half a vote for each of its two categories.
    Split,
}

impl CodedVerdict {
    /// The categories voted for, each with its part of the vote.
    pub(super) fn votes(self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let (categories, weight) = match self {
            Self::Category(category) => (category..category + 1, 1.0),
            Self::Split => (0..2, 0.5),
        };
        categories.map(move |category| (category, weight))
    }

    /// How many of a unit's ratings it matches.
    pub(super) fn matches(self, unit: RatedUnit) -> f64 {
        self.votes().map(|(category, weight)| weight * unit.counts[category]).sum()
    }
}

/// The units with a rating and a verdict, with each cluster's together.
pub(super) fn judged<'a>(
    ratings: &'a Ratings,
    verdicts: &[Option<CodedVerdict>],
) -> Vec<(RatedUnit<'a>, CodedVerdict)> {
    ratings.units().filter_map(|unit| Some((unit, (*verdicts.get(unit.ratings[0].get().unit)?)?))).collect()
}

/// The sign of the mean of the answers that members gave; `None` if they gave none.
pub fn ensemble_preference(answers: impl IntoIterator<Item = PairOutcome>) -> Option<PairOutcome> {
    let lead = answers.into_iter().map(|answer| answer.score() - 0.5).reduce(|x, y| x + y)?;
    Some(match lead.partial_cmp(&0.0)? {
        Ordering::Greater => PairOutcome::A,
        Ordering::Equal => PairOutcome::Tie,
        Ordering::Less => PairOutcome::B,
    })
}

/// The lower median of the answers that members gave, which it reorders.
pub fn ensemble_scale<T: Ord + Copy>(answers: &mut [T]) -> Option<T> {
    answers.sort_unstable();
    Some(answers[answers.len().checked_sub(1)? / 2])
}

/// The majority of the answers that members gave; `None` if there is none.
pub fn ensemble_yes_no(answers: impl IntoIterator<Item = bool>) -> Option<bool> {
    let lead: i64 = answers.into_iter().map(|yes| if yes { 1 } else { -1 }).sum();
    (lead != 0).then_some(lead > 0)
}
