//! The prompts: a system's, and a judge's, which is made from the study's own instructions and questions.

use serde_json::json;

use super::setup::sha256;
use super::{Message, Model, ModelRole, answer};
use crate::base::error::{Result, invalid};
use crate::base::prose::{count, either, quoted};
use crate::study::kinds::judge;
use crate::study::{Continuation, Definition, Question, Turn};

const TEMPLATE: &str = include_str!("../../templates/models/prompt.txt");
/// Follows any template, as the answer could not be read without it.
const ENDING: &str = include_str!("../../templates/models/ending.txt");
const PLACEHOLDERS: [&str; 4] = ["conversation", "replies", "instructions", "questions"];

/// Comes before replies of several turns.
pub const ABOUT_THREADS: &str =
    "A reply continues the conversation over several turns. Rate its supporter, over all of them.";

const SEEKER: &str = include_str!("../../templates/models/seeker.txt");
const SUPPORTER: &str = include_str!("../../templates/models/supporter.txt");
pub const SHORT_REPLY_PROMPT: &str = include_str!("../../templates/models/short_reply.txt");
/// The limit that goes with that prompt. HEART held its models to it.
pub const SHORT_REPLY_WORDS: u16 = 40;

/// A system's or a seeker's usual system prompt, or a judge's usual template.
pub fn usual_prompt(role: ModelRole) -> &'static str {
    match role {
        ModelRole::Judge => TEMPLATE.trim_end(),
        ModelRole::System => SUPPORTER.trim_end(),
        ModelRole::Seeker => SEEKER.trim_end(),
    }
}

impl Model {
    pub(super) fn word_limit(&self) -> Option<u16> {
        self.max_words.or(self.short_reply.then_some(SHORT_REPLY_WORDS))
    }

    /// The system prompt under which it writes replies, with the word limit.
    pub(super) fn reply_prompt(&self) -> String {
        let built_in = if self.short_reply { SHORT_REPLY_PROMPT } else { SUPPORTER };
        self.with_word_limit(self.system_prompt.as_deref().unwrap_or(built_in.trim_end()))
    }

    pub(super) fn with_word_limit(&self, prompt: &str) -> String {
        match self.word_limit() {
            Some(words) => {
                format!("{}\n\nUse at most {}.", prompt.trim_end(), count(words, "word")).trim_start().into()
            }
            None => prompt.into(),
        }
    }
}

/// All that a judge may see of an item. Like a rater's view, it has no field for a system, a tag, a persona or an id.
#[derive(PartialEq)]
pub struct Material {
    pub turns: Vec<Turn>,
    /// In the order in which they are shown.
    pub replies: Vec<Continuation>,
    pub criteria: Vec<String>,
}

pub struct Prompt<'a> {
    definition: &'a Definition,
    system: &'a str,
    template: &'a str,
}

impl<'a> Prompt<'a> {
    pub fn new(definition: &'a Definition, model: &'a Model) -> Self {
        let system = model.system_prompt.as_deref().unwrap_or_default();
        Self { definition, system, template: model.template.as_deref().unwrap_or(TEMPLATE) }
    }

    pub fn check(&self, name: &str) -> Result<()> {
        let used: Vec<&str> = pieces(self.template).filter_map(|(_, placeholder)| placeholder).collect();
        if let Some(unknown) = used.iter().find(|used| !PLACEHOLDERS.contains(used)) {
            let name = quoted(name);
            let unknown = quoted(unknown);
            invalid!("The `template` of {name} has the placeholder {unknown}. Use {}.", either(PLACEHOLDERS));
        }
        let needed = if self.definition.item_shape().reply_count() > 0 { 2 } else { 1 };
        if let Some(missing) = PLACEHOLDERS[..needed].iter().find(|needed| !used.contains(needed)) {
            invalid!("The `template` of {} does not show the {missing}. Add {{{{{missing}}}}}.", quoted(name));
        }
        Ok(())
    }

    /// The prompt for [`Self::placeholders`], as it is stored. It differs whenever a real item's prompt would.
    pub fn outline(&self) -> String {
        json!(self.messages(&self.placeholders())).to_string()
    }

