//! Writing studies: the writer's work, the review, and what follows in the rating study.

mod consent;
mod material;
mod report;
mod review;
mod work;

use serde_json::{Value, json};

use crate::support::{App, Client, HIDDEN, Page, rows};

pub const WRITE: &str = "/studies/writers/rate";
pub const REPLIES: &str = "/studies/writers/replies";

/// Dialogue `n`, with one model's reply.
fn answered(n: usize) -> Value {
    json!({
        "id": format!("{HIDDEN}-d{n}"),
        "tags": {"topic": if n == 0 { "grief" } else { "work" }},
        "turns": [{"role": "seeker", "text": format!("Trouble {n}")}],
        "replies": [{"system": format!("{HIDDEN}-model"), "text": format!("cold {n}")}],
    })
}

/// The shareable draft `pilot`, and its open writing study `writers`, each with these further settings.
pub async fn with_writing(dialogues: usize, of_rating: &str, of_writing: &str) -> App {
    let app = App::with_draft(&format!("shareable = true\n{of_rating}")).await;
    app.import_items((0..dialogues).map(answered));
    app.open_writing(of_writing);
    app
}

impl App {
    pub fn open_writing(&self, settings: &str) {
        let head =
            "slug = 'writers'\ntitle = 'Writers'\nconsent.text = 'Your replies are stored.'\nwriting.for = 'pilot'";
        self.file("writers.toml", format!("{head}\n{settings}"));
        self.run("study create writers.toml");
        self.run("study open writers");
    }

    /// A new writer who has agreed to these scopes, and has read the instructions.
    pub async fn writer_with(&self, name: &str, scopes: &[&str]) -> Client {
        let client = self.user(name, "rater").await;
        self.run(&format!("study enrol writers {name}"));
        client.begin_at(WRITE, scopes).await;
        client
    }

    pub async fn writer(&self, name: &str) -> Client {
        self.writer_with(name, &["take_part", "release"]).await
    }

    /// The id of the written reply that has this text.
    fn reply_id(&self, text: &str) -> String {
        rows(self.run("replies list writers")).into_iter().find(|row| row["text"] == text).unwrap()["id"].clone()
    }

    /// Makes every reply so far have taken a minute.
    pub async fn take_time(&self) {
        self.sql("update rating set seconds = 60").await;
    }
}

impl Client {
    pub async fn write(&self, page: &Page, text: &str) -> Page {
        self.submit(page, "next", &[("reply", text)]).await
    }

    /// Answers each dialogue `n` with these words and `n`, until nothing is left. Returns the dialogues, sorted.
    pub async fn write_all(&self, words: &str) -> Vec<usize> {
        let (mut page, mut met) = (self.get(WRITE).await, Vec::new());
        while page.step() == "write" {
            met.push(page.trouble());
            page = self.write(&page, &format!("{words} {}", page.trouble())).await.expect(200);
        }
        met.sort_unstable();
        met
    }
}

impl Page {
    /// The number of the dialogue on this page.
    pub fn trouble(&self) -> usize {
        self.texts(".turn.last p").concat().strip_prefix("Trouble ").unwrap().parse().unwrap()
    }
}
