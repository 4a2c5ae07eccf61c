//! A headless browser: Chromium, or with `BLINDPAIR_BROWSER=firefox` Firefox.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, Uid};
use serde_json::{Value, json};

use crate::support::{App, PASSWORD};

pub const ENTER: &str = "\u{e007}";
pub const TAB: &str = "\u{e004}";
pub const UP: &str = "\u{e013}";
pub const DOWN: &str = "\u{e015}";

static CHECKED: AtomicUsize = AtomicUsize::new(0);

pub struct Browser {
    pub client: Client,
    url: String,
    driver: Child,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub async fn laptop(app: &App) -> Self {
        Self::start(app, (1366, 768), &[]).await
    }

    /// A phone with a touch screen, which only Chromium's driver can stand in for.
    pub async fn phone(app: &App) -> Self {
        Self::chromium(app, json!({"width": 360, "height": 740, "touch": true, "mobile": true}), &[]).await
    }

    /// A window whose page has this size. Only Chromium takes flags.
    pub async fn start(app: &App, (width, height): (u32, u32), flags: &[&str]) -> Self {
        if std::env::var("BLINDPAIR_BROWSER").is_ok_and(|name| name == "firefox") {
            return Self::firefox(app, width, height, flags.contains(&"--force-dark-mode")).await;
        }
        Self::chromium(app, json!({"width": width, "height": height, "touch": false, "mobile": false}), flags).await
    }

