//! What a row says about its dialogue besides the texts, and about its item.

use serde::Deserialize;
use serde_json::Value;

use super::guess::PREFERRED_PAIR;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::{Cell, column_key};
use super::{Context, json};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::count;
use crate::import::records::{DialogueRecord, Expected, PairRecord, ReplyRecord};
use crate::study::{Criterion, ItemRole, ItemShape, Side};

/// HeartBench's "other" dimension, which has no score.
const VETO: &str = "其他";

/// Adds the dialogue's source, licence, original, tags, checklist, and script or persona.
pub fn add(row: MappedRow<'_>, record: &mut DialogueRecord, warnings: &mut Problems) -> Result<(), Problem> {
    record.source = filled(row, &ColumnRole::Source)?;
    record.licence = filled(row, &ColumnRole::Licence)?;
    record.variant_of = filled(row, &ColumnRole::VariantOf)?.or(record.variant_of.take());
    record.persona = filled(row, &ColumnRole::Persona)?;
    for column in script_columns(row) {
        record.script.extend(script(row, column, warnings)?);
    }
    for (n, role) in row.layout.each() {
        let column = &row.layout.columns[n];
        match role {
            ColumnRole::Tag if !row.text(n)?.trim().is_empty() => {
                let tag = if column.parent.is_some() { column.leaf() } else { &column.key };
                record.tags.insert(tag.to_owned(), row.text(n)?.trim().to_owned());
            }
            ColumnRole::Checklist if !row.text(n)?.trim().is_empty() => record.checklist = checklist(row, n)?,
            _ => {}
        }
    }
    Ok(())
}

/// The row's filled columns of the script, by the numbers that end their names.
fn script_columns(row: MappedRow<'_>) -> Vec<usize> {
    let is_filled =
        |(n, role): &(usize, &ColumnRole)| **role == ColumnRole::Script && !row.cell(*n).text().trim().is_empty();
    let mut columns: Vec<usize> = row.layout.each().filter(is_filled).map(|(n, _)| n).collect();
    let number = |key: &str| key.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
    columns.sort_by_key(|&n| number(&row.layout.columns[n].key));
    columns
}

/// The seeker's later messages in a cell, which is a list of them or just one.
fn script(row: MappedRow<'_>, column: usize, warnings: &mut Problems) -> Result<Vec<String>, Problem> {
    let cell = row.cell(column);
    if matches!(cell, Cell::Nested(_)) {
        return cell
            .texts()
            .ok_or_else(|| row.problem(column, "A script is a list of texts. Write each message in double quotes."));
    }
    if cell.text().trim().contains('\n') {
        let why =
            "These lines are read as one message. For several, give each a column, such as `script_1` and `script_2`.";
        warnings.warn(row.problem(column, why));
    }
    Ok(vec![row.prose(column)?.to_owned()])
}

fn filled(row: MappedRow<'_>, role: &ColumnRole) -> Result<Option<String>, Problem> {
    Ok(Some(row.word(role)?.to_owned()).filter(|text| !text.is_empty()))
}

/// Whether the row's two replies are a pair by their columns, whatever the study's rule.
pub fn is_a_pair(row: MappedRow<'_>) -> bool {
    let has = |system: &&str| row.layout.has(&ColumnRole::ReplyBy((*system).into()));
    row.layout.has(&ColumnRole::ReplyA) || PREFERRED_PAIR.iter().all(has)
}

