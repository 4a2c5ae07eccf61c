//! The runs that are set up on the Models page or through the API.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{Endpoints, Model, ModelRole, plan, seeker};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::ids::RunId;
use crate::study::Study;

const LONGEST_PROMPT: usize = 50_000;

/// What a coordinator chooses. Decoding that is left out is the endpoint's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"role": "judge", "endpoint": "synthetic-stand-in", "name": "judge-x", "one_order": true})))]
pub struct RunSettings {
    pub role: ModelRole,
    /// The name of one of the server's endpoints.
    pub endpoint: String,
    /// The judge's or the system's name in the study.
    pub name: String,
    /// A system's system prompt, or a judge's template, in place of the usual one.
    pub prompt: Option<String>,
    /// A system gets the built-in prompt for a short reply.
    #[serde(default)]
    pub short_reply: bool,
    /// The word limit that a system's prompt states.
    pub max_words: Option<u16>,
    /// A system's replies wait to be paired together with those of other systems. The default is so where pairs are sampled.
    pub hold: Option<bool>,
    /// A judge sees each pair in one random order.
    #[serde(default)]
    pub one_order: bool,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u32>,
    pub seed: Option<u32>,
    /// Who plays the seeker against a system, in dialogues with a persona.
    pub seeker: Option<SeekerSettings>,
}

/// A simulated seeker. Its first turn fixes all of this but the endpoint's address under its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SeekerSettings {
    pub endpoint: String,
    pub name: String,
    /// How many turns the supporter has. The default is 4.
    pub turns: Option<u16>,
    /// Instructions in place of the usual ones. The persona follows them.
    pub prompt: Option<String>,
    pub temperature: Option<f64>,
}

impl SeekerSettings {
    fn model(&self, endpoints: &Endpoints) -> Result<Model> {
        let Self { endpoint, name, turns, prompt, temperature } = self.clone();
        let as_a_run = RunSettings { endpoint, name, prompt, temperature, ..RunSettings::usual(ModelRole::System) };
        let checked = as_a_run.model(endpoints).and_then(|mut seeker| {
            seeker.turns = turns;
            seeker.check().map_err(Error::Invalid).map(|()| seeker)
        });
        checked.map_err(|why| Error::Invalid(format!("The seeker: {why}")))
    }
}

impl RunSettings {
    /// What a new run starts from.
    pub fn usual(role: ModelRole) -> Self {
        Self {
            role,
            endpoint: String::new(),
            name: String::new(),
            prompt: None,
            short_reply: false,
            max_words: None,
            hold: None,
            one_order: false,
            temperature: None,
            top_p: None,
            max_tokens: None,
            seed: None,
            seeker: None,
        }
    }

    /// Where pairs are sampled, holding gives every system the same chance.
    pub fn holds(&self, study: &Study) -> bool {
        self.hold.unwrap_or(study.definition.samples_pairs())
    }

    /// The endpoint, with these settings.
    pub fn model(&self, endpoints: &Endpoints) -> Result<Model> {
        self.check()?;
        let mut model = endpoints.find(&self.endpoint)?.clone();
        model.name.clone_from(&self.name);
        model.system_prompt = self.prompt.clone().filter(|_| self.role == ModelRole::System);
        model.template = self.prompt.clone().filter(|_| self.role == ModelRole::Judge);
        model.short_reply = self.short_reply;
        model.max_words = self.max_words;
        model.one_order = self.one_order;
        model.seeker = self.seeker.as_ref().map(|seeker| seeker.model(endpoints)).transpose()?.map(Arc::new);
        model.temperature = self.temperature.or(model.temperature);
        model.extra.extend(self.top_p.map(|top_p| ("top_p".into(), top_p.into())));
        model.extra.extend(self.seed.map(|seed| ("seed".into(), seed.into())));
        if let Some(tokens) = self.max_tokens {
            model.set_token_limit(tokens);
        }
        model.check().map_err(Error::Invalid)?;
        Ok(model)
    }

