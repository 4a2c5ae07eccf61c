//! An upload's own page: the progress of the work on it, and then its mapping and preview.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use askama::Template;
use askama_web::WebTemplate;
use axum::Extension;
use axum::extract::{Path, State};
use axum::http::header::REFRESH;
use axum::response::IntoResponse;

use crate::base::prose;
use crate::db::ids::UploadId;
use crate::import::blinding::CAVEAT;
use crate::import::choices::{Choices, NO_ANSWER};
use crate::import::uploads::{self, Preview};
use crate::import::{FoundColumn, ImportKind, column_key};
use crate::jobs::upload::{self, Step, UploadState};
use crate::study::kinds::Meaning;
use crate::study::{ItemShape, Speaker, Study, SystemKind};
use crate::web::extract::{Posted, StudyCoordinator};
use crate::web::frame::{Frame, done, refused, see_other, without_flags};
use crate::web::notices::Passing;
use crate::web::{App, Page, Routes};

const ENCODINGS: &[&str] =
    &["UTF-8", "windows-1252", "GBK", "Big5", "Shift_JIS", "EUC-KR", "windows-1250", "windows-1251", "macintosh"];
const CUTS: &[(&str, &str)] = &[
    ("", "Where the file has it end"),
    ("random", "At a random turn in its body"),
    ("last", "At the seeker's last turn"),
    ("turn", "At the turn with this number"),
];
const NEXT_TURNS: &[(&str, &str)] =
    &[("", "Becomes a reply"), ("whole", "Becomes a reply, with all the rest"), ("leave_out", "Is left out")];
const GONE: &str = "Those files are no longer here. An upload lasts an hour, and ends early when text is purged or \
                    redacted, or a rater's answers are erased. Choose them again.";

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/import/{upload}", show).post("/studies/{slug}/import/{upload}", act)
}

#[derive(Template, WebTemplate)]
#[template(path = "import/working.html")]
struct WorkingPage {
    frame: Frame,
    study: Study,
    id: UploadId,
    percent_read: i64,
}

#[derive(Template, WebTemplate)]
#[template(path = "import/preview.html")]
struct PreviewPage {
    frame: Frame,
    study: Study,
    id: UploadId,
    kind: ImportKind,
    choices: Choices,
    preview: Preview,
}

impl PreviewPage {
    /// The files' columns, each name once, since a role goes by the name in all of them.
    fn columns(&self) -> Vec<&FoundColumn> {
        let mut seen = HashSet::new();
        let all = self.preview.files.iter().flat_map(|file| &file.columns);
        all.filter(|column| seen.insert(column_key(&column.name))).collect()
    }

    fn sheets(&self) -> BTreeSet<&str> {
        self.preview.files.iter().flat_map(|file| &file.sheets).map(String::as_str).collect()
    }

    fn has_column(&self, role: &str) -> bool {
        self.columns().iter().any(|column| column.role == role)
    }

    /// Whether to ask which system wrote the replies.
    fn asks_system(&self) -> bool {
        let named = |column: &&FoundColumn| column.role.starts_with("system") || column.role.starts_with("reply:");
        let finds_item_by_system = match self.study.definition.item_shape() {
            ItemShape::Pair | ItemShape::Dialogue => false,
            ItemShape::Single => !self.has_column("item"),
        };
        let rates_replies = self.study.definition.item_shape().reply_count() > 0;
        let wanted = (self.kind == ImportKind::Items && rates_replies) || finds_item_by_system;
        let columns = self.columns();
        !self.choices.get("system").is_empty()
            || (self.preview.problems.listed.iter().chain(&self.preview.warnings.listed))
                .any(|problem| problem.message.contains("--system"))
            || (wanted && !columns.is_empty() && !columns.iter().any(named))
    }

    /// Each unclear spelling with its meaning, if it has been given one.
    fn spellings(&self) -> BTreeMap<&str, &str> {
        let unclear = self.preview.unclear_answers.iter().map(|spelling| (spelling.as_str(), ""));
        unclear.chain(self.choices.meanings()).collect()
    }

    /// What a spelling can stand for.
    fn meanings(&self) -> Vec<Meaning> {
        let mut all = Vec::new();
        for meaning in self.study.definition.questions.iter().flat_map(|question| question.kind.meanings()) {
            if !all.contains(&meaning) {
                all.push(meaning);
            }
        }
        all.extend((self.kind == ImportKind::Verdicts).then(|| Meaning::new("unparsed", "An unreadable verdict")));
        all.push(Meaning::new(NO_ANSWER, "No answer"));
        all
    }
}

async fn show(
    State(app): State<App>,
    who: StudyCoordinator,
    Path((_, id)): Path<(String, String)>,
    frame: Frame,
) -> Page {
    let Ok(id) = id.parse() else { return done(&who.path("/import"), GONE) };
    let (choices, preview, error) = match upload::state(&app.db, &who.study, id).await? {
        None => return done(&who.path("/import"), GONE),
        Some(UploadState::Working { percent_read }) => {
            let page = WorkingPage { frame, study: who.study, id, percent_read };
            return Ok(([(REFRESH, "1")], Extension(Passing), page).into_response());
        }
        Some(UploadState::Stored { notice }) => return done(&who.path("/import"), notice),
        Some(UploadState::Failed { choices, why }) => (choices, Preview::default(), Some(why)),
        Some(UploadState::Checked { choices, preview }) => (choices, *preview, None),
    };
    let frame = Frame { error: frame.error.or(error), ..frame };
    Ok(PreviewPage { frame, study: who.study, id, kind: choices.kind()?, choices, preview }.into_response())
}

async fn act(
    State(app): State<App>,
    who: StudyCoordinator,
    Path(path): Path<(String, String)>,
    frame: Frame,
    Posted(form): Posted,
) -> Page {
    let Ok(id) = path.1.parse() else { return done(&who.path("/import"), GONE) };
    let Some(upload) = uploads::find(&app.db, &who.study, id).await? else { return done(&who.path("/import"), GONE) };
    if let Some(notice) = upload.notice {
        return done(&who.path("/import"), notice);
    }
    let previewed = upload.choices;
    let choices = previewed.amended(&form);
    // Only what the page has shown is stored, even if another tab has changed the mapping since.
    let as_shown = choices == previewed && form.get("previewed") == previewed.encode();
    let step = match form.get("action") {
        "discard" => {
            uploads::discard(&app.db, &who.study, upload.id).await?;
            return done(&who.path("/import"), "The files were discarded.");
        }
        "import" if as_shown => Step::Import,
        "import_good_rows" if as_shown => Step::ImportGoodRows,
        _ => Step::Check,
    };
    match work(&app, &who, upload.id, &choices, step).await {
        Ok(_) if step == Step::Check && form.get("action").starts_with("import") => done(
            &who.path(&format!("/import/{}", upload.id)),
            "Your choices have changed, so nothing was imported yet. Look over the new preview first.",
        ),
        Ok(page) => Ok(page),
        Err(error) => refused(show(State(app), who, Path(path), frame.refusing(error, form)?).await?),
    }
}

/// Starts the work, unless it is under way, and leads to the upload's page.
pub async fn work(app: &App, who: &StudyCoordinator, upload: UploadId, choices: &Choices, step: Step) -> Page {
    upload::start(&app.jobs, &who.actor, &who.study, upload, choices, step).await?;
    see_other(&who.path(&format!("/import/{upload}")))
}
