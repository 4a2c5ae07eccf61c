//! The report in words, tables and charts, written once for the page, the saved file and the terminal.

mod agreement;
mod assisted;
mod beforehand;
mod choices;
mod codes;
mod comparison;
mod coverage;
mod datasheet;
mod html;
mod judges;
mod leaderboard;
mod manuscript;
mod methods;
mod models;
mod origins;
mod systems;
mod table;
mod text;
mod versus;
mod writers;

pub use datasheet::DatasheetEntry;
pub use html::Links;
pub use manuscript::{Exhibit, Manuscript};
pub use table::{Cell, Table};

use super::Report;
use super::chart::Chart;
use super::conclusions::{Alert, Conclusion};
use super::items::ItemFocus;
use super::planned::PlannedResult;
use super::question::FigureWarning;
use super::source::AnswerSource;
use super::wording::{NamedQuestion, capitalised, distinct, listed};
use crate::stats::Reason;

const IN_DETAIL: &str = "In detail: ";
const CAVEAT: &str = "These ratings say nothing of clinical effect. Intervals are 95%, and allow for items that \
                      share a dialogue. They describe these raters, unless they are said to be over raters too.";

pub struct Document<'a> {
    title: &'a str,
    /// What a reader must know of the data before any figure.
    notes: Vec<String>,
    alerts: &'a [Alert],
    plan: Option<&'a PlannedResult>,
    /// Whether the items behind its figures can be read.
    has_items: bool,
    leaderboard: Option<Table>,
    /// Why some figures are less certain than they look.
    warnings: Vec<String>,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    id: &'static str,
    /// Its name among the report's pages.
    tab: &'static str,
    title: String,
    /// The answer to its title, if that is one of the four questions.
    answer: Option<&'a Conclusion>,
    blocks: Vec<Block>,
}

impl<'a> Section<'a> {
    fn new(id: &'static str, tab: &'static str, title: impl Into<String>, blocks: Vec<Block>) -> Self {
        Self { id, tab, title: title.into(), answer: None, blocks }
    }

    fn answered(self, answer: &'a Conclusion) -> Self {
        Self { answer: Some(answer), ..self }
    }
}

enum Block {
    Text(String),
    /// How to read what is above it.
    Aside(String),
    Warning(String),
    /// A paragraph written to be pasted.
    Passage(String),
    /// A text whose lines and spaces matter, such as a prompt.
    Verbatim(String),
    Table(Table),
    /// A chart, and the same numbers as a table.
    Chart(Chart, Table),
    /// The key to the raters' or the writers' numbers, which a saved file leaves out.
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

/// What every section is written from.
struct Writer<'a> {
    report: &'a Report,
    /// The question that the four answers are about.
    lead: NamedQuestion<'a>,
    questions: Vec<NamedQuestion<'a>>,
}

