//! The facts that the Human Evaluation Datasheet asks for (Shimorina and Belz, 2022), under its numbers and in our words.

use super::{NamedQuestion, Writer, listed};
use crate::base::prose::{count, number};
use crate::study::{ItemShape, Question};

pub struct DatasheetEntry {
    pub number: &'static str,
    pub topic: String,
    /// `None` where the study does not know.
    pub answer: Option<String>,
}

fn entry(number: &'static str, topic: &str, answer: impl Into<Option<String>>) -> DatasheetEntry {
    DatasheetEntry { number, topic: topic.to_owned(), answer: answer.into() }
}

fn joined(sentences: impl IntoIterator<Item = String>) -> Option<String> {
    Some(Vec::from_iter(sentences).join(" ")).filter(|text| !text.is_empty())
}

impl Writer<'_> {
    pub fn datasheet(&self) -> Vec<DatasheetEntry> {
        let mut entries = Vec::from_iter(self.systems_and_sample().into_iter().chain(self.raters_and_design()));
        for question in self.report.definition.rater_questions() {
            let results = self.questions.iter().find(|each| each.id == question.id);
            entries.extend(results.into_iter().flat_map(|results| self.criterion(question, results)));
        }
        entries.extend([
            entry("5.1", "Approval by an ethics board", None),
            entry("5.2", "Personal data in the outputs or the answers", None),
            entry("5.3", "Data of special categories, such as on health", None),
            entry("5.4", "Assessments of impact", None),
        ]);
        entries
    }

    /// What holds only for ratings that were given here. It is not known of imported ones.
    fn if_collected(&self, answer: impl Into<String>) -> Option<String> {
        let report = self.report;
        let imported = if report.imported > 0 { " This is not known of the imported ratings." } else { "" };
        (report.counts.ratings > report.imported).then(|| answer.into() + imported)
    }

    fn systems_and_sample(&self) -> Vec<DatasheetEntry> {
        let report = self.report;
        let has_replies = report.definition.item_shape() != ItemShape::Dialogue;
        let of_systems =
            |text: &str| if has_replies { text } else { "Labels on the dialogue. No replies were rated." }.to_owned();
        let rated = report.coverage.systems.iter().map(|(system, items)| format!("{system}: {}", number(items.rated)));
        let rated = match Vec::from_iter(rated).join("; ") {
            list if list.is_empty() => format!("People rated {}.", count(report.counts.items, "item")),
            list => format!("Items that people rated, by system. {list}."),
        };
        let (output, task) = match report.threads {
            Some(_) => ("Text: the supporter’s turns in the rest of the dialogue.", "Generating turns of a dialogue."),
            None => ("Text: the supporter’s next turn.", "Generating a turn of a dialogue."),
        };
        let chosen = self.sources().into_iter().chain(self.draws()).chain(self.item_sampling());
        vec![
            entry("1.1", "The paper", None),
            entry("1.2", "Where the data and the materials are", None),
            entry("1.3", "Whom to ask", None),
            entry("2.1", "The systems’ input", "Text: a dialogue between a seeker and a supporter.".to_owned()),
            entry("2.2", "Their output", of_systems(output)),
            entry("2.3", "Their task", of_systems(task)),
            entry("2.4", "The language of the input", None),
            entry("2.5", "The language of the output", None),
            entry("3.1.1", "How many outputs were evaluated", rated),
            entry("3.1.2", "How they were chosen", joined(chosen)),
            entry("3.1.3", "The sample’s statistical power", None),
        ]
    }

    fn raters_and_design(&self) -> Vec<DatasheetEntry> {
        let report = self.report;
        let definition = &report.definition;
        let warm_ups = report
            .provenance
            .checks
            .iter()
            .filter(|check| ["practice", "qualification"].contains(&check.role.as_str()));
        let instructions = (!definition.instructions.trim().is_empty()).then(|| "written instructions".to_owned());
        let training: Vec<String> = instructions
            .into_iter()
            .chain(warm_ups.map(|check| count(check.items, &format!("{} item", check.role))))
            .collect();
        let training = if training.is_empty() {
            "None in the tool.".to_owned()
        } else {
            format!("They were given {}.", listed(&training))
        };
        let seen = match definition.item_shape() {
            ItemShape::Pair => {
                "The dialogue and two replies side by side, with nothing that names a system, and the questions."
            }
            ItemShape::Single => "The dialogue and one reply, with nothing that names a system, and the questions.",
            ItemShape::Dialogue => "The dialogue and the questions.",
        };
        let pace = format!(
            "They worked at their own pace, and could stop and return. An item was held for them for {}.",
            count(definition.lease_minutes, "minute")
        );
        let assurance = self.checks().into_iter().chain(self.excluded());
        vec![
            entry(
                "3.2.1",
                "How many evaluators",
                format!(
                    "{}, who gave {}.",
                    count(report.counts.raters, "rater"),
                    count(report.counts.ratings, "rating")
                ),
            ),
            entry("3.2.2", "What kind: experts or not, paid or not, known to the authors or not", None),
            entry(
                "3.2.3",
                "How they were recruited",
                self.recruitment().filter(|_| report.counts.ratings > report.imported),
            ),
            entry("3.2.4", "Their training", self.if_collected(training)),
            entry("3.2.5", "Their other characteristics", None),
            entry("3.3.1", "Preregistration", self.registration()),
            entry(
                "3.3.2",
                "How answers were collected",
                self.if_collected(format!("In a browser, with blindpair {}.", env!("CARGO_PKG_VERSION"))),
            ),
            entry("3.3.3", "Quality assurance", joined(assurance).filter(|_| report.counts.ratings > 0)),
            entry("3.3.4", "What evaluators saw", self.if_collected(seen)),
            entry("3.3.5", "How free they were in when, and how fast, they worked", self.if_collected(pace)),
            entry(
                "3.3.6",
                "Whether they could ask questions or give feedback",
                self.if_collected("They could skip an item, and flag it with a note."),
            ),
            entry("3.3.7", "The conditions under which they worked", None),
            entry("3.3.8", "How those conditions varied", None),
        ]
    }

    /// The part that the datasheet repeats for each criterion of quality.
    fn criterion(&self, question: &Question, named: &NamedQuestion) -> Vec<DatasheetEntry> {
        let results = named.results;
        let of =
            |number, topic: &str, answer: Option<String>| entry(number, &format!("{}: {topic}", named.stem()), answer);
        let mode = if self.report.definition.item_shape() == ItemShape::Pair { "relative" } else { "absolute" };
        let options = question.kind.options().iter().map(|option| option.label.as_str()).collect::<Vec<_>>().join("; ");
        let options = if options.is_empty() { options } else { format!(": {options}") };
        let help = question.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let measure = results.terms.agreement;
        let alpha = results.agreement.get(&measure).and_then(|figure| figure.value());
        let alpha = alpha.map(|_| {
            format!("{} is {}.", measure.label(), crate::report::wording::with_interval(&results.agreement, measure))
        });
        vec![
            of("4.1", "the type and aspect of quality, and its frame of reference", None),
            of("4.2", "the mode of evaluation", Some(format!("Subjective, {mode} and intrinsic."))),
            of(
                "4.3.3 to 4.3.6",
                "the answers offered",
                Some(format!("{}{options}.", super::capitalised(&question.kind.in_methods()))),
            ),
            of("4.3.7", "the wording", Some(format!("“{}”{help}", question.prompt))),
            of(
                "4.3.9 and 4.3.10",
                "how answers were combined and tested",
                Some(format!("{} Its intervals are 95%, clustered by dialogue.", results.terms.scoring)),
            ),
            of("4.3.11", "agreement between evaluators", alpha),
        ]
    }
}
