//! The sentences of the methods on where dialogues, items and raters came from, and on who was left out.

use super::{Writer, listed};
use crate::base::prose::{count, number, percent};
use crate::report::provenance::{DialogueSource, Draw, ExcludedRaters};
use crate::study::Pairing;

fn were(n: i64) -> &'static str {
    if n == 1 { "was" } else { "were" }
}

impl Writer<'_> {
    /// The words that widen a sentence to the whole study, in a report on a part of it.
    fn of_the_whole(&self) -> &'static str {
        let selection = &self.report.selection;
        if selection.tags.is_empty() && selection.group.is_none() { "" } else { " in the whole study" }
    }

    /// `None` if no dialogue names its source.
    pub fn sources(&self) -> Option<String> {
        let sources = &self.report.provenance.sources;
        sources.iter().find(|each| each.source.is_some())?;
        let named = sources.iter().map(|DialogueSource { source, licence, dialogues }| {
            let licence = licence.as_ref().map(|licence| format!(", licence {licence}")).unwrap_or_default();
            format!(
                "{} ({}{licence})",
                source.as_deref().unwrap_or("a source that was not recorded"),
                count(dialogues, "dialogue")
            )
        });
        Some(format!("The dialogues{} came from {}.", self.of_the_whole(), listed(&named.collect::<Vec<_>>())))
    }

    pub fn draws(&self) -> Vec<String> {
        let seed = self.report.definition.seed.unwrap_or(0);
        let sentence = |Draw { dialogues, drawn, drawn_from, cut }: &Draw| {
            let sample = drawn.zip(*drawn_from).map(|(drawn, all)| match drawn < all {
                true => format!(
                    "came from a random sample of {} out of {} (seed {seed})",
                    number(drawn),
                    count(all, "conversation")
                ),
                false => format!("came from taking all {} of a file", count(all, "conversation")),
            });
            let cut = cut.as_ref().map(|turn| format!("{} cut after {turn}", were(*dialogues)));
            let steps: Vec<String> = sample.into_iter().chain(cut).collect();
            format!("Of the dialogues{}, {} {}.", self.of_the_whole(), number(dialogues), steps.join(", and "))
        };
        self.report.provenance.draws.iter().map(sentence).collect()
    }

    /// How items were made of replies, and drawn for people. Files may have listed their own.
    pub fn item_sampling(&self) -> Vec<String> {
        let definition = &self.report.definition;
        let seed = definition.seed.unwrap_or(0);
        let rule = match definition.pairing() {
            Pairing::All => Some("every two replies of different systems were paired".to_owned()),
            Pairing::Against(system) => Some(format!("{system} was paired with every other system")),
            Pairing::Sample(n) => {
                Some(format!("up to {} were drawn at random, with systems balanced (seed {seed})", count(n, "pair")))
            }
            Pairing::Single | Pairing::Dialogue => None,
        };
        let for_people = definition.human_sample.filter(|_| self.report.coverage.all.judges_only > 0).map(|size| {
            let most = self.report.coverage.most_of_a_dialogue;
            let beyond = if most > size as usize {
                format!(" Some dialogues had more than that, up to {most}.")
            } else {
                String::new()
            };
            format!(
                "The sample for people was set to {} a dialogue, drawn at random with systems balanced.{beyond}",
                count(size, "item")
            )
        });
        let of_dialogues =
            definition.human_dialogues.filter(|_| self.report.coverage.all.judges_only > 0).map(|share| {
                format!(
                    "The share of dialogues for people was set to {}, drawn at random (seed {seed}).",
                    percent(share)
                )
            });
        rule.map(|rule| format!("Where a dialogue did not come with its pairs, {rule}."))
            .into_iter()
            .chain(of_dialogues)
            .chain(for_people)
            .collect()
    }

    pub fn recruitment(&self) -> Option<String> {
        let raters = &self.report.provenance.raters;
        let ways = [
            (raters.from_prolific, "recruited on Prolific"),
            (raters.enrolled, "invited or enrolled by the study team"),
            (raters.imported, "known only from imported files"),
        ];
        let ways: Vec<String> =
            ways.iter().filter(|(n, _)| *n > 0).map(|(n, way)| format!("{} {} {way}", number(n), were(*n))).collect();
        (!ways.is_empty()).then(|| format!("Of the raters{}, {}.", self.of_the_whole(), listed(&ways)))
    }

    pub fn checks(&self) -> Vec<String> {
        let provenance = &self.report.provenance;
        let raters = &provenance.raters;
        let items: Vec<String> =
            provenance.checks.iter().map(|check| count(check.items, &format!("{} item", check.role))).collect();
        let sentences = [
            (!items.is_empty())
                .then(|| format!("The study also gave raters {}, which no figure counts.", listed(&items))),
            (raters.failed_qualification > 0)
                .then(|| format!("The qualification turned away {}.", count(raters.failed_qualification, "rater"))),
            (raters.failed_attention > 0).then(|| {
                format!("Failed attention items ended the part of {}.", count(raters.failed_attention, "rater"))
            }),
            (raters.erased > 0)
                .then(|| format!("We erased the data of {} who withdrew.", count(raters.erased, "rater"))),
        ];
        sentences.into_iter().flatten().collect()
    }

    pub fn excluded(&self) -> Vec<String> {
        let Some(excluded) = &self.report.exclusions else {
            return Vec::from_iter(
                self.report.provenance.exclusions.is_empty().then(|| "No rater’s ratings were excluded.".to_owned()),
            );
        };
        let by_sign =
            self.report.provenance.exclusions.iter().map(|ExcludedRaters { signs, raters }| match signs.as_deref() {
                None => format!("{} had no record of signs", number(raters)),
                Some([]) => format!("{} showed no automatic sign", number(raters)),
                Some(signs) => format!("{} showed {}", number(raters), signs.join(" with ")),
            });
        vec![
            format!(
                "We excluded {}, with {}.",
                count(excluded.raters, "further rater"),
                count(excluded.ratings, "rating")
            ),
            format!("Of those excluded{}, {}.", self.of_the_whole(), listed(&by_sign.collect::<Vec<_>>())),
        ]
    }
}
