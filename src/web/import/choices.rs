//! What the user has said about an upload so far. It is kept with the upload, encoded like a form.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::db::audit::Actor;
use crate::import::{ImportKind, Options, What};
use crate::people::consent::decisions::Basis;

/// The meaning of a spelling that is no answer. An empty meaning is one that is not chosen yet.
pub const NO_ANSWER: &str = "-";
const ROLE: &str = "role:";
const MEANING: &str = "meaning:";

#[derive(Clone, Default, PartialEq)]
pub struct Choices(BTreeMap<String, String>);

impl Choices {
    pub fn from_upload(form: &Fields) -> Self {
        let mut choices = Self::default();
        choices.set("what", form.get("what"));
        choices.set("consent_basis", form.get("consent_basis"));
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
            if ["system", "by", "sheet", "encoding"].contains(&name.as_str()) || name.starts_with(MEANING) {
                new.set(name, value);
            } else if let Some(column) = name.strip_prefix(ROLE) {
                let system = form.filled(&format!("system:{column}")).filter(|_| value.starts_with("reply:"));
                let role = system.map_or_else(|| value.clone(), |system| format!("reply:{system}"));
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
        let mut options = Options::default();
        options.sheet = self.0.get("sheet").cloned();
        self.under(ROLE).try_for_each(|(column, role)| options.map(column, role))?;
        for (spelling, meaning) in self.meanings() {
            options.read_answer_as(spelling, if meaning == NO_ANSWER { "" } else { meaning });
        }
        self.0.get("system").map_or(Ok(()), |name| options.set_system(name))?;
        self.0.get("by").map_or(Ok(()), |name| options.set_by(name))?;
        self.0.get("encoding").map_or(Ok(()), |label| options.set_encoding(label))?;
        Ok(options)
    }
}
