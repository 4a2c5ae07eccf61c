//! Systems' Elo ratings and rank ranges, plain and controlled for length.

use std::borrow::Borrow;
use std::f64::consts::LN_10;

use serde::Serialize;

use super::correlation::{RankCorrelation, rank_correlation};
use super::figure::{Figure, MIN_CLUSTERS, Reason};
use super::graph::{check_length, components, strong_groups};
use super::inference::{SIGNIFICANCE, ZERO_SE, holm, t_cdf, t_quantile};
use super::logistic::{DesignRow, Fit, fit};
use super::wins::{Comparison, Contest, WinRecord, contests, item_rate, total_record};

const ELO_CENTRE: f64 = 1500.0;
const ELO_PER_LOG_ODDS: f64 = 400.0 / LN_10;
/// The most that length control may move a system, which is a thousandfold in odds. Length that
/// nearly separates the data, or nearly follows the system, moves it more: the fit is finite but meaningless.
const MAX_LENGTH_SHIFT_ELO: f64 = 1200.0;

/// One source's ranking of the systems on one question.
#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Debug, PartialEq)]
pub struct SystemStanding {
    /// Its index in [`Ranking::groups`].
    pub group: usize,
    /// Undefined for a lone system: show its `record`. It has no interval unless the system itself
    /// was compared in 10 dialogues.
    pub elo: Figure,
    pub elo_length_controlled: Figure,
    /// Within its group; present when `elo` has a value.
    pub rank: Option<RankRange>,
    pub rank_length_controlled: Option<RankRange>,
    /// Against every other system that it met, in any group.
    pub win_rate: Figure,
    pub record: WinRecord,
}

/// The ranks, from 1, that the data do not rule out after Holm's correction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RankRange {
    pub best: usize,
    pub worst: usize,
}

impl Ranking {
    /// Correlates plain Elo with that of another ranking of the same systems, over those rated in
    /// both. Undefined if either ranking has them in more than one group.
    pub fn correlation(&self, other: &Self) -> RankCorrelation {
        let rated_in_both: Vec<_> = (self.systems.iter().zip(&other.systems))
            .filter(|(ours, theirs)| ours.elo.value().is_some() && theirs.elo.value().is_some())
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
        let scores = rated_in_both.iter().filter_map(|(ours, theirs)| Some([ours.elo.value()?, theirs.elo.value()?]));
        rank_correlation(&scores.collect::<Vec<_>>())
    }
}

/// Ranks systems `0..systems`, both plain and controlled for length. A system against itself is
/// left out, and a judge's tie is a tie whether or not the question offers one.
///
/// # Panics
///
/// If a comparison's system is not below `systems`.
pub fn bradley_terry(systems: usize, comparisons: impl IntoIterator<Item = impl Borrow<Comparison>>) -> Ranking {
    let contests = contests(comparisons.into_iter().filter(|each| each.borrow().a != each.borrow().b));
    let groups = strong_groups(systems, &contests);
    let split = (groups.len() > 1).then(|| reason_for_split(systems, &contests, groups.len()));

    let mut items = vec![Vec::new(); systems];
    for contest in &contests {
        items[contest.a].push((contest.cluster, contest.record));
        items[contest.b].push((contest.cluster, contest.record.mirrored()));
    }
    let mut standings: Vec<SystemStanding> = items.into_iter().map(|items| unrated(&items)).collect();
    // Each system's number within its group.
    let mut place = vec![0; systems];
    for (group, members) in groups.iter().enumerate() {
        for (i, &system) in members.iter().enumerate() {
            standings[system].group = group;
            place[system] = i;
        }
    }
    let mut within = vec![Vec::new(); groups.len()];
    for contest in contests {
        let group = standings[contest.a].group;
        if group == standings[contest.b].group {
            within[group].push(Contest { a: place[contest.a], b: place[contest.b], ..contest });
        }
    }
    for (members, contests) in groups.iter().zip(&within).filter(|(members, _)| members.len() > 1) {
        let GroupRatings { plain, length_controlled } = rate_group(members.len(), contests);
        for (i, &system) in members.iter().enumerate() {
            let standing = &mut standings[system];
            standing.elo = plain[i].elo;
            standing.rank = plain[i].rank;
            standing.elo_length_controlled = length_controlled[i].elo;
            standing.rank_length_controlled = length_controlled[i].rank;
        }
    }
    Ranking { systems: standings, groups, split }
}

/// Why the systems fall into several groups.
fn reason_for_split(systems: usize, contests: &[Contest], groups: usize) -> Reason {
    // A system that was never compared does not make the others' separation a missing link.
    let linked = components(systems, contests);
    let separated = groups > linked.len() && linked.iter().filter(|members| members.len() > 1).count() == 1;
    if separated { Reason::Separated } else { Reason::Disconnected }
}

