//! One study's raters, while another study is given the hardest work there is.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::crowd::paced;
use crate::figures::{note, under, waits};
use crate::rater::Rater;
use crate::site::{PASSWORD, Postgres, Server, Site};
use crate::synthetic::Corpus;

const AT_WORK: usize = 16;
const PACE: Duration = Duration::from_millis(400);
/// More than either of the server's pools has connections.
const MANY: usize = 14;
const BUSY: &str = "/studies/busy";

struct Stage {
    site: Site,
    server: Server,
    admin: Rater,
}

async fn timed<T>(label: &str, work: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let outcome = work.await;
    note(label, start.elapsed().as_secs_f64(), "s");
    outcome
}

/// Does the work while the raters of the study `bench` go on, none of whom may meet an error.
async fn beside<T>(raters: &mut [Rater], label: &str, work: impl Future<Output = T>) -> T {
    let finished = Cell::new(false);
    let work = async {
        let outcome = timed(label, work).await;
        finished.set(true);
        outcome
    };
    let (times, outcome) = tokio::join!(paced(raters, PACE, || !finished.get()), work);
    waits("The other study's cycle", times);
    outcome
}

impl Stage {
    fn write_study(&self, ratings_per_item: u16) {
        let head = "slug = 'busy'\ntitle = 'Busy'\npreset = 'heart'\nconsent.text = 'Your answers are stored.'";
        std::fs::write(self.site.path("busy.toml"), format!("{head}\nratings_per_item = {ratings_per_item}")).unwrap();
    }

    /// Returns those who joined.
    async fn import_while_people_join(&self) -> Vec<Rater> {
        let token = "ab".repeat(32);
        self.admin.post("/pools", &[("name", "crowd")]).await;
        self.admin.post(&format!("{BUSY}/raters"), &[("pool", "1")]).await;
        self.admin.post("/pools/1", &[("token", &token), ("uses", "99"), ("days", "1")]).await;
        let join = async |n: usize| {
            let fields = [("name", &*format!("joiner-{n}")), ("new_password", PASSWORD)];
            Rater::enter(&self.server.url, &format!("/join/{token}"), &fields).await.in_study("busy")
        };
        let (_, joined) = tokio::join!(self.site.run("import items busy busy.jsonl"), async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            join_all((0..MANY).map(join)).await
        });
        joined
    }

    async fn raise_k_under(&self, raters: &mut [Rater]) {
        self.write_study(4);
        let raised = Cell::new(false);
        let raise = async {
            self.site.run("study update busy.toml").await;
            raised.set(true);
        };
        tokio::join!(raise, paced(raters, PACE, || !raised.get()));
    }

    async fn click_during_a_preview(&self) {
        let clicks = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let state = format!("{BUSY}/state");
            timed("Their answers", join_all((0..MANY).map(|_| self.admin.post(&state, &[("state", "paused")])))).await;
        };
        tokio::join!(self.site.run("import items busy more.jsonl --dry-run"), clicks);
    }

    async fn import_ratings_and_look(&self) {
        self.site.run("import ratings busy ratings.csv --consent-basis synthetic").await;
        timed("The board of 2,000 raters, at once", self.admin.get(&format!("{BUSY}/quality"))).await;
        let report = format!("{BUSY}/report");
        let small = async {
            tokio::time::sleep(Duration::from_millis(300)).await;
            timed("The other study's report meanwhile", self.admin.get("/studies/bench/report")).await;
        };
        tokio::join!(timed("Eight reloads of its report", join_all((0..8).map(|_| self.admin.get(&report)))), small);
    }
}

pub async fn run(postgres: &Postgres) {
    let site = Site::new(postgres, "").await;
    Corpus::tournament(5000).write_items(&site.path("items.jsonl"));
    Corpus::tournament(200_000).write_items(&site.path("busy.jsonl"));
    Corpus { dialogues: 50_000..55_000, ..Corpus::tournament(50_000) }.write_items(&site.path("more.jsonl"));
    Corpus { raters: 2000, ..Corpus::tournament(14_000) }.write_ratings(&site.path("ratings.csv"));
    site.run("import items bench items.jsonl").await;
    site.enrol(AT_WORK).await;
    site.run("user add admin --role admin --password-stdin").await;
    let server = site.serve();
    let mut raters = server.raters(AT_WORK, |_| &[]).await;
    join_all(raters.iter_mut().map(Rater::load)).await;
    let stage = Stage { admin: Rater::log_in(&server.url, "admin").await, site, server };
    stage.write_study(3);
    stage.site.run("study create busy.toml").await;

    let mut joined = beside(&mut raters, "200,000 items come in while 14 join", stage.import_while_people_join()).await;
    stage.site.run("study open busy").await;
    for rater in &mut joined {
        rater.begin(&[]).await;
        rater.load().await;
    }
    beside(&mut raters, "k is raised under those 14", stage.raise_k_under(&mut joined)).await;
    beside(&mut raters, "14 clicks on Pause during a preview", stage.click_during_a_preview()).await;
    beside(&mut raters, "Ratings come in, and are looked at", stage.import_ratings_and_look()).await;
    refusals(&stage.site).await;
}

/// Files that are small on the disk, and too large to import.
async fn refusals(site: &Site) {
    let replies: Vec<_> = (0..200).map(|n| serde_json::json!({"system": format!("s{n}"), "text": "x"})).collect();
    let turns = serde_json::json!([{"role": "seeker", "text": "x"}]);
    let line = |n| format!("{}\n", serde_json::json!({"id": format!("vast-{n}"), "turns": turns, "replies": replies}));
    std::fs::write(site.path("vast.jsonl"), (0..600).map(line).collect::<String>()).unwrap();
    let mut workbook = zip::ZipWriter::new(std::fs::File::create(site.path("vast.xlsx")).unwrap());
    workbook.start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default()).unwrap();
    workbook.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    let texts = "<si><t>x</t></si>".repeat(1 << 20);
    (0..45).for_each(|_| std::io::Write::write_all(&mut workbook, texts.as_bytes()).unwrap());
    workbook.finish().unwrap();
    for (label, file) in [("Refusing 12,000,000 items", "vast.jsonl"), ("Refusing 800 MB of shared texts", "vast.xlsx")]
    {
        let cost = site.refuse(&format!("import items busy {file}")).await;
        note(label, cost.seconds, "s");
        under(label, cost.megabytes, "MB", 300.0);
    }
}
