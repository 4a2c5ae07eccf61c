//! The participants behind the names in a ratings file.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::base::prose::quoted;
use crate::base::token;
use crate::db::audit::Actor;
use crate::people::consent::decisions::{self, Basis};
use crate::study::Study;

#[derive(Clone)]
pub enum Rater {
    Known {
        id: i64,
        consent_id: i64,
        new: bool,
        other_scopes: bool,
        group: String,
    },
    /// Their rows are left out, so that importing the old file again cannot undo a withdrawal.
    Withdrawn,
    Refused(String),
}

/// Finds the participant with this imported name, or adds them to `group` with `basis` as their consent.
pub async fn resolve(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    name: &str,
    group: &str,
    basis: &Basis,
) -> Result<Rater> {
    let known = sqlx::query!(
        r#"select p.id, p.consent_id, p.withdrawal, p.group_name, c.scopes as "scopes?"
           from participant p left join consent c on c.id = p.consent_id
           where p.study_id = $1 and p.imported_name = $2 for no key update of p"#,
        study.id,
        name
    );
    if let Some(row) = known.fetch_optional(&mut *conn).await? {
        let other_scopes = row.scopes.as_deref() != Some(basis.scopes());
        return Ok(match row.consent_id.filter(|_| row.withdrawal.is_none()) {
            Some(consent_id) => {
                Rater::Known { id: row.id, consent_id, new: false, other_scopes, group: row.group_name }
            }
            None => Rater::Withdrawn,
        });
    }
    let added = sqlx::query_scalar!(
        "insert into participant (study_id, imported_name, pseudonym, group_name) select $1, $2, $3, $4
         where not exists (select from participant p join account a on a.id = p.account_id
                           where p.study_id = $1 and lower(a.name) = lower($2))
         returning id",
        study.id,
        name,
        token::pseudonym(),
        group
    );
    let Some(id) = added.fetch_optional(&mut *conn).await? else {
        return Ok(Rater::Refused(format!(
            "{} is an account enrolled in this study, and only its owner can rate as it. Use another name in the file.",
            quoted(name)
        )));
    };
    let consent_id = decisions::grant_imported(conn, actor, study, id, basis).await?;
    Ok(Rater::Known { id, consent_id, new: true, other_scopes: false, group: group.into() })
}
