//! What the user says about their files, where a guess is wrong or there are two readings.

use std::collections::BTreeMap;

use encoding_rs::Encoding;

use super::read::{ColumnRole, column_key};
use crate::base::error::{Error, Result, invalid};
use crate::base::prose::quoted;
use crate::db::ids::UploadId;
use crate::study::check_name;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dry_run: bool,
    /// Store the good rows even though others have problems.
    pub skip_bad_rows: bool,
    pub sheet: Option<String>,
    pub(super) encoding: Option<&'static Encoding>,
    /// What the user says that each column holds, by column key.
    pub(super) roles: BTreeMap<String, ColumnRole>,
    /// How the files spell an answer, in lower case, and what that stands for.
    pub(super) answers: BTreeMap<String, String>,
    pub(super) system: Option<String>,
    pub(super) by: Option<String>,
    /// Where the files wait, if discarding them is to call the import off.
    pub upload: Option<UploadId>,
}

impl Options {
    pub fn map(&mut self, column: &str, role: &str) -> Result<()> {
        self.roles.insert(column_key(column), role.parse().map_err(Error::Invalid)?);
        Ok(())
    }

    /// An empty `meaning` is no answer.
    pub fn read_answer_as(&mut self, spelling: &str, meaning: &str) {
        self.answers.insert(spelling_key(spelling), meaning.trim().to_owned());
    }

    pub fn set_encoding(&mut self, label: &str) -> Result<()> {
        self.encoding = Encoding::for_label_no_replacement(label.as_bytes());
        if self.encoding.is_none() {
            invalid!("{} is not an encoding. Use one such as `utf-8`, `windows-1252` or `gbk`.", quoted(label));
        }
        Ok(())
    }

    /// The system that wrote the replies, in rows that name none.
    pub fn set_system(&mut self, name: &str) -> Result<()> {
        self.system = Some(checked("system", name)?);
        Ok(())
    }

    /// The judge or rater who gave the answers, in files that name none.
    pub fn set_by(&mut self, name: &str) -> Result<()> {
        self.by = Some(checked("judge or rater", name)?);
        Ok(())
    }
}

fn checked(what: &str, name: &str) -> Result<String> {
    check_name(name).map_err(|why| Error::Invalid(format!("The {what}: {why}")))?;
    Ok(name.trim().to_owned())
}

/// `Left ` and `left` are one spelling, and so are `2.0` and `2`.
pub(super) fn spelling_key(spelling: &str) -> String {
    let word = spelling.trim().to_lowercase();
    word.strip_suffix(".0").filter(|whole| whole.parse::<i32>().is_ok()).map_or_else(|| word.clone(), String::from)
}
