//! A judge against the people's mean on a scale, over items and over systems, after MentalAlign.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::figure::{Figure, NoInterval, Reason};
use super::icc::IccForm;
use super::inference::ZERO_SE;
use super::jackknife::ratio;

/// The seed of the bootstrap over systems, for the report to record.
pub const BOOTSTRAP_SEED: u64 = 1;
/// How many times the systems are resampled.
pub const BOOTSTRAP_RESAMPLES: usize = 1000;

/// An item with a verdict and at least one rating, in the scale's own points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaleItem {
    pub cluster: usize,
    /// The system that wrote the reply.
    pub system: usize,
    pub judge: f64,
    /// The mean of the item's ratings.
    pub people: f64,
}

/// A judge beside the people's mean. Show both levels: systems' means agree far better than items.
#[derive(Clone, Debug, PartialEq)]
pub struct ScaleComparison {
    /// Judge minus people.
    pub bias: Figure,
    /// ICC(3,1) over items.
    pub icc_consistency: Figure,
    /// ICC(2,1) over items.
    pub icc_agreement: Figure,
    pub icc_consistency_systems: SystemIcc,
    pub icc_agreement_systems: SystemIcc,
}

/// An ICC over each system's mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SystemIcc {
    /// Its interval is from resampling systems, and is absent if the kept resamples do not vary.
    pub figure: Figure,
    /// The resamples left out for being undefined or outside 0 to 1.
    pub dropped: usize,
    /// Present when the interval is.
    pub band: Option<Band>,
}

/// How narrow a system-level interval is. It says nothing about how high the ICC is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    Good,
    Moderate,
    Poor,
}

impl Band {
    pub fn word(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Moderate => "moderate",
            Self::Poor => "poor",
        }
    }

    pub(super) fn of_width(width: f64) -> Self {
        match width {
            ..=0.355 => Self::Good,
            ..=0.560 => Self::Moderate,
            _ => Self::Poor,
        }
    }
}

/// Compares one judge with the people. `span` is the scale's highest point minus its lowest.
pub fn compare_scale(items: &[ScaleItem], span: f64) -> ScaleComparison {
    let mut items = items.to_vec();
    items.sort_by_key(|item| item.cluster);
    // Measuring from the lowest answer keeps the sums of squares small on any scale.
    let origin = items.iter().map(|item| item.judge).fold(f64::INFINITY, f64::min);
    let pair = |item: &ScaleItem| [item.judge - origin, item.people - origin];
    let systems = system_means(&items, origin);

    let pairs = items.iter().map(|item| (item.cluster, pair(item)));
    let differences = items.iter().map(|item| (item.cluster, [item.judge - item.people, 1.0]));
    ScaleComparison {
        bias: ratio(differences, -span..=span, Reason::NoPairableUnits),
        icc_consistency: IccForm::Consistency.clustered(pairs.clone(), 2),
        icc_agreement: IccForm::Agreement.clustered(pairs, 2),
        icc_consistency_systems: over_systems(&systems, IccForm::Consistency),
        icc_agreement_systems: over_systems(&systems, IccForm::Agreement),
    }
}

#[derive(Default)]
struct SystemSums {
    judge: f64,
    people: f64,
    items: f64,
}

/// A table with a row a system and two columns, the judge's mean and the people's, measured from `origin`.
fn system_means(items: &[ScaleItem], origin: f64) -> Vec<[f64; 2]> {
    let mut by_system = BTreeMap::<usize, SystemSums>::new();
    for item in items {
        let sums = by_system.entry(item.system).or_default();
        sums.judge += item.judge - origin;
        sums.people += item.people - origin;
        sums.items += 1.0;
    }
    let mut means: Vec<_> =
        by_system.values().map(|sums| [sums.judge / sums.items, sums.people / sums.items]).collect();
    // Ordered by value, so that the resamples do not depend on what the systems are called.
    means.sort_by(|x, y| x[0].total_cmp(&y[0]).then(x[1].total_cmp(&y[1])));
    means
}

fn over_systems(systems: &[[f64; 2]], form: IccForm) -> SystemIcc {
    let figure = Figure::from(match systems.len() {
        0 | 1 => Err(Reason::TooFewSystems),
        _ => form.of_pairs(systems.iter().copied()),
    });
    // Two systems have no resample but themselves and one of them twice.
    if figure.value().is_none() || systems.len() < 3 {
        return SystemIcc { figure: figure.with_interval(Err(NoInterval::TooFewSystems)), dropped: 0, band: None };
    }
    let mut rng = ChaCha8Rng::seed_from_u64(BOOTSTRAP_SEED);
    let mut kept: Vec<f64> = (0..BOOTSTRAP_RESAMPLES)
        .filter_map(|_| form.of_pairs(systems.iter().map(|_| systems[rng.random_range(0..systems.len())])).ok())
        .filter(|icc| (0.0..=1.0).contains(icc))
        .collect();
    kept.sort_by(f64::total_cmp);
    let interval = (!kept.is_empty())
        .then(|| [percentile(&kept, 0.025), percentile(&kept, 0.975)])
        .filter(|[low, high]| high - low > ZERO_SE);
    SystemIcc {
        figure: figure.with_interval(interval.ok_or(if kept.is_empty() {
            NoInterval::Unbounded
        } else {
            NoInterval::NoVariation
        })),
        dropped: BOOTSTRAP_RESAMPLES - kept.len(),
        band: interval.map(|[low, high]| Band::of_width(high - low)),
    }
}

fn percentile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let below = sorted[place.floor() as usize];
    let above = sorted[place.ceil() as usize];
    below + place.fract() * (above - below)
}
