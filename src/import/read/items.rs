//! A dialogue from a row of a table, or of any JSON format but our own.

use super::convert::RowReader;
use super::cut::Uncut;
use super::datasets::DatasetFormat;
use super::finish::Finisher;
use super::layout::MappedRow;
use super::replies::{self, FirstReplies, Replies};
use super::roles::ColumnRole;
use super::utterances::Utterances;
use super::{Context, conversation, details, later_turns, reply_cells, transcript};
use crate::base::problems::{Problem, Problems};
use crate::import::records::{DialogueRecord, Entry, Read};
use crate::study::Turn;

pub struct DialogueReader<'a> {
    context: &'a Context,
    finisher: Finisher<'a>,
    first_replies: FirstReplies,
    utterances: Utterances,
}

impl<'a> DialogueReader<'a> {
    pub fn new(context: &'a Context) -> Self {
        let finisher = Finisher::new(context);
        Self { context, finisher, first_replies: FirstReplies::default(), utterances: Utterances::default() }
    }

    fn with_its_item(
        &mut self,
        row: MappedRow<'_>,
        mut entry: Entry,
        warnings: &mut Problems,
    ) -> Result<Entry, Problem> {
        // A table with a column a system has one row a dialogue, so a second reply there is a slip.
        let has_a_column_a_system = row.layout.each().any(|(_, role)| matches!(role, ColumnRole::ReplyBy(_)));
        if !has_a_column_a_system || details::is_a_pair(row) {
            self.first_replies.tell_apart(row.place(), &mut entry.record, warnings);
        }
        let item = details::stated_item(row, &entry.record.replies, self.context, warnings)?;
        // An answers file would go by the id, and expected answers by the sides, so with either the order must hold.
        entry.either_order = !row.layout.has(&ColumnRole::Item) && item.as_ref().is_none_or(|item| item.role.is_none());
        entry.record.pairs = item.map(|item| vec![item]);
        self.finisher.finish(row.place(), entry, warnings)
    }
}

impl RowReader for DialogueReader<'_> {
    type Record = Entry;

    fn row(&mut self, row: MappedRow<'_>, warnings: &mut Problems) -> Result<Vec<Entry>, Problem> {
        let context = self.context;
        row.check_whole()?;
        if row.layout.has(&ColumnRole::Utterance) {
            return self.utterances.add(row, context, warnings).map(|()| Vec::new());
        }
        let mut entry = texts(row, context, warnings)?;
        if let Some(rule) = context.options.cut_rule()
            && !uncut(row, context)?.by_rule(&mut entry, rule, context, warnings)?
        {
            return Ok(Vec::new());
        }
        details::add(row, &mut entry.record, warnings)?;
        let entries = later_turns::split(row, entry, warnings);
        entries.into_iter().map(|entry| self.with_its_item(row, entry, warnings)).collect()
    }

    fn finish(mut self, warnings: &mut Problems) -> Vec<Read<Entry>> {
        let mut read = Vec::new();
        for conversation in self.utterances.into_conversations() {
            let place = conversation.place.clone();
            let Some(entry) = conversation.into_entry(self.context, warnings).transpose() else { continue };
            let entry = entry.and_then(|entry| self.finisher.finish(&place, entry, warnings));
            read.push(entry.map(|entry| (place, entry)));
        }
        read
    }
}

/// The row's dialogue with its id, turns and replies, which is also how a row of answers names its item.
pub fn texts(row: MappedRow<'_>, context: &Context, warnings: &mut Problems) -> Result<Entry, Problem> {
    let mut turns = checked_turns(row, warnings)?;
    let cells = reply_cells::read(row, &replies::columns(row), &mut turns, warnings)?;
    let replies = Replies { row, context, cells: cells.by_column, warnings }.read()?;
    let mut entry =
        Entry { record: DialogueRecord { turns, replies, ..DialogueRecord::default() }, ..Entry::default() };
    if !row.layout.has_replies() && context.options.cut_rule().is_none() {
        let is_expected =
            matches!(row.layout.dataset, DatasetFormat::EsConv | DatasetFormat::HeartBench | DatasetFormat::Heart);
        uncut(row, context)?.at_last_answer(&mut entry, is_expected, warnings)?;
    }
    let record = &mut entry.record;
    if let Some((question, id)) = later_turns::threads_id(row)?.filter(|_| cells.have_parted) {
        record.id = id;
        record.variant_of = Some(question.to_owned());
    } else {
        record.id = later_turns::dialogue_id(row)?.unwrap_or_else(|| id_by_words(&record.turns));
    }
    Ok(entry)
}

fn uncut<'a>(row: MappedRow<'a>, context: &Context) -> Result<Uncut<'a>, Problem> {
    let field = row.layout.find(&ColumnRole::Conversation).map_or("", |n| row.field(n));
    // Beside a column of replies, the row's system is that reply's.
    let supporter = if row.layout.has(&ColumnRole::Reply) { None } else { replies::supporter(row, context)? };
    Ok(Uncut { place: row.place(), field, supporter })
}

/// The conversation's turns. There may be none only if the row gives the dialogue's id.
fn checked_turns(row: MappedRow<'_>, warnings: &mut Problems) -> Result<Vec<Turn>, Problem> {
    let Some(column) = row.layout.find(&ColumnRole::Conversation) else { return Ok(Vec::new()) };
    let turns = conversation::joined(row, warnings)?;
    if turns.is_empty() && !row.layout.has(&ColumnRole::Dialogue) {
        return Err(row.problem(column, "This is empty. Give it at least the seeker's turn."));
    }
    if let [prompt] = &turns[..]
        && transcript::has_strange_speakers(&prompt.text)
    {
        let why = "This is read as one prompt. If it is a transcript, call its speakers `Seeker:` and `Supporter:`.";
        warnings.warn(row.problem(column, why));
    }
    Ok(turns)
}

pub fn id_by_words(turns: &[Turn]) -> String {
    format!("d-{}", replies::digest(turns.iter().flat_map(|turn| [turn.role.as_str(), &turn.text])))
}
