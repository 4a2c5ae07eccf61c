//! The planner, by command and page.

use super::three_systems;
use crate::support::{App, dialogue};

const PLAN: &str = "/studies/pilot/plan";

#[tokio::test]
async fn typed_numbers_give_a_guess_before_any_import_and_the_size_that_finds_a_difference() {
    let app = App::with_draft("").await;
    let design = "--systems 6 --human-sample 3 --judges 3 --hourly-pay 15";
    let plan = app.plan(&format!("{design} --dialogues 120 --detect 50"));
    assert!(plan["measured_in"].is_null());
    assert_eq!([&plan["cost"]["ratings"], &plan["cost"]["judge_calls"]], [120 * 3 * 3, 120 * 15 * 3 * 2]);
    assert_eq!(plan["cost"]["pay"].as_f64().unwrap(), 15.0 * plan["cost"]["rater_hours"].as_f64().unwrap());

    let needed = plan["needed"][0]["dialogues"].as_u64().unwrap();
    let found =
        |dialogues| app.plan(&format!("{design} --dialogues {dialogues}"))["elo"]["detectable"].as_f64().unwrap();
    assert!(found(needed) <= 50.0 && found(needed - 1) > 50.0);
    let ratings = |n: usize| plan["needed"][n]["ratings"].as_f64().unwrap();
    assert!(plan["needed"][1]["overlap_share"] == 0.2 && ratings(0) / ratings(1) > 1.2);

    assert_eq!(app.plan("--dialogues 9")["win_rate"]["reason"], "too_few_rated");
    assert!(app.run("study plan pilot").contains("is a guess"));
    app.refuses("study plan pilot --overlap-share 20", "`overlap_share` is 20. Use a number from 0 to 1.");
    app.refuses("study plan pilot --pilot pilot", "Nothing can be learned from the pilot");
    app.refuses("study plan pilot --question rationale", "Raters do not score systems on `rationale`");
}

#[tokio::test]
async fn applying_a_design_before_any_import_keeps_the_numbers_that_were_typed() {
    let app = App::with_draft("").await;
    let design = [("systems", "6"), ("dialogues", "120"), ("human_sample", "3")];
    app.user("root", "admin").await.post(PLAN, &design).await.says("The design is applied").says("1,080 ratings");
}

#[tokio::test]
async fn the_study_so_far_predicts_its_own_width() {
    let app = App::with_draft("ratings_per_item = 2").await;
    app.import_items(three_systems(0..80));
    app.answer_everything("").await;
    let plan = app.plan("");
    assert_eq!(plan["measured_in"], "pilot");
    let report = app.pilot_report();
    let ends = |n: usize| report["questions"]["overall"]["scores"]["humans"]["xx"]["elo"]["ci95"][n].as_f64().unwrap();
    let ratio = (ends(1) - ends(0)) / 2.0 / plan["elo"]["half_width"].as_f64().unwrap();
    assert!((0.8..1.2).contains(&ratio), "{ratio}");
}

#[tokio::test]
async fn a_design_is_drawn_anew_until_rating_begins_and_after_that_only_grows() {
    let app = App::with_draft("").await;
    app.import_items(three_systems(0..40));
    let admin = app.user("root", "admin").await;
    let design =
        [("human_dialogues", "0.5"), ("human_sample", "2"), ("ratings_per_item", "3"), ("overlap_share", "0.25")];
    for _ in 0..2 {
        admin.post(PLAN, &design).await.says("The design is applied").says("It takes 60 ratings");
        assert_eq!(app.count("item where abs(chance - 1 / 3.0) < 1e-9").await, 120);
        assert_eq!([app.count("slots where open = 3").await, app.count("slots where open = 1").await], [10, 30]);
        assert_eq!(app.count("slots").await, app.count("item where not judges_only").await);
    }
    admin.post(PLAN, &[("human_dialogues", "1")]).await.says("It takes 120 ratings");
    assert_eq!(app.count("item where abs(chance - 2 / 3.0) < 1e-9").await, 120);
    admin.post(PLAN, &design).await;
    app.run("study open pilot");
    app.rater("r1").await;
    admin.post(PLAN, &[("human_dialogues", "0.25")]).await.says("the items that were drawn for people stay");
    assert_eq!(app.count("slots").await, 40);
    admin.post(PLAN, &[("human_dialogues", "0.75")]).await.says("Drew 20 more items");
    assert_eq!(app.count("item where abs(chance - 0.5) < 1e-9").await, 120);
    assert_eq!(app.count("item where not judges_only and not rated_once").await, 15);

    let refused = admin.get(&format!("{PLAN}?dialogues=many&judges=7")).await.expect(422);
    assert_eq!(refused.attributes("[name=judges]", "value"), ["7"]);
}

#[tokio::test]
async fn the_checklist_warns_of_a_study_too_small_for_an_interval() {
    let app = App::with_draft("").await;
    app.import_items((0..9).map(dialogue));
    let admin = app.user("root", "admin").await;
    admin.get("/studies/pilot").await.says("Too small for an interval");
    app.import_items([dialogue(9)]);
    assert!(!admin.get("/studies/pilot").await.text().contains("Too small"));
}

#[tokio::test]
async fn a_coordinator_learns_nothing_from_a_study_that_is_not_theirs() {
    let app = App::with_draft("").await;
    let coordinator = app.user("c1", "coordinator").await;
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a").await;
    app.file("other.toml", "slug = 'other'\ntitle = 'Other'\npreset = 'heart'");
    app.run("study create other.toml");
    assert!(!coordinator.get(PLAN).await.body.contains("value=\"other\""));
    coordinator.get(&format!("{PLAN}?pilot=other")).await.says("There is no study");
}

#[tokio::test]
async fn applying_changes_only_what_was_changed_and_the_plan_counts_the_items_as_they_are() {
    let app = App::with_draft("").await;
    app.import_items(three_systems(0..30));
    let admin = app.user("root", "admin").await;
    let old_tab = admin.get(PLAN).await;
    app.run("study plan pilot --overlap-share 0.2 --human-sample 2 --apply");
    admin
        .submit(&old_tab, "design", &[("ratings_per_item", "2")])
        .await
        .says("with ratings_per_item: 3 → 2.")
        .says("It takes 72 ratings");
    admin.submit(&old_tab, "design", &[("overlap_share", "0.5")]).await.expect(422).says("Nothing is saved");

    let overlapping = "select array_agg(id order by id) from item where not rated_once";
    let drawn = async || sqlx::query_scalar::<_, Vec<i64>>(overlapping).fetch_one(&app.db).await.unwrap();
    let before = drawn().await;
    app.run("study retire pilot --system xx");
    let ratings = &app.plan("")["cost"]["ratings"];
    assert!(app.run("study progress pilot").contains(&format!("Ratings   0 of {ratings}\n")), "{ratings}");
    app.run("study retire pilot --system yyy");
    app.run("study restore pilot --system xx");
    app.run("study restore pilot --system yyy");
    assert_eq!(drawn().await, before);
}
