//! Import, report and export, each timed as a command from its start to its exit.

use crate::figures::{note, under};
use crate::site::{Cost, Postgres, Site};
use crate::synthetic::Corpus;

/// Imports a study of so many times HEART's size. Returns the cost of its ratings and of its verdicts.
pub async fn fill(site: &Site, times: usize) -> [Cost; 2] {
    let corpus = Corpus::heart(times);
    corpus.write_items(&site.path("items.jsonl"));
    corpus.write_ratings(&site.path("ratings.csv"));
    corpus.write_verdicts(&site.path("verdicts.csv"));
    site.run("import items bench items.jsonl").await;
    [
        site.run("import ratings bench ratings.csv --consent-basis synthetic").await,
        site.run("import verdicts bench verdicts.csv").await,
    ]
}

async fn import_pairs(postgres: &Postgres, pairs: usize) -> Cost {
    let site = Site::new(postgres, "").await;
    Corpus::pairs(pairs).write_items(&site.path("items.jsonl"));
    site.rest().await;
    site.run("import items bench items.jsonl").await
}

const STUDY_JOBS: [&str; 4] = ["Import of ratings", "Import of verdicts", "Report", "Export"];

/// In the order of [`STUDY_JOBS`].
async fn study_jobs(postgres: &Postgres, times: usize) -> [Cost; 4] {
    let site = Site::new(postgres, "").await;
    let [ratings, verdicts] = fill(&site, times).await;
    // At once, before Postgres has statistics on what was imported.
    let report = site.run("report bench --format html").await;
    [ratings, verdicts, report, site.run("export bench --purpose analysis --out bundle.zip").await]
}

/// The run of middle length, as a machine's pace can change from one second to the next.
async fn middle(mut job: impl AsyncFnMut() -> Cost) -> Cost {
    let mut costs = [job().await, job().await, job().await];
    costs.sort_by(|x, y| x.seconds.total_cmp(&y.seconds));
    costs[1]
}

pub async fn import(postgres: &Postgres) {
    let cost = middle(async || import_pairs(postgres, 10_000).await).await;
    under("Import of 10,000 pairs", cost.seconds, "s", 2.0);
    note("Import of 10,000 pairs", cost.megabytes, "MB");
}

pub async fn report(postgres: &Postgres) {
    for (job, cost) in STUDY_JOBS.into_iter().zip(study_jobs(postgres, 1).await) {
        if job == "Report" {
            under(job, cost.seconds, "s", 2.0)
        } else {
            note(job, cost.seconds, "s")
        }
        note(job, cost.megabytes, "MB");
    }
}

pub async fn tenfold(postgres: &Postgres) {
    let compare = |job: &str, once: Cost, tenfold: Cost| {
        note(job, tenfold.seconds, "s");
        under(&format!("{job}, against {:.2} s", once.seconds), tenfold.seconds / once.seconds, "times", 12.0);
        if job == "Report" { note(job, tenfold.megabytes, "MB") } else { under(job, tenfold.megabytes, "MB", 150.0) }
    };
    let once = middle(async || import_pairs(postgres, 10_000).await).await;
    compare("Import of pairs", once, import_pairs(postgres, 100_000).await);
    postgres.drop_databases().await;
    let once = study_jobs(postgres, 1).await;
    let tenfold = study_jobs(postgres, 10).await;
    for (n, job) in STUDY_JOBS.into_iter().enumerate() {
        compare(job, once[n], tenfold[n]);
    }
}
