//! Granting and declining consent.

use sqlx::{PgConnection, PgPool};

use super::{Method, Scope, scope_words};
use crate::base::error::{Refusal, Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::export::history;
use crate::people::participants::{self, Participant};
use crate::queue::slots;
use crate::study::{Study, consent_forms};

/// What a rater sent from the consent page.
pub struct Ticked<'a> {
    /// Of the text that they were shown.
    pub sha256: &'a str,
    pub scopes: &'a [Scope],
    pub adult: bool,
}

pub async fn grant(db: &PgPool, study: &Study, rater: &Participant, ticked: Ticked<'_>) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
    let form = consent_forms::latest(&mut *tx, study).await?;
    if rater.withdrawal.is_some() || rater.outcome.is_some() {
        return Err(Refusal::Invalid.saying("cannot-rejoin"));
    }
    if form.sha256 != ticked.sha256 {
        return Err(Refusal::Invalid.saying("consent-text-changed"));
    }
    if !ticked.adult || !ticked.scopes.contains(&Scope::TakePart) {
        return Err(Refusal::Invalid.saying("tick-both"));
    }
    let scopes = scope_words(ticked.scopes);
    if rater.consent_version == Some(form.version) && rater.scopes == scopes && rater.declined_version.is_none() {
        return Ok(());
    }
    sqlx::query!(
        "with granted as (
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, scopes, adult, method)
           values ($1, $2, 'grant', $3, $4, $5, true, $6) returning id)
         update participant set consent_id = (select id from granted), declined_version = null where id = $2",
        study.id,
        rater.id,
        form.version,
        form.sha256,
        &scopes,
        Method::Login.as_str()
    )
    .execute(&mut *tx)
    .await?;
    let detail = format!("Agreed to version {}: {}", form.version, scopes.join(", "));
    log(&mut tx, &Actor::rater(), study, &rater, detail).await?;
    Ok(tx.commit().await?)
}

/// Stops new work. Ratings given under an earlier grant keep their scopes.
pub async fn decline(db: &PgPool, study: &Study, rater: &Participant) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
    let form = consent_forms::latest(&mut *tx, study).await?;
    if rater.declined_version == Some(form.version) || rater.withdrawal.is_some() {
        return Ok(());
    }
    sqlx::query!(
        "with declined as (
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, method)
           values ($1, $2, 'decline', $3, $4, $5))
         update participant set declined_version = $3 where id = $2",
        study.id,
        rater.id,
        form.version,
        form.sha256,
        Method::Login.as_str()
    )
    .execute(&mut *tx)
    .await?;
    slots::release_rater(&mut tx, rater.id).await?;
    log(&mut tx, &Actor::rater(), study, &rater, format!("Declined version {}", form.version)).await?;
    Ok(tx.commit().await?)
}

/// Replaces the optional scopes, for all of the rater's ratings. The form that they agreed to stays the same.
pub async fn change_scopes(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    rater_id: i64,
    scopes: &[Scope],
    method: Method,
) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater_id).await?;
    let scopes = scope_words(&[scopes, &[Scope::TakePart]].concat());
    if rater.consent_id.is_none() {
        invalid!("There is no consent to change.");
    }
    if rater.scopes == scopes {
        return Ok(());
    }
    sqlx::query!(
        "with granted as (
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, scopes, adult, method, basis)
           select study_id, participant_id, 'grant', form_version, form_sha256, $3, adult, $4, basis from consent where id = $2
           returning id)
         update participant set consent_id = (select id from granted) where id = $1",
        rater.id,
        rater.consent_id,
        &scopes,
        method.as_str()
    )
    .execute(&mut *tx)
    .await?;
    log(&mut tx, actor, study, &rater, format!("Changed the scopes to: {}", scopes.join(", "))).await?;
    Ok(tx.commit().await?)
}

/// What an importer vouches for in place of a rater's own decision.
#[derive(Clone, Debug)]
pub struct Basis {
    text: String,
    scopes: Vec<String>,
}

impl Basis {
    /// Imported ratings always have `take_part`. Only an admin gives more.
    pub fn new(actor: &Actor, text: &str, scopes: &[Scope]) -> Result<Self> {
        if text.trim().is_empty() {
            invalid!(
                "Ratings need a consent basis. Say how their raters agreed to this use, such as “Published under CC BY”."
            );
        }
        let scopes = scope_words(&[scopes, &[Scope::TakePart]].concat());
        if scopes.len() > 1 && !actor.is_admin {
            invalid!(
                "Only an admin can give imported ratings more than `take_part`. Import them without scopes, or ask an admin."
            );
        }
        Ok(Self { text: text.trim().to_owned(), scopes })
    }

    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }
}

/// Records the basis as an imported rater's grant, and returns the record's id.
pub async fn grant_imported(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater_id: i64,
    basis: &Basis,
) -> Result<i64> {
    study.check_retained()?;
    let granted = sqlx::query_scalar!(
        r#"with granted as (
             insert into consent (study_id, participant_id, decision, scopes, method, basis, recorded_by)
             values ($1, $2, 'grant', $3, $4, $5, $6) returning id)
           update participant set consent_id = (select id from granted) where id = $2 returning consent_id as "id!""#,
        study.id,
        rater_id,
        &basis.scopes,
        Method::Import.as_str(),
        basis.text,
        actor.name
    );
    Ok(granted.fetch_one(conn).await?)
}

/// Call it after the change, so that the event can name the exports that the change outdates.
pub async fn log(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater: &Participant,
    mut detail: String,
) -> Result<()> {
    let exports = history::outdated_for(&mut *conn, rater.id).await?;
    if !exports.is_empty() {
        let numbers: Vec<String> = exports.iter().map(i64::to_string).collect();
        detail += &format!(". Exports that hold data no longer consented to: {}", numbers.join(", "));
    }
    Event::new(Topic::Consent, detail).study(study.slug()).rater(&rater.pseudonym).record(conn, actor).await
}
