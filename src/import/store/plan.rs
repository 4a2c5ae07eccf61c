//! Merges a dialogue's record with what is known of that dialogue, and makes its items.

use std::collections::{HashMap, HashSet};

use super::merge::{add_replies, answering_script, check_same, check_same_item, new_dialogue};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::{either, number, quoted};
use crate::db::ids::{DialogueId, ReplyId};
use crate::import::limits;
use crate::import::records::{DialogueRecord, Entry, Expected, PairRecord, ReplyRecord};
use crate::study::{
    Answers, Candidate, Continuation, Criterion, Definition, ItemRole, ItemShape, Pairing, Sampler, Sequel, Tags, Turn,
    sampling,
};

/// A dialogue with its replies and items. Those without an `id` are not stored yet.
#[derive(Clone)]
pub struct PlannedDialogue {
    pub id: Option<DialogueId>,
    pub name: String,
    pub variant_of: Option<String>,
    pub turns: Vec<Turn>,
    /// Of a stored dialogue these are not read.
    pub later_turns: Vec<Turn>,
    pub sequel: Sequel,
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
    pub continuation: Continuation,
    pub seeker: Option<String>,
    /// It is retired or purged, and so is every item that it is put in.
    pub retired: bool,
    pub is_next_turn: bool,
    pub writer: Option<String>,
    /// It is from a writing study.
    pub has_author: bool,
    pub marked: bool,
    pub withheld: bool,
}

#[derive(Clone)]
pub struct PlannedItem {
    /// Where a new item comes from. `None` once it is stored.
    pub place: Option<Place>,
    pub name: String,
    /// `None` for the dialogue alone.
    pub replies: Option<Candidate>,
    pub role: ItemRole,
    pub expected: Option<Answers>,
    pub feedback: Option<String>,
    pub judges_only: bool,
    pub retired: bool,
    pub retired_alone: bool,
    pub batch: Option<i32>,
    pub chance: Option<f64>,
    pub rated_once: Option<bool>,
}

impl PlannedItem {
    /// Its replies' places in the dialogue, `a` first.
    pub fn held(&self) -> impl Iterator<Item = usize> + use<> {
        self.replies.into_iter().flat_map(|replies| [replies.a].into_iter().chain(replies.b))
    }

    /// The same for both orders of a pair.
    fn key(&self) -> Option<Candidate> {
        self.replies.map(Candidate::unordered)
    }
}

