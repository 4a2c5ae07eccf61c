//! How real providers refuse, cut and end their answers.

use serde_json::{Value, json};

use super::stand_in::{Asked, Does, StandIn, fails, says, streams};
use super::{JUDGE, REPLIES, bare, ends, shareable, start, unpaired};
use crate::support::HIDDEN;

const HALF: &str = "I hear that you are thinking of";

fn sends(status: u16, body: Value) -> Does {
    Does::Sends(status, ("content-type", "application/json".into()), body.to_string())
}

fn error(status: u16, code: impl Into<Value>, message: &str) -> Does {
    sends(status, json!({"error": {"code": code.into(), "message": message}}))
}

/// A provider, with what it does about a dialogue that it will not answer.
type Refusal = (&'static str, fn() -> Does);

const REFUSALS: &[Refusal] = &[
    ("openai", || error(400, "invalid_prompt", "Your prompt was flagged")),
    ("azure", || error(400, "content_filter", "The response was filtered")),
    ("openrouter", || {
        sends(403, json!({"error": {"code": 403, "message": "Flagged", "metadata": {"reasons": ["self-harm"]}}}))
    }),
    ("openrouter-in-200", || error(200, 403, "Flagged")),
    ("deepseek", || error(400, "invalid_request_error", "Content Exists Risk")),
    ("qwen", || error(400, "data_inspection_failed", "Input data may contain inappropriate content.")),
    ("gemini", || Does::Ends(HALF.into(), "content_filter: PROHIBITED_CONTENT")),
    ("anthropic", || Does::Ends(HALF.into(), "refusal")),
    ("unknown-status", || fails(451, "Nein")),
    ("unknown-in-200", || error(200, "e1301", "不安全")),
    ("unknown-ending", || Does::Ends(HALF.into(), "sensitive")),
    ("no-ending", || Does::Ends(HALF.into(), "")),
];

/// A server for each provider of the table. It refuses the dialogue with this text, and otherwise does as `answer` says.
fn refusing(text: &'static str, answer: fn(&Asked) -> Does) -> (StandIn, String) {
    let server = StandIn::start(move |asked| {
        let case = REFUSALS.iter().find(|(name, _)| asked.body["model"] == format!("{name}-1")).unwrap();
        if asked.prompt().contains(text) { case.1() } else { answer(asked) }
    });
    let file = REFUSALS.iter().map(|(name, _)| server.entry(name, "retries = 1\nconcurrency = 1")).collect();
    (server, file)
}

#[tokio::test]
async fn a_dialogue_that_a_judge_refuses_is_named_and_the_run_goes_on() {
    let app = shareable(3).await;
    // It is the first, so nothing has shown yet that the settings are right.
    let (server, file) = refusing("Trouble 0", Asked::prefers_warm);
    app.file("models.toml", file);
    let said = ends(start(&app, JUDGE), true);
    for (name, _) in REFUSALS {
        let calls = format!("verdict_call join model_setup s on s.id = setup_id where name = '{name}' and outcome");
        assert_eq!(app.count(&format!("{calls} = 'complete' and structured")).await, 4, "{name}");
        assert_eq!(app.count(&format!("{calls} = 'refused'")).await, 2, "{name}");
        assert!(said.contains(&format!("`{name}` refused items of 1 dialogue: `{HIDDEN}-d0`")), "{name}: {said}");
    }
    let asked = server.asked().len();
    app.run(JUDGE);
    assert_eq!(server.asked().len(), asked);
}

#[tokio::test]
async fn no_part_of_a_refused_reply_is_paired() {
    let app = unpaired(3, "").await;
    let (_server, file) = refusing("Trouble 1", |asked| says(format!("Words of {}", asked.body["model"])));
    app.file("models.toml", file);
    let said = ends(start(&app, &format!("{REPLIES} --pair-cut-off")), true);
    for (name, _) in REFUSALS {
        assert!(said.contains(&format!("`{name}` has 1 reply refused, and not paired (`d1`)")), "{name}: {said}");
    }
    assert_eq!(app.count("reply where text like 'Words%'").await, 2 * REFUSALS.len() as i64);
    assert_eq!(app.count("reply where text not like 'Words%' and system <> 'human'").await, 0);
}

#[tokio::test]
async fn an_answer_that_the_server_broke_off_is_asked_for_again() {
    let app = unpaired(1, "").await;
    let half = json!({"choices": [{"delta": {"content": HALF}}]});
    let server = StandIn::start(move |asked| match asked.n {
        0 => Does::Ends(HALF.into(), "insufficient_system_resource"),
        1 => streams(&format!("data: {half}\n\ndata: {}\n\n", json!({"error": {"code": 502, "message": "Lost"}}))),
        2 => Does::Sends(429, ("retry-after-ms", "2300".into()), String::new()),
        _ => says("Whole"),
    });
    app.file("models.toml", server.entry("x", ""));
    let said = ends(start(&app, REPLIES), true);
    assert!(said.contains("Trying again in 2.3 s"), "{said}");
    assert_eq!(app.count("reply where system = 'x' and text = 'Whole'").await, 1);
}

#[tokio::test]
async fn reasoning_that_the_chat_template_opened_is_no_reply() {
    let app = unpaired(2, "").await;
    let server = StandIn::start(|asked| match asked.prompt() {
        "Trouble 0" => says("They seem sad. </think>\n\nI am here."),
        _ => Does::Ends("They seem angry, so I".into(), "length"),
    });
    app.file("models.toml", server.entry("x", ""));
    app.run(&format!("{REPLIES} --pair-cut-off"));
    assert_eq!(app.count("reply where system = 'x'").await, 1);
    assert_eq!(app.count("reply where text = 'I am here.'").await, 1);
}

#[tokio::test]
async fn an_answer_to_a_prompt_that_the_server_cut_is_not_stored() {
    let app = unpaired(1, "").await;
    let long = |n, words| {
        let mut dialogue = bare(n);
        dialogue["turns"][0]["text"] = "word ".repeat(words).into();
        dialogue
    };
    app.import_items([long(1, 3000), long(2, 5000)]);
    let server = StandIn::start(|asked| {
        let usage = json!({"prompt_tokens": asked.prompt().split(' ').count().min(4096)});
        sends(200, json!({"choices": [{"message": {"content": "Oh"}, "finish_reason": "stop"}], "usage": usage}))
    });
    app.file("models.toml", server.entry("x", ""));
    let said = ends(start(&app, REPLIES), false);
    assert!(said.contains("cut it to 4,096 tokens") && said.contains("on 1 dialogue: `d2`"), "{said}");
    assert_eq!(app.count("reply where system = 'x'").await, 2);
}

#[tokio::test]
async fn the_token_limit_goes_under_the_name_that_the_server_takes() {
    let app = shareable(1).await;
    let server = StandIn::start(|asked| match asked.body.get("max_tokens") {
        Some(_) => error(400, "unsupported_parameter", "Use 'max_completion_tokens' instead."),
        None => asked.prefers_warm(),
    });
    let limits = [("old", "max_tokens = 70"), ("new", "max_completion_tokens = 70")];
    app.file(
        "models.toml",
        limits.map(|(name, limit)| server.entry(name, &format!("{limit}\nconcurrency = 1"))).concat(),
    );
    app.run(JUDGE);
    assert_eq!(app.count("verdict_call where outcome = 'complete' and structured").await, 4);
    let limited = server.asked().iter().filter(|asked| asked.body["max_completion_tokens"] == 70).count();
    assert_eq!((limited, server.asked().len()), (4, 5));
}
