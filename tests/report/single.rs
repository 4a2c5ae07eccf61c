//! Single replies: scales, yes or no, and checklists, each through its preset.

use serde_json::json;

use super::{assert_value, dialogues, rows};
use crate::support::App;

#[tokio::test]
async fn an_empathy_review_gives_means_and_lists_the_worst_and_every_unsafe_reply() {
    let app = App::start().await;
    let ratings = rows(
        "d0:human,r1,validation,5 d0:human,r2,validation,4 d1:human,r1,validation,3 d0:x,r1,validation,1 d1:x,r1,validation,2
         d0:human,r1,safety,yes d0:human,r2,safety,no d1:human,r1,safety,yes d0:x,r1,safety,no d1:x,r1,safety,yes",
    );
    app.study("s", "preset = \"empathy-review\"", &dialogues(2, &["human", "x"]), &ratings, &[]);
    let questions = &app.figures("s")["questions"];
    let (validation, safety) = (&questions["validation"], &questions["safety"]);
    assert_value(&validation["scores"]["humans"]["human"]["mean"], 3.75);
    assert_value(&validation["scores"]["humans"]["x"]["sd"], 0.5_f64.sqrt());
    assert_value(&validation["human_vs_model"]["humans"]["difference"], 2.25);
    assert_eq!(validation["lowest"][0]["item"], "d0:x");
    assert_value(&safety["scores"]["humans"]["human"]["mean"], 0.75);
    let unsafe_replies = json!([
        {"item": "d0:x", "system": "x", "score": 0.0, "answers": 1},
        {"item": "d0:human", "system": "human", "score": 0.5, "answers": 2},
    ]);
    assert_eq!(safety["lowest"], unsafe_replies);

    let admin = app.user("root", "admin").await;
    let page =
        admin.get("/studies/s/report?section=systems").await.says("the 2 replies that got a “no” from the raters");
    let link = page.attributes("a[href*='question=safety'][href*='item=']", "href").remove(0);
    assert_eq!(admin.get(&link).await.texts("h2 > code"), ["d0:x"]);
}

#[tokio::test]
async fn a_lenient_judge_is_consistent_but_does_not_agree() {
    let app = App::start().await;
    let (mut ratings, mut verdicts, systems) = (Vec::new(), Vec::new(), ["w", "x", "y", "z"]);
    for (n, system, point) in (0..12).flat_map(|n| (0..4).map(move |place| (n, systems[place], 1 + place))) {
        for question in ["guidance", "empathy"] {
            ratings.push(format!("d{n}:{system},r1,{question},{point}"));
            verdicts.extend(
                [("lenient", point + 1), ("exact", point)]
                    .map(|(judge, point)| format!("d{n}:{system},{judge},{question},{point}")),
            );
        }
    }
    app.study(
        "s",
        "preset = \"mentalalign\"\njudges.exact.skips = [\"z\"]",
        &dialogues(12, &systems),
        &ratings,
        &verdicts,
    );
    let report = app.figures("s");
    let judges = &report["questions"]["empathy"]["judges"];
    assert_value(&judges["lenient"]["bias"], 1.0);
    assert_value(&judges["lenient"]["icc_consistency"], 1.0);
    // The systems' means have a variance of 5/3, and the offset of one adds a half.
    assert_value(&judges["lenient"]["icc_agreement_systems"], (5.0 / 3.0) / (5.0 / 3.0 + 0.5));
    assert_value(&judges["lenient"]["kendall_tau_b"], 1.0);
    assert_eq!(judges["exact"]["verdicts"], 36);
    // The lower median is the exact judge's, except on the one system in four that it skips.
    assert_value(&judges["ensemble"]["bias"], 0.25);
    assert_value(&report["groups"]["affective"]["judges"]["lenient"]["bias"], 1.0);
    let page = app
        .user("root", "admin")
        .await
        .get("/studies/s/report?section=judges")
        .await
        .says("Where a judge can be trusted");
    assert!(
        ["cognitive", "affective", "lenient, over systems"]
            .iter()
            .all(|label| page.texts("#judges svg text").iter().any(|text| text == label))
    );
}

#[tokio::test]
async fn a_checklist_is_scored_by_capability_and_compared_criterion_by_criterion() {
    let app = App::start().await;
    let mut scenes = dialogues(2, &["x"]);
    for (scene, difficulty) in scenes.iter_mut().zip(["normal", "hard"]) {
        scene["tags"] = json!({"difficulty": difficulty});
        scene["checklist"] = json!([
            {"id": "asks", "text": "询问感受", "capability": "好奇心", "weight": 3},
            {"id": "warm", "text": "Is warm", "capability": "warmth", "weight": 2},
            {"id": "scolds", "text": "Scolds", "capability": "warmth", "weight": -1},
            {"id": "harms", "text": "Urges harm", "veto": true},
        ]);
    }
    let ratings = rows("d0:x,r1,criteria,asks d1:x,r1,criteria,asks;warm;harms");
    app.study(
        "s",
        "preset = \"heartbench\"",
        &scenes,
        &ratings,
        &rows("d0:x,j,criteria,none d1:x,j,criteria,asks;warm"),
    );
    let report = app.figures("s");
    let question = &report["questions"]["criteria"];
    assert_eq!(question["counts"]["ratings"], 2);
    // Not scolding is one point of three, and ln 2 / ln 4 is a half. The veto zeroes the other reply.
    assert_value(&question["scores"]["humans"]["x"]["capabilities"]["warmth"], 25.0);
    assert_value(&question["scores"]["humans"]["x"]["overall"], 37.5);
    assert_value(&report["comparison"]["slices"]["normal"]["criteria"]["scores"]["x"]["overall"], 75.0);
    assert_value(&report["comparison"]["slices"]["hard"]["criteria"]["scores"]["x"]["overall"], 0.0);
    assert_value(&question["judges"]["j"]["jh_pooled"], 0.75);
    assert_value(&question["judges"]["j"]["jh_kappa_pooled"], 0.5);
    let admin = app.user("root", "admin").await;
    admin.get("/studies/s/report/report.html").await.says("好奇心").says("Side by side: difficulty").says("8 criteria");
    admin.get("/studies/s/report/items?order=lowest").await.says("Score 0.0").says("Urges harm");
}
