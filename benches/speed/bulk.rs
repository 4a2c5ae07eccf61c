//! Import, report and export, each timed as a command from its start to its exit.

use crate::figures::{note, under};
use crate::site::{Cost, Postgres, Site};
use crate::synthetic::Corpus;

const REPORT: &str = "report bench --format html";

/// The costs of importing a study's answers.
pub struct ImportCosts {
    ratings: Cost,
    verdicts: Cost,
}

/// The costs of a study's life, from its answers coming in to its bundle going out.
struct StudyCosts {
    imports: ImportCosts,
    report: Cost,
    export: Cost,
}

/// Imports a study of so many times HEART's size.
pub async fn fill(site: &Site, times: usize) -> ImportCosts {
    import_study(site, &Corpus::heart(times)).await
}

async fn import_study(site: &Site, corpus: &Corpus) -> ImportCosts {
    corpus.write_items(&site.path("items.jsonl"));
    corpus.write_ratings(&site.path("ratings.csv"));
    corpus.write_verdicts(&site.path("verdicts.csv"));
    site.run("import items bench items.jsonl").await;
    let ratings = site.run("import ratings bench ratings.csv --consent-basis synthetic").await;
    let verdicts = site.run("import verdicts bench verdicts.csv").await;
    ImportCosts { ratings, verdicts }
}

async fn import_pairs(postgres: &Postgres, pairs: usize) -> Cost {
    let site = Site::new(postgres, "").await;
    Corpus::pairs(pairs).write_items(&site.path("items.jsonl"));
    site.rest().await;
    site.run("import items bench items.jsonl").await
}

async fn study_costs(postgres: &Postgres, times: usize) -> StudyCosts {
    let site = Site::new(postgres, "").await;
    let imports = fill(&site, times).await;
    // At once, before Postgres has statistics on what was imported.
    let report = site.run(REPORT).await;
    let export = site.run("export bench --purpose analysis --out bundle.zip").await;
    StudyCosts { imports, report, export }
}

/// A report of HEART's size with many systems and raters, whose pairs grow with the square of their number.
async fn wide_report(postgres: &Postgres) -> Cost {
    let site = Site::new(postgres, "").await;
    import_study(&site, &Corpus { systems: 100, raters: 500, ..Corpus::heart(1) }).await;
    site.run(REPORT).await
}

fn note_cost(job: &str, cost: Cost) {
    note(job, cost.seconds, "s");
    note(job, cost.megabytes, "MB");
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
    let costs = study_costs(postgres, 1).await;
    note_cost("Import of ratings", costs.imports.ratings);
    note_cost("Import of verdicts", costs.imports.verdicts);
    under("Report", costs.report.seconds, "s", 2.0);
    note("Report", costs.report.megabytes, "MB");
    note_cost("Export", costs.export);
    postgres.drop_databases().await;
    note_cost("Report of 100 systems and 500 raters", wide_report(postgres).await);
}

fn compare_time(job: &str, once: Cost, tenfold: Cost) {
    note(job, tenfold.seconds, "s");
    under(&format!("{job}, against {:.2} s", once.seconds), tenfold.seconds / once.seconds, "times", 12.0);
}

fn compare_time_and_memory(job: &str, once: Cost, tenfold: Cost) {
    compare_time(job, once, tenfold);
    under(job, tenfold.megabytes, "MB", 150.0);
}

pub async fn tenfold(postgres: &Postgres) {
    let once = middle(async || import_pairs(postgres, 10_000).await).await;
    compare_time_and_memory("Import of pairs", once, import_pairs(postgres, 100_000).await);
    postgres.drop_databases().await;
    let once = study_costs(postgres, 1).await;
    let tenfold = study_costs(postgres, 10).await;
    compare_time_and_memory("Import of ratings", once.imports.ratings, tenfold.imports.ratings);
    compare_time_and_memory("Import of verdicts", once.imports.verdicts, tenfold.imports.verdicts);
    compare_time("Report", once.report, tenfold.report);
    note("Report", tenfold.report.megabytes, "MB");
    compare_time_and_memory("Export", once.export, tenfold.export);
}
