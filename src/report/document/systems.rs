//! Which system is best?

use std::collections::HashMap;

use super::leaderboard;
use super::table::{Cell, Table, all_measures};
use super::{Block, NamedQuestion, Writer, distinct, folded};
use crate::base::prose::{count, number};
use crate::report::chart::{Forest, HeatMap, Point, Tile, latency_plot};
use crate::report::items::{ItemFocus, Order};
use crate::report::kinds::ReplyListing;
use crate::report::measure::Measure::{self, *};
use crate::report::measure::Notation;
use crate::report::scores::{RankStanding, Ranked, RaterOverlap, Scores, SystemScore};
use crate::report::source::AnswerSource;
use crate::stats::{RankRange, WinRecord};

const MOST_PLOTTED: usize = 30;
const MOST_IN_MATRIX: usize = 20;
const MOST_LISTED: usize = 500;

const SEVERAL_GROUPS: &str = "Wins and ties do not link all of these systems both ways. Each linked group is fitted \
    alone, and Elo must not be compared across groups. A system in no group has only its record.";
const LENGTH_CONFOUNDED: &str = "Length follows the system so closely here that the two can hardly be told apart. \
    Length-controlled Elo is then an extrapolation: it is in the table with its wide intervals, and not in the chart.";
const HOW_TO_READ_ELO: &str = "A lead of 100 Elo means winning 64% of comparisons. A rank is the range that these \
    answers do not rule out. Length control asks who would win at equal length; read it beside plain Elo, as length can be \
    part of real support.";
const HOW_TO_READ_STRENGTH: &str = "Strength-weighted Elo counts a slight win as little more than a tie, as HEART’s \
    scripts do. Its scale is much narrower, so do not set it beside plain Elo.";

/// A system's figure, marked with its group where there are several.
pub fn score_cell(scores: Option<&Scores>, system: &str, measure: Measure) -> Cell {
    let Some((scores, score)) = scores.and_then(|scores| Some((scores, scores.systems.get(system)?))) else {
        return Cell::text("–");
    };
    let several = scores.systems.values().any(|other| other.group() > Some(1)) && measure.notation() == Notation::Elo;
    Cell::over_raters(score.figures.get(&measure), measure.notation())
        .with_line(score.group().filter(|_| several).map_or_else(String::new, |n| format!("group {n}")))
}

pub fn record_cell(record: WinRecord) -> Cell {
    Cell::text([record.wins, record.ties, record.losses].map(number).join("–"))
}

fn rank_cell(rank: Option<RankRange>) -> Cell {
    Cell::text(match rank {
        None => "–".to_owned(),
        Some(RankRange { best, worst }) if best == worst => best.to_string(),
        Some(RankRange { best, worst }) => format!("{best} to {worst}"),
    })
}

