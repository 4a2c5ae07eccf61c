//! Guesses what each column holds, from its name and its first values.

use super::Context;
use super::roles::Role;
use super::table::{Cell, Column, Columns, Row, column_key};
use crate::base::prose::quoted;
use crate::import::Kind;
use crate::import::summary::words;
use crate::study::ItemShape;

/// The names that go with a role. Where a file has several of them, the earliest here wins.
const NAMES: &[(Role, &str)] = &[
    (Role::Item, "item item_id pair_id"),
    (Role::Dialogue, "dialogue_id dialog_id conversation_id conv_id question_id prompt_id id uid 编号 序号"),
    (Role::ReplyId, "reply_id response_id"),
    (Role::System, "system model model_name model_id system_name generator 模型"),
    (Role::SystemA, "system_a system_1 model_a model_1 generator_1 generator_a"),
    (Role::SystemB, "system_b system_2 model_b model_2 generator_2 generator_b"),
    (
        Role::ReplyA,
        "reply_a reply_1 response_a response_1 response1 output_a output_1 answer_a answer_1 conversation_a",
    ),
    (
        Role::ReplyB,
        "reply_b reply_2 response_b response_2 response2 output_b output_2 answer_b answer_2 conversation_b",
    ),
    (Role::Checklist, "checklist rubric"),
    (Role::Source, "source"),
    (Role::Licence, "licence license"),
    (Role::Question, "question criterion dimension"),
    (Role::Answer, "answer winner preference preferred choice verdict label rating score"),
    (Role::Strength, "strength"),
    (Role::ShownFirst, "shown_first"),
    (Role::AnswerAFirst, "g1_winner"),
    (Role::AnswerBFirst, "g2_winner"),
];
const CONVERSATIONS: &str = "conversation conversations full_conversation messages dialogue dialog turns transcript \
    history context prompt instruction input question query user_message seeker seeker_post 对话 问题";
const REPLIES: &str = "reply response output completion answer supporter response_post 回复";
const JUDGES: &str = "judge judge_name judge_model annotator evaluator";
const RATERS: &str = "rater rater_id rater_name annotator annotator_id worker_id workerid participant evaluator";
const TAGS: &str = "category topic difficulty language lang split dataset emotion domain scene condition";
const ASIDES: &str = "note notes comment comments remarks rationale reason explanation situation system_prompt guarded";
const AUTHORS: &str = "human expert model gpt chatgpt claude gemini gemma llama mistral qwen deepseek grok baseline";
const ABOUT_A_REPLY: &str = "id name label rating score winner preference choice version family rank count length len \
    tokens words chars latency time ms seconds cost";

/// A published format whose columns need a rule of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Arena,
    FastChat,
    AlpacaEval,
    EsConv,
    HeartBench,
    ShareGpt,
    Chat,
    Plain,
}

const SHAPES: &[(Shape, &str, &str)] = &[
    (Shape::Arena, "conversation_a conversation_b", "Chatbot Arena battles"),
    (Shape::FastChat, "g1_winner g2_winner", "FastChat pair judgments"),
    (Shape::AlpacaEval, "instruction output_1 output_2 annotator preference", "AlpacaEval annotations"),
    (Shape::EsConv, "dialog emotion_type problem_type", "ESConv"),
    (Shape::HeartBench, "dialogue rubric", "HeartBench"),
    (Shape::ShareGpt, "conversations", "ShareGPT"),
    (Shape::Chat, "messages", "chat messages"),
];

impl Shape {
    pub fn of(columns: &Columns) -> Self {
        let fits = |keys: &str| keys.split(' ').all(|key| columns.find(key).is_some());
        SHAPES.iter().find(|(_, keys, _)| fits(keys)).map_or(Self::Plain, |(shape, ..)| *shape)
    }

    pub fn name(self) -> Option<&'static str> {
        SHAPES.iter().find(|(shape, ..)| *shape == self).map(|(.., name)| *name)
    }
}

fn among(list: &str, key: &str) -> bool {
    list.split(' ').any(|word| word == key)
}

/// Whether a cell reads like the name of a column.
pub fn is_known(name: &str, context: &Context) -> bool {
    let key = column_key(name);
    let lists = NAMES.iter().map(|(_, names)| *names).chain([CONVERSATIONS, REPLIES, JUDGES, RATERS]);
    name.len() < 200
        && (lists.into_iter().any(|list| among(list, &key))
            || context.options.roles.contains_key(&key)
            || question_role(&key, context).is_some())
}

/// A role for each column, or `None` where the user must say, and for each a warning if its role is doubtful.
pub fn roles(columns: &Columns, sample: &[&Row], context: &Context) -> (Vec<Option<Role>>, Vec<Option<String>>) {
    let given = columns.list.iter().map(|column| context.options.roles.get(&column.key).cloned());
    let mut guess = Guess { columns, sample, context, roles: given.collect(), doubts: vec![None; columns.list.len()] };
    if context.kind == Kind::Items {
        guess.for_items()
    } else {
        guess.for_labels()
    }
    (guess.roles, guess.doubts)
}

