//! Argon2id hashing, off the async threads.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::base::error::{Error, Refusal, Result};
use crate::base::machine;

pub const SHORTEST: usize = 12;
const LONGEST: usize = 1024;

/// The hashes that may be computed at once. Each takes 19 MiB and a core.
static HASHERS: Semaphore = Semaphore::const_new(2);

/// Checks that the password is good enough to be set, and hashes it.
pub async fn hash_new(password: &str) -> Result<String> {
    let length = password.chars().count();
    if !(SHORTEST..=LONGEST).contains(&length) {
        return Err(Refusal::Invalid.saying(("password-length", SHORTEST as i64)));
    }
    let password = password.to_owned();
    in_turn(move || Argon2::default().hash_password(password.as_bytes()).map(|h| h.to_string()))
        .await?
        .map_err(Error::internal)
}

/// Whether the password matches. It takes as long without a stored hash as with one, so timing does not tell which names exist.
pub async fn verify(password: &str, stored: Option<String>) -> Result<bool> {
    let password = password.to_owned();
    in_turn(move || match stored.and_then(|text| PasswordHash::new(&text).ok()) {
        Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
        None => {
            std::hint::black_box(Argon2::default().hash_password(password.as_bytes()).is_ok());
            false
        }
    })
    .await
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHERS.acquire().await.map_err(Error::internal)?;
    // The permit moves with the work, which goes on even if the client hangs up.
    let done = machine::in_background(move || {
        let _turn = turn;
        work()
    });
    done.await
}
