//! What one study does makes no other wait. Locks are held by hand here; the benchmark has the times.

use std::io::Write;
use std::process::Stdio;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{App, Client, HIDDEN, PASSWORD, dialogue, heart_answers};

/// More than either of a server's pools has connections.
const MANY: usize = 14;

/// Opens the study `other`, and returns its rater.
async fn other_study(app: &App) -> Client {
    app.file("other.toml", "slug = 'other'\ntitle = 'Other'\npreset = 'heart'\nconsent.text = 'Stored.'");
    let rater = app.user("outsider", "rater").await;
    for line in
        ["study create other.toml", "import items other items.jsonl", "study open other", "study enrol other outsider"]
    {
        app.run(line);
    }
    rater
}

async fn others_work(app: &App, rater: &Client) {
    let consent = rater.get("/studies/other/rate").await.at_step("consent");
    let instructions = rater.submit(&consent, "next", &[("scope", "take_part"), ("adult", "yes")]).await;
    let item = rater.submit(&instructions, "next", &[]).await;
    rater.submit(&item, "next", &heart_answers("first")).await.at_step("item");
    app.nobody().log_in("outsider", PASSWORD).await.expect(200);
    app.nobody().get("/healthz").await.expect(200);
}

#[tokio::test]
async fn people_join_and_other_studies_go_on_while_a_study_is_locked_and_its_staff_wait() {
    let app = App::with_pilot(3, 1).await;
    let outsider = other_study(&app).await;
    let admin = app.user("root", "admin").await;
    let pool = admin.post("/pools", &[("name", "crowd")]).await;
    admin.post("/studies/pilot/raters", &[("pool", "1")]).await.expect(200);
    let link = admin.submit(&pool, "invite", &[]).await.texts("#invitations code").remove(0);
    let link = link.strip_prefix(&app.url).unwrap();

    let import = app.holding("select from study where slug = 'pilot' for no key update").await;
    let pauses = join_all((0..MANY).map(|_| admin.post("/studies/pilot/state", &[("state", "paused")])));
    let (pauses, ()) = tokio::join!(pauses, async {
        let join = async |n| app.nobody().post(link, &[("name", &format!("r{n}")), ("new_password", PASSWORD)]).await;
        join_all((0..MANY).map(join)).await.into_iter().for_each(|home| drop(home.says("Pilot")));
        others_work(&app, &outsider).await;
        admin.get("/studies/other").await.expect(200);
        import.rollback().await.unwrap();
    });
    pauses.into_iter().for_each(|page| drop(page.says("The study is paused")));
}

#[tokio::test]
async fn raters_who_wait_for_their_study_leave_the_connections_to_others_and_lose_nothing() {
    let app = App::with_pilot(40, 1).await;
    let outsider = other_study(&app).await;
    let mut raters = Vec::new();
    for n in 0..MANY {
        raters.push(app.rater(&format!("r{n}")).await);
    }
    let change = app.holding("select from participant where study_id = 1 for no key update").await;
    let submits = join_all(raters.iter().map(|(rater, item)| rater.rate(item)));
    let (pages, ()) = tokio::join!(submits, async {
        app.until_waiting(1).await;
        others_work(&app, &outsider).await;
        change.rollback().await.unwrap();
    });
    pages.into_iter().for_each(|page| drop(page.at_step("item")));
    assert_eq!(app.count("counted_rating where study_id = 1").await, MANY as i64);
}

