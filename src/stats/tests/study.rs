//! Synthetic preference studies whose items depend on their dialogue.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::super::*;
use super::{elo, game, ranking, verdict, win_rates};

pub struct Design {
    pub dialogues: usize,
    pub items_per_dialogue: usize,
    pub systems: usize,
    pub raters: usize,
    pub raters_per_item: usize,
}

#[derive(Clone)]
pub struct SimulatedStudy {
    pub systems: usize,
    /// Each answer, with its rater.
    pub answers: Vec<(usize, Comparison)>,
    /// By item.
    pub judge: Vec<PairOutcome>,
}

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}

impl Design {
    /// Systems' strengths are spread evenly over 1.2. An answer is their difference plus normal
    /// effects of each system in that dialogue (SD 0.7), of the item (0.5) and of the rater's
    /// noise, whose SD is drawn for the dialogue from 0.5 to 1.5. Within 0.35 of zero it is a tie.
    pub fn draw(&self, seed: u64) -> SimulatedStudy {
        let rng = &mut rng(seed);
        let mut answers = Vec::new();
        let mut judge = Vec::new();
        for cluster in 0..self.dialogues {
            let strengths: Vec<f64> = (0..self.systems)
                .map(|system| 1.2 * system as f64 / (self.systems - 1) as f64 + 0.7 * normal(rng))
                .collect();
            let noise = rng.random_range(0.5..1.5);
            for _ in 0..self.items_per_dialogue {
                let a = rng.random_range(0..self.systems);
                let b = (a + rng.random_range(1..self.systems)) % self.systems;
                let item = judge.len();
                let length = rng.random_range(-0.5..0.5);
                let first_rater = rng.random_range(0..self.raters);
                let lead = strengths[a] - strengths[b] + 0.5 * normal(rng);
                let mut answer = || match lead + noise * normal(rng) {
                    0.35.. => PairOutcome::A,
                    ..-0.35 => PairOutcome::B,
                    _ => PairOutcome::Tie,
                };
                judge.push(answer());
                for rater in first_rater..first_rater + self.raters_per_item {
                    let comparison = Comparison { cluster, length, ..game(item, a, b, answer()) };
                    answers.push((rater % self.raters, comparison));
                }
            }
        }
        SimulatedStudy { systems: self.systems, answers, judge }
    }
}

fn category(vote: impl Into<PairVote>) -> usize {
    (2.0 - 2.0 * vote.into().score()) as usize
}

impl SimulatedStudy {
    pub fn comparisons(&self) -> Vec<Comparison> {
        let mut comparisons: Vec<_> = self.answers.iter().map(|&(rater, each)| Comparison { rater, ..each }).collect();
        comparisons.sort_by_key(|each| (each.cluster, each.item));
        comparisons
    }

    pub fn ratings(&self) -> Ratings {
        let ratings = self.answers.iter().map(|&(rater, each)| CodedRating {
            cluster: each.cluster,
            unit: each.item,
            rater,
            category: category(each.vote),
        });
        Ratings::new(3, ratings)
    }

    pub fn ranking(&self) -> Ranking {
        ranking(self.systems, &self.comparisons())
    }

    /// Every figure of agreement among raters and with the judge.
    pub fn agreement(&self) -> Vec<Figure> {
        let ratings = &self.ratings();
        let verdicts: Vec<_> = self.judge.iter().map(|&outcome| verdict(outcome, true)).collect();
        let judge = compare_judge(ratings, &verdicts);
        let no_ties = compare_without_ties(ratings, &verdicts);
        let mut figures = vec![percent_agreement(ratings), fleiss_kappa(ratings)];
        figures.extend([Level::Nominal, Level::Ordinal, Level::Interval].map(|level| alpha(ratings, level)));
        figures.push(alpha(&ratings.symmetrised(), Level::Nominal));
        figures.extend([Weights::Identity, Weights::Quadratic].map(|weights| gwet(ratings, weights)));
        figures.extend(
            [IccForm::Agreement, IccForm::Consistency, IccForm::AgreementOfMean].map(|form| icc(ratings, form)),
        );
        figures.extend([judge.hh_matched, judge.jh_matched, judge.gap, judge.jh_kappa]);
        figures.extend([judge.hh_pooled, judge.jh_pooled, judge.vs_majority]);
        figures.extend([no_ties.hh_pooled_no_ties, no_ties.jh_pooled_no_ties, no_ties.hh_kept, no_ties.jh_kept]);
        for scoring in [Scoring::Accuracy, Scoring::NegativeRmse] {
            let test = alt_test(ratings, &verdicts, scoring, 0.2);
            figures.extend([test.winning_rate, test.advantage]);
        }
        figures
    }

    /// Every system's figures, three a system.
    pub fn scores(&self) -> Vec<Figure> {
        let standings = self.ranking().systems;
        let rates = win_rates(self.systems, &self.comparisons());
        standings
            .iter()
            .zip(rates)
            .flat_map(|(each, rate)| [elo(&each.plain), elo(&each.length_controlled), rate])
            .collect()
    }

    /// The judge against each answer, reading the categories as a scale.
    pub fn scale(&self) -> Vec<Figure> {
        let item = |&(_, each): &(usize, Comparison)| ScaleItem {
            cluster: each.cluster,
            system: each.a,
            judge: category(self.judge[each.item]) as f64,
            people: category(each.vote) as f64,
        };
        let scale = compare_scale(&self.answers.iter().map(item).collect::<Vec<_>>(), 2.0);
        let systems = [scale.icc_consistency_systems.figure, scale.icc_agreement_systems.figure];
        [scale.bias, scale.icc_consistency, scale.icc_agreement].into_iter().chain(systems).collect()
    }

    pub fn figures(&self) -> Vec<Figure> {
        [self.agreement(), self.scores(), self.scale()].concat()
    }
}
