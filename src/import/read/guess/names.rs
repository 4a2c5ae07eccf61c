//! What the names of columns say.

use crate::import::read::Context;
use crate::import::read::roles::ColumnRole;
use crate::import::read::table::column_key;

/// The names that go with a role. Where a file has several of them, the earliest here wins.
pub const NAMES: &[(ColumnRole, &str)] = &[
    (ColumnRole::Item, "item item_id pair_id"),
    (ColumnRole::Dialogue, DIALOGUE_IDS),
    (ColumnRole::ReplyId, "reply_id response_id"),
    (ColumnRole::System, SYSTEMS),
    (ColumnRole::SystemA, "system_a system_1 model_a model_1 generator_1 generator_a"),
    (ColumnRole::SystemB, "system_b system_2 model_b model_2 generator_2 generator_b"),
    (ColumnRole::ReplyA, "reply_a reply_1 response_a response_1 output_a output_1 answer_a answer_1 conversation_a"),
    (ColumnRole::ReplyB, "reply_b reply_2 response_b response_2 output_b output_2 answer_b answer_2 conversation_b"),
    (ColumnRole::Checklist, "checklist rubric"),
    (ColumnRole::Source, "source"),
    (ColumnRole::Licence, "licence license"),
    (ColumnRole::VariantOf, "variant_of"),
    (ColumnRole::Question, "question criterion dimension from_name"),
    (ColumnRole::Answer, ANSWERS),
    (ColumnRole::Strength, "strength"),
    (ColumnRole::ShownFirst, "shown_first"),
    (ColumnRole::AnswerAFirst, "g1_winner"),
    (ColumnRole::AnswerBFirst, "g2_winner"),
];
pub const ONE_HOT: &[(ColumnRole, &str)] = &[
    (ColumnRole::WinsA, "winner_model_a winner_a a_wins model_a_wins wins_a"),
    (ColumnRole::WinsB, "winner_model_b winner_b b_wins model_b_wins wins_b"),
    (ColumnRole::WinsTie, "winner_tie tie is_tie wins_tie"),
];
pub const DIALOGUE_IDS: &str = "dialogue_id dialog_id conversation_id conv_id question_id prompt_id id uid 编号 序号 \
    sample_id example_id chat_id";
pub const SYSTEMS: &str = "system model model_name model_id system_name generator 模型";
pub const ANSWERS: &str = "answer winner preference preferred choice verdict label rating score";
pub const CONVERSATIONS: &str = "conversation conversations full_conversation messages dialogue dialog turns transcript \
    history dialogue_history dialog_history chat_history conversation_history context prompt instruction input \
    question query user_message seeker seeker_post 对话 问题";
pub const REPLIES: &str = "reply response output completion answer supporter response_post 回复";
/// The two replies of a pair in a file of preferences. Each is a system.
pub const PREFERRED_PAIR: [&str; 2] = ["chosen", "rejected"];
pub const JUDGES: &str = "judge judge_name judge_model annotator evaluator";
pub const RATERS: &str =
    "rater rater_id rater_name annotator annotator_id worker_id participant evaluator completed_by";
pub const SPEAKERS: &str = "speaker interlocutor speaker_idx speaker_id role from sender author 角色";
pub const UTTERANCES: &str = "utterance utterance_text text content message value 内容";

pub fn among(list: &str, key: &str) -> bool {
    list.split(' ').any(|name| same_name(name, key))
}

/// Whether two keys are one name. `ConvID` and `conv_id` are.
pub fn same_name(one: &str, other: &str) -> bool {
    one.bytes().filter(|&byte| byte != b'_').eq(other.bytes().filter(|&byte| byte != b'_'))
}

/// Whether the key is one of the usual names of a role, or has been given one.
pub fn names_a_role(key: &str, context: &Context) -> bool {
    let mut lists = NAMES.iter().map(|(_, names)| *names).chain([CONVERSATIONS, REPLIES, JUDGES, RATERS]);
    lists.any(|list| among(list, key))
        || context.options.roles.contains_key(key)
        || question_role(key, context).is_some()
}

/// Whether a cell reads like the name of a column.
pub fn is_known_name(name: &str, context: &Context) -> bool {
    let is_known = |key: &str| names_a_role(key, context) || among(SPEAKERS, key) || among(UTTERANCES, key);
    name.len() < 200 && {
        let key = column_key(name);
        is_known(&key) || key.rsplit_once('.').is_some_and(|(_, leaf)| is_known(leaf))
    }
}

/// The id of the question that the key spells.
pub fn question_named(key: &str, context: &Context) -> Option<String> {
    context.questions.iter().find(|id| column_key(id) == key).cloned()
}

/// The role of a column that is named after a question, such as `warmth` or `warmth_strength`.
pub fn question_role(key: &str, context: &Context) -> Option<ColumnRole> {
    let strength = || question_named(key.strip_suffix("strength")?.strip_suffix(['.', '_'])?, context);
    question_named(key, context).map(ColumnRole::AnswerTo).or_else(|| strength().map(ColumnRole::StrengthOf))
}

/// The runs of letters in a key.
pub fn words_of(key: &str) -> impl Iterator<Item = &str> + Clone {
    key.split(|c: char| !c.is_alphabetic()).filter(|part| !part.is_empty())
}

/// The system that a column of replies stands for, in the study's own spelling if it has one.
/// Otherwise `Model X reply` is `model-x`, in any letter case.
pub fn system_name(column: &str, context: &Context) -> String {
    let lower = column.to_lowercase();
    let bare = REPLIES.split(' ').find_map(|word| {
        let before = lower.strip_suffix(word).and_then(|rest| rest.strip_suffix([' ', '_', '-']));
        before.or_else(|| lower.strip_prefix(word)?.strip_prefix([' ', '_', '-']).filter(|rest| rest.len() > 1))
    });
    let name = bare.unwrap_or(&lower).split_whitespace().collect::<Vec<_>>().join("-");
    let declared = |key: String| context.systems.iter().find(|system| column_key(system) == key).cloned();
    declared(column_key(column)).or_else(|| declared(column_key(&name))).unwrap_or(name)
}
