//! Raters from Prolific: the link, admission, each ending's code, and payment.

use crate::support::{App, Client, HIDDEN, Page, check_item, dialogue};

/// Returns an admin, and the study's link with its placeholders.
pub async fn set_up(app: &App, quota: &str) -> (Client, String) {
    set_up_for(app, "pilot", quota).await
}

pub async fn set_up_for(app: &App, slug: &str, quota: &str) -> (Client, String) {
    let admin = app.user("root", "admin").await;
    let settings = [
        ("quota", quota),
        ("most_skips", "1"),
        ("code_finished", "FINISHED"),
        ("code_declined", "DECLINED"),
        ("code_failed_qualification", "UNQUALIFIED"),
        ("code_failed_attention", "INATTENTIVE"),
    ];
    let page = admin.submit(&admin.get(&format!("/studies/{slug}/raters/prolific")).await, "next", &settings).await;
    (admin, page.texts("#link")[0].strip_prefix(&app.url).unwrap().to_owned())
}

pub fn filled(link: &str, id: &str, session: &str) -> String {
    link.replace("{{%PROLIFIC_PID%}}", id).replace("{{%STUDY_ID%}}", "s1").replace("{{%SESSION_ID%}}", session)
}

pub async fn arrive(app: &App, link: &str, id: &str, session: &str) -> (Client, Page) {
    let client = app.nobody();
    let page = client.submit(&client.get(&filled(link, id, session)).await, "next", &[]).await;
    (client, page)
}

pub async fn at_work(app: &App, link: &str, id: &str) -> (Client, Page) {
    let (client, _) = arrive(app, link, id, "first").await;
    let page = client.begin(&["take_part"]).await;
    (client, page)
}

#[track_caller]
pub fn has_code(page: &Page, code: &str) {
    assert_eq!(page.texts("#code"), [code], "{}", page.text());
    assert_eq!(
        page.attributes("main .primary", "href"),
        [format!("https://app.prolific.com/submissions/complete?cc={code}")]
    );
}

#[tokio::test]
async fn the_code_comes_after_the_quota_and_never_changes() {
    let app = App::with_pilot(6, 1).await;
    let (admin, link) = set_up(&app, "3").await;
    let (rater, item) = at_work(&app, &link, "p1").await;
    admin.submit(&admin.get("/studies/pilot/raters/prolific").await, "next", &[("quota", "1")]).await;
    let item = rater.skip(&item).await;
    let item = rater.rate(&rater.rate(&item).await).await.at_step("item");
    assert!(!rater.received().contains("FINISHED"));
    has_code(&rater.rate(&item).await, "FINISHED");
    assert_eq!(app.count("counted_rating where group_name = 'prolific'").await, 3);

    let settings = admin.get("/studies/pilot/raters/prolific").await;
    admin.submit(&settings, "next", &[("quota", "5"), ("code_finished", "OTHER")]).await.expect(200);
    has_code(&arrive(&app, &link, "p1", "first").await.1, "FINISHED");
    assert!(!rater.received().contains(HIDDEN));
}

#[tokio::test]
async fn the_link_needs_its_secret_its_ids_and_the_same_session_and_reaches_no_account() {
    let app = App::with_pilot(4, 1).await;
    let (admin, link) = set_up(&app, "2").await;
    app.nobody().get(&link).await.expect(422).says("lacks your Prolific ids");
    app.nobody().get(&filled(&link.replace("/prolific/", "/prolific/0"), "p1", "first")).await.expect(404);
    app.nobody().get(&filled(&link, "p1", "first")).await.expect(200);
    assert_eq!(app.count("participant").await, 0);

    let (impostor, item) = at_work(&app, &link, "root").await;
    for path in ["/accounts", "/password", "/studies/pilot", "/studies/other/rate"] {
        assert!(impostor.get(path).await.path.starts_with("/login"), "{path}");
    }
    arrive(&app, &link, "root", "second").await.1.expect(403).says("another Prolific session");
    assert_eq!(arrive(&app, &link, "root", "first").await.1.assignment(), item.assignment());

    admin.submit(&admin.get("/studies/pilot/raters/prolific").await, "next", &[("new_link", "yes")]).await;
    app.nobody().get(&filled(&link, "p2", "first")).await.expect(404);
    impostor.get("/").await.at_step("item");
}

#[tokio::test]
async fn only_quotas_that_can_be_filled_are_admitted_and_a_drop_outs_place_comes_back() {
    let app = App::with_pilot(7, 1).await;
    let (_, link) = set_up(&app, "3").await;
    let ids = ["p1", "p2", "p3", "p4", "p5"];
    let arrivals = futures_util::future::join_all(ids.map(|id| arrive(&app, &link, id, "first"))).await;
    let (admitted, turned_away): (Vec<_>, Vec<_>) = arrivals.into_iter().partition(|(_, page)| page.status == 200);
    assert_eq!(admitted.len(), 2);
    turned_away[0].1.clone().says("Please return it on Prolific");

    admitted[0].0.begin(&["take_part"]).await.at_step("item");
    app.expire_leases().await;
    app.sql("update participant set last_active_at = now() - interval '1 hour'").await;
    for id in ["p6", "p7"] {
        assert_eq!(at_work(&app, &link, id).await.0.rate_all().await.len(), 3);
    }
}

