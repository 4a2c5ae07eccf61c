//! Raters, and then writers, work through a study while faults strike, and what they saw acknowledged is compared with what is stored.
//!
//! `BLINDPAIR_FAULTS` sets how many faults there are, and `BLINDPAIR_FAULT_SEED` their order and moments.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reqwest::{Method, RequestBuilder};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::relay::Cut;
use super::rig::{PATIENCE, Rig, until};
use crate::support::{Client, HIDDEN, Page, RATE, heart_answers};

const RATERS: usize = 6;
const K: usize = 3;
/// Raters are let this many items further for each fault, so that the study outlasts the faults.
const ITEMS_A_FAULT: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillServer,
    TerminateServer,
    KillPostgres,
    CutRaters,
    CutDatabaseConnections,
}

const FAULTS: [Fault; 5] =
    [Fault::KillServer, Fault::TerminateServer, Fault::KillPostgres, Fault::CutRaters, Fault::CutDatabaseConnections];

#[derive(Default)]
struct Seen {
    /// Each as its item, its participant, and a preference with its reason or else a reply.
    acknowledged: Vec<String>,
    unanswered: usize,
    held: usize,
}

/// `None` if the connection failed.
async fn attempt(request: RequestBuilder) -> Option<Page> {
    let response = request.send().await.ok()?;
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Some(Page { path: RATE.into(), status, headers, body: response.text().await.ok()?, bytes: Vec::new() })
}

async fn next_item(rater: &Client) -> Option<Page> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(page) = attempt(rater.request(Method::GET, RATE)).await.filter(|page| page.status != 503) {
            match page.clone().expect(200).step().as_str() {
                "item" | "write" => return Some(page),
                "done" => return None,
                _ => drop(page.at_step("wait")),
            }
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the rater got no next step");
}

