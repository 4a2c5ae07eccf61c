//! The demo study. A language model wrote its dialogues, and its ratings and verdicts are simulated.

mod simulate;
pub mod stand_in;

use std::io::Cursor;

use sqlx::PgPool;

use crate::accounts::{self, Role};
use crate::base::error::{Error, Result};
use crate::base::token;
use crate::db::audit::Actor;
use crate::import::{self, Source, What};
use crate::manage::{edit, update, writing};
use crate::people::consent::Scope;
use crate::people::consent::decisions::Basis;
use crate::people::enrolment;
use crate::study::{self, ConsentText, Definition, State, Study, StudyFile};

const ITEMS: &str = include_str!("items.jsonl");

/// One of the demo's accounts.
pub struct Credentials {
    pub name: &'static str,
    pub password: String,
}

/// Sets the demo up unless that has been done, and gives each of its accounts a new password.
pub async fn prepare(db: &PgPool) -> Result<Vec<Credentials>> {
    let actor = Actor::command_line();
    let mut logins = Vec::new();
    for &role in Role::ALL {
        let name = role.as_str();
        let password = token::password();
        match accounts::find(db, name).await {
            Ok(account) => accounts::reset_password(db, &actor, &account, &password).await?,
            Err(Error::NotFound(_)) => drop(accounts::add(db, &actor, name, role, &password).await?),
            Err(error) => return Err(error),
        }
        logins.push(Credentials { name, password });
    }
    let study = match study::find(db, "demo").await {
        Err(Error::NotFound(_)) => {
            let coordinator = accounts::find(db, Role::Coordinator.as_str()).await?;
            let definition = StudyFile::parse("study.toml", include_str!("study.toml"))?.resolve(&[])?;
            edit::create(db, &coordinator.actor(), definition).await?
        }
        found => found?,
    };
    // Every step can be repeated, so a first start that was cut short is finished by the next.
    if study.state == State::Draft {
        let (ratings, verdicts) = simulate::labels(&study.definition, ITEMS)?;
        let basis = Basis::new(&actor, "Simulated for the demo. No person gave these ratings.", Scope::ALL)?;
        for (what, text) in
            [(What::Items, ITEMS.to_owned()), (What::Ratings(basis), ratings), (What::Verdicts, verdicts)]
        {
            import::run(db, &actor, &study, what, vec![Source::new("demo", Cursor::new(text))], false).await?;
        }
        enrolment::enrol(db, &actor, &study, &[Role::Rater.to_string()], "").await?;
        edit::set_state(db, &actor, &study, State::Open).await?;
    }
    open_writing_study(db, &actor, &study).await?;
    Ok(logins)
}

async fn open_writing_study(db: &PgPool, actor: &Actor, rating: &Study) -> Result<()> {
    let study = writing::make(db, actor, rating).await?;
    if study.state == State::Draft {
        let consent = ConsentText { text: include_str!("writer_consent.md").into(), needs_fresh_consent: false };
        let change = |definition: &mut Definition| {
            definition.title = "Write a supportive reply, synthetic demo".into();
            definition.consent = Some(consent);
            Ok(())
        };
        update::apply(db, actor, &study, change).await?;
        enrolment::enrol(db, actor, &study, &[Role::Rater.to_string()], "").await?;
        edit::set_state(db, actor, &study, State::Open).await?;
    }
    Ok(())
}
