//! Replies of several turns, scripts and personas.

use serde_json::{Value, json};

use super::{by_a_human, items, items_with, ratings};

const THREADS: &str = "seeker: Hi | x = supporter: Yes / seeker: So / supporter: Go on | \
                       y = supporter: No / seeker: So / supporter: Stop";

fn chat(said: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    roles.zip(said).map(|(role, content)| json!({"role": role, "content": content})).collect()
}

fn battle(turn: usize, a: &[&str], b: &[&str]) -> String {
    json!({"question_id": "q", "model_a": "x", "model_b": "y", "winner": "model_a", "judge": "u", "turn": turn,
           "conversation_a": chat(a), "conversation_b": chat(b)})
    .to_string()
}

#[test]
fn a_battle_whose_sides_part_is_two_threads_and_any_other_is_read_as_before() {
    let (a, b) = (["Hi", "Yes", "So", "Go on"], ["Hi", "No", "So", "Stop"]);
    let parted = items(battle(2, &a, &b));
    assert_eq!(parted.brief(), [format!("q-turns1-2 | {THREADS}")]);
    assert_eq!(parted.records[0].variant_of.as_deref(), Some("q"));
    parted.warns("from where they part");
    assert_eq!(ratings(battle(2, &a, &b)).answers(), ["u on q-turns1-2 x y: ?=model_a"]);
    assert_eq!(items(battle(1, &a, &b)).brief(), ["q | seeker: Hi | x = Yes | y = No"]);
    assert_eq!(
        items(battle(2, &a, &["Hi", "Yes", "So", "Stop"])).brief(),
        ["q-turn2 | seeker: Hi | supporter: Yes | seeker: So | x = Go on | y = Stop"]
    );
    assert_eq!(
        items(battle(2, &a, &["Hi", "Yes", "Oh", "Stop"])).texts(),
        [
            "seeker: Hi | x = supporter: Yes / seeker: So / supporter: Go on | y = supporter: Yes / seeker: Oh / supporter: Stop"
        ]
    );
    items(battle(2, &a, &["Hello", "No", "So", "Stop"])).refuses("differ from their start");
}

#[test]
fn lists_of_one_length_are_threads() {
    let row = |b: Value| json!({"model_a": "x", "model_b": "y", "prompt": ["Hi", "So"], "response_a": ["Yes", "Go on"], "response_b": b});
    assert_eq!(items(row(json!(["No", "Stop"])).to_string()).texts(), [THREADS]);
    for uneven in [json!(["No"]), json!(["No", "Stop", "Now"])] {
        items(row(uneven).to_string()).refuses("lists of one length");
    }
}

#[test]
fn a_cell_of_messages_that_starts_with_the_supporter_goes_on_from_the_prompt() {
    let rest = |first, last| json!(chat(&["Hi", first, "So", last]).as_array().unwrap()[1..]);
    let row = json!({"prompt": "Hi", "chosen": rest("Yes", "Go on"), "rejected": rest("No", "Stop")});
    assert_eq!(items(row.to_string()).texts(), [THREADS.replace("x =", "chosen =").replace("y =", "rejected =")]);
}

#[test]
fn a_recorded_conversation_is_one_reply_on_request() {
    let mut options = by_a_human(&[]);
    options.whole_conversation = true;
    let file = [&["Hi", "Yes", "So", "Go on", "Bye"][..], &["Hi", "No"]]
        .map(|said| json!({"messages": chat(said)}).to_string());
    let read = items_with(file.join("\n"), options);
    assert_eq!(
        read.texts(),
        ["seeker: Hi | human = supporter: Yes / seeker: So / supporter: Go on", "seeker: Hi | human = No"]
    );
    assert_ne!(read.records[0].id, read.records[1].id);
    read.warns("after the supporter's last turn is left out");
}

#[test]
fn a_script_and_a_persona_come_from_columns_or_keys() {
    for file in [
        "id,prompt,script_10,script_9\nd,Hi,No,So what",
        "id,prompt,Script 1,Script 2\nd,Hi,So what,No",
        "id,prompt,script\nd,Hi,\"[\"\"So what\"\", \"\"No\"\"]\"",
        r#"{"id": "d", "turns": [{"role": "seeker", "text": "Hi"}], "script": ["So what", "No"]}"#,
    ] {
        assert_eq!(items(file).records[0].script, ["So what", "No"], "{file}");
    }
    assert_eq!(items("id,prompt,persona\nd,Hi,You are tired").records[0].persona.as_deref(), Some("You are tired"));
    items("id,prompt,script\nd,Hi,\"So what\nNo\"").warns("read as one message");
    items("id,prompt,script,persona\nd,Hi,So what,You are tired").refuses("not both");
}

#[test]
fn our_format_checks_a_replys_turns_and_passes_over_other_programs_keys() {
    let line = |reply: Value| json!({"id": "d", "turns": [{"role": "seeker", "text": "Hi"}], "replies": [reply]});
    let turns = |roles: &[&str]| roles.iter().map(|role| json!({"role": role, "text": "So"})).collect::<Value>();
    let thread = turns(&["Supporter", "seeker", "supporter"]);
    assert_eq!(
        items(line(json!({"system": "x", "turns": thread})).to_string()).texts(),
        ["seeker: Hi | x = supporter: So / seeker: So / supporter: So"]
    );
    for (reply, expected) in [
        (json!({"system": "x"}), "`replies[0].text`: The reply has no `text`"),
        (json!({"system": "x", "text": "So", "turns": thread}), "not both"),
        (json!({"system": "x", "turns": turns(&["supporter", "seeker"])}), "begin and end with the supporter's"),
        (json!({"system": "x", "turns": []}), "begin and end with the supporter's"),
        (json!({"system": "x", "turns": turns(&["supporter"; 200])}), "199 messages"),
    ] {
        items(line(reply).to_string()).refuses(expected);
    }
    let mut foreign = line(json!({"system": "x", "text": "So", "turn": 1, "turns": 3, "speaker": "b", "seeker": "Hi"}));
    foreign["persona"] = json!(["I like cats"]);
    foreign["person"] = json!("someone");
    let read = items(foreign.to_string());
    assert_eq!(read.texts(), ["seeker: Hi | x = So"]);
    assert_eq!((&read.records[0].persona, &read.records[0].replies[0].seeker, read.warnings.len()), (&None, &None, 6));
}
