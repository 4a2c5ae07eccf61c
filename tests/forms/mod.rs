//! Every form of every page, with nonsense in one field at a time.
//!
//! A form that is new on one of these pages is tried by itself. If it needs something typed, add that to its page's
//! line. A new page needs a line.

mod form;
mod saved;
mod visitor;
mod walk;

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::join_all;
use serde_json::json;

use crate::judges::stand_in::{StandIn, says};
use crate::judges::{MODELS, unpaired};
use crate::support::{App, HIDDEN, PASSWORD, RATE, check_item, dialogue, heart_answers};
use crate::writing::{REPLIES, WRITE, with_writing};
use crate::{plans, prolific, reasons};
use visitor::Visitor;
use walk::{Findings, Walk};

const NEW_PASSWORD: &str = "another-long-password";

#[tokio::test]
async fn nonsense_in_one_field_of_an_accepted_form_is_no_server_error() {
    let walks = [
        setting_up().boxed_local(),
        arriving().boxed_local(),
        rating().boxed_local(),
        rating_a_single_reply("empathy-review").boxed_local(),
        rating_a_single_reply("heartbench").boxed_local(),
        drafting().boxed_local(),
        editing_questions().boxed_local(),
        importing().boxed_local(),
        shaping_material().boxed_local(),
        running_models().boxed_local(),
        writing().boxed_local(),
        coding_reasons().boxed_local(),
        recruiting().boxed_local(),
        following_a_study().boxed_local(),
        administering().boxed_local(),
    ];
    let walks = join_all(walks.map(reporting_a_panic)).await;
    let mut failures: Vec<String> = walks.iter().flat_map(|walk| walk.failures.clone()).collect();
    for (method, path) in blindpair::testing::route_table() {
        let route = format!("{method} {path}");
        if method == "POST" && !walks.iter().any(|walk| walk.routes.contains(&route)) {
            failures.push(format!("{route}: no form was sent here. Add its page to a walk."));
        }
    }
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n"));
}

#[tokio::test]
async fn a_walk_reports_a_fault_behind_one_field() {
    let app = App::start().await;
    app.sql("alter table pool add check (name = 'crowd')").await;
    let mut walk = Walk::new(&app);
    walk.page(&coordinator(&app).await, "/pools", &[("name", "crowd")]).await;
    let failures = walk.findings.failures;
    assert!(!failures.is_empty() && failures.iter().all(|failure| failure.contains("`name` as")), "{failures:?}");
}

/// Turns a walk's panic into a failure, so that the other walks still end and report theirs.
async fn reporting_a_panic(walk: impl Future<Output = Findings>) -> Findings {
    let outcome = AssertUnwindSafe(walk).catch_unwind().await;
    outcome.unwrap_or_else(|_| Findings { failures: vec!["A walk panicked: see above.".into()], ..Findings::default() })
}

/// The account `c1`, who runs every study so far.
async fn coordinator(app: &App) -> Visitor {
    app.run("user add c1 --role coordinator --password-stdin");
    app.sql("insert into study_coordinator select s.id, a.id from study s, account a where a.name = 'c1'").await;
    Visitor::logged_in(app, "c1").await
}

fn create_study(app: &App, slug: &str, preset: &str) {
    let file = format!("slug = '{slug}'\ntitle = 'Study'\npreset = '{preset}'\nconsent.text = 'It is stored.'");
    app.file("study.toml", file);
    app.run("study create study.toml");
}

async fn setting_up() -> Findings {
    let app = App::start().await;
    let mut walk = Walk::new(&app);
    let link = app.printed.split_whitespace().find_map(|word| word.strip_prefix(&app.url)).unwrap();
    walk.page(&Visitor::nobody(&app), link, &[("name", "root"), ("new_password", PASSWORD)]).await;
    walk.findings
}

