//! What was chosen on a choice question: each option's figures, and each system's variety.

use rayon::prelude::*;
use serde::Serialize;

use super::data::Data;
use super::kinds::nominal_agreement;
use super::measure::{Figures, Measure};
use super::named::Named;
use super::panel::QuestionPanel;
use super::shares::{self, Occurrence, Share, Sides};
use super::source::AnswerSource;
use crate::stats::{self, ChosenSet, CodedRating, PairOutcome, Ratings, sets_by_item};
use crate::study::{ItemShape, Side};

/// One option, as a yes-or-no question. All but its agreement goes by source.
#[derive(Serialize)]
pub struct OptionReport {
    pub label: String,
    pub agreement: Figures,
    pub overall: Named<Share>,
    /// By source, and then by system.
    pub share: Named<Named<Share>>,
    pub human_vs_model: Named<Sides>,
}

/// How many options a system's replies get, and how varied those are.
#[derive(Serialize)]
pub struct Profile {
    pub items: usize,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Whether each answer has the option. An item's answers weigh 1 together.
fn occurrences(sets: &[ChosenSet], option: usize) -> Vec<Occurrence> {
    let answers = sets_by_item(sets).flat_map(|item| {
        item.iter().map(move |set| Occurrence {
            item: set.item,
            rater: set.rater,
            preferred: match set.preference {
                Some(PairOutcome::A) => Some(Side::A),
                Some(PairOutcome::B) => Some(Side::B),
                Some(PairOutcome::Tie) | None => None,
            },
            value: set.has(option).into(),
            weight: 1.0 / item.len() as f64,
        })
    });
    answers.collect()
}

impl OptionReport {
    /// By the options' ids.
    pub fn all(panel: &QuestionPanel) -> Named<Self> {
        let options = panel.question.kind.options().par_iter().enumerate();
        options
            .map(|(place, option)| (&option.id, Self::new(panel, place, &option.label)))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    fn new(panel: &QuestionPanel, option: usize, label: &str) -> Self {
        let rating = |set: &ChosenSet| CodedRating {
            cluster: set.cluster,
            unit: set.item,
            rater: set.rater,
            category: set.has(option).into(),
        };
        let mut report = Self {
            label: label.to_owned(),
            agreement: nominal_agreement(&Ratings::new(2, panel.sets_of(&AnswerSource::Humans).iter().map(rating))),
            overall: Named::default(),
            share: Named::default(),
            human_vs_model: Named::default(),
        };
        for source in panel.sources() {
            let answers = occurrences(panel.sets_of(&source), option);
            report.overall.push(source.name(), shares::overall(panel.data, &answers));
            report.share.push(source.name(), shares::by_system(panel.data, &answers));
            if let Some(sides) = shares::by_side(panel.data, &answers) {
                report.human_vs_model.push(source.name(), sides);
            }
        }
        report
    }
}

/// An option or a code within a slice, by one source.
#[derive(Serialize)]
pub struct SliceShares {
    pub overall: Share,
    pub human_vs_model: Option<Sides>,
}

impl SliceShares {
    pub fn of(data: &Data, answers: &[Occurrence]) -> Self {
        Self { overall: shares::overall(data, answers), human_vs_model: shares::by_side(data, answers) }
    }
}

pub fn in_slice(panel: &QuestionPanel, source: &AnswerSource) -> Named<SliceShares> {
    let options = panel.question.kind.options().iter().enumerate();
    options
        .map(|(place, option)| (&option.id, SliceShares::of(panel.data, &occurrences(panel.sets_of(source), place))))
        .collect()
}

/// By source, and then by system. Only single replies have profiles.
pub fn profiles(panel: &QuestionPanel) -> Named<Named<Profile>> {
    let data = panel.data;
    let options = panel.question.kind.options().len();
    let of_source = |source: AnswerSource| {
        let systems = data.systems.iter().enumerate().filter_map(|(number, system)| {
            let is_own = |set: &&ChosenSet| data.items[set.item].systems().any(|own| own == number);
            let own: Vec<ChosenSet> = panel.sets_of(&source).iter().filter(is_own).copied().collect();
            let figures =
                [Measure::OptionsChosen, Measure::Variety].into_iter().zip(stats::number_and_variety(options, &own));
            (!own.is_empty())
                .then(|| (&system.name, Profile { items: sets_by_item(&own).count(), figures: figures.collect() }))
        });
        (source.name().to_owned(), systems.collect())
    };
    panel
        .sources()
        .filter(|_| options > 0 && data.definition.item_shape() == ItemShape::Single)
        .map(of_source)
        .collect()
}
