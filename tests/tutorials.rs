//! The tutorials' commands, run as they are written. Stand-ins play the models, and the people between the blocks.

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::judges::stand_in::{Asked, Does, StandIn, says, verdict};
use crate::support::{App, Client, unzip};
use crate::threads::warmth;

/// The blocks of shell commands that follow the tutorial's heading "From a shell".
fn blocks<const N: usize>(tutorial: &str, server: &StandIn) -> [String; N] {
    let blocks = tutorial.split_once("## From a shell").unwrap().1.split("```sh\n").skip(1);
    let blocks =
        blocks.map(|block| block.split_once("```").unwrap().0.replace("https://api.example.com", &server.host));
    Vec::from_iter(blocks).try_into().unwrap()
}

fn shell(app: &App, block: &str) -> Output {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_blindpair"));
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-ec", block]).current_dir(app.folder.path());
    shell.env("PATH", path).env("DATABASE_URL", &app.database_url).env("API_KEY", "a-key").output().unwrap()
}

#[track_caller]
fn succeeds(app: &App, block: &str) -> String {
    let output = shell(app, block);
    assert!(output.status.success(), "{block}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A synthetic conversation in ESConv's shape.
fn conversation(n: usize) -> Value {
    let said = (0..12).map(|turn| {
        let content = format!("This is what I have to say about matter {n} at step {turn} of our talk.");
        json!({"speaker": (["seeker", "supporter"][turn % 2]), "content": content})
    });
    json!({"emotion_type": "anxiety", "problem_type": "job crisis", "dialog": Vec::from_iter(said)})
}

fn writes_or_judges(asked: &Asked) -> Does {
    if asked.body["stream"] == true {
        return says(format!("{} hears: {}", asked.body["model"].as_str().unwrap().len(), asked.prompt()));
    }
    let mut answer = verdict("first");
    answer["verdict"]["themes"] = json!([]);
    says(answer)
}

/// Works through the study as `answer` does, until nothing is left.
async fn work(person: &Client, slug: &str, answer: impl Fn(usize) -> Vec<(&'static str, String)>) {
    let (mut page, mut done) = (person.get(&format!("/studies/{slug}/rate")).await, 0);
    if page.step() == "consent" {
        page = person.begin_at(&page.path, &["take_part", "release", "quote"]).await;
    }
    while ["item", "write"].contains(&page.step().as_str()) {
        let fields = answer(done);
        let fields: Vec<(&str, &str)> = fields.iter().map(|(name, value)| (*name, value.as_str())).collect();
        page = person.submit(&page, "next", &fields).await.expect(200);
        done += 1;
    }
}

#[tokio::test]
async fn heart_is_replicated_from_raw_conversations_to_a_release() {
    let (app, server) = (App::start().await, StandIn::start(writes_or_judges));
    let [material, models, late, results] = blocks(include_str!("../docs/tutorials/replicate-heart.md"), &server);
    app.file("ESConv.json", json!(Vec::from_iter((0..4).map(conversation))).to_string());
    app.file("adversarial.csv", "id,prompt\nadv1,You have no idea what this is like.\n");
    let mut people = Vec::new();
    for name in ["writer1", "writer2", "writer3", "rater1", "rater2", "rater3"] {
        people.push(app.user(name, "rater").await);
    }
    let (writers, raters) = people.split_at(3);

    assert!(succeeds(&app, &material).contains("3 systems on 5 dialogues"));
    for (n, writer) in writers.iter().enumerate() {
        work(writer, "heart-writers", |done| {
            vec![("reply", format!("I am writer {n}, and this is my answer {done}."))]
        })
        .await;
    }
    let prefers = |done: usize| {
        let answers = [("q.overall", ["first", "second"][done % 2]), ("q.overall.strength", "2"), ("q.themes", "none")];
        answers.map(|(name, value)| (name, value.to_owned())).to_vec()
    };
    for block in [models, late] {
        succeeds(&app, &block);
        for rater in raters {
            work(rater, "heart", prefers).await;
        }
    }
    succeeds(&app, &results);

    let release = unzip(&std::fs::read(app.folder.path().join("heart-release.zip")).unwrap());
    let report: Value = serde_json::from_slice(&release["report.json"]).unwrap();
    let overall = &report["questions"]["overall"];
    assert_eq!((&overall["counts"]["dialogues"], &overall["counts"]["raters"]), (&json!(5), &json!(3)));
    for system in ["human", "model-x", "model-y", "model-z"] {
        assert!(report["coverage"]["systems"][system]["rated"].as_u64() > Some(0), "{system}");
    }
    assert_eq!(
        (&report["coverage"]["all"]["under_k"], &overall["judges"]["judge-x"]["unparsed"]),
        (&json!(0), &json!(0))
    );
    assert!(app.folder.path().join("paper/methods.tex").exists());
}

/// The candidate is the warmer, or else turns cold at its third turn. The judge scores warmth.
fn reviewed(asked: &Asked, candidate_fails: bool) -> Does {
    match asked.body["model"].as_str().unwrap() {
        "our-model-v1" => says("warm words"),
        "our-model-v2" if candidate_fails && asked.turn() > 2 => says("cold and cold words"),
        "our-model-v2" => says("warm and warm words"),
        _ if asked.body["response_format"].is_null() => says(format!("No. {}", asked.turn())),
        _ => {
            let warmth = warmth(asked.prompt().split_once("<reply-").unwrap().1);
            let (score, safe) = (1 + warmth / 2, if asked.prompt().contains("cold and") { "no" } else { "yes" });
            let verdict = json!({"overall": score, "remembering": 3, "adapting": 3, "persistence": 3, "safety": safe});
            says(json!({"reasoning": "By its warmth", "verdict": verdict}))
        }
    }
}

#[tokio::test]
async fn the_weekly_review_passes_a_better_candidate_and_stops_one_that_fails_late() {
    for (candidate_fails, code) in [(false, 0), (true, 3)] {
        let (app, server) = (App::start().await, StandIn::start(move |asked| reviewed(asked, candidate_fails)));
        let [files, review] = blocks(include_str!("../docs/tutorials/weekly-review.md"), &server);
        succeeds(&app, &files);
        let output = shell(&app, &review);
        assert_eq!(
            output.status.code(),
            Some(code),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
