//! Dialogues and their replies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::word_enum::word_enum;

word_enum!(Speaker { Seeker = "seeker", Supporter = "supporter" });

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Turn {
    pub role: Speaker,
    pub text: String,
}

/// A line of a dialogue's checklist. It has a capability and a weight, or else is a veto.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub veto: bool,
}
