//! Retiring and restoring.

use super::logged;
use crate::import::with_systems;
use crate::support::{App, HIDDEN, RATE, dialogue, rows};

fn live(app: &App) -> String {
    let items = rows(app.run("study items pilot")).into_iter().filter(|item| item["retired"] == "false");
    items.map(|item| item["item"].clone()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn an_item_comes_back_only_when_every_cause_of_its_retirement_is_gone() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y", "z"])]);
    for (command, left) in [
        ("retire pilot --item d0:x:y", "d0:x:z d0:y:z"),
        ("retire pilot --dialogue d0 --reply y", "d0:x:z"),
        ("retire pilot --system z", ""),
        ("retire pilot --dialogue d0", ""),
        ("restore pilot --system z", ""),
        ("restore pilot --dialogue d0", "d0:x:z"),
        ("restore pilot --dialogue d0 --reply y", "d0:x:z d0:y:z"),
        ("restore pilot --item d0:x:y", "d0:x:y d0:x:z d0:y:z"),
    ] {
        app.run(&format!("study {command}"));
        assert_eq!(live(&app), left, "after {command}");
        assert_eq!(app.count("slots where open = 3").await, left.split_whitespace().count() as i64);
    }
    assert_eq!((logged(&app, "Retired the").await, logged(&app, "Restored the").await), (4, 4));
    assert!(app.run("study restore pilot --system z").starts_with("Nothing changed"));
    app.refuses("study retire pilot --system zz", "Did you mean `z`?");
    app.refuses("study retire pilot --item d0:x:y --system z", "Name one thing");
    app.run("study purge pilot d0 --reply x");
    app.refuses("study restore pilot --item d0:x:y", "stays retired");
    app.refuses("study restore pilot --dialogue d0 --reply x", "is purged");
}

#[tokio::test]
async fn a_retired_systems_later_replies_wait_for_it_to_be_restored() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.run("study retire pilot --system y");
    assert!(app.import_items([with_systems(1, &["x", "y"])]).contains("Retired from the start"));
    assert_eq!(app.run("study restore pilot --system y"), "Restored the system `y`, with 2 items.\n");
    assert_eq!(app.count("slots where open = 3").await, 2);
}

#[tokio::test]
async fn ratings_leave_the_report_and_come_back_and_the_item_still_stops_at_k() {
    let app = App::with_open("ratings_per_item = 2", [dialogue(0)]).await;
    let (first, _) = app.rater("r1").await;
    first.rate_all().await;
    let (second, _) = app.rater("r2").await;
    let admin = app.user("root", "admin").await;
    let page = admin.dialogue(&format!("{HIDDEN}-d0")).await;
    admin.submit(&page, "dialogue", &[("action", "retire")]).await.says("with 1 item");
    second.get(RATE).await.at_step("done");
    assert_eq!(app.count("counted_rating").await, 0);
    admin.submit(&page, "dialogue", &[("action", "restore")]).await.says("Restored");
    assert_eq!(second.rate_all().await.len(), 1);
    app.rater("r3").await.1.at_step("done");
    assert_eq!(app.count("counted_rating").await, 2);
}

#[tokio::test]
async fn restoring_a_text_that_a_finding_retired_lists_the_finding_again() {
    let app = App::with_draft("shareable = true").await;
    app.file("t.csv", "id,prompt,human,model-x\nd,Write to jo@example.com,One,Two\n");
    app.run("import items pilot t.csv");
    let admin = app.user("root", "admin").await;
    let retire = [("concern", "personal_data"), ("finding", "all"), ("decision", "retire")];
    admin.post("/studies/pilot/blinding", &retire).await.says("No finding awaits");
    app.run("study restore pilot --dialogue d");
    assert_eq!((live(&app).as_str(), app.count("open_finding").await), ("d:human:model-x", 1));
    assert!(!String::from_utf8_lossy(&app.export("release")["items.jsonl"]).contains("jo@example.com"));
}
