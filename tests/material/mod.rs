//! A study's dialogues and systems, as a coordinator finds and changes them.

mod check_items;
mod editing;
mod late;
mod retiring;
mod tags;

use crate::routes::{STUDY_TEAM, Table};
use crate::support::{App, Client, Page};

pub const ROUTES: Table = &[
    ("GET POST", "/studies/{slug}/dialogues", STUDY_TEAM),
    ("POST", "/studies/{slug}/dialogues/tags", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/dialogues/new", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/dialogues/{dialogue}", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/dialogues/{dialogue}/edit", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/dialogues/{dialogue}/cut", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/dialogues/{dialogue}/items/{item}", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/systems", STUDY_TEAM),
];

const LIST: &str = "/studies/pilot/dialogues";

impl Client {
    /// The page of the pilot's dialogue that has this id.
    pub async fn dialogue(&self, name: &str) -> Page {
        let list = self.get(&format!("{LIST}?text={name}")).await;
        let row = list.texts(".dialogues th a").iter().position(|listed| listed == name).expect("no such dialogue");
        self.get(&list.attributes(".dialogues th a", "href")[row]).await.expect(200)
    }

    async fn found(&self, query: &str) -> Vec<String> {
        self.get(&format!("{LIST}?{query}")).await.expect(200).texts(".dialogues tbody th")
    }
}

async fn logged(app: &App, detail: &str) -> i64 {
    app.count(&format!("audit_event where detail like '{detail}%'")).await
}

#[tokio::test]
async fn dialogues_are_found_by_text_tag_system_and_state() {
    let app = App::with_draft("").await;
    let table = "id,prompt,model,response,topic\n\
                 a,My \"\"Cat\"\" is 100% ill,human,Poor thing,pets\na,My \"\"Cat\"\" is 100% ill,x,So,pets\n\
                 b,I feel alone,human,Is your cat there?,\nc,Write to jo@example.com,y,Oh,work\n";
    app.file("t.csv", table.replace("My \"\"Cat\"\" is 100% ill", "\"My \"\"Cat\"\" is 100% ill\""));
    app.file("r.csv", "id,rater,overall\na,r,a\n");
    app.run("import items pilot t.csv");
    app.run("import ratings pilot r.csv --consent-basis Signed");
    app.run("study retire pilot --dialogue b");
    let admin = app.user("root", "admin").await;
    for (query, found) in [
        ("", "a b c"),
        ("text=CAT", "a b"),
        ("text=%22cat%22+is+100%25", "a"),
        ("text=seeker", ""),
        ("tag=topic%3Dpets", "a"),
        ("tag=topic", "b"),
        ("system=human&state=live", "a"),
        ("state=retired", "b"),
        ("state=no_item", "b c"),
        ("state=rated", "a"),
        ("state=unrated&text=o", "b c"),
        ("state=findings", "c"),
    ] {
        assert_eq!(admin.found(query).await.join(" "), found, "{query}");
    }
    admin.dialogue("a").await.says("Poor thing").says("human and x").says("1 rating, 0 verdicts");
}

#[tokio::test]
async fn the_list_has_pages_and_another_studys_dialogue_is_out_of_reach() {
    let app = App::with_pilot(52, 1).await;
    let admin = app.user("root", "admin").await;
    let second = admin.get(&admin.get(LIST).await.attributes("[rel=next]", "href")[0]).await;
    assert_eq!(second.texts(".dialogues tbody th").len(), 2);
    app.file("other.toml", "slug = 'other'\ntitle = 'Other'\npreset = 'heart'");
    app.run("study create other.toml");
    admin.get("/studies/other/dialogues/1").await.expect(404);
    admin.post("/studies/other/dialogues", &[("dialogue", "1"), ("action", "retire")]).await.expect(422);
    assert_eq!(app.count("dialogue where retired").await, 0);
}

#[tokio::test]
async fn the_tabs_are_grouped_and_the_overview_names_the_next_step() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let next = async || admin.get("/studies/pilot").await.texts("#next-step a").concat();
    assert_eq!(next().await, "Import conversations");
    app.import_items([crate::support::dialogue(0)]);
    assert_eq!(next().await, "See to the support contacts");
    app.run("study close pilot");
    assert_eq!(next().await, "Read the report");
    for (page, tab) in
        [("", "Overview"), ("/dialogues/1", "Dialogues"), ("/quality/flags", "Flags"), ("/raters/payment", "Payment")]
    {
        let page = admin.get(&format!("/studies/pilot{page}")).await;
        assert_eq!(page.texts(".tabs [aria-current]"), [tab]);
        assert_eq!(page.texts(".tabs small"), ["Design", "Material", "People", "Results", "Data"]);
    }
}
