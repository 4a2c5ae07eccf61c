//! The files for a paper.

use std::process::Command;

use crate::choices::themes::{MODEL, planted};
use crate::routes::{STUDY_TEAM, Table};
use crate::support::{App, check_item, dialogue, rows, unzip};

pub const ROUTES: Table =
    &[("GET", "/studies/{slug}/paper", STUDY_TEAM), ("GET", "/studies/{slug}/paper/files.zip", STUDY_TEAM)];
const PAPER: &str = "paper pilot --out paper";

fn read(app: &App, path: &str) -> String {
    std::fs::read_to_string(app.folder.path().join("paper").join(path)).unwrap()
}

#[tokio::test]
async fn the_download_has_every_table_and_chart_and_no_words_or_pseudonyms() {
    let app = planted().await;
    let admin = app.user("root", "admin").await;
    let link = admin.get("/studies/pilot/paper").await.attributes("#download", "href").concat();
    let files = unzip(&admin.request(reqwest::Method::GET, &link).send().await.unwrap().bytes().await.unwrap());
    let ending = |ending: &str| files.keys().filter(|path| path.ends_with(ending)).count();
    let saved = app.run("report pilot --format html");
    assert_eq!(ending(".csv") - 1, saved.matches("<table>").count());
    assert_eq!([ending(".pdf"), ending(".svg")], [saved.matches("<figure>").count(); 2]);
    let pseudonym = rows(&app.export("analysis")["consent.csv"])[0]["rater"].clone();
    for (path, content) in &files {
        let text = String::from_utf8_lossy(content);
        assert!(
            ["Trouble", "warm ", "secret reason", &pseudonym].iter().all(|secret| !text.contains(secret)),
            "{path}"
        );
        assert!(
            !path.ends_with(".pdf")
                || (text.starts_with("%PDF") && text.contains("/FontFile") && !text.contains("/Subtype /Image")),
            "{path}"
        );
    }
    assert!(String::from_utf8_lossy(&files["pilot-paper/figures/options-themes.svg"]).contains("width=\"76.9mm\""));
    let table = rows(&files["pilot-paper/tables/options-themes.csv"]);
    let share = &app.pilot_report()["questions"]["themes"]["options"]["reframes"]["human_vs_model"]["humans"]["humans"];
    assert_eq!(
        [&table[0]["Human wins"], &table[0]["Human wins: low"]],
        [&share["value"].to_string(), &share["ci95"][0].to_string()]
    );
    let references = String::from_utf8_lossy(&files["pilot-paper/references.bib"]);
    assert!(
        references.contains("passonneau2006")
            && references.contains("bradley1952")
            && !references.contains("shrout1979")
    );
}

#[tokio::test]
async fn the_methods_say_where_dialogues_and_raters_came_from_and_who_was_excluded() {
    let app = App::with_draft("attention_rate = 0.4").await;
    app.items_file((0..9).map(dialogue));
    app.run("import items pilot items.jsonl --sample 6");
    app.import_items((10..13).map(|n| check_item(n, "attention")));
    app.run("study open pilot");
    app.rater("careful").await.0.rate_all().await;
    let (careless, mut page) = app.rater("careless").await;
    while page.step() == "item" {
        page = careless.rate_wrongly(&page).await;
    }
    app.sql("update rating set seconds = 60").await;
    let admin = app.user("root", "admin").await;
    let pseudonym: String =
        sqlx::query_scalar("select pseudonym from participant order by id desc").fetch_one(&app.db).await.unwrap();
    admin
        .post("/studies/pilot/quality", &[("action", "exclude"), ("rater", &pseudonym), ("reason", "My own words")])
        .await
        .expect(200);
    app.run(PAPER);
    let methods = read(&app, "methods.tex");
    for fact in [
        "came from hiddenmark (6 dialogues, licence hiddenmark)",
        "a random sample of 6 out of 9 conversations",
        "1 was invited or enrolled by the study team",
        "attention items, which no figure counts",
        "Of those excluded, 1 showed failed attention items",
        "\\fillin{The study does not record who the raters were",
        "\\cite{bradley1952}",
    ] {
        assert!(methods.contains(fact) && !methods.contains("My own words"), "{fact}: {methods}");
    }
    let known = |number: &str| {
        rows(read(&app, "datasheet.csv")).into_iter().find(|row| row["number"] == number).unwrap()["known"].clone()
    };
    assert_eq!([known("3.2.3"), known("5.1")], ["true", "false"]);
}

#[tokio::test]
async fn a_second_run_replaces_its_own_files_and_never_an_edited_one() {
    let app = App::with_pilot(2, 1).await;
    app.run(PAPER);
    assert!(read(&app, "methods.tex").contains("No human ratings"));
    app.rater("r1").await.0.rate_all().await;
    app.run(PAPER);
    assert!(read(&app, "methods.tex").contains("1 rater gave 2 ratings"));
    app.file("paper/methods.tex", "Mine");
    app.refuses(PAPER, "methods.tex has been edited");
    assert_eq!(read(&app, "methods.tex"), "Mine");
}

#[tokio::test]
#[ignore = "needs LaTeX"]
async fn latex_builds_it_with_names_full_of_its_own_signs_and_with_chinese() {
    let app = planted().await;
    app.file("v.csv", "item,judge,overall\ni0,[j]#$^~{Ж🙂},a\n");
    app.run("import verdicts pilot v.csv");
    app.run(PAPER);
    let run = |line: &str| {
        let mut words = line.split(' ');
        let output = Command::new(words.next().unwrap())
            .args(words)
            .current_dir(app.folder.path().join("paper"))
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{line}: {said}");
        said
    };
    let build = "pdflatex -interaction=nonstopmode -halt-on-error -no-shell-escape main";
    let logs = [build, "bibtex main", build, build].map(run);
    assert!(!logs[3].contains("undefined") && !logs[3].contains("Overfull \\vbox"), "{}", logs[3]);
    let squeezed = |text: &str| text.replace([' ', '\n'], "");
    let printed = squeezed(&run("pdftotext main.pdf -"));
    for expected in [MODEL, "[j]#$^~{[U+0416][U+1F642]}", "Synthetic #1", "Klaus Krippendorff"] {
        assert!(printed.contains(&squeezed(expected)), "{expected}");
    }
    assert!(squeezed(&run("pdftotext figures/scores-overall.pdf -")).contains(&squeezed(MODEL)));
}
