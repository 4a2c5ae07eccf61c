//! The codes that reasons have been given, and what they come to.

use serde::Deserialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::deciding_question;
use crate::base::error::Result;
use crate::db::ids::{CodeId, ItemId};
use crate::study::{Side, Study};

#[derive(Clone, Debug, Deserialize)]
pub struct Coding {
    /// The coder's number in the study. The codes that two settled on have none.
    pub coder: Option<i32>,
    pub codes: Vec<CodeId>,
    /// The newest code that was on offer.
    pub last_code: CodeId,
}

impl Coding {
    /// `None` for a code that was added later.
    pub fn applies(&self, code: CodeId) -> Option<bool> {
        (code <= self.last_code).then(|| self.codes.contains(&code))
    }
}

/// All codings of one reason.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Codings(pub Vec<Coding>);

impl Codings {
    /// What each coder who was offered the code said.
    pub fn by_coders(&self, code: CodeId) -> impl Iterator<Item = bool> + Clone {
        self.0.iter().filter(|coding| coding.coder.is_some()).filter_map(move |coding| coding.applies(code))
    }

    pub fn by(&self, coder: Option<i32>) -> Option<&Coding> {
        self.0.iter().find(|coding| coding.coder == coder)
    }

    /// How far the code applies: as was settled, or else the share of coders who gave it. `None` if nobody was asked.
    pub fn share(&self, code: CodeId) -> Option<f64> {
        let coders = self.by_coders(code);
        let share =
            (coders.clone().count() > 0).then(|| coders.clone().map(f64::from).sum::<f64>() / coders.count() as f64);
        self.by(None).and_then(|settled| settled.applies(code)).map(f64::from).or(share)
    }

    pub fn is_disputed(&self, code: CodeId) -> bool {
        self.share(code).is_some_and(|share| share.fract() > 0.0)
    }
}

/// A reason that has been coded, without its words.
#[derive(Deserialize)]
pub struct CodedReason {
    pub source_id: i64,
    pub item_id: ItemId,
    pub item: String,
    pub question: String,
    /// A pseudonym, or a judge's name.
    pub name: String,
    pub by_judge: bool,
    pub group: String,
    pub shown_first: Option<Side>,
    pub preferred: Option<Side>,
    pub codings: Codings,
}

/// In the order of the items. A release has only those that it may quote.
pub async fn all(conn: &mut PgConnection, study: &Study, for_release: bool) -> Result<Vec<CodedReason>> {
    let reasons = sqlx::query_scalar!(
        r#"select to_json(coded) as "coded!: Json<CodedReason>" from (
             select source_id, item_id, (select name from item where id = item_id) as item, question, name, source_id < 0 as by_judge,
                    group_name as "group", shown_first, nullif(answers #>> array[$3, 'preference', '0'], 'tie') as preferred, codings
             from (select source_id, question, json_agg(c order by coder) as codings from coding c where study_id = $1 group by 1, 2) c
             join reason using (source_id, question)
             where study_id = $1 and (quotable or not $2) order by item_id, name, shown_first, question) coded"#,
        study.id.0,
        for_release,
        deciding_question(study)
    );
    Ok(reasons.fetch_all(conn).await?.into_iter().map(|reason| reason.0).collect())
}
