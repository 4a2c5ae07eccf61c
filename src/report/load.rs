//! The rows that a report is made from. They hold no dialogue, reply or written answer.

use sqlx::PgConnection;
use sqlx::types::Json;

use crate::consent::Scope;
use crate::corpus::{Criterion, Tags};
use crate::error::Result;
use crate::studies::{Definition, Side, Study};

pub struct Rows {
    pub definition: Definition,
    pub dialogues: Vec<Dialogue>,
    pub items: Vec<ItemRow>,
    pub ratings: Vec<RatingRow>,
    pub verdicts: Vec<VerdictRow>,
    pub skips: Vec<SkipRow>,
    pub opt_outs: Vec<(String, i64)>,
}

pub struct Dialogue {
    pub id: i64,
    pub name: String,
    pub tags: Json<Tags>,
    pub checklist: Json<Vec<Criterion>>,
}

pub struct ItemRow {
    pub id: i64,
    pub name: String,
    pub dialogue_id: i64,
    pub system_a: String,
    /// `None` if the text was purged, or withheld from the bundle that it came from.
    pub chars_a: Option<i32>,
    pub system_b: Option<String>,
    pub chars_b: Option<i32>,
    pub judges_only: bool,
    pub retired: bool,
}

/// Answers stay text here, so that they are parsed off the async threads.
pub struct RatingRow {
    pub item_id: i64,
    pub pseudonym: String,
    pub group_name: String,
    pub shown_first: Option<Side>,
    pub answers: String,
    pub excluded: bool,
    pub imported: bool,
}

pub struct VerdictRow {
    pub item_id: i64,
    pub judge: String,
    pub shown_first: Option<Side>,
    pub answers: String,
}

pub struct SkipRow {
    pub item_id: i64,
    pub group_name: String,
}

pub async fn rows(conn: &mut PgConnection, study: &Study, scope: Option<Scope>) -> Result<Rows> {
    let (texts, scope) = (study.definition.text_questions(), scope.unwrap_or(Scope::TakePart).as_str());
    let dialogues = sqlx::query_as!(
        Dialogue,
        r#"select id, name, tags as "tags: Json<Tags>", checklist as "checklist: Json<Vec<Criterion>>"
           from dialogue d where study_id = $1 and exists (select from item where dialogue_id = d.id and role = 'study')"#,
        study.id
    );
    let items = sqlx::query_as!(
        ItemRow,
        r#"select i.id, i.name, i.dialogue_id, a.system as system_a, b.system as "system_b?",
                  case when not a.purged then a.chars end as chars_a, case when not b.purged then b.chars end as chars_b,
                  i.judges_only, i.retired_at is not null as "retired!"
           from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 and i.role = 'study'"#,
        study.id
    );
    let ratings = sqlx::query_as!(
        RatingRow,
        r#"select item_id as "item_id!", pseudonym as "pseudonym!", group_name as "group_name!",
                  shown_first as "shown_first: Side", (answers - $2::text[])::text as "answers!",
                  left_out is not null as "excluded!", assignment_id is null as "imported!"
           from consented_rating
           where study_id = $1 and $3 = any (scopes) and (left_out is null or left_out = 'excluded')"#,
        study.id,
        &texts,
        scope
    );
    let verdicts = sqlx::query_as!(
        VerdictRow,
        r#"select item_id, judge, shown_first as "shown_first: Side", (answers - $2::text[])::text as "answers!"
           from verdict where study_id = $1"#,
        study.id,
        &texts
    );
    let skips = sqlx::query_as!(
        SkipRow,
        "select a.item_id, p.group_name
         from participant p join consent c on c.id = p.consent_id join assignment a on a.participant_id = p.id
         where p.study_id = $1 and a.state = 'skipped' and $2 = any (c.scopes)",
        study.id,
        scope
    );
    Ok(Rows {
        definition: study.definition.0.clone(),
        dialogues: dialogues.fetch_all(&mut *conn).await?,
        items: items.fetch_all(&mut *conn).await?,
        ratings: ratings.fetch_all(&mut *conn).await?,
        verdicts: verdicts.fetch_all(&mut *conn).await?,
        opt_outs: crate::rating::topics::counts(&mut *conn, study, scope).await?,
        skips: skips.fetch_all(conn).await?,
    })
}
