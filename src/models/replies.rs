//! Has models write their replies. Each is held as it arrives, and a dialogue's are paired together.

use std::collections::{BTreeSet, HashSet};
use std::io::Cursor;
use std::time::Duration;

use serde_json::{Value, json};
use sqlx::PgPool;
use sqlx::types::Json;

use super::client::{Failure, Request};
use super::completion::Outcome;
use super::run::{self, Call, Caller, Plan};
use super::setup::{self, Role, Setup};
use super::{Finished, Model, Options};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, number, quoted};
use crate::db::audit::Actor;
use crate::import::records::{DialogueRecord, ReplyRecord};
use crate::import::{self, Source, What};
use crate::manage::edit;
use crate::study::{Speaker, Study, SystemKind, Turn};

const SYSTEM_PROMPT: &str = include_str!("../../templates/models/supporter.txt");

pub async fn run(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    models: &[Model],
    options: Options,
    pair_cut_off: bool,
) -> Result<Finished> {
    let _lock = if options.dry_run { None } else { Some(setup::lock(db, study, Role::System, models).await?) };
    let mut plans = Vec::new();
    for model in models {
        if study.definition.system_kind(&model.name) == SystemKind::Human {
            invalid!("{} is a human system in this study. Give the model another `name`.", quoted(&model.name));
        }
        let setup = Setup { role: Role::System, model, prompt: system_prompt(model).to_owned() };
        plans.push(Plan::new(db, study, setup, missing(db, study, model).await?).await?);
    }
    // The same dialogues for every model, so that their replies can be paired.
    let dialogues: BTreeSet<i64> = plans.iter().flat_map(|plan| &plan.calls).map(|call| call.dialogue).collect();
    if let Some(&beyond) = options.limit.and_then(|limit| dialogues.iter().nth(limit)) {
        plans.iter_mut().for_each(|plan| plan.calls.retain(|call| call.dialogue < beyond));
    }
    if options.dry_run {
        let messages = match plans.iter().find_map(|plan| Some((plan.setup.model, plan.calls.first()?))) {
            Some((model, call)) => messages(db, model, call).await?,
            None => None,
        };
        return Ok(run::preview(&plans, messages));
    }
    let (stored, ended) = run::work(db, actor, study, &plans, async |caller, call| ask(db, caller, call).await).await?;
    let mut finished = Finished::new(ended);
    let added = pair_held(db, actor, study, models, pair_cut_off).await?;
    for (model, new) in models.iter().zip(stored) {
        sum_up(db, actor, study, model, new, &mut finished).await?;
    }
    finished.lines.extend(added);
    let unasked = sqlx::query_scalar!(
        r#"select count(*) as "n!" from dialogue where study_id = $1 and turns -> -1 ->> 'role' = 'supporter'"#,
        study.id
    );
    if let n @ 1.. = unasked.fetch_one(db).await? {
        finished
            .warnings
            .push(format!("Left out, as the supporter has the last turn already: {}.", count(n, "dialogue")));
    }
    Ok(finished)
}

fn system_prompt(model: &Model) -> &str {
    model.system_prompt.as_deref().unwrap_or(SYSTEM_PROMPT.trim_end())
}

/// A dialogue whose items are all retired, or are not `study` items, gets no new ones.
async fn missing(db: &PgPool, study: &Study, model: &Model) -> Result<Vec<Call>> {
    let calls = sqlx::query_as!(
        Call,
        r#"select d.id as dialogue, null::bigint as item, null::text as "shown_first: _",
                  coalesce(d.shareable, $3) as "shareable!", octet_length(d.turns::text) as "bytes!"
           from dialogue d
           where d.study_id = $1 and d.turns -> -1 ->> 'role' = 'seeker'
             and coalesce((select bool_or(role = 'study' and retired_at is null) from item where dialogue_id = d.id), true)
             and not exists (select from reply_call c join model_setup s on s.id = c.setup_id
                             where c.dialogue_id = d.id and s.name = $2)
           order by d.id"#,
        study.id,
        model.name,
        study.definition.shareable
    );
    Ok(calls.fetch_all(db).await?)
}

