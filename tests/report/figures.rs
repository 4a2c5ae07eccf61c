//! Preference figures on studies small enough to work out by hand, and which answers count.

use serde_json::json;

use super::{assert_value, dialogues, rows};
use crate::support::App;

const PREFERENCE: &str = "preset = \"preference\"";

/// The raters say a, a; a, b; b, b; and tie, a.
fn two_raters() -> Vec<String> {
    rows(
        "d0:human:x,r1,overall,a,,a d0:human:x,r2,overall,a,,b d1:human:x,r1,overall,a,,a d1:human:x,r2,overall,b,,b
         d2:human:x,r1,overall,b,,b d2:human:x,r2,overall,b,,a d3:human:x,r1,overall,tie,,a d3:human:x,r2,overall,a,,a",
    )
}

#[tokio::test]
async fn each_of_a_judges_orders_is_half_of_its_vote_and_it_is_compared_like_for_like() {
    let app = App::start().await;
    // Its answers come to a, half for each side, b with the other order unparsed, and a.
    let verdicts = rows(
        "d0:human:x,j,overall,a,,a d0:human:x,j,overall,a,,b d1:human:x,j,overall,a,,a d1:human:x,j,overall,b,,b
         d2:human:x,j,overall,b,,a d2:human:x,j,overall,unparsed,,b d3:human:x,j,overall,a",
    );
    let settings = format!("{PREFERENCE}\nsystems.x.family = \"f\"\njudges.j.family = \"f\"");
    app.study("s", &settings, &dialogues(4, &["human", "x"]), &two_raters(), &verdicts);
    let question = &app.figures("s")["questions"]["overall"];
    assert_eq!(question["counts"], json!({"dialogues": 4, "items": 4, "ratings": 8, "raters": 2, "pairable_items": 4}));
    assert_eq!(question["answers"], json!({"a": 4, "tie": 1, "b": 3}));
    assert_value(&question["agreement"]["alpha_nominal"], 1.0 - 7.0 * 4.0 / 38.0);
    assert_value(&question["biases"]["position_bias"], 5.0 / 7.0);
    assert_value(&question["biases"]["length_bias"], 3.0 / 7.0);
    assert_value(&question["human_vs_model"]["humans"]["win_rate"], 4.5 / 8.0);
    assert_value(&question["scores"]["humans"]["human"]["elo"], 1500.0 + 200.0 * (4.5_f64 / 3.5).log10());

    let judge = &question["judges"]["j"];
    assert_eq!([&judge["verdicts"], &judge["unparsed"]], [7, 1]);
    assert_eq!(judge["confusion"], json!([[3.5, 1.0, 0.5], [0.0, 0.0, 0.0], [0.5, 0.0, 2.5]]));
    for (key, expected) in [
        ("hh_matched", 0.5),
        ("jh_matched", 0.75),
        ("gap", 0.25),
        ("jh_kappa_pooled", (0.75 - 29.0 / 64.0) / (1.0 - 29.0 / 64.0)),
        ("jh_pooled_no_ties", 6.0 / 7.0),
        ("jh_kept", 0.875),
        ("order_consistency", 0.5),
        ("position_bias", 0.6),
        ("length_bias", 1.0 / 3.0),
        ("self_preference", 1.5 / 4.0 - 3.5 / 8.0),
    ] {
        assert_value(&judge[key], expected);
    }
    assert!(question["judges"].get("ensemble").is_none());
}

