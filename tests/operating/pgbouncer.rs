//! Through PgBouncer, with its default settings.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use sqlx::postgres::PgConnectOptions;

use crate::support::{App, dialogue};

struct PgBouncer(Child);

impl Drop for PgBouncer {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[tokio::test]
#[ignore = "needs PgBouncer: run scripts/deploy-test"]
async fn a_study_runs_through_a_default_pgbouncer() {
    let direct: PgConnectOptions = App::new_database("template0").await.parse().unwrap();
    let host = direct.get_socket().map_or(direct.get_host().into(), |folder| folder.display().to_string());
    let user = direct.get_username();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
    let settings = format!(
        "[databases]\npooled = host={host} port={} dbname={} user={user}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\nauth_type = any\n",
        direct.get_port(),
        direct.get_database().unwrap(),
        address.port()
    );
    std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
    let mut command = Command::new("pgbouncer");
    // It refuses to run as root, and only the cluster's own user can reach its socket.
    let owner = std::os::unix::fs::MetadataExt::uid(&std::fs::metadata(&host).unwrap());
    std::os::unix::process::CommandExt::uid(&mut command, owner);
    let mut pooler = PgBouncer(command.arg(folder.path().join("pgbouncer.ini")).stderr(Stdio::null()).spawn().unwrap());
    while TcpStream::connect(address).is_err() {
        assert_eq!(pooler.0.try_wait().unwrap(), None, "PgBouncer did not start");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }

    let app = App::on(format!("postgres://{user}@{address}/pooled"));
    app.pilot_file("ratings_per_item = 1");
    app.run("study create pilot.toml");
    app.import_items((0..3).map(dialogue));
    app.run("study open pilot");
    assert_eq!(app.rater("r1").await.0.rate_all().await.len(), 3);
    assert_eq!(app.pilot_report()["questions"]["overall"]["counts"]["ratings"], 3);
    assert!(app.run("backup --out backup.zip").contains("3 ratings"));
    app.nobody().get("/healthz").await.expect(200);
}
