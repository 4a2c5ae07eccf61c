//! Granting, declining, narrowing and withdrawing consent.

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{Method, Scope, with_take_part};
use crate::base::error::{Refusal, Result, invalid};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::{ConsentId, ParticipantId};
use crate::people::obstacles::Act;
use crate::people::participants::{self, Participant, Withdrawal};
use crate::study::{Study, consent_forms};

/// What a rater sent from the consent page.
pub struct Ticked<'a> {
    /// The hash of the text that they were shown.
    pub sha256: &'a str,
    pub scopes: &'a [Scope],
    pub adult: bool,
}

pub async fn grant(db: &PgPool, study: &Study, rater: &Participant, ticked: Ticked<'_>) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater.id).await?;
    let form = consent_forms::latest(&mut *tx, study).await?;
    if !rater.may(Act::Consent) {
        return Err(Refusal::Invalid.saying("cannot-rejoin"));
    }
    if form.sha256 != ticked.sha256 {
        return Err(Refusal::Invalid.saying("consent-text-changed"));
    }
    if !ticked.adult || !ticked.scopes.contains(&Scope::TakePart) {
        return Err(Refusal::Invalid.saying("tick-both"));
    }
    let scopes = with_take_part(ticked.scopes);
    if rater.consent_version == Some(form.version) && rater.scopes == scopes && rater.declined_version.is_none() {
        return Ok(());
    }
    sqlx::query!(
        "with granted as (
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, scopes, adult, method)
           values ($1, $2, 'grant', $3, $4, $5, true, $6) returning id)
         update participant set consent_id = (select id from granted), declined_version = null where id = $2",
        study.id.0,
        rater.id.0,
        form.version,
        form.sha256,
        &scopes as _,
        Method::Login.as_str()
    )
    .execute(&mut *tx)
    .await?;
    let detail = format!("Agreed to version {}: {}", form.version, listed(&scopes));
    log(&mut tx, &Actor::rater(), study, &rater, detail).await?;
    Ok(tx.commit().await?)
}

/// Records a no to the current form. Ratings given under an earlier grant keep their scopes.
/// `tasks::decline` also takes back their lease.
pub async fn decline(conn: &mut PgConnection, study: &Study, id: ParticipantId) -> Result<()> {
    let rater = participants::lock(conn, id).await?;
    let form = consent_forms::latest(&mut *conn, study).await?;
    if rater.declined_version == Some(form.version) || rater.withdrawal.is_some() {
        return Ok(());
    }
    sqlx::query!(
        "with declined as (
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, method)
           values ($1, $2, 'decline', $3, $4, $5))
         update participant set declined_version = $3 where id = $2",
        study.id.0,
        rater.id.0,
        form.version,
        form.sha256,
        Method::Login.as_str()
    )
    .execute(&mut *conn)
    .await?;
    log(conn, &Actor::rater(), study, &rater, format!("Declined version {}", form.version)).await
}

/// Records the withdrawal of a participant who is locked, and returns the record's id. `manage::withdrawal` does all
/// that follows from it.
pub async fn withdraw(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater: &Participant,
    data: Withdrawal,
    method: Method,
) -> Result<ConsentId> {
    let record = sqlx::query_scalar!(
        r#"with marked as (
             update participant set withdrawal = $3::text, consent_id = case when $3 = 'keep' then consent_id end where id = $2)
           insert into consent (study_id, participant_id, decision, form_version, form_sha256, method, recorded_by)
           values ($1, $2, 'withdraw_' || $3, $4, (select sha256 from consent_form where study_id = $1 and version = $4), $5, $6)
           returning id as "id: ConsentId""#,
        study.id.0,
        rater.id.0,
        data.as_str(),
        rater.consent_version,
        method.as_str(),
        (method == Method::Admin).then_some(&actor.name)
    );
    let record = record.fetch_one(&mut *conn).await?;
    let detail = match data {
        Withdrawal::Keep => "Withdrew, and the ratings are kept",
        Withdrawal::Erase => "Withdrew, and the ratings are erased",
    };
    log(conn, actor, study, rater, detail.into()).await?;
    Ok(record)
}

/// Replaces the optional scopes, for all of the rater's ratings. The form that they agreed to stays the same.
pub async fn change_scopes(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    rater_id: ParticipantId,
    scopes: &[Scope],
    method: Method,
) -> Result<()> {
    let mut tx = db.begin().await?;
    let rater = participants::lock(&mut tx, rater_id).await?;
    let scopes = with_take_part(scopes);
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
        rater.id.0,
        rater.consent_id as _,
        &scopes as _,
        method.as_str()
    )
    .execute(&mut *tx)
    .await?;
    log(&mut tx, actor, study, &rater, format!("Changed the scopes to: {}", listed(&scopes))).await?;
    Ok(tx.commit().await?)
}

/// What an importer vouches for in place of a rater's own decision.
#[derive(Clone, Debug)]
pub struct Basis {
    text: String,
    scopes: Vec<Scope>,
}

impl Basis {
    /// Imported ratings always have `take_part`. Only an admin gives more.
    pub fn new(actor: &Actor, text: &str, scopes: &[Scope]) -> Result<Self> {
        if text.trim().is_empty() {
            invalid!(
                "Ratings need a consent basis. Say how their raters agreed to this use, such as “Published under CC BY”."
            );
        }
        let scopes = with_take_part(scopes);
        if scopes.len() > 1 && !actor.is_admin {
            invalid!(
                "Only an admin can give imported ratings more than `take_part`. Import them without scopes, or ask an admin."
            );
        }
        Ok(Self { text: text.trim().to_owned(), scopes })
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }
}

/// Records the basis as an imported rater's grant, and returns the record's id.
pub async fn grant_imported(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater_id: ParticipantId,
    basis: &Basis,
) -> Result<ConsentId> {
    study.check_retained()?;
    let granted = sqlx::query_scalar!(
        r#"with granted as (
             insert into consent (study_id, participant_id, decision, scopes, method, basis, recorded_by)
             values ($1, $2, 'grant', $3, $4, $5, $6) returning id)
           update participant set consent_id = (select id from granted) where id = $2 returning consent_id as "id!: ConsentId""#,
        study.id.0,
        rater_id.0,
        &basis.scopes as _,
        Method::Import.as_str(),
        basis.text,
        actor.name
    );
    Ok(granted.fetch_one(conn).await?)
}

/// The numbers of the exports that hold data which this participant no longer consents to, joined by commas.
pub async fn outdated_exports(db: impl PgExecutor<'_>, id: ParticipantId) -> Result<Option<String>> {
    let numbers = sqlx::query_scalar!(
        "select string_agg(export_id::text, ', ' order by export_id) from outdated_export where participant_id = $1",
        id.0
    );
    Ok(numbers.fetch_one(db).await?)
}

fn listed(scopes: &[Scope]) -> String {
    scopes.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(", ")
}

/// Logs a decision. Call it after the change, so that the event can name the exports that the change outdates.
async fn log(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    rater: &Participant,
    mut detail: String,
) -> Result<()> {
    if let Some(exports) = outdated_exports(&mut *conn, rater.id).await? {
        detail += &format!(". Exports that hold data no longer consented to: {exports}");
    }
    Event::new(Topic::Consent, detail).study(study.slug()).rater(&rater.pseudonym).record(conn, actor).await
}