    /// An item with a placeholder for each text.
    pub fn placeholders(&self) -> Material {
        let replies = vec![Continuation::Text("REPLY".into()); self.definition.item_shape().reply_count()];
        let turns = vec![Turn { role: crate::study::Speaker::Seeker, text: "TURN".into() }];
        let listed = self.definition.questions.iter().any(|q| q.kind.name().needs_checklist());
        let criteria = if listed { vec!["CRITERION".into()] } else { Vec::new() };
        Material { turns, replies, criteria }
    }

    pub fn messages(&self, material: &Material) -> Vec<Message> {
        let mark = mark(material);
        let fenced = |tag: &str, text: &str| format!("<{tag}-{mark}>\n{text}\n</{tag}-{mark}>");
        let asked = answer::asked(self.definition, material.criteria.len());
        let tags: &[&str] = if material.replies.len() == 2 { &["first-reply", "second-reply"] } else { &["reply"] };
        let has_threads = material.replies.iter().any(|reply| reply.thread().is_some());
        let shown = |reply: &Continuation| match has_threads {
            true => lines(reply.messages().map(|(role, text)| fenced(role.as_str(), text))),
            false => reply.text().into_owned(),
        };
        let mut rated = Vec::from_iter(has_threads.then(|| ABOUT_THREADS.to_owned()));
        rated.extend(tags.iter().zip(&material.replies).map(|(tag, reply)| fenced(tag, &shown(reply))));
        if asked.iter().any(|q| q.kind.name().needs_checklist()) {
            rated.extend((1..).zip(&material.criteria).map(|(n, text)| fenced(&format!("criterion-{n}"), text)));
        }
        let value = |placeholder: &str| match placeholder {
            "instructions" => self.definition.instructions.trim().to_owned(),
            "questions" => lines(asked.iter().map(|q| describe(q))),
            "conversation" => lines(material.turns.iter().map(|turn| fenced(turn.role.as_str(), &turn.text))),
            "replies" if rated.is_empty() => "The conversation itself. There is no reply to rate.".into(),
            "replies" => rated.join("\n"),
            "mark" => mark.clone(),
            _ => lines(
                answer::keys(&asked, material.criteria.len()).map(|key| format!("- \"{}\": {}", key.name, key.takes)),
            ),
        };
        // One pass, so that a placeholder inside a dialogue stays text.
        let pieces = pieces(self.template.trim_end()).chain([("\n", None)]).chain(pieces(ENDING));
        let text: String =
            pieces.map(|(text, placeholder)| text.to_owned() + &placeholder.map(value).unwrap_or_default()).collect();
        Message::system(self.system).into_iter().chain([Message::user(text)]).collect()
    }
}

/// A hash of the texts, which none of them can therefore hold to close its own tag. Both orders share it.
fn mark(material: &Material) -> String {
    let given = material.turns.iter().map(|turn| &turn.text).chain(&material.criteria).map(String::as_str);
    let replies = material.replies.iter().flat_map(Continuation::messages).map(|(_, text)| text);
    let mut texts: Vec<&str> = given.chain(replies).collect();
    texts.sort_unstable();
    let mut mark = sha256(&texts.join("\n"));
    while texts.iter().any(|text| text.contains(&mark[..8])) {
        mark = sha256(&mark);
    }
    mark[..8].to_owned()
}

fn describe(question: &Question) -> String {
    let mut parts = vec![format!("- {}: {}", question.id, question.prompt)];
    parts.extend(question.help.iter().map(|help| format!("  {help}")));
    parts.extend(judge::option_lines(&question.kind).iter().map(|line| format!("  {line}")));
    parts.join("\n")
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

/// A template's stretches of text, each with the `{{placeholder}}` that follows it.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split_inclusive("}}").map(|piece| {
        let split = piece.strip_suffix("}}").and_then(|piece| piece.rsplit_once("{{"));
        split.map_or((piece, None), |(text, name)| (text, Some(name.trim())))
    })
}
