//! Editing, cutting and swapping, and dialogues that are written by hand.

use serde_json::{Value, json};

use super::{LIST, logged};
use crate::support::{App, Client, HIDDEN, Page, dialogue};

const CHAT: &str = "Seeker: One\nSupporter: Two\nSeeker: Three\nSupporter: Four\nSeeker: Five\nSupporter: Bye now";

async fn with_chat() -> (App, Client) {
    let app = App::with_draft("").await;
    app.file("t.csv", format!("id,conversation,topic\nd,\"{CHAT}\",work\n"));
    app.run("import items pilot t.csv --system human");
    let admin = app.user("root", "admin").await;
    (app, admin)
}

/// The turns that raters read, and then the replies.
fn texts(page: &Page) -> String {
    [page.texts("#conversation > .turns .text"), vec!["|".into()], page.texts("#replies .written > .text")]
        .concat()
        .join(" ")
}

async fn under(client: &Client, page: &Page, part: &str) -> Page {
    client.get(&format!("{}/{part}", page.path)).await.expect(200)
}

#[tokio::test]
async fn the_cut_moves_both_ways_and_takes_the_real_next_turn_along() {
    let (app, admin) = with_chat().await;
    let page = admin.dialogue("d").await.says("1 finding");
    let page = admin.submit(&under(&admin, &page, "cut").await, "next", &[("place", "1")]).await;
    assert_eq!((texts(&page).as_str(), app.count("finding").await), ("One | Two", 0));
    assert!(!String::from_utf8_lossy(&app.export("analysis")["items.jsonl"]).contains("Four"));

    let stale = under(&admin, &page, "cut").await;
    admin.submit(&page, "new-reply", &[("action", "reply"), ("system", "x"), ("text", "Model")]).await.says("1 item");
    admin.submit(&stale, "next", &[("place", "3"), ("delete", "yes")]).await.expect(422).says("has changed since");
    let form = under(&admin, &page, "cut").await;
    admin.submit(&form, "next", &[("place", "3")]).await.expect(422).says("1 reply answering another turn");
    let page = admin.submit(&form, "next", &[("place", "3"), ("delete", "yes")]).await.says("Deleted 1 reply");
    assert_eq!((texts(&page).as_str(), app.count("item").await), ("One Two Three | Four", 0));
    assert_eq!(logged(&app, "Moved the cut").await, 2);
    app.run("study purge pilot d");
    assert_eq!(app.tables_holding("Five").await, [""; 0]);
}

#[tokio::test]
async fn swapping_the_speakers_happens_once_however_often_its_form_is_sent() {
    let (_app, admin) = with_chat().await;
    let form = under(&admin, &admin.dialogue("d").await, "cut").await;
    let page = admin.submit(&form, "swap", &[("action", "swap")]).await.says("Swapped the speakers");
    assert_eq!(texts(&page), "One Two Three Four | Five");
    assert_eq!(page.texts("#conversation > .turns b"), ["Supporter", "Seeker", "Supporter", "Seeker"]);
    admin.submit(&form, "swap", &[("action", "swap")]).await.expect(422);
    assert_eq!(texts(&admin.dialogue("d").await), texts(&page));
}

#[tokio::test]
async fn a_second_swap_takes_the_first_back_and_an_edit_never_lands_on_another_cut() {
    let (_app, admin) = with_chat().await;
    let mut page = admin.dialogue("d").await;
    let stale = under(&admin, &page, "edit").await;
    page = admin.submit(&under(&admin, &page, "cut").await, "next", &[("place", "3")]).await;
    for expected in ["One Two Three Four | Five", "One Two Three | Four"] {
        page = admin.submit(&under(&admin, &page, "cut").await, "swap", &[("action", "swap")]).await;
        assert_eq!(texts(&page), expected);
    }
    let refusal = admin.submit(&stale, "next", &[("reply human", "Farewell")]).await.expect(422).says("cut has moved");
    assert!(refusal.texts("textarea").contains(&"Farewell".to_owned()));
    admin.submit(&refusal, "next", &[]).await.expect(422);
    assert_eq!(texts(&admin.dialogue("d").await), "One Two Three | Four");
}

#[tokio::test]
async fn a_slip_in_a_name_makes_no_new_system_and_a_tag_needs_a_value() {
    let (app, admin) = with_chat().await;
    let page = admin.dialogue("d").await;
    admin.submit(&page, "new-reply", &[("action", "reply"), ("system", "Human"), ("text", "Mine")]).await.expect(200);
    assert_eq!(app.count("reply where system = 'human'").await, 2);
    let bare = [("action", "tags"), ("tag_name", "grief"), ("tag_value", "")];
    admin.submit(&page, "tags", &bare).await.expect(422).says("grief has no value");
}

#[tokio::test]
async fn two_edits_merge_and_are_audited_and_the_log_holds_no_text() {
    let (app, admin) = with_chat().await;
    let form = under(&admin, &admin.dialogue("d").await, "edit").await;
    admin.submit(&form, "next", &[("reply human", "Mail jo@example.com\r\nsoon")]).await.says("Edited the reply human");
    let turns = [("speaker", "seeker"), ("turn", "Only this")];
    assert_eq!(texts(&admin.submit(&form, "next", &turns).await), "Only this | Mail jo@example.com\nsoon");
    let clash = admin.submit(&form, "next", &[("reply human", "Mine")]).await.expect(422);
    assert!(clash.texts("textarea").contains(&"Mine".to_owned()));
    assert_eq!(app.count("open_finding where kind = 'personal_data'").await, 1);
    assert_eq!(app.tables_holding("Only this").await, ["dialogue"]);
}

