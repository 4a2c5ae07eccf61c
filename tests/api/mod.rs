//! The JSON API. `scripts/api-test` also holds it to its OpenAPI document.

mod imports;
mod material;
mod models;
mod tokens;
mod writing;

use std::collections::BTreeSet;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::{App, Client, HIDDEN, Page, dialogue, rows, unzip};

/// A script with a token.
struct Script {
    client: Client,
    token: String,
}

impl Script {
    fn with(app: &App, token: &str) -> Self {
        Self { client: app.nobody(), token: token.trim().to_owned() }
    }

    /// With the token of a new account.
    fn of(app: &App, name: &str, role: &str) -> Self {
        app.run(&format!("user add {name} --role {role} --password-stdin"));
        Self::with(app, &app.run(&format!("token create {name} --label script")))
    }

    async fn send(&self, method: &str, path: &str, body: impl FnOnce(RequestBuilder) -> RequestBuilder) -> Page {
        let request = self.client.request(method.parse().unwrap(), &format!("/api/v1{path}"));
        self.client.send(body(request.bearer_auth(&self.token))).await
    }

    async fn get(&self, path: &str) -> Page {
        self.send("GET", path, |request| request).await
    }
}

pub fn json(page: &Page) -> Value {
    assert_eq!(page.headers["content-type"], "application/json", "{}", page.body);
    serde_json::from_str(&page.body).unwrap()
}

#[track_caller]
fn refusal(page: Page, status: u16, expected: &str) {
    assert!(
        page.status == status && json(&page)["error"].as_str().unwrap().contains(expected),
        "{}: {}",
        page.status,
        page.body
    );
}

/// The token that this page shows.
pub fn token_on(page: &Page) -> String {
    page.text().split(' ').find(|word| word.starts_with("blindpair_")).expect("no token is shown").to_owned()
}

const ANY_TOKEN: &[&str] = &["r1", "c1", "c2", "root"];
const STAFF: &[&str] = &["c1", "c2", "root"];
const TEAM: &[&str] = &["c1", "root"];
const ADMINS: &[&str] = &["root"];

const OPERATIONS: &[(&str, &str, &[&str])] = &[
    ("GET", "/me", ANY_TOKEN),
    ("GET", "/studies", STAFF),
    ("POST", "/studies", STAFF),
    ("GET", "/studies/{slug}", TEAM),
    ("PUT", "/studies/{slug}", TEAM),
    ("PUT", "/studies/{slug}/state", TEAM),
    ("GET", "/studies/{slug}/items", TEAM),
    ("GET", "/studies/{slug}/imports", TEAM),
    ("POST", "/studies/{slug}/imports", TEAM),
    ("GET", "/studies/{slug}/systems", TEAM),
    ("PUT", "/studies/{slug}/tags", TEAM),
    ("PUT", "/studies/{slug}/retired", TEAM),
    ("POST", "/studies/{slug}/sample", TEAM),
    ("POST", "/studies/{slug}/personas", TEAM),
    ("GET", "/studies/{slug}/plan", TEAM),
    ("PUT", "/studies/{slug}/plan", TEAM),
    ("GET", "/studies/{slug}/frozen-plan", TEAM),
    ("PUT", "/studies/{slug}/frozen-plan", TEAM),
    ("GET", "/studies/{slug}/endpoints", TEAM),
    ("PUT", "/studies/{slug}/endpoints/cap", ADMINS),
    ("GET", "/studies/{slug}/runs", TEAM),
    ("POST", "/studies/{slug}/runs", TEAM),
    ("GET", "/studies/{slug}/runs/{run}", TEAM),
    ("PUT", "/studies/{slug}/runs/{run}", TEAM),
    ("POST", "/studies/{slug}/runs/{run}/actions", TEAM),
    ("GET", "/studies/{slug}/held-replies", TEAM),
    ("POST", "/studies/{slug}/held-replies", TEAM),
    ("GET", "/studies/{slug}/replies", TEAM),
    ("POST", "/studies/{slug}/replies/accepted", TEAM),
    ("POST", "/studies/{slug}/replies/rejected", TEAM),
    ("GET", "/studies/{slug}/progress", TEAM),
    ("GET", "/studies/{slug}/report", TEAM),
    ("GET", "/studies/{slug}/compare", TEAM),
    ("GET", "/studies/{slug}/paper", TEAM),
    ("GET", "/studies/{slug}/export", ADMINS),
    ("GET", "/studies/{slug}/exports", ADMINS),
];