pub struct Planner<'a> {
    pub definition: &'a Definition,
    pub retired_systems: &'a [String],
    /// The batch of the items whose file gives none.
    pub batch: i32,
    /// The new replies are from a writing study.
    pub written: bool,
    /// The sampler that balances `sample:N`.
    pub pairs: Sampler,
    /// The sampler that balances `human_sample`.
    pub people: Sampler,
    /// How many dialogues have study items, which is the next one's place in the draw of `human_dialogues`.
    pub dialogues: u64,
}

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
            None => new_dialogue(entry, place)?,
        };
        let old_replies = dialogue.replies.len();
        let old_items = dialogue.items.len();
        let with_script = entry.answers_script.then(|| answering_script(&dialogue, record, place)).transpose()?;
        add_replies(&mut dialogue, with_script.as_ref().unwrap_or(record), place, warnings)?;
        if let Some(reply) = entry.next_turn.filter(|_| known.is_none()).and_then(|n| dialogue.replies.get_mut(n)) {
            reply.is_next_turn = true;
        }
        if !pair_later {
            self.add_items(&mut dialogue, old_replies, entry, place)?;
            let grew = known.is_none()
                || (dialogue.replies.len() > old_replies && self.definition.item_shape().reply_count() > 0);
            if dialogue.items.len() == old_items && grew {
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
        let states_items = record.pairs.is_some() || record.replies.iter().any(ReplyRecord::describes_its_item);
        !states_items && (samples || too_few || is_waiting)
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
        Entry { record, either_order, .. }: &Entry,
        place: &Place,
    ) -> Result<(), Problem> {
        let pairs = match record.pairs {
            Some(ref pairs) => pairs.clone(),
            None => self.pairs_by_rule(dialogue, old_replies, record, place)?,
        };
        let mut by_replies: HashMap<_, usize> = dialogue.items.iter().map(PlannedItem::key).zip(0..).collect();
        let mut undecided = Vec::new();
        for (n, pair) in pairs.iter().enumerate() {
            let field = if record.pairs.is_some() { format!("pairs[{n}]") } else { "replies".into() };
            let item = self.item(dialogue, pair, place, &field)?;
            match by_replies.get(&item.key()) {
                Some(_) if *either_order => {}
                Some(&known) => {
                    check_same_item(&dialogue.items[known], &item, pair).map_err(|why| place.problem(field, why))?
                }
                None => {
                    by_replies.insert(item.key(), dialogue.items.len());
                    if pair.judges_only.is_none()
                        && pair.chance.is_none()
                        && item.role == ItemRole::Study
                        && !item.retired
                    {
                        undecided.push(dialogue.items.len());
                    }
                    dialogue.items.push(item);
                }
            }
        }
        self.sample_for_people(dialogue, &undecided);
        let has_live = |is_practice| {
            dialogue.items.iter().any(|item| !item.retired && (item.role == ItemRole::Practice) == is_practice)
        };
        if has_live(true) && has_live(false) {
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
        if rule == Pairing::Dialogue {
            return Ok(vec![PairRecord::default()]);
        }
        let systems: Vec<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
        let mut candidates = rule.candidates(&systems);
        candidates.retain(|c| dialogue.items.is_empty() || c.b.unwrap_or(c.a) >= old_replies);
        if let Pairing::Sample(n) = rule {
            let wanted = n.saturating_sub(dialogue.items.len()).max(self.owed_to_writers(dialogue, n, |_| true));
            let is_live = |reply: usize| !(self.written && dialogue.replies[reply].retired);
            candidates.retain(|c| is_live(c.a) && c.b.is_none_or(is_live));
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
                batch: alone.and_then(|reply| reply.batch).map(Some),
                chance: alone.and_then(|reply| reply.chance),
                a: Some(a),
                ..PairRecord::default()
            }
        };
        Ok(candidates.into_iter().map(pair).collect())
    }

    /// The items that written replies lack in a dialogue's sample of this `size`, to have a system's share of it, and one at
    /// least. They often come when the models' replies have filled it.
    fn owed_to_writers(&self, dialogue: &PlannedDialogue, size: usize, is_sampled: fn(&PlannedItem) -> bool) -> usize {
        if !self.written {
            return 0;
        }
        let systems: HashSet<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
        let share =
            (size.saturating_mul(self.definition.item_shape().reply_count()) / systems.len().max(1)).clamp(1, size);
        let is_written = |item: &&PlannedItem| item.held().any(|reply| dialogue.replies[reply].has_author);
        let stored = dialogue.items.iter().filter(|item| item.place.is_none() && !item.retired && is_sampled(item));
        share.saturating_sub(stored.filter(is_written).count())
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
        let named = |key: &str, name: &Option<String>| name.as_deref().map(|name| find(key, name)).transpose();
        let replies = match (self.definition.item_shape(), named("a", &pair.a)?, named("b", &pair.b)?) {
            (ItemShape::Dialogue, None, None) => None,
            (ItemShape::Dialogue, ..) => {
                let why = "This study rates dialogues alone. Remove `a` and `b`, or `pairs` altogether.";
                return Err(problem("a", why.into()));
            }
            (_, None, _) => return Err(problem("a", "This is missing. Name one of the dialogue's replies.".into())),
            (ItemShape::Pair, Some(a), Some(b)) if a != b => Some(Candidate { a, b: Some(b) }),
            (ItemShape::Single, Some(a), None) => Some(Candidate { a, b: None }),
            (ItemShape::Pair, ..) => {
                return Err(problem("b", "A pair needs two different replies. Name the other one.".into()));
            }
            (ItemShape::Single, ..) => {
                return Err(problem("b", "This study rates single replies. Remove `b`, or `pairs` altogether.".into()));
            }
        };
        let expected = pair.expected.as_ref().map(|expected| self.expected(expected, &dialogue.checklist));
        let default_name = || {
            [Some(&dialogue.name), pair.a.as_ref(), pair.b.as_ref()]
                .into_iter()
                .flatten()
                .cloned()
                .collect::<Vec<_>>()
                .join(":")
        };
        if pair.batch.flatten().is_some_and(|batch| batch < 0) {
            return Err(problem("batch", "This is negative. Use a whole number from 0.".into()));
        }
        if pair.chance.is_some_and(|chance| !(0.0..=1.0).contains(&chance)) {
            return Err(problem("chance", "This is no probability. Use a number from 0 to 1.".into()));
        }
        let is_retired = |reply: &PlannedReply| reply.retired || self.retired_systems.contains(&reply.system);
        let has_retired_text = dialogue.retired
            || replies
                .iter()
                .flat_map(|held| [Some(held.a), held.b])
                .flatten()
                .any(|n| is_retired(&dialogue.replies[n]));
        Ok(PlannedItem {
            place: Some(place.clone()),
            name: pair.id.clone().unwrap_or_else(default_name),
            replies,
            role: pair.role.unwrap_or(ItemRole::Study),
            expected: expected.transpose().map_err(|why| problem("expected", why))?,
            feedback: pair.feedback.clone(),
            judges_only: pair.judges_only.unwrap_or(false),
            retired: pair.retired || has_retired_text,
            retired_alone: pair.retired && !has_retired_text,
            batch: pair.batch.unwrap_or(Some(self.batch)),
            chance: pair.chance,
            rated_once: pair.rated_once.filter(|_| self.definition.overlap_share.is_some()),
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

    /// Marks as `judges_only` those of the `undecided` items that fall outside `human_dialogues` or `human_sample`, and gives
    /// each its chance.
    fn sample_for_people(&mut self, dialogue: &mut PlannedDialogue, undecided: &[usize]) {
        let Some(&first) = undecided.first() else { return };
        let seed = self.definition.seed.unwrap_or(0);
        let share = self.definition.human_dialogues;
        let earlier = || dialogue.items[..first].iter().filter(|item| item.role == ItemRole::Study);
        let is_new = earlier().next().is_none();
        let is_rated = share.is_none_or(|share| match is_new {
            true => sampling::is_for_people(seed, self.dialogues, share),
            false => earlier().any(|item| !item.judges_only),
        });
        self.dialogues += u64::from(is_new);

        let size = self.definition.human_sample.map_or(usize::MAX, |size| size as usize);
        // A dialogue that people do not rate has the chances that it would have had if they did.
        let is_taken =
            |item: &&PlannedItem| item.role == ItemRole::Study && !item.retired && !(is_rated && item.judges_only);
        let wanted = size.saturating_sub(dialogue.items.iter().filter(is_taken).count() - undecided.len());
        let wanted = wanted.max(self.owed_to_writers(dialogue, size, |item| !item.judges_only)).min(undecided.len());
        let picked: Option<HashSet<Candidate>> = (is_rated && self.definition.human_sample.is_some()).then(|| {
            let systems: Vec<&str> = dialogue.replies.iter().map(|reply| reply.system.as_str()).collect();
            let candidates: Vec<Candidate> = undecided.iter().filter_map(|&n| dialogue.items[n].replies).collect();
            self.people.pick(seed.wrapping_add(1), &dialogue.name, &systems, &candidates, wanted).into_iter().collect()
        });
        for &n in undecided {
            let item = &mut dialogue.items[n];
            let is_passed_over =
                picked.as_ref().zip(item.replies).is_some_and(|(picked, held)| !picked.contains(&held));
            item.judges_only = !is_rated || is_passed_over;
            item.chance = Some(share.unwrap_or(1.0) * wanted as f64 / undecided.len() as f64);
        }
    }
}
