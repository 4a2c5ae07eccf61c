//! The people's figures against worked cases from an independent script.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Sketch, report};
use crate::report::data::Data;
use crate::report::gate::{Gate, GateRequest};
use crate::report::{Compare, Report, Selection, pilot};
use crate::stats::{Assumptions, Design, Precision, Reason};
use crate::study::{Answer, Choice};

const REFERENCE: &str = include_str!("../../../tests/fixtures/next_reference.json");

fn data_of(case: &Value) -> Data {
    let kind = if case["kind"] == "scale" { "kind = 'scale'\nmin = 1\nmax = 5" } else { "kind = 'preference'" };
    let mut sketch = Sketch::new(&format!("[[questions]]\nid = 'q'\nprompt = 'Better?'\n{kind}"));
    let mut items = HashMap::new();
    for dialogue in case["items"].as_array().unwrap().chunk_by(|x, y| x[0] == y[0]) {
        let is_adversarial = case["turn_type"]["adversarial"].as_array().unwrap().contains(&dialogue[0][0]);
        sketch.dialogue(if is_adversarial { "adversarial" } else { "regular" }, Vec::new());
        for item in dialogue {
            let systems: Vec<&str> = [&item[2], &item[3]].into_iter().filter_map(Value::as_str).collect();
            items.insert(item[1].as_str().unwrap(), sketch.item(&systems));
            sketch.drawn(item[4].as_i64().unwrap() as i32, item[5].as_f64());
        }
    }
    let answer = |given: &Value| match given {
        Value::String(choice) => Answer::Preference(choice.parse::<Choice>().unwrap(), None),
        Value::Null => Answer::Unparsed,
        point => Answer::Scale(point.as_i64().unwrap() as i32),
    };
    for verdict in case["verdicts"].as_array().unwrap() {
        let first = verdict[2].as_str().map(|order| order[..1].parse().unwrap());
        sketch.judge(
            items[verdict[0].as_str().unwrap()],
            verdict[1].as_str().unwrap(),
            first,
            &[("q", answer(&verdict[3]))],
        );
    }
    for rating in case["ratings"].as_array().unwrap() {
        let answer = answer(&rating[2]);
        let rater = rating[1].as_str().unwrap()[1..].parse::<usize>().unwrap() - 1;
        sketch.rate(items[rating[0].as_str().unwrap()], rater, &[("q", answer)]);
    }
    sketch.data()
}

/// Checks each number that is expected, and returns how many there were.
#[track_caller]
fn meet(ours: &Value, expected: &Value, path: &str) -> usize {
    match expected {
        Value::Object(keys) => {
            let compared = keys.iter().filter(|(key, _)| !["se", "freedom", "verdict"].contains(&key.as_str()));
            compared.map(|(key, each)| meet(&ours[key], each, &format!("{path}/{key}"))).sum()
        }
        Value::Array(list) => {
            list.iter().enumerate().map(|(n, each)| meet(&ours[n], each, &format!("{path}/{n}"))).sum()
        }
        Value::Number(number) => {
            let number = number.as_f64().unwrap();
            let is_close = ours.as_f64().is_some_and(|ours| (ours - number).abs() <= 1e-7 * number.abs().max(1.0));
            assert!(is_close, "{path}: {ours} is not {number}");
            1
        }
        other => {
            assert_eq!(ours, other, "{path}");
            0
        }
    }
}

