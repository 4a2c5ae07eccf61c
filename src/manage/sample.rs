//! Drawing items for people after their import: for a system that came late, or after the design has changed.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use sqlx::{PgConnection, PgPool};

use crate::base::error::{Result, invalid};
use crate::base::prose::{count, number};
use crate::db::audit::{Actor, Event, Topic};
use crate::db::ids::ItemId;
use crate::queue::{places, slots};
use crate::study::effort::{self, CHARACTERS_A_WORD, rating_seconds};
use crate::study::items::Redrawn;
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
    /// Those that were for people, and are to be drawn anew or spared.
    put_back: HashSet<ItemId>,
}

/// What becomes of the sample so far.
#[derive(Clone, Copy, PartialEq)]
enum Earlier {
    Kept,
    /// It gains dialogues, up to `human_dialogues`.
    Widened,
    /// What a draw made is drawn anew. What a file chose stays.
    Redrawn,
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

/// Brings the study to its `human_dialogues`, and each of those to its `human_sample`. Says what it drew, if anything.
pub(super) async fn fill_dialogues(
    conn: &mut PgConnection,
    actor: &Actor,
    study: &Study,
    dry_run: bool,
) -> Result<Option<String>> {
    let items = Candidates::filled(conn, study, Earlier::Widened).await?.drawn();
    let drawn = if dry_run {
        cost(conn, study, &items, true).await?
    } else {
        give_to_people(conn, actor, study, &items).await?
    };
    Ok((drawn.items > 0).then(|| drawn.sentence()))
}

/// Draws the people's sample anew by the study's settings, if nobody has been given an item. Returns whether it did.
pub(super) async fn redraw(conn: &mut PgConnection, study: &Study) -> Result<bool> {
    // Waits for the leases under way.
    places::rewind_all(conn, study.id).await?;
    let has_begun = sqlx::query_scalar!(
        r#"select exists (select from rating where study_id = $1)
               or exists (select from assignment a join participant p on p.id = a.participant_id where p.study_id = $1) as "any!""#,
        study.id.0
    );
    if has_begun.fetch_one(&mut *conn).await? {
        return Ok(false);
    }
    let mut candidates = Candidates::filled(conn, study, Earlier::Redrawn).await?;
    let added: Vec<ItemId> = candidates.drawn().into_iter().filter(|id| !candidates.put_back.remove(id)).collect();
    let spared = Vec::from_iter(candidates.put_back);
    slots::remove(conn, &spared).await?;
    items::set_for_people(conn, study, &spared, false).await?;
    items::set_for_people(conn, study, &added, true).await?;
    items::draw_overlap(conn, study.id, Redrawn::All).await?;
    slots::admit(conn, study.id, &added).await?;
    slots::settle_study(conn, study.id).await?;
    Ok(true)
}

async fn choose(conn: &mut PgConnection, study: &Study) -> Result<Vec<ItemId>> {
    study.check_rates()?;
    let mut candidates = Candidates::load(conn, study, Earlier::Kept).await?;
    if let Some(size) = study.definition.human_sample {
        candidates.draw.fill_dialogues(size as usize);
    }
    candidates.draw.even_out();
    Ok(candidates.drawn())
}

async fn give_to_people(conn: &mut PgConnection, actor: &Actor, study: &Study, ids: &[ItemId]) -> Result<Drawn> {
    let drawn = cost(conn, study, ids, false).await?;
    if !ids.is_empty() {
        items::set_for_people(conn, study, ids, true).await?;
        slots::admit(conn, study.id, ids).await?;
        Event::new(Topic::Study, drawn.sentence()).study(study.slug()).record(conn, actor).await?;
    }
    Ok(drawn)
}

async fn cost(conn: &mut PgConnection, study: &Study, ids: &[ItemId], dry_run: bool) -> Result<Drawn> {
    let work = sqlx::query!(
        r#"select coalesce(sum(coalesce(a.chars, 0) + coalesce(b.chars, 0) + (
                    select sum(length(turn ->> 'text')) from jsonb_array_elements(d.turns) turn)), 0)::float8 as "chars!",
                  coalesce(sum(jsonb_array_length(d.checklist)), 0)::float8 as "criteria!"
           from item i join dialogue d on d.id = i.dialogue_id left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.id = any($1)"#,
        ids as _
    );
    let work = work.fetch_one(conn).await?;
    let ratings = study.definition.ratings_for(ids.len() as u64) as usize;
    let questions = (ids.len() * study.definition.rater_questions().count()) as f64 + work.criteria;
    let rater_hours =
        rating_seconds(work.chars / CHARACTERS_A_WORD, questions) * ratings as f64 / ids.len().max(1) as f64 / 3600.0;
    Ok(Drawn { dry_run, items: ids.len(), ratings, rater_hours })
}

impl Candidates {
    async fn filled(conn: &mut PgConnection, study: &Study, earlier: Earlier) -> Result<Self> {
        let mut candidates = Self::load(conn, study, earlier).await?;
        candidates.draw.fill_dialogues(study.definition.human_sample.map_or(usize::MAX, |size| size as usize));
        Ok(candidates)
    }

    /// Those in the dialogues that people rate.
    async fn load(conn: &mut PgConnection, study: &Study, earlier: Earlier) -> Result<Self> {
        let rows = sqlx::query!(
            r#"select i.id as "id: ItemId", i.name, i.dialogue_id, d.name as dialogue, i.judges_only,
                      i.chance is not null as "was_drawn!", coalesce(a.system, '') as "a!", coalesce(b.system, a.system, '') as "b!"
               from item i join dialogue d on d.id = i.dialogue_id
               left join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
               where i.study_id = $1 and i.role = 'study' and i.retired_at is null and d.turns <> '[]' order by i.id"#,
            study.id.0
        );
        let mut rows = rows.fetch_all(conn).await?;
        let seed = study.definition.seed.unwrap_or(0);
        let mut put_back = HashSet::new();
        if earlier == Earlier::Redrawn {
            rows.retain(|row| row.was_drawn || !row.judges_only);
            for row in rows.iter_mut().filter(|row| row.was_drawn && !row.judges_only) {
                row.judges_only = true;
                put_back.insert(row.id);
            }
        }
        if let Some(share) = study.definition.human_dialogues {
            let mut rated: HashSet<i64> =
                rows.iter().filter(|row| !row.judges_only).map(|row| row.dialogue_id).collect();
            let mut by_lot = Vec::from_iter(
                rows.iter().map(|row| (sampling::draw(seed, "dialogue", &row.dialogue), row.dialogue_id)),
            );
            by_lot.sort_unstable();
            by_lot.dedup();
            let wanted =
                if earlier == Earlier::Kept { 0 } else { ((by_lot.len() as f64 * share).round() as usize).max(1) };
            for (_, dialogue) in by_lot {
                if rated.len() < wanted {
                    rated.insert(dialogue);
                }
            }
            rows.retain(|row| rated.contains(&row.dialogue_id));
        }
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
        Ok(Self {
            draw: Draw::new(items, systems.len(), anchor),
            ids: rows.iter().map(|row| row.id).collect(),
            put_back,
        })
    }

    fn drawn(&self) -> Vec<ItemId> {
        let mut drawn: Vec<ItemId> = self.draw.drawn.iter().map(|&n| self.ids[n]).collect();
        drawn.sort_unstable();
        drawn
    }
}
