//! Participants: each is a person in one study, under a pseudonym that is used there only.

use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::consent::Scope;
use super::obstacles::Obstacle;
use crate::base::error::{Error, Refusal, Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::ids::{AccountId, AssignmentId, ConsentId, ParticipantId, StudyId};
use crate::study::{self, Listed, State, Study};

word_enum!(
    /// What becomes of a withdrawn rater's ratings.
    Withdrawal { Keep = "keep", Erase = "erase" }
);

word_enum!(
    /// How a participant's part ended. It is final.
    Ending {
        Finished = "finished",
        Declined = "declined",
        FailedQualification = "failed_qualification",
        FailedAttention = "failed_attention",
        Returned = "returned",
    }
);

/// A participant as they were at one moment: a row of the view `participant_state`.
#[derive(Clone, Debug, Deserialize)]
pub struct Participant {
    pub id: ParticipantId,
    pub study_id: StudyId,
    pub pseudonym: String,
    /// Their latest grant, with its form's version and its scopes.
    pub consent_id: Option<ConsentId>,
    pub consent_version: Option<i32>,
    pub scopes: Vec<Scope>,
    pub declined_version: Option<i32>,
    pub withdrawal: Option<Withdrawal>,
    pub ending: Option<Ending>,
    pub completion_code: Option<String>,
    /// A Prolific rater's number of items. Others have none.
    pub quota: Option<i32>,
    /// The most items that they are to do: their quota, or the study's cap.
    pub item_limit: Option<i32>,
    /// Items rated, apart from practice and qualification.
    pub items_done: i32,
    /// The version of the instructions that they read last.
    pub instructions_read: Option<i32>,
    /// The topics that they refuse, each as one tag with one value.
    pub opt_outs: Vec<serde_json::Value>,
    /// The practice assignment whose feedback they have yet to see.
    pub feedback_due: Option<AssignmentId>,
    pub sitting_seconds: f64,
    /// All that stands between them and an item, the most important first.
    pub obstacles: Vec<Obstacle>,
    /// A Prolific rater's skips that still leave them in the study. It is below 0 after one too many.
    pub skips_left: Option<i32>,
    /// The failed attention items that end a Prolific rater's part.
    pub attention_limit: Option<i32>,
    /// They have failed the qualification once, and were given it again.
    pub on_second_try: bool,
}

impl Participant {
    pub fn is_from_prolific(&self) -> bool {
        self.quota.is_some()
    }

    /// The number of items that they are told they have rated. An erasure leaves none.
    pub fn items_rated(&self) -> i32 {
        if self.withdrawal == Some(Withdrawal::Erase) { 0 } else { self.items_done }
    }

    pub fn break_due(&self, study: &Study) -> bool {
        self.sitting_seconds >= f64::from(study.definition.break_minutes) * 60.0
    }
}

pub async fn get(db: impl PgExecutor<'_>, id: ParticipantId) -> Result<Participant> {
    let found = sqlx::query_scalar!(
        r#"select to_json(p) as "participant!: Json<Participant>" from participant_state p where id = $1"#,
        id.0
    );
    let gone = || Error::NotFound("This rater is no longer in the study.".into());
    Ok(found.fetch_optional(db).await?.ok_or_else(gone)?.0)
}

/// Reads the participant afresh, and makes their other requests wait until the transaction ends.
pub async fn lock(conn: &mut PgConnection, id: ParticipantId) -> Result<Participant> {
    // Two statements: one that had waited for the lock would not see a consent stored meanwhile.
    sqlx::query!("select from participant where id = $1 for no key update", id.0).execute(&mut *conn).await?;
    get(conn, id).await
}

/// Waits for the study's submits and leases under way, and makes later ones wait until the transaction ends.
pub async fn lock_all(conn: &mut PgConnection, study_id: StudyId) -> Result<()> {
    sqlx::query!("select from participant where study_id = $1 order by id for no key update", study_id.0)
        .execute(conn)
        .await?;
    Ok(())
}

/// An account's place in one study.
pub struct Participation {
    pub id: ParticipantId,
    pub study: Listed,
    /// Their ratings, apart from practice and qualification. An erasure leaves none.
    pub items_rated: i32,
    pub withdrawn: bool,
    /// It is a writing study.
    pub writes: bool,
}

/// The studies that this account is enrolled in, the latest enrolment first.
pub async fn of_account(db: impl PgExecutor<'_>, account_id: AccountId) -> Result<Vec<Participation>> {
    let rows = sqlx::query!(
        r#"select p.id as "id: ParticipantId", s.slug, s.definition ->> 'title' as "title!", s.state as "state: State",
                  case when p.withdrawal = 'erase' then 0 else p.items_rated - p.warm_ups_rated end as "items_rated!",
                  p.withdrawal is not null as "withdrawn!", s.writes_for is not null as "writes!"
           from participant p join study s on s.id = p.study_id where p.account_id = $1 order by p.id desc"#,
        account_id.0
    );
    let places = rows.fetch_all(db).await?.into_iter().map(|row| Participation {
        id: row.id,
        study: Listed { slug: row.slug, title: row.title, state: row.state },
        items_rated: row.items_rated,
        withdrawn: row.withdrawn,
        writes: row.writes,
    });
    Ok(places.collect())
}

/// The one rater with this pseudonym, account name, imported name or Prolific id.
pub async fn named(db: &PgPool, study: &Study, name: &str) -> Result<Participant> {
    let ids = sqlx::query_scalar!(
        r#"select p.id as "id: ParticipantId" from participant p left join account a on a.id = p.account_id
         where p.study_id = $1 and (p.pseudonym = upper($2) or lower(a.name) = lower($2) or $2 in (p.imported_name, p.prolific_id))"#,
        study.id.0,
        name.trim()
    );
    match ids.fetch_all(db).await?[..] {
        [id] => get(db, id).await,
        [] => Err(Error::NotFound(format!(
            "The study has no rater {}. Give their account's name, imported name or pseudonym.",
            quoted(name)
        ))),
        _ => invalid!("More than one rater goes by {}. Give another of this rater's names.", quoted(name)),
    }
}

/// The holder of a receipt's private link, and their study.
pub async fn of_private_link(db: &PgPool, link: &str) -> Result<(Study, Participant)> {
    let found = sqlx::query!(
        r#"select p.id as "id: ParticipantId", s.slug from participant p join study s on s.id = p.study_id where p.private_link = $1"#,
        link.parse::<uuid::Uuid>().ok()
    );
    let found = found.fetch_optional(db).await?.ok_or_else(|| Refusal::NotFound.saying("unknown-private-link"))?;
    Ok((study::find(db, &found.slug).await?, get(db, found.id).await?))
}
