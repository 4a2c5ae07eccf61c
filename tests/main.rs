//! The product from outside: the built binary, real Postgres and, in `browser`, real Chromium.

mod accounts;
mod api;
mod blinding;
mod browser;
mod care;
mod checks;
mod consent;
mod export;
mod faults;
mod forms;
mod import;
mod judges;
mod layers;
mod operating;
mod pools;
mod privacy;
mod prolific;
mod quality;
mod queue;
mod report;
mod routes;
mod studies;
mod submitting;
mod support;
