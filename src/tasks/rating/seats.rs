//! What a server remembers of each rater at work, so that showing an item and storing its rating take one
//! statement each.
//!
//! Each statement checks that the login is live, and that the rows of the rater and the study are as they are
//! remembered. If they are not, or the request is in any way unusual, it goes the long way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sqlx::PgPool;

use super::form::Key;
use super::store::{self, Rating, Stored, Timing};
use super::view::{self, BlindItem, Lease};
use crate::accounts::logins::{AnyLogin, Holder};
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::base::token;
use crate::people::participants::Participant;
use crate::queue::checks::Tally;
use crate::queue::leases;
use crate::study::{ItemRole, Study};
use crate::tasks::{flags, step};

/// Then a page goes the long way, which notes that the login is in use, and counts the items and checks left.
const SHOWS_FOR: Duration = Duration::from_secs(60);
const KEPT_FOR: Duration = Duration::from_secs(30 * 60);

/// By the hash of a login's token.
#[derive(Default)]
pub struct Seats(Mutex<HashMap<Vec<u8>, Seat>>);

pub struct Seat {
    pub holder: Holder,
    pub study: Arc<Study>,
    pub rater: Participant,
    checks: Tally,
    login: Vec<u8>,
    /// Of the item on their screen.
    key: Option<Key>,
    since: Instant,
}

impl Seats {
    fn all(&self) -> MutexGuard<'_, HashMap<Vec<u8>, Seat>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A seat serves one request at a time, and is gone unless that request puts it back.
    pub fn take(&self, token: &str, slug: &str) -> Option<Seat> {
        let seat = self.all().remove(&token::hash(token))?;
        (seat.study.slug() == slug && step::obstacle(&seat.study, &seat.rater).is_none()).then_some(seat)
    }

    pub fn put(&self, seat: Seat) {
        // The rater may have been read again since the study was, and check items have come between.
        if seat.rater.study_has_checks == seat.study.has_checks {
            self.all().insert(seat.login.clone(), seat);
        }
    }

    pub fn sweep(&self) {
        self.all().retain(|_, seat| seat.since.elapsed() < KEPT_FOR);
    }
}

impl Seat {
    /// For a rater who is being shown an item.
    pub async fn new(db: &PgPool, login: AnyLogin, study: Arc<Study>, rater: Participant, key: Key) -> Result<Self> {
        let checks = Tally::of(db, &study, &rater).await?;
        let hash = token::hash(&login.token);
        Ok(Self { holder: login.holder, study, rater, checks, login: hash, key: Some(key), since: Instant::now() })
    }

    /// The item that the rater holds, and how many they can expect in all.
    pub async fn item(&mut self, db: &PgPool) -> Result<Option<(BlindItem, Option<i32>)>> {
        if self.since.elapsed() >= SHOWS_FOR {
            return Ok(None);
        }
        let lease = view::leased(db, &self.study, &self.rater, Some(&self.login)).await?;
        let Some(Lease { item, key }) = lease else { return Ok(None) };
        self.key = Some(key);
        Ok(Some((item, leases::items_expected(db, &self.study, &mut self.rater).await?)))
    }

    /// Stores a complete form for the item on the rater's screen. Returns whether it has.
    pub async fn rate(&mut self, db: &PgPool, fields: &Fields) -> Result<bool> {
        let Some(rating) = self.read(fields) else { return Ok(false) };
        let stored = store::rating(db, &self.study, &mut self.rater, &self.checks, Some(&self.login), &rating).await?;
        Ok(stored != Stored::Nothing)
    }

    fn read(&mut self, fields: &Fields) -> Option<Rating> {
        let key = self.key.take().filter(|key| key.role == ItemRole::Study)?;
        if fields.get("assignment").parse() != Ok(key.assignment) || flags::sent(fields).is_some() {
            return None;
        }
        let sent = key.read(&self.study.definition, fields).ok()?;
        let consent_id = self.rater.consent_id?;
        Some(Rating { assignment: key.assignment, consent_id, role: key.role, sent, timing: Timing::InTime })
    }
}
