//! A plan in words and as a chart, for the page and the terminal alike.

use super::{DesignSize, Expected, ExpectedPrecision, Plan, PlanCost};
use crate::base::prose::{count, number, percent};
use crate::report::chart::{Chart, Curve, curve_plot};
use crate::report::pilot::Scoring;
use crate::stats::Reason;
use crate::study::effort;

impl PlanCost {
    pub fn in_words(&self) -> String {
        let pay = self.pay.map(|pay| format!(", for {} in pay", number(pay.round()))).unwrap_or_default();
        format!("{}, about {}{pay}", count(self.ratings, "rating"), effort::in_words(self.rater_hours))
    }
}

impl Plan {
    /// A width or a difference in the main score.
    pub fn written(&self, value: f64) -> String {
        match self.scoring {
            Some(Scoring::Pairs) => format!("{value:.0} Elo"),
            _ if value >= 10.0 => format!("{value:.0}"),
            _ if value >= 0.1 => format!("{value:.2}"),
            _ => format!("{value:.3}"),
        }
    }

    pub fn found_by(&self, size: &DesignSize) -> String {
        size.detectable.map(|difference| self.written(difference)).unwrap_or_default()
    }

    /// What `detect` is in, with an example.
    pub fn unit(&self) -> Option<&'static str> {
        Some(match self.scoring? {
            Scoring::Pairs => "In Elo, such as 50, which is winning 57% of meetings.",
            Scoring::Marks { .. } => "In the score’s own points, such as 0.2.",
        })
    }

    pub fn headline(&self) -> String {
        match self.people_alone.headline().map(|forecast| forecast.detectable) {
            None => "No question scores systems, so there is only the cost to plan.".into(),
            Some(None) => "Too small for an interval: people would rate each system in under 10 dialogues.".into(),
            Some(Some(_)) if self.design.systems < 2 => "With one system there is no difference to find.".into(),
            Some(Some(difference)) => {
                format!(
                    "It finds a difference of {} between two systems, four times in five.",
                    self.written(difference)
                )
            }
        }
    }

    fn widths(&self, expected: &Expected) -> Option<String> {
        let width = self.written(expected.headline()?.half_width?);
        let in_points =
            |rate: ExpectedPrecision| Some(format!(", or ±{:.1} points of win rate", 100.0 * rate.half_width?));
        Some(format!("±{width}{}", expected.win_rate.and_then(in_points).unwrap_or_default()))
    }

    /// What follows the headline.
    pub fn sentences(&self) -> Vec<String> {
        let found = |expected: &Expected| expected.headline()?.detectable;
        let helped = found(&self.expected).zip(found(&self.people_alone)).filter(|(with, alone)| *with < 0.995 * alone);
        let calls = self.cost.judge_calls;
        let orders = if self.design.orders > 1 { ", in both orders" } else { "" };
        let sentences = [
            self.widths(&self.people_alone).map(|widths| format!("A system’s 95% interval will be about {widths}.")),
            (self.people_alone.win_rate.and_then(|rate| rate.detectable)).map(|found| {
                format!("Between two systems’ win rates, it finds a difference of {:.1} points.", 100.0 * found)
            }),
            helped.zip(self.widths(&self.expected)).map(|((with, _), widths)| {
                format!("The judge-assisted scores should find {}, with intervals of {widths}.", self.written(with))
            }),
            Some(format!("It takes {}.", self.cost.in_words())),
            (calls > 0).then(|| format!("The judges take {}{orders}.", count(calls, "call"))),
            (self.design.spending.ratings_per_item == 1 || self.design.spending.overlap_share == 0.0)
                .then(|| "No item gets two ratings, so nothing will be known of agreement.".to_owned()),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// Where the numbers come from, and what they leave out.
    pub fn grounds(&self) -> Vec<String> {
        let assumed = &self.assumptions;
        let origin = match &self.measured_in {
            Some(slug) => format!("How answers vary is measured in {slug}"),
            None if self.unmeasured == Some(Reason::ScoresHidden) => {
                "How answers vary is a guess, as measuring it would tell of the hidden scores".to_owned()
            }
            None => "How answers vary is a guess, until a pilot or this study has ratings on 10 dialogues".to_owned(),
        };
        let sentences = [
            self.scoring.map(|_| {
                format!(
                    "{origin}: a variance of {:.2}, with a correlation of {:.2} within an item and {:.2} within a dialogue.",
                    assumed.variance, assumed.rater_correlation, assumed.dialogue_correlation
                )
            }),
            (assumed.judge_r2 > 0.0).then(|| format!("The judges predict {} of a rating.", percent(assumed.judge_r2))),
            Some(format!(
                "A rating takes {:.0} seconds, {}.",
                self.pace.seconds,
                if self.pace.is_measured { "the median so far" } else { "a guess from the length of the texts" }
            )),
            (self.pace.checks > 0.0).then(|| format!("The hours allow for {} of check items.", percent(self.pace.checks))),
            (assumed.slope.is_some_and(|slope| slope < 0.2))
                .then(|| "The systems that were measured lie far apart, which widens intervals in Elo.".to_owned()),
            self.design.departs_from_settings().then(|| {
                let drawn = self.design.for_stats();
                format!(
                    "The study’s items are not as its settings would draw them, and this plan goes by the items: {:.1} in each of {}.",
                    drawn.human_sample,
                    count(drawn.dialogues, "dialogue")
                )
            }),
            self.design.is_uneven.then(|| {
                "The plan supposes that all systems meet equally often. Set against one, the others get wider intervals.".to_owned()
            }),
            self.scoring.map(|_| "These intervals are over dialogues. With few raters, those over raters too are wider.".to_owned()),
        ];
        sentences.into_iter().flatten().collect()
    }

    /// What it takes at one of the `needed` sizes.
    pub fn requirement(&self, needed: &DesignSize) -> String {
        let size = format!("{}: {}.", count(needed.dialogues, "dialogue"), needed.cost.in_words());
        match self.detect.filter(|_| needed.overlap_share == self.design.spending.overlap_share) {
            Some(difference) => format!("To find {} by the people’s own figure takes {size}", self.written(difference)),
            None => format!("With an overlap of {}, it takes {size}", percent(needed.overlap_share)),
        }
    }

    pub fn out_of_reach(&self) -> Option<String> {
        let difference = self.detect.filter(|_| self.needed.is_empty() && self.scoring.is_some())?;
        Some(format!("Not even a million dialogues would find a difference of {difference}."))
    }

    pub fn chart(&self) -> Option<Chart> {
        let curves = self.curve.chunk_by(|x, y| x.overlap_share == y.overlap_share).map(|sizes| Curve {
            name: format!("Overlap of {}", percent(sizes[0].overlap_share)),
            points: sizes
                .iter()
                .filter_map(|size| Some([size.cost.pay.unwrap_or(size.cost.rater_hours), size.detectable?]))
                .collect(),
            marked: sizes.iter().position(|size| {
                (size.dialogues, size.overlap_share) == (self.design.dialogues, self.design.spending.overlap_share)
            }),
        });
        let cost = if self.cost.pay.is_some() { "Pay" } else { "Rater-hours" };
        let found = if self.scoring == Some(Scoring::Pairs) { "Difference found, in Elo" } else { "Difference found" };
        curve_plot("curve", "Precision against cost", [cost, found], &Vec::from_iter(curves))
    }

    pub fn design_in_words(&self) -> String {
        let design = &self.design;
        let sample = design
            .spending
            .human_sample
            .filter(|items| f64::from(*items) < design.items_a_dialogue)
            .map_or("every item".to_owned(), |items| count(items, "item"));
        let rest = if design.spending.overlap_share < 1.0 { " and one for the rest" } else { "" };
        format!(
            "{} on {}. People rate {sample} in {} of those, with {} for {} of the items{rest}.",
            count(design.systems, "system"),
            count(design.dialogues, "dialogue"),
            percent(design.spending.human_dialogues),
            count(design.spending.ratings_per_item, "rating"),
            percent(design.spending.overlap_share)
        )
    }

    pub fn to_text(&self) -> String {
        let answer = [self.design_in_words(), self.headline()].into_iter().chain(self.sentences());
        let needed = self.needed.iter().map(|needed| self.requirement(needed)).chain(self.out_of_reach());
        [Vec::from_iter(answer.chain(needed)).join("\n"), self.grounds().join("\n")].join("\n\n")
    }
}
