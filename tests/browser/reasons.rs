//! Reading and coding reasons.

use super::driver::{Browser, ENTER};
use crate::reasons::{CODE, CODEBOOK, REASONS, with_reasons};

#[tokio::test]
#[ignore = "needs a browser"]
async fn reasons_are_coded_by_keyboard_and_then_found_by_their_code() {
    let (app, ..) = with_reasons(2, &["take_part"]).await;
    let browser = Browser::laptop(&app).await;
    browser.log_in("root").await;
    browser.open(CODE).await;
    browser.press("212").await;
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
    browser.press_on(ENTER).await;
    browser.says("No reason is left").await;
    assert_eq!([app.count("coding where codes = '{1}'").await, app.count("coding where codes = '{}'").await], [1, 1]);
    for (page, says) in [
        (format!("{REASONS}?code=1"), "1 reason"),
        (CODEBOOK.into(), "Warmth"),
        ("/studies/pilot/paper".into(), "1 coder"),
    ] {
        browser.open(&page).await;
        browser.says(says).await;
        browser.check_accessibility().await;
    }
}
