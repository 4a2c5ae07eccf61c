//! Records findings as texts are stored, so that counting them later reads no text.

use sqlx::PgConnection;
use sqlx::types::Json;

use super::patterns::passages;
use super::{Concern, ModelNames, ReplyAudit, SELF_HARM_TAG};
use crate::base::error::Result;
use crate::db::column;
use crate::db::ids::{DialogueId, ReplyId};
use crate::study::{Continuation, Sequel, Speaker, Study, Tags, Turn};

const SCANNED_AT_ONCE: usize = 1000;

pub(super) struct NewFinding {
    pub dialogue: DialogueId,
    /// `None` if it is about the turns.
    pub reply: Option<ReplyId>,
    pub concern: Concern,
}

/// Stores the findings that the study does not have yet.
pub(super) async fn store(conn: &mut PgConnection, study: &Study, found: &[NewFinding]) -> Result<()> {
    sqlx::query!(
        "insert into finding (study_id, dialogue_id, reply_id, kind)
         select $1, * from unnest($2::bigint[], $3::bigint[], $4::text[]) on conflict do nothing",
        study.id.0,
        column(found, |finding| finding.dialogue) as _,
        column(found, |finding| finding.reply) as _,
        column(found, |finding| finding.concern.as_str()) as _
    )
    .execute(conn)
    .await?;
    Ok(())
}

/// A dialogue's own texts, and its tags.
#[derive(Clone, Copy)]
pub struct ScannedDialogue<'a> {
    pub id: DialogueId,
    pub turns: &'a [Turn],
    pub sequel: &'a Sequel,
    pub tags: &'a Tags,
}

impl ScannedDialogue<'_> {
    fn is_tagged(self) -> bool {
        self.tags.get(SELF_HARM_TAG).is_some_and(|value| value == "yes")
    }
}

/// A pass over some texts, with what it has found so far.
pub struct Scan<'a> {
    study: &'a Study,
    names: ModelNames,
    found: Vec<NewFinding>,
    /// The last dialogue whose turns call for a content warning. That warning covers its replies.
    warned: Option<DialogueId>,
}

impl<'a> Scan<'a> {
    pub fn new(study: &'a Study, names: ModelNames) -> Self {
        Self { study, names, found: Vec::new(), warned: None }
    }

    pub fn turns(&mut self, scanned: ScannedDialogue<'_>) {
        let ScannedDialogue { id: dialogue, turns, sequel, .. } = scanned;
        let texts = || turns.iter().map(|turn| &turn.text).chain(sequel.texts());
        let raises = |concern: &Concern| texts().any(|text| !passages(*concern, text, &self.names).is_empty());
        let mut raised: Vec<Concern> =
            [Concern::PersonalData, Concern::Reasoning, Concern::Artefact].into_iter().filter(raises).collect();
        if !scanned.is_tagged() && raises(&Concern::SelfHarm) {
            self.warned = Some(dialogue);
            raised.push(Concern::SelfHarm);
        }
        if turns.last().is_some_and(|turn| turn.role != Speaker::Seeker) {
            raised.push(Concern::EndsWithSupporter);
        }
        self.found.extend(raised.into_iter().map(|concern| NewFinding { dialogue, reply: None, concern }));
    }

    pub fn reply(&mut self, scanned: ScannedDialogue<'_>, reply: ReplyId, continuation: &Continuation) {
        let dialogue = scanned.id;
        let audit = ReplyAudit { names: &self.names, turns: scanned.turns, script: &scanned.sequel.script };
        let raised = audit.concerns(continuation, scanned.is_tagged() || self.warned == Some(dialogue)).into_iter();
        self.found.extend(raised.map(|concern| NewFinding { dialogue, reply: Some(reply), concern }));
    }

    /// Deletes the findings about single texts of these dialogues that this pass has not raised.
    async fn delete_others(&self, conn: &mut PgConnection, dialogues: &[DialogueId]) -> Result<()> {
        let kinds = Concern::ALL.iter().filter(|concern| concern.is_about_one_text()).map(|concern| concern.as_str());
        sqlx::query!(
            "delete from finding f where dialogue_id = any($1) and kind = any($2) and not exists (
               select from unnest($3::bigint[], $4::bigint[], $5::text[]) raised (dialogue, reply, kind)
               where dialogue = dialogue_id and reply is not distinct from reply_id and raised.kind = f.kind)",
            dialogues as _,
            Vec::from_iter(kinds) as _,
            column(&self.found, |finding| finding.dialogue) as _,
            column(&self.found, |finding| finding.reply) as _,
            column(&self.found, |finding| finding.concern.as_str()) as _
        )
        .execute(conn)
        .await?;
        Ok(())
    }

    /// Stores what it has found, and starts afresh.
    pub async fn store(&mut self, conn: &mut PgConnection) -> Result<()> {
        store(conn, self.study, &std::mem::take(&mut self.found)).await
    }
}

/// Brings the findings about these dialogues' texts into line with the texts and tags as they are now. Decisions on
/// findings that still hold are kept.
pub async fn scan_again(conn: &mut PgConnection, study: &Study, dialogues: &[DialogueId]) -> Result<()> {
    if dialogues.is_empty() {
        return Ok(());
    }
    let mut scan = Scan::new(study, ModelNames::of_study(conn, study).await?);
    for batch in dialogues.chunks(SCANNED_AT_ONCE) {
        let rows = sqlx::query!(
            r#"select id as "id: DialogueId", turns as "turns: Json<Vec<Turn>>", tags as "tags: Json<Tags>",
                      sequel(d) as "sequel!: Json<Sequel>",
                      (select coalesce(json_agg(json_build_array(id, continuation(reply))), '[]') from reply
                       where dialogue_id = d.id and not purged and not withheld) as "replies!: Json<Vec<(ReplyId, Continuation)>>"
               from dialogue d where id = any($1) and turns <> '[]' order by id"#,
            batch as _
        );
        for row in rows.fetch_all(&mut *conn).await? {
            let scanned = ScannedDialogue { id: row.id, turns: &row.turns, sequel: &row.sequel, tags: &row.tags };
            scan.turns(scanned);
            row.replies.iter().for_each(|(reply, text)| scan.reply(scanned, *reply, text));
            // A long pass would otherwise keep this thread from other requests.
            tokio::task::consume_budget().await;
        }
        scan.delete_others(conn, batch).await?;
        scan.store(conn).await?;
    }
    Ok(())
}
