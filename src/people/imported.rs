//! The participants behind the names in a ratings file.

use sqlx::PgConnection;

use super::consent::Scope;
use super::consent::decisions::{self, Basis};
use crate::base::error::Result;
use crate::base::prose::quoted;
use crate::base::token;
use crate::db::audit::Actor;
use crate::db::ids::{ConsentId, ParticipantId};
use crate::study::Study;

/// Whom a name in a ratings file stands for.
#[derive(Clone)]
pub enum ImportedRater {
    Known {
        id: ParticipantId,
        consent_id: ConsentId,
        new: bool,
        other_scopes: bool,
        group: String,
    },
    /// Someone who has withdrawn. Their rows are left out, so that importing the old file again cannot undo a withdrawal.
    Withdrawn,
    Refused(String),
}

/// Keeps the participant with this imported name, if there is one, from withdrawing until the transaction ends.
pub async fn lock(conn: &mut PgConnection, study: &Study, name: &str) -> Result<()> {
    sqlx::query!(
        "select from participant where study_id = $1 and imported_name = $2 for no key update",
        study.id.0,
        name
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Finds the participant with this imported name, or adds them to `group` with `basis` as their consent.
pub async fn resolve(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    name: &str,
    group: &str,
    basis: &Basis,
) -> Result<ImportedRater> {
    let known = sqlx::query!(
        r#"select p.id as "id: ParticipantId", p.consent_id as "consent_id: ConsentId", p.withdrawal, p.group_name,
                  c.scopes as "scopes?: Vec<Scope>"
           from participant p left join consent c on c.id = p.consent_id
           where p.study_id = $1 and p.imported_name = $2"#,
        study.id.0,
        name
    );
    if let Some(row) = known.fetch_optional(&mut *conn).await? {
        let other_scopes = row.scopes.as_deref() != Some(basis.scopes());
        return Ok(match row.consent_id.filter(|_| row.withdrawal.is_none()) {
            Some(consent_id) => {
                ImportedRater::Known { id: row.id, consent_id, new: false, other_scopes, group: row.group_name }
            }
            None => ImportedRater::Withdrawn,
        });
    }
    let added = sqlx::query_scalar!(
        r#"insert into participant (study_id, imported_name, pseudonym, group_name) select $1, $2, $3, $4
         where not exists (select from participant p join account a on a.id = p.account_id
                           where p.study_id = $1 and lower(a.name) = lower($2))
         returning id as "id: ParticipantId""#,
        study.id.0,
        name,
        token::pseudonym(),
        group
    );
    let Some(id) = added.fetch_optional(&mut *conn).await? else {
        return Ok(ImportedRater::Refused(format!(
            "{} is an account enrolled in this study, and only its owner can rate as it. Use another name in the file.",
            quoted(name)
        )));
    };
    let consent_id = decisions::grant_imported(conn, actor, study, id, basis).await?;
    Ok(ImportedRater::Known { id, consent_id, new: true, other_scopes: false, group: group.into() })
}

/// Deletes those of these imported raters who have no rating left. One who has decided anything, or whose data has
/// left, stays: importing the file again must not reset that.
pub async fn forget_unused(conn: &mut PgConnection, ids: &[ParticipantId]) -> Result<()> {
    sqlx::query!(
        "delete from participant p
         where id = any($1) and withdrawal is null and exclusion is null
           and not exists (select from rating where participant_id = p.id)
           and not exists (select from consent where participant_id = p.id and method <> 'import')
           and not exists (select from export_participant where participant_id = p.id)",
        ids as _
    )
    .execute(conn)
    .await?;
    Ok(())
}
