//! Writing a dialogue or a variant, and changing one that has no rating or verdict.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;
use axum::response::IntoResponse;

use super::turn_form::SequelRows;
use super::{AtDialogue, turn_form};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::{merge, prose};
use crate::manage::by_hand::{self, NewDialogue};
use crate::manage::rewording::{self, Seen, Texts};
use crate::study::whole::{self, WholeDialogue, WholeReply};
use crate::study::{Sequel, Speaker, Study, Tags, Turn, cuts};
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/dialogues/new", new_form)
        .post("/studies/{slug}/dialogues/new", add)
        .get("/studies/{slug}/dialogues/{dialogue}/edit", edit_form)
        .post("/studies/{slug}/dialogues/{dialogue}/edit", edit)
        .get("/studies/{slug}/dialogues/{dialogue}/cut", cut_form)
        .post("/studies/{slug}/dialogues/{dialogue}/cut", cut)
}

#[derive(Template, WebTemplate)]
#[template(path = "material/new.html")]
struct NewPage {
    frame: Frame,
    study: Study,
    free_name: String,
    original: Option<WholeDialogue>,
    turns: Vec<Turn>,
    sequel: SequelRows,
    tags: Vec<(String, String)>,
}

async fn original(app: &App, study: &Study, query: &Fields) -> Result<Option<WholeDialogue>> {
    let Some(id) = query.optional_number("variant_of")? else { return Ok(None) };
    whole::find(&app.db, study, id).await.map(Some)
}

async fn new_form(State(app): State<App>, who: StudyCoordinator, Query(query): Query, frame: Frame) -> Result<NewPage> {
    let original = original(&app, &who.study, &query).await?;
    Ok(NewPage {
        free_name: by_hand::free_name(&app.db, &who.study, original.as_ref()).await?,
        turns: turn_form::turn_rows(&frame, original.as_ref().map_or(&[], |original| &original.turns)),
        sequel: turn_form::sequel_rows(
            &frame,
            original.as_ref().map_or(&Sequel::default(), |original| &original.sequel),
        ),
        tags: turn_form::tag_rows(&frame, original.as_ref().map_or(&Tags::new(), |original| &original.tags)),
        frame,
        study: who.study,
        original,
    })
}

async fn add(State(app): State<App>, who: StudyCoordinator, query: Query, frame: Frame, Posted(form): Posted) -> Page {
    if form.ticked("more") {
        return Ok(new_form(State(app), who, query, Frame { sent: Some(form), ..frame }).await?.into_response());
    }
    let original = original(&app, &who.study, &query.0).await?;
    let added = async {
        let turns = turn_form::turns_in(&form, original.as_ref().map_or(&[], |original| &original.turns))?;
        let new = NewDialogue {
            name: form.get("name"),
            turns,
            sequel: turn_form::sequel_in(
                &form,
                original.as_ref().map_or(&Sequel::default(), |original| &original.sequel),
            ),
            tags: turn_form::tags_in(&form, original.as_ref().map_or(&Tags::new(), |original| &original.tags))?,
            original: original.as_ref(),
        };
        by_hand::add_dialogue(&app.db, &who.actor, &who.study, new).await
    };
    match added.await {
        Ok(id) => done(&who.path(&format!("/dialogues/{id}")), "The dialogue is added. It has no reply yet."),
        Err(error) => refused(new_form(State(app), who, query, frame.refusing(error, form)?).await?),
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "material/edit.html")]
struct EditPage {
    frame: Frame,
    study: Study,
    here: String,
    dialogue: WholeDialogue,
    turns: Vec<Turn>,
    sequel: SequelRows,
}

/// The field's name, the label and the text of each of a reply's messages.
fn messages_of(reply: &WholeReply) -> Vec<(String, String, &str)> {
    let label = |place: usize, role| match reply.continuation.thread() {
        Some(_) => format!("Reply by {}, message {} ({role})", reply.name, place + 1),
        None => format!("Reply by {}", reply.name),
    };
    let messages = reply.continuation.messages().enumerate();
    messages.map(|(place, (role, text))| (Texts::key(reply, place), label(place, role), text)).collect()
}

async fn edit_form(at: AtDialogue, frame: Frame) -> EditPage {
    let turns = turn_form::turn_rows(&frame, &at.dialogue.turns);
    let sequel = turn_form::sequel_rows(&frame, &at.dialogue.sequel);
    EditPage { frame, here: at.path(), study: at.who.study, dialogue: at.dialogue, turns, sequel }
}

async fn edit(State(app): State<App>, at: AtDialogue, frame: Frame, Posted(form): Posted) -> Page {
    if form.ticked("more") {
        return Ok(edit_form(at, Frame { sent: Some(form), ..frame }).await.into_response());
    }
    let typed = |texts: &mut Texts| {
        texts.conversation = turn_form::turns_in(&form, &texts.conversation)?;
        texts.sequel = turn_form::sequel_in(&form, &texts.sequel);
        for (key, text) in &mut texts.replies {
            if let Some(sent) = form.all(key).next() {
                *text = turn_form::typed(sent, [&*text]);
            }
        }
        Ok(())
    };
    let merged = |texts: &mut Texts| merge::apply(&form, texts, typed);
    let later_turns = form.get("later_turns").parse().ok();
    match rewording::edit(&app.db, &at.who.actor, &at.who.study, at.dialogue.id, later_turns, merged).await {
        Ok(notice) => done(&at.path(), notice),
        Err(error) => {
            let frame = frame.refusing(error, form)?;
            refused(edit_form(at.afresh(&app).await?, frame).await)
        }
    }
}

#[derive(Template, WebTemplate)]
#[template(path = "material/cut.html")]
struct CutPage {
    frame: Frame,
    study: Study,
    here: String,
    dialogue: WholeDialogue,
    places: Vec<CutPlace>,
}

/// A place to cut, with the words on either side of it.
struct CutPlace {
    place: usize,
    said: String,
    answer: String,
}

async fn cut_form(at: AtDialogue, frame: Frame) -> CutPage {
    let conversation = at.dialogue.conversation();
    let describe = |place: usize| CutPlace {
        place,
        said: cuts::joined(cuts::said_before(&conversation, place)),
        answer: cuts::joined(cuts::answer_at(&conversation, place)),
    };
    let places = rewording::places(&at.dialogue).into_iter().map(describe).collect();
    CutPage { frame, here: at.path(), study: at.who.study, dialogue: at.dialogue, places }
}

async fn cut(State(app): State<App>, at: AtDialogue, frame: Frame, Posted(form): Posted) -> Page {
    let StudyCoordinator { actor, study } = &at.who;
    let seen = Seen { fingerprint: form.get("seen").to_owned(), deletes_replies: form.ticked("delete") };
    let changed = async {
        match form.get("action") {
            "swap" => rewording::swap_speakers(&app.db, actor, study, at.dialogue.id, &seen).await,
            _ => rewording::move_cut(&app.db, actor, study, at.dialogue.id, form.number("place")?, &seen).await,
        }
    };
    match changed.await {
        Ok(notice) => done(&at.path(), notice),
        Err(error) => {
            let frame = frame.refusing(error, form)?;
            refused(cut_form(at.afresh(&app).await?, frame).await)
        }
    }
}
