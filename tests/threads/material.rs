//! Personas, scripts and threads on the pages of a study's material.

use serde_json::json;

use super::{conversations, opening, thread, with_persona, with_script};
use crate::support::App;

#[tokio::test]
async fn the_built_in_personas_are_labelled_and_raters_can_refuse_those_on_self_harm() {
    let app = App::with_draft("").await;
    assert!(app.run("import personas pilot").contains("Added 20 dialogues"));
    let admin = app.user("root", "admin").await;
    admin.submit(&admin.get("/studies/pilot/import").await, "personas", &[]).await.says("all of the personas already");
    assert_eq!(app.count("dialogue where persona is not null and tags ->> 'synthetic' = 'yes'").await, 20);
    assert_eq!(app.count("(select distinct tags ->> 'stance', tags ->> 'limit' from dialogue) kinds").await, 8);
    assert_eq!(app.count("dialogue where tags ->> 'self_harm' = 'yes'").await, 2);
    assert!(app.run("study show pilot").contains("Self-harm or suicide"));
    assert_eq!(app.count("finding").await, 0);
}

#[tokio::test]
async fn an_import_says_when_raters_could_not_refuse_what_it_tags_as_self_harm() {
    let app = conversations("", [opening(0)]).await;
    app.items_file([opening(1)]);
    let output = app.output("import items pilot items.jsonl --tag self_harm=yes");
    assert!(String::from_utf8_lossy(&output.stderr).contains("Raters cannot opt out of the 1 dialogue"));
}

#[tokio::test]
async fn a_script_a_persona_and_each_turn_of_a_thread_are_edited_and_audited() {
    let mut dialogue = opening(0);
    dialogue["replies"] = json!([
        {"system": "x", "turns": thread(&["Go on", "You are just a bot", "Ring 020 7946 0000"])},
        {"system": "y", "text": "Go on then"},
    ]);
    let app = conversations("", [dialogue]).await;
    let admin = app.user("root", "admin").await;
    let audit = admin
        .get("/studies/pilot/blinding")
        .await
        .says("The seeker names its partner")
        .says("more turns than the other");
    let form = audit.attributes("#personal_data form", "id").remove(0);
    admin
        .submit(&audit, &form, &[("decision", "redact"), ("wording", "One text")])
        .await
        .expect(422)
        .says("several turns");
    admin.submit(&audit, &form, &[("decision", "redact")]).await.says("Redacted");
    assert_eq!(app.tables_holding("7946").await, [""; 0]);

    let edit = admin.get("/studies/pilot/dialogues/1/edit").await;
    admin
        .submit(&edit, "next", &[("script", "No"), ("persona", "You are tired")])
        .await
        .expect(422)
        .says("not both")
        .says("You are tired");
    admin.submit(&edit, "next", &[("message 2 of reply x", "You do not get it")]).await.says("Edited");
    admin.submit(&edit, "next", &[("script", "No"), ("script", "Mail jo@example.com")]).await.says("Edited the script");
    let exported = app.exported_items("analysis").remove(0);
    assert_eq!(exported["replies"][0]["turns"], thread(&["Go on", "You do not get it", "Ring [removed]"]));
    assert_eq!(exported["script"], json!(["No", "Mail jo@example.com"]));

    let audit = admin.get("/studies/pilot/blinding").await.says("jo@example.com");
    assert!(!audit.text().contains("names its partner"));
    admin.submit(&audit, &audit.attributes("#personal_data form", "id")[0], &[("decision", "redact")]).await;
    assert_eq!(app.tables_holding("jo@example").await, [""; 0]);
    admin.get("/studies/pilot/dialogues?text=not+get").await.says("1 dialogue found");

    let variant = admin.get("/studies/pilot/dialogues/new?variant_of=1").await;
    admin
        .submit(&variant, "next", &[("script", ""), ("persona", "You are tired")])
        .await
        .says("For the simulated seeker alone");
}

#[tokio::test]
async fn a_plan_reckons_with_the_turns_that_are_yet_to_be_written() {
    for (dialogue, seconds) in [(opening(0), 88), (with_script(0), 219), (with_persona(0), 219)] {
        let plan = conversations("", [dialogue]).await.run("study plan pilot");
        assert!(plan.contains(&format!("A rating takes {seconds} seconds")), "{plan}");
    }
}

#[tokio::test]
async fn a_thread_is_whole_as_a_practice_item_in_a_flag_and_beside_a_reason() {
    let dialogues = (0..2).map(|n| {
        let mut dialogue = opening(n);
        let long = thread(&["Go on", "You are just a bot", &format!("<b>Last words</b> {n}")]);
        dialogue["replies"] = json!([{"system": "x", "turns": long}, {"system": "y", "text": "Go on then"}]);
        dialogue
    });
    let themes = "[[questions]]\nid = 'themes'\nkind = 'choice'\nprompt = 'Which?'\n\
                  options = [{id = 'tone', label = 'Tone'}, {id = 'memory', label = 'Memory'}]";
    let app = conversations(&format!("support = 'Ring us'\nratings_per_item = 1\n{themes}"), dialogues).await;
    let admin = app.user("root", "admin").await;
    let form = admin.get("/studies/pilot/dialogues/1/items/1").await.says("<b>Last words</b> 0");
    admin.submit(&form, "next", &[("role", "practice"), ("q.overall", "first")]).await.expect(200);
    let rater = app.enrolled("r1").await;
    admin.get("/studies/pilot").await.says("Next: Decide on 2 findings");
    app.run("study open pilot");

    let answers = ["q.overall", "q.remembering", "q.adapting", "q.persistence"].map(|name| (name, "first"));
    let answers =
        [&answers[..], &[("q.overall.strength", "1"), ("q.themes", "tone"), ("q.rationale", "It stayed")]].concat();
    let practice = rater.begin(&["take_part"]).await.says("This conversation ends here");
    let feedback = rater.submit(&practice, "next", &answers).await.at_step("feedback").says("Last words</b> 0");
    let item = rater.submit(&feedback, "next", &[]).await;
    rater.submit(&item, "next", &[answers, vec![("flag", "unsafe")]].concat()).await.at_step("done");
    for page in ["quality/flags", "reasons", "report/items"] {
        admin.get(&format!("/studies/pilot/{page}")).await.says("Seeker · turn 2").says("<b>Last words</b> 1");
    }
}
