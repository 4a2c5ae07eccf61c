//! Changing a dialogue that has no rating or verdict: its texts, its cut and its speakers. It is logged without the text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool, PgTransaction};

use super::by_hand::check_turns;
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{DialogueId, ReplyId};
use crate::import::blinding::{self, findings, has_markdown, twins};
use crate::models;
use crate::people::participants;
use crate::queue::assignments;
use crate::study::cuts::{self, Cut};
use crate::study::whole::{self, WholeDialogue, WholeReply};
use crate::study::{self, Continuation, Sequel, Speaker, Study, Turn, dialogues, replies};
use crate::tasks::writing::follow;
use crate::tasks::writing::replies::check_unwritten;

/// All the text of a dialogue that raters read, or that models are given.
#[derive(Serialize, Deserialize)]
pub struct Texts {
    pub conversation: Vec<Turn>,
    #[serde(default)]
    pub sequel: Sequel,
    /// The replies' messages, by [`Texts::key`].
    #[serde(flatten)]
    pub replies: BTreeMap<String, String>,
}

impl Texts {
    pub fn of(dialogue: &WholeDialogue) -> Self {
        let replies = dialogue.replies.iter().filter(|reply| !reply.purged);
        let messages = replies.flat_map(|reply| {
            let messages = reply.continuation.messages().enumerate();
            messages.map(|(place, (_, text))| (Self::key(reply, place), text.to_owned()))
        });
        Self { conversation: dialogue.turns.clone(), sequel: dialogue.sequel.clone(), replies: messages.collect() }
    }

    /// The name of the reply's message at this place.
    pub fn key(reply: &WholeReply, place: usize) -> String {
        match reply.continuation.thread() {
            Some(_) => format!("message {} of reply {}", place + 1, reply.name),
            None => format!("reply {}", reply.name),
        }
    }

    fn of_reply(&self, reply: &WholeReply) -> Continuation {
        let mut edited = reply.continuation.clone();
        for (place, (_, text)) in edited.messages_mut().into_iter().enumerate() {
            if let Some(typed) = self.replies.get(&Self::key(reply, place)) {
                text.clone_from(typed);
            }
        }
        edited
    }
}

/// A change to one dialogue, from the check that it may change to the commit.
struct Change {
    tx: PgTransaction<'static>,
    study: Study,
    dialogue: WholeDialogue,
}

/// Has `edit` change the turns and the replies. Returns what to tell the user.
/// `later_turns` is how many turns lay after the cut when the user read the texts.
pub async fn edit(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    id: DialogueId,
    later_turns: Option<usize>,
    edit: impl FnOnce(&mut Texts) -> Result<()>,
) -> Result<String> {
    let mut change = Change::begin(db, study, id).await?;
    let Change { tx, dialogue, .. } = &mut change;
    if later_turns.is_some_and(|seen| seen != dialogue.later_turns.len()) {
        invalid!(
            "The cut has moved since you opened this page, so nothing is saved. Copy what you typed, and open the \
             dialogue again."
        );
    }
    let mut texts = Texts::of(dialogue);
    edit(&mut texts)?;
    let mut edited = Vec::new();
    if texts.conversation != dialogue.turns {
        check_turns(&texts.conversation)?;
        set_turns(tx, id, &texts.conversation).await?;
        edited.push("the conversation".to_owned());
    }
    if texts.sequel != dialogue.sequel {
        if !dialogue.sequel.is_empty() && dialogue.replies.iter().any(|reply| reply.continuation.thread().is_some()) {
            invalid!(
                "The dialogue has conversations that followed its script or persona, and later ones would be paired \
                 with them. Copy what you typed into a variant instead."
            );
        }
        texts.sequel.check().map_err(|(_, why)| Error::Invalid(why))?;
        dialogues::set_sequel(tx, id, &texts.sequel).await?;
        findings::forget(tx, id, None).await?;
        edited.push(
            if texts.sequel.persona.is_some() || texts.sequel.script == dialogue.sequel.script {
                "the persona"
            } else {
                "the script"
            }
            .to_owned(),
        );
    }
    for reply in dialogue.replies.iter().filter(|reply| !reply.purged) {
        let text = texts.of_reply(reply);
        if text != reply.continuation {
            set_reply(tx, id, reply.id, &text).await?;
            edited.push(format!("the reply {}", quoted(&reply.name)));
        }
    }
    if edited.is_empty() {
        return Ok("Nothing was changed.".into());
    }
    let detail = format!("Edited {} of dialogue {}.", edited.join(", "), quoted(&dialogue.name));
    change.finish(actor, detail).await
}

