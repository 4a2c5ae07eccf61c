//! Finds the item that a row of answers is about, and which way round the row has its replies.

use std::collections::{BTreeSet, HashMap};

use sqlx::PgConnection;
use sqlx::types::Json;

use crate::base::error::Result;
use crate::base::prose::{either, quoted};
use crate::db::ids::ItemId;
use crate::import::read::column_key;
use crate::import::records::{Author, Subject};
use crate::study::{Criterion, Study};

pub struct KnownItem {
    pub id: ItemId,
    pub name: String,
    pub checklist: Vec<Criterion>,
    /// `a` and then `b`, as far as it has them.
    pub replies: Vec<KnownReply>,
}

pub struct KnownReply {
    name: String,
    pub system: String,
    text_sha256: Option<Vec<u8>>,
}

impl KnownReply {
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.system == name || column_key(&self.system) == column_key(name)
    }

    fn is(&self, author: &Author) -> bool {
        self.is_called(&author.name) && (author.text_sha256.is_none() || author.text_sha256 == self.text_sha256)
    }
}

impl KnownItem {
    /// Each way in which these are its replies: `true` for the other way round.
    fn swaps(&self, authors: &[Author]) -> Vec<bool> {
        let fits = match (&self.replies[..], authors) {
            ([a, b], [first, second]) => [a.is(first) && b.is(second), a.is(second) && b.is(first)],
            ([only], [author]) => [only.is(author), false],
            (_, [_, _, ..]) => [false, false],
            _ => [true, false],
        };
        [false, true].into_iter().zip(fits).filter(|(_, fits)| *fits).map(|(swapped, _)| swapped).collect()
    }
}

#[derive(Default)]
pub struct Subjects {
    items: HashMap<String, KnownItem>,
    /// The ids of each dialogue's items.
    dialogues: HashMap<String, Vec<String>>,
}

impl Subjects {
    pub async fn load(conn: &mut PgConnection, study: &Study, wanted: impl Iterator<Item = &Subject>) -> Result<Self> {
        let mut names = BTreeSet::new();
        let mut with_texts = false;
        for subject in wanted {
            names.extend([subject.name.as_str(), subject.name.trim()]);
            names.extend(subject.threads_name.as_deref());
            with_texts |= subject.authors.iter().any(|author| author.text_sha256.is_some());
        }
        let rows = sqlx::query!(
            r#"select i.id as "id!: ItemId", i.name as "name!", d.name as dialogue, d.checklist as "checklist: Json<Vec<Criterion>>",
                      r.name as "reply?", r.system as "system?", case when $3 then sha256(convert_to(r.text, 'UTF8')) end as text_sha256
               from (select i.* from unnest($2::text[]) as wanted (name),
                       lateral (select id, name, dialogue_id, reply_a, reply_b from item
                                where study_id = $1 and name = wanted.name offset 0) i
                     union
                     select i.* from unnest($2::text[]) as wanted (name),
                       lateral (select id from dialogue where study_id = $1 and name = wanted.name offset 0) d,
                       lateral (select id, name, dialogue_id, reply_a, reply_b from item
                                where dialogue_id = d.id offset 0) i) i,
                    lateral (select name, checklist from dialogue where id = i.dialogue_id offset 0) d
               left join lateral (select id, name, system, text from reply where id in (i.reply_a, i.reply_b) offset 0) r on true
               order by i.id, r.id <> i.reply_a"#,
            study.id.0,
            Vec::from_iter(names) as _,
            with_texts
        );
        let mut found = Self::default();
        for row in rows.fetch_all(conn).await? {
            let item = found.items.entry(row.name.clone()).or_insert_with(|| {
                found.dialogues.entry(row.dialogue).or_default().push(row.name.clone());
                KnownItem { id: row.id, name: row.name, checklist: row.checklist.0, replies: Vec::new() }
            });
            let reply = row.reply.zip(row.system);
            item.replies.extend(reply.map(|(name, system)| KnownReply { name, system, text_sha256: row.text_sha256 }));
        }
        Ok(found)
    }

    /// The item, and whether the row's `a` is the item's `b`.
    pub fn find(&self, study: &Study, subject: &Subject) -> Result<(&KnownItem, bool), String> {
        let name = quoted(&subject.name);
        let named = self.items.get(&subject.name).or_else(|| self.items.get(subject.name.trim()));
        let dialogues = [subject.name.trim()].into_iter().chain(subject.threads_name.as_deref());
        let of_dialogues: Vec<&String> = dialogues.filter_map(|name| self.dialogues.get(name)).flatten().collect();
        let of_dialogue = Some(of_dialogues).filter(|items| !items.is_empty());
        if let Some(item) = named.filter(|_| subject.is_item || of_dialogue.is_none()) {
            if item.swaps(&subject.authors) == [true] {
                return Err(format!(
                    "This row has the systems of item {name} the other way round, so its `a` could be either reply. \
                     Map this column to `ignore` to go by the systems, or the systems' columns to go by the item."
                ));
            }
            return Ok((item, false));
        }
        let listing = || format!("`blindpair study items {}` lists their ids.", study.slug());
        let Some(items) = of_dialogue else {
            let what = if subject.is_item { "item" } else { "item of dialogue" };
            return Err(format!("The study has no {what} {name}. Import the items first; {}", listing()));
        };
        let items = items.into_iter().filter_map(|item| self.items.get(item));
        let mut fitting = items.flat_map(|item| item.swaps(&subject.authors).into_iter().map(move |swap| (item, swap)));
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => Err(format!(
                "The row could be about more than one item or order in dialogue {name}. Add columns for the systems, \
                 or an `item` column; {}",
                listing()
            )),
            (None, _) => Err(format!(
                "Dialogue {name} has no item with this row's replies ({}). Import the items first, with the same \
                 systems and texts.",
                either(subject.authors.iter().map(|author| author.name.as_str())).replace("` or `", "` and `")
            )),
        }
    }
}
