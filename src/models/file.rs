//! The model file, which is the only source of endpoints.

use std::collections::HashSet;
use std::sync::Arc;

use reqwest::Url;
use serde::Deserialize;
use serde_json::{Map, Value};
use toml::Spanned;

use crate::base::error::{Error, Result, invalid};
use crate::base::prose::{explain_serde, quoted};
use crate::study::check_name;
use crate::study::continuation::MOST_ROUNDS;

/// Keys of a request that the run sets itself, or that would put a secret among the stored settings.
const RESERVED_KEYS: &[&str] = &["model", "messages", "stream", "stream_options", "response_format", "n", "api_key"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelFile {
    #[serde(default)]
    models: Vec<Spanned<Model>>,
    seeker: Option<Spanned<Model>>,
}

/// An entry of a model file, or an endpoint with what a page has set.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub name: String,
    /// The entry's own name, if a page has given the model another.
    #[serde(skip)]
    pub(super) listed_as: Option<String>,
    pub base_url: Address,
    pub model: String,
    pub api_key_env: Option<String>,
    /// Whether it may be sent dialogues that are not shareable.
    #[serde(default)]
    pub trusted: bool,
    pub system_prompt: Option<String>,
    /// A system gets the built-in prompt for a short reply.
    #[serde(default)]
    pub short_reply: bool,
    /// The word limit that a system's prompt states.
    pub max_words: Option<u16>,
    /// The seeker that a system meets, where a dialogue has a persona.
    #[serde(skip)]
    pub seeker: Option<Arc<Model>>,
    /// How many turns the supporter has against a seeker.
    pub(super) turns: Option<u16>,
    /// A judge sees each pair in one random order.
    #[serde(default)]
    pub one_order: bool,
    /// A prompt that replaces the judge's usual one.
    pub template: Option<String>,
    /// Whether a judge's server is asked to hold the answer to a schema.
    #[serde(default = "yes")]
    pub structured: bool,
    pub(super) temperature: Option<f64>,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    /// Further keys of the request, such as `seed`.
    #[serde(default)]
    pub(super) extra: Map<String, Value>,
    pub price_per_million: Option<Price>,
    pub max_calls_per_study: Option<u32>,
    #[serde(default = "number::<4>")]
    pub concurrency: u16,
    #[serde(default = "number::<300>")]
    pub timeout_seconds: u16,
    #[serde(default = "number::<5>")]
    pub retries: u16,
}

/// What a million tokens cost.
#[derive(Clone, Deserialize, serde::Serialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    #[serde(default = "dollars")]
    pub currency: String,
}

impl Price {
    pub fn of(&self, tokens_in: u64, tokens_out: u64) -> f64 {
        (tokens_in as f64 * self.input + tokens_out as f64 * self.output) / 1e6
    }

    /// Such as `12.40 USD`. It is rounded up, so that nothing that costs shows as free.
    pub fn in_words(&self, amount: f64) -> String {
        format!("{:.2} {}", (amount * 100.0).ceil() / 100.0, self.currency)
    }
}

fn dollars() -> String {
    "USD".into()
}

fn yes() -> bool {
    true
}

fn number<const N: u16>() -> u16 {
    N
}

/// Where a model's requests go.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(pub Url);

impl TryFrom<String> for Address {
    type Error = &'static str;

    /// Parses `base_url`. No message repeats the address, as someone may have put a key in it.
    fn try_from(base: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&format!("{}/chat/completions", base.trim().trim_end_matches('/')))
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or("`base_url` is no web address. Write it as \"http://127.0.0.1:8000/v1\".")?;
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
            return Err("`base_url` holds a login, a ? or a #. Remove it, and name a key with `api_key_env`.");
        }
        Ok(Self(url))
    }
}

impl Model {
    /// The scheme, host and port.
    pub fn host(&self) -> String {
        self.base_url.0.origin().ascii_serialization()
    }

