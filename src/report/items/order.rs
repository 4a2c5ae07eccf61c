//! Which items a list has, and in which order.

use super::{ItemFocus, Order};
use crate::report::panel::{QuestionPanel, Vote, by_item, in_dialogue, on_item};
use crate::report::source::AnswerSource;

/// An item's place in an order.
pub struct Place {
    pub item: usize,
    /// What the items are sorted by, lowest first.
    sort_key: f64,
    /// Why it has this place, in words.
    pub standing: String,
}

/// Every item in focus, in its order.
pub fn place_all(panel: &QuestionPanel, focus: &ItemFocus) -> Vec<Place> {
    let data = panel.data;
    let in_focus = |votes: &&[Vote]| {
        let item = &data.items[votes[0].item()];
        (focus.item.is_empty() || item.name == focus.item)
            && (focus.system.is_empty() || item.systems().any(|system| data.systems[system].name == focus.system))
    };
    let source = if focus.order == Order::Judge { AnswerSource::named(&focus.judge) } else { panel.lead() };
    let all = panel.votes_of(&source);
    let place = |votes: &[Vote]| match focus.order {
        Order::Disputed => Some(by_dispute(panel, votes)),
        Order::Judge => Some(against_raters(panel, &source, votes)),
        Order::Lowest => by_merit(panel, &source, votes),
        Order::HumansAhead => by_humans_lead(panel, all, votes, -1.0),
        Order::ModelsAhead => by_humans_lead(panel, all, votes, 1.0),
    };
    let mut places: Vec<Place> = by_item(all).filter(in_focus).filter_map(place).collect();
    places.sort_by(|x, y| x.sort_key.total_cmp(&y.sort_key));
    places
}

fn by_dispute(panel: &QuestionPanel, votes: &[Vote]) -> Place {
    let item = votes[0].item();
    let people = on_item(&panel.people, item);
    let pairs = people.iter().enumerate().flat_map(|(n, vote)| people[..n].iter().map(move |other| (vote, other)));
    let Some(Closeness { mean_distance, percent_same }) = closeness(panel, pairs) else {
        return Place { item, sort_key: f64::MAX, standing: "Fewer than two ratings".into() };
    };
    Place {
        item,
        sort_key: -mean_distance,
        standing: format!("Raters match each other {}", how_often(panel, percent_same)),
    }
}

fn how_often(panel: &QuestionPanel, percent: f64) -> String {
    if panel.method.terms().compares_sets() {
        format!("on {percent:.0}% of the options that either chose")
    } else {
        format!("{percent:.0}% of the time")
    }
}

/// The items that nobody rated come last, lowest first.
fn against_raters(panel: &QuestionPanel, judge: &AnswerSource, verdicts: &[Vote]) -> Place {
    const AFTER_THE_RATED: f64 = 1e6;
    let item = verdicts[0].item();
    let people = on_item(&panel.people, item);
    let pairs = verdicts.iter().flat_map(|verdict| people.iter().map(move |rating| (verdict, rating)));
    let Some(Closeness { mean_distance, percent_same }) = closeness(panel, pairs) else {
        return match by_merit(panel, judge, verdicts) {
            Some(place) => Place {
                item,
                sort_key: AFTER_THE_RATED + place.sort_key,
                standing: format!("Not rated. {}", place.standing),
            },
            None => Place { item, sort_key: AFTER_THE_RATED, standing: "Not rated".into() },
        };
    };
    let name = if *judge == AnswerSource::Ensemble { "The ensemble" } else { judge.name() };
    Place {
        item,
        sort_key: -mean_distance,
        standing: format!("{name} matches the raters {}", how_often(panel, percent_same)),
    }
}

fn by_merit(panel: &QuestionPanel, source: &AnswerSource, votes: &[Vote]) -> Option<Place> {
    let merit = panel.method.merit(panel.data, votes)?;
    let measure = panel.method.terms().score;
    let standing = format!("{} {}, by {}", measure.label(), measure.notation().write(merit), source.in_words());
    Some(Place { item: votes[0].item(), sort_key: merit, standing })
}

/// `all` holds the votes on the item's whole dialogue, and `direction` is -1 for the humans' greatest lead first.
fn by_humans_lead(panel: &QuestionPanel, all: &[Vote], votes: &[Vote], direction: f64) -> Option<Place> {
    let (lead, words) =
        panel.method.humans_lead(panel.data, votes, in_dialogue(panel.data, all, votes[0].dialogue(panel.data)))?;
    Some(Place {
        item: votes[0].item(),
        sort_key: direction * lead,
        standing: format!("{words}, by {}", panel.lead().in_words()),
    })
}

/// How alike the votes in some pairs are.
struct Closeness {
    /// Items are ordered by this, so that `a` against `b` comes before `a` against a tie.
    mean_distance: f64,
    percent_same: f64,
}

/// The closeness of those pairs whose votes are on one unit; `None` if there are none.
fn closeness<'a>(panel: &QuestionPanel, pairs: impl Iterator<Item = (&'a Vote, &'a Vote)>) -> Option<Closeness> {
    let mut count = 0.0;
    let mut distance = 0.0;
    let mut same = 0.0;
    let mut pairs: Vec<_> = pairs.filter(|(vote, other)| vote.unit == other.unit).collect();
    // Most options are in neither set, and counting those would flatter everyone.
    let is_chosen = |(vote, other): &(&Vote, &Vote)| vote.value + other.value > 0;
    if panel.method.terms().compares_sets() && pairs.iter().any(is_chosen) {
        pairs.retain(is_chosen);
    }
    for (vote, other) in pairs {
        count += 1.0;
        for (category, part) in panel.method.verdict(vote).votes() {
            for (others, others_part) in panel.method.verdict(other).votes() {
                // Options have no order, so any two are as far apart.
                let steps = if panel.question.kind.name().ranks() {
                    category.abs_diff(others)
                } else {
                    (category != others).into()
                };
                distance += part * others_part * steps as f64;
                same += part * others_part * f64::from(category == others);
            }
        }
    }
    (count > 0.0).then(|| Closeness { mean_distance: distance / count, percent_same: 100.0 * same / count })
}
