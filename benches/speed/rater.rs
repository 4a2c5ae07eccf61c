//! A browser with a connection of its own. Any answer but the expected one ends the benchmark.

use std::time::Duration;

use reqwest::header::{COOKIE, SET_COOKIE};
use reqwest::{RequestBuilder, Response};

use crate::site::PASSWORD;
use crate::synthetic::QUESTIONS;

pub struct Rater {
    http: reqwest::Client,
    /// The server that pages come from, and the one that forms go to.
    page_server: String,
    form_server: String,
    study: &'static str,
    cookie: String,
    assignment: Option<String>,
}

/// The value that follows `start` in a page. Parsing the HTML would cost more than serving it.
fn after<'a>(page: &'a str, start: &str) -> Option<&'a str> {
    page.split_once(start)?.1.split('"').next()
}

fn field<'a>(page: &'a str, name: &str) -> Option<&'a str> {
    after(page, &format!("name=\"{name}\" value=\""))
}

impl Rater {
    pub async fn log_in(url: &str, name: &str) -> Self {
        Self::enter(url, "/login", &[("username", name), ("password", PASSWORD)]).await
    }

    /// Sends a form that logs someone in.
    pub async fn enter(url: &str, path: &str, fields: &[(&str, &str)]) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        let http = http.pool_idle_timeout(Duration::from_secs(20)).build().unwrap();
        let mut rater = Self {
            http,
            page_server: url.to_owned(),
            form_server: url.to_owned(),
            study: "bench",
            cookie: String::new(),
            assignment: None,
        };
        let response = rater.post(path, fields).await;
        rater.cookie = response.headers()[SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned();
        rater
    }

    pub fn in_study(self, study: &'static str) -> Self {
        Self { study, ..self }
    }

    fn path(&self, page: &str) -> String {
        format!("/studies/{}/{page}", self.study)
    }

    /// Sends forms to another server from now on, so that no two requests in a row meet the same one.
    pub fn submit_to(&mut self, url: &str) {
        url.clone_into(&mut self.form_server);
    }

    async fn send(&self, request: RequestBuilder, status: u16) -> Response {
        let response = request.header(COOKIE, &self.cookie).send().await.unwrap();
        assert_eq!(response.status(), status, "{}", response.url());
        response
    }

    pub async fn get(&self, path: &str) -> Response {
        self.send(self.http.get(format!("{}{path}", self.page_server)), 200).await
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.send(self.http.post(format!("{}{path}", self.form_server)).form(fields), 303).await
    }

    async fn page(&self) -> String {
        String::from_utf8(self.get(&self.path("rate")).await.bytes().await.unwrap().into()).unwrap()
    }

    /// Consents and reads the instructions, opting out of the topics at these places in the study's list.
    pub async fn begin(&self, topics: &[&str]) {
        let page = self.page().await;
        let agreed = [("form", field(&page, "form").unwrap()), ("adult", "yes"), ("scope", "take_part")];
        self.post(&self.path("agree"), &agreed).await;
        let page = self.page().await;
        let mut read = vec![("version", field(&page, "version").unwrap())];
        read.extend(topics.iter().map(|topic| ("topic", *topic)));
        self.post(&self.path("instructions"), &read).await;
    }

    /// Loads the next step, and returns its name.
    pub async fn load(&mut self) -> String {
        let page = self.page().await;
        self.assignment = field(&page, "assignment").map(String::from);
        after(&page, "data-step=\"").unwrap().to_owned()
    }

    /// Submits six answers on the item in hand, and loads the next step.
    pub async fn cycle(&mut self) -> String {
        let assignment = self.assignment.take().expect("the rater has run out of items");
        let names = QUESTIONS.map(|id| format!("q.{id}"));
        let answers = names.iter().map(|name| (name.as_str(), if rand::random() { "first" } else { "second" }));
        let fields: Vec<_> = answers.chain([("q.overall.strength", "3"), ("assignment", &assignment)]).collect();
        self.post(&self.path("rate"), &fields).await;
        self.load().await
    }
}