/// The item that the row states, by an id, a role, or columns for two sides. Without one, the study makes the items.
pub fn stated_item(
    row: MappedRow<'_>,
    replies: &[ReplyRecord],
    context: &Context,
    warnings: &mut Problems,
) -> Result<Option<PairRecord>, Problem> {
    let id = row.name(&ColumnRole::Item)?.map(String::from);
    let check = check_role(row)?;
    let is_stated = id.is_some() || check.is_some();
    let name = |reply: &ReplyRecord| Some(reply.name().to_owned());
    let (a, b) = match (context.shape, replies, check) {
        (ItemShape::Pair, [a, b], _) if is_stated || is_a_pair(row) => (name(a), name(b)),
        (ItemShape::Dialogue, ..) if is_stated => (None, None),
        (ItemShape::Single, [only], _) if is_stated => (name(only), None),
        (shape, _, Some((column, role))) => {
            let why = format!(
                "A row with the role `{role}` is one item, so it needs exactly {}, and has {}. Put such rows in a file \
                 of their own, or give the role on the dialogue's page.",
                count(shape.reply_count(), "reply"),
                replies.len()
            );
            return Err(row.problem(column, why));
        }
        (_, _, None) => return Ok(None),
    };
    let item = PairRecord { id, a, b, ..PairRecord::default() };
    let Some((column, role)) = check else { return Ok(Some(item)) };
    let expected = Some(expected(row, replies, context)?).filter(|expected| !expected.is_empty());
    if expected.is_none() && role != ItemRole::Practice {
        warnings.warn(row.problem(column, "The item has no `expected` answer, so it will not be served."));
    }
    Ok(Some(PairRecord { role: Some(role), expected, feedback: filled(row, &ColumnRole::Feedback)?, ..item }))
}

/// The row's role with its column, unless it is an ordinary item.
fn check_role(row: MappedRow<'_>) -> Result<Option<(usize, ItemRole)>, Problem> {
    let Some((column, word)) = row.layout.find(&ColumnRole::ItemRole).zip(filled(row, &ColumnRole::ItemRole)?) else {
        return Ok(None);
    };
    let role: ItemRole = word.parse().map_err(|why| row.problem(column, why))?;
    Ok((role != ItemRole::Study).then_some((column, role)))
}

/// The expected answers. One that names no question is to the first, and a preference may name the system that wins.
fn expected(row: MappedRow<'_>, replies: &[ReplyRecord], context: &Context) -> Result<Expected, Problem> {
    let first_question = context.questions.iter().find(|id| !context.text_questions.contains(id));
    let mut expected = Expected::new();
    for (n, role) in row.layout.each() {
        let question = match role {
            ColumnRole::Expected if row.cell(n).is_object() => {
                let value = json::parse(row.place(), row.field(n), row.text(n)?)?;
                expected.extend(json::shaped::<Expected>(row.place(), row.field(n), value)?);
                continue;
            }
            ColumnRole::Expected => first_question,
            ColumnRole::ExpectedOf(question) => Some(question),
            _ => None,
        };
        let Some(question) = question else { continue };
        let answer = row.text(n)?.trim();
        expected.extend((!answer.is_empty()).then(|| (question.clone(), answer.into())));
    }
    for answer in expected.values_mut().filter(|_| context.shape == ItemShape::Pair) {
        let Some(word) = answer.as_str().filter(|word| word.parse::<Side>().is_err()).map(column_key) else { continue };
        let mut named = replies.iter().zip(Side::ALL).filter(|(reply, _)| column_key(&reply.system) == word);
        if let (Some((_, side)), None) = (named.next(), named.next()) {
            *answer = Value::from(side.as_str());
        }
    }
    Ok(expected)
}

/// A line of a HeartBench rubric.
#[derive(Deserialize)]
struct Rubric {
    dimension: String,
    score: Option<f64>,
    content: String,
}

fn checklist(row: MappedRow<'_>, column: usize) -> Result<Vec<Criterion>, Problem> {
    let place = row.place();
    let field = row.field(column);
    let value = json::parse(place, field, row.text(column)?)?;
    if value[0].get("dimension").is_none() {
        return json::shaped(place, field, value);
    }
    let criterion = |(n, line): (usize, Rubric)| {
        let veto = line.dimension == VETO;
        Criterion {
            id: format!("c{}", n + 1),
            text: line.content,
            capability: (!veto).then_some(line.dimension),
            weight: line.score.filter(|_| !veto),
            veto,
        }
    };
    Ok(json::shaped::<Vec<Rubric>>(place, field, value)?.into_iter().enumerate().map(criterion).collect())
}