#[tokio::test]
async fn a_dialogue_that_is_open_rated_or_judged_cannot_change() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    let form = under(&admin, &admin.dialogue(&format!("{HIDDEN}-d0")).await, "edit").await;
    let turns = [("speaker", "seeker"), ("turn", "Changed")];
    let (rater, item) = app.rater("r1").await;
    admin.submit(&form, "next", &turns).await.expect(422).says("A rater has this dialogue open");
    rater.rate(&item).await;
    admin.submit(&form, "next", &turns).await.expect(422).says("has a rating or a verdict");

    app.import_items([dialogue(1)]);
    let form = under(&admin, &admin.dialogue(&format!("{HIDDEN}-d1")).await, "cut").await;
    app.file("v.csv", format!("item,judge,overall\n{HIDDEN}-i1,j,a\n"));
    app.run("import verdicts pilot v.csv");
    admin.submit(&form, "swap", &[("action", "swap")]).await.expect(422).says("has a rating or a verdict");
}

#[tokio::test]
async fn a_variant_is_written_once_keeps_its_originals_tags_and_is_purged_with_it() {
    let (app, admin) = with_chat().await;
    let form = admin.get(&admin.dialogue("d").await.attributes("[href*=variant_of]", "href")[0]).await;
    admin.submit(&form, "next", &[]).await.expect(422).says("the same as its original");
    let turns = [
        ("speaker", "seeker"),
        ("turn", "One"),
        ("speaker", "supporter"),
        ("turn", "Two"),
        ("speaker", "seeker"),
        ("turn", "No!"),
    ];
    let more = admin.submit(&form, "next", &[&turns[..], &[("more", "yes")]].concat()).await;
    assert_eq!(more.texts("[name=turn]"), ["One", "Two", "No!", "", ""]);
    for _ in 0..2 {
        assert_eq!(texts(&admin.submit(&form, "next", &turns).await.says("A variant of d")), "One Two No! |");
    }
    admin.submit(&form, "next", &turns[..2]).await.expect(422).says("has a dialogue d-v1 already");
    assert_eq!(app.count(r#"dialogue where name = 'd-v1' and tags = '{"topic": "work"}'"#).await, 1);
    let fresh = admin.get(&format!("{LIST}/new")).await;
    admin.submit(&fresh, "next", &turns[..4]).await.expect(422).says("ends with the supporter");
    admin.submit(&fresh, "next", &turns[4..]).await.says("Dialogue written-1");
    assert_eq!(app.count("audit_event where detail like '%Written by hand%'").await, 2);

    app.file("tags.csv", "dialogue,self_harm\nd,yes\n");
    assert!(app.run("study tag pilot tags.csv").contains("variants that lack the tag: `d-v1`"));
    assert!(app.run("study purge pilot d").contains("includes 1 variant"));
    assert_eq!(app.tables_holding("Two").await, [""; 0]);
}

/// The interval of `x`'s win rate, with 12 originals and what `variant_of` says of 24 further dialogues.
async fn win_rate(variant_of: impl Fn(usize) -> Value) -> Value {
    let app = App::with_draft("").await;
    app.import_items((0..36).map(|n| {
        let mut line = crate::import::with_systems(n, &["x", "y"]);
        line["variant_of"] = if n < 12 { Value::Null } else { variant_of(n) };
        line
    }));
    let rows: String = (0..36).map(|n| format!("d{n},r,{}\n", ["a", "a", "b"][n % 12 % 3])).collect();
    app.file("r.csv", format!("id,rater,overall\n{rows}"));
    app.run("import ratings pilot r.csv --consent-basis Signed");
    let figure = app.pilot_report()["questions"]["overall"]["scores"]["humans"]["x"]["win_rate"].clone();

    let again = App::with_draft("").await;
    app.export("analysis")
        .iter()
        .filter(|(name, _)| !name.contains('/'))
        .for_each(|(name, file)| again.file(name, file));
    again.run("import items pilot items.jsonl");
    again.run("import ratings pilot ratings.csv --consent-basis Bundle");
    assert_eq!(again.pilot_report()["questions"]["overall"]["scores"]["humans"]["x"]["win_rate"], figure);
    figure
}

#[tokio::test]
async fn variants_that_repeat_their_originals_answers_do_not_narrow_an_interval() {
    let width = |figure: &Value| figure["ci95"][1].as_f64().unwrap() - figure["ci95"][0].as_f64().unwrap();
    let apart = win_rate(|_| Value::Null).await;
    let direct = win_rate(|n| json!(format!("d{}", n % 12))).await;
    let chained = win_rate(|n| json!(format!("d{}", n - 12))).await;
    assert_eq!((&direct, &direct["value"]), (&chained, &apart["value"]));
    assert!(width(&direct) > 1.5 * width(&apart), "{direct} {apart}");
}
