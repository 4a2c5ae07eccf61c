//! Model runs, against a stand-in server on loopback.

mod faults;
mod replies;
mod stand_in;
mod verdicts;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::{App, dialogue};

const JUDGE: &str = "judge run pilot models.toml";
const REPLIES: &str = "replies run pilot models.toml";

/// A draft of this many shareable dialogues, with one pair each.
async fn shareable(dialogues: usize) -> App {
    let app = App::with_draft("shareable = true").await;
    app.import_items((0..dialogues).map(dialogue));
    app
}

/// Starts a command, and leaves it running.
fn start(app: &App, line: &str) -> Child {
    app.command().args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns once the command has said this on standard error.
fn hear(run: &mut Child, words: &str) {
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(words)), "the command never said {words:?}");
}

/// What a started command said on standard error, having succeeded or failed as expected.
#[track_caller]
fn ends(run: Child, success: bool) -> String {
    let output = run.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), success, "{said}");
    said
}
