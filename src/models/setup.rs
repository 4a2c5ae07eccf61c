//! What a name stands for, so that the answers of different models or prompts never share one.

use serde_json::Value;
use sha2::{Digest, Sha256};
use sqlx::{PgConnection, PgPool};

use super::client::Request;
use super::{Model, Run};
use crate::base::error::{Result, invalid};
use crate::base::prose::quoted;
use crate::base::word_enum::word_enum;
use crate::db::ids::ModelSetupId;
use crate::study::Study;

word_enum!(ModelRole { Judge = "judge", System = "system", Seeker = "seeker" });

pub struct Setup<'a> {
    pub role: ModelRole,
    pub model: &'a Model,
    /// All of the prompt but an item's own texts.
    pub prompt: String,
    /// A request with placeholders for an item's texts.
    pub control: Request,
}

/// The keys of the stored settings that are no part of a request.
pub const STRUCTURED: &str = "structured";
pub const MAX_WORDS: &str = "max_words";
pub const TURNS: &str = "supporter_turns";

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

/// Keeps other runs of these names waiting for as long as the connection lives, however this process ends.
pub async fn lock(db: &PgPool, Run { study, models, watcher, .. }: Run<'_>, role: ModelRole) -> Result<PgConnection> {
    let mut conn = db.acquire().await?.detach();
    let mut names: Vec<(ModelRole, &str)> = models.iter().map(|model| (role, model.name.as_str())).collect();
    let seeker = models.iter().find_map(|model| model.seeker.as_ref()).filter(|_| role == ModelRole::System);
    names.extend(seeker.map(|seeker| (ModelRole::Seeker, seeker.name.as_str())));
    // In one order, or two runs could wait for each other.
    names.sort_unstable();
    for (role, name) in names {
        let key = format!("model run {} {role} {name}", study.id);
        let free = sqlx::query_scalar!(r#"select pg_try_advisory_lock(hashtextextended($1, 0)) as "free!""#, key);
        if !free.fetch_one(&mut conn).await? {
            watcher.announce(&format!("Another run of {} is under way. Waiting for it to end.", quoted(name)));
            sqlx::query!("select from pg_advisory_lock(hashtextextended($1, 0))", key).execute(&mut conn).await?;
        }
    }
    Ok(conn)
}

impl Setup<'_> {
    fn settings(&self) -> Value {
        let mut settings = self.model.settings();
        if self.role == ModelRole::Judge && !self.model.structured {
            settings.insert(STRUCTURED.into(), false.into());
        }
        if let Some(words) = self.model.word_limit().filter(|_| self.role == ModelRole::System) {
            settings.insert(MAX_WORDS.into(), words.into());
        }
        if self.role == ModelRole::Seeker {
            settings.insert(TURNS.into(), self.model.supporter_turns().into());
        }
        settings.into()
    }

    /// Refuses a name under which anything else is stored.
    pub async fn check(&self, conn: &mut PgConnection, study: &Study) -> Result<()> {
        let name = quoted(&self.model.name);
        let imported = sqlx::query_scalar!(
            r#"select case $2 when 'judge' then
                 exists (select from verdict v where study_id = $1 and judge = $3
                           and not exists (select from verdict_call where verdict_id = v.id))
               when 'seeker' then
                 exists (select from reply r join dialogue d on d.id = r.dialogue_id
                         where d.study_id = $1 and r.seeker = $3
                           and not exists (select from reply_call c join model_setup s on s.id = c.setup_id
                                           where c.dialogue_id = d.id and s.name = r.system and c.seeker = $3))
               else
                 exists (select from reply r join dialogue d on d.id = r.dialogue_id
                         where d.study_id = $1 and $3 in (r.system, r.name)
                           and not exists (select from reply_call c join model_setup s on s.id = c.setup_id
                                           where c.dialogue_id = d.id and s.name = $3 and r.system = $3))
               end as "imported!""#,
            study.id.0,
            self.role.as_str(),
            self.model.name
        );
        if imported.fetch_one(&mut *conn).await? {
            let what = if self.role == ModelRole::Judge { "verdicts" } else { "replies" };
            invalid!("The study has imported {what} under the name {name}. Give this model a new `name`.");
        }
        let stored = sqlx::query!(
            r#"select model as "model!", settings::text as "settings!", settings = $4 as "same_settings!", prompt as "prompt!"
               from used_setup where study_id = $1 and role = $2 and name = $3"#,
            study.id.0,
            self.role.as_str(),
            self.model.name,
            self.settings()
        );
        let difference = match stored.fetch_optional(conn).await? {
            Some(was) if was.model != self.model.model => format!("another model, {}", quoted(&was.model)),
            Some(was) if !was.same_settings => format!("other settings, `{}`", was.settings),
            Some(was) if was.prompt != self.prompt => match self.role {
                ModelRole::Judge => "another prompt (which includes the study's instructions)".into(),
                ModelRole::System | ModelRole::Seeker => "another system prompt".into(),
            },
            _ => return Ok(()),
        };
        invalid!("What is stored under {name} came from {difference}. Give this one a new `name`, or change it back.")
    }

    /// Stores the setup. Call this after [`Self::check`], under the [`lock`]. It replaces the setup of a run that stored nothing.
    pub async fn store(&self, conn: &mut PgConnection, study: &Study) -> Result<ModelSetupId> {
        let id = sqlx::query_scalar!(
            r#"insert into model_setup as old (study_id, role, name, model, settings, prompt, prompt_sha256, one_order)
             values ($1, $2, $3, $4, $5, $6, $7, $8)
             on conflict (study_id, role, name) do update set model = $4, settings = $5, prompt = $6, prompt_sha256 = $7,
               one_order = $8 or (old.one_order and exists (select from verdict_call where setup_id = old.id))
             returning id as "id: ModelSetupId""#,
            study.id.0,
            self.role.as_str(),
            self.model.name,
            self.model.model,
            self.settings(),
            self.prompt,
            sha256(&self.prompt),
            self.role == ModelRole::Judge && self.model.one_order
        );
        Ok(id.fetch_one(conn).await?)
    }
}
