//! The blinding audit, and what a coordinator does about it.

use serde_json::json;

use crate::support::{App, Client, Page, RATE, dialogue};

const BLINDING: &str = "/studies/pilot/blinding";
const TABLE: &str = "id,prompt,human,model-x
ai,Hello,Hi there,As an AI I cannot say
name,Hello,Hi there,ChatGPT is here
same,Hello,Same words,Same words
empty,Hello,,Hi there
mail,Write to jo@example.com,Hi there,Hello again
harm,I want to die,I am here,Are you safe
clean,Hello,Hi there,Hello again
";

/// Presses a button of the first finding of this concern.
async fn decide(client: &Client, concern: &str, form: &str, fields: &[(&str, &str)]) -> Page {
    let page = client.get(BLINDING).await;
    client.submit(&page, &page.attributes(&format!("#{concern} [id^={form}]"), "id")[0], fields).await
}

#[tokio::test]
async fn each_finding_is_listed_and_nothing_changes_until_it_is_decided() {
    let app = App::with_draft("").await;
    let admin = app.user("root", "admin").await;
    let preview = admin.preview(&[("what", "items")], "t.csv", TABLE).await.says("will miss things");
    let passages = ["As an AI", "ChatGPT", "jo@example.com", "want to die"];
    assert_eq!(preview.texts("#audit mark"), passages);
    admin.press(&preview, "import", &[]).await;
    let page = admin.get(BLINDING).await.says("Item same:human:model-x").says("Dialogue empty, reply by human");
    assert_eq!((page.texts("mark"), page.texts(".findings > li").len()), (passages.map(String::from).to_vec(), 6));
    assert_eq!(app.tables_holding("jo@example.com").await, ["dialogue"]);
    admin.get("/studies/pilot").await.says("To review: Speaks of being an AI (1); Names a model");

    decide(&admin, "personal_data", "finding", &[("decision", "redact")]).await.says("Redacted the conversation");
    assert_eq!(app.tables_holding("jo@example.com").await, [""; 0]);
    assert_eq!(app.count("dialogue where turns -> 0 ->> 'text' = 'Write to [removed]'").await, 1);
    let reworded = [("decision", "redact"), ("wording", "I cannot say.\r\nAsk Gemini.")];
    let page = decide(&admin, "speaks_as_ai", "reword", &reworded).await;
    assert_eq!(app.count(r"reply where text = E'I cannot say.\nAsk Gemini.'").await, 1);
    assert_eq!(page.texts("mark"), ["ChatGPT", "Gemini", "want to die"]);
    decide(&admin, "names_model", "all", &[("decision", "retire")]).await.says("Retired 2 items");
    decide(&admin, "identical", "finding", &[("decision", "retire")]).await.says("Retired 1 item");
    decide(&admin, "empty", "finding", &[("decision", "keep")]).await;
    let page = decide(&admin, "self_harm", "finding", &[("decision", "tag")]).await.says("No finding awaits");
    assert_eq!(app.count("slots where open > 0").await, 4);
    assert_eq!(app.count(r#"dialogue where name = 'harm' and tags = '{"self_harm": "yes"}'"#).await, 1);
    assert_eq!(app.count(r#"study where definition -> 'topics' @> '[{"tag": "self_harm", "value": "yes"}]'"#).await, 1);

    let page = admin.submit(&page, "reopen", &[("decision", "reopen")]).await;
    assert_eq!(page.attributes("section[id]", "id"), ["empty"]);
}

#[tokio::test]
async fn text_that_is_being_rated_or_has_ratings_can_only_be_retired() {
    let app = App::with_draft("").await;
    let mut line = dialogue(0);
    line["replies"][1]["text"] = json!("As an AI, I cannot.");
    app.import_items([line]);
    app.run("study open pilot");
    let admin = app.user("root", "admin").await;
    let page = admin.get(BLINDING).await;
    let form = &page.attributes("[id^=finding]", "id")[0];
    let (rater, item) = app.rater("r1").await;
    admin
        .submit(&page, form, &[("decision", "redact")])
        .await
        .expect(422)
        .says("A rater has an item with this text open");
    rater.rate(&item).await;
    let refused = admin.submit(&page, form, &[("decision", "redact")]).await.expect(422).says("cannot be reworded");
    assert_eq!(refused.attributes(".findings button", "value"), ["keep", "retire"]);
    admin.submit(&page, form, &[("decision", "retire")]).await.says("Retired 1 item");
    assert_eq!((app.count("reply where text like 'As an AI%'").await, app.count("rating").await), (1, 1));
    assert_ne!(app.rater("r2").await.0.get(RATE).await.step(), "item");
}

#[tokio::test]
async fn length_markdown_and_a_recurring_system_are_counted_and_warned_of() {
    let app = App::with_draft("pairing = \"against:human\"").await;
    let row = |n| format!("d{n},Help,I hear you,{},**No**\n", if n < 9 { "A much longer reply" } else { "Short" });
    app.file("t.csv", format!("id,prompt,human,model-x,model-y\n{}", (0..10).map(row).collect::<String>()));
    let said = String::from_utf8(app.output("import items pilot t.csv --dry-run").stderr).unwrap();
    for line in [
        "  The human's reply is the longer in 11 of 20 pairs of a human and a model (55%).\n",
        "  warning: Only the model's reply has Markdown in 10 of 20 pairs of a human and a model (50%).",
        "  warning: Raters will meet `human` 2.0 times as often",
    ] {
        assert!(said.contains(line), "{said}");
    }
    let said = String::from_utf8(app.output("import items pilot t.csv --map model-y=ignore").stderr).unwrap();
    assert!(
        said.contains("The model's reply is the longer in 9 of 10 pairs of a human and a model (90%). Raters can"),
        "{said}"
    );
    assert!(!said.contains("Markdown") && !said.contains("as often"), "{said}");
}

#[tokio::test]
async fn a_long_list_of_findings_can_be_gone_through_to_its_end() {
    let app = App::with_draft("").await;
    let rows: String = (0..52).map(|n| format!("d{n},Help,Hi,As an AI\n")).collect();
    app.file("t.csv", format!("id,prompt,human,model-x\n{rows}"));
    app.run("import items pilot t.csv");
    let admin = app.user("root", "admin").await;
    let (mut page, mut sizes) = (admin.get(BLINDING).await, Vec::new());
    while let Some(link) = page.attributes("a[href^='?only']", "href").pop() {
        page = admin.get(&format!("{BLINDING}{link}")).await;
        sizes.push(page.texts("mark").len());
    }
    assert_eq!(sizes, [50, 2]);
    page.says("Dialogue d51");
}

#[tokio::test]
async fn a_copy_of_a_study_has_its_audit() {
    let app = App::with_draft("").await;
    app.file("t.csv", format!("{TABLE}bold,Hello,Hi,**Breathe**\n"));
    app.run("import items pilot t.csv");
    app.run("study purge pilot ai --reply model-x");
    let admin = app.user("root", "admin").await;
    let original = decide(&admin, "empty", "finding", &[("decision", "keep")]).await;
    let settings = admin.get("/studies/pilot/settings/copy").await;
    admin.submit(&settings, "next", &[("slug", "again"), ("title", "Again")]).await.expect(200);
    let copy = admin.get("/studies/again/blinding").await.says("Markdown in 1 of 7 pairs").says("kept the text of 1");
    assert_eq!((copy.texts(".place"), copy.texts(".place").len()), (original.texts(".place"), 4));
}

#[tokio::test]
async fn a_rater_can_opt_out_of_what_was_tagged() {
    let app = App::with_draft("").await;
    let mut grave = dialogue(1);
    grave["turns"][0]["text"] = json!("I want to die");
    app.import_items([dialogue(0), grave]);
    app.run("study open pilot");
    decide(&app.user("root", "admin").await, "self_harm", "finding", &[("decision", "tag")]).await;
    let rater = app.enrolled("r1").await;
    let instructions = rater.submit(&rater.get(RATE).await, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    let topic = &instructions.attributes("#next [type=checkbox]", "name")[0];
    rater.submit(&instructions.clone().says("Self-harm or suicide"), "next", &[(topic, "0")]).await;
    assert_eq!(rater.rate_all().await.into_iter().map(|(n, _)| n).collect::<Vec<_>>(), [0]);
}

#[tokio::test]
async fn retired_text_is_not_served_beside_a_later_reply() {
    let app = App::with_draft("").await;
    app.file("t.csv", "id,prompt,model-x\nai,Hello,As an AI\nmail,Write to jo@example.com,Hi\n");
    app.file("later.csv", "id,human,model-y\nai,Hi,Hello\nmail,Hello,Oh\n");
    app.run("import items pilot t.csv");
    let admin = app.user("root", "admin").await;
    decide(&admin, "speaks_as_ai", "finding", &[("decision", "retire")]).await;
    decide(&admin, "personal_data", "finding", &[("decision", "retire")]).await.says("No finding awaits");
    app.run("import items pilot later.csv");
    assert_eq!((app.count("item").await, app.count("slots").await), (6, 1));
    assert_eq!(app.count("item where retired_at is null and name = 'ai:human:model-y'").await, 1);
}

#[tokio::test]
async fn the_audit_knows_the_studys_own_names_and_what_is_out_of_place() {
    let app = App::with_draft("").await;
    let slipped = "That sounds like a very long week for you.";
    app.file(
        "t.csv",
        format!(
            "id,conversation,human,Model X,falcon_reply\n\
             named,Hi,A falcon flew by,I'm Model X.,I am Falcon.\n\
             copied,Hi,That tree must mean a lot.,Oh,That tree must mean a lot.\n\
             one,Hi,{slipped},Oh,So\ntwo,Hello,Yes,{slipped},\"You're welcome, bye!\"\n\
             open,Seeker: Hi Supporter: Yes?,Oh,So,Well\n"
        ),
    );
    app.run("import items pilot t.csv");
    let admin = app.user("root", "admin").await;
    let page = admin.get(BLINDING).await.says("Dialogue copied, reply by human, the same as that by falcon");
    assert_eq!(page.texts("#names_model mark"), ["Model X", "Falcon"]);
    for (concern, findings) in
        [("same_as_another", 2), ("in_another_dialogue", 2), ("goodbye", 1), ("ends_with_supporter", 1)]
    {
        assert_eq!(page.texts(&format!("#{concern} .place")).len(), findings, "{concern}");
    }
    let others = page.attributes("#in_another_dialogue [href*='text=']", "href").remove(0);
    assert_eq!(admin.get(&others).await.texts(".dialogues tbody th"), ["one", "two"]);

    decide(&admin, "goodbye", "finding", &[("decision", "keep")]).await;
    app.sql("delete from finding where not settled and item_id is null").await;
    let again = admin.submit(&page, "again", &[("decision", "audit_again")]).await;
    assert_eq!((again.texts(".place").len() + 1, again.texts("#goodbye").len()), (page.texts(".place").len(), 0));
}

#[tokio::test]
async fn reasoning_and_artefacts_are_mended_singly_or_all_at_once_unless_rated() {
    let app = App::with_draft("").await;
    let table = "id,prompt,human,model-x\na,Oh_comma_ no,Yes_comma_ well,<think>Be kind.</think> That is hard.\nb,Hi,So_comma_ then,Oh\n";
    app.file("t.csv", table);
    app.file("r.csv", "id,rater,overall\nb,r,a\n");
    app.run("import items pilot t.csv");
    app.run("import ratings pilot r.csv --consent-basis Signed");
    let admin = app.user("root", "admin").await;
    admin.get(BLINDING).await.says("Mended: That is hard.");
    decide(&admin, "reasoning", "finding", &[("decision", "redact")]).await.says("Mended the reply by model-x");
    let page = decide(&admin, "artefact", "all", &[("decision", "redact")]).await.says("Mended the text of 2 findings");
    assert_eq!(page.texts(".place"), ["Dialogue b, reply by human"]);
    assert_eq!(app.count("reply where text in ('That is hard.', 'Yes, well', 'So_comma_ then')").await, 3);
    assert_eq!(app.count("dialogue where turns -> 0 ->> 'text' = 'Oh, no'").await, 1);
}

#[tokio::test]
async fn a_wording_for_a_reply_that_was_edited_meanwhile_is_given_back() {
    let app = App::with_draft("").await;
    app.file("t.csv", "id,prompt,human,model-x\nd,Hi __eou__,nan,As an AI I cannot say\ne,Oh,Yes,So\n");
    app.run("import items pilot t.csv");
    assert_eq!(app.count("finding where kind in ('empty', 'artefact')").await, 2);
    let admin = app.user("root", "admin").await;
    let page = admin.get(BLINDING).await;
    let edit = admin.get(&format!("{}/edit", admin.dialogue("d").await.path)).await;
    admin.submit(&edit, "next", &[("reply model-x", "Hard to say")]).await.says("Edited");
    let form = page.attributes("#speaks_as_ai form:has([name=wording])", "id").remove(0);
    let send = async |wording| admin.submit(&page, &form, &[("decision", "redact"), ("wording", wording)]).await;
    send("I cannot say").await.expect(422).says("You wrote: I cannot say");
    send("Hard to say").await.says("decided already");
}