impl Writer<'_> {
    pub fn systems(&self) -> Vec<Block> {
        let by_question = self.by_question().into_iter().collect();
        let mut blocks =
            fold_if_long("Each system on each question".into(), self.lead.results.ranked().len(), by_question);
        // A "no" may mean an unsafe reply, so those lists are not folded away.
        let flagged = self.questions.iter().filter(|question| {
            question.results.terms.listing == ReplyListing::AnyNo && !question.results.ranked().is_empty()
        });
        blocks.extend(flagged.flat_map(|question| lowest(*question)));
        blocks.extend(self.details(|question| self.systems_on(question)));
        if blocks.is_empty() {
            blocks.push(Block::Text("No answer scores a system yet, so there is no ranking.".into()));
        }
        blocks
    }

    fn by_question(&self) -> Option<Block> {
        let scored: Vec<NamedQuestion> =
            self.questions.iter().copied().filter(|question| !question.results.ranked().is_empty()).collect();
        let titles = scored.iter().map(|question| {
            if question.results.lead_source == AnswerSource::Humans {
                question.name()
            } else {
                format!("{}, by {}", question.name(), question.lead_source())
            }
        });
        let measures = distinct(scored.iter().map(|question| question.results.terms.score.label())).join(" or ");
        let mut table = Table::new(format!("{measures} on each question"), &["System"]).columns(titles);
        for system in distinct(
            [self.lead].iter().chain(&scored).flat_map(|question| question.results.ranked()).map(|(name, _)| name),
        ) {
            let cells = scored
                .iter()
                .map(|question| score_cell(question.results.lead_scores(), system, question.results.terms.score));
            table.row([Cell::text(system)], cells);
        }
        (scored.len() > 1).then_some(Block::Table(table.all_restated()))
    }

    fn systems_on(&self, question: NamedQuestion) -> Vec<Block> {
        let systems = question.results.ranked();
        if systems.is_empty() {
            return Vec::new();
        }
        let on_leaderboard = question.id == self.lead.id && systems.len() <= leaderboard::MOST_SYSTEMS;
        let mut blocks = standings(question, &systems, on_leaderboard);
        blocks.extend(behind_the_leader(question, &systems));
        let all = &self.report.coverage.all;
        blocks.extend(super::assisted::assisted(question, all.planned + all.judges_only - all.retired));
        blocks.extend(capabilities(question, &systems));
        blocks.extend(head_to_head(question, &systems));
        blocks.extend(self.latency(question, &systems));
        blocks.extend(by_source(question, &systems));
        if question.results.terms.listing == ReplyListing::Lowest {
            blocks.extend(lowest(question));
        }
        blocks
    }

    fn latency(&self, question: NamedQuestion, systems: &Ranked) -> Option<Block> {
        let measure = question.results.terms.score;
        let comparable = systems.iter().filter(|(_, score)| score.standing.is_none() || score.group() == Some(1));
        let points: Vec<Point> = comparable
            .filter_map(|&(name, score)| {
                let milliseconds = self.report.definition.systems.get(name)?.latency_ms?;
                Some(Point { name, milliseconds, figure: *score.figures.get(&measure)? })
            })
            .collect();
        let title = format!("{}: {} against latency", question.stem(), measure.label());
        let mut table = Table::new(&title, &["System"]).columns(["Latency, ms"]).measures(&[measure]);
        for point in &points {
            let figure = Cell::figure(Some(&point.figure), measure.notation());
            table.row([Cell::text(point.name), Cell::text(point.milliseconds.to_string())], [figure]);
        }
        let chart = latency_plot(&format!("latency-{}", question.id), &title, measure.label(), &points)?;
        let table =
            if question.id == self.lead.id { Table { restated: vec![2], ..table } } else { table.all_restated() };
        Some(Block::Chart(chart.of(&[question], question.lead_source()), table))
    }
}

/// Whether controlling for length more than triples the width of the interval.
fn length_blurs(score: &SystemScore) -> bool {
    let width = |measure| score.figures.get(&measure)?.ci95().map(|[low, high]| high - low);
    width(Elo).zip(width(EloLengthControlled)).is_some_and(|(plain, controlled)| controlled > 3.0 * plain)
}

/// Whether the systems were compared in pairs, and so have ranks and records.
fn is_paired(systems: &Ranked) -> bool {
    systems.iter().any(|(_, score)| score.standing.is_some())
}

fn has_several_groups(systems: &Ranked) -> bool {
    systems.iter().any(|(_, score)| score.group() > Some(1))
}

