//! Guesses what each column holds, from its name and its first values.

use super::Context;
use super::datasets::DatasetFormat;
use super::roles::ColumnRole;
use super::table::{Cell, Column, Columns, FileRow, column_key};
use crate::base::prose::quoted;
use crate::import::ImportKind;
use crate::import::summary::words;
use crate::study::ItemShape;

/// The names that go with a role. Where a file has several of them, the earliest here wins.
const NAMES: &[(ColumnRole, &str)] = &[
    (ColumnRole::Item, "item item_id pair_id"),
    (ColumnRole::Dialogue, "dialogue_id dialog_id conversation_id conv_id question_id prompt_id id uid 编号 序号"),
    (ColumnRole::ReplyId, "reply_id response_id"),
    (ColumnRole::System, "system model model_name model_id system_name generator 模型"),
    (ColumnRole::SystemA, "system_a system_1 model_a model_1 generator_1 generator_a"),
    (ColumnRole::SystemB, "system_b system_2 model_b model_2 generator_2 generator_b"),
    (
        ColumnRole::ReplyA,
        "reply_a reply_1 response_a response_1 response1 output_a output_1 answer_a answer_1 conversation_a",
    ),
    (
        ColumnRole::ReplyB,
        "reply_b reply_2 response_b response_2 response2 output_b output_2 answer_b answer_2 conversation_b",
    ),
    (ColumnRole::Checklist, "checklist rubric"),
    (ColumnRole::Source, "source"),
    (ColumnRole::Licence, "licence license"),
    (ColumnRole::Question, "question criterion dimension"),
    (ColumnRole::Answer, "answer winner preference preferred choice verdict label rating score"),
    (ColumnRole::Strength, "strength"),
    (ColumnRole::ShownFirst, "shown_first"),
    (ColumnRole::AnswerAFirst, "g1_winner"),
    (ColumnRole::AnswerBFirst, "g2_winner"),
];
const CONVERSATIONS: &str = "conversation conversations full_conversation messages dialogue dialog turns transcript \
    history context prompt instruction input question query user_message seeker seeker_post 对话 问题";
const REPLIES: &str = "reply response output completion answer supporter response_post 回复";
const JUDGES: &str = "judge judge_name judge_model annotator evaluator";
const RATERS: &str = "rater rater_id rater_name annotator annotator_id worker_id workerid participant evaluator";
const TAGS: &str = "category topic difficulty language lang split dataset emotion domain scene condition";
/// Names of columns that are left out without a warning.
const ASIDES: &str = "note notes comment comments remarks rationale reason explanation situation system_prompt guarded";
const AUTHORS: &str = "human expert model gpt chatgpt claude gemini gemma llama mistral qwen deepseek grok baseline";
/// Words that make a column a fact about a reply, and not the reply itself.
const ABOUT_A_REPLY: &str = "id name label rating score winner preference choice version family rank count length len \
    tokens words chars latency time ms seconds cost";

fn among(list: &str, key: &str) -> bool {
    list.split(' ').any(|word| word == key)
}

/// Whether a cell reads like the name of a column.
pub fn is_known_name(name: &str, context: &Context) -> bool {
    let key = column_key(name);
    let lists = NAMES.iter().map(|(_, names)| *names).chain([CONVERSATIONS, REPLIES, JUDGES, RATERS]);
    name.len() < 200
        && (lists.into_iter().any(|list| among(list, &key))
            || context.options.roles.contains_key(&key)
            || question_role(&key, context).is_some())
}

/// What the columns are taken to hold. Each list has an entry for each column.
pub struct GuessedRoles {
    /// A column's role, or `None` where the user must say.
    pub roles: Vec<Option<ColumnRole>>,
    /// The warning for a role that is guessed on little evidence.
    pub doubts: Vec<Option<String>>,
}

