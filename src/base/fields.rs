//! A form's fields as they were sent, so that a page can show them again.

use std::str::FromStr;

use super::error::{Error, Result};
use super::prose::quoted;

#[derive(Clone, Debug, Default)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn decode(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The field's first value, which is empty if it was not sent.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Gives the field this one value.
    pub fn set(&mut self, name: &str, value: String) {
        self.0.retain(|(key, _)| key != name);
        self.0.push((name.to_owned(), value));
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.all(name).any(|sent| sent == value)
    }

    pub fn ticked(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// A text area's content. Browsers send each line break as CRLF, which nobody typed.
    pub fn text(&self, name: &str) -> String {
        self.get(name).replace("\r\n", "\n")
    }

    /// The field's text, unless it is blank.
    pub fn filled(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Names that are separated by spaces, commas, semicolons or lines.
    pub fn names(&self, name: &str) -> Vec<String> {
        let names = self.get(name).split(|c: char| c.is_whitespace() || c == ',' || c == ';');
        names.filter(|name| !name.is_empty()).map(String::from).collect()
    }

    /// One of a fixed set of words.
    pub fn word<T: FromStr<Err = String>>(&self, name: &str) -> Result<T> {
        self.get(name).parse().map_err(|why| Error::Invalid(format!("`{name}`: {why}")))
    }

    pub fn words<T: FromStr<Err = String>>(&self, name: &str) -> Result<Vec<T>> {
        self.all(name).map(|word| word.parse().map_err(|why| Error::Invalid(format!("`{name}`: {why}")))).collect()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T> {
        let sent = self.get(name).trim();
        sent.parse()
            .map_err(|_| Error::Invalid(format!("`{name}` is {}. Write a number within its range.", quoted(sent))))
    }

    pub fn optional_number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.filled(name).map(|_| self.number(name)).transpose()
    }
}
