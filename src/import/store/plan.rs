//! Merges a dialogue's record with what is known of that dialogue, and makes its items.

use std::collections::{HashMap, HashSet};

use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{either, number, quoted};
use crate::db::ids::{DialogueId, ReplyId};
use crate::import::limits;
use crate::import::records::{DialogueRecord, Entry, Expected, PairRecord, ReplyRecord};
use crate::study::{Answers, Candidate, Criterion, Definition, ItemRole, ItemShape, Pairing, Sampler, Tags, Turn};

/// A dialogue with its replies and items. Those without an `id` are not stored yet.
#[derive(Clone)]
pub struct PlannedDialogue {
    pub id: Option<DialogueId>,
    pub name: String,
    pub turns: Vec<Turn>,
    pub tags: Tags,
    pub checklist: Vec<Criterion>,
    pub source: Option<String>,
    pub licence: Option<String>,
    pub shareable: Option<bool>,
    pub retired: bool,
    pub replies: Vec<PlannedReply>,
    pub items: Vec<PlannedItem>,
}

#[derive(Clone)]
pub struct PlannedReply {
    pub id: Option<ReplyId>,
    pub name: String,
    pub system: String,
    pub text: String,
    /// It is retired or purged, and so is every item that it is put in.
    pub retired: bool,
}

#[derive(Clone)]
pub struct PlannedItem {
    /// Where a new item comes from. `None` once it is stored.
    pub place: Option<Place>,
    pub name: String,
    pub replies: Candidate,
    pub role: ItemRole,
    pub expected: Option<Answers>,
    pub feedback: Option<String>,
    pub judges_only: bool,
    pub retired: bool,
}

pub struct Planner<'a> {
    pub definition: &'a Definition,
    /// The sampler that balances `sample:N`.
    pub pairs: Sampler,
    /// The sampler that balances `human_sample`.
    pub people: Sampler,
}

const NO_OVERWRITE: &str = "An import never overwrites: restore it, or use a new id.";

