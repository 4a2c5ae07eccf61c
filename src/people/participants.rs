//! A person in one study.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::accounts::Account;
use crate::base::error::{Error, Refusal, Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::study::{Listed, State, Study};

word_enum!(
    /// What becomes of a withdrawn rater's ratings.
    Withdrawal { Keep = "keep", Erase = "erase" }
);

word_enum!(
    /// How a rater's part ended. It is final.
    Outcome {
        Finished = "finished",
        Declined = "declined",
        FailedQualification = "failed_qualification",
        FailedAttention = "failed_attention",
        Returned = "returned",
    }
);

#[derive(Clone, Debug)]
pub struct Participant {
    pub id: i64,
    pub study_id: i64,
    pub pseudonym: String,
    /// Their latest grant, with its form's version and its scopes.
    pub consent_id: Option<i64>,
    pub consent_version: Option<i32>,
    pub scopes: Vec<String>,
    pub declined_version: Option<i32>,
    pub withdrawal: Option<Withdrawal>,
    /// Removed or excluded.
    pub stopped: bool,
    pub paused: bool,
    pub outcome: Option<Outcome>,
    pub completion_code: Option<String>,
    /// A Prolific rater's number of items. Others have none.
    pub quota: Option<i32>,
    pub instructions_read: Option<i32>,
    pub opt_outs: Vec<serde_json::Value>,
    pub feedback_due: Option<uuid::Uuid>,
    /// Items rated, apart from practice and qualification.
    pub items_done: i32,
    pub sitting_seconds: f64,
    pub items_expected: Option<i32>,
    pub expectation_stale: bool,
    pub queue_position: f64,
    pub last_dialogue_id: Option<i64>,
    /// These tell whether a copy of this row, or of their study, is still current.
    pub version: String,
    study_version: String,
    pub study_has_checks: bool,
}

impl Participant {
    /// The most items that they are to do.
    pub fn limit(&self, study: &Study) -> Option<i32> {
        self.quota.or(study.definition.max_items_per_rater.map(i32::from))
    }

    pub fn is_at_limit(&self, study: &Study) -> bool {
        self.limit(study).is_some_and(|limit| self.items_done >= limit)
    }

    pub fn break_due(&self, study: &Study) -> bool {
        self.sitting_seconds >= f64::from(study.definition.break_minutes) * 60.0
    }
}

pub async fn get(db: impl PgExecutor<'_>, id: i64) -> Result<Participant> {
    find(db, Some(id), None).await?.ok_or_else(|| Error::NotFound("This rater is no longer in the study.".into()))
}

/// By id, or else by account and study.
async fn find(db: impl PgExecutor<'_>, id: Option<i64>, enrolment: Option<(i64, i64)>) -> Result<Option<Participant>> {
    let (account_id, study_id) = enrolment.unzip();
    let found = sqlx::query_as!(
        Participant,
        r#"select p.id, p.study_id, p.pseudonym, p.consent_id, c.form_version as "consent_version?",
                  coalesce(c.scopes, '{}') as "scopes!", p.declined_version, p.withdrawal as "withdrawal: Withdrawal",
                  p.removed or p.exclusion is not null as "stopped!", p.paused, p.outcome as "outcome: Outcome",
                  p.completion_code, p.quota,
                  p.instructions_read, p.opt_outs, p.feedback_due, p.items_rated - p.warm_ups_rated as "items_done!",
                  p.sitting_seconds, p.items_expected,
                  (p.items_expected_at > now() - interval '1 minute') is not true as "expectation_stale!",
                  p.queue_position, p.last_dialogue_id, p.xmin::text as "version!",
                  (select xmin::text from study where id = p.study_id) as "study_version!",
                  exists (select from item where study_id = p.study_id and role <> 'study' and retired_at is null) as "study_has_checks!"
           from participant p left join consent c on c.id = p.consent_id
           where p.id = coalesce($1, (select id from participant where account_id = $2 and study_id = $3))"#,
        id,
        account_id,
        study_id
    );
    Ok(found.fetch_optional(db).await?)
}

/// Reads the participant afresh, and makes their other requests wait until the transaction ends.
pub async fn lock(conn: &mut PgConnection, id: i64) -> Result<Participant> {
    // Two statements: one that had waited for the lock would not see a consent stored meanwhile.
    sqlx::query!("select id from participant where id = $1 for no key update", id).fetch_optional(&mut *conn).await?;
    get(conn, id).await
}

/// Like [`lock`], for a participant who was read before the transaction began and has seldom changed since.
pub async fn lock_again(conn: &mut PgConnection, rater: &Participant) -> Result<Participant> {
    let version = sqlx::query_scalar!(
        r#"select xmin::text as "version!" from participant where id = $1 for no key update"#,
        rater.id
    );
    match version.fetch_optional(&mut *conn).await? {
        Some(version) if version == rater.version => Ok(rater.clone()),
        _ => get(conn, rater.id).await,
    }
}

/// How a rater is known: a Prolific rater has no account.
#[derive(Clone, Copy)]
pub enum KnownAs {
    Account(i64),
    Participant(i64),
}

/// The study with this slug and this person's place in it, if there are both.
///
/// Raters at work share one copy of their study. It is used only while the database, in the query for
/// the rater, says that it has not changed.
pub async fn visiting(db: &PgPool, slug: &str, known_as: KnownAs) -> Result<Option<(Arc<Study>, Participant)>> {
    static STUDIES: Mutex<BTreeMap<String, Weak<Study>>> = Mutex::new(BTreeMap::new());
    let studies = || STUDIES.lock().unwrap_or_else(PoisonError::into_inner);
    let place_in = |study_id| match known_as {
        KnownAs::Account(id) => find(db, None, Some((id, study_id))),
        KnownAs::Participant(id) => find(db, Some(id), None),
    };
    let shared = studies().get(slug).and_then(Weak::upgrade);
    if let Some(study) = shared
        && let Some(rater) = place_in(study.id).await?
        && (rater.study_id, &rater.study_version, rater.study_has_checks)
            == (study.id, &study.version, study.has_checks)
    {
        return Ok(Some((study, rater)));
    }
    let study = match crate::study::find(db, slug).await {
        Err(Error::NotFound(_)) => return Ok(None),
        found => Arc::new(found?),
    };
    studies().retain(|_, study| study.strong_count() > 0);
    studies().insert(slug.to_owned(), Arc::downgrade(&study));
    Ok(place_in(study.id).await?.map(|rater| (study, rater)))
}

/// The studies that this account is enrolled in, newest first, each with the number it has rated.
pub async fn studies_of(db: &PgPool, account: &Account) -> Result<Vec<(Listed, i32)>> {
    let rows = sqlx::query!(
        r#"select s.slug, s.definition ->> 'title' as "title!", s.state as "state: State", p.items_rated - p.warm_ups_rated as "items_rated!"
           from participant p join study s on s.id = p.study_id where p.account_id = $1 order by p.id desc"#,
        account.id
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.map(|row| (Listed { slug: row.slug, title: row.title, state: row.state }, row.items_rated)).collect())
}

/// Ends the rater's part, unless it has ended already, and gives a Prolific rater their code.
pub async fn finish(conn: &mut PgConnection, rater_id: i64, outcome: Outcome) -> Result<()> {
    sqlx::query!(
        "update participant p set outcome = $2::text, completion_code = (
           select case $2 when 'finished' then code_finished when 'declined' then code_declined
                          when 'failed_qualification' then code_failed_qualification
                          when 'failed_attention' then code_failed_attention end
           from prolific where study_id = p.study_id and p.prolific_id is not null)
         where id = $1 and outcome is null",
        rater_id,
        outcome.as_str()
    )
    .execute(&mut *conn)
    .await?;
    crate::queue::slots::release_rater(conn, rater_id).await
}

/// The one rater with this pseudonym, account name, imported name or Prolific id.
pub async fn named(db: &PgPool, study: &Study, name: &str) -> Result<Participant> {
    let ids = sqlx::query_scalar!(
        "select p.id from participant p left join account a on a.id = p.account_id
         where p.study_id = $1 and (p.pseudonym = upper($2) or lower(a.name) = lower($2) or $2 in (p.imported_name, p.prolific_id))",
        study.id,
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
        "select p.id, s.slug from participant p join study s on s.id = p.study_id where p.private_link = $1",
        link.parse::<uuid::Uuid>().ok()
    );
    let found = found.fetch_optional(db).await?.ok_or_else(|| Refusal::NotFound.saying("unknown-private-link"))?;
    Ok((crate::study::find(db, &found.slug).await?, get(db, found.id).await?))
}
