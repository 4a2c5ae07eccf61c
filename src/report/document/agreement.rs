//! Do the raters agree?

use std::collections::BTreeMap;

use super::answers::AGREEMENT;
use super::table::{Cell, Table, all_of};
use super::{Asked, Block, Section, Writer, distinct, listed};
use crate::base::prose::{count, number};
use crate::report::chart::{Forest, HeatMap, Tile};
use crate::report::measure::{Measure, Unit};
use crate::report::question::RaterPair;

const MOST_RATERS: usize = 16;

impl Writer<'_> {
    pub fn agreement(&self) -> Section {
        let rated: Vec<Asked> = self.questions.iter().copied().filter(|q| q.of.counts.ratings > 0).collect();
        let mut blocks: Vec<Block> = self.warnings().collect();
        if rated.is_empty() {
            blocks
                .push(Block::Text("Nobody has rated these items yet, so every agreement figure is undefined.".into()));
        } else if rated.iter().all(|question| question.of.counts.pairable_items == 0) {
            blocks.push(Block::Text("No item has two ratings, so every agreement figure is undefined.".into()));
            blocks.extend(self.details(detail));
        } else {
            blocks.extend(overview(&rated));
            blocks.extend(self.agreement_by_group());
            blocks.extend(self.details(detail));
        }
        let unasked: Vec<_> = self.questions.iter().filter(|q| q.of.judges_only).map(Asked::name).collect();
        if !unasked.is_empty() {
            blocks.push(Block::Aside(format!("Only judges were asked about {}.", listed(&unasked))));
        }
        Section { id: "agreement", title: AGREEMENT.into(), blocks }
    }

    fn agreement_by_group(&self) -> Option<Block> {
        let groups = self.report.groups.iter().filter(|(_, group)| group.agreement.len() > 1);
        let measures = all_of(groups.clone().map(|(_, group)| &group.agreement));
        let mut table = Table::new("By group of questions; α is the mean over the group", &["Group"])
            .columns(["Questions"])
            .measures(&measures);
        for (name, group) in groups {
            table.row([Cell::text(name), Cell::count(group.questions.len())], Cell::each(&group.agreement, &measures));
        }
        (!table.rows.is_empty()).then_some(Block::Table(table))
    }
}

fn overview(rated: &[Asked]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let measures = all_of(rated.iter().map(|q| &q.of.agreement));
    let symmetrised = measures.contains(&Measure::AlphaNominalSym);
    let plotted =
        |q: &Asked| std::iter::once(q.of.terms.agreement).chain(symmetrised.then_some(Measure::AlphaNominalSym));
    let series = distinct(rated.iter().flat_map(plotted));
    let mut forest = Forest::new("Krippendorff’s α: 0 is chance, 1 is perfect", Unit::Decimal)
        .series(series.iter().map(|measure| measure.label()))
        .reference(0.0)
        .spanning(0.0, 1.0);
    let mut plotted_table = Table::new("Agreement beyond chance", &["Question"]).measures(&series);
    for question in rated {
        let figures = &question.of.agreement;
        forest.row(question.name_and_group(), series.iter().map(|measure| figures.get(measure)));
        plotted_table.row([Cell::text(question.name_and_group())], Cell::each(figures, &series));
    }
    if rated.len() > 1 {
        blocks.extend(forest.draw("agreement", &plotted_table.caption).map(|chart| Block::Chart(chart, plotted_table)));
    }
    // Two kinds of question share few coefficients, so each gets a table.
    for kind in distinct(rated.iter().map(|q| q.of.kind)) {
        let questions = || rated.iter().filter(|q| q.of.kind == kind);
        let measures = all_of(questions().map(|q| &q.of.agreement));
        let mut table =
            Table::new("Agreement between raters", &["Question"]).columns(["Items rated twice"]).measures(&measures);
        for question in questions() {
            let name = Cell::text(question.name()).linked(question.focus());
            let counts = question.of.counts;
            let items = Cell::count(counts.pairable_items).and(format!("of {}", number(counts.items)));
            table.row([name, items], Cell::each(&question.of.agreement, &measures));
        }
        blocks.push(Block::Table(table));
    }
    blocks.extend(symmetrised.then(|| {
        Block::Aside(
            "Which reply is called a is arbitrary, yet it moves α. The symmetrised α does not move with it, but it \
             credits a shared taste for one source as agreement. Report both."
                .into(),
        )
    }));
    blocks
}

