//! The team's codes on the written reasons.

use super::choices::{SidesTable, share_cell};
use super::table::{Cell, Table};
use super::{Block, Section, Writer, distinct, folded};
use crate::base::prose::{count, number};
use crate::report::codes::{CodeCounts, CodesReport, JUDGES};
use crate::report::measure::Notation;
use crate::report::shares::Share;
use crate::study::ItemShape;

fn count_cell(share: Option<&Share>) -> Cell {
    let counted = share.map(|share| format!("{} of {}", share.count, number(share.answers)));
    share_cell(share).with_line(counted.unwrap_or_default())
}

impl<'a> Writer<'a> {
    pub fn codes(&self) -> Option<Section<'a>> {
        let report = self.report.reason_codes.as_ref()?;
        let mut blocks = vec![
            Block::Text(format!(
                "{} coded {}, which were taken in random order. Where two coders differ and have not settled, a reason counts as half.",
                count(report.coders, "coder"),
                report.reasons_in_words()
            )),
            agreement(report),
        ];
        for source in distinct(report.codes.values().flat_map(|code| code.sources.iter().map(|(source, _)| source))) {
            blocks.extend(self.counts(report, source));
        }
        Some(Section::new("codes", "Coded reasons", "What do the written reasons say?", blocks))
    }

    fn counts(&self, report: &CodesReport, source: &str) -> Vec<Block> {
        let whose = if source == JUDGES { "judges’ reasons" } else { "raters’ reasons" };
        let codes: Vec<(&str, &CodeCounts)> =
            report.codes.iter().filter_map(|(name, code)| Some((name, code.sources.get(source)?))).collect();
        let slices = distinct(codes.iter().flat_map(|(_, counts)| counts.slices.iter().map(|(slice, _)| slice)));
        let tag = report.tag.as_deref().unwrap_or_default();
        let mut table = Table::new(format!("Codes on {whose}"), &["Code"])
            .columns(["All"])
            .columns(slices.iter().map(|slice| format!("{tag}: {slice}")));
        for (name, counts) in &codes {
            let by_slice = slices.iter().map(|slice| counts.slices.get(slice).map(|own| &own.overall));
            table.row([Cell::text(*name)], [Some(&counts.all.overall)].into_iter().chain(by_slice).map(count_cell));
        }
        let mut blocks = vec![Block::Table(table)];
        let shape = self.report.definition.item_shape();
        for (n, slice) in
            [None].into_iter().chain(slices.iter().map(Some).filter(|_| self.few_slices().is_some())).enumerate()
        {
            let rows = codes.iter().filter_map(|(name, counts)| {
                Some((
                    *name,
                    slice.map_or(Some(&counts.all), |slice| counts.slices.get(slice))?.human_vs_model.as_ref()?,
                ))
            });
            let within = slice.map(|slice| format!(" where {tag} is {slice}")).unwrap_or_default();
            let title = format!("Codes on {whose}: humans and models{within}");
            let about = vec![format!("Source: the team’s codes on {whose}")];
            blocks.extend(SidesTable { shape, noun: "Code", rows: rows.collect() }.draw(
                &format!("codes-{source}-{n}"),
                &title,
                about,
                count_cell,
            ));
        }
        let systems = distinct(codes.iter().flat_map(|(_, counts)| counts.systems.iter().map(|(system, _)| system)));
        let title =
            format!("Codes on {whose}, by {}", if shape == ItemShape::Pair { "the system that won" } else { "system" });
        let mut table = Table::new(&title, &["Code"]).columns(systems.iter().copied());
        for (name, counts) in &codes {
            table.row([Cell::text(*name)], systems.iter().map(|system| count_cell(counts.systems.get(system))));
        }
        if !systems.is_empty() {
            blocks.extend(folded(title, [Block::Table(table)]));
        }
        blocks
    }
}

fn agreement(report: &CodesReport) -> Block {
    let mut table = Table::new("Agreement between coders on all reasons, before they settled", &["Code"]).columns([
        "Coded twice",
        "Krippendorff’s α",
        "Still to settle",
    ]);
    for (name, code) in report.codes.iter() {
        let cells = [
            Cell::count(code.coded_twice),
            Cell::figure(Some(&code.alpha_nominal), Notation::Decimal),
            Cell::count(code.unsettled),
        ];
        table.row([Cell::text(name)], cells);
    }
    Block::Table(table)
}
