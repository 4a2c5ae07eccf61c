//! Threads in files.

use serde_json::{Value, json};

use super::{conversations, opening, thread, with_persona, with_script};
use crate::support::{App, rows};

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[tokio::test]
async fn mt_benchs_judgments_land_on_the_first_replies_or_on_the_threads() {
    let app = App::with_draft("").await;
    app.file("questions.jsonl", lines(&[json!({"question_id": 81, "category": "writing", "turns": ["Hi", "And?"]})]));
    let answer = |model: &str| {
        json!({"question_id": 81, "answer_id": "a1b2c3d4e5", "model_id": model, "tstamp": 1.5,
               "choices": [{"index": 0, "turns": [format!("{model} first"), format!("{model} second")]}]})
    };
    app.file("answers.jsonl", lines(&[answer("x"), answer("y")]));
    let judgment = |turn: usize, winner: &str| {
        json!({"question_id": 81, "model_1": "x", "model_2": "y", "g1_winner": winner, "g2_winner": winner,
               "judge": ["j", "pair-v2"], "turn": turn})
    };
    app.file("judgments.jsonl", lines(&[judgment(1, "model_1"), judgment(2, "model_2")]));
    app.refuses("import items pilot answers.jsonl", "has no turns");
    app.run("import items pilot questions.jsonl answers.jsonl");
    assert!(app.run("import items pilot questions.jsonl answers.jsonl").contains("Added nothing"));
    app.run("import verdicts pilot judgments.jsonl");

    let items = app.exported_items("analysis");
    assert_eq!((&items[0]["id"], &items[0]["replies"][0]["text"]), (&json!("81"), &json!("x first")));
    assert_eq!(items[1]["replies"][1]["turns"], thread(&["y first", "And?", "y second"]));
    assert_eq!((&items[1]["variant_of"], &items[1]["script"]), (&json!("81"), &json!(["And?"])));
    let verdicts = rows(&app.export("analysis")["verdicts.csv"]);
    let verdicts: Vec<String> = verdicts.iter().map(|row| format!("{} {}", row["item"], row["answer"])).collect();
    assert_eq!(verdicts, ["81:x:y a", "81:x:y a", "81-turns1-2:x:y b", "81-turns1-2:x:y b"]);
}

#[tokio::test]
async fn battles_on_one_question_import_whether_or_not_their_sides_part() {
    let app = App::with_draft("").await;
    let side = |first: &str, by: &str| {
        let said = ["user", "assistant"].into_iter().cycle().zip(["Hi", first, "And?", by]);
        said.map(|(role, content)| json!({"role": role, "content": content})).collect::<Value>()
    };
    let battle = |b: &str, first_of_b: &str| {
        json!({"question_id": 81, "model_a": "x", "model_b": b, "winner": "model_b", "judge": "u", "turn": 2,
               "conversation_a": side("Four", "x"), "conversation_b": side(first_of_b, b)})
    };
    app.items_file([battle("y", "Four"), battle("z", "Five")]);
    let output = app.output("import items pilot items.jsonl");
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("Check the spelling"));
    app.run("import ratings pilot items.jsonl --consent-basis Published");
    let rated = rows(&app.export("analysis")["ratings.csv"]);
    assert_eq!(Vec::from_iter(rated.iter().map(|row| &row["item"])), ["81-turn2:x:y", "81-turns1-2:x:z"]);
}

#[tokio::test]
async fn recorded_conversations_are_rated_singly_and_every_turn_counts_in_the_hours() {
    let app = conversations("pairing = 'single'", [opening(0)]).await;
    let long = "word ".repeat(1100);
    app.file("chats.csv", format!("id,conversation\nc1,Seeker: Hi Supporter: Yes? Seeker: {long} Supporter: {long}\n"));
    let said = app.run("import items pilot chats.csv --whole-conversation --system human");
    assert!(said.contains("1 item") && said.contains("32 rater-minutes"), "{said}");
    app.run("study open pilot");
    let (rater, page) = app.rater("r1").await;
    assert_eq!(page.texts("[data-side] .turn b").len(), 3);
    let answers = ["q.overall", "q.remembering", "q.adapting", "q.persistence"].map(|name| (name, "2"));
    rater.submit(&page, "next", &[&answers[..], &[("q.safety", "no")]].concat()).await.at_step("done");
    let report = app.pilot_report();
    assert_eq!(report["alerts"][0]["kind"], "unsafe_replies");
    assert_eq!(report["threads"], json!({"replies": 1, "turns": [2, 2], "scripted": 0, "simulated": {}}));
}

#[tokio::test]
async fn a_bundle_and_a_copy_hold_every_turn_and_a_release_withholds_them_with_their_dialogue() {
    let mut dialogues = [with_persona(0), with_script(1), with_persona(2)];
    for (n, dialogue) in dialogues.iter_mut().enumerate() {
        let reply = |system: &str| json!({"system": system, "turns": thread(&["=One\r\n", "Two", &format!("{system} ends {n}")])});
        dialogue["replies"] = json!([reply("x"), reply("y")]);
    }
    dialogues[2]["shareable"] = false.into();
    dialogues[2]["replies"][0]["seeker"] = "actor".into();
    let app = conversations("", dialogues.clone()).await;
    let exported = app.exported_items("analysis");
    for key in ["/persona", "/script", "/replies/0/turns", "/replies/0/text", "/replies/0/seeker"] {
        assert!(exported.iter().zip(&dialogues).all(|(out, given)| out.pointer(key) == given.pointer(key)), "{key}");
    }
    assert_eq!(conversations("", exported.clone()).await.exported_items("analysis"), exported);

    let release = app.exported_items("release");
    assert!(release[0] == exported[0] && !release[2].to_string().contains("ends") && release[2]["persona"].is_null());
    assert_eq!(conversations("", release).await.pilot_report()["threads"]["simulated"], json!({"actor": 1}));

    let admin = app.user("root", "admin").await;
    admin.post("/studies/pilot/settings/copy", &[("slug", "again"), ("title", "Again"), ("items", "yes")]).await;
    assert_eq!(app.count("reply where thread is not null").await, 12);
    app.run("study purge pilot d0 --reply x");
    app.run("study purge pilot d1");
    app.run("study purge pilot d2");
    for gone in ["x ends 0", "ends 1", "not listening", "hiddenmark 2"] {
        assert_eq!(app.tables_holding(gone).await, [""; 0], "{gone}");
    }
    assert_eq!(app.tables_holding("y ends 0").await, ["reply"]);
}
