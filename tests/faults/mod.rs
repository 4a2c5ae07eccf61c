//! What survives when the server, Postgres or a connection dies.

mod load;
mod relay;
mod rig;

use std::process::Stdio;
use std::time::Duration;

use crate::support::{HIDDEN, RATE, heart_answers};
use rig::{Rig, until};

#[tokio::test(flavor = "multi_thread")]
async fn while_the_database_is_away_a_rater_keeps_their_answers() {
    let rig = Rig::with_pilot(2, 1).await;
    let rater = rig.rater("ana").await;
    let page = rater.get(RATE).await.at_step("item");

    rig.keep_postgres_down().await;
    let (held, reloaded) = tokio::join!(rater.rate_because(&page, "Kinder & <closer>."), rater.get(RATE));
    reloaded.expect(503);
    let held = held.expect(503);
    let (_, kept) = held.form("next");
    for (name, value) in heart_answers(page.warm().1).into_iter().chain([("q.rationale", "Kinder & <closer>.")]) {
        assert!(kept.contains(&(name.into(), value.into())), "{name} is not in {kept:?}");
    }

    rig.let_postgres_start().await;
    // The first try must succeed, whatever connections the server had when Postgres died.
    rater.submit(&held, "next", &[]).await.expect(200).at_step("item");
    assert_eq!(rig.count("counted_rating where answers -> 'rationale' ->> 'text' = 'Kinder & <closer>.'").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn while_the_database_is_paused_a_submit_and_commands_give_up() {
    let rig = Rig::with_pilot(2, 1).await;
    let rater = rig.rater("ana").await;
    let page = rater.get(RATE).await.at_step("item");
    let mut gate = rig.connect().await;
    sqlx::raw_sql("begin; lock table audit_event").execute(&mut gate).await.unwrap();
    let start = |line: &str| rig.command(line).stderr(Stdio::piped()).spawn().unwrap();
    let under_way = start("study pause pilot");
    until("the command to wait", async || rig.count("pg_locks where not granted").await == 1).await;

    let paused = rig.pause_postgres().await;
    let just_begun = start("study list");
    let held = rater.rate_because(&page, "kept").await.expect(503);
    for command in [under_way, just_begun] {
        assert!(String::from_utf8(command.wait_with_output().unwrap().stderr).unwrap().contains("stopped answering"));
    }
    drop(paused);
    rater.submit(&held, "next", &[]).await.expect(200);
    assert_eq!(rig.count("counted_rating where answers -> 'rationale' ->> 'text' = 'kept'").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_import_leaves_nothing_and_can_be_run_again() {
    let rig = Rig::with_pilot(1, 3).await;
    rig.items_file(1..1200);
    let labels =
        |by: &str| (0..1200).fold(format!("item,{by},overall\n"), |csv, n| csv + &format!("{HIDDEN}-i{n},x,a\n"));
    rig.file("ratings.csv", labels("rater"));
    rig.file("verdicts.csv", labels("judge"));
    let imports = [
        ("import items pilot items.jsonl", "item"),
        ("import ratings pilot ratings.csv --consent-basis synthetic", "counted_rating"),
        ("import verdicts pilot verdicts.csv", "verdict"),
    ];
    for (line, table) in imports {
        let before = rig.contents().await;
        for postgres_dies in [false, true] {
            // An import's last write is its audit event, so this stops it with all else written.
            let mut gate = rig.connect().await;
            sqlx::raw_sql("begin; lock table audit_event in share mode").execute(&mut gate).await.unwrap();
            let mut import = rig.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            let waiting = "pg_locks where relation = 'audit_event'::regclass and not granted";
            until("the import to reach its end", async || rig.count(waiting).await == 1).await;
            if postgres_dies {
                rig.kill_postgres().await;
            } else {
                import.kill().unwrap();
            }
            assert!(!import.wait().unwrap().success());
            drop(gate);
            let open = "pg_stat_activity where backend_xid is not null and backend_type = 'client backend'";
            until("the import's transaction to end", async || rig.count(open).await == 0).await;
            assert_eq!(rig.contents().await, before, "after `{line}`");
        }
        rig.run(line);
        assert_eq!(rig.count(table).await, 1200);
    }
}

/// A client that hangs up has its request dropped at whatever point it had reached.
#[tokio::test(flavor = "multi_thread")]
async fn abandoned_requests_leave_no_transaction_open() {
    let rig = Rig::with_pilot(2, 1).await;
    let rater = rig.rater("ana").await;
    let assignment = rater.get(RATE).await.assignment();
    let start = std::time::Instant::now();
    rater.post(RATE, &[("assignment", &assignment)]).await.expect(422);
    let usual = start.elapsed().min(Duration::from_millis(20));
    for n in 0..100 {
        rig.relay.cut_next([relay::Cut::After(usual * n / 100)]);
        rater.request(reqwest::Method::POST, RATE).form(&[("assignment", &assignment)]).send().await.ok();
        let open = "pg_stat_activity where state like 'idle in transaction%'";
        until("the abandoned transaction to end", async || rig.count(open).await == 0).await;
    }
}
