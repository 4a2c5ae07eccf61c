//! Servers that are busy, broken or wrongly named.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::stand_in::{Asked, Does, StandIn, fails, holds, says, verdict};
use super::{JUDGE, ends, shareable, start};

const KEY: &str = "sk-test-0123456789abcdef";

fn busy(retry_after: &str) -> Does {
    Does::Sends(429, ("retry-after", retry_after.into()), String::new())
}

#[tokio::test]
async fn passing_faults_are_waited_out() {
    let app = shareable(2).await;
    let server = StandIn::start(|asked| match asked.n {
        0 => busy("2"),
        2 => fails(500, "Oops"),
        4 => holds(says("Too late")),
        6 => Does::Sends(200, ("content-type", "text/html".into()), "<h1>\u{1b}[2J".into()),
        _ => asked.prefers_warm(),
    });
    app.file("models.toml", server.entry("j", "concurrency = 1\ntimeout_seconds = 3"));
    let said = ends(start(&app, JUDGE), true);
    for expected in ["429 Too Many Requests. Trying again in 2.0 s", "(Oops)", "within 3 seconds", "(<h1>\u{fffd}[2J)"]
    {
        assert!(said.contains(expected), "{expected}: {said}");
    }
    assert_eq!(app.count("verdict_call where outcome = 'complete'").await, 4);
}

#[tokio::test]
async fn an_unanswered_call_is_no_verdict_and_is_left_for_the_next_run() {
    let app = shareable(8).await;
    let server = StandIn::start(|asked| match asked.n {
        0..=10 | 12 => fails(503, "Down"),
        13 => fails(400, "The request exceeds the available context size"),
        _ => asked.prefers_warm(),
    });
    app.file("models.toml", server.entry("j", "concurrency = 1\nretries = 0"));
    app.refuses(JUDGE, "no answer to 10 calls in a row");
    app.refuses(JUDGE, "2 calls got no answer");
    assert_eq!(app.count("verdict").await, 14);
    assert!(app.run(JUDGE).contains("added 2 verdicts. It has 16, 0 of them unparsed"));
}

#[tokio::test]
async fn a_lasting_fault_stops_the_run_at_once_and_no_key_is_shown_or_stored() {
    let (app, elsewhere) = (shareable(3).await, StandIn::start(Asked::prefers_warm));
    let moved = format!("{}/v1/chat/completions", elsewhere.host);
    let server = StandIn::start(move |asked| {
        let echo = format!("You sent {}", asked.authorization.as_ref().unwrap());
        match asked.n {
            0 => fails(401, &echo),
            1 => fails(404, &format!("No such model. {echo}")),
            2 => Does::Sends(307, ("location", moved.clone()), String::new()),
            3 => fails(429, "insufficient_quota"),
            4 => busy("86400"),
            5..=8 => fails(400, "Unknown model"),
            _ => says(format!("{echo} {}", verdict("first"))),
        }
    });
    app.file("models.toml", server.entry("j", "concurrency = 1\napi_key_env = \"STAND_IN_KEY\""));
    app.refuses(JUDGE, "Set the environment variable STAND_IN_KEY");
    let run =
        || app.command().args(JUDGE.split(' ')).env("STAND_IN_KEY", KEY).env("http_proxy", &elsewhere.host).output();
    for (expected, requests) in [
        ("Check the key in the environment variable STAND_IN_KEY", 1),
        ("(No such model. You sent Bearer [key])", 2),
        ("Redirects are not followed", 3),
        ("Check the account's credit", 4),
        ("a wait of 86,400 seconds", 5),
        ("(Unknown model)", 9),
    ] {
        let output = run().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(expected) && !said.contains(KEY), "{expected}: {said}");
        assert_eq!(server.asked().len(), requests);
    }
    assert!(run().unwrap().status.success());
    assert_eq!(server.asked()[0].authorization, Some(format!("Bearer {KEY}")));
    assert_eq!((app.count("verdict").await, app.tables_holding(KEY).await.len(), elsewhere.asked().len()), (6, 0, 0));
}

#[tokio::test]
async fn a_server_without_structured_output_is_asked_without_it() {
    let app = shareable(2).await;
    let server = StandIn::start(|asked| match asked.body.get("response_format") {
        Some(_) => fails(400, "Unknown field"),
        None => says(format!("<think>{}</think>```json\n{}\n```", verdict("second"), verdict("first"))),
    });
    app.file("models.toml", server.entry("j", "concurrency = 1"));
    assert!(ends(start(&app, JUDGE), true).contains("does not take `response_format`"));
    assert_eq!((app.count("verdict_call where not structured").await, server.asked().len()), (4, 5));
    assert_eq!(app.count("verdict where answers #>> '{overall,preference,0}' = shown_first").await, 4);
}

#[tokio::test]
async fn ctrl_c_says_what_is_stored_and_how_to_go_on() {
    let app = shareable(1).await;
    let server = StandIn::start(|asked| if asked.n == 1 { holds(says("Never")) } else { asked.prefers_warm() });
    app.file("models.toml", server.entry("j", "concurrency = 1"));
    let run = start(&app, JUDGE);
    server.await_requests(2);
    kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGINT).unwrap();
    assert!(ends(run, false).contains("Run this again to resume"));
    assert!(app.run(JUDGE).contains("added 1 verdict. It has 2"));
}
