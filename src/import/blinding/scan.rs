//! Records findings as texts are stored, so that counting them later reads no text.

use sqlx::PgConnection;

use super::patterns::passages;
use super::{Concern, SELF_HARM_TAG, model_name};
use crate::base::error::Result;
use crate::study::{Study, Tags, Turn};

pub struct Scan<'a> {
    study: &'a Study,
    /// A dialogue, one of its replies unless it is about the turns, and the concern.
    found: Vec<(i64, Option<i64>, Concern)>,
    /// The last dialogue whose turns call for a content warning. That warning covers its replies.
    warned: Option<i64>,
}

impl<'a> Scan<'a> {
    pub fn new(study: &'a Study) -> Self {
        Self { study, found: Vec::new(), warned: None }
    }

    pub fn turns(&mut self, dialogue: i64, turns: &[Turn], tags: &Tags) {
        let raises = |concern| turns.iter().any(|turn| !passages(concern, &turn.text, None).is_empty());
        if raises(Concern::PersonalData) {
            self.found.push((dialogue, None, Concern::PersonalData));
        }
        if tags.get(SELF_HARM_TAG).is_some_and(|value| value == "yes") {
            self.warned = Some(dialogue);
        } else if raises(Concern::SelfHarm) {
            self.warned = Some(dialogue);
            self.found.push((dialogue, None, Concern::SelfHarm));
        }
    }

    pub fn reply(&mut self, dialogue: i64, reply: Option<i64>, system: &str, text: &str) {
        let raises = |concern: &Concern| match concern {
            Concern::Empty => text.trim().is_empty(),
            Concern::SelfHarm if self.warned == Some(dialogue) => false,
            _ => !passages(*concern, text, model_name(self.study, system)).is_empty(),
        };
        self.found.extend(Concern::ALL.iter().copied().filter(raises).map(|concern| (dialogue, reply, concern)));
    }

    pub fn concerns(&self) -> Vec<&'static str> {
        self.found.iter().map(|(.., concern)| concern.as_str()).collect()
    }

    pub async fn store(self, conn: &mut PgConnection) -> Result<()> {
        let (dialogues, replies): (Vec<i64>, Vec<Option<i64>>) = self.found.iter().map(|(d, r, _)| (*d, *r)).unzip();
        sqlx::query!(
            "insert into finding (study_id, dialogue_id, reply_id, kind)
             select $1, * from unnest($2::bigint[], $3::bigint[], $4::text[]) on conflict do nothing",
            self.study.id,
            &dialogues,
            replies as _,
            self.concerns() as _
        )
        .execute(conn)
        .await?;
        Ok(())
    }
}

/// Records which of these items have the same text twice.
pub async fn note_identical(conn: &mut PgConnection, items: &[i64]) -> Result<()> {
    sqlx::query!(
        "insert into finding (study_id, dialogue_id, item_id, kind)
         select i.study_id, i.dialogue_id, i.id, 'identical'
         from item i, lateral (select chars, text from reply where id = i.reply_a offset 0) a,
                      lateral (select chars, text from reply where id = i.reply_b offset 0) b
         where i.id = any($1) and i.role = 'study'
           and case when abs(a.chars - b.chars) <= 4 and a.chars > 0
                    then btrim(a.text, E' \\t\\r\\n') = btrim(b.text, E' \\t\\r\\n') end
         on conflict do nothing",
        items
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// Gives a study's copy the findings about the texts that it took over, with what was decided on them.
pub async fn copy_findings(conn: &mut PgConnection, original: &Study, copy: &Study) -> Result<()> {
    sqlx::query!(
        "insert into finding (study_id, dialogue_id, reply_id, item_id, kind, settled)
         select $2, d.id, r.id, i.id, f.kind, f.settled
         from finding f
         join dialogue d on d.study_id = $2 and d.name = (select name from dialogue where id = f.dialogue_id)
         left join reply r on r.dialogue_id = d.id and r.name = (select name from reply where id = f.reply_id)
         left join item i on i.study_id = $2 and i.name = (select name from item where id = f.item_id)
         where f.study_id = $1 and (r.id is null) = (f.reply_id is null) and (i.id is null) = (f.item_id is null)
         order by f.id",
        original.id,
        copy.id
    )
    .execute(conn)
    .await?;
    Ok(())
}
