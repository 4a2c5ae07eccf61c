//! A study's codes.

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::base::merge;
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{CodeId, StudyId};
use crate::study::{self, Study};

pub const MOST_CODES: usize = 30;
pub const LONGEST_NAME: usize = 60;
pub const LONGEST_MEANING: usize = 300;

#[derive(Clone, Serialize, serde::Deserialize)]
pub struct Code {
    pub id: CodeId,
    pub name: String,
    /// When it applies.
    pub meaning: String,
}

/// The oldest first.
pub async fn all(db: impl PgExecutor<'_>, study: &Study) -> Result<Vec<Code>> {
    let codes = sqlx::query_as!(
        Code,
        r#"select id as "id: _", name, meaning from code where study_id = $1 order by id"#,
        study.id.0
    );
    Ok(codes.fetch_all(db).await?)
}

fn check(name: &str, meaning: &str, others: &[Code]) -> Result<()> {
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(|c: char| c == ';' || c.is_control()) {
        invalid!("A code needs a name of up to {LONGEST_NAME} characters, with no `;`.");
    }
    if meaning.chars().count() > LONGEST_MEANING {
        invalid!("What {} means is too long. Say it in {LONGEST_MEANING} characters.", quoted(name));
    }
    if others.iter().any(|code| code.name.to_lowercase() == name.to_lowercase()) {
        invalid!("There is a code {} already. Choose another name, or edit that one.", quoted(name));
    }
    Ok(())
}

/// Returns what to tell the user, as do [`edit`] and [`remove`].
pub async fn add(db: &PgPool, actor: &Actor, study: &Study, name: &str, meaning: &str) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let codes = all(&mut *tx, &study).await?;
    let notice = format!("The codebook has {}.", quoted(name));
    if codes.iter().any(|code| code.name == name && code.meaning == meaning) {
        return Ok(notice);
    }
    check(name, meaning, &codes)?;
    if codes.len() >= MOST_CODES {
        invalid!("A codebook can have {MOST_CODES} codes. Remove one first.");
    }
    sqlx::query!("insert into code (study_id, name, meaning) values ($1, $2, $3)", study.id.0, name, meaning)
        .execute(&mut *tx)
        .await?;
    Event::new(Topic::Study, "Added a code to the codebook").study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(notice)
}

/// Gives a code the form's `name` and `meaning`, as far as nobody has changed those since it was opened.
pub async fn edit(db: &PgPool, actor: &Actor, study: &Study, id: CodeId, form: &Fields) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let (mut own, others): (Vec<Code>, Vec<Code>) =
        all(&mut *tx, &study).await?.into_iter().partition(|code| code.id == id);
    let Some(code) = own.first_mut() else { invalid!("That code has been removed. Add it anew if you need it.") };
    merge::apply(form, code, |code: &mut Code| {
        code.name = form.get("name").trim().to_owned();
        code.meaning = form.get("meaning").trim().to_owned();
        Ok(())
    })?;
    check(&code.name, &code.meaning, &others)?;
    sqlx::query!("update code set name = $2, meaning = $3 where id = $1", id.0, code.name, code.meaning)
        .execute(&mut *tx)
        .await?;
    Event::new(Topic::Study, "Edited a code of the codebook").study(study.slug()).record(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(format!("The code {} is saved.", quoted(&code.name)))
}

/// Takes the code out of the codebook, and off every reason.
pub async fn remove(db: &PgPool, actor: &Actor, study: &Study, id: CodeId) -> Result<String> {
    let (mut tx, study) = study::begin(db, study).await?;
    let removed =
        sqlx::query!("delete from code where study_id = $1 and id = $2", study.id.0, id.0).execute(&mut *tx).await?;
    if removed.rows_affected() > 0 {
        sqlx::query!(
            "update coding set codes = array_remove(codes, $2) where study_id = $1 and $2 = any (codes)",
            study.id.0,
            id.0
        )
        .execute(&mut *tx)
        .await?;
        // A coding that knew none of the codes that are left says nothing any more.
        sqlx::query!("delete from coding c where study_id = $1 and not exists (select from code where study_id = $1 and id <= c.last_code)", study.id.0)
            .execute(&mut *tx)
            .await?;
        Event::new(Topic::Study, "Removed a code from the codebook").study(study.slug()).record(&mut tx, actor).await?;
    }
    tx.commit().await?;
    Ok("The code is removed.".into())
}

pub async fn copy(conn: &mut PgConnection, from: StudyId, to: StudyId) -> Result<()> {
    sqlx::query!(
        "insert into code (study_id, name, meaning) select $2, name, meaning from code where study_id = $1 order by id",
        from.0,
        to.0
    )
    .execute(conn)
    .await?;
    Ok(())
}
