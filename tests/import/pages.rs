//! Uploading, mapping and previewing, without JavaScript.

use std::time::Duration;

use super::item_ids;
use crate::support::{App, HIDDEN};

const ITEMS: &[(&str, &str)] = &[("what", "items")];
const TABLE: &str = "id,prompt,human,model-x\nd1,A waiting secret,Oh no,<b>I see</b>\n";

#[tokio::test]
async fn a_table_is_mapped_previewed_imported_once_and_undone() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let table = "No,Text,Ours,Theirs\n007,I feel so alone,I am right here,<b>Tell me more</b>\n";
    let asked = admin.preview(ITEMS, "mine.csv", table).await.says("does not settle what it holds");
    assert!(!asked.body.contains("--map") && asked.attributes("[value^=import]", "value").is_empty());

    let mapping = [
        ("role:No", "dialogue"),
        ("role:Text", "conversation"),
        ("role:Ours", "reply:ours"),
        ("system:Ours", "human"),
        ("role:Theirs", "reply:theirs"),
    ];
    let preview =
        admin.press(&asked, "import", &mapping).await.says("nothing was imported yet").says("Would add 1 dialogue");
    assert_eq!(preview.texts(".sample .text"), ["I feel so alone", "I am right here", "<b>Tell me more</b>"]);
    // A page from before the mapping cannot store what it did not show.
    admin.press(&asked, "import", &[]).await.says("nothing was imported yet");
    assert_eq!(app.count("dialogue").await, 0);

    admin.press(&preview, "import", &[]).await.says("Added 1 dialogue");
    let page = admin.press(&preview, "import", &[]).await.says("Added 1 dialogue");
    assert_eq!((item_ids(&app), app.count("import_run").await), (vec!["007:human:theirs".to_owned()], 1));
    assert_eq!(app.tables_holding("so alone").await, ["dialogue"]);
    assert_eq!(app.count("upload_chunk").await, 0);

    admin.submit(&page, &page.attributes(".undo form", "id")[0], &[]).await.says("Undid import");
    assert_eq!(app.count("dialogue").await, 0);
}

#[tokio::test]
async fn every_problem_is_shown_and_the_good_rows_go_in_only_when_chosen() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let preview = admin.preview(ITEMS, "t.csv", format!("{TABLE},Hi,a,b\nd3,Hi,a\0,b\n")).await.says("2 problems");
    assert_eq!(preview.texts(".problems td.n"), ["3", "4"]);
    admin.press(&preview, "import", &[]).await.says("2 problems");
    assert_eq!(app.count("dialogue").await, 0);
    admin.press(&preview, "import_good_rows", &[]).await.says("Left out 2 bad rows");
    assert_eq!(item_ids(&app), ["d1:human:model-x"]);
}

#[tokio::test]
async fn the_page_asks_for_the_judge_and_for_what_answers_mean() {
    let app = App::with_pilot(3, 1).await;
    let admin = app.user("root", "admin").await;
    let table = format!("item,overall\n{HIDDEN}-i0,1\n{HIDDEN}-i1,2\n{HIDDEN}-i2,NA\n");
    let asked = admin.preview(&[("what", "verdicts")], "v.csv", table).await;
    admin.press(&asked, "check", &[("by", "a\nb")]).await.expect(422).says("cannot be an id or a name");
    let asked = admin.press(&asked, "check", &[("by", "j")]).await;
    assert_eq!(asked.attributes("select.open", "name"), ["meaning:1", "meaning:2", "meaning:na"]);
    let meanings = [("meaning:1", "b"), ("meaning:2", "a"), ("meaning:na", "-")];
    let preview = admin.press(&asked, "check", &meanings).await.says("overall b (hiddenmark-cold-system)");
    admin.press(&preview, "import", &[]).await.says("Added 2 verdicts");
}

#[tokio::test]
async fn work_that_takes_a_while_shows_its_progress_and_can_be_stopped() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let preview = admin.preview(ITEMS, "t.csv", TABLE).await;
    let mut holder = app.db.begin().await.unwrap();
    sqlx::query("select from study for no key update").execute(&mut *holder).await.unwrap();
    let working = admin.submit(&preview, "next", &[("action", "import")]).await.says("0% read");
    assert_eq!(working.headers["refresh"], "1");
    admin.submit(&working, "stop", &[("action", "discard")]).await.says("discarded");
    holder.rollback().await.unwrap();
    admin.preview(ITEMS, "t.csv", TABLE).await.says("Would add 1 dialogue");
}

#[tokio::test]
async fn no_upload_outlasts_a_purge_an_erasure_or_its_hour() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    app.rater("r1").await;
    for line in [format!("study purge pilot {HIDDEN}-d0"), "study withdraw pilot r1 --data erase".into()] {
        let preview = admin.preview(ITEMS, "t.csv", TABLE).await;
        assert_eq!(app.tables_holding("waiting secret").await, ["job"]);
        app.run(&line);
        assert_eq!(app.count("upload").await + app.count("upload_chunk").await + app.count("job").await, 0, "{line}");
        admin.press(&preview, "import", &[]).await.says("no longer here");
    }

    admin.preview(ITEMS, "old.csv", TABLE).await;
    app.sql("update upload set created_at = now() - interval '61 minutes'").await;
    let fresh = admin.preview(ITEMS, "new.csv", TABLE).await;
    // A server does its housekeeping as it starts.
    let (mut second, ..) = App::launch(app.command().arg("serve"));
    for _ in 0..600 {
        if app.count("upload").await > 1 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
    second.kill().unwrap();
    second.wait().unwrap();
    assert_eq!(app.count("upload").await, 1);
    admin.get(&fresh.path).await.says("new.csv");
}

#[tokio::test]
async fn an_upload_is_not_reached_through_another_study() {
    let app = App::with_draft("").await;
    app.file("other.toml", "slug = \"other\"\ntitle = \"Other\"\npreset = \"heart\"");
    app.run("study create other.toml");
    let admin = app.user("root", "admin").await;
    let preview = admin.preview(ITEMS, "t.csv", TABLE).await.says("A waiting secret");
    admin.get(&preview.path.replace("pilot", "other")).await.says("no longer here");
}
