//! Building a study's questions.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::prose;
use crate::manage::edit;
use crate::study::{Definition, ItemShape, KindName, Question, QuestionEntry, Study};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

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
    let editor = |(kind, entry): (KindName, QuestionEntry)| {
        let sent =
            frame.sent.clone().filter(|sent| sent.get("editing") == entry.id && sent.get("kind") == kind.as_str());
        Editor { entry, kind, frame: Frame { sent, ..Frame::default() } }
    };
    let editors = stored.chain(blanks).map(editor).collect();
    Ok(QuestionsPage { frozen: edit::questions_frozen(&app.db, &study).await?, frame, study, editors })
}

async fn change(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match edit::update(&app.db, &who.actor, &who.study, |definition| apply(definition, &form)).await {
        Ok(_) => done(&who.path("/questions"), "The questions are saved."),
        Err(error) => refused(questions(State(app), who, frame.refusing(error, form)?).await?),
    }
}

/// Does the form's action to the questions. Each has the same result if it is sent twice.
fn apply(definition: &mut Definition, form: &Fields) -> Result<()> {
    let questions = &mut definition.questions;
    let place = questions.iter().position(|question| question.id == form.get("editing"));
    match (form.get("action"), place) {
        ("remove", Some(place)) => drop(questions.remove(place)),
        ("up", Some(place)) if place > 0 && place + 1 == form.number::<usize>("place")? => {
            questions.swap(place, place - 1)
        }
        ("remove" | "up", _) => {}
        (_, Some(place)) => questions[place] = read_question(form)?,
        (_, None) => {
            let question = read_question(form)?;
            if !questions.contains(&question) {
                questions.push(question);
            }
        }
    }
    Ok(())
}

fn read_question(form: &Fields) -> Result<Question> {
    let entry = QuestionEntry {
        id: form.get("id").trim().to_owned(),
        prompt: form.filled("prompt"),
        help: form.filled("help"),
        group: form.filled("group"),
        required: Some(form.ticked("required")),
        judges_only: Some(form.ticked("judges_only")),
        ..QuestionEntry::from_builder(form.word("kind")?, form)?
    };
    entry.try_into().map_err(Error::Invalid)
}
