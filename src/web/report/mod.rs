//! The report's page, its downloads, and the items behind its figures.

mod address;
pub mod compare;
pub mod paper;

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use super::frame::{Frame, attachment};
use super::{App, Page, Routes};
use crate::base::error::{Error, Result};
use crate::base::prose;
use crate::report::items::{self, GivenAnswer, ITEMS_PER_PAGE, ItemFocus, ItemList, Order, ShownItem};
use crate::report::{self, AnswerSource, Links, SelectionChoices};
use crate::study::{ItemShape, Speaker, Study};
use address::Address;

pub fn routes() -> Routes {
    Routes::default()
        .get("/studies/{slug}/report", page)
        .get("/studies/{slug}/report/report.html", saved_file)
        .get("/studies/{slug}/report/report.json", json)
        .get("/studies/{slug}/report/chart.svg", chart)
        .get("/studies/{slug}/report/items", items_page)
        .get("/studies/{slug}/report/compare", compare::page)
        .get("/studies/{slug}/paper", paper::page)
        .get("/studies/{slug}/paper/files.zip", paper::download)
}

#[derive(Template, WebTemplate)]
#[template(path = "report/page.html")]
struct ReportPage {
    frame: Frame,
    study: Study,
    address: Address,
    choices: SelectionChoices,
    lead: String,
    body: String,
}

async fn page(State(app): State<App>, address: Address, frame: Frame) -> Result<ReportPage> {
    let study = address.study.clone();
    report::write(&app.db, &study, address.selection.clone(), move |report| {
        let body = report.document().to_page_body(address.query.get("section"), &address)?;
        let study = address.study.clone();
        Ok(ReportPage {
            frame,
            study,
            address,
            choices: report.choices.clone(),
            lead: report.lead_question().to_owned(),
            body,
        })
    })
    .await
}

async fn saved_file(State(app): State<App>, address: Address) -> Page {
    let file = report::write(&app.db, &address.study, address.selection, |report| report.to_html());
    Ok(attachment(&format!("{}-report.html", address.study.slug()), "text/html; charset=utf-8", file.await?))
}

async fn json(State(app): State<App>, Address { study, selection, .. }: Address) -> Page {
    let file = report::write(&app.db, &study, selection, |report| {
        serde_json::to_string_pretty(&report).map_err(Error::internal)
    });
    Ok(attachment(&format!("{}-report.json", study.slug()), "application/json", file.await?))
}

/// A chart as a file of its own.
struct ChartFile {
    id: String,
    svg: String,
}

async fn chart(State(app): State<App>, Address { study, selection, query }: Address) -> Page {
    let drawn = report::write(&app.db, &study, selection, move |report| {
        let Some(chart) = report.document().into_chart(query.get("chart")) else {
            return Err(Error::Invalid(
                "The report has no such chart now. Open the report, and download it from there.".into(),
            ));
        };
        Ok(ChartFile { id: chart.id.clone(), svg: chart.render().map_err(Error::internal)? })
    });
    let ChartFile { id, svg } = drawn.await?;
    Ok(attachment(&format!("{}-{id}.svg", study.slug()), "image/svg+xml", svg))
}

#[derive(Template, WebTemplate)]
#[template(path = "report/items.html")]
struct ItemsPage {
    frame: Frame,
    study: Study,
    address: Address,
    items: ItemList,
}

impl ItemsPage {
    /// The address of the page this many on, if there is one.
    fn page_address(&self, by: isize) -> Option<String> {
        let page = self.items.focus.page.checked_add_signed(by)?;
        let focus = ItemFocus { page, ..self.items.focus.clone() };
        (1..=self.items.total.div_ceil(ITEMS_PER_PAGE)).contains(&page).then(|| self.address.items(&focus))
    }

    fn whole_item_address(&self, item: &ShownItem) -> String {
        self.address.items(&ItemFocus { item: item.name.clone(), page: 1, ..self.items.focus.clone() })
    }

    fn orders(&self) -> Vec<(Order, &'static str)> {
        let ranks = self.items.question.kind.name().ranks();
        let orders = [
            Some((Order::Disputed, "Most disputed first")),
            (!self.items.judges.is_empty()).then_some((Order::Judge, "Judge against raters")),
            (ranks && self.study.definition.item_shape() == ItemShape::Single)
                .then_some((Order::Lowest, "Lowest score first")),
            (ranks && self.items.has_both_kinds).then_some((Order::HumansAhead, "Humans furthest ahead")),
            (ranks && self.items.has_both_kinds).then_some((Order::ModelsAhead, "Models furthest ahead")),
        ];
        orders.into_iter().flatten().collect()
    }

    fn answer_in_words(response: &GivenAnswer, item: &ShownItem) -> String {
        let Some(answer) = &response.answer else { return "–".into() };
        let Some(side) = answer.preferred() else { return answer.cell().replace(';', ", ") };
        let system = item.replies.get(side.index()).map_or("", |reply| &reply.system);
        let strength = answer.strength().map(|level| format!(", strength {level}"));
        format!("{side}: {system}{}", strength.unwrap_or_default())
    }
}

async fn items_page(State(app): State<App>, address: Address, frame: Frame) -> Result<ItemsPage> {
    let items = items::list(&app.db, &address.study, &address.selection, address.focus()?).await?;
    Ok(ItemsPage { frame, study: address.study.clone(), address, items })
}