pub fn roles(columns: &Columns, sample: &[&FileRow], context: &Context) -> GuessedRoles {
    let given = columns.list.iter().map(|column| context.options.roles.get(&column.key).cloned());
    let doubts = vec![None; columns.list.len()];
    let mut guesser = Guesser { columns, sample, context, roles: given.collect(), doubts };
    if context.kind == ImportKind::Items {
        guesser.for_items()
    } else {
        guesser.for_labels()
    }
    GuessedRoles { roles: guesser.roles, doubts: guesser.doubts }
}

/// A guess in progress. Columns go by their position, `n`.
struct Guesser<'a> {
    columns: &'a Columns,
    sample: &'a [&'a FileRow],
    context: &'a Context,
    roles: Vec<Option<ColumnRole>>,
    doubts: Vec<Option<String>>,
}

/// What a column of an items file is taken for, when its name is none of a role's usual names.
enum OtherColumn {
    Settled(ColumnRole),
    /// The user must say what it holds.
    Unsettled,
    /// Sentences under a name that is no known system's. They may be replies all the same.
    UnnamedProse,
    /// It is not imported, though it may hold something that the user wants.
    IgnoredWithWarning,
}

impl Guesser<'_> {
    fn has(&self, role: &ColumnRole) -> bool {
        self.roles.iter().flatten().any(|given| given == role)
    }

    /// The column with this key, if it has no role yet.
    fn free(&self, key: &str) -> Option<usize> {
        self.columns.find(key).filter(|&n| self.roles[n].is_none())
    }

    /// The column's filled cells in the sample.
    fn values(&self, n: usize) -> impl Iterator<Item = &Cell> {
        self.sample.iter().map(move |row| row.cell(n)).filter(|cell| !cell.text().trim().is_empty())
    }

    /// Whether the column holds sentences, and not ids, numbers or labels.
    fn is_prose(&self, n: usize) -> bool {
        self.values(n).any(|cell| words(cell.text()) >= 3)
    }

    /// Gives the role to the first free column among `names`, unless a column has it already.
    fn assign(&mut self, role: &ColumnRole, names: &str) {
        if !self.has(role)
            && let Some(n) = names.split(' ').find_map(|key| self.free(key))
        {
            self.roles[n] = Some(role.clone());
        }
    }

    /// Gives each `wanted` role to the column that has one of its usual names.
    fn assign_named(&mut self, wanted: impl Fn(&ColumnRole) -> bool) {
        // In chat files `system` is as often the system prompt, which must not become a name.
        if let Some(n) = self.free("system")
            && self.values(n).any(|cell| words(cell.text()) > 4)
        {
            self.roles[n] = Some(ColumnRole::Ignore);
        }
        for (role, names) in NAMES.iter().filter(|(role, _)| wanted(role)) {
            self.assign(role, names);
        }
        let holds_ids = |key: &&str| self.free(key).is_some_and(|n| self.values(n).all(looks_like_an_id));
        let id_column = ["dialogue", "conversation"].into_iter().find(holds_ids);
        self.assign(&ColumnRole::Dialogue, id_column.unwrap_or("dialogue_id"));
    }

    /// Returns the columns that could hold the conversation, and gives the role if there is only one.
    /// With two, such as `context` and `prompt`, both are left for the user to decide.
    fn assign_conversation(&mut self) -> Vec<usize> {
        let mut candidates: Vec<usize> = CONVERSATIONS.split(' ').filter_map(|key| self.free(key)).collect();
        if candidates.len() > 1 {
            candidates.retain(|&n| !self.values(n).all(is_number));
        }
        if let [only] = candidates[..]
            && !self.has(&ColumnRole::Conversation)
        {
            self.roles[only] = Some(ColumnRole::Conversation);
        }
        candidates
    }

    fn for_items(&mut self) {
        self.assign_named(|role| !role.is_of_labels());
        let conversations = self.assign_conversation();
        if !self.has(&ColumnRole::ReplyA) {
            self.assign(&ColumnRole::Reply, REPLIES);
        }
        let mut unnamed = Vec::new();
        for (n, column) in self.columns.list.iter().enumerate() {
            if self.roles[n].is_some() || conversations.contains(&n) {
                continue;
            }
            match self.classify_other_column(n) {
                OtherColumn::Settled(role) => self.roles[n] = Some(role),
                OtherColumn::Unsettled => {}
                OtherColumn::UnnamedProse => unnamed.push(n),
                OtherColumn::IgnoredWithWarning => {
                    let why = "This column is not imported. If it is needed, say what it holds";
                    self.doubts[n] = Some(format!("{why} (`--map '{}=tag'`).", column.name));
                    self.roles[n] = Some(ColumnRole::Ignore);
                }
            }
        }
        self.assign_unnamed_systems(&unnamed);
    }

    fn classify_other_column(&self, n: usize) -> OtherColumn {
        let column = &self.columns.list[n];
        let key = column.key.as_str();
        let last_word = key.rsplit('_').next().unwrap_or_default();
        let filled = self.values(n).count();
        let nested = self.values(n).filter(|cell| matches!(cell, Cell::Nested(_))).count();
        let is_numeric = self.values(n).all(is_number);
        let is_textual = 2 * nested <= filled && !is_numeric;

        if last_word == "type" || among(TAGS, last_word) {
            let is_short = self.values(n).all(|cell| cell.text().len() < 20);
            return OtherColumn::Settled(if is_textual || is_short { ColumnRole::Tag } else { ColumnRole::Ignore });
        }
        if among(ASIDES, key) || among(ASIDES, last_word) || is_known_name(key, self.context) {
            return OtherColumn::Settled(ColumnRole::Ignore);
        }

        let is_plain = DatasetFormat::of(self.columns) == DatasetFormat::Plain;
        let has_pair = self.has(&ColumnRole::ReplyA);
        let has_a_column_a_system = !has_pair && !self.has(&ColumnRole::Reply);
        let is_prose = is_textual && self.is_prose(n);
        if names_author(key, self.context) {
            if has_a_column_a_system && (is_prose || (is_textual && is_plain)) {
                return OtherColumn::Settled(ColumnRole::ReplyBy(system_name(column, self.context)));
            }
            // Numbers here are scores that a model gave, or replies that begin further down.
            if (has_a_column_a_system && is_numeric && is_plain) || (is_prose && !has_pair) {
                return OtherColumn::Unsettled;
            }
        }
        if is_prose && has_a_column_a_system && is_plain {
            return OtherColumn::UnnamedProse;
        }

        let is_literal = self.values(n).all(|cell| matches!(cell, Cell::Literal(_)));
        if is_plain && (filled == 0 || !(is_numeric || is_literal)) {
            OtherColumn::IgnoredWithWarning
        } else {
            OtherColumn::Settled(ColumnRole::Ignore)
        }
    }

    /// Makes replies of the `unnamed` columns if a pair needs them.
    /// Beside a conversation, such columns of text can be nothing else.
    fn assign_unnamed_systems(&mut self, unnamed: &[usize]) {
        let named = self.roles.iter().flatten().filter(|role| matches!(role, ColumnRole::ReplyBy(_))).count();
        let needed = match self.context.shape {
            ItemShape::Pair => named < 2 && named + unnamed.len() >= 2,
            ItemShape::Single => false,
        };
        if !needed || !self.has(&ColumnRole::Conversation) {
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
            self.roles[n] = Some(ColumnRole::ReplyBy(system));
        }
    }

    fn for_labels(&mut self) {
        let has_answer_column = self.has(&ColumnRole::Answer) || self.free("answer").is_some();
        if !has_answer_column {
            self.assign_question_columns();
        }
        self.assign_named_for_labels();
        self.assign_judge_or_rater();
        if !self.has(&ColumnRole::Item) {
            self.assign(&ColumnRole::Reply, "reply response output completion");
            if !self.has(&ColumnRole::Dialogue) {
                self.assign_conversation();
            }
        }
        for (n, column) in self.columns.list.iter().enumerate() {
            if self.roles[n].is_none() {
                self.roles[n] = Some(ColumnRole::Ignore);
                if !has_answer_column {
                    self.doubts[n] = self.misspelt_question_warning(column);
                }
            }
        }
    }

    /// Gives a role to each column that is named after one of the study's questions.
    fn assign_question_columns(&mut self) {
        for (n, column) in self.columns.list.iter().enumerate() {
            if self.roles[n].is_none() {
                self.roles[n] = question_role(&column.key, self.context).filter(|role| !self.has(role));
            }
        }
    }

    fn assign_named_for_labels(&mut self) {
        let text_questions = &self.context.text_questions;
        let is_rated = |role: &ColumnRole| matches!(role, ColumnRole::AnswerTo(id) if !text_questions.contains(id));
        let has_a_column_a_question = self.roles.iter().flatten().any(is_rated);
        let question_is_the_prompt =
            self.free("question").is_some_and(|n| self.is_prose(n)) && self.free("item").is_none();
        self.assign_named(|role| match role {
            ColumnRole::Answer | ColumnRole::Strength => !has_a_column_a_question,
            ColumnRole::Question => !has_a_column_a_question && !question_is_the_prompt,
            role => !role.is_of_items(),
        });
    }

    fn assign_judge_or_rater(&mut self) {
        if self.context.kind == ImportKind::Verdicts {
            self.assign(&ColumnRole::Judge, JUDGES);
        } else {
            // Arena calls its voters judges. Elsewhere a judge is a model, and must not pass for a person.
            let is_arena = DatasetFormat::of(self.columns) == DatasetFormat::Arena;
            self.assign(&ColumnRole::Rater, if is_arena { "judge" } else { RATERS });
            self.assign(&ColumnRole::Group, "rater_group group");
        }
    }

    /// The warning for an ignored column whose name is close to that of a question with no column.
    fn misspelt_question_warning(&self, column: &Column) -> Option<String> {
        let is_unanswered = |id: &&String| !self.has(&ColumnRole::AnswerTo((*id).clone()));
        let is_alike = |id: &&String| strsim::jaro_winkler(&column_key(id), &column.key) > 0.9;
        let id = self.context.questions.iter().filter(is_unanswered).find(is_alike)?;
        let why = format!("This column is not imported. If it answers `{id}`, say so");
        Some(format!("{why} (`--map '{}=answer:{id}'`).", column.name))
    }
}

