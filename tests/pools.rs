//! Pools, invitations, the roster, co-coordinators and copies.

use crate::support::{App, Client, PASSWORD, Page, RATE, dialogue, rows};

const RATERS: &str = "/studies/pilot/raters";

/// An admin whose pool `crowd` is enrolled in the pilot.
async fn with_crowd(app: &App) -> Client {
    let admin = app.user("root", "admin").await;
    admin.post("/pools", &[("name", "crowd")]).await.says("Nobody has joined");
    admin.post(RATERS, &[("pool", "1")]).await.expect(200);
    admin
}

/// The path of a new link for this many people.
async fn invite(app: &App, admin: &Client, uses: &str) -> String {
    let page = admin.get("/pools/1").await;
    admin.submit(&page, "invite", &[("uses", uses)]).await;
    let links = admin.submit(&page, "invite", &[("uses", uses)]).await.texts("#invitations code");
    links[0].strip_prefix(&app.url).unwrap().to_owned()
}

async fn sign_up(app: &App, link: &str, name: &str) -> (Client, Page) {
    let client = app.nobody();
    let page = client.post(link, &[("name", name), ("new_password", PASSWORD)]).await;
    (client, page)
}

#[tokio::test]
async fn an_invited_stranger_rates_under_the_pools_group() {
    let app = App::with_pilot(2, 2).await;
    let admin = with_crowd(&app).await;
    let link = invite(&app, &admin, "5").await;
    assert_eq!(app.count("invitation").await, 1);
    app.nobody().post(&link, &[("name", "r1"), ("new_password", "short")]).await.expect(422).says("too short");
    app.nobody()
        .post(&link, &[("name", "ROOT"), ("new_password", "another-long-password")])
        .await
        .says("That name is taken");
    let (rater, home) = sign_up(&app, &link, "r1").await;
    home.says("Pilot");
    rater.begin(&["take_part"]).await;
    assert_eq!(rater.rate_all().await.len(), 2);

    let expert = app.user("r2", "rater").await;
    admin.post(RATERS, &[("names", "r2"), ("group", "experts")]).await.says("Enrolled 1 new rater");
    expert.submit(&expert.get(&link).await.says("Join as r2"), "next", &[]).await.expect(200);
    expert.begin(&["take_part"]).await;
    expert.rate_all().await;
    let mut groups: Vec<String> =
        rows(&app.export("analysis")["ratings.csv"]).into_iter().map(|row| row["group"].clone()).collect();
    groups.sort();
    groups.dedup();
    assert_eq!(groups, ["crowd", "experts"]);
}

#[tokio::test]
async fn a_link_admits_no_more_than_its_limit_and_nobody_once_revoked_or_expired() {
    let app = App::with_pilot(1, 1).await;
    let admin = with_crowd(&app).await;
    let link = invite(&app, &admin, "2").await;
    let names: Vec<String> = (0..6).map(|n| format!("r{n}")).collect();
    let joined = futures_util::future::join_all(names.iter().map(|name| sign_up(&app, &link, name))).await;
    assert_eq!(joined.iter().filter(|(_, page)| page.status == 200).count(), 2);
    assert_eq!((app.count("account where role = 'rater'").await, app.count("participant").await), (2, 2));

    let revoked = invite(&app, &admin, "2").await;
    admin.post("/pools/1", &[("revoke", &revoked["/join/".len()..])]).await.says("revoked");
    app.nobody().get(&revoked).await.expect(404).says("Ask whoever sent it");
    let expired = invite(&app, &admin, "2").await;
    app.sql("update invitation set expires_at = now()").await;
    sign_up(&app, &expired, "late").await.1.expect(404);
}

#[tokio::test]
async fn pasted_names_join_at_once_or_get_a_link_that_is_theirs_alone() {
    let app = App::with_pilot(1, 1).await;
    let admin = with_crowd(&app).await;
    let known = app.user("r1", "rater").await;
    admin.post("/pools/1", &[("names", "r1, <b>")]).await.expect(422).says("<b>");
    admin
        .post("/pools/1", &[("names", "R1,\r\nr2@example.org root")])
        .await
        .says("Added 2 accounts, and made 1 personal link");
    known.get(RATE).await.at_step("consent");
    admin.get(RATE).await.expect(404);

    let sheet = rows(admin.get("/pools/1/invitations.csv").await.bytes);
    let link = sheet[0]["link"].strip_prefix(&app.url).unwrap();
    app.user("r3", "rater").await.post(link, &[]).await.expect(404);
    let form = app.nobody().get(link).await;
    assert_eq!(form.attributes("[name=name]", "value"), ["r2@example.org"]);
    sign_up(&app, link, "someone-else").await.1.says("Pilot");
    app.nobody().submit(&form, "next", &[("new_password", PASSWORD)]).await.says("Pilot");
    assert_eq!(app.count("account where name = 'r2@example.org'").await, 1);
}

