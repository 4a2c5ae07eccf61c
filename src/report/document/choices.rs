//! What was chosen: the themes behind wins, systems' profiles, and how far judges' labels match the raters'.

use super::judges::judge_cell;
use super::table::{Cell, Table, measures_present};
use super::{Block, NamedQuestion, Section, Writer, distinct, folded, listed};
use crate::base::prose::count;
use crate::report::chart::{Forest, HeatMap, MOST_SERIES, Tile};
use crate::report::measure::Measure::{self, *};
use crate::report::measure::Notation;
use crate::report::options::OptionReport;
use crate::report::question::JudgeReport;
use crate::report::shares::{Share, Sides};
use crate::report::source::AnswerSource;
use crate::report::wording::figure_of;
use crate::study::ItemShape;

const MOST_NAMED: usize = 3;
const MOST_SYSTEMS: usize = 20;

/// Some options or codes, each with its figures for humans and for models.
pub struct SidesTable<'a> {
    pub shape: ItemShape,
    /// What a row is, such as `Option`.
    pub noun: &'static str,
    pub rows: Vec<(&'a str, &'a Sides)>,
}

pub fn share_cell(share: Option<&Share>) -> Cell {
    Cell::over_raters(share.map(|share| &share.figure), Notation::Share)
}

fn value(share: &Share) -> f64 {
    share.figure.value().unwrap_or_default()
}

/// The commonest few with their shares, such as `“Asks” (41.0%) and “Informs” (12.5%)`.
fn commonest<'a>(shares: impl Iterator<Item = (&'a str, &'a Share)>) -> String {
    let mut shares: Vec<_> = shares.filter(|(_, share)| value(share) > 0.0).collect();
    shares.sort_by(|x, y| value(y.1).total_cmp(&value(x.1)));
    let named = shares
        .iter()
        .take(MOST_NAMED)
        .map(|(label, share)| format!("“{label}” ({})", Notation::Share.write(value(share))));
    if shares.is_empty() { "nothing".into() } else { listed(&named.collect::<Vec<_>>()) }
}

impl SidesTable<'_> {
    fn titles(&self) -> [&'static str; 2] {
        if self.shape == ItemShape::Pair {
            ["Human wins", "Model wins"]
        } else {
            ["Humans’ replies", "Models’ replies"]
        }
    }

    /// A sentence on each side's commonest rows.
    fn summary(&self, source: &str) -> Option<Block> {
        let (_, first) = self.rows.first()?;
        let [humans, models] = self.titles().map(str::to_lowercase);
        let lead_in = if self.shape == ItemShape::Pair { "Behind" } else { "For" };
        Some(Block::Text(format!(
            "{lead_in} {humans} ({}), {source} most often chose {}. {lead_in} {models} ({}), it was {}.",
            count(first.humans.answers, "answer"),
            commonest(self.rows.iter().map(|(label, sides)| (*label, &sides.humans))),
            count(first.models.answers, "answer"),
            commonest(self.rows.iter().map(|(label, sides)| (*label, &sides.models)))
        )))
    }

    /// A chart and its table, with the commonest on the humans' side first. `cell` writes one side's share.
    pub fn draw(
        mut self,
        id: &str,
        title: &str,
        about: Vec<String>,
        cell: fn(Option<&Share>) -> Cell,
    ) -> Option<Block> {
        self.rows.first()?;
        self.rows.sort_by(|x, y| value(&y.1.humans).total_cmp(&value(&x.1.humans)));
        let mut table = Table::new(title, &[self.noun]).columns(self.titles()).columns(["Difference, in points"]);
        let mut forest = Forest::new("Share, %", Notation::Share).series(self.titles().into_iter()).reference(0.0);
        for (label, Sides { humans, models, difference }) in self.rows {
            forest.row(label, [Some(&humans.figure), Some(&models.figure)]);
            table.row(
                [Cell::text(label)],
                [cell(Some(humans)), cell(Some(models)), Cell::over_raters(Some(difference), Notation::Points)],
            );
        }
        Some(Block::chart_or_table(forest.draw(id, title).map(|chart| chart.described(about)), table))
    }
}

