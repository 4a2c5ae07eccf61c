//! Items: the replies of a dialogue that are rated together.

use serde::Serialize;
use sqlx::PgPool;

use super::Study;
use crate::base::error::Result;
use crate::base::word_enum::word_enum;

/// What one item of a study holds besides its dialogue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ItemShape {
    /// Two replies, called `a` and `b`.
    Pair,
    /// One reply.
    Single,
}

impl ItemShape {
    pub fn reply_count(self) -> usize {
        match self {
            Self::Pair => 2,
            Self::Single => 1,
        }
    }

    /// Whether the replies can be shown in more than one order.
    pub fn has_order(self) -> bool {
        self.reply_count() > 1
    }
}

word_enum!(
    /// What an item is for. Only `Study` items have slots and enter the report.
    ItemRole {
        Study = "study",
        Practice = "practice",
        Qualification = "qualification",
        Gold = "gold",
        Attention = "attention",
    }
);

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

pub async fn named(db: &PgPool, study: &Study) -> Result<Vec<NamedItem>> {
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
