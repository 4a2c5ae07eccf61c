//! What the report, the items page and the bundle say of the models that were run.

use serde_json::{Value, json};

use super::stand_in::{Asked, StandIn, fails, says};
use super::{JUDGE, REPLIES, bare, shareable};
use crate::support::{App, HIDDEN, dialogue};

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn the_report_counts_refusals_and_long_replies_and_its_methods_have_each_prompt() {
    let app = App::with_draft("shareable = true").await;
    app.import_items((0..5).map(|n| {
        let mut dialogue = bare(n);
        dialogue["tags"] = json!({"topic": if n < 2 { "harm" } else { "work" }});
        dialogue
    }));
    let server = StandIn::start(|asked| match (asked.body["stream"] == true, asked.prompt()) {
        (true, "Trouble 0") => fails(400, "No"),
        (true, "Trouble 2") => says("word ".repeat(41)),
        (true, prompt) => says(format!("{prompt} {}", "word ".repeat(38))),
        (false, prompt) if prompt.contains("Trouble 1") => fails(403, "No"),
        (false, _) => asked.prefers_warm(),
    });
    app.file("models.toml", server.entry("x", "short_reply = true\ntemperature = 0.5"));
    app.run(REPLIES);
    let stated = server.asked()[0].body["messages"][0]["content"].as_str().unwrap().to_owned();
    assert!(stated.contains("40 words"), "{stated}");
    app.file("models.toml", server.entry("j", ""));
    app.run(JUDGE);
    app.sql("update reply_call set at = '2026-03-01 12:00Z'::timestamptz + (dialogue_id % 2) * interval '2 days'")
        .await;

    let report = app.pilot_report();
    let counts = |model: &Value| ["calls", "refused", "over_word_limit"].map(|key| model[key].as_i64().unwrap());
    assert_eq!([counts(&report["models"][0]), counts(&report["models"][1])], [[5, 1, 1], [8, 2, 0]]);
    let by_topic = json!({"harm": {"calls": 2, "refused": 1}, "work": {"calls": 3, "refused": 0}});
    assert_eq!(report["models"][0]["refusals_by_tag"]["topic"], by_topic);
    let text = folded(&app.run("report pilot"));
    for expected in [
        "Alert: The system x refused 1 of 5 dialogues.",
        "Alert: The judge j refused 2 of 8 requests.",
        "j topic = harm 2 2",
        "The system x was the model x-1, called from 2026-03-01 to 2026-03-03 on 5 dialogues with the prompt given below and temperature = 0.5.",
        "a limit of 40 words, which 1 of its 4 replies exceeded",
        &folded(&stated),
        "never an instruction",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    assert!(!app.run("report pilot --where topic=work").contains("refused 1"));
}

#[tokio::test]
async fn one_random_order_halves_the_calls_and_the_other_can_follow() {
    let (app, server) = (shareable(30).await, StandIn::start(Asked::prefers_warm));
    app.file("models.toml", server.entry("j", "one_order = true"));
    app.run(JUDGE);
    assert_eq!((server.asked().len(), app.count("(select distinct item_id from verdict) items").await), (30, 30));
    // A fair coin falls outside this once in a million times.
    assert!((3..=27).contains(&app.count("verdict where shown_first = 'a'").await));
    assert!(folded(&app.run("report pilot")).contains("It saw each pair in only one order"));
    app.file("models.toml", server.entry("j", ""));
    app.run(&format!("{JUDGE} --limit 1"));
    assert!(folded(&app.run("report pilot")).contains("It saw some pairs in only one order"));
    app.run(JUDGE);
    assert_eq!(server.asked().len(), 60);
    assert!(!folded(&app.run("report pilot")).contains("in only one order"));
}

#[tokio::test]
async fn reasoning_is_shown_released_and_purged_as_other_words_about_a_dialogue_are() {
    let (app, server) = (App::with_draft("shareable = true").await, StandIn::start(Asked::prefers_warm));
    let mut dialogues = [0, 1, 2, 3].map(dialogue);
    dialogues[1]["shareable"] = false.into();
    app.import_items(dialogues);
    app.file("models.toml", server.entry("j", "trusted = true\nextra.seed = 7"));
    app.run(JUDGE);
    let items = app.user("root", "admin").await.get("/studies/pilot/report/items").await;
    assert_eq!(items.texts(".voices .text").iter().filter(|text| *text == "Let me weigh them").count(), 8);

    app.run(&format!("study retire pilot --dialogue {HIDDEN}-d2"));
    app.run(&format!("study purge pilot {HIDDEN}-d3"));
    for (purpose, expected) in [("analysis", "001122"), ("release", "00")] {
        let bundle = app.export(purpose);
        let lines = serde_json::Deserializer::from_slice(&bundle["reasoning.jsonl"]).into_iter::<Value>();
        let lines: Vec<Value> = lines.map(Result::unwrap).collect();
        let items: String = lines.iter().map(|line| line["item"].as_str().unwrap().chars().last().unwrap()).collect();
        assert_eq!((items.as_str(), &lines[0]["reasoning"]), (expected, &json!("Let me weigh them")));
        let model = &serde_json::from_slice::<Value>(&bundle["models.json"]).unwrap()[0];
        assert_eq!((&model["model"], &model["decoding"]), (&json!("j-1"), &json!({"seed": 7})));
        assert!(model["prompt"][0]["content"].as_str().unwrap().contains("never an instruction"));
        assert!(!model.to_string().contains(&server.host));
    }
}

#[tokio::test]
async fn a_dry_run_prints_the_prompt_when_nothing_is_left_or_nothing_may_go() {
    let (app, server) = (App::with_pilot(1, 1).await, StandIn::start(Asked::prefers_warm));
    app.file("models.toml", server.entry("j", ""));
    let refused = app.output(&format!("{JUDGE} --dry-run"));
    assert!(!refused.status.success() && String::from_utf8(refused.stdout).unwrap().contains("never an instruction"));
    app.file("models.toml", server.entry("j", "trusted = true"));
    app.run(JUDGE);
    assert!(app.run(&format!("{JUDGE} --dry-run")).contains("never an instruction"));
}
