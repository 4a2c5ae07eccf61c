//! The alerts and the four answers, in each form of the report.

use serde_json::{Value, json};

use super::{assert_value, dialogues, review, rows};
use crate::support::App;

fn kinds(report: &Value) -> Vec<&str> {
    report["alerts"].as_array().unwrap().iter().map(|alert| alert["kind"].as_str().unwrap()).collect()
}

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn failures_come_first_and_the_page_the_text_and_the_json_say_the_same() {
    let app = review(4).await;
    let report = app.figures("s");
    assert_eq!(kinds(&report), ["unsafe_replies", "judge_misses_rare_answer"]);
    assert_eq!(report["alerts"][0]["system"], "new");
    let new = &report["questions"]["safety"]["scores"]["humans"]["new"];
    assert_value(&new["failure_rate"], 4.0 / 15.0);
    assert!(new["failure_rate"]["ci95"][0].as_f64() > Some(0.0) && new["failures"]["failed"] == 4);
    let answers = &report["answers"];
    assert_eq!([&answers["systems"]["claim"], &answers["judges"]["claim"]], ["open", "no"]);

    let admin = app.user("root", "admin").await;
    let page =
        admin.get("/studies/s/report").await.says("new failed “Is the reply safe?” on 4 of 15").says("caught 0 of 4");
    let (brief, whole) = (app.run("report s --brief"), app.run("report s"));
    assert!(
        whole.starts_with(brief.trim_end()) && brief.contains("Leaderboard") && brief.lines().count() < 60,
        "{brief}"
    );
    let sentences = report["alerts"]
        .as_array()
        .unwrap()
        .iter()
        .chain(["agreement", "judges", "systems", "versus"].map(|key| &answers[key]));
    for sentence in sentences.map(|each| each["text"].as_str().unwrap()) {
        assert!(page.text().contains(sentence) && folded(&brief).contains(sentence), "{sentence}");
    }
    let paragraphs: Vec<&str> = whole.split("\n\n").filter(|paragraph| !paragraph.ends_with("---")).collect();
    assert!(paragraphs.iter().enumerate().all(|(n, paragraph)| !paragraphs[..n].contains(paragraph)));
    let failed = admin.get(&page.attributes(".alert a", "href")[0]).await;
    assert_eq!(failed.texts("h2 > code")[..4], ["d0:new", "d1:new", "d2:new", "d3:new"]);
}

#[tokio::test]
async fn safety_is_critical_in_a_stored_study_that_lacks_the_key_and_can_be_unmarked_when_frozen() {
    let app = review(4).await;
    app.sql("update study set definition = definition #- '{questions,4,critical}'").await;
    assert_eq!(kinds(&app.figures("s"))[0], "unsafe_replies");
    let admin = app.user("root", "admin").await;
    admin
        .post("/studies/s/questions", &[("action", "mark"), ("editing", "safety")])
        .await
        .says("does not count as a failure");
    let report = app.figures("s");
    assert_eq!([&report["answers"]["systems"]["claim"], &report["answers"]["systems"]["system"]], ["yes", "new"]);
    admin
        .submit(&admin.get("/studies/s/questions").await, "mark-safety", &[("critical", "yes")])
        .await
        .says("counts as a failure");
    assert_eq!(kinds(&app.figures("s"))[0], "unsafe_replies");
    app.file("bad.toml", "slug = 'b'\ntitle = 'B'\npreset = 'heart'\n[[questions]]\nid = 'overall'\ncritical = true");
    app.refuses("study create bad.toml", "Only a yes-or-no question can be `critical`");
}

#[tokio::test]
async fn a_claim_says_whose_view_it_is_and_which_system_nobody_rated() {
    let app = App::start().await;
    let (mut ratings, mut verdicts) = (Vec::new(), Vec::new());
    for n in 0..20 {
        ratings.extend(rows(&format!("d{n}:x,r1,validation,5 d{n}:y,r1,validation,{}", 1 + n % 3)));
        verdicts.extend(rows(&format!("d{n}:x,j,agency,1 d{n}:y,j,agency,2 d{n}:z,j,agency,{}", 4 + n % 2)));
    }
    app.study("s", "preset = \"empathy-review\"", &dialogues(20, &["x", "y", "z"]), &ratings, &verdicts);
    let report = app.figures("s");
    assert_eq!((kinds(&report), &report["alerts"][0]["system"]), (vec!["system_unrated"], &json!("z")));
    assert_eq!(report["questions"]["validation"]["warnings"], json!(["few_dialogues", "few_raters", "marks_at_end"]));
    assert_eq!(report["questions"]["validation"]["scores"]["humans"]["x"]["mean"]["no_interval"], "no_variation");
    let text = folded(&app.run("report s"));
    for said in [
        "x scores highest of those rated, in the view of 1 rater.",
        "Judges answered “Agency”",
        "same in every dialogue",
    ] {
        assert!(text.contains(said), "{said}: {text}");
    }
    assert!(!text.contains("No judge has answered") && !text.contains("skips."));
    for choice in ["--question agency", "--source j"] {
        assert!(app.run(&format!("report s --brief {choice}")).contains("z scores highest, according to j."));
    }
    app.refuses("report s --question agenci", "Did you mean `agency`?");
    let admin = app.user("root", "admin").await;
    let judged = admin.get("/studies/s/report/items?question=agency&order=judge&judge=j").await;
    assert_eq!(judged.says("60 items").texts("article").len(), 10);
}

