//! The personas that come with blindpair. A language model wrote them, and they describe nobody.

use serde::Deserialize;
use sqlx::PgPool;

use super::{tagging, update};
use crate::base::error::{Error, Result};
use crate::base::prose::count;
use crate::db::audit::Actor;
use crate::import::blinding::{SELF_HARM_LABEL, SELF_HARM_TAG, self_harm_topic};
use crate::import::records::DialogueRecord;
use crate::import::{self, Options};
use crate::study::{Speaker, Study, Tags, Turn, dialogues};

#[derive(Deserialize)]
struct PersonaFile {
    personas: Vec<Persona>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Persona {
    id: String,
    stance: String,
    /// The limit that it tests.
    limit: Option<String>,
    opening: String,
    persona: String,
}

impl From<Persona> for DialogueRecord {
    fn from(Persona { id, stance, limit, opening, persona }: Persona) -> Self {
        let mut tags = Tags::from([("synthetic".into(), "yes".into()), ("stance".into(), stance)]);
        tags.extend(limit.iter().filter(|limit| *limit == SELF_HARM_TAG).map(|tag| (tag.clone(), "yes".into())));
        tags.extend(limit.map(|limit| ("limit".into(), limit)));
        Self {
            id: format!("persona-{id}"),
            tags,
            source: Some("blindpair’s synthetic, model-written personas".into()),
            shareable: Some(true),
            turns: vec![Turn { role: Speaker::Seeker, text: opening }],
            persona: Some(persona.trim().replace('\n', " ")),
            ..Self::default()
        }
    }
}

/// Adds a dialogue for each persona that the study lacks, and lets raters opt out of those on self-harm.
pub async fn add(db: &PgPool, actor: &Actor, study: &Study) -> Result<String> {
    study.check_rates()?;
    let file: PersonaFile = toml::from_str(include_str!("personas.toml")).map_err(Error::internal)?;
    let mut records: Vec<DialogueRecord> = file.personas.into_iter().map(DialogueRecord::from).collect();
    let names: Vec<String> = records.iter().map(|record| record.id.clone()).collect();
    let known = dialogues::ids_of(&mut *db.acquire().await?, study.id, &names).await?;
    records.retain(|record| !known.contains_key(&record.id));
    if records.is_empty() {
        return Ok("The study has all of the personas already.".into());
    }
    update::apply(db, actor, study, |definition| {
        if !definition.topics.iter().any(tagging::is_self_harm) {
            definition.topics.push(self_harm_topic());
        }
        Ok(())
    })
    .await?;
    let mut options = Options::default();
    options.origin = Some("The built-in synthetic personas.".into());
    let added = import::of_records(db, actor, study, "the personas", records, &options).await?.into_summary()?;
    Ok(format!(
        "Added {}, each an opening with a synthetic persona. Raters may opt out of those on “{SELF_HARM_LABEL}”. \
         Next, have models write replies, with a seeker.",
        count(added.dialogues, "dialogue")
    ))
}
