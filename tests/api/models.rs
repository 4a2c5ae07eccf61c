//! Endpoints and runs.

use serde_json::Value;

use super::{Script, json, refusal};
use crate::judges::stand_in::{StandIn, says};
use crate::judges::{jobs_ended, unpaired};

#[tokio::test]
async fn a_run_is_set_up_capped_tried_started_and_paired() {
    let server = StandIn::start(|asked| says(format!("Words on {}", asked.prompt())));
    let app = unpaired(6, "").await.with_endpoints(server.entry("hosted", ""));
    let script = Script::of(&app, "root", "admin");
    let send = async |method: &str, path: &str, body: Value| {
        script.send(method, &format!("/studies/pilot{path}"), |request| request.json(&body)).await
    };
    let act = async |action: &str| {
        send("POST", "/runs/1/actions", json!({"action": action})).await.expect(200);
        jobs_ended(&app).await;
        json(&script.get("/studies/pilot/runs/1").await)
    };
    let mut settings = json!({"role": "system", "endpoint": "hosted", "name": "x", "hold": true});
    for key in ["base_url", "api_key_env", "trusted"] {
        let mut sly = settings.clone();
        sly[key] = "http://127.0.0.1:9/v1".into();
        refusal(send("POST", "/runs", sly).await, 422, key);
    }
    let forecast = json(&send("POST", "/runs", settings.clone()).await.expect(201))["forecast"].take();
    assert_eq!((&forecast["calls"], &forecast["endpoint"]["host"]), (&json!(6), &json!(server.host)));
    settings["max_words"] = 3.into();
    let prompt = json(&send("PUT", "/runs/1", settings).await)["forecast"]["prompt"].take();
    assert!(prompt[0]["content"].as_str().unwrap().contains("3 words"), "{prompt}");

    assert_eq!(act("try").await["job"]["tried"][0]["text"], "Words on Trouble 0");
    send("PUT", "/endpoints/cap", json!({"endpoint": "hosted", "calls": 9})).await.expect(200);
    let capped = act("start").await;
    assert_eq!((&capped["job"]["state"], &capped["forecast"]["calls"]), (&json!("failed"), &json!(2)));
    send("PUT", "/endpoints/cap", json!({"endpoint": "hosted", "calls": null})).await.expect(200);
    assert_eq!(act("start").await["job"]["state"], "done");
    assert_eq!(json(&script.get("/studies/pilot/endpoints").await)[0]["calls"], 11);

    let held = json(&script.get("/studies/pilot/held-replies").await);
    assert_eq!(held["waiting"], json!([{"system": "x", "complete": 6, "cut_off": 0}]));
    send("POST", "/held-replies", json!({})).await.expect(200);
    jobs_ended(&app).await;
    assert_eq!(app.count("item").await, 6);
    for id in ["2", "-1", "1.5", "null", "%00", "9223372036854775808"] {
        refusal(script.get(&format!("/studies/pilot/runs/{id}")).await, 404, "");
        refusal(send("POST", &format!("/runs/{id}/actions"), json!({"action": "try"})).await, 404, "");
    }
    send("POST", "/runs/1/actions", json!({"action": "remove"})).await.expect(200);
    assert_eq!(json(&script.get("/studies/pilot/runs").await), json!([]));
}
