//! Jobs, when servers stop, die or share a database.

use super::stand_in::{Asked, StandIn, holds};
use super::{MODELS, jobs_ended, shareable};
use crate::support::{App, dialogue};

const CLAIMS_RUN_OUT: &str = "update job set claimed_until = now() where state = 'running'";

/// Answers five calls, and holds the others until it is released.
fn stalling() -> StandIn {
    StandIn::start(|asked| if asked.n < 5 { asked.prefers_warm() } else { holds(asked.prefers_warm()) })
}

/// Starts a judge's run of 12 calls, and returns when five are stored and two on their way.
async fn half_way(server: &StandIn) -> App {
    let app = shareable(6).await.with_endpoints(server.entry("hosted", "concurrency = 2"));
    let admin = app.user("root", "admin").await;
    admin.submit(&admin.set_up_run("judge", "j", &[]).await, "next", &[("action", "start")]).await.expect(200);
    server.await_requests(7);
    app
}

/// Only the two calls whose answers were lost on their way are made again.
async fn check_finished_once(app: &App, server: &StandIn) {
    server.release();
    jobs_ended(app).await;
    assert_eq!(app.count("job where state = 'done'").await, 1);
    assert_eq!((app.count("verdict").await, app.count("verdict_call").await, server.asked().len()), (12, 12, 14));
}

#[tokio::test]
async fn a_second_server_takes_a_run_over_only_when_the_first_is_killed() {
    let server = stalling();
    let mut first = half_way(&server).await;
    let second = first.twin();
    let admin = second.user("root", "admin").await;
    admin.post(&format!("{MODELS}/1"), &[("action", "start")]).await.says("Running");
    assert_eq!((second.count("job where breaks = 0").await, server.asked().len()), (1, 7));
    first.kill();
    second.sql(CLAIMS_RUN_OUT).await;
    check_finished_once(&second, &server).await;
}

#[tokio::test]
async fn a_server_that_is_stopped_puts_its_run_back_for_one_that_has_the_endpoint() {
    let server = stalling();
    let mut app = half_way(&server).await;
    app.terminate();
    let without = App::on(app.database_url.clone());
    let admin = without.user("root", "admin").await;
    admin.get(&format!("{MODELS}/1")).await.says("Waiting for a server that has the endpoint hosted");
    let _with = app.twin();
    check_finished_once(&app, &server).await;
}

#[tokio::test]
async fn a_run_whose_claim_is_taken_from_a_live_server_is_not_done_twice() {
    let server = stalling();
    let app = half_way(&server).await;
    app.sql("update job set state = 'queued', claim = null, claimed_until = null").await;
    server.await_requests(9);
    check_finished_once(&app, &server).await;
}

#[tokio::test]
async fn deleting_a_study_ends_its_run() {
    let server = stalling();
    let app = half_way(&server).await;
    app.run("study delete pilot --yes");
    let run_lock =
        "pg_locks join pg_database d on d.oid = database where datname = current_database() and locktype = 'advisory'";
    app.until_count(run_lock, |count| count == 0).await;
    assert_eq!((app.count("job").await, app.count("endpoint_use").await, server.asked().len()), (0, 0, 7));
}

#[tokio::test]
async fn a_rater_works_while_every_call_of_a_wide_run_hangs() {
    let server = StandIn::start(|asked: &Asked| holds(asked.prefers_warm()));
    let app = App::with_open("shareable = true\nratings_per_item = 1", (0..32).map(dialogue)).await;
    let app = app.with_endpoints(server.entry("hosted", "concurrency = 64"));
    let admin = app.user("root", "admin").await;
    admin.submit(&admin.set_up_run("judge", "j", &[]).await, "next", &[("action", "start")]).await.expect(200);
    server.await_requests(64);
    let (rater, item) = app.rater("r1").await;
    rater.rate(&item).await.at_step("item");
    server.release();
    assert_eq!(rater.rate_all().await.len(), 31);
    jobs_ended(&app).await;
    assert_eq!(app.count("verdict").await, 64);
}

#[tokio::test]
async fn an_import_whose_server_is_killed_is_finished_by_the_next_and_only_once() {
    let mut first = App::with_draft("").await;
    let admin = first.user("root", "admin").await;
    let preview = admin.preview(&[("what", "items")], "t.csv", "id,prompt,human,model-x\nd1,Help,Oh no,I see\n").await;
    let held = first.holding("select from study for no key update").await;
    admin.submit(&preview, "next", &[("action", "import")]).await.says("% read");
    first.kill();
    held.rollback().await.unwrap();
    first.sql(CLAIMS_RUN_OUT).await;
    let second = App::on(first.database_url.clone());
    jobs_ended(&second).await;
    // As if this server too had died, just after the import's commit.
    second.sql("update job set state = 'queued'").await;
    jobs_ended(&second).await;
    second.user("root", "admin").await.get(&preview.path).await.says("Added 1 dialogue");
    assert_eq!((second.count("import_run").await, second.count("job where state = 'done'").await), (1, 1));
}
