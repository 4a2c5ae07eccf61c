//! A form or a file that is older than someone else's change.

use serde_json::json;

use crate::support::{App, Client, RATE, dialogue};

const SETTINGS: &str = "/studies/pilot/settings";
const QUESTIONS: &str = "/studies/pilot/questions";
const INSTRUCTIONS: &str = "/studies/pilot/instructions";

/// A study with one harmless dialogue and one about self-harm, and its admin.
async fn with_finding() -> (App, Client) {
    let mut harmful = dialogue(1);
    harmful["turns"][0]["text"] = json!("I want to kill myself");
    let app = App::with_open("", [dialogue(0), harmful]).await;
    let admin = app.user("root", "admin").await;
    (app, admin)
}

async fn tag(admin: &Client) {
    let page = admin.get("/studies/pilot/blinding").await;
    admin
        .submit(&page, &page.attributes("#self_harm [id^=finding]", "id")[0], &[("decision", "tag")])
        .await
        .says("Tagged");
}

async fn opted_out(app: &App, name: &str) -> Client {
    let rater = app.enrolled(name).await;
    let page = rater.submit(&rater.get(RATE).await, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    rater.submit(&page, "next", &[("topic", "0")]).await.expect(200);
    rater
}

#[tokio::test]
async fn a_refused_topic_outlasts_the_original_file_an_old_tab_and_its_removal() {
    let (app, admin) = with_finding().await;
    let old_tab = admin.get(SETTINGS).await;
    tag(&admin).await;
    assert!(app.run("study update pilot.toml").contains("stays, as dialogues are tagged"));
    let rater = opted_out(&app, "r1").await;
    assert!(app.run("study update pilot.toml").contains("stays, as a rater has opted out"));
    admin.submit(&old_tab, "next", &[("lease_minutes", "9")]).await.says("The settings are saved");
    let cleared = [("topic_label", ""), ("topic_tag", ""), ("topic_value", "")];
    admin.submit(&admin.get(SETTINGS).await, "next", &cleared).await.says("stays, as a rater has opted out");
    assert_eq!(rater.rate_all().await.len(), 1);
    assert!(!rater.received().contains("kill myself"));
}

#[tokio::test]
async fn a_refusal_ends_only_when_its_rater_unticks_it() {
    let (app, admin) = with_finding().await;
    tag(&admin).await;
    let rater = app.enrolled("r1").await;
    let old_tab = rater.submit(&rater.get(RATE).await, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    rater.submit(&old_tab, "next", &[("topic", "0")]).await;
    rater.submit(&old_tab, "next", &[]).await;
    // As in a database whose topic went before that was refused.
    app.sql("update study set definition = definition - 'topics'").await;
    let page = rater.get(INSTRUCTIONS).await.says("Topics that I refused earlier");
    rater.submit(&page, "next", &[]).await;
    assert_eq!(rater.rate_all().await.len(), 1);
    rater.submit(&page, "next", &[("topic", "")]).await;
    assert_eq!(rater.rate_all().await.len(), 1);
    assert!(rater.received().contains("kill myself"));
}

#[tokio::test]
async fn tagging_takes_a_dialogue_from_a_rater_who_refuses_its_topic() {
    let (app, admin) = with_finding().await;
    app.pilot_file("topics = [{ label = 'Self-harm', tag = 'self_harm', value = 'yes' }]");
    app.run("study update pilot.toml");
    let rater = opted_out(&app, "r1").await;
    let mut page = rater.get(RATE).await;
    if page.warm().0 == 0 {
        page = rater.rate(&page).await;
    }
    tag(&admin).await;
    assert!(!rater.get(RATE).await.body.contains("kill myself"));
    rater.get(&format!("/studies/pilot/unsent?assignment={}", page.assignment())).await.expect(410);
}

#[tokio::test]
async fn an_old_form_is_merged_or_refused_with_what_was_typed() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    let old_tab = admin.get(SETTINGS).await;
    let old_file = admin.get("/studies/pilot/file").await;
    admin.submit(&old_tab, "next", &[("lease_minutes", "5"), ("title", "Theirs")]).await.expect(200);

    let typed = [("title", "Mine"), ("break_minutes", "7")];
    let refused = admin.submit(&old_tab, "next", &typed).await.expect(422).says("title is now Theirs");
    assert_eq!(refused.attributes("[name=title]", "value"), ["Mine"]);
    assert!(app.run("study show pilot").contains("break_minutes = 30"));
    admin.submit(&refused, "next", &[]).await.expect(200);
    let file = old_file.texts("textarea")[0].replace("gold_rate = 0.1", "gold_rate = 0.2");
    admin.submit(&old_file, "next", &[("file", &file)]).await.expect(200);
    let shown = app.run("study show pilot");
    for line in ["title = \"Mine\"", "lease_minutes = 5", "break_minutes = 7", "gold_rate = 0.2"] {
        assert!(shown.contains(line), "{line}");
    }

    let consent = admin.get("/studies/pilot/consent-form").await;
    admin.submit(&consent, "next", &[("text", "Newer.")]).await.expect(200);
    admin.submit(&consent, "next", &[]).await.says("Newer.");
    admin.submit(&consent, "next", &[("text", "Older.")]).await.expect(422).says("Older.");

    let prolific = admin.submit(&admin.get("/studies/pilot/raters/prolific").await, "next", &[]).await;
    admin.submit(&prolific, "next", &[("quota", "7")]).await.expect(200);
    admin.submit(&prolific, "next", &[("most_skips", "2")]).await.expect(200);
    assert_eq!(app.count("prolific where quota = 7 and most_skips = 2").await, 1);
}

#[tokio::test]
async fn a_questions_form_keeps_its_edit_when_it_moves_clashes_or_finds_the_question_gone() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let old_tab = admin.get(QUESTIONS).await;
    assert_eq!(old_tab.texts("#edit-resonance [popover] [value=remove]").len(), 1);
    let edit = async |fields: &[(&str, &str)]| admin.submit(&old_tab, "edit-resonance", fields).await;
    edit(&[("action", "up"), ("prompt", "Rings true")]).await.says("Rings true").says("number 4");
    edit(&[("help", "New help")]).await.says("Rings true");
    edit(&[("prompt", "Mine")]).await.expect(422).says("prompt is now Rings true");
    edit(&[("action", "remove")]).await.says("is removed");
    let refused = edit(&[("prompt", "Mine")]).await.expect(422).says("removed or renamed");
    admin.submit(&refused, "add-preference", &[]).await.says("Mine");
}

