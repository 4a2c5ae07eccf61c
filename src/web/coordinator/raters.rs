//! Enrolling pools and accounts, and pausing or removing a rater.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::merge;
use crate::base::prose::{self, count};
use crate::manage::standing;
use crate::people::enrolment::{self, OnRoster, Standing};
use crate::people::pools::{self, EnrollingPool, Pool, PoolEnrolment};
use crate::study::Study;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/raters", raters).post("/studies/{slug}/raters", change)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/raters.html")]
struct RatersPage {
    frame: Frame,
    study: Study,
    roster: Vec<OnRoster>,
    own_pools: Vec<Pool>,
    enrolled_pools: Vec<EnrollingPool>,
}

async fn raters(State(app): State<App>, who: StudyCoordinator, frame: Frame) -> Result<RatersPage> {
    Ok(RatersPage {
        frame,
        roster: enrolment::roster(&app.db, &who.study).await?,
        own_pools: pools::of(&app.db, &who.actor).await?,
        enrolled_pools: pools::enrolled_in(&app.db, &who.study).await?,
        study: who.study,
    })
}

async fn change(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match apply(&app, &who, &form).await {
        Ok(notice) => done(&who.path("/raters"), notice),
        Err(error) => refused(raters(State(app), who, frame.refusing(error, form)?).await?),
    }
}

async fn apply(app: &App, StudyCoordinator { actor, study }: &StudyCoordinator, form: &Fields) -> Result<String> {
    if form.ticked("standing") {
        let name = form.get("rater");
        let standing = form.word("standing")?;
        let roster = enrolment::roster(&app.db, study).await?;
        if let Some(rater) = roster.iter().find(|rater| rater.name == name) {
            merge::check_seen(form, name, rater.standing, standing)?;
        }
        standing::set(&app.db, actor, study, name, standing).await?;
        Ok(format!("{name} is {standing}. Their earlier ratings still count."))
    } else if form.ticked("stop_pool") {
        pools::stop_enrolling(&app.db, study, form.number("stop_pool")?).await?;
        Ok("People who join that pool from now on are not enrolled.".into())
    } else if form.ticked("pool") {
        let pool = pools::find(&app.db, actor, form.get("pool")).await?;
        let PoolEnrolment { added, refused } =
            pools::enrol(&app.db, actor, &pool, study, form.filled("pool_group").as_deref()).await?;
        let barred = refused
            .first()
            .map_or_else(String::new, |first| format!(" Left out {}: {first}", count(refused.len(), "member")));
        Ok(format!("Enrolled {}. Whoever joins the pool later is enrolled too.{barred}", count(added, "new rater")))
    } else {
        let added = enrolment::enrol(&app.db, actor, study, &form.names("names"), form.get("group")).await?;
        Ok(format!("Enrolled {}.", count(added, "new rater")))
    }
}
