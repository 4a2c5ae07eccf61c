//! Overlap, dialogues for judges alone, and the scores that judges assist.

use super::{answered_by, three_systems};
use crate::support::{App, RATE, dialogue};

#[tokio::test]
async fn each_item_gets_exactly_its_own_number_of_ratings() {
    let app = App::with_draft("overlap_share = 0.2").await;
    assert!(app.import_items((0..10).map(dialogue)).contains("14 ratings"));
    app.run("study open pilot");
    let mut done = Vec::new();
    for name in ["r1", "r2", "r3", "r4"] {
        done.push(app.rater(name).await.0.rate_all().await.len());
    }
    assert_eq!(done, [10, 2, 2, 0]);
    assert!(app.run("study progress pilot").contains("14 of 14\nItems     10 of 10 complete, 0 over"));
    let coverage = &app.pilot_report()["coverage"]["all"];
    assert_eq!([&coverage["under_k"], &coverage["over_k"]], [0, 0]);
    assert!(
        app.run("report pilot").replace('\n', " ").contains("3 ratings for a random 20% of items and one for the rest")
    );

    app.pilot_file("overlap_share = 0.5");
    app.run("study update pilot.toml");
    assert!(app.run("study progress pilot").contains("14 of 20\nItems     7 of 10 complete, 0 over"));
    let (late, _) = app.rater("r5").await;
    assert_eq!(late.rate_all().await.len(), 3);
    late.get(RATE).await.at_step("done");
    app.pilot_file("");
    app.run("study update pilot.toml");
    assert!(app.run("study progress pilot").contains("17 of 30"));
}

#[tokio::test]
async fn the_overlap_keeps_its_share_when_items_come_one_at_a_time() {
    let app = App::with_draft("overlap_share = 0.25").await;
    (0..8).for_each(|n| drop(app.import_items([dialogue(n)])));
    assert_eq!([app.count("slots where open = 3").await, app.count("slots where open = 1").await], [2, 6]);
}

#[tokio::test]
async fn people_rate_their_share_of_dialogues_and_a_late_system_stays_within_those() {
    let app = App::with_draft("human_dialogues = 0.5\nhuman_sample = 2").await;
    app.import_items(three_systems(0..40));
    let rated = "(select distinct dialogue_id from item where not judges_only) d";
    assert_eq!([app.count(rated).await, app.count("slots").await], [20, 40]);
    assert_eq!(app.count("item where abs(chance - 1 / 3.0) < 1e-9").await, 120);

    app.import_items((0..40).map(|n| answered_by(&["late"], n)));
    assert_eq!(app.count("item where batch = 2 and chance = 0 and judges_only").await, 120);
    app.run("study sample pilot");
    assert_eq!(app.count(rated).await, 20);
    assert!(app.count("item where batch = 2 and not judges_only").await >= 20);
    assert_eq!(app.count("item where batch = 2 and chance = 0").await, 0);
    assert!(app.run("study sample pilot").contains("nothing to draw"));
}

#[tokio::test]
async fn assisted_scores_need_a_random_sample_and_come_back_from_the_bundle() {
    let app = App::with_draft("human_dialogues = 0.5\noverlap_share = 0.5").await;
    app.import_items(three_systems(0..60));
    app.answer_everything("").await;
    let admin = app.user("root", "admin").await;
    let systems = async || admin.get("/studies/pilot/report?section=systems").await;
    assert_eq!(app.pilot_report()["questions"]["overall"]["assisted"]["reason"], "sample_not_random");
    systems().await.says("not known to be a random sample").says("--random-sample");

    app.run("import undo pilot 3");
    app.run("import ratings pilot r.csv --consent-basis test --random-sample");
    let report = app.pilot_report();
    let assisted = &report["questions"]["overall"]["assisted"];
    assert!(assisted["scores"]["xx"]["elo"]["gain"].as_f64().unwrap() > 1.2, "{assisted}");
    systems().await.says("Raters alone").says("Judge-assisted").says("times those given");

    let again = App::start().await;
    let bundle = app.export("analysis");
    assert!(String::from_utf8_lossy(&bundle["README.md"]).contains("--random-sample"));
    ["study.toml", "items.jsonl", "ratings.csv", "verdicts.csv"]
        .iter()
        .for_each(|name| again.file(name, &bundle[*name]));
    again.run("study create study.toml");
    again.run("import items pilot items.jsonl");
    again.run("import verdicts pilot verdicts.csv");
    again.run("import ratings pilot ratings.csv --consent-basis test --random-sample");
    let second = again.pilot_report();
    assert_eq!([&second["questions"]["overall"]["assisted"], &second["coverage"]], [assisted, &report["coverage"]]);
}
