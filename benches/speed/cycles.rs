//! Throughput: raters who never pause. What is compared takes turns, so that drift hits both alike.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::figures::{at_least, median, note, note_range};
use crate::floor;
use crate::rater::Rater;
use crate::site::{Postgres, Server, Site};
use crate::synthetic::{self, Corpus};

const RATERS: usize = 16;
const ROUNDS: usize = 5;
const WARM_UP: Duration = Duration::from_secs(1);
/// The least share of the floor that raters must reach, in percent.
const SHARE_OF_FLOOR: f64 = 33.0;

struct Team {
    raters: Vec<Rater>,
    _servers: Vec<Server>,
    _site: Site,
}

/// How a team's study and installation differ from the plain ones.
#[derive(Clone, Copy, Default)]
struct Setup {
    gold_items: usize,
    /// Each rater sends their requests to two servers in turn.
    two_servers: bool,
}

impl Team {
    async fn on(postgres: &Postgres, corpus: Corpus, setup: Setup) -> Self {
        let site = Site::new(postgres, "").await;
        corpus.write_items(&site.path("items.jsonl"));
        site.run("import items bench items.jsonl").await;
        if setup.gold_items > 0 {
            synthetic::write_gold(&site.path("gold.jsonl"), setup.gold_items);
            site.run("import items bench gold.jsonl").await;
        }
        site.enrol(RATERS).await;
        site.rest().await;
        let mut servers = vec![site.serve()];
        let mut raters = servers[0].raters(RATERS, |_| &[]).await;
        if setup.two_servers {
            let second = site.serve();
            raters.iter_mut().for_each(|rater| rater.submit_to(&second.url));
            servers.push(second);
        }
        let mut team = Self { raters, _servers: servers, _site: site };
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

/// Notes the rates of rounds in which two things took turns, and the second's share of the first. Returns its median.
fn compare(labels: [&str; 2], rounds: Vec<[f64; 2]>) -> f64 {
    for (n, label) in labels.into_iter().enumerate() {
        note_range(label, rounds.iter().map(|round| round[n]).collect(), "cycles/s");
    }
    let shares: Vec<f64> = rounds.iter().map(|[whole, part]| 100.0 * part / whole).collect();
    note_range("Share in each round", shares.clone(), "%");
    median(shares)
}

pub async fn against_floor(postgres: &Postgres, program: Option<&str>) {
    let items = 100_000;
    let period = Duration::from_secs(5);
    let bare = postgres.database().await;
    for (label, setup) in [
        ("16 raters", Setup::default()),
        ("16 raters, with 100 gold items", Setup { gold_items: 100, two_servers: false }),
        ("16 raters, on two servers in turn", Setup { gold_items: 0, two_servers: true }),
        ("16 raters, with gold items and two servers", Setup { gold_items: 100, two_servers: true }),
    ] {
        let mut team = Team::on(postgres, Corpus::tournament(items), setup).await;
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            rounds.push([floor::measure(program, &bare, RATERS, period, items).await, team.rate(period).await]);
        }
        at_least("Share of the floor", compare(["Postgres alone", label], rounds), "%", SHARE_OF_FLOOR);
    }
    // Its 300 dialogues are soon all met, and then each lease takes the harder search.
    let mut team = Team::on(postgres, Corpus::heart(1), Setup::default()).await;
    team.rate(period).await;
    note("16 raters who have met every dialogue", team.rate(period).await, "cycles/s");
}

pub async fn against_size(postgres: &Postgres) {
    // Short, because the small study has only 30,000 ratings to give.
    let period = Duration::from_millis(1500);
    let mut large = Team::on(postgres, Corpus::tournament(1_000_000), Setup::default()).await;
    let mut small = Team::on(postgres, Corpus::tournament(10_000), Setup::default()).await;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([small.rate(period).await, large.rate(period).await]);
    }
    let share = compare(["16 raters on 10,000 items", "16 raters on 1,000,000 items"], rounds);
    at_least("Share of the smaller study's rate", share, "%", 85.0);
}
