//! Throughput: raters who never pause. What is compared takes turns, so that drift hits both alike.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::figures::{at_least, median, note};
use crate::floor;
use crate::rater::Rater;
use crate::site::{Postgres, Server, Site};
use crate::synthetic::{self, Corpus};

const RATERS: usize = 16;
const ROUNDS: usize = 5;
const WARM_UP: Duration = Duration::from_secs(1);

struct Team {
    raters: Vec<Rater>,
    _server: Server,
    _site: Site,
}

impl Team {
    async fn on(postgres: &Postgres, corpus: Corpus, gold: usize) -> Self {
        let site = Site::new(postgres, "").await;
        corpus.write_items(&site.path("items.jsonl"));
        site.run("import items bench items.jsonl").await;
        if gold > 0 {
            synthetic::write_gold(&site.path("gold.jsonl"), gold);
            site.run("import items bench gold.jsonl").await;
        }
        site.enrol(RATERS).await;
        site.rest().await;
        let server = site.serve();
        let mut team = Self { raters: server.raters(RATERS, |_| &[]).await, _server: server, _site: site };
        team.rate(WARM_UP).await;
        team
    }

    /// Cycles a second.
    async fn rate(&mut self, period: Duration) -> f64 {
        join_all(self.raters.iter_mut().map(Rater::load)).await;
        let start = Instant::now();
        let working = self.raters.iter_mut().map(|rater| async move {
            let mut cycles = 0;
            while start.elapsed() < period {
                assert_eq!(rater.cycle().await, "item");
                cycles += 1;
            }
            cycles
        });
        f64::from(join_all(working).await.into_iter().sum::<u32>()) / start.elapsed().as_secs_f64()
    }
}

/// Notes the median rates of rounds in which two things took turns, and returns the median of the rounds' shares.
fn compare(labels: [&str; 2], rounds: Vec<[f64; 2]>) -> f64 {
    for (n, label) in labels.into_iter().enumerate() {
        note(label, median(rounds.iter().map(|round| round[n]).collect()), "cycles/s");
    }
    median(rounds.iter().map(|[whole, part]| 100.0 * part / whole).collect())
}

pub async fn against_floor(postgres: &Postgres, program: Option<&str>) {
    let items = 100_000;
    let period = Duration::from_secs(5);
    let mut team = Team::on(postgres, Corpus::tournament(items), 0).await;
    let bare = postgres.database().await;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([floor::measure(program, &bare, RATERS, period, items).await, team.rate(period).await]);
    }
    at_least("Share of the floor", compare(["Postgres alone", "16 raters"], rounds), "%", 40.0);
    drop(team);
    let mut team = Team::on(postgres, Corpus::tournament(10_000), 100).await;
    note("16 raters, with 100 gold items", team.rate(period).await, "cycles/s");
    // Its 300 dialogues are soon all met, and then each lease takes the harder search.
    team = Team::on(postgres, Corpus::heart(1), 0).await;
    team.rate(period).await;
    note("16 raters who have met every dialogue", team.rate(period).await, "cycles/s");
}

pub async fn against_size(postgres: &Postgres) {
    // Short, because the small study has only 30,000 ratings to give.
    let period = Duration::from_millis(1500);
    let mut large = Team::on(postgres, Corpus::tournament(1_000_000), 0).await;
    let mut small = Team::on(postgres, Corpus::tournament(10_000), 0).await;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([small.rate(period).await, large.rate(period).await]);
    }
    let share = compare(["16 raters on 10,000 items", "16 raters on 1,000,000 items"], rounds);
    at_least("Share of the smaller study's rate", share, "%", 85.0);
}
