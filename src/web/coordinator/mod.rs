//! The pages for setting up and running a study.

mod create;
mod overview;
mod questions;
mod raters;
mod settings;

use super::Routes;

pub fn routes() -> Routes {
    [create::routes(), overview::routes(), settings::routes(), questions::routes(), raters::routes()]
        .into_iter()
        .collect()
}
