//! The languages of the raters' pages, through Fluent.

use std::borrow::Cow;
use std::collections::HashMap;

use fluent_templates::fluent_bundle::FluentValue;
use fluent_templates::{LanguageIdentifier, Loader, langid};

use super::word_enum::word_enum;

fluent_templates::static_loader! {
    static TEXTS = {
        locales: "./src/base/language",
        fallback_language: "en",
        // Both languages run left to right, and the marks would get into copied codes.
        customise: |bundle| bundle.set_use_isolating(false),
    };
}

word_enum!(#[derive(Default)] Language { #[default] English = "en", Chinese = "zh-CN" });

impl Language {
    /// The first language in an `Accept-Language` header that there are texts for.
    pub fn preferred(header: &str) -> Self {
        let known =
            |tag: &str| Self::ALL.iter().copied().find(|language| tag.trim().get(..2) == language.as_str().get(..2));
        header.split(',').find_map(known).unwrap_or_default()
    }

    /// The one that the switch on a page leads to.
    pub fn other(self) -> Self {
        match self {
            Self::English => Self::Chinese,
            Self::Chinese => Self::English,
        }
    }

    fn id(self) -> LanguageIdentifier {
        match self {
            Self::English => langid!("en"),
            Self::Chinese => langid!("zh-CN"),
        }
    }

    /// The key of a message as a writer reads it: one in `writing.ftl` stands in for the one without `write-`.
    pub fn key_for_writers(key: &str) -> Cow<'_, str> {
        let own = format!("write-{key}");
        let is_there = |line: &str| line.strip_prefix(&own).is_some_and(|rest| rest.starts_with(" ="));
        if include_str!("en/writing.ftl").lines().any(is_there) { own.into() } else { key.into() }
    }

    pub fn say(self, key: &str) -> String {
        // `lookup` negotiates the language anew, and a page has some fifty messages.
        TEXTS.lookup_single_language::<&str>(&self.id(), key, None).unwrap_or_else(|_| TEXTS.lookup(&self.id(), key))
    }

    /// A message with its variables, such as `$n`.
    pub fn say_with<'a>(
        self,
        key: &str,
        variables: impl IntoIterator<Item = (&'static str, FluentValue<'a>)>,
    ) -> String {
        let variables: HashMap<_, _> = variables.into_iter().map(|(name, value)| (Cow::from(name), value)).collect();
        TEXTS.lookup_with_args(&self.id(), key, &variables)
    }
}

/// A message's key and its `$n`, until the reader's language is known.
#[derive(Clone, Copy, Debug)]
pub struct Phrase(&'static str, i64);

impl Phrase {
    pub fn say(self, language: Language) -> String {
        language.say_with(self.0, [("n", self.1.into())])
    }

    /// The heading of a page that says it, if it has one of its own.
    pub fn title(self, language: Language) -> Option<String> {
        TEXTS.try_lookup(&language.id(), &format!("{}-title", self.0))
    }
}

impl From<&'static str> for Phrase {
    fn from(key: &'static str) -> Self {
        Self(key, 0)
    }
}

impl From<(&'static str, i64)> for Phrase {
    fn from((key, n): (&'static str, i64)) -> Self {
        Self(key, n)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_have_the_same_messages_with_the_same_variables() {
        let outline = |file: &'static str| {
            let key = regex::Regex::new(r"(?m)^[a-z0-9_-]+ =").unwrap();
            let variable = regex::Regex::new(r"\$[a-z]+").unwrap();
            let variables =
                |text| variable.find_iter(text).map(|found| found.as_str()).collect::<std::collections::BTreeSet<_>>();
            key.find_iter(file)
                .map(|found| found.as_str())
                .zip(key.split(file).skip(1).map(variables))
                .collect::<Vec<_>>()
        };
        assert_eq!(outline(include_str!("zh-CN/pages.ftl")), outline(include_str!("en/pages.ftl")));
        assert_eq!(outline(include_str!("zh-CN/writing.ftl")), outline(include_str!("en/writing.ftl")));
    }

    #[test]
    fn the_browsers_first_known_language_is_used() {
        assert_eq!(Language::preferred("de-DE, zh-Hans;q=0.8, en;q=0.5"), Language::Chinese);
        assert_eq!(Language::preferred("en-GB,zh"), Language::English);
        assert_eq!(Language::preferred("é"), Language::English);
    }
}
