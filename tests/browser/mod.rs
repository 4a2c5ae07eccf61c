//! The pages in Chromium, and the rater's in Firefox too. `scripts/browser-test` installs what these need, and runs them.

mod drafts;
mod driver;
mod import;
mod journeys;
mod material;
mod models;
mod phone;
mod plans;
mod presets;
mod rating;
mod reasons;
mod report;
mod threads;
mod writing;
