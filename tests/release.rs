//! What a release withholds, how far a purge reaches, and what is asked before something is destroyed.

use std::io::Write;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{App, Client, HIDDEN, dialogue, heart_answers};

const EXPORT: &str = "/studies/pilot/export";
const PRIVACY: &str = "/studies/pilot/privacy";

fn release_text(app: &App) -> String {
    app.export("release").values().map(|file| String::from_utf8_lossy(file)).collect()
}

fn with_phone_number() -> Value {
    let replies = [("x", "Ring me on 555-867-5309"), ("y", "Hello"), ("z", "Hi")];
    let replies = replies.map(|(system, text)| json!({"system": system, "text": text}));
    json!({"id": "phone", "turns": [{"role": "seeker", "text": "Who can I call?"}], "replies": replies})
}

async fn copy(admin: &Client, of: &str, slug: &str) {
    let form = admin.get(&format!("/studies/{of}/settings/copy")).await;
    admin.submit(&form, "next", &[("slug", slug)]).await.says("This is the copy");
}

#[tokio::test]
async fn a_finding_is_named_before_a_release_and_a_retired_reply_is_withheld_with_the_words_about_it() {
    let app = App::with_open("shareable = true", [with_phone_number()]).await;
    app.file("v.csv", "item,judge,overall,rationale\nphone:x:y,j,a,It gives 555-867-5309\nphone:y:z,j,a,Warmer\n");
    app.run("import verdicts pilot v.csv");
    let admin = app.user("root", "admin").await;
    let rater = app.enrolled("r1").await;
    let mut item = rater.begin(&["take_part", "release", "quote"]).await;
    while item.step() == "item" {
        let quote = item.texts("[data-side]").concat();
        item = rater.submit(&item, "next", &[heart_answers("first"), vec![("q.rationale", &quote)]].concat()).await;
    }
    admin.get(EXPORT).await.says("possible personal data in 1 dialogue that this release holds: phone");
    let warned = app.output("export pilot --purpose release --dry-run").stderr;
    assert!(String::from_utf8(warned).unwrap().contains("`phone`"));

    let page = admin.get("/studies/pilot/blinding").await;
    admin.submit(&page, &page.attributes("[id^=finding]", "id")[0], &[("decision", "retire")]).await.expect(200);
    assert!(!admin.get(EXPORT).await.says("The text of 1 reply").text().contains("personal data"));
    let release = release_text(&app);
    assert!(!release.contains("5309") && release.contains("Who can I call?") && release.contains("Warmer"));
    assert!(String::from_utf8_lossy(&app.export("analysis")["items.jsonl"]).contains("5309"));

    let other = App::with_draft("").await;
    other.file("items.jsonl", &app.export("release")["items.jsonl"]);
    other.run("import items pilot items.jsonl");
    let added = other.import_items([json!({"id": "phone", "replies": [{"system": "w", "text": "Hey"}]})]);
    assert!(added.contains("People rate 2 of them") && added.contains("retired or purged: 1 item"), "{added}");
    assert_eq!(other.count("slots").await, 3);
}

#[tokio::test]
async fn a_flag_of_personal_data_is_named_and_retiring_its_item_keeps_the_dialogue_out() {
    let mut line = with_phone_number();
    line["replies"][0]["text"] = json!("Ask my sister Flagworthy");
    let app = App::with_open("shareable = true", [line]).await;
    let admin = app.user("root", "admin").await;
    let (rater, item) = app.rater("r1").await;
    rater.post("/studies/pilot/skip", &[("assignment", &item.assignment()), ("flag", "personal_data")]).await;
    admin
        .get(EXPORT)
        .await
        .says("Raters flagged personal data in 1 dialogue")
        .says("tags, source")
        .says("support contacts");
    let queue = admin.get("/studies/pilot/quality/flags").await;
    admin.submit(&queue, "flagged-1", &[("ruling", "retire")]).await.says("no longer shareable");
    admin.submit(&queue, "flagged-1", &[("ruling", "keep")]).await.says("stays retired");
    assert!(!release_text(&app).contains("Flagworthy"));
    admin.get("/studies/pilot/settings").await.says("hosted models");
}

#[tokio::test]
async fn a_purge_reaches_copies_of_copies_and_marks_the_exports_that_hold_the_text() {
    let app = App::with_open("", (0..2).map(dialogue)).await;
    let admin = app.user("root", "admin").await;
    app.export("release");
    app.pilot_file("shareable = true");
    app.run("study update pilot.toml");
    app.export("release");
    copy(&admin, "pilot", "second").await;
    copy(&admin, "second", "third").await;
    app.sql("update dialogue set turns = '[{\"role\": \"seeker\", \"text\": \"Trouble 0, reworded\"}]' where id = 5")
        .await;

    let said = app.run(&format!("study purge second {HIDDEN}-d0"));
    assert!(said.contains("`pilot`, `second`, `third`") && said.contains("out of reach: 2."), "{said}");
    for gone in ["Trouble 0", "warm 0", "cold 0"] {
        assert_eq!(app.tables_holding(gone).await, [""; 0], "{gone}");
    }
    app.export("release");
    let page = admin.get(EXPORT).await.says("The text of 1 dialogue, which was purged");
    let marks: Vec<String> = page.texts("#history td:last-child").iter().map(|mark| mark.trim().to_owned()).collect();
    assert_eq!(marks, ["No", &format!("Text of {HIDDEN}-d0"), "No"]);
    assert!(!page.text().contains("The text of 2 dialogues"));

    app.run(&format!("study purge pilot {HIDDEN}-d1 --reply {HIDDEN}-cold"));
    assert_eq!(
        (app.count("reply where text = 'cold 1'").await, app.count("reply where text = 'warm 1'").await),
        (0, 3)
    );
}

