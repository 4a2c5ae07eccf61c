//! Versions of the form, "My data", and withdrawal.

use crate::support::{App, Client, HIDDEN, RATE, rows};

const MY_DATA: &str = "/studies/pilot/consent";

fn reword(app: &App, text: &str, needs_fresh_consent: bool) {
    let head = "slug = \"pilot\"\ntitle = \"Pilot\"\npreset = \"heart\"\nratings_per_item = 1";
    app.file(
        "pilot.toml",
        format!("{head}\n[consent]\ntext = \"{text}\"\nneeds_fresh_consent = {needs_fresh_consent}"),
    );
    app.run("study update pilot.toml");
}

pub async fn private_link(app: &App, rater: &Client) -> String {
    let link = rater.get(MY_DATA).await.attributes("#private-link", "href").concat();
    link.strip_prefix(&app.url).unwrap().to_owned()
}

#[tokio::test]
async fn an_answered_form_is_fixed_and_old_records_show_its_text() {
    let app = App::with_pilot(4, 1).await;
    let rater = app.enrolled("r1").await;
    let stale = rater.get(RATE).await;
    reword(&app, "First text.", false);
    rater
        .submit(&stale, "next", &[("adult", "yes"), ("scope", "take_part")])
        .await
        .expect(422)
        .says("The text changed");
    let item = rater.begin(&["take_part"]).await;
    assert!(
        sqlx::query("update consent_form set text = 'x', sha256 = encode(sha256('x'), 'hex')")
            .execute(&app.db)
            .await
            .is_err()
    );
    assert!(sqlx::query("update consent_form set text = 'x'").execute(&app.db).await.is_err());

    reword(&app, "Second text.", false);
    rater.rate(&item).await.at_step("item");
    let page = rater.get(MY_DATA).await.says("First text.").says("Version 1").says("I am 18 or older");
    assert!(!page.body.contains("Second text."));
    assert_eq!(app.count("consent_form").await, 2);
}

#[tokio::test]
async fn fresh_consent_comes_before_the_next_item_and_declining_changes_nothing_else() {
    let app = App::with_pilot(4, 1).await;
    let (rater, item) = app.rater("r1").await;
    reword(&app, "New risks.", true);
    rater.rate(&item).await.at_step("consent").says("New risks.").says("has changed");
    rater.post("/studies/pilot/decline", &[]).await.at_step("done").says("entirely fine");
    assert_eq!(app.pilot_report()["questions"]["overall"]["counts"]["ratings"], 1);
    assert_eq!(app.count("consent where decision = 'decline' and form_version = 2").await, 1);

    let form = rater.get("/studies/pilot/agree").await;
    rater
        .rate(&rater.submit(&form, "next", &[("adult", "yes"), ("scope", "take_part"), ("scope", "release")]).await)
        .await;
    let versions: Vec<String> = rows(&app.export("release")["ratings.csv"])
        .iter()
        .filter(|r| r["question"] == "overall")
        .map(|r| r["consent_version"].clone())
        .collect();
    assert!(versions.len() == 2 && versions[0] != versions[1], "{versions:?}");
}

#[tokio::test]
async fn a_rater_downloads_a_receipt_and_their_ratings_in_screen_positions() {
    let app = App::with_pilot(6, 1).await;
    let (rater, mut page) = app.rater("r1").await;
    let mut given = Vec::new();
    while page.step() == "item" {
        given.push((page.assignment(), page.warm().1.to_owned()));
        page = rater.rate_because(&page, "=mine").await;
    }
    let download = rater.get(&format!("{MY_DATA}/ratings")).await.expect(200);
    let own = rows(&download.bytes);
    let overall: Vec<_> = own
        .iter()
        .filter(|row| row["question"] == "overall")
        .map(|row| (row["rating"].clone(), row["answer"].clone()))
        .collect();
    assert_eq!(overall, given);
    assert!(own.iter().any(|row| row["answer"] == "'=mine") && !download.body.contains(HIDDEN));
    let receipt = rater
        .get(&format!("{MY_DATA}/receipt"))
        .await
        .says("Your answers are stored.")
        .says(&private_link(&app, &rater).await);
    assert!(receipt.headers["content-disposition"].as_bytes().starts_with(b"attachment"));
}

#[tokio::test]
async fn keeping_stops_the_work_and_scopes_can_still_be_narrowed_after_closing() {
    let app = App::with_pilot(3, 1).await;
    let rater = app.enrolled("r1").await;
    let held = rater.rate(&rater.begin(&["take_part", "release"]).await).await;
    let page = rater.get(MY_DATA).await;
    for _ in 0..2 {
        rater.submit(&page, "withdraw", &[("data", "keep")]).await.says("Your earlier ratings stay");
    }
    rater.rate(&held).await.expect(403);
    rater.get(RATE).await.at_step("done").says("withdrawn");
    assert_eq!((app.count("counted_rating").await, app.count("slots where open = 1").await), (1, 2));
    assert_eq!(rows(&app.export("release")["consent.csv"])[0]["withdrawn"], "true");

    app.run("study close pilot");
    let link = private_link(&app, &rater).await;
    app.nobody().post(&format!("{link}/scopes"), &[]).await.says("by your private link");
    assert!(rows(&app.export("release")["ratings.csv"]).is_empty());
    assert_eq!(app.count("counted_rating").await, 1);
    assert!(app.run("audit --topic consent --limit 1").contains("no longer consented to: 1"));
}

#[tokio::test]
async fn erasing_deletes_the_words_reopens_the_slots_and_bars_a_return() {
    let app = App::with_pilot(3, 1).await;
    let (rater, item) = app.rater("r1").await;
    let consent = rater.get(MY_DATA).await;
    rater.rate_because(&rater.rate_because(&item, "my own words").await, "my own words").await;
    app.export("analysis");
    assert_eq!(app.tables_holding("my own words").await, ["rating"]);
    rater.submit(&consent, "withdraw", &[("data", "erase")]).await.says("are erased");
    rater.submit(&consent, "withdraw", &[("data", "keep")]).await.says("are erased");

    assert_eq!(app.tables_holding("my own words").await, [""; 0]);
    assert_eq!(
        (app.count("rating").await, app.count("assignment").await, app.count("slots where open = 1").await),
        (0, 0, 3)
    );
    assert_eq!((app.count("consent").await, app.count("consent where decision = 'withdraw_erase'").await), (1, 1));
    assert_eq!(app.count("participant where items_rated = 2").await, 1);
    app.run("study enrol pilot r1");
    rater
        .post("/studies/pilot/agree", &[("adult", "yes"), ("scope", "take_part")])
        .await
        .expect(422)
        .says("cannot join it again");
    rater.get(RATE).await.at_step("done");
    assert_eq!(app.rater("r2").await.0.rate_all().await.len(), 3);

    let admin = app.user("root", "admin").await;
    assert_eq!(admin.get("/studies/pilot/export").await.texts("#history .badge").len(), 1);
}
