//! "My data": the receipt, the optional scopes, one's own ratings, and withdrawal.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::http::HeaderMap;

use super::Heading;
use super::extract::DataOwner;
use crate::base::error::{Error, Result};
use crate::db::audit::Actor;
use crate::manage::withdrawal::{self, AtStake};
use crate::people::consent::receipt::{self, Receipt};
use crate::people::consent::{Method, Scope, decisions};
use crate::people::participants::Withdrawal;
use crate::study::Task;
use crate::tasks::flags::{self, OwnFlag};
use crate::tasks::rating::own;
use crate::tasks::writing::replies;
use crate::web::extract::Posted;
use crate::web::frame::{Frame, Translated, attachment, done, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/consent", my_data)
        .get("/studies/{slug}/consent/receipt", save_receipt)
        .get("/studies/{slug}/consent/ratings", ratings)
        .post("/studies/{slug}/consent/scopes", change_scopes)
        .post("/studies/{slug}/consent/withdraw", withdraw)
        .post("/studies/{slug}/consent/flags", take_flag_back)
        .get("/my-data/{link}", my_data)
        .post("/my-data/{link}/flags", take_flag_back)
        .get("/my-data/{link}/receipt", save_receipt)
        .get("/my-data/{link}/ratings", ratings)
        .post("/my-data/{link}/scopes", change_scopes)
        .post("/my-data/{link}/withdraw", withdraw)
}

#[derive(Template, WebTemplate)]
#[template(path = "rater/my_data.html")]
struct MyDataPage {
    frame: Frame,
    heading: Heading,
    receipt: Receipt,
    private_link: String,
    home: String,
    /// What they have agreed to. It is empty if no consent is in force.
    scopes: Vec<Scope>,
    withdrawal: Option<Withdrawal>,
    logged_in: bool,
    flags: Vec<OwnFlag>,
    /// What an erasure would destroy.
    at_stake: AtStake,
}

/// One file that needs no server to be read.
#[derive(Template)]
#[template(path = "rater/receipt_file.html")]
struct ReceiptFile {
    frame: Frame,
    heading: Heading,
    receipt: Receipt,
    private_link: String,
}

async fn my_data(
    State(app): State<App>,
    who: DataOwner,
    headers: HeaderMap,
    Translated(frame): Translated,
) -> Result<MyDataPage> {
    let at_stake = withdrawal::at_stake(&app.rater_db, who.rater.id).await?;
    let flags = flags::own(&app.rater_db, who.rater.id).await?;
    let receipt = receipt::of(&app.rater_db, &who.study, &who.rater).await?;
    Ok(MyDataPage {
        frame,
        heading: Heading::from(&who.study),
        private_link: app.absolute(&headers, &format!("/my-data/{}", receipt.private_link)),
        receipt,
        home: who.home,
        scopes: who.rater.scopes,
        withdrawal: who.rater.withdrawal,
        logged_in: who.method == Method::Login,
        flags,
        at_stake,
    })
}

async fn save_receipt(app: State<App>, who: DataOwner, headers: HeaderMap, frame: Translated) -> Page {
    let MyDataPage { frame, heading, receipt, private_link, .. } = my_data(app, who, headers, frame).await?;
    let name = format!("{}-consent-receipt.html", heading.slug);
    let file = ReceiptFile { frame, heading, receipt, private_link }.render().map_err(Error::internal)?;
    Ok(attachment(&name, "text/html; charset=utf-8", file))
}

async fn ratings(State(app): State<App>, who: DataOwner) -> Page {
    let task = who.study.definition.task();
    let csv = match task {
        Task::Rate(_) => own::ratings_csv(&app.rater_db, &who.study, &who.rater).await?,
        Task::Write(_) => replies::own_csv(&app.rater_db, &who.study, &who.rater).await?,
    };
    Ok(attachment(&format!("{}-my-{}.csv", who.study.slug(), task.works()), "text/csv; charset=utf-8", csv))
}

async fn change_scopes(
    State(app): State<App>,
    who: DataOwner,
    Translated(frame): Translated,
    Posted(form): Posted,
) -> Page {
    decisions::change_scopes(
        &app.rater_db,
        &Actor::rater(),
        &who.study,
        who.rater.id,
        &form.words("scope")?,
        who.method,
    )
    .await?;
    done(&who.home, frame.t("choices-saved"))
}

async fn take_flag_back(
    State(app): State<App>,
    who: DataOwner,
    Translated(frame): Translated,
    Posted(form): Posted,
) -> Page {
    flags::take_back(&app.rater_db, who.rater.id, form.number("assignment")?).await?;
    done(&who.home, frame.t("flag-taken-back"))
}

async fn withdraw(State(app): State<App>, who: DataOwner, Posted(form): Posted) -> Page {
    let data = form.word("data")?;
    withdrawal::withdraw(&app.rater_db, &Actor::rater(), &who.study, who.rater.id, data, who.method).await?;
    see_other(&who.home)
}
