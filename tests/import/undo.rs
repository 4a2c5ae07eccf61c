//! Taking an import back.

use super::{item_ids, with_systems};
use crate::support::App;

/// The numbers of the pilot's imports, oldest first.
fn imports(app: &App) -> Vec<String> {
    app.run("import list pilot").lines().rev().map(|line| line.split('\t').next().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn imports_are_undone_from_the_last_and_leave_nothing() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.import_items([with_systems(0, &["z"]), with_systems(1, &["x", "y"])]);
    app.file("one.csv", "item,rater,overall\nd0:x:z,p,a\n");
    app.file("two.csv", "item,rater,resonance,shown_first\nd0:x:z,p,b,b\n");
    app.run("import ratings pilot one.csv --consent-basis Published");
    app.run("import ratings pilot two.csv --consent-basis Published");
    let undo: Vec<String> = imports(&app).iter().map(|number| format!("import undo pilot {number}")).collect();
    app.refuses(&undo[0], "Undo the later import first");
    app.refuses(&undo[1], "its items have ratings");
    app.refuses(&undo[2], "a later import added to its answers");

    app.run(&undo[3]);
    assert_eq!(
        app.count("rating where answers ? 'overall' and not answers ? 'resonance' and shown_first is null").await,
        1
    );
    app.run(&undo[2]);
    assert_eq!((app.count("participant").await, app.count("slots where open = 3").await), (0, 4));
    app.run(&undo[1]);
    assert_eq!((item_ids(&app), app.count("reply").await), (vec!["d0:x:y".to_owned()], 2));
    app.run(&undo[0]);
    assert_eq!((app.count("dialogue").await, app.count("slots").await), (0, 0));
    app.refuses(&undo[0], "It may be undone already");
}

#[tokio::test]
async fn an_import_that_a_rater_holds_or_has_rated_stays() {
    let app = App::with_pilot(1, 1).await;
    let undo = format!("import undo pilot {}", imports(&app)[0]);
    let (rater, item) = app.rater("r1").await;
    app.refuses(&undo, "a rater has one of its items open");
    rater.rate(&item).await;
    app.refuses(&undo, "its items have ratings");
    assert_eq!(app.count("counted_rating").await, 1);
}

#[tokio::test]
async fn an_undo_does_not_let_a_withdrawn_rater_be_imported_again() {
    let app = App::with_draft("").await;
    app.import_items([with_systems(0, &["x", "y"])]);
    app.file("r.csv", "item,rater,overall\nd0:x:y,p,a\n");
    app.run("import ratings pilot r.csv --consent-basis Published");
    app.run("study withdraw pilot p --data keep");
    app.run(&format!("import undo pilot {}", imports(&app)[1]));
    assert_eq!(app.run("import ratings pilot r.csv --consent-basis Published"), "Added nothing.\n");
}
