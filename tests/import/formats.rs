//! Other people's formats, from the examples in the manual.

use serde_json::json;

use super::{item_ids, with_systems};
use crate::support::{App, rows};

/// Saves the example under this heading of `docs/formats.md` as the file `example`.
fn example(app: &App, heading: &str) {
    let (_, section) = include_str!("../../docs/formats.md").split_once(&format!("### {heading}\n")).unwrap();
    app.file("example", section.split("```").nth(1).unwrap().split_once('\n').unwrap().1);
}

#[tokio::test]
async fn each_example_of_items_in_the_manual_imports_as_it_says() {
    let app = App::with_draft("").await;
    for (heading, flags, added) in [
        ("Our format", "", "1 dialogue, 2 replies and 1 item"),
        ("A column a system", "", "1 dialogue, 2 replies and 1 item"),
        ("A row a reply", "", "1 dialogue, 3 replies and 2 items"),
        ("A row a pair", "", "1 dialogue, 2 replies and 1 item"),
        ("A conversation in a cell", "", "2 dialogues, 4 replies and 2 items"),
        ("Later replies", "", "0 dialogues, 1 reply and 2 items"),
        ("Chat messages", "", "1 dialogue, 2 replies and 1 item"),
        ("ShareGPT", " --system model-x", "1 dialogue, 1 reply and 0 items"),
        ("ESConv", "", "1 dialogue, 1 reply and 0 items"),
        ("Chosen and rejected", "", "1 dialogue, 2 replies and 1 item"),
        ("Check items in a table", "", "1 dialogue, 2 replies and 1 item"),
        ("A row an utterance", " --system human", "1 dialogue, 1 reply and 0 items"),
        ("Objects and lists", "", "1 dialogue, 2 replies and 1 item"),
        ("HEART", "", "1 dialogue, 4 replies and 5 items"),
        ("HeartBench", "", "1 dialogue, 0 replies and 0 items"),
    ] {
        example(&app, heading);
        let line = format!("import items pilot example{flags}");
        assert_eq!(app.run(&line).lines().next().unwrap(), format!("Added {added}."), "{heading}");
        assert!(app.run(&line).starts_with("Added nothing."), "{heading}");
    }
    for stored in [
        r#"dialogue where name = '007' and tags = '{"turn_type": "regular"}'"#,
        "dialogue where name = 'd3' and turns -> 1 ->> 'role' = 'supporter' and jsonb_array_length(turns) = 3",
        "reply r, dialogue d where d.id = dialogue_id and system = 'human' and tags ->> 'emotion_type' = 'anxiety'
           and r.text = E'That is a lot.\\nWhat worries you most?' and jsonb_array_length(turns) = 1",
        "dialogue where turns -> 0 ->> 'role' = 'seeker' and checklist @> '[{\"id\": \"c1\", \"weight\": 2}, {\"veto\": true}]'",
    ] {
        assert_eq!(app.count(stored).await, 1, "{stored}");
    }
    assert_eq!(app.tables_holding("You are Model X").await, [""; 0]);
}

#[tokio::test]
async fn each_example_of_answers_in_the_manual_goes_to_the_right_reply() {
    let app = App::with_draft("").await;
    for (heading, kinds) in [
        ("Our format", &["items"][..]),
        ("Long form", &["ratings"]),
        ("Wide form", &["verdicts"]),
        ("Chatbot Arena battles", &["items", "ratings"]),
        ("FastChat pair judgments", &["verdicts"]),
        ("AlpacaEval annotations", &["items", "verdicts"]),
    ] {
        example(&app, heading);
        for kind in kinds {
            let basis = if *kind == "ratings" { " --consent-basis Published" } else { "" };
            app.run(&format!("import {kind} pilot example{basis}"));
        }
    }
    let bundle = app.export("analysis");
    let answers = |file: &str, by: &str| {
        let overall = rows(&bundle[file]).into_iter().filter(|row| row["question"] == "overall");
        let mut said: Vec<String> = overall
            .map(|row| {
                let system = |side: &str| row.get(&format!("system_{}", row[side])).unwrap_or(&row[side]).clone();
                format!("{}: {}, {} first", row[by], system("answer"), system("shown_first"))
            })
            .collect();
        said.sort();
        said
    };
    assert_eq!(answers("ratings.csv", "group"), [": model-y, model-x first", "experts: human, model-x first"]);
    assert_eq!(
        answers("verdicts.csv", "judge"),
        [
            "judge-x: model-x,  first",
            "judge-y: human, model-x first",
            "judge-y: unparsed, human first",
            "judge-z: model-y,  first"
        ]
    );
}

