//! Turns a row's answers, as its file spells them, into answers in the item's own `a` and `b`.

use std::collections::BTreeSet;
use std::fmt;

use super::subjects::{KnownItem, Subjects};
use crate::base::problems::{Place, Problem};
use crate::base::prose::quoted;
use crate::import::Options;
use crate::import::options::spelling_key;
use crate::import::read::column_key;
use crate::import::records::{Given, LabelRecord};
use crate::study::kinds::{Spelling, options};
use crate::study::{Answer, ItemShape, Question, ScreenChoice, Side, Study, check_judge_name};

/// Spellings that are no answer until the user says what they mean.
pub type UnclearSpellings = BTreeSet<String>;
const MOST_UNCLEAR: usize = 12;
const LONGEST_UNCLEAR: usize = 40;
const REPLY_WORDS: &[&str] = &["model", "reply", "response", "output", "answer", "system"];

/// One row's answers, as they were understood.
pub struct UnderstoodRow<'a> {
    pub item: &'a KnownItem,
    pub by: &'a str,
    pub group: &'a str,
    pub shown_first: Option<Side>,
    pub answers: Vec<ColumnAnswer<'a>>,
}

/// An answer, with the column that it came from.
pub struct ColumnAnswer<'a> {
    pub question: &'a Question,
    pub answer: Answer,
    pub column: &'a str,
}

impl fmt::Display for UnderstoodRow<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}", quoted(self.by), quoted(&self.item.name))?;
        if let Some(side) = self.shown_first {
            write!(f, " with `{side}` first")?;
        }
        for ColumnAnswer { question, answer, .. } in &self.answers {
            write!(f, ", {} {}", question.id, quoted(&answer.cell()))?;
            if let Some(winner) = answer.preferred().and_then(|side| self.item.replies.get(side.index())) {
                write!(f, " ({})", winner.system)?;
            }
        }
        Ok(())
    }
}

pub struct AnswerReader<'a> {
    pub study: &'a Study,
    pub options: &'a Options,
    pub by_judges: bool,
}

/// How a row's words for a reply relate to the item.
struct Sides<'a> {
    item: &'a KnownItem,
    swapped: bool,
    /// The row names its two replies, so `model_1` is its own first.
    numbered: bool,
    shown_first: Option<Side>,
}

fn turned(side: Side, swapped: bool) -> Side {
    if (side == Side::A) == swapped { Side::B } else { Side::A }
}

impl Sides<'_> {
    /// The answer that a word stands for. It is `None` for whatever has two readings, such as `1`, or `left` with no order.
    fn choice(&self, spelled: &str) -> Option<&'static str> {
        let own = |side| Some(turned(side, self.swapped).as_str());
        let on_screen = |place: ScreenChoice| self.shown_first.map(|first| place.unblind(first).as_str());
        let word = column_key(spelled);
        match word.as_str() {
            "a" => return own(Side::A),
            "b" => return own(Side::B),
            "tie" | "tie_(bothbad)" | "both_bad" | "draw" | "equal" | "same" => return Some("tie"),
            "first" | "left" => return on_screen(ScreenChoice::First),
            "second" | "right" => return on_screen(ScreenChoice::Second),
            number if number.parse::<f64>().is_ok() => return None,
            _ => {}
        }
        let by_place = match word.split_once('_').filter(|(noun, _)| REPLY_WORDS.contains(noun)) {
            Some((_, "a")) => own(Side::A),
            Some((_, "b")) => own(Side::B),
            Some((_, "1")) if self.numbered => own(Side::A),
            Some((_, "2")) if self.numbered => own(Side::B),
            _ => None,
        };
        let called = self.item.replies.iter().zip(Side::ALL).filter(|(reply, _)| reply.is_called(spelled.trim()));
        let readings: BTreeSet<&str> = called.map(|(_, side)| side.as_str()).chain(by_place).collect();
        readings.first().copied().filter(|_| readings.len() == 1)
    }
}

