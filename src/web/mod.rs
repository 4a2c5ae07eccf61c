//! The web service. Handlers are thin: the rules live in the feature modules.

mod account;
mod admin;
mod api;
mod assets;
mod connections;
mod cookies;
mod coordinator;
mod errors;
mod extract;
mod frame;
mod health;
mod import;
mod interruptions;
mod language;
mod material;
mod metrics;
mod models;
mod notices;
mod observe;
mod pace;
mod pools;
mod proxy;
mod rater;
mod reasons;
mod report;
mod routes;
mod session;
mod stand_in;
mod sub_path;
mod tabs;
mod tokens;
mod waiting;

use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware};
use sqlx::PgPool;
use tokio::net::TcpListener;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::csrf::CsrfLayer;

use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::db::{Database, Pulse};
use crate::jobs::Jobs;
use metrics::Metrics;
use proxy::Proxy;
use routes::Routes;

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
    /// The pool for coordinators and admins, whose work can be slow.
    db: PgPool,
    /// The pool for logins and raters.
    rater_db: PgPool,
    pulse: Pulse,
    jobs: Jobs,
    public_url: Option<Arc<str>>,
}

impl App {
    /// The address of a page, for links that are saved or passed on.
    fn absolute(&self, request: &HeaderMap, path: &str) -> String {
        format!("{}{path}", self.public_url.as_deref().map_or_else(|| proxy::origin(request), String::from))
    }
}

/// What every handler returns.
type Page = Result<Response>;

fn routes() -> Routes {
    [
        assets::routes(),
        health::routes(),
        account::routes(),
        language::routes(),
        pools::routes(),
        tokens::routes(),
        rater::routes(),
        coordinator::routes(),
        import::routes(),
        material::routes(),
        models::routes(),
        report::routes(),
        reasons::routes(),
        admin::routes(),
    ]
    .into_iter()
    .collect()
}

/// The method and path of every route but the API's, which are in its OpenAPI document.
pub fn route_table() -> Vec<(&'static str, &'static str)> {
    routes().table
}

/// Every route with its layers, which a request meets in the order of their tuple.
fn router(app: App, config: &Config, metrics: Arc<Metrics>) -> Result<Router> {
    let mut csrf = CsrfLayer::new();
    if let Some(url) = &config.public_url {
        csrf = csrf
            .add_trusted_origin(&url.origin)
            .map_err(|error| Error::Invalid(format!("BLINDPAIR_PUBLIC_URL: {error}")))?;
    }
    let pace = middleware::from_fn_with_state(config.client_timeout, pace::limit);
    let pages =
        routes().router.fallback(async || crate::base::error::Refusal::NotFound.saying("no-such-page")).layer((
            middleware::map_response(errors::dress_rejection),
            pace.clone(),
            csrf,
            middleware::from_fn(notices::clear_once_shown),
            middleware::from_fn_with_state(app.clone(), interruptions::recover),
            CatchPanicLayer::custom(|_| Error::internal("a handler panicked").into_response()),
        ));
    // The API reads no cookie, so another site has nothing to forge a request with.
    let api = api::router().layer((
        middleware::map_response(api::dress_rejection),
        pace,
        middleware::from_fn_with_state(app.clone(), api::unless_silent),
    ));
    let every =
        (middleware::from_fn_with_state(metrics, observe::request), middleware::map_response(add_safety_headers));
    Ok(pages.merge(api).layer(every).with_state(app))
}

async fn add_safety_headers(mut response: Response) -> Response {
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub struct Listeners {
    pub pages: TcpListener,
    pub metrics: Option<TcpListener>,
    /// The demo's stand-in for a model.
    pub stand_in: Option<TcpListener>,
}

/// Serves until `stop` ends, and then lets the requests under way finish.
pub async fn serve(
    listeners: Listeners,
    database: &Database,
    config: &Config,
    jobs: Jobs,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let app = App {
        db: database.pool.clone(),
        rater_db: database.rater_pool(),
        pulse: database.pulse(),
        jobs,
        public_url: config.public_url.as_ref().map(|url| url.to_string().into()),
    };
    let metrics = Arc::new(Metrics::new([("staff", app.db.clone()), ("raters", app.rater_db.clone())]));
    let mut sites = vec![(listeners.pages, Proxy::new(router(app, config, metrics.clone())?, config))];
    sites.extend(listeners.metrics.map(|listener| (listener, Proxy::none(metrics.router()))));
    sites.extend(listeners.stand_in.map(|listener| (listener, Proxy::none(stand_in::router()))));
    connections::serve(sites, config.client_timeout, stop).await;
    Ok(())
}
