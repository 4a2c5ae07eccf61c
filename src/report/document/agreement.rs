//! Do the raters agree?

use std::collections::BTreeMap;

use super::table::{Cell, Table, all_measures};
use super::{Block, NamedQuestion, Writer, distinct, listed};
use crate::base::prose::{count, number};
use crate::report::chart::{Forest, HeatMap, Tile};
use crate::report::measure::{Measure, Notation};
use crate::report::question::RaterPair;

const MOST_RATERS: usize = 16;

impl Writer<'_> {
    pub fn agreement(&self) -> Vec<Block> {
        let rated: Vec<NamedQuestion> =
            self.questions.iter().copied().filter(|question| question.results.counts.ratings > 0).collect();
        let mut blocks: Vec<Block> = Vec::new();
        if rated.is_empty() {
            blocks
                .push(Block::Text("Nobody has rated these items yet, so every agreement figure is undefined.".into()));
        } else if rated.iter().all(|question| question.results.counts.pairable_items == 0) {
            blocks.push(Block::Text("No item has two ratings, so every agreement figure is undefined.".into()));
            blocks.extend(self.details(detail));
        } else {
            blocks.extend(overview(&rated));
            blocks.extend(self.agreement_by_group());
            blocks.extend(self.details(detail));
        }
        let unasked: Vec<_> =
            self.questions.iter().filter(|question| question.results.judges_only).map(NamedQuestion::name).collect();
        if !unasked.is_empty() {
            blocks.push(Block::Aside(format!("Only judges were asked about {}.", listed(&unasked))));
        }
        blocks
    }

    fn agreement_by_group(&self) -> Option<Block> {
        let groups = self.report.groups.iter().filter(|(_, group)| group.agreement.len() > 1);
        let measures = all_measures(groups.clone().map(|(_, group)| &group.agreement));
        let mut table = Table::new("By group of questions; α is the mean over the group", &["Group"])
            .columns(["Questions"])
            .measures(&measures);
        for (name, group) in groups {
            table.row([Cell::text(name), Cell::count(group.questions.len())], Cell::each(&group.agreement, &measures));
        }
        (!table.rows.is_empty()).then_some(Block::Table(table))
    }
}

fn overview(rated: &[NamedQuestion]) -> Vec<Block> {
    let symmetrised = rated.iter().any(|question| question.results.agreement.contains_key(&Measure::AlphaNominalSym));
    let mut blocks = Vec::new();
    if rated.len() > 1 {
        blocks.extend(alpha_chart(rated, symmetrised));
    }
    blocks.extend(tables_by_kind(rated));
    if symmetrised {
        blocks.push(Block::Aside(
            "Which reply is called a is arbitrary, yet it moves α. The symmetrised α does not move with it, but it \
             credits a shared taste for one source as agreement. Report both."
                .into(),
        ));
    }
    blocks
}

fn alpha_chart(rated: &[NamedQuestion], symmetrised: bool) -> Option<Block> {
    let plotted = |question: &NamedQuestion| {
        std::iter::once(question.results.terms.agreement).chain(symmetrised.then_some(Measure::AlphaNominalSym))
    };
    let series = distinct(rated.iter().flat_map(plotted));
    let mut forest = Forest::new("Krippendorff’s α: 0 is chance, 1 is perfect", Notation::Decimal)
        .series(series.iter().map(|measure| measure.label()))
        .reference(0.0)
        .spanning(0.0, 1.0);
    let mut table = Table::new("Agreement beyond chance", &["Question"]).measures(&series);
    for question in rated {
        let figures = &question.results.agreement;
        forest.row(question.name_and_group(), series.iter().map(|measure| figures.get(measure)));
        table.row([Cell::text(question.name_and_group())], Cell::each(figures, &series));
    }
    let chart = forest.draw("agreement", &table.caption)?.of(rated, "the raters");
    Some(Block::Chart(chart, table.all_restated()))
}

/// A table for each kind of question, as two kinds share few coefficients.
fn tables_by_kind(rated: &[NamedQuestion]) -> Vec<Block> {
    let mut blocks = Vec::new();
    for kind in distinct(rated.iter().map(|question| question.results.kind)) {
        let questions = || rated.iter().filter(|question| question.results.kind == kind);
        let measures = all_measures(questions().map(|question| &question.results.agreement));
        let mut table =
            Table::new("Agreement between raters", &["Question"]).columns(["Items rated twice"]).measures(&measures);
        for question in questions() {
            let name = Cell::text(question.name()).linked(question.focus());
            let counts = question.results.counts;
            let items = Cell::count(counts.pairable_items).with_line(format!("of {}", number(counts.items)));
            table.row([name, items], Cell::each(&question.results.agreement, &measures));
        }
        blocks.push(Block::Table(table));
    }
    blocks
}

