//! Reads a server's answer, whole or streamed.

use std::time::{Duration, Instant};

use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::Response;
use serde_json::Value;

use super::fault::{self, Fault};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;

/// The largest answer that is read. A stream spends a few hundred bytes on each token, so this allows for very long
/// reasoning.
const MOST_BYTES: usize = 64 << 20;

word_enum!(CallOutcome {
    Complete = "complete",
    CutOff = "cut_off",
    Refused = "refused",
    /// A judge's answer that is complete but no verdict, or a seeker's that is empty or recites its persona.
    Unreadable = "unreadable",
});

/// The part of a choice that holds the model's words.
#[derive(Clone, Copy)]
enum ChoicePart {
    /// All of them, in a whole answer.
    Message,
    /// The next few, in an event of a stream.
    Delta,
}

impl ChoicePart {
    fn key(self) -> &'static str {
        match self {
            Self::Message => "message",
            Self::Delta => "delta",
        }
    }
}

/// How far a streamed answer had come after one event.
struct Progress {
    text_bytes: usize,
    since_sent: Duration,
}

/// A model's answer to one request.
#[derive(Default)]
pub struct Completion {
    /// All that the model wrote, with any `<think>` block.
    pub raw: String,
    /// Why it is not complete.
    pub shortfall: Option<CallOutcome>,
    pub served_model: Option<String>,
    pub prompt_tokens: Option<u32>,
    pub completion_tokens: Option<u32>,
    pub first_token: Option<Duration>,
    pub took: Duration,
    /// Whether the server took the request's optional part.
    pub with_option: bool,
    /// The server refused the request itself, and `raw` says how.
    pub is_rejection: bool,
    finished: bool,
}

/// An answer without the thinking that some servers leave in front of it.
/// Where the chat template opens the `<think>`, only its end is generated.
pub fn without_thinking(raw: &str) -> &str {
    let opens = raw.trim_start().starts_with("<think>");
    // A judge's JSON may quote the tag from a reply.
    let is_lone_end = |before: &str| !before.contains("<think>") && serde_json::from_str::<Value>(raw).is_err();
    match raw.split_once("</think>") {
        Some((before, answer)) if opens || is_lone_end(before) => answer.trim_start(),
        _ if opens => "",
        _ => raw,
    }
}

impl Completion {
    pub fn rejection(why: String) -> Self {
        Self { raw: why, shortfall: Some(CallOutcome::Refused), is_rejection: true, ..Self::default() }
    }

    pub fn text(&self) -> &str {
        without_thinking(&self.raw)
    }

    pub fn outcome(&self) -> CallOutcome {
        self.shortfall.unwrap_or(CallOutcome::Complete)
    }

    pub fn first_token_ms(&self) -> Option<f64> {
        self.first_token.map(|time| time.as_secs_f64() * 1000.0)
    }

    pub fn total_ms(&self) -> f64 {
        self.took.as_secs_f64() * 1000.0
    }

    /// Whether the answer comes after thinking that the chat template had opened, and that only its end gives away.
    pub fn has_thought(&self) -> bool {
        self.text().len() < self.raw.len() && !self.raw.trim_start().starts_with("<think>")
    }

    pub async fn read(response: Response, sent: Instant) -> Result<Self, Fault> {
        let kind = response.headers().get("content-type").and_then(|value| value.to_str().ok());
        let mut completion = if kind.is_some_and(|kind| kind.starts_with("text/event-stream")) {
            Self::streamed(response, sent).await?
        } else {
            Self::whole(&body(response).await?)?
        };
        completion.took = sent.elapsed();
        Ok(completion)
    }

    fn whole(body: &str) -> Result<Self, Fault> {
        let mut completion = Self::default();
        if !completion.add(body, ChoicePart::Message)? {
            return Err(not_a_completion(body));
        }
        if !completion.finished {
            return Err(no_ending());
        }
        Ok(completion)
    }

    async fn streamed(response: Response, sent: Instant) -> Result<Self, Fault> {
        let mut completion = Self::default();
        let mut progress = Vec::new();
        // The blank line is for the event parser, which panics on a stream that starts with a byte order mark.
        let mut events = std::pin::pin!(stream::iter([Ok(vec![b'\n'])]).chain(chunks(response)).eventsource());
        while let Some(event) = events.next().await {
            let data = match event {
                Ok(event) => event.data,
                // Only the token counts can still be missing.
                Err(_) if completion.finished => break,
                Err(EventStreamError::Transport(fault)) => return Err(fault),
                Err(_) => return Err(Fault::passing("a stream that cannot be read")),
            };
            match data.trim() {
                "" => {}
                "[DONE]" if completion.finished => break,
                "[DONE]" => return Err(no_ending()),
                data => {
                    completion.add(data, ChoicePart::Delta)?;
                    progress.push(Progress { text_bytes: completion.raw.len(), since_sent: sent.elapsed() });
                }
            }
        }
        if !completion.finished {
            return Err(Fault::passing("a stream that broke off"));
        }
        let answer_start = completion.raw.len() - completion.text().trim_start().len();
        let first_of_answer = progress.into_iter().find(|step| step.text_bytes > answer_start);
        completion.first_token = first_of_answer.map(|step| step.since_sent);
        Ok(completion)
    }