impl<'a> Writer<'a> {
    pub fn choices(&self) -> Option<Section<'a>> {
        let asked: Vec<NamedQuestion> =
            self.questions.iter().copied().filter(|question| !question.results.options.is_empty()).collect();
        asked.first()?;
        let mut blocks: Vec<Block> = asked.iter().flat_map(|&question| self.chosen_on(question)).collect();
        blocks.push(match blocks.len() {
            0 => Block::Text("Nobody has answered a choice question yet.".into()),
            _ => Block::Aside("No interval allows for how many options are looked at, so one difference in twenty may look clear by chance.".into()),
        });
        let (tab, title) = match self.report.definition.item_shape() {
            ItemShape::Pair => ("Themes", "What made the difference?"),
            ItemShape::Single => ("Profiles", "What do the replies do?"),
            ItemShape::Dialogue => ("Labels", "What do the dialogues show?"),
        };
        Some(Section::new("options", tab, title, blocks))
    }

    fn chosen_on(&self, question: NamedQuestion) -> Vec<Block> {
        let options = &question.results.options;
        let source = question.results.lead_source.name();
        let overall =
            || options.values().filter_map(|option| Some((option.label.as_str(), option.overall.get(source)?)));
        if overall().all(|(_, share)| share.answers == 0) {
            return Vec::new();
        }
        let by = question.lead_source();
        let shape = self.report.definition.item_shape();
        let sides = |rows| SidesTable { shape, noun: "Option", rows };
        let stem = question.stem();
        let mut blocks =
            vec![Block::Text(format!("On {}, {by} most often chose {}.", question.quoted(), commonest(overall())))];
        let whole = sides(
            options
                .values()
                .filter_map(|option| Some((option.label.as_str(), option.human_vs_model.get(source)?)))
                .collect(),
        );
        blocks.extend(whole.summary(by));
        let title = format!("{stem}: humans and models, by {by}");
        blocks.extend(whole.draw(&format!("options-{}", question.id), &title, question.about(), share_cell));
        if let Some(comparison) = self.few_slices() {
            for (n, (slice, headlines)) in comparison.slices.iter().enumerate() {
                let shares = headlines.get(question.id).into_iter().flat_map(|headline| headline.options.values());
                let rows = options
                    .values()
                    .zip(shares)
                    .filter_map(|(option, own)| Some((option.label.as_str(), own.human_vs_model.as_ref()?)));
                let title = format!("{stem}: humans and models where {} is {slice}, by {by}", comparison.by.name());
                blocks.extend(sides(rows.collect()).draw(
                    &format!("options-{}-{}", question.id, n + 1),
                    &title,
                    question.about(),
                    share_cell,
                ));
            }
        }
        blocks.extend(by_system(question, shape));
        blocks.extend(variety(question));
        blocks.extend(by_source(question));
        blocks.extend(sides_by_source(question));
        blocks.extend(self.options_by_slice(question));
        if shape == ItemShape::Pair {
            blocks.extend(overlap(question));
        }
        blocks
    }

    fn options_by_slice(&self, question: NamedQuestion) -> Vec<Block> {
        let Some(comparison) = self.few_slices() else { return Vec::new() };
        let title = format!("{}: share by {}, from {}", question.stem(), comparison.by.name(), question.lead_source());
        let mut table = Table::new(&title, &["Option"]).columns(comparison.slices.iter().map(|(slice, _)| slice));
        for (id, option) in question.results.options.iter() {
            let shares =
                comparison.slices.values().map(|headlines| Some(&headlines.get(question.id)?.options.get(id)?.overall));
            table.row([Cell::text(&option.label)], shares.map(share_cell));
        }
        folded(title, [Block::Table(table)]).collect()
    }
}

