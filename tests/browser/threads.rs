//! Simulated conversations, from personas to a rating.

use super::driver::{Browser, ENTER};
use crate::judges::REPLIES;
use crate::judges::stand_in::StandIn;
use crate::support::rows;
use crate::threads::{conversations, opening, planted, with_persona};

const PAGE_DOWN: &str = "\u{e00f}";
/// The top of each turn, side by side.
const TOPS: &str = "[...document.querySelectorAll('[data-side]')].map(side => [...side.children].map(turn => turn.getBoundingClientRect().top))";

#[tokio::test]
#[ignore = "needs a browser"]
async fn personas_become_simulated_conversations_which_are_rated_turn_against_turn() {
    let server = StandIn::start(planted);
    let entries = server.entry("steady", "") + &server.entry("fades", "") + &server.entry("actor", "");
    let app = conversations("", [opening(0)]).await.with_endpoints(entries);
    app.run("study retire pilot --dialogue d0");
    app.user("root", "admin").await;
    let browser = Browser::laptop(&app).await;
    browser.log_in("root").await;
    browser.open("/studies/pilot/import").await;
    browser.click("#no-files summary").await;
    browser.follow("#personas button").await;
    browser.says("Added 20 dialogues").await;
    for (system, items) in [("steady", "It has 20"), ("fades", "20 items")] {
        browser.open("/studies/pilot/models/new?role=system").await;
        browser.click(&format!("[name=endpoint] [value={system}]")).await;
        browser.fill("[name=name]", system).await;
        if system == "steady" {
            browser.click("[name=seeker_endpoint] [value=actor]").await;
            browser.fill("[name=seeker_turns]", "8").await;
        }
        browser.check_accessibility().await;
        browser.follow("#next .primary").await;
        browser.says("140 further calls").await;
        browser.check_accessibility().await;
        browser.follow("[value=start]").await;
        browser.says(items).await;
    }
    browser.open("/studies/pilot/dialogues/2").await;
    browser.says("Seeker simulated by seeker-1").await;
    browser.check_accessibility().await;

    app.run("study open pilot");
    let rater = Browser::laptop(&app).await;
    rater.at_first_item(&app).await;
    let tops = rater.eval(TOPS).await;
    assert!(tops[0] == tops[1] && tops[0].as_array().unwrap().len() == 15, "{tops}");
    assert_eq!(rater.eval("document.documentElement.scrollHeight <= innerHeight").await, true);
    rater.check_accessibility().await;
    rater.press(&PAGE_DOWN.repeat(6)).await;
    rater.wait_until("document.querySelector('.threads .more').hidden").await;
    rater.check_accessibility().await;
    let steady = if rater.text_of("[data-side=first]").await.contains("cold") { "2" } else { "1" };
    rater.press(&format!("{steady}4{}", steady.repeat(3))).await;
    rater.press_on(ENTER).await;
    let ratings = rows(&app.export("analysis")["ratings.csv"]);
    assert!(
        ratings.len() == 4 && ratings.iter().all(|row| row["answer"] == "a" && row["item"].ends_with("steady:fades"))
    );

    for page in ["report", "report/items"] {
        browser.open(&format!("/studies/pilot/{page}")).await;
        browser.says(if page == "report" { "The seekers were simulated by the model actor-1" } else { "part 8" }).await;
        browser.check_accessibility().await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn on_a_phone_each_conversation_has_the_width_of_the_page() {
    let (app, server) = (conversations("", [with_persona(0)]).await, StandIn::start(planted));
    app.file("models.toml", server.planted_file() + "turns = 8");
    app.run(REPLIES);
    app.run("study open pilot");
    let phone = Browser::phone(&app).await;
    phone.at_first_item(&app).await;
    phone.check_accessibility().await;
    phone.eval("document.querySelector('[data-side=second] li:nth-child(8)').scrollIntoView()").await;
    for fact in [
        "[...document.querySelectorAll('.thread .turn')].every(turn => turn.offsetWidth > 280)",
        "Math.abs(document.getElementById('reply-2').getBoundingClientRect().top) < 2",
    ] {
        assert_eq!(phone.eval(fact).await, true, "{fact}");
    }
    phone.check_accessibility().await;
}
