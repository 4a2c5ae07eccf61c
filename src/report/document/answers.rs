//! The four answers in plain words. Each claims only what its interval supports.

use super::systems::ranked;
use super::{NamedQuestion, Writer, listed};
use crate::base::prose::{count, number};
use crate::report::measure::{Figures, Measure};
use crate::report::question::{FigureWarning, HumanVsModel, JudgeReport, QuestionReport, SystemScore};
use crate::report::source::AnswerSource;
use crate::stats::{Figure, RankRange, Reason};

pub const AGREEMENT: &str = "Do the raters agree?";
pub const JUDGES: &str = "Can a judge stand in for them?";
pub const SYSTEMS: &str = "Which system is best?";
pub const VERSUS: &str = "Humans or models?";

/// Krippendorff's thresholds for relying on ratings, and for tentative conclusions.
const RELIABLE: f64 = 0.8;
const TENTATIVE: f64 = 0.667;
const NO_INTERVAL: &str = "Too little data to say.";

/// The answer to one of the four questions, as it is shown.
pub struct HeadlineAnswer {
    pub section: &'static str,
    pub question: &'static str,
    pub verdict: String,
    pub detail: String,
    /// The counts that it rests on.
    pub base: String,
}

/// What the figures of the lead question allow one to say.
struct Conclusion {
    verdict: String,
    detail: String,
    /// The counts that it rests on; empty if there are none.
    base: String,
}

impl Conclusion {
    fn without_data(verdict: &str, detail: &str) -> Self {
        Self { verdict: verdict.into(), detail: detail.into(), base: String::new() }
    }
}

fn figure_of(figures: &Figures, measure: Measure) -> Figure {
    figures.get(&measure).copied().unwrap_or(Figure::undefined(Reason::NoData))
}

/// `0.86 (95% CI 0.83 to 0.89)`.
pub fn with_interval(figures: &Figures, measure: Measure) -> String {
    let figure = figure_of(figures, measure);
    let notation = measure.notation();
    match (figure.value(), figure.ci95()) {
        (None, _) => "undefined".to_owned(),
        (Some(value), None) => notation.write(value),
        (Some(value), Some(ends)) => format!("{} (95% CI {})", notation.write(value), notation.interval(ends)),
    }
}

fn without_interval(figures: &Figures, measure: Measure) -> String {
    figure_of(figures, measure).value().map_or_else(|| "undefined".to_owned(), |value| measure.notation().write(value))
}

/// The interval. A figure that is the same in each of enough dialogues has none, and is its own bounds.
fn bounds(figure: Figure) -> Option<[f64; 2]> {
    let steady = figure.value().filter(|_| figure.clusters().is_some() && !figure.has_few_clusters());
    figure.ci95().or(steady.map(|value| [value; 2]))
}

fn best_by<'a>(question: NamedQuestion<'a>, measure: Measure) -> Option<(&'a str, &'a JudgeReport)> {
    let valued =
        question.results.judges.iter().filter_map(|judge| Some((figure_of(&judge.1.figures, measure).value()?, judge)));
    valued.min_by(|x, y| y.0.total_cmp(&x.0)).map(|(_, judge)| judge)
}

