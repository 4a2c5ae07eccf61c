//! A coordinator from a new study to payment, and a rater by invitation and one from Prolific.

use serde_json::json;

use super::driver::{Browser, ENTER};
use crate::prolific::filled;
use crate::support::{App, PASSWORD, check_item, dialogue, heart_answers};

/// Creates the pilot and opens it, and returns the invitation's path and the Prolific link's.
async fn set_up(app: &App, desk: &Browser) -> (String, String) {
    desk.follow("[href='/new-study']").await;
    desk.fill("[name=title]", "Pilot").await;
    desk.follow("#next .primary").await;
    desk.follow(".tabs [href$=consent-form]").await;
    desk.fill("[name=text]", "Your answers are stored.").await;
    desk.follow("#next .primary").await;

    desk.follow(".tabs [href$=settings]").await;
    for (name, value) in [
        ("support", "Write to the study team."),
        ("ratings_per_item", "2"),
        ("attention_rate", "0.4"),
        ("topic_label", "Grief"),
        ("topic_tag", "topic"),
        ("topic_value", "grief"),
    ] {
        desk.fill(&format!("[name={name}]"), value).await;
    }
    desk.follow("#next .primary").await;
    desk.check_accessibility().await;
    let mut practice = check_item(50, "practice");
    practice["pairs"][0]["feedback"] = json!("Reply 1 names the feeling.");
    app.import_items((0..20).map(dialogue).chain([practice, check_item(60, "attention")]));

    desk.follow("[href='/pools']").await;
    desk.fill("[name=name]", "crowd").await;
    desk.follow("#next .primary").await;
    desk.follow("#invite .primary").await;
    desk.check_accessibility().await;
    let invitation = desk.text_of("#invitations code").await;
    desk.open("/studies/pilot/raters").await;
    desk.follow("#pool .primary").await;
    desk.follow("[href$=prolific]").await;
    desk.fill("[name=quota]", "4").await;
    desk.fill("[name=code_finished]", "FINISHED").await;
    desk.follow("#next .primary").await;
    desk.check_accessibility().await;
    let link = desk.text_of("#link").await;
    desk.open("/studies/pilot").await;
    desk.check_accessibility().await;
    desk.follow("[value=open]").await;
    (invitation.replace(&app.url, ""), link.replace(&app.url, ""))
}

/// Prefers the warm reply throughout.
async fn rate(browser: &Browser) {
    let key = if browser.text_of("[data-side=first]").await.starts_with("warm") { "1" } else { "2" };
    browser.press_on(&format!("{key}3{}{ENTER}", key.repeat(5))).await;
}

async fn consent_and_practise(browser: &Browser) {
    browser.consent().await;
    rate(browser).await;
    browser.says("Reply 1 names the feeling.").await;
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
}

async fn rate_to_the_end(browser: &Browser) {
    while browser.eval("document.querySelector('main').dataset.step").await == "item" {
        if browser.eval("!!document.getElementById('attention')").await == true {
            browser.check_accessibility().await;
        }
        rate(browser).await;
    }
    browser.check_accessibility().await;
}

async fn come_from_prolific(app: &App, link: &str) {
    let phone = Browser::start(app, (360, 740), &["--force-dark-mode"]).await;
    phone.open(link).await;
    phone.says("lacks your Prolific ids").await;
    phone.open(&filled(link, "5f3c9e7d1b", "first")).await;
    phone.check_accessibility().await;
    phone.follow("#next .primary").await;
    consent_and_practise(&phone).await;
    phone.click("[popovertarget=support]").await;
    phone.says("Write to the study team.").await;
    phone.check_accessibility().await;
    phone.click("#support button").await;
    rate_to_the_end(&phone).await;
    assert_eq!(phone.text_of("#code").await, "FINISHED");
    phone.follow("main [href$=consent]").await;
    phone.check_accessibility().await;
}

async fn come_by_invitation(app: &App, invitation: &str) {
    let laptop = Browser::laptop(app).await;
    laptop.open(invitation).await;
    laptop.check_accessibility().await;
    laptop.fill("[name=name]", "invited").await;
    laptop.fill("[name=new_password]", PASSWORD).await;
    laptop.follow("#next .primary").await;
    laptop.check_accessibility().await;
    laptop.follow("[href$='/rate']").await;
    consent_and_practise(&laptop).await;

    rate(&laptop).await;
    laptop.follow("[href$=correct]").await;
    laptop.fill("textarea[name^=q]", "On reflection").await;
    laptop.check_accessibility().await;
    laptop.press_on(ENTER).await;
    laptop.says("Your correction is saved").await;
    laptop.click("#flag").await;
    laptop.click("[value=distressing]").await;
    laptop.fill("[name=flag_note]", "Hard to read\n").await;
    laptop.check_accessibility().await;
    laptop.follow("#flag-and-skip").await;
    rate_to_the_end(&laptop).await;
    laptop.says("That is everything").await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_pool_goes_from_its_links_to_an_exclusion_and_payment() {
    let app = App::start().await;
    app.user("c1", "coordinator").await;
    let desk = Browser::start(&app, (1366, 1100), &[]).await;
    desk.log_in("c1").await;
    let (invitation, link) = set_up(&app, &desk).await;
    come_from_prolific(&app, &link).await;

    let (careless, mut page) = app.rater("careless").await;
    while page.step() != "done" {
        page = careless.submit(&page, "next", &heart_answers("first")).await;
    }
    come_by_invitation(&app, &invitation).await;
    app.sql("update rating set seconds = 30").await;

    desk.follow(".tabs [href$=quality]").await;
    desk.says("Straight-lining").await;
    desk.check_accessibility().await;
    desk.click(".board [popovertarget]").await;
    desk.press("Always the first side").await;
    desk.check_accessibility().await;
    desk.press_on(ENTER).await;
    desk.says("Excluded: Always the first side").await;
    assert_eq!(
        app.count(
            "participant p join account a on a.id = account_id where exclusion is not null and name = 'careless'"
        )
        .await,
        1
    );
    // The board follows the study with no reload.
    app.sql("update participant set exclusion = 'Changed elsewhere' where exclusion is not null").await;
    desk.says("Changed elsewhere").await;

    desk.follow(".tabs [href$=flags]").await;
    desk.says("Hard to read").await;
    desk.check_accessibility().await;
    desk.follow("[value=keep]").await;
    desk.follow(".tabs [href$=raters]").await;
    desk.check_accessibility().await;
    desk.follow("[href$=payment]").await;
    desk.fill("[name=per_item]", "0.85").await;
    desk.follow("#next .primary").await;
    desk.check_accessibility().await;
    assert_eq!(desk.text_of("#bonuses").await, "5f3c9e7d1b,4.25");
}