async fn arriving() -> Findings {
    let app = App::with_pilot(4, 1).await;
    let mut walk = Walk::new(&app);
    let nobody = Visitor::nobody(&app);
    let (admin, link) = prolific::set_up(&app, "2").await;
    walk.page(&nobody, &prolific::filled(&link, "p1", "first"), &[]).await;

    let pool = admin.post("/pools", &[("name", "crowd")]).await;
    let invitation = admin.submit(&pool, "invite", &[]).await.texts("#invitations code").remove(0);
    let invitation = invitation.strip_prefix(&app.url).unwrap();
    walk.page(&nobody, invitation, &[("name", "newcomer"), ("new_password", PASSWORD)]).await;

    let (_, item) = app.rater("r1").await;
    let credentials = [("username", "r1"), ("password", PASSWORD)];
    walk.page(&nobody, "/login", &credentials).await;
    let held_for_login = app.nobody().submit(&item, "next", &heart_answers("first")).await.expect(401);
    walk.forms_of(&nobody, &held_for_login, &credentials).await;

    let rater = Visitor::logged_in(&app, "r1").await;
    walk.page(&rater, invitation, &[]).await;
    walk.page(&rater, "/password", &[("old_password", PASSWORD), ("new_password", NEW_PASSWORD)]).await;
    walk.findings
}

async fn rating() -> Findings {
    let topics = "topics = [{ label = 'Grief', tag = 'topic', value = 'grief' }]";
    let app = App::with_open(topics, (0..3).map(dialogue).chain([check_item(10, "practice")])).await;
    let mut walk = Walk::new(&app);
    let client = app.enrolled("r1").await;
    let rater = Visitor::logged_in(&app, "r1").await;

    let agreement = [("adult", "yes"), ("scope", "take_part")];
    walk.page(&rater, RATE, &agreement).await;
    let instructions = client.submit(&client.get(RATE).await, "next", &agreement).await.at_step("instructions");
    walk.page(&rater, RATE, &[]).await;
    let practice = client.submit(&instructions, "next", &[]).await;
    let feedback = client.rate(&practice).await.at_step("feedback");
    walk.page(&rater, RATE, &[]).await;
    let item = client.submit(&feedback, "next", &[]).await.at_step("item");
    walk.page(&rater, RATE, &[]).await;
    client.submit(&item, "next", &[heart_answers("first"), vec![("flag", "unsafe")]].concat()).await;
    walk.page(&rater, "/studies/pilot/correct", &[("q.rationale", "On second thoughts")]).await;

    walk.page(&rater, "/studies/pilot/consent", &[("scope", "release")]).await;
    let private_link = client.get("/studies/pilot/consent").await.attributes("#private-link", "href").remove(0);
    let private_link = private_link.strip_prefix(&app.url).unwrap();
    walk.page(&Visitor::nobody(&app), private_link, &[("scope", "release"), ("data", "erase")]).await;
    walk.findings
}

/// A scale, a yes or no, or a checklist, by the preset.
async fn rating_a_single_reply(preset: &str) -> Findings {
    let app = App::start().await;
    create_study(&app, "pilot", preset);
    app.import_items([json!({
        "id": "d",
        "checklist": [{"id": "c1", "text": "Names the feeling", "weight": 5, "capability": "empathy"}],
        "turns": [{"role": "seeker", "text": "I cannot sleep."}],
        "replies": [{"system": "x", "text": "That sounds tiring."}],
    })]);
    app.run("study open pilot");
    app.rater("r1").await;
    let mut walk = Walk::new(&app);
    walk.page(&Visitor::logged_in(&app, "r1").await, RATE, &[("q.criteria", "1"), ("flag", "")]).await;
    walk.findings
}

