//! Objects and lists within records and cells, rows that are utterances, and packed files.

use std::io::Write;
use std::sync::Arc;

use parquet::data_type::ByteArrayType;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::{by_a_human, items, items_with, ratings, verdicts};

const PAIR: &str = "seeker: I feel stuck | human = In what way | model-x = That sounds hard";
const CHAT: &str = "seeker: Hi | supporter: Yes? | seeker: I feel stuck | human = In what way";

#[test]
fn texts_are_found_inside_objects_and_lists() {
    for file in [
        r#"{"id": 1, "data": {"prompt": "I feel stuck", "human": "In what way", "model-x": "That sounds hard"}}"#,
        r#"{"data.prompt": "I feel stuck", "data.human": "In what way", "data.model-x": "That sounds hard"}"#,
        r#"{"prompt": {"text": "I feel stuck"}, "human": ["In what way"], "model-x": {"role": "assistant", "content": "That sounds hard"}}"#,
        "prompt,human,model-x\n\"[\"\"I feel stuck\"\"]\",['In what way'],\"{'role': 'assistant', 'content': 'That sounds hard'}\"",
    ] {
        assert_eq!(items(file).texts(), [PAIR], "{file}");
    }
    let listed =
        r#"{"id": "d", "prompt": "Hi", "responses": [{"model": "x", "text": "Yes"}, {"model": "y", "text": "So"}]}"#;
    assert_eq!(items(listed).brief(), ["d | seeker: Hi | x = Yes", "d | seeker: Hi | y = So"]);
    let log = r#"{"eval": {"model": "x"}, "samples": [
        {"id": 1, "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]},
        {"id": 2, "messages": [{"role": "user", "content": "Oh"}, {"role": "assistant", "content": "So"}]}]}"#;
    assert_eq!(items(log).brief(), ["1 | seeker: Hi | x = Yes", "2 | seeker: Oh | x = So"]);
    let odd = r#"{"k": {"n": 20241031124050492385}, "in": {"q": "Hi", "r": "Yes"}}"#;
    let mapped = by_a_human(&[("k.n", "dialogue"), ("in.q", "conversation"), ("in.r", "reply")]);
    assert_eq!(items_with(odd, mapped).brief(), ["20241031124050492385 | seeker: Hi | human = Yes"]);
}

