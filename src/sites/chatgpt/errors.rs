//! ChatGPT's errors, from an HTTP response or from inside a stream.

use crate::base::failure::{Code, Failure, Scope};
use crate::sites::profile::{quoted, reset_time};
use crate::sites::{filled, seconds_from_now};
use serde_json::Value;

/// The error that an event or a document carries, if any.
pub fn within(event: &Value) -> Option<Failure> {
    let is_set = |value: &Value| filled(value).is_some() || value.is_object();
    (is_set(&event["error"]) || is_set(&event["error_code"]) || event["type"] == "error").then(|| classify(None, event))
}

pub fn classify(status: Option<u16>, body: &Value) -> Failure {
    let detail = [&body["detail"], &body["error"]].into_iter().find(|detail| !detail.is_null()).unwrap_or(body);
    let name = filled(&detail["code"]).or_else(|| filled(&body["error_code"])).unwrap_or_default();
    let words = filled(detail).or_else(|| filled(&detail["message"])).or_else(|| filled(&name.as_str().into()));
    let code = match (status, name.as_str()) {
        (Some(413), _) | (_, "message_length_exceeds_limit" | "input_too_large") => Code::BadInput,
        (Some(429), _) | (_, "model_cap_exceeded" | "usage_limit" | "rate_limit_exceeded") => Code::RateLimited,
        (Some(401), _) => Code::SignedOut,
        _ => Code::SiteError,
    };
    let unexplained = || {
        code.because(status.map_or("The site reported an error.".into(), |s| format!("The site answered HTTP {s}.")))
    };
    let retry_at = detail["clears_in"].as_f64().and_then(|seconds| seconds_from_now(seconds.ceil() as i64));
    Failure {
        scope: if name == "model_cap_exceeded" { Scope::Model } else { Scope::Site },
        retry_at: retry_at.or_else(|| reset_time(words.as_deref()?)).filter(|_| code == Code::RateLimited),
        ..words.as_deref().map_or_else(unexplained, |words| quoted(code, words))
    }
}

pub fn blocked() -> Failure {
    Code::Refused.because("The site's moderation blocked this turn.")
}

pub fn guest() -> Failure {
    Code::SignedOut.because("This was a guest's chat.")
}