/// Each option's share for each system.
fn by_system(question: NamedQuestion, shape: ItemShape) -> Option<Block> {
    let options = &question.results.options;
    let source = question.results.lead_source.name();
    let of = |option: &'_ OptionReport, system: &str| option.share.get(source)?.get(system).copied();
    let systems: Vec<&str> = options.values().next()?.share.get(source)?.iter().map(|(system, _)| system).collect();
    systems.first()?;
    let (what, key) = match shape {
        ItemShape::Pair => ("behind each system’s wins", "Of the votes that the system won, the % with that option."),
        ItemShape::Single | ItemShape::Dialogue => {
            ("each system’s profile", "Of the system’s replies, the % with that option.")
        }
    };
    let title = format!("{}: {what}, by {}", question.stem(), question.lead_source());
    let shown = &systems[..systems.len().min(MOST_SYSTEMS)];
    let mut map = HeatMap::new(shown.iter(), key);
    let mut table = Table::new(&title, &["Option"]).columns(systems.iter().copied());
    for option in options.values() {
        map.row(
            &option.label,
            shown.iter().map(|system| Some(Tile::new(&of(option, system)?.figure, Notation::Share))),
        );
        table.row([Cell::text(&option.label)], systems.iter().map(|system| share_cell(of(option, system).as_ref())));
    }
    Some(Block::Chart(map.draw(&format!("profiles-{}", question.id), &title).described(question.about()), table))
}

fn variety(question: NamedQuestion) -> Vec<Block> {
    let Some(profiles) = question.results.profiles.get(question.results.lead_source.name()) else { return Vec::new() };
    let measures = [OptionsChosen, Variety];
    let title = format!("{}: variety, by {}", question.stem(), question.lead_source());
    let mut table = Table::new(title, &["System"]).columns(["Replies"]).measures(&measures);
    for (system, profile) in profiles.iter() {
        table.row([Cell::text(system), Cell::count(profile.items)], Cell::each(&profile.figures, &measures));
    }
    let reading = "Variety is the number of equally common options that would be as varied. It is 1 for a system that always does one thing.";
    vec![Block::Table(table), Block::Aside(reading.into())]
}

fn titles(sources: &[&str]) -> Vec<String> {
    sources.iter().map(|source| AnswerSource::named(source).column_title().to_owned()).collect()
}

/// Each option's share of all answers, from the raters and from each judge.
fn by_source(question: NamedQuestion) -> Option<Block> {
    let results = question.results;
    let answered = results.options.values().next()?.overall.iter().filter(|(_, share)| share.answers > 0);
    let sources: Vec<&str> = answered.map(|(source, _)| source).collect();
    let titles = titles(&sources);
    let title = format!("{}: share of all answers", question.stem());
    let mut table = Table::new(&title, &["Option"]).columns(&titles);
    // With many options, a marker for each judge would not fit a page.
    let plotted = if results.options.len() > 12 { &sources[..1] } else { &sources[..sources.len().min(MOST_SERIES)] };
    let mut forest = Forest::new(
        &format!("Share, %{}", if plotted.len() == 1 { format!(": {}", titles[0]) } else { String::new() }),
        Notation::Share,
    )
    .series(titles[..plotted.len()].iter().map(String::as_str))
    .reference(0.0);
    let mut options: Vec<&OptionReport> = results.options.values().collect();
    let lead = |option: &OptionReport| option.overall.get(results.lead_source.name()).map_or(0.0, value);
    options.sort_by(|x, y| lead(y).total_cmp(&lead(x)));
    for option in options {
        forest.row(&option.label, plotted.iter().map(|source| Some(&option.overall.get(source)?.figure)));
        table.row([Cell::text(&option.label)], sources.iter().map(|source| share_cell(option.overall.get(source))));
    }
    let chart = forest.draw(&format!("shares-{}", question.id), &title);
    Some(Block::chart_or_table(chart.map(|chart| chart.of(&[question], &listed(&titles[..plotted.len()]))), table))
}

/// Whether judges see the same differences between humans and models as raters do.
fn sides_by_source(question: NamedQuestion) -> Option<Block> {
    let options = &question.results.options;
    let sources = distinct(options.values().flat_map(|option| option.human_vs_model.iter().map(|(source, _)| source)));
    sources.get(1)?;
    let title = format!("{}: humans less models in points, by who is asked", question.stem());
    let mut table = Table::new(title, &["Option"]).columns(titles(&sources));
    for option in options.values() {
        let differences = sources.iter().map(|source| option.human_vs_model.get(source).map(|sides| &sides.difference));
        table.row([Cell::text(&option.label)], differences.map(|figure| Cell::figure(figure, Notation::Points)));
    }
    Some(Block::Table(table))
}

