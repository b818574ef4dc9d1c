//! The made-up credentials of every stand-in, for tests that search logs for leaks.

use axum::http::{HeaderMap, header};

pub const ACCESS_TOKEN: &str = "eyJzdGFuZGluIjoxfQ.c3RhbmRpbi1hY2Nlc3MtdG9rZW4.YWNjZXNzLXNpZ25hdHVyZQ";
pub const COOKIE: &str = "standin-cookie-5c1f0e7a9b3d4268";
pub const RESUME_TOKEN: &str = "eyJzdGFuZGluIjoyfQ.c3RhbmRpbi1yZXN1bWUtdG9rZW4.cmVzdW1lLXNpZ25hdHVyZQ";
pub const URL_SIGNATURE: &str = "standin0signature8d27b6e41f90c3a5";
pub const SOCKET_TOKEN: &str = "standin0socket3e9a71c0d5f8b246";
/// In the `websocket_url` of the research widget.
pub const WIDGET_TOKEN: &str = "standin0widget6b40d9e27a1c58f3";
pub const ALL: [&str; 6] = [ACCESS_TOKEN, COOKIE, RESUME_TOKEN, URL_SIGNATURE, SOCKET_TOKEN, WIDGET_TOKEN];

pub(crate) fn has_bearer(headers: &HeaderMap) -> bool {
    headers.get(header::AUTHORIZATION).is_some_and(|value| *value == format!("Bearer {ACCESS_TOKEN}"))
}

pub(crate) fn has_cookie(headers: &HeaderMap) -> bool {
    headers.get(header::COOKIE).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(COOKIE))
}
