//! The works behind the methods that a report used.

use crate::report::Manuscript;

/// Each entry follows a line `% PHRASE`. It is listed if the methods or a table have that phrase, or always if it is empty.
const WORKS: &str = include_str!("../../../templates/paper/references.bib");

struct Work {
    phrase: &'static str,
    key: &'static str,
    entry: &'static str,
}

pub struct Bibliography(Vec<Work>);

impl Bibliography {
    pub fn of(manuscript: &Manuscript) -> Self {
        let tables = manuscript.sections.iter().flat_map(|section| &section.exhibits).map(|exhibit| &exhibit.table);
        let texts: Vec<&String> = tables.flat_map(|table| &table.head).chain(&manuscript.methods).collect();
        let works = WORKS.split("\n\n").filter_map(|work| {
            let (phrase, entry) = work.strip_prefix('%')?.split_once('\n')?;
            Some(Work { phrase: phrase.trim(), key: entry.split(['{', ',']).nth(1)?, entry: entry.trim_end() })
        });
        Self(works.filter(|work| texts.iter().any(|text| text.contains(work.phrase))).collect())
    }

    pub fn entries(&self) -> String {
        Vec::from_iter(self.0.iter().map(|work| work.entry)).join("\n\n") + "\n"
    }

    /// The LaTeX with a citation at the end of the first sentence that has each work's phrase.
    pub fn cited_in(&self, mut latex: String) -> String {
        for Work { phrase, key, .. } in self.0.iter().filter(|work| !work.phrase.is_empty()) {
            let Some(start) = latex.find(phrase) else { continue };
            let end = [". ", ".\n"].iter().filter_map(|stop| latex[start..].find(stop)).min();
            latex.insert_str(end.map_or(latex.len(), |end| start + end), &format!("~\\cite{{{key}}}"));
        }
        latex
    }
}
