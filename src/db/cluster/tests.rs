use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use super::*;

/// A data folder that does not exist yet, with an awkward name.
struct Scratch {
    parent: TempDir,
    data: PathBuf,
}

impl Scratch {
    fn new() -> Self {
        let parent = tempfile::tempdir_in("/tmp").unwrap();
        fs::set_permissions(&parent, Permissions::from_mode(0o755)).unwrap();
        let data = parent.path().join("a user's data").join("é".repeat(60));
        Self { parent, data }
    }

    fn start(&self) -> Cluster {
        Cluster::start(&self.data).unwrap()
    }

    fn pid_file(&self) -> PathBuf {
        self.data.join("postgres/postmaster.pid")
    }

    fn postgres_pid(&self) -> String {
        let text = fs::read_to_string(self.pid_file()).unwrap();
        text.lines().next().unwrap().to_owned()
    }

    fn stop(&self, last_user: Cluster) {
        let socket_folder = last_user.attachment.socket_folder().to_owned();
        drop(last_user);
        wait_until("the cluster stops", || !socket_folder.exists());
    }
}

fn wait_until(what: &str, happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !happened() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(POLL);
    }
}

/// The first column of the first row, if there is one.
fn try_query(options: &PgConnectOptions, sql: &str) -> sqlx::Result<Option<String>> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(async {
        let mut connection = PgConnection::connect_with(options).await?;
        let query = sqlx::query_scalar(AssertSqlSafe(sql));
        query.fetch_optional(&mut connection).await
    })
}

fn query(cluster: &Cluster, sql: &str) -> String {
    let row = try_query(&cluster.connect_options(), sql);
    row.unwrap().unwrap_or_default()
}

fn signal(name: &str, pid: &str) -> bool {
    let mut kill = Command::new(account::SHELL);
    kill.args(["-c", &format!("kill -{name} {pid}")]);
    kill.output().unwrap().status.success()
}

#[test]
fn a_second_user_attaches_and_the_cluster_outlives_the_first() {
    let scratch = Scratch::new();
    let first = scratch.start();
    let pid = scratch.postgres_pid();
    let second = scratch.start();

    drop(first);
    thread::sleep(Duration::from_millis(2500));

    assert_eq!(query(&second, "SELECT current_database()::text"), DATABASE);
    assert_eq!(scratch.postgres_pid(), pid);
}

#[test]
fn the_cluster_stops_after_its_last_user_and_restarts_with_its_data() {
    let scratch = Scratch::new();
    let cluster = scratch.start();
    query(&cluster, "CREATE TABLE note AS SELECT 'kept 💬' AS body");
    let pid = scratch.postgres_pid();

    scratch.stop(cluster);

    assert!(!signal("0", &pid));
    assert!(!scratch.pid_file().exists(), "the shutdown was not clean");
    assert_eq!(query(&scratch.start(), "SELECT body FROM note"), "kept 💬");
}

#[test]
fn a_user_who_arrives_while_the_cluster_stops_gets_a_working_one() {
    let scratch = Scratch::new();
    let cluster = scratch.start();
    let socket_folder = cluster.attachment.socket_folder().to_owned();
    drop(cluster);
    wait_until("the cluster begins to stop", || socket_folder.join("closing").exists() || !socket_folder.exists());

    let cluster = scratch.start();

    assert_ne!(cluster.attachment.socket_folder(), socket_folder);
    assert_eq!(query(&cluster, "SELECT 'up'"), "up");
}

#[test]
fn users_who_start_at_once_share_one_cluster() {
    let scratch = Scratch::new();
    let clusters = thread::scope(|scope| {
        let starts = [(); 8].map(|()| scope.spawn(|| scratch.start()));
        starts.map(|start| start.join().unwrap())
    });

    for cluster in &clusters {
        assert_eq!(cluster.url(DATABASE), clusters[0].url(DATABASE));
        assert_eq!(query(cluster, "SELECT 'up'"), "up");
    }
}

#[test]
fn a_stale_pid_file_does_not_block_a_start_even_if_its_pid_is_taken() {
    let scratch = Scratch::new();
    let cluster = scratch.start();
    let old_pid = scratch.postgres_pid();
    let old_file = fs::read_to_string(scratch.pid_file()).unwrap();
    scratch.stop(cluster);
    let account = SystemAccount::for_new_data().unwrap();
    let mut sleep = account.command(Path::new("sleep"));
    let mut bystander = sleep.arg("60").spawn().unwrap();
    let stale = old_file.replacen(&old_pid, &bystander.id().to_string(), 1);
    fs::write(scratch.pid_file(), stale).unwrap();

    let started = Cluster::start(&scratch.data);

    let bystander_lived = bystander.try_wait().unwrap().is_none();
    bystander.kill().unwrap();
    bystander.wait().unwrap();
    assert_eq!(query(&started.unwrap(), "SELECT 'up'"), "up");
    assert!(bystander_lived);
}

