//! What was planned, and what was rated.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::table::{Cell, Table};
use super::{Block, Writer, folded};
use crate::base::prose::{count, number};
use crate::report::coverage::CoverageCounts;

const MOST_ROWS: usize = 100;
const MOST_UNFOLDED_ROWS: usize = 12;

impl Writer<'_> {
    pub fn coverage(&self) -> Vec<Block> {
        let coverage = &self.report.coverage;
        let definition = &self.report.definition;
        let (each, k) = match definition.overlap_share {
            Some(_) => (format!("with {}", definition.ratings_in_words()), "its number".to_owned()),
            None => (
                format!("{} each", count(definition.ratings_per_item, "time")),
                definition.ratings_per_item.to_string(),
            ),
        };
        let all = &coverage.all;
        let mut blocks = vec![Block::Text(match all.planned + all.judges_only {
            0 => "There are no items yet.".to_owned(),
            _ => format!(
                "People were to rate {}, {each}. Rated so far: {}; short of {k}: {}; over {k}: {}.",
                count(all.planned, "item"),
                number(all.rated),
                number(all.under_k),
                number(all.over_k)
            ),
        })];
        if all.skips > 0 {
            blocks.push(Block::Text(format!(
                "Raters made {}. If a row has more than its share of them, its figures may leave out the hardest turns.",
                count(all.skips, "skip")
            )));
        }
        if !self.report.selection.has_every_rater() {
            blocks.push(Block::Aside(
                "Only the selected raters count here, so an item can be short although others rated it.".into(),
            ));
        }
        if !coverage.opt_outs.is_empty() {
            let mut table =
                Table::new("Raters who opted out of a topic, in the whole study", &["Topic"]).columns(["Raters"]);
            for (topic, raters) in &coverage.opt_outs {
                table.row([Cell::text(topic)], [Cell::count(*raters as usize)]);
            }
            blocks.push(Block::Table(table));
        }
        let tags = coverage.tags.iter().map(|(tag, values)| (tag.as_str(), values));
        for (by, by_value) in
            [("system", &coverage.systems)].into_iter().chain(tags).filter(|(_, rows)| !rows.is_empty())
        {
            let table = Block::Table(table(by, by_value, &k, all.judges_only > 0));
            if by_value.len() <= MOST_UNFOLDED_ROWS {
                blocks.push(table);
            } else {
                blocks.extend(folded(format!("By {by}: {}", count(by_value.len(), "value")), [table]));
            }
        }
        blocks.extend(self.model_calls());
        blocks
    }
}

fn table(by: &str, by_value: &BTreeMap<String, CoverageCounts>, k: &str, sampled: bool) -> Table {
    let mut rows: Vec<_> = by_value.iter().collect();
    let mut caption = format!("Items by {by}");
    if rows.len() > MOST_ROWS {
        rows.sort_by_key(|(_, row)| Reverse((row.skips, row.under_k)));
        rows.truncate(MOST_ROWS);
        caption += &format!(": the {MOST_ROWS} most skipped");
    }
    let mut table = Table::new(caption, &[by])
        .columns(["Planned", "Rated", &format!("Under {k}"), &format!("Over {k}"), "Skips", "Retired"])
        .columns(sampled.then_some("For judges only"));
    for (name, row) in rows {
        let counts = [row.planned, row.rated, row.under_k, row.over_k, row.skips, row.retired];
        table.row([Cell::text(name)], counts.into_iter().chain(sampled.then_some(row.judges_only)).map(Cell::count));
    }
    table
}
