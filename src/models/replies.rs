//! Has models write their replies. Each is held as it arrives, until `jobs::reply_run` pairs a dialogue's together.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool};

use super::client::{Failure, Request};
use super::completion::CallOutcome;
use super::run::{self, Call, Called, Caller, Plan};
use super::setup::{self, ModelRole, Setup};
use super::{Finished, Model, Run};
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, number, quoted};
use crate::db::ids::DialogueId;
use crate::study::{Speaker, Study, SystemKind, Turn};

const SYSTEM_PROMPT: &str = include_str!("../../templates/models/supporter.txt");

/// Keeps other runs of these systems waiting for as long as the connection lives.
pub async fn lock(db: &PgPool, run: Run<'_>) -> Result<PgConnection> {
    setup::lock(db, run, ModelRole::System).await
}

/// What a dry run says.
pub async fn preview(db: &PgPool, run: Run<'_>) -> Result<Finished> {
    let plans = plan(db, run).await?;
    let messages = match plans.iter().find_map(|plan| Some((plan.setup.model, plan.calls.first()?))) {
        Some((model, call)) => messages(db, model, call).await?,
        None => None,
    };
    Ok(run::preview(&plans, messages))
}

/// Asks for the replies that are missing, and holds them. The caller has the [`lock`].
pub async fn collect(db: &PgPool, run: Run<'_>) -> Result<Called> {
    run::work(db, run, &plan(db, run).await?, async |caller, call| ask(db, caller, call).await).await
}

async fn plan<'a>(db: &PgPool, Run { study, models, limit, .. }: Run<'a>) -> Result<Vec<Plan<'a>>> {
    let mut plans = Vec::new();
    for model in models {
        if study.definition.system_kind(&model.name) == SystemKind::Human {
            invalid!("{} is a human system in this study. Give the model another `name`.", quoted(&model.name));
        }
        let setup = Setup { role: ModelRole::System, model, prompt: system_prompt(model).to_owned() };
        plans.push(Plan::new(db, study, setup, missing(db, study, model).await?).await?);
    }
    // The same dialogues for every model, so that their replies can be paired.
    let dialogues: BTreeSet<DialogueId> = plans.iter().flat_map(|plan| &plan.calls).map(|call| call.dialogue).collect();
    if let Some(&beyond) = limit.and_then(|limit| dialogues.iter().nth(limit)) {
        plans.iter_mut().for_each(|plan| plan.calls.retain(|call| call.dialogue < beyond));
    }
    Ok(plans)
}

/// How many dialogues no model is asked about, as the supporter has the last turn already.
pub async fn count_answered(db: &PgPool, study: &Study) -> Result<i64> {
    let answered = sqlx::query_scalar!(
        r#"select count(*) as "n!" from dialogue where study_id = $1 and turns -> -1 ->> 'role' = 'supporter'"#,
        study.id.0
    );
    Ok(answered.fetch_one(db).await?)
}

fn system_prompt(model: &Model) -> &str {
    model.system_prompt.as_deref().unwrap_or(SYSTEM_PROMPT.trim_end())
}

/// Forgets the calls for a dialogue whose last turn has changed, with any reply that is held, so that models are asked again.
pub async fn forget_calls(conn: &mut PgConnection, dialogue: DialogueId) -> Result<()> {
    sqlx::query!("delete from reply_call where dialogue_id = $1", dialogue.0).execute(conn).await?;
    Ok(())
}

/// The calls that this model has yet to answer. A dialogue that is retired, or has items but no live `study` item, gets none.
async fn missing(db: &PgPool, study: &Study, model: &Model) -> Result<Vec<Call>> {
    let calls = sqlx::query_as!(
        Call,
        r#"select d.id as "dialogue: _", null::bigint as "item: _", null::text as "shown_first: _",
                  coalesce(d.shareable, $3) as "shareable!", octet_length(d.turns::text) as "bytes!"
           from dialogue d
           where d.study_id = $1 and d.turns -> -1 ->> 'role' = 'seeker' and not d.retired
             and coalesce((select bool_or(role = 'study' and retired_at is null) from item where dialogue_id = d.id), true)
             and not exists (select from reply_call c join model_setup s on s.id = c.setup_id
                             where c.dialogue_id = d.id and s.name = $2)
           order by d.id"#,
        study.id.0,
        model.name,
        study.definition.shareable
    );
    Ok(calls.fetch_all(db).await?)
}

/// The chat messages of a call. They are read just before it, since the dialogue may have been purged or made private during the run.
async fn messages(db: &PgPool, model: &Model, call: &Call) -> Result<Option<Value>> {
    let turns = sqlx::query_scalar!(
        r#"select d.turns as "turns: Json<Vec<Turn>>" from dialogue d join study s on s.id = d.study_id
           where d.id = $1 and d.turns <> '[]' and not d.retired and ($2 or coalesce(d.shareable, (s.definition -> 'shareable')::bool))"#,
        call.dialogue.0,
        model.trusted
    );
    let Some(turns) = turns.fetch_optional(db).await? else { return Ok(None) };
    let system = Some(system_prompt(model)).filter(|text| !text.trim().is_empty());
    let system = system.map(|content| json!({"role": "system", "content": content}));
    // Many chat templates refuse two messages in a row from one side.
    let spoken = turns.chunk_by(|x, y| x.role == y.role).map(|turns| {
        let role = if turns[0].role == Speaker::Seeker { "user" } else { "assistant" };
        json!({"role": role, "content": turns.iter().map(|turn| turn.text.as_str()).collect::<Vec<_>>().join("\n\n")})
    });
    Ok(Some(system.into_iter().chain(spoken).collect()))
}

