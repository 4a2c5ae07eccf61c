//! Every write to the table `rating`, which holds written replies too, but that `slots::settle` decides which ratings are surplus.

use sqlx::PgConnection;
use sqlx::types::Json;

use super::form::MarkedAnswers;
use super::writing::form::Insertions;
use crate::base::error::Result;
use crate::base::word_enum::word_enum;
use crate::db::column;
use crate::db::ids::{ConsentId, ImportId, ItemId, ParticipantId, RatingId, StudyId};
use crate::people::participants::Participant;
use crate::queue::assignments::Assignment;
use crate::study::{Answers, Side, Study};

word_enum!(
    /// When a rating arrives, which decides whether it counts.
    Timing {
        /// Its lease still holds a slot.
        InTime = "in_time",
        /// It goes in as surplus, and `slots::settle` gives it a slot if one is free.
        Late = "late",
        /// Late, and sent after the rater's part had ended. It never counts, and is not paid.
        AfterEnd = "after_end",
    }
);

/// Locks the participant, stores their rating, and returns them as they then stand. It gives `None` if their obstacles,
/// the study's questions or the assignment's state are no longer as given here. The caller then rolls back.
pub(super) async fn store(
    conn: &mut PgConnection,
    study: &Study,
    participant: &Participant,
    assignment: &Assignment,
    sent: &MarkedAnswers,
    timing: Timing,
) -> Result<Option<Participant>> {
    let stored = sqlx::query_scalar!(
        r#"select to_json(p) as "participant!: Json<Participant>" from store_rating(
             rater => $1, assigned => $2, answers => $3, correct => $4, timing => $5, most_seconds => $6, break_offered => $7,
             read_obstacles => $8, read_questions_hash => $9, read_state => $10) p"#,
        participant.id.0,
        assignment.id.0,
        Json(&sent.answers) as _,
        sent.correct,
        timing.as_str(),
        f64::from(study.definition.active_seconds_per_item),
        participant.break_due(study),
        &participant.obstacles as _,
        study.questions_hash,
        assignment.state.as_str()
    );
    let stored = stored.fetch_optional(&mut *conn).await?;
    if let Some(Insertions { pasted, unkeyed }) = sent.insertions {
        sqlx::query!(
            "update rating set pasted = $3, unkeyed = $4 where participant_id = $1 and item_id = $2",
            participant.id.0,
            assignment.item_id.0,
            pasted,
            unkeyed
        )
        .execute(conn)
        .await?;
    }
    Ok(stored.map(|participant| participant.0))
}

/// Stores a new version of the participant's rating of this item, under their present consent.
/// An attention item keeps its first mark, which a second look must not mend. A written reply gains the time since then.
pub(super) async fn supersede(
    conn: &mut PgConnection,
    participant: &Participant,
    item_id: ItemId,
    sent: &MarkedAnswers,
) -> Result<()> {
    sqlx::query!(
        "with old as (update rating set superseded = true where participant_id = $1 and item_id = $2 and not superseded returning *)
         insert into rating (study_id, item_id, participant_id, consent_id, assignment_id, version, surplus, shown_first,
                             answers, seconds, correct, instructions_version, after_end, pasted, unkeyed)
         select study_id, item_id, participant_id, $3, assignment_id, version + 1, surplus, shown_first,
                $4, seconds + case when (select writes_for from study where id = old.study_id) is null then 0
                                   else extract(epoch from now() - created_at) end,
                case when (select role from item where id = $2) = 'attention' then correct else $5 end,
                instructions_version, after_end, pasted + least($6, 1000000 - pasted), unkeyed + least($7, 1000000 - unkeyed) from old",
        participant.id.0,
        item_id.0,
        participant.consent_id as _,
        Json(&sent.answers) as _,
        sent.correct,
        sent.insertions.map_or(0, |more| more.pasted),
        sent.insertions.map_or(0, |more| more.unkeyed)
    )
    .execute(conn)
    .await?;
    Ok(())
}

pub async fn accept(conn: &mut PgConnection, replies: &[RatingId]) -> Result<()> {
    sqlx::query!("update rating set accepted = true where id = any($1)", replies as _).execute(conn).await?;
    Ok(())
}

/// Rejects written replies, or with `None` takes that back. One that comes back waits for a slot, as a late one does.
/// The caller locks their items' slots first, and settles them afterwards.
pub async fn set_rejection(conn: &mut PgConnection, replies: &[RatingId], reason: Option<&str>) -> Result<()> {
    sqlx::query!("update rating set rejection = $2, surplus = true where id = any($1)", replies as _, reason)
        .execute(conn)
        .await?;
    Ok(())
}

