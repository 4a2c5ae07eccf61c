//! The report in words, tables and charts, written once for the page, the saved file and the terminal.

mod agreement;
mod answers;
mod comparison;
mod coverage;
mod html;
mod judges;
mod methods;
mod systems;
mod table;
mod text;
mod versus;

pub use html::Links;

use super::Report;
use super::chart::Chart;
use super::items::ItemFocus;
use super::question::{FigureWarning, QuestionReport};
use super::selection::{Compare, Selection};
use crate::base::prose::count;
use answers::HeadlineAnswer;
use table::Table;

const CAVEAT: &str = "Ratings of replies say nothing of clinical effect. Intervals are 95%, allow for items that share \
                      a dialogue, and describe these raters rather than raters at large.";

pub struct Document {
    title: String,
    /// The id of the question that the four answers are about.
    pub lead: String,
    /// What a reader must know before any figure.
    notes: Vec<String>,
    answers: Vec<HeadlineAnswer>,
    sections: Vec<Section>,
}

struct Section {
    id: &'static str,
    title: String,
    blocks: Vec<Block>,
}

enum Block {
    Text(String),
    /// How to read what is above it.
    Aside(String),
    Warning(String),
    /// A paragraph written to be pasted.
    Passage(String),
    Table(Table),
    /// A chart, and the same numbers as a table.
    Chart(Chart, Table),
    /// The key to the raters' numbers, which a saved file leaves out.
    Pseudonyms(Table),
    /// Labelled links to lists of items, on the page only.
    Items(Vec<(String, ItemFocus)>),
    /// What follows, up to `Unfold`, can be folded away.
    Fold {
        title: String,
        open: bool,
    },
    Unfold,
}

/// A question, with its id.
#[derive(Clone, Copy)]
struct NamedQuestion<'a> {
    id: &'a str,
    results: &'a QuestionReport,
}

/// What every section is written from.
struct Writer<'a> {
    report: &'a Report,
    /// The question that the four answers are about.
    lead: NamedQuestion<'a>,
    questions: Vec<NamedQuestion<'a>>,
}

impl Report {
    /// The report in words. `lead` names the question to put first, by default the first that people answered.
    pub fn document(&self, lead: Option<&str>) -> Document {
        let questions: Vec<NamedQuestion> =
            self.questions.iter().map(|(id, results)| NamedQuestion { id, results }).collect();
        let lead = questions.iter().copied().min_by_key(|question| {
            (Some(question.id) != lead, question.results.counts.ratings == 0, question.results.judges_only)
        });
        let writer = lead.map(|lead| Writer { report: self, lead, questions });
        let answers = writer.as_ref().map(Writer::answers).unwrap_or_default();
        let mut sections = writer.as_ref().map(Writer::sections).unwrap_or_default();
        self.stamp_charts(&mut sections);
        let notes = [
            self.synthetic.then(|| "These data are synthetic. No figure here is a finding.".to_owned()),
            self.selection.in_words().map(|narrowing| format!("{narrowing}.")),
        ];
        let lead = lead.map_or("", |question| question.id).to_owned();
        Document { title: self.title.clone(), lead, notes: notes.into_iter().flatten().collect(), answers, sections }
    }

    /// Notes on each chart that the data are synthetic or narrowed, as a chart is passed around without the page.
    fn stamp_charts(&self, sections: &mut [Section]) {
        let parts = [self.synthetic.then(|| "Synthetic data".to_owned()), self.selection.in_words()];
        let stamp = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        for block in sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Chart(chart, _) = block {
                chart.stamp(&stamp);
            }
        }
    }
}

impl Selection {
    /// The selection as a sentence; `None` for the whole study.
    pub fn in_words(&self) -> Option<String> {
        let tags = self.tags.iter().map(|(tag, values)| {
            format!("dialogues whose {tag} is {}", values.iter().map(String::as_str).collect::<Vec<_>>().join(" or "))
        });
        let group = self.group.iter().map(|group| format!("raters in the group {group}"));
        let scope = self.scope.iter().map(|scope| format!("raters whose consent covers “{scope}”"));
        let parts: Vec<String> = tags.chain(group).chain(scope).collect();
        (!parts.is_empty()).then(|| format!("Only {}", listed(&parts)))
    }
}

