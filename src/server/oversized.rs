//! Keeps an MCP message that is past a limit from the library, which would parse all of it.

use crate::base::failure::{Failure, bad_input};
use crate::text::json::Size;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

/// The largest message that any transport takes.
pub const LARGEST_MESSAGE: usize = 64 << 20;
/// The only argument of a call whose own were taken out. Its value is the reason.
const REFUSED: &str = "gpt-tools/refused";

/// What is read of a message. The rest is passed over without being kept.
#[derive(Deserialize)]
pub struct Envelope {
    id: Box<RawValue>,
    method: String,
    params: Option<Params>,
}

#[derive(Deserialize)]
struct Params {
    name: Option<String>,
    #[serde(rename = "_meta")]
    meta: Option<Box<RawValue>>,
}

pub fn check(message: &[u8]) -> Result<(), Failure> {
    Size::of(message).within_limits().map(drop).map_err(|excess| bad_input(format!("The request {excess}.")))
}

pub fn too_long() -> Failure {
    bad_input(format!("The request is over {} MiB, which is the limit.", LARGEST_MESSAGE >> 20))
}

/// The message, or else its substitute.
pub fn screened(message: Vec<u8>) -> Vec<u8> {
    match check(&message) {
        Ok(()) => message,
        Err(failure) => substitute(serde_json::from_slice(&message).ok(), &failure),
    }
}

/// The same request with `failure` for its arguments, so that it is answered as any other refused call is. What is no
/// request leaves an empty line.
pub fn substitute(envelope: Option<Envelope>, failure: &Failure) -> Vec<u8> {
    let small =
        |raw: &RawValue| check(raw.get().as_bytes()).ok().and_then(|()| serde_json::from_str::<Value>(raw.get()).ok());
    let request = envelope.and_then(|Envelope { id, method, params }| {
        let (name, meta) = params.map_or((None, None), |params| (params.name, params.meta));
        let meta = meta.and_then(|meta| small(&meta)).unwrap_or(json!({}));
        let params = json!({ "name": name, "_meta": meta, "arguments": { REFUSED: failure.message } });
        Some(json!({ "jsonrpc": "2.0", "id": small(&id)?, "method": method, "params": params }).to_string())
    });
    (request.unwrap_or_default() + "\n").into_bytes()
}

/// Why a substitute's call was refused.
pub fn refusal(arguments: &Map<String, Value>) -> Option<Failure> {
    arguments.get(REFUSED)?.as_str().map(bad_input)
}
