//! The ids and names that come from files: of dialogues, replies, items, systems, judges and raters.

use crate::base::prose::quoted;

/// The most bytes in one. They are indexed, and Postgres's indexes take about 2,700 bytes.
const LONGEST_NAME: usize = 500;

pub fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() {
        Err("This is empty. Give it a value.".into())
    } else if name.len() > LONGEST_NAME || name.chars().any(char::is_control) {
        Err(format!("{} cannot be an id or a name. Use up to {LONGEST_NAME} bytes on one line.", quoted(name)))
    } else {
        Ok(())
    }
}