/// Where a dialogue can be cut, as the number of messages of its whole conversation that raters would read.
/// One that has the supporter's next turn as a reply keeps having one.
pub fn places(dialogue: &WholeDialogue) -> Vec<usize> {
    places_in(&dialogue.conversation(), dialogue.next_turn().is_some())
}

fn places_in(conversation: &[Turn], takes_reply: bool) -> Vec<usize> {
    cuts::places(conversation).into_iter().filter(|&place| !takes_reply || place < conversation.len()).collect()
}

/// The replies that a new cut would leave answering another turn, and so deletes.
pub fn stranded(dialogue: &WholeDialogue) -> Vec<&WholeReply> {
    dialogue.replies.iter().filter(|reply| !reply.is_next_turn).collect()
}

/// What the user saw when they asked for a cut or a swap.
pub struct Seen {
    /// The dialogue's [`fingerprint`].
    pub fingerprint: String,
    /// They agreed to the deletion of the [`stranded`] replies.
    pub deletes_replies: bool,
}

/// Differs whenever the speakers, the cut or the set of replies do.
pub fn fingerprint(dialogue: &WholeDialogue) -> String {
    let speakers: String =
        dialogue.conversation().iter().map(|turn| if turn.role == Speaker::Seeker { 's' } else { 'h' }).collect();
    format!("{speakers}-{}-{}", dialogue.turns.len(), dialogue.replies.len())
}

pub async fn move_cut(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    id: DialogueId,
    place: usize,
    seen: &Seen,
) -> Result<String> {
    let mut change = Change::begin(db, study, id).await?;
    if place == change.dialogue.turns.len() {
        return Ok("The cut is there already.".into());
    }
    change.check_seen(seen)?;
    if !places(&change.dialogue).contains(&place) {
        invalid!("The conversation cannot be cut there. Choose one of the seeker's turns.");
    }
    let deleted = change.cut(change.dialogue.conversation(), place, seen).await?;
    let detail =
        format!("Moved the cut of dialogue {} to after message {place}.{deleted}", quoted(&change.dialogue.name));
    change.finish(actor, detail).await
}

/// Gives every turn to the other speaker. If the supporter's next turn is a reply, the cut moves by one turn, which
/// a second swap takes back.
pub async fn swap_speakers(db: &PgPool, actor: &Actor, study: &Study, id: DialogueId, seen: &Seen) -> Result<String> {
    let mut change = Change::begin(db, study, id).await?;
    change.check_seen(seen)?;
    let other = |role| if role == Speaker::Seeker { Speaker::Supporter } else { Speaker::Seeker };
    let mut swapped = change.dialogue.conversation();
    swapped.iter_mut().for_each(|turn| turn.role = other(turn.role));
    let cut = change.dialogue.turns.len();
    let mut moved = String::new();
    if change.dialogue.next_turn().is_some() {
        let goes_forward = swapped.first().is_some_and(|turn| turn.role == Speaker::Supporter);
        let distance = |place: &usize| ((*place > cut) != goes_forward, place.abs_diff(cut));
        let Some(place) = places_in(&swapped, true).into_iter().min_by_key(distance) else {
            invalid!("With the speakers swapped, the supporter would answer nothing. Edit the texts instead.");
        };
        moved = format!(" The cut is now after message {place}.{}", change.cut(swapped, place, seen).await?);
    } else {
        set_turns(&mut change.tx, id, &swapped[..cut]).await?;
        dialogues::set_later_turns(&mut change.tx, id, &swapped[cut..]).await?;
    }
    let detail = format!("Swapped the speakers of dialogue {}.{moved}", quoted(&change.dialogue.name));
    change.finish(actor, detail).await
}

