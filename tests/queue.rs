//! The promises of the queue: balanced, exactly k, nothing lost, and consented.

use std::collections::{HashMap, HashSet};

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{App, HIDDEN, RATE, dialogue, heart_answers};

#[tokio::test]
async fn raters_at_once_bring_every_item_to_exactly_k_in_balanced_orders() {
    let app = App::with_pilot(60, 4).await;
    let mut raters = Vec::new();
    for n in 0..8 {
        raters.push(app.rater(&format!("r{n}")).await.0);
    }
    let met = join_all(raters.iter().map(|rater| rater.rate_all())).await;
    let mut sides: HashMap<usize, Vec<&str>> = HashMap::new();
    for one in &met {
        assert_eq!(one.iter().map(|(item, _)| item).collect::<HashSet<_>>().len(), one.len());
        one.iter().for_each(|(item, side)| sides.entry(*item).or_default().push(side));
    }
    assert_eq!(sides.len(), 60);
    assert!(
        sides.values().all(|sides| sides.len() == 4 && sides.iter().filter(|side| **side == "first").count() == 2),
        "{sides:?}"
    );
    // Everyone preferred the warm reply, wherever it was on the screen.
    let warm = "counted_rating r join item i on i.id = r.item_id join reply w
                on w.id = case r.answers #>> '{overall,preference,0}' when 'a' then i.reply_a else i.reply_b end where w.text like 'warm%'";
    assert_eq!((app.count(warm).await, app.count("rating").await), (240, 240));
    assert!(sqlx::query("update slots set open = open - 1").execute(&app.db).await.is_err());
}

#[tokio::test]
async fn raters_meet_items_in_orders_of_their_own_and_the_first_side_is_random() {
    let app = App::with_pilot(40, 2).await;
    let first = app.rater("r1").await.0.rate_all().await;
    let second = app.rater("r2").await.0.rate_all().await;
    let order = |met: &[(usize, &str)]| met.iter().map(|(item, _)| *item).collect::<Vec<_>>();
    assert!(order(&first) != order(&second) && !order(&first).is_sorted());
    let a_first = first.iter().filter(|(item, side)| (item % 2 == 0) == (*side == "first")).count();
    assert!((4..=36).contains(&a_first), "{a_first} of 40");
}

#[tokio::test]
async fn the_queue_steers_away_from_the_last_dialogue_and_from_replies_met() {
    let app = App::with_draft("ratings_per_item = 1").await;
    let replies =
        |n: usize| ["w", "x", "y", "z"].map(|system| json!({"system": system, "text": format!("{system}{n}")}));
    app.import_items((0..2).map(
        |n| json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": n.to_string()}], "replies": replies(n)}),
    ));
    app.run("study open pilot");
    let (rater, mut page) = app.rater("r1").await;
    let (mut dialogues, mut replies) = (Vec::new(), Vec::new());
    while page.step() == "item" {
        dialogues.push(page.texts(".turn p").concat());
        replies.extend(page.texts("[data-side]"));
        page = rater.submit(&page, "next", &heart_answers("first")).await;
    }
    assert!(dialogues.len() == 12 && dialogues.windows(2).all(|two| two[0] != two[1]), "{dialogues:?}");
    assert_eq!(replies[..8].iter().collect::<HashSet<_>>().len(), 8, "{replies:?}");
}

#[tokio::test]
async fn reloads_and_repeated_submits_change_nothing() {
    let app = App::with_pilot(5, 1).await;
    let (rater, item) = app.rater("r1").await;
    for again in join_all((0..4).map(|_| rater.get(RATE))).await {
        assert_eq!((again.assignment(), again.warm()), (item.assignment(), item.warm()));
    }
    let next: HashSet<String> = join_all((0..4).map(|_| rater.rate(&item)))
        .await
        .into_iter()
        .map(|page| page.at_step("item").assignment())
        .collect();
    rater.skip(&item).await.expect(200);
    assert_eq!((next.len(), app.count("counted_rating").await, app.count("assignment").await), (1, 1, 2));
    assert_eq!(rater.get(RATE).await.texts(".position").concat().trim(), "2 of 5");
}

#[tokio::test]
async fn a_refused_form_keeps_its_answers() {
    let app = App::with_pilot(1, 1).await;
    let (rater, item) = app.rater("r1").await;
    let sent = [("q.overall", "second"), ("q.attunement", "tie"), ("q.rationale", "\n<kept>")];
    let refused = rater.submit(&item, "next", &sent).await.expect(422).says("say by how much");
    let kept = refused.form("next").1;
    assert!(sent.iter().all(|(name, value)| kept.contains(&(name.to_string(), value.to_string()))), "{kept:?}");
    let mut answers = heart_answers("first");
    for (n, bad) in [(0, "tie"), (0, "a"), (6, "6")] {
        let good = std::mem::replace(&mut answers[n].1, bad);
        rater.submit(&item, "next", &answers).await.expect(422).says("not one of the options");
        answers[n].1 = good;
    }
    assert_eq!(app.count("rating").await, 0);
    rater.rate(&refused).await.at_step("done");
}

#[tokio::test]
async fn a_skipped_item_goes_to_others_and_never_back() {
    let app = App::with_pilot(1, 1).await;
    let (skipper, item) = app.rater("r1").await;
    skipper.skip(&item).await.at_step("done");
    assert!(app.run("study progress pilot").contains("1 skipped it, 0 can still take it"));
    let (other, item) = app.rater("r2").await;
    skipper.get(RATE).await.at_step("done");
    other.rate(&item).await.at_step("done");
    assert_eq!(app.count("counted_rating").await, 1);
}

