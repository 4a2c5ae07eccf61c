//! The source keeps to the code map in `docs/architecture.md`, which these tests read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

const ARCHITECTURE: &str = include_str!("../docs/architecture.md");
/// Everything in `src` but these is a folder of the map.
const ROOT_FILES: [&str; 2] = ["src/lib.rs", "src/main.rs"];

/// Something that only some files may mention. Tests within the source are free of these rules.
struct Confinement {
    pattern: &'static str,
    allowed_in: fn(&str) -> bool,
    rule: &'static str,
}

const CONFINEMENTS: [Confinement; 4] = [
    Confinement {
        pattern: r"\b(axum|axum_extra|askama_web|hyper|tower_http)\b",
        allowed_in: |path| path.starts_with("src/web/"),
        rule: "only `web` knows of HTTP",
    },
    Confinement {
        pattern: r"\bsqlx\b|\bcrate::db\b",
        allowed_in: |path| !path.starts_with("src/stats/") && !path.starts_with("src/import/read/"),
        rule: "`stats` and the file readers know nothing of the database",
    },
    Confinement {
        pattern: r"\b(e?print(ln)?!|dbg!|io::(stdout|stderr)\b|indicatif|ctrl_c|signal::)",
        allowed_in: |path| path.starts_with("src/cli/"),
        rule: "only `cli` prints, or catches Ctrl-C",
    },
    Confinement {
        pattern: r"\b(QuestionKind|KindName|Answer)::(Preference|Scale|YesNo|Checklist|Text)\b",
        allowed_in: |path| {
            [
                "src/study/kinds/",
                "src/report/kinds/",
                "templates/rater/question.html",
                "templates/coordinator/questions.html",
            ]
            .iter()
            .any(|own| path.starts_with(own))
        },
        rule: "what differs by kind of question is gathered in `kinds`",
    },
];

struct CodeMap {
    /// Each folder's layer, from 1 at the top.
    layers: BTreeMap<String, u32>,
    /// The folder that writes each table, or each `table.column`.
    owners: BTreeMap<String, String>,
}

impl CodeMap {
    fn from_the_docs() -> Self {
        let row = Regex::new(r"(?m)^\| (\d+) \| `(\w+)/` \|.*\|(.*)\|$").unwrap();
        let mut map = Self { layers: BTreeMap::new(), owners: BTreeMap::new() };
        for row in row.captures_iter(ARCHITECTURE) {
            map.layers.insert(row[2].to_owned(), row[1].parse().unwrap());
            for table in row[3].split('`').skip(1).step_by(2) {
                assert_eq!(map.owners.insert(table.to_owned(), row[2].to_owned()), None, "{table} has two owners");
            }
        }
        map
    }
}

/// Files by their path from the project's root.
type Files = BTreeMap<String, String>;

