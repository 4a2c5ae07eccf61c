//! What can go wrong with a request, and what each fault calls for.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

/// Why a request to a model failed.
/// The texts may hold whatever the server sent, a key included. Only the client shows them.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// A fault that may pass, so the request is sent again, after this long if the server said so.
    Passing(String, Option<Duration>),
    Unreachable(String),
    /// This prompt does not fit the model, though others may.
    TooLong(String),
    /// The server does not accept some part of the request: its settings, or this dialogue.
    Rejected(String),
    /// An answer that went wrong in a way that is not known. It is sent again, and is a rejection if it stays so.
    Doubtful(String),
    Unauthorised,
    /// A fault that every request would meet. The second text is the remedy.
    Lasting(String, &'static str),
}

impl Fault {
    pub fn passing(what: impl Into<String>) -> Self {
        Self::Passing(what.into(), None)
    }

    pub fn of_transport(error: &reqwest::Error) -> Self {
        let mut cause: &dyn std::error::Error = error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        if error.is_connect() {
            Self::Unreachable(format!("no connection ({cause})"))
        } else {
            Self::passing(format!("a broken connection ({cause})"))
        }
    }

    /// The fault that an error status stands for.
    /// Servers agree on the statuses but not on error codes, so the body is searched for the usual words.
    pub fn of_status(status: StatusCode, wait: Option<Duration>, body: &str) -> Self {
        let what = match message(body) {
            said if said.trim().is_empty() => status.to_string(),
            said => format!("{status} ({})", said.trim()),
        };
        let too_long = ["context length", "context_length", "context size", "context window", "too long"];
        match status.as_u16() {
            300..=399 => Self::Lasting(what, "Redirects are not followed. Put the final address in `base_url`."),
            401 => Self::Unauthorised,
            402 | 429 if status == 402 || mentions(body, &["insufficient_quota"]) => {
                Self::Lasting(what, "Check the account's credit.")
            }
            404 | 405 => Self::Lasting(what, "Check `model`, and `base_url`, which usually ends in /v1."),
            400 | 422 if mentions(body, &too_long) => Self::TooLong(what),
            413 => Self::TooLong(what),
            500 if mentions(body, &["response_format", "json_schema"]) => Self::Rejected(what),
            408 | 409 | 429 | 500 | 502.. => Self::Passing(what, wait),
            _ => Self::Rejected(what),
        }
    }

    /// The fault that an error inside a 200 stands for. `code` is its own, which gateways make a status.
    pub fn of_answer(code: &Value, body: &str) -> Self {
        let what = format!("an error ({})", message(body));
        match code.as_u64().and_then(|code| StatusCode::from_u16(code.try_into().ok()?).ok()) {
            Some(status) if status.is_client_error() || status.as_u16() > 502 => Self::of_status(status, None, body),
            _ if names_a_filter(&format!("{code} {what}")) => Self::Rejected(what),
            _ if mentions(&what, &["overload", "busy", "timeout", "timed out", "rate limit", "unavailable"]) => {
                Self::passing(what)
            }
            _ => Self::Doubtful(what),
        }
    }
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// Whether a server's words are a filter's. That only saves the retries: a refusal in other words is found as well.
pub fn names_a_filter(text: &str) -> bool {
    let words = [
        "content_filter",
        "content_policy",
        "moderation",
        "refusal",
        "safety",
        "prohibited",
        "recitation",
        "blocklist",
    ];
    mentions(text, &words)
}

/// The sentence in an error's body, wherever this server puts it.
pub fn message(body: &str) -> String {
    let Ok(json) = serde_json::from_str::<Value>(body) else { return body.to_owned() };
    let places = ["/error/message", "/0/error/message", "/choices/0/error/message", "/message", "/error", "/detail"];
    let said = places.iter().find_map(|at| json.pointer(at)?.as_str());
    said.map_or_else(|| json.to_string(), String::from)
}

/// How long the server asks to be left alone. `retry-after-ms` is the more exact, where it is sent.
pub fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let milliseconds = header("retry-after-ms").and_then(|value| value.trim().parse::<f64>().ok());
    let exact = milliseconds.and_then(|milliseconds| Duration::try_from_secs_f64(milliseconds / 1000.0).ok());
    exact.or_else(|| wait(header("retry-after")?, Utc::now()))
}

/// The wait that `Retry-After` asks for, as a number of seconds or as a date.
fn wait(retry_after: &str, now: DateTime<Utc>) -> Option<Duration> {
    match retry_after.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some((DateTime::parse_from_rfc2822(retry_after).ok()?.to_utc() - now).to_std().unwrap_or_default()),
    }
}

/// The wait before a retry: half a second, doubling up to a minute.
/// The jitter keeps calls that failed together from returning together.
pub fn backoff(failures: u16) -> Duration {
    let seconds = (0.5 * 2_f64.powi(failures.into())).min(60.0);
    Duration::from_secs_f64(seconds * rand::random_range(0.75..=1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-01-01T10:00:00Z".parse().unwrap();
        for (header, seconds) in [
            ("7", Some(7)),
            ("Thu, 01 Jan 2026 10:01:30 GMT", Some(90)),
            ("Thu, 01 Jan 2026 09:00:00 GMT", Some(0)),
            ("-1", None),
            ("NaN", None),
            ("1e400", None),
            ("soon", None),
        ] {
            assert_eq!(wait(header, now), seconds.map(Duration::from_secs), "{header}");
        }
    }

    #[test]
    fn milliseconds_come_before_seconds_unless_they_cannot_be_read() {
        for (milliseconds, expected) in [("1500", 1500), ("-1", 9000), ("soon", 9000)] {
            let mut headers = HeaderMap::new();
            headers.insert("retry-after", "9".parse().unwrap());
            headers.insert("retry-after-ms", milliseconds.parse().unwrap());
            assert_eq!(asked_wait(&headers), Some(Duration::from_millis(expected)));
        }
    }

    #[test]
    fn backoff_grows_up_to_a_minute() {
        assert!(backoff(0) < backoff(1) && backoff(1) < backoff(2));
        assert!((45..=60).contains(&backoff(20).as_secs()));
    }
}