/// Read just before the call, since the dialogue may have been purged or made private during the run.
async fn messages(db: &PgPool, model: &Model, call: &Call) -> Result<Option<Value>> {
    let turns = sqlx::query_scalar!(
        r#"select d.turns as "turns: Json<Vec<Turn>>" from dialogue d join study s on s.id = d.study_id
           where d.id = $1 and d.turns <> '[]' and ($2 or coalesce(d.shareable, (s.definition -> 'shareable')::bool))"#,
        call.dialogue,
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

/// A reply that is cut off is not asked for again: keeping only the tries that fit would favour short ones.
async fn ask(db: &PgPool, caller: &Caller<'_>, call: &Call) -> Result<(), Failure> {
    let Some(messages) = messages(db, caller.model, call).await? else { return Ok(()) };
    let request = Request { messages, stream: true, option: Some(("stream_options", json!({"include_usage": true}))) };
    let reply = caller.client.complete(&request).await?;
    let ms = |time: Duration| time.as_secs_f64() * 1000.0;
    let stored = sqlx::query!(
        "insert into reply_call (setup_id, dialogue_id, served_model, outcome, held_text, prompt_tokens,
                                 completion_tokens, first_token_ms, total_ms)
         select $1, id, $3, $4, $5, $6, $7, $8, $9 from dialogue where id = $2 on conflict do nothing",
        caller.setup_id,
        call.dialogue,
        reply.served_model,
        reply.shortfall.unwrap_or(Outcome::Complete).as_str(),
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

/// Imports the held replies of each dialogue that no listed model has yet to answer. A dialogue
/// keeps the pairs it has, so under sampling a reply that came later would never be drawn.
async fn pair_held(db: &PgPool, actor: &Actor, study: &Study, models: &[Model], cut_off: bool) -> Result<Vec<String>> {
    let mut waiting = HashSet::new();
    for model in models {
        let calls = missing(db, study, model).await?.into_iter();
        waiting.extend(calls.filter(|call| call.shareable || model.trusted).map(|call| call.dialogue));
    }
    let names: Vec<String> = models.iter().map(|model| model.name.clone()).collect();
    let held = sqlx::query!(
        r#"select d.name as dialogue, s.name as system, c.held_text as "text!"
           from reply_call c join model_setup s on s.id = c.setup_id join dialogue d on d.id = c.dialogue_id
           where s.study_id = $1 and s.name = any($2) and c.held_text is not null and d.id <> all($3)
             and (c.outcome = 'complete' or c.outcome = 'cut_off' and $4)
           order by d.id, array_position($2, s.name)"#,
        study.id,
        &names,
        &Vec::from_iter(waiting),
        cut_off
    );
    let mut lines = String::new();
    for held in held.fetch_all(db).await?.chunk_by(|x, y| x.dialogue == y.dialogue) {
        let replies =
            held.iter().map(|r| ReplyRecord { system: r.system.clone(), text: r.text.clone(), ..Default::default() });
        let record = DialogueRecord { id: held[0].dialogue.clone(), replies: replies.collect(), ..Default::default() };
        lines += &(serde_json::to_string(&record).map_err(Error::internal)? + "\n");
    }
    if lines.is_empty() {
        return Ok(Vec::new());
    }
    let source = Source::new("the models' replies", Cursor::new(lines));
    Ok(import::run(db, actor, study, What::Items, vec![source], false).await?.sentences())
}

/// Gives the system its median latency, and says what became of its replies.
async fn sum_up(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    model: &Model,
    new: usize,
    finished: &mut Finished,
) -> Result<()> {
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
        study.id,
        model.name
    );
    let all = all.fetch_one(db).await?;
    let name = quoted(&model.name);
    let mut line = format!("{name}: wrote {}. It has {}.", count(new, "reply"), number(all.replies));
    if let Some(median) = all.latency {
        let latency = ((median * 10.0).round() / 10.0).max(0.1);
        edit::update(db, actor, study, |definition| {
            definition.systems.entry(model.name.clone()).or_default().latency_ms = Some(latency);
            Ok(())
        })
        .await?;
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
    Ok(())
}
