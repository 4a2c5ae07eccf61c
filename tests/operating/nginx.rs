//! Two servers behind nginx, set up as docs/deploy.md says.

use std::collections::HashMap;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};

use futures_util::future::join_all;
use reqwest::Method;

use super::Server;
use crate::support::{App, Client, HIDDEN, PASSWORD, Page, dialogue, rows, unzip};

const RATE: &str = "/rate/studies/pilot/rate";

struct Nginx(Child);

impl Nginx {
    /// Runs the configuration in the docs, with this test's addresses and a certificate of its own.
    fn start(folder: &Path, reserved: TcpListener, servers: &[Server; 2]) -> Self {
        let mut openssl = Command::new("openssl");
        openssl
            .args("req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -keyout key.pem -out cert.pem".split(' '));
        openssl.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]);
        assert!(openssl.current_dir(folder).output().unwrap().status.success());

        let address = reserved.local_addr().unwrap();
        let (_, documented) = include_str!("../../docs/deploy.md").split_once("```nginx\n").unwrap();
        let mut site = documented.split_once("```").unwrap().0.to_owned();
        for (written, here) in [
            ("10.0.0.11:8080", servers[0].url.trim_start_matches("http://")),
            ("10.0.0.12:8080", servers[1].url.trim_start_matches("http://")),
            ("listen 443", &format!("listen {address}")),
            ("/etc/ssl/blindpair", folder.to_str().unwrap()),
        ] {
            assert!(site.contains(written), "docs/deploy.md has no {written}");
            site = site.replace(written, here);
        }
        assert_eq!(site.matches(":8080;").count(), 0, "docs/deploy.md names a server that this test did not start");
        let spools =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
        let http = format!("http {{ access_log off; {} {site} }}", spools.concat());
        std::fs::write(
            folder.join("nginx.conf"),
            format!("daemon off; master_process off; pid nginx.pid; events {{}} {http}"),
        )
        .unwrap();
        drop(reserved);
        let mut nginx =
            Self(Command::new("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder).spawn().unwrap());
        while TcpStream::connect(address).is_err() {
            assert_eq!(nginx.0.try_wait().unwrap(), None, "nginx did not start");
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        nginx
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Logs in, consents and reads the instructions, going only where the pages lead.
async fn begin(client: &Client, name: &str) -> Page {
    let login = client.get(RATE).await;
    let consent = client.submit(&login, "next", &[("username", name), ("password", PASSWORD)]).await.at_step("consent");
    let instructions = client.submit(&consent, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    client.submit(&instructions, "next", &[]).await.at_step("item")
}

/// Rates up to `most` items. Each is sent twice at once, which nginx deals out to either server.
async fn rate(client: &Client, most: usize) -> Vec<(usize, &'static str)> {
    let (mut page, mut met) = (client.get(RATE).await, Vec::new());
    while page.step() == "item" && met.len() < most {
        met.push(page.warm());
        let (once, again) = tokio::join!(client.rate(&page), client.rate(&page));
        once.expect(200);
        page = again.expect(200);
    }
    met
}

#[tokio::test]
#[ignore = "needs nginx and openssl: run scripts/deploy-test"]
async fn two_servers_behind_tls_and_a_sub_path_keep_the_promises() {
    let (database, reserved) = (App::new_database("template0").await, TcpListener::bind("127.0.0.1:0").unwrap());
    let origin = format!("https://{}", reserved.local_addr().unwrap());
    let public_url = format!("{origin}/rate");
    let settings = [("BLINDPAIR_PUBLIC_URL", &*public_url), ("BLINDPAIR_TRUSTED_PROXIES", "127.0.0.1")];
    // The database is empty, so both try to migrate it.
    let servers = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| Server::start(&database, &settings))).map(|started| started.join().unwrap())
    });
    let app = App::on(database);
    let _nginx = Nginx::start(app.folder.path(), reserved, &servers);
    let browser = || {
        let certificate = reqwest::Certificate::from_pem(&std::fs::read(app.folder.path().join("cert.pem")).unwrap());
        let headers = [(reqwest::header::ORIGIN, origin.parse().unwrap())].into_iter().collect();
        Client::with(&origin, reqwest::Client::builder().tls_certs_only(certificate.ok()).default_headers(headers))
    };
    app.pilot_file("ratings_per_item = 4");
    app.run("study create pilot.toml");
    app.import_items((0..40).map(dialogue));
    app.run("study open pilot");
    let mut raters = Vec::new();
    for n in 0..6 {
        app.enrolled(&format!("r{n}")).await;
        raters.push(browser());
        begin(&raters[n], &format!("r{n}")).await;
    }

    // A form outlives its login, and the throttle counts guesses on both servers together.
    let item = raters[0].get(RATE).await;
    app.sql("delete from login where account_id = (select id from account where name = 'r0')").await;
    let held = raters[0].rate(&item).await.expect(401);
    raters[0].submit(&held, "next", &[("username", "r0"), ("password", PASSWORD)]).await.at_step("item");
    let (visitor, guess) = (browser(), [("username", "someone"), ("password", "wrong")]);
    for status in [422, 422, 422, 422, 422, 429] {
        visitor.post("/rate/login", &guess).await.expect(status);
    }

    let mut met = vec![item.warm()];
    met.extend(join_all(raters.iter().map(|rater| rate(rater, 12))).await.concat());
    let [first, second] = servers;
    let mut logs = vec![first.stop()];
    met.extend(join_all(raters.iter().map(|rater| rate(rater, usize::MAX))).await.concat());
    let mut firsts: HashMap<usize, Vec<bool>> = HashMap::new();
    met.iter().for_each(|(item, side)| firsts.entry(*item).or_default().push(*side == "first"));
    assert_eq!((firsts.len(), met.len(), app.count("rating").await), (40, 160, 160));
    assert!(firsts.values().all(|sides| sides.len() == 4 && sides.iter().filter(|&&first| first).count() == 2));

    let received = raters[0].received();
    let cookies: Vec<&str> =
        received.split("\"set-cookie\": \"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(
        cookies.len() >= 2 && cookies.iter().all(|c| c.contains("Path=/rate") && c.contains("; Secure")),
        "{cookies:?}"
    );
    assert!(!received.contains(HIDDEN));
    let link = raters[1].get("/rate/studies/pilot/consent").await.attributes("#private-link", "href").concat();
    let own_data = visitor.get(link.strip_prefix(&origin).unwrap()).await.expect(200);
    visitor.submit(&own_data, "withdraw", &[("data", "erase")]).await.expect(200);
    let foreign = raters[0].request(Method::POST, RATE).header("origin", "https://example.org");
    raters[0].send(foreign).await.expect(403);

    app.run("user add root --role admin --password-stdin");
    let token = app.run("token create root --label t");
    let export =
        visitor.request(Method::GET, "/rate/api/v1/studies/pilot/export?purpose=analysis").bearer_auth(token.trim());
    let bundle = visitor.send(export).await.expect(200);
    assert_eq!(rows(&unzip(&bundle.bytes)["consent.csv"]).len(), 5);
    logs.push(second.stop());
    for log in &logs {
        let submits = log
            .iter()
            .filter(|line| line["span"]["method"] == "POST" && line["span"]["route"] == "/studies/{slug}/rate");
        assert!(submits.count() > 20, "both servers must take part");
        assert_eq!(log.iter().find(|line| line["level"] != "INFO"), None);
    }
    // nginx's ids have 32 digits, and the server's own have 16.
    assert_eq!(bundle.headers["x-request-id"].len(), 32);
}
