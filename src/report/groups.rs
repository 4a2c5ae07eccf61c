//! Questions summarised by their `group`, so that affective can be read beside cognitive.

use serde::Serialize;

use super::measure::{Figures, Measure};
use super::named::Named;
use super::panel::Panel;
use super::question::QuestionReport;
use crate::stats::{self, Figure, Rating, Ratings, Reason};

/// Pooling questions would credit these with the differences between the questions, so they are
/// averaged instead, and have no interval.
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
pub struct Group {
    pub questions: Vec<String>,
    pub agreement: Figures,
    pub judges: Named<Figures>,
}

pub fn summarise(panels: &[Panel], questions: &Named<QuestionReport>) -> Named<Group> {
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for (panel, report) in panels.iter().zip(questions.values()) {
        let Some(name) = panel.question.group.as_deref() else { continue };
        match groups.iter_mut().find(|(known, _)| *known == name) {
            Some((_, members)) => members.push((panel, report)),
            None => groups.push((name, vec![(panel, report)])),
        }
    }
    groups.into_iter().map(|(name, members)| (name, Group::new(&members))).collect()
}

impl Group {
    fn new(members: &[(&Panel, &QuestionReport)]) -> Self {
        // Whether two answers match does not depend on their question, so each question's units
        // can follow the last one's, in their own dialogues.
        let (mut pooled, mut offset) = (Vec::new(), 0);
        for (panel, _) in members {
            pooled.extend(panel.coded().map(|rating| Rating { unit: rating.unit + offset, ..rating }));
            offset += panel.units;
        }
        let categories = members.iter().map(|(_, report)| report.answers.len()).max().unwrap_or(0);
        let ratings = Ratings::new(categories, pooled);
        let rated = || members.iter().map(|(_, report)| report).filter(|report| report.counts.ratings > 0);
        let mut agreement = averaged(&rated().map(|report| &report.agreement).collect::<Vec<_>>());
        agreement.insert(Measure::PercentAgreement, stats::percent_agreement(&ratings));

        let mut names: Vec<&str> = Vec::new();
        for judge in members.iter().flat_map(|(panel, _)| &panel.judges) {
            names.extend((!names.contains(&judge.name)).then_some(judge.name));
        }
        let judges = names.into_iter().map(|name| {
            let verdicts = members.iter().flat_map(|(panel, _)| {
                panel.judge(name).map_or_else(|| vec![None; panel.units], |judge| judge.verdicts.clone())
            });
            let compared = stats::compare_judge(&ratings, &verdicts.collect::<Vec<_>>());
            let own: Vec<_> = rated().filter_map(|report| Some(&report.judges.get(name)?.figures)).collect();
            let mut figures = averaged(&own);
            figures.extend([
                (Measure::HhMatched, compared.hh_matched),
                (Measure::JhMatched, compared.jh_matched),
                (Measure::Gap, compared.gap),
                (Measure::JhPooled, compared.jh_pooled),
            ]);
            (name, figures)
        });
        let questions = members.iter().map(|(panel, _)| panel.question.id.clone()).collect();
        Self { questions, agreement, judges: judges.collect() }
    }
}

/// The measures that every question has. One undefined value leaves the mean undefined.
fn averaged(questions: &[&Figures]) -> Figures {
    let means = AVERAGED.iter().filter(|_| !questions.is_empty()).filter_map(|measure| {
        let figures: Vec<&Figure> = questions.iter().map(|figures| figures.get(measure)).collect::<Option<_>>()?;
        let sum: Result<f64, Reason> = figures.iter().map(|figure| figure.result()).sum();
        Some((*measure, sum.map(|sum| sum / figures.len() as f64).into()))
    });
    means.collect()
}
