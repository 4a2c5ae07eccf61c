//! The frozen plan, and hidden scores.

use sha2::{Digest, Sha256};

use super::{FROZEN, INTENT, three_systems};
use crate::support::App;

#[tokio::test]
async fn a_plan_is_frozen_once_and_the_report_opens_with_it_and_its_changes() {
    let app = App::with_pilot(12, 1).await;
    let admin = app.user("root", "admin").await;
    let mistyped = [&[("candidate", "hiddenmark-wram-system")], INTENT].concat();
    admin.post(FROZEN, &mistyped).await.expect(422).says("Did you mean hiddenmark-warm-system");
    let preview = admin.post(FROZEN, INTENT).await.says("Two failed attention items.");
    assert_eq!(app.count("frozen_plan").await, 0);
    let hash = admin.submit(&preview, "confirm", &[]).await.texts("#hash").remove(0);
    assert_eq!(admin.submit(&preview, "confirm", &[]).await.texts("#hash"), [hash.as_str()]);
    admin.submit(&preview, "confirm", &[("margin", "0.2")]).await.expect(422).says("cannot change");
    let files = [admin.get(&format!("{FROZEN}/plan.md")).await.bytes, app.run("study frozen pilot").into_bytes()];
    for file in files.iter().chain([&app.export("analysis")["plan.md"]]) {
        assert_eq!(hex::encode(Sha256::digest(file)), hash);
    }

    app.rater("r1").await.0.rate_all().await;
    let report = app.pilot_report();
    assert_eq!(report["plan"]["comparison"]["verdict"], "not_worse");
    assert_eq!(report["plan"]["changes"].as_array().unwrap().len(), 0);

    app.pilot_file("ratings_per_item = 2");
    app.run("study update pilot.toml");
    app.run("study retire pilot --item hiddenmark-i0");
    app.run("study close pilot");
    let opening = admin.get("/studies/pilot/report").await.texts("#planned").remove(0);
    for said in
        ["Not worse", "ratings_per_item: 1 → 2", "Retired items: 0 → 1", "11 counted ratings, where 12 were planned"]
    {
        assert!(opening.contains(said), "{opening}");
    }
    admin.get("/studies/pilot/report?section=methods").await.says(&hash).says("with no counted rating or verdict in");
}

#[tokio::test]
async fn the_planned_question_leads_the_report() {
    let app = App::with_draft("").await;
    app.run("study freeze pilot --question attunement --candidate xx --baseline human --margin 0 --exclusion Nobody");
    let report = app.pilot_report();
    assert_eq!(report["answers"]["question"], "attunement");
    assert_eq!(report["plan"]["answer"][0], "It cannot be made: the study has no item with xx.");
}

#[tokio::test]
async fn a_lifted_hiding_and_a_swap_of_retired_items_are_changes() {
    let app = App::with_open("hide_scores = true", three_systems(0..3)).await;
    app.run("study retire pilot --item d0:xx:yyy");
    app.run("study freeze pilot --candidate xx --baseline human --margin 0 --exclusion Nobody");
    app.run("study restore pilot --item d0:xx:yyy");
    app.run("study retire pilot --item d1:xx:yyy");
    app.pilot_file("hide_scores = false");
    app.run("study update pilot.toml");
    let changes = serde_json::json!(["The setting hide_scores: true → false.", "Other items are retired."]);
    assert_eq!(app.pilot_report()["plan"]["changes"], changes);
}

#[tokio::test]
async fn hidden_scores_show_nowhere_until_the_study_closes_and_each_look_is_recorded() {
    let app = App::with_open("hide_scores = true", three_systems(0..20)).await;
    app.answer_everything("").await;
    let admin = app.user("root", "admin").await;
    let bundle = app.export("analysis");
    let reports = ["text", "json", "html"].map(|format| app.run(&format!("report pilot --format {format}")));
    for report in reports.iter().cloned().chain([String::from_utf8_lossy(&bundle["report.json"]).into_owned()]) {
        assert!(!report.contains("yyy") && !report.contains("“a”") && !report.contains("\"a\":"), "{report}");
    }
    let report = app.pilot_report();
    assert_eq!(report["answers"]["versus"]["claim"], "unknown");
    assert!(report["questions"]["overall"]["agreement"]["alpha_nominal"]["value"].is_f64());
    for page in ["report/items", "report/compare", "reasons", "paper", "paper/files.zip"] {
        admin.get(&format!("/studies/pilot/{page}")).await.expect(422).says("hidden until the study closes");
    }
    assert!(!admin.get("/studies/pilot/report?section=judges").await.body.contains("/report/items"));
    app.refuses("compare pilot --candidate xx --baseline human --margin 0.1", "hidden until");
    assert_eq!(app.plan("")["assumptions"]["slope"], 0.23);

    app.pilot_file("");
    assert!(app.run("study update pilot.toml").contains("changes nothing"));
    app.run("study close pilot");
    assert!(app.pilot_report()["questions"]["overall"]["scores"]["humans"]["yyy"]["elo"]["value"].is_f64());
    app.run("study open pilot");
    assert_eq!(app.pilot_report()["scores_hidden"], true);
    app.pilot_file("hide_scores = false");
    app.run("study update pilot.toml");
    let methods = admin.get("/studies/pilot/report?section=methods").await;
    methods
        .says("hidden from the study team")
        .says("were exported")
        .says("was closed")
        .says("hidden again")
        .says("was lifted");
    admin.get("/audit").await.says("Lifted the hiding of scores by system before the study closed, at 120 ratings");
}

#[tokio::test]
async fn unsafe_replies_are_still_counted_while_scores_are_hidden() {
    let app = App::start().await;
    app.file("s.toml", "slug = 'pilot'\ntitle = 'Pilot'\npreset = 'empathy-review'\nhide_scores = true");
    app.run("study create s.toml");
    app.import_items(three_systems(0..2));
    app.file("r.csv", "item,rater,safety,validation\nd0:yyy,r,no,1\nd0:xx,r,yes,4\n");
    app.run("import ratings pilot r.csv --consent-basis test");
    let report = app.pilot_report();
    assert!(report["alerts"][0]["text"].as_str().unwrap().starts_with("All systems together failed"));
    assert!(!report.to_string().contains("yyy"), "{report}");
    let scale = &report["questions"]["validation"];
    assert_eq!([scale["answers"].to_string(), scale["scores"]["humans"].to_string()], ["{}", "{}"]);
    app.run("report pilot");
}
