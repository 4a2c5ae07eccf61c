//! Models that go on for several turns, against a script or a simulated seeker.

use serde_json::{Value, json};

use super::{conversations, opening, planted, prefers_warmth, thread, with_persona, with_script};
use crate::judges::stand_in::{Does, StandIn, fails, holds, says};
use crate::judges::{JUDGE, MODELS, REPLIES, ends, jobs_ended, start};
use crate::support::{App, HIDDEN};

/// The report's answer on systems, once a judge has compared the two planted ones.
async fn best_system(dialogue: fn(usize) -> Value) -> (Value, App) {
    let app = conversations("", (0..24).map(dialogue)).await;
    let server = StandIn::start(planted);
    // It errs now and then, as a ranking needs some wins on either side.
    let judge = StandIn::start(|asked| match prefers_warmth(asked) {
        Does::Ends(verdict, _) if asked.prompt().contains("Trouble 7") => {
            says(verdict.replace("first", "other").replace("second", "first").replace("other", "second"))
        }
        verdict => verdict,
    });
    app.file("models.toml", server.planted_file());
    app.run(REPLIES);
    app.file("models.toml", judge.entry("j", ""));
    app.run(JUDGE);
    assert!(judge.asked().iter().all(|asked| !asked.body.to_string().contains(HIDDEN)));
    (app.pilot_report()["answers"]["systems"]["system"].clone(), app)
}

#[tokio::test]
async fn a_model_that_fails_from_its_third_turn_wins_on_first_replies_and_loses_on_whole_conversations() {
    assert_eq!(best_system(opening).await.0, "fades");
    let (best, scripted) = best_system(with_script).await;
    assert_eq!(best, "steady");
    assert_eq!(
        scripted.pilot_report()["threads"],
        json!({"replies": 48, "turns": [4, 4], "scripted": 48, "simulated": {}})
    );

    let (best, simulated) = best_system(with_persona).await;
    assert_eq!(best, "steady");
    let sentence = "The seekers were simulated by the model actor-1 (as “actor”), in all 48 conversations.";
    let report = simulated.pilot_report();
    assert_eq!(report["alerts"][0]["kind"], "simulated_seekers");
    assert!(report["alerts"][0]["text"].as_str().unwrap().starts_with(sentence));
    simulated.run("paper pilot --out paper");
    let methods = std::fs::read_to_string(simulated.folder.path().join("paper/methods.tex")).unwrap();
    assert!(
        methods.contains("The seekers were simulated") && methods.contains("4 turns of the supporter"),
        "{methods}"
    );
}

#[tokio::test]
async fn a_system_continues_from_its_own_words_and_its_latency_counts_every_turn() {
    let (app, server) = (conversations("", [with_script(0)]).await, StandIn::start(planted));
    app.file("models.toml", server.planted_file());
    assert!(app.run(&format!("{REPLIES} --dry-run")).contains("1 dialogue will go to") && server.asked().is_empty());
    assert!(ends(start(&app, REPLIES), true).contains("in 4 calls"));
    let last = server.asked().into_iter().find(|asked| asked.is_for("steady") && asked.turn() == 4).unwrap();
    assert_eq!(
        last.contents("user"),
        ["Trouble 0", "That will not work", "You are not listening", "Maybe I could try"]
    );
    assert_eq!(last.contents("assistant"), [1, 2, 3].map(|turn| format!("warm words, part {turn} on Trouble 0")));
    assert_eq!((server.asked().len(), app.tables_holding("warm words").await), (8, vec!["reply".to_owned()]));
    app.sql("update thread_call set first_token_ms = 10 + 10 * place").await;
    assert!(app.run(REPLIES).contains("Median time to the first token: 40 ms"));
}

#[tokio::test]
async fn only_the_seeker_gets_the_persona_and_it_is_not_told_whom_it_meets() {
    let (app, server) = (conversations("", [with_persona(0)]).await, StandIn::start(planted));
    app.file("models.toml", server.entry("steady", ""));
    assert!(ends(start(&app, REPLIES), true).contains("no reply to 1 dialogue with a persona"));
    app.file("models.toml", server.planted_file() + "turns = 2");
    app.run(REPLIES);
    let (seekers, systems): (Vec<_>, Vec<_>) = server.asked().into_iter().partition(|asked| asked.is_for("actor"));
    assert_eq!((seekers.len(), systems.len()), (2, 4));
    assert!(systems.iter().all(|asked| !asked.body.to_string().contains(HIDDEN)));
    for asked in seekers {
        assert!(asked.contents("system")[0].contains(HIDDEN) && asked.contents("assistant") == ["Trouble 0"]);
        assert!(["steady", "fades"].iter().all(|name| !asked.body.to_string().contains(name)));
    }
    let reply = &app.exported_items("analysis")[0]["replies"][0];
    let said = ["warm words, part 1 on Trouble 0", "That is all very well. 222", "warm words, part 2 on Trouble 0"];
    assert_eq!((&reply["turns"], &reply["seeker"]), (&thread(&said), &json!("actor")));

    app.run("study open pilot");
    let (rater, page) = app.rater("r1").await;
    assert_eq!(page.texts("[data-side] .turn").len(), 6);
    assert!([HIDDEN, "actor", "steady", "fades"].iter().all(|hidden| !rater.received().contains(hidden)));
}

