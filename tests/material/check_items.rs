//! Giving an item a role on the rating page's form.

use super::logged;
use crate::import::with_systems;
use crate::support::{App, Client, HIDDEN, Page};

/// The form of the dialogue's first item that can still change.
async fn form(client: &Client, dialogue: &str) -> Page {
    client.get(&client.dialogue(dialogue).await.attributes("#items a", "href")[0]).await.expect(200)
}

#[tokio::test]
async fn an_item_becomes_a_qualification_that_marks_raters_and_then_is_fixed() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    let page = form(&admin, &format!("{HIDDEN}-d1")).await;
    assert_eq!(page.texts("[data-side]"), ["cold 1", "warm 1"]);
    admin.submit(&page, "next", &[("role", "qualification")]).await.expect(422).says("needs an expected answer");
    let answers = [("role", "qualification"), ("q.overall", "second")];
    admin.submit(&page, "next", &answers).await.says("Expected: overall b");
    admin.submit(&page, "next", &answers).await.says("was so already");
    admin
        .submit(&page, "next", &[("role", "gold"), ("q.overall", "first")])
        .await
        .expect(422)
        .says("Someone has changed");
    assert_eq!((app.count("slots").await, logged(&app, "Gave the item").await), (1, 1));

    let page = form(&admin, &format!("{HIDDEN}-d1")).await;
    let (failing, item) = app.rater("r1").await;
    assert_ne!(failing.rate_wrongly(&item).await.step(), "item");
    assert_eq!(app.rater("r2").await.0.rate_all().await.iter().map(|(n, _)| *n).collect::<Vec<_>>(), [1, 0]);
    assert_eq!(app.count("counted_rating").await, 1);
    admin.submit(&page, "next", &[("role", "study")]).await.expect(422).says("has ratings");
}

#[tokio::test]
async fn a_practice_item_stands_alone_in_its_dialogue_and_its_bundle_imports_again() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y", "z"])]);
    let admin = app.user("root", "admin").await;
    let page = form(&admin, "d0").await.says("retires its 2 other items");
    admin
        .submit(&page, "next", &[("role", "practice"), ("feedback", "Because")])
        .await
        .says("Retired its dialogue's 2 other items");
    app.refuses("study restore pilot --item d0:x:z", "beside a practice item");
    let again = App::with_draft("").await;
    again.file("items.jsonl", &app.export("analysis")["items.jsonl"]);
    again.run("import items pilot items.jsonl");

    admin.submit(&form(&admin, "d0").await, "next", &[("role", "study")]).await.says("Still retired");
    app.run("study restore pilot --item d0:x:z");
    assert_eq!(app.count("slots where open = 3").await, 2);
    assert_eq!(app.count("item where name = 'd0:x:y' and feedback is null and chance is null").await, 1);
}
