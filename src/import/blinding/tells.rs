//! What gives an author away across a whole study: length, turns, Markdown, and coming up again and again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use crate::base::error::Result;
use crate::base::prose::{count, number, quoted};
use crate::study::{Study, SystemKind};

/// The fewest pairs that a warning rests on. Below it, a share is too easily chance.
const FEWEST_PAIRS: i64 = 10;
const TELLING_LENGTH_PERCENT: i64 = 75;
const TELLING_MARKDOWN_PERCENT: i64 = 25;
const TELLING_EXPOSURE: f64 = 2.0;

#[derive(Debug, Serialize, Deserialize)]
pub struct Remark {
    pub text: String,
    pub warns: bool,
}

/// Of the pairs of a human's reply and a model's, how many have more of something on each side.
#[derive(Default)]
struct Lean {
    model: i64,
    human: i64,
}

impl Lean {
    fn add(&mut self, model_is_a: bool, a: i64, b: i64) {
        self.model += if model_is_a { a } else { b };
        self.human += if model_is_a { b } else { a };
    }

    fn remark(&self, pairs: i64, telling: i64, sentence: impl Fn(&str, String) -> String) -> Remark {
        let (who, most) = if self.model >= self.human { ("model's", self.model) } else { ("human's", self.human) };
        let percent = (200 * most + pairs) / (2 * pairs);
        let share = format!("{} of {} of a human and a model ({percent}%)", number(most), count(pairs, "pair"));
        let warns = pairs >= FEWEST_PAIRS && percent >= telling;
        let lesson = if warns { " Raters can tell the author by that alone." } else { "" };
        Remark { text: sentence(who, share) + lesson, warns }
    }
}

/// What is to be said of the live items that people rate.
pub async fn remarks(conn: &mut PgConnection, study: &Study) -> Result<Vec<Remark>> {
    let meetings = sqlx::query!(
        r#"select a.system as a, b.system as "b?", count(*) as "items!",
                  count(*) filter (where a.chars > b.chars) as "a_longer!",
                  count(*) filter (where b.chars > a.chars) as "b_longer!",
                  count(*) filter (where a.markdown and not b.markdown) as "a_marked!",
                  count(*) filter (where b.markdown and not a.markdown) as "b_marked!",
                  count(b.id) filter (where jsonb_array_length(a.thread) is distinct from jsonb_array_length(b.thread)) as "uneven!"
           from item i join reply a on a.id = i.reply_a left join reply b on b.id = i.reply_b
           where i.study_id = $1 and i.role = 'study' and not i.judges_only and i.retired_at is null group by 1, 2"#,
        study.id.0
    );
    let mut pairs = 0;
    let mut uneven = 0;
    let mut length = Lean::default();
    let mut markdown = Lean::default();
    let mut met: BTreeMap<String, i64> = BTreeMap::new();
    for row in meetings.fetch_all(conn).await? {
        let is_model = |system: &str| study.definition.system_kind(system) == SystemKind::Model;
        if row.b.as_deref().is_some_and(|b| is_model(b) != is_model(&row.a)) {
            pairs += row.items;
            length.add(is_model(&row.a), row.a_longer, row.b_longer);
            markdown.add(is_model(&row.a), row.a_marked, row.b_marked);
        }
        uneven += row.uneven;
        for system in [Some(row.a), row.b].into_iter().flatten() {
            *met.entry(system).or_default() += row.items;
        }
    }
    let mut remarks = Vec::new();
    if pairs > 0 {
        remarks.push(
            length.remark(pairs, TELLING_LENGTH_PERCENT, |who, share| {
                format!("The {who} reply is the longer in {share}.")
            }),
        );
        remarks.push(markdown.remark(pairs, TELLING_MARKDOWN_PERCENT, |who, share| {
            format!("Only the {who} reply has Markdown in {share}.")
        }));
    } else if !met.is_empty() {
        let text = "No item sets a human's reply beside a model's, so length and Markdown are not compared.";
        remarks.push(Remark { text: text.into(), warns: false });
    }
    if uneven > 0 {
        let pairs = count(uneven, "pair");
        let text = format!(
            "In {pairs}, one side has more turns than the other. That is no fair match, and may give its author away."
        );
        remarks.push(Remark { text, warns: true });
    }
    remarks.extend(exposure(&met));
    Ok(remarks)
}

fn exposure(met: &BTreeMap<String, i64>) -> Option<Remark> {
    let (system, &most) = met.iter().max_by_key(|(_, times)| **times).filter(|_| met.len() > 1)?;
    let others = (met.values().sum::<i64>() - most) as f64 / (met.len() - 1) as f64;
    let times = most as f64 / others;
    let text = format!(
        "Raters will meet {} {times:.1} times as often as each other system, on average, and may learn its voice.",
        quoted(system)
    );
    (most >= FEWEST_PAIRS && times >= TELLING_EXPOSURE).then_some(Remark { text, warns: true })
}
