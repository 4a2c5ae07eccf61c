//! The page, its downloads and the items behind it.

use super::{dialogues, rows};
use crate::support::{App, Client, Page};

const REPORT: &str = "/studies/s/report";

/// Three raters prefer the human's reply except in every sixth dialogue. One dissents on `d7`, and
/// says why. One judge follows them except on `d8`, and another always takes the first reply shown.
async fn synthetic_study() -> App {
    let app = App::start().await;
    let (mut ratings, mut verdicts) = (rows("d7:human:<x>,r3,rationale,<b>secret-reason</b>"), Vec::new());
    for n in 0..36 {
        let answer = |dissents: bool| if (n % 6 == 0) != dissents { "b" } else { "a" };
        ratings
            .extend((1..=3).map(|rater| format!("d{n}:human:<x>,r{rater},overall,{}", answer(n == 7 && rater == 3))));
        verdicts.push(format!("d{n}:human:<x>,careful,overall,{}", answer(n == 8)));
        verdicts.extend(["a", "b"].map(|first| format!("d{n}:human:<x>,hasty,overall,{first},,{first}")));
    }
    let settings =
        "preset = \"preference\"\nsynthetic = true\nsystems.human.latency_ms = 30000\nsystems.\"<x>\".latency_ms = 400";
    app.study("s", settings, &dialogues(36, &["human", "<x>"]), &ratings, &verdicts);
    app
}

async fn every_section(admin: &Client) -> Vec<Page> {
    let links = admin.get(REPORT).await.attributes(".report > nav a", "href");
    futures_util::future::join_all(links[1..].iter().map(|link| admin.get(link))).await
}

#[tokio::test]
async fn the_report_opens_with_four_answers_and_the_leaderboard_and_each_section_has_a_page() {
    let app = synthetic_study().await;
    let admin = app.user("root", "admin").await;
    let page = admin.get(REPORT).await.expect(200);
    let verdicts = [
        "Yes, closely.",
        "Perhaps: careful is not measurably behind.",
        "human is ahead of the rest.",
        "Humans, on average.",
    ];
    assert_eq!(page.texts(".verdict"), verdicts);
    assert!(page.texts("[style], script, style, x").is_empty());
    assert_eq!(page.texts("#leaderboard td:first-child"), ["human", "<x>"]);
    assert!(page.texts("section").is_empty());
    let page = page.says("careful, the best of 2,");
    let sections = every_section(&admin).await;
    let ids: Vec<String> = sections.iter().flat_map(|section| section.attributes("section", "id")).collect();
    assert_eq!(ids, ["agreement", "judges", "systems", "versus", "comparison", "coverage", "methods"]);
    let methods = sections[6].texts(".passage").concat();
    for fact in [
        "synthetic",
        "3 raters gave 108 ratings of 36 items in 36 dialogues",
        "careful and hasty",
        "ε = 0.2",
        "imported",
    ] {
        assert!(methods.contains(fact), "{methods}");
    }
    assert!(!methods.contains("not told"), "imported ratings are not known to be blind");

    let (_, fields) = page.form("filter");
    assert!(fields.iter().any(|(name, _)| name == "where"));
    let narrowed = admin.get(&format!("{REPORT}?where=turn_type%3Dadversarial&where=&compare=")).await;
    let narrowed = narrowed.says("Only dialogues whose turn_type is adversarial").says("36 ratings of 12 items");
    assert!(
        narrowed
            .attributes(".report a[href^='/']", "href")
            .iter()
            .all(|link| link.contains("where=turn_type%3Dadversarial"))
    );
    admin.get(&format!("{REPORT}?where=turn_type%3Dnone")).await.says("No dialogue has");
}

#[tokio::test]
async fn each_chart_has_a_table_and_downloads_with_its_own_colours() {
    let app = synthetic_study().await;
    let admin = app.user("root", "admin").await;
    let pages = every_section(&admin).await;
    let all = |read: fn(&Page) -> Vec<String>| pages.iter().flat_map(read).collect::<Vec<_>>();
    let (links, titles) = (all(|page| page.attributes("figcaption a", "href")), all(|page| page.texts("figcaption b")));
    assert!(titles.iter().any(|title| title.contains("latency")) && links.len() >= 6, "{titles:?}");
    assert_eq!(all(|page| page.texts("figure + details table")).len(), links.len());
    for (link, title) in links.iter().zip(titles) {
        let chart = admin.get(link).await.expect(200);
        assert_eq!(chart.headers["content-type"], "image/svg+xml");
        let words = chart.texts("text").join(" ");
        assert!(
            [&title, "Study: Synthetic study", "Question: “", "Source: "].iter().all(|part| words.contains(part)),
            "{words}"
        );
        assert_eq!(chart.texts("svg > title"), [title]);
        assert!(chart.body.contains(">Synthetic data<") && !chart.body.contains("<x>"));
        assert!(chart.texts("path:not([fill]), text:not([fill])").is_empty());
    }
}