fn detail(question: NamedQuestion) -> Vec<Block> {
    let results = question.results;
    let counts = question.results.counts;
    if counts.ratings == 0 {
        return Vec::new();
    }
    let total: usize = if results.terms.compares_sets() { counts.ratings } else { results.answers.values().sum() };
    let share = |n: usize| Notation::Share.write(n as f64 / total.max(1) as f64);
    let shares: Vec<_> = results.answers.iter().map(|(answer, &n)| format!("“{answer}” {}", share(n))).collect();
    let mut blocks = vec![Block::Text(format!(
        "{} gave {} of {} in {}.{}",
        count(counts.raters, "rater"),
        count(counts.ratings, "rating"),
        count(counts.items, "item"),
        count(counts.dialogues, "dialogue"),
        if shares.is_empty() { String::new() } else { format!(" Their answers: {}.", shares.join(", ")) }
    ))];
    if counts.pairable_items == 0 {
        return blocks;
    }
    blocks.extend(by_option(question));
    if results.terms.compares_sets() {
        blocks.push(Block::Aside(
            "Agreement is on the whole set. MASI gives part credit to two sets that overlap.".into(),
        ));
    } else if results.rater_pairs.is_empty() {
        blocks.push(Block::Aside(format!("No two raters share {}, so no pair has a κ.", results.terms.count(10))));
    } else {
        blocks.extend(rater_against_rater(question));
    }
    blocks.push(Block::Items(vec![("Read the most disputed items".into(), question.focus())]));
    blocks
}

fn by_option(question: NamedQuestion) -> Option<Block> {
    let measures = [Measure::PercentAgreement, Measure::AlphaNominal, Measure::GwetAc1];
    let mut table =
        Table::new(format!("{}: agreement on each option", question.stem()), &["Option"]).measures(&measures);
    for option in question.results.options.values() {
        table.row([Cell::text(&option.label)], Cell::each(&option.agreement, &measures));
    }
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

fn rater_name(number: usize) -> String {
    format!("Rater {number}")
}

fn rater_against_rater(question: NamedQuestion) -> Vec<Block> {
    let pairs = &question.results.rater_pairs;
    let mut pseudonyms = BTreeMap::new();
    pseudonyms.extend(pairs.iter().flat_map(|pair| pair.numbers.into_iter().zip(&pair.raters)));
    let shown = busiest_raters(pairs);
    let mut blocks = vec![kappa_map(question, &shown)];
    if pseudonyms.len() > shown.len() {
        blocks.push(Block::Aside(format!(
            "These are the {} of {} raters who share most. The JSON has every pair.{}",
            shown.len(),
            number(pseudonyms.len()),
            kappa_range(pairs, question.results.terms.pair).unwrap_or_default()
        )));
    }
    let mut key = Table::new("The raters’ pseudonyms", &["Rater", "Pseudonym"]);
    for rater in shown {
        key.row([Cell::text(rater_name(rater))], [Cell::text(pseudonyms[&rater])]);
    }
    blocks.push(Block::Pseudonyms(key));
    blocks
}

/// The numbers of the raters to show, in order.
fn busiest_raters(pairs: &[RaterPair]) -> Vec<usize> {
    // Growing the set from the busiest pairs keeps the map full even when most raters never met.
    let mut busiest: Vec<&RaterPair> = pairs.iter().collect();
    busiest.sort_by_key(|pair| std::cmp::Reverse(pair.items));
    let mut shown: Vec<usize> = distinct(busiest.iter().take(MOST_RATERS * MOST_RATERS).flat_map(|pair| pair.numbers));
    shown.truncate(MOST_RATERS);
    shown.sort_unstable();
    shown
}

/// Each of the `shown` raters against each other one.
fn kappa_map(question: NamedQuestion, shown: &[usize]) -> Block {
    let measure = question.results.terms.pair;
    let is_shown = |pair: &&RaterPair| pair.numbers.iter().all(|rater| shown.contains(rater));
    let among: Vec<_> = question.results.rater_pairs.iter().filter(is_shown).collect();
    let measures = all_measures(among.iter().map(|pair| &pair.figures));
    let title = format!("{}: rater against rater, by {}", question.stem(), measure.label());
    let mut table = Table::new(&title, &["Rater", "Other rater"])
        .columns([format!("Shared {}", question.results.terms.units)])
        .measures(&measures);
    for pair in &among {
        let [first, second] = pair.numbers.map(|rater| Cell::text(rater_name(rater)));
        table.row([first, second, Cell::count(pair.items)], Cell::each(&pair.figures, &measures));
    }
    let mut map =
        HeatMap::new(shown.iter().map(ToString::to_string), "Blank: the two have fewer than 10 answers in common.");
    for &rater in shown {
        let tiles = shown.iter().map(|&other| {
            let pair = among.iter().find(|pair| pair.numbers == [rater.min(other), rater.max(other)])?;
            Some(Tile::new(pair.figures.get(&measure)?, Notation::Decimal))
        });
        map.row(rater_name(rater), tiles);
    }
    Block::Chart(map.draw(&format!("raters-{}", question.id), &title).of(&[question], "the raters"), table)
}

/// A sentence on the lowest and the highest kappa, with a space before it.
fn kappa_range(pairs: &[RaterPair], measure: Measure) -> Option<String> {
    let mut kappas: Vec<f64> = pairs.iter().filter_map(|pair| pair.figures.get(&measure)?.value()).collect();
    kappas.sort_by(f64::total_cmp);
    let [low, .., high] = kappas[..] else { return None };
    Some(format!(" Over all {}, κ runs from {}.", count(pairs.len(), "pair"), Notation::Decimal.interval([low, high])))
}
