//! Writers from their links to payment, their replies into blind rating, and the writer's box.

use super::driver::{Browser, ENTER};
use crate::prolific::filled;
use crate::support::{App, HIDDEN, PASSWORD, RATE, dialogue, unzip};
use crate::writing::{WRITE, with_writing};

const CONTROL: &str = "\u{e009}";
const STUDY: &str = "/studies/pilot-writers";

/// Makes the writing study and opens it, and returns the invitation's path and the Prolific link's.
async fn set_up(app: &App, desk: &Browser) -> (String, String) {
    desk.open("/studies/pilot").await;
    desk.follow("#make-writing button").await;
    desk.check_accessibility().await;
    desk.follow("#next-step a").await;
    desk.fill("[name=text]", "Your replies are stored, with three counts.").await;
    desk.follow("#next .primary").await;
    desk.follow(".tabs [href$=settings]").await;
    desk.fill("[name=replies_per_dialogue]", "2").await;
    desk.check_accessibility().await;
    desk.follow("#next .primary").await;
    desk.follow("[href='/pools']").await;
    desk.fill("[name=name]", "crowd").await;
    desk.follow("#next .primary").await;
    desk.follow("#invite .primary").await;
    let invitation = desk.text_of("#invitations code").await;
    desk.open(&format!("{STUDY}/raters")).await;
    desk.follow("#pool .primary").await;
    desk.follow("[href$=prolific]").await;
    desk.fill("[name=quota]", "2").await;
    desk.fill("[name=code_finished]", "FINISHED").await;
    desk.follow("#next .primary").await;
    let link = desk.text_of("#link").await;
    desk.open(STUDY).await;
    desk.follow("[value=open]").await;
    (invitation.replace(&app.url, ""), link.replace(&app.url, ""))
}

