//! One question's items as a sample: which of them people rated, and what the judges said of all.

use std::collections::HashMap;

use super::data::Item;
use super::panel::{QuestionPanel, Vote, by_rater, on_item};
use super::source::AnswerSource;
use crate::stats::{Predictor, Reason, SampledItem};

pub struct Sample {
    /// The selection's live items that set two systems against each other, or have one reply.
    pub items: Vec<SampledItem>,
    /// Those of them that had a chance, and each judge's scores on those.
    pub drawable: Vec<SampledItem>,
    judges: Vec<Vec<Option<f64>>>,
    /// Some rated item was not drawn, or is not known to have been.
    is_picked: bool,
}

/// What each source's votes on an item give its first system.
fn scores<'a>(panel: &'a QuestionPanel, item: &'a Item, votes: &'a [Vote]) -> impl Iterator<Item = f64> + 'a {
    let is_turned = item.a.zip(item.b).is_some_and(|(a, b)| a.system > b.system);
    let scores = by_rater(votes).filter_map(|votes| panel.method.merit_of_a(panel.data, votes));
    scores.map(move |score| if is_turned { 1.0 - score } else { score })
}

impl Sample {
    pub fn new(panel: &QuestionPanel) -> Self {
        let data = panel.data;
        let judges = Vec::from_iter(panel.judges.iter().filter(|judge| judge.source() != AnswerSource::Ensemble));
        let mut sample = Self {
            items: Vec::new(),
            drawable: Vec::new(),
            judges: vec![Vec::new(); judges.len()],
            is_picked: !data.is_random_sample,
        };
        let mut cells = HashMap::new();
        for (n, item) in
            data.items.iter().enumerate().filter(|(n, item)| !item.retired && panel.view.has_item(data, *n))
        {
            let Some(first) = item.systems().min().filter(|_| item.systems().count() == item.replies().count()) else {
                continue;
            };
            let second = item.systems().max().filter(|last| *last != first);
            let mut sampled = SampledItem {
                cluster: data.dialogues[item.dialogue].cluster,
                cell: 0,
                chance: item.chance.unwrap_or(0.0),
                first,
                second,
                ratings: 0,
                total: 0.0,
                squares: 0.0,
            };
            for score in scores(panel, item, on_item(&panel.people, n)) {
                sampled.ratings += 1;
                sampled.total += score;
                sampled.squares += score * score;
            }
            sample.is_picked |= sampled.is_rated() && (sampled.chance == 0.0 || item.judges_only);
            sample.items.push(sampled);
            if sampled.chance > 0.0 {
                let next = cells.len();
                sample
                    .drawable
                    .push(SampledItem { cell: *cells.entry((first, second, item.batch)).or_insert(next), ..sampled });
                for (judge, own) in judges.iter().zip(&mut sample.judges) {
                    own.push(scores(panel, item, on_item(&judge.votes, n)).next());
                }
            }
        }
        sample
    }

    /// Its judges are numbered as the panel's.
    pub fn predictor(&self) -> Result<Predictor<'_>, Reason> {
        match (self.items.iter().any(SampledItem::is_rated), self.is_picked) {
            (false, _) => Err(Reason::NoData),
            (true, true) => Err(Reason::SampleNotRandom),
            (true, false) => Predictor::fit(&self.drawable, &self.judges),
        }
    }
}