#[tokio::test]
async fn each_operation_admits_the_roles_in_the_table_and_never_a_cookie() {
    let app = App::with_pilot(2, 1).await;
    let document = json(&app.nobody().get("/api/v1/openapi.json").await);
    assert_eq!(document["components"]["schemas"]["Role"]["enum"], json!(["rater", "coordinator", "admin"]));
    let described: BTreeSet<_> = (document["paths"].as_object().unwrap().iter())
        .flat_map(|(path, item)| {
            item.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
        })
        .filter(|operation| !operation.starts_with("PARAMETERS"))
        .collect();
    assert_eq!(described, OPERATIONS.iter().map(|(method, path, _)| format!("{method} {path}")).collect());

    let roles = [("r1", "rater"), ("c1", "coordinator"), ("c2", "coordinator"), ("root", "admin")];
    let scripts = roles.map(|(name, role)| (name, Script::of(&app, name, role)));
    app.run("study enrol pilot r1");
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a where a.name = 'c1'").await;
    let browser = app.user("root", "admin").await;
    app.sql(crate::judges::SAVED_RUN).await;
    app.run(crate::plans::FREEZE);
    for (method, path, allowed) in OPERATIONS {
        let path = crate::routes::filled_in(path);
        for (name, script) in &scripts {
            let status = script.send(method, &path, |request| request).await.status;
            assert!(
                status < 500 && matches!(status, 401 | 403 | 404) != allowed.contains(name),
                "{method} {path} as {name}: {status}"
            );
        }
        refusal(
            browser.send(browser.request(method.parse().unwrap(), &format!("/api/v1{path}"))).await,
            401,
            "No token",
        );
    }
    assert!(!scripts[0].1.client.received().contains(HIDDEN));
    assert_eq!(json(&scripts[2].1.get("/studies").await), json!([]));
    // Nor does a token open a page.
    let nobody = app.nobody();
    nobody.send(nobody.request(Method::GET, "/accounts").bearer_auth(&scripts[3].1.token)).await.expect(303);
}

#[tokio::test]
async fn a_study_is_created_changed_and_opened_from_json_or_toml() {
    let app = App::start().await;
    let script = Script::of(&app, "c1", "coordinator");
    let post = async |body: Value| script.send("POST", "/studies", |request| request.json(&body)).await;
    let consent = json!({"text": "a\r\n'''b"});
    let keys = json!({"slug": "pilot", "title": "Pilot", "preset": "heart", "consent": consent});
    let created = post(keys.clone()).await.expect(201);
    assert_eq!(created.headers["location"], "/api/v1/studies/pilot");
    refusal(post(keys).await, 422, "already a study");
    refusal(
        post(json!({"slug": "x", "title": "X", "ratings_per_itme": 2})).await,
        422,
        "Did you mean `ratings_per_item`?",
    );
    refusal(post(json!({"slug": "x", "title": "X", "shareable": 1})).await, 422, "at `shareable = 1`");
    refusal(script.send("POST", "/studies", |request| request.body("x")).await, 415, "Content-Type");

    let mut definition = json(&created)["definition"].take();
    assert_eq!((&definition["consent"], &definition["questions"][0]["id"]), (&consent, &json!("overall")));
    definition["ratings_per_item"] = 5.into();
    script.send("PUT", "/studies/pilot", |request| request.json(&definition)).await.expect(200);
    assert_eq!(json(&script.get("/studies/pilot").await)["definition"], definition);
    let file = "slug = \"second\"\ntitle = \"Second\"\npreset = \"preference\"";
    script
        .send("POST", "/studies", |request| request.header("content-type", "application/toml").body(file))
        .await
        .expect(201);
    assert_eq!(json(&script.get("/studies").await)[0], json!({"slug": "second", "title": "Second", "state": "draft"}));

    let open =
        async || script.send("PUT", "/studies/pilot/state", |request| request.json(&json!({"state": "open"}))).await;
    refusal(open().await, 422, "no items");
    app.import_items([dialogue(0)]);
    assert_eq!(json(&open().await)["state"], "open");
    assert_eq!(app.count("audit_event where actor = 'c1' and study = 'pilot'").await, 3);
    refusal(script.get("/nothing").await, 404, "openapi.json");
    refusal(script.send("DELETE", "/studies/pilot", |request| request).await, 405, "Allow");
}