#[tokio::test]
async fn a_seekers_name_stands_for_one_thing_and_a_dialogue_keeps_its_seeker() {
    let (app, server) = (conversations("", [with_persona(0)]).await, StandIn::start(planted));
    app.file("models.toml", server.entry("steady", "") + &server.seeker("actor", ""));
    app.run(REPLIES);
    for (other, expected) in [("turns = 5", "other settings"), ("system_prompt = 'Sulk'", "another system prompt")] {
        app.file("models.toml", server.entry("fades", "") + &server.seeker("actor", other));
        app.refuses(REPLIES, expected);
    }
    app.import_items([with_persona(1)]);
    app.file("models.toml", server.entry("fades", "") + &server.seeker("understudy", ""));
    assert!(
        ends(start(&app, REPLIES), true).contains("(`d0`). Each dialogue keeps its seeker, so run it with `actor`")
    );
    assert_eq!((app.count("reply").await, app.count("item").await), (2, 0));

    let admin = app.user("root", "admin").await;
    let edit = admin.get("/studies/pilot/dialogues/1/edit").await;
    admin.submit(&edit, "next", &[("persona", "You are furious")]).await.expect(422).says("into a variant");
    let imported = conversations("", app.exported_items("analysis")).await;
    imported.import_items([with_persona(2)]);
    imported.file("models.toml", server.entry("late", "") + &server.seeker("actor", "turns = 5"));
    imported.refuses(REPLIES, "imported replies under the name `actor`");
}

#[tokio::test]
async fn a_private_dialogue_needs_a_trusted_seeker_too() {
    let mut private = with_persona(0);
    private["shareable"] = false.into();
    let (app, server) = (conversations("", [private]).await, StandIn::start(planted));
    app.file("models.toml", server.entry("steady", "trusted = true") + &server.seeker("actor", ""));
    app.refuses(REPLIES, "`trusted = true` to `actor`");
    assert_eq!(server.asked().len(), 0);
}

#[tokio::test]
async fn a_thread_resumes_from_its_last_stored_turn() {
    let app = conversations("pairing = 'single'", [with_persona(0)]).await;
    let server = StandIn::start(|asked| if asked.n == 3 { holds(says("Never")) } else { planted(asked) });
    app.file("models.toml", server.entry("steady", "") + &server.seeker("actor", ""));
    let mut run = start(&app, REPLIES);
    server.await_requests(4);
    run.kill().unwrap();
    ends(run, false);
    assert_eq!((app.count("thread_call").await, app.count("reply").await), (3, 0));
    assert!(ends(start(&app, REPLIES), true).contains("in 2 calls. The seeker `actor` will play 1 persona"));
    let asked = server.asked();
    assert!(asked.len() == 8 && asked[3].body == asked[4].body);
    assert_eq!(app.count("reply where jsonb_array_length(thread) = 7").await, 1);

    let copy = [("slug", "again"), ("title", "Again"), ("items", "yes")];
    app.user("root", "admin").await.post("/studies/pilot/settings/copy", &copy).await.expect(200);
    let copied: Value = serde_json::from_str(&app.run("report again --format json")).unwrap();
    assert_eq!((&copied["models"], &copied["models"][1]["calls"]), (&app.pilot_report()["models"], &json!(3)));
    app.run("replies run again models.toml");
    assert_eq!(server.asked().len(), 8);
}

#[tokio::test]
async fn a_thread_that_breaks_is_never_paired_and_is_counted_against_whoever_broke_it() {
    let app = conversations("pairing = 'single'", (0..6).map(with_persona)).await;
    let server = StandIn::start(|asked| {
        let is_about = |n: usize| asked.body.to_string().contains(&format!("Trouble {n}")) && asked.turn() == 3;
        match (asked.is_for("actor"), (0..5).find(|&n| is_about(n))) {
            (false, Some(0)) => Does::Ends("I was about to".into(), "length"),
            (false, Some(1)) | (true, Some(2)) => fails(400, "Content Exists Risk"),
            (true, Some(3)) => says(" "),
            (true, Some(4)) => says(asked.contents("system")[0]),
            _ => planted(asked),
        }
    });
    app.file("models.toml", server.entry("steady", "") + &server.seeker("actor", ""));
    let said = ends(start(&app, &format!("{REPLIES} --pair-cut-off")), true);
    for expected in ["never paired (`d0`)", "refused, and not paired (`d1`)", "recited its persona (`d2`, `d3`, `d4`)"]
    {
        assert!(said.contains(expected), "{expected}: {said}");
    }
    let asked = server.asked();
    assert!(asked.iter().all(|asked| asked.is_for("actor") || !asked.body.to_string().contains(HIDDEN)));
    app.run(REPLIES);
    assert_eq!((app.count("reply").await, server.asked().len()), (1, asked.len()));
    let models = app.pilot_report()["models"].clone();
    let counts = |n: usize| ["role", "refused", "cut_off", "unreadable"].map(|key| models[n][key].clone());
    assert_eq!(json!([counts(0), counts(1)]), json!([["system", 1, 1, 0], ["seeker", 1, 0, 2]]));
}

