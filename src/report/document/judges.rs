//! Can a judge stand in for the raters?

use super::choices::labels_against_raters;
use super::table::{Cell, Table, all_measures, measures_present};
use super::{Block, NamedQuestion, Writer, capitalised, distinct, folded, listed};
use crate::base::prose::{count, number};
use crate::report::chart::{Forest, HeatMap, MOST_SERIES, Tile};
use crate::report::items::{ItemFocus, Order};
use crate::report::measure::Measure::{self, *};
use crate::report::measure::{Figures, Notation};
use crate::report::question::{Biases, JudgeReport};
use crate::report::source::AnswerSource;

const AGAINST_RATERS: &str = "each judge against the raters";
const ICCS: [Measure; 4] = [IccConsistency, IccAgreement, IccConsistencySystems, IccAgreementSystems];

/// A judge's name, linked to the items on which it differs from the raters.
pub fn judge_cell(question: NamedQuestion, judge: &str) -> Cell {
    Cell::text(judge).linked(where_judge_differs(question, judge))
}

fn where_judge_differs(question: NamedQuestion, judge: &str) -> ItemFocus {
    ItemFocus { order: Order::Judge, judge: judge.to_owned(), ..question.focus() }
}

fn is_defined(figures: &Figures, measure: Measure) -> bool {
    figures.get(&measure).is_some_and(|figure| figure.value().is_some())
}

