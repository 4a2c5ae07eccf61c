//! The demo's stand-in for a model, which needs no key. It reads nothing: its answers are drawn at random.

use std::time::Duration;

use rand::rngs::ThreadRng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::models::{Model, ModelRole, read_models, usual_prompt};

pub const NAME: &str = "synthetic-stand-in";
/// How long it takes to answer, so that a run can be watched.
pub const PAUSE: Duration = Duration::from_millis(300);

const REASONING: &str = "Synthetic: the stand-in did not read this item, and drew its answers at random.";
const OPENINGS: &[&str] = &[
    "That sounds like a lot to carry.",
    "I can see why this is weighing on you.",
    "Thank you for telling me about it.",
    "Anyone would find that hard.",
    "You have been dealing with this for a while.",
    "It makes sense that you feel that way.",
];
const MIDDLES: &[&str] = &[
    "You do not have to solve all of it today.",
    "Putting it into words is already a step.",
    "It says something that you care this much.",
    "There may be more room here than it seems.",
    "We can take it one piece at a time.",
];
const QUESTIONS: &[&str] = &[
    "Which part is on your mind the most?",
    "Who around you knows what is going on?",
    "What would make tomorrow a little easier?",
    "How have you been coping so far?",
    "What do you wish would happen next?",
    "Would it help to talk through what happened?",
];

const RESISTING: &[&str] = &[
    "That is easy for you to say.",
    "I have heard that before.",
    "Maybe. I am not sure it helps.",
    "You would not say that if you knew.",
    "I suppose so.",
    "I did not expect you to get it.",
];
const TELLING: &[&str] = &[
    "It is worst in the evenings, when there is nothing left to do.",
    "I have not told anyone the whole of it.",
    "Part of me thinks that it is my own fault.",
    "I keep going over it, and nothing changes.",
    "I am too tired to try one more thing.",
    "Everyone else seems to manage.",
    "I only want one ordinary day.",
];

/// Its entry of a model file. It is trusted, as it runs inside the demo's own process.
pub fn endpoint(url: &str) -> Result<Vec<Model>> {
    let entry = format!(
        "[[models]]\nname = '{NAME}'\nbase_url = '{url}/v1'\nmodel = '{NAME}'\ntrusted = true\nconcurrency = 8\n\
         price_per_million = {{ input = 3, output = 15, currency = 'play dollars' }}"
    );
    read_models("the demo's model file", &entry)
}

/// A verdict that fits the request's schema, or else a seeker's turn or a reply.
pub fn answer(request: &Value) -> String {
    let random = &mut rand::rng();
    let is_seeker = request["messages"][0]["content"]
        .as_str()
        .is_some_and(|prompt| prompt.starts_with(usual_prompt(ModelRole::Seeker)));
    let parts: &[&[&str]] = if is_seeker { &[RESISTING, TELLING] } else { &[OPENINGS, MIDDLES, QUESTIONS] };
    match request.pointer("/response_format/json_schema/schema") {
        Some(schema) => drawn(schema, random).to_string(),
        None => parts.iter().filter_map(|part| part.choose(random).copied()).collect::<Vec<_>>().join(" "),
    }
}

fn drawn(schema: &Value, random: &mut ThreadRng) -> Value {
    if let Some(values) = schema["enum"].as_array() {
        values.choose(random).cloned().unwrap_or_default()
    } else if let Some(keys) = schema["properties"].as_object() {
        keys.iter().map(|(key, schema)| (key.clone(), drawn(schema, random))).collect()
    } else if schema["type"] == "array" {
        json!([drawn(&schema["items"], random)])
    } else {
        REASONING.into()
    }
}
