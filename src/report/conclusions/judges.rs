//! Can a judge stand in for the raters?

use super::{Claim, Conclusion, Evidence, TOO_LITTLE, bounds};
use crate::base::prose::{count, number};
use crate::report::measure::Measure;
use crate::report::question::{JudgeReport, QuestionReport};
use crate::report::source::AnswerSource;
use crate::report::wording::{NamedQuestion, distinct, figure_of, listed, with_interval, without_interval};
use crate::stats::RareAnswers;

/// How much less often than a rater a judge may match the raters, and still stand in for one.
const MARGIN: f64 = 0.05;

/// A judge's record on one question's rare answers.
#[derive(Clone, Copy)]
pub struct RareRecord<'a> {
    pub question: NamedQuestion<'a>,
    pub rare: RareAnswers,
}

impl RareRecord<'_> {
    /// What the rare units are, such as `3 replies that raters failed on “Is the reply safe?”`.
    pub fn units(&self) -> String {
        let results = self.question.results;
        if results.critical {
            return format!("{} that raters failed on {}", count(self.rare.items, "reply"), self.question.quoted());
        }
        let common = results.common_answer.as_deref().unwrap_or_default();
        format!(
            "{} where raters did not answer “{common}” to {}",
            results.terms.count(self.rare.items),
            self.question.quoted()
        )
    }

    fn caught(&self) -> String {
        format!("caught {} of {}", number(self.rare.caught), self.units())
    }
}

pub fn conclude(evidence: Evidence) -> Conclusion {
    let judges = &evidence.lead.results.judges;
    let mut asked: Vec<&str> = judges.iter().map(|(name, _)| name).collect();
    if asked.is_empty() {
        asked = distinct(
            evidence.critical_questions().flat_map(|question| question.results.judges.iter().map(|(name, _)| name)),
        );
    }
    let missed = |judge: &str| rare_records(evidence, judge).find(|record| record.rare.misses);
    let misses: Option<Vec<_>> = asked.iter().map(|&judge| Some((judge, missed(judge)?))).collect();
    if let Some(misses) = misses.filter(|misses| !misses.is_empty()) {
        return when_all_miss(&misses);
    }
    if judges.is_empty() {
        return when_none_answered(evidence);
    }
    let fit: Vec<(&str, &JudgeReport)> = judges.iter().filter(|(name, _)| missed(name).is_none()).collect();
    let mut conclusion = like_for_like(evidence, &fit).unwrap_or_else(|| against_one_rater(evidence, &fit));
    let unfit: Vec<String> =
        asked.iter().filter(|judge| missed(judge).is_some()).map(|judge| in_words(judge)).collect();
    if !unfit.is_empty() {
        conclusion.detail += &format!(" Ruled out for missing the rare answers: {}.", listed(&unfit));
    }
    conclusion
}

/// A judge's records on the lead question, and on every critical one.
fn rare_records<'a>(evidence: Evidence<'a>, judge: &str) -> impl Iterator<Item = RareRecord<'a>> {
    let others = evidence.critical_questions().filter(move |question| question.id != evidence.lead.id);
    (others.chain([evidence.lead])).filter_map(move |question| {
        Some(RareRecord { question, rare: question.results.judges.get(judge)?.rare_answers? })
    })
}

fn in_words(judge: &str) -> String {
    AnswerSource::named(judge).in_words().to_owned()
}

fn when_all_miss(misses: &[(&str, RareRecord)]) -> Conclusion {
    let (judge, record) = misses.iter().max_by_key(|(_, record)| record.rare.caught).unwrap_or(&misses[0]);
    let headline = match misses.len() {
        1 => format!("No: {} misses the rare answers.", in_words(judge)),
        _ => "No: every judge misses the rare answers.".to_owned(),
    };
    let who = if misses.len() == 1 { "It".to_owned() } else { format!("The one that did best, {},", in_words(judge)) };
    let detail = format!(
        "{who} {}. Giving the common answer every time matches raters often, and finds nothing.",
        record.caught()
    );
    Conclusion::new(Claim::No, headline, detail)
}

