//! A browser that starts every visit with the same cookies, so that a form which logs out can be sent again.

use std::collections::BTreeMap;
use std::time::Duration;

use reqwest::header::{COOKIE, LOCATION, REFRESH, SET_COOKIE};
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};

use super::form::{Field, Submission};
use crate::support::{App, Client, PASSWORD, Page};

pub struct Visitor {
    client: Client,
    cookies: Cookies,
}

/// Where a request led, after any redirects and progress pages.
pub struct Visit {
    pub page: Page,
    /// Whether the first response set a cookie, such as a notice, a login or a language.
    pub set_a_cookie: bool,
}

impl Visitor {
    pub fn nobody(app: &App) -> Self {
        Self { client: app.nobody(), cookies: Cookies::default() }
    }

    pub async fn logged_in(app: &App, name: &str) -> Self {
        let mut visitor = Self::nobody(app);
        let request = visitor.client.request(Method::POST, "/login");
        let response = visitor.client.send(request.form(&[("username", name), ("password", PASSWORD)])).await;
        visitor.cookies.keep_those_of(&response.expect(303));
        visitor
    }

    pub async fn get(&self, path: &str) -> Page {
        self.visit(self.client.request(Method::GET, path)).await.page
    }

    pub async fn submit(&self, submission: &Submission) -> Visit {
        let request = if submission.method == Method::GET {
            let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs(submission)).finish();
            self.client.request(Method::GET, &format!("{}?{query}", submission.action))
        } else if submission.fields.iter().any(Field::is_file) {
            self.client.request(Method::POST, &submission.action).multipart(multipart(submission))
        } else {
            self.client.request(Method::POST, &submission.action).form(&pairs(submission))
        };
        self.visit(request).await
    }

    async fn visit(&self, request: RequestBuilder) -> Visit {
        let mut cookies = self.cookies.clone();
        // The client leaves its own cookies off a request that has this header.
        let mut page = self.client.send(request.header(COOKIE, cookies.header())).await;
        let set_a_cookie = page.headers.contains_key(SET_COOKIE);
        while let Some(path) = next_path(&page).await {
            cookies.keep_those_of(&page);
            page = self.client.send(self.client.request(Method::GET, &path).header(COOKIE, cookies.header())).await;
        }
        Visit { page, set_a_cookie }
    }
}

/// Where on this server a browser goes by itself from this response.
async fn next_path(page: &Page) -> Option<String> {
    if page.headers.contains_key(REFRESH) {
        tokio::time::sleep(Duration::from_millis(20)).await;
        return Some(page.path.clone());
    }
    let location = String::from_utf8_lossy(page.headers.get(LOCATION)?.as_bytes());
    location.starts_with('/').then(|| location.into_owned())
}

fn pairs(submission: &Submission) -> Vec<(&str, &str)> {
    submission.fields.iter().filter_map(|field| Some((field.name.as_str(), field.value.as_deref()?))).collect()
}

fn multipart(submission: &Submission) -> Form {
    let mut form = Form::new();
    for field in &submission.fields {
        let Some(value) = field.value.clone() else { continue };
        let part = if field.is_file() { Part::text(value).file_name("table.csv") } else { Part::text(value) };
        form = form.part(field.name.clone(), part);
    }
    form
}

/// Values by name.
#[derive(Clone, Default)]
struct Cookies(BTreeMap<String, String>);

impl Cookies {
    fn keep_those_of(&mut self, response: &Page) {
        for header in response.headers.get_all(SET_COOKIE) {
            let cookie = header.to_str().unwrap().split(';').next().unwrap();
            let (name, value) = cookie.split_once('=').unwrap();
            self.0.insert(name.into(), value.into());
        }
        self.0.retain(|_, value| !value.is_empty());
    }

    fn header(&self) -> String {
        self.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
    }
}
