//! The passages that give an author away, or that raters should not meet unwarned.
//!
//! The patterns are ASCII wherever they can be, since Unicode word boundaries put the regex crate on its slow path.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Concern;

const SPEAKS_AS_AI: &str = r"
    \b(?: as | i(?:'|(?u:’))m | i\ am | being ) \ (?: just\ | only\ )? an?
        \ (?: ai | a\.i | artificial\ intelligence | chat\ ?bot | computer\ program
            | (?: virtual | digital )\ assistant | (?: large\ )?language\ model ) \b (?: \ language\ model | \ assistant | \ model )?
    | \b(?: large | ai )\ language\ model\b
    | \bmy\ (?: training\ data | knowledge\ cut-?off )\b
    | \bi\ (?: do\ not | don(?:'|(?u:’))t )\ have\ (?: personal\ )?(?: feelings\ or\ emotions | a\ physical\ body )\b
    | (?u: (?:作为|我是|我只是) (?:一个|一名)? \ ?(?:AI|人工智能|语言模型|大语言模型) )";

const NAMES_MODEL: &str = r"
    \b(?: chat\ ?gpt | gpt-?[0-9][0-9a-z]*(?:\.[0-9])? | openai | anthropic | claude | gemini | gemma | llama[0-9]* | mistral
        | mixtral | vicuna | qwen[0-9]* | deepseek | grok | copilot | lmsys | deepmind | meta\ ai
        | (?: trained | developed | made | created | built )\ by\ (?: google | meta | microsoft | alibaba | xai ) )\b
    | (?u: 通义千问 | 文心一言 | 深度求索 | 豆包 )";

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

/// The shortest system's name that is looked for. A shorter one would be found in ordinary words.
const SHORTEST_SYSTEM: usize = 5;

fn pattern(concern: Concern) -> Option<&'static Regex> {
    static COMPILED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [SPEAKS_AS_AI, NAMES_MODEL, PERSONAL_DATA, SELF_HARM]
            .map(|pattern| Regex::new(&format!("(?ix-u){pattern}")).expect("the tests compile every pattern"))
    });
    let order = [Concern::SpeaksAsAi, Concern::NamesModel, Concern::PersonalData, Concern::SelfHarm];
    order.iter().position(|known| *known == concern).map(|n| &COMPILED[n])
}

/// Where the text raises this concern, in order and without overlap. `model` is its author, if that is a model.
pub fn passages(concern: Concern, text: &str, model: Option<&str>) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> =
        pattern(concern).into_iter().flat_map(|pattern| pattern.find_iter(text)).map(|m| m.range()).collect();
    if let Some(name) = model.filter(|name| concern == Concern::NamesModel && is_distinctive(name)) {
        let lower = text.to_ascii_lowercase();
        let name = name.to_ascii_lowercase();
        found.extend(lower.match_indices(&name).map(|(start, _)| start..start + name.len()));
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

/// Whether finding this name in a text means anything. `model-x` and `tulu2` are names, but a system called `empathy`
/// is not named by every use of that word.
fn is_distinctive(system: &str) -> bool {
    system.len() >= SHORTEST_SYSTEM && !system.chars().all(char::is_alphabetic)
}

pub fn redacted(concern: Concern, text: &str, model: Option<&str>) -> String {
    let mut text = text.to_owned();
    for passage in passages(concern, &text, model).into_iter().rev() {
        text.replace_range(passage, "[removed]");
    }
    text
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
        ] {
            assert_eq!(redacted(concern, text, Some("tulu-2")), expected);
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
                let found = passages(concern, &text, Some(&model));
                prop_assert!(found.iter().all(|passage| text.get(passage.clone()).is_some()));
                prop_assert!(found.windows(2).all(|two| two[0].end <= two[1].start));
            }
        }
    }
}
