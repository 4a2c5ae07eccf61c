//! A rater's flags, and the items and forms that come back to them.

use crate::support::{App, PASSWORD, heart_answers};

const SKIP: &str = "/studies/pilot/skip";
const CORRECT: &str = "/studies/pilot/correct";

#[tokio::test]
async fn a_flag_is_acknowledged_and_only_its_rater_can_take_it_back() {
    let app = App::with_pilot(3, 2).await;
    let (rater, first) = app.rater("r1").await;
    let second = rater.rate(&first).await;
    assert!(!second.text().contains("Your flag"));
    // From another tab, in which the item was still open.
    let flag = [("assignment", &*first.assignment()), ("flag", "unsafe"), ("flag_note", "my note")];
    rater.post(SKIP, &flag).await.says("Your flag has gone");
    assert_eq!((app.count("flag").await, app.count("counted_rating").await), (1, 1));

    let correction = rater.get(CORRECT).await;
    rater.submit(&correction, "next", &[]).await.expect(200);
    assert_eq!(app.count("flag where note = 'my note'").await, 1);
    rater.submit(&correction, "next", &[("flag", "")]).await.expect(200);
    assert_eq!(app.count("flag").await, 0);

    rater.post(SKIP, &[("assignment", &second.assignment()), ("flag", "other")]).await;
    let button = rater.get("/studies/pilot/consent").await.attributes("#flags button", "value").remove(0);
    for (client, flags_left) in [(app.rater("r2").await.0, 1), (rater, 0)] {
        client.post("/studies/pilot/consent/flags", &[("assignment", &button)]).await.expect(200);
        assert_eq!(app.count("flag").await, flags_left);
    }
}

#[tokio::test]
async fn an_earlier_item_is_shown_again_only_to_its_rater_and_only_while_it_can_be_rated() {
    let app = App::with_pilot(1, 2).await;
    let (rater, item) = app.rater("r1").await;
    let (other, others_item) = app.rater("r2").await;
    let address = |page: &crate::support::Page| format!("/studies/pilot/unsent?assignment={}", page.assignment());
    app.sql("update assignment set state = 'expired'").await;
    other.get(&address(&item)).await.expect(410);
    let again = rater.get(&address(&item)).await.expect(200);
    assert_eq!(again.warm(), item.warm());
    rater.rate(&again).await.expect(200);
    rater.get(&address(&item)).await.expect(409);
    app.sql("update item set retired_at = now()").await;
    other.get(&address(&others_item)).await.expect(410);
}

#[tokio::test]
async fn a_held_form_keeps_a_question_whose_id_holds_the_word_password() {
    let question = "[[questions]]\nid = 'asks_password'\nkind = 'text'\nprompt = 'Does it ask for one?'";
    let app = App::with_open(question, [crate::support::dialogue(0)]).await;
    let (rater, item) = app.rater("r1").await;
    app.sql("delete from login").await;
    let answers = [heart_answers("first"), vec![("q.asks_password", "It does")]].concat();
    let held = rater.submit(&item, "next", &answers).await.expect(401);
    rater.submit(&held, "next", &[("username", "r1"), ("password", PASSWORD)]).await.at_step("done");
    assert_eq!(app.tables_holding("It does").await, ["rating"]);
}

#[tokio::test]
async fn a_chinese_rater_reads_the_presets_wording_in_chinese_and_a_coordinators_as_written() {
    let app =
        App::with_open("[[questions]]\nid = 'resonance'\nprompt = 'Rings true'", [crate::support::dialogue(0)]).await;
    let (rater, item) = app.rater("r1").await;
    let page = rater.submit(&item, "language", &[("language", "zh-CN")]).await.says("更有支持性").says("Rings true");
    assert!(page.texts("header")[0].contains("预设问题由模型翻译"));
    rater.get("/studies/pilot/instructions").await.says("没有标准答案");
}

#[tokio::test]
async fn a_correction_that_comes_too_late_shows_what_was_written_and_keeps_its_flag() {
    let app = App::with_pilot(3, 1).await;
    let (rater, first) = app.rater("r1").await;
    let second = rater.rate(&first).await;
    let old_tab = rater.get(CORRECT).await;
    rater.rate(&second).await;
    let typed = [("q.rationale", "second thoughts"), ("flag", "unsafe")];
    rater.submit(&old_tab, "next", &typed).await.expect(422).says("is not saved").says("second thoughts");
    assert_eq!((app.count("flag").await, app.count("rating").await), (1, 2));
}

#[tokio::test]
async fn a_flag_on_a_purged_item_waits_for_nobody_and_a_second_purge_or_erasure_says_that_it_changes_nothing() {
    let app = App::with_pilot(1, 1).await;
    let (rater, item) = app.rater("r1").await;
    let purge = format!("study purge pilot {}-d0", crate::support::HIDDEN);
    app.run(&format!("{purge} --yes"));
    rater.post(SKIP, &[("assignment", &item.assignment()), ("flag", "unsafe"), ("flag_only", "yes")]).await;
    assert_eq!((app.count("flag where handled").await, app.count("participant where skips = 0").await), (1, 1));
    app.run("study withdraw pilot r1 --data erase --yes");
    for command in [&purge, "study withdraw pilot r1 --data erase"] {
        let preview = app.run(&format!("{command} --dry-run"));
        assert!(preview.contains("already") && preview.contains("This changes nothing"), "{preview}");
    }
}
