//! Importing items, verdicts and ratings. This file has our own formats.

mod audit;
mod formats;
mod pages;
mod shaping;
mod undo;

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::routes::{STUDY_TEAM, Table};
use crate::support::{App, Client, Page, dialogue, rows};

pub const ROUTES: Table = &[
    ("GET POST", "/studies/{slug}/import", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/import/{upload}", STUDY_TEAM),
    ("POST", "/studies/{slug}/import/undo", STUDY_TEAM),
    ("POST", "/studies/{slug}/import/personas", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/blinding", STUDY_TEAM),
];

impl Client {
    /// Uploads one file to the pilot, and returns its preview.
    pub async fn preview(&self, fields: &[(&str, &str)], name: &str, content: impl AsRef<[u8]>) -> Page {
        self.worked(self.upload("/studies/pilot/import", fields, &[(name, content.as_ref())]).await).await
    }

    /// Presses one of a preview's buttons, with these fields changed.
    pub async fn press(&self, preview: &Page, action: &str, fields: &[(&str, &str)]) -> Page {
        self.worked(self.submit(preview, "next", &[fields, &[("action", action)]].concat()).await).await
    }

    /// Reloads a progress page, as a browser does, until the work is done.
    async fn worked(&self, mut page: Page) -> Page {
        while page.headers.contains_key("refresh") {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            page = self.get(&page.path).await;
        }
        page
    }
}

pub fn with_systems(n: usize, systems: &[&str]) -> Value {
    let replies: Vec<Value> =
        systems.iter().map(|system| json!({"system": system, "text": format!("{system} says {n}")})).collect();
    json!({"id": format!("d{n}"), "turns": [{"role": "seeker", "text": "Help"}], "replies": replies})
}

fn item_ids(app: &App) -> Vec<String> {
    rows(app.run("study items pilot")).into_iter().map(|row| row["item"].clone()).collect()
}

#[tokio::test]
async fn an_import_says_what_it_makes_and_adds_nothing_the_second_time() {
    let app = App::with_draft("").await;
    app.items_file((0..100).map(|n| with_systems(n, &["human", "x", "y"])));
    // Each rating is 7 words at 220 a minute and 7 questions at 4 seconds.
    let work =
        "100 dialogues, 300 replies and 300 items.\nPeople rate 300 of them: 900 ratings, about 7.5 rater-hours.\n";
    assert_eq!(app.run("import items pilot items.jsonl --dry-run"), format!("Would add {work}"));
    assert_eq!(app.count("dialogue").await, 0);
    assert_eq!(app.run("import items pilot items.jsonl"), format!("Added {work}"));
    assert_eq!(app.run("import items pilot items.jsonl"), "Added nothing.\nAlready stored: 100 dialogues.\n");
    assert_eq!(item_ids(&app)[..3], ["d0:human:x", "d0:human:y", "d0:x:y"]);
}

#[tokio::test]
async fn later_files_add_replies_and_leave_earlier_items_alone() {
    let app = App::with_draft("pairing = \"against:human\"").await;
    app.items_file([with_systems(0, &["x"])]);
    assert!(String::from_utf8(app.output("import items pilot items.jsonl").stderr).unwrap().contains("makes no item"));
    app.import_items([with_systems(0, &["human"]), with_systems(0, &["y"])]);
    assert_eq!(item_ids(&app), ["d0:x:human", "d0:human:y"]);
}

#[tokio::test]
async fn samples_are_balanced_and_people_get_only_theirs() {
    let app = App::with_draft("pairing = \"sample:4\"\nhuman_sample = 1").await;
    let file = || (0..20).map(|n| with_systems(n, &["v", "w", "x", "y", "z"]));
    app.import_items(file().take(7));
    assert!(app.import_items(file()).contains("52 items.\nPeople rate 13 of them"));
    assert!(app.import_items(file()).starts_with("Added nothing"));
    let items = rows(app.run("study items pilot"));
    for (only_people, each) in [(false, 32), (true, 8)] {
        let mut met: HashMap<&str, i32> = HashMap::new();
        for item in items.iter().filter(|item| !only_people || item["judges_only"] == "false") {
            ["system_a", "system_b"].iter().for_each(|side| *met.entry(&item[*side]).or_default() += 1);
        }
        assert!(met.len() == 5 && met.values().all(|n| (n - each).abs() <= 1), "{met:?}");
    }
    assert_eq!(app.count("slots").await, 20);
}

#[tokio::test]
async fn a_bad_line_is_named_with_its_field_and_nothing_is_stored() {
    let app = App::with_draft("").await;
    app.import_items([dialogue(0)]);
    let changed = |n: usize, pointer: &str, value: Value| {
        let mut line = dialogue(n);
        *line.pointer_mut(pointer).unwrap() = value;
        line.to_string()
    };
    let swapped = json!([{"a": dialogue(0)["pairs"][0]["b"], "b": dialogue(0)["pairs"][0]["a"]}]);
    for (line, expected) in [
        ("{\"id\": ".to_owned(), ": This is not JSON"),
        (
            dialogue(2).to_string().replace("\"turns\"", "\"turn\""),
            ", field `turn`: The key `turn` is not known. Did you mean `turns`?",
        ),
        (changed(2, "/id", json!(7)), ", field `id`: This is integer `7`. Write text in double quotes."),
        (
            changed(2, "/turns/0/role", json!("user")),
            ", field `turns[0].role`: `user` is not known here. Use `seeker` or `supporter`.",
        ),
        (changed(2, "/turns", json!([])), ", field `turns`: The dialogue has no turns"),
        (changed(2, "/replies/1/text", json!("a\0b")), ", field `replies[1].text`: This holds a NUL"),
        (changed(2, "/replies/1/id", dialogue(2)["replies"][0]["id"].clone()), ", field `replies[1].id`: Two replies"),
        (changed(2, "/pairs/0/b", json!("nobody")), ", field `pairs[0].b`: The dialogue has no reply `nobody`"),
        (
            changed(2, "/pairs/0/id", dialogue(0)["pairs"][0]["id"].clone()),
            ", field `pairs`: The id `hiddenmark-i0` belongs to",
        ),
        (
            changed(2, "/pairs/0/id", dialogue(1)["pairs"][0]["id"].clone()),
            ", field `pairs`: The id `hiddenmark-i1` belongs to",
        ),
        (changed(0, "/turns/0/text", json!("Other")), ", field `turns`: This differs"),
        (changed(0, "/replies/0/text", json!("Other")), ", field `replies[0].text`: This differs"),
        (changed(0, "/pairs/0/id", json!("other")), ", field `pairs[0]`: These replies are already item"),
        (
            changed(0, "/pairs", swapped),
            ", field `pairs[0]`: These replies are already item `hiddenmark-i0`, with `a` and `b` the other way",
        ),
    ] {
        app.file("bad.jsonl", format!("{}\n\n{line}\n", dialogue(1)));
        app.refuses("import items pilot bad.jsonl", &format!("bad.jsonl, line 3{expected}"));
    }
    app.file("empty.jsonl", "");
    app.refuses("import items pilot empty.jsonl", "holds nothing");
    app.refuses("import items pilot absent.jsonl", "absent.jsonl: No such file");
    assert_eq!((app.count("dialogue").await, app.count("item").await), (1, 1));
}

#[tokio::test]
async fn long_wide_and_json_lines_give_the_same_verdicts() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.file("long.csv", "item,judge,question,answer,strength,shown_first,note\nd0:x:y,j,overall,a,2,b,ignored\nd0:x:y,j,resonance,unparsed,,b,\nd0:x:y,j,overall,tie,,a,\n");
    app.file(
        "wide.csv",
        "item,judge,shown_first,overall,overall.strength,resonance\nd0:x:y,j,b,A,2.0,unparsed\nd0:x:y,j,a,tie,,\n",
    );
    app.file(
        "lines",
        "{\"item\": \"d0:x:y\", \"judge\": \"j\", \"answer\": \"a\", \"strength\": 2, \"shown_first\": \"b\"}\n",
    );
    assert_eq!(app.run("import verdicts pilot long.csv"), "Added 2 verdicts with 3 answers.\n");
    assert_eq!(app.run("import verdicts pilot wide.csv lines"), "Added nothing.\nAlready stored: 4 answers.\n");
    assert_eq!(app.count(r#"verdict where shown_first = 'b' and answers = '{"overall": {"preference": ["a", 2]}, "resonance": "unparsed"}'"#).await, 1);
    assert_eq!(app.count("rating").await, 0);
}

#[tokio::test]
async fn a_name_is_one_rater_across_files_with_the_basis_as_consent() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.file("one.csv", "item,rater,overall\nd0:x:y,expert1,a\n");
    app.file("two.csv", "item,rater,rationale\nd0:x:y,expert1,\" Kinder,\nby far \"\n");
    app.run("import ratings pilot one.csv --consent-basis Published --scopes release");
    app.run("import ratings pilot two.csv --consent-basis Published");
    assert_eq!(
        app.count(
            r"counted_rating where answers ? 'overall' and answers #>> '{rationale,text}' = E' Kinder,\nby far '"
        )
        .await,
        1
    );
    assert_eq!(
        app.count(
            "consent where basis = 'Published' and scopes = '{take_part,release}' and recorded_by = 'command line'"
        )
        .await,
        1
    );
    assert_eq!(app.count("slots where open = 2").await, 1);
}

#[tokio::test]
async fn a_bad_answer_is_named_with_its_field_and_nothing_is_stored() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.enrolled("enrolled").await;
    for (row, expected) in [
        ("d9,p,overall,a,,", "`item`: The study has no item `d9`"),
        ("d0:x:y,,overall,a,,", "`rater`: This is empty"),
        ("d0:x:y,Enrolled,overall,a,,", "`rater`: `Enrolled` is an account enrolled"),
        ("d0:x:y,q,overal,a,,", "`question`: The study has no question `overal`. Did you mean `overall`?"),
        ("d0:x:y,q,overall,first,,", "`answer`: `first` is no answer to `overall`. Use `a` or `b`."),
        ("d0:x:y,q,overall,tie,,", "`answer`: `tie` is no answer"),
        ("d0:x:y,q,overall,unparsed,,", "`answer`: `unparsed` is no answer"),
        ("d0:x:y,q,overall,a,6,", "`strength`: `6` is no strength"),
        ("d0:x:y,q,overall,a,,left", "`shown_first`: `left` is not a reply"),
        ("d0:x:y,p,overall,b,,", "`answer`: For `p` on item `d0:x:y` this is already `a`"),
        ("d0:x:y,p,resonance,a,,b", "`shown_first`: For `p` on item `d0:x:y` this is already `a`"),
    ] {
        app.file("r.csv", format!("item,rater,question,answer,strength,shown_first\nd0:x:y,p,overall,a,,a\n{row}\n"));
        app.refuses(
            "import ratings pilot r.csv --consent-basis Published",
            &format!("r.csv, line 3, field {expected}"),
        );
    }
    app.refuses("import verdicts pilot r.csv", "line 1, field `judge`: This column is missing");
    app.file("v.csv", "item,judge,overall\nd0:x:y,ensemble,a\n");
    app.refuses("import verdicts pilot v.csv", "cannot be a judge's name");
    assert_eq!((app.count("rating").await, app.count("verdict").await, app.count("participant").await), (0, 0, 1));
}
