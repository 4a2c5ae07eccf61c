//! Tests of the whole report, on studies that are made in memory.

mod assisted;
mod claims;
mod planted;
mod reference;

use std::collections::HashMap;

use sqlx::types::Json;

use super::data::{AnswerRow, Data, Dialogue, Item, Rater, Reply};
use super::load::StudyRows;
use super::{Report, Selection};
use crate::db::ids::{DialogueId, ItemId};
use crate::study::{Answer, Criterion, Side, StudyFile};

/// A study's rows, as they are added. Items must come in the order of their dialogues.
pub struct Sketch {
    rows: StudyRows,
    answer_numbers: HashMap<String, u32>,
}

fn place_of(names: &mut Vec<String>, name: &str) -> usize {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    })
}

impl Sketch {
    pub fn new(settings: &str) -> Self {
        let file = format!("slug = \"planted\"\ntitle = \"Planted study\"\nsynthetic = true\n{settings}");
        let rows = StudyRows {
            definition: StudyFile::parse("study.toml", &file).unwrap().resolve(&[]).unwrap(),
            dialogues: Vec::new(),
            items: Vec::new(),
            systems: Vec::new(),
            raters: Vec::new(),
            judges: Vec::new(),
            answers: Vec::new(),
            ratings: Vec::new(),
            verdicts: Vec::new(),
            skips: HashMap::new(),
            opt_outs: Vec::new(),
            models: Vec::new(),
            authors: Default::default(),
            coded: Default::default(),
            provenance: Default::default(),
            is_random_sample: true,
            hides_scores: false,
            score_hiding: Vec::new(),
            plan: None,
        };
        Self { rows, answer_numbers: HashMap::new() }
    }

    pub fn dialogue(&mut self, turn_type: &str, checklist: Vec<Criterion>) {
        let n = self.rows.dialogues.len();
        let tags = Json([("turn_type".to_owned(), turn_type.to_owned())].into());
        self.rows.dialogues.push(Dialogue {
            id: DialogueId(n as i64),
            name: format!("d{n}"),
            cluster: n,
            tags,
            checklist: Json(checklist),
        });
    }

    /// Adds an item of up to two systems to the last dialogue, and returns its number.
    pub fn item(&mut self, systems: &[&str]) -> u32 {
        let rows = &mut self.rows;
        let n = rows.items.len();
        let mut replies = systems.iter().zip(2 * n as i64..).map(|(name, id)| Reply {
            id: crate::db::ids::ReplyId(id),
            system: place_of(&mut rows.systems, name),
            chars: Some(100),
        });
        let (a, b) = (replies.next(), replies.next());
        let dialogue = rows.dialogues.len() - 1;
        rows.items.push(Item {
            id: ItemId(n as i64),
            name: format!("i{n}"),
            dialogue,
            a,
            b,
            judges_only: false,
            retired: false,
            rated_once: false,
            batch: Some(1),
            chance: None,
        });
        n as u32
    }

    /// Says how the last item was drawn.
    pub fn drawn(&mut self, batch: i32, chance: Option<f64>) {
        let item = self.rows.items.last_mut().unwrap();
        item.batch = Some(batch);
        item.chance = chance;
    }

    fn row(&mut self, item: u32, by: usize, shown_first: Option<Side>, answers: &[(&str, Answer)]) -> AnswerRow {
        let json =
            serde_json::to_string(&answers.iter().cloned().collect::<std::collections::BTreeMap<_, _>>()).unwrap();
        let answers = *self.answer_numbers.entry(json).or_insert_with_key(|json| {
            self.rows.answers.push(json.clone());
            self.rows.answers.len() as u32 - 1
        });
        AnswerRow { item, by: by as u32, answers, shown_first, imported: true }
    }

    /// Raters with an even number are in the group `experts`, and the others in `crowd`.
    pub fn rate(&mut self, item: u32, rater: usize, answers: &[(&str, Answer)]) {
        for n in self.rows.raters.len()..=rater {
            let group = ["experts", "crowd"][n % 2].into();
            self.rows.raters.push(Rater { pseudonym: format!("R-{n}"), group, excluded: false });
        }
        let row = self.row(item, rater, None, answers);
        self.rows.ratings.push(row);
    }

    pub fn judge(&mut self, item: u32, judge: &str, shown_first: Option<Side>, answers: &[(&str, Answer)]) {
        let judge = place_of(&mut self.rows.judges, judge);
        let row = self.row(item, judge, shown_first, answers);
        self.rows.verdicts.push(row);
    }

    pub fn data(self) -> Data {
        Data::new(self.rows).unwrap()
    }
}

fn report(data: &Data) -> Report {
    Report::new(data, Selection::default()).unwrap()
}