#[tokio::test]
async fn a_purge_spares_another_text_of_the_same_id_and_names_an_unrelated_study() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    admin.post("/studies/pilot/settings/copy", &[("slug", "empty"), ("title", "Empty")]).await.expect(200);
    app.file("other.toml", "slug = 'other'\ntitle = 'Other'\npreset = 'heart'");
    app.run("study create other.toml");
    app.run("import items other items.jsonl");
    let mut namesake = dialogue(0);
    namesake["turns"][0]["text"] = json!("Something else");
    app.items_file([namesake]);
    app.run("import items empty items.jsonl");
    assert!(app.run(&format!("study purge pilot {HIDDEN}-d0")).contains("imported into `other`"));
    assert_eq!(app.count("dialogue where turns <> '[]'").await, 2);
}

#[tokio::test]
async fn pages_show_what_a_purge_or_an_erasure_destroys_and_ask() {
    let app = App::with_pilot(2, 2).await;
    let admin = app.user("root", "admin").await;
    let (first, _) = app.rater("r1").await;
    let (second, _) = app.rater("r2").await;
    tokio::join!(first.rate_all(), second.rate_all());
    let page = admin.get(PRIVACY).await;
    assert_eq!(page.attributes("#purge button, #withdraw button", "name"), ["ask", "ask"]);
    let purge = admin.submit(&page, "purge", &[("ask", "yes"), ("dialogue", &format!("{HIDDEN}-d0"))]).await;
    let purge = purge.says("begins Trouble 0").says("2 replies and retires 1 item. Their 2 ratings");
    let erase = admin.submit(&page, "withdraw", &[("ask", "yes"), ("rater", "r1"), ("data", "erase")]).await;
    let erase = erase.says("destroys their 2 ratings");
    let own = second.get("/studies/pilot/consent").await.says("wrote in them: 2");
    assert_eq!(own.attributes("#withdraw [type=checkbox][required]", "id"), ["sure"]);
    assert_eq!(app.count("counted_rating").await, 4);

    admin.submit(&purge, "confirm", &[]).await.says("Purged the text");
    admin.submit(&erase, "confirm", &[]).await.says("are erased");
    // A program that presses the form's button must still erase with that one request.
    assert_eq!(own.attributes("#withdraw button", "name"), [""]);
    second.submit(&own, "withdraw", &[("data", "erase")]).await.says("are erased");
    assert_eq!(app.count("rating").await, 0);
    for path in ["/", crate::support::RATE] {
        assert!(!second.get(path).await.text().contains("You rated"), "{path}");
    }
}

#[tokio::test]
async fn a_command_asks_at_a_terminal_before_it_destroys() {
    let app = App::with_pilot(1, 1).await;
    app.rater("r1").await.0.rate_all().await;
    let purge = format!("study purge pilot {HIDDEN}-d0");
    for line in [&purge, "study withdraw pilot r1 --data erase", "user delete r1 --data erase"] {
        assert!(app.run(&format!("{line} --dry-run")).contains("1 rating"), "{line}");
    }
    for (answer, ratings_left) in [("\n", 1), ("yes\n", 0)] {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut keyboard = std::fs::File::from(terminal.master);
        keyboard.write_all(answer.as_bytes()).unwrap();
        let output = app.command().args(purge.split(' ')).stdin(terminal.slave).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("Type yes"));
        assert_eq!(app.count("counted_rating").await, ratings_left);
    }
}

#[tokio::test]
async fn an_interrupted_export_or_backup_leaves_no_file() {
    let app = App::with_pilot(1, 1).await;
    let out = app.folder.path().join("out");
    std::fs::create_dir(&out).unwrap();
    let lines = ["export pilot --purpose analysis --out out/a.zip", "backup --out out/a.zip"];
    for (line, signal) in lines.into_iter().zip([Signal::SIGINT, Signal::SIGTERM]) {
        let held = app.holding("lock table instructions").await;
        let mut command = app.command().args(line.split(' ')).stdout(Stdio::null()).spawn().unwrap();
        app.until_waiting(1).await;
        assert_eq!(out.read_dir().unwrap().count(), 1);
        kill(Pid::from_raw(command.id().try_into().unwrap()), signal).unwrap();
        assert!(!command.wait().unwrap().success());
        assert_eq!(out.read_dir().unwrap().count(), 0, "{line}");
        held.rollback().await.unwrap();
    }
}
