//! How precise a study will be, from its design and from how answers vary.

use std::collections::BTreeMap;

use serde::Serialize;

use super::assisted::{Predictor, SampledItem};
use super::bradley_terry::ELO_PER_LOG_ODDS;
use super::figure::{MIN_CLUSTERS, Reason};
use super::inference::{t_for_power, t_quantile};

/// How answers vary about their systems' scores.
#[derive(Clone, Copy, Debug, Serialize, utoipa::ToSchema)]
pub struct Assumptions {
    /// Of one rating.
    pub variance: f64,
    /// Between two ratings of one item.
    pub rater_correlation: f64,
    /// Between two items of one dialogue. Two pairs count only if they share a system.
    pub dialogue_correlation: f64,
    /// The share of a rating's variance that the judges predict.
    pub judge_r2: f64,
    /// The mean of p(1 − p), where p is an item's chance of a win. Single replies have none.
    pub slope: Option<f64>,
}

/// A study whose systems meet equally often.
#[derive(Clone, Debug)]
pub struct Design {
    pub systems: f64,
    /// Those that people rate, and all that the judges answer on.
    pub dialogues: f64,
    pub judged_dialogues: f64,
    /// The items of a dialogue that people rate, and all of its items.
    pub human_sample: f64,
    pub items_a_dialogue: f64,
    /// Each number of ratings, with the share of the rated items that get it.
    pub ratings_per_item: Vec<(f64, f64)>,
}

/// What a study will show of one kind of score.
#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// Of a system's 95% interval.
    pub half_width: f64,
    /// The difference between two systems that it finds four times in five.
    pub detectable: f64,
}

impl Assumptions {
    pub const FOR_PAIRS: Self =
        Self { variance: 0.19, rater_correlation: 0.5, dialogue_correlation: 0.2, judge_r2: 0.0, slope: Some(0.23) };

    /// The guess for single replies whose marks have this span. Beyond yes or no, their SD is taken as a quarter of it.
    pub fn for_marks(span: f64) -> Self {
        Self { variance: f64::max(Self::FOR_PAIRS.variance, (span / 4.0).powi(2)), slope: None, ..Self::FOR_PAIRS }
    }

    /// From the rated items, sorted by cluster, each with the score that its systems' own would give it.
    pub fn measured(rated: &[(SampledItem, f64)], judges: Option<&Predictor>) -> Result<Self, Reason> {
        let sum = |of: &dyn Fn(&SampledItem, f64) -> f64| rated.iter().map(|(item, p)| of(item, *p)).sum::<f64>();
        let squares = |item: &SampledItem, p: f64| item.squares - 2.0 * p * item.total + item.ratings as f64 * p * p;
        let dialogues = || rated.chunk_by(|(x, _), (y, _)| x.cluster == y.cluster);
        if dialogues().count() < MIN_CLUSTERS {
            return Err(Reason::TooFewRated);
        }
        let variance = sum(&squares) / sum(&|item, _| item.ratings as f64);
        if variance < 1e-12 {
            return Err(Reason::NoVariation);
        }
        let twos = sum(&|item, _| (item.ratings * (item.ratings - 1)) as f64);
        let products = sum(&|item, p| (item.total - item.ratings as f64 * p).powi(2) - squares(item, p));
        let rho =
            if twos > 0.0 { (products / twos / variance).clamp(0.05, 1.0) } else { Self::FOR_PAIRS.rater_correlation };

        let is_paired = rated[0].0.second.is_some();
        let [mut products, mut meetings] = [0.0; 2];
        for dialogue in dialogues() {
            // For each system, or for all single replies together, the sum and the count of its residuals so far.
            let mut earlier = BTreeMap::<usize, [f64; 2]>::new();
            for (item, p) in dialogue {
                for (system, sign) in item.sides() {
                    let [sum, count] = earlier.entry(if is_paired { system } else { 0 }).or_default();
                    let residual = sign * (item.mean() - p);
                    products += residual * *sum;
                    meetings += *count;
                    *sum += residual;
                    *count += 1.0;
                }
            }
        }
        let most = if is_paired { rho / 2.0 } else { rho };
        Ok(Self {
            variance,
            rater_correlation: rho,
            dialogue_correlation: if meetings > 0.0 {
                (products / meetings / variance).clamp(0.0, most)
            } else {
                0.4 * rho
            },
            judge_r2: judges.map_or(0.0, |judges| (judges.mean_square() / variance).min(rho)),
            slope: is_paired.then(|| sum(&|_, p| p * (1.0 - p)) / rated.len() as f64),
        })
    }
}

