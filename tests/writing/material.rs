//! A writing study follows its rating study, and has no material of its own.

use super::{WRITE, answered, with_writing};
use crate::support::{App, HIDDEN, dialogue};

#[tokio::test]
async fn one_button_makes_the_writing_study_once_with_its_own_consent_text_and_pages() {
    let app = App::with_open("support = 'Call us.'", (0..2).map(dialogue)).await;
    let admin = app.user("root", "admin").await;
    let overview = admin.get("/studies/pilot").await;
    for _ in 0..2 {
        admin
            .submit(&overview, "make-writing", &[])
            .await
            .says("0 of 6 replies, at 3 a dialogue")
            .says("See to the consent");
    }
    assert_eq!(app.count("study").await, 2);
    let own = |page: &str| format!("/studies/pilot-writers{page}");
    admin.get(&own("/consent-form")).await.says("characters that were pasted").says("language models");
    admin.get(&own("/preview")).await.at_step("write").says("At most 40 words");
    let settings = admin.get(&own("/settings")).await.says("Call us.").says("Do not use a chatbot");
    admin.submit(&settings, "next", &[("replies_per_dialogue", "5"), ("block_paste", "yes")]).await.says("saved");
    let file = admin.get(&own("/file")).await;
    assert!(file.text().contains("block_paste = true") && !file.text().contains("gold_rate"));
    admin.submit(&file, "next", &[]).await.says("saved");
    for tab in admin.get(&own("")).await.says("0 of 10 replies").attributes(".tabs a", "href") {
        admin.get(&tab).await.expect(200);
    }
    for page in ["/import", "/dialogues", "/report", "/quality", "/models", "/settings/copy"] {
        admin.get(&own(page)).await.expect(422).says("is a writing study");
    }
    app.refuses("import items pilot-writers items.jsonl", "is a writing study");
    app.refuses("study enrol pilot-writers root", "has been able to see");
    app.refuses("study delete pilot --yes", "Delete that first");
}

#[tokio::test]
async fn imports_tags_topics_and_retirements_reach_the_writers() {
    let app = with_writing(1, "", "").await;
    let writer = app.writer("w1").await;
    app.run(&format!("study retire pilot --dialogue {HIDDEN}-d0"));
    writer.get(WRITE).await.at_step("done");
    app.run(&format!("study restore pilot --dialogue {HIDDEN}-d0"));
    app.import_items([1, 2].map(answered));
    app.pilot_file("shareable = true\ntopics = [{ label = 'Grief', tag = 'topic', value = 'grief' }]");
    app.run("study update pilot.toml");
    let instructions = writer.get(WRITE).await.at_step("instructions").says("Grief");
    let held = writer.submit(&instructions, "next", &[("topic", "0")]).await.trouble();
    app.file("tags.csv", format!("dialogue,topic\n{HIDDEN}-d{held},grief\n"));
    app.run("study tag pilot tags.csv");
    assert_eq!(writer.write_all("Words").await, [3 - held]);
    assert_eq!(app.writer("w2").await.write_all("Words").await, [0, 1, 2]);
    app.refuses("import undo pilot 2", "A writer has answered");
    app.import_items([answered(3)]);
    app.run("import undo pilot 3");
    assert_eq!(app.count("dialogue").await, 6);
}

#[tokio::test]
async fn a_conversation_is_fixed_once_it_is_written_for_and_a_writers_flag_can_retire_it() {
    let app = with_writing(1, "", "").await;
    let admin = app.user("root", "admin").await;
    let edit =
        async |text| admin.submit(&admin.get("/studies/pilot/dialogues/1/edit").await, "next", &[("turn", text)]).await;
    edit("Trouble 7").await.says("Edited");
    let writer = app.writer("w1").await;
    let page = writer.get(WRITE).await;
    assert_eq!((page.trouble(), page.attributes("input[name=flag]", "value").len()), (7, 4));
    edit("Trouble 8").await.expect(422).says("has it open");
    writer.submit(&page, "next", &[("reply", "Words"), ("flag", "personal_data")]).await.says("Your flag");
    admin.get("/studies/pilot/export").await.says("writers flagged personal data");
    let flags = admin.get("/studies/writers/quality/flags").await.says("Trouble 7");
    admin.submit(&flags, "flagged-1", &[("ruling", "retire_dialogue")]).await.says("No flagged item is waiting");
    assert_eq!(app.count("dialogue where retired and not shareable").await, 2);
    assert!(app.run("replies accept writers --all").contains("Accepted 0"));
}
