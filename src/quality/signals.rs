//! Signs of careless rating, as pure functions on one question's answers.

use statrs::distribution::{Binomial, DiscreteCDF};

/// The fewest ratings that a warning may rest on.
const FEWEST_RATINGS: usize = 15;
/// The fewest timed raters from whom a usual pace is taken.
const FEWEST_RATERS: usize = 5;
/// The share of the middle rater's time below which a rater is speeding. Honest raters vary about threefold.
const SPEEDING_SHARE: f64 = 1.0 / 3.0;
/// The fastest reading, in characters a second: about 900 words a minute, for the replies alone and with no time
/// to answer.
const FASTEST_READING: f64 = 85.0;
const STRAIGHT_SHARE: f64 = 0.8;
const STRAIGHT_CHANCE: f64 = 1e-4;
/// How much better guessing must explain the answers than the middle rater's skill does.
const RANDOM_ODDS: f64 = 10.0;
const SKILL_ESTIMATION_ROUNDS: usize = 15;

/// An answer's category. The two differ only for a preference, whose sides may have been shown swapped.
#[derive(Clone, Copy)]
pub struct AnswerCategory {
    pub of_item: usize,
    pub on_screen: usize,
}

/// One rating, as the signals see it. Raters and items are numbered from 0.
pub struct Observation {
    pub rater: usize,
    pub item: usize,
    pub answer: Option<AnswerCategory>,
    pub seconds: Option<f64>,
    pub reply_chars: f64,
}

/// All raters' answers to one question.
pub struct Panel {
    pub raters: usize,
    pub categories: usize,
    /// Whether the first and last categories are the two sides, whose order was random.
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

/// How a rater's answers compare with other raters' on the same items.
#[derive(Default)]
pub struct PeerAgreement {
    /// The others' answers that are the same as this rater's.
    pub matching: usize,
    pub compared: usize,
}

/// How many of a rater's preferences went to the reply that was shown first.
#[derive(Default)]
pub struct FirstSideCounts {
    pub for_first: usize,
    pub for_either: usize,
}

/// What one rater's answers show.
pub struct Signals {
    pub median_seconds: Option<f64>,
    pub agreement: PeerAgreement,
    pub first_side: FirstSideCounts,
    pub warnings: Vec<Warning>,
}

/// One rater's answer to an item, in the item's terms.
#[derive(Clone, Copy)]
struct Vote {
    item: usize,
    category: usize,
}

/// What is known of an answer that can be compared with a gold answer or with other raters'.
struct Evidence {
    /// The chance that the answer is the true one.
    chance_true: f64,
    /// The chance that the rater would give it when guessing.
    chance_guessed: f64,
}

impl Evidence {
    /// The chance of this answer from a rater with this skill.
    fn likelihood(&self, skill: f64) -> f64 {
        skill * self.chance_true + (1.0 - skill) * self.chance_guessed
    }
}

/// A rater who gives the true answer with some skill, and otherwise guesses by habit.
struct RaterModel {
    votes: Vec<Vote>,
    /// The share of their guesses that goes to each category.
    habits: Vec<f64>,
    skill: f64,
    evidence: Vec<Evidence>,
}

impl RaterModel {
    /// The chance that they give `answer` when `truth` is the true one.
    fn likelihood(&self, answer: usize, truth: usize) -> f64 {
        self.skill * f64::from(answer == truth) + (1.0 - self.skill) * self.habits[answer]
    }

    /// Sets the skill to the smoothed share of their answers that they knew.
    fn update_skill(&mut self) {
        let chance_known = |answer: &Evidence| self.skill * answer.chance_true / answer.likelihood(self.skill);
        let known: f64 = self.evidence.iter().map(chance_known).sum();
        self.skill = ((known + 1.0) / (self.evidence.len() as f64 + 2.0)).min(0.95);
    }

    fn has_enough_evidence(&self) -> bool {
        self.evidence.len() >= FEWEST_RATINGS
    }

