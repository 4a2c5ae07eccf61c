//! The payment sheet.

use std::collections::BTreeMap;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::prose;
use crate::people::payment::{self, Line, Rates};
use crate::study::Study;
use crate::web::extract::{Query, StudyCoordinator};
use crate::web::frame::{Frame, attachment};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/raters/payment", page).get("/studies/{slug}/raters/payment.csv", download)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/payment.html")]
struct PaymentPage {
    frame: Frame,
    study: Study,
    query: Fields,
    lines: Vec<Line>,
    total: f64,
    bonuses: BTreeMap<Option<String>, String>,
}

fn rates(query: &Fields) -> Result<Rates> {
    let rate = |name: &str| query.optional_number(name).map(Option::unwrap_or_default);
    Ok(Rates {
        per_item: rate("per_item")?,
        per_hour: rate("per_hour")?,
        prolific_reward: rate("prolific_reward")?,
        screen_out_reward: rate("screen_out_reward")?,
    })
}

async fn page(State(app): State<App>, who: StudyCoordinator, frame: Frame, Query(query): Query) -> Result<PaymentPage> {
    let lines = payment::lines(&app.db, &who.study, rates(&query)?).await?;
    let total = lines.iter().fold(0.0, |sum, line| sum + line.amount);
    let bonuses = payment::bonus_lines(&lines);
    Ok(PaymentPage { frame, study: who.study, query, lines, total, bonuses })
}

async fn download(State(app): State<App>, who: StudyCoordinator, Query(query): Query) -> Page {
    let csv = payment::csv(&payment::lines(&app.db, &who.study, rates(&query)?).await?)?;
    Ok(attachment(&format!("{}-payment.csv", who.study.slug()), "text/csv; charset=utf-8", csv))
}
