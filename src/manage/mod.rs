//! Acts that cross features. Each is one transaction, made of the functions of the tables' owners.

pub mod accounts;
pub mod by_hand;
pub mod check_items;
pub mod copy;
pub mod edit;
pub mod exclusion;
pub mod findings;
pub mod flags;
pub mod personas;
pub mod purge;
pub mod readiness;
pub mod redaction;
pub mod retention;
pub mod retire;
pub mod review;
pub mod rewording;
pub mod sample;
pub mod standing;
pub mod tagging;
pub mod update;
pub mod withdrawal;
pub mod writing;