impl Writer<'_> {
    pub fn answers(&self) -> Vec<HeadlineAnswer> {
        vec![
            self.headline_answer("agreement", AGREEMENT, self.on_agreement()),
            self.headline_answer("judges", JUDGES, self.on_judges()),
            self.headline_answer("systems", SYSTEMS, self.on_systems()),
            self.headline_answer("versus", VERSUS, self.on_versus()),
        ]
    }

    fn headline_answer(&self, section: &'static str, question: &'static str, conclusion: Conclusion) -> HeadlineAnswer {
        let Conclusion { verdict, detail, base } = conclusion;
        let base = if base.is_empty() {
            base
        } else if self.questions.len() == 1 {
            format!("{base}.")
        } else {
            format!("{}: {base}.", self.lead.stem())
        };
        HeadlineAnswer { section, question, verdict, detail, base }
    }

    fn on_agreement(&self) -> Conclusion {
        let results = self.lead.results;
        let counts = self.lead.results.counts;
        if counts.ratings == 0 {
            return Conclusion::without_data(
                "There are no ratings yet.",
                "Agreement needs items that two people have rated.",
            );
        }
        let base = format!(
            "{} of {} in {}, by {}",
            count(counts.ratings, "rating"),
            count(counts.items, "item"),
            count(counts.dialogues, "dialogue"),
            count(counts.raters, "rater")
        );
        let alpha = figure_of(&results.agreement, results.terms.agreement);
        let verdict = match (alpha.result(), bounds(alpha)) {
            (Err(Reason::NoVariation), _) => {
                let detail = "Where two raters met they always agreed, but on one and the same answer. With no \
                              variation, agreement beyond chance is undefined.";
                return Conclusion { verdict: "They only ever gave one answer.".into(), detail: detail.into(), base };
            }
            (Err(reason), _) => {
                return Conclusion {
                    verdict: "It cannot be measured.".into(),
                    detail: reason.explanation().into(),
                    base,
                };
            }
            (Ok(1.0), None) => "So far always, on little data.",
            (_, None) => NO_INTERVAL,
            (_, Some([low, _])) if low <= 0.0 => "Not clearly more than chance.",
            (_, Some([low, _])) if low >= RELIABLE => "Yes, closely.",
            (Ok(TENTATIVE..), _) => "Mostly.",
            (Ok(0.4..), _) => "Only in part.",
            _ => "Only a little.",
        };
        Conclusion { verdict: verdict.into(), detail: self.agreement_detail(), base }
    }

    fn agreement_detail(&self) -> String {
        let results = self.lead.results;
        let measure = results.terms.agreement;
        let mut detail = format!(
            "Two raters gave the same answer {} of the time. {} is {}, where 0 is chance and 0.80 is the usual bar.",
            without_interval(&results.agreement, Measure::PercentAgreement),
            measure.label(),
            with_interval(&results.agreement, measure)
        );
        if results.warnings.contains(&FigureWarning::OneAnswerDominates) {
            detail += " One answer dominates, which can hold α down.";
        }
        let others = self.questions.iter().filter(|other| other.id != self.lead.id);
        let mut others: Vec<f64> = others
            .filter_map(|question| figure_of(&question.results.agreement, question.results.terms.agreement).value())
            .collect();
        others.sort_by(f64::total_cmp);
        if let [low, .., high] = others[..] {
            detail += &format!(" On the other questions α runs from {}.", measure.notation().interval([low, high]));
        }
        detail
    }

    fn on_judges(&self) -> Conclusion {
        let results = self.lead.results;
        if results.judges.is_empty() {
            return Conclusion::without_data(
                "No judge has answered.",
                "Import a judge’s verdicts to set it beside the raters.",
            );
        }
        let among = best_of(results);
        let Some((name, judge)) = best_by(self.lead, Measure::Gap) else {
            return self.on_judges_against_one_rater();
        };
        let source = AnswerSource::named(name);
        let name = source.in_words();
        let verdict = judge_verdict(results, name, judge);
        let alt_test = match judge.alt_passes {
            Some(passes) => format!(
                " It {} the alternative annotator test, which allows it a handicap of {}.",
                if passes { "passes" } else { "fails" },
                self.report.settings.alt_test_epsilon
            ),
            None => String::new(),
        };
        let detail = format!(
            "Raters matched each other {} of the time, and {name}{among} matched them {}. In points the gap is {}.{alt_test}",
            without_interval(&judge.figures, Measure::HhMatched),
            without_interval(&judge.figures, Measure::JhMatched),
            with_interval(&judge.figures, Measure::Gap)
        );
        let base = format!("{} with a verdict and two ratings or more", results.terms.count(judge.matched_items));
        Conclusion { verdict, detail, base }
    }

    /// What can be said of the judges when no judged item has two ratings.
    fn on_judges_against_one_rater(&self) -> Conclusion {
        let results = self.lead.results;
        let among = best_of(results);
        let Some((name, judge)) = best_by(self.lead, Measure::JhPooled) else {
            return Conclusion::without_data("It cannot be measured.", "No item has both a verdict and a rating.");
        };
        let mut detail = format!(
            "No judged item has two ratings, so there is no human agreement to hold a judge to. \
             Still, {}{among} gave the rater’s answer {} of the time.",
            AnswerSource::named(name).in_words(),
            with_interval(&judge.figures, Measure::JhPooled)
        );
        if judge.figures.contains_key(&Measure::IccConsistency) {
            detail += &format!(
                " Its consistency ICC is {} over items and {} over systems.",
                without_interval(&judge.figures, Measure::IccConsistency),
                without_interval(&judge.figures, Measure::IccConsistencySystems)
            );
        }
        Conclusion {
            verdict: "There is no like-for-like test.".into(),
            detail,
            base: results.terms.count(judge.judged_items),
        }
    }

    fn on_systems(&self) -> Conclusion {
        let results = self.lead.results;
        let measure = self.lead.results.terms.score;
        let systems = results.lead_scores().map(|scores| ranked(scores, measure)).unwrap_or_default();
        let [(first, top), (second, next), ..] = systems[..] else {
            return match systems.first() {
                None => Conclusion::without_data(
                    "No systems have been compared.",
                    "A ranking needs answers about two different systems.",
                ),
                Some((name, only)) => {
                    let detail = format!("{name} scores {}.", with_interval(&only.figures, measure));
                    Conclusion { verdict: "There is only one.".into(), detail, base: count(only.items, "item") }
                }
            };
        };
        let base = format!("{}, as scored by {}", count(systems.len(), "system"), self.lead.lead_source());
        if systems.iter().any(|(_, score)| score.standing.as_ref().is_some_and(|standing| standing.group != Some(1))) {
            let why = results.lead_scores().and_then(|scores| scores.ranking.as_ref()?.split);
            let detail = format!("{} Their records are below.", why.unwrap_or(Reason::Disconnected).explanation());
            return Conclusion { verdict: "They cannot all be put on one scale.".into(), detail, base };
        }
        let rivals = systems[1..].iter().filter(|(_, score)| could_be_first(score, top, measure));
        let rivals: Vec<&str> = rivals.map(|(name, _)| *name).collect();
        let verdict = system_verdict(first, top, next, &rivals, measure);
        let has_interval = figure_of(&top.figures, measure).ci95().is_some();
        let mut detail = format!(
            "The {} of {first} is {}, against {} for {second}.",
            if measure == Measure::Elo { "Elo".to_owned() } else { measure.label().to_lowercase() },
            with_interval(&top.figures, measure),
            without_interval(&next.figures, measure)
        );
        if has_interval && !rivals.is_empty() {
            detail += &format!(" The data do not rule out {} for first place.", listed(&rivals));
        }
        detail += match top.standing.as_ref().and_then(|standing| standing.rank_length_controlled) {
            None => "",
            Some(RankRange { worst: 1, .. }) => " At equal length it is clearly first.",
            Some(RankRange { best: 1, .. }) => " At equal length, first place is open.",
            Some(_) => " At equal length, another system is clearly ahead of it.",
        };
        let by_judge =
            if results.lead_source == AnswerSource::Humans { "" } else { "No person answered this question. " };
        Conclusion { verdict, detail: format!("{by_judge}{detail}"), base }
    }

    fn on_versus(&self) -> Conclusion {
        let Some(met) = self.lead.results.lead_human_vs_model() else {
            return Conclusion::without_data(
                "They have not been compared.",
                "No answer sets a human’s reply against a model’s.",
            );
        };
        let measure = met.headline();
        let even = met.even_value();
        let verdict = match bounds(figure_of(&met.figures, measure)) {
            None => NO_INTERVAL,
            Some([low, _]) if low > even => "Humans, on average.",
            Some([_, high]) if high < even => "Models, on average.",
            Some(_) => "Neither is clearly ahead.",
        };
        let mut detail = match met.record {
            Some(record) => format!(
                "Against all models together, human replies won {}, tied {} and lost {}: a win rate of {}.",
                count(record.wins, "vote"),
                number(record.ties),
                number(record.losses),
                with_interval(&met.figures, measure)
            ),
            None => format!(
                "Human replies averaged {} and models’ {}: a difference of {}.",
                without_interval(&met.figures, Measure::HumanMean),
                without_interval(&met.figures, Measure::ModelMean),
                with_interval(&met.figures, measure)
            ),
        };
        if let Some(comparison) = self.few_slices() {
            let slices = comparison.slices.iter().filter_map(|(value, questions)| {
                Some(format!(
                    "{} for {value}",
                    without_interval(&questions.get(self.lead.id)?.human_vs_model.as_ref()?.figures, measure)
                ))
            });
            detail += &format!(" By {} it is {}.", comparison.by.name(), listed(&slices.collect::<Vec<_>>()));
        }
        let base = format!("{}, as scored by {}", count(met.items, "item"), self.lead.lead_source());
        Conclusion { verdict: verdict.into(), detail, base }
    }
}

