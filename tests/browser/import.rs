//! The import's pages, as a coordinator uses them.

use fantoccini::Locator;

use super::driver::{Browser, ENTER};
use crate::support::App;

async fn choose(browser: &Browser, column: &str, role: &str) {
    browser.click(&format!("[name='role:{column}'] [value='{role}']")).await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_coordinator_maps_a_table_imports_it_and_redacts_a_reply_on_a_laptop_and_a_phone() {
    for size in [(1366, 768), (375, 700)] {
        let app = App::with_draft("").await;
        app.user("root", "admin").await;
        app.file(
            "mine.csv",
            "No;Text;Ours;Theirs\n007;I feel so alone;I am right here;As an AI I cannot say\n;Hi;a;b\n",
        );
        let browser = Browser::start(&app, size, &[]).await;
        browser.log_in("root").await;
        browser.open("/studies/pilot/import").await;
        browser.check_accessibility().await;
        let files = browser.client.find(Locator::Css("[name=files]")).await.unwrap();
        files.send_keys(app.folder.path().join("mine.csv").to_str().unwrap()).await.unwrap();
        browser.follow("#next .primary").await;
        browser.says("does not settle what it holds").await;
        browser.check_accessibility().await;

        for (column, role) in
            [("No", "dialogue"), ("Text", "conversation"), ("Ours", "reply:ours"), ("Theirs", "reply:theirs")]
        {
            choose(&browser, column, role).await;
        }
        browser.fill("[name='system:Ours']", "human").await;
        browser.press_on(ENTER).await;
        browser.says("The good rows: Would add 1 dialogue").await;
        browser.check_accessibility().await;
        assert_eq!(app.count("dialogue").await, 0);
        browser.follow("[value=import_good_rows]").await;
        browser.says("Left out 1 bad row").await;
        browser.check_accessibility().await;

        browser.open("/studies/pilot/blinding").await;
        browser.click(".findings summary").await;
        browser.check_accessibility().await;
        browser.fill("[name=wording]", "I cannot say").await;
        browser.follow("[id^=reword] button").await;
        browser.says("No finding awaits").await;
        assert_eq!(app.count("item where name = '007:human:theirs'").await, 1);
        assert_eq!(app.count("reply where text = 'I cannot say'").await, 1);
    }
}
