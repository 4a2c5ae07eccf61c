//! A rater's or a judge's answers from a row, long or wide.

use super::guess::Shape;
use super::layout::Mapped;
use super::roles::Role;
use super::table::Cell;
use super::{Context, items, json};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::quoted;
use crate::import::records::{Author, Given, LabelRecord, Subject, check_name};
use crate::people::enrolment::check_group;
use crate::study::Side;

/// One record, or one for each order where the row has both.
pub fn from_row(row: Mapped<'_>, context: &Context) -> Result<Vec<LabelRecord>, Problem> {
    let subject = subject(row, context)?;
    let by = by(row, context)?;
    let group = check_group(row.word(&Role::Group)?).map_err(|why| row.row.place.problem("group", why.to_string()))?;
    let shown_first = match optional(row.word(&Role::ShownFirst)?) {
        // Arena shows model A on the left.
        "" => (row.layout.shape == Shape::Arena).then_some(Side::A),
        side => Some(side.parse().map_err(|_| {
            let why = format!("{} is not a reply. Use `a` or `b`, or leave it empty.", quoted(side));
            row.row.place.problem("shown_first", why)
        })?),
    };
    let mut records: Vec<LabelRecord> = Vec::new();
    for (n, role) in row.layout.each() {
        let named = || Ok(Some(row.word(&Role::Question)?).filter(|id| !id.is_empty()));
        let (question, strength, shown_first) = match role {
            Role::Answer => (named()?, Role::Strength, shown_first),
            Role::AnswerTo(id) => (Some(id.as_str()), Role::StrengthOf(id.clone()), shown_first),
            Role::AnswerAFirst => (named()?, Role::Strength, Some(Side::A)),
            Role::AnswerBFirst => (named()?, Role::Strength, Some(Side::B)),
            _ => continue,
        };
        let answer = published_answer(row.layout.shape, row.text(n)?);
        if answer.trim().is_empty() {
            continue;
        }
        let given = Given {
            question: question.map(String::from),
            answer: answer.to_owned(),
            strength: optional(row.word(&strength)?).to_owned(),
            column: row.field(n).to_owned(),
        };
        match records.iter_mut().find(|record| record.shown_first == shown_first) {
            Some(record) => record.answers.push(given),
            None => records.push(LabelRecord {
                subject: subject.clone(),
                by: by.clone(),
                group: group.to_owned(),
                shown_first,
                answers: vec![given],
            }),
        }
    }
    Ok(records)
}

/// R and pandas spell an empty cell in these ways. In an answer they could also mean `unparsed`, so there the user says.
fn optional(cell: &str) -> &str {
    if ["na", "n/a", "nan", "null", "none"].iter().any(|word| word.eq_ignore_ascii_case(cell)) { "" } else { cell }
}

fn published_answer(shape: Shape, answer: &str) -> &str {
    match (shape, answer.trim().parse::<f64>()) {
        (Shape::FastChat, _) if answer.trim() == "error" => "unparsed",
        (Shape::AlpacaEval, Ok(0.0 | 1.5)) => "tie",
        (Shape::AlpacaEval, Ok(1.0..1.5)) => "a",
        (Shape::AlpacaEval, Ok(1.5..=2.0)) => "b",
        _ => answer,
    }
}

fn by(row: Mapped<'_>, context: &Context) -> Result<String, Problem> {
    let Some(column) = row.layout.by_column(context.kind) else {
        return Ok(context.options.by.clone().unwrap_or_default());
    };
    if !matches!(row.row.cell(column), Cell::Nested(_)) {
        return row.name_in(column).map(String::from);
    }
    // FastChat lists the model and then its prompt's name.
    let list = json::parse(&row.row.place, row.field(column), row.text(column)?)?;
    let name = list[0].as_str().unwrap_or_default().trim();
    check_name(name).map_err(|why| row.problem(column, why))?;
    Ok(name.to_owned())
}

fn subject(row: Mapped<'_>, context: &Context) -> Result<Subject, Problem> {
    let item = row.layout.find(&Role::Item);
    let column = item.or(row.layout.find(&Role::Dialogue)).or(row.layout.find(&Role::Conversation));
    let field = column.map_or("", |n| row.field(n)).to_owned();
    let has_system = row.layout.has(&Role::System) || context.options.system.is_some();
    let has_texts = row.layout.has(&Role::ReplyA) || (row.layout.has(&Role::Reply) && has_system);
    if item.is_none() && (has_texts || !row.layout.has(&Role::Dialogue)) {
        let record = items::texts(row, context, &mut Problems::default())?;
        let author = |reply: &crate::import::records::ReplyRecord| Author::with_text(reply.name(), &reply.text);
        return Ok(Subject {
            name: record.id,
            is_item: false,
            authors: record.replies.iter().map(author).collect(),
            field,
        });
    }
    let mut names = vec![row.word(&Role::SystemA)?, row.word(&Role::SystemB)?];
    if names.contains(&"") {
        let given = context.options.system.as_deref().unwrap_or_default();
        let single = [row.word(&Role::ReplyId)?, row.word(&Role::System)?, given];
        names = single.into_iter().find(|name| !name.is_empty()).into_iter().collect();
    }
    let name = match item {
        // An id from our own format may have spaces around it.
        Some(n) => row.name_in(n).and(row.text(n))?.to_owned(),
        None => items::dialogue_id(row)?.unwrap_or_default(),
    };
    let authors = names.into_iter().map(|name| Author { name: name.to_owned(), text_sha256: None }).collect();
    Ok(Subject { name, is_item: item.is_some(), authors, field })
}