#[tokio::test]
async fn a_purge_or_an_edit_reaches_a_thread_that_is_under_way() {
    let app = conversations("pairing = 'single'", [with_script(0), with_script(1)]).await;
    let server = StandIn::start(|asked| if asked.turn() == 3 { holds(planted(asked)) } else { planted(asked) });
    app.file("models.toml", server.entry("steady", ""));
    let run = start(&app, REPLIES);
    server.await_requests(6);
    app.run("study purge pilot d0");
    let admin = app.user("root", "admin").await;
    admin
        .submit(&admin.get("/studies/pilot/dialogues/2/edit").await, "next", &[("script", "Other words")])
        .await
        .says("Edited");
    server.release();
    ends(run, true);
    assert_eq!(app.tables_holding("warm words").await, [""; 0]);
    app.run(REPLIES);
    assert_eq!(app.count("reply where jsonb_array_length(thread) = 3 and text like '%Other words%'").await, 1);
}

#[tokio::test]
async fn the_models_page_forecasts_tries_and_runs_threads_and_offers_the_same_seeker_again() {
    let server = StandIn::start(planted);
    let priced = "price_per_million = {input = 0, output = 1000}\nmax_calls_per_study = 11";
    let entries = server.entry("steady", "") + &server.entry("fades", "") + &server.entry("actor", priced);
    let app = conversations("", [with_persona(0), with_persona(1)]).await.with_endpoints(entries);
    let admin = app.user("root", "admin").await;
    let seeker = [("seeker_endpoint", "actor"), ("seeker_turns", "3")];
    admin.set_up_run("system", "x", &[("seeker_turns", "1")]).await.expect(422).says("The seeker: Give turns");
    let run = admin.set_up_run("system", "x", &seeker).await.says("2 dialogues, in 6 calls");
    let run = run.says("4 further calls, for about 0.20 USD").says("The person you play");
    admin.finish(&app, &run, "try").await.says("seeker: That is all very well");
    assert_eq!(app.count("thread_call").await, 0);
    admin.finish(&app, &run, "start").await.says("wrote 2 replies");

    admin.set_up_run("system", "draft", &[("seeker_name", "other")]).await.says("run it with seeker-1 too");
    let run = admin.set_up_run("system", "y", &[("endpoint", "fades")]).await.says("The cap leaves this study 3 calls");
    admin.finish(&app, &run, "start").await.says("all the calls that it may to actor");
    let list = admin.get(MODELS).await.says("Plays the seeker");
    admin.submit(&list, "cap-3", &[("cap", "12")]).await.expect(200);
    admin.finish(&app, &admin.get(&run.path).await, "start").await.says("It has 2");
    assert_eq!(app.count("item").await, 2);
}

#[tokio::test]
async fn the_pages_lead_on_from_held_replies_and_say_when_a_finished_judge_has_more_to_do() {
    let (server, judge) = (StandIn::start(planted), StandIn::start(prefers_warmth));
    let entries = server.entry("steady", "") + &server.entry("fades", "") + &judge.entry("j", "");
    let app = conversations("human_sample = 1", (0..2).map(opening)).await.with_endpoints(entries);
    let admin = app.user("root", "admin").await;
    let reply = async |name, endpoint| {
        admin.finish(&app, &admin.set_up_run("system", name, &[("endpoint", endpoint)]).await, "start").await
    };
    let pair = async || {
        admin.submit(&admin.get(MODELS).await, "pair", &[]).await.expect(200);
        jobs_ended(&app).await;
    };
    reply("x", "steady").await;
    reply("y", "fades").await;
    admin.get("/studies/pilot").await.says("Next: Pair 4 held replies");
    pair().await;
    admin.finish(&app, &admin.set_up_run("judge", "j", &[("endpoint", "j")]).await, "start").await;
    reply("late", "steady").await;
    pair().await;
    admin.get(MODELS).await.says("8 calls left").says("People will not rate late");
    assert!(app.run("study sample pilot").contains("Drew 3 more items"));
    assert!(!admin.get(MODELS).await.text().contains("People will"));
    assert!(
        app.run("report pilot").split_whitespace().collect::<Vec<_>>().join(" ").contains("more than that, up to 3")
    );
}