impl Design {
    /// The mean over rated items of this power of their number of ratings.
    pub fn mean_ratings(&self, power: i32) -> f64 {
        self.ratings_per_item.iter().map(|(k, share)| share * k.powi(power)).sum()
    }

    /// The items a dialogue that one system is in: those that people rate, and all.
    fn items_a_system(&self, assumed: &Assumptions) -> [f64; 2] {
        let replies = if assumed.slope.is_some() { 2.0 } else { 1.0 };
        [self.human_sample, self.items_a_dialogue].map(|items| replies * items / self.systems)
    }

    /// The variance of a system's mean. `by_ratings` scales what raters and items add, and `shared` is what so many items
    /// of a dialogue have in common.
    fn variance(&self, assumed: &Assumptions, by_ratings: [f64; 2], shared: impl Fn(f64) -> f64) -> f64 {
        let rho = assumed.rater_correlation;
        let explained = (assumed.judge_r2 / rho).min(1.0);
        let [n, judged] = self.items_a_system(assumed);
        let by_people = (1.0 - rho) * by_ratings[0] + (1.0 - explained) * (rho * by_ratings[1] + shared(n));
        let by_judges = explained * (rho + shared(judged));
        assumed.variance * (by_people / (self.dialogues * n) + by_judges / (self.judged_dialogues * judged))
    }

    /// The dialogues in which one system is rated, if they are enough for an interval.
    fn own_dialogues(&self, assumed: &Assumptions) -> Result<usize, Reason> {
        let own = (self.dialogues * self.items_a_system(assumed)[0].min(1.0) + 1e-9) as usize;
        if own < MIN_CLUSTERS { Err(Reason::TooFewRated) } else { Ok(own) }
    }

    pub fn mean(&self, assumed: &Assumptions) -> Result<Precision, Reason> {
        let by_ratings = [self.mean_ratings(-1), 1.0];
        let k = self.systems;
        let paired = |n: f64| -assumed.dialogue_correlation * (n * k - 1.0) / (k - 1.0).max(1.0);
        let difference = (2.0 * self.variance(assumed, by_ratings, paired)).max(0.0);
        Ok(Precision::new(
            self.variance(assumed, by_ratings, |_| 0.0).sqrt(),
            difference.sqrt(),
            self.own_dialogues(assumed)?,
        ))
    }

    pub fn win_rate(&self, assumed: &Assumptions) -> Result<Precision, Reason> {
        let n = self.items_a_system(assumed)[0];
        let unmet = (1.0 - n.max(1.0) / (self.systems - 1.0)).max(0.0);
        let opponents = (0.25 - assumed.slope.unwrap_or(0.25)) * unmet / (2.0 * self.dialogues * n);
        let se = (self.of_pairs(assumed, [self.mean_ratings(-1), 1.0]) + opponents).sqrt();
        Ok(Precision::new(se, self.apart(se), self.own_dialogues(assumed)?))
    }

    pub fn elo(&self, assumed: &Assumptions) -> Result<Precision, Reason> {
        self.own_dialogues(assumed)?;
        let mean = self.mean_ratings(1);
        let votes = self.of_pairs(assumed, [1.0 / mean, self.mean_ratings(2) / mean.powi(2)]).sqrt();
        let se = ELO_PER_LOG_ODDS * votes * (self.systems - 1.0) / (self.systems * assumed.slope.unwrap_or(0.25));
        Ok(Precision::new(se, self.apart(se), self.dialogues as usize))
    }

    fn of_pairs(&self, assumed: &Assumptions, by_ratings: [f64; 2]) -> f64 {
        self.variance(assumed, by_ratings, |n| assumed.dialogue_correlation * (n - 1.0).max(0.0))
    }

    /// The standard error of the difference of two scores that are centred among all the systems.
    fn apart(&self, se: f64) -> f64 {
        se * (2.0 * self.systems / (self.systems - 1.0)).sqrt()
    }
}

impl Precision {
    fn new(se: f64, se_of_difference: f64, dialogues: usize) -> Self {
        let t = t_quantile(dialogues - 1);
        Self { half_width: t * se, detectable: (t + t_for_power(dialogues - 1)) * se_of_difference }
    }
}

/// The chance that a system beats another that is so much Elo behind.
pub fn chance_of_a_win(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead / ELO_PER_LOG_ODDS).exp())
}