#[test]
fn a_killed_postgres_comes_back_on_the_same_socket() {
    let scratch = Scratch::new();
    let cluster = scratch.start();
    query(&cluster, "CREATE TABLE note AS SELECT 'kept' AS body");

    assert!(signal("KILL", &scratch.postgres_pid()));

    wait_until("Postgres is back", || {
        cluster.attachment.postgres_exits() > 0
            && try_query(&cluster.connect_options(), "SELECT body FROM note").is_ok()
    });
}

#[test]
fn a_deleted_cluster_stops_and_leaves_its_replacement_alone() {
    let scratch = Scratch::new();
    let deleted = scratch.start();
    let pid = scratch.postgres_pid();
    fs::remove_dir_all(&scratch.data).unwrap();
    let replacement = scratch.start();

    scratch.stop(deleted);

    assert!(!signal("0", &pid));
    assert!(scratch.pid_file().exists());
    assert_eq!(query(&replacement, "SELECT 'up'"), "up");
}

#[test]
fn a_postgres_that_cannot_start_is_reported_in_its_own_words() {
    let scratch = Scratch::new();
    scratch.stop(scratch.start());
    let settings = scratch.data.join("postgres/postgresql.auto.conf");
    fs::write(settings, "no_such_setting = 1\n").unwrap();

    let error = Cluster::start(&scratch.data).unwrap_err().to_string();

    assert!(error.contains("no_such_setting"), "{error}");
}

#[test]
fn data_of_a_version_that_is_not_installed_is_refused() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.data.join("postgres")).unwrap();
    fs::write(scratch.data.join("postgres/PG_VERSION"), "99\n").unwrap();

    let error = Cluster::start(&scratch.data).unwrap_err().to_string();

    assert!(error.contains("Postgres 99"), "{error}");
}

#[test]
fn the_outermost_closed_folder_is_named_with_the_remedy() {
    let scratch = Scratch::new();
    fs::create_dir_all(&scratch.data).unwrap();
    // An ordinary user, or under root the account that Postgres would get. Mode 0o600 shuts out either.
    let account = SystemAccount::for_new_data().unwrap();
    let set_mode = |folder: &Path, mode| fs::set_permissions(folder, Permissions::from_mode(mode)).unwrap();
    let check = || account::check_reachable("postgres", &scratch.data, |folder| account.can_enter(folder));
    set_mode(&scratch.data, 0o755);
    set_mode(scratch.data.parent().unwrap(), 0o755);

    set_mode(scratch.parent.path(), 0o600);
    let while_closed = check();
    set_mode(scratch.parent.path(), 0o755);
    let once_open = check();

    let error = while_closed.unwrap_err().to_string();
    let remedy = format!("`chmod o+x {}`", scratch.parent.path().display());
    assert!(error.contains(&remedy), "{error}");
    assert!(once_open.is_ok(), "{once_open:?}");
}

#[test]
#[ignore = "needs root"]
fn under_root_a_folder_closed_to_postgres_is_named_with_the_remedy() {
    assert!(Uid::effective().is_root(), "only root runs Postgres as another account");
    let scratch = Scratch::new();
    fs::set_permissions(&scratch.parent, Permissions::from_mode(0o700)).unwrap();

    let error = Cluster::start(&scratch.data).unwrap_err().to_string();

    let closed = scratch.parent.path().canonicalize().unwrap();
    let remedy = format!("`chmod o+x {}`", closed.display());
    assert!(error.contains(&remedy), "{error}");
}

#[test]
fn the_cluster_is_private_and_durable_and_logs_no_text() {
    let scratch = Scratch::new();
    let cluster = scratch.start();

    try_query(&cluster.connect_options(), "SELECT 'I feel alone'::uuid").unwrap_err();

    let log = fs::read_to_string(scratch.data.join("postgres.log")).unwrap();
    assert!(log.contains("ready") && !log.contains("alone"), "{log}");
    assert_eq!(query(&cluster, "SHOW listen_addresses"), "");
    assert_eq!(query(&cluster, "SHOW fsync"), "on");
    assert_eq!(query(&cluster, "SHOW server_encoding"), "UTF8");
    let socket_folder = cluster.attachment.socket_folder().metadata().unwrap();
    assert_eq!(socket_folder.permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_throwaway_cluster_answers_at_its_url_and_leaves_nothing_behind() {
    let cluster = Cluster::throwaway().unwrap();
    query(&cluster, r#"CREATE DATABASE "odd name?""#);
    let options = cluster.url("odd name?").parse().unwrap();
    let name = try_query(&options, "SELECT current_database()::text").unwrap();
    assert_eq!(name.as_deref(), Some("odd name?"));
    assert_eq!(query(&cluster, "SHOW max_connections"), "300");
    let pgdata = PathBuf::from(query(&cluster, "SHOW data_directory"));

    drop(cluster);

    let folder = pgdata.parent().unwrap();
    wait_until("the folder is removed", || !folder.exists());
}

#[test]
fn the_major_version_is_read_from_releases_and_betas() {
    let read = programs::major_version;
    assert_eq!(read("postgres (PostgreSQL) 15.4 (Debian 15.4-1)"), Some(15));
    assert_eq!(read("postgres (PostgreSQL) 18beta1"), Some(18));
    assert_eq!(read("not found"), None);
}