/// The judges that share an item with the raters, best first.
fn compared_judges(question: NamedQuestion<'_>) -> Vec<(&str, &JudgeReport)> {
    let f1 = |judge: &JudgeReport| figure_of(&judge.figures, F1Micro).value();
    let mut judges: Vec<_> = question.results.judges.iter().filter(|(_, judge)| f1(judge).is_some()).collect();
    judges.sort_by(|x, y| f1(y.1).unwrap_or_default().total_cmp(&f1(x.1).unwrap_or_default()));
    judges
}

fn judges_table(question: NamedQuestion, caption: &str, wanted: &[Measure]) -> Option<Table> {
    let judges = compared_judges(question);
    let measures = measures_present(wanted, judges.iter().map(|(_, judge)| &judge.figures));
    let mut table =
        Table::new(format!("{}: {caption}", question.stem()), &["Judge"]).columns(["Items"]).measures(&measures);
    for (name, judge) in judges {
        let cell = |&measure: &Measure| match measure {
            OverlapChance | OverlapAgreedChance => Cell::value(figure_of(&judge.figures, measure), measure.notation()),
            _ => Cell::of(&judge.figures, measure),
        };
        table.row([judge_cell(question, name), Cell::count(judge.judged_items)], measures.iter().map(cell));
    }
    (!table.rows.is_empty()).then_some(table)
}

fn overlap(question: NamedQuestion) -> Vec<Block> {
    let measures = [Overlap, OverlapChance, OverlapAgreed, OverlapAgreedChance];
    let table = judges_table(question, "overlap of a judge’s options with a rater’s", &measures);
    let reading = "Overlap is the share that both ticked, of the options that either did. By chance, it is what the judge’s \
                   answers to other items would reach.";
    table.map_or_else(Vec::new, |table| vec![Block::Table(table), Block::Aside(reading.into())])
}

/// Each judge's F1 under the raters' own.
pub fn judges_by_f1(question: NamedQuestion) -> Option<Table> {
    let mut table = judges_table(question, "each judge against a rater", &[F1Micro, F1Macro])?;
    let results = question.results;
    if results.agreement.contains_key(&HhF1Micro) && results.counts.pairable_items > 0 {
        table.row(
            [Cell::text("Another rater"), Cell::count(results.counts.pairable_items)],
            Cell::each(&results.agreement, &[HhF1Micro, HhF1Macro]),
        );
        table.rows.rotate_right(1);
    }
    Some(table)
}

/// How far each judge's options match the raters'.
pub fn labels_against_raters(question: NamedQuestion, shape: ItemShape) -> Vec<Block> {
    let measures = [F1Micro, HhF1Micro, F1Gap, F1Macro, HhF1Macro];
    let Some(table) = judges_table(question, "F1 against a rater, beside the raters’ own", &measures) else {
        return Vec::new();
    };
    let mut forest =
        Forest::new("F1 against a rater, %", Notation::Share).series(["Micro", "Macro"].into_iter()).spanning(0.0, 1.0);
    forest.row("Another rater", [HhF1Micro, HhF1Macro].map(|measure| question.results.agreement.get(&measure)));
    for (name, judge) in compared_judges(question) {
        forest.row(name, [F1Micro, F1Macro].map(|measure| judge.figures.get(&measure)));
    }
    let chart = forest
        .draw(&format!("f1-{}", question.id), &table.caption)
        .map(|chart| chart.of(&[question], "each judge against the raters"));
    let reading = "Micro F1 counts every tick alike, and macro F1 every option.";
    let table = Table { beside_chart: true, ..table };
    // The overlap of themes is in their own section.
    let overlap = if shape == ItemShape::Pair { Vec::new() } else { overlap(question) };
    [Block::chart_or_table(chart, table), Block::Aside(reading.into())].into_iter().chain(overlap).collect()
}
