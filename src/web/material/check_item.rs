//! Giving an item a role and its expected answers, on the form that raters get.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};
use axum::response::IntoResponse;

use super::AtDialogue;
use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::prose::{self, quoted};
use crate::db::ids::{AssignmentId, ItemId};
use crate::manage::check_items;
use crate::study::items::Purpose;
use crate::study::kinds::form::{LONGEST_TEXT, Screen};
use crate::study::whole::{self, WholeDialogue};
use crate::study::{Answers, ItemRole, Question, QuestionKind, Side, Study};
use crate::tasks::rating::form;
use crate::tasks::view::{BlindItem, ShownRole};
use crate::web::extract::Posted;
use crate::web::frame::{Frame, done, refused};
use crate::web::rater::Heading;
use crate::web::rater::item::Stage;
use crate::web::{App, Page, Routes};

const ROLES: &[(ItemRole, &str, &str)] = &[
    (ItemRole::Gold, "Gold", "Looks like any item, and marks the rater."),
    (ItemRole::Attention, "Attention", "Tells the rater to give these answers."),
    (ItemRole::Qualification, "Qualification", "Must be passed before the work starts."),
    (ItemRole::Practice, "Practice", "Comes first, and shows these answers afterwards."),
    (ItemRole::Study, "Ordinary", "Is rated, and enters the report."),
];

pub fn routes() -> Routes {
    let path = "/studies/{slug}/dialogues/{dialogue}/items/{item}";
    Routes::default().get(path, show).post(path, save)
}

#[derive(Template, WebTemplate)]
#[template(path = "material/check_item.html")]
struct CheckItemPage {
    frame: Frame,
    heading: Heading,
    stage: Stage,
    /// The dialogue's page.
    back: String,
    id: ItemId,
    /// The form as it was sent, or as the item stands.
    sent: Fields,
    seen: String,
    why_fixed: Option<&'static str>,
    displaced: usize,
    verdicts: i64,
}

impl CheckItemPage {
    /// No question is required here, so none has a fault of its own.
    fn fault(&self, _: &Question) -> Option<String> {
        None
    }
}

/// The questions that a check item can mark. Any of them may be left out, and strengths are not marked.
fn questions(study: &Study, dialogue: &WholeDialogue) -> Vec<Question> {
    let is_asked = |question: &&Question| !question.kind.name().needs_checklist() || !dialogue.checklist.is_empty();
    let marked = study.definition.rater_questions().filter(|question| !question.is_text()).filter(is_asked);
    marked.map(|question| Question { kind: question.kind.without_strength(), ..question.clone() }).collect()
}

/// Reply `a` is shown first, as it is to a rater who practises.
fn screen(dialogue: &WholeDialogue) -> Screen<'_> {
    Screen { shown_first: Side::A, checklist: &dialogue.checklist }
}

fn item_id(Path((.., id)): &Path<(String, String, String)>) -> Result<ItemId> {
    id.parse().map_err(|_| whole::gone())
}

async fn show(at: AtDialogue, path: Path<(String, String, String)>, frame: Frame) -> Result<CheckItemPage> {
    let study = &at.who.study;
    let dialogue = &at.dialogue;
    let item = dialogue.item(item_id(&path)?)?;
    let mut stored = form::fields_of(&study.definition, &item.expected.clone().unwrap_or_default(), screen(dialogue));
    stored.set("role", if item.role == ItemRole::Study { ItemRole::Gold } else { item.role }.to_string());
    stored.set("feedback", item.feedback.clone().unwrap_or_default());
    let shown = BlindItem {
        assignment: AssignmentId(uuid::Uuid::nil()),
        turns: dialogue.turns.clone(),
        replies: dialogue.replies_of(item).into_iter().map(|reply| reply.continuation.clone()).collect(),
        criteria: dialogue.checklist.iter().map(|criterion| criterion.text.clone()).collect(),
        role: ShownRole::Ordinary,
        skip_counts: false,
    };
    Ok(CheckItemPage {
        heading: Heading { preview: true, ..study.into() },
        stage: Stage {
            task: study.definition.task(),
            item: shown,
            questions: questions(study, dialogue),
            markdown: study.definition.markdown,
        },
        back: at.path(),
        id: item.id,
        sent: frame.sent.clone().unwrap_or(stored),
        seen: check_items::fingerprint(item),
        why_fixed: check_items::why_fixed(dialogue, item),
        displaced: check_items::displaced_by_practice(dialogue, item).len(),
        verdicts: item.verdicts,
        frame,
    })
}

fn purpose(study: &Study, dialogue: &WholeDialogue, form: &Fields) -> Result<Purpose> {
    let role = form.word("role")?;
    let mut expected = Answers::new();
    for question in questions(study, dialogue).iter().filter(|_| role != ItemRole::Study) {
        let unreadable = |_| {
            Error::Invalid(format!(
                "The answer to {} is not one that it can have. Answer it again.",
                quoted(&question.id)
            ))
        };
        let answer = screen(dialogue).read(question, form).map_err(unreadable)?;
        expected.extend(answer.map(|answer| (question.id.clone(), answer)));
    }
    let feedback = form.filled("feedback").filter(|_| role == ItemRole::Practice);
    if feedback.as_ref().is_some_and(|feedback| feedback.chars().count() > LONGEST_TEXT) {
        invalid!("The feedback is over {} characters. Shorten it.", prose::number(LONGEST_TEXT));
    }
    Ok(Purpose { role, expected: Some(expected).filter(|expected| !expected.is_empty()), feedback })
}

async fn save(
    State(app): State<App>,
    at: AtDialogue,
    path: Path<(String, String, String)>,
    frame: Frame,
    Posted(mut form): Posted,
) -> Page {
    let id = item_id(&path)?;
    if form.ticked("clear") {
        form.0.retain(|(name, _)| !name.starts_with("q."));
        return Ok(show(at, path, Frame { sent: Some(form), ..frame }).await?.into_response());
    }
    let saved = async {
        let purpose = purpose(&at.who.study, &at.dialogue, &form)?;
        check_items::set(&app.db, &at.who.actor, &at.who.study, (at.dialogue.id, id), form.get("seen"), purpose).await
    };
    match saved.await {
        Ok(notice) => done(&at.path(), notice),
        Err(error) => {
            let frame = frame.refusing(error, form)?;
            refused(show(at.afresh(&app).await?, path, frame).await?)
        }
    }
}
