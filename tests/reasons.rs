//! Reading written reasons, and coding them.

use crate::routes::{STUDY_TEAM, Table};
use crate::support::{App, Client, HIDDEN, Page, RATE, dialogue, rows};

pub const ROUTES: Table = &[
    ("GET", "/studies/{slug}/reasons", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/reasons/codebook", STUDY_TEAM),
    ("GET POST", "/studies/{slug}/reasons/code", STUDY_TEAM),
];
pub const REASONS: &str = "/studies/pilot/reasons";
pub const CODEBOOK: &str = "/studies/pilot/reasons/codebook";
pub const CODE: &str = "/studies/pilot/reasons/code";

/// A study in which `r1` has preferred each warm reply, which is a human's, because `Kind n`. Its admin has the codes 1 and 2.
pub async fn with_reasons(dialogues: usize, scopes: &[&str]) -> (App, Client, Client) {
    let settings = format!("shareable = true\nsystems.{HIDDEN}-warm-system.kind = 'human'");
    let app = App::with_open(&settings, (0..dialogues).map(dialogue)).await;
    let rater = app.enrolled("r1").await;
    let mut page = rater.begin(scopes).await;
    while page.step() == "item" {
        page = rater.rate_because(&page, &format!("Kind {}", page.warm().0)).await;
    }
    let admin = app.user("root", "admin").await;
    for name in ["Warmth", "Length"] {
        admin.post(CODEBOOK, &[("action", "add"), ("name", name)]).await.expect(200);
    }
    (app, admin, rater)
}

impl Client {
    async fn code(&self, page: &Page, codes: &[&str]) -> Page {
        self.submit(page, "next", &Vec::from_iter(codes.iter().map(|code| ("code", *code)))).await.expect(200)
    }

    /// Codes until nothing is left, by the number in each reason.
    async fn code_all(&self, codes: impl Fn(usize) -> &'static [&'static str]) {
        let mut page = self.get(CODE).await;
        while let Some(said) = page.texts(".said").first() {
            page = self.code(&page, codes(said.strip_prefix("Kind ").unwrap().parse().unwrap())).await;
        }
    }
}

#[tokio::test]
async fn a_reason_stands_beside_the_replies_as_its_rater_saw_them_and_can_be_filtered() {
    let (app, admin, _) = with_reasons(3, &["take_part"]).await;
    let (second, page) = app.rater("r2").await;
    let (number, side) = page.warm();
    second.rate_because(&page, "The 100% other one").await;
    app.file("v.csv", format!("item,judge,overall,rationale\n{HIDDEN}-i0,j,b,Cold is kind\n{HIDDEN}-i1,j,tie,Same\n"));
    app.run("import verdicts pilot v.csv");

    let found = admin.get(&format!("{REASONS}?q=OTHER+100%25")).await;
    let place = if side == "first" { 1 } else { 2 };
    assert_eq!(found.texts(".chosen h2"), [format!("Reply {place}: {HIDDEN}-warm-system chosen")]);
    assert_eq!(found.texts(".chosen p"), [format!("warm {number}")]);
    for (query, expected) in [
        ("", 6),
        ("q=kind", 4),
        ("q=%25", 1),
        ("winner=human", 4),
        ("winner=model", 1),
        ("winner=tie", 1),
        ("winner=system:hiddenmark-cold-system", 1),
        ("system=hiddenmark-cold-system&source=raters", 4),
        ("system=nobody", 0),
        ("source=judge:j&question=rationale", 2),
        ("where=hiddenmark%3Dhiddenmark-tag&page=9", 6),
        ("where=hiddenmark%3Dother", 0),
    ] {
        assert_eq!(
            admin.get(&format!("{REASONS}?{query}")).await.expect(200).texts(".said").len(),
            expected,
            "{query}"
        );
    }
    admin.get(&format!("{REASONS}?source=judges")).await.says("not known which reply its author saw first");
}

