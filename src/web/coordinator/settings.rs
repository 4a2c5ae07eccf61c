//! A study's settings, its consent text, and the whole of it as a study file.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::base::{merge, prose};
use crate::manage::update::{self, Updated};
use crate::study::writing::Writing;
use crate::study::{ConsentText, Definition, ItemShape, OptOutTopic, Pairing, Study, StudyFile, consent_forms};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/settings", settings)
        .post("/studies/{slug}/settings", save_settings)
        .get("/studies/{slug}/consent-form", consent_form)
        .post("/studies/{slug}/consent-form", save_consent_form)
        .get("/studies/{slug}/file", file)
        .post("/studies/{slug}/file", save_file)
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/settings.html")]
struct SettingsPage {
    frame: Frame,
    study: Study,
}

impl SettingsPage {
    /// The topics as they were sent or stored, and blank rows for more.
    fn topics(&self) -> Vec<OptOutTopic> {
        let topics = self.frame.sent.as_ref().map_or_else(|| self.study.definition.topics.clone(), topics_in);
        [topics, vec![OptOutTopic::default(); 2]].concat()
    }

    /// The pairing rule's name and its argument.
    fn pairing(&self) -> (String, String) {
        let rule = self.study.definition.pairing().to_string();
        let (name, argument) = rule.split_once(':').unwrap_or((&rule, ""));
        (name.to_owned(), argument.to_owned())
    }
}

async fn settings(who: StudyCoordinator, frame: Frame) -> SettingsPage {
    SettingsPage { frame, study: who.study }
}

/// Makes the changes that `edit` makes to the definition on which the form was opened.
async fn save(
    app: &App,
    who: &StudyCoordinator,
    form: &Fields,
    edit: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Updated> {
    update::apply(&app.db, &who.actor, &who.study, |definition| merge::apply(form, definition, edit)).await
}

async fn save_settings(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    match save(&app, &who, &form, |definition| apply_settings(definition, &form)).await {
        Ok(updated) => done(&who.path("/settings"), updated.notice("The settings are saved.")),
        Err(error) => refused(settings(who, frame.refusing(error, form)?).await),
    }
}

fn apply_settings(definition: &mut Definition, form: &Fields) -> Result<()> {
    definition.title = form.get("title").trim().to_owned();
    definition.instructions = form.text("instructions");
    definition.lease_minutes = form.number("lease_minutes")?;
    definition.retention_days = form.optional_number("retention_days")?;
    definition.content_warning = form.text("content_warning");
    definition.support = form.text("support");
    definition.break_minutes = form.number("break_minutes")?;
    definition.max_items_per_rater = form.optional_number("max_items_per_rater")?;
    definition.active_seconds_per_item = form.number("active_seconds_per_item")?;
    definition.topics = topics_in(form);
    match &mut definition.writing {
        Some(writing) => apply_writing_settings(writing, form),
        None => apply_rating_settings(definition, form),
    }
}

fn apply_writing_settings(writing: &mut Writing, form: &Fields) -> Result<()> {
    writing.system = form.get("system").trim().to_owned();
    writing.replies_per_dialogue = form.number("replies_per_dialogue")?;
    writing.min_words = form.optional_number("min_words")?;
    writing.max_words = form.optional_number("max_words")?;
    writing.block_paste = form.ticked("block_paste");
    Ok(())
}

fn apply_rating_settings(definition: &mut Definition, form: &Fields) -> Result<()> {
    definition.ratings_per_item = form.number("ratings_per_item")?;
    definition.human_sample = form.optional_number("human_sample")?;
    definition.overlap_share = form.optional_number("overlap_share")?;
    definition.human_dialogues = form.optional_number("human_dialogues")?;
    definition.hide_scores =
        if form.ticked("hide_scores") { Some(true) } else { definition.hide_scores.and(Some(false)) };
    definition.markdown = form.ticked("markdown");
    definition.once_per_dialogue = form.ticked("once_per_dialogue");
    definition.gold_rate = form.number("gold_rate")?;
    definition.attention_rate = form.number("attention_rate")?;
    definition.qualification_pass_mark = form.number("qualification_pass_mark")?;
    definition.shareable = form.ticked("shareable");
    match definition.item_shape() {
        ItemShape::Pair => {
            let is_implied = |rule: &Pairing| *rule == Pairing::All && definition.shape_by_questions().is_some();
            definition.pairing = Some(pairing_in(form)?).filter(|rule| !is_implied(rule));
        }
        ItemShape::Single | ItemShape::Dialogue => {}
    }
    Ok(())
}

fn pairing_in(form: &Fields) -> Result<Pairing> {
    let rule = match form.get("pairing") {
        name @ ("against" | "sample") => format!("{name}:{}", form.get(name)),
        name => name.to_owned(),
    };
    rule.parse().map_err(Error::Invalid)
}

/// The rows of topics that are not wholly blank.
fn topics_in(form: &Fields) -> Vec<OptOutTopic> {
    let cells = |name: &str| form.all(name).map(|cell| cell.trim().to_owned()).collect::<Vec<_>>();
    let rows = cells("topic_label").into_iter().zip(cells("topic_tag")).zip(cells("topic_value"));
    let topics = rows.map(|((label, tag), value)| OptOutTopic { label, tag, value });
    topics.filter(|topic| *topic != OptOutTopic::default()).collect()
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/consent_form.html")]
struct ConsentFormPage {
    frame: Frame,
    study: Study,
    text: String,
    versions: Vec<consent_forms::Form>,
}

async fn consent_form(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<ConsentFormPage> {
    let starting_text = consent_forms::starting_text(study.definition.task());
    let text = study.definition.consent.as_ref().map_or(starting_text, |consent| &consent.text).to_owned();
    Ok(ConsentFormPage { frame, versions: consent_forms::all(&app.db, &study).await?, study, text })
}

async fn save_consent_form(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let consent = ConsentText { text: form.text("text"), needs_fresh_consent: form.ticked("needs_fresh_consent") };
    let change = |definition: &mut Definition| {
        definition.consent = Some(consent);
        Ok(())
    };
    match save(&app, &who, &form, change).await {
        Ok(Updated { study, .. }) => {
            done(&who.path("/consent-form"), format!("Saved as version {}.", study.consent_version.unwrap_or(1)))
        }
        Err(error) => refused(consent_form(State(app), who, frame.refusing(error, form)?).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/file.html")]
struct FilePage {
    frame: Frame,
    study: Study,
    toml: String,
}

async fn file(who: StudyCoordinator, frame: Frame) -> Result<FilePage> {
    Ok(FilePage { frame, toml: who.study.definition.to_toml()?, study: who.study })
}

async fn save_file(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let saved = async {
        let typed =
            update::resolve(&app.db, &who.study, StudyFile::parse("The study file", &form.text("file"))?).await?;
        let replace = |definition: &mut Definition| {
            *definition = typed;
            Ok(())
        };
        save(&app, &who, &form, replace).await
    };
    match saved.await {
        Ok(updated) => done(&who.path("/file"), updated.notice("The study file is saved.")),
        Err(error) => refused(file(who, frame.refusing(error, form)?).await?),
    }
}
