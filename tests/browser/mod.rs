//! The pages in Chromium. `scripts/browser-test` installs what these need, and runs them.

mod chromium;
mod import;
mod journeys;
mod presets;
mod rating;
