//! Swapping `a` and `b`, renaming and reordering rows change nothing that they should not.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::App;

const SYSTEMS: [&str; 3] = ["one", "two", "three"];
const SETTINGS: &str =
    "preset = \"heart\"\nsystems.SYSTEM.kind = \"human\"\nsystems.SYSTEM.family = \"f\"\njudges.j0.family = \"f\"";

#[derive(Clone, Copy, Default)]
struct Variant {
    /// Every other item's replies, with every answer about them.
    swapped: bool,
    /// Dialogues, items and systems, into another alphabetical order.
    renamed: bool,
    /// The rows of every file, and the raters' names.
    shuffled: bool,
}

/// The report of the synthetic study that `seed` draws, as leaves by path, without its raters' pseudonyms.
fn report(app: &App, seed: u64, variant: Variant) -> BTreeMap<String, Value> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let name = |plain: &str| {
        if variant.renamed { format!("{}~{plain}", plain.chars().rev().collect::<String>()) } else { plain.to_owned() }
    };
    let (mut dialogues, mut ratings, mut verdicts) = (Vec::new(), Vec::new(), Vec::new());
    for n in 0..24 {
        let mut dialogue = super::dialogue(n, &[]);
        dialogue["id"] = name(&format!("d{n}")).into();
        dialogue["replies"] =
            SYSTEMS.map(|system| json!({"system": name(system), "text": "x".repeat(rng.random_range(5..60))})).into();
        let mut pairs = Vec::new();
        for (place, mut systems) in [[0, 1], [0, 2], [1, 2]].into_iter().enumerate() {
            let (item, mut sides) = (name(&format!("i{n}-{place}")), ["a", "b"]);
            if variant.swapped && (n + place) % 2 == 0 {
                systems.reverse();
                sides.reverse();
            }
            pairs.push(json!({"id": item, "a": name(SYSTEMS[systems[0]]), "b": name(SYSTEMS[systems[1]])}));
            let lean = rng.random_range(0.1..0.95);
            let mut answers = |who: String, first: usize, rows: &mut Vec<String>| {
                let (side, shown) = (sides[usize::from(!rng.random_bool(lean))], sides[first]);
                rows.push(format!("{item},{who},overall,{side},{},{shown}", rng.random_range(1..=5)));
                rows.push(format!(
                    "{item},{who},attunement,{},,{shown}",
                    if rng.random_bool(0.2) { "tie" } else { side }
                ));
            };
            for rater in (0..4).filter(|rater| *rater != (n + place) % 4) {
                answers(
                    format!("r{}", if variant.shuffled { 9 - rater } else { rater }),
                    (rater + n) % 2,
                    &mut ratings,
                );
            }
            (0..4).for_each(|asked| answers(format!("j{}", asked / 2), asked % 2, &mut verdicts));
        }
        dialogue["pairs"] = pairs.into();
        dialogues.push(dialogue);
    }
    if variant.shuffled {
        dialogues.shuffle(&mut rng);
        ratings.shuffle(&mut rng);
        verdicts.shuffle(&mut rng);
    }
    let slug = format!("s{seed}-{}-{}-{}", variant.swapped, variant.renamed, variant.shuffled);
    app.study(&slug, &SETTINGS.replace("SYSTEM", &format!("\"{}\"", name("one"))), &dialogues, &ratings, &verdicts);
    let mut leaves = BTreeMap::new();
    flatten(&app.figures(&slug), String::new(), &mut leaves);
    leaves.retain(|path, value| path != "/study" && !value.as_str().is_some_and(|text| text.starts_with("R-")));
    leaves
}

fn flatten(value: &Value, path: String, leaves: &mut BTreeMap<String, Value>) {
    let plain = |name: &str| name.rsplit('~').next().unwrap().to_owned();
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, each)| flatten(each, format!("{path}/{}", plain(key)), leaves))
        }
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(n, each)| flatten(each, format!("{path}/{n}"), leaves))
        }
        leaf => drop(leaves.insert(path, leaf.clone())),
    }
}

/// Compares every leaf whose path has none of the parts that `may_move`.
#[track_caller]
fn assert_alike(before: &BTreeMap<String, Value>, after: &BTreeMap<String, Value>, may_move: &[&str]) {
    let fixed: Vec<_> =
        before.iter().filter(|(path, _)| !path.split('/').any(|part| may_move.contains(&part))).collect();
    for key in ["alpha_nominal_sym", "gap", "self_preference", "position_bias", "elo_length_controlled", "win_rate"] {
        assert!(fixed.iter().any(|(path, _)| path.ends_with(&format!("/{key}/ci95/0"))), "{key} is not compared");
    }
    for (path, value) in fixed {
        let other = after.get(path).unwrap_or(&Value::Null);
        let close = value.as_f64().zip(other.as_f64()).is_some_and(|(x, y)| (x - y).abs() < 1e-6);
        assert!(close || value == other, "{path}: {value} became {other}");
    }
}

#[tokio::test]
async fn swapping_renaming_and_reordering_move_only_what_they_should() {
    let app = App::start().await;
    for seed in 1..=3 {
        let plain = report(&app, seed, Variant::default());
        // Other row ids and pseudonyms, as in another installation: the same to the last digit.
        assert_eq!(plain, report(&app, seed, Variant { shuffled: true, ..Variant::default() }));

        // Lists are in the order of names, and of raters by what they rated.
        let lists = ["rater_pairs", "alt_raters", "head_to_head", "differences", "text", "system"];
        assert_alike(&plain, &report(&app, seed, Variant { renamed: true, ..Variant::default() }), &lists);

        // Chance agreement depends on how often each side is called `a`. Symmetrised alpha does not.
        let by_side = [
            "answers",
            "confusion",
            "common_answer",
            "rare_answers",
            "alpha_nominal",
            "alpha_strength",
            "fleiss_kappa",
            "gwet_ac1",
            "kappa",
            "jh_kappa",
            "jh_kappa_pooled",
        ];
        let swapped = report(&app, seed, Variant { swapped: true, ..Variant::default() });
        assert_alike(&plain, &swapped, &[&by_side[..], &lists[..2]].concat());
        let alpha = "/questions/overall/agreement/alpha_nominal/value";
        let votes_for_a = "/questions/overall/answers/a";
        assert_eq!(plain[alpha] == swapped[alpha], plain[votes_for_a] == swapped[votes_for_a]);
        assert!(plain.iter().any(|(path, value)| path.contains("/confusion/") && *value != swapped[path]));
    }
}
