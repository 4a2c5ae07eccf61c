//! Collecting replies, and pairing them.

use serde_json::{Value, json};

use super::stand_in::{Asked, Does, StandIn, fails, holds, says, streams};
use super::{REPLIES, bare, ends, start, unpaired};

fn answers(asked: &Asked) -> Does {
    says(format!("Words on {}", asked.prompt()))
}

#[tokio::test]
async fn models_continue_each_dialogue_and_their_systems_get_the_median_latency() {
    let (app, server) = (unpaired(2, "").await, StandIn::start(answers));
    let mut more = [2, 3, 4].map(bare);
    let turns = [("seeker", "One"), ("supporter", "Two"), ("seeker", "Three"), ("seeker", "Four")];
    more[0]["turns"] = turns.iter().map(|(role, text)| json!({"role": role, "text": text})).collect();
    more[1]["turns"][0]["role"] = "supporter".into();
    more[2]["shareable"] = false.into();
    app.import_items(more);
    app.file("models.toml", server.entry("x", "system_prompt = \"Be kind\"") + &server.entry("y", ""));
    assert!(app.run(&format!("{REPLIES} --dry-run")).starts_with("--- system ---\nBe kind\n\n--- user ---\nTrouble 0"));
    assert!(app.run(&format!("{REPLIES} --limit 1")).contains("Added 0 dialogues, 2 replies and 3 items."));
    app.sql("update reply_call set first_token_ms = 9e6").await;
    assert!(ends(start(&app, REPLIES), true).contains("last turn already: 1 dialogue"));
    let sent = [("system", "Be kind"), ("user", "One"), ("assistant", "Two"), ("user", "Three\n\nFour")];
    let sent: Value = sent.iter().map(|(role, content)| json!({"role": role, "content": content})).collect();
    assert!(server.asked().iter().any(|asked| asked.body["messages"] == sent && asked.body["stream"] == true));
    assert_eq!((server.asked().len(), app.count("item").await), (6, 9));
    assert_eq!(app.count("reply where text = 'Words on Trouble 1'").await, 2);
    assert_eq!(app.count("reply_call where held_text is null and completion_tokens = 10").await, 6);

    app.sql(
        "update reply_call set first_token_ms = 10 * right(name, 1)::int from dialogue d
             where d.id = dialogue_id and name <> 'd0'",
    )
    .await;
    assert!(app.run(REPLIES).contains("`x`: wrote 0 replies. It has 3. Median time to the first token: 20 ms."));
    assert_eq!(app.count("study where definition #> '{systems,y,latency_ms}' = '20'").await, 1);
}

#[tokio::test]
async fn a_dialogues_replies_are_sampled_together_even_across_a_crash() {
    let app = unpaired(6, "pairing = \"sample:1\"").await;
    let (quick, slow) = (StandIn::start(answers), StandIn::start(|asked| holds(answers(asked))));
    let down = StandIn::start(|asked| if asked.n < 6 { fails(500, "Down") } else { holds(answers(asked)) });
    app.file("models.toml", quick.entry("x", "") + &down.entry("y", "retries = 0"));
    assert!(ends(start(&app, REPLIES), false).contains("`x` has 6 replies held until the other models have answered"));
    let mut run = start(&app, REPLIES);
    down.await_requests(7);
    run.kill().unwrap();
    ends(run, false);
    assert_eq!(app.count("item").await, 0);
    slow.release();
    app.file("models.toml", quick.entry("x", "") + &slow.entry("y", ""));
    assert!(app.run(REPLIES).contains("12 replies and 6 items"));
    assert_eq!(quick.asked().len(), 6);
    for system in ["human", "x", "y"] {
        assert_eq!(
            app.count(&format!("item join reply r on r.id in (reply_a, reply_b) where system = '{system}'")).await,
            4
        );
    }
}

#[tokio::test]
async fn a_broken_stream_is_asked_for_again_and_a_cut_off_reply_is_paired_only_on_request() {
    let app = unpaired(5, "").await;
    let half = "data: {\"choices\": [{\"delta\": {\"content\": \"Half\"}}]}\n\n";
    let server = StandIn::start(move |asked| match asked.n {
        0 => streams(&format!("\u{feff}\u{feff}{half}")),
        1 => streams(&format!("{half}data: {{\"error\": \"Overloaded\"}}\n\ndata: [DONE]\n\n")),
        2 => says("<think>Let me see</think>\nWhole"),
        3 => streams("data: nonsense\n\n"),
        4 => Does::Ends("I was about to".into(), "length"),
        5 => Does::Ends("No".into(), "content_filter"),
        6 => says("<think>Nothing to say</think> "),
        _ => streams(half),
    });
    app.file("models.toml", server.entry("x", "concurrency = 1\nretries = 2"));
    let said = ends(start(&app, REPLIES), false);
    for expected in
        ["cut off, and not paired (`d1`)", "refused, and not paired (`d2`)", "empty (`d3`)", "1 call got no"]
    {
        assert!(said.contains(expected), "{expected}: {said}");
    }
    assert_eq!((app.count("reply where text = 'Whole'").await, app.count("item").await), (1, 2));
    assert_eq!(app.count("reply_call where first_token_ms is null").await, 1);
    assert_eq!(app.tables_holding("Half").await, [""; 0]);
    app.run("study purge pilot d4");
    assert!(app.run(&format!("{REPLIES} --pair-cut-off")).contains("1 reply and 1 item"));
    assert_eq!(app.tables_holding("I was about to").await, ["reply"]);
}

#[tokio::test]
async fn a_system_stands_for_one_model_one_prompt_and_one_source() {
    let (app, server) = (unpaired(2, "").await, StandIn::start(answers));
    app.file("models.toml", server.entry("x", ""));
    app.run(&format!("{REPLIES} --limit 1"));
    let reply_by = |system: &str| json!({"id": "d1", "turns": [], "replies": [{"system": system, "text": "Mine"}]});
    app.items_file([reply_by("x")]);
    app.refuses("import items pilot items.jsonl", "come from `replies run`");
    app.import_items([reply_by("earlier")]);
    for (entry, expected) in [
        (server.entry("x", "system_prompt = \"\""), "another system prompt"),
        (server.entry("earlier", ""), "imported replies"),
        (server.entry("human", ""), "is a human system"),
    ] {
        app.file("models.toml", entry);
        app.refuses(REPLIES, expected);
    }
    assert_eq!(server.asked().len(), 1);
}

#[tokio::test]
async fn a_purge_destroys_held_replies_and_those_on_their_way() {
    let app = unpaired(3, "").await;
    let server = StandIn::start(|asked| if asked.n == 1 { holds(answers(asked)) } else { answers(asked) });
    app.file("models.toml", server.entry("x", "concurrency = 1"));
    let run = start(&app, REPLIES);
    server.await_requests(2);
    assert_eq!(app.tables_holding("Words on").await, ["reply_call"]);
    app.run("study purge pilot d0");
    app.run("study purge pilot d1");
    server.release();
    ends(run, true);
    assert_eq!(app.count("reply where system = 'x'").await, 1);
    app.run("study purge pilot d2 --reply x");
    app.run(REPLIES);
    assert_eq!((app.tables_holding("Words on").await.len(), server.asked().len()), (0, 3));
    app.run("study delete pilot --yes");
    assert_eq!(app.count("model_setup").await + app.count("reply_call").await, 0);
}