impl Writer<'_> {
    pub fn judges(&self) -> Vec<Block> {
        let matched = || self.questions.iter().filter(|question| !question.results.terms.compares_sets());
        let judges = || matched().flat_map(|question| question.results.judges.values());
        let mut blocks = Vec::new();
        let scale_consistency = self.scale_consistency();
        if self.questions.iter().all(|question| question.results.judges.is_empty()) {
            blocks.push(Block::Text("No judge has answered these items.".into()));
        } else if judges().any(|judge| judge.matched_items > 0) {
            blocks.push(Block::Text(
                "The gap is how often a judge matches one rater, less how often two raters match, on the same items. \
                 At zero the judge is as close to a rater as another rater is."
                    .into(),
            ));
            blocks.extend(self.plot(Gap, &[HhMatched, JhMatched, Gap, JhKappa]));
        } else if judges().any(|judge| judge.judged_items > 0) {
            blocks.push(Block::Text(
                "No judged item has two ratings, so the gap to human agreement is undefined. These figures set each \
                 judge against a single rater."
                    .into(),
            ));
            // On a scale, exact matches mostly show how skewed the answers are.
            blocks.extend(self.plot(JhPooled, &[JhPooled, JhKappaPooled]).filter(|_| scale_consistency.is_empty()));
        } else if self
            .questions
            .iter()
            .flat_map(|question| question.results.judges.values())
            .all(|judge| judge.judged_items == 0)
        {
            blocks.push(Block::Text(
                "No item has both a verdict and a rating, so no judge can be set against people.".into(),
            ));
        }
        blocks.extend(scale_consistency);
        blocks.extend(
            self.questions
                .iter()
                .flat_map(|&question| labels_against_raters(question, self.report.definition.item_shape())),
        );
        blocks.extend(self.judges_by_group());
        blocks.extend(self.rare_answers());
        if !self.report.settings.ensemble.is_empty() {
            blocks.push(Block::Aside(format!("The ensemble is {}.", listed(&self.report.settings.ensemble))));
        }
        blocks.extend(self.details(|question| self.judges_on(question)));
        blocks
    }

    /// How many of the rare answers each judge caught, on each question where one answer dominates.
    fn rare_answers(&self) -> Option<Block> {
        let caption = "Where one answer dominates: the items on which at least half of the raters gave another";
        let mut table = Table::new(caption, &["Question", "Judge", "Common answer"]).columns(["Caught"]);
        for &question in &self.questions {
            let common = question.results.common_answer.as_deref().unwrap_or_default();
            for (name, rare) in
                question.results.judges.iter().filter_map(|(name, judge)| Some((name, judge.rare_answers?)))
            {
                let caught = Cell::text(format!("{} of {}", number(rare.caught), number(rare.items)));
                table.row([Cell::text(question.name()), judge_cell(question, name), Cell::text(common)], [caught]);
            }
        }
        (!table.rows.is_empty()).then_some(Block::Table(table))
    }

    fn plot(&self, plotted: Measure, measures: &[Measure]) -> Option<Block> {
        let title = if plotted == Gap {
            "The gap between judge and raters"
        } else {
            "How often a judge gives the rater’s answer"
        };
        let mut forest = if plotted == Gap {
            Forest::new("Judge with rater, less rater with rater, in points", Notation::Points).reference(0.0)
        } else {
            Forest::new("Same answer, %", Notation::Share).spanning(0.0, 1.0)
        };
        let mut table = Table::new(title, &["Question", "Judge"]).columns(["Compared on"]).measures(measures);
        let is_compared = |question: &NamedQuestion| {
            question.results.counts.ratings > 0
                && question.results.judges.values().any(|judge| judge.figures.contains_key(&plotted))
        };
        let compared: Vec<NamedQuestion> = self.questions.iter().copied().filter(is_compared).collect();
        for &question in &compared {
            if self.questions.len() > 1 {
                forest.heading(question.name_and_group());
            }
            for (name, judge) in question.results.judges.iter() {
                forest.row(name, [judge.figures.get(&plotted)]);
                let base = Cell::count(if plotted == Gap { judge.matched_items } else { judge.judged_items });
                table.row(
                    [Cell::text(question.name()), judge_cell(question, name), base],
                    Cell::each(&judge.figures, measures),
                );
            }
        }
        Some(Block::Chart(forest.draw("judges", title)?.of(&compared, AGAINST_RATERS), table.all_restated()))
    }

    /// Each judge's consistency on each scale, at both levels, with the groups side by side.
    fn scale_consistency(&self) -> Vec<Block> {
        let has_icc = |question: &NamedQuestion| {
            question.results.judges.values().any(|judge| is_defined(&judge.figures, IccConsistency))
        };
        let mut scales: Vec<NamedQuestion> = self.questions.iter().copied().filter(has_icc).collect();
        let groups = distinct(scales.iter().map(|question| &question.results.group));
        scales.sort_by_key(|question| groups.iter().position(|group| **group == question.results.group));
        let names = distinct(scales.iter().flat_map(|question| question.results.judges.iter().map(|(name, _)| name)));
        if names.is_empty() {
            return Vec::new();
        }
        let title = "Where a judge can be trusted: consistency with the raters’ mean";
        let map = consistency_map(&scales, &names);
        let mut table = Table::new(title, &["Question", "Judge"]).measures(&ICCS);
        for &question in &scales {
            for (name, judge) in question.results.judges.iter() {
                table.row(
                    [Cell::text(question.name_and_group()), judge_cell(question, name)],
                    ICCS.map(|icc| banded(judge, icc)),
                );
            }
        }
        let caution = "Systems’ means usually agree better than single replies do, so a judge that ranks systems well may \
                       still misjudge a reply. Good, moderate and poor grade only how narrow the interval over systems \
                       is, not how high the ICC is; resamples outside 0 to 1 are dropped, which narrows it.";
        vec![
            Block::Chart(map.draw("trust", title).of(&scales, AGAINST_RATERS), table.all_restated()),
            Block::Aside(caution.into()),
        ]
    }

    fn judges_by_group(&self) -> Vec<Block> {
        let groups = &self.report.groups;
        let figures = || groups.values().flat_map(|group| group.judges.values());
        let has = |measure: &Measure| figures().any(|figures| is_defined(figures, *measure));
        let headline = if has(&Gap) { &[HhMatched, JhMatched, Gap][..] } else { &[JhPooled] };
        let measures: Vec<Measure> = headline.iter().chain(&[Bias]).chain(&ICCS).copied().filter(has).collect();
        if measures.is_empty() {
            return Vec::new();
        }
        let title =
            format!("By group of questions: {}", listed(&groups.iter().map(|(name, _)| name).collect::<Vec<_>>()));
        let mut table = Table::new(&title, &["Judge", "Group"]).measures(&measures);
        let mut forest =
            Forest::new(Gap.label(), Notation::Points).series(groups.iter().map(|(name, _)| name)).reference(0.0);
        for judge in distinct(groups.values().flat_map(|group| group.judges.iter().map(|(name, _)| name))) {
            forest.row(judge, groups.values().map(|group| group.judges.get(judge)?.get(&Gap)));
            for (name, figures) in groups.iter().filter_map(|(name, group)| Some((name, group.judges.get(judge)?))) {
                table.row([Cell::text(judge), Cell::text(name)], Cell::each(figures, &measures));
            }
        }
        let averaged = has(&Bias)
            .then(|| Block::Aside("Bias and ICC are means over the group’s questions, and have no interval.".into()));
        let chart = forest.draw("judges-by-group", &title).filter(|_| groups.len() <= MOST_SERIES);
        let grouped: Vec<_> =
            self.questions.iter().copied().filter(|question| question.results.group.is_some()).collect();
        let block = Block::chart_or_table(chart.map(|chart| chart.of(&grouped, AGAINST_RATERS)), table);
        [block].into_iter().chain(averaged).collect()
    }

    fn judges_on(&self, question: NamedQuestion) -> Vec<Block> {
        let judges = &question.results.judges;
        if judges.is_empty() {
            return Vec::new();
        }
        let any = |measure| judges.values().any(|judge| is_defined(&judge.figures, measure));
        let units = capitalised(question.results.terms.units);
        let mut blocks = Vec::new();
        if any(Gap) {
            let matched = CountColumn { title: &units, count: |judge| judge.matched_items };
            blocks.push(judges_table(question, "Like for like", &[matched], &[HhMatched, JhMatched, Gap, JhKappa]));
            blocks.extend(self.alt_test(question));
        }
        if any(IccConsistency) || any(Bias) {
            let measures = [&[Bias][..], &ICCS].concat();
            blocks.push(judges_table(question, "Against the raters’ mean; bias is judge less raters", &[], &measures));
        }
        blocks.extend(biases(question));
        blocks.extend(undecided(question));
        let also_rated = format!("{units} also rated");
        let counts = [
            CountColumn { title: "Verdicts", count: |judge| judge.verdicts },
            CountColumn { title: "Unparsed", count: |judge| judge.unparsed },
            CountColumn { title: &also_rated, count: |judge| judge.judged_items },
        ];
        if !any(JhPooled) {
            blocks.push(judges_table(question, "What each judge answered", &counts, &[]));
            return blocks;
        }
        let pooled =
            if any(Gap) { &[HhPooled, JhPooled, JhKappaPooled, VsMajority][..] } else { &[JhPooled, JhKappaPooled] };
        blocks.push(judges_table(question, "Over all pairs of votes", &counts, pooled));
        if any(Gap) {
            let caution =
                "Agreement with the majority flatters a judge. It is not comparable with agreement between two raters.";
            blocks.push(Block::Aside(caution.into()));
        }
        if any(JhKept) {
            let decisive = judges_table(question, "Leaving out ties", &[], &[HhNoTies, HhKept, JhNoTies, JhKept]);
            blocks.extend(folded("Agreement without ties", [decisive]));
        }
        if !question.results.answers.is_empty() {
            blocks.extend(folded("Confusion table", confusion(question)));
        }
        let compared = judges.iter().filter(|(_, judge)| judge.judged_items > 0);
        let links = compared.map(|(name, _)| {
            (format!("Where {} differs", AnswerSource::named(name).in_words()), where_judge_differs(question, name))
        });
        blocks.push(Block::Items(links.collect()));
        blocks
    }

    fn alt_test(&self, question: NamedQuestion) -> [Block; 2] {
        let measures = [AltWinningRate, AltAdvantage];
        let mut table = Table::new("The alternative annotator test", &["Judge"])
            .measures(&measures)
            .columns(["Raters it could replace", "Result"]);
        for (name, judge) in question.results.judges.iter() {
            let replaced = judge.alt_raters.iter().filter(|rater| rater.rejected).count();
            let result = judge.alt_passes.map_or(["–".to_owned(), "–".to_owned()], |passes| {
                [
                    format!("{replaced} of {}", judge.alt_raters.len()),
                    match (passes, judge.rare_answers.is_some_and(|rare| rare.misses)) {
                        (true, true) => "passes, but misses the rare answers",
                        (true, false) => "passes",
                        (false, _) => "fails",
                    }
                    .to_owned(),
                ]
            });
            table.row(
                [Cell::text(name)],
                Cell::each(&judge.figures, &measures).into_iter().chain(result.map(Cell::text)),
            );
        }
        let reading = format!(
            "A judge passes if it could replace half of the raters, given a handicap of ε = {} for being cheaper. The \
             advantage is how often it does at least as well as a rater. The test treats items as independent.",
            self.report.settings.alt_test_epsilon
        );
        [Block::Table(table), Block::Aside(reading)]
    }
}

