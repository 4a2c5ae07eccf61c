//! From dialogues to replies, verdicts and a report.

use super::driver::Browser;
use crate::judges::stand_in::{StandIn, fails, holds, says};
use crate::judges::unpaired;

#[tokio::test]
#[ignore = "needs a browser"]
async fn dialogues_get_replies_verdicts_and_a_report_although_the_server_is_killed_half_way() {
    for size in [(1366, 768), (375, 700)] {
        let writer = StandIn::start(|asked| match asked.prompt() {
            "Trouble 3" => fails(400, "Content Exists Risk"),
            prompt => says(format!("warm words on {prompt}")),
        });
        let judge =
            StandIn::start(|asked| if asked.n < 11 { asked.prefers_warm() } else { holds(asked.prefers_warm()) });
        let prices = "price_per_million = {input = 3, output = 15}";
        let entries = writer.entry("writer", prices) + &judge.entry("judge", "concurrency = 1");
        let mut app = unpaired(12, "").await.with_endpoints(entries);
        app.user("root", "admin").await;
        let browser = Browser::start(&app, size, &[]).await;
        browser.log_in("root").await;
        browser.open("/studies/pilot").await;
        browser.follow("#next-step a").await;
        browser.check_accessibility().await;

        browser.follow("[href$='role=system']").await;
        browser.fill("[name=name]", "model-x").await;
        browser.click("[value=short]").await;
        browser.check_accessibility().await;
        browser.follow("#next .primary").await;
        browser.says("12 dialogues, in 12 calls").await;
        browser.check_accessibility().await;
        browser.follow("[value=try]").await;
        browser.says("warm words on Trouble 0").await;
        browser.check_accessibility().await;
        browser.follow("[value=start]").await;
        browser.says("11 replies and 11 items").await;
        browser.says("Content Exists Risk").await;
        browser.check_accessibility().await;

        browser.follow(".tabs [href$=models]").await;
        browser.follow("[href$='role=judge']").await;
        browser.click("[name=endpoint] [value=judge]").await;
        browser.fill("[name=name]", "judge-y").await;
        browser.click("[value=own]").await;
        browser.check_accessibility().await;
        browser.follow("#next .primary").await;
        browser.follow("[value=start]").await;
        browser.says("11 of 22 calls").await;
        browser.check_accessibility().await;
        app.kill();
        browser.says("cannot be brought up to date").await;
        judge.release();
        app.revive();
        browser.says("It has 22, 0 of them unparsed").await;
        assert_eq!((app.count("verdict").await, judge.asked().len()), (22, 23));

        browser.follow("#state [href$=report]").await;
        browser.says("The system model-x refused 1 of 12 dialogues").await;
        browser.follow(".report [href*=methods]").await;
        browser.says("The judge judge-y was the model judge-1").await;
        browser.click(".fold summary").await;
        browser.check_accessibility().await;
        browser.open("/studies/pilot/report/items").await;
        browser.says("Let me weigh them").await;
        browser.check_accessibility().await;
        browser.follow(".tabs [href$=models]").await;
        browser.check_accessibility().await;
    }
}
