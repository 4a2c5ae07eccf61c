//! Whether a Bradley-Terry fit exists, decided from who beat or tied whom.

use super::figure::Reason;
use super::matrix::Matrix;
use super::wins::Contest;

/// One system having beaten or tied another.
struct Edge {
    from: usize,
    to: usize,
    /// How much longer the reply of `from` was.
    length: f64,
}

fn edges(contests: &[Contest]) -> impl Iterator<Item = Edge> {
    contests.iter().flat_map(|contest| {
        let &Contest { a, b, length, points, .. } = contest;
        let forward = (points > 0.0).then_some(Edge { from: a, to: b, length });
        let backward = (points < contest.games()).then_some(Edge { from: b, to: a, length: -length });
        forward.into_iter().chain(backward)
    })
}

/// The sets of systems that reach one another by wins or ties, ordered by their first member.
pub(super) fn strong_groups(systems: usize, contests: &[Contest]) -> Vec<Vec<usize>> {
    mutually_reachable(systems, edges(contests).map(|edge| (edge.from, edge.to)))
}

/// The sets of systems that any chain of comparisons links.
pub(super) fn components(systems: usize, contests: &[Contest]) -> Vec<Vec<usize>> {
    mutually_reachable(systems, contests.iter().flat_map(|each| [(each.a, each.b), (each.b, each.a)]))
}

fn mutually_reachable(systems: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut reaches = vec![vec![false; systems]; systems];
    for (i, j) in edges.chain((0..systems).map(|i| (i, i))) {
        reaches[i][j] = true;
    }
    for via in 0..systems {
        let onward = reaches[via].clone();
        for row in reaches.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(cell, onward)| *cell |= onward);
        }
    }
    (0..systems)
        .filter_map(|i| {
            let group: Vec<_> = (0..systems).filter(|&j| reaches[i][j] && reaches[j][i]).collect();
            (group[0] == i).then_some(group)
        })
        .collect()
}

/// Whether a strongly connected group still has one finite fit once length is added.
pub(super) fn check_length(systems: usize, contests: &[Contest]) -> Result<(), Reason> {
    if contests.windows(2).all(|pair| pair[0].length == pair[1].length) {
        return Err(Reason::LengthConstant);
    }
    match [1.0, -1.0].map(|sign| can_grow_forever(systems, contests, sign)) {
        [true, true] => Err(Reason::LengthCollinear),
        [false, false] => Ok(()),
        _ => Err(Reason::LengthSeparates),
    }
}

/// Whether the length coefficient can move towards `sign` for ever without any answer becoming
/// less likely. That takes scores with b_j - b_i ≤ sign · length on every edge, and such
/// difference constraints can be met exactly when no cycle has a negative sum.
fn can_grow_forever(systems: usize, contests: &[Contest], sign: f64) -> bool {
    // Without slack, rounding would make a cycle that sums to zero look negative.
    const SLACK: f64 = 1e-9;
    let mut distance = Matrix::filled(systems, f64::INFINITY);
    for Edge { from, to, length } in edges(contests) {
        distance[from][to] = distance[from][to].min(sign * length + SLACK);
    }
    for via in 0..systems {
        let onward = distance[via].to_vec();
        for i in 0..systems {
            let to_via = distance[i][via];
            for (cell, onward) in distance[i].iter_mut().zip(&onward) {
                *cell = cell.min(to_via + onward);
            }
            if distance[i][i] < 0.0 {
                return false;
            }
        }
    }
    true
}