impl Planner<'_> {
    /// The dialogue as it will be once this record is stored. With `pair_later` it makes no items yet.
    pub fn merge(
        &mut self,
        known: Option<&PlannedDialogue>,
        entry: &Entry,
        place: &Place,
        pair_later: bool,
        warnings: &mut Problems,
    ) -> Result<PlannedDialogue, Problem> {
        let record = &entry.record;
        let mut dialogue = match known {
            Some(known) => check_same(known, record, place).map(|()| known.clone())?,
            None => new_dialogue(record, place)?,
        };
        let old_replies = dialogue.replies.len();
        let old_items = dialogue.items.len();
        add_replies(&mut dialogue, record, place, warnings)?;
        if !pair_later {
            self.add_items(&mut dialogue, old_replies, entry, place)?;
            if dialogue.items.len() == old_items && (known.is_none() || dialogue.replies.len() > old_replies) {
                warnings.warn(self.no_item(&dialogue, place));
            }
        }
        Ok(dialogue)
    }

    /// Whether the rule should see all of the import's replies to this dialogue before it pairs any.
    /// A sample would otherwise go to the systems that come first in the files.
    pub fn pairs_later(&self, record: &DialogueRecord, is_waiting: bool) -> bool {
        let samples = self.definition.human_sample.is_some() || matches!(self.definition.pairing(), Pairing::Sample(_));
        let too_few = record.replies.len() < self.definition.item_shape().reply_count();
        let plain = |reply: &ReplyRecord| reply.role.is_none() && reply.expected.is_none() && reply.feedback.is_none();
        record.pairs.is_none() && record.replies.iter().all(plain) && (samples || too_few || is_waiting)
    }

    pub fn no_item(&self, dialogue: &PlannedDialogue, place: &Place) -> Problem {
        if dialogue.replies.is_empty() {
            return place
                .problem("", "The dialogue has no reply, so it makes no item yet. It is kept for later replies.");
        }
        let rule = self.definition.pairing();
        place.problem("", format!("The dialogue is kept, but this line makes no item under the pairing `{rule}`."))
    }

    /// Adds the entry's pairs, or those that the rule makes of the replies from `old_replies` on.
    pub fn add_items(
        &mut self,
        dialogue: &mut PlannedDialogue,
        old_replies: usize,
        Entry { record, either_order }: &Entry,
        place: &Place,
    ) -> Result<(), Problem> {
        let pairs = match record.pairs {
            Some(ref pairs) => pairs.clone(),
            None => self.pairs_by_rule(dialogue, old_replies, record, place)?,
        };
        let mut by_replies: HashMap<Candidate, usize> =
            dialogue.items.iter().enumerate().map(|(n, item)| (item.replies.unordered(), n)).collect();
        let mut undecided = Vec::new();
        for (n, pair) in pairs.iter().enumerate() {
            let field = if record.pairs.is_some() { format!("pairs[{n}]") } else { "replies".into() };
            let item = self.item(dialogue, pair, place, &field)?;
            match by_replies.get(&item.replies.unordered()) {
                Some(_) if *either_order => {}
                Some(&known) => {
                    check_same_item(&dialogue.items[known], &item, pair).map_err(|why| place.problem(field, why))?
                }
                None => {
                    by_replies.insert(item.replies.unordered(), dialogue.items.len());
                    if pair.judges_only.is_none() && item.role == ItemRole::Study && !item.retired {
                        undecided.push(dialogue.items.len());
                    }
                    dialogue.items.push(item);
                }
            }
        }
        self.sample_for_people(dialogue, &undecided);
        let practice = dialogue.items.iter().filter(|item| item.role == ItemRole::Practice).count();
        if practice > 0 && practice < dialogue.items.len() {
            let why = "A practice item gives feedback, so its dialogue can have no other kind of item. Give it a dialogue of its own.";
            return Err(place.problem("role", why));
        }
        Ok(())
    }

    /// The pairs that the study's rule makes. Only new replies make new items, so a later import never changes what an
    /// earlier one made.
    fn pairs_by_rule(
        &mut self,
        dialogue: &PlannedDialogue,
        old_replies: usize,
        record: &DialogueRecord,
        place: &Place,
    ) -> Result<Vec<PairRecord>, Problem> {
        let rule = self.definition.pairing();
        let systems: Vec<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
        let mut candidates = rule.candidates(&systems);
        candidates.retain(|c| dialogue.items.is_empty() || c.b.unwrap_or(c.a) >= old_replies);
        if let Pairing::Sample(n) = rule {
            let wanted = n.saturating_sub(dialogue.items.len());
            candidates =
                self.pairs.pick(self.definition.seed.unwrap_or(0), &dialogue.name, &systems, &candidates, wanted);
        }
        if !candidates.is_empty() && dialogue.items.len() + candidates.len() > limits::PAIRS_A_DIALOGUE {
            let why = format!(
                "The pairing `{rule}` would give this dialogue over {} items. Use `sample:N` or `against:SYSTEM`.",
                number(limits::PAIRS_A_DIALOGUE)
            );
            return Err(place.blocker("replies", why));
        }
        let pair = |c: Candidate| {
            let a = dialogue.replies[c.a].name.clone();
            let alone = record.replies.iter().find(|reply| c.b.is_none() && reply.name() == a);
            PairRecord {
                b: c.b.map(|b| dialogue.replies[b].name.clone()),
                role: alone.and_then(|reply| reply.role),
                expected: alone.and_then(|reply| reply.expected.clone()),
                feedback: alone.and_then(|reply| reply.feedback.clone()),
                a,
                ..PairRecord::default()
            }
        };
        Ok(candidates.into_iter().map(pair).collect())
    }

    fn item(
        &self,
        dialogue: &PlannedDialogue,
        pair: &PairRecord,
        place: &Place,
        field: &str,
    ) -> Result<PlannedItem, Problem> {
        let problem = |key: &str, why: String| place.problem(format!("{field}.{key}"), why);
        let find = |key: &str, name: &str| {
            dialogue.replies.iter().position(|reply| reply.name == name).ok_or_else(|| {
                let known = either(dialogue.replies.iter().take(20).map(|reply| reply.name.as_str()));
                problem(
                    key,
                    format!("The dialogue has no reply {}. Add it, or use one of its replies: {known}.", quoted(name)),
                )
            })
        };
        let replies = Candidate { a: find("a", &pair.a)?, b: pair.b.as_deref().map(|b| find("b", b)).transpose()? };
        match (replies.b, self.definition.item_shape()) {
            (Some(b), ItemShape::Pair) if b != replies.a => {}
            (None, ItemShape::Single) => {}
            (_, ItemShape::Pair) => {
                return Err(problem("b", "A pair needs two different replies. Name the other one.".into()));
            }
            (_, ItemShape::Single) => {
                return Err(problem("b", "This study rates single replies. Remove `b`, or `pairs` altogether.".into()));
            }
        }
        let expected = pair.expected.as_ref().map(|expected| self.expected(expected, &dialogue.checklist));
        let default_name = || {
            [Some(&dialogue.name), Some(&pair.a), pair.b.as_ref()]
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join(":")
        };
        let has_retired_reply = [Some(replies.a), replies.b].into_iter().flatten().any(|n| dialogue.replies[n].retired);
        Ok(PlannedItem {
            place: Some(place.clone()),
            name: pair.id.clone().unwrap_or_else(default_name),
            replies,
            role: pair.role.unwrap_or(ItemRole::Study),
            expected: expected.transpose().map_err(|why| problem("expected", why))?,
            feedback: pair.feedback.clone(),
            judges_only: pair.judges_only.unwrap_or(false),
            retired: pair.retired || dialogue.retired || has_retired_reply,
        })
    }

    fn expected(&self, expected: &Expected, checklist: &[Criterion]) -> Result<Answers, String> {
        let read = |(id, value): (&String, &serde_json::Value)| {
            let question = self.definition.question_like(id)?;
            let cell = value.as_str().map_or_else(|| value.to_string(), String::from);
            Ok((question.id.clone(), question.read(&cell, "", checklist)?))
        };
        expected.iter().map(read).collect()
    }

    /// Marks as `judges_only` those of the `undecided` items that fall outside `human_sample`.
    fn sample_for_people(&mut self, dialogue: &mut PlannedDialogue, undecided: &[usize]) {
        let Some(size) = self.definition.human_sample else { return };
        let for_people =
            dialogue.items.iter().filter(|i| i.role == ItemRole::Study && !i.judges_only && !i.retired).count();
        let wanted = (size as usize).saturating_sub(for_people - undecided.len());
        let systems: Vec<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
        let candidates: Vec<Candidate> = undecided.iter().map(|&n| dialogue.items[n].replies).collect();
        let seed = self.definition.seed.unwrap_or(0).wrapping_add(1);
        let picked: HashSet<Candidate> =
            self.people.pick(seed, &dialogue.name, &systems, &candidates, wanted).into_iter().collect();
        for &n in undecided {
            dialogue.items[n].judges_only = !picked.contains(&dialogue.items[n].replies);
        }
    }
}

