//! Building a study's questions.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::merge;
use crate::base::prose::{self, quoted};
use crate::manage::update;
use crate::study::{Definition, ItemShape, KindName, Question, QuestionEntry, Study};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

const CRITICAL: &str = "Critical: a “no” is a failure, which the report puts first";

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/questions", questions).post("/studies/{slug}/questions", change)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/questions.html")]
struct QuestionsPage {
    frame: Frame,
    study: Study,
    frozen: bool,
    /// The study's questions, and then a blank one of each kind that it can take.
    editors: Vec<Editor>,
}

struct Editor {
    entry: QuestionEntry,
    kind: KindName,
    /// Holds the refused form, if it was this editor's.
    frame: Frame,
}

async fn questions(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<QuestionsPage> {
    let suitable = KindName::ALL.iter().filter(|kind| kind.suits(study.definition.item_shape()));
    let blanks = suitable.map(|&kind| (kind, QuestionEntry::default()));
    let stored = study.definition.questions.iter().map(|question| (question.kind.name(), question.clone().into()));
    // The form of a question that is gone comes back in the blank editor of its kind.
    let edited = frame.sent.as_ref().map(|sent| sent.get("editing")).unwrap_or_default();
    let edited = if study.definition.questions.iter().any(|question| question.id == edited) { edited } else { "" };
    let editor = |(kind, entry): (KindName, QuestionEntry)| {
        let sent = frame.sent.clone().filter(|sent| edited == entry.id && sent.get("kind") == kind.as_str());
        Editor { entry, kind, frame: Frame { sent, ..Frame::default() } }
    };
    let editors = stored.chain(blanks).map(editor).collect();
    Ok(QuestionsPage { frozen: update::questions_frozen(&app.db, &study).await?, frame, study, editors })
}

async fn change(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let mut notice = String::new();
    let change = |definition: &mut Definition| {
        let pairing = definition.pairing();
        notice = apply(&mut definition.questions, &form)?;
        // A study of pairs stays one when its last preference goes.
        if definition.pairing() != pairing && definition.shape_by_questions().is_none() {
            definition.pairing = Some(pairing);
        }
        Ok(())
    };
    match update::apply(&app.db, &who.actor, &who.study, change).await {
        Ok(_) => done(&who.path("/questions"), notice),
        Err(error) => refused(questions(State(app), who, frame.refusing(error, form)?).await?),
    }
}

/// Does the form's action to the questions, and says what it did. Each has the same result if it is sent twice.
fn apply(questions: &mut Vec<Question>, form: &Fields) -> Result<String> {
    let editing = form.get("editing");
    if form.get("action") == "remove" {
        questions.retain(|question| question.id != editing);
        return Ok(format!("The question {} is removed.", quoted(editing)));
    }
    if form.get("action") == "mark" {
        return mark_critical(questions, form);
    }
    let place = save(questions, form)?;
    if form.get("action") != "up" {
        return Ok("The questions are saved.".into());
    }
    // From any other place it has been moved already, by this form or by another.
    let moves = place > 0 && place + 1 == form.number::<usize>("place")?;
    if moves {
        questions.swap(place, place - 1);
    }
    Ok(format!("The questions are saved, and this one is number {}.", if moves { place } else { place + 1 }))
}

/// Sets the one key that can still change once the questions are frozen.
fn mark_critical(questions: &mut [Question], form: &Fields) -> Result<String> {
    let id = form.get("editing");
    let found = questions.iter_mut().find(|question| question.id == id && question.kind.name().can_be_critical());
    let Some(question) = found else {
        invalid!("The study has no yes-or-no question {}. Reload the page.", quoted(id))
    };
    question.critical = form.ticked("critical");
    Ok(format!(
        "A “no” to {} {} as a failure.",
        quoted(id),
        if question.critical { "counts" } else { "does not count" }
    ))
}

/// Stores the form's question, and returns its place.
fn save(questions: &mut Vec<Question>, form: &Fields) -> Result<usize> {
    let editing = form.get("editing");
    let typed = read_question(form)?;
    if let Some(place) = questions.iter().position(|question| question.id == editing) {
        let replace = |question: &mut Question| {
            *question = typed;
            Ok(())
        };
        return merge::apply(form, &mut questions[place], replace).and(Ok(place));
    }
    if let Some(place) = questions.iter().position(|question| *question == typed) {
        return Ok(place);
    }
    if !editing.is_empty() {
        invalid!(
            "The question {} was removed or renamed after you opened this page. What you typed is below, to be added anew.",
            quoted(editing)
        );
    }
    questions.push(typed);
    Ok(questions.len() - 1)
}

fn read_question(form: &Fields) -> Result<Question> {
    let entry = QuestionEntry {
        id: form.get("id").trim().to_owned(),
        prompt: form.filled("prompt"),
        help: form.filled("help"),
        group: form.filled("group"),
        required: Some(form.ticked("required")),
        judges_only: Some(form.ticked("judges_only")),
        critical: Some(form.ticked("critical")),
        ..QuestionEntry::from_builder(form.word("kind")?, form)?
    };
    entry.try_into().map_err(Error::Invalid)
}
