//! What a writer is given, and what becomes of what they send.

use futures_util::future::join_all;

use super::{WRITE, with_writing};
use crate::prolific::{arrive, set_up_for};
use crate::support::{App, HIDDEN, RATE, dialogue, rows};

const CORRECT: &str = "/studies/writers/correct";

#[tokio::test]
async fn each_dialogue_gets_exactly_its_replies_from_different_people_under_their_cap() {
    let app = with_writing(6, "", "max_items_per_rater = 4\nwriting.replies_per_dialogue = 2").await;
    let mut writers = Vec::new();
    for n in 0..6 {
        writers.push(app.writer(&format!("w{n}")).await);
    }
    for _ in 0..2 {
        join_all(writers.iter().map(|writer| writer.write_all("Words"))).await;
    }
    let two_each =
        "(select from written_reply group by dialogue having count(*) = 2 and count(distinct pseudonym) = 2) d";
    assert_eq!((app.count(two_each).await, app.count("rating").await), (6, 12));
    assert_eq!(app.count("participant where items_rated > 4").await, 0);
    assert!(writers.iter().all(|writer| !writer.received().contains("cold ")));
}

#[tokio::test]
async fn a_reply_outside_the_limits_is_refused_with_its_text_kept_in_either_language() {
    let app = with_writing(2, "", "writing.min_words = 3\nwriting.max_words = 5").await;
    let writer = app.writer("w1").await;
    let page = writer.get(WRITE).await.at_step("write").says("3 to 5 words.");
    for (text, why) in
        [("Too <b>short", "Yours has 2."), ("a b c d e f", "Yours has 6."), (" … ", "Please write a reply")]
    {
        let refused = writer.write(&page, text).await.expect(422).at_step("write").says(why);
        assert_eq!(refused.texts("#reply"), [text]);
    }
    writer.post("/language", &[("language", "zh-CN")]).await;
    writer.write(&page, "我在听，你说吧。").await.expect(422).says("3 至 5 字。你写了 6 字。");
    writer.write(&page, "我在听。\r\n说吧").await.at_step("write").says("请写出支持者");
    assert_eq!(app.count("written_reply where text = E'我在听。\\n说吧' and pasted is null").await, 1);
}

#[tokio::test]
async fn the_last_reply_is_corrected_until_it_is_accepted_and_no_second_text_is_lost() {
    let app = with_writing(1, "", "").await;
    let writer = app.writer("w1").await;
    let page = writer.get(WRITE).await;
    let counted = |text| [("reply", text), ("pasted", "3"), ("unkeyed", "1")];
    for _ in 0..2 {
        writer.submit(&page, "next", &counted("First try")).await.says("You wrote 1 reply.");
    }
    writer.write(&page, "From another tab").await.says("that reply stands").says("From another tab");
    let correction = writer.get(CORRECT).await.says("First try");
    let seen = app.reply_id("First try");
    writer.submit(&correction, "next", &counted("Second try")).await.says("Your correction is saved");
    assert!(app.run(&format!("replies accept writers {seen}")).contains("Accepted 0 replies. Passed over"));
    app.run("replies accept writers --all");
    writer.write(&correction, "Third try").await.expect(422).says("reviewed it").says("Third try");
    writer.get(CORRECT).await.says("until the study team has reviewed it");
    let own = rows(writer.get("/studies/writers/consent/ratings").await.body);
    assert_eq!(["reply", "standing", "pasted"].map(|key| own[0][key].as_str()), ["Second try", "accepted", "6"]);
    assert_eq!((own.len(), app.count("participant where items_rated = 1").await), (1, 1));
}

#[tokio::test]
async fn a_late_reply_is_kept_and_takes_the_place_of_one_that_is_rejected() {
    let app = with_writing(1, "", "writing.replies_per_dialogue = 1").await;
    let slow = app.writer("slow").await;
    let page = slow.get(WRITE).await;
    app.expire_leases().await;
    app.writer("quick").await.write_all("Quick").await;
    slow.write(&page, "Slow").await.says("You wrote 1 reply");
    assert!(app.run(&format!("replies accept writers {}", app.reply_id("Slow"))).contains("Accepted 0"));
    app.run(&format!("replies reject writers {} --reason Careless", app.reply_id("Quick 0")));
    assert!(app.run("replies accept writers --all").contains("Accepted 1 reply."));
    assert_eq!(app.count("reply where text = 'Slow'").await, 1);
}