fn new_dialogue(record: &DialogueRecord, place: &Place) -> Result<PlannedDialogue, Problem> {
    if record.turns.is_empty() && !record.withheld {
        return Err(place.problem(
            "turns",
            "The dialogue has no turns. Give it its conversation, or the id of a dialogue that the study has.",
        ));
    }
    Ok(PlannedDialogue {
        id: None,
        name: record.id.clone(),
        turns: record.turns.clone(),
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
fn check_same(known: &PlannedDialogue, record: &DialogueRecord, place: &Place) -> Result<(), Problem> {
    let differences = [
        ("turns", !record.turns.is_empty() && record.turns != known.turns),
        ("tags", record.tags.iter().any(|(tag, value)| known.tags.get(tag) != Some(value))),
        ("checklist", !record.checklist.is_empty() && record.checklist != known.checklist),
        ("source", record.source.is_some() && record.source != known.source),
        ("licence", record.licence.is_some() && record.licence != known.licence),
        ("shareable", record.shareable.is_some() && record.shareable != known.shareable),
    ];
    match differences.into_iter().find(|(_, differs)| *differs) {
        Some((field, _)) => Err(place.problem(
            field,
            format!("This differs from the dialogue already known as {}. {NO_OVERWRITE}", quoted(&known.name)),
        )),
        None => Ok(()),
    }
}

fn add_replies(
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
        match dialogue.replies.iter().find(|known| known.name == reply.name()) {
            Some(known) if known.text != reply.text && !reply.withheld => return Err(differs("text")),
            Some(known) if known.system != reply.system => return Err(differs("system")),
            Some(_) => {}
            None if dialogue.replies.len() >= limits::REPLIES => {
                return Err(
                    place.problem("replies", format!("A dialogue can have {} replies. Remove some.", limits::REPLIES))
                );
            }
            None => {
                if reply.text.trim().is_empty() && !record.withheld && !reply.withheld {
                    let why = format!("The reply by {} is empty. Raters will see “(no reply)”.", quoted(&reply.system));
                    warnings.warn(place.problem("", why));
                }
                let name = reply.name().to_owned();
                let system = reply.system.clone();
                let text = reply.text.clone();
                dialogue.replies.push(PlannedReply { id: None, name, system, text, retired: reply.withheld });
            }
        }
    }
    Ok(())
}

fn check_same_item(known: &PlannedItem, item: &PlannedItem, pair: &PairRecord) -> Result<(), String> {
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
