//! Tags, retirement, systems and the sample.

use serde_json::Value;

use super::{Script, json, refusal};
use crate::import::with_systems;
use crate::support::App;

#[tokio::test]
async fn a_script_tags_retires_restores_and_draws() {
    let app = App::with_draft("human_sample = 1\nseed = 1").await;
    app.import_items((0..4).map(|n| with_systems(n, &["x", "y"])));
    app.import_items((0..4).map(|n| with_systems(n, &["z"])));
    let script = Script::of(&app, "root", "admin");
    let send = async |method: &str, path: &str, body: Value| {
        script.send(method, &format!("/studies/pilot/{path}"), |request| request.json(&body)).await
    };
    send("PUT", "tags", json!({"dialogues": {"d0": {"a": "1", "b": "2"}}})).await.expect(200);
    send("PUT", "tags", json!({"dialogues": {"d0": {"a": null}}})).await.expect(200);
    refusal(send("PUT", "tags", json!({"dialogues": {"d0": {"b": "3"}, "d9": {}}})).await, 422, "no dialogue `d9`");
    assert_eq!(app.count(r#"dialogue where tags = '{"b": "2"}'"#).await, 1);

    let retired = json(&send("PUT", "retired", json!({"retired": true, "system": "z"})).await);
    assert_eq!(retired["message"], "Retired the system `z`, with 8 items.");
    assert_eq!(json(&script.get("/studies/pilot/systems").await)[2]["retired"], true);
    refusal(send("PUT", "retired", json!({"retired": true})).await, 422, "Name one thing");
    send("PUT", "retired", json!({"retired": false, "system": "z"})).await.expect(200);

    // Seven items with `z` leave `x` and `y` with seven and eight.
    assert_eq!(json(&send("POST", "sample", json!({"dry_run": true})).await)["ratings"], 21);
    assert_eq!(app.count("slots").await, 4);
    send("POST", "sample", json!({})).await.expect(200);
    assert_eq!(json(&script.get("/studies/pilot/systems").await)[2]["items"], 7);
}
