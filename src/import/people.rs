//! Which of an import's systems are people.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{ImportOutcome, Options, column_key};
use crate::base::problems::Place;
use crate::base::prose::{nearest, quoted};
use crate::study::{Definition, SystemKind};

/// Words that make a name a person's, if it has none but these and [`CALLINGS`].
const HUMAN: &[&str] = &["human", "humans", "person", "people", "人类", "真人", "人工"];
/// Words for people that a prompted model may be named after too.
const CALLINGS: &[&str] = &[
    "expert",
    "experts",
    "therapist",
    "counsellor",
    "counselor",
    "clinician",
    "doctor",
    "physician",
    "nurse",
    "peer",
    "crowd",
    "worker",
    "writer",
    "volunteer",
    "layperson",
    "professional",
    "supporter",
    "written",
    "original",
    "real",
];
/// How many systems the preview lists, and warns of.
const MOST_LISTED: usize = 100;

/// A system in the files, with the kind that it has after the import.
#[derive(Debug, Serialize, Deserialize)]
pub struct FoundSystem {
    pub name: String,
    pub kind: SystemKind,
}

fn words(system: &str) -> Vec<String> {
    system.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether the name alone says that it is a person's, as `Human expert` does and `human-like` does not.
pub fn is_plainly_human(system: &str) -> bool {
    let words = words(system);
    words.iter().any(|word| HUMAN.contains(&word.as_str()))
        && words.iter().all(|word| HUMAN.contains(&word.as_str()) || CALLINGS.contains(&word.as_str()))
}

fn may_be_human(system: &str) -> bool {
    words(system).iter().any(|word| HUMAN.contains(&word.as_str()) || CALLINGS.contains(&word.as_str()))
}

/// The definition with the kinds that the user gives, and those that the names or the format make plain.
/// `in_study` has every system with a reply, and `in_files` those of this import.
pub fn settle(
    definition: &Definition,
    in_study: &[String],
    in_files: &BTreeSet<String>,
    options: &Options,
    outcome: &mut ImportOutcome,
) -> Definition {
    let mut kinds = options.kinds.clone();
    kinds.retain(|system, _| in_files.contains(system));
    for name in &options.people {
        let alike = || in_study.iter().find(|system| column_key(system) == column_key(name));
        match in_study.iter().find(|system| *system == name).or_else(alike) {
            Some(system) => drop(kinds.insert(system.clone(), SystemKind::Human)),
            None => refuse_unknown(name, in_study, outcome),
        }
    }
    for system in in_files {
        let is_declared = definition.systems.get(system).is_some_and(|entry| entry.kind.is_some());
        if is_declared || kinds.contains_key(system) {
            continue;
        }
        if is_plainly_human(system) || outcome.files.iter().any(|file| file.people.contains(system)) {
            kinds.insert(system.clone(), SystemKind::Human);
        } else if may_be_human(system) && outcome.summary.cautions.len() < MOST_LISTED {
            let name = quoted(system);
            outcome
                .summary
                .cautions
                .push(format!("{name} counts as a model. If people wrote it, say so (`--human '{system}'`)."));
        }
    }
    let mut settled = definition.clone();
    for (system, kind) in kinds {
        if kind == SystemKind::Human && definition.system_kind(&system) != kind {
            outcome.summary.new_people.push(system.clone());
        }
        // A model with a person's name is recorded too, or the next import would take it for one.
        if definition.system_kind(&system) != kind || (kind == SystemKind::Model && may_be_human(&system)) {
            settled.systems.entry(system).or_default().kind = Some(kind);
        }
    }
    let found = |name: &String| FoundSystem { name: name.clone(), kind: settled.system_kind(name) };
    outcome.systems = in_files.iter().take(MOST_LISTED).map(found).collect();
    settled
}

fn refuse_unknown(name: &str, systems: &[String], outcome: &mut ImportOutcome) {
    // Files that cannot be read yet have no systems, and enough problems.
    let Some(first) = outcome.files.first().filter(|_| !outcome.problems.blocked) else { return };
    let remedy = nearest(name, systems.iter().map(String::as_str))
        .map_or("Name the system that wrote the replies (`--system NAME`).".into(), |near| {
            format!("Did you mean `{near}`?")
        });
    let start = Place { file: first.file.as_str().into(), line: 1 };
    outcome
        .problems
        .push(start.blocker("", format!("{} is said to be people, but has no reply. {remedy}", quoted(name))));
}
