//! Another origin that serves images, and notes any credential that it is shown.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, State},
    http::{HeaderMap, HeaderValue, Method, header},
    response::{IntoResponse, Response},
    routing::any,
};

use crate::{
    chatgpt::files,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new().route("/files/{id}/raw", any(file))
}

async fn file(State(world): Shared, Path(id): Path<String>, method: Method, headers: HeaderMap) -> Response {
    // Every cross-origin request is allowed, or the browser would hide a leak by blocking it.
    let cors = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, headers.get(header::ORIGIN).cloned()),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned()),
        (header::ACCESS_CONTROL_ALLOW_CREDENTIALS, Some(HeaderValue::from_static("true"))),
        (header::VARY, Some(HeaderValue::from_static("origin"))),
    ];
    let cors: HeaderMap = cors.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    if method == Method::OPTIONS {
        return cors.into_response();
    }
    world.received.send_modify(|received| {
        received.foreign_requests += 1;
        let shown = [header::AUTHORIZATION, header::COOKIE].into_iter().filter_map(|name| headers.get(name));
        received.foreign_credentials.extend(shown.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()));
    });
    (cors, files::bytes(&world, &id)).into_response()
}
