//! The model servers that an admin has listed for pages and the API.

use std::sync::Arc;

use super::Model;
use crate::base::error::{Result, invalid};
use crate::base::prose::{either, quoted};

#[derive(Clone, Default)]
pub struct Endpoints(Arc<[Model]>);

impl Endpoints {
    pub fn new(mut entries: Vec<Model>) -> Self {
        entries.iter_mut().for_each(|entry| entry.listed_as = Some(entry.name.clone()));
        Self(entries.into())
    }

    pub fn all(&self) -> &[Model] {
        &self.0
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|entry| entry.name.clone()).collect()
    }

    pub fn find(&self, name: &str) -> Result<&Model> {
        match self.0.iter().find(|entry| entry.name == name) {
            Some(entry) => Ok(entry),
            None if self.0.is_empty() => {
                invalid!("This server has no endpoint. An admin lists them in the file that BLINDPAIR_MODELS names.")
            }
            None => {
                let known = either(self.0.iter().map(|entry| entry.name.as_str()));
                invalid!("This server has no endpoint {}. Choose {known}.", quoted(name))
            }
        }
    }
}