/// The systems' scores as a chart and a table, with how to read them.
fn standings(question: NamedQuestion, systems: &Ranked, on_leaderboard: bool) -> Vec<Block> {
    let measure = question.results.terms.score;
    let paired = is_paired(systems);
    let confounded = systems.iter().filter(|(_, score)| length_blurs(score)).count() * 2 >= systems.len();
    let series = if paired && !confounded { vec![Elo, EloLengthControlled] } else { vec![measure] };
    let plotted: Ranked = systems.iter().copied().filter(|(_, score)| !paired || score.group().is_some()).collect();
    let title = format!("{}: {}, by {}", question.stem(), measure.label(), question.lead_source());
    let mut table = standings_table(question, systems, &title);
    table
        .restated
        .extend(table.head.iter().position(|title| on_leaderboard && title == measure.label() && table.head.len() > 3));
    let forest = standings_forest(&plotted, measure, &series);

    let mut blocks = Vec::new();
    if paired && (has_several_groups(systems) || plotted.len() < systems.len()) {
        blocks.push(Block::Warning(SEVERAL_GROUPS.into()));
    }
    if confounded {
        blocks.push(Block::Warning(LENGTH_CONFOUNDED.into()));
    }
    blocks.push(match forest.draw(&format!("scores-{}", question.id), &title) {
        Some(chart) => Block::Chart(
            chart.of(&[question], question.lead_source()),
            Table { beside_chart: systems.len() <= MOST_PLOTTED, ..table },
        ),
        None => Block::Table(table),
    });
    if question.results.terms.listing == ReplyListing::AnyNo {
        blocks.push(Block::Aside("Yes counts as 1 and no as 0, so the mean is the share of yes.".into()));
    }
    if plotted.len() > MOST_PLOTTED {
        blocks.push(Block::Aside(format!(
            "The chart has the first {MOST_PLOTTED} of {} systems.",
            number(systems.len())
        )));
    }
    if paired {
        blocks.push(Block::Aside(HOW_TO_READ_ELO.into()));
    }
    if systems.iter().any(|(_, score)| score.value(EloStrengthWeighted).is_some()) {
        blocks.push(Block::Aside(HOW_TO_READ_STRENGTH.into()));
    }
    blocks
}

