//! Signs of careless rating, as pure functions on one question's answers.

use statrs::distribution::{Binomial, DiscreteCDF};

/// No warning rests on fewer ratings than this.
const FEWEST_RATINGS: usize = 15;
const FEWEST_RATERS: usize = 5;
/// Honest raters vary about threefold, so none is this far below the middle one.
const SPEEDING_SHARE: f64 = 1.0 / 3.0;
/// About 900 words a minute, for the replies alone and with no time to answer.
const FASTEST_READING: f64 = 85.0;
const STRAIGHT_SHARE: f64 = 0.8;
const STRAIGHT_CHANCE: f64 = 1e-4;
/// How much better guessing must explain the answers than the middle rater's skill does.
const RANDOM_ODDS: f64 = 10.0;

/// Raters and items are numbered from 0.
pub struct Observation {
    pub rater: usize,
    pub item: usize,
    /// The answer's category in the item's terms, and on the screen. They differ only for a preference.
    pub answer: Option<(usize, usize)>,
    pub seconds: Option<f64>,
    pub reply_chars: f64,
}

pub struct Panel {
    pub raters: usize,
    pub categories: usize,
    /// The first and last categories are the two sides, whose order was random.
    pub is_preference: bool,
    /// For each item, the right category if it is a gold item.
    pub gold: Vec<Option<usize>>,
    pub observations: Vec<Observation>,
}

#[derive(Debug, PartialEq)]
pub enum Warning {
    /// `usual` is the middle rater's time. Without it, the warning rests on reading speed.
    Speeding {
        seconds: f64,
        usual: Option<f64>,
    },
    StraightLining {
        same: usize,
        of: usize,
    },
    Random {
        odds: f64,
        compared: usize,
    },
}

#[derive(Default)]
pub struct Signals {
    pub median_seconds: Option<f64>,
    /// Other raters' answers on the same items that match, and how many there are.
    pub agreement: (usize, usize),
    /// Answers for the first reply, and for either.
    pub first_side: (usize, usize),
    pub warnings: Vec<Warning>,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

impl Panel {
    pub fn signals(&self) -> Vec<Signals> {
        let mut by_rater: Vec<Vec<&Observation>> = vec![Vec::new(); self.raters];
        let mut votes = vec![0; self.gold.len() * self.categories];
        let mut screen_total = vec![0; self.categories];
        for seen in &self.observations {
            by_rater[seen.rater].push(seen);
            if let Some((answer, on_screen)) = seen.answer {
                votes[seen.item * self.categories + answer] += 1;
                screen_total[on_screen] += 1;
            }
        }
        let times = |own: &[&Observation]| own.iter().filter_map(|seen| seen.seconds).collect::<Vec<f64>>();
        let paces: Vec<f64> = by_rater
            .iter()
            .map(|own| times(own))
            .filter(|t| t.len() >= FEWEST_RATINGS)
            .filter_map(|t| median(t.into_iter()))
            .collect();
        let usual = median(paces.iter().copied()).filter(|_| paces.len() >= FEWEST_RATERS);
        let guessing = self.guessing(&by_rater);

        let of_rater = |(own, guessing): (&Vec<&Observation>, Option<Warning>)| {
            let mut signals = Signals { median_seconds: median(times(own).into_iter()), ..Signals::default() };
            let mut on_screen = vec![0; self.categories];
            for seen in own {
                let Some((answer, place)) = seen.answer else { continue };
                let item = &votes[seen.item * self.categories..][..self.categories];
                signals.agreement.0 += item[answer] - 1;
                signals.agreement.1 += item.iter().sum::<usize>() - 1;
                // An imported rating has no time, and may have no screen.
                on_screen[place] += usize::from(seen.seconds.is_some());
            }
            if self.is_preference {
                signals.first_side = (on_screen[0], on_screen[0] + on_screen[self.categories - 1]);
            }
            signals.warnings = [speeding(own, usual), self.straight_lining(&on_screen, &screen_total), guessing]
                .into_iter()
                .flatten()
                .collect();
            signals
        };
        by_rater.iter().zip(guessing).map(of_rater).collect()
    }

    /// One answer across items, far more often than chance or the other raters would give it.
    fn straight_lining(&self, own: &[usize], everyone: &[usize]) -> Option<Warning> {
        let (category, &same) = own.iter().enumerate().max_by_key(|(_, n)| **n)?;
        let of: usize = own.iter().sum();
        let others = everyone.iter().sum::<usize>() - of;
        let is_side = self.is_preference && (category == 0 || category == self.categories - 1);
        let usual = match others {
            _ if is_side => 0.5,
            0..30 => return None,
            _ => ((everyone[category] - same) as f64 / others as f64).max(0.5),
        };
        let chance = Binomial::new(usual, of as u64).ok()?.sf(same.checked_sub(1)? as u64);
        (of >= FEWEST_RATINGS && same as f64 >= STRAIGHT_SHARE * of as f64 && chance < STRAIGHT_CHANCE)
            .then_some(Warning::StraightLining { same, of })
    }