async fn set_turns(conn: &mut PgConnection, id: DialogueId, turns: &[Turn]) -> Result<()> {
    check_unwritten(conn, &[id]).await?;
    dialogues::set_turns(conn, id, turns).await?;
    findings::forget(conn, id, None).await
}

async fn set_reply(conn: &mut PgConnection, dialogue: DialogueId, id: ReplyId, reply: &Continuation) -> Result<()> {
    replies::set_text(conn, id, reply, has_markdown(&reply.text())).await?;
    findings::forget(conn, dialogue, Some(id)).await
}

impl Change {
    async fn begin(db: &PgPool, study: &Study, id: DialogueId) -> Result<Self> {
        let (mut tx, study) = study::begin(db, study).await?;
        // Waits for the leases and submits under way, so that the check below sees them.
        participants::lock_all(&mut tx, study.id).await?;
        let dialogue = whole::find(&mut *tx, &study, id).await?;
        if let Some(why) = dialogue.why_fixed() {
            invalid!("{why}");
        }
        Ok(Self { tx, study, dialogue })
    }

    fn check_seen(&self, seen: &Seen) -> Result<()> {
        if seen.fingerprint != fingerprint(&self.dialogue) {
            invalid!(
                "The dialogue has changed since you opened the page, so nothing was changed now. Look at it again."
            );
        }
        Ok(())
    }

    /// Cuts the conversation anew, and returns a sentence on the replies that this deletes, if any.
    async fn cut(&mut self, conversation: Vec<Turn>, place: usize, seen: &Seen) -> Result<String> {
        let id = self.dialogue.id;
        if self.dialogue.replies.iter().any(|reply| reply.purged) {
            invalid!("A reply of this dialogue is purged, so its cut cannot move. Write a variant of it instead.");
        }
        let stranded: Vec<ReplyId> = stranded(&self.dialogue).iter().map(|reply| reply.id).collect();
        let replies = count(stranded.len(), "reply");
        if !stranded.is_empty() && !seen.deletes_replies {
            invalid!(
                "This would leave {replies} answering another turn. Tick the box to delete them, or write a variant."
            );
        }
        let next_turn = self.dialogue.next_turn().map(|reply| reply.id);
        let cut = Cut::at(conversation, place, next_turn.is_some());
        replies::delete(&mut self.tx, &stranded).await?;
        models::replies::forget_calls(&mut self.tx, id).await?;
        set_turns(&mut self.tx, id, &cut.turns).await?;
        dialogues::set_later_turns(&mut self.tx, id, &cut.later_turns).await?;
        if let Some((reply, text)) = next_turn.zip(cut.reply) {
            set_reply(&mut self.tx, id, reply, &Continuation::Text(text)).await?;
        }
        Ok(if stranded.is_empty() { String::new() } else { format!(" Deleted {replies} to the earlier turn.") })
    }

    async fn finish(mut self, actor: &Actor, detail: String) -> Result<String> {
        let items = self.dialogue.item_ids();
        // A late submit would rate words that are gone.
        assignments::delete_expired(&mut self.tx, &items).await?;
        findings::compare_replies_again(&mut self.tx, &items).await?;
        blinding::scan_again(&mut self.tx, &self.study, &[self.dialogue.id]).await?;
        twins::compare_again(&mut self.tx, &self.study).await?;
        Event::new(Topic::Study, &detail).study(self.study.slug()).record(&mut self.tx, actor).await?;
        follow::commit(self.tx, &self.study).await?;
        Ok(detail)
    }
}
