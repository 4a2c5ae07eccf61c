//! Refusing files that would make too many items, before any of them is written.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use sqlx::PgConnection;

use super::read::{Context, Reading};
use super::records::{DialogueRecord, Entry, Read};
use super::{Source, limits};
use crate::base::error::{Error, Result};
use crate::base::problems::Place;
use crate::base::prose::number;
use crate::db::ids::StudyId;
use crate::study::{Pairing, Study};

/// The items at which an import stops to read its files to their end. A small one is not read twice.
const LOOK_AHEAD_AT: u64 = 20_000;

pub fn too_many_items() -> Error {
    Error::Invalid(format!(
        "This import would make over {} items. Use the pairing `sample:N`, or import fewer replies.",
        number(limits::ITEMS_AN_IMPORT)
    ))
}

pub struct Forecast {
    study_id: StudyId,
    rule: Pairing,
    items_seen: u64,
    /// The files from their start, until they have been read ahead. One that can be read only once is not among them.
    unread: Option<(Vec<Source>, Context)>,
}

impl Forecast {
    pub fn new(study: &Study, sources: &[Source], context: &Context) -> Self {
        let again = sources.iter().filter_map(Source::again).collect();
        Self {
            study_id: study.id,
            rule: study.definition.pairing(),
            items_seen: 0,
            unread: Some((again, context.clone())),
        }
    }

    /// Takes each batch before it is stored.
    pub async fn check(&mut self, conn: &mut PgConnection, batch: &[(Place, Entry)]) -> Result<()> {
        if self.unread.is_some() {
            self.items_seen += batch.iter().map(|(_, entry)| items_of(&self.rule, &entry.record)).sum::<u64>();
        }
        let Some((sources, context)) = self.unread.take_if(|_| self.items_seen >= LOOK_AHEAD_AT) else { return Ok(()) };
        // The files may repeat all that the study has.
        let stored = sqlx::query_scalar!(r#"select count(*) as "n!" from item where study_id = $1"#, self.study_id.0);
        let most = limits::ITEMS_AN_IMPORT + stored.fetch_one(conn).await?.unsigned_abs();
        let rule = self.rule.clone();
        let exceeds = tokio::task::spawn_blocking(move || exceeds(sources, &context, &rule, most));
        if exceeds.await? { Err(too_many_items()) } else { Ok(()) }
    }
}

/// Whether the files make more than `most` items for certain. Only the first record of each dialogue is counted.
fn exceeds(sources: Vec<Source>, context: &Context, rule: &Pairing, most: u64) -> bool {
    let hasher = RandomState::new();
    let mut dialogues = HashSet::new();
    let mut items = 0;
    let mut count = |read: Read<Entry>| {
        if let Ok((_, Entry { record, .. })) = read
            && dialogues.insert(hasher.hash_one(&record.id))
        {
            items += items_of(rule, &record);
        }
        items <= most
    };
    Reading::of_dialogues(sources, context, &mut count);
    items > most
}

fn items_of(rule: &Pairing, record: &DialogueRecord) -> u64 {
    let by_rule = || rule.count(&record.replies.iter().map(|reply| reply.system.as_str()).collect::<Vec<_>>());
    record.pairs.as_ref().map_or_else(by_rule, Vec::len) as u64
}
