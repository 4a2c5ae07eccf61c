//! Choices on the rating page, in the builder, in check items and for judges.

use serde_json::json;

use super::{alone, answers, with_emotions, with_study};
use crate::judges::stand_in::{StandIn, says};
use crate::support::{RATE, dialogue};

#[tokio::test]
async fn a_dialogue_alone_is_rated_corrected_copied_and_purged() {
    let app = with_emotions(1).await;
    app.run("study open pilot");
    let (rater, page) = app.rater("r1").await;
    assert!(page.texts("[data-side]").is_empty() && page.attributes("[name='q.emotions']", "value").len() == 29);
    rater.submit(&page, "next", &[]).await.expect(422).says("Please answer this");
    rater.submit(&page, "next", &[("q.emotions", "none"), ("q.emotions", "joy")]).await.expect(422).says("not both");
    rater.submit(&page, "next", &[("q.emotions", "glee")]).await.expect(422).says("not one of the options");
    rater.submit(&page, "next", &[("q.emotions", "joy"), ("q.emotions", "fear")]).await.at_step("done");
    let correction = rater.get("/studies/pilot/correct").await;
    assert_eq!(correction.attributes("[name='q.emotions'][checked]", "value"), ["fear", "joy"]);
    assert_eq!(answers(&app, "ratings.csv"), ["d0 fear;joy"]);

    let admin = app.user("root", "admin").await;
    for page in [
        "",
        "/report",
        "/report/items",
        "/report?section=options",
        "/quality",
        "/dialogues",
        "/dialogues/1",
        "/systems",
        "/blinding",
        "/models",
        "/paper",
        "/reasons",
    ] {
        admin.get(&format!("/studies/pilot{page}")).await.expect(200);
    }
    admin.submit(&admin.get("/studies/pilot/settings").await, "next", &[]).await.expect(200);
    admin.submit(&admin.get("/studies/pilot/settings/copy").await, "next", &[]).await.expect(200);
    assert_eq!(app.count("item where reply_a is null and retired_at is null").await, 2);
    app.run("study purge pilot d0 --yes");
    assert_eq!(app.count("item where retired_at is null").await, 0);
    assert!(app.tables_holding("Trouble 0").await.is_empty());
}

#[tokio::test]
async fn purging_a_reply_that_nobody_rates_leaves_its_dialogues_item() {
    let app = with_study("preset = 'emotions'").await;
    let mut dialogue = alone(0);
    dialogue["replies"] = json!([{"system": "human", "text": "I hear you"}]);
    app.import_items([dialogue]);
    app.run("study purge pilot d0 --reply human --yes");
    assert_eq!(app.count("item where retired_at is null and not purged").await, 1);
}

#[tokio::test]
async fn a_gold_set_gives_credit_for_the_options_in_common() {
    let app = with_study("preset = 'emotions'\nqualification_pass_mark = 0.5").await;
    let mut check = alone(9);
    check["pairs"] = json!([{"role": "qualification", "expected": {"emotions": "fear;grief;anger"}}]);
    app.import_items([alone(0), check]);
    app.run("study open pilot");
    let (rater, page) = app.rater("r1").await;
    rater
        .submit(&page, "next", &[("q.emotions", "grief"), ("q.emotions", "fear"), ("q.emotions", "joy")])
        .await
        .says("Trouble 0");
    assert_eq!(app.count("rating where correct = 0.5").await, 1);
}

#[tokio::test]
async fn the_builder_adds_a_choice_and_a_study_of_pairs_stays_one_without_its_preference() {
    let app = with_study("preset = 'preference'").await;
    app.import_items([dialogue(0)]);
    let admin = app.user("root", "admin").await;
    let page = admin.get("/studies/pilot/questions").await;
    let mut fields = vec![("action", "save"), ("id", "how"), ("prompt", "How do they differ?"), ("options", "In tone")];
    admin.submit(&page, "add-choice", &fields).await.expect(422).says("2 to 60");
    fields[3].1 = "In tone\r\n\r\nlength | In length | Words, or <b>lines</b>";
    let page = admin.submit(&page, "add-choice", &fields).await.expect(200);
    admin.submit(&page, "edit-overall", &[("action", "remove")]).await.expect(200);
    admin.submit(&admin.get("/studies/pilot/settings").await, "next", &[]).await.expect(200);

    app.run("study open pilot");
    let (rater, page) = app.rater("r1").await;
    assert_eq!(page.attributes("input[type=radio][name='q.how']", "value"), ["in_tone", "length"]);
    assert_eq!(
        (page.texts("[data-side]").len(), page.texts(".choices small")),
        (2, vec!["Words, or <b>lines</b>".into()])
    );
    rater.submit(&page, "next", &[("q.how", "in_tone"), ("q.how", "length")]).await.expect(422);
    rater.submit(&rater.get(RATE).await, "next", &[("q.how", "length")]).await.at_step("done");
    assert_eq!(app.pilot_report()["questions"]["how"]["answers"], json!({"in_tone": 0, "length": 1}));
}

#[tokio::test]
async fn a_judge_labels_a_dialogue_alone_and_a_word_that_is_no_option_is_unparsed() {
    let app = with_emotions(3).await;
    let server = StandIn::start(|asked| {
        let labels = [json!(["joy", "Fear"]), json!([]), json!(["glee"])];
        let n = (0..3).find(|n| asked.prompt().contains(&format!("Trouble {n}"))).unwrap();
        says(json!({"reasoning": "…", "verdict": {"emotions": labels[n]}}))
    });
    app.file("models.toml", server.entry("judge-x", ""));
    app.run("judge run pilot models.toml");
    assert_eq!(answers(&app, "verdicts.csv"), ["d0 fear;joy", "d1 none", "d2 unparsed"]);
    assert!(server.asked().iter().all(|asked| asked.prompt().contains("\"remorse\" = Remorse")));
}

#[tokio::test]
async fn a_judges_two_orders_are_half_a_vote_each_on_one_option() {
    let choice = "[[questions]]\nid = 'how'\nkind = 'choice'\nprompt = '?'\noptions = [{id = 'x', label = 'X'}, {id = 'y', label = 'Y'}, {id = 'z', label = 'Z'}]";
    let app = with_study(&format!("pairing = 'all'\n{choice}")).await;
    app.import_items([dialogue(0)]);
    app.file("r.csv", "item,rater,how\nhiddenmark-i0,r1,z\nhiddenmark-i0,r2,z\n");
    app.run("import ratings pilot r.csv --consent-basis test");
    app.file("v.csv", "item,judge,how,shown_first\nhiddenmark-i0,j,x,a\nhiddenmark-i0,j,z,b\n");
    app.run("import verdicts pilot v.csv");
    let judge = &app.pilot_report()["questions"]["how"]["judges"]["j"];
    assert_eq!([&judge["jh_matched"]["value"], &judge["f1_micro"]["value"]], [0.5, 0.5]);
}
