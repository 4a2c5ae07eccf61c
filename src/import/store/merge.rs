//! Holds a dialogue's record against what is known of that dialogue. An import adds, and never overwrites.

use super::plan::{PlannedDialogue, PlannedItem, PlannedReply};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{count, quoted};
use crate::import::limits;
use crate::import::records::{DialogueRecord, Entry, PairRecord};
use crate::study::continuation::interleaved;

const NO_OVERWRITE: &str = "An import never overwrites: restore it, or use a new id.";

pub fn new_dialogue(Entry { record, later_turns, .. }: &Entry, place: &Place) -> Result<PlannedDialogue, Problem> {
    if record.turns.is_empty() && !record.withheld {
        return Err(place.problem(
            "turns",
            "The dialogue has no turns. Give it its conversation, or the id of a dialogue that the study has.",
        ));
    }
    Ok(PlannedDialogue {
        id: None,
        name: record.id.clone(),
        variant_of: record.variant_of.clone(),
        turns: record.turns.clone(),
        later_turns: later_turns.clone(),
        sequel: record.sequel(),
        tags: record.tags.clone(),
        checklist: record.checklist.clone(),
        source: record.source.clone(),
        licence: record.licence.clone(),
        shareable: record.shareable,
        retired: false,
        replies: Vec::new(),
        items: Vec::new(),
    })
}

/// Refuses a line that contradicts what is known of its dialogue. It may leave things out.
pub fn check_same(known: &PlannedDialogue, record: &DialogueRecord, place: &Place) -> Result<(), Problem> {
    let differences = [
        ("turns", !record.turns.is_empty() && record.turns != known.turns),
        ("tags", record.tags.iter().any(|(tag, value)| known.tags.get(tag) != Some(value))),
        ("script", !record.script.is_empty() && record.script != known.sequel.script),
        ("persona", record.persona.is_some() && record.persona != known.sequel.persona),
        ("variant_of", record.variant_of.is_some() && record.variant_of != known.variant_of),
        ("checklist", !record.checklist.is_empty() && record.checklist != known.checklist),
        ("source", record.source.is_some() && record.source != known.source),
        ("licence", record.licence.is_some() && record.licence != known.licence),
        ("shareable", record.shareable.is_some() && record.shareable != known.shareable),
    ];
    match differences.into_iter().find(|(_, differs)| *differs) {
        Some((field, _)) => {
            let remedy = if field == "tags" {
                "Leave the tags out here, and change them under Dialogues."
            } else {
                NO_OVERWRITE
            };
            Err(place.problem(
                field,
                format!("This differs from the dialogue already known as {}. {remedy}", quoted(&known.name)),
            ))
        }
        None => Ok(()),
    }
}

/// The record, with the dialogue's script between the supporter's turns of each reply.
pub fn answering_script(
    dialogue: &PlannedDialogue,
    record: &DialogueRecord,
    place: &Place,
) -> Result<DialogueRecord, Problem> {
    let script = &dialogue.sequel.script;
    let mut record = record.clone();
    for turns in record.replies.iter_mut().filter_map(|reply| reply.turns.as_mut()) {
        if turns.len() != script.len() + 1 {
            let why = format!(
                "The answer has {}, and dialogue {} asks for {}. Import the questions that it answers.",
                count(turns.len(), "turn"),
                quoted(&dialogue.name),
                script.len() + 1
            );
            return Err(place.problem("turns", why));
        }
        *turns = interleaved(std::mem::take(turns).into_iter().map(|turn| turn.text), script);
    }
    Ok(record)
}

pub fn add_replies(
    dialogue: &mut PlannedDialogue,
    record: &DialogueRecord,
    place: &Place,
    warnings: &mut Problems,
) -> Result<(), Problem> {
    for (n, reply) in record.replies.iter().enumerate() {
        let field = |key: &str| format!("replies[{n}].{key}");
        let differs = |key: &str| {
            place.problem(
                field(key),
                format!("This differs from the reply already known as {}. {NO_OVERWRITE}", quoted(reply.name())),
            )
        };
        let continuation = reply.continuation();
        match dialogue.replies.iter().find(|known| known.name == reply.name()) {
            Some(known) if known.continuation != continuation && !reply.withheld => {
                return Err(differs(if reply.turns.is_some() { "turns" } else { "text" }));
            }
            Some(known) if reply.seeker.is_some() && known.seeker != reply.seeker => return Err(differs("seeker")),
            Some(known) if known.system != reply.system => return Err(differs("system")),
            Some(known) if reply.writer.is_some() && known.writer.is_none() && !known.has_author => {
                let why = "The reply is known already, with no writer, and stays so. Undo its import to give it one.";
                warnings.warn(place.problem(field("writer"), why));
            }
            Some(_) => {}
            None if dialogue.replies.len() >= limits::REPLIES => {
                return Err(
                    place.problem("replies", format!("A dialogue can have {} replies. Remove some.", limits::REPLIES))
                );
            }
            None => {
                if continuation.text().trim().is_empty() && !record.withheld && !reply.withheld {
                    let why = format!("The reply by {} is empty. Raters will see “(no reply)”.", quoted(&reply.system));
                    warnings.warn(place.problem("", why));
                }
                let name = reply.name().to_owned();
                let system = reply.system.clone();
                let holds_it =
                    |pair: &PairRecord| !pair.retired && pair.a.iter().chain(&pair.b).any(|held| *held == name);
                let is_in_use = record.pairs.iter().flatten().any(holds_it);
                dialogue.replies.push(PlannedReply {
                    id: None,
                    name,
                    system,
                    continuation,
                    seeker: reply.seeker.clone(),
                    retired: reply.withheld && !is_in_use,
                    writer: reply.writer.as_deref().map(|writer| writer.trim().to_owned()),
                    has_author: false,
                    marked: reply.marked,
                    withheld: reply.withheld,
                    is_next_turn: false,
                });
            }
        }
    }
    Ok(())
}

pub fn check_same_item(known: &PlannedItem, item: &PlannedItem, pair: &PairRecord) -> Result<(), String> {
    let name = quoted(&known.name);
    if known.replies != item.replies {
        // Accepting it would turn every answer imported with this file upside down.
        return Err(format!(
            "These replies are already item {name}, with `a` and `b` the other way round. Swap them, or remove this pair."
        ));
    }
    if pair.id.is_some() && known.name != item.name {
        return Err(format!("These replies are already item {name}. Use that id, or remove this pair."));
    }
    let differs = (pair.role.is_some() && known.role != item.role)
        || (pair.expected.is_some() && known.expected != item.expected)
        || (pair.feedback.is_some() && known.feedback != item.feedback)
        || (pair.judges_only.is_some() && known.judges_only != item.judges_only);
    if differs { Err(format!("This differs from the item already known as {name}. {NO_OVERWRITE}")) } else { Ok(()) }
}
