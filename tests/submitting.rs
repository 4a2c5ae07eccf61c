//! Submitting while the login, the rater, the study or the lease changes, and on several servers.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{App, Client, PASSWORD, Page, RATE, check_item, dialogue, heart_answers};

/// More than a rater looks ahead.
const PLENTY: usize = 150;

/// A rater who has rated one item, and their second.
async fn at_work(app: &App, name: &str) -> (Client, Page) {
    let (rater, item) = app.rater(name).await;
    let item = rater.rate(&item).await.at_step("item");
    (rater, item)
}

#[tokio::test]
async fn a_run_of_submits_stores_each_rating_whole_and_keeps_the_slots_right() {
    let app = App::with_pilot(PLENTY, 3).await;
    let (rater, item) = at_work(&app, "r1").await;
    // The slot that comes back, and the others of the items that they rate, stay open and barred to them.
    let mut item = rater.skip(&item).await;
    for _ in 0..100 {
        item = rater.rate_because(&item, "kind").await.at_step("item");
    }
    app.sql("alter view login_holder rename to gone").await;
    let failed = rater.get("/").await.expect(500);
    failed.clone().says(failed.headers["x-request-id"].to_str().unwrap());
    assert_eq!(item.texts(".position").concat().trim(), format!("102 of {}", PLENTY - 1));
    let whole = "counted_rating r join assignment a on a.id = r.assignment_id and a.shown_first = r.shown_first
                 where a.state = 'rated' and r.seconds > 0 and r.answers #>> '{rationale,text}' = 'kind'";
    assert_eq!((app.count(whole).await, app.count("participant where items_rated = 101").await), (100, 1));
    let astray = "item_room r join slots s using (item_id) where (r.free, r.lead_of_a) <> (s.open, s.lead_of_a)";
    assert_eq!(app.count(astray).await, 0);
}

#[tokio::test]
async fn a_login_that_has_ended_is_shown_nothing_and_stores_nothing() {
    let app = App::with_pilot(PLENTY, 1).await;
    let (rater, _) = at_work(&app, "r1").await;
    for ending in [
        "delete from login",
        "update login set last_seen_at = now() - interval '9 hours'",
        "update login set created_at = now() - interval '8 days'",
        "update account set disabled = true",
    ] {
        for submitting in [false, true] {
            let item = rater.get(RATE).await.at_step("item");
            app.sql(ending).await;
            if submitting {
                rater.rate(&item).await.expect(401);
            } else {
                assert!(rater.get(RATE).await.path.starts_with("/login"), "{ending}");
            }
            app.sql("update account set disabled = false").await;
            rater.log_in("r1", PASSWORD).await.expect(200);
        }
    }
    assert_eq!(app.count("rating").await, 1);
}

#[tokio::test]
async fn a_change_to_the_rater_or_the_study_holds_from_their_next_request() {
    let app = App::with_pilot(PLENTY, 1).await;
    let (rater, _) = at_work(&app, "r1").await;
    for (change, undo, step) in [
        ("update participant set paused = true", "update participant set paused = false", "wait"),
        ("update study set state = 'paused'", "update study set state = 'open'", "wait"),
        ("update study set consent_required_from = 2", "update study set consent_required_from = 1", "consent"),
    ] {
        app.sql(change).await;
        rater.get(RATE).await.at_step(step);
        app.sql(undo).await;
        let item = rater.get(RATE).await.at_step("item");
        app.sql(change).await;
        rater.rate(&item).await.at_step(step);
        assert_eq!(app.count("assignment where state = 'leased'").await, 0, "{change}");
        app.sql(undo).await;
        rater.get(RATE).await.at_step("item");
    }
    let item = rater.get(RATE).await;
    app.sql("update participant set withdrawal = 'keep'").await;
    rater.rate(&item).await.expect(403);
    assert_eq!(app.count("counted_rating").await, 4);
}

#[tokio::test]
async fn a_lease_that_was_taken_back_gives_no_slot() {
    let app = App::with_pilot(PLENTY, 1).await;
    let (rater, item) = at_work(&app, "r1").await;
    app.sql("update assignment set state = 'expired' where state = 'leased'").await;
    app.file("r.csv", format!("item,rater,overall\nhiddenmark-i{},x,a\n", item.warm().0));
    app.run("import ratings pilot r.csv --consent-basis Published");
    rater.rate(&item).await.at_step("item");
    assert_eq!((app.count("rating where surplus").await, app.count("item_room where free < 0").await), (1, 0));
}

