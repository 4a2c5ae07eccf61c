//! Static files.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use super::{Page, Routes};
use crate::base::error::Error;

#[derive(rust_embed::Embed)]
#[folder = "static"]
struct Static;

pub fn routes() -> Routes {
    Routes::default().get("/static/{file}", file)
}

/// A file's address. It changes with the content, so browsers may keep the file for good.
pub fn url(name: &str) -> String {
    let version = Static::get(name).map(|file| hex::encode(&file.metadata.sha256_hash()[..4]));
    format!("/static/{name}?{}", version.unwrap_or_default())
}

async fn file(Path(name): Path<String>) -> Page {
    let file = Static::get(&name).ok_or_else(|| Error::NotFound("There is no such file.".into()))?;
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
    ];
    Ok((headers, file.data).into_response())
}
