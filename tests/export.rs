//! The bundle: what is in it, for whom, and that it comes back whole.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use calamine::Reader;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{App, HIDDEN, Page, dialogue, rows, unzip};

const AWKWARD: [&str; 6] = ["=1+1", "'=kept", "-a, \"b\"\nc", "@x\t你好 🙂", "\t tab first", "unparsed"];

/// Six dialogues, of which the last is not shareable, rated by three people with fewer and fewer scopes.
async fn rated_study() -> App {
    let app = App::with_draft("shareable = true").await;
    let mut private = dialogue(5);
    private["shareable"] = json!(false);
    app.import_items((0..5).map(dialogue).chain([private]));
    let verdicts = (0..6).map(|n| format!("{HIDDEN}-i{n},=judge,{},judge on {n}\n", ["a", "b", "unparsed"][n % 3]));
    app.file("v.csv", format!("item,judge,overall,rationale\n{}", verdicts.collect::<String>()));
    app.run("import verdicts pilot v.csv");
    app.run("study open pilot");
    for (name, scopes) in [("acct-quoted", 3), ("acct-released", 2), ("acct-private", 1)] {
        let rater = app.enrolled(name).await;
        let mut page = rater.begin(&["take_part", "release", "quote"][..scopes]).await;
        while page.step() == "item" {
            let n = page.warm().0;
            page = match scopes {
                3 => rater.rate_because(&page, AWKWARD[n]).await,
                2 => rater.rate_because(&page, "unquoted words").await,
                _ => rater.submit(&page, "next", &crate::support::heart_answers("first")).await,
            };
        }
    }
    app
}

fn everything(bundle: &HashMap<String, Vec<u8>>) -> String {
    let workbook = unzip(&bundle["tables.xlsx"]);
    bundle.values().chain(workbook.values()).map(|bytes| String::from_utf8_lossy(bytes)).collect()
}

fn column(csv: &[u8], name: &str) -> BTreeSet<String> {
    rows(csv).into_iter().map(|row| row[name].clone()).collect()
}

/// Checks that the checksums, the data package and the data card name the bundle's files, and no others.
fn assert_describes_itself(bundle: &HashMap<String, Vec<u8>>) {
    let sums = String::from_utf8(bundle["SHA256SUMS"].clone()).unwrap();
    assert_eq!(sums.lines().count(), bundle.len() - 1);
    for (sum, path) in sums.lines().map(|line| line.split_once("  ").unwrap()) {
        assert_eq!(hex::encode(Sha256::digest(&bundle[path])), sum, "{path}");
    }

    let package: Value = serde_json::from_slice(&bundle["datapackage.json"]).unwrap();
    let resources = package["resources"].as_array().unwrap();
    assert_eq!(resources.len(), bundle.len() - 2, "all but itself and the checksums");
    for resource in resources {
        assert_eq!(resource["bytes"], bundle[resource["path"].as_str().unwrap()].len());
    }

    let data_card = String::from_utf8_lossy(&bundle["README.md"]);
    let has_workbook = bundle.contains_key("tables.xlsx");
    assert_eq!(data_card.contains("|\n| `tables.xlsx` |"), has_workbook);
    assert_eq!(data_card.contains("- The Excel workbook, as was asked"), !has_workbook);
    assert!(data_card.contains("|\n| `consent/`"), "the table of files has no gap");
}

