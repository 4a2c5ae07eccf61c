//! The report's pages, and the gate's.

use super::driver::Browser;
use crate::report::review;

#[tokio::test]
#[ignore = "needs a browser"]
async fn the_first_screen_has_the_alerts_the_answers_and_the_leaderboard_and_leads_on() {
    let app = review(4).await;
    app.user("root", "admin").await;
    let browser = Browser::laptop(&app).await;
    browser.log_in("root").await;
    browser.open("/studies/s/report").await;
    let in_view = "[...document.querySelectorAll('.alert, .verdict, #leaderboard')].filter(e => e.getBoundingClientRect().bottom <= innerHeight).length";
    assert_eq!(browser.eval(in_view).await, 7);
    browser.check_accessibility().await;
    for section in ["agreement", "judges", "systems", "coverage"] {
        browser.follow(&format!(".report > nav [href$={section}]")).await;
        browser.check_accessibility().await;
    }
    browser.follow("[href$=compare]").await;
    browser.click("[name=candidate] [value=new]").await;
    browser.click("[name=baseline] [value=old]").await;
    browser.fill("[name=margin]", "0.25").await;
    browser.follow("#compare button").await;
    browser.says("on 4 of 15 replies").await;
    browser.check_accessibility().await;

    let phone = Browser::phone(&app).await;
    phone.log_in("root").await;
    for page in ["", "/items", "/compare"] {
        phone.open(&format!("/studies/s/report{page}")).await;
        phone.check_accessibility().await;
    }
}
