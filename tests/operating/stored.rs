//! A database of each release is kept in `tests/fixtures/databases`, so that every later migration is tried on real rows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::{lived_in, work_goes_on};
use crate::support::{App, rows};

/// Files of an export, which must say after an upgrade all that they said before.
const KEPT: [&str; 3] = ["ratings.csv", "verdicts.csv", "consent.csv"];

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/databases")
}

/// Loads a release's database, runs these statements on it as it was then, and starts a server on it.
async fn upgraded(release: &Path, statements: &'static str) -> App {
    let url = App::new_database("template0").await;
    let mut conn = PgConnection::connect(&url).await.unwrap();
    let dump = fs::read_to_string(release.join("database.sql")).unwrap();
    sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut conn).await.unwrap();
    sqlx::raw_sql(statements).execute(&mut PgConnection::connect(&url).await.unwrap()).await.unwrap();
    println!("If a migration that is not yet released has changed, run scripts/store-database.");
    App::on(url)
}

async fn upgrade_and_use(release: &Path) {
    let app = upgraded(release, "").await;
    let bundle = app.export("analysis");
    for file in KEPT {
        let (before, after) = (rows(fs::read(release.join(file)).unwrap()), rows(&bundle[file]));
        assert!(!before.is_empty() && before.len() == after.len(), "{file}");
        for row in before {
            let kept = after.iter().any(|now| row.iter().all(|(column, value)| now.get(column) == Some(value)));
            assert!(kept, "{file} no longer has {row:?}");
        }
    }
    assert_eq!(app.pilot_report()["questions"]["overall"]["counts"]["ratings"], 17);
    work_goes_on(&app).await;
}

#[tokio::test]
async fn each_stored_database_is_upgraded_with_nothing_lost() {
    let stored: Vec<PathBuf> = fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!stored.is_empty());
    for release in stored {
        upgrade_and_use(&release).await;
    }
}

#[tokio::test]
async fn a_purge_reaches_the_copies_and_marks_the_exports_of_the_first_release() {
    let copied_redacted_and_exported = r#"
        insert into study (definition, lineage) select definition || '{"slug": "copy"}', lineage from study where slug = 'pilot';
        insert into dialogue (study_id, name, turns)
        select s.id, d.name, '[{"role": "seeker", "text": "Redacted"}]' from dialogue d, study s where s.slug = 'copy' and d.id = 1;
        insert into reply (dialogue_id, name, system, text)
        select (select max(id) from dialogue), name, system, 'Redacted' from reply where dialogue_id = 1;
        insert into export (study_id, purpose, made_by) select id, 'analysis', 'root' from study where slug = 'copy'"#;
    let app = upgraded(&releases().join("0.1.0"), copied_redacted_and_exported).await;
    let text =
        "select d.name || ' --reply ' || r.name from dialogue d join reply r on r.dialogue_id = d.id where d.id = 1";
    let text: String = sqlx::query_scalar(text).fetch_one(&app.db).await.unwrap();
    app.run(&format!("study purge pilot {text}"));
    assert_eq!(app.count("reply where purged and copied_from is not null").await, 1);
    assert_eq!(app.count("export_with_purged_text e join study s on s.id = e.study_id where slug = 'copy'").await, 1);
}

#[tokio::test]
#[ignore = "rewrites a fixture: run scripts/store-database"]
async fn this_version_stores_a_database_that_loads_again() {
    let pg_dump = std::env::var("BLINDPAIR_PG_DUMP").expect("run scripts/store-database");
    let (app, release) = (lived_in().await, releases().join(env!("CARGO_PKG_VERSION")));
    let options = ["--inserts", "--no-owner", "--no-privileges", "--exclude-table-data=login*"];
    let dump = Command::new(pg_dump).args(options).arg(&app.database_url).output().unwrap();
    assert!(dump.status.success(), "{}", String::from_utf8_lossy(&dump.stderr));
    // Comments, and lines that only psql or only a newer Postgres takes.
    let needless = |line: &&str| {
        *line == "\n"
            || ["--", "\\restrict", "\\unrestrict", "SET transaction_timeout"]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let dump: String =
        str::from_utf8(&dump.stdout).unwrap().split_inclusive('\n').filter(|line| !needless(line)).collect();
    fs::create_dir_all(&release).unwrap();
    fs::write(release.join("database.sql"), format!("-- Synthetic data, written by scripts/store-database.\n{dump}"))
        .unwrap();
    let bundle = app.export("analysis");
    KEPT.iter().for_each(|file| fs::write(release.join(file), &bundle[*file]).unwrap());
    upgrade_and_use(&release).await;
}
