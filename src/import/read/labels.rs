//! A rater's or a judge's answers from a row, long or wide.

use super::convert::RowReader;
use super::datasets::DatasetFormat;
use super::layout::MappedRow;
use super::roles::ColumnRole;
use super::table::{Cell, column_key};
use super::{Context, items, json, later_turns};
use crate::base::problems::{Problem, Problems};
use crate::base::prose::quoted;
use crate::import::ImportKind;
use crate::import::records::{Author, Given, LabelRecord, ReplyRecord, Subject};
use crate::people::enrolment::check_group;
use crate::study::{Side, check_name};

/// Words of a status under which a row is nobody's answer, or one that was not accepted.
const DISCARDING: &[&str] = &["rejected", "returned", "timed", "cancelled", "canceled", "preview", "test", "spam"];
/// Qualtrics' numbers for previews, tests and spam.
const QUALTRICS_DISCARDING: &[&str] = &["1", "2", "8", "9", "12", "17"];

pub struct LabelReader<'a>(pub &'a Context);

/// The answers of a row that make one record: those given in one order, and in one object of answers or none.
struct AnswerSet<'a> {
    group: Option<&'a ColumnRole>,
    shown_first: Option<Side>,
    answers: Vec<Given>,
}

impl RowReader for LabelReader<'_> {
    type Record = LabelRecord;

    fn row(&mut self, row: MappedRow<'_>, warnings: &mut Problems) -> Result<Vec<LabelRecord>, Problem> {
        let context = self.0;
        if let Some(warning) = discarded(row) {
            warnings.warn(warning);
            return Ok(Vec::new());
        }
        let sets = answer_sets(row, context)?;
        if sets.is_empty() {
            let why = match row.layout.each().any(|(_, role)| matches!(role, ColumnRole::Ticks(_))) {
                true => {
                    "The row marks no option, so it is left out as unanswered. If it means “none of these”, put a 0 under any option."
                }
                false => "The row holds no answer.",
            };
            warnings.warn(row.place().problem("", why));
            return Ok(Vec::new());
        }
        let subject = subject(row, context)?;
        let rater_group =
            check_group(row.word(&ColumnRole::Group)?).map_err(|why| row.place().problem("group", why.to_string()))?;
        let record = |AnswerSet { group, shown_first, answers }| {
            let mut subject = subject.clone();
            if let Some(ColumnRole::AnswersOn(system)) = group {
                subject.authors = vec![Author { name: system.clone(), text_sha256: None }];
            }
            let by = match group {
                Some(ColumnRole::AnswersBy(name) | ColumnRole::AnswerBy(name)) => name.clone(),
                _ => judge_or_rater(row, context)?,
            };
            Ok(LabelRecord { subject, by, group: rater_group.to_owned(), shown_first, answers })
        };
        sets.into_iter().map(record).collect()
    }
}

/// The warning for a row whose status says that it must not count.
fn discarded(row: MappedRow<'_>) -> Option<Problem> {
    let mut statuses = row.layout.each().filter(|(_, role)| **role == ColumnRole::Status).map(|(n, _)| n);
    let discards = |&n: &usize| {
        let status = column_key(row.cell(n).text());
        match (row.layout.columns[n].leaf(), row.layout.dataset) {
            ("was_cancelled" | "example_very_unclear", _) => ["true", "1"].contains(&status.as_str()),
            // In MTurk's results, this holds the reason.
            ("reject", _) => !["", "0", "false", "no"].contains(&optional(&status)),
            ("status", DatasetFormat::Qualtrics) if QUALTRICS_DISCARDING.contains(&status.as_str()) => true,
            _ => status.split('_').any(|word| DISCARDING.contains(&word)),
        }
    };
    let n = statuses.find(discards)?;
    let why = format!(
        "The row is left out, as this is {}. To count such rows, leave the column out (`--map '{}=ignore'`).",
        quoted(row.cell(n).text().trim()),
        row.field(n)
    );
    Some(row.problem(n, why))
}

fn answer_sets<'a>(row: MappedRow<'a>, context: &Context) -> Result<Vec<AnswerSet<'a>>, Problem> {
    let shown_first_in_row = side_shown_first(row)?;
    let mut sets: Vec<AnswerSet<'a>> = Vec::new();
    for (n, role) in row.layout.each() {
        let shown_first = match role {
            ColumnRole::Answer | ColumnRole::AnswerTo(_) | ColumnRole::WinsA => shown_first_in_row,
            ColumnRole::AnswerBy(_) | ColumnRole::Ticks(_) => shown_first_in_row,
            ColumnRole::AnswerAFirst => Some(Side::A),
            ColumnRole::AnswerBFirst => Some(Side::B),
            _ => continue,
        };
        let Some(given) = given_answer(row, n, role, context)? else { continue };
        let group = if matches!(role, ColumnRole::AnswerBy(_)) { Some(role) } else { row.layout.group_of(n) };
        match sets.iter_mut().find(|set| set.shown_first == shown_first && set.group == group) {
            Some(set) => set.answers.push(given),
            None => sets.push(AnswerSet { group, shown_first, answers: vec![given] }),
        }
    }
    Ok(sets)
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
fn given_answer(
    row: MappedRow<'_>,
    column: usize,
    role: &ColumnRole,
    context: &Context,
) -> Result<Option<Given>, Problem> {
    let question = match role {
        ColumnRole::Ticks(option) => return ticked_options(row, column, option),
        ColumnRole::AnswerTo(id) => Some(id.as_str()),
        _ => Some(row.word(&ColumnRole::Question)?).filter(|id| !id.is_empty()),
    };
    let answer = match row.cell(column).elements().unwrap_or_default() {
        _ if *role == ColumnRole::WinsA => one_hot_answer(row)?.to_owned(),
        // The criteria that were met, or the options that were chosen.
        list if !list.is_empty()
            && list.iter().all(|cell| matches!(cell, Cell::Text(text) if !text.contains('\0'))) =>
        {
            list.iter().map(Cell::text).collect::<Vec<_>>().join(";")
        }
        _ => published_answer(row.layout.dataset, row.text(column)?, context.kind).to_owned(),
    };
    if answer.trim().is_empty() {
        return Ok(None);
    }
    let strength_role = match role {
        ColumnRole::AnswerTo(id) => ColumnRole::StrengthOf(id.clone()),
        _ => ColumnRole::Strength,
    };
    let strength = row.layout.find_beside(column, &strength_role).map_or(Ok(""), |n| row.text(n))?;
    Ok(Some(Given {
        question: question.map(String::from),
        answer,
        strength: optional(strength.trim()).to_owned(),
        column: row.field(column).to_owned(),
    }))
}

