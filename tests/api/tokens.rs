//! Making, using and ending tokens.

use super::{Script, json, refusal, token_on};
use crate::support::{App, rows};

#[tokio::test]
async fn a_token_is_shown_once_and_revoked_by_its_owner_or_an_admin() {
    let app = App::start().await;
    let (owner, other) = (app.user("c1", "coordinator").await, app.user("c2", "coordinator").await);
    let form = owner.get("/tokens").await;
    let lost = token_on(&owner.submit(&form, "next", &[("label", "nightly")]).await);
    let token = token_on(&owner.submit(&form, "next", &[("label", "nightly")]).await);
    let script = Script::with(&app, &token);
    assert_eq!(json(&script.get("/me").await)["name"], "c1");
    Script::with(&app, &lost).get("/me").await.expect(401);
    owner.submit(&form, "next", &[("label", "nightly")]).await.expect(422).says("already a token");
    let list = owner.get("/tokens").await.says("1 token");
    assert!(!list.body.contains(&token) && app.tables_holding(&token[10..]).await.is_empty());

    let id = list.attributes("#revoke button", "value").concat();
    other.post("/tokens/revoke", &[("token", &id)]).await.says("not in your list").says("There are no tokens");
    script.get("/me").await.expect(200);
    owner.submit(&list, "revoke", &[("token", &id)]).await.says("The token is revoked");
    refusal(script.get("/me").await, 401, "revoked");

    let second = Script::with(&app, &token_on(&other.submit(&form, "next", &[("label", "other")]).await));
    let admin = app.user("root", "admin").await;
    let id = admin.get("/tokens").await.says("c2").attributes("#revoke button", "value").concat();
    admin.post("/tokens/revoke", &[("token", &id)]).await;
    second.get("/me").await.expect(401);
    assert_eq!(app.count("audit_event where detail like 'Revoked API token%'").await, 2);
}

#[tokio::test]
async fn a_token_follows_its_account() {
    let app = App::with_pilot(1, 1).await;
    let script = Script::of(&app, "root", "admin");
    for (change, status) in [
        ("role = 'coordinator'", 404),
        ("role = 'rater'", 403),
        ("role = 'admin'", 200),
        ("disabled = true", 401),
        ("disabled = false", 200),
    ] {
        app.sql(&format!("update account set {change}")).await;
        script.get("/studies/pilot/exports").await.expect(status);
    }
    app.run("user reset root --password-stdin");
    script.get("/me").await.expect(401);
}

#[tokio::test]
async fn commands_make_list_and_revoke_tokens_and_these_expire() {
    let app = App::start().await;
    let lasting = Script::of(&app, "c1", "coordinator");
    let brief = Script::with(&app, &app.run("token create c1 --label brief --days 2"));
    for status in [200, 200, 401] {
        brief.get("/me").await.expect(status);
        app.sql("update api_token set expires_at = expires_at - interval '25 hours'").await;
    }
    let listed = rows(app.run("token list"));
    assert_eq!((&*listed[0]["expired"], &*listed[1]["expired"], &*listed[1]["last_used_at"]), ("true", "false", ""));
    lasting.get("/me").await.expect(200);
    app.run(&format!("token revoke {}", listed[1]["id"]));
    lasting.get("/me").await.expect(401);
    app.refuses("token revoke 99", "no token 99");
    app.refuses("token create nobody --label x", "No account");
}
