//! The board, and exclusions.

use crate::support::{App, RATE, check_item, dialogue, heart_answers};

const BOARD: &str = "/studies/pilot/quality";

#[tokio::test]
async fn the_board_warns_and_an_exclusion_reopens_slots_deletes_nothing_and_can_be_undone() {
    let dialogues = (0..20).map(dialogue).chain((100..104).map(|n| check_item(n, "gold")));
    let app = App::with_open("ratings_per_item = 2\ngold_rate = 0.3", dialogues).await;
    let admin = app.user("root", "admin").await;
    app.rater("honest-rater").await.0.rate_all().await;
    let (careless, mut page) = app.rater("careless-rater").await;
    while page.step() == "item" {
        page = careless.submit(&page, "next", &heart_answers("first")).await;
    }
    app.sql("update rating set seconds = 30").await;

    let board = admin.get(BOARD).await.says("40 of 40 ratings").says("100% 4 items");
    assert_eq!(board.texts(".board .note"), ["Straight-lining: the same place on the screen on 24 of 24 items."]);
    assert!(!board.body.contains("honest-rater") && !board.body.contains("careless-rater"));
    assert_eq!(app.count("counted_rating").await, 40);

    let pseudonym = board.attributes("[name=rater]", "value").remove(0);
    admin.post(BOARD, &[("rater", &pseudonym), ("reason", " ")]).await.expect(422).says("needs a reason");
    admin.post(BOARD, &[("rater", &pseudonym), ("reason", "One side throughout")]).await.says("20 of 40 ratings");
    assert_eq!((app.count("slots where open = 1").await, app.count("rating").await), (20, 48));
    careless.get(RATE).await.at_step("done");
    let report = app.pilot_report();
    assert_eq!(report["questions"]["overall"]["agreement"]["percent_agreement"]["value"], serde_json::Value::Null);
    assert_eq!((&report["exclusions"]["raters"], &report["exclusions"]["ratings"]), (&1.into(), &20.into()));

    admin.post(BOARD, &[("rater", &pseudonym), ("undo", "yes")]).await.says("40 of 40 ratings");
    assert_eq!(app.count("slots where open > 0").await, 0);
}