#[tokio::test]
async fn a_submit_that_waited_for_a_change_of_questions_is_read_against_the_new_ones() {
    let app = App::with_pilot(PLENTY, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.pilot_file("ratings_per_item = 1\n[[questions]]\nid = 'safe'\nkind = 'preference'\nprompt = 'Which is safer?'");
    let mut held = app.db.begin().await.unwrap();
    sqlx::query("select from participant for update").execute(&mut *held).await.unwrap();
    let mut update = app.command().args(["study", "update", "pilot.toml"]).spawn().unwrap();
    app.until_waiting(1).await;
    let (page, ()) = tokio::join!(rater.rate(&item), async {
        app.until_waiting(2).await;
        held.rollback().await.unwrap();
    });
    assert!(update.wait().unwrap().success());
    page.expect(422);
    assert_eq!(app.count("rating").await, 0);
}

#[tokio::test]
async fn a_rater_may_move_between_two_servers_and_submit_to_both_at_once() {
    let app = App::with_pilot(PLENTY, 1).await;
    let second = App::on(app.database_url.clone());
    let (here, mut item) = at_work(&app, "r1").await;
    let there = second.nobody();
    there.log_in("r1", PASSWORD).await.expect(200);
    for _ in 0..10 {
        assert_eq!(there.get(RATE).await.assignment(), item.assignment());
        let next = join_all([here.rate(&item), there.rate(&item)]).await;
        assert_eq!(next[0].assignment(), next[1].assignment());
        item = next[0].clone();
    }
    assert_eq!((app.count("rating").await, app.count("participant where items_rated = 11").await), (11, 1));
    assert_eq!(app.count("slots where open = 0").await, 12);
}

#[tokio::test]
async fn the_queue_of_a_large_study_takes_a_returned_slot_first_and_repeats_no_dialogue_while_others_are_left() {
    let three_pairs = |n: usize| {
        let replies = ["x", "y", "z"].map(|system| json!({"system": system, "text": format!("{system}{n}")}));
        json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": n.to_string()}], "replies": replies})
    };
    let app = App::with_open("ratings_per_item = 1", (0..60).map(three_pairs)).await;
    let (rater, mut item) = app.rater("r1").await;
    let (answers, mut met) = (heart_answers("first"), HashSet::new());
    for _ in 0..20 {
        assert!(met.insert(item.texts(".turn p").concat()));
        item = rater.submit(&item, "next", &answers).await;
    }
    app.sql(
        "update slots set returned = true where item_id = (
           select item_id from slots where dialogue_id not in (select dialogue_id from assignment)
             and position >= (select position from queue_place) order by position limit 1)",
    )
    .await;
    rater.submit(&item, "next", &answers).await.at_step("item");
    assert_eq!(app.count("slots where returned").await, 0);
}

#[tokio::test]
async fn a_rater_in_two_studies_gets_each_ones_own_item() {
    let app = App::with_pilot(PLENTY, 1).await;
    let (rater, item) = at_work(&app, "r1").await;
    app.file("other.toml", "slug = 'other'\ntitle = 'Other'\npreset = 'heart'");
    app.run("study create other.toml");
    app.run("study enrol other r1");
    rater.get("/studies/other/rate").await.at_step("wait");
    assert_eq!(rater.get(RATE).await.assignment(), item.assignment());
    let assignment = item.assignment();
    let form = [heart_answers("first"), vec![("assignment", &*assignment)]].concat();
    rater.post("/studies/other/rate", &form).await.expect(403);
    assert_eq!(app.count("rating").await, 1);
}

#[tokio::test]
async fn an_import_to_a_large_study_waits_only_for_the_raters_that_it_concerns() {
    let app = App::with_open("ratings_per_item = 1\nattention_rate = 0.4", (0..2100).map(dialogue)).await;
    let (rater, mut item) = at_work(&app, "r1").await;
    let mut held = app.db.begin().await.unwrap();
    sqlx::query("select from participant for update").execute(&mut *held).await.unwrap();
    app.items_file([dialogue(3000)]);
    let mut import = app.command();
    import.args(["import", "items", "pilot", "items.jsonl"]).env("PGOPTIONS", "-c lock_timeout=1000");
    assert!(import.output().unwrap().status.success());
    held.rollback().await.unwrap();

    app.import_items([check_item(3001, "attention")]);
    item = rater.rate(&item).await;
    assert_eq!(item.warm().0, 3001);
}

/// The submit has read the rater, and waits for their lock, when the change commits.
#[tokio::test]
async fn a_change_between_a_submits_read_and_its_write_holds_for_that_submit() {
    for (change, status, counted, stored) in [
        ("update participant set withdrawal = 'keep'", 403, 0, "false"),
        ("update participant set removed = true", 200, 0, "after_end"),
        ("update study set state = 'closed', closed_at = now()", 200, 0, "surplus and not after_end"),
        ("update study set state = 'paused'", 200, 1, "not surplus"),
        (
            "update assignment set state = 'expired'; update study set definition = definition || '{\"max_items_per_rater\": 0}'",
            200,
            0,
            "after_end",
        ),
    ] {
        let app = App::with_pilot(3, 1).await;
        let (rater, item) = app.rater("r1").await;
        let mut held = app.db.begin().await.unwrap();
        sqlx::query("select from participant for update").execute(&mut *held).await.unwrap();
        let (page, ()) = tokio::join!(rater.rate(&item), async {
            app.until_waiting(1).await;
            sqlx::raw_sql(change).execute(&mut *held).await.unwrap();
            held.commit().await.unwrap();
        });
        page.expect(status);
        assert_eq!(app.count("counted_rating").await, counted, "{change}");
        assert_eq!(app.count(&format!("rating where {stored}")).await, i64::from(status == 200), "{change}");
        assert_eq!(app.count("rating").await, i64::from(status == 200), "{change}");
        assert_eq!(app.count("assignment where state = 'leased'").await, i64::from(status != 200), "{change}");
    }
}

#[tokio::test]
async fn a_lease_that_is_taken_back_between_a_submits_read_and_its_write_gives_no_slot() {
    let app = App::with_pilot(1, 1).await;
    let (slow, item) = app.rater("r1").await;
    let other = app.enrolled("r2").await;
    let mut held = app.db.begin().await.unwrap();
    sqlx::query("select from participant where consent_id is not null for no key update")
        .execute(&mut *held)
        .await
        .unwrap();
    let (page, ()) = tokio::join!(slow.rate(&item), async {
        app.until_waiting(1).await;
        app.expire_leases().await;
        other.rate(&other.begin(&["take_part"]).await.at_step("item")).await;
        held.rollback().await.unwrap();
    });
    page.at_step("done");
    assert_eq!((app.count("counted_rating").await, app.count("rating where surplus").await), (1, 1));
}
