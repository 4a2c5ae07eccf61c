//! Planning a study, spending its ratings, and saying beforehand what it is for.

mod beforehand;
mod designs;
mod planner;

use serde_json::{Value, json};

use crate::routes::{STUDY_TEAM, Who};
use crate::support::App;

pub const FROZEN: &str = "/studies/pilot/plan/frozen";
pub const FREEZE: &str = "study freeze pilot --candidate hiddenmark-warm-system --baseline hiddenmark-cold-system --margin 0 --exclusion Nobody";
pub const INTENT: &[(&str, &str)] = &[
    ("question", "overall"),
    ("candidate", "hiddenmark-warm-system"),
    ("baseline", "hiddenmark-cold-system"),
    ("margin", "0.05"),
    ("ratings", "12"),
    ("exclusion", "Two failed attention items."),
];

pub const ROUTES: &[(&str, &str, &[Who])] = &[
    ("GET POST", "/studies/{slug}/plan", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/plan/frozen", STUDY_TEAM),
    ("GET", "/studies/{slug}/plan/frozen/plan.md", STUDY_TEAM),
];

/// Dialogue `n`, with a reply by each of these systems.
fn answered_by(systems: &[&str], n: usize) -> Value {
    let replies =
        systems.iter().map(|system| json!({"system": system, "text": format!("Reply {n} of {}", system.len())}));
    json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": format!("Trouble {n}")}], "replies": Vec::from_iter(replies)})
}

fn three_systems(dialogues: std::ops::Range<usize>) -> impl Iterator<Item = Value> {
    dialogues.map(|n| answered_by(&["human", "xx", "yyy"], n))
}

impl App {
    fn plan(&self, flags: &str) -> Value {
        serde_json::from_str(&self.run(format!("study plan pilot --format json {flags}").trim())).unwrap()
    }

    /// Has a judge answer on every item, and two raters on the people's. The first agrees with the judge, and the other mostly.
    pub async fn answer_everything(&self, flags: &str) {
        let items: Vec<(String, bool)> =
            sqlx::query_as("select name, judges_only from item order by id").fetch_all(&self.db).await.unwrap();
        let answer = |n: usize| ["a", "b", "a", "b", "b", "a", "a"][n * n % 101 % 7];
        let verdicts = items.iter().enumerate().map(|(n, (item, _))| format!("{item},judge,{}\n", answer(n)));
        self.file("v.csv", format!("item,judge,overall\n{}", String::from_iter(verdicts)));
        self.run("import verdicts pilot v.csv");
        let rated = items.iter().enumerate().filter(|(_, (_, judges_only))| !judges_only);
        let ratings = rated.map(|(n, (item, _))| {
            format!("{item},r{},{}\n{item},s,{}\n", n % 3, answer(n), answer(n + usize::from(n % 3 == 0)))
        });
        self.file("r.csv", format!("item,rater,overall\n{}", String::from_iter(ratings)));
        self.run(format!("import ratings pilot r.csv --consent-basis test {flags}").trim());
    }
}
