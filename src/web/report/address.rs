//! A report's selection as it is written in an address.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::report::items::ItemFocus;
use crate::report::{AnswerSource, Compare, Links, Selection, SelectionChoices};
use crate::study::Study;
use crate::web::App;
use crate::web::extract::{Query, Rejection, StudyCoordinator};

const BY_GROUP: &str = "groups";
const BY_TAG: &str = "tag:";

/// The study and the part of it that someone on its team asked for.
#[derive(Clone)]
pub struct Address {
    pub study: Study,
    pub selection: Selection,
    pub query: Fields,
}

/// An option of the `compare` field.
pub struct CompareOption {
    pub value: String,
    pub label: String,
}

impl FromRequestParts<App> for Address {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Rejection> {
        let StudyCoordinator { study, .. } = StudyCoordinator::from_request_parts(parts, app).await?;
        let Ok(Query(query)) = Query::from_request_parts(parts, app).await;
        let compare = match query.get("compare") {
            BY_GROUP => Some(Compare::RaterGroups),
            other => other.strip_prefix(BY_TAG).map(|tag| Compare::Tag(tag.to_owned())),
        };
        let given = |name| query.ticked(name).then(|| query.get(name).to_owned());
        let source = given("source").map(|name| AnswerSource::named(&name));
        let mut selection =
            Selection { group: given("group"), compare, question: given("question"), source, ..Selection::default() };
        query
            .all("where")
            .filter(|condition| !condition.is_empty())
            .try_for_each(|condition| selection.narrow(condition))?;
        Ok(Self { study, selection, query })
    }
}

impl Address {
    pub fn focus(&self) -> Result<ItemFocus> {
        let text = |name| self.query.get(name).to_owned();
        let order = if self.query.ticked("order") { self.query.word("order")? } else { ItemFocus::default().order };
        Ok(ItemFocus {
            question: text("question"),
            order,
            judge: text("judge"),
            system: text("system"),
            item: text("item"),
            page: self.query.optional_number("page")?.unwrap_or(1),
            ..ItemFocus::default()
        })
    }

    /// The fields that carry the selection to another page.
    pub fn kept(&self) -> impl Iterator<Item = (&str, &str)> {
        let kept =
            self.query.0.iter().filter(|(name, value)| {
                ["where", "group", "compare", "source"].contains(&&**name) && !value.is_empty()
            });
        kept.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn base(&self) -> String {
        format!("/studies/{}/report", self.study.slug())
    }

    /// Another of the report's pages, with the same selection but for these fields.
    fn to(&self, page: &str, fields: &[(&str, &str)]) -> String {
        let fields = || fields.iter().copied().filter(|(_, value)| !value.is_empty());
        // A condition takes the place of those on the same tag alone.
        let subject = |(name, value): (&str, &str)| match name {
            "where" => value.rsplit_once('=').map_or(value, |(tag, _)| tag).to_owned() + "=",
            _ => name.to_owned(),
        };
        let fields = self.kept().filter(|kept| fields().all(|field| subject(field) != subject(*kept))).chain(fields());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        format!("{}{page}{}{query}", self.base(), if query.is_empty() { "" } else { "?" })
    }

    /// Another of the report's pages, with the same selection and the same question first.
    pub fn with_same_question(&self, page: &str) -> String {
        self.to(page, &[("question", self.query.get("question"))])
    }

    /// One of the pages for a paper, with the same selection.
    pub fn for_paper(&self, ending: &str) -> String {
        self.with_same_question(ending).replacen(&self.base(), &format!("/studies/{}/paper", self.study.slug()), 1)
    }

    /// Each way to compare.
    pub fn comparisons(choices: &SelectionChoices) -> Vec<CompareOption> {
        let by_tag = |tag: &String| CompareOption { value: format!("{BY_TAG}{tag}"), label: tag.clone() };
        let mut options: Vec<_> = choices.tags.keys().map(by_tag).collect();
        if !choices.groups.is_empty() {
            options.push(CompareOption { value: BY_GROUP.into(), label: "group of raters".into() });
        }
        options
    }
}

impl Links for Address {
    fn items(&self, focus: &ItemFocus) -> String {
        let ItemFocus { question, order, judge, system, item, source, slice, page } = focus;
        let (narrowed_by, to_slice) = match slice {
            Some((Compare::Tag(tag), value)) => ("where", format!("{tag}={value}")),
            Some((Compare::RaterGroups, group)) => ("group", group.clone()),
            None => ("", String::new()),
        };
        let page = if *page > 1 { page.to_string() } else { String::new() };
        let fields = [
            ("question", question.as_str()),
            ("order", order.as_str()),
            ("judge", judge),
            ("system", system),
            ("item", item),
            ("source", source),
            (narrowed_by, &to_slice),
            ("page", &page),
        ];
        self.to("/items", &fields)
    }

    fn chart(&self, id: &str) -> String {
        self.to("/chart.svg", &[("question", self.query.get("question")), ("chart", id)])
    }

    fn section(&self, id: &str) -> String {
        self.to("", &[("question", self.query.get("question")), ("section", id)])
    }
}
