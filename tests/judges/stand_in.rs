//! A chat server on loopback that answers as a test's script says, and keeps what it was asked.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Asked {
    /// Counts from 0.
    pub n: usize,
    pub body: Value,
    pub authorization: Option<String>,
}

pub enum Does {
    /// Answers with this text and `finish_reason`, streamed if that was asked for.
    Ends(String, &'static str),
    /// A status, a header and a body.
    Sends(u16, (&'static str, String), String),
    /// Hangs until [`StandIn::release`].
    Holds(Box<Does>),
}

pub fn says(text: impl ToString) -> Does {
    Does::Ends(text.to_string(), "stop")
}

pub fn fails(status: u16, message: &str) -> Does {
    Does::Sends(status, ("content-type", "application/json".into()), json!({"error": {"message": message}}).to_string())
}

pub fn streams(events: &str) -> Does {
    Does::Sends(200, ("content-type", "text/event-stream".into()), events.into())
}

pub fn holds(then: Does) -> Does {
    Does::Holds(Box::new(then))
}

/// A HEART verdict with this choice on every question.
pub fn verdict(choice: &str) -> Value {
    let questions =
        ["overall", "human_alignment", "empathic_responsiveness", "attunement", "resonance", "task_following"];
    let mut verdict: Map<String, Value> = questions.into_iter().map(|id| (id.into(), choice.into())).collect();
    verdict.extend([("overall.strength".into(), 4.into()), ("rationale".into(), "It is kinder".into())]);
    json!({"reasoning": "Let me weigh them", "verdict": verdict})
}

impl Asked {
    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// The verdict of a judge who prefers a pilot item's warm reply, wherever it stands.
    pub fn prefers_warm(&self) -> Does {
        says(verdict(if self.prompt().find("\nwarm ") < self.prompt().find("\ncold ") { "first" } else { "second" }))
    }
}

pub struct StandIn {
    pub host: String,
    asked: Arc<(Mutex<Vec<Asked>>, Condvar)>,
    released: watch::Sender<bool>,
}

impl StandIn {
    /// The server has a thread of its own, as tests block theirs on commands.
    pub fn start(script: impl Fn(&Asked) -> Does + Send + Sync + 'static) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let host = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { host, asked: Arc::default(), released: watch::Sender::new(false) };
        let (script, log, mut released) = (Arc::new(script), server.asked.clone(), server.released.subscribe());
        let mut alive = released.clone();
        let answer = move |headers: HeaderMap, Json(body): Json<Value>| async move {
            let authorization = headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
            let asked = {
                let mut all = log.0.lock().unwrap();
                let asked = Asked { n: all.len(), body, authorization };
                all.push(asked.clone());
                asked
            };
            log.1.notify_all();
            let mut does = script(&asked);
            loop {
                match does {
                    Does::Ends(text, reason) => return completion(&asked, &text, reason),
                    Does::Sends(status, header, body) => {
                        return (StatusCode::from_u16(status).unwrap(), [header], body).into_response();
                    }
                    Does::Holds(then) => does = *then,
                }
                released.wait_for(|released| *released).await.ok();
            }
        };
        let routes = axum::Router::new().route("/v1/chat/completions", axum::routing::post(answer));
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).into_future());
                while alive.changed().await.is_ok() {}
            });
        });
        server
    }

    /// An entry of a model file, whose model is `NAME-1`.
    pub fn entry(&self, name: &str, more: &str) -> String {
        format!("[[models]]\nname = \"{name}\"\nbase_url = \"{}/v1\"\nmodel = \"{name}-1\"\n{more}\n", self.host)
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.0.lock().unwrap().clone()
    }

    /// Returns once this many requests have come. The limit only keeps a failing test from hanging.
    #[track_caller]
    pub fn await_requests(&self, n: usize) {
        let all = self.asked.0.lock().unwrap();
        let (all, _) = self.asked.1.wait_timeout_while(all, Duration::from_secs(120), |all| all.len() < n).unwrap();
        assert!(all.len() >= n, "only {} requests came", all.len());
    }

    pub fn release(&self) {
        self.released.send_replace(true);
    }
}

fn completion(asked: &Asked, text: &str, reason: &str) -> Response {
    let (model, usage) = (&asked.body["model"], json!({"prompt_tokens": 100, "completion_tokens": 10}));
    if asked.body["stream"] != true {
        let choice = json!({"message": {"role": "assistant", "content": text}, "finish_reason": reason});
        return Json(json!({"model": model, "choices": [choice], "usage": usage})).into_response();
    }
    let words = text.split_inclusive(' ').map(|word| json!({"delta": {"content": word}, "finish_reason": null}));
    let opening =
        [json!({"delta": {"role": "assistant", "content": ""}}), json!({"delta": {"reasoning_content": "Hm"}})];
    let choices = opening.into_iter().chain(words).chain([json!({"delta": {}, "finish_reason": reason})]);
    let counts = asked.body.get("stream_options").map(|_| json!({"choices": [], "usage": usage}));
    let events = choices.map(|choice| json!({"model": model, "choices": [choice]})).chain(counts);
    let body: String = events.map(|event| format!("data: {event}\n\n")).collect();
    ([("content-type", "text/event-stream")], body + "data: [DONE]\n\n").into_response()
}
