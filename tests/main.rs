//! The product from outside: the built binary, real Postgres and, in `browser`, real Chromium.

mod accounts;
mod blinding;
mod browser;
mod consent;
mod export;
mod faults;
mod import;
mod judges;
mod privacy;
mod queue;
mod report;
mod routes;
mod studies;
mod support;
