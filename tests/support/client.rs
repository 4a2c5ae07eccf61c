//! A browser without JavaScript.

use std::sync::{Arc, Mutex};

use reqwest::header::{HeaderMap, LOCATION};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use scraper::{ElementRef, Html, Selector};

#[derive(Clone)]
pub struct Client {
    url: String,
    http: reqwest::Client,
    received: Arc<Mutex<String>>,
}

#[derive(Clone, Debug)]
pub struct Page {
    pub path: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    pub bytes: Vec<u8>,
}

impl Client {
    pub fn new(url: &str) -> Self {
        Self::with(url, reqwest::Client::builder())
    }

    pub fn with(url: &str, settings: reqwest::ClientBuilder) -> Self {
        blindpair::testing::install_provider();
        let http = settings.cookie_store(true).no_proxy().redirect(reqwest::redirect::Policy::none());
        Self { url: url.to_owned(), http: http.build().unwrap(), received: Arc::default() }
    }

    /// Every header and body that the server has sent this client.
    pub fn received(&self) -> String {
        self.received.lock().unwrap().clone()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// Sends one request, and follows no redirect.
    pub async fn send(&self, request: RequestBuilder) -> Page {
        let response = request.send().await.unwrap();
        let path = response.url().as_str().strip_prefix(&self.url).unwrap().to_owned();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await.unwrap().to_vec();
        let body = String::from_utf8_lossy(&bytes).into_owned();
        *self.received.lock().unwrap() += &format!("{headers:?}\n{body}\n");
        Page { path, status, headers, body, bytes }
    }

    async fn follow(&self, request: RequestBuilder) -> Page {
        let mut page = self.send(request).await;
        while page.status == 303 {
            page = self.send(self.request(Method::GET, page.headers[LOCATION].to_str().unwrap())).await;
        }
        page
    }

    pub async fn get(&self, path: &str) -> Page {
        self.follow(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.follow(self.request(Method::POST, path).form(fields)).await
    }

    /// Sends a page's form, with `fields` in place of its own of those names.
    pub async fn submit(&self, page: &Page, id: &str, fields: &[(&str, &str)]) -> Page {
        let (action, own) = page.form(id);
        let kept = own.iter().filter(|(name, _)| fields.iter().all(|(given, _)| given != name));
        let all: Vec<(&str, &str)> =
            kept.map(|(name, value)| (name.as_str(), value.as_str())).chain(fields.iter().copied()).collect();
        self.post(&action, &all).await
    }

    /// Sends `files`, each a name and its content, along with `fields`.
    pub async fn upload(&self, path: &str, fields: &[(&str, &str)], files: &[(&str, &[u8])]) -> Page {
        let form =
            fields.iter().fold(Form::new(), |form, (name, value)| form.text(name.to_string(), value.to_string()));
        let form = files.iter().fold(form, |form, (name, content)| {
            form.part("files", Part::bytes(content.to_vec()).file_name(name.to_string()))
        });
        self.follow(self.request(Method::POST, path).multipart(form)).await
    }

    pub async fn log_in(&self, name: &str, password: &str) -> Page {
        self.post("/login", &[("username", name), ("password", password)]).await
    }
}

impl Page {
    fn each<T>(&self, selector: &str, read: impl Fn(ElementRef<'_>) -> T) -> Vec<T> {
        Html::parse_document(&self.body).select(&Selector::parse(selector).unwrap()).map(read).collect()
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        self.each(selector, |element| element.text().collect())
    }

    pub fn attributes(&self, selector: &str, name: &str) -> Vec<String> {
        self.each(selector, |element| element.attr(name).unwrap_or_default().to_owned())
    }

    /// The main text, with its white space folded.
    pub fn text(&self) -> String {
        self.texts("main").concat().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn step(&self) -> String {
        self.attributes("main", "data-step").concat()
    }

    /// A form's action, and the fields that it sends as it stands.
    pub fn form(&self, id: &str) -> (String, Vec<(String, String)>) {
        let action = self.attributes(&format!("form#{id}"), "action").pop();
        let action = action.unwrap_or_else(|| panic!("{} has no form `{id}`: {}", self.path, self.text()));
        let fields = self.each(&format!("form#{id} [name]:not(button)"), |control| {
            let value = match (control.value().name(), control.attr("type")) {
                ("textarea", _) => control.text().collect(),
                ("select", _) => {
                    let option = |which: &str| control.select(&Selector::parse(which).unwrap()).next();
                    option("[selected]").or(option("option"))?.attr("value")?.to_owned()
                }
                (_, Some("checkbox" | "radio")) => control.attr("checked").and(control.attr("value"))?.to_owned(),
                _ => control.attr("value").unwrap_or_default().to_owned(),
            };
            Some((control.attr("name")?.to_owned(), value))
        });
        (if action.is_empty() { self.path.clone() } else { action }, fields.into_iter().flatten().collect())
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}: {}", self.path, self.text());
        self
    }

    #[track_caller]
    pub fn says(self, expected: &str) -> Self {
        assert!(self.text().contains(expected), "{} should say {expected:?}, but says: {}", self.path, self.text());
        self
    }

    #[track_caller]
    pub fn at_step(self, step: &str) -> Self {
        assert_eq!(self.step(), step, "{}", self.text());
        self
    }
}
