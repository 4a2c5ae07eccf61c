//! The document as the body of a page, and as one file that needs nothing else.

use askama::Template;

use super::{Block, CAVEAT, Document};
use crate::base::error::{Error, Result};
use crate::report::Report;
use crate::report::items::ItemFocus;

const STYLES: &str = concat!(include_str!("../../../static/style.css"), include_str!("../../../static/report.css"));

/// Where a page's figures lead.
pub trait Links {
    fn items(&self, focus: &ItemFocus) -> String;
    fn chart(&self, id: &str) -> String;
}

#[derive(Template)]
#[template(path = "report/body.html")]
struct ReportBody<'a> {
    document: &'a Document,
    /// Where the figures lead; `None` in a saved file, which also leaves out pseudonyms.
    links: Option<&'a dyn Links>,
}

#[derive(Template)]
#[template(path = "report/saved.html")]
struct SavedFile<'a> {
    title: &'a str,
    body: ReportBody<'a>,
}

impl ReportBody<'_> {
    fn address(&self, focus: &Option<ItemFocus>) -> Option<String> {
        Some(self.links?.items(focus.as_ref()?))
    }
}

impl Document {
    pub fn to_page_body(&self, links: &dyn Links) -> Result<String> {
        ReportBody { document: self, links: Some(links) }.render().map_err(Error::internal)
    }

    pub fn to_file(&self) -> Result<String> {
        SavedFile { title: &self.title, body: ReportBody { document: self, links: None } }
            .render()
            .map_err(Error::internal)
    }
}

impl Report {
    /// One self-contained file, with no rater's words or pseudonym.
    pub fn to_html(&self) -> Result<String> {
        self.document(None).to_file()
    }
}
