//! Text as LaTeX prints it, whatever characters it holds.

/// The text for any place in a document, with `preamble.tex`. No character of it is a command, and none is dropped.
pub fn escaped(text: &str) -> String {
    let mut written = String::new();
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        if let Some(command) = command(letter) {
            written += command;
        } else if is_plain(letter) {
            written.push(letter);
            // Two of these would print as one other sign.
            if "-,–’‘".contains(letter) && letters.peek().is_some_and(|next| "-,–’‘".contains(*next)) {
                written += "{}";
            }
        } else if is_simplified_chinese(letter) {
            let run: String = [letter]
                .into_iter()
                .chain(std::iter::from_fn(|| letters.next_if(|next| is_simplified_chinese(*next))))
                .collect();
            written += &format!("\\cjk{{{run}}}");
        } else if letter.is_control() || letter.is_whitespace() {
            written.push(' ');
        } else {
            written += &format!("\\uni{{{:04X}}}{{{letter}}}", u32::from(letter));
        }
    }
    written
}

/// Whether every engine prints it as it stands.
fn is_plain(letter: char) -> bool {
    matches!(letter, ' '..='~' | 'À'..='ÿ' | '‘' | '’' | '“' | '”' | '–' | '—' | '…' | '·')
}

/// Whether it is Chinese and in GB 2312, which is what pdfLaTeX's usual Chinese font has.
fn is_simplified_chinese(letter: char) -> bool {
    let text = letter.to_string();
    letter >= '\u{3000}' && matches!(encoding_rs::GBK.encode(&text).0[..], [0xa1..=0xa5 | 0xb0..=0xf7, 0xa1..=0xfe])
}

fn command(letter: char) -> Option<&'static str> {
    Some(match letter {
        '\\' => "\\textbackslash{}",
        '{' => "\\{",
        '}' => "\\}",
        '$' => "\\$",
        '&' => "\\&",
        '#' => "\\#",
        '%' => "\\%",
        '_' => "\\_",
        '^' => "\\textasciicircum{}",
        '~' => "\\textasciitilde{}",
        '<' => "\\textless{}",
        '>' => "\\textgreater{}",
        '|' => "\\textbar{}",
        '`' => "\\textasciigrave{}",
        '\'' => "\\textquotesingle{}",
        '"' => "\\textquotedbl{}",
        // At the start of a row, these would belong to the `\\` before them.
        '[' => "{[}",
        ']' => "{]}",
        '*' => "{*}",
        '−' => "\\ensuremath{-}",
        'α' => "\\ensuremath{\\alpha}",
        'ε' => "\\ensuremath{\\varepsilon}",
        'κ' => "\\ensuremath{\\kappa}",
        'ρ' => "\\ensuremath{\\rho}",
        'τ' => "\\ensuremath{\\tau}",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn no_character_is_a_command_or_lost() {
        assert_eq!(escaped("a_b&5%\\input{x}"), "a\\_b\\&5\\%\\textbackslash{}input\\{x\\}");
        assert_eq!(escaped("[1] x--y\n"), "{[}1{]} x-{}-y ");
        assert_eq!(escaped("通义千问-2 體🙂"), "\\cjk{通义千问}-2 \\uni{9AD4}{體}\\uni{1F642}{🙂}");
    }
}
