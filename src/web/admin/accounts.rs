//! Adding, disabling and resetting accounts.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};

use crate::accounts::{self, Account, Role};
use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::{merge, prose, token};
use crate::db::audit::Actor;
use crate::manage;
use crate::web::extract::{Admin, Posted};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/accounts", list)
        .post("/accounts", add)
        .get("/accounts/{name}", show)
        .post("/accounts/{name}", change)
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/accounts.html")]
struct AccountsPage {
    frame: Frame,
    accounts: Vec<Account>,
    suggested_password: String,
}

async fn list(State(app): State<App>, _: Admin, frame: Frame) -> Result<AccountsPage> {
    Ok(AccountsPage { frame, accounts: accounts::list(&app.db).await?, suggested_password: token::password() })
}

async fn add(State(app): State<App>, admin: Admin, frame: Frame, Posted(form): Posted) -> Page {
    match accounts::add(&app.db, &admin.0.actor(), form.get("name"), form.word("role")?, form.get("new_password")).await
    {
        Ok(account) => done("/accounts", format!("Added the {} {}.", account.role, account.name)),
        Err(error) => refused(list(State(app), admin, frame.refusing(error, form)?).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "admin/account.html")]
struct AccountPage {
    frame: Frame,
    shown: Account,
    suggested_password: String,
}

async fn show(State(app): State<App>, _: Admin, Path(name): Path<String>, frame: Frame) -> Result<AccountPage> {
    Ok(AccountPage { frame, shown: accounts::find(&app.db, &name).await?, suggested_password: token::password() })
}

async fn change(
    State(app): State<App>,
    admin: Admin,
    Path(name): Path<String>,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let account = match accounts::find(&app.db, &name).await {
        Err(Error::NotFound(_)) if form.get("action") == "delete" => return done("/accounts", "That account is gone."),
        found => found?,
    };
    match apply(&app, &admin.0.actor(), &account, &form).await {
        Ok(outcome) => done("/accounts", format!("{} {outcome}.", account.name)),
        Err(error) => refused(show(State(app), admin, Path(name), frame.refusing(error, form)?).await?),
    }
}

async fn apply(app: &App, actor: &Actor, account: &Account, form: &Fields) -> Result<&'static str> {
    let db = &app.db;
    match form.get("action") {
        "reset" => {
            accounts::reset_password(db, actor, account, form.get("new_password")).await.and(Ok("has a new password"))
        }
        "role" => {
            let role = form.word("role")?;
            merge::check_seen(form, "The account's role", account.role, role)?;
            accounts::set_role(db, actor, account, role).await.and(Ok("has the role you chose"))
        }
        "disable" => accounts::set_disabled(db, actor, account, true).await.and(Ok("is disabled")),
        "enable" => accounts::set_disabled(db, actor, account, false).await.and(Ok("is enabled")),
        "delete" if form.get("confirm").trim() != account.name => invalid!("To delete the account, type its name."),
        "delete" => manage::accounts::delete(db, actor, account, form.word("data")?).await.and(Ok("is deleted")),
        _ => invalid!("The form names no action. Reload the page and try again."),
    }
}
