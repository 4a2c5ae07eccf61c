//! The planner, and the frozen plan.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::{merge, prose};
use crate::manage::update;
use crate::plan::{self, DesignSize, Plan, PlanRequest, Spending, freezing};
use crate::queue::progress;
use crate::report::pilot;
use crate::study::frozen::{self, FrozenPlan, Intent};
use crate::study::{self, ItemShape, Study, effort, systems, team};
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, attachment, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/plan", planner)
        .post("/studies/{slug}/plan", apply)
        .get("/studies/{slug}/plan/frozen", frozen_page)
        .post("/studies/{slug}/plan/frozen", freeze)
        .get("/studies/{slug}/plan/frozen/plan.md", download)
}

#[derive(Template, WebTemplate)]
#[template(path = "plan/planner.html")]
struct PlannerPage {
    frame: Frame,
    study: Study,
    query: Fields,
    plan: Plan,
    /// Each as its value and its label.
    pilots: Vec<(String, String)>,
}

fn questions(study: &Study) -> Vec<(String, String)> {
    pilot::plannable(&study.definition).map(|question| (question.id.clone(), question.prompt.clone())).collect()
}

impl PlannerPage {
    async fn new(app: &App, who: &StudyCoordinator, frame: Frame, query: Fields) -> Result<Self> {
        let own = [(String::new(), "This study".to_owned())];
        let studies = match &frame.account {
            Some(account) => study::run_by(&app.db, account).await?,
            None => Vec::new(),
        };
        let others = studies.into_iter().filter(|other| other.slug != who.study.slug());
        let pilots = own.into_iter().chain(others.map(|other| (other.slug.clone(), other.slug))).collect();
        Ok(Self { plan: plan_for(app, who, &query).await?, frame, study: who.study.clone(), query, pilots })
    }

    fn address_of(&self, size: &DesignSize) -> String {
        let mut query = self.query.clone();
        query.0.retain(|(name, _)| name != merge::OPENED);
        query.set("dialogues", size.dialogues.to_string());
        query.set("overlap_share", size.overlap_share.to_string());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&query.0).finish();
        format!("/studies/{}/plan?{query}", self.study.slug())
    }
}

/// The plan that a query asks for, on the page and in the API.
pub async fn plan_for(app: &App, who: &StudyCoordinator, query: &Fields) -> Result<Plan> {
    let pilot = match query.filled("pilot") {
        Some(slug) => Some(team::study_of(&app.db, &who.actor, &slug).await?),
        None => None,
    };
    plan::make(&app.db, &who.study, pilot.as_ref(), &PlanRequest::from_fields(query)?).await
}

async fn planner(State(app): State<App>, who: StudyCoordinator, frame: Frame, Query(query): Query) -> Page {
    match PlannerPage::new(&app, &who, frame.clone(), query.clone()).await {
        Ok(page) => Ok(page.into_response()),
        Err(error) => refused(PlannerPage::new(&app, &who, frame.refusing(error, query)?, Fields::default()).await?),
    }
}

async fn apply(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let applied =
        async { update::to_design(&app.db, &who.actor, &who.study, &PlanRequest::from_fields(&form)?, &form).await };
    match applied.await {
        Ok(updated) => {
            // Until there are items, the study has no numbers of its own to show in place of the typed ones.
            let is_supposed = progress::of(&app.db, &who.study).await?.items == 0;
            let kept = form.0.iter().filter(|(name, _)| match name.as_str() {
                "systems" | "dialogues" | "judges" => is_supposed,
                name => ["pilot", "question", "hourly_pay", "detect"].contains(&name),
            });
            let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
            done(&who.path(&format!("/plan?{query}")), updated.design_notice())
        }
        Err(error) => refused(PlannerPage::new(&app, &who, frame.refusing(error, form)?, Fields::default()).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "plan/frozen.html")]
struct FrozenPage {
    frame: Frame,
    study: Study,
    plan: Option<FrozenPlan>,
    /// What would be frozen, for the user to read first.
    preview: Option<FrozenPlan>,
    systems: Vec<String>,
    ratings: u32,
}

async fn frozen_page(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<FrozenPage> {
    Ok(FrozenPage {
        plan: frozen::find(&app.db, &study).await?,
        preview: None,
        systems: systems::names(&app.db, study.id).await?,
        ratings: freezing::planned_ratings(&app.db, &study).await?,
        frame,
        study,
    })
}

fn intent_in(form: &Fields) -> Result<Intent> {
    Ok(Intent {
        question: form.text("question"),
        candidate: form.text("candidate"),
        baseline: form.text("baseline"),
        margin: form.number("margin")?,
        ratings: form.number("ratings")?,
        exclusion: form.text("exclusion"),
    })
}

async fn freeze(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let is_confirmed = form.ticked("confirmed");
    let written = async {
        match is_confirmed {
            true => freezing::freeze(&app.db, &who.actor, &who.study, intent_in(&form)?).await,
            false => freezing::preview(&app.db, &who.study, intent_in(&form)?).await,
        }
    };
    match written.await {
        Ok(_) if is_confirmed => done(&who.path("/plan/frozen"), "The plan is frozen."),
        Ok(plan) => {
            let page = frozen_page(State(app), who, Frame { sent: Some(form), ..frame }).await?;
            Ok(FrozenPage { preview: Some(plan), ..page }.into_response())
        }
        Err(error) => refused(frozen_page(State(app), who, frame.refusing(error, form)?).await?),
    }
}

async fn download(State(app): State<App>, who: StudyCoordinator) -> Page {
    let plan = frozen::get(&app.db, &who.study).await?;
    Ok(attachment(&format!("{}-plan.md", who.study.slug()), "text/markdown; charset=utf-8", plan.text))
}
