//! The form that sets a run up, or changes one. It offers endpoints by name, and has no field for an address or a key.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{Path, State};

use super::AtRun;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::{merge, prose};
use crate::db::ids::RunId;
use crate::jobs::model_run;
use crate::models::saved::{self, RunSettings, SeekerSettings};
use crate::models::{ModelRole, SHORT_REPLY_PROMPT, SHORT_REPLY_WORDS, USUAL_TURNS, usual_prompt};
use crate::study::{ItemShape, Study, dialogues};
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, refused, see_other};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/models/new", new)
        .post("/studies/{slug}/models/new", create)
        .get("/studies/{slug}/models/{run}/settings", edit)
        .post("/studies/{slug}/models/{run}/settings", change)
}

#[derive(Template, WebTemplate)]
#[template(path = "models/settings.html")]
struct SettingsPage {
    frame: Frame,
    study: Study,
    /// The run that is being changed.
    id: Option<RunId>,
    settings: RunSettings,
    /// Each endpoint's name, with its label.
    endpoints: Vec<(String, String)>,
    has_personas: bool,
}

impl SettingsPage {
    async fn new(app: &App, frame: Frame, study: Study, id: Option<RunId>, settings: RunSettings) -> Result<Self> {
        let has_personas = dialogues::any_has_persona(&app.db, &study).await?;
        let endpoints = app.jobs.endpoints.all().iter();
        let endpoints =
            endpoints.map(|entry| (entry.name.clone(), format!("{}: {}", entry.name, entry.model))).collect();
        Ok(Self { frame, study, id, settings, endpoints, has_personas })
    }

    /// The run's seeker, or what a new one starts from. There is none where the run can have no use for one.
    fn seeker(&self) -> Option<SeekerSettings> {
        let is_new = self.id.is_none();
        let endpoint = self.endpoints.first().filter(|_| is_new).map(|(name, _)| name.clone()).unwrap_or_default();
        let usual = SeekerSettings {
            endpoint,
            name: "seeker-1".into(),
            turns: Some(USUAL_TURNS),
            prompt: None,
            temperature: None,
        };
        self.settings.seeker.clone().or((self.has_personas && !self.is_judge()).then_some(usual))
    }

    fn seeker_endpoints(&self) -> Vec<(String, String)> {
        self.endpoints.iter().cloned().chain([(String::new(), "No seeker: leave those dialogues out".into())]).collect()
    }

    fn is_judge(&self) -> bool {
        self.settings.role == ModelRole::Judge
    }

    fn own_prompt(&self) -> &str {
        self.settings.prompt.as_deref().unwrap_or(usual_prompt(self.settings.role))
    }
}

fn read(form: &Fields, settings: &mut RunSettings) -> Result<()> {
    *settings = RunSettings {
        role: settings.role,
        endpoint: form.get("endpoint").to_owned(),
        name: form.get("name").trim().to_owned(),
        prompt: form.has("wording", "own").then(|| form.text("prompt")),
        short_reply: form.has("wording", "short"),
        max_words: form.optional_number("max_words")?,
        hold: (settings.role == ModelRole::System).then(|| form.ticked("hold")),
        one_order: form.ticked("one_order"),
        temperature: form.optional_number("temperature")?,
        top_p: form.optional_number("top_p")?,
        max_tokens: form.optional_number("max_tokens")?,
        seed: form.optional_number("seed")?,
        seeker: form.filled("seeker_endpoint").map(|endpoint| read_seeker(form, endpoint)).transpose()?,
    };
    Ok(())
}

fn read_seeker(form: &Fields, endpoint: String) -> Result<SeekerSettings> {
    let prompt = form.text("seeker_prompt");
    Ok(SeekerSettings {
        endpoint,
        name: form.get("seeker_name").trim().to_owned(),
        turns: form.optional_number("seeker_turns")?,
        prompt: Some(prompt).filter(|prompt| prompt.trim() != usual_prompt(ModelRole::Seeker)),
        temperature: form.optional_number("seeker_temperature")?,
    })
}

fn role_in(form: &Fields) -> Result<ModelRole> {
    Ok(if form.word::<ModelRole>("role")? == ModelRole::Judge { ModelRole::Judge } else { ModelRole::System })
}

/// With `like`, the form starts from that run's settings. A system is offered the seeker that the others met.
async fn new(State(app): State<App>, who: StudyCoordinator, frame: Frame, Query(query): Query) -> Result<SettingsPage> {
    let settings = match query.optional_number("like")? {
        Some(like) => RunSettings { name: String::new(), ..saved::find(&app.db, &who.study, like).await?.settings },
        None => match role_in(&query).unwrap_or(ModelRole::System) {
            ModelRole::Judge => RunSettings::usual(ModelRole::Judge),
            role => RunSettings { seeker: saved::usual_seeker(&app.db, &who.study).await?, ..RunSettings::usual(role) },
        },
    };
    SettingsPage::new(&app, frame, who.study, None, settings).await
}

async fn create(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let mut settings = RunSettings::usual(role_in(&form)?);
    let created = async {
        read(&form, &mut settings)?;
        saved::create(&app.db, &who.study, &app.jobs.endpoints, &settings).await
    };
    match created.await {
        Ok(id) => see_other(&who.path(&format!("/models/{id}"))),
        Err(error) => refused(SettingsPage::new(&app, frame.refusing(error, form)?, who.study, None, settings).await?),
    }
}

async fn edit(State(app): State<App>, AtRun { who, run }: AtRun, frame: Frame) -> Result<SettingsPage> {
    SettingsPage::new(&app, frame, who.study, Some(run.id), run.settings).await
}

/// If the run was removed meanwhile, what was typed comes back as a new one.
async fn change(
    State(app): State<App>,
    who: StudyCoordinator,
    Path((_, id)): Path<(String, String)>,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let id: RunId = id.parse().map_err(|_| saved::gone())?;
    let edit = |settings: &mut RunSettings| merge::apply(&form, settings, |settings| read(&form, settings));
    let Err(error) = model_run::change(&app.jobs, &who.study, id, edit).await else {
        return see_other(&who.path(&format!("/models/{id}")));
    };
    let (id, settings) = match saved::find(&app.db, &who.study, id).await {
        Ok(run) => (Some(id), run.settings),
        Err(_) => (None, RunSettings::usual(role_in(&form)?)),
    };
    refused(SettingsPage::new(&app, frame.refusing(error, form)?, who.study, id, settings).await?)
}
