//! Lone systems, rank ranges and the length covariate.

use super::super::PairOutcome::{A, B, Tie};
use super::super::*;
use super::{assert_value, elo, game, ranking, win_rates};

/// From `(a, b, outcome, length, repeats)`, with a dialogue a comparison.
fn games(specs: &[(usize, usize, PairOutcome, f64, usize)]) -> Vec<Comparison> {
    let rows = specs.iter().flat_map(|&spec| std::iter::repeat_n(spec, spec.4)).enumerate();
    rows.map(|(item, (a, b, outcome, length, _))| Comparison { length, ..game(item, a, b, outcome) }).collect()
}

#[test]
fn a_lone_system_has_a_record_and_no_elo() {
    let played = games(&[(0, 1, A, 0.0, 3), (1, 2, Tie, 0.0, 1), (0, 0, B, 0.0, 5)]);
    let ranking = ranking(4, &played);
    let [undefeated, tied, _, unplayed] = &ranking.systems[..] else { panic!() };
    assert_eq!(elo(&undefeated.plain).reason(), Some(Reason::Separated));
    assert_eq!(undefeated.record, WinRecord { wins: 3, ties: 0, losses: 0 });
    assert_value(elo(&tied.plain), 1500.0);
    assert_value(win_rates(4, &played)[1], 0.125);
    assert_eq!(elo(&unplayed.plain).reason(), Some(Reason::Disconnected));
}

#[test]
fn only_significant_gaps_narrow_a_rank() {
    let even = [(0, 1, A, 0.0, 21), (0, 1, B, 0.0, 19)];
    let weak = [(0, 2, A, 0.0, 36), (0, 2, B, 0.0, 4), (1, 2, A, 0.0, 36), (1, 2, B, 0.0, 4)];
    let ranking = ranking(3, &games(&[&even[..], &weak].concat()));
    let ranks: Vec<_> = ranking
        .systems
        .iter()
        .flat_map(|each| &each.plain)
        .map(|rating| (rating.rank.best, rating.rank.worst))
        .collect();
    assert_eq!(ranks, [(1, 2), (1, 2), (3, 3)]);
}

#[test]
fn a_newcomer_has_no_interval_however_well_known_the_others_are() {
    let ranking = ranking(3, &games(&[(0, 1, A, 0.0, 50), (0, 1, B, 0.0, 10), (0, 2, Tie, 0.0, 2)]));
    assert!(elo(&ranking.systems[0].plain).ci95().is_some());
    assert_eq!(elo(&ranking.systems[2].plain).ci95(), None);
    assert_eq!(ranking.systems[2].plain.as_ref().unwrap().rank, RankRange { best: 1, worst: 3 });
}

#[test]
fn controlling_for_length_removes_a_lead_that_length_explains() {
    let specs = [(0, 1, A, 0.5, 30), (0, 1, B, 0.5, 10), (0, 1, A, -0.5, 3), (0, 1, B, -0.5, 9)];
    let ranking = ranking(2, &games(&specs));
    assert_value(elo(&ranking.systems[0].plain), 1500.0 + 200.0 * (33.0_f64 / 19.0).log10());
    assert_value(elo(&ranking.systems[0].length_controlled), 1500.0);
}

#[test]
fn a_degenerate_length_has_a_reason_and_leaves_plain_elo_alone() {
    let cases: [(&[_], _); 7] = [
        (&[(0, 1, A, 0.0, 5), (1, 2, Tie, 0.0, 2), (0, 1, B, 0.0, 3)], Reason::LengthConstant),
        (&[(0, 1, A, 0.2, 5), (0, 1, B, 0.2, 3)], Reason::LengthConstant),
        (&[(0, 1, Tie, 0.1, 5), (1, 2, Tie, 0.2, 3), (0, 2, A, 0.3, 3)], Reason::LengthCollinear),
        (&[(0, 1, A, 0.2, 5), (0, 1, B, -0.3, 3)], Reason::LengthSeparates),
        (&[(0, 1, A, 0.2, 5), (0, 1, B, 0.3, 3)], Reason::LengthSeparates),
        (&[(0, 1, A, 0.2, 5), (0, 1, Tie, 0.0, 3)], Reason::LengthSeparates),
        (&[(0, 1, A, 0.3, 1), (0, 1, B, 0.3, 3), (0, 1, A, 0.301, 3), (0, 1, B, 0.301, 1)], Reason::Unstable),
    ];
    for (specs, reason) in cases {
        let standing = &ranking(3, &games(specs)).systems[0];
        assert_eq!(elo(&standing.length_controlled).reason(), Some(reason), "{specs:?}");
        assert!(elo(&standing.plain).value().is_some());
    }
}

#[test]
fn rankings_are_never_correlated_across_groups() {
    let pair = |a, b| [(a, b, A, 0.0, 2), (a, b, B, 0.0, 1)];
    let chain = ranking(4, &games(&[pair(0, 1), pair(1, 2), pair(2, 3)].concat()));
    let halves = ranking(4, &games(&[pair(0, 1), pair(2, 3)].concat()));
    assert_value(chain.correlation(&chain).kendall_tau_b, 1.0);
    assert_eq!(chain.correlation(&halves).spearman.reason(), Some(Reason::Disconnected));
}

#[test]
fn head_to_head_counts_a_pair_whichever_side_it_stood_on() {
    let pairs = head_to_head(games(&[(0, 1, A, 0.0, 2), (1, 0, B, 0.0, 1), (1, 0, Tie, 0.0, 1)]).into_iter());
    assert_eq!(pairs[&(0, 1)].record, WinRecord { wins: 3, ties: 1, losses: 0 });
    assert_value(pairs[&(0, 1)].win_rate, 0.875);
    assert_value(pairs[&(1, 0)].win_rate, 0.125);
}

#[test]
fn elo_is_never_subtracted_across_groups() {
    let pair = |a, b| [(a, b, A, 0.0, 2), (a, b, B, 0.0, 1)];
    let halves = ranking(4, &games(&[pair(0, 1), pair(2, 3)].concat()));
    let [first, second, third] = [0, 1, 2].map(|system| &halves.systems[system].plain.as_ref().unwrap().elo);
    assert_value(first.less(second), 400.0 * 2_f64.log10());
    assert_eq!(first.less(third).reason(), Some(Reason::Disconnected));
}

#[test]
fn two_empty_replies_are_equally_long() {
    assert_eq!([length_contrast(0, 0), length_contrast(30, 10)], [0.0, 0.5]);
}
