//! The kinds of finding.

use crate::base::word_enum::word_enum;
use crate::study::Speaker;

word_enum!(Concern {
    SpeaksAsAi = "speaks_as_ai",
    NamesModel = "names_model",
    Identical = "identical",
    Empty = "empty",
    PersonalData = "personal_data",
    SelfHarm = "self_harm",
    Reasoning = "reasoning",
    Artefact = "artefact",
    SameAsAnother = "same_as_another",
    InAnotherDialogue = "in_another_dialogue",
    EndsWithSupporter = "ends_with_supporter",
    Goodbye = "goodbye",
    SeekerSwapsRoles = "seeker_swaps_roles",
    SeekerRepeats = "seeker_repeats",
    SeekerNamesPartner = "seeker_names_partner",
});

impl Concern {
    pub fn heading(self) -> &'static str {
        match self {
            Self::SpeaksAsAi => "Speaks of being an AI",
            Self::NamesModel => "Names a model or its maker",
            Self::Identical => "Identical replies",
            Self::Empty => "Empty reply",
            Self::PersonalData => "Likely personal data",
            Self::SelfHarm => "Possible self-harm content",
            Self::Reasoning => "Reasoning or chat-template tokens",
            Self::Artefact => "Artefacts of an export",
            Self::SameAsAnother => "Same words as another system's reply",
            Self::InAnotherDialogue => "Same words as a reply to another dialogue",
            Self::EndsWithSupporter => "Does not end with the seeker",
            Self::Goodbye => "Only a goodbye",
            Self::SeekerSwapsRoles => "The seeker swaps roles",
            Self::SeekerRepeats => "The seeker repeats itself",
            Self::SeekerNamesPartner => "The seeker names its partner",
        }
    }

    /// Why it matters, for the person who decides.
    pub fn advice(self) -> &'static str {
        match self {
            Self::SpeaksAsAi | Self::NamesModel => {
                "A rater who reads this knows what wrote it. Redacting puts “[removed]” in its place, which can be a \
                 hint too: rewording or retiring is safer."
            }
            Self::Identical => "Raters can only tie or guess. Retire these, unless that is what you want to measure.",
            Self::Empty => {
                "Raters see “(no reply)”, or the word that stands for none, such as “nan”. Keep these if silence is the \
                 system's real result."
            }
            Self::PersonalData => {
                "Raters, judges and exports will all get this. Redacting puts “[removed]” in its place."
            }
            Self::SelfHarm => {
                "Tagging gives the dialogue the tag self_harm=yes. Raters are then warned of the topic with the \
                 instructions, and may opt out of it."
            }
            Self::Reasoning => {
                "These are no part of the reply, and show that a model wrote it. Mending takes them out."
            }
            Self::Artefact => "Raters would see these as they stand. Mending puts in what each stands for.",
            Self::SameAsAnother => {
                "One of the two may be under the wrong name, and a model's words would then count as a person's. \
                 Retire the copy, or keep both."
            }
            Self::InAnotherDialogue => {
                "The rows of a file may have slipped. Retire the reply that is out of place, or keep a stock phrase."
            }
            Self::EndsWithSupporter => {
                "Replies answer the last turn, and models are not asked about such a dialogue. Open it to move the cut \
                 or swap the speakers."
            }
            Self::Goodbye => {
                "It says little about support. Open the dialogue to move the cut earlier, or retire the reply."
            }
            Self::SeekerSwapsRoles => {
                "The seeker gives support, or writes the supporter's turn, so the system had nobody to help. Retire the \
                 conversation. If this is common, try another seeker."
            }
            Self::SeekerRepeats => {
                "The seeker may be stuck, or the system may have given it nothing to answer. Read the conversation \
                 first: to retire only the second kind would flatter that system."
            }
            Self::SeekerNamesPartner => {
                "The seeker calls its partner a machine, or names a model. A rater may take the hint. Redacting puts \
                 “[removed]” in its place."
            }
        }
    }

    /// Whose turns of a reply can raise it, if only one side's can.
    pub fn speaker(self) -> Option<Speaker> {
        match self {
            Self::SeekerSwapsRoles | Self::SeekerRepeats | Self::SeekerNamesPartner => Some(Speaker::Seeker),
            Self::NamesModel | Self::Empty | Self::Goodbye => Some(Speaker::Supporter),
            _ => None,
        }
    }

    pub fn is_about(self, role: Speaker) -> bool {
        self.speaker().is_none_or(|speaker| speaker == role)
    }

    /// Whether the names of the study's models raise it.
    pub fn looks_for_names(self) -> bool {
        matches!(self, Self::NamesModel | Self::SeekerNamesPartner)
    }

    pub fn is_redactable(self) -> bool {
        self.is_mendable()
            || self.looks_for_names()
            || matches!(self, Self::SpeaksAsAi | Self::PersonalData | Self::SelfHarm)
    }

    /// Whether its passages can be put right with no loss of meaning, and so all at once.
    pub fn is_mendable(self) -> bool {
        matches!(self, Self::Reasoning | Self::Artefact)
    }

    /// Whether one text alone raises it, with no look at any other.
    pub fn is_about_one_text(self) -> bool {
        !matches!(self, Self::Identical | Self::SameAsAnother | Self::InAnotherDialogue)
    }
}
