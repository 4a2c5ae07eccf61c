//! Records findings as texts are stored, so that counting them later reads no text.

use sqlx::PgConnection;

use super::patterns::passages;
use super::{Concern, SELF_HARM_TAG, model_name};
use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::{DialogueId, ReplyId};
use crate::study::{Study, Tags, Turn};

struct NewFinding {
    dialogue: DialogueId,
    /// `None` if it is about the turns.
    reply: Option<ReplyId>,
    concern: Concern,
}

/// A pass over some texts, with what it has found so far.
pub struct Scan<'a> {
    study: &'a Study,
    found: Vec<NewFinding>,
    /// The last dialogue whose turns call for a content warning. That warning covers its replies.
    warned: Option<DialogueId>,
}

impl<'a> Scan<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self { study, found: Vec::new(), warned: None }
    }

    pub fn turns(&mut self, dialogue: DialogueId, turns: &[Turn], tags: &Tags) {
        let raises = |concern| turns.iter().any(|turn| !passages(concern, &turn.text, None).is_empty());
        if raises(Concern::PersonalData) {
            self.found.push(NewFinding { dialogue, reply: None, concern: Concern::PersonalData });
        }
        if tags.get(SELF_HARM_TAG).is_some_and(|value| value == "yes") {
            self.warned = Some(dialogue);
        } else if raises(Concern::SelfHarm) {
            self.warned = Some(dialogue);
            self.found.push(NewFinding { dialogue, reply: None, concern: Concern::SelfHarm });
        }
    }

    pub fn reply(&mut self, dialogue: DialogueId, reply: ReplyId, system: &str, text: &str) {
        let raises = |concern: &Concern| match concern {
            Concern::Empty => text.trim().is_empty(),
            Concern::SelfHarm if self.warned == Some(dialogue) => false,
            _ => !passages(*concern, text, model_name(self.study, system)).is_empty(),
        };
        let raised = Concern::ALL.iter().copied().filter(raises);
        self.found.extend(raised.map(|concern| NewFinding { dialogue, reply: Some(reply), concern }));
    }

    /// Stores the findings about one text that has changed, and deletes those that it no longer raises.
    pub async fn store_in_place(
        self,
        conn: &mut PgConnection,
        dialogue: DialogueId,
        reply: Option<ReplyId>,
    ) -> Result<()> {
        sqlx::query!(
            "delete from finding where dialogue_id = $1 and reply_id is not distinct from $2 and item_id is null
               and kind <> all ($3)",
            dialogue.0,
            reply as _,
            column(&self.found, |finding| finding.concern.as_str()) as _
        )
        .execute(&mut *conn)
        .await?;
        self.store(conn).await
    }

    pub async fn store(self, conn: &mut PgConnection) -> Result<()> {
        sqlx::query!(
            "insert into finding (study_id, dialogue_id, reply_id, kind)
             select $1, * from unnest($2::bigint[], $3::bigint[], $4::text[]) on conflict do nothing",
            self.study.id.0,
            column(&self.found, |finding| finding.dialogue) as _,
            column(&self.found, |finding| finding.reply) as _,
            column(&self.found, |finding| finding.concern.as_str()) as _
        )
        .execute(conn)
        .await?;
        Ok(())
    }
}
