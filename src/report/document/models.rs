//! The models that were run from here: what they left unanswered, and how to run them again.

use std::cmp::Reverse;

use super::table::{Cell, Table};
use super::{Block, Writer, capitalised, distinct, folded, listed};
use crate::base::prose::{count, number};
use crate::models::{ABOUT_THREADS, Message};
use crate::report::models::ModelReport;
use crate::study::ItemShape;

const MOST_ROWS: usize = 100;

impl Writer<'_> {
    pub fn model_calls(&self) -> Vec<Block> {
        let models = &self.report.models;
        if models.is_empty() {
            return Vec::new();
        }
        let has_limit = models.iter().any(|model| model.record.max_words.is_some());
        let mut table = Table::new("Calls to models", &["Name", "Role"])
            .columns(["Calls", "Refused", "Cut off", "Unreadable"])
            .columns(has_limit.then_some("Over the word limit"));
        for ModelReport { record, counts, .. } in models {
            let cells = [counts.calls, counts.refused, counts.cut_off, counts.unreadable].map(number);
            let over = record.max_words.map_or_else(|| "–".into(), |_| number(counts.over_word_limit));
            let cells = cells.into_iter().chain(has_limit.then_some(over)).map(Cell::text);
            table.row([Cell::text(&record.name), Cell::text(record.role.as_str())], cells);
        }
        let units = self.report.threads.as_ref().map(|_| {
            Block::Aside("A system’s calls for the turns of one reply count as one here. A seeker’s each count.".into())
        });
        [Block::Table(table)].into_iter().chain(units).chain(refusals_by_tag(models).map(Block::Table)).collect()
    }

    /// A sentence or two on each model, for the methods paragraph.
    pub fn model_methods(&self) -> Vec<String> {
        self.report.models.iter().flat_map(|model| in_methods(model, self.report.definition.item_shape())).collect()
    }

    /// The sentences on replies of several turns.
    pub fn thread_methods(&self) -> Vec<String> {
        let Some(threads) = &self.report.threads else { return Vec::new() };
        let turns = match threads.turns {
            Some([fewest, most]) if fewest == most => format!("{most} turns of the supporter"),
            Some([fewest, most]) => format!("{fewest} to {most} turns of the supporter"),
            None => "several turns".into(),
        };
        let sentences = [
            Some(format!(
                "Of the replies, {} continued the dialogue for {turns}, and each was rated as a whole.",
                number(threads.replies)
            )),
            (threads.scripted > 0).then(|| {
                format!(
                    "In {} of those, the seeker’s messages were a script, the same for every system.",
                    number(threads.scripted)
                )
            }),
            self.report.simulation(),
            self.report
                .models
                .iter()
                .any(ModelReport::is_judge)
                .then(|| format!("Before such replies, a judge’s prompt added: “{ABOUT_THREADS}”")),
        ];
        sentences.into_iter().flatten().collect()
    }

    pub fn model_prompts(&self) -> Vec<Block> {
        self.prompts().into_iter().flat_map(|(title, prompt)| folded(title, [Block::Verbatim(prompt)])).collect()
    }

    /// Each different prompt in full, under a title.
    pub fn prompts(&self) -> Vec<(String, String)> {
        let models = &self.report.models;
        let prompts = distinct(models.iter().map(|model| Message::transcript(&model.record.prompt)));
        let titled = prompts.into_iter().filter(|prompt| !prompt.is_empty()).map(|prompt| {
            let users = models.iter().filter(|model| Message::transcript(&model.record.prompt) == prompt);
            let users: Vec<String> = users.map(ModelReport::in_words).collect();
            (format!("The prompt of {}", listed(&users)), prompt)
        });
        titled.collect()
    }
}

/// The values of tags on which something was refused, the most refusals first.
fn refusals_by_tag(models: &[ModelReport]) -> Option<Table> {
    let mut rows = Vec::new();
    for model in models {
        for (tag, values) in &model.refusals_by_tag {
            rows.extend(values.iter().filter(|(_, of)| of.refused > 0).map(|(value, of)| (model, tag, value, of)));
        }
    }
    rows.sort_by_key(|(.., of)| (Reverse(of.refused), of.calls));
    let most = if rows.len() > MOST_ROWS { format!(": the {MOST_ROWS} with the most") } else { String::new() };
    let mut table = Table::new(format!("Refusals by tag{most}"), &["Name", "Tag"]).columns(["Refused", "Of calls"]);
    for (model, tag, value, of) in rows.into_iter().take(MOST_ROWS) {
        let names = [Cell::text(&model.record.name), Cell::text(format!("{tag} = {value}"))];
        table.row(names, [of.refused, of.calls].map(number).map(Cell::text));
    }
    (!table.rows.is_empty()).then_some(table)
}

fn in_methods(model: &ModelReport, shape: ItemShape) -> Vec<String> {
    let ModelReport { record, counts, .. } = model;
    let served: Vec<&str> = record.served_models.iter().map(String::as_str).collect();
    let served = match served[..] {
        [] => String::new(),
        [only] if only == record.model => String::new(),
        _ => format!(" (served as {})", listed(&served)),
    };
    let decoding = match record.decoding.is_empty() {
        true => "its provider’s default decoding".into(),
        false => record.decoding_in_words(),
    };
    let prompt = if record.prompt.is_empty() { "no system prompt" } else { "the prompt given below" };
    let mut sentences = vec![format!(
        "{} was the model {}{served}, called {} on {} with {prompt} and {decoding}.",
        capitalised(&model.in_words()),
        record.model,
        record.days_in_words(),
        count(counts.items, if model.is_judge() { "item" } else { "dialogue" })
    )];
    if record.turns.is_some() {
        sentences.push("It played each dialogue’s persona, which systems, raters and judges were not given, and was not told which system it met.".into());
    }
    if counts.unreadable > 0 && record.turns.is_some() {
        sentences.push(format!(
            "In {} it said nothing or recited the persona, which ended the thread.",
            count(counts.unreadable, "turn")
        ));
    }
    if let Some(words) = record.max_words {
        sentences.push(format!(
            "Its prompt stated a limit of {}, which {} of its {} exceeded; none was shortened for that.",
            count(words, "word"),
            number(counts.over_word_limit),
            count(counts.calls - counts.refused, "reply")
        ));
    }
    if record.one_order && shape == ItemShape::Pair && counts.calls < 2 * counts.items {
        let pairs = if counts.calls == counts.items { "each pair" } else { "some pairs" };
        sentences.push(format!("It saw {pairs} in only one order, drawn at random."));
    }
    if counts.refused > 0 {
        sentences.push(format!("It refused {} of {}.", number(counts.refused), count(counts.calls, model.unit())));
    }
    if counts.cut_off > 0 {
        sentences.push(format!("The token limit cut off {} of its answers.", number(counts.cut_off)));
    }
    if counts.edited > 0 {
        sentences.push(format!("We edited or redacted {} of its replies.", number(counts.edited)));
    }
    sentences
}
