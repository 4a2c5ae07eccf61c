//! The headline figures side by side: by a tag, by group of raters, or with and without exclusions.

use super::systems::score_cell;
use super::table::{Cell, Table};
use super::{Block, NamedQuestion, Section, Writer, distinct, listed};
use crate::base::prose::count;
use crate::report::chart::{Forest, MOST_SERIES};
use crate::report::items::ItemFocus;
use crate::report::measure::{Figures, Measure};
use crate::report::panel::RatingCounts;
use crate::report::scores::{HumanVsModel, Scores};
use crate::report::selection::Compare;
use crate::report::slices::{Headline, NONE, SideBySide};

const MOST_PLOTTED: usize = 20;

/// One of the things compared, on one question.
struct ComparedSlice<'a> {
    name: &'a str,
    counts: RatingCounts,
    agreement: &'a Figures,
    judges: Vec<(&'a str, &'a Figures)>,
    scores: Option<&'a Scores>,
    versus: Option<&'a HumanVsModel>,
}

impl<'a> ComparedSlice<'a> {
    fn of_slice(name: &'a str, slice: &'a Headline) -> Self {
        let judges = slice.judges.iter().collect();
        let versus = slice.human_vs_model.as_ref();
        Self { name, counts: slice.counts, agreement: &slice.agreement, judges, scores: Some(&slice.scores), versus }
    }

    fn of_whole(name: &'a str, NamedQuestion { results, .. }: NamedQuestion<'a>) -> Self {
        let judges = results.judges.iter().map(|(name, judge)| (name, &judge.figures)).collect();
        let scores = results.lead_scores();
        let versus = results.lead_human_vs_model();
        Self { name, counts: results.counts, agreement: &results.agreement, judges, scores, versus }
    }
}

impl SideBySide {
    /// A slice's name, linked to its items among these.
    pub(super) fn slice_cell(&self, name: &str, focus: ItemFocus) -> Cell {
        let slice = Some((self.by.clone(), name.to_owned()));
        if name == NONE { Cell::text(name) } else { Cell::text(name).linked(ItemFocus { slice, ..focus }) }
    }

    fn links(&self, question: NamedQuestion) -> Block {
        let links = self.slices.iter().map(|(name, _)| (name, self.slice_cell(name, question.focus())));
        Block::Items(links.filter_map(|(name, cell)| Some((format!("Read the items: {name}"), cell.link?))).collect())
    }

    /// A row for humans against models and one for each system, and a column for each two slices.
    fn differences_table(&self, question: NamedQuestion) -> Option<Block> {
        let differences = self.differences.get(question.id).filter(|differences| !differences.is_empty())?;
        let measure = question.results.terms.score;
        let caption =
            format!("{}: differences in {}, by {}", question.stem(), measure.in_words(), question.lead_source());
        let titles = differences.iter().map(|difference| difference.slices.join(" less "));
        let mut table = Table::new(caption, &["System"]).columns(titles);
        if let Some(versus) = question.results.lead_human_vs_model().map(HumanVsModel::headline) {
            let name = if versus == Measure::WinRate { "Humans’ win rate, in points" } else { "Humans less models" };
            let cells = differences
                .iter()
                .map(|each| Cell::over_raters(each.human_vs_model.get(&versus), versus.notation().of_a_difference()));
            table.row([Cell::text(name)], cells);
        }
        for (system, _) in question.results.ranked().into_iter().take(MOST_PLOTTED) {
            let figures = differences.iter().map(|each| each.scores.get(system)?.get(&measure));
            table.row(
                [Cell::text(system)],
                figures.map(|figure| Cell::over_raters(figure, measure.notation().of_a_difference())),
            );
        }
        (!table.rows.is_empty()).then_some(Block::Table(table))
    }
}

impl<'a> Writer<'a> {
    /// The comparison, if its values are few enough to share a chart or a sentence.
    pub fn few_slices(&self) -> Option<&SideBySide> {
        self.report.comparison.as_ref().filter(|comparison| (2..=MOST_SERIES).contains(&comparison.slices.len()))
    }

    pub fn side_by_side(&self) -> Option<Section<'a>> {
        let comparison = self.report.comparison.as_ref()?;
        let by = comparison.by.name();
        let mut blocks = self.details(|question| {
            let slices = comparison
                .slices
                .iter()
                .filter_map(|(name, headlines)| Some(ComparedSlice::of_slice(name, headlines.get(question.id)?)));
            let mut blocks = compared(question, "compared", by, &slices.collect::<Vec<_>>());
            if !blocks.is_empty() {
                blocks.extend(comparison.differences_table(question));
                blocks.push(comparison.links(question));
            }
            blocks
        });
        blocks.push(Block::Aside(match blocks.len() {
            0 => "There are no answers to compare yet.".into(),
            _ if comparison.by == Compare::RaterGroups => {
                "Groups differ only where the interval over raters leaves out 0. \
                That takes three raters in each. No interval allows for how many are looked at."
                    .into()
            }
            _ => "Each value is analysed alone. No difference’s interval allows for how many are looked at.".into(),
        }));
        let thin =
            comparison.slices.iter().filter(|(_, headlines)| headlines.values().any(Headline::has_few_dialogues));
        let thin: Vec<&str> = thin.map(|(value, _)| value).collect();
        if !thin.is_empty() {
            let warning = format!(
                "Some figures for {} rest on fewer than 30 dialogues, so their intervals may be too narrow. Under 10 there is no interval.",
                listed(&thin)
            );
            blocks.insert(0, Block::Warning(warning));
        }
        if comparison.omitted > 0 {
            blocks.push(Block::Warning(format!("This leaves out the rarest values: {} of them.", comparison.omitted)));
        }
        Some(Section::new("comparison", "Side by side", format!("Side by side: {by}"), blocks))
    }

    pub fn exclusions(&self) -> Option<Section<'a>> {
        let exclusions = self.report.exclusions.as_ref()?;
        let mut blocks = vec![Block::Text(format!(
            "Every other figure leaves out {} by {}. This is what that changes.",
            count(exclusions.ratings, "rating"),
            count(exclusions.raters, "excluded rater")
        ))];
        blocks.extend(self.details(|question| {
            let with = exclusions
                .with_excluded
                .get(question.id)
                .map(|headline| ComparedSlice::of_slice("With the excluded", headline));
            let columns: Vec<_> = [ComparedSlice::of_whole("As reported", question)].into_iter().chain(with).collect();
            compared(question, "exclusions", "ratings", &columns)
        }));
        Some(Section::new("exclusions", "Exclusions", "With and without exclusions", blocks))
    }
}