fn detail(question: Asked) -> Vec<Block> {
    let of = question.of;
    let counts = question.of.counts;
    if counts.ratings == 0 {
        return Vec::new();
    }
    let total: usize = of.answers.values().sum();
    let share = |n: usize| Unit::Share.write(n as f64 / total.max(1) as f64);
    let shares: Vec<_> = of.answers.iter().map(|(answer, &n)| format!("“{answer}” {}", share(n))).collect();
    let mut blocks = vec![Block::Text(format!(
        "{} gave {} of {} in {}. Their answers: {}.",
        count(counts.raters, "rater"),
        count(counts.ratings, "rating"),
        count(counts.items, "item"),
        count(counts.dialogues, "dialogue"),
        shares.join(", ")
    ))];
    if counts.pairable_items == 0 {
        return blocks;
    }
    if of.rater_pairs.is_empty() {
        blocks.push(Block::Aside(format!("No two raters share {}, so no pair has a κ.", of.terms.count(10))));
    } else {
        blocks.extend(rater_against_rater(question));
    }
    blocks.push(Block::Items(vec![("Read the most disputed items".into(), question.focus())]));
    blocks
}

fn rater_against_rater(question: Asked) -> Vec<Block> {
    let pairs = &question.of.rater_pairs;
    let measure = question.of.terms.pair;
    let mut raters = BTreeMap::new();
    raters.extend(pairs.iter().flat_map(|pair| pair.numbers.into_iter().zip(&pair.raters)));
    // Growing the set from the busiest pairs keeps the map full even when most raters never met.
    let mut busiest: Vec<&RaterPair> = pairs.iter().collect();
    busiest.sort_by_key(|pair| std::cmp::Reverse(pair.items));
    let mut shown: Vec<usize> = distinct(busiest.iter().take(MOST_RATERS * MOST_RATERS).flat_map(|pair| pair.numbers));
    shown.truncate(MOST_RATERS);
    shown.sort_unstable();
    let among: Vec<_> = pairs.iter().filter(|pair| pair.numbers.iter().all(|rater| shown.contains(rater))).collect();

    let name = |rater: &usize| format!("Rater {rater}");
    let measures = all_of(among.iter().map(|pair| &pair.figures));
    let title = format!("{}: rater against rater, by {}", question.stem(), measure.label());
    let mut table = Table::new(&title, &["Rater", "Other rater"])
        .columns([format!("Shared {}", question.of.terms.units)])
        .measures(&measures);
    for pair in &among {
        let [first, second] = pair.numbers.map(|rater| Cell::text(name(&rater)));
        table.row([first, second, Cell::count(pair.items)], Cell::each(&pair.figures, &measures));
    }
    let mut map =
        HeatMap::new(shown.iter().map(ToString::to_string), "Blank: the two have fewer than 10 answers in common.");
    for &rater in &shown {
        let tiles = shown.iter().map(|&other| {
            let pair = among.iter().find(|pair| pair.numbers == [rater.min(other), rater.max(other)])?;
            Some(Tile::new(pair.figures.get(&measure)?, Unit::Decimal))
        });
        map.row(name(&rater), tiles);
    }
    let mut key = Table::new("The raters’ pseudonyms", &["Rater", "Pseudonym"]);
    shown.iter().for_each(|rater| key.row([Cell::text(name(rater))], [Cell::text(raters[rater])]));

    let mut blocks = vec![Block::Chart(map.draw(&format!("raters-{}", question.id), &title), table)];
    if raters.len() > shown.len() {
        let mut kappas: Vec<f64> = pairs.iter().filter_map(|pair| pair.figures.get(&measure)?.value()).collect();
        kappas.sort_by(f64::total_cmp);
        let spread = match kappas[..] {
            [low, .., high] => format!(
                " Over all {}, κ runs from {}.",
                count(pairs.len(), "pair"),
                Unit::Decimal.interval([low, high])
            ),
            _ => String::new(),
        };
        let some = shown.len();
        let all = number(raters.len());
        blocks.push(Block::Aside(format!(
            "These are the {some} of {all} raters who share most. The JSON has every pair.{spread}"
        )));
    }
    blocks.push(Block::Pseudonyms(key));
    blocks
}
