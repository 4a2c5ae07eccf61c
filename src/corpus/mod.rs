//! Dialogues, their replies, and the items made of them.

mod pairing;
pub mod removal;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::PgPool;

pub use pairing::{Candidate, Pairing, Sampler};

use crate::error::Result;
use crate::studies::Study;
use crate::word_enum::word_enum;

word_enum!(Speaker { Seeker = "seeker", Supporter = "supporter" });

word_enum!(
    /// Only `Study` items have slots and enter the report.
    ItemRole {
        Study = "study",
        Practice = "practice",
        Qualification = "qualification",
        Gold = "gold",
        Attention = "attention",
    }
);

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub role: Speaker,
    pub text: String,
}

/// A line of a dialogue's checklist. It has a capability and a weight, or else is a veto.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub veto: bool,
}

/// An item by the names that its files use.
#[derive(Serialize, utoipa::ToSchema)]
pub struct NamedItem {
    pub item: String,
    pub dialogue: String,
    pub a: String,
    pub b: Option<String>,
    pub system_a: String,
    pub system_b: Option<String>,
    pub role: ItemRole,
    pub judges_only: bool,
    pub retired: bool,
}

impl NamedItem {
    pub const COLUMNS: &[&str] =
        &["item", "dialogue", "a", "b", "system_a", "system_b", "role", "judges_only", "retired"];
}

pub async fn items(db: &PgPool, study: &Study) -> Result<Vec<NamedItem>> {
    let items = sqlx::query_as!(
        NamedItem,
        r#"select i.name as item, d.name as dialogue, a.name as a, b.name as "b?", a.system as system_a,
                  b.system as "system_b?", i.role as "role: ItemRole", i.judges_only,
                  i.retired_at is not null as "retired!"
           from item i join dialogue d on d.id = i.dialogue_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 order by i.id"#,
        study.id
    );
    Ok(items.fetch_all(db).await?)
}
