//! A notice says only what happened.

use serde_json::Value;

use crate::support::{App, PASSWORD, RATE};

const POOL: &str = "/pools/1";

#[tokio::test]
async fn a_second_study_or_copy_of_a_taken_name_is_refused_and_a_double_click_is_not() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    for (path, typed, notice) in [
        ("/new-study", [("title", "情感支持研究"), ("slug", "")], "The study is created"),
        ("/studies/pilot/settings/copy", [("title", "Again"), ("slug", "again")], "This is the copy"),
    ] {
        let form = admin.get(path).await;
        for _ in 0..2 {
            admin.submit(&form, "next", &typed).await.says(notice);
        }
        admin.submit(&admin.get(path).await, "next", &typed).await.expect(422).says("nothing was made");
    }
    for slug in ["pilot-2", "pilot-3"] {
        let copy = admin.submit(&admin.get("/studies/pilot/settings/copy").await, "next", &[]).await;
        assert_eq!(copy.path, format!("/studies/{slug}"));
    }
    assert_eq!(app.count("study").await, 5);
}

#[tokio::test]
async fn whoever_joins_a_pool_while_its_study_is_closed_is_enrolled_when_it_opens() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    admin.post("/pools", &[("name", "crowd")]).await;
    admin.post("/studies/pilot/raters", &[("pool", "1")]).await.expect(200);
    app.run("study close pilot");
    let rater = app.user("r1", "rater").await;
    admin.post(POOL, &[("names", "r1")]).await.says("if it opens again: pilot");
    app.run("study open pilot");
    rater.get(RATE).await.at_step("consent");
}

#[tokio::test]
async fn a_persons_name_is_not_two_invitations_and_letter_case_makes_no_second() {
    let app = App::start().await;
    let admin = app.user("root", "admin").await;
    admin.post("/pools", &[("name", "crowd")]).await;
    admin.post(POOL, &[("names", "a@example.org, Jane Doe")]).await.expect(422).says("write Jane.Doe");
    admin.post(POOL, &[("names", "Ann@example.org，ann@example.org")]).await.says("made 1 personal link");
    let page =
        admin.post(POOL, &[("names", "ANN@example.org")]).await.says("made 0 personal links").says("invited: 1 name");
    assert_eq!(app.count("invitation").await, 1);

    let link = page.texts("#invitations code").remove(0);
    let link = link.strip_prefix(&app.url).unwrap();
    let invitee = app.nobody();
    invitee.post(link, &[("new_password", PASSWORD)]).await.expect(200);
    invitee.get(link).await.expect(200).says("You have joined by this invitation already");
    app.nobody().get(link).await.expect(200).says("If it was by you, log in");
}

#[tokio::test]
async fn a_pool_is_renamed_and_deleted_by_its_owner_alone_and_its_raters_stay() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    let rater = app.user("r1", "rater").await;
    let pool = admin.post("/pools", &[("name", "crowd")]).await;
    admin.post("/pools", &[("name", "experts")]).await;
    admin.post(POOL, &[("names", "r1, invited@example.org")]).await;
    admin.post("/studies/pilot/raters", &[("pool", "1")]).await.expect(200);
    admin.submit(&pool, "rename", &[("pool_name", "experts")]).await.expect(422).says("already a pool");
    assert_eq!(admin.submit(&pool, "rename", &[("pool_name", "public")]).await.texts("h1"), ["public"]);

    app.user("c1", "coordinator").await.submit(&pool, "delete", &[]).await.says("no such pool");
    assert_eq!(app.count("pool").await, 2);
    admin.submit(&pool, "delete", &[]).await.says("The pool is deleted");
    assert_eq!(app.tables_holding("invited@").await, [""; 0]);
    rater.get(RATE).await.at_step("consent");
}

#[tokio::test]
async fn an_excluded_rater_is_not_counted_in_the_data_card_and_an_undo_names_the_items_over() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    app.rater("r1").await.0.rate_all().await;
    let board = "/studies/pilot/quality";
    let pseudonym = admin.get(board).await.attributes("[name=rater]", "value").remove(0);
    admin.post(board, &[("rater", &pseudonym), ("reason", "Too fast")]).await.says("is excluded");
    app.rater("r2").await.0.rate_all().await;
    let card = String::from_utf8(app.export("analysis").remove("README.md").unwrap()).unwrap();
    assert!(card.contains("2 counted ratings by 1 rater."), "{card}");
    admin.post(board, &[("rater", &pseudonym), ("undo", "yes")]).await.says("That leaves 2 items with more ratings");
}

/// What the published schemas of version 1 require of a package, a resource and a tabular resource.
#[tokio::test]
async fn the_data_package_keeps_to_version_one() {
    let app = App::with_pilot(1, 1).await;
    let package: Value = serde_json::from_slice(&app.export("analysis")["datapackage.json"]).unwrap();
    let name = regex::Regex::new("^[-a-z0-9._/]+$").unwrap();
    let resources = package["resources"].as_array().unwrap();
    assert!(package.get("$schema").is_none() && name.is_match(package["name"].as_str().unwrap()));
    assert!(resources.iter().all(|resource| name.is_match(resource["name"].as_str().unwrap())));
    let tables: Vec<&Value> =
        resources.iter().filter(|resource| resource["profile"] == "tabular-data-resource").collect();
    assert_eq!(tables.len(), 4);
    for table in tables {
        assert!(table["dialect"]["delimiter"] == "," && table["dialect"]["doubleQuote"] == true, "{table}");
        assert!(table["schema"]["fields"].is_array());
    }
}
