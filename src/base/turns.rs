//! Taking turns by name, such as a study's slug, so that a queue at one name delays no other.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

/// Lasts until it is dropped. Its `T` passes from each holder to the next, and is gone once nobody waits.
pub type Turn<T> = OwnedMutexGuard<T>;

pub struct Turns<T>(Mutex<BTreeMap<String, Weak<Queue<T>>>>);

impl<T: Default> Turns<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Waits for all who asked for this name earlier.
    pub async fn take(&self, name: &str) -> Turn<T> {
        self.queue(name).lock_owned().await
    }

    fn queue(&self, name: &str) -> Arc<Queue<T>> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(name).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(name.to_owned(), Arc::downgrade(&queue));
        queue
    }
}
