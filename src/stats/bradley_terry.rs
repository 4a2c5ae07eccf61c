//! Systems' Elo ratings and rank ranges, plain and controlled for length.

use std::f64::consts::LN_10;
use std::sync::Arc;

use serde::Serialize;

use super::correlation::{RankCorrelation, rank_correlation};
use super::estimate::{Bounds, Estimate};
use super::figure::{MIN_CLUSTERS, Reason};
use super::graph::{check_length, components, strong_groups};
use super::inference::{SIGNIFICANCE, ZERO_SE, holm, t_cdf};
use super::influence::{Contribution, Influences};
use super::logistic::{DesignRow, Fit, fit};
use super::wins::{Comparison, Contest, WinRecord, contests};

const ELO_CENTRE: f64 = 1500.0;
pub(super) const ELO_PER_LOG_ODDS: f64 = 400.0 / LN_10;
/// The most that length control may move a system, which is a thousandfold in odds. Length that
/// nearly separates the data, or nearly follows the system, moves it more: the fit is finite but meaningless.
const MAX_LENGTH_SHIFT_ELO: f64 = 1200.0;

/// Whether a ranking is also to be controlled for length.
#[derive(Clone, Copy)]
pub enum LengthControl {
    Fitted,
    /// Each system's length-controlled rating is undefined, for this reason.
    Omitted(Reason),
}

/// One source's ranking of the systems on one question.
pub struct Ranking {
    /// Indexed by system.
    pub systems: Vec<SystemStanding>,
    /// The sets of systems that were fitted and centred together, lone systems included, ordered
    /// by first member. Ratings and ranks mean nothing across groups.
    pub groups: Vec<Vec<usize>>,
    /// Why there is more than one group: `Disconnected`, or else `Separated`.
    pub split: Option<Reason>,
}

/// One system's place in a [`Ranking`].
pub struct SystemStanding {
    /// Its index in [`Ranking::groups`].
    pub group: usize,
    /// The same number for all systems that a chain of comparisons links, whoever won them.
    pub component: usize,
    /// Undefined for a lone system: show its `record`.
    pub plain: Result<EloRating, Reason>,
    pub length_controlled: Result<EloRating, Reason>,
    /// Against every other system that it met, in any group.
    pub record: WinRecord,
}

pub struct EloRating {
    /// It has no interval unless the system itself was compared in 10 dialogues.
    pub elo: Estimate,
    /// Within its group.
    pub rank: RankRange,
}

/// The ranks, from 1, that the data do not rule out after Holm's correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RankRange {
    pub best: usize,
    pub worst: usize,
}

impl SystemStanding {
    fn elo(&self) -> Option<f64> {
        self.plain.as_ref().ok().map(|rating| rating.elo.value)
    }
}

impl Ranking {
    /// Correlates plain Elo with that of another ranking of the same systems, over those rated in
    /// both. Undefined if either ranking has them in more than one group.
    pub fn correlation(&self, other: &Self) -> RankCorrelation {
        let rated_in_both: Vec<_> = (self.systems.iter().zip(&other.systems))
            .filter(|(ours, theirs)| ours.plain.is_ok() && theirs.plain.is_ok())
            .collect();
        let split = rated_in_both.array_windows().find_map(|[(ours, theirs), (our_next, their_next)]| {
            if ours.group != our_next.group {
                self.split
            } else if theirs.group != their_next.group {
                other.split
            } else {
                None
            }
        });
        if let Some(reason) = split {
            return RankCorrelation::undefined(reason);
        }
        let scores = rated_in_both.iter().filter_map(|(ours, theirs)| Some([ours.elo()?, theirs.elo()?]));
        rank_correlation(&scores.collect::<Vec<_>>())
    }
}

