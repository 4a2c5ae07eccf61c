//! From a planned size to a frozen plan.

use super::driver::Browser;
use crate::plans::FROZEN;
use crate::support::{App, dialogue};

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_design_is_tried_applied_and_frozen_and_fits_a_phone() {
    let app = App::with_draft("").await;
    app.import_items((0..40).map(dialogue));
    app.user("root", "admin").await;
    let browser = Browser::phone(&app).await;
    let check = async || {
        browser.check_accessibility().await;
        assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth").await, true);
    };
    browser.log_in("root").await;
    browser.open("/studies/pilot/plan").await;
    browser.fill("[name=detect]", "50").await;
    browser.follow("#design .primary").await;
    browser.says("To find 50 Elo by the people’s own figure takes").await;
    check().await;
    browser.follow("#forecast p:nth-of-type(4) a").await;
    browser.says("It finds a difference of 50 Elo").await;
    browser.follow("[formmethod=post]").await;
    browser.says("It takes 56 ratings").await;

    browser.open(FROZEN).await;
    for (name, value) in &crate::plans::INTENT[1..] {
        browser.fill(&format!("[name={name}]"), value).await;
    }
    browser.follow("#intent button").await;
    check().await;
    browser.follow("#confirm button").await;
    check().await;
    browser.open("/studies/pilot/report").await;
    browser.says("The planned comparison").await;
    check().await;
}
