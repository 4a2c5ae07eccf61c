//! The report's pages.

use super::Routes;

pub fn routes() -> Routes {
    Routes::default()
}
