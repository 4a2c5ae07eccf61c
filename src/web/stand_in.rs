//! The chat API of the demo's stand-in, on a loopback port of its own.

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::demo::stand_in::{self, NAME, PAUSE};

pub fn router() -> Router {
    Router::new().route("/v1/chat/completions", post(complete))
}

async fn complete(Json(request): Json<Value>) -> Response {
    tokio::time::sleep(PAUSE).await;
    let message = json!({"role": "assistant", "content": stand_in::answer(&request)});
    let answer = |part: &str| json!({"model": NAME, "choices": [{part: message, "finish_reason": "stop"}]});
    if request["stream"] == true {
        ([(CONTENT_TYPE, "text/event-stream")], format!("data: {}\n\ndata: [DONE]\n\n", answer("delta")))
            .into_response()
    } else {
        Json(answer("message")).into_response()
    }
}
