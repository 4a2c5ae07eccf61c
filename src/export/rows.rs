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
use crate::study::{Answers, Study};

pub type Emit<'a> = &'a mut dyn FnMut(&Value) -> Result<()>;

/// A rater in the bundle, with the scopes that it relies on.
pub struct Included {
    pub id: i64,
    pub scopes: Vec<String>,
}

fn time(at: DateTime<Utc>, purpose: Purpose) -> String {
    at.format(if purpose == Purpose::Release { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%SZ" }).to_string()
}

/// Emits `row` once for each answer, in the order of the questions.
fn emit_answers(study: &Study, mut row: Value, answers: &Answers, with_words: bool, emit: Emit<'_>) -> Result<()> {
    for question in study.definition.questions.iter().filter(|question| with_words || !question.is_text()) {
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
        r#"select participant_id as "id!", bool_or(words and answers ?| $4) as "quoted!"
           from exportable_rating($1, $2, $3) where answers - $4::text[] <> '{}' or (words and answers <> '{}')
           group by participant_id"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable,
        &study.definition.text_questions()
    );
    let included = |id: i64, quoted: bool| {
        let quote = (quoted && purpose == Purpose::Release).then_some(crate::people::consent::Scope::Quote);
        Included { id, scopes: [purpose.scope()].into_iter().chain(quote).map(|scope| scope.to_string()).collect() }
    };
    Ok(raters.fetch_all(conn).await?.into_iter().map(|row| included(row.id, row.quoted)).collect())
}

/// The counted ratings, or all the others. They are ordered by item, which tells nothing of when they were made.
pub async fn ratings(
    conn: &mut PgConnection,
    study: &Study,
    purpose: Purpose,
    counted: bool,
    emit: Emit<'_>,
) -> Result<()> {
    let notes =
        if counted || purpose == Purpose::Release { HashMap::new() } else { exclusion_notes(conn, study).await? };
    let mut rows = sqlx::query!(
        r#"select i.name as item, p.pseudonym, p.group_name, d.name as dialogue, a.system as system_a, b.system as "system_b?",
                  r.shown_first, r.answers as "answers!: Json<Answers>", r.words as "words!", r.seconds, r.version,
                  r.instructions_version, r.created_at as "created_at!", r.left_out, c.form_version,
                  r.participant_id as "participant_id!"
           from exportable_rating($1, $2, $3) r
           join participant p on p.id = r.participant_id join consent c on c.id = r.consent_id
           join item i on i.id = r.item_id join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where (r.left_out is null) = $4 order by i.id, p.pseudonym, r.version"#,
        study.id.0,
        purpose == Purpose::Release,
        study.definition.shareable,
        counted
    )
    .fetch(conn);
    while let Some(r) = rows.try_next().await? {
        let row = json!({
            "item": r.item, "rater": r.pseudonym, "shown_first": r.shown_first, "dialogue": r.dialogue,
            "system_a": r.system_a, "system_b": r.system_b, "group": Some(r.group_name).filter(|group| !group.is_empty()),
            "seconds": r.seconds.map(|seconds| (seconds * 10.0).round() / 10.0), "consent_version": r.form_version,
            "instructions_version": r.instructions_version, "rated_at": time(r.created_at, purpose),
            "version": r.version, "reason": r.left_out, "note": notes.get(&r.participant_id).filter(|_| r.left_out.as_deref() == Some("excluded")),
        });
        emit_answers(study, row, &r.answers, r.words, emit)?;
    }
    Ok(())
}

/// Why each excluded rater was, without any name that the coordinator let slip into the reason.
async fn exclusion_notes(conn: &mut PgConnection, study: &Study) -> Result<HashMap<i64, String>> {
    let notes = sqlx::query!(
        r#"with names as (
             select name from account union select coalesce(imported_name, prolific_id) from participant where study_id = $1)
           select id, exclusion as "note!",
                  array(select name from names where strpos(lower(exclusion), lower(name)) > 0 order by length(name) desc) as "names!"
           from participant where study_id = $1 and exclusion is not null"#,
        study.id.0
    );
    let mut scrubbed = HashMap::new();
    for row in notes.fetch_all(conn).await? {
        let mut note = row.note;
        for name in row.names {
            let pattern = Regex::new(&format!(r"(?i)\b{{start-half}}{}\b{{end-half}}", regex::escape(&name)))
                .map_err(Error::internal)?;
            note = pattern.replace_all(&note, "[name]").into_owned();
        }
        scrubbed.insert(row.id, note);
    }
    Ok(scrubbed)
}

pub async fn verdicts(conn: &mut PgConnection, study: &Study, purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let mut rows = sqlx::query!(
        r#"select i.name as item, v.judge, v.shown_first, v.answers as "answers: Json<Answers>", d.name as dialogue,
                  a.system as system_a, b.system as "system_b?", d.shareable
           from verdict v join item i on i.id = v.item_id join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where v.study_id = $1 order by v.item_id, v.judge, v.shown_first"#,
        study.id.0
    )
    .fetch(conn);
    while let Some(v) = rows.try_next().await? {
        let with_words = purpose == Purpose::Analysis || v.shareable.unwrap_or(study.definition.shareable);
        let row = json!({
            "item": v.item, "judge": v.judge, "shown_first": v.shown_first, "dialogue": v.dialogue,
            "system_a": v.system_a, "system_b": v.system_b,
        });
        emit_answers(study, row, &v.answers, with_words, emit)?;
    }
    Ok(())
}

pub async fn consents(conn: &mut PgConnection, raters: &[Included], purpose: Purpose, emit: Emit<'_>) -> Result<()> {
    let rows = sqlx::query!(
        r#"select p.pseudonym, p.group_name, p.withdrawal is not null as "withdrawn!", c.form_version, c.form_sha256,
                  c.scopes, c.at, c.adult, c.method, c.basis
           from participant p join consent c on c.id = p.consent_id where p.id = any($1) order by p.pseudonym"#,
        &raters.iter().map(|rater| rater.id).collect::<Vec<_>>()
    );
    for c in rows.fetch_all(conn).await? {
        emit(&json!({
            "rater": c.pseudonym, "form_version": c.form_version, "scopes": c.scopes.join(";"),
            "consented_at": time(c.at, purpose), "form_sha256": c.form_sha256, "adult": c.adult, "method": c.method,
            "basis": c.basis, "group": Some(c.group_name).filter(|group| !group.is_empty()), "withdrawn": c.withdrawn,
        }))?;
    }
    Ok(())
}
