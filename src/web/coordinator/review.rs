//! A writing study's replies, to read beside their dialogues, and to accept or reject.

use std::collections::{BTreeMap, HashMap};

use askama::Template;
use askama_web::WebTemplate;
use axum::extract::State;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::prose;
use crate::base::word_enum::word_enum;
use crate::db::ids::{DialogueId, RatingId};
use crate::manage::review::{self, Chosen, ForReview};
use crate::study::{Study, Turn, dialogues};
use crate::tasks::writing::replies::ReplyStanding;
use crate::web::extract::{Posted, Query, StudyCoordinator};
use crate::web::frame::{Frame, done, refused};
use crate::web::{App, Page, Routes};

const REPLIES_A_PAGE: usize = 25;
/// The turns of a dialogue that are not folded away.
const LAST_TURNS: usize = 3;

pub fn routes() -> Routes {
    Routes::default().get("/studies/{slug}/replies", show).post("/studies/{slug}/replies", decide)
}

/// Which replies the page lists.
struct ReplyFilter {
    standing: ReplyStanding,
    /// A pseudonym, or empty for all.
    writer: String,
    /// Only those with a mark or a finding.
    doubtful: bool,
    /// From 1.
    page: usize,
}

impl ReplyFilter {
    fn read(query: &Fields) -> Result<Self> {
        Ok(Self {
            standing: query.word("standing").unwrap_or(ReplyStanding::Waiting),
            writer: query.get("writer").to_owned(),
            doubtful: query.ticked("doubtful"),
            page: query.optional_number("page")?.unwrap_or(1),
        })
    }

    fn admits(&self, each: &ForReview) -> bool {
        each.reply.standing == self.standing
            && (self.writer.is_empty() || each.reply.pseudonym == self.writer)
            && (!self.doubtful || each.is_doubtful())
    }

    fn address(&self, study: &Study, page: usize) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("standing", self.standing.as_str()).append_pair("page", &page.to_string());
        query.extend_pairs((!self.writer.is_empty()).then_some(("writer", &self.writer)));
        query.extend_pairs(self.doubtful.then_some(("doubtful", "yes")));
        format!("/studies/{}/replies?{}", study.slug(), query.finish())
    }
}

#[derive(Default)]
struct WriterRow {
    replies: usize,
    marked: usize,
    waiting: usize,
    rejected: usize,
}

#[derive(Template, WebTemplate)]
#[template(path = "coordinator/review.html")]
struct ReviewPage {
    frame: Frame,
    study: Study,
    filter: ReplyFilter,
    /// Each standing, with a label that counts its replies.
    standings: Vec<(ReplyStanding, String)>,
    writers: BTreeMap<String, WriterRow>,
    /// The waiting replies with no mark or finding, and the newest reply of all.
    clear: usize,
    newest: Option<RatingId>,
    matching: usize,
    listed: Vec<ForReview>,
    turns: HashMap<DialogueId, Vec<Turn>>,
}

impl ReviewPage {
    fn pages(&self) -> usize {
        self.matching.div_ceil(REPLIES_A_PAGE).max(1)
    }

    fn address(&self, step: isize) -> String {
        self.filter.address(&self.study, self.filter.page.saturating_add_signed(step))
    }

    /// The earlier turns, and the last.
    fn turns_of(&self, each: &ForReview) -> (&[Turn], &[Turn]) {
        let turns = self.turns.get(&each.reply.dialogue_id).map_or(&[][..], Vec::as_slice);
        turns.split_at(turns.len().saturating_sub(LAST_TURNS))
    }

    /// The reason that was just sent from this form, if it was refused.
    fn reason_in(&self, form: impl ToString) -> String {
        if self.frame.was_sent("form", &form.to_string()) { self.frame.value("reason", "") } else { String::new() }
    }
}

fn writers(all: &[ForReview]) -> BTreeMap<String, WriterRow> {
    let mut writers = BTreeMap::<String, WriterRow>::new();
    for ForReview { reply, marks, .. } in all {
        let row = writers.entry(reply.pseudonym.clone()).or_default();
        row.replies += 1;
        row.marked += usize::from(!marks.is_empty());
        row.waiting += usize::from(reply.standing == ReplyStanding::Waiting);
        row.rejected += usize::from(reply.standing == ReplyStanding::Rejected);
    }
    writers
}

async fn show(State(app): State<App>, who: StudyCoordinator, frame: Frame, Query(query): Query) -> Result<ReviewPage> {
    let mut filter = ReplyFilter::read(&query)?;
    let mut all = review::list(&app.db, &who.study).await?;
    let label = |&standing: &ReplyStanding| {
        let replies = all.iter().filter(|each| each.reply.standing == standing).count();
        (standing, format!("{} ({})", standing.as_str().replace('_', " "), prose::number(replies)))
    };
    let standings = ReplyStanding::ALL.iter().map(label).collect();
    let writers = writers(&all);
    let clear = all.iter().filter(|each| Chosen::All { with_marked: false, up_to: None }.has(each)).count();
    let newest = all.iter().map(|each| each.reply.id).max();
    all.retain(|each| filter.admits(each));
    let matching = all.len();
    filter.page = filter.page.clamp(1, matching.div_ceil(REPLIES_A_PAGE).max(1));
    let listed: Vec<ForReview> =
        all.into_iter().skip((filter.page - 1) * REPLIES_A_PAGE).take(REPLIES_A_PAGE).collect();
    let turns = dialogues::turns_of(&app.db, &Vec::from_iter(listed.iter().map(|each| each.reply.dialogue_id))).await?;
    Ok(ReviewPage { frame, study: who.study, filter, standings, writers, clear, newest, matching, listed, turns })
}

word_enum!(ReviewAction { Accept = "accept", AcceptClear = "accept_clear", Reject = "reject", TakeBack = "take_back" });

async fn decide(
    State(app): State<App>,
    who: StudyCoordinator,
    frame: Frame,
    query: Query,
    Posted(form): Posted,
) -> Page {
    let filter = ReplyFilter::read(&query.0)?;
    let StudyCoordinator { actor, study } = &who;
    let decided = async {
        let ids: Vec<RatingId> = form.all("reply").filter_map(|id| id.parse().ok()).collect();
        match form.word("action")? {
            ReviewAction::AcceptClear => {
                let chosen = Chosen::All { with_marked: false, up_to: Some(form.number("newest")?) };
                review::accept(&app.db, actor, study, chosen).await
            }
            ReviewAction::Accept => review::accept(&app.db, actor, study, Chosen::These(&ids)).await,
            ReviewAction::Reject => review::set_rejected(&app.db, actor, study, &ids, Some(form.get("reason"))).await,
            ReviewAction::TakeBack => review::set_rejected(&app.db, actor, study, &ids, None).await,
        }
    };
    match decided.await {
        Ok(notice) => done(&filter.address(study, filter.page), notice),
        Err(error) => refused(show(State(app), who, frame.refusing(error, form)?, query).await?),
    }
}
