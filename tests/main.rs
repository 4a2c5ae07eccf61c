//! The product from outside: the built binary, real Postgres and, in `browser`, real Chromium.

mod accounts;
mod blinding;
mod import;
mod queue;
mod report;
mod routes;
mod studies;
mod support;