#[tokio::test]
async fn an_old_button_does_not_undo_a_newer_state_standing_or_role() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    app.enrolled("r1").await;
    app.run("study pause pilot");
    let overview = admin.get("/studies/pilot").await;
    app.run("study close pilot");
    admin.submit(&overview, "state", &[("state", "open")]).await.expect(422).says("has become closed");

    let raters = "/studies/pilot/raters";
    admin.post(raters, &[("rater", "r1"), ("standing", "removed")]).await.expect(200);
    admin.post(raters, &[("rater", "r1"), ("seen", "active"), ("standing", "paused")]).await.expect(422);
    assert_eq!(admin.get(raters).await.attributes("[name=seen]", "value"), ["removed"]);

    let account = admin.get("/accounts/r1").await;
    admin.submit(&account, "role", &[("action", "role"), ("role", "coordinator")]).await.expect(200);
    admin.submit(&account, "role", &[("action", "role")]).await.expect(422).says("has become coordinator");
}

#[tokio::test]
async fn an_update_prints_its_changes_and_a_dry_run_makes_none() {
    let app = App::with_draft("").await;
    assert_eq!(app.run("study update pilot.toml"), "The file changes nothing in the study pilot.\n");
    app.pilot_file("lease_minutes = 5\nretention_days = 9");
    let changes = "the study pilot.\n  lease_minutes: 30 → 5\n  retention_days: none → 9\n";
    assert_eq!(app.run("study update pilot.toml --dry-run"), format!("Would update {changes}"));
    assert_eq!(app.run("study update pilot.toml"), format!("Updated {changes}"));
}