/// The answer that a question's columns of options give together. The first of those columns stands for them all.
fn ticked_options(row: MappedRow<'_>, column: usize, option: &str) -> Result<Option<Given>, Problem> {
    let question = option.split('.').next().unwrap_or_default();
    let columns = row.layout.each().filter_map(|(n, role)| match role {
        ColumnRole::Ticks(other) => Some((n, other.strip_prefix(question)?.strip_prefix('.')?)),
        _ => None,
    });
    let mut columns = columns.peekable();
    if columns.peek().is_none_or(|(first, _)| *first != column) {
        return Ok(None);
    }
    let mut chosen = Vec::new();
    let mut is_answered = false;
    for (n, id) in columns {
        let cell = row.text(n)?.trim();
        match optional(cell).to_lowercase().as_str() {
            "" => continue,
            "0" | "0.0" | "0,0" | "false" | "no" => {}
            "1" | "1.0" | "1,0" | "true" | "yes" | "x" => chosen.push(id),
            _ => {
                let why = "Put a 1 under each option that was chosen, and 0 under the others.";
                return Err(row.problem(n, format!("This is {}. {why}", quoted(cell))));
            }
        }
        is_answered = true;
    }
    Ok(is_answered.then(|| Given {
        question: Some(question.to_owned()),
        answer: if chosen.is_empty() { "none".into() } else { chosen.join(";") },
        strength: String::new(),
        column: row.field(column).to_owned(),
    }))
}

/// The answer whose column has a 1, or nothing if none has.
fn one_hot_answer(row: MappedRow<'_>) -> Result<&'static str, Problem> {
    let mut answer = "";
    for (role, meaning) in [(ColumnRole::WinsA, "a"), (ColumnRole::WinsB, "b"), (ColumnRole::WinsTie, "tie")] {
        let Some(n) = row.layout.find(&role) else { continue };
        let cell = row.text(n)?.trim();
        match optional(cell).to_lowercase().as_str() {
            "" | "0" | "0.0" | "false" => {}
            "1" | "1.0" | "true" if answer.is_empty() => answer = meaning,
            _ => {
                return Err(row.problem(
                    n,
                    format!("This is {}. Put a 1 under one answer, and 0 under the others.", quoted(cell)),
                ));
            }
        }
    }
    Ok(answer)
}

/// The cell's text, or nothing if it is how R or pandas spells an empty cell.
/// This is not for answers, where such a word could also mean `unparsed` and the user must say.
fn optional(cell: &str) -> &str {
    if ["na", "n/a", "nan", "null", "none"].iter().any(|word| word.eq_ignore_ascii_case(cell)) { "" } else { cell }
}

/// Our own word for an answer that a published format spells in its own way.
fn published_answer(dataset: DatasetFormat, answer: &str, kind: ImportKind) -> &str {
    match (dataset, answer.trim().parse::<f64>()) {
        (DatasetFormat::AlpacaEval, _) if answer.trim().is_empty() && kind == ImportKind::Verdicts => "unparsed",
        (DatasetFormat::FastChat, _) if answer.trim() == "error" => "unparsed",
        (DatasetFormat::AlpacaEval, Ok(0.0 | 1.5)) => "tie",
        (DatasetFormat::AlpacaEval, Ok(1.0..1.5)) => "a",
        (DatasetFormat::AlpacaEval, Ok(1.5..=2.0)) => "b",
        _ => answer,
    }
}

fn judge_or_rater(row: MappedRow<'_>, context: &Context) -> Result<String, Problem> {
    let Some(column) = row.layout.judge_or_rater_column(context.kind) else {
        let why = format!("Nothing names the {0} of these answers. Give a name (`--{0} NAME`).", context.kind.by());
        return context.options.by.clone().ok_or_else(|| row.place().blocker("", why));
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
        let record = items::texts(row, context, &mut Problems::default())?.record;
        let author = |reply: &ReplyRecord| Author::with_text(reply.name(), &reply.continuation().text());
        return Ok(Subject {
            name: record.id,
            is_item: false,
            threads_name: None,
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
        None => later_turns::dialogue_id(row)?.unwrap_or_default(),
    };
    let authors = names.into_iter().map(|name| Author { name: name.to_owned(), text_sha256: None }).collect();
    let threads_name = if item.is_none() { later_turns::threads_id(row)?.map(|(_, id)| id) } else { None };
    Ok(Subject { name, is_item: item.is_some(), threads_name, authors, field })
}
