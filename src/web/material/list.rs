//! The list of dialogues: searching it, and tagging, retiring or restoring many at once.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::handler::Handler;
use axum::http::HeaderMap;

use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::base::prose::{self, count};
use crate::db::ids::DialogueId;
use crate::import::Source;
use crate::manage::retire::{self, Target};
use crate::manage::tagging;
use crate::study::browse::{self, DialogueState, Filter, ListedDialogue};
use crate::study::tags::{self, TagChanges, TagUse};
use crate::study::{Study, systems};
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::import::upload;
use crate::web::{App, Page, Routes};

const A_PAGE: usize = 50;
/// How many values of each tag the filter offers.
const VALUES_OFFERED: i64 = 30;
const LARGEST_TABLE: usize = 64 << 20;

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/dialogues", show)
        .post("/studies/{slug}/dialogues", act)
        .post("/studies/{slug}/dialogues/tags", tag_from_table.layer(DefaultBodyLimit::max(LARGEST_TABLE)))
}

#[derive(Template, WebTemplate)]
#[template(path = "material/list.html")]
struct ListPage {
    frame: Frame,
    study: Study,
    query: Fields,
    is_filtered: bool,
    rows: Vec<ListedDialogue>,
    matches: usize,
    /// From 1.
    page: usize,
    pages: usize,
    tags: Vec<TagUse>,
    systems: Vec<String>,
}

impl ListPage {
    /// The query of one page of these matches.
    fn query_of(&self, page: usize) -> String {
        query_of(&self.query, page)
    }

    /// Each value of each tag, and its lack. The one in the address is among them, though no dialogue may have it now.
    fn tag_options(&self) -> Vec<(String, String)> {
        let mut options = vec![(String::new(), "Any".to_owned())];
        for values in self.tags.chunk_by(|one, next| one.tag == next.tag) {
            let option = |used: &TagUse| {
                (
                    format!("{}={}", used.tag, used.value),
                    format!("{}: {} ({})", used.tag, used.value, prose::number(used.dialogues)),
                )
            };
            options.extend(values.iter().map(option));
            options.push((values[0].tag.clone(), format!("No {}", values[0].tag)));
        }
        let chosen = self.query.get("tag");
        if options.iter().all(|(value, _)| value != chosen) {
            options.push((chosen.to_owned(), chosen.to_owned()));
        }
        options
    }

    fn tag_names(&self) -> impl Iterator<Item = &str> {
        self.tags.chunk_by(|one, next| one.tag == next.tag).map(|values| values[0].tag.as_str())
    }

    fn system_options(&self) -> Vec<(&str, &str)> {
        [("", "Any")].into_iter().chain(self.systems.iter().map(|system| (system.as_str(), system.as_str()))).collect()
    }

    fn state_options(&self) -> Vec<(&'static str, &'static str)> {
        [("", "Any")]
            .into_iter()
            .chain(DialogueState::ALL.iter().map(|state| (state.as_str(), state.label())))
            .collect()
    }
}

fn query_of(query: &Fields, page: usize) -> String {
    let mut encoded = form_urlencoded::Serializer::new(String::new());
    for name in ["text", "tag", "system", "state"] {
        encoded.extend_pairs(query.filled(name).map(|value| (name, value)));
    }
    encoded.extend_pairs((page > 1).then(|| ("page", page.to_string())));
    Some(encoded.finish())
        .filter(|encoded| !encoded.is_empty())
        .map_or_else(String::new, |encoded| format!("?{encoded}"))
}

fn filter(query: &Fields) -> Result<Filter> {
    let tag = query.filled("tag");
    let with_value = tag.as_deref().and_then(|tag| tag.split_once('='));
    Ok(Filter {
        text: query.filled("text"),
        value: with_value.map(|(_, value)| value.to_owned()),
        tag: with_value.map(|(tag, _)| tag.to_owned()).or(tag.clone()),
        system: query.filled("system"),
        state: query.filled("state").map(|_| query.word("state")).transpose()?,
    })
}

async fn show(State(app): State<App>, who: StudyCoordinator, Query(query): Query, frame: Frame) -> Result<ListPage> {
    let study = who.study;
    let filter = filter(&query)?;
    let (ids, tags, systems) = tokio::try_join!(
        browse::matching(&app.db, &study, &filter),
        tags::in_use(&app.db, study.id, VALUES_OFFERED),
        systems::names(&app.db, study.id)
    )?;
    let pages = ids.len().div_ceil(A_PAGE).max(1);
    let page = query.optional_number("page")?.unwrap_or(1).clamp(1, pages);
    let rows = browse::listed(&app.db, ids.chunks(A_PAGE).nth(page - 1).unwrap_or_default()).await?;
    let is_filtered = filter != Filter::default();
    Ok(ListPage { frame, study, query, is_filtered, rows, matches: ids.len(), page, pages, tags, systems })
}

/// The dialogues that are ticked, or all that match the search if they are as many as the page said.
async fn chosen(app: &App, study: &Study, query: &Fields, form: &Fields) -> Result<Vec<DialogueId>> {
    let ids = if form.ticked("all") {
        let all = browse::matching(&app.db, study, &filter(query)?).await?;
        if all.len() != form.number::<usize>("all")? {
            invalid!(
                "The search now finds {}, so nothing was changed. Look at them, and choose again.",
                count(all.len(), "dialogue")
            );
        }
        all
    } else {
        let ticked: Vec<DialogueId> = form.all("dialogue").filter_map(|id| id.parse().ok()).collect();
        browse::own(&app.db, study, &ticked).await?
    };
    if ids.is_empty() {
        invalid!("No dialogue is chosen. Tick some, or all that match.");
    }
    Ok(ids)
}

async fn act(State(app): State<App>, who: StudyCoordinator, query: Query, frame: Frame, Posted(form): Posted) -> Page {
    let acted = async {
        let ids = chosen(&app, &who.study, &query.0, &form).await?;
        let tag = form.get("tag_name").trim();
        let value = match form.get("action") {
            action @ ("retire" | "restore") => {
                return retire::set(&app.db, &who.actor, &who.study, Target::Dialogues(&ids), action == "retire").await;
            }
            "untag" => None,
            _ => Some(form.get("tag_value")),
        };
        tags::check(tag, value)?;
        let changes = TagChanges::from([(tag.to_owned(), value.map(String::from))]);
        tagging::set_alike(&app.db, &who.actor, &who.study, &ids, changes).await
    };
    match acted.await {
        Ok(notice) => {
            done(&(who.path("/dialogues") + &query_of(&query.0, query.0.number("page").unwrap_or(1))), notice)
        }
        Err(error) => refused(show(State(app), who, query, frame.refusing(error, form)?).await?),
    }
}

async fn tag_from_table(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    headers: HeaderMap,
    multipart: Multipart,
) -> Page {
    let (fields, files) = upload::receive(&headers, multipart).await?;
    let tagged = async {
        let Some((name, file)) = files.into_iter().next() else {
            invalid!("No file was chosen. Choose a table of tags.")
        };
        tagging::from_table(&app.db, &who.actor, &who.study, Source::of_file(&name, file)).await
    };
    match tagged.await {
        Ok(notice) => done(&who.path("/dialogues"), notice),
        Err(error) => refused(show(State(app), who, Query(Fields::default()), frame.refusing(error, fields)?).await?),
    }
}
