//! The texts and the answers of the items on a page.

use std::collections::HashMap;

use sqlx::PgConnection;
use sqlx::types::Json;

use super::{GivenAnswer, PlacedItem, ShownItem, ShownReply};
use crate::base::error::Result;
use crate::db::ids::ItemId;
use crate::models;
use crate::report::selection::Selection;
use crate::study::{Answer, Answers, Continuation, Criterion, Question, Side, Study, Tags, Turn as Spoken};

pub async fn read(
    conn: &mut PgConnection,
    study: &Study,
    selection: &Selection,
    question: &Question,
    placed: Vec<PlacedItem>,
) -> Result<Vec<ShownItem>> {
    let ids: Vec<ItemId> = placed.iter().map(|item| item.id).collect();
    let texts = sqlx::query!(
        r#"select i.id as "id!: ItemId", i.name as "name!", d.name as "dialogue!", a.name as "name_a?", b.name as "name_b?",
                  d.tags as "tags!: Json<Tags>", d.turns as "turns!: Json<Vec<Spoken>>",
                  d.checklist as "checklist!: Json<Vec<Criterion>>", a.system as "system_a?", b.system as "system_b?",
                  continuation(a) as "text_a: Json<Continuation>", continuation(b) as "text_b: Json<Continuation>",
                  i.purged as "purged!"
           from item i join dialogue d on d.id = i.dialogue_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = any ($1)"#,
        &ids as _
    );
    let mut texts: HashMap<_, _> = texts.fetch_all(&mut *conn).await?.into_iter().map(|row| (row.id, row)).collect();
    let mut answers = read_answers(conn, study, selection, question, &ids).await?;
    let shown = placed.into_iter().filter_map(|PlacedItem { id, standing, ensemble }| {
        let row = texts.remove(&id)?;
        let reply = |(name, system, text): (Option<_>, Option<_>, Option<Json<_>>)| {
            Some(ShownReply { name: name?, system: system?, continuation: text?.0 })
        };
        let held = [(row.name_a, row.system_a, row.text_a), (row.name_b, row.system_b, row.text_b)];
        let replies: Vec<ShownReply> = held.into_iter().filter_map(reply).collect();
        let skips_item = |judge: &str| {
            let entry = study.definition.judges.get(judge);
            entry.is_some_and(|entry| replies.iter().any(|reply| entry.skips.contains(&reply.system)))
        };
        let mut responses = answers.remove(&id).unwrap_or_default();
        responses.retain(|response| !(response.is_judge && skips_item(&response.name)));
        responses.extend(ensemble);
        Some(ShownItem {
            dialogue: row.dialogue,
            name: row.name,
            standing,
            tags: row.tags.0,
            purged: row.purged,
            shortened: false,
            turns: row.turns.0,
            checklist: row.checklist.0,
            replies,
            responses,
        })
    });
    Ok(shown.collect())
}

/// Each item's answers to the question, by its row id: the raters' and then the judges'.
async fn read_answers(
    conn: &mut PgConnection,
    study: &Study,
    selection: &Selection,
    question: &Question,
    ids: &[ItemId],
) -> Result<HashMap<ItemId, Vec<GivenAnswer>>> {
    let query = sqlx::query!(
        r#"select item_id as "item_id!: ItemId", pseudonym as "name!", false as "is_judge!",
                  shown_first as "shown_first: Side", answers as "answers!: Json<Answers>", null as "raw?"
           from counted_rating
           where item_id = any ($1) and ($2::text is null or group_name = $2) and ($3::text is null or $3 = any (scopes))
           union all
           select item_id, judge, true, shown_first, answers, raw
           from verdict left join verdict_call on verdict_id = id where item_id = any ($1)
           order by 3, 2, 4"#,
        &ids as _,
        selection.group,
        selection.scope.map(|scope| scope.as_str())
    );
    let text_questions = study.definition.text_questions();
    let mut by_item = HashMap::<ItemId, Vec<GivenAnswer>>::new();
    for row in query.fetch_all(conn).await? {
        let answer = row.answers.get(&question.id).cloned();
        let written = text_questions.iter().filter_map(|id| row.answers.get(id));
        let reasoning = row.raw.as_deref().map(models::reasoning).filter(|reasoning| !reasoning.is_empty());
        let reasons: Vec<String> = written.filter_map(Answer::words).map(String::from).chain(reasoning).collect();
        if answer.is_some() || !reasons.is_empty() {
            let response =
                GivenAnswer { name: row.name, is_judge: row.is_judge, shown_first: row.shown_first, answer, reasons };
            by_item.entry(row.item_id).or_default().push(response);
        }
    }
    Ok(by_item)
}