fn files_under(folder: &str) -> Files {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Files::new();
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            files.extend(files_under(&path));
        } else {
            files.insert(path, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

fn source() -> Files {
    files_under("src").into_iter().filter(|(path, _)| path.ends_with(".rs")).chain(files_under("templates")).collect()
}

fn without_comments(text: &str) -> String {
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// A file's text without its comments and its tests.
fn product_code(path: &str, text: &str) -> String {
    if path.contains("/tests") || path.ends_with("/simulation.rs") {
        return String::new();
    }
    without_comments(text.split("#[cfg(test)]\nmod tests {").next().unwrap())
}

fn folder_of(path: &str) -> Option<&str> {
    path.strip_prefix("src/").filter(|_| !ROOT_FILES.contains(&path))?.split('/').next()
}

/// The top-level modules that a file names, as in `crate::study` or `crate::{db, study::Study}`.
fn imports(text: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let further = Regex::new(r"::(\{[^}]*\}|[\w*]+)").unwrap();
    let mut named = BTreeSet::new();
    for found in path.captures_iter(&without_comments(text)) {
        let list = further.replace_all(found.get(1).or(found.get(2)).unwrap().as_str(), "");
        named.extend(list.split(',').map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()));
    }
    named
}

/// Whether a chain of `super::` leaves the file's top-level folder, and so hides an import from [`imports`].
fn climbs_out(path: &str, text: &str) -> bool {
    let depth = path.matches('/').count() - usize::from(path.ends_with("/mod.rs"));
    product_code(path, text).contains(&"super::".repeat(depth))
}

fn layer_faults(map: &CodeMap, files: &Files) -> Vec<String> {
    let mut faults = Vec::new();
    let mut uses: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for (path, text) in files {
        let Some(folder) = folder_of(path) else { continue };
        let Some(layer) = map.layers.get(folder) else {
            faults.push(format!("{path} is in no folder of the code map"));
            continue;
        };
        if climbs_out(path, text) {
            faults.push(format!("{path} leaves its folder by `super::`, where it should say `crate::`"));
        }
        for used in imports(text).into_iter().filter(|used| used != folder) {
            if map.layers.get(&used).is_none_or(|used_layer| used_layer < layer) {
                faults.push(format!("{path} imports `{used}`, which is not below it"));
            }
            uses.entry(folder).or_default().insert(used);
        }
    }
    // Whatever uses nothing that is left is in no circle. What remains is in one, or leads to one.
    while let Some(&leaf) =
        uses.keys().find(|folder| uses[*folder].iter().all(|used| !uses.contains_key(used.as_str())))
    {
        uses.remove(leaf);
    }
    if !uses.is_empty() {
        faults.push(format!("there is a circle among {:?}", uses.keys()));
    }
    faults
}

fn confinement_faults(files: &Files) -> Vec<String> {
    let mut faults = Vec::new();
    for Confinement { pattern, allowed_in, rule } in CONFINEMENTS {
        let pattern = Regex::new(pattern).unwrap();
        for (path, text) in files.iter().filter(|(path, _)| !allowed_in(path)) {
            let code = product_code(path, text);
            faults.extend(pattern.find(&code).map(|found| format!("{path} has `{}`, but {rule}", found.as_str())));
        }
    }
    faults
}

fn ownership_faults(map: &CodeMap, files: &Files) -> Vec<String> {
    let write = Regex::new(r"(?i)\b(?:insert\s+into|delete\s+from|update)\s+(\w+)(?:\s+set\s+(\w+))?").unwrap();
    let mut faults = Vec::new();
    for (path, text) in files {
        let Some(folder) = folder_of(path) else { continue };
        for found in write.captures_iter(&product_code(path, text)) {
            let table = &found[1];
            let of_column = found.get(2).and_then(|column| map.owners.get(&format!("{table}.{}", column.as_str())));
            if let Some(owner) = of_column.or(map.owners.get(table)).filter(|owner| *owner != folder) {
                faults.push(format!("{path} writes `{table}`, which belongs to `{owner}`"));
            }
        }
    }
    faults
}

fn all_faults(files: &Files) -> Vec<String> {
    let map = CodeMap::from_the_docs();
    [layer_faults(&map, files), confinement_faults(files), ownership_faults(&map, files)].concat()
}

#[test]
fn the_source_keeps_to_the_code_map() {
    assert_eq!(all_faults(&source()), Vec::<String>::new());
}

#[test]
fn the_code_map_has_exactly_the_folders_and_the_tables() {
    let map = CodeMap::from_the_docs();
    let files = files_under("src");
    let folders: BTreeSet<&str> = files.keys().filter_map(|path| folder_of(path)).collect();
    assert_eq!(map.layers.keys().map(String::as_str).collect::<BTreeSet<_>>(), folders);

    let migrations: String = files_under("migrations").into_values().collect();
    let created = Regex::new(r"create table (\w+)").unwrap();
    let tables: BTreeSet<&str> =
        created.captures_iter(&migrations).map(|found| found.get(1).unwrap().as_str()).collect();
    assert_eq!(
        map.owners.keys().map(String::as_str).filter(|name| !name.contains('.')).collect::<BTreeSet<_>>(),
        tables
    );
}

#[test]
fn each_kind_of_breach_is_found() {
    for (path, text, fault) in [
        ("src/base/new.rs", "use crate::import::Options;", "imports `import`, which is not below it"),
        (
            "src/study/new.rs",
            "use crate::{db::ids::{ItemId, ReplyId}, queue};",
            "imports `queue`, which is not below it",
        ),
        ("src/people/new.rs", "fn f() { crate::tasks::step::next() }", "imports `tasks`, which is not below it"),
        ("src/people/new.rs", "use super::super::queue;", "leaves its folder by `super::`"),
        ("src/report/new.rs", "use crate::export::Purpose;", "there is a circle"),
        ("src/utils/mod.rs", "", "is in no folder of the code map"),
        ("src/helpers.rs", "", "is in no folder of the code map"),
        ("src/manage/new.rs", "use axum::Json;", "only `web` knows of HTTP"),
        ("src/stats/new.rs", "use sqlx::PgPool;", "know nothing of the database"),
        ("src/import/read/new.rs", "use crate::db::ids::ItemId;", "know nothing of the database"),
        ("src/models/new.rs", "fn f() { eprintln!() }", "only `cli` prints"),
        ("src/jobs/new.rs", "fn f() { tokio::signal::ctrl_c() }", "only `cli` prints"),
        ("src/quality/new.rs", "fn f(k: KindName) -> bool { k == KindName::Scale }", "gathered in `kinds`"),
        (
            "src/queue/new.rs",
            "\"update participant set paused = true\"",
            "writes `participant`, which belongs to `people`",
        ),
        ("src/queue/new.rs", "\"update rating set answers = '{}'\"", "writes `rating`, which belongs to `tasks`"),
    ] {
        let mut files = Files::from([("src/export/mod.rs".into(), "use crate::report;".into())]);
        assert_eq!(all_faults(&files), Vec::<String>::new());
        files.insert(path.into(), text.into());
        let faults = all_faults(&files);
        assert!(faults.iter().any(|found| found.contains(fault)), "{text} in {path}: {faults:?}");
    }
}
