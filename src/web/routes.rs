//! A router that can list its routes, so that a test can insist on knowing who may use each.

use axum::Router;
use axum::handler::Handler;
use axum::routing::{get, post, put};

use super::App;

#[derive(Default)]
pub struct Routes {
    pub router: Router<App>,
    pub table: Vec<(&'static str, &'static str)>,
}

impl Routes {
    pub fn get<T: 'static>(mut self, path: &'static str, handler: impl Handler<T, App>) -> Self {
        self.table.push(("GET", path));
        Self { router: self.router.route(path, get(handler)), ..self }
    }

    pub fn post<T: 'static>(mut self, path: &'static str, handler: impl Handler<T, App>) -> Self {
        self.table.push(("POST", path));
        Self { router: self.router.route(path, post(handler)), ..self }
    }

    pub fn put<T: 'static>(mut self, path: &'static str, handler: impl Handler<T, App>) -> Self {
        self.table.push(("PUT", path));
        Self { router: self.router.route(path, put(handler)), ..self }
    }
}

impl FromIterator<Self> for Routes {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |all, part| Self {
            router: all.router.merge(part.router),
            table: [all.table, part.table].concat(),
        })
    }
}