#[tokio::test]
async fn a_paused_or_removed_rater_gets_nothing_and_their_lease_goes_back() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    let (rater, item) = app.rater("r1").await;
    rater.rate(&item).await;
    for (standing, step, leases) in [("paused", "wait", 0), ("active", "item", 1), ("removed", "done", 0)] {
        admin.post(RATERS, &[("rater", "r1"), ("standing", standing)]).await.expect(200);
        rater.get(RATE).await.at_step(step);
        assert_eq!(app.count("assignment where state = 'leased'").await, leases);
    }
    assert_eq!(app.count("counted_rating").await, 1);
}

#[tokio::test]
async fn a_cap_and_once_a_dialogue_each_limit_a_rater() {
    let app = App::with_open("max_items_per_rater = 3", (0..5).map(dialogue)).await;
    let (rater, item) = app.rater("r1").await;
    assert_eq!(item.texts("label.position")[0].trim(), "1 of 3");
    assert_eq!(rater.rate_all().await.len(), 3);

    let three_ways = |n| {
        let replies = ["x", "y", "z"].map(|system| serde_json::json!({"system": system, "text": format!("warm {n}")}));
        serde_json::json!({"id": format!("d{n}"), "turns": dialogue(n)["turns"], "replies": replies})
    };
    let app = App::with_open("once_per_dialogue = true\nratings_per_item = 1", (0..2).map(three_ways)).await;
    assert_eq!(app.rater("r1").await.0.rate_all().await.len(), 2);
    app.user("root", "admin")
        .await
        .get("/studies/pilot")
        .await
        .says("cannot finish 4 items")
        .says("1 have had its dialogue");
}

#[tokio::test]
async fn the_checklist_counts_the_raters_that_the_caps_call_for() {
    let app = App::with_draft("max_items_per_rater = 5").await;
    app.import_items((0..20).map(dialogue));
    app.enrolled("r1").await;
    let page = app.user("root", "admin").await.get("/studies/pilot").await;
    assert_eq!(page.texts(".steps li:not(.ready) a"), ["Support contacts", "Raters"]);
    page.says("1 enrolled. It takes at least 12, doing up to 5 items each.").says("60 ratings, about 0.5 rater-hours");
}

#[tokio::test]
async fn a_co_coordinator_runs_the_study_and_can_rate_in_neither_it_nor_a_copy() {
    let app = App::with_pilot(3, 2).await;
    let (admin, colleague) = (app.user("root", "admin").await, app.user("c1", "coordinator").await);
    app.rater("r1").await.0.rate_all().await;
    let team = "/studies/pilot/settings/team";
    admin.post(team, &[("name", "r1")]).await.expect(422).says("is a rater");
    admin.post(team, &[("name", "c1")]).await.expect(200);
    colleague.get("/studies/pilot").await.expect(200);
    admin.post(team, &[("remove", "c1")]).await.expect(200);
    colleague.get("/studies/pilot").await.expect(404);

    let form = admin.get("/studies/pilot/settings/copy").await;
    for _ in 0..2 {
        admin.submit(&form, "next", &[]).await.says("This is the copy").says("0 of 6 ratings");
    }
    assert_eq!(app.run("study items pilot-2"), app.run("study items pilot"));
    app.refuses("study enrol pilot-2 c1", "has been able to see");
}

#[tokio::test]
async fn choosing_a_taken_name_does_not_lock_its_owner_out_and_a_revoked_invitation_leaves_no_name() {
    let app = App::with_pilot(1, 1).await;
    let admin = with_crowd(&app).await;
    let link = invite(&app, &admin, "9").await;
    for _ in 0..6 {
        app.nobody().post(&link, &[("name", "root"), ("new_password", "another-long-password")]).await.says("taken");
    }
    app.nobody().log_in("root", PASSWORD).await.expect(200);

    let page = admin.post("/pools/1", &[("names", "invitee@example.org")]).await;
    admin.post("/pools/1", &[("revoke", &page.attributes("[name=revoke]", "value")[0])]).await;
    assert_eq!(app.tables_holding("invitee@").await, [""; 0]);
}

#[tokio::test]
async fn the_pool_of_a_removed_coordinator_enrols_nobody_more() {
    let app = App::with_pilot(1, 1).await;
    let (admin, former) = (app.user("root", "admin").await, app.user("c1", "coordinator").await);
    admin.post("/studies/pilot/settings/team", &[("name", "c1")]).await;
    former.post("/pools", &[("name", "own")]).await;
    former.post(RATERS, &[("pool", "1")]).await.expect(200);
    admin.post("/studies/pilot/settings/team", &[("remove", "c1")]).await;
    let outsider = app.user("r1", "rater").await;
    former.post("/pools/1", &[("names", "r1")]).await.says("in no study yet");
    outsider.get(RATE).await.expect(404);
}

#[tokio::test]
async fn an_old_page_sent_after_seeing_the_systems_is_stored_and_never_counted() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    let (rater, item) = app.rater("r1").await;
    admin.post("/accounts/r1", &[("action", "role"), ("role", "admin")]).await;
    rater.rate(&item).await.at_step("done");
    assert_eq!(rows(&app.export("analysis")["ratings_left_out.csv"])[0]["reason"], "after_end");
    assert_eq!((app.count("counted_rating").await, app.count("slots where open = 1").await), (0, 1));
}
