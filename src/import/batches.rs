//! Records that another thread reads while the batch before them is being stored.

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::read::{Context, Reading, Sink};
use super::records::{Entry, LabelRecord, Read, ReplyRecord};
use super::{ImportOutcome, Source};
use crate::base::error::Result;
use crate::base::problems::Place;

/// Roughly the bytes that a batch takes in memory.
const BATCH_WEIGHT: usize = 16 << 20;

pub trait Record: Send + Sized + 'static {
    const A_BATCH: usize;
    fn read(sources: Vec<Source>, context: &Context, sink: Sink<'_, Self>) -> Reading;
    fn weight(&self) -> usize;
}

impl Record for Entry {
    const A_BATCH: usize = 1000;

    fn read(sources: Vec<Source>, context: &Context, sink: Sink<'_, Self>) -> Reading {
        Reading::of_dialogues(sources, context, sink)
    }

    fn weight(&self) -> usize {
        let turns = self.record.turns.iter().chain(&self.later_turns);
        let replies = &self.record.replies;
        let texts = turns.map(|turn| &turn.text).chain(replies.iter().flat_map(ReplyRecord::texts));
        let texts = texts.chain(&self.record.script).chain(&self.record.persona);
        let pairs = self.record.pairs.as_ref().map_or(replies.len().pow(2) / 2, Vec::len);
        texts.map(String::len).sum::<usize>() + pairs * 200
    }
}

impl Record for LabelRecord {
    const A_BATCH: usize = 10_000;

    fn read(sources: Vec<Source>, context: &Context, sink: Sink<'_, Self>) -> Reading {
        Reading::of(sources, context, |reader, source| reader.labels(source, sink))
    }

    fn weight(&self) -> usize {
        self.answers.iter().map(|given| given.answer.len() + given.strength.len() + 200).sum()
    }
}

pub struct Batches<T> {
    receiver: mpsc::Receiver<Vec<Read<T>>>,
    reader: JoinHandle<Reading>,
}

impl<T: Record> Batches<T> {
    pub fn start(sources: Vec<Source>, context: Context) -> Self {
        let (sender, receiver) = mpsc::channel(1);
        let reader = tokio::task::spawn_blocking(move || {
            let mut batch = Vec::new();
            let mut weight = 0;
            let mut sink = |read: Read<T>| {
                weight += read.as_ref().map_or(0, |(_, record)| record.weight());
                batch.push(read);
                if batch.len() < T::A_BATCH && weight < BATCH_WEIGHT {
                    return true;
                }
                weight = 0;
                sender.blocking_send(std::mem::take(&mut batch)).is_ok()
            };
            let reading = T::read(sources, &context, &mut sink);
            // This fails only if the import has already ended with an error of its own.
            sender.blocking_send(batch).ok();
            reading
        });
        Self { receiver, reader }
    }

    pub async fn next(&mut self, outcome: &mut ImportOutcome) -> Result<Option<Vec<(Place, T)>>> {
        let Some(batch) = self.receiver.recv().await else {
            // A reader that died half-way must not pass for the end of the file.
            let Reading { files, mut warnings, drawn_from } = (&mut self.reader).await?;
            warnings.append_warnings(std::mem::take(&mut outcome.summary.warnings));
            outcome.files = files;
            outcome.summary.drawn_from = drawn_from;
            outcome.summary.warnings = warnings;
            return Ok(None);
        };
        let good = |read: Read<T>| read.map_err(|problem| outcome.problems.push(problem)).ok();
        Ok(Some(batch.into_iter().filter_map(good).collect()))
    }
}
