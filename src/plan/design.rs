//! A study's design in numbers: its own, or those that someone wants to try.

use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::MOST_DIALOGUES;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::stats;
use crate::study::effort::{CHARACTERS_A_WORD, rating_seconds};
use crate::study::{Definition, Pairing, Study, within};

/// What is supposed of a study that has no items yet.
const USUAL_DIALOGUES: u32 = 100;
const USUAL_WORDS: f64 = 250.0;
/// The same, of a further message of the seeker and its answer.
const USUAL_WORDS_AN_EXCHANGE: f64 = 80.0;
/// By how many dialogues a draw may miss its share.
const ROUNDING: f64 = 3.0;

/// Each number that is left out is the study's own.
#[derive(Clone, Default, Deserialize, clap::Args, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// The question to plan for. By default the first that scores systems
    #[arg(long, value_name = "ID")]
    pub question: Option<String>,
    /// How many systems are compared
    #[arg(long, value_name = "N")]
    pub systems: Option<u32>,
    /// How many dialogues there are in all
    #[arg(long, value_name = "N")]
    pub dialogues: Option<u32>,
    /// The share of the dialogues that people rate
    #[arg(long, value_name = "SHARE")]
    pub human_dialogues: Option<f64>,
    /// The items that people rate in each of those. 0 is all
    #[arg(long, value_name = "N")]
    pub human_sample: Option<u32>,
    /// The ratings of an item, from different people
    #[arg(long, value_name = "N")]
    pub ratings_per_item: Option<u16>,
    /// The share of items that get that many ratings. The rest get one
    #[arg(long, value_name = "SHARE")]
    pub overlap_share: Option<f64>,
    /// How many judges answer on every item
    #[arg(long, value_name = "N")]
    pub judges: Option<u32>,
    /// What a rater is paid for an hour
    #[arg(long, value_name = "AMOUNT")]
    pub hourly_pay: Option<f64>,
    /// Say what it takes to find this difference, in Elo or in the mean
    #[arg(long, value_name = "DIFFERENCE")]
    pub detect: Option<f64>,
}

impl PlanRequest {
    pub const NAMES: [&str; 10] = [
        "question",
        "systems",
        "dialogues",
        "human_dialogues",
        "human_sample",
        "ratings_per_item",
        "overlap_share",
        "judges",
        "hourly_pay",
        "detect",
    ];

    /// A `human_sample` that is sent empty is all items.
    pub fn from_fields(sent: &Fields) -> Result<Self> {
        Ok(Self {
            question: sent.filled("question"),
            systems: sent.optional_number("systems")?,
            dialogues: sent.optional_number("dialogues")?,
            human_dialogues: sent.optional_number("human_dialogues")?,
            human_sample: sent.optional_number("human_sample")?.or(sent.all("human_sample").next().map(|_| 0)),
            ratings_per_item: sent.optional_number("ratings_per_item")?,
            overlap_share: sent.optional_number("overlap_share")?,
            judges: sent.optional_number("judges")?,
            hourly_pay: sent.optional_number("hourly_pay")?,
            detect: sent.optional_number("detect")?,
        })
    }
}

/// The study's live items, in sums.
pub(super) struct Material {
    systems: i64,
    dialogues: i64,
    rated_dialogues: i64,
    items: i64,
    items_for_people: i64,
    rated_once: i64,
    judges: i64,
    /// The means over the people's items.
    chars: Option<f64>,
    criteria: Option<f64>,
    /// The mean over the dialogues, of the exchanges that a script or a persona adds to a reply.
    later_exchanges: Option<f64>,
    pub has_gold: bool,
    pub has_attention: bool,
}

