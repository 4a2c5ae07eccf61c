//! `backup` and `restore`.

use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};
use sqlx::AssertSqlSafe;

use super::{lived_in, work_goes_on};
use crate::support::{App, unzip};

const REPORT: &str = "report pilot --format json";

/// Runs a command in `app`'s folder, but on the database that these settings name.
fn output_on(app: &App, settings: &[(&str, &str)], line: &str) -> Output {
    app.command().env_remove("DATABASE_URL").envs(settings.iter().copied()).args(line.split(' ')).output().unwrap()
}

#[track_caller]
fn run_on(app: &App, settings: &[(&str, &str)], line: &str) -> String {
    let output = output_on(app, settings, line);
    assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A data folder for a private cluster. As root, Postgres runs as another user, who must be able to reach it.
fn data_dir(app: &App) -> String {
    std::fs::set_permissions(&app.folder, PermissionsExt::from_mode(0o755)).unwrap();
    app.folder.path().join("data").display().to_string()
}

/// Every row of every lasting table, and every constraint and trigger.
async fn contents(app: &App) -> Vec<String> {
    let texts = async |query: String| sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&app.db).await.unwrap();
    let tables = "select tablename::text from pg_tables where schemaname = 'public'
                  and tablename not in ('_sqlx_migrations', 'login', 'login_attempt', 'setup_link')";
    let rules = "select conname || pg_get_constraintdef(oid) from pg_constraint
                 union all select pg_get_triggerdef(oid) || tgenabled::text from pg_trigger where not tgisinternal";
    let mut all: Vec<String> = texts(rules.into()).await;
    for table in texts(tables.into()).await {
        all.extend(texts(format!("select '{table}' || t::text from {table} t")).await);
    }
    all.retain(|row| !row.contains("Restored the backup of"));
    all.sort();
    all
}

#[tokio::test]
async fn a_restore_gives_the_same_rows_and_report_by_way_of_a_private_cluster() {
    let app = lived_in().await;
    assert!(app.run("backup --out first.zip").contains("1 study, 4 accounts and 17 ratings"));
    assert_eq!(app.folder.path().join("first.zip").metadata().unwrap().permissions().mode() & 0o077, 0);

    let data_dir = data_dir(&app);
    let private = [("BLINDPAIR_DATA_DIR", &*data_dir)];
    run_on(&app, &private, "restore first.zip");
    assert_eq!(run_on(&app, &private, REPORT), app.run(REPORT));
    run_on(&app, &private, "backup --out second.zip");

    // A managed server gives no superuser, and a service that has been started once has set its database up.
    let (url, owner) = (App::new_database("template0").await, format!("owner_{}", uuid::Uuid::new_v4().simple()));
    let database = url.rsplit('/').next().unwrap().split('?').next().unwrap();
    app.sql(&format!("create role {owner} login; alter database {database} owner to {owner}")).await;
    let restored = App::on(url.replace("//blindpair@", &format!("//{owner}@")));
    restored.run(&format!("restore {}", app.folder.path().join("second.zip").display()));
    assert_eq!(restored.run(REPORT), app.run(REPORT));
    assert_eq!(contents(&restored).await, contents(&app).await);
    assert_eq!((app.count("login").await, restored.count("login").await), (3, 0));
    work_goes_on(&restored).await;
}

#[tokio::test]
#[ignore = "needs a second version of Postgres: run scripts/deploy-test"]
async fn a_backup_moves_to_a_newer_postgres() {
    let programs = std::env::var("BLINDPAIR_NEWER_PG_BIN").expect("BLINDPAIR_NEWER_PG_BIN is not set");
    let app = lived_in().await;
    app.run("backup --out old.zip");
    let data_dir = data_dir(&app);
    let newer = [("BLINDPAIR_DATA_DIR", &*data_dir), ("BLINDPAIR_PG_BIN", &*programs)];
    run_on(&app, &newer, "restore old.zip");
    assert_eq!(run_on(&app, &newer, REPORT), app.run(REPORT));
    let version = std::fs::read_to_string(Path::new(&data_dir).join("postgres/PG_VERSION")).unwrap();
    let older = format!("(select where current_setting('server_version_num')::int / 10000 < {version}) older");
    assert_eq!(app.count(&older).await, 1, "Postgres {version} is no newer than the one that the tests use");
}

