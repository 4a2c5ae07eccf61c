//! What a study's ratings say of how answers vary, for planning a larger one.

use sqlx::PgPool;

use super::data::Data;
use super::kinds;
use super::measure::Measure;
use super::panel::QuestionPanel;
use super::sample::Sample;
use super::selection::{Selection, View};
use super::worker;
use crate::base::error::{Error, Result, invalid};
use crate::stats::{self, Assumptions, Reason, SampledItem};
use crate::study::{Definition, Question, Study};

/// How a question scores systems.
#[derive(Clone, Copy, PartialEq)]
pub enum Scoring {
    Pairs,
    /// By marks whose highest and lowest are so far apart.
    Marks {
        span: f64,
    },
}

impl Scoring {
    pub fn of(question: &Question) -> Option<Self> {
        let method = kinds::method(question).filter(|_| question.kind.name().ranks())?;
        Some(if method.terms().score == Measure::Elo { Self::Pairs } else { Self::Marks { span: method.span() } })
    }

    pub fn span(self) -> f64 {
        if let Self::Marks { span } = self { span } else { 1.0 }
    }

    pub fn guess(self) -> Assumptions {
        if self == Self::Pairs { Assumptions::FOR_PAIRS } else { Assumptions::for_marks(self.span()) }
    }
}

/// The raters' questions that score systems.
pub fn plannable(definition: &Definition) -> impl Iterator<Item = &Question> {
    definition.rater_questions().filter(|question| Scoring::of(question).is_some())
}

/// The one of those that is named, or else the first.
pub fn planned_question<'a>(definition: &'a Definition, id: Option<&str>) -> Result<Option<&'a Question>> {
    let Some(id) = id else { return Ok(plannable(definition).next()) };
    let named = definition.question_like(id).map_err(Error::Invalid)?;
    if !plannable(definition).any(|question| question.id == named.id) {
        invalid!(
            "Raters do not score systems on `{}`. Choose a preference, a scale, yes or no, or a checklist of theirs.",
            named.id
        );
    }
    Ok(Some(named))
}

/// From the pilot's question that scores as this one does: the one of the same id, or else the first.
pub async fn measure(db: &PgPool, pilot: &Study, like: &Question) -> Result<Result<Assumptions, Reason>> {
    let questions = pilot.definition.questions.iter().enumerate();
    let alike = questions.filter(|(_, own)| !own.judges_only && Scoring::of(own) == Scoring::of(like));
    let Some((index, _)) = alike.min_by_key(|(_, own)| own.id != like.id) else { return Ok(Err(Reason::NoData)) };
    // How much preferences vary tells how far apart the systems are. How marks vary about their system's mean does not.
    if pilot.hides_scores() && Scoring::of(like) == Some(Scoring::Pairs) {
        return Ok(Err(Reason::ScoresHidden));
    }
    let shown = Study { definition: Definition { hide_scores: None, ..pilot.definition.clone() }, ..pilot.clone() };
    worker::with_data(db, &shown, move |data| Ok(assumptions(&data, index))).await
}

pub(super) fn assumptions(data: &Data, question: usize) -> Result<Assumptions, Reason> {
    let view = View::new(data, &Selection::default());
    let panel = QuestionPanel::new(data, &view, question).ok_or(Reason::NoData)?;
    let scores = panel.method.scores(data, &panel.people);
    let sample = Sample::new(&panel);
    let rated = || sample.items.iter().filter(|item| item.is_rated());
    let standings: Vec<_> = data.systems.iter().map(|system| scores.systems.get(&system.name)).collect();
    let mut marks = vec![[0.0; 2]; standings.len()];
    for item in rated() {
        let [total, items] = &mut marks[item.first];
        *total += item.mean();
        *items += 1.0;
    }
    let expected = |item: &SampledItem| {
        let Some(second) = item.second else { return Some(marks[item.first][0] / marks[item.first][1]) };
        let [ours, theirs] = [standings[item.first]?, standings[second]?];
        let lead = ours.value(Measure::Elo)? - theirs.value(Measure::Elo)?;
        (ours.group() == theirs.group()).then(|| stats::chance_of_a_win(lead))
    };
    let fitted: Vec<_> = rated().filter_map(|item| Some((*item, expected(item)?))).collect();
    Assumptions::measured(&fitted, sample.predictor().ok().as_ref())
}
