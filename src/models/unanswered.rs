//! The dialogues that a system has yet to answer, and why it cannot be asked about some.

use std::collections::BTreeSet;

use sqlx::PgPool;

use super::Model;
use super::plan::Call;
use crate::base::error::Result;
use crate::base::prose::{count, either, quoted, some_of};
use crate::base::word_enum::word_enum;
use crate::db::ids::DialogueId;
use crate::study::Study;

word_enum!(Hindrance {
    NoSeeker = "no_seeker",
    /// Every system meets the same seeker in a dialogue, or their threads could not be compared.
    OtherSeeker = "other_seeker",
    SeekerFailed = "seeker_failed",
});

#[derive(Default)]
pub struct Unanswered {
    pub calls: Vec<Call>,
    /// A sentence on each kind of dialogue that is left out for its seeker.
    pub remarks: Vec<String>,
}

/// A dialogue that is retired, or has items but no live `study` item, needs no answer.
pub async fn of(db: &PgPool, study: &Study, model: &Model) -> Result<Unanswered> {
    let seeker = model.seeker.as_deref();
    let rows = sqlx::query!(
        r#"with own as (select id from model_setup where study_id = $1 and role = 'system' and name = $2),
                seeker as (select id from model_setup where study_id = $1 and role = 'seeker' and name = $4)
           select d.id as "id: DialogueId", d.name, coalesce(d.shareable, $3) as "shareable!", persona is not null as "is_simulated!",
                  octet_length(d.turns::text) + octet_length(script::text) as "bytes!", jsonb_array_length(script) as "script!",
                  (select count(*) from thread_call
                   where dialogue_id = d.id and system_id in (table own) and outcome = 'complete') as "written!",
                  other.seeker as other_seeker,
                  case when persona is null then null
                       when $4::text is null then 'no_seeker'
                       when other.seeker is not null then 'other_seeker'
                       when exists (select from thread_call where dialogue_id = d.id and outcome <> 'complete'
                                      and system_id in (table own) and setup_id in (table seeker)) then 'seeker_failed'
                  end as "hindrance: Hindrance"
           from dialogue d left join lateral (
             select seeker from reply where dialogue_id = d.id and seeker <> $4
             union all
             select s.name from thread_call join model_setup s on s.id = setup_id
             where dialogue_id = d.id and outcome = 'complete' and s.role = 'seeker' and s.name <> $4 limit 1) other on true
           where d.study_id = $1 and d.turns -> -1 ->> 'role' = 'seeker' and not d.retired
             and coalesce((select bool_or(role = 'study' and retired_at is null) from item where dialogue_id = d.id), true)
             and not exists (select from reply_call where dialogue_id = d.id and setup_id in (table own))
           order by d.id"#,
        study.id.0,
        model.name,
        study.definition.shareable,
        seeker.map(|seeker| &seeker.name)
    );
    let rows = rows.fetch_all(db).await?;
    let calls = rows.iter().filter(|row| row.hindrance.is_none()).map(|row| {
        let written = row.written as i32;
        let (requests, seeker_requests) =
            match seeker.filter(|_| row.is_simulated).map(|seeker| i32::from(seeker.supporter_turns())) {
                Some(turns) => (turns - (written + 1) / 2, turns - 1 - written / 2),
                None => (row.script + 1 - written, 0),
            };
        Call {
            dialogue: row.id,
            item: None,
            shown_first: None,
            shareable: row.shareable,
            is_simulated: row.is_simulated,
            bytes: row.bytes,
            // A thread that lacks only its summing up is still to be visited.
            requests: requests.max(1),
            seeker_requests: seeker_requests.max(0),
        }
    });
    let remarks = Hindrance::ALL.iter().filter_map(|&hindrance| {
        let names: Vec<String> =
            rows.iter().filter(|row| row.hindrance == Some(hindrance)).map(|row| row.name.clone()).collect();
        let others: BTreeSet<&str> = rows.iter().filter_map(|row| row.other_seeker.as_deref()).collect();
        let with_theirs = format!("Each dialogue keeps its seeker, so run it with {} too.", either(others));
        let (why, remedy) = match hindrance {
            Hindrance::NoSeeker => {
                ("with a persona", "Give the run a seeker, in its settings or under `[seeker]` in the model file.")
            }
            Hindrance::OtherSeeker => ("in which another seeker has spoken", with_theirs.as_str()),
            Hindrance::SeekerFailed => (
                "in which the seeker refused, was cut off, said nothing or recited its persona",
                "Such a thread is never paired, and the report counts it.",
            ),
        };
        let dialogues = count(names.len(), "dialogue");
        (!names.is_empty()).then(|| {
            format!("{} has no reply to {dialogues} {why} ({}). {remedy}", quoted(&model.name), some_of(&names))
        })
    });
    Ok(Unanswered { calls: calls.collect(), remarks: remarks.collect() })
}