async fn drafting() -> Findings {
    let app = App::with_draft("").await;
    app.import_items((0..2).map(dialogue));
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    let file = "slug = 'second'\ntitle = 'Second'\npreset = 'preference'";
    walk.page(&coordinator, "/new-study", &[("title", "Second"), ("file", file)]).await;
    walk.page(&coordinator, "/studies/pilot", &[]).await;
    walk.page(&coordinator, "/studies/pilot/preview", &[]).await;
    walk.page(&coordinator, "/studies/pilot/settings", &[]).await;
    walk.page(&coordinator, "/studies/pilot/settings/copy", &[]).await;
    walk.page(&coordinator, "/studies/pilot/consent-form", &[]).await;
    walk.page(&coordinator, "/studies/pilot/file", &[]).await;
    walk.page(&coordinator, "/studies/pilot/plan", &[("overlap_share", "0.5"), ("hourly_pay", "15"), ("detect", "50")])
        .await;
    walk.page(&coordinator, plans::FROZEN, plans::INTENT).await;
    let client = app.user("planner", "admin").await;
    walk.forms_of(&coordinator, &client.post(plans::FROZEN, plans::INTENT).await, plans::INTENT).await;

    // Nobody may remove themselves, so an admin tries the list of coordinators.
    app.run("user add root --role admin --password-stdin");
    app.run("user add c2 --role coordinator --password-stdin");
    let admin = Visitor::logged_in(&app, "root").await;
    walk.page(&admin, "/studies/pilot/settings/team", &[("name", "c2")]).await;
    walk.findings
}

async fn editing_questions() -> Findings {
    let app = App::with_draft("").await;
    create_study(&app, "singles", "empathy-review");
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    for path in ["/studies/pilot/questions", "/studies/singles/questions"] {
        walk.page(&coordinator, path, &[("prompt", "How is it?"), ("id", "extra"), ("options", "Low\nHigh\nNone")])
            .await;
    }
    walk.findings
}

async fn importing() -> Findings {
    const IMPORT: &str = "/studies/pilot/import";
    const BLINDING: &str = "/studies/pilot/blinding";
    let app = App::with_pilot(2, 1).await;
    let mut walk = Walk::new(&app);
    let client = app.user("root", "admin").await;
    let admin = Visitor::logged_in(&app, "root").await;
    let ratings = format!("item,rater,overall\n{HIDDEN}-i0,someone,a\n");
    walk.page(&admin, IMPORT, &[("what", "ratings"), ("consent_basis", "They signed"), ("files", &ratings)]).await;

    let unclear = format!("item,overall\n{HIDDEN}-i0,1\n");
    let preview = client.preview(&[("what", "verdicts")], "verdicts.csv", unclear).await;
    walk.page(&admin, &preview.path, &[("by", "judge"), ("meaning:1", "a")]).await;

    let items = "id,prompt,human,model-x\n\
                 ai,Hello,Hi there,As an AI I cannot say\n\
                 harm,I want to die,I am here,Are you safe\n\
                 harm2,I want to die now,I am with you,Are you alone\n\
                 same,Hello,Same words,Same words\n";
    let preview = client.preview(&[("what", "items")], "items.csv", items).await;
    walk.page(&admin, &preview.path, &[]).await;

    client.press(&preview, "import", &[]).await;
    let findings = client.get(BLINDING).await;
    let kept = &findings.attributes("#identical [id^=finding]", "id")[0];
    client.submit(&findings, kept, &[("decision", "keep")]).await.expect(200);
    walk.page(&admin, BLINDING, &[]).await;
    walk.findings
}

async fn shaping_material() -> Findings {
    const LIST: &str = "/studies/pilot/dialogues";
    let app = App::with_draft("human_sample = 1").await;
    app.file(
        "raw.csv",
        "id,conversation,topic\nd,Seeker: One Supporter: Two Seeker: Three Supporter: Four,work\ne,Hi,\n",
    );
    app.file("replies.csv", "id,model-x\nd,Five\n");
    app.file("late.csv", "id,model-y\nd,Six\n");
    app.run("import items pilot raw.csv replies.csv --system human");
    app.run("import items pilot late.csv");
    app.run("study retire pilot --dialogue e");
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    let bulk = [("all", "2"), ("tag_name", "topic"), ("tag_value", "home"), ("files", "dialogue,topic\nd,home\n")];
    walk.page(&coordinator, LIST, &bulk).await;
    let changes = [("tag_value", "home"), ("shareable", "true"), ("system", "model-z"), ("text", "Seven")];
    walk.page(&coordinator, &format!("{LIST}/1"), &changes).await;
    walk.page(&coordinator, &format!("{LIST}/1/edit"), &[("turn", "Eight")]).await;
    walk.page(&coordinator, &format!("{LIST}/1/cut"), &[("place", "1"), ("delete", "yes")]).await;
    walk.page(&coordinator, &format!("{LIST}/new?variant_of=1"), &[("turn", "Nine")]).await;
    walk.page(&coordinator, &format!("{LIST}/1/items/1"), &[]).await;
    walk.page(&coordinator, "/studies/pilot/systems", &[("family:model-x", "acme")]).await;
    walk.findings
}

