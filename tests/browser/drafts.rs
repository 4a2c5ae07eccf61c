//! What a rater has entered and not yet sent.

use serde_json::json;

use super::driver::{Browser, ENTER};
use crate::support::{App, RATE, heart_answers};

const CORRECT: &str = "/studies/pilot/correct";
const OFFLINE: &str = "(window.fetch = () => Promise.reject(new TypeError()), 0)";

async fn at_item(items: usize) -> (App, Browser) {
    let app = App::with_pilot(items, 1).await;
    let browser = Browser::laptop(&app).await;
    browser.at_first_item(&app).await;
    (app, browser)
}

async fn flag_as_unsafe(browser: &Browser) {
    browser.click("#flag").await;
    browser.fill("[name=flag_note]", "my note").await;
    browser.eval("document.querySelector('[value=unsafe]').focus()").await;
    browser.press(ENTER).await;
    browser.wait_until("!document.querySelector(':popover-open')").await;
}

async fn value_of(browser: &Browser, name: &str) -> serde_json::Value {
    browser.eval(&format!("new FormData(document.getElementById('next')).get('{name}')")).await
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn answers_outlast_their_lease_and_are_submitted_late() {
    let (app, browser) = at_item(1).await;
    browser.press("1311111in time").await;
    app.expire_leases().await;
    app.rater("r2").await.0.rate_all().await;
    browser.reload().await;
    browser.says("answers on an earlier conversation").await;
    browser.check_accessibility().await;
    browser.follow("#unsent-open").await;
    browser.check_accessibility().await;
    browser.follow("#submit").await;
    browser.says("You rated 1 item").await;
    assert_eq!(app.count("rating where surplus and answers #>> '{rationale,text}' = 'in time'").await, 1);
    assert_eq!(browser.eval("sessionStorage.length").await, 0);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_flag_outlasts_a_reload_a_change_of_language_and_a_lost_connection() {
    let (app, browser) = at_item(2).await;
    browser.press("1311111").await;
    flag_as_unsafe(&browser).await;
    assert_eq!(app.count("rating").await, 0);
    browser.reload().await;
    browser.follow("#language button").await;
    browser.says("总体而言").await;
    browser.check_accessibility().await;
    browser.follow("#language button").await;
    browser.eval(OFFLINE).await;
    browser.click("#flag").await;
    browser.click("#flag-and-skip").await;
    browser.says("may not be saved yet").await;
    browser.reload().await;
    browser.follow("#submit").await;
    browser.says("Your flag has gone to the study team").await;
    assert_eq!(app.count("flag where reason = 'unsafe' and note = 'my note'").await, 1);

    browser.open("/studies/pilot/consent").await;
    browser.check_accessibility().await;
    browser.follow("#flags button").await;
    assert_eq!(app.count("flag").await, 0);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_flag_on_an_item_that_was_rated_in_another_tab_is_sent_after_a_reload() {
    let (app, browser) = at_item(2).await;
    flag_as_unsafe(&browser).await;
    let other_tab = app.nobody();
    other_tab.log_in("r1", crate::support::PASSWORD).await;
    other_tab.submit(&other_tab.get(RATE).await, "next", &heart_answers("first")).await.at_step("item");
    browser.reload().await;
    browser.says("Your flag has gone to the study team").await;
    assert_eq!(app.count("flag join rating using (item_id) where note = 'my note'").await, 1);
    assert_eq!(app.count("participant where skips = 0").await, 1);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_corrections_draft_can_clear_an_answer_and_goes_when_it_is_cancelled() {
    let (_app, browser) = at_item(2).await;
    browser.press_on(&format!("1311111why{ENTER}")).await;
    browser.open(CORRECT).await;
    browser.click("[name='q.overall'][value=second]").await;
    browser.eval("document.querySelector('[name=\"q.rationale\"]').select()").await;
    browser.eval("document.querySelector('[name=\"q.rationale\"]').focus()").await;
    browser.press("\u{e003}").await;
    browser.reload().await;
    browser.says("did not save").await;
    assert_eq!([value_of(&browser, "q.overall").await, value_of(&browser, "q.rationale").await], ["second", ""]);

    browser.follow("#cancel").await;
    browser.open(CORRECT).await;
    assert_eq!([value_of(&browser, "q.overall").await, value_of(&browser, "q.rationale").await], ["first", "why"]);
    assert!(!browser.text().await.contains("did not save"));
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn the_skip_key_after_the_last_question_is_no_reason() {
    let (app, browser) = at_item(2).await;
    browser.press(&format!("1311111s{ENTER}")).await;
    browser.says("Press Enter again").await;
    browser.press_on(ENTER).await;
    assert_eq!((app.count("rating").await, app.count("assignment where state = 'skipped'").await), (0, 1));
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn skip_takes_no_click_while_its_page_is_new() {
    let (_app, browser) = at_item(2).await;
    let is_hit_at = async |milliseconds: u32| {
        let script = format!(
            "(skip => {{
               skip.style.animationName = 'none'; skip.offsetWidth; skip.style.animationName = '';
               skip.getAnimations()[0].currentTime = {milliseconds};
               const box = skip.getBoundingClientRect();
               return document.elementFromPoint(box.x + 9, box.y + 9) === skip;
             }})(document.getElementById('skip'))"
        );
        browser.eval(&script).await
    };
    assert_eq!([is_hit_at(400).await, is_hit_at(1000).await], [json!(false), json!(true)]);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_slow_submit_says_that_it_is_saving() {
    let (_app, browser) = at_item(2).await;
    browser.eval("(window.fetch = () => new Promise(() => {}), 0)").await;
    browser.press(&format!("1311111{ENTER}")).await;
    browser.says("Saving…").await;
    browser.press("too late").await;
    assert_eq!(value_of(&browser, "q.rationale").await, "");
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_flag_is_sent_when_its_answers_are_discarded() {
    let (app, browser) = at_item(1).await;
    flag_as_unsafe(&browser).await;
    app.expire_leases().await;
    app.rater("r2").await.0.rate_all().await;
    browser.reload().await;
    browser.says("answers on an earlier conversation").await;
    browser.follow("#unsent-discard").await;
    browser.says("Your flag has gone to the study team").await;
    assert_eq!(
        (app.count("flag where note = 'my note'").await, app.count("participant where skips > 0").await),
        (1, 0)
    );
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_flag_is_sent_when_its_item_can_no_longer_be_rated() {
    let (app, browser) = at_item(1).await;
    flag_as_unsafe(&browser).await;
    app.sql("update item set retired_at = now(); update assignment set state = 'expired'; delete from slots").await;
    browser.reload().await;
    browser.says("Your flag has gone to the study team").await;
    assert_eq!(app.count("flag where note = 'my note'").await, 1);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn logging_out_leaves_no_draft() {
    let (_app, browser) = at_item(1).await;
    browser.press("13").await;
    assert_eq!(browser.eval("sessionStorage.length").await, 1);
    browser.open("/").await;
    browser.follow("[data-logout] button").await;
    assert_eq!(browser.eval("sessionStorage.length").await, 0);
}