impl<'a> AnswerReader<'a> {
    pub fn read(
        &self,
        subjects: &'a Subjects,
        place: &Place,
        record: &'a LabelRecord,
        unclear: &mut UnclearSpellings,
    ) -> Result<UnderstoodRow<'a>, Problem> {
        let subject = &record.subject;
        let (item, swapped) = subjects.find(self.study, subject).map_err(|why| place.problem(&subject.field, why))?;
        if self.by_judges {
            check_judge_name(&record.by).map_err(|why| place.problem("judge", why))?;
        }
        let shown_first = record
            .shown_first
            .filter(|_| self.study.definition.item_shape().has_order())
            .map(|side| turned(side, swapped));
        let sides = Sides { item, swapped, numbered: subject.authors.len() == 2, shown_first };
        // Every answer is read before any is refused, so that all unclear spellings are asked about at once.
        let answers: Vec<_> = record.answers.iter().map(|given| self.answer(&sides, place, given, unclear)).collect();
        let answers = answers.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        Ok(UnderstoodRow { item, by: &record.by, group: &record.group, shown_first, answers })
    }

    fn answer(
        &self,
        sides: &Sides<'_>,
        place: &Place,
        given: &'a Given,
        unclear: &mut UnclearSpellings,
    ) -> Result<Option<ColumnAnswer<'a>>, Problem> {
        let question = self.question(given.question.as_deref()).map_err(|why| place.problem("question", why))?;
        let spelling = (!question.is_text()).then(|| spelling_key(&given.answer));
        let meant = spelling.as_ref().and_then(|key| self.options.answers.get(key)).unwrap_or(&given.answer);
        if meant.is_empty() {
            return Ok(None);
        }
        if self.by_judges && meant.trim().eq_ignore_ascii_case("unparsed") {
            return Ok(Some(ColumnAnswer { question, answer: Answer::Unparsed, column: &given.column }));
        }
        let typed = plain_word(meant);
        let cell = match question.kind.spelling() {
            Spelling::Reply => sides.choice(meant).or_else(|| sides.choice(&typed)).unwrap_or(meant).to_owned(),
            Spelling::Number => plain_number(meant),
            Spelling::Word => typed,
            Spelling::Options => self.each_as_meant(meant),
            Spelling::Verbatim => meant.clone(),
        };
        // A judge may tie where raters may not.
        let lenient = self.by_judges.then(|| question.with_ties()).flatten();
        let read = |strength: &str| lenient.as_ref().unwrap_or(question).read(&cell, strength, &sides.item.checklist);
        let answer = read(&plain_number(&given.strength)).map_err(|why| {
            if read("").is_ok() {
                return place.problem("strength", why);
            }
            let Some(spelling) =
                spelling.filter(|key| key.len() <= LONGEST_UNCLEAR && question.kind.spelling() != Spelling::Verbatim)
            else {
                return place.problem(&given.column, why);
            };
            let flag = quoted(&format!("--answer '{spelling}=…'"));
            if unclear.len() < MOST_UNCLEAR {
                unclear.insert(spelling);
            }
            place.problem(&given.column, format!("{why} Or say what it stands for ({flag})."))
        })?;
        Ok(Some(ColumnAnswer { question, answer, column: &given.column }))
    }

    /// A list of options, with what the user says that each of its words stands for.
    fn each_as_meant(&self, cell: &str) -> String {
        let meant = |word| self.options.answers.get(&spelling_key(word)).map_or(word, String::as_str);
        let words: Vec<&str> = cell.split(options::SEPARATORS).collect();
        let meant: Vec<&str> = words.iter().copied().map(meant).collect();
        if meant == words { cell.to_owned() } else { meant.join(";") }
    }

    fn question(&self, id: Option<&str>) -> Result<&'a Question, String> {
        let definition = &self.study.definition;
        let mut rated = definition.questions.iter().filter(|q| !q.is_text());
        match id {
            Some(id) => definition.question_like(id).or_else(|why| {
                definition.questions.iter().find(|q| column_key(&q.id) == column_key(&plain_word(id))).ok_or(why)
            }),
            None => match definition.item_shape() {
                ItemShape::Pair => rated.min_by_key(|q| !q.kind.name().ranks()),
                ItemShape::Single | ItemShape::Dialogue => rated.next().filter(|_| rated.next().is_none()),
            }
            .ok_or_else(|| "The row names no question. Add a `question` column with the question's id.".into()),
        }
    }
}

/// The cell without a closing full stop, and with the full-width letters and digits of a Chinese keyboard as ASCII.
fn plain_word(cell: &str) -> String {
    let narrow = |c: char| if ('！'..='～').contains(&c) { char::from((u32::from(c) - 0xfee0) as u8) } else { c };
    cell.trim().trim_end_matches(['.', '。']).chars().map(narrow).collect()
}

/// `4.000` and `4e0` as `4`.
fn plain_number(cell: &str) -> String {
    let whole = plain_word(cell).parse::<f64>().ok().filter(|number| number.fract() == 0.0 && number.abs() < 1e9);
    whole.map_or_else(|| cell.to_owned(), |number| number.to_string())
}