    async fn chromium(app: &App, mut metrics: Value, flags: &[&str]) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let folder = format!("--user-data-dir={}", profile.path().display());
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            &folder,
        ];
        arguments.extend(flags.iter().copied().chain(Uid::effective().is_root().then_some("--no-sandbox")));
        metrics["pixelRatio"] = json!(1);
        let options = json!({"goog:chromeOptions": {"args": arguments, "mobileEmulation": {"deviceMetrics": metrics}}});
        Self::connect(app, Command::new("chromedriver").arg("--port=0"), "successfully on port ", options, profile)
            .await
    }

    async fn firefox(app: &App, width: u32, height: u32, dark: bool) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("geckodriver");
        command.args(["--port=0", "--websocket-port=0", "--profile-root"]).arg(profile.path());
        // Headless, it would claim to have no mouse. 6 is a fine pointer that can hover.
        let prefs = json!({"ui.systemUsesDarkTheme": u8::from(dark), "ui.primaryPointerCapabilities": 6, "ui.allPointerCapabilities": 6});
        let options = json!({"moz:firefoxOptions": {"args": ["-headless"], "prefs": prefs}});
        let browser = Self::connect(app, &mut command, "Listening on 127.0.0.1:", options, profile).await;
        let bars = browser.eval("outerHeight - innerHeight").await.as_u64().unwrap();
        browser.client.set_window_size(width, height + u32::try_from(bars).unwrap()).await.unwrap();
        browser
    }

    /// Starts a driver, which prints its port after these words, and opens a session.
    async fn connect(
        app: &App,
        command: &mut Command,
        words: &str,
        options: Value,
        profile: tempfile::TempDir,
    ) -> Self {
        let driver = command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut driver = driver.expect("scripts/browser-test installs the driver");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once(words)?.1.trim_end_matches('.').to_owned())).unwrap();
        std::thread::spawn(move || lines.count());
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(options.as_object().unwrap().clone())
            .connect(&format!("http://127.0.0.1:{port}"))
            .await
            .unwrap();
        Self { client, url: app.url.clone(), driver, _profile: profile }
    }

    /// Logs a new rater in, and opens their first item.
    pub async fn at_first_item(&self, app: &App) {
        app.rater("r1").await;
        self.log_in("r1").await;
        self.open(crate::support::RATE).await;
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
    }

    pub async fn open(&self, path: &str) {
        self.client.goto(&format!("{}{path}", self.url)).await.unwrap();
    }

    pub async fn log_in(&self, name: &str) {
        self.open("/login").await;
        self.fill("[name=username]", name).await;
        self.fill("[name=password]", PASSWORD).await;
        self.follow("#next button").await;
    }

    pub async fn eval(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), vec![]).await.unwrap()
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        let control = self.client.find(Locator::Css(selector)).await.unwrap();
        control.clear().await.unwrap();
        control.send_keys(text).await.unwrap();
    }

    pub async fn click(&self, selector: &str) {
        self.client.find(Locator::Css(selector)).await.unwrap().click().await.unwrap();
    }

    /// Presses each key in turn, wherever the focus is.
    pub async fn press(&self, keys: &str) {
        let press = |actions: KeyActions, value| actions.then(KeyAction::Down { value }).then(KeyAction::Up { value });
        self.client.perform_actions(keys.chars().fold(KeyActions::new("keys".into()), press)).await.unwrap();
    }

    /// The same, with a key such as Control held down.
    pub async fn press_with(&self, held: &str, keys: &str) {
        let value = held.chars().next().unwrap();
        self.client.perform_actions(KeyActions::new("keys".into()).then(KeyAction::Down { value })).await.unwrap();
        self.press(keys).await;
        self.client.perform_actions(KeyActions::new("keys".into()).then(KeyAction::Up { value })).await.unwrap();
    }

    /// Clicks something that leads to another page, and waits for that page.
    pub async fn follow(&self, selector: &str) {
        self.navigating(self.click(selector)).await;
    }

    /// Presses keys that lead to another page, and waits for that page.
    pub async fn press_on(&self, keys: &str) {
        self.navigating(self.press(keys)).await;
    }

    async fn navigating(&self, action: impl Future<Output = ()>) {
        self.eval("window.oldPage = true").await;
        action.await;
        self.wait_until("!window.oldPage && document.readyState === 'complete'").await;
    }

    pub async fn wait_until(&self, condition: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        // A script fails while the page is changing under it.
        while !self.client.execute(&format!("return {condition}"), vec![]).await.is_ok_and(|met| met == true) {
            assert!(Instant::now() < deadline, "never true: {condition}. The page says: {}", self.text().await);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub async fn text(&self) -> String {
        self.eval("document.body.innerText").await.as_str().unwrap().to_owned()
    }

    pub async fn text_of(&self, selector: &str) -> String {
        self.client.find(Locator::Css(selector)).await.unwrap().text().await.unwrap()
    }

    pub async fn says(&self, expected: &str) {
        self.wait_until(&format!("document.body.innerText.includes({})", json!(expected))).await;
    }

    /// The page meets WCAG 2.2 AA as far as axe can tell, and is no wider than the window.
    pub async fn check_accessibility(&self) {
        let axe =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/axe-core/axe.min.js")).unwrap();
        let run = "const tags = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa', 'best-practice'];
                   axe.run({runOnly: tags}).then(r => arguments[0](r.violations.map(v => [v.id, v.nodes[0].html])))";
        let violations = self.client.execute_async(&format!("{axe};\n{run}"), vec![]).await.unwrap();
        let path = self.eval("location.pathname").await;
        if let Some(folder) = std::env::var_os("BLINDPAIR_SCREENSHOTS").filter(|folder| !folder.is_empty()) {
            std::fs::create_dir_all(&folder).unwrap();
            let name =
                format!("{:03}{}", CHECKED.fetch_add(1, Ordering::Relaxed), path.as_str().unwrap().replace('/', "-"));
            let file = std::path::Path::new(&folder).join(format!("{name:.40}.png"));
            std::fs::write(file, self.client.screenshot().await.unwrap()).unwrap();
        }
        assert_eq!(violations, json!([]), "{path}");
        assert_eq!(
            self.eval("document.documentElement.scrollWidth <= innerWidth").await,
            true,
            "{path} scrolls sideways"
        );
    }

    /// Ticks the required boxes, agrees, and passes the instructions.
    pub async fn consent(&self) {
        self.check_accessibility().await;
        self.click("[name=adult]").await;
        self.click("[value=take_part]").await;
        self.follow("#next .primary").await;
        self.check_accessibility().await;
        self.follow("#next .primary").await;
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.driver.id().try_into().unwrap()), Signal::SIGKILL).ok();
        self.driver.wait().ok();
    }
}
