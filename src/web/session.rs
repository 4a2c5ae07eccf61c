//! Finds who is logged in, and holds on to a form that meets an expired login or a fault.

use std::panic::AssertUnwindSafe;

use askama::Template;
use askama_web::WebTemplate;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::CookieJar;
use futures_util::FutureExt;

use super::frame::{Frame, NOTICE_COOKIE};
use super::rater::shortcut;
use super::{App, language};
use crate::accounts::Account;
use crate::accounts::logins::{self, AnyLogin, Holder};
use crate::base::error::{Error, Result};
use crate::base::fields::Fields;

const LOGIN_COOKIE: &str = "blindpair_login";
const LARGEST_FORM: usize = 2 << 20;
/// Marks a held form that is sent again together with a name and a password.
const RESUME: &str = "resume";

/// The login of an account.
pub struct Login {
    pub account: Account,
    pub token: String,
}

/// On a response, says that the request may succeed if it is sent again.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupted {
    ByLogin,
    ByFault,
}

impl IntoResponse for Interrupted {
    fn into_response(self) -> Response {
        (StatusCode::UNAUTHORIZED, axum::Extension(self)).into_response()
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "held.html")]
struct HeldPage<'a> {
    frame: Frame,
    action: &'a str,
    needs_login: bool,
    fields: Vec<(String, String)>,
}

pub async fn identify(State(app): State<App>, request: Request, next: Next) -> Response {
    if request.uri().path().starts_with("/static/") {
        return next.run(request).await;
    }
    let (parts, body) = request.into_parts();
    let (form, body) = match read_form(&parts.method, &parts.headers, body).await {
        Ok(read) => read,
        Err(status) => return status.into_response(),
    };
    let method = parts.method.clone();
    let headers = parts.headers.clone();
    let address = parts.uri.path_and_query().map_or("/", |address| address.as_str()).to_owned();
    let cookies = CookieJar::from_headers(&headers);
    let old_token = cookies.get(LOGIN_COOKIE).map(|cookie| cookie.value());
    let resumed = form.as_ref().filter(|form| form.ticked(RESUME));
    let mut new_cookie = None;
    let answer = async {
        if let Some(token) = old_token.filter(|_| resumed.is_none())
            && let Some(response) = shortcut::answer(&app, &parts, token, form.as_ref()).await?
        {
            return Ok(response);
        }
        let mut request = Request::from_parts(parts, body);
        if let Some(login) = find_login(&app, old_token, resumed).await? {
            new_cookie = resumed.map(|_| login_cookie(&app, &headers, Some(&login.token)));
            request.extensions_mut().insert(login);
        }
        Ok::<_, Error>(next.run(request).await)
    };
    let answer = AssertUnwindSafe(answer).catch_unwind().await;
    let mut response = match answer.unwrap_or_else(|_| Err(Error::internal("a handler panicked"))) {
        Ok(response) => response,
        Err(error) if error.status().is_client_error() && resumed.is_some() => {
            return hold(&address, &headers, form.unwrap_or_default(), Interrupted::ByLogin, Some(error));
        }
        Err(error) => error.into_response(),
    };
    response = match (response.extensions().get::<Interrupted>().copied(), form) {
        (Some(why), Some(form)) => hold(&address, &headers, form, why, None),
        (Some(Interrupted::ByLogin), None) => {
            let next: String = form_urlencoded::byte_serialize(address.as_bytes()).collect();
            Redirect::to(&if address == "/" { "/login".into() } else { format!("/login?next={next}") }).into_response()
        }
        _ => response,
    };
    let shown = method == Method::GET && response.status().is_success() && cookies.get(NOTICE_COOKIE).is_some();
    let cleared = shown.then(|| format!("{NOTICE_COOKIE}=; Path=/; Max-Age=0"));
    for cookie in new_cookie.into_iter().chain(cleared).filter_map(|cookie| HeaderValue::try_from(cookie).ok()) {
        response.headers_mut().append(header::SET_COOKIE, cookie);
    }
    response
}

async fn read_form(method: &Method, headers: &HeaderMap, body: Body) -> Result<(Option<Fields>, Body), StatusCode> {
    let kind = headers.get(header::CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    if method != Method::POST || !kind.starts_with(b"application/x-www-form-urlencoded") {
        return Ok((None, body));
    }
    let bytes: Bytes = axum::body::to_bytes(body, LARGEST_FORM).await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    Ok((Some(Fields::decode(&bytes)), Body::from(bytes)))
}

async fn find_login(app: &App, token: Option<&str>, resumed: Option<&Fields>) -> Result<Option<AnyLogin>> {
    if let Some(form) = resumed {
        let (account, token) = logins::log_in(&app.rater_db, form.get("username"), form.get("password")).await?;
        return Ok(Some(AnyLogin { holder: Holder::Account(account), token }));
    }
    let Some(token) = token else { return Ok(None) };
    Ok(logins::holder_of(&app.rater_db, token).await?.map(|holder| AnyLogin { holder, token: token.to_owned() }))
}

/// A page that carries the form's fields and sends them again. No password is carried.
fn hold(action: &str, request: &HeaderMap, form: Fields, why: Interrupted, error: Option<Error>) -> Response {
    let language = language::of(request);
    let carried = |name: &str| !name.contains("password") && name != "username" && name != RESUME;
    let page = HeldPage {
        frame: Frame { language, error: error.map(|error| error.say(language)), ..Frame::default() },
        // A path that starts with two slashes would send the form to another host.
        action: local_path(action),
        needs_login: why == Interrupted::ByLogin,
        fields: form.0.into_iter().filter(|(name, _)| carried(name)).collect(),
    };
    (if page.needs_login { StatusCode::UNAUTHORIZED } else { StatusCode::SERVICE_UNAVAILABLE }, page).into_response()
}

/// The path if it stays on this server, and otherwise the home page.
pub fn local_path(path: &str) -> &str {
    let plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

/// Ends a POST that has logged someone in.
pub fn enter(app: &App, request: &HeaderMap, token: &str, path: &str) -> Response {
    ([(header::SET_COOKIE, login_cookie(app, request, Some(token)))], Redirect::to(path)).into_response()
}

/// Sets the login, or clears it. The cookie is `Secure` whenever the browser uses HTTPS.
pub fn login_cookie(app: &App, request: &HeaderMap, token: Option<&str>) -> String {
    let origin = request.get(header::ORIGIN).and_then(|origin| origin.to_str().ok());
    let https = [app.public_url.as_deref(), origin].into_iter().flatten().any(|url| url.starts_with("https:"));
    let seconds = if token.is_some() { logins::LONGEST_DAYS * 86_400 } else { 0 };
    let secure = if https { "; Secure" } else { "" };
    format!("{LOGIN_COOKIE}={}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", token.unwrap_or_default())
}
