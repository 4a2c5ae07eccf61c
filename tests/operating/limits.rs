//! Slow clients and oversized requests.

use std::time::Duration;

use reqwest::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use super::Server;
use crate::support::App;

/// Only ends a test that would otherwise hang.
const HANG: Duration = Duration::from_secs(60);

fn form_head(length: usize) -> String {
    format!(
        "POST /login HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\
         content-type: application/x-www-form-urlencoded\r\ncontent-length: {length}\r\n\r\n"
    )
}

/// Sends `start`, and then each of `pieces` after a pause. Returns what came back once the server has hung up.
async fn exchange(server: &Server, start: &str, pieces: impl Iterator<Item = &str>) -> String {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    let (mut reader, mut writer) = stream.split();
    let sending = async {
        writer.write_all(start.as_bytes()).await.ok();
        for piece in pieces {
            sleep(Duration::from_millis(100)).await;
            writer.write_all(piece.as_bytes()).await.ok();
        }
        std::future::pending::<()>().await;
    };
    let mut answer = Vec::new();
    tokio::select! {
        () = sending => {}
        ended = timeout(HANG, reader.read_to_end(&mut answer)) => assert!(ended.is_ok(), "not cut off: {start:.60}"),
    }
    String::from_utf8_lossy(&answer).into_owned()
}

#[tokio::test]
async fn a_client_that_stalls_or_trickles_is_cut_off_and_a_steady_one_is_not() {
    let app = App::start().await;
    let server = Server::start(&app.database_url, &[("BLINDPAIR_CLIENT_TIMEOUT", "3")]);
    let (nothing, trickle, piece) = (std::iter::empty, || std::iter::repeat("x"), "x".repeat(1000));
    let form = form_head(50_000);
    let (silent, idle, headers, stalled, trickled, steady) = tokio::join!(
        exchange(&server, "", nothing()),
        exchange(&server, "GET /livez HTTP/1.1\r\nhost: x\r\n\r\n", nothing()),
        exchange(&server, "GET /livez HTTP/1.1\r\nhost: ", trickle()),
        exchange(&server, &form, nothing()),
        exchange(&server, &form, trickle()),
        exchange(&server, &form, std::iter::repeat_n(&*piece, 50)),
    );
    assert_eq!((&*silent, &*headers), ("", ""));
    for (answer, status) in [(idle, 200), (stalled, 408), (trickled, 408), (steady, 422)] {
        assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{status}: {answer:.100}");
    }
}

#[tokio::test]
async fn a_client_that_never_reads_is_cut_off() {
    let app = App::start().await;
    let server = Server::start(&app.database_url, &[("BLINDPAIR_CLIENT_TIMEOUT", "1")]);
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
    let requests = "GET /static/style.css HTTP/1.1\r\nhost: x\r\n\r\n".repeat(100);
    let until_refused = async { while stream.write_all(requests.as_bytes()).await.is_ok() {} };
    timeout(HANG, until_refused).await.expect("the connection stayed open");
}

#[tokio::test]
async fn oversized_headers_and_bodies_are_refused() {
    let app = App::start().await;
    let server = Server::start(&app.database_url, &[]);
    let headers = format!("GET /livez HTTP/1.1\r\nhost: {}", "x".repeat(70_000));
    assert!(exchange(&server, &headers, std::iter::empty()).await.starts_with("HTTP/1.1 431"));
    // The answer does not wait for the gigabyte that was announced.
    let body = form_head(1 << 30) + &"x".repeat((2 << 20) + 1);
    assert!(exchange(&server, &body, std::iter::empty()).await.starts_with("HTTP/1.1 413"));

    let admin = app.user("root", "admin").await;
    let token = app.run("token create root --label t");
    let study = admin.request(Method::POST, "/api/v1/studies").bearer_auth(token.trim()).body(vec![0; (2 << 20) + 1]);
    assert!(admin.send(study).await.expect(413).body.starts_with(r#"{"error":"The body is too large"#));
}