/// Gives each accepted reply the text that it has in the rating study, where that was edited, redacted or purged.
/// Its earlier versions lose theirs.
pub async fn follow_texts(conn: &mut PgConnection, writing: StudyId) -> Result<()> {
    sqlx::query!(
        "update rating r set answers = case when r.id <> w.id or own.purged then '{}'
                                            else jsonb_build_object('reply', jsonb_build_object('text', own.text)) end
         from written_reply w join reply own on own.id = w.reply_id
         where w.study_id = $1 and own.text <> w.text and (r.item_id, r.participant_id) = (w.item_id, w.participant_id)",
        writing.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Destroys the text of every version of one written reply.
pub async fn purge_reply(conn: &mut PgConnection, item: ItemId, writer: ParticipantId) -> Result<()> {
    sqlx::query!("update rating set answers = '{}' where item_id = $1 and participant_id = $2", item.0, writer.0)
        .execute(conn)
        .await?;
    Ok(())
}

/// Sets the participant's first try at the qualification aside. Its ratings are kept.
pub async fn supersede_qualification(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!(
        "update rating r set superseded = true where participant_id = $1 and not superseded
           and (select role from item where id = r.item_id) = 'qualification'",
        participant.0
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// All that is known of one imported rater's answers on one item, with what earlier imports gave.
pub struct ImportedRating<'a> {
    pub item_id: ItemId,
    pub participant_id: ParticipantId,
    pub consent_id: ConsentId,
    pub shown_first: Option<Side>,
    pub answers: &'a Answers,
}

/// Stores the ratings, and notes what this import adds to those of earlier ones. The caller settles their items.
pub async fn import(
    conn: &mut PgConnection,
    study_id: StudyId,
    import_id: ImportId,
    ratings: &[ImportedRating<'_>],
) -> Result<()> {
    sqlx::query!(
        "insert into rating (study_id, import_id, item_id, participant_id, consent_id, shown_first, answers)
         select $1, $2, * from unnest($3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::jsonb[])
         on conflict (participant_id, item_id) where not superseded
         do update set answers = excluded.answers, shown_first = excluded.shown_first,
           added_later = case when rating.import_id is distinct from $2 then noting_additions(
             rating.added_later,
             rating.answers || jsonb_strip_nulls(jsonb_build_object(':order', rating.shown_first)),
             excluded.answers || jsonb_strip_nulls(jsonb_build_object(':order', excluded.shown_first)), $2) end",
        study_id.0,
        import_id.0,
        column(ratings, |rating| rating.item_id) as _,
        column(ratings, |rating| rating.participant_id) as _,
        column(ratings, |rating| rating.consent_id) as _,
        column(ratings, |rating| rating.shown_first.map(Side::as_str)) as _,
        column(ratings, |rating| Json(rating.answers)) as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// A rating that an undo has deleted or shortened.
pub struct UndoneRating {
    pub item_id: ItemId,
    pub participant_id: ParticipantId,
}

/// Takes back the ratings that one import stored, and the answers that it added to others.
pub async fn undo_import(conn: &mut PgConnection, study_id: StudyId, import_id: ImportId) -> Result<Vec<UndoneRating>> {
    let undone = sqlx::query_as!(
        UndoneRating,
        r#"with amended as (
             update rating set answers = answers - added_by(added_later, $2),
                               shown_first = case when ':order' <> all (added_by(added_later, $2)) then shown_first end,
                               added_later = added_later - added_by(added_later, $2)
             where study_id = $1 and added_later is not null and added_by(added_later, $2) <> '{}'
             returning item_id, participant_id),
           deleted as (delete from rating where study_id = $1 and import_id = $2 returning item_id, participant_id)
           select item_id as "item_id!: ItemId", participant_id as "participant_id!: ParticipantId"
           from (select * from deleted union all select * from amended) changed"#,
        study_id.0,
        import_id.0
    );
    Ok(undone.fetch_all(conn).await?)
}

/// The items that a participant has rated.
pub async fn items_of(conn: &mut PgConnection, participant: ParticipantId) -> Result<Vec<ItemId>> {
    let items = sqlx::query_scalar!(
        r#"select item_id as "item_id: ItemId" from rating where participant_id = $1 and not superseded"#,
        participant.0
    );
    Ok(items.fetch_all(conn).await?)
}

/// Destroys the written answers on these items, and the reasons for rejections, which may quote them.
pub async fn purge_words(conn: &mut PgConnection, items: &[ItemId]) -> Result<()> {
    sqlx::query!(
        "update rating set answers = without_words(answers), rejection = left(rejection, 0) where item_id = any($1)",
        items as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Deletes all of a participant's ratings. The caller locks their items' slots first, and settles them afterwards.
pub async fn erase(conn: &mut PgConnection, participant: ParticipantId) -> Result<()> {
    sqlx::query!("delete from rating where participant_id = $1", participant.0).execute(conn).await?;
    Ok(())
}