/// Makes one call, and holds its reply. One that is cut off is not asked for again: keeping only the tries that fit
/// would favour short ones.
async fn ask(db: &PgPool, caller: &Caller<'_>, call: &Call) -> Result<(), Failure> {
    let Some(messages) = messages(db, caller.model, call).await? else { return Ok(()) };
    let request = Request { messages, stream: true, option: Some(("stream_options", json!({"include_usage": true}))) };
    let reply = caller.client.complete(&request).await?;
    let ms = |time: Duration| time.as_secs_f64() * 1000.0;
    let stored = sqlx::query!(
        "insert into reply_call (setup_id, dialogue_id, served_model, outcome, held_text, prompt_tokens,
                                 completion_tokens, first_token_ms, total_ms)
         select $1, id, $3, $4, $5, $6, $7, $8, $9 from dialogue where id = $2 on conflict do nothing",
        caller.setup_id.0,
        call.dialogue.0,
        reply.served_model,
        reply.shortfall.unwrap_or(CallOutcome::Complete).as_str(),
        reply.text(),
        reply.prompt_tokens.map(i64::from),
        reply.completion_tokens.map(i64::from),
        reply.first_token.map(ms),
        ms(reply.took)
    );
    let stored = stored.execute(db).await?.rows_affected();
    caller.stored.update(|n| n + stored as usize);
    Ok(())
}

pub struct HeldReply {
    pub dialogue: String,
    pub system: String,
    pub text: String,
}

/// The held replies of each dialogue that no listed model has yet to answer, dialogue by dialogue. A dialogue
/// keeps the pairs it has, so under sampling a reply that came later would never be drawn.
pub async fn ready_to_pair(db: &PgPool, Run { study, models, .. }: Run<'_>, cut_off: bool) -> Result<Vec<HeldReply>> {
    let mut waiting = HashSet::new();
    for model in models {
        let calls = missing(db, study, model).await?.into_iter();
        waiting.extend(calls.filter(|call| call.shareable || model.trusted).map(|call| call.dialogue));
    }
    let names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    let held = sqlx::query_as!(
        HeldReply,
        r#"select d.name as dialogue, s.name as system, c.held_text as "text!"
           from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
           where s.study_id = $1 and s.name = any($2) and c.held_text is not null and d.id <> all($3)
             and (c.outcome = 'complete' or c.outcome = 'cut_off' and $4)
           order by d.id, array_position($2, s.name)"#,
        study.id.0,
        &names,
        Vec::from_iter(waiting) as _,
        cut_off
    );
    Ok(held.fetch_all(db).await?)
}

/// Says what became of the model's replies, of which `new` are from this run. Returns its median time to the first token.
pub async fn sum_up(
    db: &PgPool,
    study: &Study,
    model: &Model,
    new: usize,
    finished: &mut Finished,
) -> Result<Option<f64>> {
    let all = sqlx::query!(
        r#"select count(*) as "replies!", percentile_cont(0.5) within group (order by first_token_ms) as latency,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'cut_off') as cut_off,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'refused') as refused,
                  array_agg(d.name order by d.id) filter (where held_text is not null and outcome = 'complete') as waiting,
                  array_agg(d.name order by d.id) filter (where r.text !~ '\S' and not r.purged) as empty,
                  array_agg(d.name order by d.id) filter (where r.id is not null and not exists (
                    select from item where dialogue_id = d.id and r.id in (reply_a, reply_b))) as unpaired,
                  array_agg(distinct served_model) filter (where served_model is not null) as served
           from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
           left join reply r on r.dialogue_id = d.id and r.name = s.name
           where s.study_id = $1 and s.name = $2"#,
        study.id.0,
        model.name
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
    for (dialogues, what, remedy) in [
        (all.cut_off, "cut off, and not paired", "Raise `max_tokens` under a new `name`, or use --pair-cut-off."),
        (all.refused, "refused, and not paired", "The refusals are in the table reply_call."),
        (all.waiting, "held until the other models have answered", "Run this again, or take those out of the file."),
        (all.empty, "empty", "Raters will see “(no reply)”."),
        (all.unpaired, "in no item", "The study's `pairing` has no pair left for them."),
    ] {
        if let Some(dialogues) = dialogues {
            let mut listed: Vec<String> = dialogues.iter().take(5).map(|dialogue| quoted(dialogue)).collect();
            listed.extend(dialogues.get(5).map(|_| "…".into()));
            let replies = count(dialogues.len(), "reply");
            finished.warnings.push(format!("{name} has {replies} {what} ({}). {remedy}", listed.join(", ")));
        }
    }
    finished.check_served(model, &all.served.unwrap_or_default());
    Ok(latency)
}
