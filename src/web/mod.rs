//! The web service. Handlers are thin: the rules live in the feature modules.

mod account;
mod admin;
mod assets;
mod coordinator;
mod errors;
mod extract;
mod frame;
mod import;
mod language;
mod pools;
mod rater;
mod report;
mod routes;
mod session;

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware};
use sqlx::PgPool;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::csrf::CsrfLayer;

use crate::config::Config;
use crate::db::Database;
use crate::error::{Error, Result};
use routes::Routes;

const DRAIN_FOR: Duration = Duration::from_secs(10);

const SAFETY_HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
];

#[derive(Clone)]
struct App {
    /// For coordinators and admins, whose work can be slow.
    db: PgPool,
    /// For logins and raters.
    rater_db: PgPool,
    public_url: Option<std::sync::Arc<str>>,
}

impl App {
    /// The address of a page, for links that are saved or passed on.
    fn absolute(&self, request: &HeaderMap, path: &str) -> String {
        let host = request.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
        self.public_url.as_ref().map_or_else(|| format!("http://{host}{path}"), |url| format!("{url}{path}"))
    }
}

/// What every handler returns.
type Page = Result<Response>;

fn routes() -> Routes {
    [
        assets::routes(),
        account::routes(),
        language::routes(),
        pools::routes(),
        rater::routes(),
        coordinator::routes(),
        import::routes(),
        report::routes(),
        admin::routes(),
    ]
    .into_iter()
    .collect()
}

/// The method and path of every route.
pub fn route_table() -> Vec<(&'static str, &'static str)> {
    routes().table
}

fn router(app: App) -> Result<Router> {
    let mut csrf = CsrfLayer::new();
    if let Some(origin) = &app.public_url {
        csrf = csrf
            .add_trusted_origin(&**origin)
            .map_err(|error| Error::Invalid(format!("BLINDPAIR_PUBLIC_URL: {error}")))?;
    }
    Ok(routes()
        .router
        .fallback(async || crate::error::Refusal::NotFound.saying("no-such-page"))
        .layer(CatchPanicLayer::custom(|_| Error::internal("a handler panicked").into_response()))
        .layer(middleware::from_fn_with_state(app.clone(), session::identify))
        .layer(csrf)
        .layer(middleware::map_response(errors::dress_rejection))
        .layer(middleware::map_response(add_safety_headers))
        .with_state(app))
}

async fn add_safety_headers(mut response: Response) -> Response {
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Serves until SIGINT or SIGTERM, and then lets the requests under way finish.
pub async fn serve(listener: TcpListener, database: &Database, config: &Config) -> Result<()> {
    let app = App {
        db: database.pool.clone(),
        rater_db: database.rater_pool(),
        public_url: config.public_url.as_deref().map(Into::into),
    };
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    let (stop, stopping) = tokio::sync::oneshot::channel::<()>();
    let server =
        axum::serve(listener, router(app)?).with_graceful_shutdown(async { stopping.await.unwrap_or_default() });
    let deadline = async {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        drop(stop);
        tokio::time::sleep(DRAIN_FOR).await;
    };
    tokio::select! {
        served = server => served.map_err(Error::internal),
        () = deadline => Ok(()),
        never = crate::housekeeping::run(&database.pool) => match never {},
    }
}
