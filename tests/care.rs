//! Looking after raters: warnings, topics, support, breaks, flags, corrections and their language.

use reqwest::Method;
use serde_json::json;

use crate::support::{App, HIDDEN, RATE, dialogue, heart_answers};

const CORRECT: &str = "/studies/pilot/correct";

#[tokio::test]
async fn a_topic_that_is_opted_out_of_is_never_served_and_is_counted_in_the_report() {
    let settings = format!(
        "content_warning = \"Some deal with loss.\"\nsupport = \"Ring the helpline.\"\n\
         topics = [{{ label = \"Grief\", tag = \"{HIDDEN}\", value = \"{HIDDEN}-grief\" }}]"
    );
    let on_grief = |n| {
        let mut dialogue = dialogue(n);
        dialogue["tags"][HIDDEN] = json!(format!("{HIDDEN}-grief"));
        dialogue
    };
    let app = App::with_open(&settings, (0..2).map(dialogue).chain((10..30).map(on_grief))).await;
    let (rater, _) = app.rater("r1").await;
    let instructions = rater.get("/studies/pilot/instructions").await.says("Some deal with loss.").says("Grief");
    rater.submit(&instructions, "next", &[("topic", "0")]).await;
    let met = rater.rate_all().await;
    assert!(met.len() == 2 && met.iter().all(|(n, _)| *n < 2), "{met:?}");
    assert_eq!(app.pilot_report()["coverage"]["opt_outs"], json!({"Grief": 1}));
    assert!(!rater.received().contains(HIDDEN));
    for page in ["rate", "instructions", "consent", "correct"] {
        assert!(rater.get(&format!("/studies/pilot/{page}")).await.texts("#support")[0].contains("Ring the helpline."));
    }
}

#[tokio::test]
async fn a_break_is_suggested_once_after_a_long_sitting() {
    let app = App::with_open("break_minutes = 3", (0..4).map(dialogue)).await;
    let (rater, mut page) = app.rater("r1").await;
    let mut reminded = Vec::new();
    for _ in 0..3 {
        app.sql("update assignment set leased_at = now() - interval '100 seconds' where state = 'leased'").await;
        page = rater.rate(&page).await;
        reminded.push(page.text().contains("moment for a break"));
    }
    assert_eq!(reminded, [false, true, false]);
}

#[tokio::test]
async fn flags_reach_a_queue_where_the_item_is_kept_or_retired() {
    let app = App::with_pilot(3, 2).await;
    let admin = app.user("root", "admin").await;
    let (rater, first) = app.rater("r1").await;
    let flag = [("flag", "reveals_author"), ("flag_note", "It says <so>.")];
    let second = rater.submit(&first, "next", &[&heart_answers("first")[..], &flag].concat()).await;
    rater
        .post("/studies/pilot/skip", &[("assignment", &second.assignment()), ("flag", "unsafe")])
        .await
        .at_step("item");
    admin.get("/studies/pilot").await.says("Raters have flagged 2 items");

    let queue = admin.get("/studies/pilot/quality/flags").await.says("It says <so>.").says("A reply is unsafe");
    admin.submit(&queue, "flagged-1", &[("ruling", "keep")]).await.expect(200);
    admin.submit(&queue, "flagged-2", &[("ruling", "retire")]).await.says("No flagged item is waiting");
    let met = app.rater("r2").await.0.rate_all().await;
    assert!(met.len() == 2 && met.iter().all(|(n, _)| *n != second.warm().0), "{met:?}");

    rater.post("/studies/pilot/consent/withdraw", &[("data", "erase")]).await;
    assert_eq!(app.tables_holding("It says").await, [""; 0]);
}

#[tokio::test]
async fn only_the_last_rating_can_be_corrected_and_its_earlier_version_is_kept_but_not_counted() {
    let app = App::with_pilot(3, 1).await;
    let (rater, first) = app.rater("r1").await;
    rater.get(CORRECT).await.expect(422);
    let next = rater.rate_because(&first, "At first").await;
    let form = rater.get(CORRECT).await;
    assert_eq!(
        (form.warm(), form.attributes("[name='q.overall'][checked]", "value").concat().as_str()),
        (first.warm(), first.warm().1)
    );
    for _ in 0..2 {
        assert_eq!(rater.rate_wrongly(&form).await.says("correction is saved").assignment(), next.assignment());
    }
    assert_eq!((app.count("rating").await, app.count("counted_rating where version = 2").await), (2, 1));
    let scores = &app.pilot_report()["questions"]["overall"]["scores"]["humans"];
    assert_eq!(scores[format!("{HIDDEN}-cold-system")]["win_rate"]["value"], 1.0);

    rater.rate(&next).await;
    rater.rate(&form).await.expect(422).says("Only your last rating");
    let form = rater.get(CORRECT).await.expect(200);
    app.run("study close pilot");
    rater.rate_wrongly(&form).await.expect(422);
}

