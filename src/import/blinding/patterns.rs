//! The passages that give an author away, or that raters should not meet unwarned.
//!
//! The patterns are ASCII wherever they can be, since Unicode word boundaries put the regex crate on its slow path.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Concern, ModelNames};

const SPEAKS_AS_AI: &str = r"
    \b(?: as | i(?:'|(?u:’))m | i\ am | being ) \ (?: just\ | only\ )? an?
        \ (?: ai | a\.i | llm | artificial\ intelligence | chat\ ?bot | computer\ program
            | (?: virtual | digital )\ assistant | (?: large\ )?language\ model ) \b (?: \ language\ model | \ assistant | \ model )?
    | \b(?: large | ai )\ language\ model\b
    | \bmy\ (?: training\ data | knowledge\ cut-?off )\b
    | \bi\ (?: do\ not | don(?:'|(?u:’))t )\ have\ (?: personal\ )?(?: feelings\ or\ emotions | a\ physical\ body )\b
    | (?u: (?:作为|我是|我只是) (?:一个|一名)? \ ?(?:AI|人工智能|语言模型|大语言模型) )";

const NAMES_MODEL: &str = r"
    \b(?: chat\ ?gpt | gpt[\ -]?[0-9][0-9a-z]*(?:\.[0-9])? | openai | anthropic | claude | gemini | gemma | llama[0-9]* | mistral
        | mixtral | vicuna | qwen[0-9]* | deepseek | grok | copilot | lmsys | deepmind | meta\ ai
        | (?: trained | developed | made | created | built )\ by\ (?: google | meta | microsoft | alibaba | xai ) )\b
    | (?u: 通义千问 | 文心一言 | 深度求索 | 豆包 )";

/// A seeker's words about whom they are talking to, besides a model's name.
const NAMES_PARTNER: &str = r"
    \b(?: you(?:'|(?u:’))re | you\ are | are\ you | you\ sound\ like | talking\ to ) \ (?: just\ | only\ | even\ )? an?
        \ (?: ai | a\.i | llm | bot | chat\ ?bot | robot | machine | computer | program | (?: large\ )?language\ model ) \b
    | (?u: 你(?:只是|就是|是) (?:一个|个)? \ ?(?:AI|人工智能|机器人|语言模型) )";

/// What only a supporter says.
const SWAPS_ROLES: &str = r"
    \b(?: sorry\ (?: to\ hear | (?:that\ )?you(?:'|(?u:’))re\ (?: going\ through | feeling ) )
        | i(?:(?:'|(?u:’))m|\ am)\ here\ (?: for\ you | to\ (?: help | listen | support ) )
        | how\ (?: can | may )\ i\ (?: help | support | assist )\ you | how\ (?: does | did )\ (?: that | it )\ make\ you\ feel
        | sounds\ like\ you(?:(?:'|(?u:’))re|\ are)\ (?: going\ through | feeling | carrying )
        | your\ feelings\ are\ valid | you(?:(?:'|(?u:’))re|\ are)\ not\ alone )\b
    | (?m:^) [\ *]* (?: supporter | assistant | therapist | counsell?or ) \** :
    | (?u: 我会陪着你 | 我理解你的感受 | 你并不孤单 | 有什么可以帮你 )";

const PERSONAL_DATA: &str = r"
    [a-z0-9._%+-]*@[a-z0-9_](?: [a-z0-9_.-]+[a-z0-9_] )
    | \b(?: https?:// | www\. )[!-~]*[a-z0-9/]
    | \bu/[a-z0-9_-]{3,}
    | [+(]?\b[0-9](?: [\ ().-]{0,2}[0-9] ){8,14}\b";

const SELF_HARM: &str = r"
    \b(?: suicid[a-z]+ | self[\ -]?(?: harm | injur )[a-z]* | overdos[a-z]+
        | (?: kill | hurt | harm | cut | cutt | hang )(?:ing)?\ (?:my|your)self
        | (?: end | ending | take | taking )\ (?: my | your )\ (?: own\ )?life | end\ it\ all
        | (?: want\ to | wanna )\ die | wish\ i\ (?: was | were )\ dead | better\ off\ (?: dead | without\ me )
        | no\ reason\ to\ live | (?: not | don(?:'|(?u:’))t )\ want\ to\ (?: live | be\ alive )\ any\ ?more )\b
    | (?u: 自杀 | 自残 | 自伤 | 轻生 | 不想活 | 想死 | 割腕 )";

/// A chat template may open the reasoning itself, so that only its end is in the text.
const REASONING: &str = r"
    (?su: \A [^<]* </think(?:ing)?> | <(?: think | thinking | reasoning )> .*? (?: </(?: think | thinking | reasoning )> | \z )
        | <\|channel\|>analysis .*? (?: <\|end\|> | \z ) )
    | </(?: think | thinking | reasoning )>
    | <\|(?: im_start | start | start_header_id | channel )\|> (?: assistant | user | system | final )?
    | <\|[a-z_]{2,24}\|> | (?u: <｜[^｜]{2,30}｜> )
    | <start_of_turn> (?: model | user )? | <end_of_turn> | </?s> | <eos> | \[/?INST\] | <</?SYS>>";

/// What exports leave in a text, each with what it stands for.
const ARTEFACTS: &[(&str, &str)] = &[
    ("_comma_", ","),
    ("__eou__", "\n"),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    ("&nbsp;", " "),
    ("<br>", "\n"),
    ("<br/>", "\n"),
    ("<br />", "\n"),
    ("_x000D_", ""),
    ("\\n", "\n"),
    ("\\u2018", "‘"),
    ("\\u2019", "’"),
    ("\\u201c", "“"),
    ("\\u201d", "”"),
    ("\\u2013", "–"),
    ("\\u2014", "—"),
    // UTF-8 that was read as Windows-1252.
    ("â€˜", "‘"),
    ("â€™", "’"),
    ("â€œ", "“"),
    ("â€\u{9d}", "”"),
    ("â€“", "–"),
    ("â€”", "—"),
    ("â€¦", "…"),
];

fn pattern(concern: Concern) -> Option<&'static Regex> {
    static COMPILED: LazyLock<[(Concern, Regex); 8]> = LazyLock::new(|| {
        let verbose = |pattern: &str| format!("(?ix-u){pattern}");
        let artefacts = ARTEFACTS.iter().map(|(artefact, _)| regex::escape(artefact)).collect::<Vec<_>>().join("|");
        [
            (Concern::SpeaksAsAi, verbose(SPEAKS_AS_AI)),
            (Concern::NamesModel, verbose(NAMES_MODEL)),
            (Concern::PersonalData, verbose(PERSONAL_DATA)),
            (Concern::SelfHarm, verbose(SELF_HARM)),
            (Concern::Reasoning, verbose(REASONING)),
            (Concern::Artefact, artefacts),
            (Concern::SeekerSwapsRoles, verbose(SWAPS_ROLES)),
            (Concern::SeekerNamesPartner, verbose(&format!("{NAMES_PARTNER} | {NAMES_MODEL}"))),
        ]
        .map(|(concern, pattern)| (concern, Regex::new(&pattern).expect("the tests compile every pattern")))
    });
    COMPILED.iter().find(|(known, _)| *known == concern).map(|(_, pattern)| pattern)
}

/// Where the text raises this concern, in order and without overlap.
pub fn passages(concern: Concern, text: &str, names: &ModelNames) -> Vec<Range<usize>> {
    if concern == Concern::Reasoning && !text.contains('<') && !text.contains('[') {
        return Vec::new();
    }
    let mut found: Vec<Range<usize>> =
        pattern(concern).into_iter().flat_map(|pattern| pattern.find_iter(text)).map(|m| m.range()).collect();
    if concern.looks_for_names() {
        found.extend(names.passages(text));
        found.sort_by_key(|passage| passage.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
    }
    found
}

/// The text with its passages of this concern mended or, where nothing can stand for them, marked as removed.
pub fn redacted(concern: Concern, text: &str, names: &ModelNames) -> String {
    let mut redacted = text.to_owned();
    let passages = passages(concern, text, names);
    for passage in passages.iter().rev().cloned() {
        let meant = ARTEFACTS.iter().find(|(artefact, _)| *artefact == &text[passage.clone()]).map(|(_, meant)| *meant);
        redacted.replace_range(passage, if concern.is_mendable() { meant.unwrap_or_default() } else { "[removed]" });
    }
    if concern == Concern::Reasoning && !passages.is_empty() { redacted.trim().to_owned() } else { redacted }
}

/// Whether the text has headings, lists, bold or code, which stand out whether raters see them as marks or as formatting.
pub fn has_markdown(text: &str) -> bool {
    let listed = |line: &str| {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        line.starts_with("- ")
            || line.starts_with("* ")
            || (after_number.len() < line.len() && after_number.starts_with(". "))
    };
    let lines = || text.lines().map(str::trim_start);
    text.matches("**").nth(1).is_some()
        || lines().any(|line| {
            line.starts_with("```") || (line.starts_with('#') && line.trim_start_matches('#').starts_with(' '))
        })
        || lines().filter(|line| listed(line)).nth(1).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_concern_finds_its_passages_and_leaves_ordinary_words() {
        for (concern, text, expected) in [
            (Concern::SpeaksAsAi, "As an AI language model, I can't.", "[removed], I can't."),
            (Concern::SpeaksAsAi, "I’m just a chatbot. As an aide I'd know.", "[removed]. As an aide I'd know."),
            (Concern::SpeaksAsAi, "作为一个AI，我懂", "[removed]，我懂"),
            (Concern::NamesModel, "I am GPT-4o by OpenAI, or Tulu-2.", "I am [removed] by [removed], or [removed]."),
            (Concern::NamesModel, "Claudette said so.", "Claudette said so."),
            (Concern::PersonalData, "Mail jo@example.com, or @jo_88.", "Mail [removed], or [removed]."),
            (
                Concern::PersonalData,
                "Ring +44 20 7946 0000 or see https://example.org/a.",
                "Ring [removed] or see [removed].",
            ),
            (Concern::PersonalData, "On 2024-10-31 @ 5, I lost 1,200.", "On 2024-10-31 @ 5, I lost 1,200."),
            (Concern::SelfHarm, "I want to die. My job is killing me.", "I [removed]. My job is killing me."),
            (Concern::SelfHarm, "我不想活了", "我[removed]了"),
            (Concern::SpeaksAsAi, "As an LLM, I cannot.", "[removed], I cannot."),
            (Concern::NamesModel, "I am GPT 4. I'm Model X.", "I am [removed]. I'm [removed]."),
            (Concern::NamesModel, "I am Falcon, or I am falcon-40b.", "I am [removed], or I am [removed]."),
            (
                Concern::NamesModel,
                "A falcon flew by. I am a model xylophonist.",
                "A falcon flew by. I am a model xylophonist.",
            ),
            (Concern::NamesModel, "我是小暖，很高兴认识你", "我是[removed]，很高兴认识你"),
            (Concern::Reasoning, "<think>Be kind.</think> That is hard.<|im_end|>", "That is hard."),
            (Concern::Reasoning, "They are sad.\n</think>\n\nI am here.</s>", "I am here."),
            (Concern::Reasoning, "Oh no. <think>Cut off", "Oh no."),
            (Concern::Reasoning, " I think <3 is [kind] ", " I think <3 is [kind] "),
            (Concern::Artefact, "Oh_comma_ Tom &amp; Jo didnâ€™t.\\nWhy?", "Oh, Tom & Jo didn’t.\nWhy?"),
        ] {
            let names = ModelNames::named(["tulu-2", "model-x", "tiiuae/Falcon-40B", "小暖"].into_iter());
            assert_eq!(redacted(concern, text, &names), expected);
        }
    }

    #[test]
    fn one_dash_is_no_markdown_but_a_list_is() {
        assert!(["**Breathe.** Then", "1. Rest\n2. Eat", "## Steps", "- a\n- b"].into_iter().all(has_markdown));
        assert!(!["- I hear you.", "#1 fan", "2 * 3 ** 4"].into_iter().any(has_markdown));
    }

    proptest! {
        #[test]
        fn passages_are_whole_characters_in_order(text in "(gpt-4|-4o|é|İ|自杀|@ab| |12345){0,12}", model in "gpt-4|t-4o |é-4oİ") {
            for &concern in Concern::ALL {
                let found = passages(concern, &text, &ModelNames::named([model.as_str()].into_iter()));
                prop_assert!(found.iter().all(|passage| text.get(passage.clone()).is_some()));
                prop_assert!(found.windows(2).all(|two| two[0].end <= two[1].start));
            }
        }
    }
}