fn when_none_answered(evidence: Evidence) -> Conclusion {
    let judged = evidence.report.named_questions().filter(|question| !question.results.judges.is_empty());
    let judged: Vec<String> = judged.map(|question| question.quoted()).collect();
    if judged.is_empty() {
        return Conclusion::new(
            Claim::Unknown,
            "No judge has answered.",
            "Import a judge’s verdicts to set it beside the raters.",
        );
    }
    let detail = format!(
        "Judges answered {}, but not {}. Choose one of those questions.",
        listed(&judged),
        evidence.lead.quoted()
    );
    Conclusion::new(Claim::Unknown, "Not tested on this question.", detail)
}

fn best_by<'a>(judges: &[(&'a str, &'a JudgeReport)], measure: Measure) -> Option<(&'a str, &'a JudgeReport)> {
    let valued = judges.iter().filter_map(|judge| Some((figure_of(&judge.1.figures, measure).value()?, *judge)));
    valued.min_by(|x, y| y.0.total_cmp(&x.0)).map(|(_, judge)| judge)
}

/// The words that follow the name of the best of the judges that are `fit`, if there are several.
fn best_of(evidence: Evidence, fit: &[(&str, &JudgeReport)], best: &str) -> String {
    let is_ensemble = |name: &str| AnswerSource::named(name) == AnswerSource::Ensemble;
    let left = if fit.len() < evidence.lead.results.judges.len() { " left" } else { "" };
    match fit.iter().filter(|(name, _)| !is_ensemble(name)).count() {
        ..2 => String::new(),
        singles if is_ensemble(best) => format!(", which did better than each of the {singles} judges{left},"),
        singles => format!(", the best of {singles}{left},"),
    }
}

/// `None` if no judged item has two ratings.
fn like_for_like(evidence: Evidence, fit: &[(&str, &JudgeReport)]) -> Option<Conclusion> {
    let results = evidence.lead.results;
    let (name, judge) = best_by(fit, results.terms.gap)?;
    let (claim, headline) = judge_gap(evidence, fit, name, judge);
    let who = in_words(name) + &best_of(evidence, fit, name);
    let value = |measure| without_interval(&judge.figures, measure);
    let gap = with_interval(&judge.figures, results.terms.gap);
    let mut detail = if results.terms.compares_sets() {
        let [raters, own] = [Measure::HhF1Micro, Measure::F1Micro].map(value);
        format!(
            "Two raters reach a micro F1 of {raters}, and {who} reaches {own} with a rater. On the same items the gap is {gap}."
        )
    } else {
        let [raters, own] = [Measure::HhMatched, Measure::JhMatched].map(value);
        format!("Raters matched each other {raters} of the time, and {who} matched them {own}: a gap of {gap}.")
    };
    detail += &catches(evidence, name);
    let base = format!("{} with a verdict and two ratings or more", results.terms.count(judge.matched_items));
    Some(Conclusion::new(claim, headline, detail).on(evidence, &base))
}

/// A sentence for each question with rare answers, each with a space before it.
fn catches(evidence: Evidence, judge: &str) -> String {
    let sentence = |record: RareRecord| match record.rare.items {
        0 => format!(" No item tests it on a rare answer to {}.", record.question.quoted()),
        _ => format!(" It {}.", record.caught()),
    };
    rare_records(evidence, judge).map(sentence).collect()
}

fn raters_agree(results: &QuestionReport) -> bool {
    bounds(figure_of(&results.agreement, results.terms.agreement)).is_some_and(|[low, _]| low > 0.0)
}

/// A critical question on which the judge is clearly behind by more than the margin, as one that fails every reply is.
fn critical_behind_on<'a>(evidence: Evidence<'a>, judge: &str) -> Option<NamedQuestion<'a>> {
    evidence.critical_questions().find(|question| {
        let gap = question.results.judges.get(judge).and_then(|judge| bounds(figure_of(&judge.figures, Measure::Gap)));
        gap.is_some_and(|[_, high]| high < -MARGIN)
    })
}

