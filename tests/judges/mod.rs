//! Model runs, against a stand-in server on loopback.

mod faults;
mod jobs;
mod pages;
mod providers;
mod record;
mod replies;
pub mod stand_in;
mod verdicts;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::routes::{ADMINS, STUDY_TEAM, Table};
use crate::support::{App, Client, Page, dialogue};

pub const ROUTES: Table = &[
    ("GET", "/studies/{slug}/models", STUDY_TEAM),
    ("POST", "/studies/{slug}/models/pair", STUDY_TEAM),
    ("POST", "/studies/{slug}/models/cap", ADMINS),
    ("GET POST", "/studies/{slug}/models/new", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/models/{run}", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/models/{run}/settings", STUDY_TEAM),
];
/// Gives the study its run 1, whose endpoint the server lacks.
pub const SAVED_RUN: &str = r#"insert into model_run (study_id, settings)
    select id, '{"role": "judge", "endpoint": "gone", "name": "j"}' from study"#;

pub const MODELS: &str = "/studies/pilot/models";

pub const JUDGE: &str = "judge run pilot models.toml";
pub const REPLIES: &str = "replies run pilot models.toml";

/// A draft of this many shareable dialogues, with one pair each.
async fn shareable(dialogues: usize) -> App {
    let app = App::with_draft("shareable = true").await;
    app.import_items((0..dialogues).map(dialogue));
    app
}

fn bare(n: usize) -> Value {
    let turns = json!([{"role": "seeker", "text": format!("Trouble {n}")}]);
    json!({"id": format!("d{n}"), "turns": turns, "replies": [{"system": "human", "text": "I hear you"}]})
}

/// A shareable draft whose dialogues have a human reply, and so no item yet.
pub async fn unpaired(dialogues: usize, settings: &str) -> App {
    let app = App::with_draft(&format!("shareable = true\n{settings}")).await;
    app.import_items((0..dialogues).map(bare));
    app
}

pub async fn jobs_ended(app: &App) {
    app.until_count("job where state in ('queued', 'running')", |count| count == 0).await;
}

impl Client {
    /// Sends the form for a new run, and returns the page that follows.
    pub async fn set_up_run(&self, role: &str, name: &str, fields: &[(&str, &str)]) -> Page {
        let form = self.get(&format!("{MODELS}/new?role={role}")).await;
        self.submit(&form, "next", &[&[("name", name)], fields].concat()).await
    }

    /// Presses a button on a run's page, and returns that page once the work has ended.
    pub async fn finish(&self, app: &App, run: &Page, action: &str) -> Page {
        self.submit(run, "next", &[("action", action)]).await.expect(200);
        jobs_ended(app).await;
        self.get(&run.path).await
    }
}

/// Starts a command, and leaves it running.
pub fn start(app: &App, line: &str) -> Child {
    app.command().args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once the command has said this on standard error.
fn hear(run: &mut Child, words: &str) {
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(words)), "the command never said {words:?}");
}

/// What a started command said on standard error, having succeeded or failed as expected.
#[track_caller]
pub fn ends(run: Child, success: bool) -> String {
    let output = run.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), success, "{said}");
    said
}
