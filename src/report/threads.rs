//! The replies of several turns in a report: how long they are, and who played their seeker.

use std::collections::BTreeMap;

use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::Report;
use super::selection::Selection;
use super::wording::listed;
use crate::base::error::Result;
use crate::base::prose::{count, number};
use crate::models::ModelRole;
use crate::study::{Study, Tags};

/// The threads in live items that are alike in all of this.
#[derive(Clone)]
pub struct ThreadGroup {
    tags: Json<Tags>,
    seeker: Option<String>,
    is_scripted: bool,
    /// The supporter's. It is `None` where the text is withheld.
    turns: Option<i64>,
    replies: i64,
}

pub async fn read(conn: &mut PgConnection, study: &Study) -> Result<Vec<ThreadGroup>> {
    let groups = sqlx::query_as!(
        ThreadGroup,
        r#"select d.tags as "tags: _", r.seeker, r.seeker is null and d.script <> '[]' and d.script <@ seekers_own as "is_scripted!",
                  turns.supporters as turns, count(*) as "replies!"
           from reply r join dialogue d on d.id = r.dialogue_id,
             lateral (select coalesce(jsonb_agg(message -> 'text') filter (where message ->> 'role' = 'seeker'), '[]') as seekers_own,
                             nullif(count(*) filter (where message ->> 'role' = 'supporter'
                                                       and (place = 1 or r.thread -> place::int - 2 ->> 'role' = 'seeker')), 0) as supporters
                      from jsonb_array_elements(r.thread) with ordinality each (message, place)) turns
           where d.study_id = $1 and (r.thread is not null or r.seeker is not null)
             and exists (select from item where dialogue_id = d.id and r.id in (reply_a, reply_b) and role = 'study' and retired_at is null)
           group by 1, 2, 3, 4"#,
        study.id.0
    );
    Ok(groups.fetch_all(conn).await?)
}

#[derive(Serialize)]
pub struct ThreadCounts {
    /// The replies of several turns in the selected live items.
    pub replies: i64,
    /// The fewest and the most turns of the supporter in one.
    pub turns: Option<[i64; 2]>,
    /// Those whose seeker followed the dialogue's script.
    pub scripted: i64,
    /// Those whose seeker was simulated, by its name.
    pub simulated: BTreeMap<String, i64>,
}

impl ThreadCounts {
    pub fn new(groups: &[ThreadGroup], selection: &Selection) -> Option<Self> {
        let selected = || groups.iter().filter(|group| selection.has_tags(&group.tags));
        selected().next()?;
        let mut simulated = BTreeMap::new();
        for (seeker, replies) in selected().filter_map(|group| Some((group.seeker.clone()?, group.replies))) {
            *simulated.entry(seeker).or_default() += replies;
        }
        let turns = || selected().filter_map(|group| group.turns);
        Some(Self {
            replies: selected().map(|group| group.replies).sum(),
            turns: turns().min().zip(turns().max()).map(<[i64; 2]>::from),
            scripted: selected().filter(|group| group.is_scripted).map(|group| group.replies).sum(),
            simulated,
        })
    }
}

impl Report {
    /// A sentence that names the simulated seekers, if there were any.
    pub(super) fn simulation(&self) -> Option<String> {
        let threads = self.threads.as_ref().filter(|threads| !threads.simulated.is_empty())?;
        let named = threads.simulated.keys().map(|name| {
            let records = self.models.iter().map(|model| &model.record);
            let record = records.into_iter().find(|record| record.role == ModelRole::Seeker && record.name == *name);
            record.map_or_else(|| format!("“{name}”"), |record| format!("the model {} (as “{name}”)", record.model))
        });
        let simulated: i64 = threads.simulated.values().sum();
        let all = count(threads.replies, "conversation");
        let share =
            if simulated == threads.replies { format!("all {all}") } else { format!("{} of {all}", number(simulated)) };
        Some(format!("The seekers were simulated by {}, in {share}.", listed(&named.collect::<Vec<_>>())))
    }
}
