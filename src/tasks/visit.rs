//! All that a participant's request goes by, read in one statement. Servers keep none of it between requests.

use sqlx::PgPool;
use sqlx::types::Json;

use crate::accounts::logins::{self, Holder, Login};
use crate::base::error::Result;
use crate::base::token;
use crate::people::participants::{self, Participant};
use crate::queue::assignments::{self, Assignment, Which};
use crate::queue::places::{self, Expectation};
use crate::study::{self, Study};

/// A participant and their study, as they were at one moment.
pub struct Visit {
    pub study: Study,
    pub participant: Participant,
    /// The one that was asked for, if it exists and is theirs. It is out of the reach of pages.
    pub(super) assignment: Option<Assignment>,
    pub(super) expectation: Option<Expectation>,
    which: Which,
}

/// Someone who is logged in, and asks for a study's page.
pub struct Arrival {
    pub login: Login,
    /// `None` if there is no such study, or they are not in it.
    pub visit: Option<Visit>,
}

/// Finds the live login with this token, and its holder's place in the study with this slug.
pub async fn arrive(db: &PgPool, token: &str, slug: &str, which: Which) -> Result<Option<Arrival>> {
    // `offset 0` keeps each join a probe of an index, even in a plan that was made while the tables were nearly empty.
    let found = sqlx::query!(
        r#"select l.holder as "holder!: Json<Holder>", l.stale as "stale!",
                  to_json(s) as "study: Json<Study>", to_json(p) as "participant: Json<Participant>",
                  (select to_json(a) from assignment_of(rater => p.id, named => $3) a) as "assignment: Json<Assignment>",
                  (select to_json(e) from expectation e where participant_id = p.id) as "expectation: Json<Expectation>"
           from login_holder l
           left join (select * from study_state where slug = $2 offset 0) s on true
           left join lateral (
             select * from participant_state
             where id = coalesce(l.participant_id, (select id from participant where account_id = l.account_id and study_id = s.id))
             offset 0) p on p.study_id = s.id
           where l.token_hash = $1"#,
        token::hash(token),
        slug,
        which.named() as _
    );
    let Some(row) = found.fetch_optional(db).await? else { return Ok(None) };
    if row.stale {
        logins::note_use(db, token).await?;
    }
    let visit = row.study.zip(row.participant).map(|(study, participant)| Visit {
        study: study.0,
        participant: participant.0,
        assignment: row.assignment.map(|assignment| assignment.0),
        expectation: row.expectation.map(|expectation| expectation.0),
        which,
    });
    Ok(Some(Arrival { login: Login { holder: row.holder.0, token: token.to_owned() }, visit }))
}

impl Visit {
    /// Reads it all again, after something has changed.
    pub(super) async fn refresh(&mut self, db: &PgPool) -> Result<()> {
        let id = self.participant.id;
        self.participant = participants::get(db, id).await?;
        self.study = study::find(db, self.study.slug()).await?;
        self.assignment = assignments::find(db, id, self.which).await?;
        self.expectation = places::last_expectation(db, id).await?;
        Ok(())
    }
}
