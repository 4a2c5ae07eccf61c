//! The people who wrote the human replies.

use super::table::{Cell, Table};
use super::{Block, Writer};
use crate::base::prose::{count, number};
use crate::report::scores::HumanVsModel;
use crate::report::wording::without_interval;

fn figure_cell(met: Option<&HumanVsModel>) -> Cell {
    met.map_or_else(
        || Cell::text("–"),
        |met| Cell::over_raters(met.figures.get(&met.headline()), met.headline().notation()),
    )
}

impl Writer<'_> {
    pub fn writers(&self) -> Vec<Block> {
        let mut blocks = Vec::from_iter(self.with_and_without_marked());
        blocks.extend(self.writer_counts().map(Block::Text));
        let scores = self.lead.results.writers.as_ref().map_or(&[][..], |scores| &scores.each);
        let Some(measure) = scores.get(1).map(|score| score.versus.headline()) else { return blocks };
        let value =
            |met: &HumanVsModel| met.figures.get(&measure).and_then(|figure| figure.value()).unwrap_or(f64::MIN);
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_by(|x, y| value(&y.versus).total_cmp(&value(&x.versus)));
        let [lowest, highest] = [ranked.len() - 1, 0].map(|n| without_interval(&ranked[n].versus.figures, measure));
        blocks.push(Block::Text(format!(
            "Against the models, single writers run from {lowest} to {highest}. Some of that is chance, and they answered \
             different dialogues. No interval here allows for other writers."
        )));
        let caption =
            format!("Each writer against the models, on {}, by {}", self.lead.quoted(), self.lead.lead_source());
        let mut table = Table::new(caption, &["Writer"]).columns(["Items"]).measures(&[measure]);
        let mut key = Table::new("The writers’ pseudonyms", &["Writer", "Pseudonym"]);
        for score in ranked {
            table.row([Cell::count(score.writer)], [Cell::count(score.versus.items), figure_cell(Some(&score.versus))]);
            if let Some(pseudonym) = &score.pseudonym {
                key.row([Cell::count(score.writer), Cell::text(pseudonym)], []);
            }
        }
        blocks.push(Block::Table(table));
        blocks.extend((!key.rows.is_empty()).then_some(Block::Pseudonyms(key)));
        blocks
    }

    fn with_and_without_marked(&self) -> Option<Block> {
        let marked = self.report.writers.as_ref().filter(|counts| counts.marked > 0)?.marked;
        let measure = self.lead.results.lead_human_vs_model()?.headline();
        let caption =
            format!("With and without the {}: {}", count(marked, "marked reply"), measure.label().to_lowercase());
        let mut table = Table::new(caption, &["Question"]).columns(["All replies", "Unmarked replies"]);
        for question in &self.questions {
            let Some(all) = question.results.lead_human_vs_model() else { continue };
            let unmarked = question.results.writers.as_ref().and_then(|scores| scores.without_marked.as_ref());
            table.row([Cell::text(question.name())], [figure_cell(Some(all)), figure_cell(unmarked)]);
        }
        Some(Block::Table(table))
    }

    fn writer_counts(&self) -> Option<String> {
        let counts = self.report.writers.as_ref().filter(|counts| counts.writers > 0)?;
        let which = match counts.with_writer == counts.replies {
            true => format!("The {}", count(counts.replies, "human reply")),
            false => format!(
                "Of the {}, the {} with a known writer",
                count(counts.replies, "human reply"),
                number(counts.with_writer)
            ),
        };
        Some(format!(
            "{which} came from {}, with at most {} from one.",
            count(counts.writers, "writer"),
            number(counts.most_by_one)
        ))
    }

    /// The sentences of the methods paragraph.
    pub fn writer_methods(&self) -> Vec<String> {
        let Some(counts) = &self.report.writers else { return Vec::new() };
        let mut sentences = Vec::from_iter(self.writer_counts());
        if counts.collected > 0 {
            let which = if counts.collected == counts.with_writer {
                "These".into()
            } else {
                format!("Of these, {}", number(counts.collected))
            };
            sentences.push(format!(
                "{which} were written with consent, from the conversation alone, and accepted in a review. No account or \
                 Prolific id was given an item of a dialogue that it had written for."
            ));
        }
        if counts.marked > 0 {
            sentences.push(format!(
                "We kept {} with a sign of not being the writer’s own: mostly pasted, written impossibly fast, or nearly \
                 the same as another.",
                count(counts.marked, "reply")
            ));
        }
        sentences
    }
}
