//! A running server with a database of its own, in the test process's throwaway cluster.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use blindpair::testing::Cluster;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool};
use tempfile::TempDir;

use super::Client;

pub const PASSWORD: &str = "quiet-meadow-lantern-7";

/// Its `blindpair` database is migrated once, and is the template of every test's.
static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let cluster = Cluster::throwaway().unwrap();
    let migrated = command(&cluster.url("blindpair")).args(["study", "list"]).output().unwrap();
    assert!(migrated.status.success(), "{}", String::from_utf8_lossy(&migrated.stderr));
    cluster
});

fn command(database_url: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_blindpair"));
    command.env("DATABASE_URL", database_url).env("BLINDPAIR_LOG", "warn");
    command.env_remove("BLINDPAIR_PUBLIC_URL").env_remove("BLINDPAIR_MODELS");
    command
}

pub struct App {
    pub url: String,
    pub db: PgPool,
    /// What the server printed before it was ready.
    pub printed: String,
    pub folder: TempDir,
    pub database_url: String,
    server: Child,
}

impl App {
    pub async fn start() -> Self {
        Self::on(Self::new_database("blindpair").await)
    }

    /// The URL of a copy of `template`. One of `template0` is empty.
    pub async fn new_database(template: &str) -> String {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let mut admin = PgConnection::connect(&CLUSTER.url("postgres")).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("create database {name} template {template}")))
            .execute(&mut admin)
            .await
            .unwrap();
        CLUSTER.url(&name)
    }

    pub fn on(database_url: String) -> Self {
        let mut serve = command(&database_url);
        let (server, url, printed) = Self::launch(serve.arg("serve"));
        let db = PgPool::connect_lazy(&database_url).unwrap();
        Self { url, db, printed, folder: TempDir::new().unwrap(), database_url, server }
    }

    /// Runs `serve` or `demo` on a free port, and returns it with its address and what it printed.
    pub fn launch(command: &mut Command) -> (Child, String, String) {
        Self::launch_at(command, "127.0.0.1:0")
    }

    fn launch_at(command: &mut Command, address: &str) -> (Child, String, String) {
        let mut server = command.args(["--listen", address]).stdout(Stdio::piped()).spawn().unwrap();
        let mut printed = String::new();
        for line in BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap) {
            if let Some(url) = line.strip_prefix("blindpair is running at ") {
                return (server, url.to_owned(), printed);
            }
            printed += &(line + "\n");
        }
        panic!("the server ended with {:?} after printing: {printed}", server.wait());
    }

    /// Replaces the server by one at another address, which has these entries as its endpoints.
    pub fn with_endpoints(mut self, entries: impl AsRef<[u8]>) -> Self {
        self.file("endpoints.toml", entries);
        self.kill();
        (self.server, self.url, self.printed) = Self::launch(&mut self.serving_endpoints());
        self
    }

    /// A further server with the same database and endpoints.
    pub fn twin(&self) -> Self {
        let (server, url, printed) = Self::launch(&mut self.serving_endpoints());
        let (db, database_url) = (self.db.clone(), self.database_url.clone());
        Self { url, db, printed, folder: TempDir::new().unwrap(), database_url, server }
    }

    /// Starts a server with endpoints again, at its old address.
    pub fn revive(&mut self) {
        self.server = Self::launch_at(&mut self.serving_endpoints(), self.url.trim_start_matches("http://")).0;
    }

    fn serving_endpoints(&self) -> Command {
        let mut command = self.command();
        command.arg("serve").env("BLINDPAIR_MODELS", "endpoints.toml");
        command
    }

    pub fn kill(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }

    /// Asks the server to stop, and waits until it has.
    pub fn terminate(&mut self) {
        kill(Pid::from_raw(self.server.id().cast_signed()), Signal::SIGTERM).unwrap();
        assert!(self.server.wait().unwrap().success());
    }

    /// The binary, pointed at this installation, with the test's folder as its working folder.
    pub fn command(&self) -> Command {
        let mut command = command(&self.database_url);
        command.current_dir(self.folder.path());
        command
    }

    /// Runs a command line, split at spaces, with the usual password on standard input.
    pub fn output(&self, line: &str) -> Output {
        let mut command = self.command();
        command.args(line.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that does not read its input may have ended already.
        writeln!(child.stdin.take().unwrap(), "{PASSWORD}").ok();
        child.wait_with_output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Checks that a command fails, and that its message holds this text.
    #[track_caller]
    pub fn refuses(&self, line: &str, expected: &str) {
        let output = self.output(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && said.contains(expected),
            "`{line}` should fail with {expected:?}, but said: {said}"
        );
    }

    /// Writes a file that commands can then name.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    pub async fn sql(&self, statement: &str) {
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&self.db).await.unwrap();
    }

    /// The number of rows that `select … from` this gives.
    pub async fn count(&self, from: &str) -> i64 {
        sqlx::query_scalar(AssertSqlSafe(format!("select count(*) from {from}"))).fetch_one(&self.db).await.unwrap()
    }

    /// Waits until `select … from` this gives so many rows.
    pub async fn until_count(&self, from: &str, wanted: impl Fn(i64) -> bool) {
        let start = std::time::Instant::now();
        while !wanted(self.count(from).await) {
            assert!(start.elapsed().as_secs() < 120, "gave up waiting for {from}");
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    }

    /// Waits until so many sessions wait for a lock at once.
    pub async fn until_waiting(&self, sessions: i64) {
        let waiting = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
        self.until_count(waiting, |count| count >= sessions).await;
    }

    /// A transaction that has run these statements, and holds their locks.
    pub async fn holding(&self, statements: &'static str) -> sqlx::PgTransaction<'static> {
        let mut held = self.db.begin().await.unwrap();
        sqlx::raw_sql(statements).execute(&mut *held).await.unwrap();
        held
    }

    /// The tables in which some row holds this text.
    pub async fn tables_holding(&self, text: &str) -> Vec<String> {
        let tables = sqlx::query_scalar::<_, String>(
            "select tablename::text from pg_tables where schemaname = 'public' order by 1",
        );
        let mut holding = Vec::new();
        for table in tables.fetch_all(&self.db).await.unwrap() {
            if self.count(&format!("{table} t where strpos(t::text, '{text}') > 0")).await > 0 {
                holding.push(table);
            }
        }
        holding
    }

    pub fn nobody(&self) -> Client {
        Client::new(&self.url)
    }

    /// A new account, logged in.
    pub async fn user(&self, name: &str, role: &str) -> Client {
        self.run(&format!("user add {name} --role {role} --password-stdin"));
        let client = self.nobody();
        client.log_in(name, PASSWORD).await.expect(200);
        client
    }
}

impl Drop for App {
    fn drop(&mut self) {
        self.kill();
    }
}