/// A system's standing before any fit, which is all that a lone system gets.
fn unrated(items: &[(usize, WinRecord)]) -> SystemStanding {
    let elo = Figure::undefined(if items.is_empty() { Reason::Disconnected } else { Reason::Separated });
    SystemStanding {
        group: 0,
        elo,
        elo_length_controlled: elo,
        rank: None,
        rank_length_controlled: None,
        win_rate: item_rate(items, WinRecord::points),
        record: total_record(items),
    }
}

#[derive(Clone, Copy)]
struct EloRating {
    elo: Figure,
    rank: Option<RankRange>,
}

/// Both lists are in the order of the group's members.
struct GroupRatings {
    plain: Vec<EloRating>,
    length_controlled: Vec<EloRating>,
}

/// The plain and the length-controlled ratings of a strongly connected group.
fn rate_group(systems: usize, contests: &[Contest]) -> GroupRatings {
    let plain = fit_group(systems, contests, |_| []);
    let controlled = check_length(systems, contests).and_then(|()| {
        let fit = fit_group(systems, contests, |contest| [contest.length])?;
        let before = &plain.as_ref().map_err(|reason| *reason)?.parameters;
        let stable =
            (before.iter().zip(&fit.parameters)).all(|(x, y)| (x - y).abs() * ELO_PER_LOG_ODDS <= MAX_LENGTH_SHIFT_ELO);
        stable.then_some(fit).ok_or(Reason::Unstable)
    });

    let dialogues = dialogues_by_system(systems, contests);
    let ratings_of = |fit: Result<Fit, Reason>| match fit {
        Ok(fit) => ratings(&fit, &dialogues),
        Err(reason) => vec![EloRating { elo: Figure::undefined(reason), rank: None }; systems],
    };
    GroupRatings { plain: ratings_of(plain), length_controlled: ratings_of(controlled) }
}

/// How many dialogues each system was compared in.
fn dialogues_by_system(systems: usize, contests: &[Contest]) -> Vec<usize> {
    let mut dialogues = vec![0; systems];
    let mut last = vec![None; systems];
    for contest in contests {
        for system in [contest.a, contest.b] {
            dialogues[system] += usize::from(last[system].replace(contest.cluster) != Some(contest.cluster));
        }
    }
    dialogues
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
            points: contest.record.points(),
            games: contest.record.total() as f64,
        })
        .collect();
    fit(systems, &rows).ok_or(Reason::Unstable)
}

/// `dialogues` counts those in which each system was compared.
fn ratings(fit: &Fit, dialogues: &[usize]) -> Vec<EloRating> {
    let quantile = t_quantile(fit.clusters - 1);
    (rank_ranges(fit, dialogues).into_iter().enumerate())
        .map(|(i, rank)| {
            let elo = ELO_CENTRE + ELO_PER_LOG_ODDS * fit.parameters[i];
            let interval = standard_error(fit, fit.covariance[i][i], dialogues[i]).map(|se| {
                let half = ELO_PER_LOG_ODDS * quantile * se;
                [elo - half, elo + half]
            });
            EloRating { elo: Figure::point(elo).clustered(dialogues[i], interval), rank: Some(rank) }
        })
        .collect()
}

/// The standard error for a variance of the fit; `None` if it is zero or rests on too few dialogues.
///
/// A system's residuals sum to zero, so the sandwich sees too little of the noise in one that was
/// compared in few dialogues, however many the rest of its group were compared in.
fn standard_error(fit: &Fit, variance: f64, dialogues: usize) -> Option<f64> {
    let g = fit.clusters as f64;
    let se = (g / (g - 1.0) * variance).sqrt();
    // Rounding error in a variance grows when its root is taken.
    (dialogues >= MIN_CLUSTERS && se > 1e3 * ZERO_SE).then_some(se)
}

fn rank_ranges(fit: &Fit, dialogues: &[usize]) -> Vec<RankRange> {
    let systems = dialogues.len();
    let scores = &fit.parameters;
    let covariance = &fit.covariance;
    let pairs = || (0..systems).flat_map(|i| (0..i).map(move |j| (i, j)));
    let p_values: Vec<f64> = pairs()
        .map(|(i, j)| {
            let variance = covariance[i][i] + covariance[j][j] - 2.0 * covariance[i][j];
            standard_error(fit, variance, dialogues[i].min(dialogues[j]))
                .map_or(1.0, |se| 2.0 * t_cdf(-(scores[i] - scores[j]).abs() / se, fit.clusters - 1))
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
