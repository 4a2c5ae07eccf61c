//! Asks judges for the verdicts that they have yet to give.

use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgExecutor, PgPool};
use tokio::sync::Mutex;

use super::client::{Client, Failure, Request};
use super::completion::{CallOutcome, Completion};
use super::plan::{self, Call};
use super::prompt::{Material, Prompt};
use super::run::{self, Called, Caller};
use super::setup::{self, ModelRole, Setup, sha256};
use super::{Finished, Model, Run, answer};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{count, number, quoted, some_of};
use crate::study::{self, Answer, Answers, Continuation, Criterion, Question, Side, Study, Turn, check_judge_name};

/// How often a judge is asked before its answer is stored as unparsed.
const ATTEMPTS: usize = 3;

pub async fn run(db: &PgPool, run: Run<'_>) -> Result<Finished> {
    let Run { study, models, .. } = run;
    let _lock = setup::lock(db, run, ModelRole::Judge).await?;
    let plans = plan::all(db, study, ModelRole::Judge, models, run.limit).await?;
    // One store at a time, so that waiting for a long import does not use up the pool.
    let storing = Mutex::new(());
    let judge = async |caller: &Caller<'_>, call: &Call| {
        if let Some(verdict) = ask(db, study, caller.model, &caller.client, call).await? {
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

pub(super) fn setup<'a>(study: &Study, model: &'a Model) -> Result<Setup<'a>> {
    check_judge_name(&model.name).map_err(Error::Invalid)?;
    let prompt = Prompt::new(&study.definition, model);
    prompt.check(&model.name)?;
    let placeholders = ShownItem { material: prompt.placeholders(), checklist: Vec::new() };
    Ok(Setup { role: ModelRole::Judge, model, prompt: prompt.outline(), control: request(study, model, &placeholders) })
}

/// The calls that this judge has yet to answer. One random order is drawn from the study's seed and the names of the
/// judge and the item, so that a run that is resumed draws the same.
pub(super) async fn missing(db: &PgPool, study: &Study, model: &Model) -> Result<Vec<Call>> {
    let definition = &study.definition;
    let skips = definition.judges.get(&model.name).map_or(&[][..], |entry| &entry.skips);
    let needs_checklist = answer::asked(definition, 0).into_iter().all(Question::is_text);
    let missing = sqlx::query_as!(
        Call,
        r#"with sized as materialized (
             select id, coalesce(shareable, $3) as shareable, octet_length(turns::text) + octet_length(checklist::text) as bytes
             from dialogue where study_id = $1 and turns <> '[]' and (checklist <> '[]' or not $5))
           select d.id as "dialogue!: _", i.id as "item?: _", shown.first as "shown_first: Side", d.shareable as "shareable!",
                  d.bytes + coalesce(octet_length(a.text), 0) + coalesce(octet_length(b.text), 0) as "bytes!",
                  false as "is_simulated!", 1 as "requests!", 0 as "seeker_requests!"
           from item i join sized d on d.id = i.dialogue_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           cross join unnest(case when b.id is null then array[null] when not $6 then array['a', 'b']
                                  when get_byte(sha256(convert_to($7 || i.name, 'UTF8')), 0) < 128 then array['a']
                                  else array['b'] end) as shown (first)
           where i.study_id = $1 and i.role = 'study' and i.retired_at is null
             and a.withheld is not true and b.withheld is not true
             and (a.id is null or a.system <> all($4)) and (b.id is null or b.system <> all($4))
             and not exists (select from verdict v
                             where v.item_id = i.id and v.judge = $2 and ($6 or v.shown_first is not distinct from shown.first))
           order by i.id, shown.first"#,
        study.id.0,
        model.name,
        definition.shareable,
        skips,
        needs_checklist,
        model.one_order,
        format!("{}\n{}\n", definition.seed.unwrap_or(0), model.name)
    );
    Ok(missing.fetch_all(db).await?)
}

/// An item as a judge is shown it, with the checklist that its criteria's numbers stand for.
pub(super) struct ShownItem {
    pub material: Material,
    pub checklist: Vec<Criterion>,
}

pub(super) fn request(study: &Study, model: &Model, ShownItem { material, .. }: &ShownItem) -> Request {
    let criteria = material.criteria.len();
    let format = || answer::format(&answer::asked(&study.definition, criteria), criteria);
    Request {
        messages: Prompt::new(&study.definition, model).messages(material),
        stream: false,
        option: model.structured.then(|| ("response_format", format())),
    }
}

