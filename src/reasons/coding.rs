//! Coding reasons. Each gets two coders, who work apart and then settle where they differ.

use sqlx::{PgConnection, PgPool};

use super::codebook::{self, Code};
use super::coded::{self, Codings};
use super::shown::{self, BlindReason};
use super::{Authors, ReasonKey};
use crate::base::error::{Result, invalid};
use crate::base::word_enum::word_enum;
use crate::db;
use crate::db::ids::{AccountId, CodeId};
use crate::study::{self, Study};

word_enum!(
    /// What a coder is doing with a reason.
    CodingStep { Code = "code", Correct = "correct", Settle = "settle" }
);

/// A reason as it is put to a coder.
pub struct CodingTask {
    pub key: ReasonKey,
    pub reason: BlindReason,
    pub codes: Vec<OfferedCode>,
}

pub struct OfferedCode {
    pub code: Code,
    pub ticked: bool,
    /// It was answered in an earlier pass, or both coders agree on it.
    pub fixed: bool,
}

/// How far the coding is.
pub struct CodingProgress {
    pub reasons: i64,
    /// By this coder, with the whole codebook.
    pub coded: i64,
    /// Those that this coder can still take.
    pub left: i64,
}

pub(super) async fn number_of(conn: &mut PgConnection, study: &Study, account: AccountId) -> Result<Option<i32>> {
    let number =
        sqlx::query_scalar!("select number from coder where study_id = $1 and account_id = $2", study.id.0, account.0);
    Ok(number.fetch_optional(conn).await?)
}

/// Takes away what another coder said of the codes that this one could still be asked about.
pub(super) fn hide_from(codings: &mut Codings, coder: Option<i32>) {
    let coders = codings.0.iter().filter(|coding| coding.coder.is_some());
    let own = coders.clone().find(|coding| coding.coder == coder);
    if own.is_none() && coders.clone().count() >= 2 {
        return;
    }
    let known = own.map_or(CodeId(0), |own| own.last_code);
    codings.0.iter_mut().for_each(|coding| coding.last_code = coding.last_code.min(known));
}

/// The coder's progress, and the reason that they get next. Every coder has the same random order, so that what is
/// coded is always a fair sample, and a second coder meets what the first has done.
async fn queue(
    conn: &mut PgConnection,
    study: &Study,
    coder: Option<i32>,
    authors: Authors,
) -> Result<(CodingProgress, Option<ReasonKey>)> {
    let row = sqlx::query!(
        r#"with own as materialized (
             select source_id, question, mine >= (select max(id) from code where study_id = $1) as coded,
                    mine is not null or coalesce(coders, 0) < 2 as open
             from reason left join (
               select source_id, question, count(coder) as coders, max(last_code) filter (where coder = $2) as mine
               from coding where study_id = $1 group by 1, 2) c using (source_id, question)
             where study_id = $1 and (source_id < 0) = $3)
           select reasons as "reasons!", coded as "coded!", "left" as "left!", source_id as "source_id?", question as "question?"
           from (select count(*) as reasons, count(*) filter (where coded) as coded,
                        count(*) filter (where open and coded is not true) as "left" from own) counts
           left join (select source_id, question from own where open and coded is not true
                      order by md5(source_id || question) limit 1) next on true"#,
        study.id.0,
        coder,
        authors == Authors::Judges
    );
    let row = row.fetch_one(conn).await?;
    let next = row.source_id.zip(row.question).map(|(source_id, question)| ReasonKey { source_id, question });
    Ok((CodingProgress { reasons: row.reasons, coded: row.coded, left: row.left }, next))
}

/// The reason that this coder coded last, which alone they may correct. Once another has coded it, they could have seen how.
async fn latest(conn: &mut PgConnection, study: &Study, coder: Option<i32>) -> Result<Option<ReasonKey>> {
    let latest = sqlx::query_as!(
        ReasonKey,
        r#"select source_id as "source_id!", question as "question!"
           from (select source_id, question from coding where study_id = $1 and coder = $2 order by at desc limit 1) own
           where not exists (select from coding where (source_id, question) = (own.source_id, own.question)
                               and coder is distinct from $2)"#,
        study.id.0,
        coder
    );
    Ok(latest.fetch_optional(conn).await?)
}

/// The reasons on which two coders differ and have not settled.
pub async fn disputes(conn: &mut PgConnection, study: &Study, codes: &[Code]) -> Result<Vec<ReasonKey>> {
    let reasons = coded::all(conn, study, false).await?.into_iter();
    let disputed = reasons.filter(|reason| codes.iter().any(|code| reason.codings.is_disputed(code.id)));
    Ok(disputed.map(|reason| ReasonKey { source_id: reason.source_id, question: reason.question }).collect())
}

pub struct CodingState {
    pub progress: CodingProgress,
    pub disputes: usize,
    pub has_codes: bool,
    /// `None` if nothing is left for this step.
    pub task: Option<CodingTask>,
}