/// The address that the Export page's form for the analysis bundle asks for, as it stands.
fn analysis_download(page: &Page) -> String {
    let (action, fields) = page.form("download-analysis");
    format!("{action}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish())
}

async fn import_again(bundle: &HashMap<String, Vec<u8>>) -> App {
    let other = App::start().await;
    for name in ["study.toml", "items.jsonl", "ratings.csv", "verdicts.csv"] {
        other.file(name, &bundle[name]);
    }
    other.run("study create study.toml");
    other.run("import items pilot items.jsonl");
    other.run("import ratings pilot ratings.csv --consent-basis Bundle");
    other.run("import verdicts pilot verdicts.csv");
    other
}

#[tokio::test]
async fn a_release_follows_scopes_and_shareable() {
    let app = rated_study().await;
    let release = app.export("release");
    let text = everything(&release);
    for absent in ["acct-", "unquoted words", "Trouble 5", "warm 5", "judge on 5"] {
        assert!(!text.contains(absent), "{absent}");
    }
    assert!(text.contains("Trouble 4") && text.contains("judge on 4"));
    let ratings = rows(&release["ratings.csv"]);
    let of = |question: &str| ratings.iter().filter(|row| row["question"] == question).count();
    assert_eq!((of("overall"), of("rationale")), (12, 5));
    assert_eq!(column(&release["ratings.csv"], "rater"), column(&release["consent.csv"], "rater"));
    assert!(
        column(&release["ratings.csv"], "rated_at")
            .iter()
            .chain(&column(&release["consent.csv"], "consented_at"))
            .all(|day| day.len() == 10)
    );
    let report: Value = serde_json::from_slice(&release["report.json"]).unwrap();
    assert_eq!(report["questions"]["overall"]["counts"]["ratings"], 12);

    let other = import_again(&release).await;
    assert_eq!(other.pilot_report()["questions"]["overall"]["agreement"], report["questions"]["overall"]["agreement"]);
    assert_eq!(other.count("slots").await, 5, "a withheld dialogue is not served");
}

#[tokio::test]
async fn an_analysis_bundle_gives_the_same_texts_and_figures_elsewhere() {
    let app = rated_study().await;
    let bundle = app.export("analysis");
    assert!(!everything(&bundle).contains("acct-"));
    for table in ["ratings.csv", "verdicts.csv"] {
        assert!(
            rows(&bundle[table])
                .iter()
                .flat_map(HashMap::values)
                .all(|cell| !cell.starts_with(['=', '+', '-', '@', '\t', '\r']))
        );
    }
    let other = import_again(&bundle).await;
    for part in ["counts", "agreement", "judges", "scores"] {
        assert_eq!(
            other.pilot_report()["questions"]["overall"][part],
            app.pilot_report()["questions"]["overall"][part],
            "{part}"
        );
    }
    let again = other.export("analysis");
    for file in ["study.toml", "items.jsonl", "verdicts.csv"] {
        assert_eq!(String::from_utf8_lossy(&again[file]), String::from_utf8_lossy(&bundle[file]));
    }
    let lines = serde_json::Deserializer::from_slice(&again["ratings.jsonl"]).into_iter::<Value>();
    let answers: Vec<Value> = lines.map(|line| line.unwrap()["answer"].clone()).collect();
    assert!(AWKWARD.iter().all(|text| answers.contains(&json!(text))), "{answers:?}");
}

#[tokio::test]
async fn the_workbook_and_the_checksums_match_the_tables() {
    let bundle = rated_study().await.export("analysis");
    let mut workbook = calamine::Xlsx::new(std::io::Cursor::new(&bundle["tables.xlsx"])).unwrap();
    assert_eq!(workbook.sheet_names(), ["ratings", "ratings_left_out", "verdicts", "consent"]);
    let sheet = workbook.worksheet_range("ratings").unwrap();
    assert_eq!(sheet.height(), rows(&bundle["ratings.csv"]).len() + 1);
    assert!(AWKWARD.iter().all(|text| sheet.rows().any(|row| row[3] == **text)));
    assert!(workbook.worksheet_formula("ratings").unwrap().is_empty());

    assert_describes_itself(&bundle);
    let consent = &rows(&bundle["consent.csv"])[0];
    assert_eq!(hex::encode(Sha256::digest(&bundle["consent/version-1.md"])), consent["form_sha256"]);
}

#[tokio::test]
async fn an_admin_sees_what_is_left_out_and_downloads_the_bundle() {
    let app = rated_study().await;
    app.sql("update rating set surplus = true where id = (select min(id) from rating)").await;
    let admin = app.user("root", "admin").await;
    let page = admin
        .get("/studies/pilot/export")
        .await
        .says("17 counted ratings by 3 raters")
        .says("6 ratings by 1 rater who did not agree");
    let download = admin.get(&analysis_download(&page)).await.expect(200);
    assert_eq!(column(&unzip(&download.bytes)["ratings_left_out.csv"], "reason"), ["surplus".to_owned()].into());
    admin.get("/studies/pilot/export").await.says(&hex::encode(Sha256::digest(&download.bytes))[..12]);
}

#[tokio::test]
async fn an_export_that_breaks_off_leaves_no_file_and_no_whole_download() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    app.sql("alter table instructions rename to away").await;
    app.refuses("export pilot --purpose analysis --out bundle.zip", "does not exist");
    assert_eq!(std::fs::read_dir(app.folder.path()).unwrap().count(), 2, "only the study's two files");
    let download = async {
        admin.request(reqwest::Method::GET, "/studies/pilot/export/bundle?purpose=analysis").send().await?.bytes().await
    };
    assert!(download.await.is_err());
}

#[tokio::test]
async fn the_command_leaves_out_the_workbook_when_asked_and_nothing_else() {
    let app = rated_study().await;
    let whole = app.export("analysis");
    let said = app.run("export pilot --purpose analysis --no-workbook --out lean.zip");
    assert!(said.contains("The Excel workbook"), "{said}");
    let lean = unzip(&std::fs::read(app.folder.path().join("lean.zip")).unwrap());
    assert_eq!(whole.keys().filter(|path| !lean.contains_key(*path)).collect::<Vec<_>>(), ["tables.xlsx"]);
    for path in ["ratings.csv", "ratings.jsonl", "verdicts.csv", "consent.jsonl", "codebook.md"] {
        assert_eq!(lean[path], whole[path], "{path}");
    }
    assert!(lean.values().all(|content| !String::from_utf8_lossy(content).contains("xlsx")));
    assert_describes_itself(&lean);
}

#[tokio::test]
async fn the_page_leaves_out_the_workbook_when_its_box_is_ticked() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    let page = admin.get("/studies/pilot/export").await.says("Leave out the Excel workbook");
    let unticked = analysis_download(&page);
    assert!(unzip(&admin.get(&unticked).await.bytes).contains_key("tables.xlsx"));

    let tick = &page.attributes("#analysis [type=checkbox][name=workbook]", "value")[0];
    let lean = unzip(&admin.get(&format!("{unticked}&workbook={tick}")).await.bytes);
    assert!(!lean.contains_key("tables.xlsx"));
    assert_describes_itself(&lean);
}

#[tokio::test]
async fn a_temporary_folder_that_is_missing_or_full_ends_the_export_with_an_error() {
    let app = rated_study().await;
    let export_after = |shell_setup: &str| {
        let script = format!("{shell_setup}; exec \"$0\" export pilot --purpose analysis --out bundle.zip");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_blindpair")]);
        let output = shell.env("DATABASE_URL", &app.database_url).current_dir(&app.folder).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(!app.folder.path().join("bundle.zip").exists());
        String::from_utf8(output.stderr).unwrap()
    };
    let said = export_after("export TMPDIR=missing");
    assert!(said.contains("The export broke off"), "{said}");
    // A limit on the size of files makes writes fail as a full disk does.
    let said = export_after("trap '' XFSZ; ulimit -f 16");
    assert!(said.contains("has room, or leave the workbook out"), "{said}");
}
