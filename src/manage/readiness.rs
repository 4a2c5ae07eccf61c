//! The checklist before a study opens.

use sqlx::PgPool;

use crate::base::error::Result;
use crate::base::prose::{count, number, quoted};
use crate::import::blinding::findings;
use crate::models::replies;
use crate::people::topics;
use crate::plan;
use crate::queue::checks;
use crate::queue::progress::Progress;
use crate::study::effort::{CHARACTERS_A_WORD, SECONDS_A_REPLY, rating_seconds};
use crate::study::{State, Study, Task, consent_forms, dialogues, systems};
use crate::tasks::admission;

/// The link on a writing study's Overview that leads to its rating study.
const RATING_STUDY: &str = "#rating-study";

/// One line of the checklist.
pub struct Check {
    pub ready: bool,
    pub name: &'static str,
    /// The study's page on which it is dealt with.
    pub page: &'static str,
    pub finding: String,
}

/// What is left to rate, summed over the open slots.
struct Workload {
    chars: f64,
    criteria: f64,
    dialogues: i64,
    /// The number of items for each Prolific rater, if the study is set up for Prolific.
    quota: Option<i32>,
}

pub async fn checklist(db: &PgPool, study: &Study, progress: &Progress) -> Result<Vec<Check>> {
    let definition = &study.definition;
    let workload = workload(db, study).await?;
    let ratings = progress.ratings_wanted - progress.ratings_filled;
    let questions = ratings as f64 * definition.rater_questions().count() as f64 + workload.criteria;
    let task = definition.task();
    let writing = if task.is_writing() { ratings as f64 * SECONDS_A_REPLY } else { 0.0 };
    let hours = (rating_seconds(workload.chars / CHARACTERS_A_WORD, questions) + writing) / 3600.0;
    let consent = consent_forms::check_complete(definition);
    Ok(vec![
        check_material(task, progress),
        Check {
            ready: consent.is_ok(),
            name: "Consent",
            page: "/consent-form",
            finding: consent.err().map_or("Written.".into(), |why| why.to_string()),
        },
        check_written("Instructions", &definition.instructions, "None yet."),
        check_written(
            "Support contacts",
            &definition.support,
            &format!("None yet, so {}s get a general text.", task.person()),
        ),
        check_raters(db, study, progress, &workload).await?,
        Check {
            ready: ratings > 0,
            name: "Work",
            page: "/settings",
            finding: format!("{}, about {hours:.1} {}-hours.", count(ratings, task.work()), task.person()),
        },
    ])
}

fn check_material(task: Task, progress: &Progress) -> Check {
    let dialogues = count(progress.dialogues, "dialogue");
    let (name, page, finding) = match task {
        Task::Write(_) => ("Dialogues", RATING_STUDY, format!("{} to write for.", number(progress.items))),
        Task::Rate(_) if progress.dialogues > 0 && progress.items == 0 => {
            ("Items", "/models", format!("None yet. Have models write replies to the {dialogues}, or import some."))
        }
        Task::Rate(_) => ("Items", "/import", format!("{} for people to rate.", count(progress.items, "item"))),
    };
    Check { ready: progress.items > 0, name, page, finding }
}

async fn workload(db: &PgPool, study: &Study) -> Result<Workload> {
    let workload = sqlx::query_as!(
        Workload,
        r#"with dialogues as (
             select id, jsonb_array_length(checklist) as criteria,
                    (select sum(length(turn ->> 'text')) from jsonb_array_elements(turns) turn) as chars
             from dialogue where study_id = $1 offset 0)
           select coalesce(sum(s.open * (d.chars + coalesce(a.chars, 0) + coalesce(b.chars, 0))), 0)::float8 as "chars!",
                  coalesce(sum(s.open * d.criteria), 0)::float8 as "criteria!", count(distinct s.dialogue_id) as "dialogues!",
                  (select quota from prolific where study_id = $1)
           from slots s join dialogues d on d.id = s.dialogue_id join item i on i.id = s.item_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where s.study_id = $1 and s.open > 0"#,
        study.id.0
    );
    Ok(workload.fetch_one(db).await?)
}

/// Whether one of the texts on the Settings page is written.
fn check_written(name: &'static str, text: &str, if_missing: &str) -> Check {
    let ready = !text.trim().is_empty();
    Check { ready, name, page: "/settings", finding: if ready { "Written." } else { if_missing }.to_owned() }
}

/// Whether enough raters are enrolled to give the ratings that are left.
async fn check_raters(db: &PgPool, study: &Study, progress: &Progress, workload: &Workload) -> Result<Check> {
    let definition = &study.definition;
    let cap = match workload.quota.or(definition.max_items_per_rater.map(i32::from)) {
        Some(cap) => Some(checks::study_items_among(&mut *db.acquire().await?, study, cap).await?.into()),
        None => None,
    };
    let limits = [cap, definition.once_per_dialogue.then_some(workload.dialogues)];
    let items_each = limits.into_iter().flatten().min().unwrap_or(progress.items).clamp(1, progress.items.max(1));
    let ratings = progress.ratings_wanted - progress.ratings_filled;
    let needed = ((ratings + items_each - 1) / items_each).max(definition.slots_per_item().into());
    let enrolled = number(progress.raters_able);
    let finding = match workload.quota {
        Some(_) => format!("{enrolled} enrolled. Without them, it takes {} on Prolific.", count(needed, "place")),
        None => format!(
            "{enrolled} enrolled. It takes at least {}, doing up to {} each.",
            number(needed),
            count(items_each, "item")
        ),
    };
    Ok(Check {
        ready: workload.quota.is_some() || progress.raters_able >= needed,
        name: definition.task().people_title(),
        page: "/raters",
        finding,
    })
}