pub async fn next(
    db: &PgPool,
    study: &Study,
    account: AccountId,
    step: CodingStep,
    authors: Authors,
) -> Result<CodingState> {
    let conn = &mut *db::snapshot(db).await?;
    let coder = number_of(conn, study, account).await?;
    let codes = codebook::all(&mut *conn, study).await?;
    let (progress, uncoded) = queue(conn, study, coder, authors).await?;
    let disputes = disputes(conn, study, &codes).await?;
    let key = match step {
        CodingStep::Code => uncoded,
        CodingStep::Correct => latest(conn, study, coder).await?,
        CodingStep::Settle => disputes.first().cloned(),
    };
    let reason = shown::read(conn, study, key.as_slice()).await?.pop().filter(|_| !codes.is_empty());
    let has_codes = !codes.is_empty();
    let task = reason.map(|reason| {
        let codings = &reason.codings;
        let offer = |code: Code| {
            let own = coder.and_then(|_| codings.by(coder)?.applies(code.id));
            let (ticked, fixed) = match step {
                CodingStep::Code => (own == Some(true), own.is_some()),
                CodingStep::Correct => (own == Some(true), false),
                CodingStep::Settle if codings.by_coders(code.id).count() < 2 => return None,
                CodingStep::Settle => (codings.share(code.id) == Some(1.0), !codings.is_disputed(code.id)),
            };
            Some(OfferedCode { code, ticked, fixed })
        };
        CodingTask { codes: codes.into_iter().filter_map(offer).collect(), key: reason.key, reason: reason.blind }
    });
    Ok(CodingState { progress, disputes: disputes.len(), has_codes, task })
}

/// What a coder's form says.
pub struct SentCodes {
    pub step: CodingStep,
    pub key: ReasonKey,
    pub codes: Vec<CodeId>,
    /// The newest code that the form offered.
    pub last_code: CodeId,
}

/// Stores the codes. Returns a notice, if they were not needed after all.
pub async fn store(db: &PgPool, study: &Study, account: AccountId, sent: SentCodes) -> Result<Option<&'static str>> {
    // The study's lock keeps out a third coder, a purge and a change of the codebook.
    let (mut tx, study) = study::begin(db, study).await?;
    let Some(reason) = shown::read(&mut tx, &study, std::slice::from_ref(&sent.key)).await?.pop() else {
        return Ok(Some(
            "That reason has been withdrawn, corrected or removed meanwhile, so its codes were not stored.",
        ));
    };
    let codebook = codebook::all(&mut *tx, &study).await?;
    let offered: Vec<CodeId> = codebook.iter().map(|code| code.id).filter(|id| *id <= sent.last_code).collect();
    let Some(&last_code) = offered.last() else {
        invalid!("The codes of that page are no longer in the codebook. Code the reason again.")
    };
    let coder = match sent.step {
        CodingStep::Settle => None,
        CodingStep::Code | CodingStep::Correct => Some(enrol(&mut tx, &study, account).await?),
    };
    let codings = &reason.codings;
    let before = codings.by(coder);
    let may_change =
        sent.step == CodingStep::Correct && latest(&mut tx, &study, coder).await?.as_ref() == Some(&sent.key);
    let earlier = |code: CodeId| before.and_then(|coding| coding.applies(code));
    if !may_change
        && offered.iter().any(|&code| earlier(code).is_some_and(|applies| applies != sent.codes.contains(&code)))
    {
        return Ok(Some("That reason had been given other codes meanwhile, and keeps those."));
    }
    let coders = codings.0.iter().filter(|coding| coding.coder.is_some()).count();
    match (coder, before) {
        (Some(_), None) if coders >= 2 => {
            return Ok(Some("Two others have coded that reason meanwhile, so yours were not needed."));
        }
        (None, _) if coders < 2 => invalid!("Only a reason that two have coded can be settled."),
        (_, Some(before)) if !may_change && before.last_code >= last_code => return Ok(None),
        _ => {}
    }
    let codes: Vec<CodeId> = offered.into_iter().filter(|code| sent.codes.contains(code)).collect();
    sqlx::query!(
        "insert into coding (study_id, rating_id, verdict_id, question, coder, codes, last_code)
         select $1, (select id from rating where id = $2 for key share), case when $2 < 0 then -$2 end, $3, $4, $5, $6
         where $2 < 0 or exists (select from rating where id = $2 for key share)
         on conflict on constraint one_coding_a_coder do update set codes = $5, last_code = $6, at = clock_timestamp()",
        study.id.0,
        sent.key.source_id,
        sent.key.question,
        coder,
        &codes as _,
        last_code.0
    )
    .execute(&mut *tx)
    .await?;
    tx.commit().await?;
    Ok(None)
}

/// The account's number as a coder, which it gets with its first coding.
async fn enrol(conn: &mut PgConnection, study: &Study, account: AccountId) -> Result<i32> {
    let number = sqlx::query_scalar!(
        "insert into coder (study_id, account_id, number) select $1, $2, coalesce(max(number), 0) + 1 from coder where study_id = $1
         on conflict (study_id, account_id) do update set number = coder.number returning number",
        study.id.0,
        account.0
    );
    Ok(number.fetch_one(conn).await?)
}
