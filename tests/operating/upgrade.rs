//! Databases that are older or newer than the program.

use crate::support::App;

#[tokio::test]
async fn a_program_older_than_its_database_refuses_to_start_and_one_that_runs_is_not_ready() {
    let app = App::start().await;
    app.nobody().get("/healthz").await.expect(200);
    app.sql("insert into _sqlx_migrations values (9999, 'from the future', now(), true, '', 0)").await;
    for command in ["study list", "serve --listen 127.0.0.1:0"] {
        app.refuses(command, "This database is newer than this program: it has schema 9999");
    }
    assert!(app.nobody().get("/healthz").await.expect(503).body.contains("schema"));
    app.nobody().get("/livez").await.expect(200);

    app.sql("delete from _sqlx_migrations where version = 9999; update _sqlx_migrations set checksum = '' where version = 2").await;
    app.refuses("study list", "whose migration 2 differs");
}

#[tokio::test]
async fn a_database_in_another_encoding_is_refused() {
    let url = App::new_database("template0 encoding 'LATIN1'").await;
    let output = App::start().await.command().env("DATABASE_URL", url).args(["study", "list"]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("encoding is LATIN1"));
}
