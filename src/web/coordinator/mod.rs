//! The pages for setting up and running a study.

mod create;
mod overview;
mod payment;
pub mod plan;
mod prolific;
mod quality;
mod questions;
mod raters;
mod review;
mod settings;
mod team;

use super::Routes;

pub fn routes() -> Routes {
    [
        create::routes(),
        overview::routes(),
        settings::routes(),
        plan::routes(),
        team::routes(),
        questions::routes(),
        raters::routes(),
        prolific::routes(),
        payment::routes(),
        quality::routes(),
        review::routes(),
    ]
    .into_iter()
    .collect()
}
