//! The presets' own wording in the raters' other language. A text that a coordinator has changed is shown as written.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::writing::STARTING_INSTRUCTIONS;
use super::{Question, presets};
use crate::base::language::Language;

#[derive(Default, Deserialize)]
struct TranslationFile {
    /// By the preset's name, or `writing`.
    instructions: HashMap<String, String>,
    /// By the English text.
    wording: HashMap<String, String>,
}

/// Each English text with its Chinese. A test holds that the file can be read, and lacks nothing.
static CHINESE: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut file: TranslationFile = toml::from_str(include_str!("presets/zh-CN.toml")).unwrap_or_default();
    for (name, chinese) in file.instructions {
        let english = match name.as_str() {
            "writing" => Some(STARTING_INSTRUCTIONS.to_owned()),
            preset => presets::named(preset).ok().map(|preset| preset.instructions),
        };
        file.wording.extend(english.map(|english| (english.trim().to_owned(), chinese)));
    }
    file.wording
});

pub fn text(english: &str, language: Language) -> String {
    match language {
        Language::English => english.to_owned(),
        Language::Chinese => CHINESE.get(english.trim()).map_or(english, String::as_str).to_owned(),
    }
}

pub fn question(question: &Question, language: Language) -> Question {
    let mut translated = question.clone();
    let wording = [&mut translated.prompt].into_iter().chain(&mut translated.help).chain(translated.kind.wording_mut());
    wording.for_each(|words| *words = text(words, language));
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_a_preset_says_to_raters_is_translated() {
        assert_ne!(text(STARTING_INSTRUCTIONS, Language::Chinese), STARTING_INSTRUCTIONS);
        for preset in presets::PRESETS {
            let definition = presets::named(preset.name).unwrap();
            let mut texts = vec![definition.instructions];
            for mut question in definition.questions {
                texts.extend(question.kind.wording_mut().into_iter().map(|text| text.clone()));
                texts.extend([question.prompt].into_iter().chain(question.help));
            }
            for english in texts {
                assert_ne!(text(&english, Language::Chinese), english);
            }
        }
    }
}