#[tokio::test]
async fn nobody_meets_a_dialogue_in_both_tasks_whichever_came_first_and_in_copies_too() {
    let app = App::with_open("ratings_per_item = 5", (0..4).map(dialogue)).await;
    app.open_writing("max_items_per_rater = 2");
    let wrote = app.writer("w1").await.write_all("Words").await;
    let (rater, _) = app.rater("w1").await;
    let mut both: Vec<usize> = rater.rate_all().await.into_iter().map(|(n, _)| n).chain(wrote.clone()).collect();
    both.sort_unstable();
    assert_eq!(both, [0, 1, 2, 3]);

    // One who has only been shown an item has seen its replies.
    let (other, item) = app.rater("r2").await;
    let rated = other.rate(&item).await;
    app.expire_leases().await;
    let mut seen = [item.warm().0, rated.warm().0].to_vec();
    seen.extend(app.writer("r2").await.write_all("Words").await);
    seen.sort_unstable();
    assert_eq!(seen, [0, 1, 2, 3]);

    let admin = app.user("root", "admin").await;
    admin.post("/studies/pilot/settings/copy", &[("slug", "again"), ("title", "Again"), ("items", "yes")]).await;
    app.run("study enrol again w1");
    app.run("study open again");
    let mut page = rater.begin_at("/studies/again/rate", &["take_part"]).await;
    for _ in 0..2 {
        assert!(!wrote.contains(&page.warm().0));
        page = rater.rate(&page).await;
    }
    page.at_step("done");
}

#[tokio::test]
async fn a_prolific_writer_is_given_no_item_of_their_dialogues_as_a_prolific_rater() {
    let app = App::with_pilot(4, 1).await;
    app.open_writing("");
    let (writer, _) = arrive(&app, &set_up_for(&app, "writers", "3").await.1, "p1", "first").await;
    writer.begin_at(WRITE, &["take_part"]).await;
    let wrote = writer.write_all("Words").await;
    let (_, link) = set_up_for(&app, "pilot", "2").await;
    let (_, refusal) = arrive(&app, &link, "p1", "second").await;
    refusal.expect(403);
    app.sql("update prolific set quota = 1").await;
    let (rater, _) = arrive(&app, &link, "p1", "second").await;
    rater.begin(&["take_part"]).await;
    let rated = rater.rate_all().await;
    assert!(wrote.len() == 3 && rated.len() == 1 && !wrote.contains(&rated[0].0), "{wrote:?} {rated:?}");
}

#[tokio::test]
async fn an_imported_writer_is_barred_by_name_and_is_named_in_no_bundle() {
    let app = App::with_draft("").await;
    let name = format!("{HIDDEN}-ann");
    let upper = name.to_uppercase();
    app.file("wide.csv", format!("id,prompt,human,model-x,writer\nd0,Trouble 0,warm 0,cold 0,{upper}\n"));
    app.file(
        "long.csv",
        "id,prompt,system,reply,Writer ID\nd1,Trouble 1,human,warm 1,p77\nd1,Trouble 1,model-x,cold 1,\n",
    );
    app.run("import items pilot wide.csv long.csv");
    app.run("study open pilot");
    let (ann, _) = app.rater(&name).await;
    assert_eq!(ann.rate_all().await.iter().map(|(n, _)| *n).collect::<Vec<_>>(), [1]);
    ann.get(RATE).await.at_step("done");
    let bundle = app.export("analysis");
    assert!(bundle.values().all(|file| !String::from_utf8_lossy(file).to_lowercase().contains(&name)));
    assert!(String::from_utf8_lossy(&bundle["items.jsonl"]).contains(r#""writer":"imported-2""#));
    assert_eq!(app.pilot_report()["writers"]["writers"], 2);
}
