//! The pages that everyone has: home, logging in and out, one's password, and the first admin.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};

use super::extract::{AccountLogin, MaybeLogin, Posted, Query};
use super::frame::{Frame, done, refused, see_other};
use super::session::{enter, local_path, login_cookie};
use super::{App, Page, Routes};
use crate::accounts::logins::{self, Holder, Login};
use crate::accounts::{self, setup};
use crate::base::error::Error;
use crate::people::participants::{self, Participation};
use crate::study::{self, Listed};

pub fn routes() -> Routes {
    Routes::default()
        .get("/", home)
        .get("/login", login_form)
        .post("/login", log_in)
        .post("/logout", log_out)
        .get("/password", password_form)
        .post("/password", change_password)
        .get("/setup/{token}", setup_form)
        .post("/setup/{token}", create_admin)
}

#[derive(Template, WebTemplate)]
#[template(path = "home.html")]
struct HomePage {
    frame: Frame,
    running: Vec<Listed>,
    rating: Vec<Participation>,
}

async fn home(State(app): State<App>, login: Login, frame: Frame) -> Page {
    let account = match &login.holder {
        Holder::Account(account) => account,
        Holder::Participant { slug, .. } => return see_other(&format!("/studies/{slug}/rate")),
    };
    let running = study::run_by(&app.rater_db, account).await?;
    let rating = participants::of_account(&app.rater_db, account.id).await?;
    Ok(HomePage { frame, running, rating }.into_response())
}

#[derive(Template, WebTemplate)]
#[template(path = "login.html")]
struct LoginPage {
    frame: Frame,
    next: String,
}

async fn login_form(frame: Frame, Query(query): Query) -> LoginPage {
    LoginPage { frame, next: local_path(query.get("next")).to_owned() }
}

async fn log_in(State(app): State<App>, frame: Frame, headers: HeaderMap, Posted(form): Posted) -> Page {
    let next = local_path(form.get("next")).to_owned();
    match logins::log_in(&app.rater_db, form.get("username"), form.get("password")).await {
        Ok(login) => Ok(enter(&app, &headers, &login.token, &next)),
        Err(error) => Ok((error.status(), LoginPage { frame: frame.refusing(error, form)?, next }).into_response()),
    }
}

async fn log_out(State(app): State<App>, MaybeLogin(login): MaybeLogin, headers: HeaderMap) -> Page {
    if let Some(login) = login {
        logins::log_out(&app.rater_db, &login.token).await?;
    }
    Ok((login_cookie(&app, &headers, None), Redirect::to("/login")).into_response())
}

#[derive(Template, WebTemplate)]
#[template(path = "password.html")]
struct PasswordPage {
    frame: Frame,
}

async fn password_form(_: AccountLogin, frame: Frame) -> PasswordPage {
    PasswordPage { frame }
}

async fn change_password(State(app): State<App>, login: AccountLogin, frame: Frame, Posted(form): Posted) -> Page {
    let old = form.get("old_password");
    let new = form.get("new_password");
    match accounts::change_password(&app.rater_db, &login.account, &login.token, old, new).await {
        Ok(()) => done("/", frame.t("password-changed")),
        Err(error) => refused(PasswordPage { frame: frame.refusing(error, form)? }),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "setup.html")]
struct SetupPage {
    frame: Frame,
}

async fn setup_form(State(app): State<App>, Path(token): Path<String>, frame: Frame) -> Page {
    setup::check(&app.db, &token).await?;
    Ok(SetupPage { frame }.into_response())
}

async fn create_admin(State(app): State<App>, Path(token): Path<String>, frame: Frame, Posted(form): Posted) -> Page {
    match setup::create_admin(&app.db, &token, form.get("name"), form.get("new_password")).await {
        Ok(()) => done("/login", "The admin account is ready. Log in with it."),
        // The link is spent, as it is when this form is sent twice.
        Err(Error::NotFound(_)) => see_other("/login"),
        Err(error) => refused(SetupPage { frame: frame.refusing(error, form)? }),
    }
}
