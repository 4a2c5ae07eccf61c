//! What can go wrong with a request, and what each fault calls for.

use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::StatusCode;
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
    /// The provider's filter refused this prompt.
    Filtered(String),
    /// The server does not accept some part of the request.
    Rejected(String),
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
    pub fn of_status(status: StatusCode, retry_after: Option<&str>, body: &str) -> Self {
        let what = match message(body) {
            said if said.trim().is_empty() => status.to_string(),
            said => format!("{status} ({})", said.trim()),
        };
        let lower = body.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        match status.as_u16() {
            300..=399 => Self::Lasting(what, "Redirects are not followed. Put the final address in `base_url`."),
            401 => Self::Unauthorised,
            402 | 429 if status == 402 || says(&["insufficient_quota"]) => {
                Self::Lasting(what, "Check the account's credit.")
            }
            403 => Self::Lasting(what, "Check that the key may use this `model`."),
            400 | 422 if says(&["content_filter", "content_policy"]) => Self::Filtered(what),
            400 | 422 if says(&["context length", "context_length", "context size", "context window", "too long"]) => {
                Self::TooLong(what)
            }
            413 => Self::TooLong(what),
            400 | 422 | 501 => Self::Rejected(what),
            500 if says(&["response_format", "json_schema"]) => Self::Rejected(what),
            408 | 409 | 429 | 500.. => Self::Passing(what, retry_after.and_then(|value| wait(value, Utc::now()))),
            _ => Self::Lasting(what, "Check `model`, and `base_url`, which usually ends in /v1."),
        }
    }
}

/// The sentence in an error's body, wherever this server puts it.
pub fn message(body: &str) -> String {
    let Ok(json) = serde_json::from_str::<Value>(body) else { return body.to_owned() };
    let said = ["/error/message", "/message", "/error", "/detail"].iter().find_map(|at| json.pointer(at)?.as_str());
    said.map_or_else(|| json.to_string(), String::from)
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
    fn backoff_grows_up_to_a_minute() {
        assert!(backoff(0) < backoff(1) && backoff(1) < backoff(2));
        assert!((45..=60).contains(&backoff(20).as_secs()));
    }
}
