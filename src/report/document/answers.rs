//! The four answers in plain words. Each claims only what its interval supports.

use super::systems::ranked;
use super::{Asked, Writer, listed, source_name};
use crate::base::prose::{count, number};
use crate::report::HUMANS;
use crate::report::measure::{Figures, Measure};
use crate::report::question::{HumanVsModel, JudgeReport, Score, Warning};
use crate::stats::{Figure, RankRange, Reason};

pub const AGREEMENT: &str = "Do the raters agree?";
pub const JUDGES: &str = "Can a judge stand in for them?";
pub const SYSTEMS: &str = "Which system is best?";
pub const VERSUS: &str = "Humans or models?";

/// Krippendorff's thresholds for relying on ratings, and for tentative conclusions.
const RELIABLE: f64 = 0.8;
const TENTATIVE: f64 = 0.667;
const NO_INTERVAL: &str = "Too little data to say.";

pub struct Answer {
    pub section: &'static str,
    pub question: &'static str,
    pub verdict: String,
    pub detail: String,
    /// The counts that it rests on.
    pub base: String,
}

/// A verdict, its detail and its base.
type Said = (String, String, String);

fn unknown(verdict: &str, detail: impl Into<String>) -> Said {
    (verdict.to_owned(), detail.into(), String::new())
}

fn get(figures: &Figures, measure: Measure) -> Figure {
    figures.get(&measure).copied().unwrap_or(Figure::undefined(Reason::NoData))
}

/// `0.86 (95% CI 0.83 to 0.89)`.
pub fn stated(figures: &Figures, measure: Measure) -> String {
    let figure = get(figures, measure);
    let unit = measure.unit();
    match (figure.value(), figure.ci95()) {
        (None, _) => "undefined".to_owned(),
        (Some(value), None) => unit.write(value),
        (Some(value), Some(ends)) => format!("{} (95% CI {})", unit.write(value), unit.interval(ends)),
    }
}

fn bare(figures: &Figures, measure: Measure) -> String {
    get(figures, measure).value().map_or_else(|| "undefined".to_owned(), |value| measure.unit().write(value))
}

/// The interval. A figure that is the same in each of enough dialogues has none, and is its own bounds.
fn bounds(figure: Figure) -> Option<[f64; 2]> {
    let steady = figure.value().filter(|_| figure.clusters().is_some() && !figure.has_few_clusters());
    figure.ci95().or(steady.map(|value| [value; 2]))
}

fn best_by<'a>(question: Asked<'a>, measure: Measure) -> Option<(&'a str, &'a JudgeReport)> {
    let valued = question.of.judges.iter().filter_map(|judge| Some((get(&judge.1.figures, measure).value()?, judge)));
    valued.min_by(|x, y| y.0.total_cmp(&x.0)).map(|(_, judge)| judge)
}