impl Block {
    fn chart_or_table(chart: Option<Chart>, table: Table) -> Self {
        match chart {
            Some(chart) => Self::Chart(chart, table),
            None => Self::Table(table),
        }
    }
}

impl Document {
    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.sections.iter().flat_map(|section| &section.blocks).filter_map(|block| match block {
            Block::Chart(chart, _) => Some(chart),
            _ => None,
        })
    }
}

impl NamedQuestion<'_> {
    /// Its prompt if that is short enough to be a label, and otherwise its id.
    fn name(&self) -> String {
        if self.results.prompt.chars().count() <= 32 {
            return self.results.prompt.clone();
        }
        capitalised(&self.id.replace(['_', '-'], " "))
    }

    /// Its name without a question mark, to stand before a colon.
    fn stem(&self) -> String {
        self.name().trim_end_matches('?').to_owned()
    }

    fn name_and_group(&self) -> String {
        self.results.group.as_ref().map_or_else(|| self.name(), |group| format!("{} ({group})", self.name()))
    }

    fn focus(&self) -> ItemFocus {
        ItemFocus { question: self.id.to_owned(), ..ItemFocus::default() }
    }

    fn lead_source(&self) -> &str {
        self.results.lead_source.in_words()
    }
}

impl<'a> Writer<'a> {
    fn sections(&self) -> Vec<Section> {
        let mut sections = vec![self.agreement(), self.judges(), self.systems(), self.versus()];
        sections.extend(self.side_by_side());
        sections.extend(self.exclusions());
        sections.push(self.coverage());
        sections.push(self.methods());
        sections
    }

    /// Each question's detail, folded unless it leads.
    fn details(&self, detail: impl Fn(NamedQuestion<'a>) -> Vec<Block>) -> Vec<Block> {
        let mut questions = self.questions.clone();
        questions.sort_by_key(|question| question.id != self.lead.id);
        let folds = questions.into_iter().flat_map(|question| match detail(question) {
            blocks if blocks.is_empty() || self.questions.len() == 1 => blocks,
            blocks => {
                let title = format!("In detail: {}", question.name());
                let open = question.id == self.lead.id;
                [Block::Fold { title, open }].into_iter().chain(blocks).chain([Block::Unfold]).collect()
            }
        });
        folds.collect()
    }

    fn warnings(&self) -> impl Iterator<Item = Block> {
        let texts = [
            (
                FigureWarning::FewDialogues,
                "Some figures rest on fewer than 30 dialogues, so their intervals may be too narrow. Under 10 there is no interval.",
            ),
            (
                FigureWarning::OneAnswerDominates,
                "One answer makes up over 90% of the ratings, so α and κ can be low although raters seldom differ. Read Gwet’s coefficient beside them.",
            ),
        ];
        texts.into_iter().filter_map(|(warning, text)| {
            let names: Vec<_> = self
                .questions
                .iter()
                .filter(|question| question.results.warnings.contains(&warning))
                .map(|question| format!("“{}”", question.name()))
                .collect();
            match names.len() {
                0 => None,
                n if n == self.questions.len() => Some(Block::Warning(text.to_owned())),
                _ => Some(Block::Warning(format!("{text} This applies to {}.", listed(&names)))),
            }
        })
    }
}

impl Compare {
    fn name(&self) -> &str {
        match self {
            Self::Tag(tag) => tag,
            Self::RaterGroups => "group of raters",
        }
    }
}

fn folded(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> impl Iterator<Item = Block> {
    [Block::Fold { title: title.into(), open: false }].into_iter().chain(blocks).chain([Block::Unfold])
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `x, y and z`, or the first few and how many more.
fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 8;
    let mut names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
    if names.len() > MOST {
        let rest = names.split_off(MOST - 1);
        names.push(count(rest.len(), "other"));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// Each value once, in the order first met.
fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    values.into_iter().fold(Vec::new(), |mut seen, value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        seen
    })
}
