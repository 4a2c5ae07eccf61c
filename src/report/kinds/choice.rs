//! Choices among options. They rank no system. What was chosen is in `report::options`.

use super::yes_no::YesNo;
use super::{KindTerms, Method, ReplyListing};
use crate::report::data::Data;
use crate::report::measure::{Figures, Measure};
use crate::report::named::Named;
use crate::report::panel::{Judge, QuestionPanel, Vote};
use crate::report::question::JudgeReport;
use crate::report::scores::{HumanVsModel, Scores};
use crate::report::source::AnswerSource;
use crate::stats::{self, CodedVerdict, F1, JudgedSets};
use crate::study::kinds::options::MOST_OPTIONS;
use crate::study::{Answer, Criterion, ItemShape};

const EACH_OPTION: YesNo = YesNo { critical: false };

/// One option. A vote is its place. A judge's two orders are `first + MOST_OPTIONS * (second + 1)`, where they differ.
pub struct OneOption {
    pub ids: Vec<String>,
}

/// Any number of options. Each is a unit, and a vote is 1 if it was chosen.
pub struct SeveralOptions {
    pub ids: Vec<String>,
}

const TERMS: KindTerms = KindTerms {
    agreement: Measure::AlphaNominal,
    pair: Measure::Kappa,
    gap: Measure::Gap,
    score: Measure::Mean,
    gated: Measure::Mean,
    unit: "item",
    units: "items",
    listing: ReplyListing::Lowest,
    scoring: "On a choice, an option’s share is the mean over items of the share of answers that chose it.",
};

/// What both sorts of choice say of a judge.
fn compare_sets(panel: &QuestionPanel, judge: &Judge, report: &mut JudgeReport) {
    let options = panel.question.kind.options().len();
    let sets = JudgedSets::new(panel.sets_of(&AnswerSource::Humans), panel.sets_of(&judge.source()));
    let judges = sets.f1(options);
    let overlap = sets.overlap();
    report.judged_items = sets.items();
    report.matched_items = sets.matched_items();
    report.figures.extend(raters_f1(sets.raters_f1(options)));
    report.figures.extend([
        (Measure::F1Micro, judges.micro),
        (Measure::F1Macro, judges.mean_over_options),
        (Measure::F1Gap, sets.f1_gap()),
        (Measure::Overlap, overlap.found),
        (Measure::OverlapChance, overlap.by_chance),
    ]);
    let definition = &panel.data.definition;
    if definition.item_shape() == ItemShape::Pair && definition.deciding_question().is_some() {
        let agreed = sets.overlap_where_agreed();
        report
            .figures
            .extend([(Measure::OverlapAgreed, agreed.found), (Measure::OverlapAgreedChance, agreed.by_chance)]);
    }
}

fn raters_f1(f1: F1) -> Figures {
    Figures::from([(Measure::HhF1Micro, f1.micro), (Measure::HhF1Macro, f1.mean_over_options)])
}

impl Method for OneOption {
    fn terms(&self) -> KindTerms {
        TERMS
    }

    fn categories(&self) -> Vec<String> {
        self.ids.clone()
    }

    fn value(&self, answer: &Answer, _: usize, _: &[Criterion]) -> Option<i32> {
        let chosen = answer.chosen()?;
        self.ids.iter().position(|id| chosen.contains(id)).map(|place| place as i32)
    }

    fn answer(&self, votes: &[Vote], _: &[Criterion]) -> Option<Answer> {
        let chosen = self.verdict(votes.first()?).votes().map(|(place, _)| self.ids[place].clone());
        Some(Answer::Chosen(chosen.collect()))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        let value = vote.value.unsigned_abs() as usize;
        match (value / MOST_OPTIONS).checked_sub(1) {
            Some(second) => CodedVerdict::Halves([value % MOST_OPTIONS, second]),
            None => CodedVerdict::Category(value),
        }
    }

    fn across_orders(&self, votes: &[Vote]) -> Option<Vote> {
        let first = votes.first()?;
        let second = votes.iter().find(|vote| vote.value != first.value).map_or(0, |vote| vote.value + 1);
        Some(first.merged(first.value + MOST_OPTIONS as i32 * second))
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        stats::ensemble_choice(self.ids.len(), votes.iter().map(|vote| self.verdict(vote))).map(|place| place as i32)
    }

    fn compare(&self, panel: &QuestionPanel, judge: &Judge, report: &mut JudgeReport) {
        compare_sets(panel, judge, report);
    }

    fn scores(&self, _: &Data, _: &[Vote]) -> Scores {
        Scores::of(Named::default())
    }

    fn human_vs_model(&self, _: &Data, _: &[Vote]) -> Option<HumanVsModel> {
        None
    }
}

impl Method for SeveralOptions {
    fn terms(&self) -> KindTerms {
        KindTerms { agreement: Measure::AlphaMasi, gap: Measure::F1Gap, ..TERMS }
    }

    fn categories(&self) -> Vec<String> {
        EACH_OPTION.categories()
    }

    fn units(&self, _: &[Criterion]) -> usize {
        self.ids.len()
    }

    fn value(&self, answer: &Answer, part: usize, _: &[Criterion]) -> Option<i32> {
        Some(answer.chosen()?.contains(&self.ids[part]).into())
    }

    fn answer(&self, votes: &[Vote], _: &[Criterion]) -> Option<Answer> {
        let chosen = votes.iter().filter(|vote| vote.value == 1).map(|vote| self.ids[vote.part()].clone());
        (!votes.is_empty()).then(|| Answer::Chosen(chosen.collect()))
    }

    fn verdict(&self, vote: &Vote) -> CodedVerdict {
        EACH_OPTION.verdict(vote)
    }

    fn ensemble(&self, votes: &[Vote]) -> Option<i32> {
        EACH_OPTION.ensemble(votes)
    }

    fn agreement(&self, panel: &QuestionPanel) -> Figures {
        let people = panel.sets_of(&AnswerSource::Humans);
        let mut figures = raters_f1(F1::between_raters(self.ids.len(), people));
        figures.extend([
            (Measure::PercentAgreement, stats::same_sets(people)),
            (Measure::AlphaMasi, stats::alpha_masi(people)),
        ]);
        figures
    }

    fn compare(&self, panel: &QuestionPanel, judge: &Judge, report: &mut JudgeReport) {
        compare_sets(panel, judge, report);
    }

    fn scores(&self, _: &Data, _: &[Vote]) -> Scores {
        Scores::of(Named::default())
    }

    fn human_vs_model(&self, _: &Data, _: &[Vote]) -> Option<HumanVsModel> {
        None
    }
}
