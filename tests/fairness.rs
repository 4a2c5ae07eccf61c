//! What Prolific raters are told, and what they are held to.

use crate::prolific::{arrive, at_work, filled, has_code, set_up};
use crate::support::{App, RATE, check_item, dialogue};

const SKIP: &str = "/studies/pilot/skip";

#[tokio::test]
async fn the_skip_limit_is_stated_and_warned_of_and_spares_practice_and_distress() {
    let app = App::with_open("", (0..9).map(dialogue).chain([check_item(50, "practice")])).await;
    let (_, link) = set_up(&app, "3").await;
    let (rater, practice) = at_work(&app, &link, "p1").await;
    rater.get("/studies/pilot/instructions").await.says("you have 1 skip left");
    let item = rater.skip(&practice).await.says("You have one skip left");
    let item = rater.post(SKIP, &[("assignment", &item.assignment()), ("flag", "distressing")]).await;
    let item = rater.skip(&item.says("You have one skip left")).await.says("You have no skips left");
    assert_eq!(item.attributes("#skip", "type"), ["button"]);
    let item = rater.post(SKIP, &[("assignment", &item.assignment()), ("distressing", "yes")]).await.at_step("item");
    rater.skip(&item).await.says("skipped more conversations than the study allows");

    app.rater("r1").await.0.get("/studies/pilot/instructions").await.says("You can skip any conversation");
}

#[tokio::test]
async fn each_study_has_its_own_login_and_an_ended_one_asks_for_no_password() {
    let app = App::with_pilot(4, 1).await;
    let (admin, link) = set_up(&app, "2").await;
    admin.submit(&admin.get("/studies/pilot/settings/copy").await, "next", &[]).await;
    app.run("study open pilot-2");
    let settings = admin.get("/studies/pilot-2/raters/prolific").await;
    let second_link = admin.submit(&settings, "next", &[("quota", "2")]).await.texts("#link").remove(0);
    let (rater, item) = at_work(&app, &link, "p1").await;
    let enter = async |link: &str| rater.submit(&rater.get(&filled(link, "p1", "first")).await, "next", &[]).await;
    enter(second_link.strip_prefix(&app.url).unwrap()).await.at_step("consent");
    let item = rater.rate(&item).await.at_step("item");

    app.sql("delete from login where participant_id is not null").await;
    let held = rater.rate_because(&item, "kept").await.expect(401);
    for page in [&held, &rater.get(RATE).await.expect(403)] {
        assert!(page.text().contains("Prolific") && page.texts("[type=password]").is_empty(), "{}", page.text());
    }
    enter(&link).await.at_step("item");
    has_code(&rater.submit(&held, "next", &[]).await, "FINISHED");

    // The next person at this computer is not taken for them.
    app.enrolled("r1").await;
    rater.log_in("r1", crate::support::PASSWORD).await;
    rater.get(RATE).await.at_step("consent");
}

#[tokio::test]
async fn a_second_try_at_the_qualification_is_marked_afresh() {
    let app = App::with_open("", (0..3).map(dialogue).chain([50, 51].map(|n| check_item(n, "qualification")))).await;
    let (_, link) = set_up(&app, "1").await;
    let (rater, item) = at_work(&app, &link, "p1").await;
    let last = rater.rate_wrongly(&item).await;
    rater.rate_wrongly(&last).await;
    // A double click must not be taken for an answer of the second try.
    let instructions = rater.rate_wrongly(&last).await.says("You have one more try");
    rater.submit(&instructions, "next", &[]).await;
    assert_eq!(rater.rate_all().await.iter().map(|(n, _)| n / 50).collect::<Vec<_>>(), [1, 1, 0]);
    has_code(&rater.get(RATE).await, "FINISHED");
    assert_eq!(app.count("consented_rating where left_out = 'qualification'").await, 4);
}

