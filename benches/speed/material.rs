//! The pages of a study's material, at 100,000 dialogues.

use std::time::Instant;

use crate::figures::{median, note};
use crate::rater::Rater;
use crate::site::{Postgres, Site};
use crate::synthetic::Corpus;

const DIALOGUES: &str = "/studies/bench/dialogues";

async fn seconds(request: impl Future<Output = reqwest::Response>) -> f64 {
    let start = Instant::now();
    request.await.bytes().await.unwrap();
    start.elapsed().as_secs_f64()
}

pub async fn run(postgres: &Postgres) {
    let site = Site::new(postgres, "").await;
    Corpus::pairs(100_000).write_items(&site.path("items.jsonl"));
    site.run("import items bench items.jsonl").await;
    site.run("user add admin --role admin --password-stdin").await;
    site.rest().await;
    let server = site.serve();
    let admin = Rater::log_in(&server.url, "admin").await;
    for (label, path) in [
        ("The list's first page", DIALOGUES.to_owned()),
        ("Its last page", format!("{DIALOGUES}?page=2000")),
        ("By tag and state", format!("{DIALOGUES}?tag=turn_type%3Dadversarial&state=unrated")),
        ("By a text that none has", format!("{DIALOGUES}?text=zebra")),
        ("One dialogue", format!("{DIALOGUES}/50000")),
        ("The systems", "/studies/bench/systems".to_owned()),
    ] {
        let mut times = Vec::new();
        for _ in 0..5 {
            times.push(seconds(admin.get(&path)).await);
        }
        note(&format!("{label}, median of 5"), median(times), "s");
    }
    let edit = [("speaker", "seeker"), ("turn", "Edited")];
    note("Editing one", seconds(admin.post(&format!("{DIALOGUES}/50000/edit"), &edit)).await, "s");
    let tag = [("all", "100000"), ("tag_name", "round"), ("tag_value", "1")];
    note("Tagging all", seconds(admin.post(DIALOGUES, &tag)).await, "s");
}
