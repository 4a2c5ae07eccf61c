//! Releases, erasure and purges, through both studies.

use std::collections::HashMap;

use super::{WRITE, with_writing};
use crate::judges::stand_in::{Asked, StandIn};
use crate::support::{App, Client, HIDDEN, RATE, rows, unzip};

const MY_DATA: &str = "/studies/writers/consent";

fn bundle(app: &App, slug: &str, purpose: &str) -> HashMap<String, Vec<u8>> {
    app.run(&format!("export {slug} --purpose {purpose} --out bundle.zip"));
    unzip(&std::fs::read(app.folder.path().join("bundle.zip")).unwrap())
}

fn holds(bundle: &HashMap<String, Vec<u8>>, text: &str) -> bool {
    bundle.values().any(|file| String::from_utf8_lossy(file).contains(text))
}

/// Two writers answer dialogue 0, and only `open` agrees to a release. A rater then quotes each reply.
async fn written_and_rated() -> (App, Client, Client) {
    let app = with_writing(1, "", "writing.replies_per_dialogue = 2").await;
    let (open, private) = (app.writer("open").await, app.writer_with("private", &["take_part"]).await);
    open.write(&open.get(WRITE).await, "Open words").await;
    private.write(&private.get(WRITE).await, "Private words").await;
    app.run("replies accept writers --all");
    app.run("study open pilot");
    let rater = app.enrolled("r1").await;
    let mut page = rater.begin(&["take_part", "release", "quote"]).await;
    while page.step() == "item" {
        let reason =
            format!("They wrote {}", page.texts("[data-side]").iter().find(|text| text.contains("words")).unwrap());
        let answers = [crate::support::heart_answers("first"), vec![("q.rationale", &reason)]].concat();
        page = rater.submit(&page, "next", &answers).await;
    }
    (app, open, private)
}

#[tokio::test]
async fn without_release_a_reply_and_all_that_is_said_of_it_stay_out_of_both_releases() {
    let (app, open, _) = written_and_rated().await;
    let judge = StandIn::start(Asked::prefers_warm);
    app.file("models.toml", judge.entry("j", ""));
    app.run("judge run pilot models.toml");
    let private = rows(app.run("replies list writers")).into_iter().find(|row| row["text"] == "Private words").unwrap();
    for slug in ["pilot", "writers"] {
        assert!(holds(&bundle(&app, slug, "analysis"), "Private words"), "{slug}");
        let release = bundle(&app, slug, "release");
        assert!(holds(&release, "Open words") && !holds(&release, "Private words"), "{slug}");
        assert!(!holds(&release, &private["writer"]), "{slug}");
    }
    let release = bundle(&app, "pilot", "release");
    let lines = |file: &str, text: &str| {
        String::from_utf8_lossy(&release[file]).lines().filter(|line| line.contains(text)).count()
    };
    assert_eq!((lines("reasoning.jsonl", "weigh"), lines("verdicts.csv", "It is kinder")), (2, 2));
    assert!(
        holds(&release, "They wrote Open words") && holds(&release, "1 reply whose writer did not agree to a release")
    );

    // The numbers are all there, and give the same figures elsewhere.
    let elsewhere = App::start().await;
    for file in ["study.toml", "items.jsonl", "ratings.csv"] {
        elsewhere.file(file, &release[file]);
    }
    for line in [
        "study create study.toml",
        "import items pilot items.jsonl",
        "import ratings pilot ratings.csv --consent-basis x",
    ] {
        elsewhere.run(line);
    }
    let versus = |app: &App| app.pilot_report()["questions"]["overall"]["human_vs_model"]["humans"].take();
    assert_eq!((versus(&elsewhere), elsewhere.count("slots").await), (versus(&app), 1));

    open.submit(&open.get(MY_DATA).await, "scopes", &[("scope", "take_part")]).await.says("saved");
    assert!(!holds(&bundle(&app, "pilot", "release"), "Open words"));
    assert_eq!(app.count("outdated_export").await, 3);
}

#[tokio::test]
async fn an_erasure_reaches_the_rating_study_its_copy_and_their_exports_and_opens_the_dialogue() {
    let (app, _, private) = written_and_rated().await;
    let admin = app.user("root", "admin").await;
    admin.post("/studies/pilot/settings/copy", &[("slug", "again"), ("title", "Again"), ("items", "yes")]).await;
    for slug in ["writers", "pilot", "again"] {
        bundle(&app, slug, "analysis");
    }
    let (rater, held) = app.rater("r2").await;
    let my_data = private.get(MY_DATA).await.says("Raters will read my replies");
    private.submit(&my_data, "withdraw", &[("data", "erase")]).await.says("also where they were being rated");
    let reason = [crate::support::heart_answers("first"), vec![("q.rationale", "Late on Private words")]].concat();
    if held.text().contains("Private words") {
        rater.submit(&held, "next", &reason).await.expect(200);
    }
    assert_eq!(app.tables_holding("Private words").await, [""; 0]);
    assert_eq!(app.count("item where retired_at is not null").await, 2);
    assert_eq!(app.count("(select distinct export_id from outdated_export) e").await, 3);
    assert!(!rater.get(RATE).await.text().contains("Private words"));
    assert_eq!(app.writer("next").await.write_all("New words").await, [0]);
    assert!(app.run("replies accept writers --all").contains("1 new item"));

    app.run("study delete writers --yes");
    assert_eq!((app.tables_holding("Open words").await, app.tables_holding("New words").await), (vec![], vec![]));
}

#[tokio::test]
async fn deleting_a_writers_account_with_its_data_reaches_their_replies() {
    let (app, ..) = written_and_rated().await;
    let admin = app.user("root", "admin").await;
    admin
        .post("/accounts/private", &[("action", "delete"), ("confirm", "private"), ("data", "erase")])
        .await
        .expect(200);
    assert_eq!(
        (app.count("account where name = 'private'").await, app.tables_holding("Private words").await),
        (0, vec![])
    );
}

#[tokio::test]
async fn a_purge_or_a_redaction_in_either_study_reaches_the_other() {
    let app = with_writing(3, "", "").await;
    let writer = app.writer("w1").await;
    writer.write_all("Secret").await;
    let last = writer.get("/studies/writers/correct").await;
    writer.write(&last, &format!("Secret {} or write to me@example.org", last.trouble())).await;
    let ids = rows(app.run("replies list writers")).iter().map(|row| row["id"].clone()).collect::<Vec<_>>();
    app.run(&format!("replies accept writers {}", ids.join(" ")));
    let admin = app.user("root", "admin").await;
    let findings = admin.get("/studies/pilot/blinding").await;
    let finding = &findings.attributes("#personal_data [id^=finding]", "id")[0];
    admin.submit(&findings, finding, &[("decision", "redact")]).await.expect(200);
    assert_eq!(app.tables_holding("me@example").await, [""; 0]);

    bundle(&app, "writers", "analysis");
    assert!(app.run(&format!("study purge pilot {HIDDEN}-d0 --reply human-1")).contains("These exports hold it"));
    app.run(&format!("study purge writers {HIDDEN}-d1"));
    let other = app.writer("w2").await;
    other.write_all("Unread").await;
    let pseudonym = rows(app.run("replies list writers")).pop().unwrap()["writer"].clone();
    app.run(&format!("study purge writers {HIDDEN}-d2 --reply {pseudonym}"));
    for gone in ["Secret 0", "Secret 1", "Trouble 1", "Unread 2"] {
        assert_eq!(app.tables_holding(gone).await, [""; 0], "{gone}");
    }
    assert_eq!(app.tables_holding("Secret 2").await, ["rating", "reply"]);
}
