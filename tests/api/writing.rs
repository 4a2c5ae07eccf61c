//! Writing studies.

use super::{Script, json, refusal};
use crate::writing::with_writing;

#[tokio::test]
async fn only_a_studys_own_team_makes_its_writing_study_and_reviews_its_replies() {
    let app = with_writing(2, "", "").await;
    app.writer("w1").await.write_all("Words").await;
    let stranger = Script::of(&app, "c2", "coordinator");
    let sly = json!({"slug": "sly", "title": "Sly", "writing": {"for": "pilot"}});
    refusal(stranger.send("POST", "/studies", |request| request.json(&sly)).await, 404, "no study `pilot`");

    let script = Script::of(&app, "root", "admin");
    let mut definition = json(&script.get("/studies/writers").await)["definition"].take();
    definition["writing"]["max_words"] = 9.into();
    script.send("PUT", "/studies/writers", |request| request.json(&definition)).await.expect(200);
    let replies = json(&script.get("/studies/writers/replies").await);
    for (path, body) in [
        ("accepted", json!({"ids": [replies[0]["id"]]})),
        ("rejected", json!({"ids": [replies[1]["id"]], "reason": "Off topic"})),
    ] {
        script
            .send("POST", &format!("/studies/writers/replies/{path}"), |request| request.json(&body))
            .await
            .expect(200);
    }
    let replies = json(&script.get("/studies/writers/replies").await);
    assert_eq!((&replies[0]["standing"], &replies[1]["reason"]), (&json!("accepted"), &json!("Off topic")));
    refusal(script.get("/studies/writers/report").await, 422, "is a writing study");
    refusal(script.get("/studies/pilot/replies").await, 422, "is a rating study");
}