#[tokio::test]
async fn nobody_waits_on_paid_time() {
    let app = App::with_pilot(2, 1).await;
    let (_, link) = set_up(&app, "2").await;
    let (rater, item) = at_work(&app, &link, "p1").await;
    app.rater("r1").await.1.at_step("item");
    has_code(&rater.rate(&item).await, "FINISHED");
}

#[tokio::test]
async fn each_other_ending_has_its_own_code_or_a_request_to_return() {
    let checks = [check_item(50, "qualification")].into_iter().chain((60..66).map(|n| check_item(n, "attention")));
    let app = App::with_open("attention_rate = 0.4", (0..30).map(dialogue).chain(checks)).await;
    let (_, link) = set_up(&app, "12").await;

    let (declining, _) = arrive(&app, &link, "p1", "first").await;
    has_code(&declining.post("/studies/pilot/decline", &[]).await, "DECLINED");
    has_code(&declining.get("/studies/pilot/agree").await, "DECLINED");

    let (unqualified, item) = at_work(&app, &link, "p2").await;
    let instructions = unqualified.rate_wrongly(&item).await.at_step("instructions");
    let item = unqualified.submit(&instructions, "next", &[]).await;
    has_code(&unqualified.rate_wrongly(&item).await, "UNQUALIFIED");

    let (inattentive, item) = at_work(&app, &link, "p3").await;
    let (mut page, mut failed) = (inattentive.rate(&item).await, 0);
    while page.step() == "item" {
        failed += page.texts("#attention").len();
        page = inattentive.rate_wrongly(&page).await;
    }
    has_code(&page, "INATTENTIVE");
    assert_eq!(failed, 2);

    let (skipping, item) = at_work(&app, &link, "p4").await;
    let item = skipping.skip(&skipping.rate(&item).await).await.at_step("item");
    assert!(skipping.skip(&item).await.says("Please return the study").texts("#code").is_empty());
    let paid = "participant where prolific_id = 'p4' and items_rated = 1";
    skipping.rate(&item).await.expect(200);
    assert_eq!((app.count(paid).await, app.count("rating where after_end").await), (1, 1));
    assert_eq!(app.count("assignment where state = 'leased'").await, 0);
}

#[tokio::test]
async fn the_payment_sheet_caps_idle_time_outlasts_an_erasure_and_holds_no_answer() {
    let app = App::with_pilot(4, 1).await;
    let (admin, link) = set_up(&app, "2").await;
    let (rater, mut item) = at_work(&app, &link, "5f3c9e7d1b").await;
    for _ in 0..2 {
        app.sql("update assignment set leased_at = now() - interval '20 minutes' where state = 'leased'").await;
        item = rater.rate_because(&item, "my words").await;
    }
    assert!(app.export("analysis").values().all(|file| !String::from_utf8_lossy(file).contains("5f3c9e7d1b")));
    rater.post("/studies/pilot/consent/withdraw", &[("data", "erase")]).await.says("erased").says("completion code");
    let (working, item) = at_work(&app, &link, "p2").await;
    working.rate(&item).await;

    let rates = "per_item=1.5&per_hour=13.5&prolific_reward=1";
    let page = admin.get(&format!("/studies/pilot/raters/payment?{rates}")).await;
    assert_eq!(page.texts("#bonuses"), ["5f3c9e7d1b,4.25\n"]);
    let sheet = admin.get(&format!("/studies/pilot/raters/payment.csv?{rates}")).await;
    let lines: Vec<&str> = sheet.body.lines().collect();
    assert_eq!(
        lines[..2],
        ["name,source,status,items,active_minutes,amount,guarded", "5f3c9e7d1b,prolific,finished,2,10.0,4.25,"]
    );
    assert!(lines[2].starts_with("p2,prolific,at work,1,"));
}

#[tokio::test]
async fn check_items_fill_part_of_a_quota_and_the_overview_says_when_nobody_is_admitted() {
    let dialogues = (0..8).map(dialogue).chain((50..53).map(|n| check_item(n, "gold")));
    let app = App::with_open("ratings_per_item = 1\ngold_rate = 0.2", dialogues).await;
    let (admin, link) = set_up(&app, "11").await;
    admin.get("/studies/pilot").await.says("No new rater is admitted, as a quota of 11");
    admin.submit(&admin.get("/studies/pilot/raters/prolific").await, "next", &[("quota", "10")]).await;
    let (rater, _) = arrive(&app, &link, "p1", "first").await;
    app.run("study pause pilot");
    assert!(rater.get("/").await.says("Please return the study").texts("#code").is_empty());
}
