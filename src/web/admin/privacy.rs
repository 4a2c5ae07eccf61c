//! What an admin does for others: withdrawing a rater, purging text, and deleting a study.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};
use axum::response::IntoResponse;

use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::prose;
use crate::base::word_enum::word_enum;
use crate::manage::{edit, purge, withdrawal};
use crate::people::consent::Method;
use crate::people::consent::receipt::{self, ConsentStanding, Decision};
use crate::people::participants::{self, Withdrawal};
use crate::study::{self, Study};
use crate::web::extract::{Admin, Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/privacy", privacy)
        .post("/studies/{slug}/privacy", act)
        .post("/studies/{slug}/delete", delete)
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/privacy.html")]
struct PrivacyPage {
    frame: Frame,
    study: Study,
    standings: Vec<ConsentStanding>,
}

async fn page(app: &App, study: Study, frame: Frame) -> Result<PrivacyPage> {
    Ok(PrivacyPage { frame, standings: receipt::standings(&app.db, &study).await?, study })
}

async fn privacy(State(app): State<App>, _: Admin, who: StudyCoordinator, frame: Frame) -> Result<PrivacyPage> {
    page(&app, who.study, frame).await
}

/// What an act would destroy, with a form that does it.
#[derive(Template, WebTemplate)]
#[template(path = "admin/confirm.html")]
struct ConfirmPage {
    frame: Frame,
    study: Study,
    act: Act,
    /// A withdrawal erases the rater's data.
    erases: bool,
    lines: Vec<String>,
    fields: Vec<(String, String)>,
}

word_enum!(Act { Withdraw = "withdraw", Purge = "purge" });

/// The field by which the page's buttons ask to be shown the consequences first.
const ASK: &str = "ask";

async fn act(State(app): State<App>, _: Admin, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let outcome = if form.ticked(ASK) {
        ask(&app, &who.study, &frame, &form).await
    } else {
        apply(&app, &who, &form).await.and_then(|outcome| done(&who.path("/privacy"), outcome))
    };
    match outcome {
        Ok(response) => Ok(response),
        Err(error) => refused(page(&app, who.study, frame.refusing(error, form)?).await?),
    }
}

async fn ask(app: &App, study: &Study, frame: &Frame, form: &Fields) -> Page {
    let act = form.word("action")?;
    let lines = match act {
        Act::Withdraw => {
            let rater = participants::named(&app.db, study, form.get("rater")).await?;
            withdrawal::preview(&app.db, study, form.get("rater"), rater.id, form.word("data")?).await?
        }
        Act::Purge => purge::preview(&app.db, study, text_in(form)).await?,
    };
    let fields = form.0.iter().filter(|(name, _)| name != ASK).cloned().collect();
    let erases = form.get("data") == Withdrawal::Erase.as_str();
    Ok(ConfirmPage { frame: frame.clone(), study: study.clone(), act, erases, lines, fields }.into_response())
}

async fn apply(app: &App, StudyCoordinator { actor, study }: &StudyCoordinator, form: &Fields) -> Result<String> {
    match form.word("action")? {
        Act::Withdraw => {
            let rater = participants::named(&app.db, study, form.get("rater")).await?;
            withdrawal::withdraw(&app.db, actor, study, rater.id, form.word("data")?, Method::Admin).await?;
            withdrawal::outcome(&app.db, study, rater.id).await
        }
        Act::Purge => purge::purge(&app.db, actor, study, text_in(form)).await,
    }
}

fn text_in(form: &Fields) -> purge::Text<'_> {
    let reply = Some(form.get("reply").trim()).filter(|reply| !reply.is_empty());
    purge::Text { dialogue: form.get("dialogue").trim(), reply }
}

async fn delete(
    State(app): State<App>,
    Admin(admin): Admin,
    Path(slug): Path<String>,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    match study::find(&app.db, &slug).await {
        Ok(study) if form.get("confirm").trim() == slug => edit::delete(&app.db, &admin.actor(), &study).await?,
        Ok(study) => {
            let error = Error::Invalid(format!("To delete the study, type `{slug}`."));
            return refused(page(&app, study, frame.refusing(error, form)?).await?);
        }
        // The form was sent twice.
        Err(Error::NotFound(_)) => {}
        Err(error) => return Err(error),
    }
    done("/", "The study is deleted.")
}
