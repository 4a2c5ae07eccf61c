//! From raw conversations to a study's material.

use fantoccini::Locator;
use serde_json::{Value, json};

use super::driver::{Browser, ENTER};
use crate::support::App;

/// A synthetic conversation in ESConv's shape.
fn conversation(n: usize) -> Value {
    let trouble = format!("My contract number {n} is ending next month.");
    let answer = format!("Losing contract {n} is a lot to carry.");
    let said = [
        "Hello",
        "Hi, how are you today?",
        &trouble,
        &answer,
        "I have not told anyone at home.",
        &format!("What keeps you from telling the {n} of them?"),
        "Thanks, bye!",
        "You're welcome. Take care!",
    ];
    let speakers = ["seeker", "supporter"].into_iter().cycle();
    let dialog: Vec<Value> =
        speakers.zip(said).map(|(speaker, content)| json!({"speaker": speaker, "content": content})).collect();
    json!({"emotion_type": "anxiety", "problem_type": "job crisis", "dialog": dialog, "supporter_question1": "I liked this one"})
}

#[tokio::test]
#[ignore = "needs a browser"]
async fn raw_conversations_become_sixty_cut_and_tagged_dialogues_with_a_variant_and_a_gold_item() {
    for size in [(1366, 768), (375, 700)] {
        let app = App::with_draft("").await;
        app.user("root", "admin").await;
        app.file("raw.json", Value::from_iter((0..196).map(conversation)).to_string());
        let browser = Browser::start(&app, size, &[]).await;
        browser.log_in("root").await;
        browser.open("/studies/pilot").await;
        browser.follow("#next-step a").await;
        let files = browser.client.find(Locator::Css("[name=files]")).await.unwrap();
        files.send_keys(app.folder.path().join("raw.json").to_str().unwrap()).await.unwrap();
        browser.follow("#next .primary").await;
        browser.says("Only a goodbye").await;
        browser.click("[name=cut] [value=random]").await;
        browser.fill("[name=tags]", "turn_type=regular").await;
        browser.fill("[name=sample]", "60").await;
        browser.press_on(ENTER).await;
        browser.says("Would add 60 dialogues, 60 replies").await;
        browser.says("There are 2 warnings").await;
        browser.check_accessibility().await;
        browser.follow("[value=import]").await;
        browser.says("Added 60 dialogues").await;
        assert_eq!(app.count(r#"dialogue where tags @> '{"turn_type": "regular"}'"#).await, 60);
        assert_eq!(app.count("finding").await, 0);

        browser.follow(".tabs [href$=dialogues]").await;
        browser.check_accessibility().await;
        browser.follow(".dialogues th a").await;
        browser.follow("[href$=cut]").await;
        browser.check_accessibility().await;
        browser.click("[name=place][value='1']").await;
        browser.follow("[value=cut]").await;
        browser.follow("[href$=edit]").await;
        browser.check_accessibility().await;
        let asks_before_leaving = "!window.dispatchEvent(new Event('beforeunload', {cancelable: true}))";
        assert_eq!(browser.eval(asks_before_leaving).await, false);
        browser.fill("[name=turn]", "Nobody ever listens to me.").await;
        assert_eq!(browser.eval(asks_before_leaving).await, true);
        browser.follow("#next .primary").await;
        browser.click("summary.add").await;
        browser.fill("#new-reply [name=system]", "model-x").await;
        browser.fill("#new-reply textarea", "I am listening now.").await;
        browser.follow("#new-reply button").await;
        browser.check_accessibility().await;

        browser.follow("#items a").await;
        browser.click("[name='q.overall'][value=second]").await;
        browser.check_accessibility().await;
        browser.follow("#submit").await;
        browser.says("Expected: overall b").await;
        browser.follow("[href*=variant_of]").await;
        browser.fill("[name=turn]", "Stop pretending that you care.").await;
        browser.check_accessibility().await;
        browser.follow("#next .primary").await;
        browser.says("A variant of").await;
        browser.follow(".tabs [href$=systems]").await;
        browser.check_accessibility().await;
        assert_eq!((app.count("dialogue").await, app.count("item where role = 'gold'").await), (61, 1));
    }
}
