//! The pages for admins alone.

mod accounts;

use super::Routes;

pub fn routes() -> Routes {
    [accounts::routes()].into_iter().collect()
}