#[tokio::test]
async fn every_rater_meets_as_many_attention_items_as_they_may_fail_and_cannot_correct_one() {
    let app = App::with_open("", (0..30).map(dialogue).chain((50..53).map(|n| check_item(n, "attention")))).await;
    let (admin, link) = set_up(&app, "8").await;
    for id in ["p1", "p2", "p3"] {
        let (rater, mut page) = at_work(&app, &link, id).await;
        while page.step() == "item" {
            let is_attention = !page.texts("#attention").is_empty();
            page = rater.rate_wrongly(&page).await;
            if is_attention && page.step() == "item" {
                rater.rate(&rater.get("/studies/pilot/correct").await).await.says("correction is saved");
            }
        }
        has_code(&page, "INATTENTIVE");
    }
    admin.submit(&admin.get("/studies/pilot/raters/prolific").await, "next", &[("attention_failures", "4")]).await;
    admin.get("/studies/pilot").await.says("The study has 3 attention items, so no Prolific rater can fail the 4");
}

#[tokio::test]
async fn a_pause_before_any_work_gives_no_finishing_code() {
    let app = App::with_open("", (0..3).map(dialogue).chain([check_item(50, "practice")])).await;
    let (_, link) = set_up(&app, "2").await;
    let (rater, practice) = at_work(&app, &link, "p1").await;
    app.run("study pause pilot");
    assert!(rater.rate(&practice).await.says("The study has stopped").texts("#code").is_empty());
}

#[tokio::test]
async fn bonus_lines_are_by_batch_and_less_what_a_screen_out_was_paid() {
    let app = App::with_open("", (0..3).map(dialogue).chain([check_item(50, "qualification")])).await;
    let (admin, link) = set_up(&app, "1").await;
    at_work(&app, &link, "p1").await.0.rate_all().await;
    let (screened, _) = arrive(&app, &link.replace("{{%STUDY_ID%}}", "s2"), "p2", "first").await;
    let instructions = screened.rate_wrongly(&screened.begin(&["take_part"]).await).await;
    screened.rate_wrongly(&screened.submit(&instructions, "next", &[]).await).await.at_step("done");

    let page = admin.get("/studies/pilot/raters/payment?per_item=1&prolific_reward=1.5&screen_out_reward=0.25").await;
    assert_eq!(page.texts("h3"), ["Prolific study s1", "Prolific study s2"]);
    assert_eq!(page.texts("[id^=bonuses]"), ["p1,0.50\n", "p2,1.75\n"]);
    admin.get("/studies/pilot/raters/prolific").await.says("request a return").says("content warning for sensitive");
}

#[tokio::test]
async fn a_pause_lets_them_finish_the_item_in_hand_after_a_reload() {
    let app = App::with_pilot(4, 1).await;
    let (_, link) = set_up(&app, "3").await;
    let (rater, item) = at_work(&app, &link, "p1").await;
    app.run("study pause pilot");
    let again = rater.get(RATE).await.at_step("item");
    assert_eq!(again.assignment(), item.assignment());
    has_code(&rater.rate(&again).await, "FINISHED");
    assert_eq!(app.count("counted_rating").await, 1);
}

#[tokio::test]
async fn no_skip_is_charged_in_the_qualification_or_after_the_lease_and_a_chosen_reason_stands() {
    let items = (0..6).map(dialogue).chain([50, 51].map(|n| check_item(n, "qualification")));
    let app = App::with_open("", items).await;
    let (_, link) = set_up(&app, "2").await;
    let (rater, first) = at_work(&app, &link, "p1").await;
    let item = rater.rate(&rater.skip(&first).await).await.says("You have one skip left");
    app.sql("update assignment set state = 'expired' where state = 'leased'").await;
    let item = rater.skip(&item).await.says("You have one skip left");
    let item = rater.skip(&item).await.says("You have no skips left");
    assert_eq!(item.attributes("#flag-and-skip", "popovertarget"), ["last-skip"]);
    let form = [("assignment", &*item.assignment()), ("flag", "personal_data"), ("distressing", "yes")];
    rater.post(SKIP, &form).await.at_step("item");
    assert_eq!(app.count("flag where reason = 'personal_data'").await, 1);
}