struct Guess<'a> {
    columns: &'a Columns,
    sample: &'a [&'a Row],
    context: &'a Context,
    roles: Vec<Option<Role>>,
    doubts: Vec<Option<String>>,
}

impl Guess<'_> {
    fn has(&self, role: &Role) -> bool {
        self.roles.iter().flatten().any(|given| given == role)
    }

    fn free(&self, key: &str) -> Option<usize> {
        self.columns.find(key).filter(|&n| self.roles[n].is_none())
    }

    fn values(&self, n: usize) -> impl Iterator<Item = &Cell> {
        self.sample.iter().map(move |row| row.cell(n)).filter(|cell| !cell.text().trim().is_empty())
    }

    /// Whether the column holds sentences, and not ids, numbers or labels.
    fn is_prose(&self, n: usize) -> bool {
        self.values(n).any(|cell| words(cell.text()) >= 3)
    }

    fn assign(&mut self, role: &Role, names: &str) {
        if let Some(n) = names.split(' ').find_map(|key| self.free(key)).filter(|_| !self.has(role)) {
            self.roles[n] = Some(role.clone());
        }
    }

    fn assign_named(&mut self, wanted: impl Fn(&Role) -> bool) {
        // In chat files `system` is as often the system prompt, which must not become a name.
        if let Some(n) = self.free("system").filter(|&n| self.values(n).any(|cell| words(cell.text()) > 4)) {
            self.roles[n] = Some(Role::Ignore);
        }
        NAMES.iter().filter(|(role, _)| wanted(role)).for_each(|(role, names)| self.assign(role, names));
        let is_id = |n: &usize| {
            self.values(*n).all(|cell| !cell.text().trim().contains([' ', '[', ':']) && cell.text().is_ascii())
        };
        let id = ["dialogue", "conversation"].into_iter().find(|key| self.free(key).filter(is_id).is_some());
        self.assign(&Role::Dialogue, id.unwrap_or("dialogue_id"));
    }

    /// With two candidates, such as `context` and `prompt`, both are left for the user to decide.
    fn assign_conversation(&mut self) -> Vec<usize> {
        let mut found: Vec<usize> = CONVERSATIONS.split(' ').filter_map(|key| self.free(key)).collect();
        if found.len() > 1 {
            found.retain(|&n| self.values(n).any(|cell| cell.text().trim().parse::<f64>().is_err()));
        }
        if let ([only], false) = (&found[..], self.has(&Role::Conversation)) {
            self.roles[*only] = Some(Role::Conversation);
        }
        found
    }

    fn for_items(&mut self) {
        self.assign_named(|role| !role.is_of_labels());
        let conversations = self.assign_conversation();
        if !self.has(&Role::ReplyA) {
            self.assign(&Role::Reply, REPLIES);
        }
        let a_column_a_system = !self.has(&Role::Reply) && !self.has(&Role::ReplyA);
        let published = Shape::of(self.columns) != Shape::Plain;
        let mut unnamed = Vec::new();
        for (n, column) in self.columns.list.iter().enumerate() {
            if self.roles[n].is_some() || conversations.contains(&n) {
                continue;
            }
            let key = column.key.as_str();
            let last_word = column.key.rsplit('_').next().unwrap_or_default();
            let nested =
                2 * self.values(n).filter(|cell| matches!(cell, Cell::Nested(_))).count() > self.values(n).count();
            let numeric = self.values(n).all(|cell| cell.text().trim().parse::<f64>().is_ok());
            let textual = !nested && !numeric;
            let author = names_author(key, self.context);
            let aside = among(ASIDES, key) || among(ASIDES, last_word) || is_known(key, self.context);
            self.roles[n] = if last_word == "type" || among(TAGS, last_word) {
                let short = self.values(n).all(|cell| cell.text().len() < 20);
                Some(if textual || short { Role::Tag } else { Role::Ignore })
            } else if aside {
                Some(Role::Ignore)
            } else if a_column_a_system && author && textual && (!published || self.is_prose(n)) {
                Some(Role::ReplyBy(system_name(column, self.context)))
            } else if a_column_a_system && author && numeric && !published {
                // Scores that a model gave, or replies that begin further down.
                None
            } else if textual && self.is_prose(n) && author && !self.has(&Role::ReplyA) {
                None
            } else if textual && self.is_prose(n) && a_column_a_system && !published {
                unnamed.push(n);
                None
            } else {
                let blank = self.values(n).next().is_none();
                let flags = self.values(n).all(|cell| matches!(cell, Cell::Literal(_)));
                if !published && (blank || !(numeric || flags)) {
                    let why = "This column is not imported. If it is needed, say what it holds";
                    self.doubts[n] = Some(format!("{why} (`--map '{}=tag'`).", column.name));
                }
                Some(Role::Ignore)
            };
        }
        self.assign_unnamed_systems(&unnamed);
    }

    /// Beside a conversation, columns of text that the table needs to make a pair can only be replies.
    fn assign_unnamed_systems(&mut self, unnamed: &[usize]) {
        let named = self.roles.iter().flatten().filter(|role| matches!(role, Role::ReplyBy(_))).count();
        let needed = match self.context.shape {
            ItemShape::Pair => named < 2 && named + unnamed.len() >= 2,
            ItemShape::Single => false,
        };
        if !needed || !self.has(&Role::Conversation) {
            return;
        }
        for &n in unnamed {
            let column = &self.columns.list[n];
            let system = system_name(column, self.context);
            self.doubts[n] = Some(format!(
                "This column is read as the replies of the system {}. If it holds something else, say so \
                 (`--map '{}=ignore'`).",
                quoted(&system),
                column.name
            ));
            self.roles[n] = Some(Role::ReplyBy(system));
        }
    }

    fn for_labels(&mut self) {
        let long = self.has(&Role::Answer) || self.free("answer").is_some();
        for (n, column) in self.columns.list.iter().enumerate().filter(|_| !long) {
            let role = question_role(&column.key, self.context).filter(|role| !self.has(role));
            self.roles[n] = self.roles[n].take().or(role);
        }
        let rated = |role: &Role| matches!(role, Role::AnswerTo(id) if !self.context.text_questions.contains(id));
        let wide = self.roles.iter().flatten().any(rated);
        let asks = self.free("question").is_some_and(|n| self.is_prose(n)) && self.free("item").is_none();
        self.assign_named(|role| match role {
            Role::Answer | Role::Strength => !wide,
            Role::Question => !wide && !asks,
            role => !role.is_of_items(),
        });
        if self.context.kind == Kind::Verdicts {
            self.assign(&Role::Judge, JUDGES);
        } else {
            // Arena calls its voters judges. Elsewhere a judge is a model, and must not pass for a person.
            self.assign(&Role::Rater, if Shape::of(self.columns) == Shape::Arena { "judge" } else { RATERS });
            self.assign(&Role::Group, "rater_group group");
        }
        if !self.has(&Role::Item) {
            self.assign(&Role::Reply, "reply response output completion");
            if !self.has(&Role::Dialogue) {
                self.assign_conversation();
            }
        }
        for (n, column) in self.columns.list.iter().enumerate() {
            if self.roles[n].is_some() {
                continue;
            }
            self.roles[n] = Some(Role::Ignore);
            let alike = |id: &&String| strsim::jaro_winkler(&column_key(id), &column.key) > 0.9;
            let unanswered = |id: &&String| !long && !self.has(&Role::AnswerTo((*id).clone()));
            self.doubts[n] = self.context.questions.iter().filter(unanswered).find(alike).map(|id| {
                let why = format!("This column is not imported. If it answers `{id}`, say so");
                format!("{why} (`--map '{}=answer:{id}'`).", column.name)
            });
        }
    }
}