/// Sends the form until it is acknowledged. After a 503 the rater has only what that page kept.
async fn submit(rater: &Client, mut fields: Vec<(String, String)>, seen: &Mutex<Seen>) {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match attempt(rater.request(Method::POST, RATE).form(&fields)).await {
            Some(page) if page.status == 303 => return assert_eq!(page.headers["location"], RATE),
            Some(page) => {
                fields = page.expect(503).form("next").1;
                seen.lock().unwrap().held += 1;
            }
            None => seen.lock().unwrap().unanswered += 1,
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("the rating was never acknowledged");
}

async fn work(name: String, rater: Client, allowance: Arc<Semaphore>, seen: Arc<Mutex<Seen>>) {
    while let Some(page) = next_item(&rater).await {
        if let Ok(permit) = allowance.acquire().await {
            permit.forget();
        }
        if page.step() == "write" {
            let reply = format!("words for {}", page.assignment());
            let fields = [
                ("assignment", page.assignment()),
                ("reply", reply.clone()),
                ("pasted", "4".into()),
                ("unkeyed", "0".into()),
            ];
            submit(&rater, fields.map(|(name, value)| (name.into(), value)).into(), &seen).await;
            seen.lock().unwrap().acknowledged.push(format!("{HIDDEN}-d{} {name} {reply} 4", page.trouble()));
            continue;
        }
        let ((item, side), assignment) = (page.warm(), page.assignment());
        let reason = format!("because of {assignment}");
        let fields = heart_answers(side).into_iter().chain([("assignment", &*assignment), ("q.rationale", &reason)]);
        submit(&rater, fields.map(|(name, value)| (name.into(), value.into())).collect(), &seen).await;
        let warm = ["a", "b"][item % 2];
        seen.lock().unwrap().acknowledged.push(format!("{HIDDEN}-i{item} {name} {warm} {reason}"));
    }
}

async fn strike(rig: &mut Rig, fault: Fault, rng: &mut ChaCha8Rng) {
    match fault {
        Fault::KillServer => {
            rig.stop_server(Signal::SIGKILL);
            rig.start_server();
        }
        Fault::TerminateServer => {
            assert!(rig.stop_server(Signal::SIGTERM).success());
            rig.start_server();
        }
        Fault::KillPostgres => rig.kill_postgres().await,
        Fault::CutRaters => {
            let midway = [(); 4].map(|()| Cut::After(Duration::from_micros(rng.random_range(0..30_000))));
            rig.relay.cut_next([Cut::InRequest, Cut::BeforeAnswer].into_iter().chain(midway));
        }
        Fault::CutDatabaseConnections => {
            let others = "pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()";
            rig.texts(&format!("select pg_terminate_backend(pid)::text from {others}")).await;
        }
    }
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_rating_is_lost_or_doubled_and_every_item_ends_at_k() {
    work_through_faults(async |items| Rig::with_pilot(items, K).await).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_acknowledged_reply_is_lost_or_doubled_and_every_dialogue_ends_with_its_number() {
    work_through_faults(async |dialogues| Rig::with_writing(dialogues, K).await).await;
}

async fn work_through_faults(set_up: impl AsyncFnOnce(usize) -> Rig) {
    let count = setting("BLINDPAIR_FAULTS", 2 * FAULTS.len());
    let mut rng = ChaCha8Rng::seed_from_u64(setting("BLINDPAIR_FAULT_SEED", 1) as u64);
    let mut faults: Vec<Fault> = FAULTS.into_iter().cycle().take(count).collect();
    faults.shuffle(&mut rng);

    let items = (count + 1) * ITEMS_A_FAULT;
    let mut rig = set_up(items).await;
    let (allowance, seen) = (Arc::new(Semaphore::new(0)), Arc::new(Mutex::new(Seen::default())));
    let mut raters = JoinSet::new();
    for name in (0..RATERS).map(|n| format!("rater-{n}")) {
        let rater = rig.rater(&name).await;
        raters.spawn(work(name, rater, allowance.clone(), seen.clone()));
    }

    let mut struck = BTreeMap::<Fault, usize>::new();
    for (round, fault) in faults.into_iter().enumerate() {
        allowance.add_permits(ITEMS_A_FAULT * K);
        let moment = round * ITEMS_A_FAULT * K + rng.random_range(1..=ITEMS_A_FAULT);
        until("the raters to get on", async || {
            raters.try_join_next().transpose().unwrap();
            seen.lock().unwrap().acknowledged.len() >= moment
        })
        .await;
        strike(&mut rig, fault, &mut rng).await;
        *struck.entry(fault).or_default() += 1;
    }
    allowance.close();
    raters.join_all().await;

    let Seen { mut acknowledged, unanswered, held } = std::mem::take(&mut *seen.lock().unwrap());
    println!("{struck:?}\n{} acknowledged, {unanswered} tries unanswered, {held} held by a 503", acknowledged.len());
    assert!(unanswered > 0 && rig.relay.cuts_pending() == 0, "the faults missed the raters");
    let every_rating =
        "select concat_ws(' ', i.name, a.name, answers #>> '{overall,preference,0}', answers #>> '{rationale,text}',
                          answers #>> '{reply,text}', pasted)
        from rating r join item i on i.id = r.item_id join participant p on p.id = r.participant_id
        join account a on a.id = p.account_id";
    let mut stored = rig.texts(every_rating).await;
    stored.sort();
    acknowledged.sort();
    assert_eq!(stored, acknowledged);
    assert_eq!(stored.len(), items * K);
    assert_eq!(rig.count(&format!("item_room where counted = {K} and leased = 0")).await, items);
    let unsettled = "slots s join item_room r using (item_id) join item i on i.id = item_id
        where s.study_id in (select study_id from rating) and (open > 0 or (reply_b is not null and s.lead_of_a <> r.lead_of_a))";
    assert_eq!(rig.count(unsettled).await, 0);
    let miscredited = "participant p where items_rated <> (select count(*) from rating where participant_id = p.id)";
    assert_eq!(rig.count(miscredited).await, 0);
}