fn each_case(check: impl Fn(&Value, &Data, &str) -> usize) -> usize {
    let reference: Value = serde_json::from_str(REFERENCE).unwrap();
    reference["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| check(case, &data_of(case), case["name"].as_str().unwrap()))
        .sum()
}

#[test]
fn scores_and_their_differences_meet_the_reference() {
    let compared = each_case(|case, data, name| {
        let question = &json!(report(data))["questions"]["q"];
        let mut expected = case["expected"]["humans"].clone();
        let pairs = expected["differences"].as_array_mut().unwrap();
        pairs.retain(|pair| pair["systems"][0].as_str() < pair["systems"][1].as_str());
        let ours =
            ["scores", "human_vs_model", "differences"].map(|key| (key.to_owned(), question[key]["humans"].clone()));
        meet(&Value::Object(ours.into_iter().collect()), &expected, name)
    });
    assert_eq!(compared, 325);
}

#[test]
fn differences_between_slices_and_between_groups_meet_the_reference() {
    let compared = each_case(|case, data, name| {
        let by_groups =
            Report::new(data, Selection { compare: Some(Compare::RaterGroups), ..Selection::default() }).unwrap();
        let by_groups = &by_groups.comparison.as_ref().unwrap().differences.get("q").unwrap()[0];
        assert_eq!(by_groups.slices, ["crowd", "experts"]);
        let turned = by_groups.scores.iter().map(|(system, figures)| {
            let figures: crate::report::measure::Figures =
                figures.iter().map(|(measure, figure)| (*measure, figure.negated())).collect();
            (system.to_owned(), json!(figures))
        });
        let by_tag = &json!(report(data))["comparison"]["differences"]["q"][0]["scores"];
        meet(by_tag, &case["expected"]["adversarial_less_regular"], name)
            + meet(&Value::Object(turned.collect()), &case["expected"]["experts_less_crowd"], name)
    });
    assert_eq!(compared, 212);
}

#[test]
fn the_one_way_icc_meets_the_reference() {
    let compared = each_case(|case, data, name| {
        let mut ours = json!(report(data))["questions"]["q"]["agreement"].clone();
        ours["icc_k0"] = ours["icc_k0"]["value"].clone();
        case["expected"].get("agreement").map_or(0, |expected| meet(&ours, expected, name))
    });
    assert_eq!(compared, 7);
}

#[test]
fn the_gate_gives_the_reference_verdicts() {
    let compared = each_case(|case, data, name| {
        let measure = if case["kind"] == "scale" { "mean" } else { "win_rate" };
        let pairs = case["expected"]["humans"]["differences"].as_array().unwrap();
        for pair in pairs {
            let [candidate, baseline] = [0, 1].map(|side| pair["systems"][side].as_str().unwrap().to_owned());
            let margin = case["margins"][measure].as_f64().unwrap();
            let request =
                GateRequest { candidate, baseline, margin, other_raters: false, selection: Selection::default() };
            let gate = json!(Gate::new(data, request).unwrap());
            assert_eq!(gate["verdict"], pair[measure]["verdict"], "{name} {}", pair["systems"]);
            meet(&gate["differences"][measure], &pair[measure], name);
        }
        pairs.len()
    });
    assert_eq!(compared, 42);
}

#[test]
fn assisted_scores_meet_the_reference() {
    let compared = each_case(|case, data, name| {
        let mut expected = case["expected"]["assisted"].clone();
        if let Some(pairs) = expected.get_mut("differences").and_then(Value::as_array_mut) {
            pairs.retain(|pair| pair["systems"][0].as_str() < pair["systems"][1].as_str());
        }
        let question = &json!(report(data))["questions"]["q"];
        let is_late = question["warnings"].as_array().unwrap().contains(&json!("late_system"));
        assert_eq!(is_late, name == "whole_dialogues", "{name}");
        meet(&question["assisted"], &expected, name)
    });
    assert_eq!(compared, 333);
}

fn planned(design: &Value, assumed: &Assumptions) -> Value {
    let number = |key: &str| design[key].as_f64().unwrap();
    let shares = design["ratings_per_item"].as_object().unwrap().iter();
    let design = Design {
        systems: number("systems"),
        dialogues: number("dialogues"),
        judged_dialogues: number("judged_dialogues"),
        human_sample: number("human_sample"),
        items_a_dialogue: number("items_a_dialogue"),
        ratings_per_item: shares.map(|(k, share)| (k.parse().unwrap(), share.as_f64().unwrap())).collect(),
    };
    let written = |precision: Result<Precision, Reason>| match precision {
        Ok(Precision { half_width, detectable }) => json!({"half_width": half_width, "detectable": detectable}),
        Err(reason) => json!({"reason": reason}),
    };
    match assumed.slope {
        Some(_) => json!({"elo": written(design.elo(assumed)), "win_rate": written(design.win_rate(assumed))}),
        None => json!({"mean": written(design.mean(assumed))}),
    }
}

#[test]
fn pilots_and_plans_meet_the_reference() {
    let from_pilots = each_case(|case, data, name| {
        let assumed = pilot::assumptions(data, 0).unwrap();
        let plan = &case["expected"]["plan_from_pilot"];
        meet(&json!(assumed), &case["expected"]["pilot"], name)
            + meet(&planned(&plan["design"], &assumed), &plan["expected"], name)
    });
    let reference: Value = serde_json::from_str(REFERENCE).unwrap();
    let from_numbers = reference["plans"].as_array().unwrap().iter().map(|plan| {
        let number = |key: &str| plan["assumptions"][key].as_f64();
        let assumed = Assumptions {
            variance: number("variance").unwrap(),
            rater_correlation: number("rater_correlation").unwrap(),
            dialogue_correlation: number("dialogue_correlation").unwrap(),
            judge_r2: number("judge_r2").unwrap(),
            slope: number("slope"),
        };
        meet(&planned(&plan["design"], &assumed), &plan["expected"], "plan")
    });
    assert_eq!([from_pilots, from_numbers.sum()], [33, 14]);
}
