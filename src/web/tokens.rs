//! Making and revoking tokens for the API.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::http::HeaderMap;

use super::extract::{Coordinator, Posted};
use super::frame::{Frame, done, refused};
use super::{App, Page, Routes};
use crate::accounts::tokens::{self, Token};
use crate::base::error::Result;
use crate::base::prose;

pub fn routes() -> Routes {
    Routes::default().get("/tokens", list).post("/tokens", create).post("/tokens/revoke", revoke)
}

#[derive(Template, WebTemplate)]
#[template(path = "tokens.html")]
struct TokensPage {
    frame: Frame,
    tokens: Vec<Token>,
    api: String,
}

async fn list(State(app): State<App>, who: Coordinator, frame: Frame, headers: HeaderMap) -> Result<TokensPage> {
    Ok(TokensPage {
        frame,
        tokens: tokens::list(&app.db, &who.0.actor()).await?,
        api: app.absolute(&headers, "/api/v1"),
    })
}

async fn create(
    State(app): State<App>,
    who: Coordinator,
    frame: Frame,
    headers: HeaderMap,
    Posted(form): Posted,
) -> Page {
    let made = async {
        tokens::create(&app.db, &who.0.actor(), &who.0, form.get("label"), form.optional_number("days")?).await
    };
    match made.await {
        Ok(secret) => done("/tokens", format!("Copy your token now, as it is not shown again: {secret}")),
        Err(error) => refused(list(State(app), who, frame.refusing(error, form)?, headers).await?),
    }
}

async fn revoke(State(app): State<App>, Coordinator(account): Coordinator, Posted(form): Posted) -> Page {
    let found = tokens::revoke(&app.db, &account.actor(), form.number("token")?).await?;
    done(
        "/tokens",
        if found { "The token is revoked." } else { "That token is not in your list, or is revoked already." },
    )
}