    /// Each rater gives the true answer with some skill, and otherwise guesses by habit. Skills and
    /// true answers are estimated in turn, so careless colleagues count for little as witnesses.
    fn guessing(&self, by_rater: &[Vec<&Observation>]) -> Vec<Option<Warning>> {
        let answers: Vec<Vec<(usize, usize)>> = by_rater
            .iter()
            .map(|own| own.iter().filter_map(|seen| Some((seen.item, seen.answer?.0))).collect())
            .collect();
        let habits: Vec<Vec<f64>> = answers.iter().map(|own| self.shares(own.iter(), self.is_preference)).collect();
        let prior = self.shares(answers.iter().flatten(), false);
        let mut witnesses = vec![0; self.gold.len()];
        answers.iter().flatten().for_each(|&(item, _)| witnesses[item] += 1);

        let mut skills = vec![0.5; self.raters];
        // For each rater and item that can be compared: the chances of their answer being true, and of guessing it.
        let mut evidence: Vec<Vec<(f64, f64)>> = Vec::new();
        for _ in 0..15 {
            let likelihood = |rater: usize, answer: usize, truth: usize| {
                skills[rater] * f64::from(answer == truth) + (1.0 - skills[rater]) * habits[rater][answer]
            };
            let mut beliefs: Vec<f64> =
                prior.iter().map(|share| share.ln()).cycle().take(self.gold.len() * self.categories).collect();
            for (rater, own) in answers.iter().enumerate() {
                for (&(item, answer), truth) in
                    own.iter().flat_map(|given| (0..self.categories).map(move |truth| (given, truth)))
                {
                    beliefs[item * self.categories + truth] += likelihood(rater, answer, truth).ln();
                }
            }
            let chance_true = |rater: usize, item: usize, answer: usize| match self.gold[item] {
                Some(right) => Some(f64::from(right == answer)),
                None if witnesses[item] < 2 => None,
                None => {
                    let without =
                        |truth: usize| beliefs[item * self.categories + truth] - likelihood(rater, answer, truth).ln();
                    Some(1.0 / (0..self.categories).map(|truth| (without(truth) - without(answer)).exp()).sum::<f64>())
                }
            };
            let compare = |(rater, own): (usize, &Vec<(usize, usize)>)| {
                own.iter()
                    .filter_map(|&(item, answer)| Some((chance_true(rater, item, answer)?, habits[rater][answer])))
                    .collect()
            };
            evidence = answers.iter().enumerate().map(compare).collect();
            for (skill, own) in skills.iter_mut().zip(&evidence) {
                let knew: f64 =
                    own.iter().map(|(truth, guess)| *skill * truth / (*skill * truth + (1.0 - *skill) * guess)).sum();
                *skill = ((knew + 1.0) / (own.len() as f64 + 2.0)).min(0.95);
            }
        }

        let known: Vec<f64> = skills
            .iter()
            .zip(&evidence)
            .filter(|(_, own)| own.len() >= FEWEST_RATINGS)
            .map(|(skill, _)| *skill)
            .collect();
        let usual = median(known.iter().copied()).filter(|_| known.len() >= 3);
        let warning = |own: &Vec<(f64, f64)>| {
            let skill = usual.filter(|_| own.len() >= FEWEST_RATINGS)?;
            let odds = own
                .iter()
                .map(|(truth, guess)| (guess / (skill * truth + (1.0 - skill) * guess)).ln())
                .sum::<f64>()
                .exp();
            (odds >= RANDOM_ODDS).then_some(Warning::Random { odds, compared: own.len() })
        };
        evidence.iter().map(warning).collect()
    }

    /// Smoothed shares of the categories. Whoever guesses between two sides in a random order gives `a` and `b` alike.
    fn shares<'a>(&self, answers: impl Iterator<Item = &'a (usize, usize)>, mirrored: bool) -> Vec<f64> {
        let mut counts = vec![1.0; self.categories];
        for &(_, answer) in answers {
            counts[answer] += 0.5;
            counts[if mirrored { self.categories - 1 - answer } else { answer }] += 0.5;
        }
        let total: f64 = counts.iter().sum();
        counts.into_iter().map(|count| count / total).collect()
    }
}

fn speeding(own: &[&Observation], usual: Option<f64>) -> Option<Warning> {
    let timed: Vec<(f64, f64)> = own.iter().filter_map(|seen| Some((seen.seconds?, seen.reply_chars))).collect();
    let seconds = median(timed.iter().map(|(seconds, _)| *seconds)).filter(|_| timed.len() >= FEWEST_RATINGS)?;
    let usual = usual.filter(|usual| seconds < usual * SPEEDING_SHARE);
    let reading = median(timed.iter().map(|(seconds, chars)| chars / seconds.max(0.001)))?;
    (usual.is_some() || reading > FASTEST_READING).then_some(Warning::Speeding { seconds, usual })
}
