//! Forms with files. Each file is spooled to an unnamed temporary file, never held in memory.

use std::fs::File;
use std::io::Seek;

use axum::extract::Multipart;
use axum::extract::multipart::{Field, MultipartError};
use axum::http::{HeaderMap, header};
use tokio::io::AsyncWriteExt;

use crate::base::error::{Error, Result, invalid};
use crate::base::fields::Fields;

pub const LARGEST_UPLOAD: usize = 4 << 30;
const LONGEST_FIELD: usize = 100_000;
const MOST_PARTS: usize = 200;

fn broken(error: MultipartError) -> Error {
    Error::Invalid(format!(
        "The upload did not arrive whole ({}). Send it again, up to 4 GiB at a time.",
        error.body_text()
    ))
}

pub async fn receive(headers: &HeaderMap, mut form: Multipart) -> Result<(Fields, Vec<(String, File)>)> {
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|bytes| bytes > LARGEST_UPLOAD as u64) {
        invalid!("The upload is over 4 GiB. Send less at a time, or use `blindpair import` on the server.");
    }
    let mut fields = Fields::default();
    let mut files = Vec::new();
    while let Some(mut part) = form.next_field().await.map_err(broken)? {
        if fields.0.len() + files.len() >= MOST_PARTS {
            invalid!("The form has more than {MOST_PARTS} files and fields. Send fewer at a time.");
        }
        match part.file_name().map(String::from) {
            // A file control with nothing chosen.
            Some(name) if name.is_empty() => {}
            Some(name) => files.push((name.replace(char::is_control, " "), spool(&mut part).await?)),
            None => fields.0.push((part.name().unwrap_or_default().to_owned(), text(&mut part).await?)),
        }
    }
    Ok((fields, files))
}

async fn spool(part: &mut Field<'_>) -> Result<File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(Error::temporary_file)?);
    while let Some(chunk) = part.chunk().await.map_err(broken)? {
        file.write_all(&chunk).await.map_err(Error::temporary_file)?;
    }
    file.flush().await.map_err(Error::temporary_file)?;
    let mut file = file.into_std().await;
    file.rewind().map_err(Error::internal)?;
    Ok(file)
}

async fn text(part: &mut Field<'_>) -> Result<String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = part.chunk().await.map_err(broken)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > LONGEST_FIELD {
            invalid!("A field of the form is too long. Shorten it.");
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
