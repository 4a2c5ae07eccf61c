//! Hiding scores by system until a study closes, and the record of when they could be seen.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;

use super::{State, Study};
use crate::base::error::{Error, Result};
use crate::base::prose::count;
use crate::base::word_enum::word_enum;
use crate::db::audit::{Actor, Event, Topic};

word_enum!(Step { Hidden = "hidden", Lifted = "lifted", Closed = "closed", Exported = "exported" });

#[derive(Clone, serde::Serialize)]
pub struct HidingStep {
    pub step: Step,
    pub at: DateTime<Utc>,
    /// The counted ratings at the time.
    pub ratings: i64,
}

impl Study {
    pub fn hides_scores(&self) -> bool {
        self.definition.hide_scores == Some(true) && self.state != State::Closed
    }

    /// Refuses whatever would show which system is ahead.
    pub fn check_shows_scores(&self) -> Result<()> {
        if self.hides_scores() {
            return Err(Error::Invalid(
                "This would show how each system does, which is hidden until the study closes. Close the study, or lift \
                 `hide_scores` in its settings. The methods paragraph will say that it was lifted."
                    .into(),
            ));
        }
        Ok(())
    }
}

/// Records that a change has hidden the scores or shown them, if it has.
pub async fn note_change(conn: &mut PgConnection, actor: &Actor, were_hidden: bool, study: &Study) -> Result<()> {
    let step = match (were_hidden, study.hides_scores()) {
        (false, true) => Step::Hidden,
        (true, false) if study.state == State::Closed => Step::Closed,
        (true, false) => Step::Lifted,
        (true, true) | (false, false) => return Ok(()),
    };
    note(conn, actor, study, step).await
}

pub async fn note(conn: &mut PgConnection, actor: &Actor, study: &Study, step: Step) -> Result<()> {
    let ratings = sqlx::query_scalar!(
        "insert into score_hiding (study_id, step, ratings) select $1, $2, count(*) from counted_rating where study_id = $1
         returning ratings",
        study.id.0,
        step.as_str()
    );
    let done = match step {
        Step::Hidden => "Hid the scores by system",
        Step::Lifted => "Lifted the hiding of scores by system before the study closed",
        Step::Closed => "Showed the scores by system, by closing the study",
        Step::Exported => "Exported the ratings while the scores by system were hidden",
    };
    let detail = format!("{done}, at {}", count(ratings.fetch_one(&mut *conn).await?, "rating"));
    Event::new(Topic::Study, detail).study(study.slug()).record(conn, actor).await
}

/// The oldest first.
pub async fn steps(conn: &mut PgConnection, study: &Study) -> Result<Vec<HidingStep>> {
    let steps = sqlx::query_as!(
        HidingStep,
        r#"select step as "step: Step", at, ratings from score_hiding where study_id = $1 order by id"#,
        study.id.0
    );
    Ok(steps.fetch_all(conn).await?)
}
