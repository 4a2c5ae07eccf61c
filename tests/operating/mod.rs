//! Running the service: backups, upgrades, logs, limits and proxies.

mod backup;
mod limits;
mod logs;
mod nginx;
mod pgbouncer;
mod proxy;
mod stored;
mod upgrade;

use std::process::{Child, Command};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::support::{App, HIDDEN, PASSWORD, RATE, dialogue};

/// What `COPY`, SQL and HTML each treat specially.
const AWKWARD: &str = "tab\t, \\N, \\. and 'é' 好\n\\.\n<a href=\"/x\">";

/// A server with settings of its own, whose log is kept.
struct Server {
    /// Where it listens, whatever its public address.
    url: String,
    metrics_url: String,
    log: NamedTempFile,
    process: Child,
}

impl Server {
    fn start(database_url: &str, settings: &[(&str, &str)]) -> Self {
        let (mut command, log) = (Command::new(env!("CARGO_BIN_EXE_blindpair")), NamedTempFile::new().unwrap());
        command.args(["serve", "--metrics-listen", "127.0.0.1:0"]).env("DATABASE_URL", database_url);
        command.env_remove("BLINDPAIR_LOG").envs(settings.iter().copied()).stderr(log.reopen().unwrap());
        let (process, public_url, printed) = App::launch(&mut command);
        let after = |words: &str| printed.lines().find_map(|line| line.strip_prefix(words)).map(String::from);
        let (url, metrics_url) = (after("Listening at ").unwrap_or(public_url), after("Metrics are at ").unwrap());
        Self { url, metrics_url, log, process }
    }

    /// Stops it as a supervisor would, and returns its log.
    fn stop(mut self) -> Vec<Value> {
        let id = nix::unistd::Pid::from_raw(self.process.id().try_into().unwrap());
        nix::sys::signal::kill(id, nix::sys::signal::SIGTERM).unwrap();
        assert!(self.process.wait().unwrap().success());
        let log = std::fs::read_to_string(self.log.path()).unwrap();
        log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// An open study with work left, and with ratings, a skip, a lease, an erasure, verdicts, an export and a token.
async fn lived_in() -> App {
    let app = App::with_draft("ratings_per_item = 4\nsynthetic = true").await;
    app.import_items((0..8).map(|n| {
        let mut dialogue = dialogue(n);
        dialogue["turns"][0]["text"] = format!("{AWKWARD} {n}").into();
        dialogue
    }));
    let labels = |by: &str, name: &str, period: usize| {
        let rows = (0..8).map(|n| format!("{HIDDEN}-i{n},{name},{}\n", ["a", "b"][n / period % 2]));
        format!("item,{by},overall\n{}", rows.collect::<String>())
    };
    app.file("ratings.csv", labels("rater", "imported", 2));
    app.file("verdicts.csv", labels("judge", "judge-x", 3));
    app.run("import ratings pilot ratings.csv --consent-basis Synthetic");
    app.run("import verdicts pilot verdicts.csv");
    app.run("study open pilot");
    app.rater("r1").await.0.rate_all().await;
    let (second, first_item) = app.rater("r2").await;
    second.rate_because(&second.skip(&first_item).await, AWKWARD).await.at_step("item");
    let (third, first_item) = app.rater("r3").await;
    third.rate(&first_item).await;
    app.export("analysis");
    app.run("study withdraw pilot r3 --data erase");
    app.run("user add root --role admin --password-stdin");
    app.run("token create root --label nightly");
    app
}

/// What [`lived_in`] left can be carried on with: old passwords work, and new rows get new ids.
async fn work_goes_on(app: &App) {
    let before = app.count("counted_rating").await;
    let returning = app.nobody();
    returning.log_in("r2", PASSWORD).await.expect(200);
    returning.get(RATE).await.at_step("item");
    assert_eq!(returning.rate_all().await.len(), 6);
    assert_eq!(app.rater("newcomer").await.0.rate_all().await.len(), 8);
    assert_eq!(app.count("counted_rating").await, before + 14);
    assert!(app.export("analysis").contains_key("ratings.csv"));
}
