//! Has models write their replies. Each is held as it arrives, until `jobs::reply_run` pairs a dialogue's together.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::client::{Failure, Request};
use super::completion::CallOutcome;
use super::plan::{self, Call};
use super::run::{self, Called, Caller};
use super::setup::{self, ModelRole, Setup};
use super::{Finished, Message, Model, Run, Watcher, message, threads, unanswered};
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, counted_words, number, quoted, some_of};
use crate::db::column;
use crate::db::ids::{DialogueId, StudyId};
use crate::study::{Continuation, Pairing, Sequel, Speaker, Study, SystemKind, Turn};

/// Keeps other runs of these systems waiting for as long as the connection lives.
pub async fn lock(db: &PgPool, run: Run<'_>) -> Result<PgConnection> {
    setup::lock(db, run, ModelRole::System).await
}

/// Asks for the replies that are missing, and holds them. The caller has the [`lock`].
pub async fn collect(db: &PgPool, run: Run<'_>) -> Result<Called> {
    let plans = plan::all(db, run.study, ModelRole::System, run.models, run.limit).await?;
    run::work(db, run, &plans, async |caller, call| ask(db, caller, call, run.watcher).await).await
}

pub(super) fn setup<'a>(study: &Study, model: &'a Model) -> Result<Setup<'a>> {
    if study.definition.system_kind(&model.name) == SystemKind::Human || model.name.eq_ignore_ascii_case("human") {
        invalid!("{} is a human system in this study. Give the model another `name`.", quoted(&model.name));
    }
    let control = request(model, &[Turn { role: Speaker::Seeker, text: "TURN".into() }]);
    Ok(Setup { role: ModelRole::System, model, prompt: model.reply_prompt(), control })
}

/// How many dialogues no model is asked about, as the supporter has the last turn already.
pub async fn count_answered(db: &PgPool, study: &Study) -> Result<i64> {
    let answered = sqlx::query_scalar!(
        r#"select count(*) as "n!" from dialogue where study_id = $1 and turns -> -1 ->> 'role' = 'supporter'"#,
        study.id.0
    );
    Ok(answered.fetch_one(db).await?)
}

