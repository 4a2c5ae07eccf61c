//! Answers a rater at work from their seat, without first looking up their login.

use axum::http::Method;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};

use super::item::ItemPage;
use crate::base::error::Result;
use crate::base::fields::Fields;
use crate::web::App;
use crate::web::frame::{Frame, see_other};

/// Gives nothing if the request is to go the long way, to `steps::next_step` or `rate::rate`.
pub async fn answer(app: &App, request: &Parts, token: &str, form: Option<&Fields>) -> Result<Option<Response>> {
    let path = request.uri.path();
    let slug = path.strip_prefix("/studies/").and_then(|rest| rest.strip_suffix("/rate"));
    let Some(mut seat) = slug.and_then(|slug| app.seats.take(token, slug)) else { return Ok(None) };
    let response = match form {
        Some(form) if seat.rate(&app.rater_db, form).await? => see_other(path)?,
        None if request.method == Method::GET => {
            let Some((item, expected)) = seat.item(&app.rater_db).await? else { return Ok(None) };
            let frame = Frame::translated(request, Some(&seat.holder));
            ItemPage::next(frame, &seat.study, &seat.rater, item, expected).into_response()
        }
        _ => return Ok(None),
    };
    app.seats.put(seat);
    Ok(Some(response))
}