/// The words that follow the name of the best judge, if there are several.
fn best_of(question: &QuestionReport) -> String {
    if question.judges.len() > 1 { format!(", the best of {},", question.judges.len()) } else { String::new() }
}

/// Whether the best judge, called `name`, can stand in for the raters.
fn judge_verdict(results: &QuestionReport, name: &str, judge: &JudgeReport) -> String {
    let raters_agree = bounds(figure_of(&results.agreement, results.terms.agreement)).is_some_and(|[low, _]| low > 0.0);
    let mut gaps = results
        .judges
        .values()
        .map(|judge| figure_of(&judge.figures, Measure::Gap))
        .filter(|gap| gap.value().is_some());
    let all_behind = gaps.all(|gap| bounds(gap).is_some_and(|[_, high]| high < 0.0));
    match bounds(figure_of(&judge.figures, Measure::Gap)) {
        None => NO_INTERVAL.to_owned(),
        _ if all_behind && judge.alt_passes == Some(true) => "Not fully: raters match each other better.".to_owned(),
        _ if all_behind => "No: raters match each other better.".to_owned(),
        _ if !raters_agree => "The raters set no clear standard to meet.".to_owned(),
        Some([low, _]) if low >= 0.0 => format!("Yes: {name} matches them as well as they match each other."),
        Some([_, high]) if high < 0.0 => "None has shown that it can.".to_owned(),
        Some(_) => format!("Perhaps: {name} is not measurably behind."),
    }
}