#[tokio::test]
async fn a_backup_taken_while_people_rate_is_of_one_moment() {
    let app = App::with_pilot(80, 2).await;
    let raters = [app.rater("r1").await.0, app.rater("r2").await.0];
    let rating = raters.map(|rater| tokio::spawn(async move { rater.rate_all().await }));
    while app.count("rating").await < 10 && !rating[0].is_finished() {}
    let mut backup = tokio::process::Command::from(app.command());
    assert!(backup.args(["backup", "--out", "busy.zip"]).output().await.unwrap().status.success());
    futures_util::future::try_join_all(rating).await.unwrap();

    let restored = App::start().await;
    restored.run(&format!("restore {}", app.folder.path().join("busy.zip").display()));
    let ratings = restored.count("rating").await;
    assert!(ratings >= 10);
    assert_eq!(restored.count("assignment where state = 'rated'").await, ratings);
    assert_eq!(restored.count("slots join item_room using (item_id) where open <> free").await, 0);
}

/// The backup, uncompressed, with one of its files changed.
fn altered(backup: &[u8], name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let (mut files, mut zip) = (unzip(backup), zip::ZipWriter::new(Cursor::new(Vec::new())));
    change(files.get_mut(name).unwrap());
    for (name, content) in files {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, stored).unwrap();
        zip.write_all(&content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_restore_that_cannot_be_whole_changes_nothing() {
    let app = lived_in().await;
    let url = App::new_database("template0").await;
    let empty = [("DATABASE_URL", &*url)];
    app.run("backup --out good.zip");
    let before = contents(&app).await;
    app.refuses("restore good.zip", "The database is in use");
    assert_eq!(contents(&app).await, before);

    let good = std::fs::read(app.folder.path().join("good.zip")).unwrap();
    let mut flipped = altered(&good, "backup.json", |_| ());
    let word = flipped.windows(6).position(|bytes| bytes == b"warm 3").unwrap();
    flipped[word] = b'W';
    let newer = altered(&good, "backup.json", |content| {
        let mut manifest: Value = serde_json::from_slice(content).unwrap();
        manifest["migrations"].as_array_mut().unwrap().push(json!({"version": 9999, "checksum": ""}));
        *content = manifest.to_string().into();
    });
    for (file, expected) in [
        (good[..good.len() / 2].to_vec(), "damaged"),
        (flipped, "damaged"),
        (altered(&good, "tables/verdict.tsv", Vec::clear), "verdict has 0 rows of 8"),
        (newer, "The backup is newer than this program"),
        (std::fs::read(app.folder.path().join("bundle.zip")).unwrap(), "An export is loaded with"),
    ] {
        app.file("bad.zip", file);
        let said = String::from_utf8(output_on(&app, &empty, "restore bad.zip").stderr).unwrap();
        assert!(said.contains(expected), "{expected}: {said}");
    }
    let said = String::from_utf8(output_on(&app, &empty, "backup --out none.zip").stderr).unwrap();
    assert!(said.contains("never been used") && !app.folder.path().join("none.zip").exists(), "{said}");
    run_on(&app, &empty, "restore good.zip");
}

#[tokio::test]
async fn a_backup_of_an_earlier_schema_leaves_it_alone_and_is_upgraded_by_the_restore() {
    let (app, url) = (App::start().await, App::new_database("template0").await);
    let old = sqlx::PgPool::connect(&url).await.unwrap();
    sqlx::migrate!().run_to(5, &old).await.unwrap();
    sqlx::query("insert into account (name, role, password_hash) values ('old', 'admin', '')")
        .execute(&old)
        .await
        .unwrap();
    run_on(&app, &[("DATABASE_URL", &url)], "backup --out old.zip");
    let version = sqlx::query_scalar::<_, i64>("select max(version) from _sqlx_migrations").fetch_one(&old);
    assert_eq!(version.await.unwrap(), 5);

    app.refuses("restore old.zip", "the backup the older 5");
    let url = App::new_database("template0").await;
    run_on(&app, &[("DATABASE_URL", &url)], "restore old.zip");
    run_on(&app, &[("DATABASE_URL", &url)], "token create old --label new");
}
