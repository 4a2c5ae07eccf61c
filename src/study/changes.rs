//! How two definitions of a study differ.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Definition;
use crate::base::prose::{quoted, some_of};

/// A top-level key of the definition, with its two values.
pub struct Change {
    pub key: String,
    old: Value,
    new: Value,
}

pub fn between(old: &Definition, new: &Definition) -> Vec<Change> {
    let old = serde_json::json!(old);
    let new = serde_json::json!(new);
    let keys = [&old, &new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
    let changed: BTreeSet<&String> = keys.filter(|key| old[key] != new[key]).collect();
    changed.into_iter().map(|key| Change { key: key.clone(), old: old[key].clone(), new: new[key].clone() }).collect()
}

impl Change {
    /// The key, with its new value if that is a number or a switch. The log holds no text of a study.
    pub fn for_the_log(&self) -> String {
        match &self.new {
            Value::Number(_) | Value::Bool(_) => format!("{} to {}", self.key, self.new),
            new if self.key == "systems" => {
                let names =
                    [&self.old, new].into_iter().filter_map(Value::as_object).flat_map(|entries| entries.keys());
                let changed: BTreeSet<String> = names.filter(|name| self.old[name] != new[name]).cloned().collect();
                format!("systems ({})", some_of(&Vec::from_iter(changed)))
            }
            _ => self.key.clone(),
        }
    }

    /// A line that says what changes, such as `lease_minutes: 30 → 5`.
    pub fn line(&self) -> String {
        let short = |value: &Value| match value {
            Value::Null => Some("none".to_owned()),
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            Value::String(text) if text.chars().count() <= 60 => Some(quoted(text)),
            Value::String(_) | Value::Array(_) | Value::Object(_) => None,
        };
        match (short(&self.old), short(&self.new)) {
            (Some(old), Some(new)) => format!("{}: {old} → {new}", self.key),
            _ if self.new.is_null() => format!("{}: removed", self.key),
            _ if self.old.is_null() => format!("{}: added", self.key),
            _ => format!("{}: changed", self.key),
        }
    }
}