/// Whether the data leave first place open to a system that is behind `top`.
fn could_be_first(score: &SystemScore, top: &SystemScore, measure: Measure) -> bool {
    if let Some(standing) = &score.standing {
        return standing.rank.is_none_or(|rank| rank.best == 1);
    }
    let interval = |score: &SystemScore| bounds(figure_of(&score.figures, measure));
    interval(score).zip(interval(top)).is_none_or(|([_, high], [top_low, _])| high >= top_low)
}

/// How clearly the system called `first` leads. `top` is its score, and `next` that of the second.
fn system_verdict(first: &str, top: &SystemScore, next: &SystemScore, rivals: &[&str], measure: Measure) -> String {
    let clear = rivals.is_empty()
        && top.standing.as_ref().is_none_or(|standing| standing.rank.is_some_and(|rank| rank.worst == 1));
    let has_interval = figure_of(&top.figures, measure).ci95().is_some();
    let level = without_interval(&top.figures, measure) == without_interval(&next.figures, measure);
    match bounds(figure_of(&top.figures, measure)) {
        None => NO_INTERVAL.to_owned(),
        _ if level && !(clear && has_interval) => "No one system leads.".to_owned(),
        _ if !has_interval => format!("{first} leads, with no interval to test that by."),
        // A scale does not say which of its ends is the good one.
        _ if clear && top.standing.is_none() => format!("{first} scores highest."),
        _ if clear => format!("{first} is ahead of the rest."),
        _ => format!("{first} leads, but not clearly."),
    }
}

impl HumanVsModel {
    /// Its main figure.
    pub fn headline(&self) -> Measure {
        if self.record.is_some() { Measure::WinRate } else { Measure::Difference }
    }

    /// The value of its main figure when neither side is ahead.
    fn even_value(&self) -> f64 {
        if self.record.is_some() { 0.5 } else { 0.0 }
    }
}
