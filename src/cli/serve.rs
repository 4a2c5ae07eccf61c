//! `blindpair serve` and `blindpair demo`.

use std::net::SocketAddr;

use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::{models, open_database, say};
use crate::accounts::setup;
use crate::base::config::Config;
use crate::base::error::{Error, Result, invalid};
use crate::db::Database;
use crate::demo;
use crate::jobs::{Worker, housekeeping};
use crate::models::{Endpoints, Model};
use crate::web::{self, Listeners};

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Serve Prometheus metrics at /metrics on this address. They have no password, so keep it private
    #[arg(long, env = "BLINDPAIR_METRICS_LISTEN", value_name = "ADDRESS")]
    metrics_listen: Option<SocketAddr>,
}

pub async fn serve(config: &Config, args: Args) -> Result<()> {
    let endpoints = listed_endpoints(config)?;
    let (listeners, url) = listen(config, &args).await?;
    let database = open_database(config).await?;
    if let Some(token) = setup::offer(&database.pool).await? {
        say(format_args!(
            "There is no admin yet. Create one with this link, which works once:\n\n  {url}/setup/{token}\n"
        ))?;
    }
    serve_until_stopped(listeners, &url, &database, config, endpoints).await
}

pub async fn demo(config: &Config, args: Args) -> Result<()> {
    if !args.listen.ip().is_loopback() {
        invalid!("The demo listens on loopback only. Use an address such as 127.0.0.1:8080, or `blindpair serve`.");
    }
    let config =
        Config { database_url: None, data_dir: config.data_dir.join("demo"), public_url: None, ..config.clone() };
    let mut endpoints = listed_endpoints(&config)?;
    let (mut listeners, url) = listen(&config, &args).await?;
    let (stand_in, stand_in_url) = bind(SocketAddr::new(args.listen.ip(), 0), "--listen").await?;
    listeners.stand_in = Some(stand_in);
    endpoints.extend(demo::stand_in::endpoint(&stand_in_url)?);
    let database = open_database(&config).await?;
    let logins = demo::prepare(&database.pool).await?;
    say(format_args!("Everything in the demo is synthetic. Its data are in {}.\n", config.data_dir.display()))?;
    say("  Name          Password (new at each start)")?;
    for demo::Credentials { name, password } in logins {
        say(format_args!("  {name:<13} {password}"))?;
    }
    say("")?;
    serve_until_stopped(listeners, &url, &database, &config, endpoints).await
}

/// The entries of the file that `BLINDPAIR_MODELS` names. One that lacks its key is kept, and the Models page says so.
fn listed_endpoints(config: &Config) -> Result<Vec<Model>> {
    let Some(path) = &config.models_file else { return Ok(Vec::new()) };
    let entries = models::read_file(path).map_err(|error| Error::Invalid(format!("BLINDPAIR_MODELS: {error}")))?;
    for error in entries.iter().filter_map(|entry| entry.key().err()) {
        tracing::warn!("BLINDPAIR_MODELS: {error}");
    }
    if entries.iter().any(|entry| entry.seeker.is_some()) {
        tracing::warn!(
            "BLINDPAIR_MODELS: `[seeker]` is for commands. To choose it on a page, list it under `[[models]]`."
        );
    }
    Ok(entries)
}

/// Serves, and does the jobs and the housekeeping, until Ctrl-C or SIGTERM.
async fn serve_until_stopped(
    listeners: Listeners,
    url: &str,
    database: &Database,
    config: &Config,
    endpoints: Vec<Model>,
) -> Result<()> {
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::internal)?;
    let mut terminate = signal(SignalKind::terminate()).map_err(Error::internal)?;
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    };
    say(format_args!("blindpair is running at {url}"))?;
    let worker = Worker::start(&database.pool, Endpoints::new(endpoints));
    let served = tokio::select! {
        served = web::serve(listeners, database, config, worker.jobs.clone(), stop) => served,
        never = housekeeping::run(&database.pool) => match never {},
    };
    worker.stop().await;
    served
}

async fn listen(config: &Config, args: &Args) -> Result<(Listeners, String)> {
    let (pages, url) = bind(args.listen, "--listen").await?;
    let mut listeners = Listeners { pages, metrics: None, stand_in: None };
    if let Some(address) = args.metrics_listen {
        let (listener, url) = bind(address, "--metrics-listen").await?;
        say(format_args!("Metrics are at {url}/metrics"))?;
        listeners.metrics = Some(listener);
    }
    if config.public_url.is_some() {
        say(format_args!("Listening at {url}"))?;
    }
    Ok((listeners, config.public_url.as_ref().map_or(url, ToString::to_string)))
}

async fn bind(address: SocketAddr, flag: &str) -> Result<(TcpListener, String)> {
    let refused =
        |error| Error::Invalid(format!("Cannot listen on {address}: {error}. Choose another address with {flag}."));
    let listener = TcpListener::bind(address).await.map_err(refused)?;
    let bound = listener.local_addr().map_err(refused)?;
    let host = if bound.ip().is_unspecified() { format!("localhost:{}", bound.port()) } else { bound.to_string() };
    Ok((listener, format!("http://{host}")))
}
