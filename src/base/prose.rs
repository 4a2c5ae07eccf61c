//! Numbers, lists and suggestions as they are written in messages.

use std::fmt::Display;
use std::sync::LazyLock;

use regex::Regex;

/// `12,345`.
pub fn number(n: impl Display) -> String {
    let digits = n.to_string();
    let mut grouped = String::new();
    for (i, c) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) && grouped != "-" {
            grouped.push(',');
        }
        grouped.push(c);
    }
    grouped
}

/// `1 item`, `2 items`, `3 replies`.
pub fn count(n: impl Display, noun: &str) -> String {
    let n = number(n);
    match noun.strip_suffix('y') {
        _ if n == "1" => format!("1 {noun}"),
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{n} {stem}ies"),
        _ => format!("{n} {noun}s"),
    }
}

/// The number of words in a text. In scripts written without spaces, two characters read about like one word.
pub fn words(text: &str) -> usize {
    if text.is_ascii() {
        // With no branch, which makes it many times as fast.
        let starts =
            text.bytes().zip(text.bytes().skip(1)).map(|(gap, next)| usize::from((gap <= b' ') & (next > b' ')));
        return starts.sum::<usize>() + usize::from(text.starts_with(|first| first > ' '));
    }
    text.split_whitespace().count() + text.chars().filter(|c| ('\u{2e80}'..='\u{9fff}').contains(c)).count() / 2
}

/// A text's words as a word limit counts them: each Chinese character is one, and punctuation alone is none.
/// `static/write.js` counts in the same way.
pub fn counted_words(text: &str) -> usize {
    static WORD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\p{Han}|[\p{L}\p{N}--\p{Han}][^\s\p{Han}]*").ok());
    WORD.as_ref().map_or(0, |word| word.find_iter(text).count())
}

/// `75% (3 of 4)`, or a dash if there is nothing to have a share of.
pub fn share(part: &i64, whole: &i64) -> String {
    match (*part, *whole) {
        (_, 0) => "–".into(),
        (part, whole) => format!("{:.0}% ({} of {})", 100.0 * part as f64 / whole as f64, number(part), number(whole)),
    }
}

pub fn or_blank(value: &Option<impl Display>) -> String {
    value.as_ref().map_or_else(String::new, ToString::to_string)
}

/// A user's value inside a message: shortened, and with no control character that could forge a
/// line in a terminal or a log.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::from("`");
    for c in text.chars().take(LONGEST) {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    if text.chars().nth(LONGEST).is_some() {
        shown.push('…');
    }
    shown + "`"
}

/// Text for a terminal: whole, with its line breaks, but with no escape sequence.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// `` `a`, `b` or `c` ``.
pub fn either<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let words: Vec<String> = words.into_iter().map(quoted).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// `` `a`, `b` and 3 more ``: the first few names of a list.
pub fn some_of(names: &[String]) -> String {
    const NAMED: usize = 10;
    let named: Vec<String> = names.iter().take(NAMED).map(|name| quoted(name)).collect();
    match names.len().saturating_sub(NAMED) {
        0 => named.join(", "),
        more => format!("{} and {} more", named.join(", "), number(more)),
    }
}

/// The known word that is closest to a mistyped one.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(100).flat_map(char::to_lowercase).collect();
    let likeness = |word: &str| strsim::jaro_winkler(&typed, &word.to_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Rewords one of serde's complaints for the person who wrote the file.
pub fn explain_serde(message: &str) -> String {
    let names = |list: &'_ str| -> Vec<String> { list.split('`').skip(1).step_by(2).map(String::from).collect() };
    let unknown = |kind: &str| message.strip_prefix(kind)?.rsplit_once("`, expected");
    if let Some((key, known)) = unknown("unknown field `") {
        let known = names(known);
        let near = nearest(key, known.iter().map(String::as_str)).unwrap_or_default();
        format!("The key {} is not known. Did you mean `{near}`?", quoted(key))
    } else if let Some((value, known)) = unknown("unknown variant `") {
        let known = names(known);
        let choices = either(known.iter().map(String::as_str));
        format!("{} is not known here. Use {choices}.", quoted(value))
    } else if let Some(key) = message.strip_prefix("missing field ") {
        format!("The key {key} is missing. Add it.")
    } else if let Some((found, wanted)) = message
        .strip_prefix("invalid type: ")
        .or_else(|| message.strip_prefix("invalid value: "))
        .and_then(|rest| rest.rsplit_once(", expected "))
    {
        let wanted = match wanted {
            "a string" => "text in double quotes",
            "a sequence" => "a list in square brackets",
            "a boolean" => "true or false",
            "f64" => "a number",
            "u8" | "u16" | "u32" | "u64" => "a whole number, neither negative nor huge",
            "i32" | "i64" => "a whole number",
            other if other.starts_with("struct") || other == "a map" => "keys with values",
            other => other,
        };
        let found: String = found.chars().take(60).collect();
        format!("This is {found}. Write {wanted}.")
    } else {
        message.trim().to_owned()
    }
}

/// A share from 0 to 1, such as `12.5%`.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 1000.0).round() / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(count(1, "reply"), "1 reply");
        assert_eq!(count(1_234_567, "reply"), "1,234,567 replies");
        assert_eq!(count(0, "day"), "0 days");
        assert_eq!(number(-123), "-123");
    }

    #[test]
    fn a_quoted_value_cannot_start_a_new_line() {
        assert_eq!(quoted("a\n\u{1b}[31m"), "`a\\n\\u{1b}[31m`");
    }
}
