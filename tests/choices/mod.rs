//! Choice questions, and studies of dialogues alone.

mod files;
mod rating;
pub mod themes;

use serde_json::{Value, json};

use crate::support::App;

/// The shareable draft `pilot`, with these settings.
pub async fn with_study(settings: &str) -> App {
    let app = App::start().await;
    app.file(
        "pilot.toml",
        format!("slug = 'pilot'\ntitle = 'Pilot'\nshareable = true\nconsent.text = 'Stored.'\n{settings}"),
    );
    app.run("study create pilot.toml");
    app
}

fn alone(n: usize) -> Value {
    json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": format!("Trouble {n}")}]})
}

async fn with_emotions(dialogues: usize) -> App {
    let app = with_study("preset = 'emotions'").await;
    app.import_items((0..dialogues).map(alone));
    app
}

/// Each answer in a table of the bundle, as `ITEM ANSWER`, sorted.
fn answers(app: &App, table: &str) -> Vec<String> {
    let rows = crate::support::rows(&app.export("analysis")[table]);
    let mut answers: Vec<String> = rows.iter().map(|row| format!("{} {}", row["item"], row["answer"])).collect();
    answers.sort();
    answers
}