#[tokio::test]
async fn a_preview_keeps_neither_staff_nor_raters_waiting() {
    let app = App::with_pilot(1, 2).await;
    let (rater, item) = app.rater("r1").await;
    let mut preview = app.command();
    preview.args("import items pilot /dev/stdin --dry-run".split(' ')).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut preview = preview.spawn().unwrap();
    let mut input = preview.stdin.take().unwrap();
    writeln!(input, "{}", dialogue(1)).unwrap();
    app.until_count("pg_locks l join pg_database d on d.oid = l.database where locktype = 'advisory' and datname = current_database()
                     and pid in (select pid from pg_stat_activity where state = 'idle in transaction')", |locks| locks == 1).await;
    app.pilot_file("ratings_per_item = 3");
    app.run("study update pilot.toml");
    app.run("study pause pilot");
    rater.rate(&item).await.expect(200);
    drop(input);
    assert!(preview.wait().unwrap().success());

    let raters = app.holding("select from slots for no key update; select from participant for no key update").await;
    app.file("r.csv", format!("item,rater,overall\n{HIDDEN}-i0,x,a\n"));
    let mut preview = app.command();
    preview.args("import ratings pilot r.csv --consent-basis Asked --dry-run".split(' '));
    assert!(preview.env("PGOPTIONS", "-c lock_timeout=1000").output().unwrap().status.success());
    raters.rollback().await.unwrap();
}

/// A consent or an erasure locks its participant, and then the consent form through a foreign key.
#[tokio::test]
async fn saving_settings_takes_its_locks_in_the_order_of_a_consent() {
    let app = App::with_pilot(1, 1).await;
    app.rater("r1").await;
    for settings in ["ratings_per_item = 2", "ratings_per_item = 3\nconsent.needs_fresh_consent = true"] {
        app.pilot_file(settings);
        let mut consent = app.holding("select from participant for no key update").await;
        let mut update = app.command().args(["study", "update", "pilot.toml"]).stdout(Stdio::null()).spawn().unwrap();
        app.until_waiting(1).await;
        sqlx::query("select from consent_form for key share nowait").execute(&mut *consent).await.unwrap();
        consent.commit().await.unwrap();
        assert!(update.wait().unwrap().success());
    }
}

#[tokio::test]
async fn a_query_ends_when_its_client_leaves() {
    let app = App::with_pilot(1, 1).await;
    let admin = app.user("root", "admin").await;
    let held = app.holding("lock table flag").await;
    tokio::select! {
        page = admin.get("/studies/pilot/quality/flags") => panic!("it did not wait: {}", page.status),
        () = app.until_waiting(1) => {}
    }
    app.until_count("pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'", |n| n == 0)
        .await;
    held.rollback().await.unwrap();
}

#[tokio::test]
async fn a_bulk_import_is_analysed_and_the_board_and_long_dialogues_come_in_parts() {
    let mut long = dialogue(0);
    long["turns"] =
        (0..300).map(|n| json!({"role": "seeker", "text": format!("{n} {}", "long ".repeat(600))})).collect();
    let app = App::with_open("", [long].into_iter().chain((1..5).map(dialogue))).await;
    let rows = (0..1000).map(|n| format!("{HIDDEN}-i{},person-{},a\n", n % 5, n / 5));
    app.file("r.csv", rows.fold("item,rater,overall\n".to_owned(), |csv, row| csv + &row));
    app.run("import ratings pilot r.csv --consent-basis Synthetic");
    assert_eq!(
        app.count("pg_stats where (tablename, attname) in (('rating', 'participant_id'), ('participant', 'id'))").await,
        2
    );

    let admin = app.user("root", "admin").await;
    let first = admin.get("/studies/pilot/quality").await.says("200 raters").says("Page 1 of 2");
    let second = admin.get(&first.attributes("[rel=next]", "href")[0]).await;
    let raters: std::collections::HashSet<String> =
        [&first, &second].iter().flat_map(|page| page.texts(".board .code")).collect();
    assert_eq!(raters.len(), 200);

    let list = admin.get("/studies/pilot/report/items").await.says("Shortened here");
    assert_eq!(list.texts(".turn").len(), 12 + 4);
    assert_eq!(admin.get(&list.attributes(".case a", "href")[0]).await.texts(".turn").len(), 300);
}

#[tokio::test]
async fn eight_reloads_of_a_report_read_the_study_twice() {
    let app = App::with_pilot(2, 1).await;
    let admin = app.user("root", "admin").await;
    let reloads = join_all((0..8).map(|_| admin.get("/studies/pilot/report")));
    // Each gate queues behind one reading, and shuts again as that ends. A third reading would never get through.
    let mut gate = app.holding("lock table verdict").await;
    let (reloads, _last_gate) = tokio::join!(reloads, async {
        for _ in 0..2 {
            app.until_waiting(1).await;
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
            (gate, ()) = tokio::join!(app.holding("lock table verdict"), async {
                app.until_waiting(2).await;
                gate.rollback().await.unwrap();
            });
        }
        gate
    });
    reloads.into_iter().for_each(|page| drop(page.expect(200)));
}

#[tokio::test]
async fn a_studys_reports_leave_a_turn_for_other_studies() {
    let app = App::with_pilot(2, 1).await;
    other_study(&app).await;
    let admin = app.user("root", "admin").await;
    let held = app.holding("lock table verdict").await;
    let reloads = join_all((0..8).map(|_| admin.get("/studies/pilot/report")));
    let (reloads, other, ()) = tokio::join!(
        reloads,
        async {
            app.until_waiting(1).await;
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            let waiting = app.count("pg_locks where relation = 'verdict'::regclass and not granted and database = (select oid from pg_database where datname = current_database())").await;
            assert_eq!(waiting, 1, "the reloads took more than one of the two turns");
            admin.get("/studies/other/report").await
        },
        async {
            app.until_waiting(2).await;
            held.rollback().await.unwrap();
        }
    );
    reloads.into_iter().chain([other]).for_each(|page| drop(page.expect(200)));
}

#[tokio::test]
async fn a_full_disk_is_named_and_fails_the_readiness_check() {
    let app = App::with_pilot(1, 1).await;
    let (rater, item) = app.rater("r1").await;
    app.sql(
        "create function full_for_rows() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
         create function full_for_tables() returns event_trigger language plpgsql as $$ begin raise disk_full; end $$;
         create trigger is_full before insert on rating execute function full_for_rows();
         create trigger is_full before insert on audit_event execute function full_for_rows();
         create event trigger is_full on ddl_command_end when tag in ('CREATE TABLE AS') execute function full_for_tables()",
    )
    .await;
    let held = rater.rate(&item).await.expect(503).says("disk is full");
    app.refuses("study pause pilot", "A disk is full");
    assert_eq!(app.nobody().get("/healthz").await.expect(503).body, "the database's disk is full\n");
    app.sql("drop function full_for_rows, full_for_tables cascade").await;
    app.nobody().get("/healthz").await.expect(200);
    rater.submit(&held, "next", &[]).await.at_step("done");
}

#[tokio::test]
async fn too_many_items_are_refused_before_any_is_written() {
    let app = App::with_draft("").await;
    app.sql("alter table item add constraint nothing_is_written check (false)").await;
    let replies: Vec<_> = (0..200).map(|n| json!({"system": format!("s{n}"), "text": "x"})).collect();
    app.items_file((0..510).map(|n| json!({"id": format!("d{n}"), "turns": dialogue(0)["turns"], "replies": replies})));
    app.refuses("import items pilot items.jsonl", "over 10,000,000 items");

    let rows = (0..100 * 450).map(|n| format!("d{},Hello,s{},x\n", n / 450, n % 450));
    app.file("rows.csv", rows.fold("id,prompt,system,reply\n".to_owned(), |csv, row| csv + &row));
    app.refuses("import items pilot rows.csv", "over 10,000,000 items");
}

#[tokio::test]
async fn a_small_workbook_of_vast_shared_texts_and_an_upload_that_declares_too_much_are_refused_unread() {
    let app = App::with_draft("").await;
    let mut workbook = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    workbook.start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default()).unwrap();
    workbook.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    workbook.write_all("<si><t>x</t></si>".repeat(2 << 20).as_bytes()).unwrap();
    app.file("large.xlsx", workbook.finish().unwrap().into_inner());
    app.refuses("import items pilot large.xlsx", "shared texts unpack to more than 24 MiB");

    let admin = app.user("root", "admin").await;
    let token = app.run("token create root --label t");
    let mut stream = tokio::net::TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST /api/v1/studies/pilot/imports HTTP/1.1\r\nhost: x\r\nconnection: close\r\nauthorization: Bearer {}\r\n\
         content-type: multipart/form-data; boundary=b\r\ncontent-length: 5000000000\r\n\r\n",
        token.trim()
    );
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains("The upload is over 4 GiB"), "{answer}");
    admin.send(admin.request(Method::GET, "/healthz")).await.expect(200);
}
