//! Layouts, and what is asked when a layout has two readings.

use super::{Options, items, items_with, verdicts};

const PAIR: &str = "d1 | seeker: I feel stuck | human = In what way | model-x = That sounds hard";

#[test]
fn every_layout_of_a_table_gives_the_same_dialogue() {
    let wide =
        items("id,prompt,Human,Model X reply,notes\nd1,I feel stuck,In what way,That sounds hard,seen it twice\n");
    assert_eq!(wide.brief(), [PAIR]);
    assert_eq!(wide.found.describe(), "CSV, UTF-8, a column a system, 1 row");
    let pairs =
        "id,prompt,model_a,model_b,response_a,response_b\nd1,I feel stuck,human,model-x,In what way,That sounds hard";
    assert_eq!(items(pairs).brief(), [PAIR]);
    let long = "id,context,model,response\nd1,I feel stuck,human,In what way\nd1,I feel stuck,model-x,That sounds hard";
    assert_eq!(
        items(long).brief(),
        ["d1 | seeker: I feel stuck | human = In what way", "d1 | seeker: I feel stuck | model-x = That sounds hard"]
    );
}

#[test]
fn a_conversation_may_be_a_transcript_json_or_a_python_list() {
    for cell in [
        "Seeker: Hi Supporter: I'm here Seeker: My boss: awful",
        "System: Be kind\nUser: Hi\nAssistant: I'm here\nSystem: You are X\nuser: My boss: awful",
        "**Seeker:** Hi\n\n**Supporter**: I'm here\n[Seeker]: My boss: awful",
        "Seeker : Hi\nSupporter : I'm here\nSeeker : My boss: awful",
        r#"[{"role": "user", "content": "Hi"}, {"from": "gpt", "value": "I'm here"}, {"role": "seeker", "text": "My boss: awful"}]"#,
        r#"[{'role': 'user', 'content': 'Hi', 'name': None}, {'role': 'assistant', 'content': "I'm here"}, {'role': 'user', 'content': 'My boss:\x20awful'}]"#,
    ] {
        let table = format!("id,conversation,human\nd1,\"{}\",Oh", cell.replace('"', "\"\""));
        let expected = "d1 | seeker: Hi | supporter: I'm here | seeker: My boss: awful | human = Oh";
        assert_eq!(items(table).brief(), [expected], "{cell}");
    }
    items("id,conversation,human\nd1,\"Person A: Hi\nPerson B: Yes\",Oh").warns("read as one prompt");
    items("id,conversation,human\nd1,\"Hi\nSupporter: Yes\nSeeker: So\",Oh").refuses("text that has no speaker");
}

#[test]
fn a_system_prompt_is_never_a_turn_or_a_name() {
    let line = r#"{"id": "m", "model": "x", "system": "You are X, a kind listener.", "messages": [{"role": "system", "content": "You are X"}, {"role": "user", "content": [{"type": "text", "text": "Hi"}]}, {"role": "assistant", "content": "Yes"}]}"#;
    assert_eq!(items(line).brief(), ["m | seeker: Hi | x = Yes"]);
}

#[test]
fn a_reply_with_no_author_is_asked_about() {
    let file = r#"[{"id": "s", "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes"}]}]"#;
    items(file).refuses("does not say who wrote this reply");
    let mut options = Options::default();
    options.set_system("x").unwrap();
    assert_eq!(items_with(file, options).brief(), ["s | seeker: Hi | x = Yes"]);
}

#[test]
fn no_column_of_text_is_taken_or_dropped_unremarked() {
    let two = items("id,prompt,alpha,beta\nd1,I feel stuck,In what way,That sounds hard");
    assert_eq!(two.brief(), ["d1 | seeker: I feel stuck | alpha = In what way | beta = That sounds hard"]);
    two.warns("`beta`: This column is read as the replies of the system `beta`");

    let third = "id,prompt,human,model-x,background\nd1,I feel stuck,In what way,That sounds hard,Lives far from home";
    items(third).refuses("line 1, field `background`: This column's name does not settle");
    let mut options = Options::default();
    options.map("Background", "ignore").unwrap();
    let mapped = items_with(third, options);
    assert_eq!((mapped.brief(), mapped.warnings), (vec![PAIR.to_owned()], vec![]));

    items("id,context,prompt,human\nd1,It is late,I feel stuck,Oh").refuses("`context`: This column's name");
    items("id,prompt,human,gpt4\nd1,I feel stuck,Oh,4").refuses("`gpt4`: This column's name");
    let late = format!("id,prompt,human,later\n{}d2,So,Oh,A reply at last\n", "d1,Hi,Oh,\n".repeat(60));
    items(late).warns("line 62, field `later`: This column is not imported");
    verdicts("item,judge,overall,warmht\ni,j,a,b")
        .warns("`warmht`: This column is not imported. If it answers `warmth`");
}

#[test]
fn a_systems_further_replies_get_ids_from_their_words() {
    let read = items("id,prompt,system,reply\nd1,Hi,human,One\nd1,Hi,human,Two\nd1,Hi,human,One\nd2,So,human,Two");
    let names: Vec<&str> = read.records.iter().map(|record| record.replies[0].name()).collect();
    assert!(matches!(names[..], ["human", second, "human", "human"] if second.starts_with("human-")), "{names:?}");
    read.warns("line 3: `human` has another reply");
}

#[test]
fn our_format_passes_over_a_files_own_keys_but_not_over_a_slip() {
    let line = r#"{"ID": "d1", "meta": {}, "turns": [{"role": "Seeker", "text": "I feel stuck", "at": 1}], "replies": [{"system": "human", "text": "In what way"}, {"System": "model-x", "text": "That sounds hard", "ms": 5}]}"#;
    let read = items(line);
    assert_eq!(read.brief(), [PAIR]);
    ["`meta`: This key is not known", "`turns[].at`", "`replies[].ms`"].into_iter().for_each(|key| read.warns(key));
    items(line.replace("meta", "pair")).refuses("Did you mean `pairs`?");
    items(line.replace("meta", "sharable")).refuses("Did you mean `shareable`?");
}

#[test]
fn a_repeated_warning_is_listed_once() {
    let lines: String = (0..2_000).map(|n| format!("{{\"id\": \"d{n}\", \"replies\": [], \"meta\": 1}}\n")).collect();
    assert_eq!(
        items(lines).warnings,
        ["f, line 1 and 1,999 more, field `meta`: This key is not known, and is not imported."]
    );
}
