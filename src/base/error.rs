//! The one error type. Its messages are written for the person who will read them.

use super::language::{Language, Phrase};
use super::problems::Problems;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be met as it stands. The message says what to change.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Forbidden(String),
    /// A refusal that raters meet, and so is translated.
    #[error("{}", .1.say(Language::English))]
    Told(Refusal, Phrase),
    /// A form clashes with a change made since it was opened. It is shown again, as if opened on `opened`.
    #[error("{message}")]
    Outdated { message: String, opened: String },
    #[error("{0}")]
    Import(Problems),
    /// A lock was not given in time, or two transactions waited for each other. Nothing was stored.
    #[error("Other work holds what this needs, so nothing was changed. Try again.")]
    Busy,
    #[error(
        "A disk is full, so nothing was stored. Make room for the database and in the temporary folder, and try again."
    )]
    DiskFull,
    #[error("The database took too long, and the work was called off. Try again when it is less busy.")]
    TooSlow,
    #[error("The database has stopped answering. Check that Postgres is running, and try again.")]
    Silent,
    #[error("The database cannot be reached: {0}")]
    Unavailable(sqlx::Error),
    #[error("The database refused: {}", without_values(.0))]
    Database(sqlx::Error),
    /// A fault of the machine or of this program, which no change to the request mends.
    #[error("{0}")]
    Internal(String),
}

#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Invalid,
    NotFound,
    Forbidden,
    Throttled,
}

impl Refusal {
    pub fn saying(self, phrase: impl Into<Phrase>) -> Error {
        Error::Told(self, phrase.into())
    }
}

/// Returns [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => {
        return Err($crate::base::error::Error::Invalid(format!($($message)+)))
    };
}
pub(crate) use invalid;

impl Error {
    pub fn internal(error: impl std::fmt::Display) -> Self {
        Self::Internal(error.to_string())
    }

    /// The error of a temporary file.
    pub fn temporary_file(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::StorageFull { Self::DiskFull } else { Self::internal(error) }
    }

    /// Whether it is the machine's trouble, in words that name no study's data and that staff can act on.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Busy | Self::DiskFull | Self::TooSlow | Self::Silent)
    }

    pub fn say(&self, language: Language) -> String {
        match self {
            Self::Told(_, phrase) => phrase.say(language),
            other => other.to_string(),
        }
    }

    pub fn file(path: &std::path::Path, error: impl std::fmt::Display) -> Self {
        Self::Invalid(format!("{}: {error}. Check the path and its permissions.", path.display()))
    }

    /// Turns the violation of one named constraint into a message, and leaves other errors alone.
    pub fn on_constraint(name: &str, message: String) -> impl FnOnce(sqlx::Error) -> Self {
        move |error| match error.as_database_error().and_then(|e| e.constraint()) {
            Some(violated) if violated == name => Self::Invalid(message),
            _ => error.into(),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|e| e.code()).unwrap_or_default();
        let lost = matches!(error, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed);
        if matches!(&*code, "22021" | "22P05") {
            Self::Invalid("The text holds a NUL character, which cannot be stored. Remove it.".into())
        } else if let Some(raised) =
            error.as_database_error().filter(|e| e.constraint() == Some("name_belongs_to_a_run"))
        {
            // The trigger words this one for the user.
            Self::Invalid(raised.message().to_owned())
        } else if matches!(&*code, "55P03" | "40P01") {
            Self::Busy
        } else if code == "53100" {
            Self::DiskFull
        } else if code == "57014" {
            Self::TooSlow
        } else if lost || code.starts_with("08") || code.starts_with("57P") {
            Self::Unavailable(error)
        } else {
            Self::Database(error)
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        // The error's own text repeats a panic's message, which may quote a dialogue.
        Self::internal(if error.is_panic() { "A task panicked." } else { "A task was cancelled." })
    }
}

/// What went wrong in the database, without the values that Postgres and decoders quote.
pub fn without_values(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(refusal) => match refusal.code() {
            // Class 22 is "data exception", the one whose messages hold the data.
            Some(code) if code.starts_with("22") => format!("a value is not valid (SQLSTATE {code})"),
            code => format!("{} (SQLSTATE {})", refusal.message(), code.unwrap_or_default()),
        },
        sqlx::Error::ColumnDecode { index, .. } => format!("column {index} cannot be read"),
        sqlx::Error::Decode(_) | sqlx::Error::Encode(_) => "a value cannot be converted".into(),
        other => other.to_string(),
    }
}
