//! One dialogue's page: its texts, tags, replies and items.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::{AtDialogue, turn_form};
use crate::base::error::{Result, invalid};
use crate::base::{merge, prose};
use crate::db::ids::DialogueId;
use crate::manage::retire::{self, Target};
use crate::manage::{by_hand, check_items, tagging};
use crate::study::whole::{WholeDialogue, WholeItem, WholeReply};
use crate::study::{ItemRole, Speaker, Study, Tags, browse};
use crate::web::extract::Posted;
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

const SHAREABLE: &[(&str, &str)] = &[("", "As the study's setting says"), ("true", "Yes"), ("false", "No")];
/// More items than this are folded away.
const ITEMS_IN_VIEW: usize = 30;

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/dialogues/{dialogue}", show)
        .post("/studies/{slug}/dialogues/{dialogue}", act)
}

#[derive(Template, WebTemplate)]
#[template(path = "material/dialogue.html")]
struct DialoguePage {
    frame: Frame,
    study: Study,
    dialogue: WholeDialogue,
    here: String,
    findings: i64,
    previous: Option<DialogueId>,
    next: Option<DialogueId>,
}

impl DialoguePage {
    fn is_system_retired(&self, reply: &WholeReply) -> bool {
        self.study.retired_systems.contains(&reply.system)
    }

    /// Such as `human` and `model-x`.
    fn sides(&self, item: &WholeItem) -> String {
        self.dialogue.replies_of(item).iter().map(|reply| reply.name.as_str()).collect::<Vec<_>>().join(" and ")
    }
}

async fn show(State(app): State<App>, at: AtDialogue, frame: Frame) -> Result<DialoguePage> {
    let here = at.path();
    let AtDialogue { who, dialogue } = at;
    let findings = browse::listed(&app.db, &[dialogue.id]).await?.first().map_or(0, |listed| listed.findings);
    let [previous, next] = browse::neighbours(&app.db, &who.study, dialogue.id).await?;
    Ok(DialoguePage { frame, study: who.study, dialogue, here, findings, previous, next })
}

async fn act(State(app): State<App>, at: AtDialogue, frame: Frame, Posted(form): Posted) -> Page {
    let db = &app.db;
    let actor = &at.who.actor;
    let study = &at.who.study;
    let dialogue = &at.dialogue;
    let acted = async {
        match form.get("action") {
            "tags" => {
                let typed = |tags: &mut Tags| turn_form::tags_in(&form, tags).map(|typed| *tags = typed);
                tagging::edit(db, actor, study, dialogue.id, |tags| merge::apply(&form, tags, typed)).await
            }
            "share" => {
                let [seen, wanted] = ["seen", "shareable"].map(|name| form.get(name).parse().ok());
                by_hand::set_shareable(db, actor, study, dialogue.id, seen, wanted).await
            }
            "reply" => by_hand::add_reply(db, actor, study, dialogue, form.get("system"), &form.text("text")).await,
            action @ ("retire" | "restore") => {
                let target = match (form.all("item").next(), form.all("reply").next()) {
                    (Some(item), _) => Target::Item(item),
                    (None, Some(reply)) => Target::Reply { dialogue: &dialogue.name, reply },
                    (None, None) => Target::Dialogue(&dialogue.name),
                };
                retire::set(db, actor, study, target, action == "retire").await
            }
            _ => invalid!("The form is incomplete. Open the page again."),
        }
    };
    match acted.await {
        Ok(notice) => done(&at.path(), notice),
        Err(error) => {
            let frame = frame.refusing(error, form)?;
            refused(show(State(app.clone()), at.afresh(&app).await?, frame).await?)
        }
    }
}
