//! Asks judges for the verdicts that they have yet to give.

use sqlx::PgPool;
use sqlx::types::Json;
use tokio::sync::Mutex;

use super::client::{Failure, Request};
use super::completion::{CallOutcome, Completion};
use super::prompt::{Material, Prompt};
use super::run::{self, Call, Called, Caller, Plan};
use super::setup::{self, ModelRole, Setup, sha256};
use super::{Finished, Model, Run, answer};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, number, quoted};
use crate::study::{self, Answer, Answers, Criterion, Question, Side, Study, Turn, check_judge_name};

/// How often a judge is asked before its answer is stored as unparsed.
const ATTEMPTS: usize = 3;

pub async fn run(db: &PgPool, run: Run<'_>) -> Result<Finished> {
    let Run { study, models, .. } = run;
    let _lock = if run.dry_run { None } else { Some(setup::lock(db, run, ModelRole::Judge).await?) };
    let mut plans = Vec::new();
    for model in models {
        plans.push(plan(db, study, model, run.limit).await?);
    }
    if run.dry_run {
        let mut messages = None;
        if let Some((model, call)) = plans.iter().find_map(|plan| Some((plan.setup.model, plan.calls.first()?))) {
            let prompt = Prompt::new(&study.definition, model);
            messages = load(db, model, call).await?.map(|(material, _)| prompt.messages(&material));
        }
        return Ok(run::preview(&plans, messages));
    }
    // One store at a time, so that waiting for a long import does not use up the pool.
    let storing = Mutex::new(());
    let judge = async |caller: &Caller<'_>, call: &Call| {
        if let Some(verdict) = ask(db, study, caller, call).await? {
            let _turn = storing.lock().await;
            store(db, study, caller, call, verdict).await?;
        }
        Ok(())
    };
    let Called { stored, ended } = run::work(db, run, &plans, judge).await?;
    let mut finished = Finished::new(ended);
    for (model, new) in models.iter().zip(stored) {
        sum_up(db, study, model, new, &mut finished).await?;
    }
    Ok(finished)
}

async fn plan<'a>(db: &PgPool, study: &Study, model: &'a Model, limit: Option<usize>) -> Result<Plan<'a>> {
    let definition = &study.definition;
    check_judge_name(&model.name).map_err(Error::Invalid)?;
    let prompt = Prompt::new(definition, model);
    prompt.check(&model.name)?;
    let skips = definition.judges.get(&model.name).map_or(&[][..], |entry| &entry.skips);
    let needs_checklist = answer::asked(definition, 0).into_iter().all(Question::is_text);
    let missing = sqlx::query_as!(
        Call,
        r#"with sized as materialized (
             select id, coalesce(shareable, $3) as shareable, octet_length(turns::text) + octet_length(checklist::text) as bytes
             from dialogue where study_id = $1 and turns <> '[]' and (checklist <> '[]' or not $5))
           select d.id as "dialogue!: _", i.id as "item?: _", shown.first as "shown_first: Side", d.shareable as "shareable!",
                  d.bytes + octet_length(a.text) + coalesce(octet_length(b.text), 0) as "bytes!"
           from item i join sized d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           cross join unnest(case when b.id is null then array[null] else array['a', 'b'] end) as shown (first)
           where i.study_id = $1 and i.role = 'study' and i.retired_at is null
             and a.system <> all($4) and (b.id is null or b.system <> all($4))
             and not exists (select from verdict v
                             where v.item_id = i.id and v.judge = $2 and v.shown_first is not distinct from shown.first)
           order by i.id, shown.first"#,
        study.id.0,
        model.name,
        definition.shareable,
        skips,
        needs_checklist
    );
    let setup = Setup { role: ModelRole::Judge, model, prompt: prompt.outline() };
    let mut plan = Plan::new(db, study, setup, missing.fetch_all(db).await?).await?;
    let items = plan.calls.chunk_by(|x, y| x.item == y.item).take(limit.unwrap_or(usize::MAX));
    let calls = items.map(<[Call]>::len).sum();
    plan.calls.truncate(calls);
    Ok(plan)
}

/// The item's texts and checklist. They are read just before the call, since the item may have been retired, purged or made private during the run.
async fn load(db: &PgPool, model: &Model, call: &Call) -> Result<Option<(Material, Vec<Criterion>)>> {
    let row = sqlx::query!(
        r#"select d.turns as "turns: Json<Vec<Turn>>", d.checklist as "checklist: Json<Vec<Criterion>>",
                  a.text as a, b.text as "b?"
           from item i join dialogue d on d.id = i.dialogue_id join study s on s.id = i.study_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = $1 and i.retired_at is null and ($2 or coalesce(d.shareable, (s.definition -> 'shareable')::bool))"#,
        call.item as _,
        model.trusted
    );
    Ok(row.fetch_optional(db).await?.map(|row| {
        let mut replies: Vec<String> = [row.a].into_iter().chain(row.b).collect();
        if call.shown_first == Some(Side::B) {
            replies.reverse();
        }
        let criteria = row.checklist.iter().map(|criterion| criterion.text.clone()).collect();
        (Material { turns: row.turns.0, replies, criteria }, row.checklist.0)
    }))
}

