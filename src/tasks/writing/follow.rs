//! Keeping a rating study's writing studies in step with it. Every act that changes its material ends here.

use sqlx::{PgConnection, PgTransaction};

use super::marks;
use crate::base::error::Result;
use crate::db::ids::ReplyId;
use crate::queue::{leases, places, slots};
use crate::study::{self, Study, items, mirror, replies, writing};
use crate::tasks::{flags, records};

/// Commits a change to a study, with what follows from it.
pub async fn commit(mut tx: PgTransaction<'_>, study: &Study) -> Result<()> {
    update(&mut tx, study).await?;
    Ok(tx.commit().await?)
}

/// `study` is the rating study or one of its writing studies. The caller holds its lock, which covers them all.
pub async fn update(conn: &mut PgConnection, study: &Study) -> Result<()> {
    let slug = study.definition.writing.as_ref().map_or(study.slug(), |writing| &writing.rating_study);
    let rating = study::find(&mut *conn, slug).await?;
    for writing in writing::studies_for(&mut *conn, rating.id).await? {
        add_topics(conn, &rating, &writing).await?;
        update_dialogues(conn, &rating, &writing).await?;
        update_replies(conn, &writing).await?;
    }
    Ok(())
}

/// Writers may opt out of whatever raters may.
async fn add_topics(conn: &mut PgConnection, rating: &Study, writing: &Study) -> Result<()> {
    let mut definition = writing.definition.clone();
    let own = &writing.definition.topics;
    let lacking =
        rating.definition.topics.iter().filter(|topic| own.iter().all(|own| own.pattern() != topic.pattern()));
    definition.topics.extend(lacking.cloned());
    if definition != writing.definition {
        study::records::set_definition(conn, writing, &definition).await?;
    }
    Ok(())
}

async fn update_dialogues(conn: &mut PgConnection, rating: &Study, writing: &Study) -> Result<()> {
    let mirrored = mirror::update(conn, rating.id, writing.id).await?;
    if mirrored.is_changed {
        places::rewind_all(conn, writing.id).await?;
        leases::release_refused(conn, writing.id).await?;
        items::mark_retired(conn, &mirrored.to_retire).await?;
        flags::mark_handled(conn, &mirrored.to_retire).await?;
        leases::release_items(conn, &mirrored.to_retire).await?;
    }
    let opened = [items::mark_restored(conn, &mirrored.to_restore).await?, mirrored.new_items].concat();
    if !opened.is_empty() {
        slots::admit(conn, writing.id, &opened).await?;
    }
    Ok(())
}

/// An accepted reply has one text, which is the rating study's. Its marks can change, as when a model's reply arrives.
async fn update_replies(conn: &mut PgConnection, writing: &Study) -> Result<()> {
    records::follow_texts(conn, writing.id).await?;
    let all = marks::all(conn, writing).await?;
    let marked: Vec<ReplyId> =
        all.iter().filter(|each| !each.marks.is_empty()).filter_map(|each| each.reply.reply_id).collect();
    replies::set_marked(conn, writing.id, &marked).await
}