/// Says on how many units the ensemble has no side.
fn undecided(question: NamedQuestion) -> Option<Block> {
    let undecided = question.results.judges.values().find_map(|judge| judge.undecided)?;
    let units = question.results.terms.count(undecided);
    Some(Block::Aside(format!(
        "{}: the ensemble has no answer of its own on {units}, where its members cancel out.",
        question.stem()
    )))
}

/// A row for each judge at each level, and a column for each scale.
fn consistency_map(scales: &[NamedQuestion], names: &[&str]) -> HeatMap {
    let mut map = HeatMap::new(
        scales.iter().map(NamedQuestion::name),
        "ICC(3,1). The word grades the width of its interval; in brackets, the resamples dropped.",
    )
    .grouped(scales.iter().map(|question| question.results.group.clone()));
    for (measure, level) in [(IccConsistencySystems, "systems"), (IccConsistency, "items")] {
        let judged = |name| scales.iter().map(move |question| question.results.judges.get(name));
        for &name in names.iter().filter(|name| judged(name).flatten().any(|judge| is_defined(&judge.figures, measure)))
        {
            map.row(format!("{name}, over {level}"), judged(name).map(|judge| consistency_tile(judge?, measure)));
        }
    }
    map
}

fn consistency_tile(judge: &JudgeReport, measure: Measure) -> Option<Tile> {
    let note =
        judge.bands.get(&measure).and_then(|banded| Some(format!("{} ({})", banded.band?.word(), banded.dropped)));
    Some(Tile::new(judge.figures.get(&measure)?, Notation::Decimal).noted(note.unwrap_or_default()))
}

