//! The roles of the columns in a file of dialogues.

use std::collections::HashSet;

use super::names::{self, DIALOGUE_IDS, PREFERRED_PAIR, REPLIES, SPEAKERS, SYSTEMS, UTTERANCES, among, words_of};
use super::{Guesser, Reach};
use crate::base::prose::{quoted, words};
use crate::import::read::conversation;
use crate::import::read::datasets::DatasetFormat;
use crate::import::read::roles::ColumnRole;
use crate::import::read::table::{Cell, column_key};
use crate::import::read::utterances::place_in_order;
use crate::import::read::values::Look;
use crate::study::{ItemRole, ItemShape};

const TAGS: &str = "category topic difficulty language lang split dataset emotion domain scene condition";
/// Names of columns that are never replies, whatever they hold.
const ASIDES: &str = "note notes comment comments remarks rationale reason explanation situation system_prompt guarded";
const AUTHORS: &str = "human expert model gpt chatgpt claude gemini gemma llama mistral qwen deepseek grok baseline";
/// Words that make a column a fact about a reply or its author, and not the reply itself.
const ABOUT_A_REPLY: &str = "id name label labels rating score winner preference choice version family rank count length \
    len tokens words chars latency time ms seconds cost annotator rater worker question survey feedback strategy critique \
    error errors";
/// Words that may name a model's thoughts, as in `x_reasoning`, or another model, as in `x-thinking`.
const THOUGHTS: &str = "reasoning thinking thought thoughts";
/// The keys that hold the text, in an object that stands for a reply.
const REPLY_TEXTS: &str = "text content message turns response reply output completion answer";
const POSITIONS: &str = "turn turn_id turn_idx turn_index turn_number utterance_idx utterance_id order position";
const TIMES: &str = "timestamp time datetime created_at sent_at";