impl Material {
    pub async fn of(db: &PgPool, study: &Study) -> Result<Self> {
        let material = sqlx::query_as!(
            Self,
            r#"with dialogues as (
                 select id, jsonb_array_length(checklist) as criteria,
                        case when persona is null then jsonb_array_length(script) else $2 - 1 end as exchanges,
                        (select sum(length(turn ->> 'text')) from jsonb_array_elements(turns) turn) as chars
                 from dialogue where study_id = $1 and not retired offset 0),
               live as (select * from item where study_id = $1 and retired_at is null),
               items as (
                 select i.dialogue_id, not i.judges_only as rated, i.rated_once, d.criteria, a.system as a, b.system as b,
                        d.chars + coalesce(a.chars, 0) + coalesce(b.chars, 0) as chars
                 from live i join dialogues d on d.id = i.dialogue_id
                 left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b where i.role = 'study')
               select (select count(a) from (select a from items union select b from items) named) as "systems!",
                      coalesce(nullif(count(distinct dialogue_id), 0), (select count(*) from dialogues)) as "dialogues!",
                      count(distinct dialogue_id) filter (where rated) as "rated_dialogues!",
                      count(*) as "items!", count(*) filter (where rated) as "items_for_people!",
                      count(*) filter (where rated and rated_once) as "rated_once!",
                      (select count(distinct judge) from verdict where study_id = $1) as "judges!",
                      (avg(chars) filter (where rated))::float8 as chars, (avg(criteria) filter (where rated))::float8 as criteria,
                      (select avg(exchanges) from dialogues)::float8 as later_exchanges,
                      exists (select from live where role = 'gold') as "has_gold!",
                      exists (select from live where role = 'attention') as "has_attention!"
               from items"#,
            study.id.0,
            i32::from(crate::models::USUAL_TURNS)
        );
        Ok(material.fetch_one(db).await?)
    }

    pub fn seconds_a_rating(&self, definition: &Definition) -> f64 {
        let exchanges = self.later_exchanges.unwrap_or(0.0) * definition.item_shape().reply_count() as f64;
        let words =
            self.chars.map_or(USUAL_WORDS + exchanges * USUAL_WORDS_AN_EXCHANGE, |chars| chars / CHARACTERS_A_WORD);
        rating_seconds(words, definition.rater_questions().count() as f64 + self.criteria.unwrap_or(0.0))
    }
}

/// The settings that say how a study's ratings are spent.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Spending {
    pub human_dialogues: f64,
    /// `None` is every item.
    pub human_sample: Option<u32>,
    pub ratings_per_item: u16,
    pub overlap_share: f64,
}

impl Spending {
    pub fn of(definition: &Definition) -> Self {
        Self {
            human_dialogues: definition.human_dialogues.unwrap_or(1.0),
            human_sample: definition.human_sample,
            ratings_per_item: definition.ratings_per_item,
            overlap_share: definition.overlap_share.unwrap_or(1.0),
        }
    }

    pub fn changed_by(self, request: &PlanRequest) -> Self {
        Self {
            human_dialogues: request.human_dialogues.unwrap_or(self.human_dialogues),
            human_sample: request.human_sample.or(self.human_sample).filter(|items| *items > 0),
            ratings_per_item: request.ratings_per_item.unwrap_or(self.ratings_per_item),
            overlap_share: request.overlap_share.unwrap_or(self.overlap_share),
        }
    }

    pub fn write_to(self, definition: &mut Definition) {
        let unless_all = |share: f64| Some(share).filter(|share| *share != 1.0);
        definition.ratings_per_item = self.ratings_per_item;
        definition.overlap_share = unless_all(self.overlap_share);
        definition.human_dialogues = unless_all(self.human_dialogues);
        definition.human_sample = self.human_sample;
    }
}

/// What the study's settings have come to in its items. Files, late systems and retirements can make the two differ.
#[derive(Clone, Copy)]
struct AsDrawn {
    dialogues: f64,
    items_each: f64,
    /// The setting, and the share that it gave.
    overlap: [f64; 2],
}

#[derive(Clone, Serialize, utoipa::ToSchema)]
pub struct StudyDesign {
    pub systems: u32,
    pub dialogues: u32,
    pub items_a_dialogue: f64,
    #[serde(flatten)]
    pub spending: Spending,
    /// Unless another sample is being tried.
    #[serde(skip)]
    as_drawn: Option<AsDrawn>,
    pub judges: u32,
    /// The orders in which a judge sees an item.
    #[serde(skip)]
    pub(super) orders: u32,
    /// Its systems are set against one, and so do not meet equally often.
    #[serde(skip)]
    pub(super) is_uneven: bool,
}