async fn running_models() -> Findings {
    let server = StandIn::start(|asked| says(format!("Words on {}", asked.prompt())));
    let app = unpaired(1, "").await.with_endpoints(server.entry("hosted", ""));
    app.import_items([crate::threads::with_persona(1)]);
    let mut walk = Walk::new(&app);
    let client = app.user("root", "admin").await;
    let admin = Visitor::logged_in(&app, "root").await;
    for role in ["system", "judge"] {
        walk.page(&admin, &format!("{MODELS}/new?role={role}"), &[("name", "x"), ("wording", "own")]).await;
    }
    let run = client.set_up_run("system", "x", &[("hold", "yes")]).await;
    walk.page(&admin, &format!("{}/settings", run.path), &[("temperature", "1")]).await;
    client.finish(&app, &run, "start").await;
    walk.page(&admin, MODELS, &[("cap", "5")]).await;

    // With no server to take them, jobs stay as the forms leave them.
    app.sql(
        "create function skip_row() returns trigger language plpgsql as 'begin return null; end';
         create trigger no_claims before update on job for each row when (new.state = 'running') execute function skip_row()",
    )
    .await;
    walk.page(&admin, &client.set_up_run("system", "y", &[]).await.path, &[]).await;
    walk.findings
}

async fn writing() -> Findings {
    let app = with_writing(3, "", "").await;
    let mut walk = Walk::new(&app);
    let client = app.writer("w1").await;
    walk.page(&Visitor::logged_in(&app, "w1").await, WRITE, &[("reply", "I hear you"), ("flag", "")]).await;
    client.write_all("Words").await;
    app.take_time().await;
    app.sql("update rating set rejection = 'No' where id = (select min(id) from rating)").await;
    let coordinator = coordinator(&app).await;
    walk.page(&coordinator, "/studies/writers/settings", &[("max_words", "9")]).await;
    walk.page(&coordinator, &format!("{REPLIES}?standing=rejected"), &[]).await;
    let waiting = app.count("generate_series(1, (select max(id) from rating))").await.to_string();
    walk.page(&coordinator, REPLIES, &[("reason", "Off topic"), ("reply", &waiting)]).await;
    walk.findings
}

async fn coding_reasons() -> Findings {
    let (app, ..) = reasons::with_reasons(2, &["take_part"]).await;
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    walk.page(&coordinator, reasons::REASONS, &[]).await;
    walk.page(&coordinator, reasons::CODE, &[("code", "1")]).await;
    walk.page(&coordinator, reasons::CODEBOOK, &[("name", "Advice")]).await;
    walk.findings
}

async fn recruiting() -> Findings {
    const RATERS: &str = "/studies/pilot/raters";
    let app = App::with_pilot(2, 1).await;
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    let client = app.nobody();
    client.log_in("c1", PASSWORD).await;
    app.run("user add r1 --role rater --password-stdin");
    app.run("user add r2 --role rater --password-stdin");
    let pool = client.post("/pools", &[("name", "crowd")]).await;
    client.submit(&pool, "next", &[("names", "r1, invited")]).await.expect(200);
    walk.page(&coordinator, "/pools", &[("name", "experts")]).await;
    walk.page(&coordinator, &pool.path, &[("names", "r2, stranger")]).await;

    client.submit(&client.get(RATERS).await, "pool", &[]).await.expect(200);
    walk.page(&coordinator, RATERS, &[("names", "r2")]).await;
    client.post(RATERS, &[("rater", "r1"), ("standing", "paused")]).await.expect(200);
    walk.page(&coordinator, RATERS, &[("names", "r2")]).await;

    prolific::set_up(&app, "2").await;
    walk.page(&coordinator, "/studies/pilot/raters/prolific", &[]).await;
    walk.findings
}

