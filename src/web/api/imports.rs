//! Importing files.

use axum::Json;
use axum::extract::multipart::MultipartRejection;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::handler::Handler;
use axum::http::{HeaderMap, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{Team, check_names, switch};
use super::{ApiResult, Failure};
use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;
use crate::base::problems::Problems;
use crate::base::prose::quoted;
use crate::db::audit::Actor;
use crate::db::ids::ImportId;
use crate::import::history::{self, PastImport};
use crate::import::{self, ImportKind, Options, Source, Summary, What};
use crate::people::consent::decisions::Basis;
use crate::web::extract::Query;
use crate::web::import::upload;
use crate::web::{App, Routes};

/// The form's fields besides `files`, each with its type and meaning. A `list` is a repeated field.
pub const FIELDS: [(&str, &str, &str); 19] = [
    ("kind", "Kind", "What the files hold"),
    ("dry_run", "boolean", "Say what would be added, but store nothing"),
    ("skip_bad_rows", "boolean", "Import the good rows even though others have problems"),
    ("consent_basis", "string", "Needed for ratings: how these raters agreed to this use"),
    ("scopes", "list", "What they agreed to besides `take_part`: `release`, `quote`. For admins."),
    ("random_sample", "boolean", "For ratings: their items were drawn at random from the study's"),
    ("map", "list", "What a column holds, as `COLUMN=ROLE`"),
    ("answer", "list", "What an answer stands for, as `SPELLING=ANSWER`"),
    ("system", "string", "The system that wrote the replies, for rows that name none"),
    ("judge", "string", "The judge, for files that name none"),
    ("rater", "string", "The rater, for files that name none"),
    ("sheet", "string", "The sheet to read, in a workbook with several"),
    ("encoding", "string", "The files' encoding, where the guess is wrong"),
    ("cut", "string", "Where to cut each conversation: `last`, `random`, or the number of a seeker's turn"),
    ("without_next_turn", "boolean", "Leave out the supporter's next turn, which otherwise becomes a reply"),
    ("whole_conversation", "boolean", "Make one reply of all that follows the cut, by default the seeker's first turn"),
    ("sample", "string", "How many of the dialogues to draw"),
    ("tag", "list", "A tag for every dialogue, as `TAG=VALUE`"),
    ("human", "list", "A system whose replies people wrote"),
];

pub fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/studies/{slug}/imports", list)
        .post("/api/v1/studies/{slug}/imports", create.layer(DefaultBodyLimit::max(upload::LARGEST_UPLOAD)))
}

/// The imports so far, newest first
#[utoipa::path(get, path = "/studies/{slug}/imports", tag = "imports", operation_id = "list_imports",
    responses((status = OK, description = "The imports", body = [PastImport])))]
pub async fn list(State(app): State<App>, Team(who): Team) -> ApiResult<Json<Vec<PastImport>>> {
    Ok(Json(history::list(&app.db, &who.study, i64::MAX).await?))
}

#[derive(Serialize, ToSchema)]
pub struct Imported {
    /// Its number among the study's imports. Null for a dry run, or if it added nothing.
    #[schema(value_type = Option<i64>)]
    id: Option<ImportId>,
    message: String,
    added: Summary,
    /// The rows that `skip_bad_rows` left out.
    skipped: Problems,
}

/// Import items, verdicts or ratings
///
/// Everything is stored or nothing is, and sending the same files again adds nothing.
#[utoipa::path(post, path = "/studies/{slug}/imports", tag = "imports", operation_id = "import",
    request_body(content = ref("#/components/schemas/ImportForm"), content_type = "multipart/form-data"),
    responses((status = OK, description = "What was added, or would be", body = Imported)))]
pub async fn create(
    State(app): State<App>,
    Team(who): Team,
    Query(query): Query,
    headers: HeaderMap,
    form: Result<Multipart, MultipartRejection>,
) -> ApiResult<Json<Imported>> {
    let form =
        form.map_err(|_| Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Send the files as multipart/form-data."))?;
    let (mut fields, files) = upload::receive(&headers, form).await?;
    // A `dry_run` in the address must not be overlooked.
    fields.0.extend(query.0);
    if files.is_empty() {
        Err(Error::Invalid("No file was sent. Send each as a part named `files`, with a file name.".into()))?;
    }
    let (what, options) = choices(&who.actor, &fields)?;
    let sources = files.into_iter().map(|(name, file)| Source::of_file(&name, file)).collect();
    let outcome = import::attempt(&app.db, &who.actor, &who.study, what, sources, &options).await?;
    let id = outcome.id;
    let skipped = outcome.problems.clone();
    let added = outcome.into_summary()?;
    Ok(Json(Imported { id, message: added.sentences().join(" "), added, skipped }))
}

fn choices(actor: &Actor, fields: &Fields) -> Result<(What, Options)> {
    check_names(fields, &FIELDS.map(|(name, ..)| name))?;
    let pairs = |name: &'static str| {
        fields.all(name).map(move |text| match text.rsplit_once('=') {
            Some(pair) => Ok(pair),
            None => invalid!("`{name}` is {}. Join its two parts with `=`.", quoted(text)),
        })
    };
    let kind: ImportKind = fields.word("kind")?;
    let mut options = Options::default();
    options.dry_run = switch(fields, "dry_run")?;
    options.skip_bad_rows = switch(fields, "skip_bad_rows")?;
    options.random_sample = switch(fields, "random_sample")?;
    options.sheet = fields.filled("sheet");
    pairs("map").try_for_each(|pair| pair.and_then(|(column, role)| options.map(column, role)))?;
    pairs("answer").try_for_each(|pair| pair.map(|(spelling, meaning)| options.read_answer_as(spelling, meaning)))?;
    fields.all("system").try_for_each(|name| options.set_system(name))?;
    fields.all("encoding").try_for_each(|label| options.set_encoding(label))?;
    fields.all(kind.by()).try_for_each(|name| options.set_by(name))?;
    options.cut = fields.filled("cut").map(|_| fields.word("cut")).transpose()?;
    options.without_next_turn = switch(fields, "without_next_turn")?;
    options.whole_conversation = switch(fields, "whole_conversation")?;
    options.people = fields.all("human").map(String::from).collect();
    fields.all("sample").try_for_each(|size| options.set_sample(size))?;
    fields.all("tag").try_for_each(|tag| options.add_tag(tag))?;
    let what = match kind {
        ImportKind::Items => What::Items,
        ImportKind::Verdicts => What::Verdicts,
        ImportKind::Ratings => What::Ratings(Basis::new(actor, fields.get("consent_basis"), &fields.words("scopes")?)?),
    };
    Ok((what, options))
}
