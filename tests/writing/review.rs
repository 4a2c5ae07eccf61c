//! Marks, findings, and accepting and rejecting replies.

use serde_json::json;

use super::{REPLIES, WRITE, answered, with_writing};
use crate::support::{HIDDEN, rows};

const POLISHED: &str =
    "It sounds as though you are carrying a great deal right now, and that is completely understandable.";

#[tokio::test]
async fn signs_mark_a_reply_and_only_the_audits_findings_keep_it_from_accepting_all() {
    let app = with_writing(6, "", "").await;
    let mut late = answered(3);
    late["replies"] = json!([{"system": "late", "text": POLISHED}]);
    let twin = "I have been there myself, and it took me a long time to tell anyone about it";
    let like_a_model = POLISHED.replace("completely", "so");
    let texts = ["Plain words", "Pasted words", "Quick words", &like_a_model, twin, "As an AI I cannot say"];
    let writer = app.writer("w1").await;
    let mut page = writer.get(WRITE).await;
    while page.step() == "write" {
        let pasted = if page.trouble() == 1 { "7" } else { "2" };
        page = writer
            .submit(&page, "next", &[("reply", texts[page.trouble()]), ("pasted", pasted), ("unkeyed", "0")])
            .await;
    }
    let other = app.writer("w2").await;
    other.write(&other.get(WRITE).await, &format!("{twin}!")).await;
    app.sql("update rating set seconds = case when answers::text like '%Quick%' then 0.5 else 60 end").await;

    assert!(app.run("replies accept writers --all --unmarked").contains("Accepted 2 replies."));
    app.import_items([late]);
    assert_eq!(app.count("reply where marked").await, 1);
    let listed = rows(app.run("replies list writers"));
    let signs = texts.map(|text| {
        let row = listed.iter().find(|row| row["text"] == text).unwrap();
        format!("{}{}", row["marks"], row["findings"])
    });
    assert_eq!(signs, ["", "pasted", "fast", "like_a_model", "like_another", "speaks_as_ai"]);
    let said = app.run("replies accept writers --all");
    assert!(said.contains("Accepted 4 replies.") && said.contains("Still waiting for a decision: 1."), "{said}");
    assert_eq!(app.count("reply where marked").await, 5);
}

#[tokio::test]
async fn a_rejection_needs_a_reason_opens_the_slot_and_still_pays() {
    let app = with_writing(2, "", "writing.replies_per_dialogue = 1").await;
    let writer = app.writer("w1").await;
    writer.write_all("Mine").await;
    app.take_time().await;
    let admin = app.user("root", "admin").await;
    let review = admin.get(REPLIES).await.says("Trouble 0").says("Mine 0");
    assert!(!review.text().contains("w1"));
    let id = app.reply_id("Mine 0");
    let reject = async |reason| {
        admin.submit(&review, &format!("reject-{id}"), &[("action", "reject"), ("reason", reason)]).await
    };
    reject(" ").await.expect(422).says("needs a reason");
    reject("Off topic").await.says("Rejected 1 reply.");
    reject("Off topic").await.says("Rejected 0 replies.");
    writer.get(WRITE).await.at_step("done");
    assert!(writer.get("/studies/writers/consent/ratings").await.body.contains("rejected,Off topic"));
    assert_eq!(rows(admin.get("/studies/writers/raters/payment.csv?per_item=1").await.body)[0]["amount"], "2.00");

    assert_eq!(app.writer("w2").await.write_all("Theirs").await, [0]);
    app.take_time().await;
    admin.post(REPLIES, &[("action", "take_back"), ("reply", &id)]).await.expect(200);
    // The page is from before the second writer's reply.
    admin.submit(&review, "clear", &[("action", "accept_clear")]).await.says("Accepted 1 reply.");
    admin.get(&format!("{REPLIES}?standing=set_aside")).await.says("Mine 0");
    admin.post(REPLIES, &[("action", "accept"), ("reply", &app.reply_id("Theirs 0"))]).await.says("1 new item");
    assert_eq!(app.count("reply where system = 'human' and name = 'human-1'").await, 2);
    app.refuses("import undo pilot 2", "accepted from writers");
}

#[tokio::test]
async fn accepted_replies_get_their_share_of_a_sample_whether_the_models_came_before_or_after() {
    let more_models = |n| {
        let replies = ["x", "y"].map(|system| json!({"system": system, "text": format!("{system} {n}")}));
        json!({"id": format!("{HIDDEN}-d{n}"), "replies": replies})
    };
    let with_a_human =
        "slots s join item i on i.id = s.item_id join reply r on r.id in (reply_a, reply_b) where system = 'human'";
    for sample in ["pairing = 'sample:2'", "human_sample = 2"] {
        let app = with_writing(4, &format!("{sample}\nseed = 1"), "").await;
        app.import_items((0..4).map(more_models));
        for name in ["w1", "w2"] {
            app.writer(name).await.write_all(name).await;
            app.run("replies accept writers --all");
        }
        assert_eq!((app.count(with_a_human).await, app.count("slots where study_id = 1").await), (4, 12), "{sample}");
    }

    let app = crate::support::App::with_draft("pairing = 'sample:3'\nseed = 1").await;
    app.import_items((0..4).map(|n| json!({"id": format!("{HIDDEN}-d{n}"), "turns": answered(n)["turns"]})));
    app.open_writing("");
    app.writer("w1").await.write_all("Words").await;
    assert!(app.run("replies accept writers --all").contains("In no item for people"));
    app.import_items((0..4).map(more_models));
    assert_eq!(app.count(with_a_human).await, 8);
}