impl Writer<'_> {
    pub fn answers(&self) -> Vec<Answer> {
        let answers = [
            ("agreement", AGREEMENT, self.on_agreement()),
            ("judges", JUDGES, self.on_judges()),
            ("systems", SYSTEMS, self.on_systems()),
            ("versus", VERSUS, self.on_versus()),
        ];
        let answers = answers.map(|(section, question, (verdict, detail, base))| {
            let base = match base {
                base if base.is_empty() => base,
                base if self.questions.len() == 1 => format!("{base}."),
                base => format!("{}: {base}.", self.lead.stem()),
            };
            Answer { section, question, verdict, detail, base }
        });
        answers.into()
    }

    fn on_agreement(&self) -> Said {
        let of = self.lead.of;
        let counts = self.lead.of.counts;
        if counts.ratings == 0 {
            return unknown("There are no ratings yet.", "Agreement needs items that two people have rated.");
        }
        let base = format!(
            "{} of {} in {}, by {}",
            count(counts.ratings, "rating"),
            count(counts.items, "item"),
            count(counts.dialogues, "dialogue"),
            count(counts.raters, "rater")
        );
        let measure = of.terms.agreement;
        let alpha = get(&of.agreement, of.terms.agreement);
        let verdict = match (alpha.result(), bounds(alpha)) {
            (Err(Reason::NoVariation), _) => {
                let detail = "Where two raters met they always agreed, but on one and the same answer. With no \
                              variation, agreement beyond chance is undefined.";
                return ("They only ever gave one answer.".into(), detail.into(), base);
            }
            (Err(reason), _) => return ("It cannot be measured.".into(), reason.explanation().into(), base),
            (Ok(1.0), None) => "So far always, on little data.",
            (_, None) => NO_INTERVAL,
            (_, Some([low, _])) if low <= 0.0 => "Not clearly more than chance.",
            (_, Some([low, _])) if low >= RELIABLE => "Yes, closely.",
            (Ok(TENTATIVE..), _) => "Mostly.",
            (Ok(0.4..), _) => "Only in part.",
            _ => "Only a little.",
        };
        let mut detail = format!(
            "Two raters gave the same answer {} of the time. {} is {}, where 0 is chance and 0.80 is the usual bar.",
            bare(&of.agreement, Measure::PercentAgreement),
            measure.label(),
            stated(&of.agreement, measure)
        );
        if of.warnings.contains(&Warning::OneAnswerDominates) {
            detail += " One answer dominates, which can hold α down.";
        }
        let others = self.questions.iter().filter(|other| other.id != self.lead.id);
        let mut others: Vec<f64> = others.filter_map(|q| get(&q.of.agreement, q.of.terms.agreement).value()).collect();
        others.sort_by(f64::total_cmp);
        if let [low, .., high] = others[..] {
            detail += &format!(" On the other questions α runs from {}.", measure.unit().interval([low, high]));
        }
        (verdict.into(), detail, base)
    }

    fn on_judges(&self) -> Said {
        let of = self.lead.of;
        if of.judges.is_empty() {
            return unknown("No judge has answered.", "Import a judge’s verdicts to set it beside the raters.");
        }
        let among = if of.judges.len() > 1 { format!(", the best of {},", of.judges.len()) } else { String::new() };
        let Some((name, judge)) = best_by(self.lead, Measure::Gap) else {
            let Some((name, judge)) = best_by(self.lead, Measure::JhPooled) else {
                return unknown("It cannot be measured.", "No item has both a verdict and a rating.");
            };
            let mut detail = format!(
                "No judged item has two ratings, so there is no human agreement to hold a judge to. \
                 Still, {}{among} gave the rater’s answer {} of the time.",
                source_name(name),
                stated(&judge.figures, Measure::JhPooled)
            );
            if judge.figures.contains_key(&Measure::IccConsistency) {
                detail += &format!(
                    " Its consistency ICC is {} over items and {} over systems.",
                    bare(&judge.figures, Measure::IccConsistency),
                    bare(&judge.figures, Measure::IccConsistencySystems)
                );
            }
            return ("There is no like-for-like test.".into(), detail, of.terms.count(judge.judged_items));
        };
        let raters_agree = bounds(get(&of.agreement, of.terms.agreement)).is_some_and(|[low, _]| low > 0.0);
        let mut gaps =
            of.judges.values().map(|judge| get(&judge.figures, Measure::Gap)).filter(|gap| gap.value().is_some());
        let all_behind = gaps.all(|gap| bounds(gap).is_some_and(|[_, high]| high < 0.0));
        let name = source_name(name);
        let verdict = match bounds(get(&judge.figures, Measure::Gap)) {
            None => NO_INTERVAL.to_owned(),
            _ if all_behind && judge.alt_passes == Some(true) => {
                "Not fully: raters match each other better.".to_owned()
            }
            _ if all_behind => "No: raters match each other better.".to_owned(),
            _ if !raters_agree => "The raters set no clear standard to meet.".to_owned(),
            Some([low, _]) if low >= 0.0 => format!("Yes: {name} matches them as well as they match each other."),
            Some([_, high]) if high < 0.0 => "None has shown that it can.".to_owned(),
            Some(_) => format!("Perhaps: {name} is not measurably behind."),
        };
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
            bare(&judge.figures, Measure::HhMatched),
            bare(&judge.figures, Measure::JhMatched),
            stated(&judge.figures, Measure::Gap)
        );
        (verdict, detail, format!("{} with a verdict and two ratings or more", of.terms.count(judge.matched_items)))
    }

    fn on_systems(&self) -> Said {
        let of = self.lead.of;
        let measure = self.lead.of.terms.score;
        let systems = of.scores.get(&of.lead_source).map(|scores| ranked(scores, measure)).unwrap_or_default();
        let [(first, top), (second, next), ..] = systems[..] else {
            return match systems.first() {
                None => {
                    unknown("No systems have been compared.", "A ranking needs answers about two different systems.")
                }
                Some((name, only)) => {
                    let detail = format!("{name} scores {}.", stated(&only.figures, measure));
                    ("There is only one.".into(), detail, count(only.items, "item"))
                }
            };
        };
        let base = format!("{}, as scored by {}", count(systems.len(), "system"), self.lead.lead_source());
        if systems.iter().any(|(_, score)| score.standing.as_ref().is_some_and(|standing| standing.group != Some(1))) {
            let why = of.scores.get(&of.lead_source).and_then(|scores| scores.ranking.as_ref()?.split);
            let detail = format!("{} Their records are below.", why.unwrap_or(Reason::Disconnected).explanation());
            return ("They cannot all be put on one scale.".into(), detail, base);
        }
        let interval = |score: &Score| bounds(get(&score.figures, measure));
        let could_be_first = |score: &Score| match &score.standing {
            Some(standing) => standing.rank.is_none_or(|rank| rank.best == 1),
            None => interval(score).zip(interval(top)).is_none_or(|(own, top)| own[1] >= top[0]),
        };
        let rivals: Vec<&str> = systems[1..].iter().filter(|(_, own)| could_be_first(own)).map(|own| own.0).collect();
        let clear = rivals.is_empty()
            && top.standing.as_ref().is_none_or(|standing| standing.rank.is_some_and(|rank| rank.worst == 1));
        let has_interval = get(&top.figures, measure).ci95().is_some();
        let level = bare(&top.figures, measure) == bare(&next.figures, measure);
        let verdict = match interval(top) {
            None => NO_INTERVAL.to_owned(),
            _ if level && !(clear && has_interval) => "No one system leads.".to_owned(),
            _ if !has_interval => format!("{first} leads, with no interval to test that by."),
            // A scale does not say which of its ends is the good one.
            _ if clear && top.standing.is_none() => format!("{first} scores highest."),
            _ if clear => format!("{first} is ahead of the rest."),

            _ => format!("{first} leads, but not clearly."),
        };
        let mut detail = format!(
            "The {} of {first} is {}, against {} for {second}.",
            if measure == Measure::Elo { "Elo".to_owned() } else { measure.label().to_lowercase() },
            stated(&top.figures, measure),
            bare(&next.figures, measure)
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
        let by_judge = if of.lead_source == HUMANS { "" } else { "No person answered this question. " };
        (verdict, format!("{by_judge}{detail}"), base)
    }

    fn on_versus(&self) -> Said {
        let Some(met) = self.lead.of.human_vs_model.get(&self.lead.of.lead_source) else {
            return unknown("They have not been compared.", "No answer sets a human’s reply against a model’s.");
        };
        let (measure, even) = met.headline();
        let verdict = match bounds(get(&met.figures, measure)) {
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
                stated(&met.figures, measure)
            ),
            None => format!(
                "Human replies averaged {} and models’ {}: a difference of {}.",
                bare(&met.figures, Measure::HumanMean),
                bare(&met.figures, Measure::ModelMean),
                stated(&met.figures, measure)
            ),
        };
        if let Some(comparison) = self.few_slices() {
            let slices = comparison.slices.iter().filter_map(|(value, questions)| {
                Some(format!(
                    "{} for {value}",
                    bare(&questions.get(self.lead.id)?.human_vs_model.as_ref()?.figures, measure)
                ))
            });
            detail += &format!(" By {} it is {}.", comparison.by.name(), listed(&slices.collect::<Vec<_>>()));
        }
        let base = format!("{}, as scored by {}", count(met.items, "item"), self.lead.lead_source());
        (verdict.into(), detail, base)
    }
}

impl HumanVsModel {
    /// Its main figure, and that figure's value when neither side is ahead.
    pub fn headline(&self) -> (Measure, f64) {
        if self.record.is_some() { (Measure::WinRate, 0.5) } else { (Measure::Difference, 0.0) }
    }
}
