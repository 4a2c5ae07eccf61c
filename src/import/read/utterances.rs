//! Conversations from a file with a row an utterance.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use chrono::{DateTime, NaiveDateTime, Utc};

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

/// Places in a conversation from this one up are times, at which several things can be said.
const FIRST_TIME: f64 = 1e6;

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
    position: Option<f64>,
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
        details::add(row, &mut record, warnings)?;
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
            let named = if is_seekers { None } else { replies::supporter(row, context)? };
            match (&conversation.supporter, named) {
                (None, named) => conversation.supporter = named,
                (Some(first), Some(other)) if first.system != other.system => {
                    return Err(row.place().problem(
                        "",
                        format!(
                            "This conversation has turns by {} and by {}. Give each system's conversation an id of its \
                             own, or write a row a reply.",
                            quoted(&first.system),
                            quoted(&other.system)
                        ),
                    ));
                }
                (Some(_), _) => {}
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
fn position(row: MappedRow<'_>) -> Result<Option<f64>, Problem> {
    let Some(column) = row.layout.find(&ColumnRole::Turn) else { return Ok(None) };
    let text = row.text(column)?.trim();
    let why = || {
        format!("{} is not a number, nor a time such as `2024-10-31 09:30`. Give every utterance one.", quoted(text))
    };
    place_in_order(text).map(Some).ok_or_else(|| row.problem(column, why()))
}

/// A number, or an ISO 8601 time in seconds.
pub fn place_in_order(text: &str) -> Option<f64> {
    let text = text.trim().replacen('T', " ", 1);
    let local = |format| NaiveDateTime::parse_from_str(&text, format).map(|time| time.and_utc());
    let time = || text.parse::<DateTime<Utc>>().or_else(|_| local("%F %T%.f")).or_else(|_| local("%F %R")).ok();
    text.parse().ok().or_else(|| Some(time()?.timestamp_micros() as f64 / 1e6))
}

/// Takes a row that repeats an earlier one once, as in a file with a row for each annotator.
/// Refuses a speaker's turn that comes again further on, with other words.
fn without_repeats(
    rows: Vec<Utterance>,
    uncut: &Uncut<'_>,
    warnings: &mut Problems,
) -> Result<Vec<Utterance>, Problem> {
    let mut kept: Vec<Utterance> = Vec::new();
    let mut turns: HashMap<(u64, String), Range<usize>> = HashMap::new();
    for row in rows {
        if let Some(number) = row.position.filter(|position| *position < FIRST_TIME) {
            let same_turn = turns.entry((number.to_bits(), row.label.clone())).or_insert(kept.len()..kept.len());
            if kept[same_turn.clone()].iter().any(|earlier| earlier.text == row.text) {
                warnings.warn(uncut.problem("A row repeats a turn of this conversation, and is taken once."));
                continue;
            }
            if same_turn.end < kept.len() {
                return Err(uncut.problem(format!(
                    "This conversation has turn {number} of {} twice, with other words. Give each conversation an id of \
                     its own, and each utterance a number.",
                    quoted(&row.label)
                )));
            }
            same_turn.end += 1;
        }
        kept.push(row);
    }
    Ok(kept)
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
        self.utterances = without_repeats(self.utterances, &uncut, warnings)?;
        self.utterances.sort_by(|one, next| one.position.unwrap_or(0.0).total_cmp(&next.position.unwrap_or(0.0)));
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
    if let [one, other] = Vec::from_iter(labels.iter().copied())[..]
        && let Some(role) =
            speaker(one).filter(|role| speaker(other) == Some(*role) && !one.eq_ignore_ascii_case(other))
    {
        let why = format!(
            "Both {} and {} stand for the {role} here. Use `seeker` and `supporter`.",
            quoted(one),
            quoted(other)
        );
        return Err(uncut.problem(why));
    }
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