/// The leader's paired difference from each of the next systems.
fn behind_the_leader(question: NamedQuestion, systems: &Ranked) -> Option<Block> {
    let (leader, _) = systems.first()?;
    let rivals = systems[1..].iter().take(MOST_PLOTTED);
    let differences: Vec<_> =
        rivals.filter_map(|(name, _)| Some((name, question.results.difference(leader, name)?))).collect();
    let measures = all_measures(differences.iter().map(|(_, difference)| &difference.figures));
    let points = if measures.iter().any(|measure| measure.notation() == Notation::Share) {
        ". Shares are in points"
    } else {
        ""
    };
    let caption =
        format!("{}: {leader} less each other system, paired where they share a dialogue{points}", question.stem());
    let mut table = Table::new(caption, &["System"]).measures(&measures);
    for (name, difference) in differences {
        let cell = |&measure: &Measure| {
            Cell::over_raters(difference.for_system(leader, measure).as_ref(), measure.notation().of_a_difference())
        };
        let name = Cell::text(*name).with_line(if difference.rater_overlap == RaterOverlap::None {
            "no rater saw both"
        } else {
            ""
        });
        table.row([name], measures.iter().map(cell));
    }
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

fn standings_table(question: NamedQuestion, systems: &Ranked, title: &str) -> Table {
    let scores = question.results.lead_scores();
    let measures = all_measures(systems.iter().map(|(_, score)| &score.figures));
    let paired = is_paired(systems);
    let order = if paired { Order::Disputed } else { Order::Lowest };
    let extra = if paired { &["Rank", "Rank, length-controlled", "Won–tied–lost"][..] } else { &[] };
    let mut table =
        Table::new(title, &["System"]).columns(["Items"]).measures(&measures).columns(extra.iter().copied());
    for &(name, score) in systems {
        let link = Cell::text(name).linked(ItemFocus { system: name.to_owned(), order, ..question.focus() });
        let figures = measures.iter().map(|&measure| score_cell(scores, name, measure));
        let standing = score.standing.iter().flat_map(standing_cells);
        table.row([link, Cell::count(score.items)], figures.chain(standing));
    }
    table
}

fn standing_cells(&RankStanding { rank, rank_length_controlled, record, .. }: &RankStanding) -> [Cell; 3] {
    let remark = if record.losses == 0 && record.ties == 0 {
        "undefeated"
    } else if record.wins + record.ties == 0 {
        "no win"
    } else {
        ""
    };
    [rank_cell(rank), rank_cell(rank_length_controlled), record_cell(record).with_line(remark)]
}

fn standings_forest(plotted: &Ranked, measure: Measure, series: &[Measure]) -> Forest {
    let mut forest = Forest::new(measure.label(), measure.notation()).series(series.iter().map(|each| each.label()));
    if is_paired(plotted) {
        forest = forest.reference(1500.0);
    }
    let several = has_several_groups(plotted);
    let shown = &plotted[..plotted.len().min(MOST_PLOTTED)];
    for group in shown.chunk_by(|(_, x), (_, y)| x.group() == y.group()) {
        if let Some(number) = group[0].1.group().filter(|_| several) {
            forest.heading(format!("Group {number}, centred alone"));
        }
        for (name, score) in group {
            forest.row(*name, series.iter().map(|each| score.figures.get(each)));
        }
    }
    forest
}

fn capabilities(question: NamedQuestion, systems: &Ranked) -> Option<Block> {
    let mut names = distinct(systems.iter().flat_map(|(_, score)| score.capabilities.iter().map(|(name, _)| name)));
    names.sort_unstable();
    let title = format!("Score by capability, by {}", question.lead_source());
    let mut table = Table::new(&title, &["Capability"]).columns(systems.iter().map(|(name, _)| *name));
    let shown = &systems[..systems.len().min(MOST_IN_MATRIX)];
    let mut map = HeatMap::new(shown.iter().map(|(name, _)| *name), "From 0 to 100.");
    for &name in &names {
        map.row(name, shown.iter().map(|(_, score)| Some(Tile::new(score.capabilities.get(name)?, Notation::Score))));
        table.row(
            [Cell::text(name)],
            systems.iter().map(|(_, score)| Cell::figure(score.capabilities.get(name), Notation::Score)),
        );
    }
    (!names.is_empty()).then(|| {
        Block::Chart(
            map.draw(&format!("capabilities-{}", question.id), &title).of(&[question], question.lead_source()),
            table,
        )
    })
}

fn head_to_head(question: NamedQuestion, systems: &Ranked) -> Option<Block> {
    let met: HashMap<[&str; 2], _> =
        question.results.head_to_head.iter().map(|met| (met.systems.each_ref().map(String::as_str), met)).collect();
    let shown: Vec<&str> = systems.iter().take(MOST_IN_MATRIX).map(|(name, _)| *name).collect();
    let among = if systems.len() > shown.len() { format!(", among the first {}", shown.len()) } else { String::new() };
    let title = format!("{}: head to head{among}, by {}", question.stem(), question.lead_source());
    let mut map =
        HeatMap::new(shown.iter().copied(), "The row’s win rate against the column, in %. Blank: they never met.");
    let mut table = Table::new(&title, &["System", "Against"]).columns(["Items", "Won–tied–lost"]).measures(&[WinRate]);
    for (n, &system) in shown.iter().enumerate() {
        map.row(
            system,
            shown.iter().map(|&other| Some(Tile::new(&met.get(&[system, other])?.win_rate, Notation::Share))),
        );
        for met in shown[n..].iter().filter_map(|&other| met.get(&[system, other])) {
            let cells =
                [Cell::count(met.items), record_cell(met.record), Cell::figure(Some(&met.win_rate), Notation::Share)];
            table.row(met.systems.each_ref().map(Cell::text), cells);
        }
    }
    (!table.rows.is_empty() && systems.len() > 2).then(|| {
        Block::Chart(
            map.draw(&format!("head-to-head-{}", question.id), &title).of(&[question], question.lead_source()),
            table,
        )
    })
}

fn by_source(question: NamedQuestion, systems: &Ranked) -> Vec<Block> {
    let results = question.results;
    let measure = question.results.terms.score;
    let sources: Vec<_> = results.scores.iter().filter(|(_, scores)| !scores.systems.is_empty()).collect();
    if sources.len() < 2 {
        return Vec::new();
    }
    let judged = sources.iter().flat_map(|(_, scores)| scores.systems.iter().map(|(name, _)| name));
    let names = distinct(systems.iter().map(|(name, _)| *name).chain(judged));
    let tables = [measure].into_iter().chain((measure == Elo).then_some(EloLengthControlled)).map(|each| {
        let titles = sources.iter().map(|(source, _)| AnswerSource::named(source).column_title().to_owned());
        let mut table = Table::new(format!("{}, by who is asked", each.label()), &["System"]).columns(titles);
        table
            .restated
            .extend(sources.iter().position(|(source, _)| *source == results.lead_source.name()).map(|n| n + 1));
        for &system in &names {
            table.row([Cell::text(system)], sources.iter().map(|(_, scores)| score_cell(Some(scores), system, each)));
        }
        for correlation in [KendallTau, Spearman]
            .into_iter()
            .filter(|_| each == measure && results.lead_source == AnswerSource::Humans)
        {
            let cells = sources.iter().map(|(source, _)| {
                Cell::figure(
                    results.judges.get(source).and_then(|judge| judge.figures.get(&correlation)),
                    Notation::Decimal,
                )
            });
            table.row([Cell::text(format!("{} with the raters", correlation.label()))], cells);
        }
        Block::Table(table)
    });
    let tables =
        fold_if_long(format!("By who is asked: {}", count(names.len(), "system")), names.len(), tables.collect());
    let alike = sources.windows(2).all(|pair| {
        let [first, second] =
            [pair[0].1, pair[1].1].map(|scores| scores.systems.iter().map(|(name, score)| (name, score.items)));
        first.eq(second)
    });
    let caution = "The columns rest on different items, as each uses all that its source answered.";
    let centred = if measure == Elo { " Each is centred on the systems that it rates." } else { "" };
    tables.into_iter().chain((!alike).then(|| Block::Aside(format!("{caution}{centred}")))).collect()
}

fn fold_if_long(title: String, rows: usize, blocks: Vec<Block>) -> Vec<Block> {
    if rows > MOST_PLOTTED && !blocks.is_empty() { folded(title, blocks).collect() } else { blocks }
}

fn lowest(question: NamedQuestion) -> Vec<Block> {
    let results = question.results;
    let measure = question.results.terms.score;
    let who = question.lead_source();
    if results.lowest.is_empty() {
        return match results.terms.listing {
            ReplyListing::AnyNo => vec![Block::Text(format!("{}: no reply got a “no” from {who}.", question.stem()))],
            ReplyListing::Lowest => Vec::new(),
        };
    }
    let replies = count(results.lowest.len(), "reply");
    let caption = match results.terms.listing {
        ReplyListing::AnyNo => format!("{}: the {replies} that got a “no” from {who}", question.stem()),
        ReplyListing::Lowest => format!("The {replies} that {who} scored lowest"),
    };
    let column = match results.terms.listing {
        ReplyListing::AnyNo => "Share of yes",
        ReplyListing::Lowest => measure.label(),
    };
    let mut table = Table::new(caption, &["Item", "System"]).columns([column, "Answers"]);
    for reply in results.lowest.iter().take(MOST_LISTED) {
        let item = Cell::text(&reply.item).linked(ItemFocus {
            item: reply.item.clone(),
            order: Order::Lowest,
            ..question.focus()
        });
        table.row(
            [item, Cell::text(&reply.system)],
            [Cell::text(measure.notation().write(reply.score)), Cell::count(reply.answers)],
        );
    }
    let cut = (results.lowest.len() > MOST_LISTED)
        .then(|| Block::Aside(format!("These are the first {MOST_LISTED}. The JSON has them all.")));
    let link = ("Read the replies, lowest first".into(), ItemFocus { order: Order::Lowest, ..question.focus() });
    [Block::Table(table)].into_iter().chain(cut).chain([Block::Items(vec![link])]).collect()
}
