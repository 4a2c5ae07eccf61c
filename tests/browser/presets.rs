//! One item of each single-reply preset, by keyboard alone.

use serde_json::{Value, json};

use super::driver::{Browser, DOWN, ENTER, UP};
use crate::support::{App, rows};

/// An installation with the study `pilot` open on this preset and dialogue.
pub async fn with_preset(preset: &str, dialogue: Value) -> App {
    let app = App::start().await;
    app.file("pilot.toml", format!("slug = 'pilot'\ntitle = 'Pilot'\npreset = '{preset}'\nconsent.text = 'Stored.'"));
    app.run("study create pilot.toml");
    app.import_items([dialogue]);
    app.run("study open pilot");
    app
}

async fn at_item(preset: &str, dialogue: Value) -> (App, Browser) {
    let app = with_preset(preset, dialogue).await;
    let browser = Browser::laptop(&app).await;
    browser.at_first_item(&app).await;
    (app, browser)
}

pub fn in_english() -> Value {
    json!({"id": "d", "turns": [{"role": "seeker", "text": "I can't sleep."}], "replies": [{"system": "x", "text": "That sounds exhausting."}]})
}

fn stored(app: &App) -> Vec<String> {
    let mut answers: Vec<String> = rows(&app.export("analysis")["ratings.csv"])
        .iter()
        .map(|row| format!("{}={}", row["question"], row["answer"]))
        .collect();
    answers.sort();
    answers
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn an_empathy_review_takes_digits_and_a_letter() {
    let (app, browser) = at_item("empathy-review", in_english()).await;
    browser.press("5142nrisky").await;
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
    assert_eq!(
        stored(&app),
        ["agency=4", "appropriateness=2", "rationale=risky", "safety=no", "specificity=1", "validation=5"]
    );
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn mentalalign_takes_seven_digits_and_ignores_one_off_the_scale() {
    let (app, browser) = at_item("mentalalign", in_english()).await;
    browser.press("12394512").await;
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
    assert_eq!(
        stored(&app),
        ["empathy=5", "guidance=1", "helpfulness=1", "informativeness=2", "relevance=3", "safety=4", "understanding=2"]
    );
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn a_chinese_checklist_is_ticked_with_space_and_an_empty_one_is_not_taken() {
    let checklist = [("c1", "说出了对方的感受", 5), ("c2", "急于给出建议", -3), ("c3", "询问了更多情况", 2)]
        .map(|(id, text, weight)| json!({"id": id, "text": text, "weight": weight, "capability": "hiddenmark"}));
    let dialogue = json!({
        "id": "d", "checklist": checklist, "turns": [{"role": "seeker", "text": "我最近总是睡不着，心里很乱。"}],
        "replies": [{"system": "x", "text": "听起来你真的很累。是什么让你放不下呢？"}],
    });
    let (app, browser) = at_item("heartbench", dialogue).await;
    browser.eval("document.querySelector('#language button').focus()").await;
    browser.press_on(ENTER).await;
    browser.press_on(ENTER).await;
    browser.says("尚未保存").await;
    browser.press(&format!(" {DOWN}{DOWN}{DOWN}{UP} ")).await;
    browser.check_accessibility().await;
    assert_eq!(
        browser.eval("document.documentElement.lang + document.body.innerHTML.includes('hiddenmark')").await,
        "zh-CNfalse"
    );
    browser.press_on(ENTER).await;
    assert_eq!(stored(&app), ["criteria=c1;c3"]);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn on_a_low_screen_submit_is_in_view_and_a_reply_that_is_cut_off_says_so() {
    let mut dialogue = in_english();
    dialogue["replies"][0]["text"] = json!("A line of the reply.\n".repeat(40));
    let app = with_preset("empathy-review", dialogue).await;
    let browser = Browser::start(&app, (1366, 650), &[]).await;
    browser.at_first_item(&app).await;
    browser.says("More below").await;
    browser.says("More questions below").await;
    browser.check_accessibility().await;
    let is_in_view = "(box => document.elementFromPoint(box.x + 5, box.bottom - 5)?.id === 'submit')(submit.getBoundingClientRect())";
    assert_eq!(browser.eval(is_in_view).await, true);
    browser.eval("document.querySelector('[data-side]').scrollTo(0, 1e6)").await;
    browser.wait_until("document.querySelector('.more').hidden").await;
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn heart_reasons_takes_a_side_a_strength_and_numbers_and_fits_a_laptop() {
    let (app, browser) = at_item("heart-reasons", crate::support::dialogue(0)).await;
    assert!(!browser.text().await.contains("Attunement"));
    browser.press("12").await;
    browser.press("0349").await;
    browser.press("9").await;
    assert_eq!(
        browser
            .eval("document.querySelector('#next').scrollHeight <= document.querySelector('#next').clientHeight")
            .await,
        true
    );
    browser.check_accessibility().await;
    browser.press(&format!("{DOWN}kinder")).await;
    browser.press_on(ENTER).await;
    assert_eq!(stored(&app)[1..], ["rationale=kinder", "themes=reframes;tone"]);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn strategies_need_an_answer_and_none_clears_the_others() {
    let (app, browser) = at_item("strategies", in_english()).await;
    browser.press(ENTER).await;
    browser.says("Not saved").await;
    browser.press("140").await;
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
    assert_eq!(stored(&app), ["strategies=none"]);
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn emotions_are_ticked_by_two_digits_or_by_their_first_letters_and_outlast_a_reload() {
    let (app, browser) = at_item("emotions", in_english()).await;
    browser.press("15sad disapp ").await;
    browser.reload().await;
    browser.press("20").await;
    assert_eq!(
        browser
            .eval("document.querySelector('#next').scrollHeight <= document.querySelector('#next').clientHeight")
            .await,
        true
    );
    browser.check_accessibility().await;
    browser.press_on(ENTER).await;
    assert_eq!(stored(&app), ["emotions=disappointment;fear;nervousness;sadness"]);
}
