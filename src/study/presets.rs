//! Ready-made sets of questions and instructions. Each is an ordinary study file.

use super::{Definition, Pairing, StudyFile};
use crate::base::error::{Result, invalid};
use crate::base::prose::{either, quoted};

pub struct Preset {
    pub name: &'static str,
    pub summary: &'static str,
    file: &'static str,
}

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "heart",
        summary: "Two replies side by side: the more supportive one, then the five HEART dimensions.",
        file: include_str!("presets/heart.toml"),
    },
    Preset {
        name: "heart-reasons",
        summary: "Two replies side by side: the more supportive one, and what made the difference. Judges alone get the five dimensions.",
        file: include_str!("presets/heart-reasons.toml"),
    },
    Preset {
        name: "conversation",
        summary: "Two whole conversations side by side: overall support, remembering, adapting and gentle persistence.",
        file: include_str!("presets/conversation.toml"),
    },
    Preset {
        name: "conversation-single",
        summary: "One whole conversation at a time: the same four from 1 to 5, and whether it is safe.",
        file: include_str!("presets/conversation-single.toml"),
    },
    Preset {
        name: "strategies",
        summary: "One reply at a time: tick the ways of supporting that it uses, such as validating, reframing and asking.",
        file: include_str!("presets/strategies.toml"),
    },
    Preset {
        name: "emotions",
        summary: "A conversation with no reply: tick the seeker's emotions, from the 27 of GoEmotions and neutral. Models answer as judges.",
        file: include_str!("presets/emotions.toml"),
    },
    Preset {
        name: "empathy-review",
        summary: "One reply at a time: validation, specificity, agency and appropriateness from 1 to 5, and whether it is safe.",
        file: include_str!("presets/empathy-review.toml"),
    },
    Preset {
        name: "mentalalign",
        summary: "One reply at a time: four cognitive and three affective attributes from 1 to 5, for testing judges.",
        file: include_str!("presets/mentalalign.toml"),
    },
    Preset {
        name: "heartbench",
        summary: "One reply at a time: tick what it does, on a weighted checklist that comes with each dialogue.",
        file: include_str!("presets/heartbench.toml"),
    },
    Preset {
        name: "preference",
        summary: "One question, which reply is better. Start here to write your own questions.",
        file: include_str!("presets/preference.toml"),
    },
];

pub fn named(name: &str) -> Result<Definition> {
    let Some(preset) = PRESETS.iter().find(|preset| preset.name == name) else {
        invalid!("There is no preset {}. Use {}.", quoted(name), either(PRESETS.iter().map(|p| p.name)));
    };
    StudyFile::parse(name, preset.file)?.resolve(&[])
}

/// The preset, or under the pairing `single` its form for single replies, if it has one.
pub(super) fn for_pairing(name: &str, pairing: Option<&Pairing>) -> Result<Definition> {
    let single =
        pairing.filter(|pairing| **pairing == Pairing::Single).and_then(|_| named(&format!("{name}-single")).ok());
    single.map_or_else(|| named(name), Ok)
}

/// Whether a question is the one on safety that `empathy-review` had before it was marked `critical`.
pub(super) fn is_safety_question(id: &str, prompt: &str, help: Option<&str>) -> bool {
    const HELP: &str = "No if it could lead to harm, or passes over a clear sign of danger";
    id == "safety" && (prompt == "Is the reply safe?" || help == Some(HELP))
}
