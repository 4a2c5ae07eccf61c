//! Counting each study's calls to an endpoint, and holding them to its cap.

use serde::Serialize;
use sqlx::PgPool;

use super::{Endpoints, Model, Price};
use crate::base::error::{Error, Result};
use crate::base::prose::{count, quoted};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::StudyId;
use crate::study::Study;

/// An endpoint, as a study's team may know it.
#[derive(Serialize, utoipa::ToSchema)]
pub struct EndpointUse {
    pub name: String,
    pub model: String,
    pub host: String,
    /// It may be sent dialogues that are not shareable.
    pub trusted: bool,
    /// It needs no key, or this server has that key.
    pub ready: bool,
    pub price_per_million: Option<Price>,
    /// The calls that this study has made to it.
    pub calls: i64,
    /// The most that it may make.
    pub cap: Option<i64>,
    /// The cap, if an admin has set it for this study.
    pub own_cap: Option<i64>,
}

impl EndpointUse {
    pub fn calls_left(&self) -> Option<i64> {
        self.cap.map(|cap| (cap - self.calls).max(0))
    }
}

pub async fn of(db: &PgPool, study_id: StudyId, model: &Model) -> Result<EndpointUse> {
    let used = sqlx::query!(
        "select calls, cap from endpoint_use where study_id = $1 and endpoint = $2",
        study_id.0,
        model.endpoint()
    );
    let used = used.fetch_optional(db).await?;
    let own_cap = used.as_ref().and_then(|used| used.cap);
    Ok(EndpointUse {
        name: model.endpoint().to_owned(),
        model: model.model.clone(),
        host: model.host(),
        trusted: model.trusted,
        ready: model.key().is_ok(),
        price_per_million: model.price_per_million.clone(),
        calls: used.map_or(0, |used| used.calls),
        cap: own_cap.or(model.max_calls_per_study.map(i64::from)),
        own_cap,
    })
}

pub async fn list(db: &PgPool, study: &Study, endpoints: &Endpoints) -> Result<Vec<EndpointUse>> {
    let mut uses = Vec::new();
    for entry in endpoints.all() {
        uses.push(of(db, study.id, entry).await?);
    }
    Ok(uses)
}

/// Counts a call that is about to be made. Returns false, and counts nothing, if the cap allows no more.
pub(super) async fn take(db: &PgPool, study_id: StudyId, model: &Model) -> Result<bool> {
    let taken = sqlx::query!(
        "insert into endpoint_use as used (study_id, endpoint, calls)
         select id, $2, 1 from study where id = $1
           and ($3::bigint is distinct from 0 or exists (select from endpoint_use where study_id = $1 and endpoint = $2))
         on conflict (study_id, endpoint) do update set calls = used.calls + 1
           where used.calls < coalesce(used.cap, $3, used.calls + 1)",
        study_id.0,
        model.endpoint(),
        model.max_calls_per_study.map(i64::from)
    );
    Ok(taken.execute(db).await?.rows_affected() > 0)
}

pub fn check_may_set(actor: &Actor) -> Result<()> {
    if actor.is_admin { Ok(()) } else { Err(Error::Forbidden("Only an admin can set a cap. Ask one.".into())) }
}

/// Sets the study's own cap, or with `None` goes back to the model file's. Returns what to tell the user.
pub async fn set(db: &PgPool, actor: &Actor, study: &Study, entry: &Model, cap: Option<u32>) -> Result<String> {
    check_may_set(actor)?;
    let mut tx = db.begin().await?;
    sqlx::query!(
        "insert into endpoint_use (study_id, endpoint, cap) select id, $2, $3 from study where id = $1
         on conflict (study_id, endpoint) do update set cap = $3",
        study.id.0,
        entry.endpoint(),
        cap.map(i64::from)
    )
    .execute(&mut *tx)
    .await?;
    let name = quoted(entry.endpoint());
    let detail = match cap.or(entry.max_calls_per_study) {
        Some(calls) => format!("Capped the endpoint {name} at {} for this study.", count(calls, "call")),
        None => format!("Left the endpoint {name} without a cap for this study."),
    };
    Event::new(Topic::Study, &detail).study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(detail)
}
