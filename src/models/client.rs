//! Sends chat requests to one model, sends them again when that may help, and finds out whose fault a rejection is.

use std::cell::Cell;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use sqlx::PgPool;

use super::completion::{self, Completion};
use super::fault::{self, Fault, backoff};
use super::truncation::{self, ReadWhole};
use super::{Message, Model, Watcher, cap_reached, caps};
use crate::base::error::{Error, Result};
use crate::base::prose::{count, printable, quoted};
use crate::db::ids::StudyId;

const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Local servers take placeholders such as `none`, which must not be struck from what a model writes.
const SHORTEST_SECRET: usize = 12;
/// The name that some models have for `max_tokens`.
const NEWER_LIMIT: &str = "max_completion_tokens";

#[derive(Clone)]
pub struct Request {
    pub messages: Vec<Message>,
    pub stream: bool,
    /// A key of the request that not every server accepts, with its value.
    pub option: Option<(&'static str, Value)>,
}

pub enum Failure {
    /// The server did not answer this call. It is left for the next run.
    Unanswered(String),
    /// The same, but through no fault of the server.
    TooLong(String),
    /// The study has made all the calls that it may, as this sentence says.
    Capped(String),
    /// The run cannot go on.
    Stop(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Stop(error.into())
    }
}

/// How a request ended, once its passing faults were waited out.
enum Response {
    Answer(Completion),
    Rejection(String),
    /// It kept going wrong in a way that is not known.
    Doubt(String),
}

pub struct Client<'a> {
    db: &'a PgPool,
    study_id: StudyId,
    model: &'a Model,
    watcher: &'a dyn Watcher,
    /// A request like the others, but with harmless words in place of a dialogue.
    control: Request,
    http: reqwest::Client,
    key: Option<String>,
    reached: Cell<bool>,
    /// `None` until a request has been answered.
    takes_option: Cell<Option<bool>>,
    renames_limit: Cell<bool>,
    read_whole: ReadWhole,
    /// A wait that the server asks for holds back all calls to the model, not just the one that got it.
    not_before: Cell<Instant>,
}