/// A column of counts in a table of judges.
struct CountColumn<'a> {
    title: &'a str,
    count: fn(&JudgeReport) -> usize,
}

/// A row a judge: these counts, and then those of the wanted measures that any judge has.
fn judges_table(question: NamedQuestion, caption: &str, counts: &[CountColumn], wanted: &[Measure]) -> Block {
    let judges = &question.results.judges;
    let measures = measures_present(wanted, judges.values().map(|judge| &judge.figures));
    let titles = counts.iter().map(|column| column.title);
    let mut table = Table::new(caption, &["Judge"]).columns(titles).measures(&measures);
    for (name, judge) in judges.iter() {
        let counts = counts.iter().map(|column| Cell::count((column.count)(judge)));
        let figures = measures.iter().map(|&measure| banded(judge, measure));
        table.row([judge_cell(question, name)], counts.chain(figures));
    }
    Block::Table(table)
}

/// A figure, with the band of its interval if it has one.
fn banded(judge: &JudgeReport, measure: Measure) -> Cell {
    let cell = Cell::of(&judge.figures, measure);
    match judge.bands.get(&measure).and_then(|banded| Some((banded.band?, banded.dropped))) {
        Some((band, dropped)) => cell.with_line(format!("{}, {} dropped", band.word(), number(dropped))),
        None => cell,
    }
}

fn biases(question: NamedQuestion) -> Vec<Block> {
    let judges = question.results.judges.iter().map(|(name, judge)| (name, &judge.biases));
    let sources: Vec<(&str, &Biases)> = [("Raters", &question.results.biases)].into_iter().chain(judges).collect();
    let measures = all_measures(sources.iter().map(|(_, biases)| &biases.figures));
    let mut table = Table::new("Order, position, length and self-preference", &["Who"]).measures(&measures);
    for (name, biases) in sources {
        let cells = measures.iter().map(|&measure| {
            let noun = if matches!(measure, PositionBias | LengthBias) { "answer" } else { "item" };
            let base = biases.bases.get(&measure).filter(|n| **n > 0).map(|n| count(n, noun));
            Cell::of(&biases.figures, measure).with_line(base.unwrap_or_default())
        });
        table.row([Cell::text(name)], cells);
    }
    let reading = "Position should be near 50%. Length need not be: a longer reply can be the better one, so hold each \
                   judge to the raters’ row. Self-preference is how much more a judge favours its own family than raters do.";
    if measures.is_empty() { Vec::new() } else { vec![Block::Table(table), Block::Aside(reading.into())] }
}

fn confusion(question: NamedQuestion) -> Vec<Block> {
    let answers: Vec<&str> = question.results.answers.iter().map(|(answer, _)| answer).collect();
    let mut table = Table::new("Pairs of a judge’s vote and a rater’s", &["Judge", "Judge said"])
        .columns(answers.iter().map(|answer| format!("Rater said {answer}")));
    for (name, judge) in question.results.judges.iter() {
        for (n, (answer, row)) in answers.iter().zip(&judge.confusion).enumerate() {
            let cells = row.iter().map(|votes| Cell::text(format!("{}", (votes * 100.0).round() / 100.0)));
            table.row([Cell::text(if n == 0 { name } else { "" }), Cell::text(*answer)], cells);
        }
    }
    let mut votes = question.results.judges.values().flat_map(|judge| judge.confusion.iter().flatten());
    let halves = "Each of a judge’s two orders is half of its vote. Where the question has no tie, its tie is half for each side.";
    [Block::Table(table)]
        .into_iter()
        .chain(votes.any(|n| n.fract() > 0.0).then(|| Block::Aside(halves.into())))
        .collect()
}
