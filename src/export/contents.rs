//! What a bundle holds and what it leaves out, in words.

use sqlx::PgConnection;

use super::{BundleOptions, Purpose, WorkbookChoice, codes, writing};
use crate::base::error::Result;
use crate::base::prose::count;
use crate::models::ModelRole;
use crate::models::record::{self, ModelRecord};
use crate::report;
use crate::study::{Study, Task, frozen};

/// Lines for the Export page, the command and the data card.
pub struct Contents {
    pub included: Vec<String>,
    /// Each with its reason.
    pub left_out: Vec<String>,
    /// The dialogues' sources and licences, with how many have each.
    pub sources: Vec<String>,
    /// The model behind each judge and system that was run from here.
    pub models: Vec<ModelRecord>,
    pub has_codes: bool,
    pub has_plan: bool,
    /// No counted rating is from an import that was not declared one.
    pub is_random_sample: bool,
}

pub async fn of(conn: &mut PgConnection, study: &Study, options: BundleOptions) -> Result<Contents> {
    let counts = bundle_counts(conn, study, options.purpose).await?;
    let models = record::all(conn, study).await?;
    let task = study.definition.task();
    let [written, unwritten] = writing::in_words(conn, study, options.purpose).await?;
    let mut included = Vec::from_iter(written);
    included.extend(if task.is_writing() { Vec::new() } else { included_answers(&counts) });
    included.extend(included_material(&counts));
    let mut left_out = Vec::from_iter(unwritten);
    left_out.extend(if task.is_writing() { Vec::new() } else { left_out_answers(&counts) });
    left_out.extend(left_out_material(&counts, options, task));
    let has_sequels = sqlx::query_scalar!(
        r#"select exists (select from dialogue where study_id = $1 and (script <> '[]' or persona is not null)) as "any!""#,
        study.id.0
    );
    if has_sequels.fetch_one(&mut *conn).await? {
        included.push("The script or persona of each dialogue whose text is in the bundle".into());
    }
    if !models.is_empty() {
        included.push(format!("The id, decoding, dates and full prompt of {}", count(models.len(), "model")));
    }
    if models.iter().any(|model| model.role == ModelRole::Judge) {
        included.push("The judges' reasoning, unless it is about a text that is left out".into());
    }
    let codes = codes::in_words(conn, study, options.purpose).await?;
    let has_codes = codes.is_some();
    included.extend(codes);
    let has_plan = frozen::find(&mut *conn, study).await?.is_some();
    included.extend(has_plan.then(|| "The frozen plan".to_owned()));
    if study.hides_scores() {
        included.push(
            "Each rating's systems, although scores are hidden. The methods paragraph will note this export".into(),
        );
    }
    let is_random_sample = report::is_random_sample(conn, study).await?;
    Ok(Contents {
        has_codes,
        has_plan,
        is_random_sample,
        included,
        left_out,
        models,
        sources: sources(conn, study).await?,
    })
}

/// How much of a study is in a bundle, and how much is not. "Private" is without consent to a release.
struct BundleCounts {
    counted_ratings: i64,
    uncounted_ratings: i64,
    raters_counted: i64,
    raters_uncounted: i64,
    ratings_with_words: i64,
    ratings_with_words_withheld: i64,
    private_ratings: i64,
    private_raters: i64,
    dialogues_with_text: i64,
    dialogues_unshareable: i64,
    dialogues_retired: i64,
    dialogues_without_text: i64,
    replies_withheld: i64,
    verdicts: i64,
    erased_raters: i64,
}

async fn bundle_counts(conn: &mut PgConnection, study: &Study, purpose: Purpose) -> Result<BundleCounts> {
    let release = purpose == Purpose::Release;
    let query = sqlx::query!(
        r#"with inside as (
             select count(*) filter (where left_out is null) as counted, count(*) as ratings,
                    count(distinct participant_id) as raters,
                    count(distinct participant_id) filter (where left_out is null) as raters_counted,
                    count(distinct participant_id) filter (where left_out is not null) as raters_uncounted,
                    count(*) filter (where words and answers ?| $4) as written,
                    count(*) filter (where not words and answers ?| $4) as unwritten
             from exportable_rating($1, $2, $3)),
           consented as (
             select count(*) as ratings, count(distinct participant_id) as raters from consented_rating where study_id = $1),
           held as materialized (select id from exportable_dialogue($1, $2, $3)),
           dialogues as (
             select count(*) as total, count(*) filter (where turns = '[]') as empty,
                    count(*) filter (where $2 and turns <> '[]' and not retired and not coalesce(shareable, $3)) as unshareable,
                    (select count(*) from held) as held
             from dialogue where study_id = $1)
           select i.counted as "counted!", i.ratings - i.counted as "uncounted!",
                  i.raters_counted as "raters_counted!", i.raters_uncounted as "raters_uncounted!",
                  i.written as "written!", i.unwritten as "unwritten!",
                  c.ratings - i.ratings as "private_ratings!", c.raters - i.raters as "private_raters!",
                  d.held as "dialogues!", d.unshareable as "unshareable!", d.empty as "empty!",
                  d.total - d.held - d.unshareable - d.empty as "retired!",
                  (select count(*) from held join reply on dialogue_id = held.id)
                    - (select count(*) from held, exportable_reply(held.id, $2))
                    - (select count(*) from unreleased_reply u join reply r using (id)
                       where $2 and not r.purged and u.dialogue_id in (select id from held)) as "replies_withheld!",
                  (select count(*) from verdict where study_id = $1) as "verdicts!",
                  (select count(*) from participant where study_id = $1 and withdrawal = 'erase') as "erased!"
           from inside i, consented c, dialogues d"#,
        study.id.0,
        release,
        study.definition.shareable,
        &study.definition.text_questions()
    );
    let row = query.fetch_one(conn).await?;
    Ok(BundleCounts {
        counted_ratings: row.counted,
        uncounted_ratings: row.uncounted,
        raters_counted: row.raters_counted,
        raters_uncounted: row.raters_uncounted,
        ratings_with_words: row.written,
        ratings_with_words_withheld: row.unwritten,
        private_ratings: row.private_ratings,
        private_raters: row.private_raters,
        dialogues_with_text: row.dialogues,
        dialogues_unshareable: row.unshareable,
        dialogues_retired: row.retired,
        dialogues_without_text: row.empty,
        replies_withheld: row.replies_withheld,
        verdicts: row.verdicts,
        erased_raters: row.erased,
    })
}

