//! Humans or models?

use super::{Claim, Conclusion, Evidence, TOO_LITTLE, claim_bounds, is_nested};
use crate::base::prose::count;
use crate::report::measure::Measure;
use crate::report::scores::HumanVsModel;
use crate::report::selection::Compare;
use crate::report::wording::{figure_of, listed, with_claim_interval, without_interval};

/// With more slices than this, the sentence on them is left to the table.
const MOST_SLICES: usize = 4;

pub fn conclude(evidence: Evidence) -> Conclusion {
    if !evidence.lead.results.kind.ranks() {
        return super::ranks_nothing(evidence);
    }
    let Some(met) = evidence.lead.results.lead_human_vs_model() else {
        let detail = format!("No answer by {} sets a human’s reply against a model’s.", evidence.lead.lead_source());
        return Conclusion::new(Claim::Unknown, "They have not been compared.", detail);
    };
    let figure = figure_of(&met.figures, met.headline());
    let view = evidence.whose_view(figure.ci95_raters().is_some());
    let (claim, headline) = match claim_bounds(figure, met.rater_overlap) {
        None if figure.ci95().is_some() => (Claim::Open, "Neither side can be named.".to_owned()),
        None => (Claim::Unknown, TOO_LITTLE.to_owned()),
        Some([low, _]) if low > met.even_value() => (Claim::Yes, format!("Humans, on average{view}.")),
        Some([_, high]) if high < met.even_value() => (Claim::Yes, format!("Models, on average{view}.")),
        Some(_) => (Claim::Open, "Neither is clearly ahead.".to_owned()),
    };
    let detail = overall(met)
        + &by_slice(evidence, met.headline()).unwrap_or_default()
        + &without_marked(evidence).unwrap_or_default();
    let base = format!("{}, as scored by {}", count(met.items, "item"), evidence.lead.lead_source());
    Conclusion::new(claim, headline, detail).on(evidence, &base)
}

fn overall(met: &HumanVsModel) -> String {
    let measure = met.headline();
    let figure = with_claim_interval(figure_of(&met.figures, measure), measure.notation());
    if measure == Measure::WinRate {
        return format!("Against all models together, human replies have a win rate of {figure}.");
    }
    let apart = met.rater_overlap.between("humans’ replies", "models’");
    let apart = apart.filter(|_| is_nested(figure_of(&met.figures, measure), met.rater_overlap));
    format!(
        "Human replies averaged {} and models’ {}: a difference of {figure}.{}",
        without_interval(&met.figures, Measure::HumanMean),
        without_interval(&met.figures, Measure::ModelMean),
        apart.map_or_else(String::new, |apart| format!(" {apart}."))
    )
}

/// A sentence on the figure without the marked replies. It has a space before it.
fn without_marked(evidence: Evidence) -> Option<String> {
    let met = evidence.lead.results.writers.as_ref()?.without_marked.as_ref()?;
    let figure = with_claim_interval(figure_of(&met.figures, met.headline()), met.headline().notation());
    Some(format!(" Without the replies that are marked as perhaps not their writers’ own, it is {figure}."))
}

/// A sentence with each slice's figure, and for two slices their difference. It has a space before it.
fn by_slice(evidence: Evidence, measure: Measure) -> Option<String> {
    let comparison = evidence.report.comparison.as_ref().filter(|comparison| comparison.slices.len() <= MOST_SLICES)?;
    let differences = comparison.differences.get(evidence.lead.id)?;
    let mut slices: Vec<(&str, &HumanVsModel)> = (comparison.slices.iter())
        .filter_map(|(value, questions)| Some((value, questions.get(evidence.lead.id)?.human_vs_model.as_ref()?)))
        .collect();
    slices.sort_by_key(|(value, _)| *value);
    slices.get(1)?;
    let figures: Vec<String> =
        slices.iter().map(|(value, met)| format!("{} for {value}", without_interval(&met.figures, measure))).collect();
    let sentence = format!(" By {} it is {}", comparison.by.name(), listed(&figures));
    let compared: Vec<_> =
        differences.iter().filter_map(|difference| difference.human_vs_model.get(&measure)).collect();
    let [&difference] = compared[..] else { return Some(sentence + ".") };
    let notation = measure.notation().of_a_difference();
    Some(if comparison.by == Compare::RaterGroups && difference.ci95_raters().is_none() {
        format!("{sentence}. To test that takes three raters and 10 dialogues in each group.")
    } else {
        format!("{sentence}: a difference of {}.", with_claim_interval(difference, notation))
    })
}
