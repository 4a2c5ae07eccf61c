//! Has a system go on for several turns, against a script or a simulated seeker. Each turn is stored as it arrives.

use sqlx::PgPool;
use sqlx::types::Json;

use super::client::{Client, Failure, Request};
use super::completion::{CallOutcome, Completion};
use super::plan::Call;
use super::replies::{self, Opening};
use super::run::Caller;
use super::{Model, Watcher, seeker};
use crate::base::error::Result;
use crate::base::prose::{counted_words, quoted};
use crate::db::ids::ModelSetupId;
use crate::study::{Continuation, Speaker, Turn};

/// One system's conversation from one opening, as far as it has come.
pub(super) struct Thread<'a> {
    system: &'a Model,
    opening: &'a Opening,
    pub said: Vec<Turn>,
}

impl<'a> Thread<'a> {
    pub fn new(system: &'a Model, opening: &'a Opening) -> Self {
        Self { system, opening, said: Vec::new() }
    }

    fn seeker(&self) -> Option<(&Model, &str)> {
        self.system.seeker.as_deref().zip(self.opening.sequel.persona.as_deref())
    }

    /// Whose turn a model has to write next. There is none once the supporter has had their last.
    pub fn next(&self) -> Option<Speaker> {
        let supporter_turns = match self.seeker() {
            Some((seeker, _)) => seeker.supporter_turns().into(),
            None => self.opening.sequel.script.len() + 1,
        };
        let is_supporters = self.said.len().is_multiple_of(2);
        (self.said.len() + 1 < 2 * supporter_turns).then_some(if is_supporters {
            Speaker::Supporter
        } else {
            Speaker::Seeker
        })
    }

    /// Adds the next turn, and the script's answer to it.
    pub fn add(&mut self, text: String) {
        let Some(role) = self.next() else { return };
        let scripted = self.opening.sequel.script.get(self.said.len() / 2);
        self.said.push(Turn { role, text });
        self.said.extend(scripted.map(|text| Turn { role: Speaker::Seeker, text: text.clone() }));
    }

    fn request(&self, speaker: Speaker) -> Request {
        let turns = [&self.opening.turns[..], &self.said].concat();
        match self.seeker().filter(|_| speaker == Speaker::Seeker) {
            Some((seeker, persona)) => seeker::request(seeker, persona, &turns),
            None => replies::request(self.system, &turns),
        }
    }

    /// Asks for the next turn. `client` is that of its speaker.
    pub async fn ask(&self, speaker: Speaker, client: &Client<'_>) -> Result<(CallOutcome, Completion), Failure> {
        let answer = client.complete(&self.request(speaker)).await;
        let Some((seeker, persona)) = self.seeker().filter(|_| speaker == Speaker::Seeker) else {
            let said = answer?;
            return Ok((said.outcome(), said));
        };
        let of_seeker = |what| format!("{what}, at the seeker {}", quoted(&seeker.name));
        let said = answer.map_err(|failure| match failure {
            Failure::Unanswered(what) => Failure::Unanswered(of_seeker(what)),
            Failure::TooLong(what) => Failure::TooLong(of_seeker(what)),
            other => other,
        })?;
        Ok((seeker::outcome(&said, persona), said))
    }
}