/// Ranks systems `0..systems`. A system against itself is left out.
///
/// # Panics
///
/// If a comparison's system is not below `systems`.
pub fn bradley_terry(
    systems: usize,
    comparisons: impl Iterator<Item = Comparison> + Clone,
    length: LengthControl,
) -> Ranking {
    let comparisons = comparisons.filter(|each| each.a != each.b);
    let contests: Vec<Contest> = contests(comparisons.clone()).collect();
    let groups = strong_groups(systems, &contests);
    let linked = components(systems, &contests);
    let split = (groups.len() > 1).then(|| reason_for_split(&linked, groups.len()));

    let mut records = vec![WinRecord::default(); systems];
    for contest in contests {
        records[contest.a] = records[contest.a] + contest.record;
        records[contest.b] = records[contest.b] + contest.record.mirrored();
    }
    let mut standings: Vec<SystemStanding> = records.into_iter().map(unrated).collect();
    for (component, members) in linked.iter().enumerate() {
        members.iter().for_each(|&system| standings[system].component = component);
    }
    for (group, members) in groups.iter().enumerate() {
        members.iter().for_each(|&system| standings[system].group = group);
        if members.len() == 1 {
            continue;
        }
        let mut places = vec![None; systems];
        members.iter().enumerate().for_each(|(place, &system)| places[system] = Some(place));
        let within =
            comparisons.clone().filter_map(|each| Some(Comparison { a: places[each.a]?, b: places[each.b]?, ..each }));
        let [plain, length_controlled] = rate_group(members, within, length);
        for ((&system, plain), length_controlled) in members.iter().zip(plain).zip(length_controlled) {
            standings[system].plain = plain;
            standings[system].length_controlled = length_controlled;
        }
    }
    Ranking { systems: standings, groups, split }
}

/// Why the systems fall into several groups.
fn reason_for_split(linked: &[Vec<usize>], groups: usize) -> Reason {
    // A system that was never compared does not make the others' separation a missing link.
    let separated = groups > linked.len() && linked.iter().filter(|members| members.len() > 1).count() == 1;
    if separated { Reason::Separated } else { Reason::Disconnected }
}

/// A system's standing before any fit, which is all that a lone system gets.
fn unrated(record: WinRecord) -> SystemStanding {
    let reason = if record.total() == 0 { Reason::Disconnected } else { Reason::Separated };
    SystemStanding { group: 0, component: 0, plain: Err(reason), length_controlled: Err(reason), record }
}

/// The plain and then the length-controlled ratings of a strongly connected group, each in the order of its members.
/// The comparisons number a system by its place among them.
fn rate_group(
    members: &[usize],
    comparisons: impl Iterator<Item = Comparison> + Clone,
    length: LengthControl,
) -> [Vec<Result<EloRating, Reason>>; 2] {
    let systems = members.len();
    let contests: Vec<Contest> = contests(comparisons.clone()).collect();
    let plain = fit_group(systems, &contests, |_| []);
    let controlled = match length {
        LengthControl::Fitted => plain.as_ref().map_err(|reason| *reason).and_then(|plain| control(plain, &contests)),
        LengthControl::Omitted(reason) => Err(reason),
    };
    let plain = plain.map(|fit| {
        let contributions = comparisons.clone().map(|each| {
            let residual = row_of(&each, []).residual(&fit.parameters);
            Contribution {
                cluster: each.cluster,
                rater: each.rater,
                amounts: [(each.a, residual), (each.b, -residual)],
            }
        });
        ratings(members, &fit, Influences::new(systems, contributions))
    });
    let controlled = controlled.map(|fit| {
        let contributions = comparisons.map(|each| {
            let residual = row_of(&each, [each.length]).residual(&fit.parameters);
            let amounts = [(each.a, residual), (each.b, -residual), (systems, residual * each.length)];
            Contribution { cluster: each.cluster, rater: each.rater, amounts }
        });
        ratings(members, &fit, Influences::new(systems + 1, contributions))
    });
    [plain, controlled].map(|rated| match rated {
        Ok(ratings) => ratings.into_iter().map(Ok).collect(),
        Err(reason) => members.iter().map(|_| Err(reason)).collect(),
    })
}

