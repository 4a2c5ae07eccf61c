//! Labels as people's files have them.

use super::{answers, with_emotions, with_study};
use crate::support::rows;

const RATINGS: &str = "import ratings pilot labels.csv --consent-basis public";

#[tokio::test]
async fn a_column_a_label_gives_dialogues_and_ratings_from_one_file() {
    let app = with_study("preset = 'emotions'").await;
    let file = "text,id,subreddit,rater_id,example_very_unclear,Anger,joy,neutral\n\
        That hurt a lot,e1,sad,7,False,1,0,0\nThat hurt a lot,e1,sad,9,False,1,1,0\n\
        What a day it was,e2,fun,7,False,0,0,0\nWhat a day it was,e2,fun,9,True,0,0,0\n";
    app.file("labels.csv", file);
    app.run("import items pilot labels.csv");
    assert_eq!(Vec::from_iter(rows(app.run("study items pilot")).iter().map(|row| row["item"].clone())), ["e1", "e2"]);
    let said = String::from_utf8(app.output(RATINGS).stderr).unwrap();
    assert!(
        said.contains("never chosen: admiration, amusement, annoyance") && said.contains("The row is left out"),
        "{said}"
    );
    assert_eq!(answers(&app, "ratings.csv"), ["e1 anger", "e1 anger;joy", "e2 none"]);

    app.file("labels.csv", "id,rater,anger,joy\ne1,11,0.7,0\n");
    app.refuses(RATINGS, "Put a 1 under each option");
}

#[tokio::test]
async fn a_column_an_annotator_imports_and_a_column_of_unknown_labels_is_asked_about() {
    let app = with_emotions(2).await;
    app.file(
        "labels.csv",
        "id,Annotator 1,annotator_2,majority\nd0,\"Joy, anger\",joy,joy\nd1,,\"['grief', 'fear']\",fear\n",
    );
    app.run(RATINGS);
    assert_eq!(answers(&app, "ratings.csv"), ["d0 anger;joy", "d0 joy", "d1 fear;grief"]);
    assert_eq!(app.count("participant").await, 2);

    app.file("judged.csv", "id,model-x,gold\nd0,happy;anger,joy\nd1,fear,fear\nd1,fear,fear\n");
    app.refuses("import verdicts pilot judged.csv", "answer_by:model-x");
    let mapped = "import verdicts pilot judged.csv --map model-x=answer_by:x --map gold=ignore";
    app.refuses(mapped, "`happy` is none of its options");
    app.run(&format!("{mapped} --answer happy=joy"));
    assert_eq!(answers(&app, "verdicts.csv"), ["d0 anger;joy", "d1 fear"]);
}

#[tokio::test]
async fn a_bundle_of_dialogues_alone_imports_again_with_the_same_figures() {
    let app = with_emotions(12).await;
    let feelings = ["joy", "anger;fear", "none", "fear"];
    let row = |n: usize, by: usize| format!("d{n},r{by},emotions,{}\n", feelings[(n + by * (n % 3)) % 4]);
    app.file(
        "labels.csv",
        format!("item,rater,question,answer\n{}", String::from_iter((0..36).map(|n| row(n / 3, n % 3)))),
    );
    app.run(RATINGS);
    app.file("judged.csv", format!("item,judge,question,answer\n{}", String::from_iter((0..12).map(|n| row(n, 0)))));
    app.run("import verdicts pilot judged.csv");
    let report = app.pilot_report();
    let question = &report["questions"]["emotions"];
    assert!(
        question["agreement"]["alpha_masi"]["ci95"].is_array()
            && question["judges"]["r0"]["f1_macro"]["value"].is_f64()
    );
    assert_eq!(report["answers"]["systems"]["claim"], "unknown");
    assert!(app.run("report pilot").contains("Another rater"));
    app.refuses("compare pilot --candidate a --baseline b --margin 0.1", "no system");

    let other = crate::support::App::start().await;
    app.export("analysis")
        .iter()
        .filter(|(name, _)| !name.contains('/'))
        .for_each(|(name, content)| other.file(name, content));
    for line in ["study create study.toml", "import items pilot items.jsonl", "import verdicts pilot verdicts.csv"] {
        other.run(line);
    }
    other.run("import ratings pilot ratings.csv --consent-basis bundle");
    assert_eq!(&other.pilot_report()["questions"]["emotions"], question);
}

#[tokio::test]
async fn a_study_file_says_what_is_wrong_with_a_choice() {
    let app = crate::support::App::start().await;
    let choice = "[[questions]]\nid = 'q'\nkind = 'choice'\nprompt = '?'\n";
    let two = "options = [{id = 'x', label = 'X'}, {id = 'y', label = 'Y'}]";
    for (rest, expected) in [
        (choice.to_owned(), "2 to 60 `options`"),
        (format!("{choice}{}", two.replace("'y'", "'none'")), "`none` cannot be an option's id"),
        (format!("{choice}{}", two.replace("'Y'", "'x'")), "Two options are called `x`"),
        (format!("preset = 'heart'\npairing = 'none'\n{choice}{two}"), "a question is about replies"),
        (format!("{}{two}", choice.replace("choice", "text")), "Only a choice has"),
    ] {
        app.file("bad.toml", format!("slug = 'bad'\ntitle = 'Bad'\n{rest}"));
        app.refuses("study create bad.toml", expected);
    }
}