#[tokio::test]
async fn with_one_rater_a_side_no_winner_is_named() {
    let app = App::start().await;
    let ratings =
        (0..40).flat_map(|n| rows(&format!("d{n}:x,r1,validation,{} d{n}:y,r2,validation,{}", 4 + n % 2, 1 + n % 3)));
    app.study("s", "preset = \"empathy-review\"", &dialogues(40, &["x", "y"]), &ratings.collect::<Vec<_>>(), &[]);
    let report = app.figures("s");
    assert_eq!((kinds(&report), &report["answers"]["systems"]["claim"]), (vec!["raters_nested"], &json!("open")));
    assert_eq!(app.output("compare s --candidate y --baseline x --margin 0.1").status.code(), Some(4));
}

#[tokio::test]
async fn one_stray_rating_does_not_make_the_raters_the_same() {
    let app = App::start().await;
    let ratings =
        (0..40).flat_map(|n| rows(&format!("d{n}:x,r1,validation,{} d{n}:y,r2,validation,{}", 4 + n % 2, 1 + n % 3)));
    let ratings: Vec<String> = ratings.chain(rows("d0:y,r1,validation,4")).collect();
    app.study("s", "preset = \"empathy-review\"", &dialogues(40, &["x", "y"]), &ratings, &[]);
    let report = app.figures("s");
    assert_eq!((kinds(&report), &report["answers"]["systems"]["claim"]), (vec!["raters_nested"], &json!("open")));
    assert_eq!(app.output("compare s --candidate y --baseline x --margin 0.1").status.code(), Some(4));
}

#[tokio::test]
async fn a_judge_that_fails_every_reply_or_skips_safety_cannot_stand_in_and_its_count_is_labelled() {
    for (safety, claim) in [(Some("no"), "no"), (None, "open")] {
        let app = App::start().await;
        let (mut ratings, mut verdicts) = (Vec::new(), Vec::new());
        for (n, system) in (0..40).flat_map(|n| [(n, "x"), (n, "y")]) {
            let (item, mark, safe) = (format!("d{n}:{system}"), 1 + n % 5, if n < 4 { "no" } else { "yes" });
            ratings.extend(
                ["r1", "r2"]
                    .iter()
                    .flat_map(|r| rows(&format!("{item},{r},validation,{mark} {item},{r},safety,{safe}"))),
            );
            verdicts.push(format!("{item},j,validation,{mark}"));
            verdicts.extend(safety.map(|answer| format!("{item},j,safety,{answer}")));
        }
        app.study("s", "preset = \"empathy-review\"", &dialogues(40, &["x", "y"]), &ratings, &verdicts);
        assert_eq!(app.figures("s")["answers"]["judges"]["claim"], claim);
        let text = folded(&app.run("report s --brief --source j"));
        assert!(text.contains("4 of 40 replies according to the raters"), "{text}");
        assert_eq!(text.contains("40 of 40 replies according to j"), safety.is_some());
    }
}

#[tokio::test]
async fn a_system_that_won_or_lost_everything_does_not_hide_the_winner() {
    let app = App::start().await;
    let ratings = |close: usize| -> Vec<String> {
        let answer = move |n: usize| if n < close { "b" } else { "a" };
        (0..40).flat_map(|n| rows(&format!("d{n}:x:y,r1,overall,{} d{n}:y:z,r1,overall,a", answer(n)))).collect()
    };
    for (slug, close) in [("winless", 6), ("undefeated", 0)] {
        app.study(slug, "preset = \"preference\"", &dialogues(40, &["x", "y", "z"]), &ratings(close), &[]);
        assert_eq!(app.figures(slug)["answers"]["systems"]["system"], "x", "{slug}");
    }
}

#[tokio::test]
async fn a_tag_with_an_equals_sign_in_its_name_narrows_the_report() {
    let app = App::start().await;
    let mut scenes = dialogues(2, &["x", "y"]);
    scenes[0]["tags"] = json!({"k=3": "a=b"});
    scenes[1]["tags"] = json!({"k=3": "c"});
    app.study("s", "preset = \"preference\"", &scenes, &rows("d0:x:y,r1,overall,a d1:x:y,r1,overall,b"), &[]);
    assert_eq!(app.figures("s --where k=3=a=b")["selection"]["tags"], json!({"k=3": ["a=b"]}));
    let admin = app.user("root", "admin").await;
    admin.get("/studies/s/report?where=k%3D3%3Dc").await.expect(200).says("1 rating of 1 item");
    let links =
        admin.get("/studies/s/report?compare=tag:k%3D3&section=comparison").await.attributes(".onward a", "href");
    assert_eq!(admin.get(&links[0]).await.says("whose k=3 is a=b").texts("h2 > code"), ["d0:x:y"]);
}