    /// What every request carries besides the model and the messages.
    pub fn settings(&self) -> Map<String, Value> {
        let mut settings = self.extra.clone();
        settings.extend(self.temperature.map(|value| ("temperature".into(), value.into())));
        settings.extend(self.max_tokens.map(|value| ("max_tokens".into(), value.into())));
        settings.extend(self.max_completion_tokens.map(|value| ("max_completion_tokens".into(), value.into())));
        settings
    }

    /// The name under which its calls are counted and capped.
    pub fn endpoint(&self) -> &str {
        self.listed_as.as_ref().unwrap_or(&self.name)
    }

    /// The most tokens in an answer, under whichever key it is given.
    pub fn token_limit(&self) -> Option<u64> {
        let settings = self.settings();
        settings.get("max_completion_tokens").or(settings.get("max_tokens"))?.as_u64()
    }

    /// Sets the limit under the key that the entry uses.
    pub(super) fn set_token_limit(&mut self, tokens: u32) {
        if self.settings().contains_key("max_completion_tokens") {
            self.max_completion_tokens = Some(tokens);
        } else {
            self.max_tokens = Some(tokens);
        }
    }

    pub fn key(&self) -> Result<Option<String>> {
        let Some(variable) = &self.api_key_env else { return Ok(None) };
        let key = std::env::var(variable).unwrap_or_default().trim().to_owned();
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_graphic()) {
            invalid!("{} has no usable key. Set {} to the key alone.", quoted(self.endpoint()), self.key_variable());
        }
        Ok(Some(key))
    }

    /// The key's variable, as a message names it.
    /// What does not look like a variable's name may be the key itself, and is not repeated. Pages get no name at all.
    pub fn key_variable(&self) -> String {
        let plain = |name: &&String| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        match self.api_key_env.as_ref().filter(plain).filter(|_| self.listed_as.is_none()) {
            Some(name) => format!("the environment variable {name}"),
            None => "the environment variable that `api_key_env` names".into(),
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        check_name(&self.name).map_err(|why| format!("`name`: {why}"))?;
        check_name(&self.model).map_err(|why| format!("`model`: {why}"))?;
        if let Some(key) = RESERVED_KEYS.iter().find(|key| self.extra.contains_key(**key)) {
            return Err(format!("`extra` cannot set `{key}`. Remove it."));
        }
        let is_amount = |amount: f64| amount.is_finite() && amount >= 0.0;
        let rules = [
            (self.name == self.name.trim(), "Remove the spaces around `name`."),
            ((1..=256).contains(&self.concurrency), "Give `concurrency` from 1 to 256."),
            (self.timeout_seconds > 0, "Give `timeout_seconds` of 1 or more."),
            (self.retries <= 20, "Give `retries` from 0 to 20."),
            (self.max_tokens != Some(0), "Give `max_tokens` of 1 or more, or leave it out."),
            (self.max_completion_tokens != Some(0), "Give `max_completion_tokens` of 1 or more, or leave it out."),
            (
                self.max_tokens.and(self.max_completion_tokens).is_none(),
                "Give `max_tokens` or `max_completion_tokens`, not both.",
            ),
            (
                self.turns.is_none_or(|turns| (2..=MOST_ROUNDS).contains(&turns)),
                &format!("Give `turns` from 2 to {MOST_ROUNDS}."),
            ),
            (self.max_words != Some(0), "Give `max_words` of 1 or more, or leave it out."),
            (
                !self.short_reply || self.system_prompt.is_none(),
                "Give `short_reply` or a prompt of your own, not both.",
            ),
            (self.temperature.is_none_or(is_amount), "Give `temperature` of 0 or more."),
            (
                self.price_per_million.iter().all(|price| is_amount(price.input) && is_amount(price.output)),
                "Give prices of 0 or more.",
            ),
        ];
        rules.iter().find(|(kept, _)| !kept).map_or(Ok(()), |(_, remedy)| Err((*remedy).into()))
    }
}

