//! What surrounds every page: who is logged in, and the outcome of their last action.

use std::borrow::Cow;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};

use super::{App, Page, assets, language, notices, session};
use crate::accounts::Account;
use crate::accounts::logins::Holder;
use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::language::Language;
use crate::base::merge;
use crate::study::Task;

#[derive(Clone, Default)]
pub struct Frame {
    pub account: Option<Account>,
    pub from_prolific: bool,
    /// The page is a writer's, and has their wording.
    pub writes: bool,
    pub language: Language,
    pub path: String,
    /// The path with its query, if the page can be fetched again.
    pub address: Option<String>,
    pub notice: Option<String>,
    /// Why the form that was just sent was refused.
    pub error: Option<String>,
    /// That form's fields.
    pub sent: Option<Fields>,
}

impl Frame {
    /// The frame of a page in the reader's language, whatever their role.
    fn translated(request: &Parts, reader: Option<&Holder>) -> Self {
        Self {
            account: reader.and_then(Holder::account).cloned(),
            from_prolific: matches!(reader, Some(Holder::Participant { .. })),
            writes: request.extensions.get::<Task>().is_some_and(|task| task.is_writing()),
            language: language::of(&request.headers),
            path: request.uri.path().to_owned(),
            address: request.uri.path_and_query().filter(|_| request.method.is_safe()).map(ToString::to_string),
            notice: notices::of(&request.headers),
            ..Self::default()
        }
    }

    /// The frame for showing a form again. An error that is not the user's to mend is passed on.
    pub fn refusing(self, error: Error, mut sent: Fields) -> Result<Self> {
        if !error.status().is_client_error() {
            return Err(error);
        }
        if let Error::Outdated { opened, .. } = &error {
            sent.set(merge::OPENED, opened.clone());
        }
        Ok(Self { error: Some(error.say(self.language)), sent: Some(sent), notice: None, ..self })
    }

    /// What a field shows: what was just sent in it, or else its stored value.
    pub fn value(&self, name: &str, stored: impl ToString) -> String {
        let sent = self.sent.as_ref().and_then(|sent| sent.all(name).next());
        sent.map_or_else(|| stored.to_string(), String::from)
    }

    /// What a form on this value carries, so that it can be merged with later changes.
    pub fn opened(&self, stored: &impl serde::Serialize) -> String {
        self.value(merge::OPENED, merge::snapshot(stored))
    }

    /// Whether a checkbox or radio button with this value was ticked in the form just sent.
    pub fn was_sent(&self, name: &str, value: &str) -> bool {
        self.sent.as_ref().is_some_and(|sent| sent.has(name, value))
    }

    /// A message in the reader's language.
    pub fn t(&self, key: impl AsRef<str>) -> String {
        self.language.say(&self.key(key.as_ref()))
    }

    fn key<'a>(&self, key: &'a str) -> Cow<'a, str> {
        if self.writes { Language::key_for_writers(key) } else { key.into() }
    }

    /// A message with a number in it.
    pub fn n(&self, key: &str, n: impl ToString) -> String {
        self.language.say_with(&self.key(key), [("n", n.to_string().parse::<i64>().unwrap_or_default().into())])
    }

    /// The message for one of a set of words, such as `scope-release`.
    pub fn word(&self, set: &str, word: impl std::fmt::Display) -> String {
        self.t(format!("{set}-{word}"))
    }

    pub fn runs_studies(&self) -> bool {
        self.account.as_ref().is_some_and(Account::runs_studies)
    }

    pub fn is_admin(&self) -> bool {
        self.account.as_ref().is_some_and(Account::is_admin)
    }

    pub fn asset(&self, name: &str) -> String {
        assets::url(name)
    }
}

/// The frame of a rater's page.
pub struct Translated(pub Frame);

impl FromRequestParts<App> for Translated {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let login = session::login(parts, app).await?;
        Ok(Self(Frame::translated(parts, login.as_ref().map(|login| &login.holder))))
    }
}

/// Coordinators' and admins' pages are in English alone.
impl FromRequestParts<App> for Frame {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Translated(frame) = Translated::from_request_parts(parts, app).await?;
        Ok(if frame.runs_studies() { Self { language: Language::English, ..frame } } else { frame })
    }
}

/// A message as HTML, without the command line's flags, for which the page has controls.
pub fn without_flags(message: &str) -> String {
    let mut parts = message.split(" (`--");
    let start = parts.next().unwrap_or_default().to_owned();
    let plain = parts.fold(start, |plain, part| plain + part.split_once("`)").map_or(part, |(_, rest)| rest));
    crate::base::markdown::message_html(&plain)
}

pub fn see_other(path: &str) -> Page {
    Ok(Redirect::to(path).into_response())
}

/// Ends a successful POST. The next page shows the notice once.
pub fn done(path: &str, notice: impl AsRef<str>) -> Page {
    Ok((notices::leave(notice.as_ref()), Redirect::to(path)).into_response())
}

/// Ends a refused POST with its page, built on [`Frame::refusing`].
pub fn refused(page: impl IntoResponse) -> Page {
    Ok((StatusCode::UNPROCESSABLE_ENTITY, page).into_response())
}

/// A download. `name` must hold no quote or control character, which no slug does.
pub fn attachment(name: &str, content_type: &'static str, body: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, content_type.to_owned()), (header::CONTENT_DISPOSITION, disposition)], body)
        .into_response()
}
