//! Every figure of the report, as pure and deterministic functions on numbers.
//!
//! Analyse one question at a time, in the item's own `a` and `b`, and leave skips out. Clusters
//! (dialogues), units, items, raters and systems are numbers that the caller assigns. Rows may come
//! in any order, unless their type says otherwise. Every result is a [`Figure`]: a finite value, with a 95% interval clustered by
//! dialogue where the data allow one, or else a [`Reason`].
//!
//! # Agreement
//!
//! Build one [`Ratings`] a question. A preference's categories are `a, tie, b`, or `a, b` when it has
//! no tie; a scale's are its points from 0; a checklist has one yes-or-no unit an item and criterion.
//!
//! | Key | Call |
//! | --- | --- |
//! | `percent_agreement`, `fleiss_kappa` | [`percent_agreement`], [`fleiss_kappa`] |
//! | `alpha_nominal`, `alpha_ordinal`, `alpha_interval` | [`alpha`] with a [`Level`] |
//! | `alpha_nominal_sym` | [`alpha`] on [`Ratings::symmetrised`] |
//! | `alpha_strength` | ordinal [`alpha`] on a second `Ratings`, from strongest a to strongest b |
//! | `gwet_ac1`, `gwet_ac2_quadratic` | [`gwet`] with [`Weights`] |
//! | `icc_2_1`, `icc_3_1`, `icc_2_k` | [`icc`] with an [`IccForm`] |
//! | `icc_1_1`, `icc_1_k`, `icc_k0` | [`one_way_icc`] |
//! | `kappa`, `kappa_quadratic` | [`rater_pairs`] |
//!
//! # A judge against people
//!
//! | Key | Call |
//! | --- | --- |
//! | a judge's vote | [`PairVote::of_orders`], in a [`CodedVerdict`] |
//! | `rare_answers` | [`rare_answers`] |
//! | the ensemble's answer | [`ensemble_preference`], [`ensemble_scale`], [`ensemble_yes_no`] |
//! | `hh_*`, `jh_*`, `gap`, `vs_majority`, the confusion table | [`compare_judge`] |
//! | `hh_matched`, `jh_matched`, `gap` and `jh_pooled` alone, or pooled over questions | [`Matches`] |
//! | `*_no_ties` and the shares kept | [`compare_without_ties`] |
//! | `alt_winning_rate`, `alt_advantage` | [`alt_test`] |
//! | `bias`, `icc_consistency*`, `icc_agreement*` | [`compare_scale`] |
//! | `order_consistency`, position and length bias | [`share`] |
//! | self-preference | [`difference`] of the judge's and the people's scores for its family's reply |
//!
//! # Scores
//!
//! | Key | Call |
//! | --- | --- |
//! | `elo`, `elo_length_controlled`, `elo_strength_weighted`, ranks, groups | [`bradley_terry`] |
//! | `win_rate` | [`win_rates`] |
//! | a score's two intervals, and `differences` | [`Estimate::figure`], [`Estimate::less`] |
//! | system against system, human against model | [`head_to_head`], [`versus`] |
//! | Kendall's tau-b, Spearman's rho | [`Ranking::correlation`], or [`rank_correlation`] for means |
//! | `mean`, `failure_rate`, `sd` | [`system_means`], [`spread`] |
//! | `overall`, `capabilities` | [`checklist_scores`], [`checklist_estimates`] |
//!
//! # Planning, and the judges' help
//!
//! | Key | Call |
//! | --- | --- |
//! | `assisted` | [`Predictor::fit`], and then its corrections on each [`Estimate`] |
//! | `half_width`, `detectable` | [`Design`], with [`Assumptions`] |
//!
//! # Choices
//!
//! | Key | Call |
//! | --- | --- |
//! | `alpha_masi`, and `percent_agreement` of sets | [`alpha_masi`], [`same_sets`] |
//! | `f1_*`, `hh_f1_*`, `overlap*` | [`JudgedSets`], [`F1::between_raters`] |
//! | `options_chosen`, `variety` | [`number_and_variety`] |
//!
//! # Warnings
//!
//! Warn when [`Figure::has_few_clusters`] or [`Ratings::is_lopsided`].

mod agreement;
mod alt_test;
mod assisted;
mod bradley_terry;
mod checklist;
mod cohen;
mod correlation;
mod estimate;
mod figure;
mod graph;
mod icc;
mod inference;
mod influence;
mod jackknife;
mod judge;
mod logistic;
mod matches;
mod matrix;
mod means;
mod planner;
mod rare;
mod ratings;
mod scale;
mod sets;
mod system_means;
mod verdict;
mod wins;

#[cfg(test)]
mod tests;

pub use agreement::{Level, Weights, alpha, fleiss_kappa, gwet, percent_agreement};
pub use alt_test::{Scoring, alt_test};
pub use assisted::{Assisted, Corrections, Predictor, SampledItem, Weighing};
pub use bradley_terry::{EloRating, LengthControl, RankRange, Ranking, bradley_terry};
pub use checklist::{CriterionEffect, Mark, checklist_estimates, checklist_scores};
pub use cohen::rater_pairs;
pub use correlation::{RankCorrelation, rank_correlation};
pub use estimate::{Bounds, Estimate};
pub use figure::{Figure, MIN_CLUSTERS, NoInterval, Reason};
pub use icc::{IccForm, icc, one_way_icc};
pub use judge::{compare_judge, compare_without_ties};
pub use matches::Matches;
pub use means::{ItemValue, difference, share, spread};
pub use planner::{Assumptions, Design, Precision, chance_of_a_win};
pub use rare::{RareAnswers, rare_answers};
pub use ratings::{CodedRating, Ratings};
pub use scale::{BOOTSTRAP_RESAMPLES, BOOTSTRAP_SEED, Band, ScaleItem, compare_scale};
pub use sets::{ChosenSet, F1, JudgedSets, SHUFFLES, alpha_masi, number_and_variety, same_sets, sets_by_item};
pub use system_means::{ReplyScore, system_means, win_rates};
pub use verdict::{
    CodedVerdict, PairOutcome, PairVote, ensemble_choice, ensemble_preference, ensemble_scale, ensemble_yes_no,
};
pub use wins::{Comparison, WinRecord, head_to_head, length_contrast, versus};
