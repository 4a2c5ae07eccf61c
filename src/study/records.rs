//! Writing a study's own rows. What a change means for its participants and its queue is in `manage::edit`.

use sqlx::PgConnection;
use sqlx::types::Json;

use super::{Definition, State, Study, consent_forms};
use crate::base::error::{Error, Result};
use crate::db::ids::{AccountId, StudyId};

/// Adds a draft, run by `coordinator` if there is one. `origin` is the study that it is a copy of, or writes for. The two
/// share a lineage, so whoever has seen the systems of one cannot take part in the other.
pub async fn insert(
    conn: &mut PgConnection,
    definition: &Definition,
    coordinator: Option<AccountId>,
    origin: Option<StudyId>,
) -> Result<Study> {
    let slug = &definition.slug;
    let taken = format!("There is already a study `{slug}`. Choose another short name (`slug`), or update that study.");
    let id = sqlx::query_scalar!(
        r#"insert into study (definition, lineage, writes_for)
           values ($1, coalesce((select lineage from study where id = $2), gen_random_uuid()), $3) returning id as "id: StudyId""#,
        Json(definition) as _,
        origin as _,
        origin.filter(|_| definition.writing.is_some()) as _
    );
    let id = id.fetch_one(&mut *conn).await.map_err(Error::on_constraint("study_slug_taken", taken))?;
    sqlx::query!(
        "insert into study_coordinator select $1::bigint, $2::bigint where $2 is not null
         union select $1, account_id from study_coordinator where study_id = (select writes_for from study where id = $1)",
        id.0,
        coordinator as _
    )
    .execute(&mut *conn)
    .await?;
    store_instructions(conn, id, 1, &definition.instructions).await?;
    if let Some(consent) = &definition.consent {
        consent_forms::publish(conn, id, consent).await?;
    }
    super::find(conn, slug).await
}

/// Replaces the definition, with new versions of the instructions and the consent form where those have changed.
pub async fn set_definition(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    // The warning and the topics are on the instructions' page, so raters are shown a change to them too.
    let reworded = new.instructions != old.definition.instructions
        || new.content_warning != old.definition.content_warning
        || new.topics != old.definition.topics;
    let version = old.instructions_version + i32::from(reworded);
    sqlx::query!(
        "update study set definition = $2, instructions_version = $3 where id = $1",
        old.id.0,
        Json(new) as _,
        version
    )
    .execute(&mut *conn)
    .await?;
    if reworded {
        store_instructions(conn, old.id, version, &new.instructions).await?;
    }
    if let Some(consent) = new.consent.as_ref().filter(|_| new.consent != old.definition.consent) {
        consent_forms::publish(conn, old.id, consent).await?;
    }
    Ok(())
}

async fn store_instructions(conn: &mut PgConnection, study_id: StudyId, version: i32, text: &str) -> Result<()> {
    sqlx::query!("insert into instructions values ($1, $2, $3)", study_id.0, version, text).execute(conn).await?;
    Ok(())
}

pub async fn set_state(conn: &mut PgConnection, study_id: StudyId, state: State) -> Result<()> {
    sqlx::query!(
        "update study set state = $2, closed_at = case when $2 = 'closed' then now() end where id = $1",
        study_id.0,
        state.as_str()
    )
    .execute(conn)
    .await?;
    Ok(())
}

pub async fn set_retired_systems(conn: &mut PgConnection, study_id: StudyId, systems: &[String]) -> Result<()> {
    sqlx::query!("update study set retired_systems = $2 where id = $1", study_id.0, systems).execute(conn).await?;
    Ok(())
}

/// A study whose retention period has just ended.
pub struct Expired {
    pub id: StudyId,
    pub slug: String,
}

/// Marks as anonymised each study whose retention period has run out, and returns them.
pub async fn end_retention_periods(conn: &mut PgConnection) -> Result<Vec<Expired>> {
    let ended = sqlx::query_as!(
        Expired,
        r#"update study set anonymised_at = now()
           where anonymised_at is null and closed_at + make_interval(days => (definition ->> 'retention_days')::int) <= now()
           returning id as "id: StudyId", slug"#
    );
    Ok(ended.fetch_all(conn).await?)
}

/// Deletes the study, and with it every row that refers to it.
pub async fn delete(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!("delete from study where id = $1", study_id.0).execute(conn).await?;
    Ok(())
}
