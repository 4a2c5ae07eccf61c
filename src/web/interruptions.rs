//! The way on for a request that meets an ended login or a fault. A form is held, so that nothing typed is lost.

use askama::Template;
use askama_web::WebTemplate;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::frame::Frame;
use super::session::{self, KnownLogin};
use super::{App, language, waiting};
use crate::accounts::logins;
use crate::base::error::{Error, Refusal, Result};
use crate::base::fields::Fields;
use crate::base::language::Language;

const LARGEST_FORM: usize = 2 << 20;
/// The field that marks a held form which is sent again together with a name and a password.
const RESUME: &str = "resume";
/// The fields that a held form does not carry.
const NOT_CARRIED: [&str; 5] = ["username", "password", "old_password", "new_password", RESUME];

/// A mark on a response, which says that its request may succeed if it is sent again.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupted {
    LoginEnded,
    /// The ended login was a Prolific rater's, who has no password.
    ProlificLoginEnded,
    Locked,
    DiskFull,
    Fault,
}

impl IntoResponse for Interrupted {
    fn into_response(self) -> Response {
        (StatusCode::UNAUTHORIZED, axum::Extension(self)).into_response()
    }
}

/// Passes every request on, and replaces a response that is marked [`Interrupted`].
pub async fn recover(State(app): State<App>, request: Request, next: Next) -> Response {
    let address = request.uri().path_and_query().map_or("/", |address| address.as_str()).to_owned();
    if is_form(&request) {
        return pass_form(&app, address, request, next).await;
    }
    let response = if request.method().is_safe() {
        waiting::until_unlocked(&app, request.into_parts().0, Bytes::new(), next).await
    } else {
        waiting::once(&app, request, next).await
    };
    match response.extensions().get() {
        Some(Interrupted::LoginEnded) => to_login(&address),
        Some(Interrupted::ProlificLoginEnded) => Refusal::Forbidden.saying("prolific-login-ended").into_response(),
        Some(Interrupted::Locked | Interrupted::DiskFull | Interrupted::Fault) | None => response,
    }
}

fn is_form(request: &Request) -> bool {
    let kind = request.headers().get(header::CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    request.method() == Method::POST && kind.starts_with(b"application/x-www-form-urlencoded")
}

/// A redirect to the login, which then leads back to this address.
fn to_login(address: &str) -> Response {
    let next: String = form_urlencoded::byte_serialize(address.as_bytes()).collect();
    Redirect::to(&if address == "/" { "/login".into() } else { format!("/login?next={next}") }).into_response()
}

/// Passes a form on while keeping a copy. One that was held for a login brings a name and a password, and logs in first.
async fn pass_form(app: &App, address: String, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let Ok(bytes) = axum::body::to_bytes(body, LARGEST_FORM).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    let form = HeldForm { address, language: language::of(&parts.headers), fields: Fields::decode(&bytes) };
    let mut new_cookie = None;
    if form.fields.ticked(RESUME) {
        let login = match app.pulse.unless_silent(form.log_in(app)).await.flatten() {
            Ok(login) => login,
            Err(error) if error.status().is_client_error() => return form.page(Interrupted::LoginEnded, Some(error)),
            Err(error) => return form.hold_if_interrupted(error.into_response()),
        };
        new_cookie = Some(session::login_cookie(app, &parts.headers, Some(&login.token)));
        parts.extensions.insert(KnownLogin(Some(login)));
    }
    let response = waiting::until_unlocked(app, parts, bytes, next).await;
    (new_cookie, form.hold_if_interrupted(response)).into_response()
}

/// A copy of a form, with where it was sent.
struct HeldForm {
    address: String,
    language: Language,
    fields: Fields,
}

#[derive(Template, WebTemplate)]
#[template(path = "held.html")]
struct HeldPage<'a> {
    frame: Frame,
    action: &'a str,
    why: Interrupted,
    fields: Vec<(String, String)>,
}

impl HeldForm {
    async fn log_in(&self, app: &App) -> Result<logins::Login> {
        logins::log_in(&app.rater_db, self.fields.get("username"), self.fields.get("password")).await
    }

    fn hold_if_interrupted(self, response: Response) -> Response {
        match response.extensions().get::<Interrupted>() {
            Some(&why) => self.page(why, None),
            None => response,
        }
    }

    /// A page that carries the form's fields and sends them again. No password is carried.
    fn page(self, why: Interrupted, error: Option<Error>) -> Response {
        let language = self.language;
        let page = HeldPage {
            frame: Frame { language, error: error.map(|error| error.say(language)), ..Frame::default() },
            // A path that starts with two slashes would send the form to another host.
            action: session::local_path(&self.address),
            why,
            fields: self.fields.0.into_iter().filter(|(name, _)| !NOT_CARRIED.contains(&name.as_str())).collect(),
        };
        let status = match why {
            Interrupted::LoginEnded | Interrupted::ProlificLoginEnded => StatusCode::UNAUTHORIZED,
            Interrupted::Locked | Interrupted::DiskFull | Interrupted::Fault => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, page).into_response()
    }
}
