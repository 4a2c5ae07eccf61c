//! What admins do for others, the retention period, the audit log, and which columns may ever leave.

use std::collections::BTreeSet;

use crate::consent::private_link;
use crate::support::{App, HIDDEN, dialogue, rows, unzip};

const IMPORT_RATINGS: &str = "import ratings pilot r.csv --consent-basis Published";

/// Two dialogues, with words about each from an account, an imported rater and a judge.
async fn study_with_words() -> (App, crate::support::Client) {
    let app = App::with_pilot(2, 3).await;
    let labels = |by: &str, name: &str| {
        (0..2).fold(format!("item,{by},overall,rationale\n"), |rows, n| {
            rows + &format!("{HIDDEN}-i{n},{name},a,about {n}\n")
        })
    };
    app.file("r.csv", labels("rater", "imported-person"));
    app.file("v.csv", labels("judge", "j"));
    app.run(IMPORT_RATINGS);
    app.run("import verdicts pilot v.csv");
    let (rater, mut page) = app.rater("account-person").await;
    while page.step() == "item" {
        page = rater.rate_because(&page, &format!("about {}", page.warm().0)).await;
    }
    (app, rater)
}

#[tokio::test]
async fn an_imported_rater_stays_erased_when_their_file_is_imported_again() {
    let (app, _) = study_with_words().await;
    let admin = app.user("root", "admin").await;
    app.export("analysis");
    let withdraw = async |rater| {
        admin.post("/studies/pilot/privacy", &[("action", "withdraw"), ("rater", rater), ("data", "erase")]).await
    };
    withdraw("nobody").await.expect(422).says("no rater");
    withdraw("imported-person").await.says("are erased. These exports still hold their data: 1.");
    assert!(app.run(IMPORT_RATINGS).starts_with("Added nothing"));
    assert_eq!(
        (app.count("rating").await, app.count("consent where method = 'admin' and recorded_by = 'root'").await),
        (2, 1)
    );
}

#[tokio::test]
async fn a_purge_destroys_the_text_and_all_words_about_it_for_good() {
    let (app, _) = study_with_words().await;
    app.refuses(&format!("study purge pilot {HIDDEN}-d0 --reply nobody"), "has no reply `nobody`");
    app.run(&format!("study purge pilot {HIDDEN}-d0"));
    app.run(&format!("study purge pilot {HIDDEN}-d1 --reply {HIDDEN}-cold"));
    app.output(IMPORT_RATINGS);
    app.output("import verdicts pilot v.csv");
    app.refuses("import items pilot items.jsonl", "This differs");
    for gone in ["Trouble 0", "warm 0", "cold 0", "about 0", "cold 1", "about 1"] {
        assert_eq!(app.tables_holding(gone).await, [""; 0], "{gone}");
    }
    assert_eq!(app.tables_holding("warm 1").await, ["reply"]);
    assert_eq!((app.count("slots where open > 0").await, app.count("counted_rating").await), (0, 0));

    let mut later = dialogue(1);
    later["replies"] = serde_json::json!([{"system": "later", "text": "new"}]);
    later.as_object_mut().unwrap().remove("pairs");
    app.import_items([later]);
    assert_eq!((app.count("item").await, app.count("slots where open > 0").await), (4, 1));
}

#[tokio::test]
async fn deleting_an_account_keeps_or_erases_its_ratings() {
    let (app, _) = study_with_words().await;
    app.rater("second").await.0.rate_all().await;
    let admin = app.user("root", "admin").await;
    let delete = async |confirm| {
        admin.post("/accounts/account-person", &[("action", "delete"), ("data", "keep"), ("confirm", confirm)]).await
    };
    delete("other").await.expect(422);
    delete("account-person").await.says("is deleted");
    delete("account-person").await.expect(200);
    assert_eq!((app.tables_holding("account-person").await.len(), app.count("counted_rating").await), (0, 6));
    app.run("user delete second --data erase");
    assert_eq!(app.count("rating").await, 4);
    app.refuses("user delete root --data keep", "only admin");
}

#[tokio::test]
async fn deleting_a_study_leaves_only_its_audit_events() {
    let (app, _) = study_with_words().await;
    app.export("analysis");
    let admin = app.user("root", "admin").await;
    admin.post("/studies/pilot/delete", &[("confirm", "other")]).await.expect(422);
    for _ in 0..2 {
        admin.post("/studies/pilot/delete", &[("confirm", "pilot")]).await.says("is deleted");
    }
    assert_eq!(
        app.tables_holding("(").await,
        ["_sqlx_migrations", "account", "audit_event", "login", "setup_link", "unblinded"]
    );
}

