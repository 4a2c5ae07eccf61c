//! Joining a pool by an invitation's link.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::IntoResponse;

use crate::base::error::Result;
use crate::people::pools::invitations::{self, Revisit};
use crate::web::extract::Posted;
use crate::web::frame::{Frame, done, refused, see_other};
use crate::web::{App, Page, Routes, session};

pub fn routes() -> Routes {
    Routes::default().get("/join/{token}", open).post("/join/{token}", join)
}

#[derive(Template, WebTemplate)]
#[template(path = "pools/join.html")]
struct JoinPage {
    frame: Frame,
    /// The name that a personal invitation is for.
    invited: Option<String>,
}

impl JoinPage {
    /// The button by which someone who is logged in joins as they are, unless the invitation is for another name.
    fn accept_label(&self) -> Option<String> {
        let name = &self.frame.account.as_ref()?.name;
        let fits = self.invited.as_ref().is_none_or(|invited| invited.to_lowercase() == name.to_lowercase());
        fits.then(|| self.frame.language.say_with("join-accept", [("name", name.into())]))
    }
}

async fn open(State(app): State<App>, Path(token): Path<String>, frame: Frame) -> Page {
    match invitations::revisit(&app.rater_db, &token, frame.account.as_ref()).await? {
        Some(Revisit::Member) => done("/", frame.t("invitation-joined")),
        Some(Revisit::UsedUp) => done("/login", frame.t("invitation-used")),
        None => Ok(form(&app, &token, frame).await?.into_response()),
    }
}

async fn form(app: &App, token: &str, frame: Frame) -> Result<JoinPage> {
    Ok(JoinPage { frame, invited: invitations::find(&app.rater_db, token).await?.name })
}

async fn join(
    State(app): State<App>,
    Path(token): Path<String>,
    headers: HeaderMap,
    frame: Frame,
    Posted(sent): Posted,
) -> Page {
    if let Some(account) = frame.account.as_ref().filter(|_| !sent.ticked("new_password")) {
        invitations::accept(&app.rater_db, &token, account).await?;
        return see_other("/");
    }
    match invitations::sign_up(&app.rater_db, &token, sent.get("name"), sent.get("new_password")).await {
        Ok(login) => Ok(session::enter(&app, &headers, &login, "/")),
        Err(error) => refused(form(&app, &token, frame.refusing(error, sent)?).await?),
    }
}
