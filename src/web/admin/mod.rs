//! The pages for admins alone.

mod accounts;
mod audit;
pub(super) mod export;
mod privacy;

use super::Routes;

pub fn routes() -> Routes {
    [accounts::routes(), audit::routes(), export::routes(), privacy::routes()].into_iter().collect()
}
