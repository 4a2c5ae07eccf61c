//! Sends a page's forms as they are accepted, and then with one field spoiled at a time.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use reqwest::Method;
use sha2::{Digest, Sha256};

use super::form::{self, Field, Submission, Typed};
use super::saved::SavedRows;
use super::visitor::Visitor;
use crate::support::{App, Page};

/// 4,096 characters that do not compress, and so are too many for an index.
static LONG_TEXT: LazyLock<String> = LazyLock::new(|| (0..64u8).map(|n| hex::encode(Sha256::digest([n]))).collect());

fn nonsense_for(field: &Field) -> Vec<&'static str> {
    let mut nonsense = vec!["", "\0", "-99999999999999999999", "'\"<é>\u{202e}", &LONG_TEXT];
    if field.holds_a_number() {
        // These can be read as numbers, and so get further.
        nonsense.extend(["-1", "2147483647", "NaN"]);
    }
    nonsense
}

/// What an import's page says when the work behind it met a fault. The page itself has the status 200.
const FAULT_IN_BACKGROUND: &str = "The server could not finish this";

#[derive(Default)]
pub struct Findings {
    /// The routes that some form was sent to, such as `POST /pools/{pool}`.
    pub routes: BTreeSet<String>,
    pub failures: Vec<String>,
}

pub struct Walk<'a> {
    app: &'a App,
    /// The [`shape`] of each submission so far.
    shapes: BTreeSet<String>,
    pub findings: Findings,
}

impl<'a> Walk<'a> {
    pub fn new(app: &'a App) -> Self {
        Self { app, shapes: BTreeSet::new(), findings: Findings::default() }
    }

    /// Tries every form of the page at `path`, and leaves the database as it was.
    pub async fn page(&mut self, visitor: &Visitor, path: &str, typed: Typed<'_>) {
        let page = visitor.get(path).await.expect(200);
        self.forms_of(visitor, &page, typed).await;
    }

    /// The same, for a page that has been fetched.
    pub async fn forms_of(&mut self, visitor: &Visitor, page: &Page, typed: Typed<'_>) {
        let mut submissions = form::submissions(page, typed);
        submissions.retain(|submission| self.shapes.insert(shape(submission, typed)));
        if submissions.is_empty() {
            return self.findings.failures.push(format!("{} has no new form: {:.300}", page.path, page.text()));
        }
        let saved = SavedRows::of(self.app).await;
        for submission in &submissions {
            self.findings.routes.insert(route(submission));
            let trial = Trial { visitor, submission, saved: &saved };
            for failure in trial.failures().await {
                let Submission { method, action, form_id, button, .. } = submission;
                self.findings.failures.push(format!("{method} {action} (form `{form_id}` {button}): {failure}"));
            }
        }
    }
}

/// One submission, which is sent many times, each from the same rows.
struct Trial<'a> {
    visitor: &'a Visitor,
    submission: &'a Submission,
    saved: &'a SavedRows,
}

impl Trial<'_> {
    async fn failures(&self) -> Vec<String> {
        if let Err(why) = self.send_unspoiled().await {
            return vec![format!("the unspoiled form {why}")];
        }
        let mut failures = Vec::new();
        for (place, field) in self.submission.fields.iter().enumerate() {
            for nonsense in nonsense_for(field) {
                failures.extend(self.send_spoiled(place, nonsense).await.err());
            }
        }
        // Had the form stopped working on the way, the rest of the nonsense would have proved nothing.
        if let Err(why) = self.send_unspoiled().await {
            failures.push(format!("after the nonsense, the unspoiled form {why}"));
        }
        failures
    }

    async fn send_unspoiled(&self) -> Result<(), String> {
        let visit = self.visitor.submit(self.submission).await;
        let changed_tables = self.saved.restore().await;
        let page = visit.page;
        if page.status != 200 || page.body.contains(FAULT_IN_BACKGROUND) {
            return Err(format!("gave {}: {:?}", page.status, page.texts("[role=alert], h1")));
        }
        // Such a button only shows its form again: to confirm, with more rows, or with its answers cleared.
        let shows_a_form = !page.texts("form#confirm").is_empty()
            || ["more=yes", "clear=yes"].contains(&self.submission.button.as_str());
        if self.submission.method == Method::POST && changed_tables == 0 && !visit.set_a_cookie && !shows_a_form {
            return Err(format!("did nothing, and led to {}", page.path));
        }
        if self.submission.method == Method::GET && !page.path.starts_with(&self.submission.action) {
            return Err(format!("led away, to {}", page.path));
        }
        Ok(())
    }

    async fn send_spoiled(&self, place: usize, nonsense: &str) -> Result<(), String> {
        let mut spoiled = self.submission.clone();
        spoiled.fields[place].value = Some(nonsense.to_owned());
        let page = self.visitor.submit(&spoiled).await.page;
        self.saved.restore().await;
        if page.status >= 500 || page.body.contains(FAULT_IN_BACKGROUND) {
            let name = &spoiled.fields[place].name;
            let value = if nonsense == *LONG_TEXT { "a long text".into() } else { format!("{nonsense:?}") };
            return Err(format!("`{name}` as {value} gave a server error ({} at {:.60})", page.status, page.path));
        }
        Ok(())
    }
}

/// What tells a submission from others. The forms of a table's rows, or of every page's header, have one shape.
fn shape(submission: &Submission, typed: Typed<'_>) -> String {
    let kind_of_form = submission.form_id.split('-').next().unwrap_or_default();
    let names: Vec<&str> = submission.fields.iter().map(|field| field.name.as_str()).collect();
    let typed_here: Vec<_> = typed.iter().filter(|(name, _)| names.contains(name)).collect();
    format!("{} {kind_of_form} {} {names:?} {typed_here:?}", route(submission), submission.button)
}

/// The route that serves a submission. Of several that match, it is the one with the fewest parameters.
fn route(submission: &Submission) -> String {
    static ROUTES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(blindpair::testing::route_table);
    let path = submission.action.split('?').next().unwrap();
    let matching = ROUTES.iter().filter(|(method, pattern)| submission.method == *method && matches(pattern, path));
    let closest = matching.min_by_key(|(_, pattern)| pattern.matches('{').count());
    let (method, pattern) = closest.unwrap_or_else(|| panic!("no route serves {} {path}", submission.method));
    format!("{method} {pattern}")
}

fn matches(pattern: &str, path: &str) -> bool {
    pattern.split('/').count() == path.split('/').count()
        && pattern.split('/').zip(path.split('/')).all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
}