/// Takes the thread from its last stored turn to its end, and holds it as the system's reply. The dialogue is read anew
/// before each turn, and one that has changed is left for the next run.
pub(super) async fn go_on(db: &PgPool, caller: &Caller<'_>, call: &Call, watcher: &dyn Watcher) -> Result<(), Failure> {
    let mut has_asked = false;
    while let Some(opening) = replies::load(db, caller.model, call).await?.filter(|opening| !opening.sequel.is_empty())
    {
        let stored = sqlx::query!(
            r#"select text as "text!", outcome as "outcome: CallOutcome" from thread_call
               where dialogue_id = $1 and system_id = $2 and text is not null and (outcome = 'complete' or setup_id = $2)
               order by place"#,
            call.dialogue.0,
            caller.setup_id.0
        );
        let mut thread = Thread::new(caller.model, &opening);
        for turn in stored.fetch_all(db).await? {
            if turn.outcome != CallOutcome::Complete {
                return Ok(end(db, caller, call, &thread, turn.outcome, Continuation::Text(turn.text)).await?);
            }
            thread.add(turn.text);
        }
        let Some(speaker) = thread.next() else {
            let whole = Continuation::Thread(thread.said.clone());
            return Ok(end(db, caller, call, &thread, CallOutcome::Complete, whole).await?);
        };
        // The run counts the last call itself.
        if std::mem::replace(&mut has_asked, true) {
            watcher.advance();
        }
        let (by, _place) = match (speaker, caller.seeker) {
            (Speaker::Supporter, _) => (caller, None),
            (Speaker::Seeker, Some(seeker)) => (&seeker.caller, seeker.at_once.acquire().await.ok()),
            (Speaker::Seeker, None) => break,
        };
        let (outcome, said) = thread.ask(speaker, &by.client).await?;
        let is_stored = store(db, [caller.setup_id, by.setup_id], call, &thread, &said, outcome).await?;
        if !is_stored || (speaker == Speaker::Seeker && outcome != CallOutcome::Complete) {
            break;
        }
    }
    Ok(())
}

/// Stores the thread's next turn, unless the dialogue has changed since the thread was read.
async fn store(
    db: &PgPool,
    [system, speaker]: [ModelSetupId; 2],
    call: &Call,
    thread: &Thread<'_>,
    said: &Completion,
    outcome: CallOutcome,
) -> Result<bool> {
    let stored = sqlx::query!(
        "insert into thread_call (dialogue_id, system_id, place, setup_id, served_model, outcome, text, words,
                                  prompt_tokens, completion_tokens, first_token_ms, total_ms)
         select id, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12 from dialogue d
         where id = $1 and turns = $13 and sequel(d) = $14
           and ($3 = 0 or exists (select from thread_call where dialogue_id = $1 and system_id = $2))
         for share on conflict do nothing",
        call.dialogue.0,
        system.0,
        thread.said.len() as i32,
        speaker.0,
        said.served_model,
        outcome.as_str(),
        said.text(),
        i32::try_from(counted_words(said.text())).unwrap_or(i32::MAX),
        said.prompt_tokens.map(i64::from),
        said.completion_tokens.map(i64::from),
        said.first_token_ms(),
        said.total_ms(),
        Json(&thread.opening.turns) as _,
        Json(&thread.opening.sequel) as _
    );
    Ok(stored.execute(db).await?.rows_affected() > 0)
}

/// Sums the system's turns up as one reply. Of a thread that broke off, `held` is what came back last.
async fn end(
    db: &PgPool,
    caller: &Caller<'_>,
    call: &Call,
    thread: &Thread<'_>,
    outcome: CallOutcome,
    held: Continuation,
) -> Result<()> {
    let stored = sqlx::query!(
        "with unchanged as (select id from dialogue d where id = $1 and turns = $7 and sequel(d) = $8 for share),
         turns as (
           update thread_call set text = null where dialogue_id = (select id from unchanged) and system_id = $2 returning *)
         insert into reply_call (dialogue_id, setup_id, outcome, held_text, held_thread, seeker, is_thread,
                                 served_model, prompt_tokens, completion_tokens, total_ms, words)
         select $1, $2, $3, $4, $5, $6, true, (array_agg(served_model order by place desc))[1],
                sum(prompt_tokens), sum(completion_tokens), sum(total_ms), max(words)
         from turns where setup_id = $2 having count(*) > 0 on conflict do nothing",
        call.dialogue.0,
        caller.setup_id.0,
        outcome.as_str(),
        &*held.text(),
        held.thread().map(Json) as _,
        thread.seeker().map(|(seeker, _)| seeker.name.as_str()),
        Json(&thread.opening.turns) as _,
        Json(&thread.opening.sequel) as _
    );
    let stored = stored.execute(db).await?.rows_affected();
    if outcome == CallOutcome::Complete {
        caller.stored.update(|n| n + stored as usize);
    }
    Ok(())
}
