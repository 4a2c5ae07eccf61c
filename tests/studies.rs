//! Setting a study up, in the browser and on the command line.

use std::process::Command;

use crate::support::{App, Client, HIDDEN, PASSWORD, RATE, dialogue};

#[tokio::test]
async fn a_coordinator_takes_a_study_with_own_questions_from_nothing_to_a_rating() {
    let app = App::start().await;
    let coordinator = app.user("c1", "coordinator").await;
    let edit = async |page: &str, form: &str, fields: &[(&str, &str)]| {
        let page = coordinator.get(&format!("/studies/pilot{page}")).await.expect(200);
        // Sent twice, as by a double click.
        let once = coordinator.submit(&page, form, fields).await.status;
        coordinator.submit(&page, form, fields).await.expect(once)
    };
    for _ in 0..2 {
        assert_eq!(
            coordinator.post("/new-study", &[("title", "Pilot!"), ("preset", "preference")]).await.path,
            "/studies/pilot"
        );
    }
    edit("/questions", "add-preference", &[("id", "calmer"), ("prompt", "Which is calmer?"), ("strength", "3")])
        .await
        .expect(200);
    edit("/questions", "edit-calmer", &[("action", "up")]).await.expect(200);
    edit("/questions", "add-text", &[("id", "item"), ("prompt", "Kept?")]).await.expect(422).says("Choose another");
    let preview = coordinator.get("/studies/pilot/preview").await;
    assert_eq!(
        preview.texts(".ask:not(.follow-up) > b"),
        ["Which reply is better?", "Which is calmer?", "Why? (optional)"]
    );

    edit("/settings", "next", &[("ratings_per_item", "1"), ("pairing", "sample")])
        .await
        .expect(422)
        .says("no pairing rule");
    edit("/settings", "next", &[("ratings_per_item", "1"), ("pairing", "sample"), ("sample", "2")]).await.expect(200);
    edit("", "state", &[("state", "open")]).await.expect(422).says("no consent text");
    edit("/consent-form", "next", &[]).await.expect(200);
    edit("", "state", &[("state", "open")]).await.expect(422).says("still has the blank");
    edit("/consent-form", "next", &[("text", "Your answers are stored.")]).await.says("version 1");
    edit("", "state", &[("state", "open")]).await.expect(422).says("no items");

    let import =
        async |fields: &[(&str, &str)], content: String| coordinator.preview(fields, "mine.txt", content).await;
    import(&[("what", "items")], "{}".into()).await.says("mine.txt").says("1 problem");
    let preview = import(&[("what", "items")], dialogue(0).to_string()).await.says("Would add 1 dialogue");
    coordinator.press(&preview, "import", &[]).await.says("Added 1 dialogue");
    let ratings = format!("item,rater,overall\n{HIDDEN}-i0,x,a\n");
    import(&[("what", "ratings"), ("consent_basis", "Asked"), ("scope", "release")], ratings)
        .await
        .expect(422)
        .says("Only an admin");

    let rater = app.user("r1", "rater").await;
    edit("/raters", "next", &[("names", "r1, nobody")]).await.expect(422).says("No account is named nobody");
    assert_eq!(app.count("participant").await, 0);
    edit("/raters", "next", &[("names", "r1")]).await.expect(200);
    rater.get(RATE).await.at_step("wait");
    edit("", "state", &[("state", "open")]).await.says("The study is open");
    let item = rater.begin(&["take_part"]).await;
    rater.submit(&item, "next", &[("q.overall", "tie"), ("q.calmer", "tie")]).await.at_step("done");
    coordinator.get("/studies/pilot").await.says("1 of 1 rating");
    edit("/questions", "edit-calmer", &[("action", "remove")]).await.expect(422).says("cannot change");
}

#[tokio::test]
async fn questions_freeze_at_the_first_verdict_and_the_rest_can_still_change() {
    let app = App::with_pilot(1, 1).await;
    let reworded = "[[questions]]\nid = \"overall\"\nprompt = \"Kinder\"";
    app.pilot_file(reworded);
    app.run("study update pilot.toml");
    app.file("v.csv", format!("item,judge,overall\n{HIDDEN}-i0,j,a\n"));
    app.run("import verdicts pilot v.csv");
    app.pilot_file(&reworded.replace("Kinder", "Wiser"));
    app.refuses("study update pilot.toml", "questions cannot change");
    app.pilot_file(&format!("lease_minutes = 5\n{reworded}"));
    app.run("study update pilot.toml");
    app.refuses("study create pilot.toml", "already a study");

    let shown = app.run("study show pilot");
    assert!(shown.contains("lease_minutes = 5") && shown.contains("Kinder"));
    app.file("shown.toml", &shown);
    app.run("study update shown.toml");
    assert_eq!(app.run("study show pilot"), shown);
}

#[tokio::test]
async fn the_demo_runs_on_its_own_cluster_with_work_left_and_is_labelled_synthetic() {
    let folder = tempfile::tempdir().unwrap();
    // As root, Postgres runs as another user, who must be able to reach the folder.
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let demo = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_blindpair"));
        command
            .arg("demo")
            .env("BLINDPAIR_DATA_DIR", folder.path().join("data"))
            .env("DATABASE_URL", "not used by the demo");
        command
    };
    assert!(
        String::from_utf8(demo().args(["--listen", "0.0.0.0:0"]).output().unwrap().stderr)
            .unwrap()
            .contains("loopback only")
    );
    for judge in ["first-judge", "second-judge"] {
        let (mut server, url, printed) = App::launch(&mut demo());
        let log_in = async |name: &str| {
            let password = printed.lines().find_map(|line| line.trim().strip_prefix(name)).unwrap().trim();
            assert_ne!(password, PASSWORD);
            let client = Client::new(&url);
            client.log_in(name, password).await.expect(200);
            client
        };
        let overview = log_in("coordinator").await.get("/studies/demo").await;
        let first_step = log_in("rater").await.get("/studies/demo/rate").await;
        let writing = log_in("rater").await.get("/studies/demo-writers/rate").await;
        let admin = log_in("admin").await;
        let accounts = admin.get("/accounts").await;
        let run =
            admin.submit(&admin.get("/studies/demo/models/new?role=judge").await, "next", &[("name", judge)]).await;
        let mut tried = admin.submit(&run, "next", &[("action", "try")]).await;
        while !tried.texts("[data-busy]").is_empty() {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            tried = admin.get(&run.path).await;
        }
        server.kill().unwrap();
        server.wait().unwrap();
        overview.says("Synthetic data").says("538 of 576 ratings");
        assert!(first_step.at_step("consent").body.contains("Synthetic data"));
        writing.at_step("consent").says("Raters will read my replies");
        accounts.says("3 accounts");
        tried.says("http://127.0.0.1:").says("Reasoning").says("Synthetic: the stand-in did not read this item");
    }
}
