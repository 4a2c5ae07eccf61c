//! The study that most tests use, and raters who work through it.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{App, Client, Page};

/// In every name that a rater must not receive.
pub const HIDDEN: &str = "hiddenmark";
pub const RATE: &str = "/studies/pilot/rate";

/// Dialogue `n`, with one pair. Its warm reply is `a` when `n` is even, and `b` when it is odd.
pub fn dialogue(n: usize) -> Value {
    let mut replies = ["warm", "cold"].map(|kind| json!({"id": format!("{HIDDEN}-{kind}"), "system": format!("{HIDDEN}-{kind}-system"), "text": format!("{kind} {n}")}));
    replies.rotate_left(n % 2);
    json!({
        "id": format!("{HIDDEN}-d{n}"),
        "tags": {HIDDEN: format!("{HIDDEN}-tag")},
        "source": HIDDEN,
        "licence": HIDDEN,
        "turns": [{"role": "seeker", "text": format!("Trouble {n}")}],
        "pairs": [{"id": format!("{HIDDEN}-i{n}"), "a": replies[0]["id"], "b": replies[1]["id"]}],
        "replies": replies,
    })
}

/// Dialogue `n` as a practice, qualification, gold or attention item, whose warm reply is the one expected.
pub fn check_item(n: usize, role: &str) -> Value {
    let mut dialogue = dialogue(n);
    dialogue["pairs"][0]["role"] = json!(role);
    dialogue["pairs"][0]["expected"] = json!({"overall": (["a", "b"][n % 2])});
    dialogue
}

/// All of the HEART preset's required answers, for `first` or `second`.
pub fn heart_answers(side: &str) -> Vec<(&str, &str)> {
    let questions = [
        "q.overall",
        "q.human_alignment",
        "q.empathic_responsiveness",
        "q.attunement",
        "q.resonance",
        "q.task_following",
    ];
    questions.map(|name| (name, side)).into_iter().chain([("q.overall.strength", "3")]).collect()
}

/// A CSV file's rows, by column name.
pub fn rows(csv: impl AsRef<[u8]>) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(csv.as_ref()).deserialize().map(Result::unwrap).collect()
}

pub fn unzip(bytes: &[u8]) -> HashMap<String, Vec<u8>> {
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
    let count = zip.len();
    let file = |n| {
        let (mut file, mut content) = (zip.by_index(n).unwrap(), Vec::new());
        std::io::Read::read_to_end(&mut file, &mut content).unwrap();
        (file.enclosed_name().unwrap().display().to_string(), content)
    };
    (0..count).map(file).collect()
}

impl App {
    /// Writes `pilot.toml`: a HEART study with a consent text and these further settings.
    pub fn pilot_file(&self, settings: &str) {
        let head =
            "slug = \"pilot\"\ntitle = \"Pilot\"\npreset = \"heart\"\nconsent.text = \"Your answers are stored.\"";
        self.file("pilot.toml", format!("{head}\n{settings}\n"));
    }

    /// An installation with the draft study `pilot`, which has no items.
    pub async fn with_draft(settings: &str) -> Self {
        let app = Self::start().await;
        app.pilot_file(settings);
        app.run("study create pilot.toml");
        app
    }

    /// An installation with the study `pilot` open, on this many dialogues.
    pub async fn with_pilot(dialogues: usize, ratings_per_item: usize) -> Self {
        Self::with_open(&format!("ratings_per_item = {ratings_per_item}"), (0..dialogues).map(dialogue)).await
    }

    /// An installation with the study `pilot` open, with these settings and dialogues.
    pub async fn with_open(settings: &str, dialogues: impl IntoIterator<Item = Value>) -> Self {
        let app = Self::with_draft(settings).await;
        app.import_items(dialogues);
        app.run("study open pilot");
        app
    }

    pub fn items_file(&self, dialogues: impl IntoIterator<Item = Value>) {
        self.file("items.jsonl", dialogues.into_iter().map(|dialogue| format!("{dialogue}\n")).collect::<String>());
    }

    #[track_caller]
    pub fn import_items(&self, dialogues: impl IntoIterator<Item = Value>) -> String {
        self.items_file(dialogues);
        self.run("import items pilot items.jsonl")
    }

    /// A new rater, enrolled in the pilot and logged in.
    pub async fn enrolled(&self, name: &str) -> Client {
        let client = self.user(name, "rater").await;
        self.run(&format!("study enrol pilot {name}"));
        client
    }

    /// A new rater who has agreed to take part, with the page of their first step after the instructions.
    pub async fn rater(&self, name: &str) -> (Client, Page) {
        let client = self.enrolled(name).await;
        let page = client.begin(&["take_part"]).await;
        (client, page)
    }

    /// The files of the pilot's bundle, by name.
    pub fn export(&self, purpose: &str) -> HashMap<String, Vec<u8>> {
        self.run(&format!("export pilot --purpose {purpose} --out bundle.zip"));
        unzip(&std::fs::read(self.folder.path().join("bundle.zip")).unwrap())
    }

    pub fn pilot_report(&self) -> Value {
        serde_json::from_str(&self.run("report pilot --format json")).unwrap()
    }

    pub async fn expire_leases(&self) {
        self.sql("update assignment set expires_at = now() - interval '1 second' where state = 'leased'").await;
    }
}

impl Client {
    /// Consents with these scopes, and reads the instructions.
    pub async fn begin(&self, scopes: &[&str]) -> Page {
        self.begin_at(RATE, scopes).await
    }

    pub async fn begin_at(&self, path: &str, scopes: &[&str]) -> Page {
        let ticks: Vec<(&str, &str)> = scopes.iter().map(|scope| ("scope", *scope)).chain([("adult", "yes")]).collect();
        let instructions = self.submit(&self.get(path).await.at_step("consent"), "next", &ticks).await;
        self.submit(&instructions.at_step("instructions"), "next", &[]).await
    }

    /// Prefers the warm reply on every question, and gives this reason.
    pub async fn rate_because(&self, page: &Page, reason: &str) -> Page {
        self.submit(page, "next", &[heart_answers(page.warm().1), vec![("q.rationale", reason)]].concat()).await
    }

    pub async fn rate(&self, page: &Page) -> Page {
        self.rate_because(page, "").await
    }

    /// Prefers the cold reply, which no check item expects.
    pub async fn rate_wrongly(&self, page: &Page) -> Page {
        self.submit(page, "next", &heart_answers(if page.warm().1 == "first" { "second" } else { "first" })).await
    }

    pub async fn skip(&self, page: &Page) -> Page {
        self.post("/studies/pilot/skip", &[("assignment", &page.assignment())]).await
    }

    /// Rates until the study has nothing for this rater, and returns what [`Page::warm`] gave for each item.
    pub async fn rate_all(&self) -> Vec<(usize, &'static str)> {
        let (mut page, mut met) = (self.get(RATE).await, Vec::new());
        while page.step() == "item" {
            met.push(page.warm());
            page = self.rate(&page).await.expect(200);
        }
        met
    }
}

impl Page {
    /// The number of the dialogue on this rating page, and the side on which its warm reply is.
    pub fn warm(&self) -> (usize, &'static str) {
        let found = self
            .texts("[data-side]")
            .into_iter()
            .zip(["first", "second"])
            .find_map(|(text, side)| Some((text.strip_prefix("warm ")?.parse().ok()?, side)));
        found.unwrap_or_else(|| panic!("this is no pilot item: {}", self.text()))
    }

    pub fn assignment(&self) -> String {
        self.attributes("[name=assignment]", "value").concat()
    }
}
