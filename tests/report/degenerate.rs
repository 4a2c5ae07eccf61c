//! Studies that are too small, too even or too large for the usual page.

use super::{assert_value, dialogues, rows};
use crate::support::{App, Client, Page};

const PREFERENCE: &str = "preset = \"preference\"";

/// The whole report, once every form of the report has been found free of numbers that are none.
async fn sound(app: &App, admin: &Client, slug: &str) -> Page {
    let page = admin.get(&format!("/studies/{slug}/report/report.html")).await.expect(200);
    admin.get(&format!("/studies/{slug}/report")).await.expect(200);
    admin.get(&format!("/studies/{slug}/report/items")).await.expect(200);
    for written in [&page.body, &app.run(&format!("report {slug}"))] {
        assert!(
            !written.split(|c: char| !c.is_alphabetic()).any(|word| word.ends_with("NaN") || word == "inf"),
            "{written}"
        );
    }
    page
}

#[tokio::test]
async fn a_study_with_too_little_says_what_is_undefined_and_why() {
    let app = App::start().await;
    let admin = app.user("root", "admin").await;
    let all = |raters: &[&str], answer: fn(usize) -> &'static str| -> Vec<String> {
        (0..12)
            .flat_map(|n| raters.iter().map(move |rater| format!("d{n}:x:y,{rater},overall,{}", answer(n))))
            .collect()
    };
    let pairs = dialogues(12, &["x", "y"]);
    app.study("empty", PREFERENCE, &[], &[], &[]);
    app.study("alone", PREFERENCE, &pairs, &all(&["r1"], |n| ["a", "b"][n % 2]), &all(&["j"], |_| "a"));
    app.study("unanimous", PREFERENCE, &pairs, &all(&["r1", "r2"], |_| "a"), &all(&["j"], |_| "unparsed"));
    app.study(
        "tiny",
        PREFERENCE,
        &pairs,
        &rows("d0:x:y,r1,overall,a d0:x:y,r2,overall,b"),
        &rows("d0:x:y,j,overall,a"),
    );
    for (slug, reason, says) in [
        ("empty", Some("no_pairable_units"), ["There are no ratings yet.", "No systems have been compared."]),
        ("alone", Some("no_pairable_units"), ["No item has two ratings", "There is no like-for-like test."]),
        ("unanimous", Some("no_variation"), ["They only ever gave one answer.", "undefeated"]),
        ("tiny", None, ["Too little data to say.", "fewer than 30 dialogues"]),
    ] {
        sound(&app, &admin, slug).await.says(says[0]).says(says[1]);
        let alpha = &app.figures(slug)["questions"]["overall"]["agreement"]["alpha_nominal"];
        assert_eq!((alpha["reason"].as_str(), alpha["value"].is_null()), (reason, reason.is_some()), "{slug}");
    }
    assert_eq!(app.figures("unanimous")["questions"]["overall"]["scores"]["humans"]["x"]["elo"]["reason"], "separated");
}

#[tokio::test]
async fn systems_that_never_met_are_not_put_on_one_scale() {
    let app = App::start().await;
    let ratings = rows("d0:w:x,r1,overall,a d1:w:x,r1,overall,b d0:y:z,r1,overall,a d1:y:z,r1,overall,tie");
    app.study("apart", PREFERENCE, &dialogues(2, &["w", "x", "y", "z"]), &ratings, &[]);
    let scores = &app.figures("apart")["questions"]["overall"]["scores"]["humans"];
    assert_eq!(["w", "x", "y", "z"].map(|system| scores[system]["group"].as_u64()), [1, 1, 2, 2].map(Some));
    assert_value(&scores["w"]["elo"], 1500.0);
    let page = sound(&app, &app.user("root", "admin").await, "apart").await;
    page.says("They cannot all be put on one scale.").says("No chain of comparisons").says("Group 2, centred alone");
}

#[tokio::test]
async fn the_text_has_the_long_head_to_head_table_of_one_question_and_says_how_to_get_another() {
    let app = App::start().await;
    let systems = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
    let pairs =
        (0..9).flat_map(|second| (0..second).map(move |first| format!("d0:{}:{}", systems[first], systems[second])));
    let ratings = pairs.flat_map(|item| rows(&format!("{item},r1,attunement,tie {item},r1,resonance,tie")));
    app.study("s", "preset = \"heart\"", &dialogues(1, &systems), &ratings.collect::<Vec<_>>(), &[]);
    for (choice, printed) in [("", "Attunement"), (" --question resonance", "Resonance")] {
        let text = app.run(&format!("report s{choice}"));
        assert_eq!(text.matches(": head to head").count(), 1);
        assert!(text.contains(&format!("{printed}: head to head")) && text.contains("`--question`"), "{text}");
    }
}

#[tokio::test]
async fn a_hundred_systems_and_two_hundred_raters_give_charts_of_a_readable_size() {
    let app = App::start().await;
    let names: Vec<String> = (0..100).map(|n| format!("s{n}")).collect();
    let (mut pairs, mut ratings) = (Vec::new(), Vec::new());
    for n in 0..1000 {
        let (a, b) = (&names[n % 100], &names[(n + 1 + n / 100) % 100]);
        pairs.push(super::dialogue(n, &[a, b]));
        for (place, answer) in ["tie", ["a", "b", "tie"][n % 3]].into_iter().enumerate() {
            ratings.push(format!("d{n}:{a}:{b},r{},overall,{answer}", 2 * (n / 10) + place));
        }
    }
    app.study("large", PREFERENCE, &pairs, &ratings, &[]);
    let admin = app.user("root", "admin").await;
    assert_eq!(admin.get("/studies/large/report").await.says("The first 20 of 100").texts("tbody tr").len(), 20);
    assert_eq!(app.figures("large")["questions"]["overall"]["differences"]["humans"].as_array().unwrap().len(), 99);
    let page = admin.get("/studies/large/report/report.html").await.expect(200);
    let sizes = [page.attributes("svg", "width"), page.attributes("svg", "height")].concat();
    assert!(sizes.len() >= 6 && sizes.iter().all(|size| size.parse::<f64>().unwrap() < 1500.0), "{sizes:?}");
    page.says("16 of 200 raters").says("the first 30 of 100 systems");
}
