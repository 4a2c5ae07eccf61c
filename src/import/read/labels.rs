//! A rater's or a judge's answers from a row, long or wide.

use super::datasets::DatasetFormat;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::Cell;
use super::{Context, items, json};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::quoted;
use crate::import::records::{Author, Given, LabelRecord, ReplyRecord, Subject};
use crate::people::enrolment::check_group;
use crate::study::{Side, check_name};

/// One record, or one for each order where the row has both.
pub fn from_row(row: MappedRow<'_>, context: &Context) -> Result<Vec<LabelRecord>, Problem> {
    let subject = subject(row, context)?;
    let by = judge_or_rater(row, context)?;
    let group =
        check_group(row.word(&ColumnRole::Group)?).map_err(|why| row.place().problem("group", why.to_string()))?;
    let shown_first_in_row = side_shown_first(row)?;
    let mut records: Vec<LabelRecord> = Vec::new();
    for (n, role) in row.layout.each() {
        let shown_first = match role {
            ColumnRole::Answer | ColumnRole::AnswerTo(_) => shown_first_in_row,
            ColumnRole::AnswerAFirst => Some(Side::A),
            ColumnRole::AnswerBFirst => Some(Side::B),
            _ => continue,
        };
        let Some(given) = given_answer(row, n, role)? else { continue };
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

fn side_shown_first(row: MappedRow<'_>) -> Result<Option<Side>, Problem> {
    match optional(row.word(&ColumnRole::ShownFirst)?) {
        // Arena shows model A on the left.
        "" => Ok((row.layout.dataset == DatasetFormat::Arena).then_some(Side::A)),
        side => side.parse().map(Some).map_err(|_| {
            let why = format!("{} is not a reply. Use `a` or `b`, or leave it empty.", quoted(side));
            row.place().problem("shown_first", why)
        }),
    }
}

/// The answer in this column, with its question and strength. `None` if the cell is empty.
fn given_answer(row: MappedRow<'_>, column: usize, role: &ColumnRole) -> Result<Option<Given>, Problem> {
    let question = match role {
        ColumnRole::AnswerTo(id) => Some(id.as_str()),
        _ => Some(row.word(&ColumnRole::Question)?).filter(|id| !id.is_empty()),
    };
    let answer = published_answer(row.layout.dataset, row.text(column)?);
    if answer.trim().is_empty() {
        return Ok(None);
    }
    let strength_role = match role {
        ColumnRole::AnswerTo(id) => ColumnRole::StrengthOf(id.clone()),
        _ => ColumnRole::Strength,
    };
    Ok(Some(Given {
        question: question.map(String::from),
        answer: answer.to_owned(),
        strength: optional(row.word(&strength_role)?).to_owned(),
        column: row.field(column).to_owned(),
    }))
}

/// The cell's text, or nothing if it is how R or pandas spells an empty cell.
/// This is not for answers, where such a word could also mean `unparsed` and the user must say.
fn optional(cell: &str) -> &str {
    if ["na", "n/a", "nan", "null", "none"].iter().any(|word| word.eq_ignore_ascii_case(cell)) { "" } else { cell }
}

/// Our own word for an answer that a published format spells in its own way.
fn published_answer(dataset: DatasetFormat, answer: &str) -> &str {
    match (dataset, answer.trim().parse::<f64>()) {
        (DatasetFormat::FastChat, _) if answer.trim() == "error" => "unparsed",
        (DatasetFormat::AlpacaEval, Ok(0.0 | 1.5)) => "tie",
        (DatasetFormat::AlpacaEval, Ok(1.0..1.5)) => "a",
        (DatasetFormat::AlpacaEval, Ok(1.5..=2.0)) => "b",
        _ => answer,
    }
}

fn judge_or_rater(row: MappedRow<'_>, context: &Context) -> Result<String, Problem> {
    let Some(column) = row.layout.judge_or_rater_column(context.kind) else {
        return Ok(context.options.by.clone().unwrap_or_default());
    };
    if !matches!(row.cell(column), Cell::Nested(_)) {
        return row.name_in(column).map(String::from);
    }
    // FastChat lists the model and then its prompt's name.
    let list = json::parse(row.place(), row.field(column), row.text(column)?)?;
    let name = list[0].as_str().unwrap_or_default().trim();
    check_name(name).map_err(|why| row.problem(column, why))?;
    Ok(name.to_owned())
}

/// What the row's answers are about: an item, or a dialogue with the authors of its replies.
fn subject(row: MappedRow<'_>, context: &Context) -> Result<Subject, Problem> {
    let item = row.layout.find(&ColumnRole::Item);
    let column = item.or(row.layout.find(&ColumnRole::Dialogue)).or(row.layout.find(&ColumnRole::Conversation));
    let field = column.map_or("", |n| row.field(n)).to_owned();
    let has_system = row.layout.has(&ColumnRole::System) || context.options.system.is_some();
    let has_texts = row.layout.has(&ColumnRole::ReplyA) || (row.layout.has(&ColumnRole::Reply) && has_system);
    if item.is_none() && (has_texts || !row.layout.has(&ColumnRole::Dialogue)) {
        let record = items::texts(row, context, &mut Problems::default())?;
        let author = |reply: &ReplyRecord| Author::with_text(reply.name(), &reply.text);
        return Ok(Subject {
            name: record.id,
            is_item: false,
            authors: record.replies.iter().map(author).collect(),
            field,
        });
    }
    let mut names = vec![row.word(&ColumnRole::SystemA)?, row.word(&ColumnRole::SystemB)?];
    if names.contains(&"") {
        let given = context.options.system.as_deref().unwrap_or_default();
        let single = [row.word(&ColumnRole::ReplyId)?, row.word(&ColumnRole::System)?, given];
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
