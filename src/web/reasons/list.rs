//! Searching and reading reasons, each beside the replies that it speaks of.

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::account_of;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::prose;
use crate::reasons::Authors;
use crate::reasons::codebook::{self, Code};
use crate::reasons::search::{self, FilterChoices, FoundReasons, REASONS_A_PAGE, ReasonFilter};
use crate::reasons::shown::Reason;
use crate::study::{ItemShape, Study, systems};
use crate::web::App;
use crate::web::extract::{Query, StudyCoordinator};
use crate::web::frame::Frame;

#[derive(Template, WebTemplate)]
#[template(path = "reasons/list.html")]
pub struct ReasonsPage {
    frame: Frame,
    study: Study,
    query: Fields,
    systems: Vec<String>,
    choices: FilterChoices,
    codes: Vec<Code>,
    found: FoundReasons,
}

/// One of the filter's lists: its field, its label, and each value with its own label.
struct Menu {
    field: &'static str,
    label: &'static str,
    options: Vec<(String, String)>,
}

fn filter_in(query: &Fields) -> Result<ReasonFilter> {
    let text = |name| query.get(name).to_owned();
    let within = |name, prefix| query.get(name).strip_prefix(prefix).unwrap_or_default().to_owned();
    Ok(ReasonFilter {
        words: text("q"),
        question: text("question"),
        authors: query.get("source").parse().ok(),
        judge: within("source", "judge:"),
        system: text("system"),
        winner: within("winner", "system:"),
        winner_kind: query.get("winner").parse().ok(),
        ties: query.has("winner", "tie"),
        tag: text("where"),
        code: query.optional_number("code")?,
        page: query.optional_number("page")?.unwrap_or(1),
    })
}

pub async fn page(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    Query(query): Query,
) -> Result<ReasonsPage> {
    let study = &who.study;
    Ok(ReasonsPage {
        found: search::find(&app.db, study, account_of(&who)?, &filter_in(&query)?).await?,
        systems: systems::names(&app.db, study.id).await?,
        choices: search::choices(&app.db, study).await?,
        codes: codebook::all(&app.db, study).await?,
        frame,
        query,
        study: who.study,
    })
}

impl ReasonsPage {
    /// Those that leave something to choose.
    fn menus(&self) -> Vec<Menu> {
        let definition = &self.study.definition;
        let fixed = |options: &[(&str, &str)]| {
            Vec::from_iter(options.iter().map(|(value, label)| ((*value).to_owned(), (*label).to_owned())))
        };
        let named = |prefix: &str, names: &[String]| {
            Vec::from_iter(names.iter().map(|name| (format!("{prefix}{name}"), name.clone())))
        };
        let kinds = fixed(&[("human", "a human"), ("model", "a model")]);
        let (winner, winners, in_pair) = match definition.item_shape() {
            ItemShape::Pair => (
                "Winner",
                [kinds, fixed(&[("tie", "a tie")]), named("system:", &self.systems)].concat(),
                named("", &self.systems),
            ),
            ItemShape::Single => ("Reply by", [kinds, named("system:", &self.systems)].concat(), Vec::new()),
            ItemShape::Dialogue => ("", Vec::new(), Vec::new()),
        };
        let authors = fixed(&[(Authors::Raters.as_str(), "raters"), (Authors::Judges.as_str(), "judges")]);
        let sources = if self.choices.judges.is_empty() {
            Vec::new()
        } else {
            [authors, named("judge:", &self.choices.judges)].concat()
        };
        let questions =
            definition.questions.iter().filter(|question| question.is_text() && definition.text_questions().len() > 1);
        let menus = [
            Menu { field: "winner", label: winner, options: winners },
            Menu { field: "system", label: "In the pair", options: in_pair },
            Menu { field: "where", label: "Tag", options: named("", &self.choices.tags) },
            Menu {
                field: "question",
                label: "Question",
                options: questions.map(|question| (question.id.clone(), question.prompt.clone())).collect(),
            },
            Menu { field: "source", label: "Written by", options: sources },
            Menu {
                field: "code",
                label: "Code",
                options: self.codes.iter().map(|code| (code.id.to_string(), code.name.clone())).collect(),
            },
        ];
        menus.into_iter().filter(|menu| !menu.options.is_empty()).collect()
    }

    fn pages(&self) -> i64 {
        (self.found.total + REASONS_A_PAGE - 1) / REASONS_A_PAGE
    }

    fn page_address(&self, step: i64) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.query.0.iter().filter(|(name, value)| name != "page" && !value.is_empty()));
        format!(
            "/studies/{}/reasons?{}",
            self.study.slug(),
            query.append_pair("page", &(self.found.page + step).to_string()).finish()
        )
    }

    /// The names of its codes, each with whether the coders still differ on it.
    fn codes_of(&self, reason: &Reason) -> Vec<(&str, bool)> {
        let given = self.codes.iter().filter(|code| reason.codings.share(code.id).is_some_and(|share| share > 0.0));
        given.map(|code| (code.name.as_str(), reason.codings.is_disputed(code.id))).collect()
    }
}
