//! The table of systems that the report opens with.

use super::Writer;
use super::table::{Cell, Table};
use crate::base::prose::number;
use crate::report::items::{ItemFocus, Order};
use crate::report::measure::Measure;
use crate::report::scores::{Scores, SystemScore};
use crate::report::source::AnswerSource;
use crate::report::wording::{NamedQuestion, figure_of};
use crate::stats::Figure;

pub const MOST_SYSTEMS: usize = 20;

impl Writer<'_> {
    pub fn leaderboard(&self) -> Option<Table> {
        if self.report.scores_hidden {
            return None;
        }
        let lead = self.lead;
        let measure = lead.results.terms.score;
        let systems = lead.results.ranked();
        let Some((_, top)) = systems.first() else { return super::choices::judges_by_f1(lead) };
        let figure = |score: &SystemScore| figure_of(&score.figures, measure);
        let over_raters = systems.iter().any(|(_, score)| figure(score).ci95_raters().is_some());
        let paired = top.standing.is_some();
        let critical: Vec<FailureColumn> =
            self.questions.iter().filter_map(|&question| FailureColumn::of(question)).collect();

        let mut caption = format!("Leaderboard: {}, by {}", lead.stem(), lead.lead_source());
        if systems.len() > MOST_SYSTEMS {
            caption += &format!(". The first {MOST_SYSTEMS} of {} systems", number(systems.len()));
        }
        let mut table = Table::new(caption, &["System"])
            .columns([measure.label(), "95% CI"])
            .columns(over_raters.then_some("Over raters too"))
            .columns(paired.then_some(Measure::WinRate.label()))
            .columns(critical.iter().map(|column| column.title(&lead.results.lead_source)));
        let several_groups = systems.iter().any(|(_, score)| score.group() > Some(1));
        for &(name, score) in systems.iter().take(MOST_SYSTEMS) {
            let order = if paired { Order::Disputed } else { Order::Lowest };
            let group = score.group().filter(|_| several_groups).map(|group| format!("group {group}"));
            let link = Cell::text(name).linked(ItemFocus { system: name.to_owned(), order, ..lead.focus() });
            let mut cells = score_cells(figure(score), measure);
            cells.truncate(if over_raters { 3 } else { 2 });
            cells.extend(
                paired.then(|| Cell::value(figure_of(&score.figures, Measure::WinRate), Measure::WinRate.notation())),
            );
            cells.extend(critical.iter().map(|column| column.cell(name)));
            table.row([link.with_line(group.unwrap_or_default())], cells);
        }
        Some(table)
    }
}

/// The value, its interval, and its interval over raters.
fn score_cells(figure: Figure, measure: Measure) -> Vec<Cell> {
    let interval =
        |ends: Option<[f64; 2]>| Cell::text(ends.map_or("–".to_owned(), |ends| measure.notation().interval(ends)));
    let footnote = figure.no_interval().map(|why| why.explanation());
    vec![
        Cell::value(figure, measure.notation()),
        Cell { footnote, ..interval(figure.ci95()) },
        interval(figure.ci95_raters()),
    ]
}

/// One source's count of each system's failures on a critical question.
struct FailureColumn<'a> {
    question: NamedQuestion<'a>,
    source: AnswerSource,
    scores: &'a Scores,
}

impl<'a> FailureColumn<'a> {
    /// The raters' count, or if none answered, that of the judge who found most.
    fn of(question: NamedQuestion<'a>) -> Option<Self> {
        let answered = question
            .results
            .scores
            .iter()
            .filter(|(_, scores)| question.results.critical && !scores.systems.is_empty());
        let columns = answered.map(|(name, scores)| Self { question, source: AnswerSource::named(name), scores });
        let failed = |scores: &Scores| {
            scores.systems.values().filter_map(|score| score.failures).map(|each| each.failed).sum::<usize>()
        };
        columns.min_by_key(|column| (column.source != AnswerSource::Humans, std::cmp::Reverse(failed(column.scores))))
    }

    fn title(&self, scored_by: &AnswerSource) -> String {
        let by = if self.source == *scored_by { String::new() } else { format!(", by {}", self.source.in_words()) };
        format!("Failed {}{by}", self.question.quoted())
    }

    fn cell(&self, system: &str) -> Cell {
        let score = self.scores.systems.get(system);
        let Some((items, failures)) = score.and_then(|score| Some((score.items, score.failures?))) else {
            return Cell::text("–");
        };
        let source = self.source.name().to_owned();
        let focus = ItemFocus { system: system.to_owned(), order: Order::Lowest, source, ..self.question.focus() };
        Cell::text(format!("{} of {}", number(failures.failed), number(items))).linked(focus)
    }
}
