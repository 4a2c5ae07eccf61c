//! Accepts connections, cuts off the ones that stall, and drains the rest when told to stop.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;

use super::proxy::Proxy;

const DRAIN_FOR: Duration = Duration::from_secs(10);
/// A connection's read buffer, which a request's line and headers must fit in.
const BUFFER_BYTES: usize = 64 << 10;
const OPEN_FILES: u64 = 65_536;

pub async fn serve(sites: Vec<(TcpListener, Proxy)>, timeout: Duration, stop: impl Future<Output = ()>) {
    allow_many_connections();
    let open = GracefulShutdown::new();
    let accepting = sites.into_iter().map(|(listener, proxy)| accept(listener, proxy, timeout, &open));
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "serving");
    tokio::select! {
        _ = futures_util::future::join_all(accepting) => {}
        () = stop => {}
    }
    tracing::info!("stopping, once the requests under way are answered");
    if tokio::time::timeout(DRAIN_FOR, open.shutdown()).await.is_err() {
        tracing::warn!("some requests had not finished after {DRAIN_FOR:?}, and were cut off");
    }
}

async fn accept(mut listener: TcpListener, proxy: Proxy, timeout: Duration, open: &GracefulShutdown) -> Infallible {
    let mut http = http1::Builder::new();
    // The clock for the headers also runs on a connection that is idle.
    http.timer(TokioTimer::new()).header_read_timeout(timeout).max_buf_size(BUFFER_BYTES);
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        // This fails only on a connection that is gone already.
        stream.set_nodelay(true).ok();
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(timeout));
        let trusted = proxy.trusts(peer.ip());
        let proxy = proxy.clone();
        let service = service_fn(move |request: hyper::Request<_>| proxy.clone().pass(request.map(Body::new), trusted));
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service)));
    }
}

/// Raises the limit on open files. Each connection is one, and the usual 1,024 is less than a large panel needs.
fn allow_many_connections() {
    let raise = |(soft, hard): (u64, u64)| setrlimit(Resource::RLIMIT_NOFILE, hard.min(OPEN_FILES).max(soft), hard);
    if let Err(error) = getrlimit(Resource::RLIMIT_NOFILE).and_then(raise) {
        tracing::warn!("the limit on open files could not be raised: {error}");
    }
}
