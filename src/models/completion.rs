//! Reads a server's answer, whole or streamed.

use std::time::{Duration, Instant};

use eventsource_stream::{EventStreamError, Eventsource};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::Response;
use serde_json::Value;

use super::fault::{self, Fault};
use crate::base::word_enum::word_enum;

/// The largest answer that is read. A stream spends a few hundred bytes on each token, so this allows for very long
/// reasoning.
const MOST_BYTES: usize = 64 << 20;

word_enum!(CallOutcome {
    Complete = "complete",
    CutOff = "cut_off",
    Refused = "refused",
    /// A judge's answer that is complete, but no verdict.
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
    finished: bool,
}

impl Completion {
    pub fn refused(why: String) -> Self {
        Self { raw: why, shortfall: Some(CallOutcome::Refused), ..Self::default() }
    }

    /// The answer without the thinking that some servers leave in front of it.
    pub fn text(&self) -> &str {
        match self.raw.trim_start().strip_prefix("<think>") {
            Some(thinking) => thinking.split_once("</think>").map_or("", |(_, answer)| answer.trim_start()),
            None => &self.raw,
        }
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
                "[DONE]" => {
                    completion.finished |= !completion.raw.is_empty();
                    break;
                }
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
        if !json["error"].is_null() {
            return Err(Fault::passing(format!("an error ({})", fault::message(data))));
        }
        self.note_usage(&json);
        let choice = &json["choices"][0];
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
        match reason {
            "length" | "model_length" => self.shortfall = Some(CallOutcome::CutOff),
            "content_filter" => self.shortfall = Some(CallOutcome::Refused),
            "error" | "abort" => return Err(Fault::passing("an answer that the server gave up on")),
            _ => {}
        }
        Ok(())
    }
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
        for (raw, text) in [("\n<think>Hm.</think>\n\nHello", "Hello"), ("<think>Hm", ""), (" a <think>", " a <think>")]
        {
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