/// The item's texts. They are read just before the call, since the item may have been retired, purged or made private during the run.
pub(super) async fn load(db: impl PgExecutor<'_>, model: &Model, call: &Call) -> Result<Option<ShownItem>> {
    let row = sqlx::query!(
        r#"select d.turns as "turns: Json<Vec<Turn>>", d.checklist as "checklist: Json<Vec<Criterion>>",
                  continuation(a) as "a: Json<Continuation>", continuation(b) as "b: Json<Continuation>"
           from item i join dialogue d on d.id = i.dialogue_id join study s on s.id = i.study_id
           left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = $1 and i.retired_at is null and ($2 or coalesce(d.shareable, (s.definition -> 'shareable')::bool))"#,
        call.item as _,
        model.trusted
    );
    Ok(row.fetch_optional(db).await?.map(|row| {
        let mut replies: Vec<Continuation> = row.a.into_iter().chain(row.b).map(|reply| reply.0).collect();
        if call.shown_first == Some(Side::B) {
            replies.reverse();
        }
        let criteria = row.checklist.iter().map(|criterion| criterion.text.clone()).collect();
        ShownItem { material: Material { turns: row.turns.0, replies, criteria }, checklist: row.checklist.0 }
    }))
}

pub(super) struct Verdict {
    pub item: ShownItem,
    pub answers: Answers,
    pub outcome: CallOutcome,
    messages_sha256: String,
    earlier: Vec<Completion>,
    pub last: Completion,
}

pub(super) async fn ask(
    db: &PgPool,
    study: &Study,
    model: &Model,
    client: &Client<'_>,
    call: &Call,
) -> Result<Option<Verdict>, Failure> {
    let mut earlier = Vec::new();
    while let Some(item) = load(db, model, call).await? {
        let asked = answer::asked(&study.definition, item.checklist.len());
        let request = request(study, model, &item);
        let last = client.complete(&request).await?;
        let read = || answer::read(last.text(), &asked, call.shown_first.unwrap_or(Side::A), &item.checklist);
        let (answers, outcome) = match last.shortfall.map_or_else(|| read().ok_or(CallOutcome::Unreadable), Err) {
            Ok(answers) => (answers, CallOutcome::Complete),
            Err(_) if earlier.len() + 1 < ATTEMPTS && !last.is_rejection => {
                earlier.push(last);
                continue;
            }
            Err(outcome) => (asked.iter().map(|q| (q.id.clone(), Answer::Unparsed)).collect(), outcome),
        };
        let messages_sha256 = sha256(&json!(request.messages).to_string());
        return Ok(Some(Verdict { item, answers, outcome, messages_sha256, earlier, last }));
    }
    Ok(None)
}

async fn store(db: &PgPool, study: &Study, caller: &Caller<'_>, call: &Call, verdict: Verdict) -> Result<()> {
    // The lock is the one that an edit takes, so the questions are frozen before another can slip in.
    let (mut tx, now) = study::begin(db, study).await?;
    if now.definition.questions != study.definition.questions {
        invalid!("The study's questions changed during the run, so its answers were not stored. Start it again.");
    }
    // A text that was edited meanwhile is left for the next run.
    if load(&mut *tx, caller.model, call).await?.is_some_and(|now| now.material != verdict.item.material) {
        return Ok(());
    }
    let attempts = || verdict.earlier.iter().chain([&verdict.last]);
    let tokens = |of: fn(&Completion) -> Option<u32>| attempts().filter_map(of).map(i64::from).reduce(|a, b| a + b);
    let stored = sqlx::query!(
        "with new as (insert into verdict (study_id, item_id, judge, shown_first, answers)
                      select $1, id, $3, $4, $5 from item where id = $2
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
        attempts().map(Completion::total_ms).sum::<f64>()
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
                  array(select name from dialogue where id in (
                          select i.dialogue_id from verdict v join verdict_call on verdict_id = v.id join item i on i.id = v.item_id
                          where v.study_id = $1 and v.judge = $2 and outcome = 'refused') order by id) as "refused_dialogues!",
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
            "The unparsed answers of {name}: {} cut off, {} refused, {} unreadable. The report's list of items has their text.",
            number(all.cut_off),
            number(all.refused),
            number(all.unparsed - all.cut_off - all.refused)
        ));
    }
    if all.refused > 0 {
        let dialogues = count(all.refused_dialogues.len(), "dialogue");
        finished.warnings.push(format!("{name} refused items of {dialogues}: {}.", some_of(&all.refused_dialogues)));
    }
    finished.check_served(model, &all.served.unwrap_or_default());
    Ok(())
}