fn included_answers(counts: &BundleCounts) -> Vec<String> {
    let ratings = count(counts.counted_ratings, "counted rating");
    let raters = count(counts.raters_counted, "rater");
    let mut lines = vec![format!("{ratings} by {raters}")];
    if counts.uncounted_ratings > 0 {
        let ratings = count(counts.uncounted_ratings, "rating");
        let raters = count(counts.raters_uncounted, "rater");
        lines.push(format!("{ratings} that the report does not count, by {raters}, in their own file with the reason"));
    }
    if counts.ratings_with_words > 0 {
        lines.push(format!("The written answers of {}", count(counts.ratings_with_words, "rating")));
    }
    if counts.verdicts > 0 {
        lines.push(format!("{} by judges", count(counts.verdicts, "verdict")));
    }
    lines.push("The names of systems, judges and raters' groups, and the consent basis of imported ratings".into());
    lines
}

fn included_material(counts: &BundleCounts) -> Vec<String> {
    let mut lines = Vec::new();
    if counts.dialogues_with_text > 0 {
        lines.push(format!("The text of {}", count(counts.dialogues_with_text, "dialogue")));
    }
    lines.push("Every dialogue's id, tags, source and licence, whether or not its text is in the bundle".into());
    lines.push("The study's settings, with its instructions, consent text and support contacts".into());
    lines
}

fn left_out_answers(counts: &BundleCounts) -> Vec<String> {
    let mut lines = Vec::new();
    if counts.private_ratings > 0 {
        let ratings = count(counts.private_ratings, "rating");
        let raters = count(counts.private_raters, "rater");
        lines.push(format!("{ratings} by {raters} who did not agree to a release"));
    }
    if counts.ratings_with_words_withheld > 0 {
        let ratings = count(counts.ratings_with_words_withheld, "rating");
        lines.push(format!(
            "The written answers of {ratings}: the rater did not agree to be quoted or has corrected them, \
             the dialogue is not shareable, or the item is retired or has a withheld reply"
        ));
    }
    lines
}

fn left_out_material(counts: &BundleCounts, options: BundleOptions, task: Task) -> Vec<String> {
    let mut lines = Vec::new();
    if counts.dialogues_retired > 0 {
        let dialogues = count(counts.dialogues_retired, "retired dialogue");
        lines.push(format!("The text of {dialogues}, and all that raters and judges wrote about them"));
    }
    if counts.dialogues_without_text > 0 {
        let dialogues = count(counts.dialogues_without_text, "dialogue");
        lines.push(format!("The text of {dialogues}, which was purged or came withheld"));
    }
    if counts.replies_withheld > 0 {
        let replies = count(counts.replies_withheld, "reply");
        lines.push(format!(
            "The text of {replies}, which was purged, retired or withheld, in dialogues that are otherwise whole"
        ));
    }
    if counts.dialogues_unshareable > 0 {
        let dialogues = count(counts.dialogues_unshareable, "dialogue");
        lines.push(format!(
            "The text of {dialogues} not marked shareable, or no longer so since an item was retired for personal data, \
             and all that raters and judges wrote about them"
        ));
    }
    if counts.erased_raters > 0 {
        lines.push(format!("Everything by {} who had their data erased", count(counts.erased_raters, task.person())));
    }
    if options.purpose == Purpose::Release {
        lines.push("Times of day: a release gives the day alone".into());
    }
    lines
        .push("Account names, Prolific ids and the names of imported raters and writers, which no export holds".into());
    if options.workbook == WorkbookChoice::LeftOut {
        lines.push("The Excel workbook, as was asked: the CSV and JSON Lines files hold the same tables".into());
    }
    lines
}

async fn sources(conn: &mut PgConnection, study: &Study) -> Result<Vec<String>> {
    let query = sqlx::query!(
        r#"select source, licence, count(*) as "n!" from dialogue where study_id = $1 group by 1, 2 order by 3 desc, 1, 2 limit 50"#,
        study.id.0
    );
    let mut lines = Vec::new();
    for row in query.fetch_all(conn).await? {
        let dialogues = count(row.n, "dialogue");
        let source = row.source.as_deref().unwrap_or("not stated");
        let licence = row.licence.as_deref().unwrap_or("not stated");
        lines.push(format!("{dialogues}. Source: {source}. Licence: {licence}."));
    }
    Ok(lines)
}
