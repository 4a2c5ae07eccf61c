//! What besides its content makes a reply win: its place on the screen, its length, and the judge's own family.

use super::{comparison, from_side_of, lacks_length};
use crate::report::data::Data;
use crate::report::measure::Measure;
use crate::report::panel::{Judge, QuestionPanel, Vote, by_item, on_item};
use crate::report::question::Biases;
use crate::report::source::AnswerSource;
use crate::stats::{self, Figure, ItemValue, Reason};
use crate::study::Side;

/// A judge's biases, or else the people's.
pub fn of(panel: &QuestionPanel, judge: Option<&Judge>) -> Biases {
    let mut biases = Biases::default();
    let Some(judge) = judge else {
        biases.add_position(&panel.people);
        biases.add_length(panel.data, &panel.people);
        return biases;
    };
    biases.add_length(panel.data, &judge.votes);
    // The ensemble is never shown anything, so it has no order.
    if judge.source() == AnswerSource::Ensemble {
        return biases;
    }
    let in_each_order = panel.votes_in_each_order(judge);
    biases.add_position(&in_each_order);
    biases.add_order_consistency(&in_each_order);
    if let Some(family) = panel.data.definition.judges.get(judge.name).and_then(|entry| entry.family.as_ref()) {
        biases.add_self_preference(panel, judge, family);
    }
    biases
}

/// The votes that are not ties.
fn decisive(votes: &[Vote]) -> impl Iterator<Item = &Vote> {
    votes.iter().filter(|vote| vote.value != 0)
}

impl Biases {
    fn add_share(&mut self, measure: Measure, if_empty: Reason, rows: impl Iterator<Item = (usize, bool)>) {
        let rows: Vec<_> = rows.collect();
        self.bases.insert(measure, rows.len());
        self.figures.insert(measure, if rows.is_empty() { Figure::undefined(if_empty) } else { stats::share(rows) });
    }

    /// How often a decisive vote went to the reply shown first.
    fn add_position(&mut self, votes: &[Vote]) {
        let for_first = |vote: &Vote| Some((vote.cluster(), (vote.shown_first? == Side::A) == (vote.value > 0)));
        self.add_share(Measure::PositionBias, Reason::OrderUnknown, decisive(votes).filter_map(for_first));
    }

    /// How often a decisive vote went to the longer reply.
    fn add_length(&mut self, data: &Data, votes: &[Vote]) {
        let for_longer = |vote: &Vote| {
            let length = comparison(data, vote)?.length;
            (length != 0.0).then_some((vote.cluster(), (length > 0.0) == (vote.value > 0)))
        };
        let if_empty = if lacks_length(data, votes) { Reason::LengthUnknown } else { Reason::NoData };
        self.add_share(Measure::LengthBias, if_empty, decisive(votes).filter_map(for_longer));
    }

    /// How often a judge's votes in the two orders were the same.
    fn add_order_consistency(&mut self, votes: &[Vote]) {
        let consistent = by_item(votes).filter_map(|item| {
            let given = |side| item.iter().find(|vote| vote.shown_first == Some(side));
            Some((item[0].cluster(), given(Side::A)?.value == given(Side::B)?.value))
        });
        self.add_share(Measure::OrderConsistency, Reason::OneOrderOnly, consistent);
    }

    /// How much more a judge favours the replies of its family than people do.
    fn add_self_preference(&mut self, panel: &QuestionPanel, judge: &Judge, family: &str) {
        let family_scores = |votes: &[Vote]| {
            from_side_of(panel.data, votes, |system| system.family.as_deref() == Some(family))
                .map(|each| ItemValue { cluster: each.cluster, item: each.item, value: each.score })
                .collect::<Vec<_>>()
        };
        let by_judge = family_scores(&judge.votes);
        let by_people = family_scores(&panel.people);
        let shared = by_judge.iter().filter(|each| !on_item(&panel.people, each.item).is_empty()).count();
        self.bases.insert(Measure::SelfPreference, shared);
        let figure = if shared == 0 {
            Figure::undefined(Reason::NoOwnFamily)
        } else {
            stats::difference(&by_judge, &by_people, -1.0..=1.0)
        };
        self.figures.insert(Measure::SelfPreference, figure);
    }
}
