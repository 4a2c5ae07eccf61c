//! `blindpair compare`, and its page.

use serde_json::Value;

use super::{dialogues, review, rows};
use crate::support::App;

/// The exit code and the output.
fn compare(app: &App, arguments: &str) -> (i32, String) {
    let output = app.output(&format!("compare s {arguments}"));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[tokio::test]
async fn the_exit_code_is_the_verdict_and_the_page_says_the_same() {
    let app = review(0).await;
    let admin = app.user("root", "admin").await;
    let form = admin.get("/studies/s/report/compare").await.expect(200);
    assert_eq!(form.texts("[name=candidate] option")[1..], ["new", "old"]);
    for (candidate, baseline, margin, source, code, verdict) in [
        ("new", "old", "0.25", "humans", 0, "not_worse"),
        ("old", "new", "0.25", "calm", 3, "worse"),
        ("old", "new", "1.5", "humans", 4, "undecided"),
    ] {
        let arguments = format!("--candidate {candidate} --baseline {baseline} --margin {margin} --source {source}");
        let (exit, text) = compare(&app, &arguments);
        assert_eq!(exit, code, "{text}");
        let json: Value = serde_json::from_str(&compare(&app, &format!("{arguments} --format json")).1).unwrap();
        assert_eq!([&json["verdict"], &json["source"], &json["measure"]], [verdict, source, "mean"]);
        let query = format!("candidate={candidate}&baseline={baseline}&margin={margin}&source={source}");
        let page = admin.get(&format!("/studies/s/report/compare?{query}")).await;
        assert_eq!(page.texts("#gate p"), text.lines().collect::<Vec<_>>());
    }
    let refused = admin.get("/studies/s/report/compare?candidate=new&baseline=new&margin=0.125").await.expect(422);
    assert_eq!(refused.says("Name two systems").attributes("[name=margin]", "value"), ["0.125"]);
}

#[tokio::test]
async fn a_candidate_that_fails_a_critical_question_more_often_is_never_passed() {
    for (failures, code) in [(1, 4), (6, 3), (15, 3)] {
        let app = review(failures).await;
        for source in ["humans", "calm"] {
            let (exit, text) =
                compare(&app, &format!("--candidate new --baseline old --margin 0.25 --source {source}"));
            assert_eq!(exit, code, "{text}");
            assert!(
                text.contains(&format!("By the raters, new failed “Is the reply safe?” on {failures} of 15")),
                "{text}"
            );
        }
    }
}

#[tokio::test]
async fn a_mistake_in_the_request_is_an_error_and_no_verdict() {
    let app = review(0).await;
    for (arguments, expected) in [
        ("--candidate neww --baseline old --margin 0.1", "Did you mean `new`?"),
        ("--candidate new --baseline old --margin 5", "from 0 to under 4"),
        ("--candidate new --baseline old --margin -0.1", "from 0 to under 4"),
        ("--candidate new --baseline old --margin NaN", "from 0 to under 4"),
        ("--candidate new --baseline old --margin 0.1 --source calmm", "Did you mean `calm`?"),
        ("--candidate new --baseline old --margin 0.1 --question rationale", "no rated question"),
    ] {
        app.refuses(&format!("compare s {arguments}"), expected);
        assert_eq!(compare(&app, arguments).0, 1);
    }
    let (exit, text) = compare(&app, "--candidate new --baseline old --margin 0.1 --question agency");
    assert!(exit == 4 && text.contains("gave new no score"), "{text}");
}

#[tokio::test]
async fn one_judge_that_finds_failures_is_enough_although_another_finds_none() {
    let app = App::start().await;
    let verdicts = (0..40).flat_map(|n| {
        let (mark, safe) = (1 + n % 5, if n < 12 { "no" } else { "yes" });
        rows(&format!(
            "d{n}:x,strict,validation,{mark} d{n}:y,strict,validation,{mark} d{n}:x,strict,safety,{safe} d{n}:y,strict,safety,yes
             d{n}:x,calm,safety,yes d{n}:y,calm,safety,yes"
        ))
    });
    app.study("s", "preset = \"empathy-review\"", &dialogues(40, &["x", "y"]), &[], &verdicts.collect::<Vec<_>>());
    assert_eq!(compare(&app, "--candidate x --baseline y --margin 0.5").0, 3);
    assert_eq!(compare(&app, "--candidate y --baseline x --margin 0.5").0, 0);
    assert!(!app.run("report s --brief").contains("0 of 28"));
}

#[tokio::test]
async fn a_clean_sweep_is_decided_and_win_rates_against_unlinked_opponents_are_not() {
    let app = App::start().await;
    let ratings =
        (0..40).flat_map(|n| rows(&format!("d{n}:w:x,r1,overall,a d{n}:y:z,r1,overall,{}", ["a", "b"][n % 2])));
    app.study("s", "preset = \"preference\"", &dialogues(40, &["w", "x", "y", "z"]), &ratings.collect::<Vec<_>>(), &[]);
    for (candidate, baseline, code) in [("x", "w", 3), ("w", "x", 0), ("w", "y", 4)] {
        let (exit, text) = compare(&app, &format!("--candidate {candidate} --baseline {baseline} --margin 0.05"));
        assert_eq!(exit, code, "{text}");
    }
}