/// Parses and checks a model file, and gives each of its models the file's seeker. `name` is how errors refer to the file.
pub fn read_models(name: &str, text: &str) -> Result<Vec<Model>> {
    let text = text.trim_start_matches('\u{feff}');
    let at = |offset: usize, what: &str| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Error::Invalid(format!("{name}, line {line}: {what}"))
    };
    let file: ModelFile = toml::from_str(text)
        .map_err(|error| at(error.span().map_or(0, |span| span.start), &explain_serde(error.message())))?;
    if file.models.is_empty() {
        return Err(at(0, "The file lists no model. Add a `[[models]]` entry."));
    }
    let mut names = HashSet::new();
    for entry in &file.models {
        let model = entry.get_ref();
        model.check().map_err(|why| at(entry.span().start, &why))?;
        if model.turns.is_some() {
            return Err(at(entry.span().start, "`turns` is a key of `[seeker]`. Move it there."));
        }
        if !names.insert(&model.name) {
            let why = format!("Two models have the name {}. Give each its own.", quoted(&model.name));
            return Err(at(entry.span().start, &why));
        }
    }
    if let Some(seeker) = &file.seeker {
        seeker.get_ref().check().map_err(|why| at(seeker.span().start, &why))?;
    }
    let seeker = file.seeker.map(|seeker| Arc::new(seeker.into_inner()));
    Ok(file.models.into_iter().map(|entry| Model { seeker: seeker.clone(), ..entry.into_inner() }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_the_line_and_never_repeat_a_secret() {
        let entry = "[[models]]\nname = \"j\"\nmodel = \"m\"\n";
        let whole = format!("{entry}base_url = \"http://127.0.0.1/v1/\"\n");
        for (text, expected) in [
            (
                format!("{whole}api_key = \"secret\""),
                "line 5: The key `api_key` is not known. Did you mean `api_key_env`?",
            ),
            (format!("{entry}base_url = \"http://me:secret@127.0.0.1\""), "line 4: `base_url` holds a login"),
            (format!("{entry}base_url = \"http://127.0.0.1?key=secret\""), "line 4: `base_url` holds a login"),
            (format!("{entry}base_url = \"localhost:8000\""), "line 4: `base_url` is no web address"),
            (format!("{whole}extra.api_key = \"secret\""), "`extra` cannot set `api_key`"),
            (format!("{whole}concurrency = 0"), "line 1: Give `concurrency` from 1 to 256."),
            (format!("{whole}max_tokens = 1\nmax_completion_tokens = 1"), "not both"),
            (format!("{whole}price_per_million = {{ input = -1, output = 1 }}"), "prices of 0 or more"),
            (format!("{whole}{whole}"), "line 5: Two models have the name `j`"),
            (format!("{whole}api_key_env = \"sk-secret\""), "variable that `api_key_env` names"),
            ("models = []".into(), "lists no model"),
            (format!("{whole}turns = 3"), "`turns` is a key of `[seeker]`"),
            (format!("{whole}{}turns = 1", whole.replace("[[models]]", "[seeker]")), "line 5: Give `turns` from 2"),
        ] {
            let error = read_models("m.toml", &text).and_then(|models| models[0].key()).unwrap_err().to_string();
            assert!(error.contains(expected) && !error.contains("secret"), "{text}: {error}");
        }
        let models = read_models("m.toml", &whole).unwrap();
        assert_eq!(models[0].base_url.0.as_str(), "http://127.0.0.1/v1/chat/completions");
    }

    #[test]
    fn the_manual_has_an_entry_for_each_provider_that_leads_to_its_chat_api() {
        let manual = include_str!("../../docs/providers.md");
        let file = manual.split("```toml\n").nth(1).and_then(|block| block.split_once("```")).unwrap().0;
        let models = read_models("providers.md", file).unwrap();
        let addresses: Vec<&str> = models.iter().map(|model| model.base_url.0.as_str()).collect();
        let expected = [
            "https://api.openai.com/v1",
            "https://api.anthropic.com/v1",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            "https://your-resource.openai.azure.com/openai/v1",
            "https://openrouter.ai/api/v1",
            "http://127.0.0.1:8000/v1",
            "http://127.0.0.1:11434/v1",
            "http://127.0.0.1:8081/v1",
        ];
        assert_eq!(addresses, expected.map(|base| format!("{base}/chat/completions")));
    }
}
