//! What a bundle holds and what it leaves out, in words.

use sqlx::PgConnection;

use super::Purpose;
use crate::base::error::Result;
use crate::base::prose::count;
use crate::study::Study;

pub struct Contents {
    pub included: Vec<String>,
    /// Each with its reason.
    pub left_out: Vec<String>,
    /// The dialogues' sources and licences, with how many have each.
    pub sources: Vec<String>,
    /// The model behind each judge and system that was run from here.
    pub models: Vec<String>,
}

pub async fn of(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<Contents> {
    let release = purpose == Purpose::Release;
    let n = sqlx::query!(
        r#"with inside as (
             select count(*) filter (where left_out is null) as counted, count(*) as ratings,
                    count(distinct participant_id) as raters,
                    count(*) filter (where words and answers ?| $4) as written,
                    count(*) filter (where not words and answers ?| $4) as unwritten
             from exportable_rating($1, $2, $3)),
           consented as (
             select count(*) as ratings, count(distinct participant_id) as raters from consented_rating where study_id = $1),
           dialogues as (
             select count(*) as total, count(*) filter (where $2 and not coalesce(shareable, $3)) as withheld
             from dialogue where study_id = $1)
           select i.counted as "counted!", i.ratings - i.counted as "uncounted!", i.raters as "raters!",
                  i.written as "written!", i.unwritten as "unwritten!",
                  c.ratings - i.ratings as "private_ratings!", c.raters - i.raters as "private_raters!",
                  d.total - d.withheld as "dialogues!", d.withheld as "withheld!",
                  (select count(*) from verdict where study_id = $1) as "verdicts!",
                  (select count(*) from participant where study_id = $1 and withdrawal = 'erase') as "erased!"
           from inside i, consented c, dialogues d"#,
        study.id.0,
        release,
        study.definition.shareable,
        &study.definition.text_questions()
    );
    let n = n.fetch_one(&mut *conn).await?;
    let included = [
        (true, format!("{} by {}", count(n.counted, "counted rating"), count(n.raters, "rater"))),
        (
            n.uncounted > 0,
            format!(
                "{} that the report does not count, in their own file with the reason",
                count(n.uncounted, "rating")
            ),
        ),
        (n.written > 0, format!("The written answers of {}", count(n.written, "rating"))),
        (n.verdicts > 0, format!("{} by judges", count(n.verdicts, "verdict"))),
        (n.dialogues > 0, format!("The text of {}", count(n.dialogues, "dialogue"))),
    ];
    let left_out = [
        (
            n.private_ratings > 0,
            format!(
                "{} by {} who did not agree to a release",
                count(n.private_ratings, "rating"),
                count(n.private_raters, "rater")
            ),
        ),
        (
            n.unwritten > 0,
            format!(
                "The written answers of {}: the rater did not agree to be quoted or has corrected them, or the dialogue is not shareable",
                count(n.unwritten, "rating")
            ),
        ),
        (
            n.withheld > 0,
            format!(
                "The text of {} not marked shareable, and all that raters and judges wrote about them",
                count(n.withheld, "dialogue")
            ),
        ),
        (n.erased > 0, format!("Everything by {} who had their data erased", count(n.erased, "rater"))),
        (release, "Times of day: a release gives the day alone".into()),
        (true, "Account names, Prolific ids and the names of imported raters, which no export holds".into()),
    ];
    let sources = sqlx::query!(
        r#"select source, licence, count(*) as "n!" from dialogue where study_id = $1 group by 1, 2 order by 3 desc, 1, 2 limit 50"#,
        study.id.0
    );
    let stated = |text: Option<String>| text.unwrap_or_else(|| "not stated".into());
    let models = sqlx::query_scalar!(
        r#"select format('The %s `%s` is `%s`, with the settings `%s` and a prompt whose SHA-256 is `%s`.',
                         role, name, model, settings, prompt_sha256) as "line!"
           from model_setup where study_id = $1 order by role, name"#,
        study.id.0
    );
    let models = models.fetch_all(&mut *conn).await?;
    let sources = sources.fetch_all(conn).await?.into_iter();
    Ok(Contents {
        included: applying(included),
        left_out: applying(left_out),
        models,
        sources: sources
            .map(|s| {
                format!("{}. Source: {}. Licence: {}.", count(s.n, "dialogue"), stated(s.source), stated(s.licence))
            })
            .collect(),
    })
}

fn applying(lines: impl IntoIterator<Item = (bool, String)>) -> Vec<String> {
    lines.into_iter().filter_map(|(applies, line)| applies.then_some(line)).collect()
}
