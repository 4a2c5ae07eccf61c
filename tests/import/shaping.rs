//! Sampling, tagging and naming people in an import, and the roles of a table's rows.

use std::collections::BTreeSet;

use crate::support::App;

fn conversations(rows: impl Iterator<Item = usize>) -> String {
    let row = |n| {
        format!("d{n},\"Seeker: Trouble number {n}\nSupporter: Tell me about {n}\nSeeker: Thanks\nSupporter: Bye\"\n")
    };
    format!("id,conversation\n{}", rows.map(row).collect::<String>())
}

async fn names(app: &App) -> BTreeSet<String> {
    sqlx::query_scalar("select name from dialogue").fetch_all(&app.db).await.unwrap().into_iter().collect()
}

fn warnings(app: &App, line: &str) -> String {
    String::from_utf8(app.output(line).stderr).unwrap()
}

#[tokio::test]
async fn a_sample_goes_by_the_seed_alone_and_a_larger_one_holds_it() {
    let app = App::with_draft("seed = 7").await;
    app.file("raw.csv", conversations(0..200));
    app.file("backwards.csv", conversations((0..200).rev()));
    let options = "--system human --cut random --tag turn_type=regular --sample";
    let said = app.run(&format!("import items pilot raw.csv {options} 60"));
    assert!(said.contains("Added 60 dialogues, 60 replies") && said.contains("drawn from 200 dialogues"), "{said}");
    let cut =
        r#"dialogue d, reply r where dialogue_id = d.id and tags = '{"turn_type": "regular"}' and r.text like 'Tell%'"#;
    assert_eq!(app.count(cut).await, 60);
    let first = names(&app).await;
    assert!(first.iter().any(|name| name[1..].parse::<usize>().unwrap() >= 150));
    assert!(app.run(&format!("import items pilot backwards.csv {options} 60")).starts_with("Added nothing."));
    assert!(app.run(&format!("import items pilot raw.csv {options} 70")).starts_with("Added 10 dialogues"));
    app.refuses("import items pilot raw.csv --sample 0", "Use 1 to 100,000");
    app.refuses("import items pilot raw.csv --tag adversarial", "has no value");
}

#[tokio::test]
async fn the_preview_shows_the_cut_and_the_reply_and_asks_who_is_people() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let asked = admin.preview(&[("what", "items")], "raw.csv", conversations(0..5)).await.says("who wrote this reply");
    let choices =
        [("system", "counsellor"), ("cut", "turn"), ("cut_turn", "1"), ("sample", "2"), ("tags", "a=1\r\nb=2")];
    let preview =
        admin.press(&asked, "check", &choices).await.says("leaves out 2 later messages").says("counts as a model");
    assert!(preview.texts(".sample .reply .text").iter().map(|text| text.starts_with("Tell me")).eq([true, true]));
    let ticked = admin.press(&preview, "import", &[("human", "counsellor")]).await.says("nothing was imported yet");
    admin.press(&ticked, "import", &[]).await.says("Added 2 dialogues").says("Counted as people: counsellor");
    assert_eq!(app.count(r#"dialogue where tags = '{"a": "1", "b": "2"}'"#).await, 2);
    assert!(app.run("study show pilot").contains("[systems.counsellor]\nkind = \"human\""));
}

#[tokio::test]
async fn people_are_told_by_name_or_by_the_user_and_stay_so_after_an_update() {
    let app = App::with_draft("").await;
    app.file("t.csv", "id,prompt,Human expert,Expert reply,Model X\nd,Hi,One,Two,Three\n");
    app.refuses("import items pilot t.csv --human exprt", "Did you mean `expert`?");
    assert!(warnings(&app, "import items pilot t.csv --dry-run").contains("`expert` counts as a model"));
    assert!(app.run("import items pilot t.csv").contains("Counted as people: `human-expert`."));
    assert!(app.run("import items pilot t.csv --human Expert").contains("Counted as people: `expert`."));
    assert_eq!(app.count("import_run").await, 1);
    assert!(app.run("study update pilot.toml").contains("`expert` stays people"));
    assert_eq!(app.run("study show pilot").matches("kind = \"human\"").count(), 2);
}

#[tokio::test]
async fn a_table_gives_check_items_their_roles_and_answers() {
    let app = App::with_draft("").await;
    let table = "id,prompt,human,model-x,Role,expected,expected_resonance,feedback\n\
                 g,Hi,One,Two,Gold,model-x,a,\np,Hi,One,Two,practice,a,,Because\ns,Hi,One,Two,,,,\n";
    app.file("t.csv", table);
    app.run("import items pilot t.csv");
    for item in [
        "role = 'gold' and expected #>> '{overall,preference,0}' = 'b' and expected #>> '{resonance,preference,0}' = 'a'",
        "role = 'practice' and feedback = 'Because'",
        "role = 'study' and expected is null",
    ] {
        assert_eq!(app.count(&format!("item where {item}")).await, 1, "{item}");
    }
    app.file("t.csv", "id,prompt,human,model-x,model-y,role,expected\nh,Hi,One,Two,Three,gold,a\n");
    app.refuses("import items pilot t.csv", "needs exactly 2 replies, and has 3");
}

#[tokio::test]
async fn a_repeated_row_and_a_name_in_two_spellings_are_called_what_they_are() {
    let app = App::with_draft("").await;
    app.file("t.csv", "id,prompt,human,model-x\nd,Hi,One,Two\nd,Hi,One,Two\n");
    let first = app.run("import items pilot t.csv");
    assert!(first.contains("Repeated in the files, and taken once: 1 row.") && !first.contains("Already"), "{first}");
    assert!(app.run("import items pilot t.csv").contains("Already stored: 1 dialogue."));
    app.file("r.csv", "id,rater,overall\nd,Ana,a\nd,Ana,a\n");
    assert!(app.run("import ratings pilot r.csv --consent-basis Signed").contains("taken once: 1 answer."));
    app.file("r.csv", "id,rater,overall\nd,ana,a\n");
    assert!(
        warnings(&app, "import ratings pilot r.csv --consent-basis Signed")
            .contains("`Ana` and `ana` count as two raters")
    );
}

#[tokio::test]
async fn a_checklist_question_on_dialogues_without_one_is_warned_of() {
    let app = App::start().await;
    app.file("s.toml", "slug = 'pilot'\ntitle = 'Pilot'\npreset = 'heartbench'");
    app.run("study create s.toml");
    app.file("t.csv", "id,prompt,human\nd,Hi,One\n");
    let warning = "cannot be asked of 1 dialogue with no checklist";
    assert!(warnings(&app, "import items pilot t.csv").contains(warning));
    app.user("root", "admin").await.get("/studies/pilot").await.says(warning);
}
