//! The document taken apart for a paper. Like the saved file, it has no pseudonym.

use super::datasheet::DatasheetEntry;
use super::table::Table;
use super::{Block, CAVEAT, Section, Writer};
use crate::report::Report;
use crate::report::chart::Chart;

#[derive(Default)]
pub struct Manuscript {
    pub title: String,
    /// The notes, the alerts, each question with its answer, and the warnings, a paragraph each.
    pub findings: Vec<String>,
    pub methods: Vec<String>,
    /// What the methods lack.
    pub unknowns: String,
    /// Each prompt, with whose it is.
    pub prompts: Vec<(String, String)>,
    pub sections: Vec<ManuscriptSection>,
    pub datasheet: Vec<DatasheetEntry>,
}

pub struct ManuscriptSection {
    pub id: &'static str,
    pub title: String,
    pub exhibits: Vec<Exhibit>,
}

/// A table, and the chart of the same numbers if there is one.
pub struct Exhibit {
    pub table: Table,
    pub chart: Option<Chart>,
}

impl Report {
    pub fn manuscript(&self) -> Manuscript {
        let Some(writer) = Writer::new(self) else { return Manuscript::default() };
        let document = self.document();
        let answers = document.answers().map(|(section, answer)| {
            format!("{} {} {} {}", section.title, answer.headline, answer.detail, answer.base)
        });
        let options =
            document.sections.iter().filter(|section| section.id == "options").flat_map(|section| &section.blocks);
        let chosen = options.filter_map(|block| if let Block::Text(text) = block { Some(text.clone()) } else { None });
        let planned = document.plan.map(|plan| format!("The planned comparison. {}", plan.answer.join(" ")));
        let alerts = document.alerts.iter().map(|alert| alert.text.clone()).chain(planned);
        let findings = document
            .notes
            .iter()
            .cloned()
            .chain(alerts)
            .chain(answers)
            .chain(chosen)
            .chain(document.warnings.iter().cloned());
        let findings = findings.chain([CAVEAT.to_owned()]).collect();
        let stamp = self.stamp();
        let opening = Section::new("summary", "", "Summary", Vec::from_iter(document.leaderboard.map(Block::Table)));
        let sections =
            [opening].into_iter().chain(document.sections).map(|section| ManuscriptSection::new(section, &stamp));
        Manuscript {
            title: self.title.clone(),
            findings,
            methods: writer.paragraphs(),
            unknowns: writer.unknowns(),
            prompts: writer.prompts(),
            sections: sections.filter(|section| !section.exhibits.is_empty()).collect(),
            datasheet: writer.datasheet(),
        }
    }
}

impl ManuscriptSection {
    /// A caption must stand without the page around it, so it gains its question and the `stamp`.
    fn new(section: Section, stamp: &str) -> Self {
        let mut folds: Vec<String> = Vec::new();
        let mut exhibits = Vec::new();
        for block in section.blocks {
            let (mut table, chart) = match block {
                Block::Table(table) => (table, None),
                Block::Chart(chart, table) => (table, Some(chart)),
                Block::Fold { title, .. } => {
                    folds.push(title);
                    continue;
                }
                Block::Unfold => {
                    folds.pop();
                    continue;
                }
                _ => continue,
            };
            let question = folds
                .iter()
                .find_map(|title| title.strip_prefix(super::IN_DETAIL))
                .map(|name| name.trim_end_matches('?'));
            if let Some(question) = question.filter(|question| !table.caption.contains(question)) {
                table.caption = format!("{question}. {}", table.caption);
            }
            if !stamp.is_empty() {
                table.caption += &format!(". {stamp}");
            }
            exhibits.push(Exhibit { table, chart });
        }
        Self { id: section.id, title: section.title, exhibits }
    }
}
