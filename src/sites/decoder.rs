//! What every site's decoder takes and gives.

use super::parts::Part;
use super::profile::{quoted, reset_time};
use super::{Glimpse, Request};
use crate::base::failure::{Code, Failure, Scope};
use crate::text::cited::Cited;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::io::Read;

/// Follows one turn through a site's own traffic. It does no I/O.
pub trait Decoder: Send + Sync {
    /// Reads a request that the page is about to make on one of the profile's `send` paths.
    fn request(&self, path: &str, body: &[u8]) -> Request;

    /// Names the turn to follow. With `is_last`, the chat's last turn is ours even if its ids are unknown.
    fn expect(&mut self, ids: &TurnIds, is_last: bool);

    /// Takes the next bytes of the response called `stream`.
    fn chunk(&mut self, stream: &str, bytes: &[u8]);

    fn close(&mut self, stream: &str);

    /// Takes a frame of a socket that serves the whole account. Gives only what of it is our turn's, as one line.
    fn socket_frame(&mut self, _frame: &str) -> Option<String> {
        None
    }

    /// Takes a stored conversation, or a report on its state. True if it says that the site is still at work.
    fn document(&mut self, _document: &Value) -> bool {
        false
    }

    /// Explains an HTTP error in answer to the send.
    fn rejection(&self, status: u16, body: &Value) -> Failure;

    fn reading(&self) -> Reading;

    /// The text so far, for the debug bundle. Never an answer.
    fn fragment(&self) -> String;

    /// What the model is doing now, if the wire has said.
    fn glimpse(&self) -> Option<Glimpse> {
        None
    }

    fn ids(&self) -> TurnIds;

    /// The ids of the messages that have answered the prompt.
    fn reply_ids(&self) -> Vec<String> {
        Vec::from_iter(self.ids().answer)
    }

    /// What the site has said about the account's remaining allowance.
    fn allowances(&self) -> Vec<Allowance> {
        Vec::new()
    }

    /// A recorded stream with any compression undone, so that secrets in it can be found.
    fn uncompressed(&self, stream: &[u8]) -> Vec<u8> {
        stream.to_vec()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnIds {
    pub chat: Option<String>,
    pub prompt: Option<String>,
    pub answer: Option<String>,
}

/// What the wire says of the turn so far.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    /// Nothing was understood, so the page must tell.
    Silent,
    Running,
    /// It stopped short of its end mark. Text on the page cannot make up for that.
    Cut,
    /// It reached its end, but its answer was not understood.
    Ended,
    /// It reached its end, and images are being drawn in the background.
    Drawing,
    /// The site is at work on a report, and has come this far.
    Researching(String),
    /// Final images are there, and nothing says whether more will follow.
    Likely(Answer),
    Finished(Answer),
    Failed(Failure),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    #[default]
    Stream,
    Stored,
    Page,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub markdown: Cited,
    /// The text with no escapes, titles or markers added, when that differs from `markdown`.
    pub raw: Option<String>,
    pub witness: Witness,
    pub model: Option<String>,
    pub searched: Option<bool>,
    pub reasoning: Vec<String>,
    pub images: Vec<Asset>,
    pub files: Vec<Asset>,
    /// A tool that the model wanted was over its limit.
    pub tool_was_capped: bool,
    /// It is what a run of research gave.
    pub is_report: bool,
    pub warnings: Vec<String>,
    /// Kept only while some are unknown, so that another witness can fill their places.
    pub parts: Vec<Part>,
}

/// Something that the answer made, and the site's API path for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Asset {
    pub name: String,
    pub path: String,
    pub size: Option<u64>,
    /// If the path gives JSON with a signed address for the bytes, and not the bytes, the key of that address.
    pub address_key: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Allowance {
    pub name: String,
    pub remaining: Option<u64>,
    pub used_percent: Option<f64>,
    #[schemars(with = "Option<String>")]
    pub resets_at: Option<Timestamp>,
}

impl TurnIds {
    /// Takes the ids that `other` knows and this does not.
    pub fn learn(&mut self, other: &Self) {
        for (mine, theirs) in
            [(&mut self.chat, &other.chat), (&mut self.prompt, &other.prompt), (&mut self.answer, &other.answer)]
        {
            if mine.is_none() {
                mine.clone_from(theirs);
            }
        }
    }
}

impl Answer {
    pub fn raw_text(&self) -> &str {
        self.raw.as_deref().unwrap_or(&self.markdown.text)
    }
}

impl Reading {
    pub(super) fn is_definite(&self) -> bool {
        matches!(self, Self::Finished(_) | Self::Failed(_))
    }
}

const LARGEST_INFLATED_BODY: u64 = 256 << 20;

/// The sites gzip some bodies and not others.
pub(super) fn inflated(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Some(bytes.into());
    }
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).take(LARGEST_INFLATED_BODY).read_to_end(&mut plain).ok()?;
    Some(plain.into())
}

pub(super) fn json_body(bytes: &[u8]) -> Value {
    inflated(bytes).and_then(|plain| serde_json::from_slice(&plain).ok()).unwrap_or_default()
}

/// A string that is there and not empty.
pub(super) fn filled(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The string, or none.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The first of these fields that has a string in it.
pub(super) fn first_text<'a>(record: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter().map(|key| text(&record[key])).find(|found| !found.trim().is_empty()).unwrap_or_default()
}

pub(super) fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or([].iter(), |list| list.iter())
}

/// A time given as seconds since 1970 or in ISO form.
pub(super) fn time(value: &Value) -> Option<Timestamp> {
    let from_seconds = || Timestamp::from_second(value.as_f64().filter(|seconds| *seconds > 0.0)? as i64).ok();
    from_seconds().or_else(|| value.as_str()?.parse().ok())
}

pub fn seconds_from_now(seconds: i64) -> Option<Timestamp> {
    Timestamp::now().checked_add(jiff::SignedDuration::from_secs(seconds)).ok()
}

/// The branch that ends at `leaf`, oldest first. `node` gives an id's message and its parent's id.
pub(super) fn branch<'a>(leaf: &'a Value, node: impl Fn(&str) -> Option<(&'a Value, &'a Value)>) -> Vec<&'a Value> {
    let (mut messages, mut seen, mut next) = (Vec::new(), std::collections::HashSet::new(), leaf);
    while let Some((message, parent)) = next.as_str().filter(|id| seen.insert(*id)).and_then(&node) {
        messages.push(message);
        next = parent;
    }
    messages.reverse();
    messages
}

/// `text` made safe as one part of a URL.
pub fn encoded(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

pub(super) fn research_failed(status: &str) -> Failure {
    Code::Incomplete.because(format!("The research ended with no report ({status})."))
}

pub fn image_cap(words: &str) -> Failure {
    Failure { scope: Scope::Images, retry_at: reset_time(words), ..quoted(Code::RateLimited, words) }
}