impl Report {
    pub fn document(&self) -> Document<'_> {
        let writer = Writer::new(self);
        let mut sections = writer.as_ref().map(Writer::sections).unwrap_or_default();
        self.stamp_charts(&mut sections);
        let notes = [
            self.synthetic.then(|| "These data are synthetic. No figure here is a finding.".to_owned()),
            self.selection.in_words().map(|narrowing| format!("{narrowing}.")),
            writer.as_ref().and_then(Writer::note_on_source),
            self.scores_hidden.then(|| Reason::ScoresHidden.explanation().to_owned()),
        ];
        Document {
            title: &self.title,
            notes: notes.into_iter().flatten().collect(),
            alerts: &self.conclusions.alerts,
            plan: self.plan.as_ref(),
            has_items: !self.scores_hidden,
            leaderboard: writer.as_ref().and_then(Writer::leaderboard),
            warnings: writer.iter().flat_map(Writer::warnings).collect(),
            sections,
        }
    }

    /// Says that the data are synthetic or narrowed, on what is passed around without the page.
    fn stamp(&self) -> String {
        let parts = [self.synthetic.then(|| "Synthetic data".to_owned()), self.selection.in_words()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    fn stamp_charts(&self, sections: &mut [Section]) {
        let stamp = self.stamp();
        for block in sections.iter_mut().flat_map(|section| &mut section.blocks) {
            if let Block::Chart(chart, _) = block {
                chart.stamp(&stamp);
            }
        }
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

impl Document<'_> {
    /// The chart with this id, or else the first, with a heading so that it can stand alone.
    pub fn into_chart(self, id: &str) -> Option<Chart> {
        let mut charts = self.sections.into_iter().flat_map(|section| section.blocks).filter_map(|block| match block {
            Block::Chart(chart, _) => Some(chart),
            _ => None,
        });
        Some(charts.find(|chart| id.is_empty() || chart.id == id)?.with_heading(self.title))
    }

    fn answers(&self) -> impl Iterator<Item = (&Section<'_>, &Conclusion)> {
        self.sections.iter().filter_map(|section| Some((section, section.answer?)))
    }
}

impl NamedQuestion<'_> {
    /// The lines of a chart's heading, where it shows the lead source's answers to this question.
    fn about(&self) -> Vec<String> {
        vec![format!("Question: “{}”", self.results.prompt), format!("Source: {}", self.lead_source())]
    }

    fn focus(&self) -> ItemFocus {
        ItemFocus { question: self.id.to_owned(), ..ItemFocus::default() }
    }
}

impl Chart {
    /// Names the questions that it is about, and whose answers it shows.
    fn of(self, questions: &[NamedQuestion], source: &str) -> Self {
        let about = match questions {
            [only] => format!("Question: “{}”", only.results.prompt),
            _ => format!("Questions: {}", listed(&questions.iter().map(NamedQuestion::name).collect::<Vec<_>>())),
        };
        self.described(vec![about, format!("Source: {source}")])
    }
}

impl<'a> Writer<'a> {
    /// `None` for a study with no rated question.
    fn new(report: &'a Report) -> Option<Self> {
        Some(Self { report, lead: report.lead()?, questions: report.named_questions().collect() })
    }

    fn sections(&self) -> Vec<Section<'a>> {
        let Some(answers) = &self.report.conclusions.answers else { return Vec::new() };
        let mut sections = vec![
            Section::new("agreement", "Agreement", "Do the raters agree?", self.agreement())
                .answered(&answers.agreement),
            Section::new("judges", "Judges", "Can a judge stand in for them?", self.judges()).answered(&answers.judges),
        ];
        if self.report.scores_hidden {
            sections.push(Section::new("coverage", "What was rated", "What was rated", self.coverage()));
            return sections;
        }
        if self.questions.iter().any(|question| question.results.kind.ranks()) {
            sections.extend([
                Section::new("systems", "Systems", "Which system is best?", self.systems()).answered(&answers.systems),
                Section::new("versus", "Humans or models", "Humans or models?", self.versus())
                    .answered(&answers.versus),
            ]);
        }
        sections.extend(self.choices());
        sections.extend(self.codes());
        sections.extend(self.side_by_side());
        sections.extend(self.exclusions());
        sections.push(Section::new("coverage", "What was rated", "What was rated", self.coverage()));
        sections.push(Section::new("methods", "Methods", "Methods, ready to paste", self.methods()));
        sections
    }

    /// Says whose scores these are, unless they are the people's as expected.
    fn note_on_source(&self) -> Option<String> {
        let shown = &self.lead.results.lead_source;
        let by = self.lead.lead_source();
        match self.report.selection.source.as_ref().filter(|chosen| *chosen != shown) {
            Some(chosen) => Some(format!(
                "There is no answer to {} by {}, so its scores are by {by}.",
                self.lead.quoted(),
                chosen.in_words()
            )),
            None => {
                (*shown != AnswerSource::Humans).then(|| format!("The systems are scored by {by}, and not by people."))
            }
        }
    }

    /// Each question's detail, folded unless it leads.
    fn details(&self, detail: impl Fn(NamedQuestion<'a>) -> Vec<Block>) -> Vec<Block> {
        let mut questions = self.questions.clone();
        questions.sort_by_key(|question| question.id != self.lead.id);
        let folds = questions.into_iter().flat_map(|question| match detail(question) {
            blocks if blocks.is_empty() || self.questions.len() == 1 => blocks,
            blocks => {
                let title = format!("{IN_DETAIL}{}", question.name());
                let open = question.id == self.lead.id;
                [Block::Fold { title, open }].into_iter().chain(blocks).chain([Block::Unfold]).collect()
            }
        });
        folds.collect()
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let texts = [
            (
                FigureWarning::FewDialogues,
                "Some figures rest on fewer than 30 dialogues, so their intervals may be too narrow. Under 10 there is no interval.",
            ),
            (
                FigureWarning::OneAnswerDominates,
                "One answer makes up over 90% of the ratings, so α and κ can be low although raters seldom differ. Read Gwet’s coefficient beside them.",
            ),
            (
                FigureWarning::FewRaters,
                "There are fewer than five raters, so little is known of how others would rate. Under three there is no interval over raters.",
            ),
            (
                FigureWarning::MarksAtEnd,
                "Most of a system’s marks are at one end of the scale, on fewer than 100 replies, so the interval of its mean is too narrow.",
            ),
        ];
        texts.into_iter().filter_map(|(warning, text)| {
            let names: Vec<_> = self
                .questions
                .iter()
                .filter(|question| question.results.warnings.contains(&warning))
                .map(NamedQuestion::quoted)
                .collect();
            match names.len() {
                0 => None,
                n if n == self.questions.len() => Some(text.to_owned()),
                _ => Some(format!("{text} This applies to {}.", listed(&names))),
            }
        })
    }
}

fn folded(title: impl Into<String>, blocks: impl IntoIterator<Item = Block>) -> impl Iterator<Item = Block> {
    [Block::Fold { title: title.into(), open: false }].into_iter().chain(blocks).chain([Block::Unfold])
}
