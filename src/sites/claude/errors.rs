//! Claude's errors and reasons for stopping.

use crate::base::failure::{Code, Failure, Scope};
use crate::sites::profile::{quoted, reset_time};
use crate::sites::{filled, research_failed, time};
use serde_json::Value;

/// Reads the JSON error of an HTTP response or of a stream's event.
pub fn classify(status: Option<u16>, body: &Value) -> Failure {
    let error = if body["error"].is_object() { &body["error"] } else { body };
    let kind = filled(&error["type"]).or_else(|| filled(&error["code"])).unwrap_or_default();
    let words = filled(&error["message"]).unwrap_or_default();
    // A limit's details come as JSON inside the message.
    let limit: Value = serde_json::from_str(&words).unwrap_or_default();
    let code = match (status, kind.as_str()) {
        _ if error["details"]["error_code"] == "account_session_invalid" => Code::SignedOut,
        (Some(401), _) | (_, "authentication_error") => Code::SignedOut,
        (Some(429), _) | (_, "rate_limit_error") => Code::RateLimited,
        (Some(413), _) => Code::BadInput,
        _ => Code::SiteError,
    };
    if limit["type"] == "exceeded_limit" {
        let window = filled(&limit["representativeClaim"]).unwrap_or_else(|| "usage".into());
        let scope = if limit["perModelLimit"] == true { Scope::Model } else { Scope::Site };
        return Failure::limit(
            scope,
            time(&limit["resetsAt"]),
            format!("The account has reached its `{window}` limit."),
        );
    }
    match (words.is_empty(), status) {
        (true, Some(status)) => code.because(format!("The site answered HTTP {status}.")),
        (true, None) => quoted(code, &kind),
        (false, _) => quoted(code, &words),
    }
}

/// Why a reply that ended for this reason is no answer. A reason that we do not know is none either.
pub fn stopped_short(reason: &str) -> Option<Failure> {
    Some(match reason {
        "end_turn" | "stop_sequence" => return None,
        "max_tokens" => Code::Incomplete.because("The answer reached the site's length limit."),
        "user_canceled" => Code::Incomplete.because("The answer was stopped before its end."),
        "refusal" => Code::Refused.because("The site refused to go on with this answer."),
        "error" => Code::SiteError.because("The site reported an error in mid-answer."),
        "tool_use" => asks_user(),
        other => Code::Incomplete.because(format!("The answer ended with the reason `{other}`.")),
    })
}

pub fn asks_user() -> Failure {
    Code::NeedsHuman.because("The turn is waiting for your reply or approval in the chat.")
}

/// The site's words for a run that it refused or gave up. Their form is not established.
pub fn of_research(words: &str) -> Failure {
    let is_limit = ["limit", "quota"].iter().any(|word| words.to_lowercase().contains(word));
    match words {
        "" => research_failed("failed"),
        _ if is_limit => {
            Failure { scope: Scope::Research, retry_at: reset_time(words), ..quoted(Code::RateLimited, words) }
        }
        _ => research_failed("failed").and(quoted(Code::Incomplete, words).message),
    }
}