/// What a column is taken for, when its name is none of a role's usual names.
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
    pub(super) fn for_items(&mut self) {
        if self.assign_utterances() {
            return self.assign_tags_of_utterances();
        }
        self.assign_named(|role| !role.is_of_labels());
        self.assign_check_columns();
        let holds_names = |&n: &usize| self.values.of(n).iter().all(|cell| words(cell.text()) <= 3);
        self.give(&ColumnRole::Writer, self.first_free("writer writer_id").filter(holds_names));
        let conversations = self.assign_conversation();
        self.assign_named_replies();
        self.assign_sequel();
        let mut unnamed = Vec::new();
        for n in self.all() {
            let name = &self.columns[n].name;
            if conversations.contains(&n) {
                self.doubts[n] = Some(format!(
                    "Another column could hold the conversation too. Say which is the `conversation`, or both to join \
                     them, and which to `ignore` (`--map '{name}=conversation'`)."
                ));
            } else if self.roles[n].is_none() {
                match self.classify_other_column(n) {
                    OtherColumn::Settled(role) => self.roles[n] = Some(role),
                    OtherColumn::Unsettled => {}
                    OtherColumn::UnnamedProse => unnamed.push(n),
                    OtherColumn::IgnoredWithWarning => {
                        let why = "This column is not imported. If it is needed, say what it holds";
                        self.doubts[n] = Some(format!("{why} (`--map '{name}=tag'`)."));
                        self.roles[n] = Some(ColumnRole::Ignore);
                    }
                }
            }
        }
        self.assign_unnamed_systems(&unnamed);
        self.gather_numbered_people();
        for n in self.all().filter(|n| !conversations.contains(n)) {
            if self.roles[n].is_none() {
                self.doubts[n] = Some(self.hint(n));
            }
        }
    }

    /// Whether the file has a row an utterance. If so, its columns are given their roles.
    fn assign_utterances(&mut self) -> bool {
        let names_speakers = |&n: &usize| {
            let values = self.values.of(n);
            let known = values.iter().filter(|cell| conversation::is_known_label(cell.text().trim())).count();
            let is_plain = matches!(self.looks[n], Look::Words | Look::Numbers | Look::Ids);
            is_plain && (2 * known > values.len() || self.columns[n].leaf().starts_with("speaker"))
        };
        let guessed = || SPEAKERS.split(' ').filter_map(|name| self.free(name)).find(names_speakers);
        let speaker = self.find(&ColumnRole::Speaker).or_else(guessed);
        let holds_replies = self.first_free("reply response output completion").is_some()
            || self.roles.iter().flatten().any(|role| role.is_reply() || *role == ColumnRole::Conversation);
        let guessed = self.first_free(UTTERANCES).filter(|_| speaker.is_some() && !holds_replies);
        let Some(utterance) = self.find(&ColumnRole::Utterance).or(guessed) else { return false };
        self.give(&ColumnRole::Utterance, Some(utterance));
        self.give(&ColumnRole::Speaker, speaker);
        // An id that differs in every row is the utterance's own, unless it is named after a dialogue.
        let ids = DIALOGUE_IDS.split(' ').chain(["transcript_id", "session_id", "dialogue", "conversation"]);
        let groups_rows = |&n: &usize| {
            let values = self.values.of(n);
            let repeats = values.iter().map(Cell::text).collect::<HashSet<_>>().len() < values.len();
            let is_of_the_record = self.columns[n].depth() < self.columns[utterance].depth();
            repeats || is_of_the_record || !among("id uid 编号 序号", self.columns[n].leaf())
        };
        self.give(&ColumnRole::Dialogue, ids.filter_map(|name| self.free(name)).find(groups_rows));
        let position =
            POSITIONS.split(' ').filter_map(|name| self.free(name)).find(|&n| self.looks[n] == Look::Numbers);
        let holds_times = |&n: &usize| {
            self.looks[n] != Look::Empty && self.values.of(n).iter().all(|cell| place_in_order(cell.text()).is_some())
        };
        self.give(&ColumnRole::Turn, position.or_else(|| self.first_free(TIMES).filter(holds_times)));
        true
    }

    fn assign_tags_of_utterances(&mut self) {
        self.assign(&ColumnRole::System, "model model_name model_id generator");
        self.assign(&ColumnRole::Source, "source");
        self.assign(&ColumnRole::Licence, "licence license");
        for n in self.all() {
            let is_tag = self.is_open(n) && self.is_at_home(n) && self.is_named_like_a_tag(n) && self.fits_a_tag(n);
            self.roles[n].get_or_insert(if is_tag { ColumnRole::Tag } else { ColumnRole::Ignore });
        }
    }

    /// The columns that make a row a practice, qualification, gold or attention item.
    fn assign_check_columns(&mut self) {
        let holds_roles = |&n: &usize| self.values.of(n).iter().all(|cell| cell.text().parse::<ItemRole>().is_ok());
        self.give(&ColumnRole::ItemRole, self.first_free("role item_role").filter(holds_roles));
        if !self.has(&ColumnRole::ItemRole) {
            return;
        }
        self.assign(&ColumnRole::Expected, "expected expected_answer");
        self.assign(&ColumnRole::Feedback, "feedback");
        for n in self.all() {
            let question = self.columns[n].key.strip_prefix("expected").and_then(|rest| rest.strip_prefix(['.', '_']));
            if let Some(id) = question.and_then(|key| names::question_named(key, self.context)) {
                self.give(&ColumnRole::ExpectedOf(id), Some(n).filter(|&n| self.is_open(n)));
            }
        }
    }

    /// The columns `persona`, and `script` or `script_1`, `script_2` and so on.
    fn assign_sequel(&mut self) {
        let is_prose = |&n: &usize| matches!(self.looks[n], Look::Sentences | Look::Empty);
        self.give(&ColumnRole::Persona, self.free("persona").filter(is_prose));
        for n in self.all() {
            let stem = self.columns[n].leaf().trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
            if stem == "script" && self.is_open(n) && self.is_at_home(n) && !self.looks[n].is_container() {
                self.roles[n] = Some(ColumnRole::Script);
            }
        }
    }

    /// The columns of replies that are not named after a system.
    fn assign_named_replies(&mut self) {
        if self.has(&ColumnRole::ReplyA) {
            return;
        }
        let holds_texts = |&n: &usize| !matches!(self.looks[n], Look::Lists | Look::Ids);
        if let [Some(chosen), Some(rejected)] = PREFERRED_PAIR.map(|name| self.free(name))
            && [chosen, rejected].iter().all(|&n| self.looks[n].could_be_replies())
        {
            for (n, system) in [chosen, rejected].into_iter().zip(PREFERRED_PAIR) {
                self.roles[n] = Some(ColumnRole::ReplyBy(system.into()));
            }
            return;
        }
        self.give(&ColumnRole::Reply, self.first_free(REPLIES).filter(holds_texts));
        if self.reach == Reach::Inner && !self.has(&ColumnRole::Reply) {
            self.assign_replies_in_objects();
        }
    }

    /// As in `{"choices": [{"model": "x", "text": "…"}]}`.
    fn assign_replies_in_objects(&mut self) {
        let inner = |names: &str, fits: &dyn Fn(usize) -> bool| {
            names.split(' ').find_map(|name| {
                let named = self.all().filter(|&n| self.columns[n].leaf() == name && self.is_open(n) && fits(n));
                named.min_by_key(|&n| self.columns[n].depth())
            })
        };
        let is_beside_the_conversation =
            |n: usize| self.columns[n].parent.is_some_and(|parent| self.is_at_home(parent));
        let is_text = |n: usize| self.looks[n].could_be_replies() || self.columns[n].leaf() == "turns";
        let is_reply = |n: usize| self.is_in_a_reply(n) && is_beside_the_conversation(n) && is_text(n);
        let Some(reply) = inner(REPLY_TEXTS, &is_reply) else { return };
        let system = inner(SYSTEMS, &|n| self.columns[n].parent == self.columns[reply].parent);
        self.give(&ColumnRole::Reply, Some(reply));
        self.give(&ColumnRole::System, system);
    }

    /// The column's name within the object that holds the conversation.
    fn own_name(&self, n: usize) -> &str {
        let name = &self.columns[n].name;
        if self.home.is_empty() { name } else { name.rsplit('.').next().unwrap_or(name) }
    }

    fn system_of(&self, n: usize) -> String {
        names::system_name(self.own_name(n), self.context)
    }

    fn is_named_like_a_tag(&self, n: usize) -> bool {
        let last_word = self.columns[n].leaf().rsplit('_').next().unwrap_or_default();
        last_word == "type" || among(TAGS, last_word)
    }

    fn fits_a_tag(&self, n: usize) -> bool {
        let is_short = self.values.of(n).iter().all(|cell| cell.text().len() < 20);
        matches!(self.looks[n], Look::Words | Look::Sentences | Look::Ids)
            || (is_short && !self.looks[n].is_container())
    }

    fn classify_other_column(&self, n: usize) -> OtherColumn {
        let ignored = OtherColumn::Settled(ColumnRole::Ignore);
        let look = self.looks[n];
        let holds_a_role = self.all().any(|inner| self.roles[inner].is_some() && self.columns[inner].parent == Some(n));
        if !self.is_open(n) || !self.is_at_home(n) || holds_a_role {
            return ignored;
        }
        if self.is_named_like_a_tag(n) {
            return if self.fits_a_tag(n) { OtherColumn::Settled(ColumnRole::Tag) } else { ignored };
        }
        let key = column_key(self.own_name(n));
        let last_word = key.rsplit('_').next().unwrap_or_default();
        let has_pair = self.has(&ColumnRole::ReplyA);
        let has_a_column_a_system = !has_pair && !self.has(&ColumnRole::Reply);
        if among(REPLIES, &key) && has_a_column_a_system && look != Look::Records {
            return OtherColumn::Unsettled;
        }
        if among(ASIDES, &key) || among(ASIDES, last_word) || names::names_a_role(&key, self.context) {
            return ignored;
        }

        if self.context.shape == ItemShape::Dialogue && self.has(&ColumnRole::Conversation) {
            return ignored;
        }

        let is_plain = self.dataset == DatasetFormat::Plain;
        let is_about_a_reply = words_of(&key).any(|word| among(ABOUT_A_REPLY, word));
        let is_declared = self.context.systems.iter().any(|system| column_key(system) == key);
        let names_author = words_of(&key).any(|word| among(AUTHORS, word) || among(REPLIES, word))
            || (self.dataset == DatasetFormat::Heart && look == Look::Sentences);
        let is_beside_its_author = |(author, _)| self.all().any(|other| column_key(self.own_name(other)) == author);
        let may_be_thoughts = among(THOUGHTS, last_word) && key.rsplit_once('_').is_some_and(is_beside_its_author);
        if may_be_thoughts && has_a_column_a_system && !is_declared {
            return OtherColumn::Unsettled;
        }
        if is_declared || (names_author && !is_about_a_reply) {
            let is_text = look.could_be_replies() && (is_plain || look != Look::Words);
            let is_by_a_judge = words_of(&key).any(|word| word == "judge") && !is_declared;
            let is_heart = self.dataset == DatasetFormat::Heart && (look.could_be_replies() || look == Look::Empty);
            if has_a_column_a_system && (is_text || is_heart) && !is_by_a_judge {
                return OtherColumn::Settled(ColumnRole::ReplyBy(self.system_of(n)));
            }
            // Numbers here are scores that a model gave, and an empty column may have replies further down.
            if (has_a_column_a_system && is_plain && look != Look::Records) || (look == Look::Sentences && !has_pair) {
                return OtherColumn::Unsettled;
            }
        }
        if look == Look::Sentences && has_a_column_a_system && is_plain && !is_about_a_reply {
            return OtherColumn::UnnamedProse;
        }
        let is_literal = self.values.of(n).iter().all(|cell| matches!(cell, Cell::Literal(_)));
        let may_be_wanted = look == Look::Empty || (matches!(look, Look::Words | Look::Sentences) && !is_literal);
        if is_plain && may_be_wanted { OtherColumn::IgnoredWithWarning } else { ignored }
    }

    /// Makes replies of the `unnamed` columns if a pair needs them.
    /// Beside a conversation, such columns of text can be nothing else.
    fn assign_unnamed_systems(&mut self, unnamed: &[usize]) {
        let named = self.roles.iter().flatten().filter(|role| matches!(role, ColumnRole::ReplyBy(_))).count();
        let needed = match self.context.shape {
            ItemShape::Pair => named < 2 && named + unnamed.len() >= 2,
            ItemShape::Single | ItemShape::Dialogue => false,
        };
        if !needed || !self.has(&ColumnRole::Conversation) {
            return;
        }
        for &n in unnamed {
            let system = self.system_of(n);
            self.doubts[n] = Some(format!(
                "This column is read as the replies of the system {}. If it holds something else, say so \
                 (`--map '{}=ignore'`).",
                quoted(&system),
                self.columns[n].name
            ));
            self.roles[n] = Some(ColumnRole::ReplyBy(system));
        }
    }

    /// Makes one system of `human_1`, `human_completion_2` and the like, unless they are all that there is to compare.
    fn gather_numbered_people(&mut self) {
        let replies = self.all().filter(|&n| matches!(self.roles[n], Some(ColumnRole::ReplyBy(_))));
        let is_numbered = |&n: &usize| {
            let system = self.system_of(n);
            let words: Vec<&str> = words_of(&system).filter(|word| !among(REPLIES, word)).collect();
            words == ["human"] && !self.is_mapped(n) && !self.context.systems.contains(&system)
        };
        let (people, others): (Vec<usize>, Vec<usize>) = replies.partition(is_numbered);
        if !others.is_empty() || self.dataset == DatasetFormat::Heart {
            people.into_iter().for_each(|n| self.roles[n] = Some(ColumnRole::ReplyBy("human".into())));
        }
    }

    /// What to suggest for a column that has no role, going by its values.
    fn hint(&self, n: usize) -> String {
        let name = &self.columns[n].name;
        match self.looks[n] {
            Look::Ids => format!(
                "Its values look like ids. Say whether it is the `dialogue`'s id, a `tag`, or to `ignore` \
                 (`--map '{name}=ignore'`)."
            ),
            Look::Scores if among(REPLIES, self.columns[n].leaf()) => format!(
                "Its values are objects. Say which key holds the reply (`--map '{name}.KEY=reply'`), or `ignore` it."
            ),
            Look::Numbers | Look::Scores => format!(
                "Its values look like scores, which are imported after the items, as verdicts or ratings. Here, \
                 `ignore` it (`--map '{name}=ignore'`)."
            ),
            Look::Lists | Look::Records => format!(
                "Its values are lists, and a reply is one text. Say whether it is the `conversation`, or to `ignore` \
                 (`--map '{name}=ignore'`)."
            ),
            Look::Empty | Look::Words | Look::Sentences | Look::WrappedText | Look::Messages => format!(
                "Say whether it is a system's `reply`, the `conversation`, a `tag`, or to `ignore` \
                 (`--map '{name}=reply:{}'`).",
                self.system_of(n)
            ),
        }
    }
}
