//! A coordinator's pools, with their members and invitations.

mod join;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde_json::json;

use super::extract::{Coordinator, Posted, Rejection, path_part};
use super::frame::{Frame, attachment, done, refused, see_other};
use super::{App, Page, Routes};
use crate::accounts::Account;
use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::prose::{self, count};
use crate::base::sheet::Sheet;
use crate::base::token;
use crate::db::audit::Actor;
use crate::people::pools::invitations::{self, Invitation};
use crate::people::pools::{self, Pool, names};

pub fn routes() -> Routes {
    let own = Routes::default()
        .get("/pools", list)
        .post("/pools", create)
        .get("/pools/{pool}", show)
        .post("/pools/{pool}", change)
        .post("/pools/{pool}/delete", delete)
        .get("/pools/{pool}/invitations.csv", download);
    [own, join::routes()].into_iter().collect()
}

/// The owner of the pool in the path, or an admin.
struct PoolOwner {
    actor: Actor,
    pool: Pool,
}

impl FromRequestParts<App> for PoolOwner {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let actor = Coordinator::from_request_parts(parts, app).await?.0.actor();
        Ok(Self { pool: pools::find(&app.db, &actor, &path_part(parts, "pool").await?).await?, actor })
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "pools/list.html")]
struct ListPage {
    frame: Frame,
    pools: Vec<Pool>,
}

async fn list(State(app): State<App>, Coordinator(account): Coordinator, frame: Frame) -> Result<ListPage> {
    Ok(ListPage { frame, pools: pools::of(&app.db, &account.actor()).await? })
}

async fn create(State(app): State<App>, who: Coordinator, frame: Frame, Posted(form): Posted) -> Page {
    match pools::create(&app.db, &who.0.actor(), form.get("name")).await {
        Ok(id) => see_other(&format!("/pools/{id}")),
        Err(error) => refused(list(State(app), who, frame.refusing(error, form)?).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "pools/pool.html")]
struct PoolPage {
    frame: Frame,
    pool: Pool,
    members: Vec<Account>,
    invitations: Vec<Invitation>,
    /// What stands before the token in an invitation's link.
    link: String,
    next_token: String,
}

async fn show(
    State(app): State<App>,
    PoolOwner { pool, .. }: PoolOwner,
    headers: HeaderMap,
    frame: Frame,
) -> Result<PoolPage> {
    let members = pools::members(&app.db, pool.id).await?;
    let mut invitations = invitations::of(&app.db, &pool).await?;
    // A personal invitation that was taken up shows as a member.
    invitations.retain(|invitation| (invitation.uses, invitation.most_uses) != (1, 1));
    invitations.sort_by_key(|invitation| invitation.spent().is_some());
    Ok(PoolPage {
        frame,
        pool,
        members,
        invitations,
        link: app.absolute(&headers, "/join/"),
        next_token: token::secret(),
    })
}

async fn change(
    State(app): State<App>,
    who: PoolOwner,
    headers: HeaderMap,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    match apply(&app, &who, &form).await {
        Ok(notice) => done(&format!("/pools/{}", who.pool.id), notice),
        Err(error) => refused(show(State(app), who, headers, frame.refusing(error, form)?).await?),
    }
}

async fn apply(app: &App, PoolOwner { actor, pool }: &PoolOwner, form: &Fields) -> Result<String> {
    if form.ticked("revoke") {
        invitations::revoke(&app.db, pool, form.get("revoke")).await?;
        Ok("The link is revoked. Those who joined by it stay.".into())
    } else if form.ticked("remove") {
        pools::remove_member(&app.db, pool, form.get("remove")).await?;
        Ok("They have left the pool, and stay in the studies that they were enrolled in.".into())
    } else if form.ticked("token") {
        invitations::create(&app.db, pool, form.get("token"), form.number("uses")?, form.number("days")?).await?;
        Ok("The link is ready, below.".into())
    } else if let Some(name) = form.all("pool_name").next() {
        pools::rename(&app.db, pool, name).await?;
        Ok("The pool has its new name. Its raters keep their groups.".into())
    } else {
        let added = names::add(&app.db, actor, pool, form.get("names")).await?;
        let accounts = count(added.accounts, "account");
        let links = count(added.invitations, "personal link");
        let known = match added.known {
            0 => String::new(),
            known => format!(" Already a member or invited: {}.", count(known, "name")),
        };
        Ok(format!("Added {accounts}, and made {links} for names with none.{known}"))
    }
}

async fn delete(State(app): State<App>, Coordinator(account): Coordinator, Path(id): Path<String>) -> Page {
    match pools::find(&app.db, &account.actor(), &id).await {
        Ok(pool) => pools::delete(&app.db, &account.actor(), &pool).await?,
        // The form was sent twice, or the pool is someone else's.
        Err(Error::NotFound(_)) => return done("/pools", "There is no such pool among yours now."),
        Err(error) => return Err(error),
    }
    done("/pools", "The pool is deleted. Its members keep their accounts, and stay in their studies.")
}

/// The personal links that still work, for a mail merge.
async fn download(State(app): State<App>, who: PoolOwner, headers: HeaderMap) -> Page {
    let mut sheet = Sheet::new(Vec::new(), &["name", "link", "expires"])?;
    for invitation in invitations::of(&app.db, &who.pool).await? {
        if let (Some(name), None) = (&invitation.name, invitation.spent()) {
            let link = app.absolute(&headers, &format!("/join/{}", invitation.token));
            sheet.row(&json!({"name": name, "link": link, "expires": invitation.expires_at.date_naive()}))?;
        }
    }
    Ok(attachment("invitations.csv", "text/csv; charset=utf-8", sheet.finish()?))
}
