//! Names cut to fit a chart.

use std::collections::BTreeMap;

use crate::report::wording::columns;

pub const LONGEST_LABEL: usize = 38;

/// The text in at most `most` columns, without what XML forbids. It is cut in the middle, as names
/// often differ only at their end.
pub fn shortened(text: &str, most: usize) -> String {
    let letters: Vec<char> =
        text.chars().map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c }).collect();
    if columns(text) <= most {
        return letters.into_iter().collect();
    }
    let kept = most.saturating_sub(1) * letters.len() / columns(text);
    letters[..kept - kept / 3].iter().chain(&['…']).chain(&letters[letters.len() - kept / 3..]).collect()
}

/// Each name in about `most` columns, such that different names stay different.
pub fn labels<'a>(names: impl Iterator<Item = &'a str>, most: usize) -> Vec<String> {
    let names: Vec<&str> = names.collect();
    let mut alike = BTreeMap::<String, Vec<&str>>::new();
    for &name in &names {
        let group = alike.entry(shortened(name, most)).or_default();
        if !group.contains(&name) {
            group.push(name);
        }
    }
    let label = |&name: &&str| {
        let short = shortened(name, most);
        let group = &alike[&short];
        if group.len() == 1 {
            return short;
        }
        let own = around_difference(name, group, most);
        let twins = group.iter().filter(|other| around_difference(other, group, most) == own);
        match twins.take_while(|twin| **twin != name).count() {
            0 => own,
            earlier => format!("{own} ({})", earlier + 1),
        }
    };
    names.iter().map(label).collect()
}

/// The start of the name, and then its stretch from just before where the names of the group part.
fn around_difference(name: &str, group: &[&str], most: usize) -> String {
    let shared = |other: &&str| name.chars().zip(other.chars()).take_while(|(x, y)| x == y).count();
    let parting = group.iter().map(shared).min().unwrap_or_default();
    let start: String = name.chars().take(most / 5).collect();
    let rest: String = name.chars().skip(parting.saturating_sub(4)).collect();
    shortened(&format!("{start}…{rest}"), most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_that_differ_only_in_the_middle_stay_apart_and_show_where() {
        let name = |middle| format!("laboratory/supporter-model-large-{middle}-instruction-tuned-checkpoint-final");
        let names = [name("8b"), name("70b"), name("8b"), "short".into()];
        let shown = labels(names.iter().map(String::as_str), LONGEST_LABEL);
        assert!(shown[0].contains("-8b-") && shown[1].contains("-70b-"), "{shown:?}");
        assert_eq!([&shown[2], &shown[3]], [&shown[0], &names[3]]);
        assert!(shown.iter().all(|label| columns(label) <= LONGEST_LABEL));
    }

    #[test]
    fn names_that_differ_in_two_far_places_stay_apart() {
        let gap = "-".repeat(50);
        let names = ["aa", "ab", "ba"].map(|marks| format!("{gap}{}{gap}{}{gap}", &marks[..1], &marks[1..]));
        let shown = labels(names.iter().map(String::as_str), LONGEST_LABEL);
        assert!(shown[0] != shown[1] && shown[1] != shown[2] && shown[0] != shown[2], "{shown:?}");
    }
}
