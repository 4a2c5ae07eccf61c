//! Conversations from a file with a row an utterance.

use std::collections::{BTreeSet, HashMap};

use super::cut::Uncut;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::Cell;
use super::transcript::{is_instruction, speaker};
use super::{Context, details, items, replies};
use crate::base::problems::{Place, Problem, Problems};
use crate::base::prose::quoted;
use crate::import::limits;
use crate::import::records::{DialogueRecord, Entry, ReplyRecord};
use crate::study::{Speaker, Turn};

/// What an utterance takes in memory besides its text, roughly.
const OVERHEAD_BYTES: usize = 100;

/// What makes rows one conversation.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Belonging {
    Id(String),
    /// They come from a list within one record.
    Record(u64),
    WholeFile,
}

#[derive(Default)]
pub struct Utterances {
    conversations: Vec<Conversation>,
    places: HashMap<Belonging, usize>,
    bytes: usize,
}

pub struct Conversation {
    /// Its first row.
    pub place: Place,
    /// The column of speakers.
    field: String,
    /// Its id, if the file gives one, and its details.
    record: DialogueRecord,
    /// The tags that differ between its rows, and so are about the utterances.
    varying_tags: BTreeSet<String>,
    supporter: Option<ReplyRecord>,
    utterances: Vec<Utterance>,
}

struct Utterance {
    position: f64,
    label: String,
    text: String,
}

impl Utterances {
    pub fn add(&mut self, row: MappedRow<'_>, context: &Context, warnings: &mut Problems) -> Result<(), Problem> {
        let layout = row.layout;
        let Some((said, by)) = layout.find(&ColumnRole::Utterance).zip(layout.find(&ColumnRole::Speaker)) else {
            return Ok(());
        };
        if matches!(row.cell(said), Cell::Nested(_)) {
            return Err(row.problem(said, "This is a list or an object. Write the utterance as one text."));
        }
        let utterance = Utterance {
            position: position(row)?,
            label: row.name_in(by)?.to_owned(),
            text: row.prose(said)?.trim().to_owned(),
        };
        self.bytes += utterance.text.len() + OVERHEAD_BYTES;
        if self.bytes > limits::UTTERANCE_BYTES {
            let why = format!("The utterances are over {} MiB. Split the file.", limits::UTTERANCE_BYTES >> 20);
            return Err(row.place().blocker("", why));
        }
        let id = row.name(&ColumnRole::Dialogue)?;
        let belonging = match id {
            Some(id) => Belonging::Id(id.to_owned()),
            None if layout.columns[said].parent.is_some() => Belonging::Record(row.raw.record),
            None => Belonging::WholeFile,
        };
        let mut record = DialogueRecord { id: id.unwrap_or_default().to_owned(), ..DialogueRecord::default() };
        details::add(row, &mut record)?;
        let n = *self.places.entry(belonging.clone()).or_insert(self.conversations.len());
        if n == self.conversations.len() {
            if belonging == Belonging::WholeFile {
                let why = "The whole file is read as one conversation. If it holds several, say which column has their \
                           ids (`--map COLUMN=dialogue`).";
                warnings.warn(row.place().problem("", why));
            }
            self.conversations.push(Conversation {
                place: row.place().clone(),
                field: row.field(by).to_owned(),
                record: record.clone(),
                varying_tags: BTreeSet::new(),
                supporter: None,
                utterances: Vec::new(),
            });
        }
        let conversation = &mut self.conversations[n];
        for (tag, value) in record.tags {
            if *conversation.record.tags.entry(tag.clone()).or_insert_with(|| value.clone()) != value {
                conversation.varying_tags.insert(tag);
            }
        }
        // The seeker's rows need not name the supporter's system.
        if !row.word(&ColumnRole::System)?.is_empty() || context.options.system.is_some() {
            let is_seekers = speaker(&utterance.label) == Some(Speaker::Seeker);
            if conversation.supporter.is_none() && !is_seekers {
                conversation.supporter = replies::supporter(row, context)?;
            }
        }
        conversation.utterances.push(utterance);
        Ok(())
    }

    pub fn into_conversations(self) -> Vec<Conversation> {
        self.conversations
    }
}

/// The utterance's place in its conversation. Rows of one place keep the order of the file.
fn position(row: MappedRow<'_>) -> Result<f64, Problem> {
    let Some(column) = row.layout.find(&ColumnRole::Turn) else { return Ok(0.0) };
    let text = row.text(column)?.trim();
    text.parse().map_err(|_| row.problem(column, format!("{} is not a number. Number every utterance.", quoted(text))))
}

impl Conversation {
    /// The conversation, cut. There is none if the user's rule finds no place in it.
    pub fn into_entry(mut self, context: &Context, warnings: &mut Problems) -> Result<Option<Entry>, Problem> {
        let uncut = Uncut { place: &self.place, field: &self.field, supporter: self.supporter };
        for tag in &self.varying_tags {
            self.record.tags.remove(tag);
            warnings.warn(self.place.problem(tag, "This differs between a conversation's rows, so it is not its tag."));
        }
        self.utterances.retain(|utterance| !is_instruction(&utterance.label));
        self.utterances.sort_by(|one, next| one.position.total_cmp(&next.position));
        let seekers = seekers_labels(&self.utterances, &uncut, warnings)?;
        let turn = |Utterance { label, text, .. }| Turn {
            role: if seekers.contains(&label) { Speaker::Seeker } else { Speaker::Supporter },
            text,
        };
        self.record.turns = self.utterances.into_iter().map(turn).collect();
        if self.record.id.is_empty() {
            self.record.id = items::id_by_words(&self.record.turns);
        }
        let mut entry = Entry { record: self.record, ..Entry::default() };
        let is_kept = match context.options.cut_rule() {
            Some(rule) => uncut.by_rule(&mut entry, rule, context, warnings)?,
            None => uncut.at_last_answer(&mut entry, false, warnings).map(|()| true)?,
        };
        Ok(is_kept.then_some(entry))
    }
}

/// The labels that stand for the seeker. Of two that mean nothing here, such as `A` and `B`, it is the first to speak.
fn seekers_labels(
    utterances: &[Utterance],
    uncut: &Uncut<'_>,
    warnings: &mut Problems,
) -> Result<BTreeSet<String>, Problem> {
    let labels: BTreeSet<&str> = utterances.iter().map(|utterance| utterance.label.as_str()).collect();
    let with = |role: Option<Speaker>| labels.iter().copied().filter(move |label| speaker(label) == role);
    let Some(strange) = with(None).next() else { return Ok(with(Some(Speaker::Seeker)).map(String::from).collect()) };
    if labels.len() > 2 {
        let why = format!(
            "The conversation has more than two speakers, and {} is not a role known here. Use `seeker` and `supporter`.",
            quoted(strange)
        );
        return Err(uncut.problem(why));
    }
    let seeker = match with(Some(Speaker::Seeker)).next() {
        Some(seeker) => seeker,
        None if with(Some(Speaker::Supporter)).next().is_some() => strange,
        None => {
            warnings.warn(uncut.problem("Nothing says who seeks support, so it is taken to be the first to speak."));
            &utterances[0].label
        }
    };
    Ok([seeker.to_owned()].into())
}
