//! The Systems page, and a system that comes after the sample for people was drawn.

use serde_json::Value;

use crate::import::with_systems;
use crate::support::App;

const SYSTEMS: &str = "/studies/pilot/systems";
const SIX: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

async fn items_of(app: &App, system: &str) -> i64 {
    app.count(&format!("item i join slots on item_id = id where '{system}' in (select system from reply where id in (i.reply_a, i.reply_b))")).await
}

#[tokio::test]
async fn a_seventh_system_is_warned_of_and_drawn_as_often_as_the_others() {
    let app = App::with_open("human_sample = 3\nseed = 1", (0..20).map(|n| with_systems(n, &SIX))).await;
    app.items_file((0..20).map(|n| with_systems(n, &["late"])));
    let warning = "People will not rate";
    assert!(String::from_utf8(app.output("import items pilot items.jsonl").stderr).unwrap().contains(warning));
    assert_eq!(app.count("item where batch = 1 and chance = 0.2").await, 300);
    assert_eq!(app.count("item where batch = 2 and chance = 0 and judges_only").await, 120);
    let admin = app.user("root", "admin").await;
    admin.get("/studies/pilot").await.says(warning);
    assert!(
        app.run("study sample pilot --dry-run").starts_with("Would draw 24 more items for people: 72 ratings, about")
    );

    let page = admin.get(SYSTEMS).await.says("72 ratings");
    let after = admin.submit(&page, "draw", &[("action", "draw")]).await.says("Drew 24 more items");
    for system in SIX.into_iter().chain(["late"]) {
        assert_eq!(items_of(&app, system).await, 24, "{system}");
    }
    let as_drawn = "(select from item where batch = 2 group by dialogue_id having abs(max(chance) - avg((not judges_only)::int)) < 1e-9
                     and min(chance) = max(chance) and min(chance) > 0) dialogues";
    assert_eq!(app.count(as_drawn).await, 20);
    assert!(!after.text().contains(warning) && !admin.get("/studies/pilot").await.text().contains(warning));
    admin.submit(&page, "draw", &[("action", "draw")]).await.says("nothing to draw");
}

#[tokio::test]
async fn raising_the_sample_draws_more_and_lowering_it_takes_nothing_away() {
    let app = App::with_open("human_sample = 3\nseed = 1", (0..10).map(|n| with_systems(n, &SIX))).await;
    app.pilot_file("human_sample = 6\nseed = 1");
    assert!(app.run("study update pilot.toml --dry-run").contains("Would draw 30 more items"));
    assert!(app.run("study update pilot.toml").contains("Drew 30 more items for people: 90 ratings"));
    assert_eq!((items_of(&app, "a").await, app.count("item where chance = 0.4").await), (20, 150));
    app.pilot_file("human_sample = 1\nseed = 1");
    app.run("study update pilot.toml");
    assert_eq!(app.count("slots where open = 3").await, 60);
}

#[tokio::test]
async fn batch_and_chance_survive_an_export_and_what_is_not_known_stays_null() {
    let app = App::with_draft("human_sample = 1").await;
    let mut picked = with_systems(1, &["x", "y"]);
    picked["pairs"] = serde_json::json!([{"a": "x", "b": "y", "judges_only": false}]);
    app.import_items([with_systems(0, &["x", "y", "z"]), picked, with_systems(2, &["x", "y"])]);
    app.sql("update item set batch = null, chance = null where name = 'd2:x:y'").await;
    let exported = app.export("analysis").remove("items.jsonl").unwrap();
    let first_pairs: Vec<String> = (serde_json::Deserializer::from_slice(&exported).into_iter::<Value>())
        .map(|line| {
            line.map(|line| format!("{} {:.4}", line["pairs"][0]["batch"], line["pairs"][0]["chance"].to_string()))
                .unwrap()
        })
        .collect();
    assert_eq!(first_pairs, ["1 0.33", "1 null", "null null"]);
    let again = App::with_draft("human_sample = 1").await;
    again.file("items.jsonl", &exported);
    again.run("import items pilot items.jsonl");
    assert_eq!(again.export("analysis")["items.jsonl"], exported);
}

#[tokio::test]
async fn a_system_that_a_full_pairing_leaves_out_is_warned_of() {
    let app = App::with_open("pairing = 'sample:1'", [with_systems(0, &["x", "y"])]).await;
    app.import_items([with_systems(0, &["late"])]);
    app.user("root", "admin").await.get(SYSTEMS).await.says("Nobody will rate late");
}

#[tokio::test]
async fn two_people_change_different_systems_and_neither_undoes_the_other() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["human", "x", "y"])]);
    let admin = app.user("root", "admin").await;
    let page = admin.get(SYSTEMS).await;
    admin.submit(&page, "next", &[("kind:x", "human")]).await.says("are saved");
    admin.submit(&page, "next", &[("family:y", "acme"), ("latency:y", "400")]).await.says("are saved");
    admin.submit(&page, "next", &[("latency:y", "-1")]).await.expect(422);
    let file = app.run("study show pilot");
    assert!(
        file.contains("[systems.x]\nkind = \"human\"")
            && file.contains("[systems.y]\nfamily = \"acme\"\nlatency_ms = 400.0"),
        "{file}"
    );
    assert!(!file.contains("systems.human"));

    let page = admin.get(SYSTEMS).await;
    admin.submit(&page, "next", &[("family:y", "other")]).await.says("are saved");
    admin.submit(&page, "next", &[("latency:y", "500")]).await.says("are saved");
    let clash = admin.submit(&page, "next", &[("latency:y", "600")]).await.expect(422).says("y.latency_ms is now 500");
    admin.submit(&clash, "next", &[]).await.says("are saved");
    assert!(app.run("study show pilot").contains("family = \"other\"\nlatency_ms = 600.0"));
    assert_eq!(super::logged(&app, "Changed systems (`y`)").await, 4);
}
