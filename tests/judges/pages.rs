//! The Models page, without JavaScript.

use super::stand_in::{Asked, Does, StandIn, fails, holds, says};
use super::{MODELS, bare, jobs_ended, shareable, unpaired};
use crate::support::{App, Client, HIDDEN, dialogue};

async fn coordinator(app: &App) -> Client {
    let client = app.user("c1", "coordinator").await;
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a where a.name = 'c1'").await;
    client
}

#[tokio::test]
async fn with_no_endpoint_the_page_says_how_to_add_one_and_a_bad_file_stops_the_server() {
    let app = shareable(1).await;
    coordinator(&app).await.get(MODELS).await.says("no endpoint yet").says("BLINDPAIR_MODELS");
    app.file("bad.toml", "[[models]]\nname = 'x'");
    let refused = app.command().arg("serve").env("BLINDPAIR_MODELS", "bad.toml").output().unwrap();
    assert!(String::from_utf8(refused.stderr).unwrap().contains("BLINDPAIR_MODELS: bad.toml, line 1"));
}

#[tokio::test]
async fn a_judge_is_previewed_tried_reworded_and_run() {
    let server = StandIn::start(Asked::prefers_warm);
    let app =
        shareable(7).await.with_endpoints(server.entry("hosted", "price_per_million = {input = 0, output = 1000}"));
    let mut private = dialogue(7);
    private["shareable"] = false.into();
    app.import_items([private]);
    let c1 = coordinator(&app).await;
    let run = c1.set_up_run("judge", "j", &[("temperature", "0.2"), ("max_tokens", "500")]).await;
    let run = run.says(&server.host).says("7 dialogues, in 14 calls").says("1 dialogue not marked shareable");
    let run = run.says("about 4.20 USD, or 7.00 USD if").says("Trouble 0");
    assert_eq!(server.asked().len(), 0);

    c1.finish(&app, &run, "try").await.says("Let me weigh them");
    assert_eq!((server.asked().len(), app.count("verdict").await), (5, 0));
    let form = c1.get(&format!("{}/settings", run.path)).await;
    let own = |template| [("wording", "own"), ("prompt", template)];
    c1.submit(&form, "next", &own("Mine {{conversation}}")).await.expect(422).says("Add {{replies}}").says("Mine");
    let reworded = c1.submit(&form, "next", &own("Mine {{conversation}} {{replies}}")).await.says("Mine <seeker");
    c1.submit(&run, "next", &[("action", "start")]).await.expect(422).says("nothing was sent");

    c1.finish(&app, &reworded, "start").await.says("added 14 verdicts").says("Nothing that may go there");
    c1.finish(&app, &reworded, "start").await;
    let last = server.asked().pop().unwrap();
    assert!(last.n == 18 && last.prompt().starts_with("Mine") && last.body["temperature"] == 0.2);
    assert!(server.asked().iter().all(|asked| !asked.prompt().contains("Trouble 7")));
    let form = c1.get(&format!("{}/settings", run.path)).await;
    c1.submit(&form, "next", &[("temperature", "1")]).await.expect(422).says("other settings");
    assert_eq!(app.count("audit_event where actor = 'c1' and detail like '%will go to http%'").await, 1);
}

#[tokio::test]
async fn no_page_takes_an_address_or_names_a_keys_variable() {
    let (server, elsewhere) = (StandIn::start(Asked::prefers_warm), StandIn::start(Asked::prefers_warm));
    let entries = server.entry("open", "") + &server.entry("locked", "api_key_env = 'UNSET_STAND_IN_KEY'");
    let app = App::with_pilot(1, 1).await.with_endpoints(entries);
    let c1 = coordinator(&app).await;
    c1.set_up_run("judge", "j", &[("endpoint", &elsewhere.host)]).await.expect(422).says("no endpoint");
    let address = format!("{}/v1", elsewhere.host);
    let run = c1.set_up_run("judge", "j", &[("base_url", &address), ("trusted", "true")]).await.says(&server.host);
    c1.submit(&run, "next", &[("action", "start")]).await.expect(422).says("No dialogue is shareable");
    app.pilot_file("ratings_per_item = 1\nshareable = true");
    app.run("study update pilot.toml");
    c1.set_up_run("judge", "k", &[("endpoint", "locked")]).await.says("has no usable key");
    c1.get(MODELS).await.says("No key");
    assert!(!c1.received().contains("UNSET_STAND_IN_KEY"));
    assert_eq!(server.asked().len() + elsewhere.asked().len(), 0);
}