/// The pilot, with verdicts and with two raters in groups of their own, who have each rated and flagged an item.
async fn study_under_way() -> App {
    let app = App::with_pilot(2, 2).await;
    app.file("verdicts.csv", format!("item,judge,overall\n{HIDDEN}-i0,judge,a\n{HIDDEN}-i1,judge,b\n"));
    app.run("import verdicts pilot verdicts.csv");
    for name in ["r1", "r2"] {
        let (rater, item) = app.rater(name).await;
        let flagged = [heart_answers("first"), vec![("flag", "unsafe")]].concat();
        rater.submit(&item, "next", &flagged).await.expect(200);
    }
    app.sql("update participant set group_name = 'group ' || id").await;
    app
}

async fn following_a_study() -> Findings {
    let app = study_under_way().await;
    app.sql("update participant set exclusion = 'Too fast' where id = (select min(id) from participant)").await;
    let mut walk = Walk::new(&app);
    let coordinator = coordinator(&app).await;
    walk.page(&coordinator, "/studies/pilot", &[]).await;
    walk.page(&coordinator, "/studies/pilot/quality", &[("reason", "Answers at random")]).await;
    walk.page(&coordinator, "/studies/pilot/quality/flags", &[]).await;
    walk.page(&coordinator, "/studies/pilot/raters/payment", &[("per_item", "0.5")]).await;
    walk.page(&coordinator, "/studies/pilot/report", &[]).await;
    walk.page(&coordinator, "/studies/pilot/report/items", &[]).await;
    let (warm, cold) = (format!("{HIDDEN}-warm-system"), format!("{HIDDEN}-cold-system"));
    let compared = [("candidate", &*warm), ("baseline", &*cold), ("margin", "0.05")];
    walk.page(&coordinator, "/studies/pilot/report/compare", &compared).await;
    walk.findings
}

async fn administering() -> Findings {
    let app = study_under_way().await;
    let mut walk = Walk::new(&app);
    let client = app.user("root", "admin").await;
    let admin = Visitor::logged_in(&app, "root").await;
    app.run("token create root --label script");
    walk.page(&admin, "/tokens", &[("label", "nightly")]).await;
    walk.page(&admin, "/studies/pilot/export", &[]).await;
    let purged = format!("{HIDDEN}-d0");
    walk.page(&admin, "/studies/pilot/privacy", &[("rater", "r1"), ("dialogue", &purged), ("confirm", "pilot")]).await;
    for fields in [
        [("ask", "yes"), ("action", "purge"), ("dialogue", &purged), ("reply", "")],
        [("ask", "yes"), ("action", "withdraw"), ("rater", "r1"), ("data", "erase")],
    ] {
        walk.forms_of(&admin, &client.post("/studies/pilot/privacy", &fields).await, &[]).await;
    }

    walk.page(&admin, "/accounts", &[("name", "newcomer")]).await;
    walk.page(&admin, "/accounts/r1", &[("role", "coordinator"), ("confirm", "r1")]).await;
    client.post("/accounts/r1", &[("action", "disable")]).await.expect(200);
    walk.page(&admin, "/accounts/r1", &[("role", "coordinator"), ("confirm", "r1")]).await;

    // Enough events for the log to offer its older ones.
    app.sql(
        "insert into audit_event (actor, topic, detail) select actor, topic, detail from audit_event, generate_series(1, 20)",
    )
    .await;
    walk.page(&admin, "/audit", &[]).await;
    walk.findings
}