#[tokio::test]
async fn a_chart_can_show_a_judge_or_the_ensemble() {
    let app = synthetic_study().await;
    let admin = app.user("root", "admin").await;
    for (source, named) in [("careful", "careful"), ("ensemble", "the ensemble")] {
        for section in ["systems", "versus", "comparison"] {
            let page =
                admin.get(&format!("{REPORT}?source={source}&section={section}")).await.says("and not by people");
            for link in page.attributes("figcaption a", "href") {
                assert!(admin.get(&link).await.texts("text").contains(&format!("Source: {named}")), "{link}");
            }
        }
    }
}

#[tokio::test]
async fn the_saved_file_stands_alone_and_holds_no_raters_words_or_pseudonym() {
    let app = synthetic_study().await;
    let admin = app.user("root", "admin").await;
    let saved = admin.get(&format!("{REPORT}/report.html")).await.expect(200).says("These data are synthetic.");
    assert_eq!(saved.body.trim(), app.run("report s --format html").trim());
    assert!(saved.texts("[src], link, script, a:not([href^='#'])").is_empty() && saved.texts("style").len() == 1);
    let pseudonyms: Vec<String> =
        sqlx::query_scalar("select pseudonym from participant").fetch_all(&app.db).await.unwrap();
    assert_eq!(saved.texts("section").len(), 7);
    let page = admin.get(&format!("{REPORT}?section=agreement")).await;
    assert!(pseudonyms.iter().all(|name| page.body.contains(name) && !saved.body.contains(name)));
    let (json, text) = (admin.get(&format!("{REPORT}/report.json")).await.body, app.run("report s"));
    assert!([&saved.body, &page.body, &json, &text].iter().all(|written| !written.contains("secret-reason")));
    assert!(json.contains("\"synthetic\": true") && text.contains("These data are synthetic."));
}

#[tokio::test]
async fn a_figure_leads_to_its_items_with_the_votes_and_reasons() {
    let app = synthetic_study().await;
    let admin = app.user("root", "admin").await;
    let onward: Vec<Vec<String>> =
        every_section(&admin).await.iter().map(|page| page.attributes(".onward a", "href")).collect();
    let models_ahead = admin.get(&onward[3][1]).await.says("The human’s reply gets 0% of the vote");
    assert_eq!(models_ahead.texts("article:first-of-type code"), ["d0:human:<x>", "d0", "human", "<x>"]);
    assert_eq!(models_ahead.texts("article:first-of-type tr:last-child td"), ["ensemble judge", "b: <x>"]);
    admin.get(&onward[4][1]).await.says("whose turn_type is adversarial").says("12 items");
    let links = [&onward[0][0], &onward[1][0]];
    let disputed = admin.get(links[0]).await.says("Trouble 7").says("<b>secret-reason</b>").says("Page 1 of 4");
    assert_eq!(disputed.texts("h2 > code")[0], "d7:human:<x>");
    let against = admin.get(links[1]).await.says("careful matches the raters 0% of the time");
    assert_eq!(against.texts("h2 > code")[..2], ["d8:human:<x>", "d7:human:<x>"]);
    admin.get(&disputed.attributes("[rel=next]", "href")[0]).await.says("Page 2 of 4");
    assert_eq!(admin.get(&format!("{REPORT}/items?page=99")).await.texts("article").len(), 6);
}

#[tokio::test]
async fn no_account_is_named_beside_an_answer_and_an_erased_rater_is_nowhere() {
    let app = App::with_pilot(1, 2).await;
    let mut raters = Vec::new();
    for (name, reason) in [("account-one", "kept-words"), ("account-two", "erased-words")] {
        let (rater, page) = app.rater(name).await;
        rater.rate_because(&page, reason).await;
        raters.push(rater);
    }
    let admin = app.user("root", "admin").await;
    admin.get("/studies/pilot/report/items").await.says("kept-words").says("erased-words");
    raters[1].submit(&raters[1].get("/studies/pilot/consent").await, "withdraw", &[("data", "erase")]).await;
    assert!(!admin.get("/studies/pilot/report/items").await.says("kept-words").body.contains("erased-words"));
    admin
        .get("/studies/pilot/report/report.html")
        .await
        .says("1 rating of 1 item")
        .says("were not told which system wrote a reply");
    assert!(!admin.received().contains("account-"));
}