/// Forgets the calls for a dialogue whose last turn has changed, with any reply that is held, so that models are asked again.
pub async fn forget_calls(conn: &mut PgConnection, dialogue: DialogueId) -> Result<()> {
    sqlx::query!(
        "with turns as (delete from thread_call where dialogue_id = $1) delete from reply_call where dialogue_id = $1",
        dialogue.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Gives a study's copy the record of how its replies were made, and of what was refused. Call it after copying the replies.
pub async fn copy_calls(conn: &mut PgConnection, from: StudyId, to: StudyId) -> Result<()> {
    sqlx::query!(
        "with setups as (
           insert into model_setup (study_id, role, name, model, settings, prompt, prompt_sha256)
           select $2, role, name, model, settings, prompt, prompt_sha256 from used_setup where study_id = $1 and role <> 'judge'
           returning id, role, name),
         same_setup as (
           select old.id as old, new.id as new from setups new join model_setup old using (role, name) where old.study_id = $1),
         same_dialogue as (
           select old.id as old, new.id as new from dialogue old join dialogue new using (name)
           where old.study_id = $1 and new.study_id = $2),
         turns as (
           insert into thread_call (dialogue_id, system_id, setup_id, place, served_model, outcome, text, words,
                                    prompt_tokens, completion_tokens, first_token_ms, total_ms, at)
           select d.new, system.new, s.new, place, served_model, outcome, text, words,
                  prompt_tokens, completion_tokens, first_token_ms, total_ms, at
           from thread_call join same_dialogue d on d.old = dialogue_id
           join same_setup system on system.old = system_id join same_setup s on s.old = setup_id)
         insert into reply_call (setup_id, dialogue_id, served_model, outcome, held_text, prompt_tokens, completion_tokens,
                                 first_token_ms, total_ms, at, words, thought, edited, is_thread, held_thread, seeker)
         select s.new, d.new, served_model, outcome, held_text, prompt_tokens, completion_tokens,
                first_token_ms, total_ms, at, words, thought, edited, is_thread, held_thread, seeker
         from reply_call join same_dialogue d on d.old = dialogue_id join same_setup s on s.old = setup_id",
        from.0,
        to.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// How many of these dialogues have all the items that `sample:N` gives them, so that a further reply would be in none.
pub(super) async fn count_full(db: &PgPool, study: &Study, calls: &[Call]) -> Result<i64> {
    let Pairing::Sample(size) = study.definition.pairing() else { return Ok(0) };
    let full = sqlx::query_scalar!(
        r#"select count(*) as "n!" from (select from item where dialogue_id = any($1) group by dialogue_id having count(*) >= $2) d"#,
        column(calls, |call| call.dialogue) as _,
        i64::try_from(size).unwrap_or(i64::MAX)
    );
    Ok(full.fetch_one(db).await?)
}

/// What a system starts from.
pub(super) struct Opening {
    pub turns: Vec<Turn>,
    pub sequel: Sequel,
}

/// The opening of a call. It is read just before each request, since the dialogue may have been purged or made private
/// during the run, or given a persona that the run has no seeker for.
pub(super) async fn load(db: &PgPool, model: &Model, call: &Call) -> Result<Option<Opening>> {
    let seeker = model.seeker.as_ref().filter(|_| call.is_simulated);
    let row = sqlx::query!(
        r#"select d.turns as "turns: Json<Vec<Turn>>", sequel(d) as "sequel!: Json<Sequel>"
           from dialogue d join study s on s.id = d.study_id
           where d.id = $1 and d.turns <> '[]' and not d.retired and (d.persona is not null) = $3
             and ($2 or coalesce(d.shareable, (s.definition -> 'shareable')::bool))"#,
        call.dialogue.0,
        model.trusted && seeker.is_none_or(|seeker| seeker.trusted),
        call.is_simulated
    );
    Ok(row.fetch_optional(db).await?.map(|row| Opening { turns: row.turns.0, sequel: row.sequel.0 }))
}

pub(super) fn request(model: &Model, turns: &[Turn]) -> Request {
    let spoken = message::of_turns(turns, Speaker::Supporter);
    Request {
        messages: Message::system(&model.reply_prompt()).into_iter().chain(spoken).collect(),
        stream: true,
        option: Some(("stream_options", json!({"include_usage": true}))),
    }
}

/// Asks for one reply and holds it, unless the dialogue has changed meanwhile. One that is cut off is not asked for
/// again: keeping only the tries that fit would favour short ones.
async fn ask(db: &PgPool, caller: &Caller<'_>, call: &Call, watcher: &dyn Watcher) -> Result<(), Failure> {
    let Some(Opening { turns, sequel }) = load(db, caller.model, call).await? else { return Ok(()) };
    if !sequel.is_empty() {
        return threads::go_on(db, caller, call, watcher).await;
    }
    let reply = caller.client.complete(&request(caller.model, &turns)).await?;
    let stored = sqlx::query!(
        "insert into reply_call (setup_id, dialogue_id, served_model, outcome, held_text, prompt_tokens,
                                 completion_tokens, first_token_ms, total_ms, words, thought)
         select $1, id, $3, $4, $5, $6, $7, $8, $9, $10, $11 from dialogue
         where id = $2 and turns = $12 and script = '[]' and persona is null for share
         on conflict do nothing",
        caller.setup_id.0,
        call.dialogue.0,
        reply.served_model,
        reply.outcome().as_str(),
        reply.text(),
        reply.prompt_tokens.map(i64::from),
        reply.completion_tokens.map(i64::from),
        reply.first_token_ms(),
        reply.total_ms(),
        i32::try_from(counted_words(reply.text())).ok(),
        reply.has_thought(),
        Json(&turns) as _
    );
    let stored = stored.execute(db).await?.rows_affected();
    if reply.shortfall != Some(CallOutcome::Refused) {
        caller.stored.update(|n| n + stored as usize);
    }
    Ok(())
}

pub struct HeldReply {
    pub dialogue: String,
    pub system: String,
    pub continuation: Json<Continuation>,
    pub seeker: Option<String>,
}

/// The held replies of each dialogue that no listed model has yet to answer, dialogue by dialogue. A dialogue
/// keeps the pairs it has, so under sampling a reply that came later would never be drawn.
pub async fn ready_to_pair(db: &PgPool, Run { study, models, .. }: Run<'_>, cut_off: bool) -> Result<Vec<HeldReply>> {
    let mut waiting = HashSet::new();
    for model in models {
        let calls = unanswered::of(db, study, model).await?.calls.into_iter();
        waiting.extend(calls.filter(|call| call.barred_from(model).is_none()).map(|call| call.dialogue));
    }
    let names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    held(db, study, &names, &Vec::from_iter(waiting), cut_off).await
}

/// The held replies of these systems, dialogue by dialogue, other than those to the dialogues in `except`.
pub async fn held(
    db: &PgPool,
    study: &Study,
    systems: &[String],
    except: &[DialogueId],
    cut_off: bool,
) -> Result<Vec<HeldReply>> {
    let held = sqlx::query_as!(
        HeldReply,
        r#"select dialogue as "dialogue!", system as "system!", continuation as "continuation!: _", seeker from held_reply
           where study_id = $1 and system = any($2) and dialogue_id <> all($3) and (not cut_off or $4)
           order by dialogue_id, array_position($2, system)"#,
        study.id.0,
        systems,
        except as _,
        cut_off
    );
    Ok(held.fetch_all(db).await?)
}

/// The replies of one system that could be paired.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Waiting {
    pub system: String,
    pub complete: i64,
    pub cut_off: i64,
}

pub async fn waiting(db: &PgPool, study: &Study) -> Result<Vec<Waiting>> {
    let waiting = sqlx::query_as!(
        Waiting,
        r#"select system as "system!", count(*) filter (where not cut_off) as "complete!",
                  count(*) filter (where cut_off) as "cut_off!"
           from held_reply where study_id = $1 group by setup_id, system order by setup_id"#,
        study.id.0
    );
    Ok(waiting.fetch_all(db).await?)
}

/// Says what became of the model's replies, of which `new` are from this run. Returns its median time to the first token, over every turn.
/// `holding` is whether they were meant to wait.
pub async fn sum_up(
    db: &PgPool,
    study: &Study,
    model: &Model,
    new: usize,
    holding: bool,
    finished: &mut Finished,
) -> Result<Option<f64>> {
    let all = sqlx::query!(
        r#"with own as (select id from model_setup where study_id = $1 and role = 'system' and name = $2),
                turns as (select first_token_ms, served_model from reply_call where setup_id in (table own)
                          union all select first_token_ms, served_model from thread_call where setup_id in (table own))
           select count(*) filter (where outcome = 'complete' or outcome = 'cut_off' and not is_thread) as "replies!",
                  (select percentile_cont(0.5) within group (order by first_token_ms) from turns) as latency,
                  (select array_agg(distinct served_model) from turns where served_model is not null) as served,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'cut_off' and not is_thread) as cut_off,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'cut_off' and is_thread) as broken,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'refused') as refused,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'complete') as waiting,
                  array_agg(d.name order by d.id) filter (where r.text !~ '\S' and not r.purged) as empty,
                  array_agg(d.name order by d.id) filter (where r.id is not null and not exists (
                    select from item where dialogue_id = d.id and r.id in (reply_a, reply_b))) as unpaired,
                  array_agg(d.name order by d.id) filter (where outcome <> 'refused' and words > $3) as too_long
           from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
           left join reply r on r.dialogue_id = d.id and r.name = s.name
           where s.study_id = $1 and s.name = $2"#,
        study.id.0,
        model.name,
        model.word_limit().map(i32::from)
    );
    let all = all.fetch_one(db).await?;
    let name = quoted(&model.name);
    let mut line = format!("{name}: wrote {}. It has {}.", count(new, "reply"), number(all.replies));
    let latency = all.latency.map(|median| ((median * 10.0).round() / 10.0).max(0.1));
    if let Some(latency) = latency {
        line += &format!(" Median time to the first token: {latency} ms.");
    } else if all.replies > 0 {
        finished.warnings.push(format!("{name} has no latency, as its server streamed no text."));
    }
    finished.lines.push(line);
    let (waiting, held) = if holding { (None, all.waiting) } else { (all.waiting, None) };
    finished.lines.extend(held.map(|held| format!("Held until they are paired: {}.", count(held.len(), "reply"))));
    for (dialogues, what, remedy) in [
        (
            all.cut_off,
            "cut off, and not paired",
            "Raise the token limit under a new name, or pair them as they are (`--pair-cut-off`).",
        ),
        (all.broken, "cut off within the conversation, and never paired", "Raise the token limit under a new name."),
        (all.refused, "refused, and not paired", "The report counts them."),
        (waiting, "held until the other models have answered", "Run this again, or take those out of the file."),
        (all.too_long, "over the word limit", "They are not shortened, and the report counts them."),
        (all.empty, "empty", "Raters will see “(no reply)”."),
        (
            all.unpaired,
            "in no item",
            "The study's `pairing` has no pair left for them, or no other system has replied there yet.",
        ),
    ] {
        if let Some(dialogues) = dialogues {
            let replies = count(dialogues.len(), "reply");
            finished.warnings.push(format!("{name} has {replies} {what} ({}). {remedy}", some_of(&dialogues)));
        }
    }
    finished.warnings.extend(unanswered::of(db, study, model).await?.remarks);
    finished.check_served(model, &all.served.unwrap_or_default());
    Ok(latency)
}
