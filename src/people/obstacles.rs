//! May this person take part? The view `participant_state` lists what stands in their way, and this says what follows.

use super::participants::Participant;
use crate::base::word_enum::word_enum;

word_enum!(
    /// Something that stands between a participant and their next item.
    Obstacle {
        /// Their part has an `Ending`.
        Ended = "ended",
        Withdrawn = "withdrawn",
        /// They were removed or excluded.
        Stopped = "stopped",
        Closed = "closed",
        NotOpenYet = "not_open_yet",
        /// They said no to the current consent form.
        Declined = "declined",
        /// The study is paused, or they are.
        Paused = "paused",
        /// They have done their quota, or the study's `max_items_per_rater`.
        AtLimit = "at_limit",
        DeclinedEarlierForm = "declined_earlier_form",
        /// They have never consented, or their consent was erased.
        NoConsent = "no_consent",
        /// They agreed to a form that a later one has replaced.
        OutdatedConsent = "outdated_consent",
        InstructionsUnread = "instructions_unread",
        FeedbackUnread = "feedback_unread",
    }
);

/// Something that a participant may or may not do.
#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    /// Agreeing to the consent form.
    Consent,
    /// Having a flag stored.
    Flag,
    /// Having answers stored at all.
    Answer,
    /// Having those answers count, and be paid for.
    BeCredited,
    /// Changing the answers that they gave last.
    Correct,
}

impl Obstacle {
    /// What it rules out besides a new item, which every obstacle does.
    fn rules_out(self) -> &'static [Act] {
        match self {
            Self::Withdrawn => &[Act::Consent, Act::Flag, Act::Answer, Act::BeCredited, Act::Correct],
            Self::NoConsent => &[Act::Flag, Act::Answer, Act::BeCredited, Act::Correct],
            Self::Declined | Self::DeclinedEarlierForm => &[Act::Answer, Act::BeCredited, Act::Correct],
            Self::Ended => &[Act::Consent, Act::BeCredited, Act::Correct],
            Self::Stopped => &[Act::BeCredited, Act::Correct],
            Self::Closed | Self::NotOpenYet | Self::Paused => &[Act::Correct],
            Self::AtLimit | Self::OutdatedConsent | Self::InstructionsUnread | Self::FeedbackUnread => &[],
        }
    }
}

impl Participant {
    pub fn may(&self, act: Act) -> bool {
        !self.obstacles.iter().any(|obstacle| obstacle.rules_out().contains(&act))
    }

    pub fn may_take_an_item(&self) -> bool {
        self.obstacles.is_empty()
    }

    pub fn faces(&self, obstacle: Obstacle) -> bool {
        self.obstacles.contains(&obstacle)
    }
}
