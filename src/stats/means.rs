//! Means, paired differences and shares, clustered by dialogue.

use std::ops::RangeInclusive;

use super::figure::{Figure, MIN_CLUSTERS, NoInterval, Reason};
use super::inference::{ZERO_SE, t_quantile, wilson};
use super::jackknife::ratio;

/// One answer as a number. An item's observations are averaged first, so items weigh the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ItemValue {
    pub cluster: usize,
    pub item: usize,
    pub value: f64,
}

impl ItemValue {
    fn key(&self) -> (usize, usize) {
        (self.cluster, self.item)
    }
}

fn item_means(observations: &[ItemValue]) -> Vec<ItemValue> {
    let mut sorted = observations.to_vec();
    sorted.sort_by_key(ItemValue::key);
    sorted
        .chunk_by(|x, y| x.key() == y.key())
        .map(|item| ItemValue { value: item.iter().map(|each| each.value).sum::<f64>() / item.len() as f64, ..item[0] })
        .collect()
}

/// The sample standard deviation of item means. It has no interval.
pub fn spread(observations: &[ItemValue]) -> Figure {
    let items = item_means(observations);
    let n = items.len() as f64;
    let centre = items.iter().map(|item| item.value).sum::<f64>() / n;
    Figure::from(match items.len() {
        0 => Err(Reason::NoData),
        1 => Err(Reason::TooFewItems),
        _ => Ok((items.iter().map(|item| (item.value - centre).powi(2)).sum::<f64>() / (n - 1.0)).sqrt()),
    })
}

/// The mean of `first` minus `second` on the items that both have, with a paired interval.
/// `range` is that of the difference: `-1.0..=1.0` for two [`score`](super::PairVote::score)s.
pub fn difference(first: &[ItemValue], second: &[ItemValue], range: RangeInclusive<f64>) -> Figure {
    let first = item_means(first);
    let second = item_means(second);
    let rows = first.iter().filter_map(|item| {
        let other = second.binary_search_by_key(&item.key(), ItemValue::key).ok()?;
        Some((item.cluster, [item.value - second[other].value, 1.0]))
    });
    ratio(rows, range, Reason::NoData)
}

/// The share of `(cluster, hit)` rows that are hits, with the win rate's Wilson interval.
pub fn share(rows: impl IntoIterator<Item = (usize, bool)>) -> Figure {
    let mut rows: Vec<_> = rows.into_iter().map(|(cluster, hit)| (cluster, f64::from(hit))).collect();
    rows.sort_by_key(|row| row.0);
    rate(&rows)
}

/// The mean of `(cluster, score in 0..=1)` rows, sorted by cluster, with Wilson's interval on the
/// effective sample size.
pub(super) fn rate(rows: &[(usize, f64)]) -> Figure {
    if rows.is_empty() {
        return Figure::undefined(Reason::NoData);
    }
    let p = rows.iter().map(|row| row.1).sum::<f64>() / rows.len() as f64;
    let clusters = rows.chunk_by(|x, y| x.0 == y.0).count();
    let interval = (clusters >= MIN_CLUSTERS).then(|| {
        let se = rate_se(rows, p, clusters);
        let trials = if se > ZERO_SE { p * (1.0 - p) / (se * se) } else { clusters as f64 };
        wilson(p, trials, t_quantile(clusters - 1))
    });
    Figure::point(p).clustered(clusters, interval.ok_or(NoInterval::TooFewDialogues))
}

pub(super) fn rate_se(rows: &[(usize, f64)], p: f64, clusters: usize) -> f64 {
    let squares: f64 =
        rows.chunk_by(|x, y| x.0 == y.0).map(|cluster| cluster.iter().map(|row| row.1 - p).sum::<f64>().powi(2)).sum();
    let g = clusters as f64;
    (g / (g - 1.0) * squares).sqrt() / rows.len() as f64
}