#[tokio::test]
async fn strength_is_an_ordinal_view_and_a_judges_tie_is_half_a_vote_where_there_is_none() {
    let app = App::start().await;
    let ratings = rows(
        "d0:x:y,r1,overall,a,5 d0:x:y,r2,overall,a,1 d1:x:y,r1,overall,b,1 d1:x:y,r2,overall,b,5
         d2:x:y,r1,overall,a d2:x:y,r2,overall,a,2 d0:x:y,r1,attunement,a d0:x:y,r2,attunement,b",
    );
    let verdicts = rows("d0:x:y,j,overall,tie d0:x:y,j,attunement,a d0:x:y,j,task_following,b");
    let settings = "preset = \"heart\"\n[[questions]]\nid = \"task_following\"\njudges_only = true";
    app.study("s", settings, &dialogues(3, &["x", "y"]), &ratings, &verdicts);
    let report = app.figures("s");
    let overall = &report["questions"]["overall"];
    assert_value(&overall["agreement"]["alpha_nominal"], 1.0);
    // Four answers of ranks 1 to 4, each item's being neighbours.
    assert_value(&overall["agreement"]["alpha_strength"], 1.0 - 3.0 * 2.0 / 20.0);
    // The five answers with a strength score 0.95, 0.55, 0.45, 0.05 and 0.65.
    assert_value(
        &overall["scores"]["humans"]["x"]["elo_strength_weighted"],
        1500.0 + 200.0 * (2.65_f64 / 2.35).log10(),
    );
    assert_eq!(overall["scores"]["j"]["x"]["elo_strength_weighted"]["reason"], "no_strength");
    assert_value(&overall["judges"]["j"]["jh_matched"], 0.5);
    assert_value(&report["groups"]["affective"]["judges"]["j"]["gap"], 0.5);
    let unasked = &report["questions"]["task_following"];
    assert_eq!([&unasked["lead_source"], &unasked["scores"]["humans"]], [&json!("j"), &json!({})]);
    assert!(app.run("report s").contains("Only judges were asked about Task following."));
}

#[tokio::test]
async fn a_judges_score_is_the_mean_of_its_orders_and_the_ensemble_says_where_it_has_no_side() {
    let app = App::start().await;
    let verdicts = rows(
        "d0:x:y,j1,overall,a,5,a d0:x:y,j1,overall,tie,,b d0:x:y,j2,overall,a,1,a d0:x:y,j2,overall,b,1,b
         d1:x:y,j1,overall,b,1,a d1:x:y,j2,overall,a,1,a",
    );
    let settings = "preset = \"heart\"\n[[questions]]\nid = \"overall\"\nties = true";
    app.study("s", settings, &dialogues(2, &["x", "y"]), &[], &verdicts);
    let question = &app.figures("s")["questions"]["overall"];
    let x = &question["scores"]["j1"]["x"];
    assert_value(&x["win_rate"], 0.375);
    assert_value(&x["elo"], 1500.0 + 200.0 * 0.6_f64.log10());
    assert_value(&x["elo_strength_weighted"], 1500.0 + 200.0 * (1.175_f64 / 0.825).log10());
    assert_eq!(question["scores"]["ensemble"]["x"]["record"], json!({"wins": 1, "ties": 1, "losses": 0}));
    assert_eq!(question["judges"]["ensemble"]["undecided"], 1);
}

#[tokio::test]
async fn the_ensemble_is_its_named_members_and_skipped_systems_are_in_no_figure() {
    let app = App::start().await;
    let verdicts = rows(
        "d0:x:y,j1,overall,a d0:x:y,j2,overall,tie d0:x:y,j3,overall,b
         d0:x:z,j1,overall,b d0:x:z,j2,overall,a d0:x:z,j3,overall,b",
    );
    let settings = format!("{PREFERENCE}\nensemble = [\"j1\", \"j2\"]\njudges.j1.skips = [\"z\"]");
    app.study("s", &settings, &dialogues(1, &["x", "y", "z"]), &[], &verdicts);
    let question = &app.figures("s")["questions"]["overall"];
    assert_eq!(question["judges"]["j1"]["verdicts"], 1);
    assert!(question["scores"]["j1"].get("z").is_none());
    assert_eq!(question["scores"]["ensemble"]["x"]["record"], json!({"wins": 2, "ties": 0, "losses": 0}));
}

