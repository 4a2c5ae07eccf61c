//! Changing a study's definition, with all that follows for its participants and its queue.

use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{sample, tagging};
use crate::base::error::{Result, invalid};
use crate::base::fields::Fields;
use crate::base::merge;
use crate::base::prose::quoted;
use crate::db::audit::{Actor, Event, Topic};
use crate::people::{participants, topics};
use crate::plan::{PlanRequest, Spending};
use crate::queue::slots;
use crate::study::changes::{self, Change};
use crate::study::items::Redrawn;
use crate::study::{
    self, Definition, OptOutTopic, State, Study, StudyFile, SystemKind, consent_forms, hiding, items, records,
};
use crate::tasks::writing::follow;

/// What an update did, or would do.
pub struct Updated {
    pub study: Study,
    pub changes: Vec<Change>,
    /// A sentence for each topic or kind that was to go and stays, and one on any items that were drawn for people.
    pub remarks: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Mode {
    /// The change is a whole file, whose writer may not know what the Blinding page and the imports have added.
    from_file: bool,
    dry_run: bool,
    /// The change is a design, which also holds for the items that are there.
    redraws: bool,
}

/// Takes a design from the planner, merged with any change since its `form` was opened. Until somebody has been given an
/// item, the people's sample is drawn anew.
pub async fn to_design(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    request: &PlanRequest,
    form: &Fields,
) -> Result<Updated> {
    study.check_rates()?;
    let change = |definition: &mut Definition| {
        let mut spending = Spending::of(definition);
        merge::apply(form, &mut spending, |spending| {
            *spending = spending.changed_by(request);
            Ok(())
        })?;
        spending.write_to(definition);
        Ok(())
    };
    update(db, actor, study, Mode { redraws: true, ..Mode::default() }, change).await
}

/// Applies `change` to the current definition, under the study's lock.
pub async fn apply(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    change: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Updated> {
    update(db, actor, study, Mode::default(), change).await
}

/// Replaces the definition with a study file's.
pub async fn from_file(db: &PgPool, actor: &Actor, study: &Study, file: StudyFile, dry_run: bool) -> Result<Updated> {
    let new = resolve(db, study, file).await?;
    let replace = |definition: &mut Definition| {
        *definition = new;
        Ok(())
    };
    update(db, actor, study, Mode { from_file: true, dry_run, redraws: false }, replace).await
}

/// The definition that a file gives this study.
pub async fn resolve(db: &PgPool, study: &Study, file: StudyFile) -> Result<Definition> {
    let frozen = if questions_frozen(db, study).await? { &study.definition.questions[..] } else { &[] };
    let new = file.resolve(frozen)?;
    let old = &study.definition;
    Ok(Definition { seed: new.seed.or(old.seed), hide_scores: new.hide_scores.or(old.hide_scores), ..new })
}

async fn update(
    db: &PgPool,
    actor: &Actor,
    study: &Study,
    mode: Mode,
    change: impl FnOnce(&mut Definition) -> Result<()>,
) -> Result<Updated> {
    let (mut tx, old) = study::begin(db, study).await?;
    let mut new = old.definition.clone();
    change(&mut new)?;
    new.validate()?;
    if concerns_participants(&old.definition, &new) {
        // Before the consent form and the slots, which is the order in which a participant's own request locks them.
        participants::lock_all(&mut tx, old.id).await?;
    }
    check_change(&mut tx, &old, &new).await?;
    let mut remarks = keep_topics(&mut tx, &old, &mut new, mode).await?;
    if mode.from_file {
        remarks.extend(keep_people(&old.definition, &mut new));
    }
    let changes = changes::between(&old.definition, &new);
    if changes.is_empty() && !mode.redraws {
        return Ok(Updated { study: old, changes, remarks });
    }
    let sizes = |own: &Definition| [own.human_sample.map_or(f64::MAX, f64::from), own.human_dialogues.unwrap_or(1.0)];
    let moves = || sizes(&new).into_iter().zip(sizes(&old.definition));
    let [is_raised, is_lowered] = [moves().any(|(new, old)| new > old), moves().any(|(new, old)| new < old)];
    let study = match mode.dry_run || changes.is_empty() {
        true => Study { definition: new, ..old },
        false => store(&mut tx, actor, old, new).await?,
    };
    let is_redrawn = mode.redraws && sample::redraw(&mut tx, &study).await?;
    if is_raised && !is_redrawn {
        remarks.extend(sample::fill_dialogues(&mut tx, actor, &study, mode.dry_run).await?);
    }
    if is_lowered && mode.redraws && !is_redrawn {
        remarks.push(
            "Rating has begun, so the items that were drawn for people stay. The smaller sample is for later imports."
                .into(),
        );
    }
    follow::commit(tx, &study).await?;
    Ok(Updated { study, changes, remarks })
}

/// Stores a definition that has been checked, with what follows for opt-outs and slots. The caller holds the study's lock.
pub(super) async fn store(conn: &mut PgConnection, actor: &Actor, old: Study, new: Definition) -> Result<Study> {
    records::set_definition(conn, &old, &new).await?;
    topics::carry_over(conn, &old, &new.topics).await?;
    if new.overlap_share != old.definition.overlap_share {
        items::draw_overlap(conn, old.id, Redrawn::All).await?;
    }
    if concerns_slots(&old.definition, &new) {
        slots::settle_study(conn, old.id).await?;
    }
    let logged: Vec<String> = changes::between(&old.definition, &new).iter().map(Change::for_the_log).collect();
    Event::new(Topic::Study, format!("Changed {}", logged.join(", "))).study(old.slug()).record(conn, actor).await?;
    let study = study::find(&mut *conn, old.slug()).await?;
    hiding::note_change(conn, actor, old.hides_scores(), &study).await?;
    Ok(study)
}

fn concerns_slots(old: &Definition, new: &Definition) -> bool {
    new.slots_per_item() != old.slots_per_item() || new.overlap_share != old.overlap_share
}

/// Keeps as people the systems of whose kind the file says nothing, and says so of each.
fn keep_people(old: &Definition, new: &mut Definition) -> Vec<String> {
    let mut kept = Vec::new();
    for name in old.systems.keys().filter(|name| old.system_kind(name) == SystemKind::Human) {
        if new.system_kind(name) != SystemKind::Human && new.systems.get(name).is_none_or(|entry| entry.kind.is_none())
        {
            new.systems.entry(name.clone()).or_default().kind = Some(SystemKind::Human);
            kept.push(format!("The system {} stays people, as the file gives it no `kind`.", quoted(name)));
        }
    }
    kept
}

/// Whether the change must wait for the submits, consents and opt-outs that are under way.
fn concerns_participants(old: &Definition, new: &Definition) -> bool {
    new.questions != old.questions || new.consent != old.consent || new.topics != old.topics || concerns_slots(old, new)
}

async fn check_change(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    if new.slug != old.slug() {
        invalid!("`slug` cannot change. Keep \"{}\", or create a new study.", old.slug());
    }
    if new.seed != old.definition.seed {
        invalid!("`seed` cannot change. Leave it out, or keep {}.", old.definition.seed.unwrap_or_default());
    }
    check_writing(conn, old, new).await?;
    if new.consent.is_none() && old.consent_version.is_some() {
        invalid!("The consent text cannot be removed. Keep the `[consent]` section, or reword it.");
    }
    if old.state == State::Open {
        consent_forms::check_complete(new)?;
    }
    let asked = &old.definition.questions;
    let asks_the_same = asked.len() == new.questions.len()
        && asked.iter().zip(&new.questions).all(|(before, after)| before.asks_the_same_as(after));
    if !asks_the_same && questions_frozen(&mut *conn, old).await? {
        invalid!(
            "The questions cannot change, because the study has ratings or verdicts. Keep them, or create a new study."
        );
    }
    if new.item_shape() != old.definition.item_shape() && items::any_exist(conn, old.id).await? {
        let [was, now] = [&old.definition, new].map(|definition| definition.item_shape().plural());
        invalid!("The study has items, so it cannot change between {was} and {now}. Create a new study.");
    }
    Ok(())
}

async fn check_writing(conn: &mut PgConnection, old: &Study, new: &Definition) -> Result<()> {
    match (&old.definition.writing, &new.writing) {
        (None, None) => Ok(()),
        (Some(was), Some(now)) if was.rating_study == now.rating_study => {
            if was.system == now.system {
                return Ok(());
            }
            if questions_frozen(&mut *conn, old).await? {
                invalid!(
                    "`writing.system` cannot change, because the study has replies. Keep {}.",
                    quoted(&was.system)
                );
            }
            let rating = study::find(&mut *conn, &now.rating_study).await?;
            now.check_system(conn, &rating).await
        }
        _ => invalid!("Whether a study is a writing study, and for which other, cannot change. Create a new study."),
    }
}

/// Puts back the topics that may not go, and says why each stays.
async fn keep_topics(conn: &mut PgConnection, old: &Study, new: &mut Definition, mode: Mode) -> Result<Vec<String>> {
    let mut of_rating_study = Vec::new();
    if let Some(writing) = &old.definition.writing {
        let rating = study::find(&mut *conn, &writing.rating_study).await?;
        of_rating_study.extend(rating.definition.topics.iter().map(OptOutTopic::pattern));
    }
    let mut kept = Vec::new();
    for (place, topic) in old.definition.topics.iter().enumerate() {
        let succeeds = |other: &OptOutTopic| other.label == topic.label || other.pattern() == topic.pattern();
        if new.topics.iter().any(succeeds) {
            continue;
        }
        let why = if of_rating_study.contains(&topic.pattern()) {
            "the rating study has it"
        } else if topics::is_refused(conn, old, topic).await? {
            "a rater has opted out of it"
        } else if mode.from_file && tagging::is_self_harm(topic) && topics::is_tagged(&mut *conn, old, topic).await? {
            "dialogues are tagged with it. It can be removed on the Settings page"
        } else {
            continue;
        };
        new.topics.insert(place.min(new.topics.len()), topic.clone());
        kept.push(format!("The topic {} stays, as {why}.", quoted(&topic.label)));
    }
    Ok(kept)
}

/// Whether the questions can no longer change, which is so from the first rating or verdict.
pub async fn questions_frozen(db: impl PgExecutor<'_>, study: &Study) -> Result<bool> {
    let frozen = sqlx::query_scalar!(
        r#"select exists (select from rating where study_id = $1)
               or exists (select from verdict where study_id = $1) as "frozen!""#,
        study.id.0
    );
    Ok(frozen.fetch_one(db).await?)
}

impl Updated {
    /// What is said after a design was applied.
    pub fn design_notice(&self) -> String {
        let changes = Vec::from_iter(self.changes.iter().map(Change::line)).join("; ");
        self.notice(&format!("The design is applied{}{changes}.", if changes.is_empty() { "" } else { ", with " }))
    }

    /// What a page says after its form was saved.
    pub fn notice(&self, saved: &str) -> String {
        [&[saved.to_owned()], &self.remarks[..]].concat().join(" ")
    }
}
