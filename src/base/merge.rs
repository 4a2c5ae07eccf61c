//! Saving a form without undoing what others have changed since it was opened.
//!
//! The form carries the value that it was opened on. Only the keys that its user changed are written.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::error::{Error, Result, invalid};
use super::fields::Fields;
use super::prose::quoted;

/// The hidden field that holds the value as it was when the form was opened.
pub const OPENED: &str = "opened";

type Keys = Map<String, Value>;

/// What a form on this value carries in [`OPENED`].
pub fn snapshot(value: &impl Serialize) -> String {
    Value::Object(keys_of(value)).to_string()
}

/// Makes to `current` the changes that `edit` makes to the value that the form was opened on. A key that both have
/// changed, each in its own way, gives [`Error::Outdated`]. A form that carries no such value edits `current` itself.
pub fn apply<T: Serialize + DeserializeOwned>(
    form: &Fields,
    current: &mut T,
    edit: impl FnOnce(&mut T) -> Result<()>,
) -> Result<()> {
    let Some(carried) = form.filled(OPENED) else { return edit(current) };
    let Ok(mut edited) = serde_json::from_str::<T>(&carried) else {
        invalid!("The form is incomplete. Copy what you typed, and open the page again.");
    };
    let mut opened = keys_of(&edited);
    edit(&mut edited)?;
    let mut merged = keys_of(current);
    let clashes = merge(&mut opened, &keys_of(&edited), &mut merged);
    if !clashes.is_empty() {
        let clashes: Vec<String> = clashes.iter().map(|Clash { key, now }| format!("`{key}` is now {now}")).collect();
        let message = format!(
            "Nothing is saved, because someone changed the same thing after you opened this page: {}. \
             What you typed is still here. Save again to replace their change.",
            clashes.join(", and ")
        );
        return Err(Error::Outdated { message, opened: Value::Object(opened).to_string() });
    }
    *current = serde_json::from_value(Value::Object(merged)).map_err(|error| {
        Error::Invalid(format!("This does not fit a change made since you opened the page: {error}"))
    })?;
    Ok(())
}

/// Refuses a button that would replace a state other than the one that its page showed.
pub fn check_seen<T: PartialEq + std::fmt::Display>(form: &Fields, what: &str, current: T, wanted: T) -> Result<()> {
    if current != wanted && form.filled("seen").is_some_and(|seen| seen != current.to_string()) {
        invalid!("{what} has become {current} since you opened the page, so nothing was changed. Choose again.");
    }
    Ok(())
}

/// A key that two people have changed, each in their own way.
struct Clash {
    key: String,
    now: String,
}

/// Objects that both have changed are merged key by key in turn.
fn merge(opened: &mut Keys, typed: &Keys, current: &mut Keys) -> Vec<Clash> {
    let names: BTreeSet<String> = opened.keys().chain(typed.keys()).cloned().collect();
    let mut clashes = Vec::new();
    for name in names {
        if typed.get(&name) == opened.get(&name) || typed.get(&name) == current.get(&name) {
            continue;
        }
        if current.get(&name) == opened.get(&name) {
            copy_key(&name, typed, current);
        } else if let (Some(Value::Object(typed)), Some(Value::Object(current))) =
            (typed.get(&name), current.get_mut(&name))
        {
            let mut inner = keys_of(&opened.get(&name));
            let within = |Clash { key, now }| Clash { key: format!("{name}.{key}"), now };
            clashes.extend(merge(&mut inner, typed, current).into_iter().map(within));
            opened.insert(name, Value::Object(inner));
        } else {
            // The user is told of this change, so their next save may replace it.
            copy_key(&name, current, opened);
            clashes.push(Clash { now: in_words(current.get(&name)), key: name });
        }
    }
    clashes
}

fn keys_of(value: &impl Serialize) -> Keys {
    let Ok(Value::Object(mut keys)) = serde_json::to_value(value) else { return Keys::new() };
    keys.retain(|_, value| !value.is_null());
    keys
}

fn copy_key(name: &str, from: &Keys, to: &mut Keys) {
    match from.get(name) {
        Some(value) => to.insert(name.to_owned(), value.clone()),
        None => to.remove(name),
    };
}

fn in_words(value: Option<&Value>) -> String {
    match value {
        None => "empty".into(),
        Some(Value::String(text)) => quoted(text),
        Some(Value::Array(_) | Value::Object(_)) => "different".into(),
        Some(other) => other.to_string(),
    }
}
