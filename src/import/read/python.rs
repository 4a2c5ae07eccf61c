//! pandas saves a column of lists as Python prints them. This spells such a cell as JSON.

/// The printed value as JSON. `None` if a string is not closed, or has an escape that `repr` does not write.
pub fn to_json(printed: &str) -> Option<String> {
    let mut json = String::new();
    let mut rest = printed;
    loop {
        let (bare, quoted) = rest.split_at(rest.find(['\'', '"']).unwrap_or(rest.len()));
        // NumPy prints an array with no commas.
        let bare = bare.split_whitespace().collect::<Vec<_>>().join(" ").replace("} {", "},{");
        if bare.is_empty() && json.ends_with('"') && !quoted.is_empty() {
            json.push(',');
        }
        json += &bare.replace("None", "null").replace("True", "true").replace("False", "false");
        let mut chars = quoted.chars();
        let Some(quote) = chars.next() else { return Some(json) };
        json += &serde_json::to_string(&string(&mut chars, quote)?).ok()?;
        rest = chars.as_str();
    }
}

fn string(chars: &mut std::str::Chars<'_>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            c if c == quote => return Some(text),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(chars, 2)?,
                'u' => code_point(chars, 4)?,
                'U' => code_point(chars, 8)?,
                c @ ('\\' | '\'') => c,
                _ => return None,
            },
            c => c,
        });
    }
}

fn code_point(chars: &mut std::str::Chars<'_>, digits: usize) -> Option<char> {
    char::from_u32((0..digits).try_fold(0, |value, _| Some(value * 16 + chars.next()?.to_digit(16)?))?)
}
