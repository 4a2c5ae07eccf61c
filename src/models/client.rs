//! Sends chat requests to one model, and sends them again when that may help.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::Model;
use super::Watcher;
use super::completion::{self, Completion};
use super::fault::{Fault, backoff};
use crate::base::error::{Error, Result};
use crate::base::prose::{count, printable, quoted};

const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Local servers take placeholders such as `none`, which must not be struck from what a model writes.
const SHORTEST_SECRET: usize = 12;

pub struct Request {
    pub messages: Value,
    pub stream: bool,
    /// A key of the request that not every server accepts, with its value.
    pub option: Option<(&'static str, Value)>,
}

pub enum Failure {
    /// The server did not answer this call. It is left for the next run.
    Unanswered(String),
    /// The same, but through no fault of the server.
    TooLong(String),
    /// The run cannot go on.
    Stop(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Stop(error.into())
    }
}

pub struct Client<'a> {
    model: &'a Model,
    watcher: &'a dyn Watcher,
    http: reqwest::Client,
    key: Option<String>,
    reached: Cell<bool>,
    takes_option: Cell<bool>,
    /// `Retry-After` holds back all calls to the model, not just the one that got it.
    not_before: Cell<Instant>,
}

impl<'a> Client<'a> {
    pub fn new(model: &'a Model, watcher: &'a dyn Watcher) -> Result<Self> {
        // A redirect, or a proxy for plain HTTP, would show the dialogues to a host that was not announced.
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(20))
            .user_agent(concat!("blindpair/", env!("CARGO_PKG_VERSION")));
        let http = if model.base_url.0.scheme() == "http" { http.no_proxy().tls_certs_only([]) } else { http };
        let http = http.build().map_err(|error| {
            Error::Internal(format!("No request can be made ({error}). Check that CA certificates are installed."))
        })?;
        Ok(Self {
            model,
            watcher,
            http,
            key: model.key()?,
            reached: Cell::new(false),
            takes_option: Cell::new(true),
            not_before: Cell::new(Instant::now()),
        })
    }

    pub async fn complete(&self, request: &Request) -> Result<Completion, Failure> {
        let mut option = request.option.as_ref().filter(|_| self.takes_option.get());
        let mut failures = 0;
        loop {
            while self.not_before.get() > Instant::now() {
                tokio::time::sleep_until(self.not_before.get().into()).await;
            }
            let seconds = self.model.timeout_seconds;
            let sent = tokio::time::timeout(Duration::from_secs(seconds.into()), self.send(request, option)).await;
            let late = |_| Err(Fault::passing(format!("no whole answer within {}", count(seconds, "second"))));
            let (what, retry_after) = match sent.unwrap_or_else(late) {
                Ok(completion) => return Ok(self.accept(completion, request, option.is_some())),
                Err(Fault::Filtered(what)) => return Ok(Completion::refused(self.shown(&what))),
                Err(Fault::TooLong(what)) => return Err(Failure::TooLong(self.shown(&what))),
                // Servers word this in too many ways to tell. The option was at fault if it works without.
                Err(Fault::Rejected(_)) if option.take().is_some() => continue,
                Err(Fault::Rejected(what)) => return Err(self.stop(&what, "Check `model` and its settings.")),
                // Its body is left out, as providers quote part of the key there.
                Err(Fault::Unauthorised) => {
                    return Err(
                        self.stop("401 Unauthorized", &format!("Check the key in {}.", self.model.key_variable()))
                    );
                }
                Err(Fault::Lasting(what, remedy)) => return Err(self.stop(&what, remedy)),
                Err(Fault::Unreachable(what)) if !self.reached.get() || failures == self.model.retries => {
                    return Err(self.stop(&what, "Check `base_url`, and that the server is running."));
                }
                Err(Fault::Unreachable(what)) => (what, None),
                Err(Fault::Passing(what, retry_after)) => (what, retry_after),
            };
            if let Some(wait) = retry_after {
                if wait > LONGEST_WAIT {
                    let remedy =
                        format!("It asks for a wait of {}. Run this again then.", count(wait.as_secs(), "second"));
                    return Err(self.stop(&what, &remedy));
                }
                self.not_before.set(self.not_before.get().max(Instant::now() + wait));
            }
            if failures == self.model.retries {
                return Err(Failure::Unanswered(self.shown(&what)));
            }
            let wait = backoff(failures).max(retry_after.unwrap_or_default());
            let name = quoted(&self.model.name);
            let what = self.shown(&what);
            self.watcher.warn(&format!("{name} got {what}. Trying again in {:.1} s.", wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
            failures += 1;
        }
    }

    async fn send(&self, request: &Request, option: Option<&(&str, Value)>) -> Result<Completion, Fault> {
        let mut body: Map<String, Value> = self.model.settings();
        body.insert("model".into(), self.model.model.as_str().into());
        body.insert("messages".into(), request.messages.clone());
        body.insert("stream".into(), request.stream.into());
        body.extend(option.map(|(key, value)| ((*key).to_owned(), value.clone())));
        let mut post = self.http.post(self.model.base_url.0.clone()).json(&body);
        if let Some(key) = &self.key {
            post = post.bearer_auth(key);
        }
        let sent = Instant::now();
        let response = post.send().await.map_err(|error| Fault::of_transport(&error))?;
        self.reached.set(true);
        let status = response.status();
        if status.is_success() {
            return Completion::read(response, sent).await;
        }
        let retry_after = response.headers().get("retry-after").and_then(|value| value.to_str().ok()).map(String::from);
        Err(Fault::of_status(status, retry_after.as_deref(), &completion::body(response).await.unwrap_or_default()))
    }

    /// Makes the completion fit to store, and remembers whether the server takes the option.
    fn accept(&self, mut completion: Completion, request: &Request, with_option: bool) -> Completion {
        if let Some((option, _)) = request.option.as_ref().filter(|_| !with_option && self.takes_option.replace(false))
        {
            let name = quoted(&self.model.name);
            self.watcher.warn(&format!("The server of {name} does not take `{option}`. Going on without it."));
        }
        for text in [&mut completion.raw].into_iter().chain(&mut completion.served_model) {
            *text = text.replace('\0', "\u{fffd}");
            if let Some(key) = self.key.as_ref().filter(|key| key.len() >= SHORTEST_SECRET) {
                *text = text.replace(key, "[key]");
            }
        }
        completion.with_option = with_option;
        completion
    }

    fn stop(&self, what: &str, remedy: &str) -> Failure {
        let name = quoted(&self.model.name);
        let host = self.model.host();
        Failure::Stop(Error::Invalid(format!("{name} got {} from {host}. {remedy}", self.shown(what))))
    }

    /// A server's words, on one short line. The key goes first, so that shortening cannot leave half of it.
    fn shown(&self, what: &str) -> String {
        const LONGEST: usize = 400;
        let what = self.key.as_ref().map_or_else(|| what.to_owned(), |key| what.replace(key, "[key]"));
        let more = if what.chars().nth(LONGEST).is_some() { "…" } else { "" };
        printable(&what.chars().take(LONGEST).collect::<String>()).replace('\n', " ") + more
    }
}
