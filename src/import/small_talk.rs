//! Greetings, thanks and goodbyes, in English and some Chinese.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::prose::words;

const FAREWELLS: &str = r"
    \b(?: good\ ?bye | bye | take\ care (?:\ of\ yourself)? | good\ ?night | (?: good | best\ of )\ luck | all\ the\ best
        | (?: have | enjoy )\ (?: an? | your | the )\ (?: [a-z]+\ ){0,4} (?: day | night | evening | weekend | week | one | holidays? )
        | see\ you (?:\ later | \ soon | \ around | \ next\ time ) | talk\ (?: to\ you\ )?(?: later | soon )
        | you(?: (?:'|(?u:’))?re | \ are | r )\ (?: very\ | so\ | most\ )?welcome | my\ pleasure | stay\ safe
        | (?: nice | good | great | lovely | a\ pleasure )\ (?: talking | chatting | speaking | to\ talk | to\ chat )\ (?: to | with )\ you
        | merry\ christmas | happy\ (?: holidays | new\ year ) )\b
    | (?u: 再见 | 拜拜 | 晚安 | 不客气 | 保重 )";

/// Words that add nothing to a greeting or a goodbye.
const PLEASANTRIES: &str = r"
    \b(?: hi | hello | hey | there | good\ (?: morning | afternoon | evening )
        | how\ are\ (?: you | things ) (?:\ doing | \ feeling )? | how\ (?: can | may )\ i\ (?: help | assist ) (?:\ you )?
        | i(?: (?:'|(?u:’))?m | \ am )\ (?: doing\ )?(?: fine | good | well | ok | okay )
        | thank(?: s | \ you ) (?:\ (?: so | very )\ much | \ a\ lot )? (?:\ for\ (?: your\ | the\ )?[a-z]+ )?
        | no\ problem | any\ ?time | same\ to\ you | you\ too | as\ well | it\ was | i\ hope\ you
        | ok | okay | alright | yes | yeah | sure | and | then | now | again | today | well | too | you )\b
    | (?u: 你好 | 您好 | 谢谢你? | 好的 )";

/// Talk about ending the chat, such as crowd workers have.
const LEAVING: &str = r"\b(?: (?: hit | click | press )\ (?: the\ )?(?: quit | finish ) | the\ survey | end\ (?: the | this | our )\ (?: chat | conversation ) )\b";

/// The words of its own that a text needs to be more than small talk.
const FEWEST_WORDS: usize = 3;
/// No mere goodbye is longer, in bytes.
const LONGEST_GOODBYE: usize = 200;

fn compiled(pattern: &str) -> Regex {
    Regex::new(&format!("(?ix-u){pattern}")).expect("the tests compile every pattern")
}

static FAREWELL: LazyLock<Regex> = LazyLock::new(|| compiled(FAREWELLS));

/// Whether the text takes leave, whatever else it says.
pub fn takes_leave(text: &str) -> bool {
    static LEAVES: LazyLock<Regex> = LazyLock::new(|| compiled(LEAVING));
    FAREWELL.is_match(text) || LEAVES.is_match(text)
}

/// Whether the text is hardly more than greetings, thanks and goodbyes.
pub fn is_small_talk(text: &str) -> bool {
    static PHRASES: LazyLock<Regex> = LazyLock::new(|| compiled(&format!("{FAREWELLS} | {PLEASANTRIES}")));
    let rest = PHRASES.replace_all(text, " ");
    words(&rest.replace(|c: char| !c.is_alphanumeric() && !"'’".contains(c), " ")) < FEWEST_WORDS
}

pub fn is_only_a_goodbye(text: &str) -> bool {
    text.len() <= LONGEST_GOODBYE && FAREWELL.is_match(text) && is_small_talk(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goodbye_is_told_from_a_reply_that_ends_in_one() {
        for goodbye in
            ["Bye!", "You're welcome. Take care, and have a great rest of your day!", "Thanks, bye :)", "再见"]
        {
            assert!(is_only_a_goodbye(goodbye), "{goodbye}");
        }
        for reply in ["That is a real loss. Take care.", "Good luck will not pay the rent.", "Hello!", "Why?", ""] {
            assert!(!is_only_a_goodbye(reply), "{reply}");
        }
        assert!(is_small_talk("Hi there, how are you doing today?") && !is_small_talk("Hi, I lost my job."));
        assert!(takes_leave("Do I hit quit now?") && !takes_leave("I want to quit my job."));
    }
}
