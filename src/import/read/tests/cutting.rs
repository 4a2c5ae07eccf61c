//! Cutting conversations.

use std::collections::BTreeSet;

use super::{Options, by_a_human, items_with};

const CHAT: &str = "Supporter: Hello, how are you today?\nSeeker: Hi!\nSupporter: What brings you here?\n\
    Seeker: I lost my job.\nSeeker: It was on Monday.\nSupporter: That is a hard blow.\nSupporter: Who knows about it?\n\
    Seeker: Nobody knows about it yet.\nSupporter: That is a lot to carry alone.\n\
    Seeker: I could ring my sister.\nSupporter: She might be glad to be asked.\n\
    Seeker: Thank you so much, this has helped me a lot.\nSupporter: I am glad that it helped. Take care!\nSeeker: Bye";

fn cut_by(rule: &str, options: Options) -> Options {
    Options { cut: Some(rule.parse().unwrap()), ..options }
}

fn table(rows: usize) -> String {
    (0..rows).fold("id,conversation\n".to_owned(), |table, n| table + &format!("d{n},\"{CHAT}\"\n"))
}

/// The last turn and the replies of each dialogue.
fn endings(file: &str, options: Options) -> Vec<String> {
    items_with(file, options).brief().iter().map(|brief| brief.rsplit_once("seeker: ").unwrap().1.to_owned()).collect()
}

#[test]
fn a_cut_falls_after_the_seekers_turn_and_the_next_turn_is_kept_or_left_out() {
    let second = "It was on Monday. | human = That is a hard blow.\nWho knows about it?";
    assert_eq!(endings(&table(1), cut_by("2", by_a_human(&[]))), [second]);
    let without = || Options { without_next_turn: true, ..by_a_human(&[]) };
    assert_eq!(endings(&table(1), cut_by("2", without())), ["It was on Monday."]);
    assert_eq!(endings(&table(1), cut_by("last", without())), ["Bye"]);
    assert!(endings(&table(1), cut_by("last", by_a_human(&[])))[0].ends_with("Take care!"));
    let unnamed = items_with(table(1), cut_by("2", Options::default()));
    assert_eq!(unnamed.records[0].replies.len(), 0);
    unnamed.warns("To keep it as a reply, name its system");
}

#[test]
fn a_random_cut_keeps_away_from_greetings_and_goodbyes_and_is_the_same_each_time() {
    let cuts = endings(&table(100), cut_by("random", by_a_human(&[])));
    let places: BTreeSet<&str> = cuts.iter().map(|cut| cut.split_once(" |").unwrap().0).collect();
    assert_eq!(places, ["I could ring my sister.", "Nobody knows about it yet."].into());
    assert_eq!(cuts[..10], endings(&table(10), cut_by("random", by_a_human(&[]))));
}

#[test]
fn a_conversation_with_no_such_place_is_left_out_and_said_to_be() {
    let file = table(1) + "short,\"Seeker: Hi\nSupporter: Hello, how are you?\"";
    for (rule, why) in [("3", "has no turn 3"), ("random", "more than small talk")] {
        let read = items_with(&file, cut_by(rule, by_a_human(&[])));
        assert_eq!(read.records.len(), 1);
        read.warns(why);
    }
}

#[test]
fn replies_in_the_file_are_never_set_after_a_turn_that_they_do_not_answer() {
    let ours = r#"{"id": "d", "turns": [{"role": "seeker", "text": "One"}, {"role": "supporter", "text": "So"}, {"role": "seeker", "text": "Two"}], "replies": [{"system": "x", "text": "Oh"}]}"#;
    for file in [format!("id,conversation,model-x\nd,\"{CHAT}\",Oh"), ours.to_owned()] {
        items_with(&file, cut_by("1", Options::default())).refuses("answer the seeker's last turn and no other");
        assert!(endings(&file, cut_by("last", Options::default()))[0].ends_with("x = Oh"));
    }
}
