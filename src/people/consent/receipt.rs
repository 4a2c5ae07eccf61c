//! A rater's record of what they decided, and of the texts that they decided on.

use chrono::{DateTime, Utc};
use sqlx::PgPool;
use uuid::Uuid;

use super::{Method, Scope};
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::people::participants::Participant;
use crate::study::Study;
use crate::study::consent_forms::{self, Form};

word_enum!(Decision {
    Grant = "grant",
    Decline = "decline",
    WithdrawKeep = "withdraw_keep",
    WithdrawErase = "withdraw_erase",
});

pub struct Receipt {
    pub private_link: Uuid,
    /// Newest first.
    pub records: Vec<DecisionRecord>,
    /// The versions that the records name.
    pub forms: Vec<Form>,
}

pub struct DecisionRecord {
    pub decision: Decision,
    pub at: DateTime<Utc>,
    pub form_version: Option<i32>,
    pub scopes: Vec<Scope>,
    pub adult: Option<bool>,
    pub method: Method,
}

pub async fn of(db: &PgPool, study: &Study, rater: &Participant) -> Result<Receipt> {
    let records = sqlx::query_as!(
        DecisionRecord,
        r#"select decision as "decision: Decision", at, form_version, scopes as "scopes: Vec<Scope>", adult, method as "method: Method"
           from consent where participant_id = $1 order by id desc"#,
        rater.id.0
    );
    let records = records.fetch_all(db).await?;
    let mut forms = consent_forms::all(db, study).await?;
    forms.retain(|form| records.iter().any(|record| record.form_version == Some(form.version)));
    let link = sqlx::query_scalar!("select private_link from participant where id = $1", rater.id.0);
    Ok(Receipt { private_link: link.fetch_one(db).await?, records, forms })
}

/// Where each rater's consent stands, by pseudonym.
pub struct ConsentStanding {
    pub pseudonym: String,
    pub decision: Decision,
    pub at: DateTime<Utc>,
    pub method: Method,
    pub form_version: Option<i32>,
    pub scopes: Vec<String>,
}

pub async fn standings(db: &PgPool, study: &Study) -> Result<Vec<ConsentStanding>> {
    let standings = sqlx::query_as!(
        ConsentStanding,
        r#"select distinct on (p.pseudonym) p.pseudonym, last.decision as "decision: Decision", last.at,
                  last.method as "method: Method", last.form_version, coalesce(c.scopes, '{}') as "scopes!"
           from participant p join consent last on last.participant_id = p.id left join consent c on c.id = p.consent_id
           where p.study_id = $1 order by p.pseudonym, last.id desc"#,
        study.id.0
    );
    Ok(standings.fetch_all(db).await?)
}
