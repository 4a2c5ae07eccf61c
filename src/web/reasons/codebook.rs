//! Keeping the codebook.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::reasons::codebook::{self, Code, LONGEST_MEANING, LONGEST_NAME};
use crate::study::Study;
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page};

#[derive(Template, WebTemplate)]
#[template(path = "reasons/codebook.html")]
pub struct CodebookPage {
    frame: Frame,
    study: Study,
    codes: Vec<Code>,
}

impl CodebookPage {
    /// The frame of one code's form, or with `None` of the form that adds one. It holds what was typed there, if that was refused.
    fn frame_of(&self, code: Option<&Code>) -> Frame {
        let edited = self.codes.iter().find(|code| self.frame.was_sent("code", &code.id.to_string()));
        let sent = self.frame.sent.clone().filter(|_| edited.map(|code| code.id) == code.map(|code| code.id));
        Frame { sent, ..Frame::default() }
    }
}

pub async fn page(
    State(app): State<App>,
    StudyCoordinator { study, .. }: StudyCoordinator,
    frame: Frame,
) -> Result<CodebookPage> {
    Ok(CodebookPage { codes: codebook::all(&app.db, &study).await?, frame, study })
}

word_enum!(CodebookAction { Add = "add", Save = "save", Remove = "remove" });

pub async fn change(State(app): State<App>, who: StudyCoordinator, frame: Frame, Posted(form): Posted) -> Page {
    let StudyCoordinator { actor, study } = &who;
    let changed = async {
        match form.word("action")? {
            CodebookAction::Add => {
                codebook::add(&app.db, actor, study, form.get("name").trim(), form.get("meaning").trim()).await
            }
            CodebookAction::Save => codebook::edit(&app.db, actor, study, form.number("code")?, &form).await,
            CodebookAction::Remove => codebook::remove(&app.db, actor, study, form.number("code")?).await,
        }
    };
    match changed.await {
        Ok(notice) => done(&who.path("/reasons/codebook"), notice),
        Err(error) => refused(page(State(app), who, frame.refusing(error, form)?).await?),
    }
}
