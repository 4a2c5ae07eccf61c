//! A study's frozen plan: what it set out to compare, said before the answers were known.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::{Definition, Study, changes};
use crate::base::error::{Error, Result};
use crate::base::prose::{count, number, some_of};

/// The settings that bear on no figure.
const INCIDENTAL: &[&str] =
    &["title", "shareable", "retention_days", "support", "consent", "break_minutes", "active_seconds_per_item"];

/// What the coordinator commits to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Intent {
    /// The id of the main question.
    pub question: String,
    pub candidate: String,
    pub baseline: String,
    /// How far behind the candidate may be, in the win rate or the mean.
    pub margin: f64,
    /// The counted ratings at which the study stops.
    pub ratings: u32,
    /// The rules by which raters will be excluded.
    pub exclusion: String,
}

/// A study at one moment, as far as a reader would want to know of later changes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub definition: Definition,
    /// Those in live study items, as are the dialogues.
    pub systems: Vec<String>,
    pub dialogues: i64,
    pub items_for_people: i64,
    pub retired_items: i64,
    pub excluded_raters: i64,
    /// Hashes of which items and which raters those are.
    retired_key: Option<String>,
    excluded_key: Option<String>,
    pub ratings: i64,
    pub verdicts: i64,
}

#[derive(Clone, Serialize, utoipa::ToSchema)]
pub struct FrozenPlan {
    pub frozen_at: DateTime<Utc>,
    /// That of `text`.
    pub sha256: String,
    #[serde(flatten)]
    pub intent: Intent,
    /// For a registry, in Markdown.
    pub text: String,
    #[serde(skip)]
    pub outline: Outline,
}

pub async fn find(db: impl PgExecutor<'_>, study: &Study) -> Result<Option<FrozenPlan>> {
    let found = sqlx::query!(
        r#"select frozen_at, intent as "intent: Json<Intent>", design as "design: Json<Outline>", text
           from frozen_plan where study_id = $1"#,
        study.id.0
    );
    Ok(found.fetch_optional(db).await?.map(|row| FrozenPlan::new(row.frozen_at, row.intent.0, row.design.0, row.text)))
}

pub async fn get(db: impl PgExecutor<'_>, study: &Study) -> Result<FrozenPlan> {
    let lack = || Error::NotFound("The study has no frozen plan. Freeze one on its Plan page.".into());
    find(db, study).await?.ok_or_else(lack)
}

impl FrozenPlan {
    pub fn new(frozen_at: DateTime<Utc>, intent: Intent, outline: Outline, text: String) -> Self {
        Self { frozen_at, sha256: hex::encode(Sha256::digest(&text)), intent, text, outline }
    }

    pub async fn insert(&self, conn: &mut PgConnection, study: &Study) -> Result<()> {
        sqlx::query!(
            "insert into frozen_plan (study_id, frozen_at, intent, design, text) values ($1, $2, $3, $4, $5)",
            study.id.0,
            self.frozen_at,
            Json(&self.intent) as _,
            Json(&self.outline) as _,
            self.text
        )
        .execute(conn)
        .await?;
        Ok(())
    }

    /// A sentence for each way in which the study is no longer as it was.
    pub fn changes(&self, now: &Outline) -> Vec<String> {
        let then = &self.outline;
        let settings = changes::between(&then.definition, &now.definition);
        let settings = settings.iter().filter(|change| !INCIDENTAL.contains(&change.key.as_str()));
        let mut changes: Vec<String> = settings.map(|change| format!("The setting {}.", change.line())).collect();
        for before in &then.definition.questions {
            let Some(after) = now.definition.questions.iter().find(|own| own.id == before.id) else { continue };
            let id = &before.id;
            changes.extend(
                (after.prompt != before.prompt)
                    .then(|| format!("The question {id} was “{}”, and is “{}”.", before.prompt, after.prompt)),
            );
            let standing = if after.critical { "now" } else { "no longer" };
            changes.extend(
                (after.critical != before.critical).then(|| format!("The question {id} is {standing} critical.")),
            );
        }
        if then.retired_items == now.retired_items && then.retired_key != now.retired_key {
            changes.push("Other items are retired.".into());
        }
        if then.excluded_raters == now.excluded_raters && then.excluded_key != now.excluded_key {
            changes.push("Other raters are excluded.".into());
        }
        for (these, others, verb) in [(now, then, "added"), (then, now, "taken out")] {
            let systems = Vec::from_iter(these.systems.iter().filter(|name| !others.systems.contains(name)).cloned());
            changes.extend((!systems.is_empty()).then(|| format!("Systems {verb}: {}.", some_of(&systems))));
        }
        let counts = [
            ("Dialogues", then.dialogues, now.dialogues),
            ("Items for people", then.items_for_people, now.items_for_people),
            ("Retired items", then.retired_items, now.retired_items),
            ("Excluded raters", then.excluded_raters, now.excluded_raters),
        ];
        let moved = counts.into_iter().filter(|(_, then, now)| then != now);
        changes.extend(moved.map(|(what, then, now)| format!("{what}: {} → {}.", number(then), number(now))));
        changes
    }

    /// How much was known when it was frozen, as the end of a sentence.
    pub fn timing(&self) -> String {
        self.outline.timing()
    }
}

impl Outline {
    pub async fn of(conn: &mut PgConnection, study: &Study) -> Result<Self> {
        let row = sqlx::query!(
            r#"with items as (select * from item where study_id = $1 and role = 'study'),
                    live as (select * from items where retired_at is null)
               select array(select distinct system from reply
                            where id in (select reply_a from live union select reply_b from live) order by 1) as "systems!",
                      (select count(distinct dialogue_id) from live) as "dialogues!",
                      (select count(*) from live where not judges_only) as "for_people!",
                      (select count(*) from items where retired_at is not null) as "retired!",
                      (select count(*) from participant where study_id = $1 and exclusion is not null) as "excluded!",
                      (select md5(string_agg(name, ' ' order by name collate "C")) from items where retired_at is not null) as retired_key,
                      (select md5(string_agg(pseudonym, ' ' order by pseudonym collate "C")) from participant
                       where study_id = $1 and exclusion is not null) as excluded_key,
                      (select count(*) from counted_rating where study_id = $1) as "ratings!",
                      (select count(*) from verdict where study_id = $1) as "verdicts!""#,
            study.id.0
        );
        let row = row.fetch_one(conn).await?;
        Ok(Self {
            definition: study.definition.clone(),
            systems: row.systems,
            dialogues: row.dialogues,
            items_for_people: row.for_people,
            retired_items: row.retired,
            excluded_raters: row.excluded,
            retired_key: row.retired_key,
            excluded_key: row.excluded_key,
            ratings: row.ratings,
            verdicts: row.verdicts,
        })
    }

    pub fn timing(&self) -> String {
        match (self.ratings, self.verdicts) {
            (0, 0) => "with no counted rating or verdict in".to_owned(),
            (ratings, verdicts) => format!("with {} and {} in", count(ratings, "rating"), count(verdicts, "verdict")),
        }
    }
}
