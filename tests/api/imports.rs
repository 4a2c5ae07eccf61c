//! Importing through the API.

use reqwest::multipart::{Form, Part};

use super::{Script, json, refusal};
use crate::support::{App, HIDDEN, Page, dialogue};

impl Script {
    async fn import(
        &self,
        query: &str,
        fields: &[(&'static str, &'static str)],
        name: &'static str,
        content: &str,
    ) -> Page {
        let form = Form::new().part("files", Part::text(content.to_owned()).file_name(name));
        let form = fields.iter().fold(form, |form, (name, value)| form.text(*name, *value));
        self.send("POST", &format!("/studies/pilot/imports{query}"), |request| request.multipart(form)).await
    }
}

#[tokio::test]
async fn an_import_is_all_or_nothing_and_names_its_problems() {
    let app = App::with_draft("").await;
    let script = Script::of(&app, "root", "admin");
    let (good, kind) = (format!("{}\n{}\n", dialogue(0), dialogue(1)), ("kind", "items"));
    let bad = format!("{good}{{\n");
    for (query, fields) in [("", [kind, ("dry_run", "True")]), ("?dry_run=true", [kind; 2])] {
        let tried = json(&script.import(query, &fields, "i.jsonl", &good).await.expect(200));
        assert!(tried["added"]["items"] == 2 && tried["id"].is_null(), "{tried}");
    }
    refusal(script.import("", &[kind, ("dryrun", "true")], "i.jsonl", &good).await, 422, "`dryrun` is not known");
    let problem = json(&script.import("", &[kind], "i.jsonl", &bad).await.expect(422))["problems"][0].take();
    assert!(problem["file"] == "i.jsonl" && problem["line"] == 3, "{problem}");
    assert_eq!(app.count("dialogue").await, 0);

    let stored = json(&script.import("", &[kind, ("skip_bad_rows", "true")], "i.jsonl", &bad).await);
    assert!(stored["added"]["items"] == 2 && stored["skipped"]["total"] == 1, "{stored}");
    assert_eq!(json(&script.import("", &[kind], "i.jsonl", &good).await)["added"]["unchanged"], 2);
    let history = json(&script.get("/studies/pilot/imports").await);
    assert!(history[0]["id"] == stored["id"] && history[0]["made_by"] == "root" && history[1].is_null(), "{history}");
}

#[tokio::test]
async fn labels_take_a_mapping_and_ratings_need_a_basis() {
    let app = App::with_pilot(1, 1).await;
    let script = Script::of(&app, "c1", "coordinator");
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a").await;
    let file = format!("Which,overall\n{HIDDEN}-i0,second one\n");
    let send = async |fields: &[_]| {
        script
            .import("", &[&[("map", "Which=item"), ("answer", "second one=b")], fields].concat(), "l.csv", &file)
            .await
    };
    send(&[("kind", "verdicts"), ("judge", "j")]).await.expect(200);
    assert_eq!(app.count("verdict where judge = 'j' and answers #>> '{overall,preference,0}' = 'b'").await, 1);

    let ratings = [("kind", "ratings"), ("rater", "p"), ("consent_basis", "Asked"), ("scopes", "release")];
    send(&ratings[..2]).await.expect(422);
    refusal(send(&ratings).await, 422, "Only an admin");
    send(&ratings[..3]).await.expect(200);
    assert_eq!(app.count("counted_rating where scopes = '{take_part}'").await, 1);
}