#[tokio::test]
async fn markdown_is_for_both_replies_alike_and_holds_no_markup_of_theirs() {
    let replies =
        ["x", "y"].map(|system| json!({"system": system, "text": "**Bold** <i>x</i> ![](https://example.org/a.png)"}));
    let app =
        App::with_open("markdown = true", [json!({"id": "d", "turns": dialogue(0)["turns"], "replies": replies})])
            .await;
    let (_, item) = app.rater("r1").await;
    assert_eq!(item.texts("[data-side] :is(strong, i, img)"), ["Bold", "Bold"]);
}

#[tokio::test]
async fn a_raters_pages_and_errors_follow_their_browser_or_their_choice() {
    let app = App::with_pilot(1, 1).await;
    let rater = app.enrolled("r1").await;
    let asked = rater.send(rater.request(Method::GET, RATE).header("accept-language", "zh-CN,zh;q=0.9")).await;
    assert_eq!(asked.attributes("html", "lang"), ["zh-CN"]);

    let consent = rater.submit(&rater.get(RATE).await, "language", &[("language", "zh-CN")]).await.at_step("consent");
    assert!(consent.texts("header")[0].contains("模型"));
    let refused = rater.submit(&consent, "next", &[]).await.expect(422);
    let lost = rater.get("/nowhere").await.expect(404);
    for message in [refused.texts("[role=alert]").concat(), lost.text()] {
        assert!(!message.is_empty() && !message.contains(|c: char| c.is_ascii_alphabetic()), "{message}");
    }
    let item = rater.begin(&["take_part"]).await;
    rater.rate(&item).await;
    rater.get("/studies/pilot/consent").await;
    assert!(!rater.received().contains("Unknown localization"));
}

#[tokio::test]
async fn a_mistyped_topic_is_pointed_out_and_its_opt_outs_survive_the_correction() {
    let topic = |value: &str| format!("topics = [{{ label = 'Grief', tag = '{HIDDEN}', value = '{value}' }}]");
    let app = App::with_open(&topic("mistyped"), (0..2).map(dialogue)).await;
    app.user("root", "admin").await.get("/studies/pilot").await.says("No dialogue has the tag and value of Grief");
    let (rater, _) = app.rater("r1").await;
    rater.submit(&rater.get("/studies/pilot/instructions").await, "next", &[("topic", "0")]).await.at_step("item");
    app.pilot_file(&topic(&format!("{HIDDEN}-tag")));
    app.run("study update pilot.toml");
    rater.submit(&rater.get(RATE).await.at_step("instructions"), "next", &[]).await.at_step("done");
}

#[tokio::test]
async fn a_retired_dialogue_gains_no_live_item_and_stays_out_of_a_release() {
    let app = App::with_open("shareable = true", [dialogue(0)]).await;
    let (rater, item) = app.rater("r1").await;
    rater.rate(&item).await;
    let again = [
        &heart_answers(if item.warm().1 == "first" { "second" } else { "first" })[..],
        &[("flag_note", "A real name")],
    ]
    .concat();
    rater.submit(&item, "next", &again).await.says("those answers stand");
    let admin = app.user("root", "admin").await;
    let queue = admin.get("/studies/pilot/quality/flags").await.says("Something else").says("A real name");
    admin.submit(&queue, "flagged-1", &[("ruling", "retire_dialogue")]).await.expect(200);

    app.import_items([
        json!({"id": dialogue(0)["id"], "turns": dialogue(0)["turns"], "replies": [{"system": "z", "text": "new"}]}),
    ]);
    assert_eq!((app.count("item").await, app.count("item where retired_at is null").await), (3, 0));
    assert!(app.export("release").values().all(|file| !String::from_utf8_lossy(file).contains("Trouble 0")));
}

#[tokio::test]
async fn a_release_holds_no_words_that_were_corrected_away() {
    let app = App::with_open("shareable = true", [dialogue(0)]).await;
    let rater = app.enrolled("r1").await;
    rater.rate_because(&rater.begin(&["take_part", "release", "quote"]).await, "regretted").await;
    rater.rate_because(&rater.get(CORRECT).await, "considered").await;
    let release: String = app.export("release").values().map(|file| String::from_utf8_lossy(file)).collect();
    assert!(release.contains("considered") && !release.contains("regretted"));
}