#[tokio::test]
async fn battles_in_either_order_are_one_item_and_a_bad_row_is_left_out_only_on_request() {
    let app = App::with_draft("").await;
    let battle = |voter: &str, (a, b): (&str, &str), winner: &str, asked_b: &str| {
        let side =
            |asked: &str, by: &str| json!([{"role": "user", "content": asked}, {"role": "assistant", "content": by}]);
        json!({"question_id": "q", "model_a": a, "model_b": b, "winner": winner, "judge": voter,
               "conversation_a": side("Help", a), "conversation_b": side(asked_b, b)})
    };
    app.items_file([
        battle("u1", ("x", "y"), "model_b", "Help"),
        battle("u2", ("y", "x"), "model_a", "Help"),
        battle("u3", ("x", "y"), "model_a", "Other"),
    ]);
    app.refuses("import items pilot items.jsonl", "line 3, field `conversation_b`: The two sides' histories differ");
    assert_eq!(app.count("dialogue").await, 0);
    app.run("import items pilot items.jsonl --skip-bad-rows");
    app.run("import ratings pilot items.jsonl --skip-bad-rows --consent-basis Published");
    assert_eq!(item_ids(&app), ["q:x:y"]);
    assert_eq!(app.count("rating").await, 2);
    assert_eq!(
        app.count("(select distinct shown_first from rating where answers #>> '{overall,preference,0}' = 'b') s").await,
        2
    );
}

#[tokio::test]
async fn an_answer_with_two_readings_is_asked_about_and_never_picked() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["human", "model-x"])]);
    app.file("v.csv", "id,Winner\nd0,2.0\n");
    app.refuses("import verdicts pilot v.csv", "--judge NAME");
    app.refuses("import verdicts pilot v.csv --judge j1", "--answer '2=…'");
    app.refuses("import verdicts pilot v.csv --judge j1 --answer 2=b --map Winer=answer", "Did you mean `Winner`?");
    app.run("import verdicts pilot v.csv --judge j1 --answer 2=b");
    app.file("v.csv", "id,judge,answer,shown_first\nd0,j2,left,\n");
    app.refuses("import verdicts pilot v.csv", "--answer 'left=…'");
    app.file("v.csv", "id,judge,answer,shown_first\nd0,j2,left,b\nd0,j3,Model X,\nd0,j4, Ｂ. ,\n");
    app.run("import verdicts pilot v.csv");
    assert_eq!(app.count("verdict where answers #>> '{overall,preference,0}' = 'b'").await, 4);
}

#[tokio::test]
async fn raters_keep_their_groups_through_an_export() {
    let (app, other) = (App::with_draft("").await, App::with_draft("").await);
    app.import_items([with_systems(0, &["x", "y"])]);
    app.file("r.csv", "item,rater,group,overall\nd0:x:y,p,=experts,a\nd0:x:y,q,crowd,b\nd0:x:y,r,,b\n");
    app.run("import ratings pilot r.csv --consent-basis Published");
    app.export("analysis")
        .iter()
        .filter(|(name, _)| !name.contains('/'))
        .for_each(|(name, file)| other.file(name, file));
    other.run("import items pilot items.jsonl");
    other.run("import ratings pilot ratings.csv --consent-basis Bundle");
    let groups =
        "(select distinct group_name, answers #>> '{overall,preference,0}' from counted_rating) r (name, answer)";
    assert_eq!(
        other.count(&format!("{groups} where (name, answer) in (('=experts', 'a'), ('crowd', 'b'), ('', 'b'))")).await,
        3
    );
}

#[tokio::test]
async fn a_rule_that_would_make_too_many_pairs_is_refused() {
    let app = App::with_draft("").await;
    let systems: Vec<String> = (0..201).map(|n| format!("s{n}")).collect();
    app.items_file([with_systems(0, &systems.iter().map(String::as_str).collect::<Vec<_>>())]);
    app.refuses("import items pilot items.jsonl --skip-bad-rows", "over 20,000 items. Use `sample:N`");
}
