//! Questions summarised by their `group`, so that affective can be read beside cognitive.

use serde::Serialize;

use super::measure::{Figures, Measure};
use super::named::Named;
use super::panel::QuestionPanel;
use super::question::QuestionReport;
use crate::stats::{Figure, Matches, Reason};

/// The measures that are averaged over a group's questions, and so have no interval. Pooling would
/// credit them with the differences between the questions.
const AVERAGED: &[Measure] = &[
    Measure::AlphaNominal,
    Measure::AlphaNominalSym,
    Measure::AlphaOrdinal,
    Measure::JhKappa,
    Measure::Bias,
    Measure::IccConsistency,
    Measure::IccAgreement,
    Measure::IccConsistencySystems,
    Measure::IccAgreementSystems,
];

#[derive(Serialize)]
pub struct QuestionGroup {
    pub questions: Vec<String>,
    pub agreement: Figures,
    pub judges: Named<Figures>,
}

/// What each group's questions add up to, in the order that the groups first come.
#[derive(Default)]
pub struct PooledGroups<'a>(Vec<(&'a str, PooledQuestions<'a>)>);

/// The units of a group's questions, each in its own dialogue. They can be pooled because whether
/// two answers match does not depend on their question.
#[derive(Default)]
struct PooledQuestions<'a> {
    questions: Vec<String>,
    people: Matches,
    judges: Vec<(&'a str, Matches)>,
}

fn entry<'a, 'b, T: Default>(entries: &'b mut Vec<(&'a str, T)>, name: &'a str) -> &'b mut T {
    let place = entries.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
        entries.push((name, T::default()));
        entries.len() - 1
    });
    &mut entries[place].1
}

impl<'a> PooledGroups<'a> {
    pub fn add(&mut self, panel: &QuestionPanel<'a>) {
        let Some(name) = panel.question.group.as_deref().filter(|_| !panel.method.terms().compares_sets()) else {
            return;
        };
        let pool = entry(&mut self.0, name);
        pool.questions.push(panel.question.id.clone());
        pool.people.pool(&Matches::among_people(&panel.ratings));
        for judge in &panel.judges {
            entry(&mut pool.judges, judge.name).pool(&panel.matches(judge));
        }
    }

    pub fn summarise(self, questions: &Named<QuestionReport>) -> Named<QuestionGroup> {
        self.0.into_iter().map(|(name, pool)| (name, QuestionGroup::new(pool, questions))).collect()
    }
}

impl QuestionGroup {
    fn new(pool: PooledQuestions, reports: &Named<QuestionReport>) -> Self {
        let rated =
            || pool.questions.iter().filter_map(|id| reports.get(id)).filter(|report| report.counts.ratings > 0);
        let mut agreement = averaged(&rated().map(|report| &report.agreement).collect::<Vec<_>>());
        agreement.insert(Measure::PercentAgreement, pool.people.hh_matched());
        let judges = pool.judges.iter().map(|(name, matches)| {
            let by_question: Vec<_> = rated().filter_map(|report| Some(&report.judges.get(name)?.figures)).collect();
            let mut figures = averaged(&by_question);
            figures.extend([
                (Measure::HhMatched, matches.hh_matched()),
                (Measure::JhMatched, matches.jh_matched()),
                (Measure::Gap, matches.gap()),
                (Measure::JhPooled, matches.jh_pooled()),
            ]);
            (*name, figures)
        });
        Self { agreement, judges: judges.collect(), questions: pool.questions }
    }
}

/// The mean of each measure that every question has. One undefined value leaves the mean undefined.
fn averaged(questions: &[&Figures]) -> Figures {
    let means = AVERAGED.iter().filter(|_| !questions.is_empty()).filter_map(|measure| {
        let figures: Vec<&Figure> = questions.iter().map(|figures| figures.get(measure)).collect::<Option<_>>()?;
        let sum: Result<f64, Reason> = figures.iter().map(|figure| figure.result()).sum();
        Some((*measure, sum.map(|sum| sum / figures.len() as f64).into()))
    });
    means.collect()
}
