//! Random secrets and names.

use rand::seq::IndexedRandom;
use sha2::{Digest, Sha256};

/// The characters of codes and pseudonyms. None is easily misread, and none is a vowel, so no word is spelled.
const ALPHABET: &[u8] = b"23456789bcdfghjkmnpqrstvwxz";

fn letters(length: usize) -> String {
    let mut rng = rand::rng();
    (0..length).filter_map(|_| ALPHABET.choose(&mut rng)).map(|&c| char::from(c)).collect()
}

/// 256 random bits, safe in a URL or a cookie.
pub fn secret() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

/// What the database keeps in place of a secret.
pub fn hash(secret: &str) -> Vec<u8> {
    Sha256::digest(secret).to_vec()
}

/// About 76 bits, in groups that can be read aloud.
pub fn password() -> String {
    [(); 4].map(|()| letters(4)).join("-")
}

/// A suggestion for a completion code.
pub fn code() -> String {
    letters(8).to_uppercase()
}

/// A participant's name within one study.
pub fn pseudonym() -> String {
    format!("R-{}", code())
}