impl<'a> Client<'a> {
    pub fn new(
        db: &'a PgPool,
        study_id: StudyId,
        model: &'a Model,
        control: Request,
        watcher: &'a dyn Watcher,
    ) -> Result<Self> {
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
            db,
            study_id,
            model,
            watcher,
            control,
            http,
            key: model.key()?,
            reached: Cell::new(false),
            takes_option: Cell::new(None),
            renames_limit: Cell::new(false),
            read_whole: ReadWhole::new(),
            not_before: Cell::new(Instant::now()),
        })
    }

    /// The model's answer. A fault that the request meets before and after the control was answered belongs to its
    /// dialogue, whatever the server calls it, and is a refusal.
    pub async fn complete(&self, request: &Request) -> Result<Completion, Failure> {
        let mut response = self.ask(request, self.model.retries).await?;
        if !matches!(response, Response::Answer(_)) {
            self.check_server().await?;
            response = self.ask(request, 0).await?;
        }
        match response {
            Response::Answer(completion) => {
                self.check_read_whole(request, &completion).await?;
                Ok(completion)
            }
            Response::Rejection(what) | Response::Doubt(what) => {
                let what = self.shown(&what);
                self.watcher.warn(&format!("{} refused a dialogue with {what}.", quoted(&self.model.name)));
                Ok(Completion::rejection(what))
            }
        }
    }

    /// Sends the control, and fails unless that is answered.
    pub async fn check_server(&self) -> Result<(), Failure> {
        match self.ask(&self.control, self.model.retries).await? {
            Response::Answer(_) => Ok(()),
            Response::Rejection(what) => Err(self.stop(
                &what,
                "A request with no dialogue gets the same. Check `model`, its settings, and that the key may use it.",
            )),
            Response::Doubt(what) => Err(Failure::Unanswered(self.shown(&what))),
        }
    }

    async fn check_read_whole(&self, request: &Request, completion: &Completion) -> Result<(), Failure> {
        let Some(size) = self.read_whole.doubts(&request.messages, completion.prompt_tokens) else { return Ok(()) };
        let longer = Request { messages: truncation::lengthened(&request.messages), ..request.clone() };
        match self.ask(&longer, 0).await {
            Ok(Response::Answer(Completion { prompt_tokens: Some(tokens @ 1..), .. }))
                if !self.read_whole.settle(size, tokens) =>
            {
                let read = count(size.tokens, "token");
                Err(Failure::TooLong(format!("an answer to a part of the prompt: the server cut it to {read}")))
            }
            // A server that refuses a longer prompt does not cut.
            Ok(_) | Err(Failure::TooLong(_)) => Ok(()),
            Err(failure) => Err(failure),
        }
    }

    /// Makes one call, and waits out its passing faults. One that is in doubt is sent again `doubt_retries` times.
    async fn ask(&self, request: &Request, doubt_retries: u16) -> Result<Response, Failure> {
        if !caps::take(self.db, self.study_id, self.model).await? {
            return Err(Failure::Capped(cap_reached(self.model)));
        }
        let mut option = request.option.as_ref().filter(|_| self.takes_option.get() != Some(false));
        let mut failures = 0;
        loop {
            let renamed_limit = self.renames_limit.get();
            let (what, wait) = match self.send_in_time(request, option).await {
                Ok(completion) => return Ok(Response::Answer(self.accept(completion, request, option.is_some()))),
                Err(Fault::TooLong(what)) => return Err(Failure::TooLong(self.shown(&what))),
                Err(Fault::Rejected(what)) if !renamed_limit && self.rename_limit(&what) => continue,
                // Servers word this in too many ways to tell. The option was at fault if it works without.
                Err(Fault::Rejected(_)) if self.takes_option.get() != Some(true) && option.take().is_some() => continue,
                Err(Fault::Rejected(what)) => return Ok(Response::Rejection(what)),
                Err(Fault::Doubtful(what)) if failures >= doubt_retries => return Ok(Response::Doubt(what)),
                // Its body is left out, as providers quote part of the key there.
                Err(Fault::Unauthorised) => {
                    let who = if self.model.listed_as.is_some() { "Have an admin check" } else { "Check" };
                    let remedy = format!("{who} the key in {}.", self.model.key_variable());
                    return Err(self.stop("401 Unauthorized", &remedy));
                }
                Err(Fault::Lasting(what, remedy)) => return Err(self.stop(&what, remedy)),
                Err(Fault::Unreachable(what)) if !self.reached.get() || failures == self.model.retries => {
                    return Err(self.stop(&what, "Check `base_url`, and that the server is running."));
                }
                Err(Fault::Unreachable(what) | Fault::Doubtful(what)) => (what, None),
                Err(Fault::Passing(what, wait)) => (what, wait),
            };
            self.wait_out(&what, wait, failures).await?;
            failures += 1;
        }
    }

    /// Waits before a retry, or gives the call up.
    async fn wait_out(&self, what: &str, asked_wait: Option<Duration>, failures: u16) -> Result<(), Failure> {
        if let Some(wait) = asked_wait {
            if wait > LONGEST_WAIT {
                let wait = count(wait.as_secs(), "second");
                return Err(
                    self.stop(what, &format!("It asks for a wait of {wait}. {} then.", self.watcher.how_to_resume()))
                );
            }
            self.not_before.set(self.not_before.get().max(Instant::now() + wait));
        }
        let what = self.shown(what);
        if failures == self.model.retries {
            return Err(Failure::Unanswered(what));
        }
        let wait = backoff(failures).max(asked_wait.unwrap_or_default());
        let name = quoted(&self.model.name);
        self.watcher.warn(&format!("{name} got {what}. Trying again in {:.1} s.", wait.as_secs_f64()));
        tokio::time::sleep(wait).await;
        Ok(())
    }

    /// Whether this rejection asks for `max_tokens` under its newer name. If so, all later requests use that.
    fn rename_limit(&self, rejection: &str) -> bool {
        let asks = rejection.contains(NEWER_LIMIT) && self.model.settings().contains_key("max_tokens");
        if asks && !self.renames_limit.replace(true) {
            let name = quoted(&self.model.name);
            self.watcher.warn(&format!("The server of {name} does not take `max_tokens`. Sending `{NEWER_LIMIT}`."));
        }
        asks
    }

    async fn send_in_time(&self, request: &Request, option: Option<&(&str, Value)>) -> Result<Completion, Fault> {
        while self.not_before.get() > Instant::now() {
            tokio::time::sleep_until(self.not_before.get().into()).await;
        }
        let seconds = self.model.timeout_seconds;
        let sent = tokio::time::timeout(Duration::from_secs(seconds.into()), self.send(request, option)).await;
        sent.unwrap_or_else(|_| Err(Fault::passing(format!("no whole answer within {}", count(seconds, "second")))))
    }

    async fn send(&self, request: &Request, option: Option<&(&str, Value)>) -> Result<Completion, Fault> {
        let mut body: Map<String, Value> = self.model.settings();
        if self.renames_limit.get()
            && let Some(limit) = body.remove("max_tokens")
        {
            body.entry(NEWER_LIMIT).or_insert(limit);
        }
        body.insert("model".into(), self.model.model.as_str().into());
        body.insert("messages".into(), json!(request.messages));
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
        let wait = fault::asked_wait(response.headers());
        Err(Fault::of_status(status, wait, &completion::body(response).await.unwrap_or_default()))
    }

    /// Makes the completion fit to store, and remembers whether the server takes the option.
    fn accept(&self, mut completion: Completion, request: &Request, with_option: bool) -> Completion {
        if let Some((option, _)) = request.option.as_ref().filter(|_| self.takes_option.get().is_none()) {
            self.takes_option.set(Some(with_option));
            if !with_option {
                let name = quoted(&self.model.name);
                self.watcher.warn(&format!("The server of {name} does not take `{option}`. Going on without it."));
            }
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
