//! Reports of personal data that nobody has decided on, in text that a release would hold.

use sqlx::PgConnection;

use crate::base::error::Result;
use crate::base::prose::{count, some_of};
use crate::study::Study;

pub struct Unhandled {
    pub sentence: String,
    /// The address of the page on which it is decided, with that page's name.
    pub page: String,
    pub page_name: &'static str,
}

pub async fn unhandled(conn: &mut PgConnection, study: &Study) -> Result<Vec<Unhandled>> {
    let dialogues = sqlx::query!(
        r#"with released as (select id, name from dialogue where id in (select id from exportable_dialogue($1, true, $2)))
           select array(select name from released where id in (
                          select dialogue_id from flag join item i on i.id = item_id
                          where i.study_id = $1 and reason = 'personal_data' and not handled) order by id) as "flagged!",
                  array(select name from released where name in (
                          select i.name from flag join item i on i.id = item_id join study w on w.id = i.study_id
                          where w.writes_for = $1 and reason = 'personal_data' and not handled) order by id) as "by_writers!",
                  (select min(w.slug) from flag join item i on i.id = item_id join study w on w.id = i.study_id
                   where w.writes_for = $1 and reason = 'personal_data' and not handled) as writing_study,
                  array(select name from released where id in (
                          select dialogue_id from open_finding where study_id = $1 and kind = 'personal_data') order by id) as "found!""#,
        study.id.0,
        study.definition.shareable
    );
    let dialogues = dialogues.fetch_one(conn).await?;
    let about = |who: &str, names: &[String], page, page_name| {
        let dialogues = count(names.len(), "dialogue");
        let sentence = format!("{who} personal data in {dialogues} that this release holds: {}.", some_of(names));
        (!names.is_empty()).then_some(Unhandled { sentence, page, page_name })
    };
    let own = |page| format!("/studies/{}{page}", study.slug());
    let their_flags = format!("/studies/{}/quality/flags", dialogues.writing_study.unwrap_or_default());
    let by_writers =
        about("In the writing study, writers flagged", &dialogues.by_writers, their_flags, "Writers' flags");
    let flagged = about(
        &format!("{} flagged", study.definition.task().people_title()),
        &dialogues.flagged,
        own("/quality/flags"),
        "Flags",
    );
    let found = about("The audit found possible", &dialogues.found, own("/blinding"), "Blinding");
    Ok(flagged.into_iter().chain(by_writers).chain(found).collect())
}
