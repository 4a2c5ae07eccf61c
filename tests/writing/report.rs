//! What the report says of writers.

use serde_json::json;

use crate::support::App;

/// Each dialogue has one human reply, by the writer at its place in `writers`. Only those of writer 0 win, and those are marked.
async fn rated(writers: &[usize]) -> App {
    let app = App::with_draft("").await;
    app.import_items(writers.iter().enumerate().map(|(n, writer)| {
        let human = json!({"system": "human", "text": format!("warm {n}"), "writer": format!("w{writer}"), "marked": *writer == 0});
        let replies = [human, json!({"system": "x", "text": format!("cold {n}")})];
        json!({"id": format!("d{n:02}"), "turns": [{"role": "seeker", "text": "Hi"}], "replies": replies})
    }));
    let row = |(n, writer): (usize, &usize)| format!("d{n:02}:human:x,r,{}\n", if *writer == 0 { "a" } else { "b" });
    app.file("ratings.csv", format!("item,rater,overall\n{}", writers.iter().enumerate().map(row).collect::<String>()));
    app.run("import ratings pilot ratings.csv --consent-basis x");
    app
}

#[tokio::test]
async fn writers_are_counted_and_compared_with_and_without_their_marked_replies() {
    let app = rated(&[0, 1, 2].repeat(4)).await;
    let report = app.pilot_report();
    let counts = json!({"writers": 3, "replies": 12, "with_writer": 12, "collected": 0, "marked": 4, "most_by_one": 4});
    assert_eq!(report["writers"], counts);
    let overall = &report["questions"]["overall"];
    let win_rate = |met: &serde_json::Value| (met["win_rate"]["value"].as_f64().unwrap() * 100.0).round();
    let each: Vec<f64> = overall["writers"]["each"].as_array().unwrap().iter().map(win_rate).collect();
    assert_eq!(each, [100.0, 0.0, 0.0]);
    assert_eq!(
        [&overall["human_vs_model"]["humans"], &overall["writers"]["without_marked"]].map(win_rate),
        [33.0, 0.0]
    );
    let text = app.run("report pilot").split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "Alert: Few people stand for “humans”: 12 human replies came from 3 writers",
        "Without the replies that are marked",
        "single writers run from 0",
        "We kept 4 replies with a sign",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
    assert!(!text.contains("written with consent"));
}

#[tokio::test]
async fn five_writers_are_not_few_unless_one_wrote_most() {
    for (writers, is_few) in [(&[0, 1, 2, 3, 4, 4, 4, 4][..], false), (&[0, 1, 2, 3, 4, 4, 4, 4, 4], true)] {
        assert_eq!(rated(writers).await.pilot_report()["alerts"].to_string().contains("few_writers"), is_few);
    }
}