    fn check(&self) -> Result<()> {
        match self.role {
            ModelRole::Judge if self.short_reply || self.max_words.is_some() || self.hold == Some(true) => {
                invalid!("`short_reply`, `max_words` and `hold` are for a system. Leave them out for a judge.")
            }
            ModelRole::Judge if self.seeker.is_some() => {
                invalid!("`seeker` is for a system. Leave it out for a judge.")
            }
            ModelRole::System if self.one_order => invalid!("`one_order` is for a judge. Leave it out for a system."),
            _ if self.top_p.is_some_and(|top_p| !(0.0..=1.0).contains(&top_p)) => invalid!("Give `top_p` from 0 to 1."),
            _ if self.prompt.as_ref().is_some_and(|prompt| prompt.len() > LONGEST_PROMPT) => {
                invalid!("The prompt is over {} kB. Shorten it.", LONGEST_PROMPT / 1000)
            }
            _ => Ok(()),
        }
    }

    /// Refuses settings that the study cannot take, such as a name that stands for something else.
    pub async fn check_in(&self, conn: &mut PgConnection, study: &Study, endpoints: &Endpoints) -> Result<()> {
        let model = self.model(endpoints)?;
        if let Some(seeker) = &model.seeker {
            seeker::setup(seeker).check(conn, study).await?;
        }
        plan::setup(study, self.role, &model)?.check(conn, study).await
    }
}

pub struct SavedRun {
    pub id: RunId,
    pub settings: RunSettings,
}

pub fn gone() -> Error {
    Error::NotFound("The study has no such run. It may have been removed: see the Models page.".into())
}

pub async fn find(db: impl PgExecutor<'_>, study: &Study, id: RunId) -> Result<SavedRun> {
    let settings = sqlx::query_scalar!(
        r#"select settings as "settings: Json<RunSettings>" from model_run where study_id = $1 and id = $2"#,
        study.id.0,
        id.0
    );
    Ok(SavedRun { id, settings: settings.fetch_optional(db).await?.ok_or_else(gone)?.0 })
}

/// The study's runs, oldest first.
pub async fn list(db: impl PgExecutor<'_>, study: &Study) -> Result<Vec<SavedRun>> {
    let rows = sqlx::query!(
        r#"select id as "id: RunId", settings as "settings: Json<RunSettings>" from model_run where study_id = $1 order by id"#,
        study.id.0
    );
    Ok(rows.fetch_all(db).await?.into_iter().map(|row| SavedRun { id: row.id, settings: row.settings.0 }).collect())
}

/// The seeker of the latest run that has one. One that has spoken comes before one that has not.
pub async fn usual_seeker(db: &PgPool, study: &Study) -> Result<Option<SeekerSettings>> {
    let seeker = sqlx::query_scalar!(
        r#"select seeker as "seeker!: Json<SeekerSettings>" from model_run r, lateral (select settings -> 'seeker' as seeker) own
           where study_id = $1 and seeker <> 'null'
           order by exists (select from used_setup where study_id = $1 and role = 'seeker' and name = seeker ->> 'name') desc, r.id desc
           limit 1"#,
        study.id.0
    );
    Ok(seeker.fetch_optional(db).await?.map(|seeker| seeker.0))
}

/// Saves a new run. The same settings again give the same run, as a form may be sent twice.
pub async fn create(db: &PgPool, study: &Study, endpoints: &Endpoints, settings: &RunSettings) -> Result<RunId> {
    let (mut tx, study) = crate::study::begin(db, study).await?;
    settings.check_in(&mut tx, &study, endpoints).await?;
    let has_its_name = |run: &SavedRun| run.settings.role == settings.role && run.settings.name == settings.name;
    match list(&mut *tx, &study).await?.into_iter().find(has_its_name) {
        Some(run) if run.settings == *settings => return Ok(run.id),
        Some(_) => invalid!(
            "The study has a run of the {} {} already. Give this one another name, or change that one.",
            settings.role,
            quoted(&settings.name)
        ),
        None => {}
    }
    let id = sqlx::query_scalar!(
        r#"insert into model_run (study_id, settings) values ($1, $2) returning id as "id: RunId""#,
        study.id.0,
        Json(settings) as _
    );
    let id = id.fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(id)
}

pub async fn set(conn: &mut PgConnection, id: RunId, settings: &RunSettings) -> Result<()> {
    let taken = format!("The study has a run of {} already. Give this one another name.", quoted(&settings.name));
    sqlx::query!("update model_run set settings = $2 where id = $1", id.0, Json(settings) as _)
        .execute(conn)
        .await
        .map_err(Error::on_constraint("one_run_a_name", taken))?;
    Ok(())
}

pub async fn delete(conn: &mut PgConnection, id: RunId) -> Result<()> {
    sqlx::query!("delete from model_run where id = $1", id.0).execute(conn).await?;
    Ok(())
}