#[test]
fn side_notes_in_an_object_take_no_role_and_a_rare_json_reply_stays_as_written() {
    let read = items(r#"{"prompt": "Hi", "human": "Yes", "meta": {"id": "run-1", "model": "x", "topic": "y"}}"#);
    assert!(read.records[0].id.starts_with("d-") && read.records[0].tags.is_empty());
    read.warns("Not imported: `meta`.");
    let table = "id,prompt,human\n1,Hi,Yes\n2,A list?,\"[\"\"pear\"\"]\"\n3,Oh,So";
    assert_eq!(items(table).records[1].replies[0].continuation().text(), r#"["pear"]"#);
}

#[test]
fn two_lists_that_could_pair_in_any_way_are_refused() {
    let file = r#"{"a": [{"q": "Hi"}, {"q": "Oh"}], "b": [{"r": "Yes"}, {"r": "So"}]}"#;
    items_with(file, by_a_human(&[("a.q", "conversation"), ("b.r", "reply")]))
        .refuses("which of their entries go together");
}

#[test]
fn lines_take_their_speakers_from_a_list_from_labels_or_from_their_order() {
    for file in [
        r#"{"dialogue_history": ["Hi", "Yes?", "I feel stuck"], "prev_speakers": ["seeker", "supporter", "seeker"], "human": "In what way"}"#,
        r#"{"history": ["Hi", "Yes?", "I feel stuck"], "human": "In what way"}"#,
        r#"["Client: Hi", "Therapist: Yes?", "Client: I feel stuck", "Therapist: In what way"]"#,
        r#"{"dialog": ["Hi", "Yes?", "I feel stuck", "In what way"]}"#,
        r#"[[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "I feel stuck"}, {"role": "assistant", "content": "In what way"}]]"#,
    ] {
        assert_eq!(items_with(file, by_a_human(&[])).texts(), [CHAT], "{file}");
    }
    items(r#"{"history": ["Yes?", "I feel stuck"], "human": "So"}"#).warns("alternating, with the seeker's last");
    assert_eq!(
        items(r#"{"question_id": 81, "turns": ["Hi", "And?"]}"#).brief(),
        ["81 | seeker: Hi", "81-turns1-2 | seeker: Hi"]
    );
    items(r#"{"dialogue_history": ["Hi", "So"], "prev_speakers": ["seeker"]}"#).refuses("1 speaker for 2 lines");
}

#[test]
fn a_line_for_each_list_of_messages_is_a_conversation_each() {
    let line = |said: &str| {
        format!(
            "[{{\"role\": \"user\", \"content\": \"{said}\"}}, {{\"role\": \"assistant\", \"content\": \"Yes\"}}]\n"
        )
    };
    assert_eq!(
        items_with(line("Hi") + &line("Oh"), by_a_human(&[])).texts(),
        ["seeker: Hi | human = Yes", "seeker: Oh | human = Yes"]
    );
    assert_eq!(items_with(line("Hi"), by_a_human(&[])).texts(), ["seeker: Hi | human = Yes"]);
}

#[test]
fn rows_of_utterances_make_their_conversations_in_any_order() {
    let shuffled = "conv_id,turn,speaker,text,topic,emotion\nu,10,therapist,In what way,work,calm\nv,1,client,Oh,home,\n\
                    u,1,client,Hi,work,sad\nv,2,therapist,So,home,\nu,9,client,I feel stuck,work,sad\nu,2,therapist,Yes?,work,calm";
    let read = items_with(shuffled, by_a_human(&[]));
    assert_eq!(read.brief(), [format!("u | {CHAT}"), "v | seeker: Oh | human = So".into()]);
    assert_eq!(read.records[0].tags, [("topic".into(), "work".into())].into());
    read.warns("`emotion`: This differs between a conversation's rows");

    let numbered = items_with(
        "conv_id,speaker_idx,utterance\nu,7,Hi\nu,3,Yes?\nu,7,I feel stuck\nu,3,In what way",
        by_a_human(&[]),
    );
    assert_eq!(numbered.texts(), [CHAT]);
    numbered.warns("taken to be the first to speak");
    let own_ids = "id,role,content\n1,user,Hi\n2,assistant,Yes?\n3,user,I feel stuck\n4,assistant,In what way";
    assert_eq!(items_with(own_ids, by_a_human(&[])).texts(), [CHAT]);
    let holed = items_with("conv_id,speaker,text\nu,client,Hi\nu,therapist,Yes,so\nu,client,Oh", by_a_human(&[]));
    assert_eq!((holed.records.len(), holed.problems.len()), (0, 1));
}

#[test]
fn a_chosen_and_a_rejected_reply_are_a_pair_however_they_are_written() {
    let chat = |reply: &str| {
        format!(r#"[{{"role": "user", "content": "Hi"}}, {{"role": "assistant", "content": "{reply}"}}]"#)
    };
    for file in [
        r#"{"prompt": "Hi", "chosen": "Yes", "rejected": "No"}"#.to_owned(),
        r#"{"chosen": "\n\nHuman: Hi\n\nAssistant: Yes", "rejected": "\n\nHuman: Hi\n\nAssistant: No"}"#.to_owned(),
        format!(r#"{{"chosen": {}, "rejected": {}}}"#, chat("Yes"), chat("No")),
        format!(r#"{{"prompt": "Hi", "chosen": {}, "rejected": {}}}"#, chat("Yes"), chat("No")),
    ] {
        let read = items(&file);
        assert_eq!(read.texts(), ["seeker: Hi | chosen = Yes | rejected = No"], "{file}");
        assert_eq!(read.records[0].pairs.as_ref().map(Vec::len), Some(1));
    }
    items(r#"{"chosen": "Human: Hi\nAssistant: Yes", "rejected": "Human: Oh\nAssistant: No"}"#)
        .refuses("histories differ");
}

#[test]
fn two_columns_are_joined_into_one_conversation() {
    let alpaca = "id,input,instruction,human\n1,I feel stuck,Answer kindly.,Oh\n2,,Say hello.,Hello";
    assert_eq!(
        items(alpaca).texts(),
        ["seeker: Answer kindly.\n\nI feel stuck | human = Oh", "seeker: Say hello. | human = Hello"]
    );
    let file = r#"{"query": "I feel stuck", "history": [["Hi", "Yes?"]], "human": "In what way"}"#;
    items(file).refuses("or both to join them");
    assert_eq!(items_with(file, by_a_human(&[("query", "conversation"), ("history", "conversation")])).texts(), [CHAT]);
}

#[test]
fn ids_lists_and_scores_are_no_replies_and_each_column_left_out_is_named_once() {
    let read = items(
        "ConvID,prompt,response_human,response_model-x,annotator_human,labels_gpt4,mood\n\
         7,I feel stuck,In what way,That sounds hard,5f00aa11bb22,\"['Affirm', 'Ask']\",low",
    );
    assert_eq!(read.brief(), [format!("7 | {PAIR}")]);
    for name in ["`annotator_human`", "`labels_gpt4`", "`mood`"] {
        assert_eq!(read.warnings.concat().matches(name).count(), 1, "{:?}", read.warnings);
    }
    for (value, hint) in [
        ("5f00aa11bb22", "look like ids"),
        ("\"['a', 'b']\"", "are lists"),
        ("\"{'warmth': 4, 'why': 'x'}\"", "look like scores"),
    ] {
        items(format!("sample_id,prompt,human,gpt4\n1,Hi,Yes,{value}")).refuses(hint);
    }
    let survey = r#"{"emotion_type": "a", "problem_type": "b", "supporter_question1": "I liked this one", "dialog": [{"speaker": "seeker", "content": "Hi"}, {"speaker": "supporter", "content": "Yes"}]}"#;
    assert_eq!(items(survey).texts(), ["seeker: Hi | human = Yes"]);
}

#[test]
fn numbered_people_are_one_system_beside_others() {
    let read = items("id,prompt,Human 1,human_reply_2,human3,gpt-4\nd,Hi,One,Two,,Three\ne,Oh,,,Four,Five");
    assert_eq!(
        read.brief(),
        ["d | seeker: Hi | human = One | human = Two | gpt-4 = Three", "e | seeker: Oh | human = Four | gpt-4 = Five"]
    );
    assert_eq!(
        items("id,prompt,human_1,human_2\nd,Hi,One,Two").brief(),
        ["d | seeker: Hi | human_1 = One | human_2 = Two"]
    );
}

#[test]
fn answers_are_found_inside_objects_lists_and_one_hot_columns() {
    let task = r#"[{"id": 1, "data": {"model_a": "x", "model_b": "y"}, "annotations": [
        {"completed_by": 7, "result": [{"from_name": "overall", "value": {"choices": ["b"]}}, {"from_name": "warmth", "value": {"rating": 4}}]},
        {"completed_by": 8, "result": [{"from_name": "overall", "value": {"choices": ["a"]}}]}]}, {"id": 2, "annotations": []}]"#;
    assert_eq!(ratings(task).answers(), ["7 on 1 x y: overall=b", "7 on 1 x y: warmth=4", "8 on 1 x y: overall=a"]);
    let one_hot = "id,rater,winner_model_a,winner_model_b,winner_tie\nd,r,0,1,0\ne,r,False,False,True";
    assert_eq!(ratings(one_hot).answers(), ["r on d: ?=b", "r on e: ?=tie"]);
    ratings("id,rater,winner_a,winner_b\nd,r,1,1").refuses("Put a 1 under one answer");
    let early = "{\"item\": \"i\", \"judge\": \"j\", \"scores\": {\"overall\": \"a\"}}\n".repeat(60);
    let late = verdicts(early + r#"{"item": "k", "judge": "j", "scores": {"warmth": {"score": 4, "note": "x"}}}"#);
    assert_eq!(late.answers()[59..], ["j on i: overall=a", "j on k: warmth=4"]);
    let by_two = r#"{"item": "i", "scores_gpt": {"overall": "a"}, "scores_claude": {"overall": "b"}}"#;
    assert_eq!(verdicts(by_two).answers(), ["gpt on i: overall=a", "claude on i: overall=b"]);
}

#[test]
fn rows_that_are_nobodys_answer_are_left_out_with_a_warning() {
    let turk = ratings("WorkerId,AssignmentStatus,Input.item,Answer.warmth\nW1,Approved,i,8\nW2,Rejected,i,0");
    assert_eq!(turk.answers(), ["W1 on i: warmth=8"]);
    turk.warns("line 3, field `AssignmentStatus`: The row is left out");
    let survey = "Status,ResponseId,item,warmth\nResponse Type,Response ID,item,How warm?\n\
                  \"{\"\"ImportId\"\":\"\"status\"\"}\",,,\nIP Address,R_1,i,8\nSurvey Preview,R_2,i,0";
    assert_eq!(ratings(survey).records.iter().map(|record| record.by.as_str()).collect::<Vec<_>>(), ["R_1"]);
    let nan = verdicts(r#"{"item": "NaN", "judge": "j", "overall": "a", "warmth": NaN}"#);
    assert_eq!(nan.answers(), ["j on NaN: overall=a"]);
    nan.warns("holds `NaN`");
    assert_eq!(
        verdicts(r#"{"question_id": 81, "model": "x", "judge": "j", "score": 2, "turn": 2}"#).answers(),
        ["j on 81-turn2 x: ?=2"]
    );
}

fn parquet_of(columns: [&str; 3]) -> Vec<u8> {
    let schema = "message m { required binary prompt (utf8); required binary human; required binary model-x (utf8); }";
    let mut file =
        SerializedFileWriter::new(Vec::new(), Arc::new(parse_message_type(schema).unwrap()), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for text in columns {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&[text.into()], None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn gzip_and_parquet_give_the_plain_files_result_and_damage_is_refused() {
    let gzip = |bytes: &[u8]| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(bytes).unwrap();
        packer.finish().unwrap()
    };
    let packed = gzip(b"prompt,human,model-x\nI feel stuck,In what way,That sounds hard\n");
    let parquet = parquet_of(["I feel stuck", "In what way", "That sounds hard"]);
    for file in [&packed, &parquet, &gzip(&parquet)] {
        assert_eq!(items(file).texts(), [PAIR]);
    }
    items(&packed[..packed.len() - 12]).refuses("cannot be read");
    items(gzip(&packed)).refuses("is compressed");
    items(&parquet[..parquet.len() - 12]).refuses("cannot be read as Parquet");
    for at in 4..parquet.len() {
        let mut damaged = parquet.clone();
        damaged[at] ^= 0x55;
        let read = items(damaged);
        assert!(read.records.len() + read.problems.len() > 0, "byte {at}");
    }
}

#[test]
fn what_is_said_about_a_reply_is_no_reply() {
    let about =
        items("id,prompt,human,model-x,human_strategy,gpt4_critique,model-x_error\nd,Hi,Yes,So,A b c,D e f,G h i");
    assert_eq!(about.brief(), ["d | seeker: Hi | human = Yes | model-x = So"]);
    about.warns("`gpt4_critique`: This column is not imported");
    items("id,prompt,human,model-x,model-x_reasoning\nd,Hi,Yes,So,They are sad").refuses("`model-x_reasoning`");
    assert_eq!(items("id,prompt,human,grok-reasoning\nd,Hi,Yes,So").records[0].replies.len(), 2);
    let parts = r#"[{"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content":
        [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "Yes"}]}]}]"#;
    assert_eq!(items_with(parts, by_a_human(&[])).texts(), ["seeker: Hi | human = Yes"]);
    items("id,prompt,human\na,Hi,Yes\nb,Oh,So\nc,Hm,\"{\"\"text\"\": \"\"No\"\"}\"").warns("The reply is JSON");
}

#[test]
fn utterances_are_put_in_order_and_two_conversations_are_never_one() {
    let read = |rows: &str| items_with(rows, by_a_human(&[]));
    for rows in [
        "conv_id,turn,role,text\nd,1,user,Hi\nd,1,bot,Yes?\nd,2,user,I feel stuck\nd,2,bot,In what way",
        "conv_id,turn,role,text\nd,1,user,Hi\nd,2,bot,Yes?\nd,1,user,Hi\nd,2,bot,Yes?\nd,3,user,I feel stuck\nd,4,bot,In what way",
        "conv_id,timestamp,role,text\nd,2024-10-31T10:03:00Z,bot,In what way\nd,2024-10-31 10:02:10.5,user,I feel stuck\n\
         d,2024-10-31 9:59,user,Hi\nd,2024-10-31 9:59,bot,Yes?",
    ] {
        assert_eq!(read(rows).texts(), [CHAT], "{rows}");
    }
    read("conv_id,turn,role,text\nd,1,user,Hi\nd,2,bot,Yes\nd,1,user,Oh\nd,2,bot,So").refuses("turn 1 of `user` twice");
    items("conv_id,model,role,text\nd,x,user,Hi\nd,x,bot,Yes\nd,y,user,Hi\nd,y,bot,So").refuses("by `x` and by `y`");
    read("conv_id,role,text\nd,Patient,Hi\nd,Human,Yes").refuses("Both `Human` and `Patient` stand for the seeker");
}

#[test]
fn a_history_comes_before_its_instruction_and_numpy_needs_no_commas() {
    let alpaca = r#"{"instruction": "I feel stuck", "output": "In what way", "history": [["Hi", "Yes?"]]}"#;
    let joined = by_a_human(&[("instruction", "conversation"), ("history", "conversation")]);
    assert_eq!(items_with(alpaca, joined).texts(), [CHAT]);
    let lines = "dialog,response\n\"['Hi' 'Yes?'\n 'I feel stuck']\",In what way";
    assert_eq!(items_with(lines, by_a_human(&[])).texts(), [CHAT]);
    let messages = "messages\n\"[{'role': 'user', 'content': 'Hi'}\n {'role': 'bot', 'content': 'Yes'}]\"";
    assert_eq!(items_with(messages, by_a_human(&[])).texts(), ["seeker: Hi | human = Yes"]);
}

#[test]
fn cancelled_rejected_and_preview_answers_do_not_count_however_their_tool_marks_them() {
    for file in [
        "Status,ResponseId,item,overall\nResponse Type,Response ID,item,Which?\n0,r,1,a\n8,s,1,b\n1,t,1,b",
        "WorkerId,item,overall,Approve,Reject\nr,1,a,x,\ns,1,b,,Too fast",
        r#"[{"id": 1, "annotations": [{"completed_by": "r", "was_cancelled": false, "overall": "a"},
            {"completed_by": "s", "was_cancelled": true, "overall": "b"}]}]"#,
    ] {
        let read = ratings(file);
        assert_eq!(read.answers(), ["r on 1: overall=a"], "{file}");
        read.warns("The row is left out");
    }
}