impl StudyDesign {
    pub(super) fn new(study: &Study, material: &Material, request: &PlanRequest) -> Result<Self> {
        let definition = &study.definition;
        let shape = definition.item_shape();
        let known = |stored: i64, named: usize| if stored > 0 { stored as u32 } else { named as u32 };
        let fewest_systems = shape.reply_count().max(1) as u32;
        let own_systems = known(material.systems, definition.systems.len().max(2)).max(fewest_systems);
        let systems = request.systems.unwrap_or(own_systems);
        within("systems", systems, fewest_systems..=10_000.max(own_systems))?;
        let pairs = f64::from(systems) * f64::from(systems - 1) / 2.0;
        let items_a_dialogue = match definition.pairing() {
            _ if material.items > 0 && systems == own_systems => material.items as f64 / material.dialogues as f64,
            Pairing::All => pairs,
            Pairing::Against(_) => f64::from(systems - 1),
            Pairing::Sample(most) => pairs.min(most as f64),
            Pairing::Single => systems.into(),
            Pairing::Dialogue => 1.0,
        };
        let own = Spending::of(definition);
        let spending = own.changed_by(request);
        let is_own_sample = (systems, spending.human_dialogues, spending.human_sample)
            == (own_systems, own.human_dialogues, own.human_sample);
        let as_drawn = (is_own_sample && material.items_for_people > 0).then(|| AsDrawn {
            dialogues: material.rated_dialogues as f64 / material.dialogues as f64,
            items_each: material.items_for_people as f64 / material.rated_dialogues as f64,
            overlap: [own.overlap_share, 1.0 - material.rated_once as f64 / material.items_for_people as f64],
        });
        let design = Self {
            systems,
            dialogues: request.dialogues.unwrap_or(known(material.dialogues, USUAL_DIALOGUES as usize)),
            items_a_dialogue,
            spending,
            as_drawn,
            judges: request.judges.unwrap_or(known(material.judges, definition.judges.len())),
            orders: if shape.has_order() { 2 } else { 1 },
            is_uneven: matches!(definition.pairing(), Pairing::Against(_)) && systems > 2,
        };
        within("dialogues", design.dialogues, 1..=MOST_DIALOGUES)?;
        within("judges", design.judges, 0..=1000)?;
        let mut tried = definition.clone();
        spending.write_to(&mut tried);
        tried.validate()?;
        Ok(design)
    }

    pub(super) fn resized(&self, dialogues: u32, overlap_share: f64) -> Self {
        Self { dialogues, spending: Spending { overlap_share, ..self.spending }, ..self.clone() }
    }

    /// The items of a dialogue that the settings give to people.
    pub(super) fn items_each(&self) -> f64 {
        self.spending.human_sample.map_or(self.items_a_dialogue, |items| self.items_a_dialogue.min(items.into()))
    }

    /// Whether the study's items are clearly not what its settings would draw.
    pub(super) fn departs_from_settings(&self) -> bool {
        self.as_drawn.is_some_and(|drawn| {
            (drawn.dialogues - self.spending.human_dialogues).abs() * f64::from(self.dialogues) > ROUNDING
                || (drawn.items_each / self.items_each() - 1.0).abs() > 0.05
        })
    }

    pub(super) fn for_stats(&self) -> stats::Design {
        let Spending { human_dialogues, overlap_share, ratings_per_item, .. } = self.spending;
        let share = self.as_drawn.map_or(human_dialogues, |drawn| drawn.dialogues);
        let overlap = self
            .as_drawn
            .filter(|drawn| drawn.overlap[0] == overlap_share)
            .map_or(overlap_share, |drawn| drawn.overlap[1]);
        stats::Design {
            systems: self.systems.into(),
            dialogues: (f64::from(self.dialogues) * share).round().max(1.0),
            judged_dialogues: self.dialogues.into(),
            human_sample: self.as_drawn.map_or(self.items_each(), |drawn| drawn.items_each),
            items_a_dialogue: self.items_a_dialogue,
            ratings_per_item: vec![(1.0, 1.0 - overlap), (ratings_per_item.into(), overlap)],
        }
    }

    pub(super) fn ratings(&self) -> u64 {
        let design = self.for_stats();
        let items = (design.dialogues * design.human_sample).round();
        let (k, overlap) = design.ratings_per_item[1];
        (items + (items * overlap).round() * (k - 1.0)) as u64
    }

    pub(super) fn judge_calls(&self) -> u64 {
        ((f64::from(self.dialogues) * self.items_a_dialogue).round() * f64::from(self.judges * self.orders)) as u64
    }
}
