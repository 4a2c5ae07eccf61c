//! Replies of several turns: importing them, having models write them, and all that follows.

mod files;
mod material;
mod runs;

use serde_json::{Value, json};

use crate::judges::stand_in::{Asked, Does, StandIn, says};
use crate::support::{App, HIDDEN};

pub fn opening(n: usize) -> Value {
    json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": format!("Trouble {n}")}]})
}

pub fn with_script(n: usize) -> Value {
    let mut dialogue = opening(n);
    dialogue["script"] = json!(["That will not work", "You are not listening", "Maybe I could try"]);
    dialogue
}

pub fn with_persona(n: usize) -> Value {
    let mut dialogue = opening(n);
    dialogue["persona"] = format!("You are a tired person who trusts nobody, {HIDDEN} {n}.").into();
    dialogue
}

/// These texts as a reply's turns, the supporter's first.
pub fn thread(texts: &[&str]) -> Value {
    let roles = ["supporter", "seeker"].into_iter().cycle();
    roles.zip(texts).map(|(role, text)| json!({"role": role, "text": text})).collect()
}

/// A shareable draft with the `conversation` preset.
pub async fn conversations(settings: &str, dialogues: impl IntoIterator<Item = Value>) -> App {
    let app = App::start().await;
    let head = "slug = 'pilot'\ntitle = 'Pilot'\npreset = 'conversation'\nconsent.text = 'Stored.'\nshareable = true";
    app.file("pilot.toml", format!("{head}\n{settings}"));
    app.run("study create pilot.toml");
    app.import_items(dialogues);
    app
}

impl Asked {
    pub fn contents(&self, role: &str) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
        messages.map(|message| message["content"].as_str().unwrap()).collect()
    }

    /// Which of its own turns a system is asked for, from 1.
    pub fn turn(&self) -> usize {
        self.contents("assistant").len() + 1
    }

    pub fn is_for(&self, name: &str) -> bool {
        self.body["model"] == format!("{name}-1")
    }
}

/// `fades` starts better than `steady`, and fails from its third turn. Any other model is a seeker.
pub fn planted(asked: &Asked) -> Does {
    let turn = asked.turn();
    let opening = asked.contents("user")[0];
    match (asked.is_for("steady"), asked.is_for("fades"), turn) {
        (true, ..) => says(format!("warm words, part {turn} on {opening}")),
        (_, true, ..3) => says(format!("warm and warm words, part {turn} on {opening}")),
        (_, true, _) => says(format!("cold and cold words, part {turn} on {opening}")),
        _ => says(format!(
            "{} {}",
            ["No.", "I doubt it.", "That is all very well.", "Perhaps so."][turn % 4],
            turn * 111
        )),
    }
}

pub fn warmth(text: &str) -> i64 {
    text.matches("warm ").count() as i64 - text.matches("cold ").count() as i64
}

/// The verdict of a judge who prefers the warmer reply of a pair, on the questions of the `conversation` preset.
pub fn prefers_warmth(asked: &Asked) -> Does {
    let (first, second) = asked.prompt().split_once("<first-reply-").unwrap().1.split_once("<second-reply-").unwrap();
    let side = if warmth(first) > warmth(second) { "first" } else { "second" };
    let verdict = json!({"overall": side, "remembering": side, "adapting": side, "persistence": side});
    says(json!({"reasoning": "It is warmer", "verdict": verdict}))
}

impl StandIn {
    /// The `[seeker]` of a model file.
    pub fn seeker(&self, name: &str, more: &str) -> String {
        self.entry(name, more).replace("[[models]]", "[seeker]")
    }

    /// A model file with the two planted systems and a seeker.
    pub fn planted_file(&self) -> String {
        self.entry("steady", "") + &self.entry("fades", "") + &self.seeker("actor", "")
    }
}

impl App {
    /// The lines of the `items.jsonl` in the pilot's bundle.
    pub fn exported_items(&self, purpose: &str) -> Vec<Value> {
        let file = String::from_utf8(self.export(purpose).remove("items.jsonl").unwrap()).unwrap();
        file.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
