//! The rows of the bundle's tables. What a purpose may not see is left out here, and nowhere else.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use regex::Regex;
use serde_json::{Value, json};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::Purpose;
use crate::base::error::{Error, Result};
use crate::db::column;
use crate::db::ids::ParticipantId;
use crate::people::consent::Scope;
use crate::study::{Answers, Study};

/// Takes each row of a table in turn, as an object with a key for each column.
pub type Emit<'a> = &'a mut dyn FnMut(&Value) -> Result<()>;

/// A rater in the bundle, with the scopes that it relies on.
pub struct Included {
    pub id: ParticipantId,
    pub scopes: Vec<String>,
}

/// The two tables of ratings: those that the report counts, and all the others.
#[derive(Clone, Copy, PartialEq)]
pub enum WhichRatings {
    Counted,
    LeftOut,
}

/// Whether the answers to text questions go into the bundle.
#[derive(Clone, Copy, PartialEq)]
enum WrittenAnswers {
    Shared,
    Withheld,
}

/// A time, as exactly as this purpose may know it.
pub fn time_for(purpose: Purpose, at: DateTime<Utc>) -> String {
    let format = match purpose {
        Purpose::Analysis => "%Y-%m-%dT%H:%M:%SZ",
        Purpose::Release => "%Y-%m-%d",
    };
    at.format(format).to_string()
}

fn unless_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}

/// Emits `row` once for each answer, in the order of the questions.
fn emit_answers(
    study: &Study,
    mut row: Value,
    answers: &Answers,
    written: WrittenAnswers,
    emit: Emit<'_>,
) -> Result<()> {
    for question in &study.definition.questions {
        if question.is_text() && written == WrittenAnswers::Withheld {
            continue;
        }
        let Some(answer) = answers.get(&question.id) else { continue };
        row["question"] = json!(question.id);
        row["answer"] = answer.json_cell();
        row["strength"] = json!(answer.strength());
        emit(&row)?;
    }
    Ok(())
}

pub async fn raters(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<Vec<Included>> {
    let raters = sqlx::query!(
        r#"select participant_id as "id!: ParticipantId", bool_or(words and answers ?| $4) as "quoted!"
           from exportable_rating($1, $2, $3) where answers - $4::text[] <> '{}' or (words and answers <> '{}')
           group by participant_id"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable,
        &study.definition.text_questions()
    );
    let mut included = Vec::new();
    for rater in raters.fetch_all(conn).await? {
        let mut scopes = vec![purpose.scope().to_string()];
        if rater.quoted && purpose == Purpose::Release {
            scopes.push(Scope::Quote.to_string());
        }
        included.push(Included { id: rater.id, scopes });
    }
    Ok(included)
}

/// Emits one table of ratings. They are ordered by item, which tells nothing of when they were made.
pub async fn ratings(
    conn: &mut PgConnection,
    study: &Study,
    purpose: Purpose,
    which: WhichRatings,
    emit: Emit<'_>,
) -> Result<()> {
    let counted = which == WhichRatings::Counted;
    let notes = match (which, purpose) {
        (WhichRatings::LeftOut, Purpose::Analysis) => exclusion_notes(conn, study).await?,
        _ => HashMap::new(),
    };
    let mut rows = sqlx::query!(
        r#"select i.name as item, p.pseudonym, p.group_name, d.name as dialogue, a.system as "system_a?", b.system as "system_b?",
                  r.shown_first, r.answers as "answers!: Json<Answers>", r.words as "words!", r.seconds, r.version,
                  r.instructions_version, r.created_at as "created_at!", r.left_out, c.form_version,
                  r.participant_id as "participant_id!: ParticipantId"
           from exportable_rating($1, $2, $3) r
           join participant p on p.id = r.participant_id join consent c on c.id = r.consent_id
           join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where (r.left_out is null) = $4 order by i.id, p.pseudonym, r.version"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable,
        counted
    )
    .fetch(conn);
    while let Some(rating) = rows.try_next().await? {
        let is_excluded = rating.left_out.as_deref() == Some("excluded");
        let note = if is_excluded { notes.get(&rating.participant_id) } else { None };
        let row = json!({
            "item": rating.item,
            "rater": rating.pseudonym,
            "shown_first": rating.shown_first,
            "dialogue": rating.dialogue,
            "system_a": rating.system_a,
            "system_b": rating.system_b,
            "group": unless_empty(rating.group_name),
            "seconds": rating.seconds.map(|seconds| (seconds * 10.0).round() / 10.0),
            "consent_version": rating.form_version,
            "instructions_version": rating.instructions_version,
            "rated_at": time_for(purpose, rating.created_at),
            "version": rating.version,
            "reason": rating.left_out,
            "note": note,
        });
        let written = if rating.words { WrittenAnswers::Shared } else { WrittenAnswers::Withheld };
        emit_answers(study, row, &rating.answers, written, emit)?;
    }
    Ok(())
}

/// Why each excluded rater was, without any name that the coordinator let slip into the reason.
async fn exclusion_notes(conn: &mut PgConnection, study: &Study) -> Result<HashMap<ParticipantId, String>> {
    let notes = sqlx::query!(
        r#"with names as (
             select name from account union select coalesce(imported_name, prolific_id) from participant where study_id = $1)
           select id as "id: ParticipantId", exclusion as "note!",
                  array(select name from names where strpos(lower(exclusion), lower(name)) > 0 order by length(name) desc) as "names!"
           from participant where study_id = $1 and exclusion is not null"#,
        study.id.0
    );
    let mut scrubbed = HashMap::new();
    for row in notes.fetch_all(conn).await? {
        scrubbed.insert(row.id, without_names(row.note, &row.names)?);
    }
    Ok(scrubbed)
}