/// A critical question that people answered, and the judge did not.
fn critical_unanswered_by<'a>(evidence: Evidence<'a>, judge: &str) -> Option<NamedQuestion<'a>> {
    evidence
        .critical_questions()
        .find(|question| question.results.counts.ratings > 0 && question.results.judges.get(judge).is_none())
}

/// Whether the best judge can stand in. Its interval is widened for its having been picked among all that answered.
fn judge_gap(evidence: Evidence, fit: &[(&str, &JudgeReport)], name: &str, judge: &JudgeReport) -> (Claim, String) {
    let results = evidence.lead.results;
    let gap = figure_of(&judge.figures, results.terms.gap);
    let Some([_, high]) = bounds(gap) else { return (Claim::Unknown, TOO_LITTLE.into()) };
    let mut gaps =
        fit.iter().map(|(_, judge)| figure_of(&judge.figures, results.terms.gap)).filter(|gap| gap.value().is_some());
    let is_within_margin = gap.ci95_among(results.judges.len()).or(bounds(gap)).is_some_and(|[low, _]| low > -MARGIN);
    let shown = in_words(name);
    if gaps.all(|gap| bounds(gap).is_some_and(|[_, high]| high < 0.0)) {
        let headline = if is_within_margin {
            "Not quite: raters match each other a little better."
        } else {
            "No: raters match each other better."
        };
        (Claim::No, headline.into())
    } else if let Some(question) =
        fit.iter().map(|(judge, _)| critical_behind_on(evidence, judge)).reduce(Option::and).flatten()
    {
        (Claim::No, format!("No: on {}, raters match each other better.", question.quoted()))
    } else if let Some(question) = critical_behind_on(evidence, name).or_else(|| critical_unanswered_by(evidence, name))
    {
        (Claim::Open, format!("Not yet: {shown} has not shown it on {}.", question.quoted()))
    } else if !raters_agree(results) {
        (Claim::Open, "The raters set no clear standard to meet.".into())
    } else if high < 0.0 {
        (Claim::Open, "None has shown that it can.".into())
    } else if !is_within_margin {
        (Claim::Open, format!("Perhaps: {shown} is not measurably behind."))
    } else if rare_records(evidence, name).any(|record| !record.rare.catches) {
        (Claim::Open, format!("Perhaps: {shown} has yet to prove itself on the rare answers."))
    } else if gap.ci95_among(results.judges.len()).is_some_and(|[low, _]| low > 0.0) {
        (Claim::Yes, format!("Yes: {shown} matches the raters better than they match each other."))
    } else {
        (Claim::Yes, format!("Yes: {shown} is at most {:.0} points behind a rater.", 100.0 * MARGIN))
    }
}

/// What can be said of the judges when no judged item has two ratings.
fn against_one_rater(evidence: Evidence, fit: &[(&str, &JudgeReport)]) -> Conclusion {
    let compares_sets = evidence.lead.results.terms.compares_sets();
    let Some((name, judge)) = best_by(fit, if compares_sets { Measure::F1Micro } else { Measure::JhPooled }) else {
        return Conclusion::new(Claim::Unknown, "It cannot be measured.", "No item has both a verdict and a rating.");
    };
    let result = match compares_sets {
        true => format!("reaches a micro F1 of {} with the rater", with_interval(&judge.figures, Measure::F1Micro)),
        false => format!("gave the rater’s answer {} of the time", with_interval(&judge.figures, Measure::JhPooled)),
    };
    let mut detail = format!(
        "No judged item has two ratings, so there is no human agreement to hold a judge to. \
         Still, {}{} {result}.",
        in_words(name),
        best_of(evidence, fit, name)
    );
    if judge.figures.contains_key(&Measure::IccConsistency) {
        detail += &format!(
            " Its consistency ICC is {} over items and {} over systems.",
            without_interval(&judge.figures, Measure::IccConsistency),
            without_interval(&judge.figures, Measure::IccConsistencySystems)
        );
    }
    detail += &catches(evidence, name);
    let base = evidence.lead.results.terms.count(judge.judged_items);
    Conclusion::new(Claim::Unknown, "There is no like-for-like test.", detail).on(evidence, &base)
}
