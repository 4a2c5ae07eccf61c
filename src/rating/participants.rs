//! A person in one study.

use sqlx::{PgConnection, PgExecutor, PgPool};

use crate::accounts::{self, Account};
use crate::audit::{Actor, Event, Topic};
use crate::error::{Error, Result, invalid};
use crate::prose::{count, quoted};
use crate::studies::{Listed, State, Study};
use crate::token;
use crate::word_enum::word_enum;

word_enum!(
    /// What becomes of a withdrawn rater's ratings.
    Withdrawal { Keep = "keep", Erase = "erase" }
);

#[derive(Clone, Debug)]
pub struct Participant {
    pub id: i64,
    pub pseudonym: String,
    /// Their latest grant, with its form's version and its scopes.
    pub consent_id: Option<i64>,
    pub consent_version: Option<i32>,
    pub scopes: Vec<String>,
    pub declined_version: Option<i32>,
    pub withdrawal: Option<Withdrawal>,
    /// Removed or excluded.
    pub stopped: bool,
    pub instructions_read: Option<i32>,
    pub items_rated: i32,
    pub items_expected: Option<i32>,
    pub expectation_stale: bool,
    pub queue_position: f64,
    pub last_dialogue_id: Option<i64>,
}

pub async fn get(db: impl PgExecutor<'_>, id: i64) -> Result<Participant> {
    let found = sqlx::query_as!(
        Participant,
        r#"select p.id, p.pseudonym, p.consent_id, c.form_version as "consent_version?",
                  coalesce(c.scopes, '{}') as "scopes!", p.declined_version, p.withdrawal as "withdrawal: Withdrawal",
                  p.removed or p.exclusion is not null as "stopped!", p.instructions_read, p.items_rated,
                  p.items_expected, (p.items_expected_at > now() - interval '1 minute') is not true as "expectation_stale!",
                  p.queue_position, p.last_dialogue_id
           from participant p left join consent c on c.id = p.consent_id where p.id = $1"#,
        id
    );
    found.fetch_optional(db).await?.ok_or_else(|| Error::NotFound("This rater is no longer in the study.".into()))
}

/// Reads the participant afresh, and makes their other requests wait until the transaction ends.
pub async fn lock(conn: &mut PgConnection, id: i64) -> Result<Participant> {
    // Two statements: one that had waited for the lock would not see a consent stored meanwhile.
    sqlx::query!("select id from participant where id = $1 for no key update", id).fetch_optional(&mut *conn).await?;
    get(conn, id).await
}

/// The account's place in the study, if it is enrolled.
pub async fn of_account(db: &PgPool, study: &Study, account: &Account) -> Result<Option<Participant>> {
    let id =
        sqlx::query_scalar!("select id from participant where account_id = $1 and study_id = $2", account.id, study.id);
    match id.fetch_optional(db).await? {
        Some(id) => get(db, id).await.map(Some),
        None => Ok(None),
    }
}

/// The studies that this account is enrolled in, newest first, each with the number it has rated.
pub async fn studies_of(db: &PgPool, account: &Account) -> Result<Vec<(Listed, i32)>> {
    let rows = sqlx::query!(
        r#"select s.slug, s.definition ->> 'title' as "title!", s.state as "state: State", p.items_rated
           from participant p join study s on s.id = p.study_id where p.account_id = $1 order by p.id desc"#,
        account.id
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.map(|row| (Listed { slug: row.slug, title: row.title, state: row.state }, row.items_rated)).collect())
}

/// Enrols all of the named accounts or none, and returns how many are new.
pub async fn enrol(db: &PgPool, actor: &Actor, study: &Study, names: &[String]) -> Result<u64> {
    let mut tx = db.begin().await?;
    let study = crate::studies::lock(&mut tx, study.slug()).await?;
    study.check_retained()?;
    let mut added = 0;
    for name in names {
        let account = accounts::find(&mut *tx, name).await?;
        let imported = sqlx::query!(
            "select id from participant where study_id = $1 and lower(imported_name) = lower($2)",
            study.id,
            account.name
        );
        if imported.fetch_optional(&mut *tx).await?.is_some() {
            invalid!(
                "Ratings were imported under the name {}, so one person could rate an item twice. Enrol someone else.",
                quoted(name)
            );
        }
        let unblinded = format!(
            "{} has been able to see who wrote this study's replies, and so cannot rate them. Enrol someone else.",
            quoted(name)
        );
        let inserted = sqlx::query!(
            "insert into participant (study_id, account_id, pseudonym) values ($1, $2, $3)
             on conflict (account_id, study_id) do nothing",
            study.id,
            account.id,
            token::pseudonym()
        );
        let inserted =
            inserted.execute(&mut *tx).await.map_err(Error::on_constraint("participant_is_blind", unblinded))?;
        added += inserted.rows_affected();
    }
    if added > 0 {
        let detail = format!("Enrolled {}", count(added, "rater"));
        Event::new(Topic::Study, detail).study(study.slug()).record(&mut tx, actor).await?;
    }
    tx.commit().await?;
    Ok(added)
}

pub async fn note_instructions_read(db: &PgPool, rater: &Participant, study: &Study, version: i32) -> Result<()> {
    sqlx::query!(
        "update participant set instructions_read = greatest(instructions_read, $2) where id = $1",
        rater.id,
        version.min(study.instructions_version)
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The one rater with this pseudonym, account name or imported name.
pub async fn named(db: &PgPool, study: &Study, name: &str) -> Result<Participant> {
    let ids = sqlx::query_scalar!(
        "select p.id from participant p left join account a on a.id = p.account_id
         where p.study_id = $1 and (p.pseudonym = upper($2) or lower(a.name) = lower($2) or p.imported_name = $2)",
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
    let unknown = || {
        Error::NotFound(
            "This private link is not known. Check that it is whole. If its study was deleted, so were your data."
                .into(),
        )
    };
    let found = found.fetch_optional(db).await?.ok_or_else(unknown)?;
    Ok((crate::studies::find(db, &found.slug).await?, get(db, found.id).await?))
}
