//! How questions, lists and figures are named within the report's sentences.

use super::Report;
use super::measure::{Figures, Measure, Notation};
use super::question::QuestionReport;
use super::selection::{Compare, Selection};
use crate::base::prose::count;
use crate::stats::{Figure, Reason};

/// A question, with its id.
#[derive(Clone, Copy)]
pub struct NamedQuestion<'a> {
    pub id: &'a str,
    pub results: &'a QuestionReport,
}

impl Report {
    pub(super) fn named_questions(&self) -> impl Iterator<Item = NamedQuestion<'_>> + Clone {
        self.questions.iter().map(|(id, results)| NamedQuestion { id, results })
    }

    /// The question that the four answers are about: the one chosen, or else the first that has answers.
    pub(super) fn lead(&self) -> Option<NamedQuestion<'_>> {
        let Selection { question: chosen, source, .. } = &self.selection;
        let chosen = chosen.as_ref().or(self.plan.as_ref().map(|plan| &plan.frozen.intent.question));
        self.named_questions().min_by_key(|NamedQuestion { id, results }| {
            let lacks_source = source.as_ref().is_some_and(|source| *source != results.lead_source);
            let is_unrated = results.counts.ratings == 0;
            (
                chosen.is_none_or(|chosen| chosen != id),
                lacks_source,
                is_unrated,
                is_unrated && results.judges.is_empty(),
                results.judges_only,
                !results.kind.ranks(),
            )
        })
    }
}

impl NamedQuestion<'_> {
    /// Its prompt if that is short enough to be a label, and otherwise its id.
    pub fn name(&self) -> String {
        if self.results.prompt.chars().count() <= 32 {
            return self.results.prompt.clone();
        }
        capitalised(&self.id.replace(['_', '-'], " "))
    }

    /// Its name, to stand within a sentence.
    pub fn quoted(&self) -> String {
        format!("“{}”", self.name())
    }

    /// Its name without a question mark, to stand before a colon.
    pub fn stem(&self) -> String {
        self.name().trim_end_matches('?').to_owned()
    }

    pub fn name_and_group(&self) -> String {
        self.results.group.as_ref().map_or_else(|| self.name(), |group| format!("{} ({group})", self.name()))
    }

    pub fn lead_source(&self) -> &str {
        self.results.lead_source.in_words()
    }
}

impl Selection {
    /// The selection as a sentence; `None` for the whole study.
    pub fn in_words(&self) -> Option<String> {
        let tags = self.tags.iter().map(|(tag, values)| {
            format!("dialogues whose {tag} is {}", values.iter().map(String::as_str).collect::<Vec<_>>().join(" or "))
        });
        let group = self.group.iter().map(|group| format!("raters in the group {group}"));
        let scope = self.scope.iter().map(|scope| format!("raters whose consent covers “{scope}”"));
        let parts: Vec<String> = tags.chain(group).chain(scope).collect();
        (!parts.is_empty()).then(|| format!("Only {}", listed(&parts)))
    }
}

impl Compare {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Tag(tag) => tag,
            Self::RaterGroups => "group of raters",
        }
    }
}

pub fn figure_of(figures: &Figures, measure: Measure) -> Figure {
    figures.get(&measure).copied().unwrap_or(Figure::undefined(Reason::NoData))
}

pub fn without_interval(figures: &Figures, measure: Measure) -> String {
    figure_of(figures, measure).value().map_or_else(|| "undefined".to_owned(), |value| measure.notation().write(value))
}

/// `0.86 (95% CI 0.83 to 0.89)`.
pub fn with_interval(figures: &Figures, measure: Measure) -> String {
    let figure = figure_of(figures, measure);
    written(figure, measure.notation(), figure.ci95(), "")
}

/// A score or a difference with the interval that claims rest on: the one for other raters, wherever there is one.
pub fn with_claim_interval(figure: Figure, notation: Notation) -> String {
    match (figure.ci95_raters(), figure.no_interval()) {
        (Some(ends), _) => written(figure, notation, Some(ends), " over dialogues and raters"),
        (None, Some(why)) => {
            let why = why.explanation().trim_end_matches('.').to_lowercase();
            format!("{} ({why})", written(figure, notation, None, ""))
        }
        (None, None) => written(figure, notation, figure.ci95(), ""),
    }
}

/// A figure with one of its intervals, and what that interval is over.
pub fn written(figure: Figure, notation: Notation, interval: Option<[f64; 2]>, over: &str) -> String {
    let Some(value) = figure.value() else { return "undefined".into() };
    let unit = if notation == Notation::Points { " points" } else { "" };
    let interval = interval.map(|ends| format!(" (95% CI {}{over})", notation.interval(ends)));
    format!("{}{unit}{}", notation.write(value), interval.unwrap_or_default())
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `x, y and z`, or the first few and how many more.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 8;
    let mut names: Vec<String> = names.iter().map(|name| name.as_ref().to_owned()).collect();
    if names.len() > MOST {
        let rest = names.split_off(MOST - 1);
        names.push(count(rest.len(), "other"));
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// Each value once, in the order first met.
pub fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    values.into_iter().fold(Vec::new(), |mut seen, value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        seen
    })
}

/// The text in lines of under so many columns, broken at its spaces.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| columns(line) + columns(word) < width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// How many columns of a terminal the text takes, which also says how wide it is drawn.
pub fn columns(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{2e80}' { 2 } else { 1 }).sum()
}
