//! What explains and vouches for the data: the data card, the codebook, the data package and the checksums.

use std::io::Write;

use askama::Template;
use serde_json::{Value, json};

use super::archive::{Archive, Entry, broken};
use super::columns::{GUARDED, Table, tables};
use super::contents::Contents;
use super::{BundleOptions, Purpose, WorkbookChoice};
use crate::base::error::Result;
use crate::study::{ItemShape, Study};

#[derive(Template)]
#[template(path = "export/data_card.md")]
struct DataCard<'a> {
    study: &'a Study,
    purpose: Purpose,
    workbook: WorkbookChoice,
    contents: &'a Contents,
    tables: &'a [&'a Table],
    today: String,
}

#[derive(Template)]
#[template(path = "export/codebook.md")]
struct Codebook<'a> {
    study: &'a Study,
    tables: &'a [&'a Table],
}

/// Adds the four documents. They come last in the bundle, as they describe the files before them.
pub fn write(
    study: &Study,
    options: BundleOptions,
    contents: &Contents,
    archive: &mut Archive<impl Write>,
) -> Result<()> {
    let today = chrono::Utc::now().date_naive().to_string();
    let tables = tables(study, contents.has_codes);
    let data_card = DataCard { study, tables, purpose: options.purpose, workbook: options.workbook, contents, today };
    archive.add("README.md", data_card.render().map_err(broken)?)?;
    archive.add("codebook.md", Codebook { study, tables }.render().map_err(broken)?)?;
    archive.add("datapackage.json", data_package(study, options.purpose, archive.entries()))?;
    archive.add("SHA256SUMS", checksums(archive.entries()))
}

fn checksums(entries: &[Entry]) -> String {
    entries.iter().map(|entry| format!("{}  {}\n", entry.sha256(), entry.path)).collect()
}

/// The descriptor, in version 1 of Frictionless's Data Package.
fn data_package(study: &Study, purpose: Purpose, entries: &[Entry]) -> String {
    let package = json!({
        "profile": "data-package",
        "name": format!("{}-{purpose}", study.slug()),
        "title": study.title(),
        "resources": entries.iter().map(|entry| resource(study, entry)).collect::<Vec<_>>(),
    });
    format!("{package:#}\n")
}

/// A file's entry in the data package.
fn resource(study: &Study, entry: &Entry) -> Value {
    let mut resource = json!({
        "name": entry.path.to_lowercase().replace(['/', '.'], "-"),
        "path": entry.path,
        "type": "file",
        "bytes": entry.bytes,
        "hash": format!("sha256:{}", entry.sha256()),
    });
    if let Some(table) = tables(study, true).iter().find(|table| entry.path.strip_suffix(".csv") == Some(table.name)) {
        describe_as_table(&mut resource, table);
    }
    resource
}

fn describe_as_table(resource: &mut Value, table: &Table) {
    let columns = table.columns().chain([&GUARDED]);
    let fields: Vec<Value> =
        columns.map(|column| json!({"name": column.name, "type": column.kind, "description": column.about})).collect();
    resource["name"] = json!(table.name);
    resource["profile"] = json!("tabular-data-resource");
    resource["type"] = json!("table");
    resource["description"] = json!(table.about);
    resource["format"] = json!("csv");
    resource["encoding"] = json!("utf-8");
    resource["dialect"] = json!({"delimiter": ",", "quoteChar": "\"", "doubleQuote": true});
    resource["schema"] = json!({"fields": fields});
}
