//! The coordinators of a study.

use sqlx::PgPool;

use super::Study;
use crate::accounts;
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};

pub async fn of(db: &PgPool, study: &Study) -> Result<Vec<String>> {
    let names = sqlx::query_scalar!(
        "select name from study_coordinator join account on id = account_id where study_id = $1 order by lower(name)",
        study.id.0
    );
    Ok(names.fetch_all(db).await?)
}

/// The study, if the actor may run it. Others cannot tell that it exists.
pub async fn study_of(db: &PgPool, actor: &Actor, slug: &str) -> Result<Study> {
    let study = super::find(db, slug).await?;
    let runs_it = sqlx::query_scalar!(
        r#"select exists (select from study_coordinator where study_id = $1 and account_id = $2) as "runs!""#,
        study.id.0,
        actor.account_id as _
    );
    if actor.is_admin || runs_it.fetch_one(db).await? { Ok(study) } else { Err(super::not_found(slug)) }
}

pub async fn add(db: &PgPool, actor: &Actor, study: &Study, name: &str) -> Result<()> {
    let (mut tx, _) = super::begin(db, study).await?;
    let account = accounts::find(&mut *tx, name).await?;
    if !account.runs_studies() {
        invalid!("{} is a rater. Have an admin make them a coordinator first.", quoted(name));
    }
    let rating = sqlx::query_scalar!(
        "select s.slug from participant p join study s on s.id = p.study_id
         where p.account_id = $2 and not p.removed and s.state <> 'closed' and s.lineage = (select lineage from study where id = $1)",
        study.id.0,
        account.id.0
    );
    if let Some(slug) = rating.fetch_optional(&mut *tx).await? {
        invalid!("{} rates in `{slug}`, and would see its systems. Remove them as a rater first.", quoted(name));
    }
    let added =
        sqlx::query!("insert into study_coordinator values ($1, $2) on conflict do nothing", study.id.0, account.id.0);
    if added.execute(&mut *tx).await?.rows_affected() > 0 {
        Event::new(Topic::Study, format!("Added the coordinator {}", account.name))
            .study(study.slug())
            .record(&mut tx, actor)
            .await?;
    }
    Ok(tx.commit().await?)
}

/// Takes a coordinator off the study. They still cannot rate in the study, as they have seen its systems.
pub async fn remove(db: &PgPool, actor: &Actor, study: &Study, name: &str) -> Result<()> {
    let mut tx = db.begin().await?;
    let account = accounts::find(&mut *tx, name).await?;
    if actor.account_id == Some(account.id) && !actor.is_admin {
        invalid!("You cannot remove yourself. Ask another coordinator or an admin to.");
    }
    let removed =
        sqlx::query!("delete from study_coordinator where study_id = $1 and account_id = $2", study.id.0, account.id.0);
    if removed.execute(&mut *tx).await?.rows_affected() > 0 {
        Event::new(Topic::Study, format!("Removed the coordinator {}", account.name))
            .study(study.slug())
            .record(&mut tx, actor)
            .await?;
    }
    Ok(tx.commit().await?)
}