/// Puts `[name]` in place of each of these names, where it stands as a word of its own.
fn without_names(mut note: String, names: &[String]) -> Result<String> {
    for name in names {
        let pattern = format!(r"(?i)\b{{start-half}}{}\b{{end-half}}", regex::escape(name));
        let pattern = Regex::new(&pattern).map_err(Error::internal)?;
        note = pattern.replace_all(&note, "[name]").into_owned();
    }
    Ok(note)
}

pub async fn verdicts(conn: &mut PgConnection, study: &Study, purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let mut rows = sqlx::query!(
        r#"select i.name as item, v.judge, v.shown_first, v.answers as "answers: Json<Answers>", d.name as dialogue,
                  a.system as "system_a?", b.system as "system_b?", d.shareable,
                  i.retired_at is not null or i.id in (select id from unreleased_item) as "withheld!"
           from verdict v join item i on i.id = v.item_id join dialogue d on d.id = i.dialogue_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where v.study_id = $1 order by v.item_id, v.judge, v.shown_first"#,
        study.id.0
    )
    .fetch(conn);
    while let Some(verdict) = rows.try_next().await? {
        let shareable = verdict.shareable.unwrap_or(study.definition.shareable) && !verdict.withheld;
        let written =
            if purpose == Purpose::Analysis || shareable { WrittenAnswers::Shared } else { WrittenAnswers::Withheld };
        let row = json!({
            "item": verdict.item,
            "judge": verdict.judge,
            "shown_first": verdict.shown_first,
            "dialogue": verdict.dialogue,
            "system_a": verdict.system_a,
            "system_b": verdict.system_b,
        });
        emit_answers(study, row, &verdict.answers, written, emit)?;
    }
    Ok(())
}

pub async fn consents(conn: &mut PgConnection, raters: &[Included], purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let rows = sqlx::query!(
        r#"select p.pseudonym, p.group_name, p.withdrawal is not null as "withdrawn!", c.form_version, c.form_sha256,
                  c.scopes, c.at, c.adult, c.method, c.basis
           from participant p join consent c on c.id = p.consent_id where p.id = any($1) order by p.pseudonym"#,
        column(raters, |rater| rater.id) as _
    );
    for consent in rows.fetch_all(conn).await? {
        emit(&json!({
            "rater": consent.pseudonym,
            "form_version": consent.form_version,
            "scopes": consent.scopes.join(";"),
            "consented_at": time_for(purpose, consent.at),
            "form_sha256": consent.form_sha256,
            "adult": consent.adult,
            "method": consent.method,
            "basis": consent.basis,
            "group": unless_empty(consent.group_name),
            "withdrawn": consent.withdrawn,
        }))?;
    }
    Ok(())
}