    /// A warning if guessing explains their answers much better than the usual skill does.
    fn guessing_warning(&self, usual_skill: f64) -> Option<Warning> {
        let log_odds = |answer: &Evidence| (answer.chance_guessed / answer.likelihood(usual_skill)).ln();
        let odds = self.evidence.iter().map(log_odds).sum::<f64>().exp();
        let compared = self.evidence.len();
        (self.has_enough_evidence() && odds >= RANDOM_ODDS).then_some(Warning::Random { odds, compared })
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

impl Panel {
    /// Each rater's signals, in the raters' order.
    pub fn signals(&self) -> Vec<Signals> {
        let mut by_rater: Vec<Vec<&Observation>> = vec![Vec::new(); self.raters];
        let mut vote_counts = vec![0; self.gold.len() * self.categories];
        let mut everyone_on_screen = vec![0; self.categories];
        for seen in &self.observations {
            by_rater[seen.rater].push(seen);
            if let Some(answer) = seen.answer {
                vote_counts[seen.item * self.categories + answer.of_item] += 1;
                everyone_on_screen[answer.on_screen] += 1;
            }
        }
        let usual_seconds = usual_seconds(&by_rater);

        let mut signals = Vec::new();
        for (own, guessing) in by_rater.iter().zip(self.guessing(&by_rater)) {
            let on_screen = self.counts_on_screen(own);
            let speeding = speeding(own, usual_seconds);
            let straight_lining = self.straight_lining(&on_screen, &everyone_on_screen);
            signals.push(Signals {
                median_seconds: median(times(own)),
                agreement: self.agreement(own, &vote_counts),
                first_side: self.first_side(&on_screen),
                warnings: [speeding, straight_lining, guessing].into_iter().flatten().collect(),
            });
        }
        signals
    }

    /// `vote_counts` has, item after item, how many raters gave each category.
    fn agreement(&self, own: &[&Observation], vote_counts: &[usize]) -> PeerAgreement {
        let mut agreement = PeerAgreement::default();
        for vote in votes(own) {
            let counts = &vote_counts[vote.item * self.categories..][..self.categories];
            agreement.matching += counts[vote.category] - 1;
            agreement.compared += counts.iter().sum::<usize>() - 1;
        }
        agreement
    }

    /// How often a rater chose each place on the screen.
    fn counts_on_screen(&self, own: &[&Observation]) -> Vec<usize> {
        let mut counts = vec![0; self.categories];
        // An imported rating has no time, and may have no screen.
        for answer in own.iter().filter(|seen| seen.seconds.is_some()).filter_map(|seen| seen.answer) {
            counts[answer.on_screen] += 1;
        }
        counts
    }

    fn first_side(&self, on_screen: &[usize]) -> FirstSideCounts {
        if !self.is_preference {
            return FirstSideCounts::default();
        }
        FirstSideCounts { for_first: on_screen[0], for_either: on_screen[0] + on_screen[self.categories - 1] }
    }

    /// A warning for one answer across items, far more often than chance or the other raters would give it.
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

    /// For each rater, a warning if they seem to answer at random.
    fn guessing(&self, by_rater: &[Vec<&Observation>]) -> Vec<Option<Warning>> {
        let raters = self.fit_raters(by_rater);
        let skills: Vec<f64> =
            raters.iter().filter(|rater| rater.has_enough_evidence()).map(|rater| rater.skill).collect();
        let usual_skill = median(skills.iter().copied()).filter(|_| skills.len() >= 3);
        raters.iter().map(|rater| rater.guessing_warning(usual_skill?)).collect()
    }

    /// Estimates skills and true answers in turn, so that careless colleagues count for little as witnesses.
    fn fit_raters(&self, by_rater: &[Vec<&Observation>]) -> Vec<RaterModel> {
        let mut raters = Vec::new();
        let mut witnesses = vec![0; self.gold.len()];
        for own in by_rater {
            let votes: Vec<Vote> = votes(own).collect();
            for vote in &votes {
                witnesses[vote.item] += 1;
            }
            let habits = self.shares(votes.iter(), self.is_preference);
            raters.push(RaterModel { votes, habits, skill: 0.5, evidence: Vec::new() });
        }
        let prior = self.shares(raters.iter().flat_map(|rater| &rater.votes), false);
        for _ in 0..SKILL_ESTIMATION_ROUNDS {
            let beliefs = self.beliefs(&raters, &prior);
            for rater in &mut raters {
                rater.evidence = self.evidence(rater, &beliefs, &witnesses);
                rater.update_skill();
            }
        }
        raters
    }

    /// Item after item, the log weight of each category being the true one.
    fn beliefs(&self, raters: &[RaterModel], prior: &[f64]) -> Vec<f64> {
        let log_prior: Vec<f64> = prior.iter().map(|share| share.ln()).collect();
        let mut beliefs = log_prior.repeat(self.gold.len());
        for rater in raters {
            for vote in &rater.votes {
                for truth in 0..self.categories {
                    beliefs[vote.item * self.categories + truth] += rater.likelihood(vote.category, truth).ln();
                }
            }
        }
        beliefs
    }

    /// The evidence on each of a rater's answers whose item is gold or has another witness.
    fn evidence(&self, rater: &RaterModel, beliefs: &[f64], witnesses: &[usize]) -> Vec<Evidence> {
        let mut evidence = Vec::new();
        for &Vote { item, category } in &rater.votes {
            let chance_true = match self.gold[item] {
                Some(right) => f64::from(right == category),
                None if witnesses[item] < 2 => continue,
                None => {
                    let belief_of_others =
                        |truth: usize| beliefs[item * self.categories + truth] - rater.likelihood(category, truth).ln();
                    let odds = |truth: usize| (belief_of_others(truth) - belief_of_others(category)).exp();
                    1.0 / (0..self.categories).map(odds).sum::<f64>()
                }
            };
            evidence.push(Evidence { chance_true, chance_guessed: rater.habits[category] });
        }
        evidence
    }

    /// Smoothed shares of the categories. Whoever guesses between two sides in a random order gives `a` and `b` alike.
    fn shares<'a>(&self, votes: impl Iterator<Item = &'a Vote>, mirrored: bool) -> Vec<f64> {
        let mut counts = vec![1.0; self.categories];
        for &Vote { category, .. } in votes {
            counts[category] += 0.5;
            counts[if mirrored { self.categories - 1 - category } else { category }] += 0.5;
        }
        let total: f64 = counts.iter().sum();
        counts.into_iter().map(|count| count / total).collect()
    }
}

fn votes(own: &[&Observation]) -> impl Iterator<Item = Vote> {
    own.iter().filter_map(|seen| Some(Vote { item: seen.item, category: seen.answer?.of_item }))
}

fn times(own: &[&Observation]) -> impl Iterator<Item = f64> {
    own.iter().filter_map(|seen| seen.seconds)
}

/// A rater's median time, if enough of their ratings were timed.
fn pace(own: &[&Observation]) -> Option<f64> {
    median(times(own)).filter(|_| times(own).count() >= FEWEST_RATINGS)
}

/// The middle rater's pace, if enough raters have one.
fn usual_seconds(by_rater: &[Vec<&Observation>]) -> Option<f64> {
    let paces: Vec<f64> = by_rater.iter().filter_map(|own| pace(own)).collect();
    median(paces.iter().copied()).filter(|_| paces.len() >= FEWEST_RATERS)
}

fn speeding(own: &[&Observation], usual: Option<f64>) -> Option<Warning> {
    let seconds = pace(own)?;
    let usual = usual.filter(|usual| seconds < usual * SPEEDING_SHARE);
    let reading = median(own.iter().filter_map(|seen| Some(seen.reply_chars / seen.seconds?.max(0.001))))?;
    (usual.is_some() || reading > FASTEST_READING).then_some(Warning::Speeding { seconds, usual })
}