#[tokio::test]
async fn results_are_those_that_the_commands_give() {
    let app = App::with_pilot(4, 2).await;
    let script = Script::of(&app, "root", "admin");
    app.rater("r1").await.0.rate_all().await;
    let progress = json(&script.get("/studies/pilot/progress").await);
    assert_eq!((&progress["ratings_filled"], &progress["ratings_wanted"]), (&json!(4), &json!(8)));
    assert_eq!(
        json(&script.get("/studies/pilot/items").await)[3]["item"],
        rows(app.run("study items pilot"))[3]["item"]
    );
    assert_eq!(json(&script.get("/studies/pilot/report").await), app.pilot_report());
    let narrowed = app.run(&format!("report pilot --format json --where {HIDDEN}={HIDDEN}-tag --compare {HIDDEN}"));
    let asked = script.get(&format!("/studies/pilot/report?where={HIDDEN}={HIDDEN}-tag&compare={HIDDEN}")).await;
    assert_eq!(json(&asked), serde_json::from_str::<Value>(&narrowed).unwrap());
    let (warm, cold) = (format!("{HIDDEN}-warm-system"), format!("{HIDDEN}-cold-system"));
    let gate =
        app.output(&format!("compare pilot --candidate {warm} --baseline {cold} --margin 0.05 --format json")).stdout;
    let asked = script.get(&format!("/studies/pilot/compare?candidate={warm}&baseline={cold}&margin=0.05")).await;
    assert_eq!(json(&asked), serde_json::from_slice::<serde_json::Value>(&gate).unwrap());
    refusal(script.get("/studies/pilot/compare?candidate=a&baseline=b").await, 422, "There is no `margin`");
    refusal(script.get("/studies/pilot/report?were=a=b").await, 422, "`were` is not known");

    for (purpose, answers) in [("analysis", 24), ("release", 0)] {
        let bundle = unzip(&script.get(&format!("/studies/pilot/export?purpose={purpose}")).await.expect(200).bytes);
        assert_eq!(bundle["ratings.csv"], app.export(purpose)["ratings.csv"]);
        assert_eq!(rows(&bundle["ratings.csv"]).len(), answers);
    }
    assert_eq!(json(&script.get("/studies/pilot/exports").await)[1]["made_by"], "root");
}

#[tokio::test]
async fn an_export_holds_the_workbook_unless_it_is_switched_off() {
    let app = App::with_pilot(2, 1).await;
    let script = Script::of(&app, "root", "admin");
    let export = async |query: &str| script.get(&format!("/studies/pilot/export?purpose=analysis{query}")).await;
    for query in ["", "&workbook=true"] {
        assert!(unzip(&export(query).await.bytes).contains_key("tables.xlsx"), "{query}");
    }
    for query in ["&workbook=false", "&workbook=False"] {
        assert!(!unzip(&export(query).await.bytes).contains_key("tables.xlsx"), "{query}");
    }
    refusal(export("&workbook=no").await, 422, "`workbook`");

    let document = json(&script.get("/openapi.json").await);
    let parameters = document["paths"]["/studies/{slug}/export"]["get"]["parameters"].as_array().unwrap();
    let workbook = parameters.iter().find(|parameter| parameter["name"] == "workbook").unwrap();
    assert_eq!(workbook["schema"]["type"], "boolean");
    assert_ne!(workbook["required"], true);
}
