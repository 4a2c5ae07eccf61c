//! The rating page, as a rater uses it.

use serde_json::json;

use super::driver::{Browser, DOWN, ENTER, TAB, UP};
use crate::support::{App, RATE};

async fn at_first_item(app: &App, browser: &Browser) {
    app.enrolled("r1").await;
    browser.log_in("r1").await;
    browser.open(RATE).await;
    browser.consent().await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_rater_goes_from_login_to_the_end_by_keyboard_alone() {
    let app = App::with_pilot(3, 1).await;
    app.enrolled("r1").await;
    let browser = Browser::laptop(&app).await;
    browser.open(RATE).await;
    browser.wait_until("document.activeElement.name === 'username'").await;
    browser.press_on(&format!("r1{TAB}{}{ENTER}", crate::support::PASSWORD)).await;
    for control in ["[name=adult]", "[value=take_part]", "#next .primary", "#next .primary"] {
        while browser.eval(&format!("document.activeElement.matches('{control}')")).await == false {
            browser.press(TAB).await;
        }
        if control.starts_with('#') { browser.press_on(ENTER).await } else { browser.press(" ").await }
    }

    browser.press(&format!("24{ENTER}")).await;
    browser.says("Not saved yet").await;
    browser.press(&format!("12{UP}01{DOWN}{UP}22so 1s kind")).await;
    browser.client.refresh().await.unwrap();
    browser.press_on(ENTER).await;
    let side = |first: bool| if first { "shown_first" } else { "translate(shown_first, 'ab', 'ba')" };
    let stored = format!(
        "rating where answers = jsonb_build_object('overall', jsonb_build_object('preference', jsonb_build_array({second}, 4)),
           'human_alignment', jsonb_build_object('preference', jsonb_build_array({first}, null)),
           'empathic_responsiveness', jsonb_build_object('preference', jsonb_build_array('tie', null)),
           'attunement', jsonb_build_object('preference', jsonb_build_array({first}, null)),
           'resonance', jsonb_build_object('preference', jsonb_build_array({second}, null)),
           'task_following', jsonb_build_object('preference', jsonb_build_array({second}, null)),
           'rationale', jsonb_build_object('text', 'so 1s kind'))",
        first = side(true),
        second = side(false)
    );
    assert_eq!(app.count(&stored).await, 1);

    browser.says("2 of 3").await;
    assert_eq!(browser.eval("document.querySelectorAll('.question :checked').length").await, 0);
    browser.press_on(&format!("s{ENTER}")).await;
    browser.press_on(&format!("1111111{ENTER}")).await;
    browser.says("You rated 2 items").await;
    browser.check_accessibility().await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_usual_item_fits_a_laptop_and_opens_at_the_last_turn() {
    let app = App::with_draft("").await;
    let words = |n: usize| "Some words of usual size. ".repeat(n / 5);
    let turns: Vec<_> =
        (0..21).map(|n| json!({"role": if n % 2 == 0 { "seeker" } else { "supporter" }, "text": words(40)})).collect();
    app.import_items([json!({"id": "d", "turns": turns, "replies": [{"system": "x", "text": words(85)}, {"system": "y", "text": words(20)}]})]);
    app.run("study open pilot");
    let browser = Browser::laptop(&app).await;
    at_first_item(&app, &browser).await;
    browser.check_accessibility().await;
    for fact in [
        "[...document.querySelectorAll('html, .answers, [data-side]')].every(e => e.scrollHeight <= e.clientHeight)",
        "document.querySelector('.turn.last').getBoundingClientRect().bottom <= innerHeight",
        "new Set([...document.querySelectorAll('.reply')].map(e => e.offsetWidth + ' ' + e.offsetHeight)).size === 1",
        "performance.getEntriesByType('resource').reduce((sum, file) => sum + file.decodedBodySize, 0) < 40000",
    ] {
        assert_eq!(browser.eval(fact).await, true, "{fact}");
    }
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn any_script_and_length_shows_on_a_phone_in_the_dark_and_zoomed() {
    let app = App::with_draft("").await;
    let turns = ["我最近总是睡不着 😞", "أشعر بالوحدة هذه الأيام", &"x".repeat(5000)]
        .map(|text| json!({"role": "seeker", "text": text}));
    app.import_items([json!({"id": "d", "turns": turns, "replies": [{"system": "x", "text": "y".repeat(900)}, {"system": "y", "text": "好"}]})]);
    app.run("study open pilot");
    let phone = Browser::start(&app, (360, 740), &["--force-dark-mode"]).await;
    at_first_item(&app, &phone).await;
    phone.check_accessibility().await;
    assert_eq!(phone.eval("matchMedia('(prefers-color-scheme: dark)').matches").await, true);
    assert_eq!(
        phone.eval("[...document.querySelectorAll('.turn p')].map(p => getComputedStyle(p).direction)").await,
        json!(["ltr", "rtl", "ltr"])
    );
    // A laptop at 200% zoom.
    let zoomed = Browser::start(&app, (683, 384), &[]).await;
    zoomed.log_in("r1").await;
    zoomed.open(RATE).await;
    zoomed.check_accessibility().await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn neither_an_input_method_nor_a_lost_connection_nor_an_expired_login_loses_answers() {
    let app = App::with_pilot(2, 1).await;
    let browser = Browser::laptop(&app).await;
    at_first_item(&app, &browser).await;
    browser.press("1311111why").await;
    browser.eval("(window.realFetch = fetch, window.tries = 0, window.fetch = () => (tries++, Promise.reject(new TypeError())), 0)").await;
    browser.eval("document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', isComposing: true, bubbles: true}))").await;
    assert_eq!(browser.eval("tries").await, 0);
    browser.press(ENTER).await;
    browser.says("The connection was lost").await;

    browser.eval("(window.fetch = realFetch, 0)").await;
    app.sql("delete from login").await;
    browser.press_on(ENTER).await;
    browser.check_accessibility().await;
    browser.fill("[name=username]", "r1").await;
    browser.fill("[name=password]", crate::support::PASSWORD).await;
    browser.follow("#next button").await;
    browser.says("2 of 2").await;
    assert_eq!(app.count("rating where answers #>> '{rationale,text}' = 'why'").await, 1);
}