/// The fit with a term for length.
fn control(plain: &Fit, contests: &[Contest]) -> Result<Fit, Reason> {
    let systems = plain.parameters.len();
    check_length(systems, contests)?;
    let fit = fit_group(systems, contests, |contest| [contest.length])?;
    let mut shifts = plain.parameters.iter().zip(&fit.parameters).map(|(before, after)| (before - after).abs());
    if shifts.all(|shift| shift * ELO_PER_LOG_ODDS <= MAX_LENGTH_SHIFT_ELO) { Ok(fit) } else { Err(Reason::Unstable) }
}

fn row_of<const N: usize>(each: &Comparison, covariates: [f64; N]) -> DesignRow<N> {
    DesignRow { cluster: each.cluster, a: each.a, b: each.b, covariates, points: each.score, games: 1.0 }
}

fn fit_group<const N: usize>(
    systems: usize,
    contests: &[Contest],
    covariates: impl Fn(&Contest) -> [f64; N],
) -> Result<Fit, Reason> {
    let rows: Vec<_> = contests
        .iter()
        .map(|contest| DesignRow {
            cluster: contest.cluster,
            a: contest.a,
            b: contest.b,
            covariates: covariates(contest),
            points: contest.points,
            games: contest.games(),
        })
        .collect();
    fit(systems, &rows).ok_or(Reason::Unstable)
}

/// `influences` has a column of residuals for each parameter of the fit.
fn ratings(members: &[usize], fit: &Fit, influences: Influences) -> Vec<EloRating> {
    let dialogues: Vec<usize> = (0..members.len()).map(|system| influences.dialogues_of(system)).collect();
    let peers: Arc<[usize]> = members.into();
    let influences = Arc::new(influences);
    let rating = |(system, rank)| {
        let elo = Estimate {
            value: ELO_CENTRE + ELO_PER_LOG_ODDS * fit.parameters[system],
            bounds: Bounds::Between(f64::NEG_INFINITY, f64::INFINITY),
            dialogues: fit.clusters,
            // A system's residuals sum to zero, so the sandwich sees too little of the noise in one that was
            // compared in few dialogues, however many the rest of its group were compared in.
            own_dialogues: dialogues[system],
            peers: peers.clone(),
            levers: fit.levers(system).into_iter().map(|lever| ELO_PER_LOG_ODDS * lever).enumerate().collect(),
            influences: influences.clone(),
        };
        EloRating { elo, rank }
    };
    rank_ranges(fit, &dialogues).into_iter().enumerate().map(rating).collect()
}

/// `dialogues` counts those in which each system was compared.
fn rank_ranges(fit: &Fit, dialogues: &[usize]) -> Vec<RankRange> {
    let systems = dialogues.len();
    let scores = &fit.parameters;
    let covariance = &fit.covariance;
    let g = fit.clusters as f64;
    let pairs = || (0..systems).flat_map(|i| (0..i).map(move |j| (i, j)));
    let p_values: Vec<f64> = pairs()
        .map(|(i, j)| {
            let se = (g / (g - 1.0) * (covariance[i][i] + covariance[j][j] - 2.0 * covariance[i][j])).sqrt();
            // Rounding error in a variance grows when its root is taken.
            let can_be_tested = dialogues[i].min(dialogues[j]) >= MIN_CLUSTERS && se > 1e3 * ZERO_SE;
            if can_be_tested { 2.0 * t_cdf(-(scores[i] - scores[j]).abs() / se, fit.clusters - 1) } else { 1.0 }
        })
        .collect();
    let mut ranks = vec![RankRange { best: 1, worst: systems }; systems];
    for ((i, j), _) in pairs().zip(holm(&p_values)).filter(|(_, p)| *p <= SIGNIFICANCE) {
        let (better, worse) = if scores[i] > scores[j] { (i, j) } else { (j, i) };
        ranks[better].worst -= 1;
        ranks[worse].best += 1;
    }
    ranks
}
