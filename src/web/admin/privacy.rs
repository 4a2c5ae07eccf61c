//! What an admin does for others: withdrawing a rater, purging text, and deleting a study.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};

use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::prose::{self, count};
use crate::manage::{edit, purge, withdrawal};
use crate::people::consent::Method;
use crate::people::consent::receipt::{self, ConsentStanding, Decision};
use crate::people::participants;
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

async fn act(State(app): State<App>, _: Admin, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match apply(&app, &who, &form).await {
        Ok(outcome) => done(&who.path("/privacy"), outcome),
        Err(error) => refused(page(&app, who.study, frame.refusing(error, form)?).await?),
    }
}

async fn apply(app: &App, StudyCoordinator { actor, study }: &StudyCoordinator, form: &Fields) -> Result<String> {
    match form.get("action") {
        "withdraw" => {
            let rater = participants::named(&app.db, study, form.get("rater")).await?;
            withdrawal::withdraw(&app.db, actor, study, rater.id, form.word("data")?, Method::Admin).await?;
            withdrawal::outcome(&app.db, rater.id).await
        }
        "purge" => {
            let items =
                purge::purge(&app.db, actor, study, form.get("dialogue").trim(), form.filled("reply").as_deref())
                    .await?;
            Ok(format!("Purged the text, and retired {}.", count(items, "item")))
        }
        _ => invalid!("The form names no action. Reload the page and try again."),
    }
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
