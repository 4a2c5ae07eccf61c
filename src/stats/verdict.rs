//! A judge's vote on an item, from its two orders, and the one answer of several judges.

use super::ratings::{RatedUnit, Ratings};

/// The direction of a preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PairOutcome {
    A,
    Tie,
    B,
}

const OUTCOMES: [PairOutcome; 3] = [PairOutcome::A, PairOutcome::Tie, PairOutcome::B];

/// One vote on a pair. Each order in which a judge was asked is an equal part of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairVote {
    /// How many of its parts are for `a`, for a tie and for `b`.
    parts: [u8; 3],
}

impl From<PairOutcome> for PairVote {
    fn from(outcome: PairOutcome) -> Self {
        Self { parts: OUTCOMES.map(|each| (each == outcome).into()) }
    }
}

impl PairVote {
    /// From the answers that could be read, all in the item's `a` and `b`; `None` if there are none.
    pub fn of_orders(answers: impl IntoIterator<Item = PairOutcome>) -> Option<Self> {
        let mut parts = [0; 3];
        answers.into_iter().for_each(|answer| parts[answer as usize] += 1);
        (parts != [0; 3]).then_some(Self { parts })
    }

    pub fn share_of(self, outcome: PairOutcome) -> f64 {
        f64::from(self.parts[outcome as usize]) / f64::from(self.parts.iter().sum::<u8>())
    }

    /// What `a` scores: the mean over the parts of 1, ½ or 0.
    pub fn score(self) -> f64 {
        self.share_of(PairOutcome::A) + self.share_of(PairOutcome::Tie) / 2.0
    }

    /// The answer of all its parts, or else a tie.
    pub fn common_answer(self) -> PairOutcome {
        match self.parts {
            [_, 0, 0] => PairOutcome::A,
            [0, 0, _] => PairOutcome::B,
            _ => PairOutcome::Tie,
        }
    }

    /// The same vote with `a` and `b` exchanged.
    pub fn mirrored(self) -> Self {
        let [a, tie, b] = self.parts;
        Self { parts: [b, tie, a] }
    }
}

/// A judge's vote on one unit. Functions take a slice of these indexed by unit, where `None`
/// and anything past the end are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodedVerdict {
    /// One of the question's categories, numbered as in its [`Ratings`].
    Category(usize),
    /// Two categories, one in each order. Each is half of the vote.
    Halves([usize; 2]),
    /// A preference, whose categories are `a, tie, b`, or `a, b` if it has no tie. A judge's tie is then half for each.
    Pair { vote: PairVote, has_tie: bool },
}

impl CodedVerdict {
    /// The categories voted for, each with its part of the vote.
    pub fn votes(self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let parts = match self {
            Self::Category(category) => [(category, 1.0), (0, 0.0), (0, 0.0)],
            Self::Halves([first, second]) => [(first, 0.5), (second, 0.5), (0, 0.0)],
            Self::Pair { vote, has_tie: true } => OUTCOMES.map(|outcome| (outcome as usize, vote.share_of(outcome))),
            Self::Pair { vote, has_tie: false } => [(0, vote.score()), (1, vote.mirrored().score()), (0, 0.0)],
        };
        parts.into_iter().filter(|(_, weight)| *weight > 0.0)
    }

    /// Each different answer among its orders, with its part of the vote.
    pub(super) fn orders(self) -> impl Iterator<Item = (Self, f64)> {
        let parts = match self {
            Self::Category(_) => [(self, 1.0), (self, 0.0), (self, 0.0)],
            Self::Halves([first, second]) => [(Self::Category(first), 0.5), (Self::Category(second), 0.5), (self, 0.0)],
            Self::Pair { vote, has_tie } => {
                OUTCOMES.map(|outcome| (Self::Pair { vote: outcome.into(), has_tie }, vote.share_of(outcome)))
            }
        };
        parts.into_iter().filter(|(_, weight)| *weight > 0.0)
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

/// The side that the mean of the members' scores is on; `None` if they gave none.
pub fn ensemble_preference(votes: impl IntoIterator<Item = PairVote>) -> Option<PairOutcome> {
    const ROUNDING: f64 = 1e-9;
    Some(match votes.into_iter().map(|vote| vote.score() - 0.5).reduce(|x, y| x + y)? {
        lead if lead > ROUNDING => PairOutcome::A,
        lead if lead < -ROUNDING => PairOutcome::B,
        _ => PairOutcome::Tie,
    })
}

/// The lower median of the answers that members gave, which it reorders.
pub fn ensemble_scale<T: Ord + Copy>(answers: &mut [T]) -> Option<T> {
    answers.sort_unstable();
    Some(answers[answers.len().checked_sub(1)? / 2])
}

/// The category with the most votes; `None` if several have as many.
pub fn ensemble_choice(categories: usize, votes: impl IntoIterator<Item = CodedVerdict>) -> Option<usize> {
    let mut totals = vec![0.0; categories];
    votes.into_iter().flat_map(CodedVerdict::votes).for_each(|(category, part)| totals[category] += part);
    let most = totals.iter().copied().fold(0.0, f64::max);
    let mut leaders = (0..categories).filter(|&category| totals[category] == most);
    leaders.next().filter(|_| leaders.next().is_none())
}

/// The majority of the answers that members gave; `None` if there is none.
pub fn ensemble_yes_no(answers: impl IntoIterator<Item = bool>) -> Option<bool> {
    let lead: i64 = answers.into_iter().map(|yes| if yes { 1 } else { -1 }).sum();
    (lead != 0).then_some(lead > 0)
}
