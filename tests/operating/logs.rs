//! The log, the metrics and the health checks.

use reqwest::Method;

use super::Server;
use crate::support::{App, Client, PASSWORD, RATE, dialogue, heart_answers};

/// In every text that the log must not hold.
const SECRET: &str = "secretmark";

#[tokio::test]
async fn at_its_finest_the_log_has_ids_and_routes_but_no_text_password_or_token() {
    let app = App::with_draft("").await;
    let server = Server::start(&app.database_url, &[("BLINDPAIR_LOG", "trace")]);
    app.run("user add root --role admin --password-stdin");
    app.enrolled("r1").await;
    let (admin, rater) = (Client::new(&server.url), Client::new(&server.url));
    admin.log_in(SECRET, SECRET).await.expect(422);
    admin.log_in("root", PASSWORD).await.expect(200);
    let lines = [0, 1].map(|n| dialogue(n).to_string().replace("Trouble", SECRET) + "\n").concat();
    for content in [format!("{lines}{{{SECRET}"), lines.clone()] {
        admin.upload("/studies/pilot/import", &[("what", "items")], &[(SECRET, content.as_bytes())]).await;
    }
    app.file("items.jsonl", lines);
    app.run("import items pilot items.jsonl");
    app.run("study open pilot");
    rater.log_in("r1", PASSWORD).await;
    let item = rater.rate_because(&rater.begin(&["take_part"]).await, SECRET).await;
    let link = rater.get("/studies/pilot/consent").await.attributes("#private-link", "href").concat();
    rater.get(link.strip_prefix(&server.url).unwrap()).await.expect(200);
    for path in ["/setup/", "/join/", "/prolific/", "/nowhere/", "/api/v1/studies/", "/login?next=/"] {
        rater.get(&format!("{path}{SECRET}")).await;
    }
    rater.send(rater.request(Method::from_bytes(SECRET.as_bytes()).unwrap(), RATE)).await.expect(405);
    let token = crate::api::token_on(&admin.post("/tokens", &[("label", "mine")]).await);
    let bundle = admin.request(Method::GET, "/api/v1/studies/pilot/export?purpose=analysis").bearer_auth(&token);
    admin.send(bundle).await.expect(200);

    // Postgres's message for this fault quotes the answers.
    app.sql("alter table rating add check (answers::text::int > 0) not valid").await;
    let failed = rater
        .submit(&item, "next", &[heart_answers("first"), vec![("q.rationale", SECRET)]].concat())
        .await
        .expect(503);

    let metrics = Client::new(&server.metrics_url).get("").await.body;
    let log = server.stop();
    let all = format!("{}{metrics}", serde_json::json!(log)).to_lowercase();
    let received = admin.received() + &rater.received();
    let logins: Vec<&str> = received.split("blindpair_login=").skip(1).map(|rest| &rest[..32]).collect();
    assert_eq!(logins.len(), 2);
    let others = [SECRET, PASSWORD, &token[10..], link.rsplit('/').next().unwrap(), "warm", "overall", "127.0.0.1"];
    for secret in logins.into_iter().chain(others) {
        assert!(!all.contains(secret), "{secret} is in: {all}");
    }
    let id = failed.headers["x-request-id"].to_str().unwrap();
    let [cause, answer] = log.iter().filter(|line| line["span"]["id"] == id).collect::<Vec<_>>()[..] else {
        panic!("{id} does not have two lines in: {all}");
    };
    assert!(cause["level"] == "ERROR" && cause["message"].as_str().unwrap().contains("22P02"), "{cause}");
    assert!(answer["status"] == 503 && answer["span"]["route"] == "/studies/{slug}/rate", "{answer}");
    assert!(log.iter().any(|line| line["span"]["route"] == "/my-data/{link}" && line["status"] == 200));
}

#[tokio::test]
async fn metrics_count_requests_and_are_on_their_own_address_alone() {
    let app = App::start().await;
    let server = Server::start(&app.database_url, &[]);
    let client = Client::new(&server.url);
    for _ in 0..3 {
        client.get("/login").await;
    }
    client.get("/metrics").await.expect(404);
    let metrics = Client::new(&server.metrics_url).get("").await.expect(200).body;
    for line in [
        r#"blindpair_http_requests_total{status="200",method="GET",route="/login"} 3"#,
        r#"blindpair_http_requests_total{status="404",method="GET",route="unknown"} 1"#,
        r#"blindpair_http_request_duration_seconds_count{method="GET",route="/login"} 3"#,
        r#"blindpair_db_connections{pool="raters",state="busy"} 0"#,
        "blindpair_http_requests_in_flight 0",
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line} is not in: {metrics}");
    }
    Client::new(server.metrics_url.trim_end_matches("/metrics")).get("/login").await.expect(404);
}

#[tokio::test]
async fn a_log_that_nobody_reads_does_not_stall_requests() {
    let app = App::start().await;
    let mut serve = app.command();
    serve.arg("serve").env("BLINDPAIR_LOG", "debug").stderr(std::process::Stdio::piped());
    let (process, url, _) = App::launch(&mut serve);
    let server = Server { url, metrics_url: String::new(), log: tempfile::NamedTempFile::new().unwrap(), process };
    let client = Client::with(&server.url, reqwest::Client::builder().timeout(std::time::Duration::from_secs(60)));
    // A pipe holds about 400 lines.
    for _ in 0..1000 {
        client.get("/livez").await.expect(200);
    }
}

#[tokio::test]
async fn without_its_database_a_server_is_alive_but_not_ready() {
    let (app, other) = (App::start().await, App::start().await);
    let name: String = sqlx::query_scalar("select current_database()::text").fetch_one(&app.db).await.unwrap();
    other.sql(&format!("alter database {name} allow_connections false")).await;
    other.sql(&format!("select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = '{name}'")).await;
    app.nobody().get("/healthz").await.expect(503);
    app.nobody().get("/livez").await.expect(200);
    other.sql(&format!("alter database {name} allow_connections true")).await;
    app.nobody().get("/healthz").await.expect(200);
}