    /// Takes in a whole answer or one event of a stream, and returns whether it had this `part`.
    fn add(&mut self, data: &str, part: ChoicePart) -> Result<bool, Fault> {
        let json: Value = serde_json::from_str(data).map_err(|_| not_a_completion(data))?;
        let choice = &json["choices"][0];
        if let Some(error) = [&json["error"], &choice["error"]].into_iter().find(|error| !error.is_null()) {
            return Err(Fault::of_answer(&error["code"], data));
        }
        self.note_usage(&json);
        let message = &choice[part.key()];
        self.add_text(message);
        if let Some(reason) = filled_text(&choice["finish_reason"]) {
            self.finish(reason)?;
        }
        Ok(message.is_object() || self.shortfall.is_some())
    }

    /// Notes the token counts and the model that served the request.
    fn note_usage(&mut self, json: &Value) {
        let tokens = |key: &str| json["usage"][key].as_u64().and_then(|n| n.try_into().ok());
        self.prompt_tokens = tokens("prompt_tokens").or(self.prompt_tokens);
        self.completion_tokens = tokens("completion_tokens").or(self.completion_tokens);
        if let Some(model) = filled_text(&json["model"]) {
            self.served_model = Some(model.to_owned());
        }
    }

    fn add_text(&mut self, message: &Value) {
        match &message["content"] {
            Value::String(text) => self.raw += text,
            Value::Array(pieces) => self.raw.extend(pieces.iter().filter_map(|piece| piece["text"].as_str())),
            _ => {}
        }
        if let Some(refusal) = filled_text(&message["refusal"]) {
            self.raw += refusal;
            self.shortfall = Some(CallOutcome::Refused);
        }
    }

    fn finish(&mut self, reason: &str) -> Result<(), Fault> {
        self.finished = true;
        let ending = format!("an answer that ended with {}", quoted(reason));
        match reason.to_lowercase().as_str() {
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" => {}
            "length" | "model_length" | "max_tokens" => self.shortfall = Some(CallOutcome::CutOff),
            "error" | "abort" | "aborted" | "insufficient_system_resource" => return Err(Fault::passing(ending)),
            reason if fault::names_a_filter(reason) => {
                self.raw += &format!(" ({ending})");
                self.shortfall = Some(CallOutcome::Refused);
            }
            _ => return Err(Fault::Doubtful(ending)),
        }
        Ok(())
    }
}

fn no_ending() -> Fault {
    Fault::Doubtful("an answer with no `finish_reason`, which may not be whole".into())
}

fn filled_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn not_a_completion(body: &str) -> Fault {
    Fault::passing(format!("something other than a chat completion ({})", fault::message(body)))
}

pub async fn body(response: Response) -> Result<String, Fault> {
    let bytes: Vec<u8> = chunks(response).try_concat().await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn chunks(response: Response) -> impl Stream<Item = Result<Vec<u8>, Fault>> {
    let mut received = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| Fault::of_transport(&error))?;
        let chunk = chunk.strip_prefix("\u{feff}".as_bytes()).filter(|_| received == 0).unwrap_or(&chunk);
        received += chunk.len();
        if received > MOST_BYTES { Err(Fault::passing("an answer without end")) } else { Ok(chunk.to_vec()) }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn thinking_is_not_part_of_the_answer() {
        let quoting = r#"{"reasoning": "It leaks </think>"}"#;
        for (raw, text) in [
            ("\n<think>Hm.</think>\n\nHello", "Hello"),
            ("<think>Hm", ""),
            (" a <think>", " a <think>"),
            ("The user is sad.\n</think>\n\nHello", "Hello"),
            (quoting, quoting),
        ] {
            assert_eq!(Completion { raw: raw.into(), ..Completion::default() }.text(), text);
        }
    }

    #[test]
    fn a_body_of_any_other_shape_is_a_fault() {
        for body in [json!(null), json!([1]), json!({"choices": 3}), json!({"choices": [[]]}), json!({"error": "busy"})]
        {
            assert!(matches!(Completion::whole(&body.to_string()), Err(Fault::Passing(..))), "{body}");
        }
    }
}
