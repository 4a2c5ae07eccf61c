//! Humans or models?

use super::systems::record_cell;
use super::table::{Cell, Table, all_measures};
use super::{Block, NamedQuestion, Writer, distinct, listed};
use crate::report::chart::{Bars, Forest};
use crate::report::items::{ItemFocus, Order};
use crate::report::measure::{Measure, Notation};
use crate::report::scores::HumanVsModel;
use crate::report::source::AnswerSource;

impl Writer<'_> {
    pub fn versus(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = self.versus_by_question().into_iter().collect();
        if blocks.is_empty() {
            blocks.push(Block::Text(
                "No answer sets a human’s reply against a model’s. A system is human if it is named “human”, or if the \
                 study file gives it kind = \"human\"."
                    .into(),
            ));
        }
        if self.lead.results.lead_human_vs_model().is_some() {
            let focus = |order| ItemFocus { order, ..self.lead.focus() };
            let links = [
                ("Read where humans did best", Order::HumansAhead),
                ("Read where models did best", Order::ModelsAhead),
            ];
            blocks.push(Block::Items(links.map(|(label, order)| (label.into(), focus(order))).into()));
        }
        blocks.extend(self.versus_by_source());
        blocks.extend(self.writers());
        blocks
    }

    /// The whole selection, and then each slice of it.
    fn meetings<'a>(&'a self, question: NamedQuestion<'a>) -> Vec<(&'a str, &'a HumanVsModel)> {
        let slices = self.few_slices().into_iter().flat_map(|comparison| comparison.slices.iter());
        let slices =
            slices.filter_map(|(value, questions)| Some((value, questions.get(question.id)?.human_vs_model.as_ref()?)));
        let whole = question.results.lead_human_vs_model().map(|all| ("all", all));
        whole.into_iter().chain(slices).collect()
    }

    fn versus_by_question(&self) -> Option<Block> {
        let questions: Vec<_> = self
            .questions
            .iter()
            .map(|&question| (question, self.meetings(question)))
            .filter(|(_, met)| !met.is_empty())
            .collect();
        let wholes = || questions.iter().filter_map(|(_, meetings)| meetings.first()).map(|(_, whole)| whole);
        let paired = wholes().next()?.record.is_some();
        let measures = all_measures(wholes().map(|whole| &whole.figures));
        let title = "Human replies against models’";
        let by = self.few_slices().map(|comparison| comparison.by.name());
        let names: Vec<&str> = ["Question"].into_iter().chain(by).collect();
        let mut table =
            Table::new(title, &names).columns(["Items"]).measures(&measures).columns(paired.then_some("Won–tied–lost"));
        let mut bars = Bars::new(["Human wins", "Tie", "Model wins"], "Humans’ win rate");
        let mut forest = Forest::new("Humans’ mean less models’, within a dialogue", Notation::Signed).reference(0.0);
        for (question, meetings) in &questions {
            let mut name = question.name_and_group();
            if question.results.lead_source != AnswerSource::Humans {
                name += &format!(", by {}", question.lead_source());
            }
            if by.is_some() {
                bars.heading(&name);
                forest.heading(&name);
            }
            for (n, &(slice, met)) in meetings.iter().enumerate() {
                let label = if by.is_some() { slice } else { &name };
                let headline = met.figures.get(&met.headline());
                let shares =
                    [Measure::Wins, Measure::Ties, Measure::Losses].map(|share| met.figures.get(&share)?.value());
                bars.row(label, shares.map(Option::unwrap_or_default), headline);
                forest.row(label, [headline]);
                let focus = ItemFocus { order: Order::HumansAhead, ..question.focus() };
                let names = match self.few_slices() {
                    Some(comparison) if n > 0 => vec![Cell::text(""), comparison.slice_cell(slice, focus)],
                    _ => [Cell::text(&name).linked(focus)].into_iter().chain(by.map(|_| Cell::text(slice))).collect(),
                };
                let names = names.into_iter();
                let figures =
                    measures.iter().map(|measure| Cell::over_raters(met.figures.get(measure), measure.notation()));
                let figures = figures.chain(met.record.map(record_cell));
                table.row(names.chain([Cell::count(met.items)]), figures);
            }
        }
        let chart =
            if paired { bars.draw("humans-or-models", title) } else { forest.draw("humans-or-models", title)? };
        let shown: Vec<NamedQuestion> = questions.iter().map(|(question, _)| *question).collect();
        let sources = listed(&distinct(shown.iter().map(NamedQuestion::lead_source)));
        Some(Block::Chart(chart.of(&shown, &sources), table))
    }

    fn versus_by_source(&self) -> Option<Block> {
        let sources = &self.lead.results.human_vs_model;
        let measure = sources.values().nth(1)?.headline();
        let titles = sources.iter().map(|(source, _)| AnswerSource::named(source).column_title().to_owned());
        let caption = format!("Humans against models, by who is asked: {}", measure.label().to_lowercase());
        let mut table = Table::new(caption, &["Question"]).columns(titles);
        for question in self.questions.iter().filter(|question| !question.results.human_vs_model.is_empty()) {
            let figures =
                sources.iter().map(|(source, _)| question.results.human_vs_model.get(source)?.figures.get(&measure));
            table.row([Cell::text(question.name())], figures.map(|figure| Cell::figure(figure, measure.notation())));
        }
        Some(Block::Table(table))
    }
}
