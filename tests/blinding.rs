//! Nothing that is hidden reaches a rater, and text reaches them as text.

use serde_json::json;

use crate::routes::filled_in;
use crate::support::{App, HIDDEN, RATE, dialogue};
use crate::writing::WRITE;

#[tokio::test]
async fn no_marked_name_is_in_anything_that_a_rater_receives() {
    let app = App::with_draft(&format!(
        "ratings_per_item = 3\nensemble = [\"{HIDDEN}-judge\"]\n[systems.{HIDDEN}-warm-system]\nfamily = \"{HIDDEN}\"\n\
         [judges.{HIDDEN}-judge]\nfamily = \"{HIDDEN}\"\n\
         [[questions]]\nid = \"{HIDDEN}\"\nkind = \"preference\"\nprompt = \"{HIDDEN}\"\njudges_only = true"
    ))
    .await;
    app.import_items((0..4).map(dialogue));
    let labels = |by: &str| {
        (0..4).fold(format!("item,{by},overall,rationale\n"), |rows, n| {
            rows + &format!("{HIDDEN}-i{n},{HIDDEN}-{by},a,{HIDDEN}\n")
        })
    };
    app.file("verdicts.csv", labels("judge"));
    app.file("ratings.csv", labels("rater"));
    app.run("import verdicts pilot verdicts.csv");
    app.run(&format!("import ratings pilot ratings.csv --consent-basis {HIDDEN}"));
    app.run("study open pilot");
    let (other, theirs) = app.rater(&format!("{HIDDEN}-colleague")).await;
    let theirs = other.rate_because(&theirs, HIDDEN).await;

    let (rater, item) = app.rater("r1").await;
    rater.submit(&item, "next", &[("q.overall", "a")]).await.expect(422);
    rater.rate(&theirs).await.expect(404);
    rater.skip(&theirs).await.expect(404);
    rater.skip(&item).await;
    assert_eq!(rater.rate_all().await.len(), 3);
    for (method, path) in blindpair::testing::route_table().into_iter().filter(|(_, path)| *path != "/logout") {
        rater.send(rater.request(method.parse().unwrap(), &filled_in(path))).await;
    }
    app.run("study close pilot");
    rater.get(RATE).await.at_step("done");

    let received = rater.received();
    assert!(received.contains("warm 0") && !received.contains(HIDDEN));
    assert_eq!(item.assignment().parse::<uuid::Uuid>().unwrap().get_version_num(), 4);
}

#[tokio::test]
async fn no_marked_name_and_no_other_reply_is_in_anything_that_a_writer_receives() {
    let app = App::with_draft("").await;
    app.import_items((0..3).map(dialogue));
    app.open_writing(&format!("writing.system = '{HIDDEN}-people'\nwriting.max_words = 9"));
    app.writer(&format!("{HIDDEN}-colleague")).await.write_all(HIDDEN).await;
    app.run("replies accept writers --all");

    let writer = app.writer("w1").await;
    let page = writer.get(WRITE).await;
    writer.write(&page, "").await.expect(422);
    writer.post("/studies/writers/skip", &[("assignment", &page.assignment())]).await;
    assert_eq!(writer.write_all("Mine").await.len(), 2);
    writer.get("/studies/writers/correct").await.at_step("write");
    app.run("replies accept writers --all");
    for (method, path) in blindpair::testing::route_table().into_iter().filter(|(_, path)| *path != "/logout") {
        writer.send(writer.request(method.parse().unwrap(), &filled_in(path).replace("pilot", "writers"))).await;
    }
    let received = writer.received();
    assert!(received.contains("Trouble 0"));
    for hidden in [HIDDEN, "warm 0", "cold 0", "pilot"] {
        assert!(!received.contains(hidden), "{hidden}");
    }
}

#[tokio::test]
async fn whoever_could_see_the_systems_cannot_rate() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    app.refuses("study enrol pilot root", "has been able to see");
    let (rater, _) = app.rater("r1").await;
    for role in ["admin", "rater"] {
        admin.post("/accounts/r1", &[("action", "role"), ("role", role)]).await.expect(200);
    }
    rater.get(RATE).await.at_step("done").says("has ended");

    let coordinator = app.user("c1", "coordinator").await;
    coordinator.post("/new-study", &[("title", "Own"), ("preset", "heart")]).await.expect(200);
    app.refuses("study enrol own c1", "has been able to see");
    assert_eq!(app.run("study enrol pilot c1"), "Enrolled 1 new rater in pilot.\n");
}

#[tokio::test]
async fn text_is_shown_unaltered_and_never_as_markup() {
    let text = "  <script>alert(1)</script> &amp; Vec<String>\n\n**not bold** 你好 مرحبا 🙂";
    let app = App::with_draft("").await;
    app.import_items([json!({
        "id": "d", "turns": [{"role": "seeker", "text": text}],
        "replies": [{"system": "x", "text": text}, {"system": "y", "text": ""}],
    })]);
    app.run("study open pilot");
    let (_, item) = app.rater("r1").await;
    assert_eq!(item.texts(".turn p"), [text]);
    let mut replies = item.texts("[data-side]");
    replies.sort();
    assert_eq!(replies, [text, "(no reply)"]);
    assert!(item.texts("main script").is_empty());
}