struct Verdict {
    answers: Answers,
    outcome: CallOutcome,
    messages_sha256: String,
    earlier: Vec<Completion>,
    last: Completion,
}

async fn ask(db: &PgPool, study: &Study, caller: &Caller<'_>, call: &Call) -> Result<Option<Verdict>, Failure> {
    let mut earlier = Vec::new();
    while let Some((material, checklist)) = load(db, caller.model, call).await? {
        let asked = answer::asked(&study.definition, checklist.len());
        let request = Request {
            messages: Prompt::new(&study.definition, caller.model).messages(&material),
            stream: false,
            option: caller.model.structured.then(|| ("response_format", answer::format(&asked, checklist.len()))),
        };
        let last = caller.client.complete(&request).await?;
        let read = || answer::read(last.text(), &asked, call.shown_first.unwrap_or(Side::A), &checklist);
        let (answers, outcome) = match last.shortfall.map_or_else(|| read().ok_or(CallOutcome::Unreadable), Err) {
            Ok(answers) => (answers, CallOutcome::Complete),
            Err(_) if earlier.len() + 1 < ATTEMPTS => {
                earlier.push(last);
                continue;
            }
            Err(outcome) => (asked.iter().map(|q| (q.id.clone(), Answer::Unparsed)).collect(), outcome),
        };
        let messages_sha256 = sha256(&request.messages.to_string());
        return Ok(Some(Verdict { answers, outcome, messages_sha256, earlier, last }));
    }
    Ok(None)
}

async fn store(db: &PgPool, study: &Study, caller: &Caller<'_>, call: &Call, verdict: Verdict) -> Result<()> {
    // The lock is the one that an edit takes, so the questions are frozen before another can slip in.
    let (mut tx, now) = study::begin(db, study).await?;
    if now.definition.questions != study.definition.questions {
        invalid!("The study's questions changed during the run, so its answers were not stored. Run this again.");
    }
    let attempts = || verdict.earlier.iter().chain([&verdict.last]);
    let tokens = |of: fn(&Completion) -> Option<u32>| attempts().filter_map(of).map(i64::from).reduce(|a, b| a + b);
    let stored = sqlx::query!(
        "with new as (insert into verdict (study_id, item_id, judge, shown_first, answers) values ($1, $2, $3, $4, $5)
                      on conflict do nothing returning id)
         insert into verdict_call (verdict_id, setup_id, served_model, messages_sha256, structured, outcome, raw,
                                   attempts, prompt_tokens, completion_tokens, total_ms)
         select id, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15 from new",
        study.id.0,
        call.item as _,
        caller.model.name,
        call.shown_first.map(Side::as_str),
        Json(&verdict.answers) as _,
        caller.setup_id.0,
        verdict.last.served_model,
        verdict.messages_sha256,
        verdict.last.with_option,
        verdict.outcome.as_str(),
        verdict.last.raw,
        attempts().count() as i32,
        tokens(|attempt| attempt.prompt_tokens),
        tokens(|attempt| attempt.completion_tokens),
        attempts().map(|attempt| attempt.took.as_secs_f64() * 1000.0).sum::<f64>()
    );
    let stored = stored.execute(&mut *tx).await?.rows_affected();
    tx.commit().await?;
    caller.stored.update(|n| n + stored as usize);
    Ok(())
}

async fn sum_up(db: &PgPool, study: &Study, model: &Model, new: usize, finished: &mut Finished) -> Result<()> {
    let all = sqlx::query!(
        r#"select count(*) as "verdicts!", count(*) filter (where outcome <> 'complete') as "unparsed!",
                  count(*) filter (where outcome = 'cut_off') as "cut_off!",
                  count(*) filter (where outcome = 'refused') as "refused!",
                  sum(prompt_tokens)::bigint as tokens_in, sum(completion_tokens)::bigint as tokens_out,
                  array_agg(distinct served_model) filter (where served_model is not null) as served
           from verdict_call c join model_setup s on s.id = c.setup_id where s.study_id = $1 and s.name = $2"#,
        study.id.0,
        model.name
    );
    let all = all.fetch_one(db).await?;
    let name = quoted(&model.name);
    let tokens =
        all.tokens_in.zip(all.tokens_out).map(|(i, o)| format!(" Tokens: {} in, {} out.", number(i), number(o)));
    finished.lines.push(format!(
        "{name}: added {}. It has {}, {} of them unparsed.{}",
        count(new, "verdict"),
        number(all.verdicts),
        number(all.unparsed),
        tokens.unwrap_or_default()
    ));
    if all.unparsed > 0 {
        finished.warnings.push(format!(
            "The unparsed answers of {name}: {} cut off, {} refused, {} unreadable. Their text is in the table verdict_call.",
            number(all.cut_off),
            number(all.refused),
            number(all.unparsed - all.cut_off - all.refused)
        ));
    }
    finished.check_served(model, &all.served.unwrap_or_default());
    Ok(())
}
