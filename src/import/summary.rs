//! What an import added, or would add.

use serde::Serialize;

use super::ImportKind;
use crate::base::problems::Problems;
use crate::base::prose::{count, some_of};
use crate::study::effort;

#[derive(Clone, Debug, Default, Serialize, utoipa::ToSchema)]
pub struct Summary {
    /// `items`, `verdicts` or `ratings`.
    #[schema(value_type = String)]
    pub kind: ImportKind,
    pub dry_run: bool,
    pub dialogues: u64,
    pub replies: u64,
    pub items: u64,
    /// The new items that are retired from the start: their file says so, or their text is retired or purged.
    pub items_retired: u64,
    /// The new items that people will rate, the ratings that they call for, and the time those take.
    pub items_for_people: u64,
    pub ratings_needed: u64,
    pub rater_hours: f64,
    /// New ratings or verdicts, and new answers, some of which may join earlier ratings or verdicts.
    pub labels: u64,
    pub answers: u64,
    pub new_raters: u64,
    /// Items that imported ratings leave with more than `ratings_per_item`.
    pub items_over: u64,
    /// Dialogues or answers that were stored already, just as the file has them.
    pub unchanged: u64,
    /// Rows or answers that repeat an earlier one in the files.
    pub repeated: u64,
    /// How many dialogues the sample was drawn from, if one was asked for.
    pub drawn_from: Option<u64>,
    /// The systems that now count as people, and did not before.
    pub new_people: Vec<String>,
    pub warnings: Problems,
    /// Warnings about the study as the import leaves it.
    pub cautions: Vec<String>,
}

impl Summary {
    pub(super) fn new(kind: ImportKind, dry_run: bool) -> Self {
        Self { kind, dry_run, ..Self::default() }
    }

    pub fn adds_anything(&self) -> bool {
        self.dialogues + self.replies + self.items + self.answers > 0
    }

    pub fn headline(&self) -> String {
        let verb = if self.dry_run { "Would add" } else { "Added" };
        let answers = count(self.answers, "answer");
        match self.kind {
            _ if !self.adds_anything() => format!("{verb} nothing."),
            ImportKind::Items => format!(
                "{verb} {}, {} and {}.",
                count(self.dialogues, "dialogue"),
                count(self.replies, "reply"),
                count(self.items, "item")
            ),
            ImportKind::Verdicts => format!("{verb} {} with {answers}.", count(self.labels, "verdict")),
            ImportKind::Ratings => format!(
                "{verb} {} with {answers}, and {}.",
                count(self.labels, "rating"),
                count(self.new_raters, "rater")
            ),
        }
    }

    /// The headline, and then what follows from it.
    pub fn sentences(&self) -> Vec<String> {
        let mut lines = vec![self.headline()];
        if let Some(all) = self.drawn_from {
            lines.push(format!("The sample is drawn from {}.", count(all, "dialogue")));
        }
        if self.items > 0 {
            let time = effort::in_words(self.rater_hours);
            lines.push(format!(
                "People rate {} of them: {}, about {time}.",
                crate::base::prose::number(self.items_for_people),
                count(self.ratings_needed, "rating")
            ));
        }
        if self.items_retired > 0 {
            lines.push(format!(
                "Retired from the start, as the file says so or the text is retired or purged: {}.",
                count(self.items_retired, "item")
            ));
        }
        if self.items_over > 0 {
            lines.push(format!(
                "That leaves {} with more ratings than the study asks for. They all count.",
                count(self.items_over, "item")
            ));
        }
        if self.unchanged > 0 {
            let noun = if self.kind == ImportKind::Items { "dialogue" } else { "answer" };
            lines.push(format!("Already stored: {}.", count(self.unchanged, noun)));
        }
        if self.repeated > 0 {
            let noun = if self.kind == ImportKind::Items { "row" } else { "answer" };
            lines.push(format!("Repeated in the files, and taken once: {}.", count(self.repeated, noun)));
        }
        if !self.new_people.is_empty() {
            lines.push(format!("Counted as people: {}.", some_of(&self.new_people)));
        }
        lines
    }
}