#[tokio::test]
async fn a_tag_or_a_group_narrows_the_report_and_a_slice_equals_the_narrowed_report() {
    let app = App::start().await;
    app.study("s", PREFERENCE, &dialogues(4, &["human", "x"]), &two_raters(), &[]);
    app.sql("update participant set group_name = 'experts' where imported_name = 'r1'").await;
    for (narrowed, compared, slice, ratings, win_rate) in [
        ("--where turn_type=adversarial", "s", "adversarial", 4, 0.875),
        ("--group experts", "s --compare-groups", "experts", 4, 0.625),
    ] {
        let alone = &app.figures(&format!("s {narrowed}"))["questions"]["overall"];
        assert_eq!(alone["counts"]["ratings"], ratings);
        assert_value(&alone["human_vs_model"]["humans"]["win_rate"], win_rate);
        let slice = &app.figures(compared)["comparison"]["slices"][slice]["overall"];
        assert_eq!([&slice["agreement"], &slice["scores"]], [&alone["agreement"], &alone["scores"]["humans"]]);
    }
    assert_eq!(app.figures("s --where turn_type=regular --where turn_type=adversarial")["counts"]["ratings"], 8);
    app.refuses("report s --where turn_type=adversary", "Did you mean `adversarial`?");
    app.refuses("report s --where turntype=regular", "Did you mean `turn_type`?");
    app.refuses("report s --where regular", "Write TAG=VALUE");
    app.refuses("report s --compare topic", "No dialogue has the tag `topic`");
    app.refuses("report s --group expert", "Did you mean `experts`?");
}

#[tokio::test]
async fn exclusions_are_counted_and_the_headline_is_given_both_ways() {
    let app = App::start().await;
    app.study("s", PREFERENCE, &dialogues(4, &["human", "x"]), &two_raters(), &[]);
    let before = app.figures("s");
    assert!(before["exclusions"].is_null());
    app.sql("update participant set exclusion = 'too fast' where imported_name = 'r2'").await;
    let after = app.figures("s");
    assert_eq!(
        [&after["counts"]["ratings"], &after["exclusions"]["ratings"], &after["exclusions"]["raters"]],
        [4, 4, 1]
    );
    assert_eq!(
        after["exclusions"]["with_excluded"]["overall"]["agreement"],
        before["questions"]["overall"]["agreement"]
    );
    assert!(app.run("report s").contains("leaves out 4 ratings by 1 excluded rater"));
}

#[tokio::test]
async fn coverage_counts_skips_and_retired_items_whose_answers_are_in_no_figure() {
    let app = App::with_pilot(4, 1).await;
    let (rater, page) = app.rater("r1").await;
    let skipped = page.warm().0;
    rater.skip(&page).await;
    let rated = rater.rate_all().await[0].0;
    app.file("verdicts.csv", format!("item,judge,overall\nhiddenmark-i{rated},j,a\nhiddenmark-i{skipped},j,a\n"));
    app.run("import verdicts pilot verdicts.csv");
    app.sql(&format!("update item set retired_at = now() where name = 'hiddenmark-i{rated}'")).await;
    let report = app.figures("pilot");
    let tally =
        json!({"planned": 4, "rated": 2, "under_k": 1, "over_k": 0, "skips": 1, "retired": 1, "judges_only": 0});
    assert_eq!(report["coverage"]["tags"]["hiddenmark"]["hiddenmark-tag"], tally);
    assert_eq!(report["coverage"]["systems"]["hiddenmark-warm-system"], tally);
    assert_eq!(report["questions"]["overall"]["judges"]["j"]["verdicts"], 1);
}

#[tokio::test]
async fn a_purged_reply_has_no_length_rather_than_a_length_of_zero() {
    let app = App::start().await;
    app.study("s", PREFERENCE, &dialogues(4, &["human", "x"]), &two_raters(), &[]);
    app.sql("update reply set text = '', purged = true where system = 'x'").await;
    let question = &app.figures("s")["questions"]["overall"];
    assert_eq!(question["biases"]["length_bias"]["reason"], "length_unknown");
    assert_eq!(question["scores"]["humans"]["x"]["elo_length_controlled"]["reason"], "length_unknown");
}
