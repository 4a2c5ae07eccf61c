//! What explains and vouches for the data: the data card, the codebook, the data package and the checksums.

use std::io::Write;

use askama::Template;
use serde_json::{Value, json};

use super::Purpose;
use super::archive::{Archive, Entry, broken};
use super::columns::{GUARDED, TABLES};
use super::contents::Contents;
use crate::base::error::Result;
use crate::study::{ItemShape, Study};

#[derive(Template)]
#[template(path = "export/data_card.md")]
struct DataCard<'a> {
    study: &'a Study,
    purpose: Purpose,
    contents: &'a Contents,
    today: String,
}

#[derive(Template)]
#[template(path = "export/codebook.md")]
struct Codebook<'a> {
    study: &'a Study,
}

/// These come last, as they describe the files before them.
pub fn write(study: &Study, purpose: Purpose, contents: &Contents, archive: &mut Archive<impl Write>) -> Result<()> {
    let today = chrono::Utc::now().date_naive().to_string();
    archive.add("README.md", DataCard { study, purpose, contents, today }.render().map_err(broken)?)?;
    archive.add("codebook.md", Codebook { study }.render().map_err(broken)?)?;
    let package = json!({
        "name": format!("{}-{purpose}", study.slug()),
        "title": study.title(),
        "resources": archive.entries().iter().map(resource).collect::<Vec<_>>(),
    });
    archive.add("datapackage.json", format!("{package:#}\n"))?;
    let sums: String = archive.entries().iter().map(|entry| format!("{}  {}\n", entry.sha256(), entry.path)).collect();
    archive.add("SHA256SUMS", sums)
}

fn resource(entry: &Entry) -> Value {
    let mut resource = json!({
        "name": entry.path.to_lowercase().replace(['/', '.'], "-"),
        "path": entry.path,
        "type": "file",
        "bytes": entry.bytes,
        "hash": format!("sha256:{}", entry.sha256()),
    });
    if let Some(table) = TABLES.iter().find(|table| entry.path.strip_suffix(".csv") == Some(table.name)) {
        let fields =
            table.columns().chain([&GUARDED]).map(|c| json!({"name": c.name, "type": c.kind, "description": c.about}));
        for (key, value) in [
            ("name", json!(table.name)),
            ("type", json!("table")),
            ("description", json!(table.about)),
            ("format", json!("csv")),
            ("encoding", json!("utf-8")),
            ("dialect", json!({"csv": {"delimiter": ",", "quoteChar": "\"", "doubleQuote": true}})),
            ("schema", json!({"fields": fields.collect::<Vec<_>>()})),
        ] {
            resource[key] = value;
        }
    }
    resource
}
