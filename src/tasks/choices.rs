//! A participant's refusals, which take back the item that they hold: of the consent form, and of topics.

use sqlx::PgPool;

use super::visit::Visit;
use crate::base::error::Result;
use crate::people::consent::decisions;
use crate::people::obstacles::Obstacle;
use crate::people::participants;
use crate::people::topics::{self, TopicChoices};
use crate::queue::{leases, places};

pub async fn decline(db: &PgPool, visit: &Visit) -> Result<()> {
    let mut tx = db.begin().await?;
    decisions::decline(&mut tx, &visit.study, visit.participant.id).await?;
    leases::release(&mut tx, visit.participant.id).await?;
    Ok(tx.commit().await?)
}

/// Records that they have read this `version` of the instructions. It also records the topics that they chose there.
pub async fn read_instructions(db: &PgPool, visit: &Visit, version: i32, choices: &TopicChoices) -> Result<()> {
    // The list may have changed, so the page is shown again.
    if version != visit.study.instructions_version {
        return Ok(());
    }
    let mut tx = db.begin().await?;
    let participant = participants::lock(&mut tx, visit.participant.id).await?;
    // What someone would rather not read is sensitive, and is stored only with consent.
    if participant.faces(Obstacle::NoConsent) {
        return Ok(());
    }
    let patterns = choices.applied_to(&visit.study, &participant.opt_outs);
    topics::note_choices(&mut tx, participant.id, version, &patterns).await?;
    places::rewind(&mut tx, participant.id).await?;
    let in_hand = sqlx::query_scalar!(
        "select 1 from assignment a join dialogue d on d.id = a.dialogue_id
         where a.participant_id = $1 and a.state = 'leased' and d.tags @> any($2)",
        participant.id.0,
        &patterns
    );
    if in_hand.fetch_optional(&mut *tx).await?.is_some() {
        leases::release(&mut tx, participant.id).await?;
    }
    Ok(tx.commit().await?)
}
