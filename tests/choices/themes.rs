//! Planted themes and profiles come back from the report.

use serde_json::json;

use super::with_study;
use crate::support::App;

pub const MODEL: &str = "通义_x&y 50%\\z";

/// Sixty dialogues, every third adversarial, with a human's reply against a model's and three raters. The human wins every
/// other one. Behind those wins are, most often first, `reframes`, `tone` and `natural`, but `tone` first on adversarial
/// turns. Behind the model's are `validates` and `practical`. One judge ticks what a rater does, and one always the same.
pub async fn planted() -> App {
    let app = with_study("preset = 'heart-reasons'").await;
    app.import_items((0..60).map(|n| {
        let mut replies = [json!({"system": "human", "text": format!("warm {n}")}), json!({"system": MODEL, "text": format!("cold words {n}")})];
        replies.rotate_left(usize::from(n % 4 < 2));
        json!({
            "id": format!("d{n}"), "source": "Synthetic #1", "tags": {"turn_type": if n % 3 == 0 { "adversarial" } else { "regular" }},
            "turns": [{"role": "seeker", "text": format!("Trouble {n}")}], "replies": replies,
            "pairs": [{"id": format!("i{n}"), "a": replies[0]["system"], "b": replies[1]["system"]}],
        })
    }));
    let answer = |n: usize, by: usize| {
        let draw = (n / 2 * 7 + by * 3) % 10;
        let shares: &[(&str, usize)] = match (n % 2, n % 3) {
            (0, 0) => &[("tone", 9), ("reframes", 6), ("natural", 2)],
            (0, _) => &[("reframes", 9), ("tone", 3), ("natural", 2)],
            _ => &[("validates", 8), ("practical", 4)],
        };
        let ticked = Vec::from_iter(shares.iter().filter(|(_, tenths)| draw < *tenths).map(|(id, _)| *id)).join(";");
        let winner = if n.is_multiple_of(2) == (n % 4 < 2) { "b" } else { "a" };
        format!("{winner},{}", if ticked.is_empty() { "none" } else { &ticked })
    };
    let ratings = (0..180).map(|n| format!("i{},r{},{},secret reason {n}\n", n / 3, n % 3, answer(n / 3, n % 3)));
    app.file("r.csv", format!("item,rater,overall,themes,rationale\n{}", String::from_iter(ratings)));
    app.run("import ratings pilot r.csv --consent-basis test");
    let verdicts = (0..60).map(|n| format!("i{n},alike_1,{}\ni{n},stuck,a,validates\n", answer(n, 0)));
    app.file("v.csv", format!("item,judge,overall,themes\n{}", String::from_iter(verdicts)));
    app.run("import verdicts pilot v.csv");
    app
}

#[tokio::test]
async fn planted_themes_come_back_in_their_order() {
    let app = planted().await;
    let page = app.user("root", "admin").await.get("/studies/pilot/report?section=options").await;
    let order = |caption: &str| {
        let table = page
            .body
            .split("<table>")
            .skip(1)
            .find(|table| table.split("</caption>").next().unwrap().contains(caption))
            .unwrap();
        Vec::from_iter(table.split("<td>").skip(1).take(3).map(|row| row.split('<').next().unwrap().to_owned()))
    };
    assert_eq!(
        order("humans and models, by the raters"),
        ["Offers another view", "Follows a shift of tone", "Sounds like a person"]
    );
    assert_eq!(
        order("where turn_type is adversarial"),
        ["Follows a shift of tone", "Offers another view", "Sounds like a person"]
    );
    page.says("Behind model wins (90 answers), it was “Names the feeling” (80.0%) and “Gives a useful step” (40.0%).");

    let report = app.pilot_report();
    let themes = &report["questions"]["themes"];
    assert_eq!(themes["options"]["validates"]["share"]["humans"]["human"]["value"], 0.0);
    assert!(themes["options"]["reframes"]["human_vs_model"]["humans"]["difference"]["ci95"][0].as_f64().unwrap() > 0.5);
    let beyond_chance = |judge: &str| {
        let value = |key: &str| themes["judges"][judge][key]["value"].as_f64().unwrap();
        value("overlap_agreed") - value("overlap_agreed_chance")
    };
    assert!(beyond_chance("alike_1") > 0.2 && beyond_chance("stuck").abs() < 1e-9);
    assert!(report["questions"]["attunement"]["judges_only"].as_bool().unwrap());
}

#[tokio::test]
async fn a_profile_has_each_systems_strategies_and_variety() {
    let app = with_study("preset = 'strategies'").await;
    let replies = json!([{"system": "human", "text": "warm"}, {"system": "x", "text": "cold"}]);
    app.import_items(
        (0..12)
            .map(|n| json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": "Hm"}], "replies": replies})),
    );
    let rows =
        (0..12).map(|n| format!("d{n}:human,r,{}\nd{n}:x,r,suggests\n", ["asks;validates", "reframes;informs"][n % 2]));
    app.file("r.csv", format!("item,rater,answer\n{}", String::from_iter(rows)));
    app.run("import ratings pilot r.csv --consent-basis test");
    let report = app.pilot_report();
    let question = &report["questions"]["strategies"];
    let profile = |system: &str| {
        ["options_chosen", "variety"].map(|key| question["profiles"]["humans"][system][key]["value"].as_f64().unwrap())
    };
    assert_eq!([profile("human"), profile("x")], [[2.0, 4.0], [1.0, 1.0]]);
    assert_eq!(question["options"]["asks"]["human_vs_model"]["humans"]["difference"]["value"], 0.5);
    assert_eq!([&report["answers"]["systems"]["claim"], &report["answers"]["versus"]["claim"]], ["unknown"; 2]);
    app.refuses("compare pilot --candidate x --baseline human --margin 0.1", "does not say which reply is better");
}
