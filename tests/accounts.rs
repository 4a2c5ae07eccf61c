//! Passwords, logins and the protections around them.

use reqwest::Method;

use crate::support::{App, PASSWORD, RATE};

const NEW_PASSWORD: &str = "another-long-phrase";

#[tokio::test]
async fn the_printed_link_creates_the_first_admin_once() {
    let app = App::start().await;
    let link = app.printed.split_whitespace().find_map(|word| word.strip_prefix(&app.url)).unwrap();
    let client = app.nobody();
    client.get("/setup/guess").await.expect(404);
    let form = client.get(link).await.expect(200);
    client.submit(&form, "next", &[("name", "root"), ("new_password", "short")]).await.expect(422).says("Use 12");
    for name in ["root", "second"] {
        assert_eq!(client.submit(&form, "next", &[("name", name), ("new_password", PASSWORD)]).await.path, "/login");
    }
    assert_eq!(app.count("account").await, 1);
    assert_eq!(
        app.count("account where name = 'root' and role = 'admin' and password_hash like '$argon2id$%'").await,
        1
    );
    client.get(link).await.expect(404);
}

#[tokio::test]
async fn guessing_is_throttled_by_name_and_does_not_tell_which_names_exist() {
    let app = App::start().await;
    app.user("known", "rater").await;
    app.user("classmate", "rater").await;
    let client = app.nobody();
    for attempt in 1..=6 {
        let (known, unknown) = (client.log_in("Known", "wrong").await, client.log_in("unknown", "wrong").await);
        assert_eq!((known.status, known.text()), (unknown.status, unknown.text()));
        known.expect(if attempt <= 5 { 422 } else { 429 });
    }
    client.log_in("known", PASSWORD).await.expect(429).says("Wait 1 minute");
    client.log_in("classmate", PASSWORD).await.expect(200);
    app.sql("update login_attempt set blocked_until = now()").await;
    client.log_in("known", PASSWORD).await.expect(200);
}

#[tokio::test]
async fn a_login_ends_when_idle_old_or_logged_out() {
    let app = App::start().await;
    let client = app.user("someone", "rater").await;
    for aging in ["last_seen_at = now() - interval '9 hours'", "created_at = now() - interval '8 days'"] {
        assert_eq!(client.get("/").await.path, "/");
        app.sql(&format!("update login set {aging}")).await;
        assert_eq!(client.get("/").await.path, "/login");
        app.sql("delete from login").await;
        client.log_in("someone", PASSWORD).await;
    }
    client.post("/logout", &[]).await;
    assert_eq!(app.count("login").await, 0);
}

#[tokio::test]
async fn the_cookie_is_guarded_and_secure_over_https() {
    let app = App::start().await;
    let client = app.user("someone", "rater").await;
    for (origin, secure) in [(app.url.as_str(), false), ("https://rate.example.org", true)] {
        let request =
            client.request(Method::POST, "/login").header("origin", origin).header("sec-fetch-site", "same-origin");
        let page = client.send(request.form(&[("username", "someone"), ("password", PASSWORD)])).await.expect(303);
        let cookie = page.headers["set-cookie"].to_str().unwrap();
        assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");
        assert_eq!(cookie.contains("Secure"), secure);
    }
}