fn compared(question: NamedQuestion, id: &str, by: &str, columns: &[ComparedSlice]) -> Vec<Block> {
    let mut blocks = Vec::new();
    if columns.iter().any(|column| column.counts.ratings > 0) {
        blocks.push(agreement(question, by, columns));
    }
    blocks.extend(scores(question, id, by, columns));
    blocks
}

fn agreement(question: NamedQuestion, by: &str, columns: &[ComparedSlice]) -> Block {
    let measures = [Measure::PercentAgreement, question.results.terms.agreement];
    let judges = distinct(columns.iter().flat_map(|column| column.judges.iter().map(|(name, _)| *name)));
    let pairable = columns.iter().any(|column| column.counts.pairable_items > 0);
    let (judged, label) = match (pairable, question.results.terms.compares_sets()) {
        (true, false) => (Measure::Gap, "Gap of"),
        (true, true) => (Measure::F1Gap, "Gap in F1 of"),
        (false, false) => (Measure::JhPooled, "Agreement of"),
        (false, true) => (Measure::F1Micro, "Micro F1 of"),
    };
    let versus = columns.iter().find_map(|column| column.versus).map(HumanVsModel::headline);
    let mut table = Table::new("Raters and judges", &[by])
        .columns(["Ratings"])
        .measures(&measures)
        .columns(judges.iter().map(|judge| format!("{label} {judge}")))
        .columns(
            versus.map(|measure| if measure == Measure::WinRate { "Humans’ win rate" } else { "Humans less models" }),
        );
    for column in columns {
        let counts = Cell::count(column.counts.ratings).with_line(count(column.counts.dialogues, "dialogue"));
        let judges = judges.iter().map(|judge| {
            let found = column.judges.iter().find(|(name, _)| name == judge);
            Cell::figure(found.and_then(|(_, figures)| figures.get(&judged)), judged.notation())
        });
        let versus = versus
            .map(|measure| Cell::figure(column.versus.and_then(|met| met.figures.get(&measure)), measure.notation()));
        table.row(
            [Cell::text(column.name), counts],
            Cell::each(column.agreement, &measures).into_iter().chain(judges).chain(versus),
        );
    }
    Block::Table(table)
}

fn scores(question: NamedQuestion, id: &str, by: &str, columns: &[ComparedSlice]) -> Option<Block> {
    let measure = question.results.terms.score;
    let all = question.results.lead_scores().into_iter().chain(columns.iter().filter_map(|column| column.scores));
    let systems = distinct(all.flat_map(|scores| scores.ranked(measure)).map(|(name, _)| name));
    let centred = if measure == Measure::Elo { ", each centred on 1500" } else { "" };
    let title = format!("{}: {} by {by}{centred}, from {}", question.stem(), measure.label(), question.lead_source());
    if systems.is_empty() {
        return None;
    }
    if columns.len() > systems.len().max(MOST_SERIES) {
        let mut table = Table::new(title, &[by]).columns(systems.iter().copied());
        for column in columns {
            table.row(
                [Cell::text(column.name)],
                systems.iter().map(|system| score_cell(column.scores, system, measure)),
            );
        }
        return Some(Block::Table(table));
    }
    let names = || columns.iter().map(|column| column.name);
    let mut table = Table::new(&title, &["System"]).columns(names());
    let mut forest = Forest::new(measure.label(), measure.notation()).series(names());
    for (n, &system) in systems.iter().enumerate() {
        table.row([Cell::text(system)], columns.iter().map(|column| score_cell(column.scores, system, measure)));
        if n < MOST_PLOTTED {
            forest.row(system, columns.iter().map(|column| column.scores?.systems.get(system)?.figures.get(&measure)));
        }
    }
    // One axis would invite comparing groups that were fitted apart.
    let mut standings = columns.iter().filter_map(|column| column.scores).flat_map(|scores| scores.systems.values());
    let split = standings.any(|score| score.standing.as_ref().is_some_and(|standing| standing.group > Some(1)));
    let chart = forest
        .draw(&format!("{id}-{}", question.id), &title)
        .map(|chart| chart.of(&[question], question.lead_source()));
    Some(Block::chart_or_table(chart.filter(|_| columns.len() <= MOST_SERIES && !split), table))
}
