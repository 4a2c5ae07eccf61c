//! The rating page and a pool's links on a touch screen.

use super::driver::{Browser, ENTER};
use super::presets::{in_english, with_preset};

#[tokio::test]
#[ignore = "needs Chromium"]
async fn on_a_phone_options_are_whole_large_and_unchosen_and_return_starts_a_line() {
    let app = with_preset("empathy-review", in_english()).await;
    let phone = Browser::phone(&app).await;
    phone.at_first_item(&app).await;
    phone.check_accessibility().await;
    for fact in [
        "document.activeElement === document.body",
        "[...document.querySelectorAll('.options span, #submit, #skip, #flag')].every(e => e.offsetHeight >= 44)",
        "[...document.querySelectorAll('.anchored small')].every(e => e.offsetWidth > 200)",
    ] {
        assert_eq!(phone.eval(fact).await, true, "{fact}");
    }
    phone.click("#flag").await;
    phone.check_accessibility().await;
    assert_eq!(
        phone.eval("document.getElementById('flag-and-skip').getBoundingClientRect().bottom < innerHeight").await,
        true
    );
    phone.click("#flag-panel [popovertargetaction]").await;
    phone.eval("document.querySelectorAll('.options label:first-child input').forEach(option => option.click())").await;
    phone.fill("[name='q.rationale']", &format!("one{ENTER}two")).await;
    assert_eq!(app.count("rating").await, 0);
    phone.follow("#submit").await;
    assert_eq!(app.count(r"rating where answers #>> '{rationale,text}' = E'one\ntwo'").await, 1);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn on_a_phone_an_invitations_link_has_the_width_of_the_page() {
    let app = crate::support::App::start().await;
    let admin = app.user("root", "admin").await;
    admin.submit(&admin.post("/pools", &[("name", "crowd")]).await, "invite", &[]).await.expect(200);
    let phone = Browser::phone(&app).await;
    phone.log_in("root").await;
    phone.open("/pools/1").await;
    phone.eval("document.getElementById('invitations').scrollIntoView()").await;
    phone.check_accessibility().await;
    assert_eq!(phone.eval("document.querySelector('.copyable').offsetWidth > 250").await, true);
}
