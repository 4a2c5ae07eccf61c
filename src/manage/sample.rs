//! Drawing further items for people: for a system that came late, or after `human_sample` was raised.

use std::collections::HashMap;

use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use crate::base::error::{Result, invalid};
use crate::base::prose::{count, number};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ItemId;
use crate::queue::slots;
use crate::study::effort::{self, CHARACTERS_A_WORD, rating_seconds};
use crate::study::sampling::{self, Draw, Drawable};
use crate::study::{self, Study, items};

/// What a draw adds to the people's work.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Drawn {
    pub dry_run: bool,
    pub items: usize,
    pub ratings: usize,
    pub rater_hours: f64,
}

impl Drawn {
    pub fn sentence(&self) -> String {
        if self.items == 0 {
            return "There is nothing to draw: people rate every system about as often as the others.".into();
        }
        let verb = if self.dry_run { "Would draw" } else { "Drew" };
        format!("{verb} {} for people: {}.", count(self.items, "more item"), self.cost())
    }

    pub fn cost(&self) -> String {
        format!("{}, about {}", count(self.ratings, "rating"), effort::in_words(self.rater_hours))
    }
}

/// The study's live items, ready to be drawn from.
struct Candidates {
    ids: Vec<ItemId>,
    draw: Draw,
}

/// What [`draw`] would do.
pub async fn preview(db: &PgPool, study: &Study) -> Result<Drawn> {
    let conn = &mut *db.acquire().await?;
    let items = choose(conn, study).await?;
    cost(conn, study, &items, true).await
}

/// Fills each dialogue to `human_sample`, and then draws for each system that is short. `expected` is the number of
/// items that the user was told of.
pub async fn draw(db: &PgPool, actor: &Actor, study: &Study, expected: Option<usize>) -> Result<Drawn> {
    let (mut tx, study) = study::begin(db, study).await?;
    let items = choose(&mut tx, &study).await?;
    if !items.is_empty() && expected.is_some_and(|expected| expected != items.len()) {
        invalid!(
            "The study has changed since you opened the page, and {} would be drawn now. Look again.",
            number(items.len())
        );
    }
    let drawn = give_to_people(&mut tx, actor, &study, &items).await?;
    tx.commit().await?;
    Ok(drawn)
}

/// Brings each dialogue to the study's `human_sample`, or with none to all of its items. Says what it drew, if anything.
pub(super) async fn fill_dialogues(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    dry_run: bool,
) -> Result<Option<String>> {
    let mut candidates = Candidates::load(conn, study).await?;
    candidates.draw.fill_dialogues(study.definition.human_sample.map_or(usize::MAX, |size| size as usize));
    let items = candidates.drawn();
    let drawn = if dry_run {
        cost(conn, study, &items, true).await?
    } else {
        give_to_people(conn, actor, study, &items).await?
    };
    Ok((drawn.items > 0).then(|| drawn.sentence()))
}

async fn choose(conn: &mut PgConnection, study: &Study) -> Result<Vec<ItemId>> {
    study.check_rates()?;
    let mut candidates = Candidates::load(conn, study).await?;
    if let Some(size) = study.definition.human_sample {
        candidates.draw.fill_dialogues(size as usize);
    }
    candidates.draw.even_out();
    Ok(candidates.drawn())
}

async fn give_to_people(conn: &mut PgConnection, actor: &Actor, study: &Study, ids: &[ItemId]) -> Result<Drawn> {
    let drawn = cost(conn, study, ids, false).await?;
    if !ids.is_empty() {
        items::give_to_people(conn, ids).await?;
        slots::admit(conn, study.id, ids).await?;
        Event::new(Topic::Study, drawn.sentence()).study(study.slug()).record(conn, actor).await?;
    }
    Ok(drawn)
}

async fn cost(conn: &mut PgConnection, study: &Study, ids: &[ItemId], dry_run: bool) -> Result<Drawn> {
    let work = sqlx::query!(
        r#"select coalesce(sum(a.chars + coalesce(b.chars, 0) + (
                    select sum(length(turn ->> 'text')) from jsonb_array_elements(d.turns) turn)), 0)::float8 as "chars!",
                  coalesce(sum(jsonb_array_length(d.checklist)), 0)::float8 as "criteria!"
           from item i join dialogue d on d.id = i.dialogue_id join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = any($1)"#,
        ids as _
    );
    let work = work.fetch_one(conn).await?;
    let k = study.definition.ratings_per_item;
    let questions = (ids.len() * study.definition.rater_questions().count()) as f64 + work.criteria;
    let rater_hours = rating_seconds(work.chars / CHARACTERS_A_WORD, questions) * f64::from(k) / 3600.0;
    Ok(Drawn { dry_run, items: ids.len(), ratings: ids.len() * usize::from(k), rater_hours })
}

impl Candidates {
    async fn load(conn: &mut PgConnection, study: &Study) -> Result<Self> {
        let rows = sqlx::query!(
            r#"select i.id as "id: ItemId", i.name, i.dialogue_id, i.judges_only, a.system as a, coalesce(b.system, a.system) as "b!"
               from item i join dialogue d on d.id = i.dialogue_id
               join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
               where i.study_id = $1 and i.role = 'study' and i.retired_at is null and d.turns <> '[]' order by i.id"#,
            study.id.0
        );
        let rows = rows.fetch_all(conn).await?;
        let seed = study.definition.seed.unwrap_or(0);
        let mut systems: HashMap<&str, usize> = HashMap::new();
        let mut items = Vec::new();
        for row in &rows {
            let numbers = [&row.a, &row.b].map(|system| {
                let next = systems.len();
                *systems.entry(system).or_insert(next)
            });
            items.push(Drawable {
                dialogue: row.dialogue_id.unsigned_abs() as usize,
                systems: numbers,
                for_people: !row.judges_only,
                lot: sampling::draw(seed, "item", &row.name),
            });
        }
        let rule = study.definition.pairing();
        let anchor = systems.iter().find(|(system, _)| rule.is_against(system)).map(|(_, &number)| number);
        Ok(Self { draw: Draw::new(items, systems.len(), anchor), ids: rows.iter().map(|row| row.id).collect() })
    }

    fn drawn(&self) -> Vec<ItemId> {
        let mut drawn: Vec<ItemId> = self.draw.drawn.iter().map(|&n| self.ids[n]).collect();
        drawn.sort_unstable();
        drawn
    }
}
