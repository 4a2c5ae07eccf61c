//! The files for a paper: the report's tables and charts, its methods, a bibliography and a datasheet.

mod bibliography;
mod figures;
mod latex;
mod tables;

use std::collections::BTreeSet;

use askama::Template;
use serde_json::json;
use sqlx::PgPool;

use super::archive::Archive;
use crate::base::error::{Error, Result};
use crate::base::sheet::Sheet;
use crate::report::{self, DatasheetEntry, Exhibit, Manuscript, Selection};
use crate::study::Study;
use bibliography::Bibliography;
use figures::PdfMaker;
use latex::escaped;

const PREAMBLE: &str = include_str!("../../../templates/paper/preamble.tex");
const NOT_KNOWN: &str = "Not recorded by the study. Fill this in.";

#[derive(Default)]
pub struct Paper {
    /// Each file's path within the folder, with its content.
    pub files: Vec<(String, Vec<u8>)>,
    /// Set if the server has no font for some letters of a chart.
    pub warning: Option<String>,
}

#[derive(Template)]
#[template(path = "paper/README.md")]
struct Readme<'a> {
    warning: Option<&'a str>,
}

pub async fn make(db: &PgPool, study: &Study, selection: Selection) -> Result<Paper> {
    study.check_shows_scores()?;
    report::write(db, study, selection, |report| Paper::new(&report.manuscript())).await
}

impl Paper {
    fn new(manuscript: &Manuscript) -> Result<Self> {
        let mut paper = Self::default();
        let pdf = PdfMaker::new();
        let mut results = String::new();
        let mut names = BTreeSet::new();
        for section in &manuscript.sections {
            results += &format!("\n\\section{{{}}}\n", escaped(&section.title));
            for (n, exhibit) in section.exhibits.iter().enumerate() {
                // Ids that differ only in letter case would be one file on some systems.
                let own = exhibit.chart.as_ref().map(|chart| chart.id.to_lowercase().replace('_', "-"));
                let name = own.filter(|name| names.insert(name.clone())).unwrap_or(format!(
                    "{}-table-{:02}",
                    section.id,
                    n + 1
                ));
                results += &paper.add_exhibit(&name, exhibit, &pdf)?;
            }
        }
        let bibliography = Bibliography::of(manuscript);
        let paragraphs =
            |texts: &[String]| Vec::from_iter(texts.iter().map(|text| escaped(text.trim()))).join("\n\n") + "\n";
        let to_add = format!("\n\\fillin{{{}}}\n", escaped(&manuscript.unknowns));
        paper.add("findings.tex", paragraphs(&manuscript.findings));
        paper.add("methods.tex", bibliography.cited_in(paragraphs(&manuscript.methods)) + &to_add);
        paper.add("references.bib", bibliography.entries());
        paper.add("datasheet.tex", datasheet_latex(&manuscript.datasheet));
        paper.add("datasheet.csv", datasheet_csv(&manuscript.datasheet)?);
        if !manuscript.prompts.is_empty() {
            paper.add("prompts.tex", prompts(&manuscript.prompts));
        }
        paper.add("main.tex", main_file(manuscript, &results));
        let has_chinese = paper
            .files
            .iter()
            .any(|(path, text)| path.ends_with(".tex") && String::from_utf8_lossy(text).contains("\\cjk{"));
        paper.add("preamble.tex", format!("\\newif\\ifhaschinese\\haschinese{has_chinese}\n{PREAMBLE}"));
        paper.warning = pdf.warning();
        paper.add("README.md", Readme { warning: paper.warning.as_deref() }.render().map_err(Error::internal)?);
        Ok(paper)
    }

    fn add(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.push((path.to_owned(), content.into()));
    }

    /// Adds its files, and returns the lines of `main.tex` that include them.
    fn add_exhibit(&mut self, name: &str, Exhibit { table, chart }: &Exhibit, pdf: &PdfMaker) -> Result<String> {
        let mut lines = String::new();
        let caption = escaped(&table.caption);
        if let Some(chart) = chart {
            let svg = chart.for_paper().render().map_err(Error::internal)?;
            self.add(&format!("figures/{name}.pdf"), pdf.convert(&svg)?);
            self.add(&format!("figures/{name}.svg"), svg);
            lines += &format!("\\resultfigure{{{name}}}{{{caption}.}}\n");
        }
        self.add(&format!("tables/{name}.csv"), tables::csv(table)?);
        let parts = tables::latex(table);
        let count = parts.len();
        for (n, part) in parts.into_iter().enumerate() {
            let (file, of) = if count == 1 {
                (name.to_owned(), String::new())
            } else {
                (format!("{name}-part-{}", n + 1), format!(" ({} of {count})", n + 1))
            };
            self.add(&format!("tables/{file}.tex"), part.tabular);
            lines += &format!("\\resulttable{{{file}}}{{{caption}{of}.{}}}\n", part.notes);
        }
        Ok(lines)
    }

    /// The files in one folder of this name.
    pub fn zip(&self, folder: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut archive = Archive::new(&mut bytes);
        self.files.iter().try_for_each(|(path, content)| archive.add(&format!("{folder}/{path}"), content))?;
        archive.finish()?;
        Ok(bytes)
    }
}

fn main_file(manuscript: &Manuscript, results: &str) -> String {
    let prompts = if manuscript.prompts.is_empty() { "" } else { "\\section{Prompts}\n\\input{prompts}\n" };
    // One pass, so that a placeholder inside a title stays text.
    let pieces = include_str!("../../../templates/paper/main.tex").split('@');
    let filled = [escaped(&manuscript.title), results.to_owned(), prompts.to_owned(), String::new()];
    pieces.zip(filled).map(|(piece, filling)| piece.to_owned() + &filling).collect()
}

fn prompts(prompts: &[(String, String)]) -> String {
    let written = prompts.iter().map(|(title, prompt)| {
        let lines: Vec<String> = prompt.lines().map(|line| format!("\\mbox{{}}{}\\par", escaped(line))).collect();
        format!("\\subsection*{{{}}}\n\\begin{{prompt}}\n{}\n\\end{{prompt}}\n", escaped(title), lines.join("\n"))
    });
    written.collect()
}

fn datasheet_latex(entries: &[DatasheetEntry]) -> String {
    let items = entries.iter().map(|DatasheetEntry { number, topic, answer }| {
        let answer = answer.as_deref().map_or(format!("\\fillin{{{NOT_KNOWN}}}"), escaped);
        format!("\\fact{{{number}}}{{{}}}{{{answer}}}\n", escaped(topic))
    });
    items.collect()
}

fn datasheet_csv(entries: &[DatasheetEntry]) -> Result<Vec<u8>> {
    let mut sheet = Sheet::new(Vec::new(), &["number", "topic", "known", "answer"])?;
    for DatasheetEntry { number, topic, answer } in entries {
        sheet.row(&json!({"number": number, "topic": topic, "known": answer.is_some(), "answer": answer}))?;
    }
    sheet.finish()
}
