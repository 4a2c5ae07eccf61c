//! Every route, as each role and as nobody.

use std::collections::BTreeSet;

use reqwest::Method;

use crate::support::{App, Client};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Nobody,
    /// Enrolled in the study.
    Rater,
    OtherRater,
    /// Runs the study.
    Coordinator,
    OtherCoordinator,
    Admin,
}
use Who::*;

const ANYONE: &[Who] = &[Nobody, Rater, OtherRater, Coordinator, OtherCoordinator, Admin];
const LOGGED_IN: &[Who] = &[Rater, OtherRater, Coordinator, OtherCoordinator, Admin];
const STAFF: &[Who] = &[Coordinator, OtherCoordinator, Admin];
pub const STUDY_TEAM: &[Who] = &[Coordinator, Admin];
const ENROLLED: &[Who] = &[Rater];
/// The pool in the path is the coordinator's.
const POOL_OWNERS: &[Who] = &[Coordinator, Admin];
pub const ADMINS: &[Who] = &[Admin];
/// These take a secret in the path, and the walk does not know it.
const NO_ONE: &[Who] = &[];

/// Methods, a path, and who may use them.
pub type Table = &'static [(&'static str, &'static str, &'static [Who])];

/// Logging out comes last, as it ends the walkers' logins.
const TABLE: Table = &[
    ("GET", "/healthz", ANYONE),
    ("GET", "/livez", ANYONE),
    ("GET", "/static/{file}", ANYONE),
    ("GET POST", "/login", ANYONE),
    ("POST", "/language", ANYONE),
    ("GET POST", "/join/{token}", NO_ONE),
    ("GET POST", "/prolific/{secret}", NO_ONE),
    ("GET", "/setup/{token}", NO_ONE),
    ("POST", "/setup/{token}", NO_ONE),
    ("GET", "/", LOGGED_IN),
    ("GET POST", "/password", LOGGED_IN),
    ("GET POST", "/studies/{slug}/rate", ENROLLED),
    ("GET", "/studies/{slug}/unsent", ENROLLED),
    ("POST", "/studies/{slug}/skip", ENROLLED),
    ("POST", "/studies/{slug}/feedback", ENROLLED),
    ("GET POST", "/studies/{slug}/correct", ENROLLED),
    ("GET POST", "/studies/{slug}/instructions", ENROLLED),
    ("GET POST", "/studies/{slug}/agree", ENROLLED),
    ("POST", "/studies/{slug}/decline", ENROLLED),
    ("GET", "/studies/{slug}/consent", ENROLLED),
    ("GET", "/studies/{slug}/consent/receipt", ENROLLED),
    ("GET", "/studies/{slug}/consent/ratings", ENROLLED),
    ("POST", "/studies/{slug}/consent/scopes", ENROLLED),
    ("POST", "/studies/{slug}/consent/withdraw", ENROLLED),
    ("POST", "/studies/{slug}/consent/flags", ENROLLED),
    ("GET", "/my-data/{link}", NO_ONE),
    ("POST", "/my-data/{link}/flags", NO_ONE),
    ("GET", "/my-data/{link}/receipt", NO_ONE),
    ("GET", "/my-data/{link}/ratings", NO_ONE),
    ("POST", "/my-data/{link}/scopes", NO_ONE),
    ("POST", "/my-data/{link}/withdraw", NO_ONE),
    ("GET POST", "/tokens", STAFF),
    ("POST", "/tokens/revoke", STAFF),
    ("GET POST", "/new-study", STAFF),
    ("GET", "/studies/{slug}", STUDY_TEAM),
    ("POST", "/studies/{slug}/state", STUDY_TEAM),
    ("GET", "/studies/{slug}/preview", STUDY_TEAM),
    ("POST", "/studies/{slug}/writing", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/replies", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/settings", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/consent-form", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/file", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/questions", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/raters", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/raters/prolific", STUDY_TEAM),
    ("GET", "/studies/{slug}/raters/payment", STUDY_TEAM),
    ("GET", "/studies/{slug}/raters/payment.csv", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/quality", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/quality/flags", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/settings/team", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/settings/copy", STUDY_TEAM),
    ("GET POST", "/pools", STAFF),
    ("GET POST", "/pools/{pool}", POOL_OWNERS),
    ("GET", "/pools/{pool}/invitations.csv", POOL_OWNERS),
    // It deletes only a pool of one's own.
    ("POST", "/pools/{pool}/delete", STAFF),
    ("GET", "/studies/{slug}/export", ADMINS),
    ("GET", "/studies/{slug}/export/bundle", ADMINS),
    ("GET POST", "/studies/{slug}/privacy", ADMINS),
    ("POST", "/studies/{slug}/delete", ADMINS),
    ("GET", "/audit", ADMINS),
    ("GET POST", "/accounts", ADMINS),
    ("GET POST", "/accounts/{name}", ADMINS),
    ("POST", "/logout", ANYONE),
];

fn table() -> impl Iterator<Item = (&'static str, &'static str, &'static [Who])> {
    [
        crate::import::ROUTES,
        crate::judges::ROUTES,
        crate::material::ROUTES,
        crate::report::ROUTES,
        crate::reasons::ROUTES,
        crate::paper::ROUTES,
        crate::plans::ROUTES,
        TABLE,
    ]
    .into_iter()
    .flatten()
    .flat_map(|&(methods, path, allowed)| methods.split(' ').map(move |method| (method, path, allowed)))
}

/// A route's path with real values for its parameters, where they are no secret.
pub fn filled_in(path: &str) -> String {
    let value = |part| match part {
        "{slug}" => "pilot",
        "{name}" => "r1",
        "{pool}" | "{dialogue}" | "{item}" | "{run}" => "1",
        "{file}" => "style.css",
        _ if str::starts_with(part, '{') => "00000000-0000-4000-8000-000000000000",
        _ => part,
    };
    path.split('/').map(value).collect::<Vec<_>>().join("/")
}

async fn walkers(app: &App) -> Vec<(Who, Client)> {
    let coordinator = app.user("c1", "coordinator").await;
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a where a.name = 'c1'").await;
    coordinator.post("/pools", &[("name", "crowd")]).await.expect(200);
    app.sql(crate::judges::SAVED_RUN).await;
    app.run(crate::plans::FREEZE);
    vec![
        (Nobody, app.nobody()),
        (Rater, app.rater("r1").await.0),
        (OtherRater, app.user("r2", "rater").await),
        (Coordinator, coordinator),
        (OtherCoordinator, app.user("c2", "coordinator").await),
        (Admin, app.user("root", "admin").await),
    ]
}

#[test]
fn the_table_lists_exactly_the_routes() {
    let listed: BTreeSet<_> = table().map(|(method, path, _)| (method, path)).collect();
    let served: BTreeSet<_> = blindpair::testing::route_table().into_iter().collect();
    assert_eq!(listed.symmetric_difference(&served).collect::<Vec<_>>(), Vec::<&(&str, &str)>::new());
}

#[tokio::test]
async fn each_route_admits_those_in_the_table_and_no_others() {
    let app = App::with_pilot(2, 1).await;
    let walkers = walkers(&app).await;
    for (method, path, allowed) in table() {
        for (who, client) in &walkers {
            let request = client.request(method.parse().unwrap(), &filled_in(path));
            // The throttle is not what is tested here.
            app.sql("delete from login_attempt").await;
            let page = client.send(if method == "POST" { request.form(&[("x", "y")]) } else { request }).await;
            let to_login = page.headers.get("location").is_some_and(|to| to.as_bytes().starts_with(b"/login"))
                && path != "/logout";
            let refused = to_login || matches!(page.status, 401 | 403 | 404);
            assert!(page.status < 500, "{method} {path} as {who:?} gave {}", page.status);
            assert_eq!(!refused, allowed.contains(who), "{method} {path} as {who:?} gave {}", page.status);
            assert!(page.headers["content-security-policy"].as_bytes().starts_with(b"default-src 'none'"));
        }
    }
}

#[tokio::test]
async fn no_form_is_accepted_from_another_site() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    for (_, path, _) in table().filter(|(method, ..)| *method == "POST") {
        for (header, value) in [("sec-fetch-site", "cross-site"), ("origin", "https://example.org")] {
            admin
                .send(admin.request(Method::POST, &filled_in(path)).header(header, value))
                .await
                .expect(403)
                .says("another site");
        }
    }
}