fn question_role(key: &str, context: &Context) -> Option<Role> {
    let find = |key: &str| context.questions.iter().find(|id| column_key(id) == key).cloned();
    let strength = || find(key.strip_suffix("strength")?.strip_suffix(['.', '_'])?);
    find(key).map(Role::AnswerTo).or_else(|| strength().map(Role::StrengthOf))
}

fn names_author(key: &str, context: &Context) -> bool {
    let parts: Vec<&str> = key.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty()).collect();
    let about_it = |part: &&str| among(ABOUT_A_REPLY, part);
    context.systems.iter().any(|system| column_key(system) == key)
        || (parts.iter().any(|part| among(AUTHORS, part) || among(REPLIES, part)) && !parts.iter().any(about_it))
}

/// The study's own spelling if it has one. Otherwise `Model X reply` is `model-x`, in any letter case.
pub fn system_name(column: &Column, context: &Context) -> String {
    let lower = column.name.to_lowercase();
    let bare = REPLIES.split(' ').find_map(|word| {
        let before = lower.strip_suffix(word).and_then(|rest| rest.strip_suffix([' ', '_', '-']));
        before.or_else(|| lower.strip_prefix(word)?.strip_prefix([' ', '_', '-']).filter(|rest| rest.len() > 1))
    });
    let name = bare.unwrap_or(&lower).split_whitespace().collect::<Vec<_>>().join("-");
    let declared = |key: String| context.systems.iter().find(|system| column_key(system) == key).cloned();
    declared(column.key.clone()).or_else(|| declared(column_key(&name))).unwrap_or(name)
}
