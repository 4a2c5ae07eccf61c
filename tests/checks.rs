//! Practice, qualification, gold and attention items.

use serde_json::json;

use crate::support::{App, HIDDEN, RATE, check_item, dialogue};

#[tokio::test]
async fn practice_comes_first_with_feedback_and_then_qualification_with_none() {
    let mut practice = check_item(11, "practice");
    practice["pairs"][0]["feedback"] = json!("Reply 2 names the feeling.");
    let checks = [practice, check_item(20, "qualification"), check_item(21, "qualification")];
    let app = App::with_open("qualification_pass_mark = 0.6", (0..2).map(dialogue).chain(checks)).await;

    let (rater, item) = app.rater("r1").await;
    assert_eq!(item.warm(), (11, "second"));
    let feedback = rater.rate_wrongly(&item).await.at_step("feedback").says("Reply 2 names the feeling.");
    assert_eq!(feedback.texts(".feedback td")[1..], ["Reply 1", "Reply 2"]);
    rater.submit(&rater.get(RATE).await.at_step("feedback"), "next", &[]).await.at_step("item");
    let met: Vec<usize> = rater.rate_all().await.into_iter().map(|(n, _)| n / 10).collect();
    assert_eq!(met, [2, 2, 0, 0]);
    assert!(!rater.received().contains(HIDDEN));

    let (failing, item) = app.rater("r2").await;
    let item = failing.submit(&failing.rate(&item).await, "next", &[]).await;
    failing.rate_wrongly(&failing.rate(&item).await).await.at_step("done").says("qualification round");
    let counts = &app.pilot_report()["questions"]["overall"]["counts"];
    assert_eq!((&counts["ratings"], &counts["raters"]), (&json!(2), &json!(1)));
}

#[tokio::test]
async fn gold_and_attention_keep_to_their_rates_and_gold_looks_like_any_item() {
    let checks = (100..130).map(|n| check_item(n, "gold")).chain((200..230).map(|n| check_item(n, "attention")));
    let settings = "gold_rate = 0.2\nattention_rate = 0.1\nmax_items_per_rater = 40";
    let app = App::with_open(settings, (0..60).map(dialogue).chain(checks)).await;
    let (rater, mut page) = app.rater("r1").await;
    let (mut met, mut looks) = ([0; 3], std::collections::HashSet::new());
    while page.step() == "item" {
        let (n, side) = page.warm();
        met[n / 100] += 1;
        if n >= 200 {
            assert_eq!(page.texts("#attention b"), [if side == "first" { "Reply 1" } else { "Reply 2" }]);
        } else if met.iter().sum::<usize>() > 1 {
            let alike = page.body.replace(&page.assignment(), "").replace("warm", "cold");
            looks.insert(alike.replace(|c: char| c.is_ascii_digit(), ""));
        }
        page = rater.rate(&page).await;
    }
    assert!(met.iter().sum::<usize>() == 40 && (7..=9).contains(&met[1]) && (3..=5).contains(&met[2]), "{met:?}");
    assert_eq!(looks.len(), 1);
    assert_eq!(app.pilot_report()["questions"]["overall"]["counts"]["ratings"], met[0]);
}

#[tokio::test]
async fn a_check_item_that_could_mark_nobody_is_not_served_and_the_coordinator_is_told() {
    let mut unfit = check_item(20, "qualification");
    unfit["pairs"][0]["expected"] = json!({"attunement": "a"});
    let app = App::with_open("questions = [{ id = 'attunement', judges_only = true }]", [dialogue(0), unfit]).await;
    assert_eq!(app.rater("r1").await.1.warm().0, 0);
    app.user("root", "admin").await.get("/studies/pilot").await.says("1 check item will not be served");
}