fn is_number(cell: &Cell) -> bool {
    cell.text().trim().parse::<f64>().is_ok()
}

fn looks_like_an_id(cell: &Cell) -> bool {
    !cell.text().trim().contains([' ', '[', ':']) && cell.text().is_ascii()
}

/// The role of a column that is named after a question, such as `warmth` or `warmth_strength`.
fn question_role(key: &str, context: &Context) -> Option<ColumnRole> {
    let find = |key: &str| context.questions.iter().find(|id| column_key(id) == key).cloned();
    let strength = || find(key.strip_suffix("strength")?.strip_suffix(['.', '_'])?);
    find(key).map(ColumnRole::AnswerTo).or_else(|| strength().map(ColumnRole::StrengthOf))
}

/// Whether a column is named after who wrote it, as `gpt_reply` is and `gpt_score` is not.
fn names_author(key: &str, context: &Context) -> bool {
    let parts: Vec<&str> = key.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty()).collect();
    let about_it = |part: &&str| among(ABOUT_A_REPLY, part);
    context.systems.iter().any(|system| column_key(system) == key)
        || (parts.iter().any(|part| among(AUTHORS, part) || among(REPLIES, part)) && !parts.iter().any(about_it))
}

/// The system that a column of replies stands for, in the study's own spelling if it has one.
/// Otherwise `Model X reply` is `model-x`, in any letter case.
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
