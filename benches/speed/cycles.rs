//! Throughput: raters who never pause. What is compared takes turns, so that drift hits both alike.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::figures::{at_least, median, note};
use crate::floor;
use crate::rater::Rater;
use crate::site::{Postgres, Server, Site};
use crate::synthetic::Corpus;

const RATERS: usize = 16;
const ROUNDS: usize = 3;
const WARM_UP: Duration = Duration::from_secs(1);

struct Team {
    raters: Vec<Rater>,
    _server: Server,
    _site: Site,
}

impl Team {
    async fn on(postgres: &Postgres, items: usize) -> Self {
        let site = Site::new(postgres, "").await;
        Corpus::tournament(items).write_items(&site.path("items.jsonl"));
        site.run("import items bench items.jsonl").await;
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

pub async fn against_floor(postgres: &Postgres, program: Option<&str>) {
    let (items, period) = (100_000, Duration::from_secs(5));
    let (mut team, bare) = (Team::on(postgres, items).await, postgres.database().await);
    let (mut floors, mut rates) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        floors.push(floor::measure(program, &bare, RATERS, period, items).await);
        rates.push(team.rate(period).await);
    }
    let (floor, rate) = (median(floors), median(rates));
    note("Postgres alone", floor, "cycles/s");
    note("16 raters", rate, "cycles/s");
    at_least("Share of the floor", 100.0 * rate / floor, "%", 40.0);
}

pub async fn against_size(postgres: &Postgres) {
    // Short, because the small study has only 30,000 ratings to give.
    let period = Duration::from_secs(3);
    let (mut large, mut small) = (Team::on(postgres, 1_000_000).await, Team::on(postgres, 10_000).await);
    let (mut on_small, mut on_large) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        on_small.push(small.rate(period).await);
        on_large.push(large.rate(period).await);
    }
    let (on_small, on_large) = (median(on_small), median(on_large));
    note("16 raters on 10,000 items", on_small, "cycles/s");
    note("16 raters on 1,000,000 items", on_large, "cycles/s");
    at_least("Share of the smaller study's rate", 100.0 * on_large / on_small, "%", 85.0);
}