#[tokio::test]
async fn logging_in_never_leads_to_another_site() {
    let app = App::start().await;
    let client = app.user("someone", "rater").await;
    for (next, expected) in [
        ("/password", "/password"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
        ("/\n", "/"),
    ] {
        let request = client.request(Method::POST, "/login").form(&[
            ("username", "someone"),
            ("password", PASSWORD),
            ("next", next),
        ]);
        assert_eq!(client.send(request).await.headers["location"], expected);
    }
}

#[tokio::test]
async fn changing_a_password_needs_the_old_one_and_ends_other_logins() {
    let app = App::start().await;
    let (here, elsewhere) = (app.user("someone", "rater").await, app.nobody());
    elsewhere.log_in("someone", PASSWORD).await;
    here.post("/password", &[("old_password", "wrong"), ("new_password", NEW_PASSWORD)]).await.expect(422);
    for _ in 0..2 {
        here.post("/password", &[("old_password", PASSWORD), ("new_password", NEW_PASSWORD)]).await.says("is changed");
    }
    assert_eq!(elsewhere.get("/").await.path, "/login");
    elsewhere.log_in("someone", PASSWORD).await.expect(422);
    elsewhere.log_in("someone", NEW_PASSWORD).await.expect(200);
}

#[tokio::test]
async fn an_admin_adds_resets_and_disables_accounts() {
    let app = App::start().await;
    let (admin, rater) = (app.user("root", "admin").await, app.nobody());
    for _ in 0..2 {
        admin
            .post("/accounts", &[("name", "r1"), ("role", "rater"), ("new_password", PASSWORD)])
            .await
            .says("Added the rater r1");
    }
    admin
        .post("/accounts", &[("name", "R1"), ("role", "admin"), ("new_password", PASSWORD)])
        .await
        .expect(422)
        .says("is taken");
    rater.log_in("r1", PASSWORD).await.expect(200);
    admin.post("/accounts/r1", &[("action", "reset"), ("new_password", NEW_PASSWORD)]).await.expect(200);
    assert_eq!(rater.get("/").await.path, "/login");
    rater.log_in("r1", NEW_PASSWORD).await.expect(200);
    admin.post("/accounts/r1", &[("action", "disable")]).await.expect(200);
    assert_eq!(rater.get("/").await.path, "/login");
    rater.log_in("r1", NEW_PASSWORD).await.expect(422);
    admin.post("/accounts/root", &[("action", "disable")]).await.expect(422).says("only admin");
    admin.post("/accounts/root", &[("action", "role"), ("role", "rater")]).await.expect(422).says("only admin");
}

#[tokio::test]
async fn a_rating_that_meets_an_expired_login_is_stored_after_logging_in() {
    let app = App::with_pilot(2, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.sql("delete from login").await;
    let held = rater.rate_because(&item, "two\nlines").await.expect(401);
    let held =
        rater.submit(&held, "next", &[("username", "r1"), ("password", "wrong")]).await.expect(401).says("is wrong");
    assert!(!held.body.contains("value=\"wrong\""));
    let next = rater.submit(&held, "next", &[("username", "r1"), ("password", PASSWORD)]).await.at_step("item");
    assert_eq!(next.path, RATE);
    assert_eq!(app.count(r"rating where answers -> 'rationale' ->> 'text' = E'two\nlines'").await, 1);
}

#[tokio::test]
async fn a_rating_that_meets_a_database_fault_is_held_and_can_be_sent_again() {
    let app = App::with_pilot(2, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.sql("alter table rating rename to away").await;
    let held = rater.rate(&item).await.expect(503);
    app.sql("alter table away rename to rating").await;
    rater.submit(&held, "next", &[]).await.at_step("item");
    assert_eq!(app.count("counted_rating").await, 1);
}

#[tokio::test]
async fn the_log_knows_a_raters_account_by_its_number_and_a_token_by_its_label() {
    let app = App::start().await;
    let admin = app.user("root", "admin").await;
    app.user("some-person", "rater").await;
    for role in ["coordinator", "rater"] {
        admin.post("/accounts/some-person", &[("action", "role"), ("role", role)]).await.expect(200);
    }
    assert_eq!(app.tables_holding("some-person").await, ["account"]);
    let events = admin.get("/accounts/some-person").await.attributes("main a[href^='/audit']", "href");
    assert_eq!(admin.get(&events[0]).await.says("from rater to coordinator").texts("tbody tr").len(), 3);
    app.run("token create root --label nightly");
    app.run("token revoke 1");
    assert_eq!(app.run("audit --text nightly").lines().count(), 2);
}

#[tokio::test]
async fn a_promotion_and_an_enrolment_at_once_leave_no_admin_who_can_rate() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    app.user("r1", "rater").await;
    app.user("r2", "rater").await;
    let enrolment = app
        .holding("insert into participant (study_id, account_id, pseudonym) select 1, id, 'R-1' from account where name = 'r1'")
        .await;
    tokio::join!(admin.post("/accounts/r1", &[("action", "role"), ("role", "admin")]), async {
        app.until_waiting(1).await;
        enrolment.commit().await.unwrap();
    });
    let promotion = app.holding("update account set role = 'admin' where name = 'r2'").await;
    let (refused, ()) = tokio::join!(admin.post("/studies/pilot/raters", &[("names", "r2")]), async {
        app.until_waiting(1).await;
        promotion.commit().await.unwrap();
    });
    refused.expect(422).says("has been able to see");
    assert_eq!(
        (app.count("account where role = 'admin'").await, app.count("participant where not removed").await),
        (3, 0)
    );
}