#[tokio::test]
async fn the_retention_period_destroys_the_links_but_not_the_private_one() {
    let (app, rater) = study_with_words().await;
    let link = private_link(&app, &rater).await;
    app.pilot_file("retention_days = 30");
    app.run("study update pilot.toml");
    app.run("study close pilot");
    for (days, linked) in [(29, 2), (31, 0)] {
        app.sql(&format!("update study set closed_at = now() - interval '{days} days'")).await;
        app.run("study list");
        assert_eq!(
            app.count("participant where account_id is not null or imported_name is not null or items_rated > 0").await,
            linked
        );
    }
    app.pilot_file("");
    app.run("study update pilot.toml");
    for command in ["study open pilot", "study enrol pilot account-person", IMPORT_RATINGS] {
        app.refuses(command, "retention period has ended");
    }
    assert_eq!(app.count("counted_rating").await, 4);
    app.nobody().post(&format!("{link}/withdraw"), &[("data", "erase")]).await.says("are erased");
    assert_eq!(app.count("rating").await, 2);
}

#[tokio::test]
async fn the_audit_log_is_append_only_filterable_and_free_of_raters_names_and_words() {
    let (app, _) = study_with_words().await;
    app.export("release");
    let admin = app.user("root", "admin").await;
    let log = admin
        .get("/audit")
        .await
        .says("Created the study")
        .says("Added 2 ratings")
        .says("Export 1, for release")
        .says("the admin account root");
    assert!(!log.text().contains("-person") && !log.text().contains("about 0"));
    assert_eq!(
        admin
            .get("/audit?topic=consent&study=pilot")
            .await
            .says("Agreed to version 1: take_part")
            .texts("tbody tr")
            .len(),
        1
    );
    assert_eq!(admin.get("/audit?text=VERDICT").await.texts("tbody tr").len(), 1);
    admin.get("/audit?study=other").await.says("No event matches");
    for change in ["update audit_event set detail = ''", "delete from audit_event", "truncate audit_event"] {
        assert!(sqlx::query(change).execute(&app.db).await.is_err());
    }
}

fn marked(mark: &str) -> BTreeSet<(String, String)> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/columns")).unwrap();
    let marks: Vec<toml::Table> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap()).collect();
    let of_table = |(table, marks): (&String, &toml::Value)| {
        let columns = marks.get(mark).and_then(toml::Value::as_str).unwrap_or_default().split_whitespace();
        columns.map(|column| (table.clone(), column.to_owned())).collect::<Vec<_>>()
    };
    marks.iter().flatten().flat_map(of_table).collect()
}

#[tokio::test]
async fn every_column_is_marked_as_exportable_or_not() {
    let app = App::start().await;
    let columns = "select table_name::text, column_name::text from information_schema.columns join information_schema.tables
                   using (table_schema, table_name) where table_schema = 'public' and table_type = 'BASE TABLE' and table_name <> '_sqlx_migrations'";
    let stored: BTreeSet<(String, String)> =
        sqlx::query_as(columns).fetch_all(&app.db).await.unwrap().into_iter().collect();
    let all: Vec<_> = ["exportable", "private", "internal"].into_iter().flat_map(marked).collect();
    let once: BTreeSet<_> = all.iter().cloned().collect();
    assert_eq!(once.len(), all.len(), "a column is marked twice");
    assert_eq!(
        stored.symmetric_difference(&once).collect::<Vec<_>>(),
        Vec::<&(String, String)>::new(),
        "see tests/fixtures/columns"
    );
}

#[tokio::test]
async fn no_value_of_a_private_column_is_in_a_bundle() {
    let (app, _) = study_with_words().await;
    let admin = app.user("the-admin-name", "admin").await;
    let ratings = format!("item,rater,overall\n{HIDDEN}-i0,another-person,a\n");
    let preview = admin.preview(&[("what", "ratings"), ("consent_basis", "Asked")], "r.csv", ratings).await;
    admin.press(&preview, "import", &[]).await.says("Added 1 rating");
    app.sql("update participant set exclusion = 'Account-Person rushed' where account_id is not null").await;
    let bundle = unzip(&admin.get("/studies/pilot/export/bundle?purpose=analysis").await.bytes);
    assert!(
        rows(&bundle["ratings_left_out.csv"])
            .iter()
            .any(|row| row["reason"] == "excluded" && row["note"].ends_with("rushed"))
    );
    let text = bundle
        .values()
        .chain(unzip(&bundle["tables.xlsx"]).values())
        .map(|bytes| String::from_utf8_lossy(bytes).to_lowercase())
        .collect::<String>();
    let mut looked_for = 0;
    for (table, column) in marked("private") {
        let values =
            sqlx::AssertSqlSafe(format!("select lower({column}::text) from {table} where length({column}::text) > 5"));
        for value in sqlx::query_scalar::<_, String>(values).fetch_all(&app.db).await.unwrap() {
            assert!(!text.contains(&value), "{table}.{column}: {value}");
            looked_for += 1;
        }
    }
    assert!(looked_for > 10);
}
