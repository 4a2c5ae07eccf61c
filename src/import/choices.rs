//! What the user has said about an upload so far. It is kept with the upload, encoded like a form.

use std::collections::BTreeMap;

use super::{ImportKind, Options, What};
use crate::base::error::{Error, Result};
use crate::base::fields::Fields;
use crate::db::audit::Actor;
use crate::people::consent::decisions::Basis;
use crate::study::SystemKind;

/// The meaning of a spelling that is no answer. An empty meaning is one that is not chosen yet.
pub const NO_ANSWER: &str = "-";
const ROLE: &str = "role:";
const MEANING: &str = "meaning:";
const KIND: &str = "kind:";
/// The fields that are kept as they are sent.
const PLAIN_FIELDS: &[&str] = &["system", "by", "sheet", "encoding", "cut", "cut_turn", "next_turn", "sample", "tags"];

#[derive(Clone, Default, PartialEq)]
pub struct Choices(BTreeMap<String, String>);

impl Choices {
    pub fn from_upload(form: &Fields) -> Self {
        let mut choices = Self::default();
        choices.set("what", form.get("what"));
        choices.set("consent_basis", form.get("consent_basis"));
        choices.set("random_sample", form.get("random_sample"));
        choices.set("scopes", &form.all("scope").collect::<Vec<_>>().join(","));
        choices
    }

    pub fn decode(encoded: &str) -> Self {
        Self(Fields::decode(encoded.as_bytes()).0.into_iter().collect())
    }

    pub fn encode(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish()
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    fn set(&mut self, name: &str, value: &str) {
        match value.trim() {
            "" => self.0.remove(name),
            value => self.0.insert(name.into(), value.into()),
        };
    }

    fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.iter().filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }

    /// Each spelling of an answer that has been given a meaning.
    pub fn meanings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.under(MEANING)
    }

    /// These choices with the mapping form's changes. A role that was left as guessed stays a guess, and so can follow
    /// the others.
    pub fn amended(&self, form: &Fields) -> Self {
        let mut new = self.clone();
        for (name, value) in &form.0 {
            if PLAIN_FIELDS.contains(&name.as_str()) || name.starts_with(MEANING) {
                new.set(name, &value.replace("\r\n", "\n"));
            } else if let Some(system) = name.strip_prefix("was_kind:") {
                let kind = if form.has("human", system) { SystemKind::Human } else { SystemKind::Model };
                if kind.as_str() != value {
                    new.set(&format!("{KIND}{system}"), kind.as_str());
                }
            } else if let Some(column) = name.strip_prefix(ROLE) {
                let named = value
                    .split_once(':')
                    .filter(|(word, _)| *word == "reply" || ["answers_on", "answers_by", "answer_by"].contains(word));
                let typed = named.zip(form.filled(&format!("system:{column}")));
                let role = typed.map_or_else(|| value.clone(), |((word, _), name)| format!("{word}:{name}"));
                if role != form.get(&format!("was:{column}")) {
                    new.set(name, &role);
                }
            }
        }
        // Another sheet or encoding has other columns.
        if ["sheet", "encoding"].iter().any(|name| new.get(name) != self.get(name)) {
            new.0.retain(|name, _| !name.starts_with(ROLE));
        }
        new
    }

    pub fn kind(&self) -> Result<ImportKind> {
        Fields(vec![("what".into(), self.get("what").into())]).word("what")
    }

    pub fn what(&self, actor: &Actor) -> Result<What> {
        Ok(match self.kind()? {
            ImportKind::Items => What::Items,
            ImportKind::Verdicts => What::Verdicts,
            ImportKind::Ratings => {
                let scopes = self.get("scopes").split_terminator(',').map(|scope| ("scope".into(), scope.into()));
                What::Ratings(Basis::new(actor, self.get("consent_basis"), &Fields(scopes.collect()).words("scope")?)?)
            }
        })
    }

    pub fn options(&self) -> Result<Options> {
        let mut options = Options { sheet: self.0.get("sheet").cloned(), ..Options::default() };
        options.random_sample = self.0.contains_key("random_sample");
        self.under(ROLE).try_for_each(|(column, role)| options.map(column, role))?;
        for (spelling, meaning) in self.meanings() {
            options.read_answer_as(spelling, if meaning == NO_ANSWER { "" } else { meaning });
        }
        self.0.get("system").map_or(Ok(()), |name| options.set_system(name))?;
        self.0.get("by").map_or(Ok(()), |name| options.set_by(name))?;
        self.0.get("encoding").map_or(Ok(()), |label| options.set_encoding(label))?;
        if self.kind()? == ImportKind::Items {
            self.shape_items(&mut options)?;
        }
        Ok(options)
    }

    fn shape_items(&self, options: &mut Options) -> Result<()> {
        let cut = self.0.get("cut").map(|cut| if cut == "turn" { self.get("cut_turn") } else { cut });
        options.cut = cut.map(str::parse).transpose().map_err(Error::Invalid)?;
        options.without_next_turn = self.get("next_turn") == "leave_out";
        options.whole_conversation = self.get("next_turn") == "whole";
        self.0.get("sample").map_or(Ok(()), |size| options.set_sample(size))?;
        self.get("tags").lines().filter(|line| !line.trim().is_empty()).try_for_each(|tag| options.add_tag(tag))?;
        options.kinds =
            self.under(KIND).filter_map(|(system, kind)| Some((system.to_owned(), kind.parse().ok()?))).collect();
        Ok(())
    }
}
