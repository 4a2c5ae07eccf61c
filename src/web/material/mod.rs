//! The pages of a study's material: its dialogues with their replies and items, and its systems.

mod check_item;
mod dialogue;
mod editor;
mod list;
mod systems;
mod turn_form;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use super::extract::{Rejection, StudyCoordinator, path_part};
use super::{App, Routes};
use crate::study::whole::{self, WholeDialogue};

pub fn routes() -> Routes {
    [list::routes(), dialogue::routes(), editor::routes(), check_item::routes(), systems::routes()]
        .into_iter()
        .collect()
}

/// Someone who runs the study in the path, with the dialogue in the path.
struct AtDialogue {
    who: StudyCoordinator,
    dialogue: WholeDialogue,
}

impl AtDialogue {
    /// The address of the dialogue's page.
    fn path(&self) -> String {
        self.who.path(&format!("/dialogues/{}", self.dialogue.id))
    }

    /// Reads the dialogue again, for showing a form that was refused because of a change to it.
    async fn afresh(self, app: &App) -> crate::base::error::Result<Self> {
        let dialogue = whole::find(&app.db, &self.who.study, self.dialogue.id).await?;
        Ok(Self { dialogue, ..self })
    }
}

impl FromRequestParts<App> for AtDialogue {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let who = StudyCoordinator::from_request_parts(parts, app).await?;
        let id = path_part(parts, "dialogue").await?.parse().map_err(|_| whole::gone())?;
        Ok(Self { dialogue: whole::find(&app.db, &who.study, id).await?, who })
    }
}
