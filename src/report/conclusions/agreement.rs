//! Do the raters agree?

use super::{Claim, Conclusion, Evidence, TOO_LITTLE, bounds};
use crate::base::prose::count;
use crate::report::measure::Measure;
use crate::report::question::FigureWarning;
use crate::report::wording::{figure_of, with_interval, without_interval};
use crate::stats::Reason;

/// Krippendorff's thresholds for relying on ratings, and for tentative conclusions.
const RELIABLE: f64 = 0.8;
const TENTATIVE: f64 = 0.667;
/// A yes rules out an alpha as low as the first of these, and a no one as high as the second.
const SLIGHT: f64 = 0.2;
const MODERATE: f64 = 0.4;

pub fn conclude(evidence: Evidence) -> Conclusion {
    let results = evidence.lead.results;
    let counts = results.counts;
    if counts.ratings == 0 {
        let headline = if evidence.report.counts.ratings == 0 {
            "There are no ratings yet."
        } else {
            "No person answered this question."
        };
        return Conclusion::new(Claim::Unknown, headline, "Agreement needs items that two people have rated.");
    }
    let alpha = figure_of(&results.agreement, results.terms.agreement);
    let is_lopsided = results.warnings.contains(&FigureWarning::OneAnswerDominates);
    let conclusion = match (alpha.result(), bounds(alpha)) {
        (Err(Reason::NoVariation), _) => {
            let detail = "Where two raters met they always agreed, but on one and the same answer. With no variation, \
                          agreement beyond chance is undefined.";
            Conclusion::new(Claim::Unknown, "They only ever gave one answer.", detail)
        }
        (Err(reason), _) => Conclusion::new(Claim::Unknown, "It cannot be measured.", reason.explanation()),
        (Ok(value), interval) => {
            let (claim, headline) = judge_alpha(value, interval, is_lopsided);
            Conclusion::new(claim, headline, detail(evidence, is_lopsided))
        }
    };
    let base = format!(
        "{} of {} in {}, by {}",
        count(counts.ratings, "rating"),
        count(counts.items, "item"),
        count(counts.dialogues, "dialogue"),
        count(counts.raters, "rater")
    );
    conclusion.on(evidence, &base)
}

fn judge_alpha(value: f64, interval: Option<[f64; 2]>, is_lopsided: bool) -> (Claim, &'static str) {
    match interval.map(<(f64, f64)>::from) {
        None if value == 1.0 => (Claim::Unknown, "So far always, on little data."),
        None => (Claim::Unknown, TOO_LITTLE),
        Some((RELIABLE.., _)) => (Claim::Yes, "Yes, closely."),
        Some((TENTATIVE.., _)) => (Claim::Yes, "Yes, mostly."),
        Some((SLIGHT.., ..MODERATE)) => (Claim::Yes, "Yes, but only a little."),
        Some((_, ..MODERATE)) if is_lopsided => (Claim::Open, "On the common answer, but little beyond it."),
        Some((..=0.0, ..MODERATE)) => (Claim::No, "No, not clearly more than by chance."),
        Some((_, ..MODERATE)) => (Claim::No, "Little more than by chance."),
        Some((SLIGHT.., ..TENTATIVE)) => (Claim::Yes, "Yes, in part."),
        Some((SLIGHT.., _)) => (Claim::Yes, "Yes, at least in part."),
        Some((..=0.0, _)) => (Claim::Open, "Not clearly more than by chance."),
        Some(_) => (Claim::Open, "More than by chance, but how much is open."),
    }
}

fn detail(evidence: Evidence, is_lopsided: bool) -> String {
    let results = evidence.lead.results;
    let measure = results.terms.agreement;
    let mut detail = format!(
        "Two raters {} {} of the time. {} is {}, where 0 is chance and 0.80 is the usual bar.",
        if results.terms.compares_sets() { "ticked exactly the same options" } else { "gave the same answer" },
        without_interval(&results.agreement, Measure::PercentAgreement),
        measure.label(),
        with_interval(&results.agreement, measure)
    );
    if is_lopsided {
        detail += " One answer dominates, which can hold α down.";
    }
    let others = evidence.report.named_questions().filter(|other| other.id != evidence.lead.id);
    let mut others: Vec<f64> =
        others.filter_map(|other| figure_of(&other.results.agreement, other.results.terms.agreement).value()).collect();
    others.sort_by(f64::total_cmp);
    if let [low, .., high] = others[..] {
        detail += &format!(" On the other questions α runs from {}.", measure.notation().interval([low, high]));
    }
    detail
}
