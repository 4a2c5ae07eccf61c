//! This server's figures for Prometheus. They have a listener of their own, so the public one cannot give them away.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::metrics::info::Info;
use prometheus_client::registry::Registry;
use sqlx::PgPool;

use super::Page;
use crate::base::error::Error;
use crate::base::logging;

const BUCKETS: [f64; 12] = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct Route {
    pub method: &'static str,
    pub route: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    status: u16,
    #[prometheus(flatten)]
    route: Route,
}

pub struct Metrics {
    requests: Family<Answered, Counter>,
    seconds: Family<Route, Histogram, fn() -> Histogram>,
    under_way: Gauge,
    pools: [(&'static str, PgPool); 2],
}

impl Metrics {
    pub fn new(pools: [(&'static str, PgPool); 2]) -> Self {
        let seconds = Family::<_, _, fn() -> Histogram>::new_with_constructor(|| Histogram::new(BUCKETS));
        Self { requests: Family::default(), seconds, under_way: Gauge::default(), pools }
    }

    pub fn begin(&self) {
        self.under_way.inc();
    }

    pub fn end(&self, route: Route, status: u16, took: Duration) {
        self.under_way.dec();
        self.seconds.get_or_create(&route).observe(took.as_secs_f64());
        self.requests.get_or_create(&Answered { status, route }).inc();
    }

    pub fn router(self: Arc<Self>) -> Router {
        Router::new().route("/metrics", get(scrape)).with_state(self)
    }

    fn registry(&self) -> Registry {
        let connections = Family::<[(&str, &str); 2], Gauge>::default();
        for (name, pool) in &self.pools {
            let open = i64::from(pool.size());
            let idle = pool.num_idle() as i64;
            let most = pool.options().get_max_connections().into();
            for (state, n) in [("busy", (open - idle).max(0)), ("idle", idle), ("most", most)] {
                connections.get_or_create(&[("pool", name), ("state", state)]).set(n);
            }
        }
        let mut all = Registry::with_prefix("blindpair");
        all.register("build", "The running program", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        all.register("http_requests", "Requests that have ended", self.requests.clone());
        all.register("http_request_duration_seconds", "Time until the answer began", self.seconds.clone());
        all.register("http_requests_in_flight", "Requests that wait for their answer", self.under_way.clone());
        all.register("db_connections", "Connections to Postgres, and the most that a pool opens", connections);
        let dropped = ConstCounter::new(logging::lines_dropped() as u64);
        all.register("log_lines_dropped", "Lines that the log's reader was too slow for", dropped);
        all
    }
}

async fn scrape(State(metrics): State<Arc<Metrics>>) -> Page {
    let mut body = String::new();
    text::encode(&mut body, &metrics.registry()).map_err(Error::internal)?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body).into_response())
}