/// What would quietly keep a study from working as it is set up, before it opens and after.
pub async fn snags(db: &PgPool, study: &Study, progress: &Progress) -> Result<Vec<Check>> {
    let facts = sqlx::query!(
        r#"select (select count(*) from item where study_id = $1 and role <> 'study' and role <> 'practice'
                     and retired_at is null and not coalesce(expected ?| $2, false)) as "unmarked!",
                  (select count(*) from item where study_id = $1 and role <> 'study' and role = 'attention'
                     and retired_at is null) as "attention_items!",
                  (select attention_failures from prolific where study_id = $1),
                  (select quota from prolific where study_id = $1)"#,
        study.id.0,
        &study.definition.marked_questions()
    );
    let facts = facts.fetch_one(db).await?;
    let mut snags = Vec::new();
    let mut snag = |name, page, finding| snags.push(Check { ready: false, name, page, finding });
    if facts.unmarked > 0 {
        let items = count(facts.unmarked, "check item");
        snag(
            "Quality checks",
            "/dialogues?state=checks",
            format!(
                "{items} will not be served, for want of an `expected` answer to a question that raters are asked."
            ),
        );
    }
    if let Some(limit) = facts.attention_failures.filter(|&limit| (1..limit.into()).contains(&facts.attention_items)) {
        let items = count(facts.attention_items, "attention item");
        let why = format!(
            "The study has {items}, so no Prolific rater can fail the {limit} that end their part. Import more."
        );
        snag("Quality checks", "/import", why);
    }
    for warning in systems::warnings_of(&mut *db.acquire().await?, study).await? {
        snag("Systems", "/systems", warning);
    }
    if let Some(warning) = dialogues::checklist_warning(db, study).await? {
        snag("Checklists", "/questions", warning);
    }
    for label in topics::unmatched(db, study).await? {
        snag(
            "Topics",
            "/settings",
            format!(
                "No dialogue has the tag and value of {}, so opting out of it does nothing. Check their spelling and case.",
                quoted(&label)
            ),
        );
    }
    if study.state == State::Draft
        && let Some(warning) = plan::size_warning(db, study).await?
    {
        snag("Size", "/plan", warning);
    }
    let left = progress.ratings_wanted - progress.ratings_filled;
    if let Some(quota) = facts.quota.filter(|_| left > 0 && study.state != State::Closed)
        && !admission::has_room(&mut *db.acquire().await?, study, quota).await?
    {
        let why = format!(
            "No new {person} is admitted, as a quota of {} cannot be filled from the {} left, beside the {person}s at work. A lower quota admits more.",
            number(quota),
            count(left, study.definition.task().work()),
            person = study.definition.task().person()
        );
        snag("Prolific", "/raters/prolific", why);
    }
    Ok(snags)
}

/// What to do next, and on which of the study's pages.
pub struct NextStep {
    pub text: String,
    pub page: &'static str,
}

/// `checks` are those of the checklist and the snags.
pub async fn next_step(db: &PgPool, study: &Study, progress: &Progress, checks: &[Check]) -> Result<NextStep> {
    let held: i64 = replies::waiting(db, study).await?.iter().map(|system| system.complete).sum();
    let undecided = if study.state == State::Draft { findings::undecided(db, study).await? } else { 0 };
    // A small study may be meant as a trial.
    let unready = checks.iter().find(|check| !check.ready && check.page != "/plan");
    let is_rated = progress.ratings_filled >= progress.ratings_wanted;
    let task = study.definition.task();
    let (text, page) = match (study.state, unready) {
        _ if progress.replies_waiting > 0 => {
            (format!("Review {}", count(progress.replies_waiting, "reply")), "/replies")
        }
        (state, _) if task.is_writing() && (state == State::Closed || is_rated) => {
            ("Go on in the rating study".into(), RATING_STUDY)
        }
        (state, _) if held > 0 && state != State::Closed => {
            (format!("Pair {}", count(held, "held reply")), "/models#held")
        }
        (State::Draft, _) if progress.dialogues == 0 => ("Import conversations".into(), "/import"),
        (State::Draft, _) if progress.items == 0 => ("Add replies".into(), "/models"),
        (State::Closed, _) => ("Read the report".into(), "/report"),
        (_, Some(check)) => {
            (format!("See to the {}", check.name.to_lowercase().replace("prolific", "Prolific quota")), check.page)
        }
        (State::Draft, None) if undecided > 0 => {
            (format!("Decide on {} of the blinding audit", count(undecided, "finding")), "/blinding")
        }
        (State::Draft, None) => ("Open the study".into(), "#state"),
        _ if progress.open_flags > 0 => {
            (format!("Decide on {}", count(progress.open_flags, "flagged item")), "/quality/flags")
        }
        _ if is_rated => ("Read the report".into(), "/report"),
        (State::Paused, None) => ("Open the study again".into(), "#state"),
        (State::Open, None) if progress.stuck.total > 0 => (format!("Enrol more {}s", task.person()), "/raters"),
        (State::Open, None) if task.is_writing() => ("Read the replies as they come".into(), "/replies"),
        (State::Open, None) => ("Watch the raters' work".into(), "/quality"),
    };
    Ok(NextStep { text, page })
}
