//! Studies: their definition, questions and state, and the dialogues, replies and items in them.

pub mod browse;
pub mod changes;
pub mod consent_forms;
pub mod continuation;
pub mod copies;
pub mod cuts;
mod definition;
pub mod dialogues;
pub mod effort;
mod file;
pub mod frozen;
pub mod hiding;
pub mod items;
pub mod kinds;
mod locks;
pub mod mirror;
mod names;
mod pairing;
pub mod presets;
mod questions;
pub mod records;
pub mod replies;
pub mod sampling;
pub mod systems;
pub mod tags;
pub mod team;
pub mod translation;
pub mod whole;
pub mod writing;

use sqlx::types::Json;
use sqlx::{PgExecutor, PgPool};

pub use continuation::{Continuation, Sequel};
pub use definition::{ConsentText, Definition, OptOutTopic, SystemEntry, SystemKind, Task, check_judge_name, within};
pub use dialogues::{Criterion, Speaker, Tags, Turn};
pub use file::StudyFile;
pub use items::{ItemRole, ItemShape, NamedItem};
pub use kinds::{Answer, Answers, Choice, KindName, QuestionKind, ScreenChoice, Side};
pub use locks::{Excluding, begin, begin_excluding, lock_lineage};
pub use names::check_name;
pub use pairing::{Candidate, Pairing, Sampler};
pub use questions::{Question, QuestionEntry};

use crate::accounts::{Account, Role};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::ids::{AccountId, StudyId};

word_enum!(State { Draft = "draft", Open = "open", Paused = "paused", Closed = "closed" });

/// A study as it was at one moment: a row of the view `study_state`.
#[derive(Clone, Debug, serde::Deserialize)]
pub struct Study {
    pub id: StudyId,
    pub state: State,
    pub definition: Definition,
    /// Differs whenever the questions do.
    pub questions_hash: i64,
    pub instructions_version: i32,
    /// The latest consent form, if there is one.
    pub consent_version: Option<i32>,
    /// Its retention period has run out.
    pub anonymised: bool,
    /// It has practice, qualification, gold or attention items.
    pub has_checks: bool,
    pub retired_systems: Vec<String>,
}

impl Study {
    pub fn slug(&self) -> &str {
        &self.definition.slug
    }

    pub fn title(&self) -> &str {
        &self.definition.title
    }

    /// Refuses what would link the study to people again.
    pub fn check_retained(&self) -> Result<()> {
        if self.anonymised {
            invalid!(
                "The study's retention period has ended, so it cannot open again or take new raters. Create a new study."
            );
        }
        Ok(())
    }
}

pub fn not_found(slug: &str) -> Error {
    Error::NotFound(format!("There is no study {} that you can open. Check its name.", quoted(slug)))
}

pub async fn find(db: impl PgExecutor<'_>, slug: &str) -> Result<Study> {
    let found =
        sqlx::query_scalar!(r#"select to_json(s) as "study!: Json<Study>" from study_state s where slug = $1"#, slug);
    Ok(found.fetch_optional(db).await?.ok_or_else(|| not_found(slug))?.0)
}

/// The id of the study that was created last, or 0.
pub async fn newest(db: &PgPool) -> Result<StudyId> {
    Ok(sqlx::query_scalar!(r#"select coalesce(max(id), 0) as "id!: StudyId" from study"#).fetch_one(db).await?)
}

#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct Listed {
    pub slug: String,
    pub title: String,
    pub state: State,
}

/// Every study, newest first.
pub async fn all(db: &PgPool) -> Result<Vec<Listed>> {
    list(db, None).await
}

/// The studies that this account runs.
pub async fn run_by(db: &PgPool, account: &Account) -> Result<Vec<Listed>> {
    match account.role {
        Role::Admin => all(db).await,
        Role::Coordinator => list(db, Some(account.id)).await,
        Role::Rater => Ok(Vec::new()),
    }
}

async fn list(db: &PgPool, coordinator: Option<AccountId>) -> Result<Vec<Listed>> {
    let listed = sqlx::query_as!(
        Listed,
        r#"select slug, definition ->> 'title' as "title!", state as "state: State" from study s
           where $1::bigint is null or exists (select from study_coordinator where study_id = s.id and account_id = $1)
           order by id desc"#,
        coordinator as _
    );
    Ok(listed.fetch_all(db).await?)
}

/// The study, if this account runs it. Others cannot tell that it exists.
pub async fn find_run_by(db: &PgPool, account: &Account, slug: &str) -> Result<Study> {
    let runs_it = run_by(db, account).await?.iter().any(|listed| listed.slug == slug);
    if runs_it { find(db, slug).await } else { Err(not_found(slug)) }
}
