//! An installation with a Postgres cluster of its own, so that both can be killed.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use blindpair::testing::Cluster;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use super::relay::Relay;
use crate::support::{App, Client, PASSWORD, dialogue};

/// Only so that a broken product fails its test and does not hang it.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// Postgres does not start while this is in its settings.
const UNSTARTABLE: &str = "no_such_setting = on\n";

pub async fn until(what: &str, mut done: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !done().await {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

pub struct Paused(Vec<Pid>);

impl Drop for Paused {
    fn drop(&mut self) {
        for &pid in &self.0 {
            kill(pid, Signal::SIGCONT).ok();
        }
    }
}

pub struct Rig {
    pub relay: Relay,
    server: Option<Child>,
    folder: TempDir,
    pgdata: PathBuf,
    cluster: Cluster,
}

impl Rig {
    /// With the study `pilot` open on this many items, and a server running.
    pub async fn with_pilot(items: usize, ratings_per_item: usize) -> Self {
        let head = "slug = 'pilot'\ntitle = 'Pilot'\npreset = 'heart'\nconsent.text = 'Your answers are stored.'";
        let pilot = format!("{head}\nratings_per_item = {ratings_per_item}\n");
        Self::with(items, pilot, &["study create pilot.toml", "import items pilot items.jsonl"]).await
    }

    /// The same, where `pilot` is the writing study of another.
    pub async fn with_writing(dialogues: usize, replies_per_dialogue: usize) -> Self {
        let head = "slug = 'pilot'\ntitle = 'Pilot'\nconsent.text = 'Your replies are stored.'\nwriting.for = 'rated'";
        let pilot = format!("{head}\nwriting.replies_per_dialogue = {replies_per_dialogue}\n");
        Self::with(
            dialogues,
            pilot,
            &["study create rated.toml", "import items rated items.jsonl", "study create pilot.toml"],
        )
        .await
    }

    async fn with(items: usize, pilot: String, set_up: &[&str]) -> Self {
        let (cluster, folder) = (Cluster::throwaway().unwrap(), TempDir::new().unwrap());
        let mut rig = Self { relay: Relay::start().await, server: None, folder, pgdata: PathBuf::new(), cluster };
        rig.pgdata = rig.texts("show data_directory").await.concat().into();
        rig.file("pilot.toml", pilot);
        rig.file("rated.toml", "slug = 'rated'\ntitle = 'Rated'\npreset = 'heart'".into());
        rig.items_file(0..items);
        for line in set_up.iter().chain(&["study open pilot"]) {
            rig.run(line);
        }
        rig.start_server();
        rig
    }

    pub fn file(&self, name: &str, content: String) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    pub fn items_file(&self, items: Range<usize>) {
        self.file("items.jsonl", items.map(|n| format!("{}\n", dialogue(n))).collect());
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blindpair"));
        command.args(line.split(' ')).current_dir(self.folder.path()).env("BLINDPAIR_LOG", "off");
        command.env("DATABASE_URL", self.cluster.url("blindpair")).env_remove("BLINDPAIR_PUBLIC_URL");
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) {
        let mut command = self.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        writeln!(child.stdin.take().unwrap(), "{PASSWORD}").ok();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "`{line}` failed: {}", String::from_utf8_lossy(&output.stderr));
    }

    /// A new rater, who has consented and holds an item.
    pub async fn rater(&self, name: &str) -> Client {
        self.run(&format!("user add {name} --role rater --password-stdin"));
        self.run(&format!("study enrol pilot {name}"));
        let client = Client::new(&self.relay.url);
        client.log_in(name, PASSWORD).await.expect(200);
        client.begin(&["take_part"]).await;
        client
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect_with(&self.cluster.connect_options()).await.unwrap()
    }

    pub async fn texts(&self, query: &str) -> Vec<String> {
        sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&mut self.connect().await).await.unwrap()
    }

    pub async fn count(&self, from: &str) -> usize {
        self.texts(&format!("select count(*)::text from {from}")).await.concat().parse().unwrap()
    }

    /// A checksum of each table that an import fills.
    pub async fn contents(&self) -> Vec<String> {
        let mut sums = Vec::new();
        for table in "study dialogue reply item slots participant consent rating verdict audit_event".split(' ') {
            let sum =
                format!("select concat('{table} ', md5(string_agg(t::text, '' order by t::text))) from {table} t");
            sums.extend(self.texts(&sum).await);
        }
        sums
    }

    pub fn start_server(&mut self) {
        let (server, url, _) = App::launch(&mut self.command("serve"));
        self.relay.point_at(&url);
        self.server = Some(server);
    }

    pub fn stop_server(&mut self, signal: Signal) -> ExitStatus {
        let mut server = self.server.take().unwrap();
        self.relay.forget_server();
        kill(Pid::from_raw(server.id() as i32), signal).unwrap();
        server.wait().unwrap()
    }

    /// Kills every process of the cluster, and waits for its watchdog to bring it back.
    pub async fn kill_postgres(&self) {
        self.crash_postgres().await;
        self.await_postgres().await;
    }

    pub async fn keep_postgres_down(&self) {
        let settings = self.pgdata.join("postgresql.conf");
        std::fs::write(&settings, std::fs::read_to_string(&settings).unwrap() + UNSTARTABLE).unwrap();
        self.crash_postgres().await;
    }

    pub async fn let_postgres_start(&self) {
        let settings = self.pgdata.join("postgresql.conf");
        std::fs::write(&settings, std::fs::read_to_string(&settings).unwrap().replace(UNSTARTABLE, "")).unwrap();
        self.await_postgres().await;
    }

    /// Stops every process of the cluster where it is, until the result is dropped.
    pub async fn pause_postgres(&self) -> Paused {
        Paused(self.signal_postgres(Signal::SIGSTOP).await)
    }

    async fn crash_postgres(&self) {
        self.signal_postgres(Signal::SIGKILL).await;
    }

    async fn signal_postgres(&self, signal: Signal) -> Vec<Pid> {
        let postmaster = std::fs::read_to_string(self.pgdata.join("postmaster.pid")).unwrap();
        let children = self.texts("select pid::text from pg_stat_activity where pid <> pg_backend_pid()").await;
        let pids = postmaster.lines().take(1).chain(children.iter().map(String::as_str));
        // A child may have ended by itself since it was listed.
        pids.map(|pid| Pid::from_raw(pid.parse().unwrap())).filter(|&pid| kill(pid, signal).is_ok()).collect()
    }

    async fn await_postgres(&self) {
        let options = self.cluster.connect_options();
        until("Postgres to start", async || {
            tokio::time::sleep(Duration::from_millis(50)).await;
            PgConnection::connect_with(&options).await.is_ok()
        })
        .await;
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if self.server.is_some() {
            self.stop_server(Signal::SIGKILL);
        }
    }
}