async fn write_two(browser: &Browser, words: &str) {
    browser.consent().await;
    for n in 0..2 {
        browser.fill("#reply", &format!("{words} {n}")).await;
        browser.says("Words: 3 / 40").await;
        browser.check_accessibility().await;
        browser.follow("#submit").await;
    }
    browser.says("You wrote 2 replies").await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn two_writers_go_from_link_to_payment_their_replies_into_rating_and_one_erasure_through_both() {
    let app = App::with_open("shareable = true\npairing = 'against:human'", (0..2).map(dialogue)).await;
    let admin = app.user("root", "admin").await;
    let desk = Browser::start(&app, (1366, 900), &[]).await;
    desk.log_in("root").await;
    let (invitation, link) = set_up(&app, &desk).await;

    let phone = Browser::phone(&app).await;
    phone.open(&filled(&link, "5f3c9e7d1b", "first")).await;
    phone.follow("#next .primary").await;
    write_two(&phone, "Phoned words").await;
    assert_eq!(phone.text_of("#code").await, "FINISHED");
    let laptop = Browser::laptop(&app).await;
    laptop.open(&invitation).await;
    laptop.fill("[name=name]", "invited").await;
    laptop.fill("[name=new_password]", PASSWORD).await;
    laptop.follow("#next .primary").await;
    laptop.follow("[href$='/rate']").await;
    write_two(&laptop, "Typed words").await;

    app.take_time().await;
    desk.open(STUDY).await;
    desk.follow("#next-step a").await;
    desk.click("[form=bulk]").await;
    desk.check_accessibility().await;
    desk.follow("#bulk .primary").await;
    desk.follow("#clear button").await;
    desk.says("Accepted 3 replies").await;
    desk.follow("[href$=payment]").await;
    desk.fill("[name=per_item]", "0.75").await;
    desk.follow("#next .primary").await;
    desk.says("2 writers, owed 3.00 in all").await;
    assert_eq!(desk.text_of("#bonuses").await, "5f3c9e7d1b,1.50");

    app.run("study enrol pilot invited");
    laptop.open(RATE).await;
    laptop.consent().await;
    laptop.says("Nothing is left for you to rate").await;
    let (rater, mut page) = app.rater("r1").await;
    while page.step() == "item" {
        page = rater.submit(&page, "next", &crate::support::heart_answers("first")).await;
    }
    let received = rater.received();
    assert!(received.contains("Phoned words 0") && !received.contains(HIDDEN) && !received.contains("human-1"));
    desk.open("/studies/pilot/report").await;
    desk.says("4 human replies came from 2 writers").await;
    desk.follow(".report [href*=versus]").await;
    desk.check_accessibility().await;

    let hold_phoned_words = async || {
        let mut holding = Vec::new();
        for study in ["/studies/pilot", STUDY] {
            let bundle = unzip(&admin.get(&format!("{study}/export/bundle?purpose=analysis")).await.bytes);
            holding.push(bundle.values().any(|file| String::from_utf8_lossy(file).contains("Phoned words")));
        }
        holding
    };
    assert_eq!(hold_phoned_words().await, [true, true]);
    phone.follow("main [href$=consent]").await;
    phone.click("[value=erase]").await;
    phone.click("#sure").await;
    phone.check_accessibility().await;
    phone.follow("#withdraw .danger").await;
    phone.says("your replies are erased").await;
    assert_eq!(hold_phoned_words().await, [false, false]);
    assert_eq!((app.tables_holding("Phoned words").await.len(), app.count("outdated_export").await), (0, 2));
    desk.open(STUDY).await;
    desk.says("2 of 4 replies").await;
}

/// Selects all in this element, and copies it.
async fn copy_from(browser: &Browser, selector: &str) {
    browser
        .eval(&format!(
            "(document.activeElement.blur(), getSelection().selectAllChildren(document.querySelector('{selector}')))"
        ))
        .await;
    browser.press_with(CONTROL, "c").await;
    browser.click("#reply").await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_draft_outlasts_its_tab_and_its_lease_with_the_counts_of_what_was_not_typed() {
    let app = with_writing(2, "", "writing.max_words = 12").await;
    app.writer("w1").await;
    let browser = Browser::start(&app, (1366, 650), &[]).await;
    browser.log_in("w1").await;
    browser.open(WRITE).await;
    browser.press("I hear - you. ").await;
    copy_from(&browser, ".turn.last p").await;
    browser.press_with(CONTROL, "v").await;
    browser.says("Words: 5 / 12").await;
    browser.eval("document.execCommand('insertText', false, ' 我在听')").await;
    browser.says("Words: 8 / 12").await;
    assert_eq!(browser.eval("document.documentElement.scrollHeight <= innerHeight").await, true);
    browser.press(" a b c d e").await;
    browser.press_with(CONTROL, ENTER).await;
    browser.says("At most 12 words. Yours has 13.").await;
    browser.check_accessibility().await;
    browser.press("\u{e003}").await;

    browser.eval("sessionStorage.clear()").await;
    app.sql("update assignment set state = 'expired'; update slots set open = 3").await;
    browser.reload().await;
    browser.follow("#unsent-open").await;
    browser.says("Words: 12 / 12").await;
    browser.follow("#submit").await;
    assert_eq!(
        app.count("written_reply where text like 'I hear%我在听 a b c d' and pasted = 9 and unkeyed = 4").await,
        1
    );
    browser.press("Half a thought").await;
    browser.follow("[data-logout] button").await;
    assert_eq!(browser.eval("localStorage.length").await, 0);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn blocked_pasting_still_lets_a_writer_move_their_own_words() {
    let app = with_writing(1, "", "writing.block_paste = true").await;
    app.writer("w1").await;
    let browser = Browser::laptop(&app).await;
    browser.log_in("w1").await;
    browser.open(WRITE).await;
    copy_from(&browser, ".turn.last p").await;
    browser.press_with(CONTROL, "v").await;
    browser.says("Pasting from elsewhere is switched off").await;
    browser.press("Oh no. ").await;
    browser.press_with(CONTROL, "acvv").await;
    browser.follow("#submit").await;
    assert_eq!(app.count("written_reply where text = 'Oh no. Oh no.' and pasted = 0 and unkeyed = 0").await, 1);
}
