//! The systems: their kinds, families and latencies, how often each is rated, and drawing items for one that is short.

use std::collections::BTreeMap;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::{merge, prose};
use crate::manage::retire::{self, Target};
use crate::manage::sample::{self, Drawn};
use crate::manage::update;
use crate::study::systems::{self, System};
use crate::study::{Definition, Study, SystemEntry, SystemKind, check_name};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/systems", show).post("/studies/{slug}/systems", act)
}

#[derive(Template, WebTemplate)]
#[template(path = "material/systems.html")]
struct SystemsPage {
    frame: Frame,
    study: Study,
    systems: Vec<System>,
    warnings: Vec<String>,
    /// What a draw would add, if anything.
    draw: Option<Drawn>,
}

async fn show(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<SystemsPage> {
    let systems = systems::list(&mut *app.db.acquire().await?, &study).await?;
    let has_undrawn = systems.iter().any(|system| system.judges_only_items > 0);
    let draw = if has_undrawn { Some(sample::preview(&app.db, &study).await?) } else { None };
    let warnings = systems::warnings(&study, &systems);
    Ok(SystemsPage { frame, study, systems, warnings, draw: draw.filter(|draw| draw.items > 0) })
}

/// Writes the rows' values into the entries. A kind that the system has by its name is left unsaid.
fn apply_rows(entries: &mut BTreeMap<String, SystemEntry>, form: &Fields) -> Result<()> {
    for name in form.all("system").filter(|name| check_name(name).is_ok()) {
        let old = entries.remove(name).unwrap_or_default();
        let kind: SystemKind = form.word(&format!("kind:{name}"))?;
        let entry = SystemEntry {
            kind: Some(kind).filter(|kind| old.kind.is_some() || *kind != Definition::default().system_kind(name)),
            family: form.filled(&format!("family:{name}")),
            latency_ms: form.optional_number(&format!("latency:{name}"))?,
        };
        entries.extend((entry != SystemEntry::default()).then(|| (name.to_owned(), entry)));
    }
    Ok(())
}

async fn act(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let db = &app.db;
    let StudyCoordinator { actor, study } = &who;
    let acted = async {
        match form.get("action") {
            "draw" => Ok(sample::draw(db, actor, study, Some(form.number("items")?)).await?.sentence()),
            action @ ("retire" | "restore") => {
                retire::set(db, actor, study, Target::System(form.get("name")), action == "retire").await
            }
            _ => {
                let edit = |definition: &mut Definition| {
                    merge::apply(&form, &mut definition.systems, |entries| apply_rows(entries, &form))
                };
                Ok(update::apply(db, actor, study, edit).await?.notice("The systems are saved."))
            }
        }
    };
    match acted.await {
        Ok(notice) => done(&who.path("/systems"), notice),
        Err(error) => refused(show(State(app), who, frame.refusing(error, form)?).await?),
    }
}
