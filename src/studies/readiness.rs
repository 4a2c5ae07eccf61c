//! The checklist before a study opens.

use sqlx::PgPool;

use super::Study;
use crate::consent::forms;
use crate::error::Result;
use crate::prose::{count, number};
use crate::rating::progress::Progress;

const WORDS_A_MINUTE: f64 = 220.0;
const SECONDS_A_QUESTION: f64 = 4.0;
const CHARACTERS_A_WORD: f64 = 5.7;

/// A rough guess at the time that one rating takes.
pub fn rating_seconds(words: f64, questions: f64) -> f64 {
    words * 60.0 / WORDS_A_MINUTE + questions * SECONDS_A_QUESTION
}

pub struct Check {
    pub ready: bool,
    pub name: &'static str,
    /// The study's page on which it is dealt with.
    pub page: &'static str,
    pub finding: String,
}

pub async fn checklist(db: &PgPool, study: &Study, progress: &Progress) -> Result<Vec<Check>> {
    let definition = &study.definition;
    let facts = sqlx::query!(
        r#"with dialogues as (
             select id, jsonb_array_length(checklist) as criteria,
                    (select sum(length(turn ->> 'text')) from jsonb_array_elements(turns) turn) as chars
             from dialogue where study_id = $1 offset 0)
           select coalesce(sum(s.open * (d.chars + a.chars + coalesce(b.chars, 0))), 0)::float8 as "chars!",
                  coalesce(sum(s.open * d.criteria), 0)::float8 as "criteria!", count(distinct s.dialogue_id) as "dialogues!",
                  (select count(*) from item where study_id = $1 and role in ('qualification', 'gold', 'attention')
                     and retired_at is null and coalesce(expected, '{}') = '{}') as "unmarked!",
                  (select quota from prolific where study_id = $1)
           from slots s join dialogues d on d.id = s.dialogue_id join item i on i.id = s.item_id
           join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where s.study_id = $1 and s.open > 0"#,
        study.id
    );
    let facts = facts.fetch_one(db).await?;
    let ratings = progress.ratings_wanted - progress.ratings_filled;
    let questions = ratings as f64 * definition.rater_questions().count() as f64 + facts.criteria;
    let hours = rating_seconds(facts.chars / CHARACTERS_A_WORD, questions) / 3600.0;

    let cap = facts.quota.map(i64::from).or(definition.max_items_per_rater.map(i64::from));
    // Gold and attention items take their share of a cap.
    let for_checks = if study.has_checks { definition.gold_rate + definition.attention_rate } else { 0.0 };
    let each = [
        cap.map(|cap| (cap as f64 * (1.0 - for_checks)) as i64),
        definition.once_per_dialogue.then_some(facts.dialogues),
    ];
    let each = each.into_iter().flatten().min().unwrap_or(progress.items).clamp(1, progress.items.max(1));
    let needed = ((ratings + each - 1) / each).max(definition.ratings_per_item.into());
    let raters = match facts.quota {
        Some(_) => format!(
            "{} enrolled. Without them, it takes {} on Prolific.",
            number(progress.raters_able),
            count(needed, "place")
        ),
        None => format!(
            "{} enrolled. It takes at least {}, doing up to {} each.",
            number(progress.raters_able),
            number(needed),
            count(each, "item")
        ),
    };

    let consent = forms::check_complete(definition);
    let written = |text: &str, missing: &str| {
        (!text.trim().is_empty(), if text.trim().is_empty() { missing } else { "Written." }.to_owned())
    };
    let check = |name, page, (ready, finding): (bool, String)| Check { ready, name, page, finding };
    let mut checks = vec![
        check(
            "Items",
            "/import",
            (progress.items > 0, format!("{} for people to rate.", count(progress.items, "item"))),
        ),
        check(
            "Consent",
            "/consent-form",
            (consent.is_ok(), consent.err().map_or("Written.".into(), |why| why.to_string())),
        ),
        check("Instructions", "/settings", written(&definition.instructions, "None yet.")),
        check("Support contacts", "/settings", written(&definition.support, "None yet, so raters get a general text.")),
        check("Raters", "/raters", (facts.quota.is_some() || progress.raters_able >= needed, raters)),
        check(
            "Work",
            "/settings",
            (ratings > 0, format!("{}, about {hours:.1} rater-hours.", count(ratings, "rating"))),
        ),
    ];
    if facts.unmarked > 0 {
        let finding =
            format!("{} will not be served, as they have no `expected` answers.", count(facts.unmarked, "check item"));
        checks.push(check("Quality checks", "/import", (false, finding)));
    }
    Ok(checks)
}
