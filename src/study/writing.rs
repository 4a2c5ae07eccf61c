//! A writing study's own settings, and its tie to the rating study that it collects replies for.

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::definition::within;
use super::{Definition, Study, SystemKind, check_name, systems};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::ids::StudyId;

pub const STARTING_INSTRUCTIONS: &str = include_str!("writer_instructions.md");

/// The keys of a study file that mean nothing in a writing study.
pub(super) const RATING_KEYS: &[&str] = &[
    "ratings_per_item",
    "pairing",
    "overlap_share",
    "human_sample",
    "human_dialogues",
    "hide_scores",
    "ensemble",
    "alt_test_epsilon",
    "once_per_dialogue",
    "gold_rate",
    "attention_rate",
    "qualification_pass_mark",
    "markdown",
    "systems",
    "judges",
    "questions",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Writing {
    /// The slug of the rating study, whose dialogues these are.
    #[serde(rename = "for")]
    pub rating_study: String,
    /// The system under which accepted replies enter it.
    #[serde(default = "human")]
    pub system: String,
    #[serde(default = "three")]
    pub replies_per_dialogue: u16,
    pub min_words: Option<u16>,
    pub max_words: Option<u16>,
    /// The page refuses text that was copied from outside its box.
    #[serde(default)]
    pub block_paste: bool,
}

fn human() -> String {
    "human".into()
}

fn three() -> u16 {
    3
}

/// What a writer is held to. It is all that their page knows of these settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WritingRules {
    pub min_words: u16,
    pub max_words: Option<u16>,
    pub block_paste: bool,
}

impl Writing {
    pub fn usual(rating_study: &str) -> Self {
        Self {
            rating_study: rating_study.to_owned(),
            system: human(),
            replies_per_dialogue: three(),
            min_words: None,
            max_words: None,
            block_paste: false,
        }
    }

    pub fn rules(&self) -> WritingRules {
        WritingRules {
            min_words: self.min_words.unwrap_or(1),
            max_words: self.max_words,
            block_paste: self.block_paste,
        }
    }

    pub(super) fn validate(&self, definition: &Definition) -> Result<()> {
        check_name(&self.system).map_err(|why| Error::Invalid(format!("`writing.system`: {why}")))?;
        within("writing.replies_per_dialogue", self.replies_per_dialogue, 1..=50)?;
        within("writing.min_words", self.rules().min_words, 1..=1000)?;
        within("writing.max_words", self.max_words.unwrap_or(1000), self.rules().min_words..=1000)?;
        let given = serde_json::json!(definition);
        let unset = serde_json::json!(Definition::default());
        match RATING_KEYS.iter().find(|key| given[key] != unset[key]) {
            Some(&"questions") => {
                invalid!("A writing study has no questions. Remove its `preset` and `[[questions]]`.")
            }
            Some(&"ratings_per_item") => {
                invalid!("`ratings_per_item` is for a rating study. Give `replies_per_dialogue` under `[writing]`.")
            }
            Some(key) => invalid!("`{key}` is for a rating study. Set it in {}.", quoted(&self.rating_study)),
            None => Ok(()),
        }
    }

    /// Refuses a system under which the rating study has a model's replies.
    pub async fn check_system(&self, conn: &mut PgConnection, rating: &Study) -> Result<()> {
        let is_a_model = rating.definition.system_kind(&self.system) == SystemKind::Model;
        if is_a_model && systems::names(conn, rating.id).await?.contains(&self.system) {
            invalid!(
                "{} is a model in {}, so people's replies cannot go under it. Choose another `writing.system`.",
                quoted(&self.system),
                quoted(rating.slug())
            );
        }
        Ok(())
    }
}

impl Study {
    /// Its settings as a writing study, or a refusal if it is none.
    pub fn writing(&self) -> Result<&Writing> {
        self.definition.writing.as_ref().ok_or_else(|| {
            Error::Invalid(format!(
                "{} is a rating study. Its Overview leads to its writing study.",
                quoted(self.slug())
            ))
        })
    }

    /// Refuses what only a rating study has: material of its own, models and a report.
    pub fn check_rates(&self) -> Result<()> {
        if let Some(writing) = &self.definition.writing {
            invalid!(
                "{} is a writing study. Its dialogues, models and report are those of {}, so go there.",
                quoted(self.slug()),
                quoted(&writing.rating_study)
            );
        }
        Ok(())
    }
}

/// The writing studies of a rating study, oldest first.
pub async fn studies_for(db: impl PgExecutor<'_>, rating: StudyId) -> Result<Vec<Study>> {
    let found = sqlx::query_scalar!(
        r#"select to_json(s) as "study!: Json<Study>" from study_state s
           where id in (select id from study where writes_for = $1) order by id"#,
        rating.0
    );
    Ok(found.fetch_all(db).await?.into_iter().map(|study| study.0).collect())
}
