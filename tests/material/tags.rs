//! Changing tags, and the opt-outs that follow.

use super::{LIST, logged};
use crate::import::with_systems;
use crate::support::{App, HIDDEN, RATE, dialogue};

const GRIEF: &str = "topics = [{ label = 'Grief', tag = 'topic', value = 'grief' }]";

#[tokio::test]
async fn a_tag_takes_a_dialogue_from_a_rater_who_opted_out_and_its_removal_gives_it_back() {
    let app = App::with_open(GRIEF, [dialogue(0)]).await;
    let rater = app.enrolled("r1").await;
    let instructions = rater.submit(&rater.get(RATE).await, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    let topic = &instructions.attributes("#next [type=checkbox]", "name")[0];
    rater.submit(&instructions, "next", &[(topic, "0")]).await.at_step("item");

    app.file("tags.csv", format!("Dialogue;Topic\n{HIDDEN}-d0;Grief\n"));
    app.run("study tag pilot tags.csv");
    rater.get(RATE).await.at_step("done");
    let admin = app.user("root", "admin").await;
    let removal = [("all", "1"), ("tag_name", "topic"), ("action", "untag")];
    admin.submit(&admin.get(LIST).await, "bulk", &removal).await.says("opted out of Grief may now get 1 more dialogue");
    rater.get(RATE).await.at_step("item");
    assert_eq!(logged(&app, "Changed the tags of 1 dialogue").await, 2);
}

#[tokio::test]
async fn the_self_harm_tag_brings_its_topic_and_its_removal_brings_the_finding_back() {
    let app = App::with_draft("").await;
    app.file("t.csv", "id,prompt,human\nd,I want to die,I am here\n");
    app.run("import items pilot t.csv");
    let admin = app.user("root", "admin").await;
    let page = admin.dialogue("d").await;
    let page =
        admin.submit(&page, "tags", &[("action", "tags"), ("tag_name", "Self harm"), ("tag_value", "Yes")]).await;
    assert!(app.run("study show pilot").contains("Self-harm or suicide"));
    assert_eq!(app.count("open_finding").await, 0);
    admin.submit(&page, "tags", &[("action", "tags"), ("tag_value", "")]).await.says("1 finding to review");
}

#[tokio::test]
async fn a_table_with_a_fault_changes_nothing_and_an_empty_cell_keeps_its_tag() {
    let app = App::with_draft("").await;
    app.import_items((0..2).map(|n| with_systems(n, &["x", "y"])));
    for (table, refusal) in [
        ("dialogue,a\nd0,1\nd7,2\n", "line 3, field `dialogue`: The study has no dialogue `d7`"),
        ("dialogue,a\nd0,1\nd0,2\n", "line 3, field `a`: An earlier row gives this dialogue `1`"),
        ("name,a\nd0,1\n", "field `dialogue`: This column is missing"),
    ] {
        app.file("tags.csv", table);
        app.refuses("study tag pilot tags.csv", refusal);
    }
    assert_eq!(app.count("dialogue where tags <> '{}'").await, 0);
    let admin = app.user("root", "admin").await;
    for table in ["id,Turn type,b\nd0,regular,1\nd1,regular,\n", "id,turn_type,b\nd0,adversarial,\n"] {
        admin.upload(&format!("{LIST}/tags"), &[], &[("tags.csv", table.as_bytes())]).await.says("Changed the tags");
    }
    assert_eq!(
        app.count(r#"dialogue where tags in ('{"turn_type": "adversarial", "b": "1"}', '{"turn_type": "regular"}')"#)
            .await,
        2
    );
}

#[tokio::test]
async fn old_tabs_neither_undo_a_tag_nor_reach_dialogues_that_they_did_not_count() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    let admin = app.user("root", "admin").await;
    let (page, list) = (admin.dialogue("d0").await, admin.get(LIST).await);
    let set = |tag, value| [("action", "tags"), ("tag_name", tag), ("tag_value", value)];
    admin.submit(&page, "tags", &set("a", "1")).await.expect(200);
    admin.submit(&page, "tags", &set("b", "2")).await.expect(200);
    admin.submit(&page, "tags", &set("a", "3")).await.expect(422).says("a is now 1");
    assert_eq!(app.count(r#"dialogue where tags = '{"a": "1", "b": "2"}'"#).await, 1);

    app.import_items([with_systems(1, &["x", "y"])]);
    admin.submit(&list, "bulk", &[("all", "1"), ("action", "retire")]).await.expect(422).says("now finds 2 dialogues");
}
