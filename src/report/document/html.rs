//! The document as the body of a page, and as one file that needs nothing else.

use askama::Template;

use super::{Block, CAVEAT, Document, Section};
use crate::base::error::{Error, Result};
use crate::report::Report;
use crate::report::conclusions::Alert;
use crate::report::items::{ItemFocus, Order};

const STYLES: &str = concat!(include_str!("../../../static/style.css"), include_str!("../../../static/report.css"));
/// Further alerts are folded away, so that the answers stay on the first screen.
const ALERTS_IN_VIEW: usize = 3;

/// Where a page's figures lead.
pub trait Links {
    fn items(&self, focus: &ItemFocus) -> String;
    fn chart(&self, id: &str) -> String;
    /// A section's page, or for an empty id the opening.
    fn section(&self, id: &str) -> String;
}

/// How much of the document is shown.
#[derive(Clone, Copy, PartialEq)]
enum Extent<'a> {
    Opening,
    Section(&'a str),
    Whole,
}

#[derive(Template)]
#[template(path = "report/body.html")]
struct ReportBody<'a> {
    document: &'a Document<'a>,
    extent: Extent<'a>,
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
        Some(self.links.filter(|_| self.document.has_items)?.items(focus.as_ref()?))
    }

    fn section_address(&self, id: &str) -> String {
        self.links.map_or_else(|| format!("#{id}"), |links| links.section(id))
    }

    /// Where the items behind an alert are.
    fn alert_address(&self, alert: &Alert) -> Option<String> {
        let order = match (&alert.system, &alert.judge) {
            _ if !alert.kind.has_items() => return None,
            (None, Some(_)) => Order::Judge,
            _ => Order::Lowest,
        };
        let [system, judge] = [&alert.system, &alert.judge].map(|name| name.clone().unwrap_or_default());
        let source = if order == Order::Lowest { judge.clone() } else { String::new() };
        self.address(&Some(ItemFocus {
            question: alert.question.clone(),
            order,
            system,
            judge,
            source,
            ..ItemFocus::default()
        }))
    }

    fn has_opening(&self) -> bool {
        !matches!(self.extent, Extent::Section(_))
    }

    fn shows(&self, section: &Section) -> bool {
        [Extent::Whole, Extent::Section(section.id)].contains(&self.extent)
    }
}

impl Document<'_> {
    /// One of the report's pages. A section that it lacks gives the opening.
    pub fn to_page_body(&self, section: &str, links: &dyn Links) -> Result<String> {
        let found = self.sections.iter().find(|each| each.id == section);
        let extent = found.map_or(Extent::Opening, |section| Extent::Section(section.id));
        ReportBody { document: self, extent, links: Some(links) }.render().map_err(Error::internal)
    }
}

impl Report {
    /// One self-contained file, with no rater's words or pseudonym.
    pub fn to_html(&self) -> Result<String> {
        let body = ReportBody { document: &self.document(), extent: Extent::Whole, links: None };
        SavedFile { title: &self.title, body }.render().map_err(Error::internal)
    }
}
