//! The judge-assisted scores beside the people's own, or why there are none.

use super::systems::score_cell;
use super::table::{Cell, Table};
use super::{Block, NamedQuestion, Writer, listed};
use crate::base::prose::number;
use crate::report::assisted::{Assistance, AssistedFigure, AssistedScores};
use crate::report::measure::Measure;
use crate::stats::Reason;

const HOW_TO_READ: &str = "A judge-assisted score estimates what people would say of all the items. The judges only correct for \
    the luck of the sample, so their bias for a system drops out. “Worth” is the ratings with which people alone would be as \
    precise. The answers at the top of the report rest on the people’s own figures.";

/// What would allow the estimate.
fn remedy(reason: Reason) -> &'static str {
    match reason {
        Reason::SampleNotRandom => {
            "Let the study draw them, by its sample of items or of dialogues. If imported ratings are of a random sample, undo \
             their import and say so when you import them again (--random-sample)."
        }
        Reason::NoUnratedItems => "Judges can help only where they cover items or dialogues that people do not.",
        Reason::JudgesIncomplete => "Run a judge on every item, those for judges only too.",
        Reason::TooFewRated => "It takes 10 rated items for each judge, beyond one for each system or pair of systems.",
        _ => "It takes a judge whose answers differ among the rated items.",
    }
}

/// `items` counts the live ones, rated or not.
pub fn assisted(question: NamedQuestion, items: usize) -> Vec<Block> {
    let results = question.results;
    match &results.assisted {
        Assistance::Given(scores) => {
            let late = (!scores.late_systems.is_empty()).then(|| {
                format!(
                    "A system that came late is scored only on the dialogues where people could be given it. This applies to {}.",
                    listed(&scores.late_systems)
                )
            });
            let tables = [table(question, scores), Block::Aside(HOW_TO_READ.into())];
            tables.into_iter().chain(late.map(Block::Warning)).collect()
        }
        Assistance::Refused { reason: Reason::NoData | Reason::UnsupportedKind, .. } => Vec::new(),
        Assistance::Refused { .. } if results.judges.is_empty() => Vec::new(),
        Assistance::Refused { reason, .. } => {
            // No other remedy would help then.
            let reason = if results.counts.items == items { &Reason::NoUnratedItems } else { reason };
            vec![Block::Aside(format!(
                "There are no judge-assisted scores. {} {}",
                reason.explanation(),
                remedy(*reason)
            ))]
        }
    }
}

fn cells(assisted: &AssistedFigure, measure: Measure) -> [Cell; 2] {
    let worth = assisted.worth.map_or(Cell::text("–"), |worth| {
        Cell::text(number(worth.effective_ratings.round())).with_line(format!("{:.2} times those given", worth.gain))
    });
    [Cell::over_raters(Some(&assisted.figure), measure.notation()), worth]
}

fn table(question: NamedQuestion, scores: &AssistedScores) -> Block {
    let results = question.results;
    let measure = results.terms.score;
    let people = results.scores.get("humans");
    let caption = format!("{}: {} by the raters, alone and judge-assisted", question.stem(), measure.label());
    let mut table = Table::new(caption, &["System"]).columns(["Raters alone", "Judge-assisted", "Worth, in ratings"]);
    for (name, _) in people.map(|people| people.ranked(measure)).unwrap_or_default() {
        let assisted = scores.scores.get(name).and_then(|figures| figures.get(&measure));
        table.row(
            [Cell::text(name), score_cell(people, name, measure)],
            assisted.into_iter().flat_map(|own| cells(own, measure)),
        );
    }
    if let Some((met, assisted)) =
        results.human_vs_model.get("humans").zip(scores.human_vs_model.get(&Measure::WinRate))
    {
        let alone = Cell::over_raters(met.figures.get(&Measure::WinRate), Measure::WinRate.notation());
        table.row([Cell::text("Humans’ win rate against models"), alone], cells(assisted, Measure::WinRate));
    }
    Block::Table(table)
}

impl Writer<'_> {
    pub fn assistance(&self) -> Option<String> {
        self.questions.iter().find_map(|question| question.results.assisted.given())?;
        Some(
            "Judge-assisted scores corrected the raters’ scores by the difference between a ridge-weighted sum of the judges’ \
             answers on the rated items and on all items, within each import and system or pair of systems, scaled to minimise \
             the variance."
                .into(),
        )
    }
}