#[tokio::test]
async fn two_coders_work_apart_with_systems_hidden_and_settle_their_differences() {
    let (app, first, _) = with_reasons(12, &["take_part"]).await;
    let second = app.user("other", "admin").await;
    first.code_all(|n| if n < 6 { &["1"] } else { &[] }).await;
    assert!(!first.received().contains(HIDDEN) && !first.received().contains("R-"));
    let with_code = format!("{REASONS}?code=1");
    assert_eq!(first.get(&with_code).await.texts(".codes .badge"), ["Warmth"; 6]);
    assert!(
        second.get(REASONS).await.texts(".codes").is_empty() && second.get(&with_code).await.texts(".said").is_empty()
    );
    assert!(second.get(CODE).await.texts("input[checked]").is_empty());
    second.code_all(|n| if n < 5 { &["1"] } else { &[] }).await;
    app.user("third", "admin").await.get(CODE).await.says("No reason is left");

    let warmth = || app.pilot_report()["reason_codes"]["codes"]["Warmth"].clone();
    let alpha = 1.0 - 23.0 / (11.0 * 13.0);
    assert!((warmth()["alpha_nominal"]["value"].as_f64().unwrap() - alpha).abs() < 1e-12);
    assert_eq!(
        [&warmth()["unsettled"], &warmth()["sources"]["humans"]["overall"]["count"]].map(|n| n.as_f64()),
        [Some(1.0), Some(5.5)]
    );
    let settling = second.get(&format!("{CODE}?step=settle")).await.says("Kind 5");
    assert_eq!(settling.attributes(".choices input:not([disabled])", "value"), ["1"]);
    second.code(&settling, &["1"]).await.says("No difference is left");
    first.code(&settling, &[]).await.says("keeps those");
    second.get(&format!("{CODE}?step=correct")).await.says("only while nobody else has coded it");
    assert_eq!(first.get(CODEBOOK).await.attributes("input[name=name]", "value"), ["Warmth", "Length", ""]);
    assert!((warmth()["alpha_nominal"]["value"].as_f64().unwrap() - alpha).abs() < 1e-12);
    let won = &warmth()["sources"]["humans"]["systems"][format!("{HIDDEN}-warm-system")];
    assert!(won["value"] == 0.5 && won["ci95"].is_array(), "{won}");
    first.get("/studies/pilot/report?section=codes").await.says("6 of 12");
}

#[tokio::test]
async fn an_old_tab_changes_no_codes_and_a_late_code_brings_reasons_round_again() {
    let (app, coder, _) = with_reasons(2, &["take_part"]).await;
    let page = coder.get(CODE).await;
    coder.code(&page, &["2"]).await;
    coder.code(&page, &["2"]).await.says("You have coded 1");
    coder.code(&page, &["1"]).await.says("keeps those");
    let correction = coder.get(&format!("{CODE}?step=correct")).await;
    let next = coder.code(&correction, &["1"]).await;

    coder.post(CODEBOOK, &[("action", "add"), ("name", "Advice")]).await;
    coder.post(CODEBOOK, &[("action", "add"), ("name", "advice"), ("meaning", "x")]).await.expect(422).says("already");
    coder.code(&next, &[]).await.says("You have coded 0");
    coder.code(&correction, &["2"]).await.says("keeps those");
    assert_eq!(app.pilot_report()["reason_codes"]["codes"]["Advice"]["sources"], serde_json::json!({}));
    let again = coder.get(CODE).await;
    assert_eq!(again.attributes(".choices input:not([disabled])", "value"), ["3"]);
    coder.code(&again, &["1", "3"]).await;
    assert_eq!(app.count("coding where codes = '{1,3}'").await, 1);
    coder.post(CODEBOOK, &[("action", "remove"), ("code", "1")]).await.expect(200);
    assert_eq!(app.count("coding where 1 = any (codes)").await, 0);
}

#[tokio::test]
async fn codes_follow_the_quote_scope_a_correction_a_purge_and_an_erasure() {
    let (app, coder, rater) = with_reasons(3, &["take_part", "release"]).await;
    let open = coder.get(CODE).await;
    coder.code_all(|_| &["1"]).await;
    let exported = |purpose| rows(&app.export(purpose)["reason_codes.csv"]);
    assert_eq!((exported("analysis").len(), exported("release").len()), (6, 0));
    assert!(
        exported("analysis")
            .iter()
            .all(|row| row["coder"] == "coder-1" && row["applies"] == (row["code"] == "Warmth").to_string())
    );
    let report: serde_json::Value = serde_json::from_slice(&app.export("release")["report.json"]).unwrap();
    assert!(report["reason_codes"].is_null());
    rater
        .submit(&rater.get("/studies/pilot/consent").await, "scopes", &[("scope", "release"), ("scope", "quote")])
        .await
        .expect(200);
    assert_eq!(exported("release").len(), 6);

    let last = rater.get("/studies/pilot/correct").await;
    rater.submit(&last, "next", &[("q.rationale", "Kind 9")]).await.expect(200);
    assert_eq!(exported("analysis").len(), 4);
    coder.get(CODE).await.says("Kind 9");
    app.run(&format!("study purge pilot {HIDDEN}-d{} --yes", (last.warm().0 + 1) % 3));
    assert_eq!(app.count("coding").await, 2);
    rater.submit(&rater.get("/studies/pilot/consent").await, "withdraw", &[("data", "erase")]).await.expect(200);
    assert_eq!(app.count("coding").await, 0);
    coder.code(&open, &["1"]).await.says("were not stored");
    rater.get(RATE).await.at_step("done");
}
