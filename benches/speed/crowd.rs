//! Many people at once, each at a person's pace.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep, sleep_until};

use crate::bulk;
use crate::figures::{note, under, waits};
use crate::rater::Rater;
use crate::site::{Postgres, Site};
use crate::synthetic::Corpus;

const CROWD: usize = 1000;
const PACE: Duration = Duration::from_secs(10);
const PERIOD: Duration = Duration::from_secs(30);

/// Each rater rates once in every `pace` while `going_on`. A cycle is timed from when it was due,
/// so a stall counts against every cycle that it delays.
pub async fn paced(raters: &mut [Rater], pace: Duration, going_on: impl Fn() -> bool) -> Vec<Duration> {
    let start = Instant::now();
    let gap = pace / raters.len() as u32;
    let going_on = &going_on;
    let working = (0..).zip(raters).map(|(n, rater)| async move {
        let mut due = start + gap * n;
        let mut times = Vec::new();
        loop {
            sleep_until(due).await;
            if !going_on() {
                return times;
            }
            assert_eq!(rater.cycle().await, "item");
            times.push(due.elapsed());
            due += pace;
        }
    });
    join_all(working).await.concat()
}

async fn take_items(raters: &mut [Rater]) {
    for rater in raters {
        rater.load().await;
    }
}

async fn plain_site(postgres: &Postgres, raters: usize) -> Site {
    let site = Site::new(postgres, "").await;
    Corpus::tournament(10_000).write_items(&site.path("items.jsonl"));
    site.run("import items bench items.jsonl").await;
    site.enrol(raters).await;
    site.rest().await;
    site
}

/// Does a job over and over until `end`, and notes how long it takes.
async fn repeat(label: &str, end: Instant, mut job: impl AsyncFnMut(usize)) {
    let start = Instant::now();
    let mut runs = 0;
    while Instant::now() < end {
        job(runs).await;
        runs += 1;
    }
    note(&format!("{label} meanwhile, mean of {runs}"), start.elapsed().as_secs_f64() / runs as f64, "s");
}

/// The reports, imports and exports are all of the study that is being rated.
pub async fn beside_long_work(postgres: &Postgres) {
    let site = Site::new(postgres, "ratings_per_item = 5").await;
    bulk::fill(&site, 1).await;
    site.enrol(CROWD).await;
    site.run("user add admin --role admin --password-stdin").await;
    let files = (PERIOD.as_secs() / 10) as usize;
    for n in 0..files {
        let first = 10_000 * (n + 1);
        Corpus { dialogues: first..first + 10_000, ..Corpus::pairs(10_000) }
            .write_items(&site.path(&format!("more-{n}.jsonl")));
    }
    site.rest().await;
    let server = site.serve();
    let mut raters = server.raters(CROWD, |_| &[]).await;
    take_items(&mut raters).await;

    let download = async |path: &str| {
        let mut response = Rater::log_in(&server.url, "admin").await.get(path).await;
        while response.chunk().await.unwrap().is_some() {}
    };
    let end = Instant::now() + PERIOD;
    let (times, ..) = tokio::join!(
        paced(&mut raters, PACE, || Instant::now() < end),
        repeat("Report", end, async |_| download("/studies/bench/report").await),
        repeat("Export", end, async |_| download("/studies/bench/export/bundle?purpose=analysis").await),
        // Once the new files run out, they are imported again, and every record is compared.
        repeat("Import", end, async |n| _ = site.run(&format!("import items bench more-{}.jsonl", n % files)).await),
    );
    waits("Cycle", times);
    note("Server's peak memory", server.peak_megabytes(), "MB");
}

pub async fn logins(postgres: &Postgres) {
    let at_work = 16;
    let arriving = 200;
    let site = plain_site(postgres, at_work + arriving).await;
    let server = site.serve();
    let mut raters = server.raters(at_work, |_| &[]).await;
    take_items(&mut raters).await;

    let start = Instant::now();
    let all_in = Cell::new(false);
    let arrive = async {
        let url = &server.url;
        join_all((at_work..at_work + arriving).map(|n| async move {
            assert_eq!(Rater::log_in(url, &format!("rater-{n}")).await.load().await, "consent");
        }))
        .await;
        all_in.set(true);
        note("All 200 are in after", start.elapsed().as_secs_f64(), "s");
    };
    let (times, ()) = tokio::join!(paced(&mut raters, Duration::from_millis(160), || !all_in.get()), arrive);
    waits("Cycle of a rater at work", times);
    under("Server's peak memory", server.peak_megabytes(), "MB", 100.0);
}

pub async fn memory(postgres: &Postgres) {
    let site = plain_site(postgres, CROWD).await;
    let server = site.serve();
    Rater::log_in(&server.url, "rater-0").await.load().await;
    sleep(Duration::from_secs(2)).await;
    under("Idle, after one login", server.megabytes(), "MB", 30.0);

    let mut raters = server.raters(CROWD, |_| &[]).await;
    take_items(&mut raters).await;
    let end = Instant::now() + PERIOD;
    waits("Cycle", paced(&mut raters, PACE, || Instant::now() < end).await);
    note("With 1,000 raters at work", server.megabytes(), "MB");
    under("Peak, their logins included", server.peak_megabytes(), "MB", 100.0);
}
