//! Another origin that serves images, takes uploads, and notes any credential that it is shown.

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
    routing::any,
};

use crate::{
    chatgpt::files,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new().route("/files/{id}/raw", any(file)).layer(DefaultBodyLimit::disable())
}

async fn file(
    State(world): Shared,
    Path(id): Path<String>,
    method: Method,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    // Every cross-origin request is allowed, or the browser would hide a leak by blocking it.
    let cors = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, headers.get(header::ORIGIN).cloned()),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned()),
        (header::ACCESS_CONTROL_ALLOW_CREDENTIALS, Some(HeaderValue::from_static("true"))),
        (header::ACCESS_CONTROL_ALLOW_METHODS, Some(HeaderValue::from_static("GET, PUT"))),
        (header::VARY, Some(HeaderValue::from_static("origin"))),
    ];
    let cors: HeaderMap = cors.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
    if method == Method::OPTIONS {
        return cors.into_response();
    }
    if method == Method::PUT {
        let status = if world.uploads.fill(&id, body.into()) { StatusCode::CREATED } else { StatusCode::NOT_FOUND };
        return (status, cors).into_response();
    }
    world.received.send_modify(|received| {
        received.foreign_requests += 1;
        let shown = [header::AUTHORIZATION, header::COOKIE].into_iter().filter_map(|name| headers.get(name));
        received.foreign_credentials.extend(shown.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()));
    });
    (cors, files::bytes(&world, &id)).into_response()
}