#[tokio::test]
async fn a_run_is_cancelled_and_resumed_and_an_admins_cap_holds() {
    let server = StandIn::start(|asked| if asked.n == 2 { holds(says("Never")) } else { asked.prefers_warm() });
    let app = shareable(5).await.with_endpoints(server.entry("hosted", "concurrency = 1\nmax_calls_per_study = 6"));
    let (c1, admin) = (coordinator(&app).await, app.user("root", "admin").await);
    let run = c1.set_up_run("judge", "j", &[]).await.says("The cap leaves this study 6 calls");
    c1.submit(&run, "next", &[("action", "start")]).await.expect(200);
    server.await_requests(3);
    app.until_count("job where done = 2", |count| count == 1).await;
    let watched = admin.get(&run.path).await.says("2 of 10 calls");
    c1.submit(&run, "next", &[("action", "remove")]).await.expect(422).says("under way");
    admin.submit(&watched, "cancel", &[("action", "cancel")]).await.expect(200);
    jobs_ended(&app).await;

    let cancelled = c1.get(&run.path).await.says("Cancelled").says("Resume the run").says("in 8 calls");
    c1.finish(&app, &cancelled, "start").await.says("An admin can raise the cap");
    assert_eq!((server.asked().len(), app.count("verdict").await), (6, 5));
    let list = admin.get(MODELS).await.says("6 of 6");
    admin.submit(&list, "cap-1", &[("cap", "11")]).await.says("at 11 calls");
    admin.submit(&list, "cap-1", &[("cap", "7")]).await.expect(422);
    c1.finish(&app, &c1.get(&run.path).await, "start").await.says("It has 10, 0 of them unparsed");
    assert_eq!(server.asked().len(), 11);
}

#[tokio::test]
async fn held_replies_are_sampled_together_and_refusals_are_listed() {
    let server = StandIn::start(|asked| match (asked.body["seed"].as_u64().unwrap(), asked.prompt()) {
        (1, "Trouble 0") => fails(400, "Content Exists Risk"),
        (1, "Trouble 1") => Does::Ends("Half a".into(), "length"),
        (seed, prompt) => says(format!("Words {seed} on {prompt}")),
    });
    let app = unpaired(30, "pairing = 'sample:1'\nseed = 1").await.with_endpoints(server.entry("hosted", ""));
    let c1 = coordinator(&app).await;
    let x = c1.set_up_run("system", "x", &[("seed", "1")]).await;
    c1.finish(&app, &x, "start").await.says("Content Exists Risk").says("Held until they are paired: 28 replies");
    c1.finish(&app, &c1.set_up_run("system", "y", &[("seed", "2")]).await, "start").await;
    assert_eq!(app.count("item").await, 0);
    let list = c1.get(MODELS).await.says("28 whole replies, and 1 cut off");
    for _ in 0..2 {
        c1.submit(&list, "pair", &[]).await.expect(200);
        jobs_ended(&app).await;
    }
    c1.get(MODELS).await.says("58 replies and 30 items");
    for system in ["x", "y"] {
        let paired = format!("item join reply r on r.id in (reply_a, reply_b) where system = '{system}'");
        assert!(app.count(&paired).await > 10, "{system}");
    }
}

#[tokio::test]
async fn a_purge_takes_a_trial_with_it() {
    let server = StandIn::start(|asked| says(format!("You said {}", asked.prompt())));
    let app = shareable(1).await.with_endpoints(server.entry("hosted", ""));
    app.import_items([bare(1)]);
    let c1 = coordinator(&app).await;
    c1.finish(&app, &c1.set_up_run("system", "x", &[]).await, "try").await.says("You said Trouble 0");
    assert_eq!(app.tables_holding("Trouble 0").await, ["dialogue", "job"]);
    app.run(&format!("study purge pilot {HIDDEN}-d0"));
    assert_eq!(app.tables_holding("Trouble 0").await, [""; 0]);
}

#[tokio::test]
async fn what_is_on_record_of_a_system_follows_an_edit_a_copy_and_its_retirement() {
    let server = StandIn::start(|asked| match asked.prompt() {
        "Trouble 0" | "Trouble 1" => fails(400, "No"),
        prompt => says(format!("Words on {prompt}")),
    });
    let app = unpaired(4, "pairing = 'sample:1'").await.with_endpoints(server.entry("hosted", ""));
    let c1 = coordinator(&app).await;
    let run = c1.finish(&app, &c1.set_up_run("system", "x", &[]).await, "start").await.says("wrote 2 replies");
    let edit = async |dialogue: usize, fields: &[(&str, &str)]| {
        let form = c1.get(&format!("/studies/pilot/dialogues/{dialogue}/edit")).await;
        c1.submit(&form, "next", fields).await.says("Edited");
    };
    edit(1, &[("turn", "Calmer words")]).await;
    edit(3, &[("turn", "Another trouble")]).await;
    c1.finish(&app, &c1.get(&run.path).await.says("2 dialogues, in 2 calls"), "start").await;
    c1.submit(&c1.get(MODELS).await, "pair", &[]).await.expect(200);
    jobs_ended(&app).await;
    assert_eq!(app.count("reply where text in ('Words on Calmer words', 'Words on Another trouble')").await, 2);
    let form = c1.get(&format!("{}/settings", run.path)).await;
    c1.submit(&form, "next", &[("name", "z")]).await.expect(422).says("keeps that name");
    c1.set_up_run("system", "late", &[]).await.says("The sample of pairs is full in 3 dialogues");

    app.sql("update reply set text = 'Mended' where text = 'Words on Trouble 3'").await;
    c1.post("/studies/pilot/settings/copy", &[("slug", "again"), ("title", "Again"), ("items", "yes")]).await;
    let copied: serde_json::Value = serde_json::from_str(&app.run("report again --format json")).unwrap();
    assert_eq!(["calls", "refused", "edited"].map(|key| copied["models"][0][key].as_i64()), [4, 1, 1].map(Some));
    app.run("study retire pilot --system x");
    c1.get(&run.path).await.says("is retired");
}
