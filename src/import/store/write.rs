//! Writes what is new in a batch of planned dialogues, and fills in the ids that it gets.

use std::collections::HashMap;

use sqlx::PgConnection;

use super::plan::{PlannedDialogue, PlannedItem};
use crate::base::error::Result;
use crate::base::problems::Problems;
use crate::base::prose::quoted;
use crate::db::ids::{DialogueId, ImportId, ReplyId, StudyId};
use crate::import::blinding::{findings, has_markdown};
use crate::queue::slots;
use crate::study::dialogues::{self, NewDialogue};
use crate::study::items::{self, NewItem};
use crate::study::replies::{self, NewReply};

const ITEMS_A_STATEMENT: usize = 20_000;

/// Call its methods in their order here, since each needs the ids from the one before.
pub struct Writer {
    pub study_id: StudyId,
    pub import_id: ImportId,
    /// The position in the queue from which new items are placed.
    pub queue_front: f64,
}

impl Writer {
    /// Returns how many dialogues were new.
    pub async fn dialogues(&self, conn: &mut PgConnection, batch: &mut [PlannedDialogue]) -> Result<u64> {
        let new = batch.iter().filter(|dialogue| dialogue.id.is_none()).map(|dialogue| NewDialogue {
            name: &dialogue.name,
            variant_of: dialogue.variant_of.as_deref(),
            turns: &dialogue.turns,
            later_turns: &dialogue.later_turns,
            sequel: &dialogue.sequel,
            tags: &dialogue.tags,
            checklist: &dialogue.checklist,
            source: dialogue.source.as_deref(),
            licence: dialogue.licence.as_deref(),
            shareable: dialogue.shareable,
        });
        let ids = dialogues::insert(conn, self.study_id, self.import_id, &Vec::from_iter(new)).await?;
        for dialogue in batch {
            dialogue.id = dialogue.id.or(ids.get(&dialogue.name).copied());
        }
        Ok(ids.len() as u64)
    }

    /// Returns how many replies were new.
    pub async fn replies(&self, conn: &mut PgConnection, batch: &mut [PlannedDialogue]) -> Result<u64> {
        let mut new = Vec::new();
        for dialogue in batch.iter() {
            let Some(dialogue_id) = dialogue.id else { continue };
            new.extend(dialogue.replies.iter().filter(|reply| reply.id.is_none()).map(|reply| NewReply {
                dialogue_id,
                name: &reply.name,
                system: &reply.system,
                continuation: &reply.continuation,
                seeker: reply.seeker.as_deref(),
                has_markdown: has_markdown(&reply.continuation.text()),
                retired: reply.retired,
                is_next_turn: reply.is_next_turn,
                writer: reply.writer.as_deref(),
                marked: reply.marked,
                withheld: reply.withheld,
            }));
        }
        let stored = replies::insert(conn, self.import_id, &new).await?;
        let ids: HashMap<(Option<DialogueId>, &str), ReplyId> =
            stored.iter().map(|reply| ((Some(reply.dialogue_id), reply.name.as_str()), reply.id)).collect();
        for dialogue in batch {
            for reply in &mut dialogue.replies {
                reply.id = reply.id.or(ids.get(&(dialogue.id, reply.name.as_str())).copied());
            }
        }
        Ok(stored.len() as u64)
    }

    /// Stores the new items and opens their slots. One whose id is taken is a problem of its row.
    pub async fn items(&self, conn: &mut PgConnection, batch: &[PlannedDialogue], errors: &mut Problems) -> Result<()> {
        let mut planned: Vec<(&PlannedDialogue, &PlannedItem)> = Vec::new();
        for dialogue in batch {
            planned.extend(dialogue.items.iter().filter(|item| item.place.is_some()).map(|item| (dialogue, item)));
        }
        for planned in planned.chunks(ITEMS_A_STATEMENT) {
            let new: Vec<NewItem<'_>> =
                planned.iter().filter_map(|(dialogue, item)| new_item(dialogue, item)).collect();
            let mut ids_by_name = items::insert(conn, self.study_id, self.import_id, &new).await?;
            let mut stored = Vec::new();
            let mut alike = Vec::new();
            for (dialogue, item) in planned {
                let text = |reply: usize| dialogue.replies[reply].continuation.text();
                if let Some(id) = ids_by_name.remove(&item.name) {
                    stored.push(id);
                    alike.extend(
                        item.replies
                            .filter(|pair| pair.b.is_some_and(|b| text(b).trim() == text(pair.a).trim()))
                            .map(|_| id),
                    );
                } else if let Some(place) = &item.place {
                    let why = format!(
                        "The id {} belongs to an item with other replies. Give this pair its own `id`.",
                        quoted(&item.name)
                    );
                    errors.push(place.blocker("pairs", why));
                }
            }
            slots::open_for(conn, self.study_id, &stored, self.queue_front).await?;
            findings::note_identical(conn, &alike).await?;
        }
        Ok(())
    }
}

/// The item's row, once its dialogue and its replies have their ids.
fn new_item<'a>(dialogue: &PlannedDialogue, item: &'a PlannedItem) -> Option<NewItem<'a>> {
    let mut replies = item.held().map(|reply| dialogue.replies[reply].id);
    Some(NewItem {
        dialogue_id: dialogue.id?,
        name: &item.name,
        reply_a: replies.next().flatten(),
        reply_b: replies.next().flatten(),
        role: item.role,
        expected: item.expected.as_ref(),
        feedback: item.feedback.as_deref(),
        judges_only: item.judges_only,
        retired: item.retired,
        retired_alone: item.retired_alone,
        batch: item.batch,
        chance: item.chance,
        rated_once: item.rated_once,
    })
}