#[tokio::test]
async fn an_expired_lease_goes_back_and_may_return_to_the_same_rater() {
    let app = App::with_pilot(1, 1).await;
    let (slow, first_try) = app.rater("r1").await;
    let (other, waiting) = app.rater("r2").await;
    waiting.at_step("wait");
    app.expire_leases().await;
    other.skip(&other.get(RATE).await.at_step("item")).await;
    assert_ne!(slow.get(RATE).await.at_step("item").assignment(), first_try.assignment());
    // The old tab is the one that gets submitted.
    slow.rate(&first_try).await.at_step("done");
    assert_eq!((app.count("counted_rating").await, app.count("item_room where free = 0 and leased = 0").await), (1, 1));
}

#[tokio::test]
async fn a_late_rating_is_kept_as_surplus_and_takes_the_next_free_slot() {
    let app = App::with_pilot(1, 1).await;
    let (slow, late) = app.rater("r1").await;
    app.expire_leases().await;
    let (other, item) = app.rater("r2").await;
    slow.rate(&late).await.at_step("done").says("You rated 1 item");
    assert_eq!((app.count("rating where surplus").await, app.count("counted_rating").await), (1, 0));
    other.skip(&item).await;
    assert_eq!((app.count("counted_rating").await, app.count("slots where open > 0").await), (1, 0));
}

#[tokio::test]
async fn changing_k_opens_and_closes_slots() {
    let app = App::with_pilot(3, 1).await;
    let set_k = |k: usize| {
        app.pilot_file(&format!("ratings_per_item = {k}"));
        app.run("study update pilot.toml");
    };
    assert_eq!(app.rater("r1").await.0.rate_all().await.len(), 3);
    let (second, page) = app.rater("r2").await;
    page.at_step("done");
    set_k(2);
    let held = second.rate(&second.get(RATE).await).await.at_step("item");
    set_k(1);
    second.rate(&held).await.at_step("done");
    assert_eq!((app.count("counted_rating").await, app.count("rating where surplus").await), (4, 1));
    assert!(app.run("study progress pilot").contains("3 of 3 complete, 1 over"));
}

#[tokio::test]
async fn imported_ratings_fill_slots_and_count_towards_the_balance_of_orders() {
    let app = App::with_pilot(12, 2).await;
    let row = |n: usize, rater: &str| format!("{HIDDEN}-i{n},{rater},a,a\n");
    app.file(
        "r.csv",
        (0..12).fold("item,rater,overall,shown_first\n".to_owned(), |rows, n| rows + &row(n, "x")) + &row(0, "y"),
    );
    app.run("import ratings pilot r.csv --consent-basis Published");
    assert_eq!(app.rater("r1").await.0.rate_all().await.len(), 11);
    assert_eq!(app.count("rating where assignment_id is not null and shown_first = 'b'").await, 11);
}

#[tokio::test]
async fn items_imported_while_raters_work_are_all_served() {
    let app = App::with_pilot(70, 1).await;
    let (rater, mut page) = app.rater("r1").await;
    for _ in 0..65 {
        page = rater.rate(&page).await;
    }
    app.import_items((70..90).map(dialogue));
    assert_eq!(rater.rate_all().await.len(), 25);
}

#[tokio::test]
async fn pausing_and_closing_lose_no_answer() {
    let app = App::with_pilot(3, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.run("study pause pilot");
    rater.rate(&item).await.at_step("wait").says("paused");
    app.run("study open pilot");
    let item = rater.get(RATE).await;
    app.run("study close pilot");
    rater.rate(&item).await.at_step("done").says("closed");
    assert_eq!((app.count("counted_rating").await, app.count("rating").await), (1, 2));
    app.run("study open pilot");
    assert_eq!(app.count("counted_rating").await, 2);
}

#[tokio::test]
async fn no_item_is_served_or_stored_without_consent() {
    let app = App::with_pilot(2, 1).await;
    let rater = app.enrolled("r1").await;
    let form = rater.get(RATE).await.at_step("consent");
    assert!(form.form("next").1.iter().all(|(name, _)| name == "form"), "something is ticked beforehand");
    for ticks in [&[("scope", "take_part")][..], &[("adult", "yes"), ("scope", "release")]] {
        rater.submit(&form, "next", ticks).await.expect(422).at_step("consent");
    }
    rater.post("/studies/pilot/instructions", &[("version", "1")]).await.at_step("consent");
    assert_eq!(app.count("assignment").await, 0);

    // What was sent before consent was not stored, so the instructions are still to read.
    let item = rater.begin(&["take_part"]).await.at_step("item");
    let item = rater.rate(&item).await;
    rater.post("/studies/pilot/decline", &[]).await.at_step("done");
    rater.rate(&item).await.expect(403);
    assert_eq!((app.count("counted_rating").await, app.count("slots where open = 1").await), (1, 1));
}

#[tokio::test]
async fn changed_instructions_are_read_again_and_each_rating_names_its_version() {
    let app = App::with_pilot(2, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.pilot_file("ratings_per_item = 1\ninstructions = \"Read *slowly*.\"");
    app.run("study update pilot.toml");
    let instructions = rater.rate(&item).await.at_step("instructions").says("have changed");
    assert_eq!(instructions.texts("em"), ["slowly"]);
    rater.rate(&rater.submit(&instructions, "next", &[]).await).await.at_step("done");
    assert_eq!(app.count("(select distinct instructions_version from rating) v").await, 2);
}
