//! The OpenAPI document: what the handlers say of themselves, and what they all have in common.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{Failure, imports, material, models, plans, results, review, studies};
use crate::web::App;

#[derive(OpenApi)]
#[openapi(
    info(title = "blindpair", description = "Studies, imports, material, model runs, progress, reports and exports."),
    paths(
        super::me,
        studies::list,
        studies::create,
        studies::show,
        studies::update,
        studies::set_state,
        studies::items,
        plans::show,
        plans::apply,
        plans::show_frozen,
        plans::freeze,
        imports::list,
        imports::create,
        material::list_systems,
        material::set_tags,
        material::set_retired,
        material::draw_sample,
        material::add_personas,
        models::list_endpoints,
        models::set_cap,
        models::list_runs,
        models::create_run,
        models::show_run,
        models::change_run,
        models::act,
        models::show_held,
        models::pair_held,
        review::list,
        review::accept,
        review::reject,
        results::show_progress,
        results::show_report,
        results::compare,
        results::paper,
        results::export,
        results::earlier_exports,
    ),
    components(schemas(Failure))
)]
struct Handlers;

const FAILURES: [(&str, &str); 8] = [
    ("400", "The request cannot be read"),
    ("401", "The token is missing, expired or revoked"),
    ("403", "The role of the token's owner does not allow this"),
    ("404", "There is no such study or run, or the token's owner does not run it"),
    ("413", "The body is too large"),
    ("415", "The body is of another media type"),
    ("422", "The request cannot be met as it stands, and nothing was changed"),
    ("503", "The database is away. Try again."),
];

pub async fn serve(State(app): State<App>, headers: HeaderMap) -> Json<Value> {
    let mut document = describe();
    document["servers"] = json!([{"url": app.absolute(&headers, "/api/v1")}]);
    Json(document)
}

fn describe() -> Value {
    let mut document = json!(Handlers::openapi());
    // Cargo.toml names no licence, and an empty one is not valid.
    document["info"].as_object_mut().map(|info| info.shift_remove("license"));
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    for (name, schema) in report_schemas().into_iter().chain([("ImportForm", import_form())]) {
        document["components"]["schemas"][name] = schema;
    }
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for operation in item.as_object_mut().into_iter().flat_map(|methods| methods.values_mut()) {
            let takes_body = operation.get_mut("requestBody").map(|body| body["required"] = true.into()).is_some();
            let applies = |(status, _): &(&str, _)| takes_body || !["400", "413", "415"].contains(status);
            for (status, description) in FAILURES.into_iter().filter(applies) {
                let content = json!({"application/json": {"schema": reference("Failure")}});
                operation["responses"][status] = json!({"description": description, "content": content});
            }
        }
        if path.contains("{slug}") {
            let slug = json!({"type": "string", "pattern": "^[a-z0-9_][a-z0-9_-]*$"});
            item["parameters"] = json!([{"name": "slug", "in": "path", "required": true, "schema": slug}]);
        }
    }
    document
}

fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

fn import_form() -> Value {
    let file = json!({"type": "string", "format": "binary"});
    let mut properties = json!({"files": {"type": "array", "items": file, "minItems": 1}});
    for (name, kind, description) in imports::FIELDS {
        properties[name] = match kind {
            "list" => json!({"type": "array", "items": {"type": "string"}}),
            "string" | "boolean" => json!({"type": kind}),
            schema => reference(schema),
        };
        properties[name]["description"] = description.into();
    }
    let replies = json!([{"system": "human", "text": "Since when?"}, {"system": "model-x", "text": "Try a walk."}]);
    let dialogue = json!({"id": "d1", "turns": [{"role": "seeker", "text": "I cannot sleep."}], "replies": replies});
    json!({
        "type": "object",
        "required": ["kind", "files"],
        "properties": properties,
        "additionalProperties": false,
        "examples": [{"kind": "items", "files": [dialogue.to_string()]}],
    })
}

/// The report's keys depend on the kind of each question, so this gives the ones that every report has.
fn report_schemas() -> [(&'static str, Value); 3] {
    let by_name =
        |what: &str, value: Value| json!({"type": "object", "description": what, "additionalProperties": value});
    let object = |keys: Value| {
        let required: Vec<_> = keys.as_object().into_iter().flat_map(|keys| keys.keys()).collect();
        json!({"type": "object", "required": required, "properties": keys})
    };
    let count = json!({"type": "integer"});
    let keys = json!({"type": "object"});
    let question = object(json!({
        "counts": object(json!({"dialogues": count, "items": count, "ratings": count, "raters": count})),
        "agreement": {"type": "object", "properties": {"percent_agreement": reference("Figure"), "alpha_nominal": reference("Figure")}},
        "rater_pairs": {"type": "array", "items": keys},
        "judges": by_name("By judge, and `ensemble`", keys.clone()),
        "scores": by_name("By `humans`, judge and `ensemble`", by_name("By system", keys.clone())),
    }));
    let text = json!({"type": "string"});
    let answer = object(json!({"claim": {"enum": ["yes", "no", "open", "unknown"]}, "text": text}));
    let report = object(json!({
        "schema": {"const": 1},
        "study": text,
        "alerts": {"type": "array", "items": object(json!({"kind": text, "text": text}))},
        "answers": object(json!({"agreement": answer, "judges": answer, "systems": answer, "versus": answer})),
        "questions": by_name("By id", question),
    }));
    let gate = object(json!({
        "verdict": {"enum": ["not_worse", "undecided", "worse"]},
        "text": {"type": "array", "items": text},
        "differences": by_name("The candidate's scores less the baseline's", reference("Figure")),
        "critical": {"type": "array", "items": keys},
    }));
    let interval = json!({"type": ["array", "null"], "items": {"type": "number"}, "minItems": 2, "maxItems": 2});
    let figure = json!({
        "type": "object",
        "required": ["value"],
        "properties": {
            "value": {"type": ["number", "null"]},
            "ci95": interval,
            "ci95_raters": interval,
            "no_interval": {"type": "string", "description": "Why there is no `ci95`"},
            "reason": {"type": "string", "description": "Why there is no value"},
        },
    });
    [("Report", report), ("Gate", gate), ("Figure", figure)]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_document_lists_exactly_the_routes() {
        let document = super::describe();
        let described = document["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
            let methods = item.as_object().unwrap().keys().filter(|key| *key != "parameters");
            methods.map(move |method| format!("{} /api/v1{path}", method.to_uppercase()))
        });
        let served = super::super::routes().table.into_iter().map(|(method, path)| format!("{method} {path}"));
        assert_eq!(described.collect::<BTreeSet<_>>(), served.collect());
    }
}
