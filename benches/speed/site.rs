//! An installation to measure: a database, the commands on it, and a server.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use blindpair::testing::Cluster;
use futures_util::{StreamExt, stream};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use crate::rater::Rater;

pub const PASSWORD: &str = "quiet-meadow-lantern-7";

pub struct Postgres {
    url: String,
    databases: RefCell<Vec<String>>,
    _cluster: Option<Cluster>,
}

pub async fn sql(url: &str, statements: &str) {
    let mut conn = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut conn).await.unwrap();
    conn.close().await.unwrap();
}

impl Postgres {
    pub async fn open(url: Option<String>) -> Self {
        let cluster = url.is_none().then(|| Cluster::throwaway().unwrap());
        let url = url.or(cluster.as_ref().map(|cluster| cluster.url("postgres"))).unwrap();
        let durable = sqlx::query_scalar(
            "select current_setting('fsync') = 'on' and current_setting('synchronous_commit') <> 'off'",
        );
        let durable: bool = durable.fetch_one(&mut PgConnection::connect(&url).await.unwrap()).await.unwrap();
        assert!(durable, "Postgres does not wait for the disk. Turn on fsync and synchronous_commit.");
        Self { url, databases: RefCell::default(), _cluster: cluster }
    }

    /// The URL of a new, empty database.
    pub async fn database(&self) -> String {
        let name = format!("blindpair_bench_{}", uuid::Uuid::new_v4().simple());
        sql(&self.url, &format!("create database {name}")).await;
        let mut url = reqwest::Url::parse(&self.url).unwrap();
        url.set_path(&name);
        self.databases.borrow_mut().push(name);
        url.into()
    }

    pub async fn drop_databases(&self) {
        for name in self.databases.take() {
            sql(&self.url, &format!("drop database {name} with (force)")).await;
        }
    }
}

/// Its one study is called `bench`.
pub struct Site {
    database_url: String,
    folder: TempDir,
}

/// What a command took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Site {
    /// A HEART study in draft, with these further settings.
    pub async fn new(postgres: &Postgres, settings: &str) -> Self {
        let site = Self { database_url: postgres.database().await, folder: TempDir::new().unwrap() };
        let head = "slug = 'bench'\ntitle = 'Benchmark'\npreset = 'heart'\nconsent.text = 'Your answers are stored.'";
        std::fs::write(site.path("study.toml"), format!("{head}\n{settings}\n")).unwrap();
        site.run("study create study.toml").await;
        site
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub async fn sql(&self, statements: &str) {
        sql(&self.database_url, statements).await;
    }

    /// Does now what Postgres would do in the minutes after an import, so that it is not timed.
    pub async fn rest(&self) {
        self.sql("vacuum analyze").await;
        self.sql("checkpoint").await;
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blindpair"));
        command.args(line.split(' ')).current_dir(self.folder.path());
        command.env("DATABASE_URL", &self.database_url).env_remove("BLINDPAIR_PUBLIC_URL");
        command
    }

    /// Runs a command line, split at spaces, from its start to its exit.
    pub async fn run(&self, line: &str) -> Cost {
        self.run_to_end(line, true).await
    }

    /// The same for a command that must fail.
    pub async fn refuse(&self, line: &str) -> Cost {
        self.run_to_end(line, false).await
    }

    async fn run_to_end(&self, line: &str, succeeds: bool) -> Cost {
        let errors = tempfile::NamedTempFile::new().unwrap();
        let mut command = self.command(line);
        let start = Instant::now();
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(errors.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        writeln!(child.stdin.take().unwrap(), "{PASSWORD}").ok();
        let mut megabytes = 0.0;
        let status = loop {
            megabytes = memory(&child, "VmHWM:").unwrap_or(megabytes);
            match child.try_wait().unwrap() {
                Some(status) => break status,
                None => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        };
        assert_eq!(status.success(), succeeds, "`{line}`: {}", std::fs::read_to_string(errors).unwrap());
        Cost { seconds: start.elapsed().as_secs_f64(), megabytes }
    }

    /// Opens the study to this many new accounts, from `rater-0` on.
    pub async fn enrol(&self, raters: usize) {
        self.run("user add rater-0 --role rater --password-stdin").await;
        self.sql(&format!(
            "insert into account (name, role, password_hash)
             select 'rater-' || n, role, password_hash from account, generate_series(1, {raters} - 1) n
             where name = 'rater-0'"
        ))
        .await;
        let names: Vec<String> = (0..raters).map(|n| format!("rater-{n}")).collect();
        self.run(&format!("study enrol bench {}", names.join(" "))).await;
        self.run("study open bench").await;
    }

    pub fn serve(&self) -> Server {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        let log = tempfile::tempfile().unwrap();
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        let url = lines.find_map(|line| Some(line.strip_prefix("blindpair is running at ")?.to_owned()));
        Server { process, url: url.expect("the server did not start") }
    }
}

pub struct Server {
    process: Child,
    pub url: String,
}

impl Server {
    /// The first of the enrolled raters, logged in and past the instructions, where they have ticked `topics`.
    pub async fn raters(&self, count: usize, topics: impl Fn(usize) -> &'static [&'static str]) -> Vec<Rater> {
        let topics = &topics;
        let ready = stream::iter(0..count).map(|n| async move {
            let rater = Rater::log_in(&self.url, &format!("rater-{n}")).await;
            rater.begin(topics(n)).await;
            rater
        });
        ready.buffered(4).collect().await
    }

    pub fn megabytes(&self) -> f64 {
        memory(&self.process, "VmRSS:").expect("memory is read from Linux's /proc")
    }

    pub fn peak_megabytes(&self) -> f64 {
        memory(&self.process, "VmHWM:").expect("memory is read from Linux's /proc")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn memory(process: &Child, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let kibibytes: f64 = status.split_once(field)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