#[tokio::test]
async fn nonsense_in_any_field_or_path_is_no_server_error() {
    let app = App::with_pilot(2, 1).await;
    let walkers = walkers(&app).await;
    let mut names = BTreeSet::new();
    for (_, path, allowed) in table().filter(|(method, ..)| *method == "GET") {
        for (_, client) in walkers.iter().filter(|(who, _)| allowed.last() == Some(who)) {
            names.extend(client.get(&filled_in(path)).await.attributes("form [name]", "name"));
        }
    }
    assert!(names.contains("ratings_per_item") && names.contains("q.overall"));
    for (method, path, allowed) in table().filter(|(_, path, _)| *path != "/logout") {
        let client = &walkers.iter().find(|(who, _)| allowed.last().is_none_or(|last| last == who)).unwrap().1;
        for nonsense in ["\0", "-99999999999999999999", "'\"<é>\u{202e}", &"x".repeat(4000)] {
            let fields: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), nonsense)).collect();
            let encoded: String = form_urlencoded::byte_serialize(nonsense.as_bytes()).collect();
            let odd_path = path
                .split('/')
                .map(|part| if part.starts_with('{') { &encoded } else { part })
                .collect::<Vec<_>>()
                .join("/");
            let query: Vec<String> =
                names.iter().filter(|_| nonsense.len() < 100).map(|name| format!("{name}={encoded}")).collect();
            for address in [format!("{}?{}", filled_in(path), query.join("&")), odd_path] {
                let request = client.request(method.parse().unwrap(), &address);
                let page = client.send(if method == "POST" { request.form(&fields) } else { request }).await;
                assert!(page.status < 500, "{method} {path} with {nonsense:.20?} gave {}", page.status);
            }
        }
    }
}
