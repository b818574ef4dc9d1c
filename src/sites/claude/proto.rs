//! The merged transport's framing, and the few protobuf fields that we read. The rest are skipped.

use crate::sites::inflated;
use prost::Message;
use std::collections::BTreeMap;

const HEADER: usize = 5;
const TRAILER_FLAG: u8 = 2;

/// Connect frames: a flag byte, a big-endian length and the payload.
#[derive(Default)]
pub struct Frames(Vec<u8>);

pub struct Frame {
    flags: u8,
    payload: Vec<u8>,
}

impl Frames {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Frame> {
        self.0.extend_from_slice(bytes);
        let (mut frames, mut rest) = (Vec::new(), self.0.as_slice());
        while let Some((&[flags, a, b, c, d], after)) = rest.split_first_chunk::<HEADER>()
            && let Some((payload, after)) = after.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize)
        {
            frames.push(Frame { flags, payload: payload.to_vec() });
            rest = after;
        }
        self.0.drain(..self.0.len() - rest.len());
        frames
    }
}

impl Frame {
    /// `None` if it cannot be read. A trailer ends only the request, so it is an empty event.
    pub fn event(&self) -> Option<Event> {
        if self.flags & TRAILER_FLAG != 0 {
            return Some(Event::default());
        }
        Some(Payload::decode(&*inflated(&self.payload)?).ok()?.event.unwrap_or_default())
    }

    pub fn uncompressed(&self) -> Vec<u8> {
        let plain = inflated(&self.payload).unwrap_or_default();
        [&[self.flags & TRAILER_FLAG][..], &(plain.len() as u32).to_be_bytes(), &plain].concat()
    }
}

/// Declares messages as `tag => name: type as protobuf kind`.
macro_rules! messages {
    ($($message:ident { $($tag:literal => $field:ident: $type:ty as ($($kind:tt)+),)* })*) => {$(
        #[derive(Clone, PartialEq, Message, serde::Serialize)]
        pub struct $message {
            $(#[prost($($kind)+, tag = $tag)] pub $field: $type,)*
        }
    )*};
}
pub(super) use messages;

messages! {
    Opaque {}
    Payload {
        1 => event: Option<Event> as (message, optional),
    }
    Event {
        1 => update: Option<Update> as (message, optional),
        2 => append: Option<Append> as (message, optional),
        3 => error: Option<Error> as (message, optional),
        4 => limit: Option<Limit> as (message, optional),
        5 => ack: Option<Ack> as (message, optional),
    }
    Append {
        1 => block: String as (string),
        2 => text: String as (string),
    }
    Update {
        1 => replaces_all: bool as (bool),
        2 => conversation: Option<Conversation> as (message, optional),
        3 => messages: Vec<ChatMessage> as (message, repeated),
        4 => groups: Vec<Group> as (message, repeated),
        5 => blocks: Vec<Block> as (message, repeated),
        10 => deleted_messages: Vec<String> as (string, repeated),
        11 => deleted_groups: Vec<String> as (string, repeated),
        12 => deleted_blocks: Vec<String> as (string, repeated),
        20 => acks: Vec<Ack> as (message, repeated),
    }
    Conversation {
        3 => status: i32 as (int32),
        6 => model: Option<Model> as (message, optional),
        35 => error_class: i32 as (int32),
        61 => limit_resets_at: Option<Time> as (message, optional),
    }
    Model {
        2 => identifier: String as (string),
    }
    Time {
        1 => seconds: i64 as (int64),
    }
    ChatMessage {
        1 => id: String as (string),
        3 => role: i32 as (int32),
        4 => index: i32 as (int32),
        6 => is_complete: bool as (bool),
        7 => stop_reason: i32 as (int32),
        11 => parent: String as (string),
        16 => stop_details: Option<StopDetails> as (message, optional),
    }
    StopDetails {
        9 => words: String as (string),
    }
    Group {
        1 => id: String as (string),
        2 => message: String as (string),
        3 => index: i32 as (int32),
        4 => style: i32 as (int32),
    }
    Block {
        1 => id: String as (string),
        2 => group: String as (string),
        3 => index: i32 as (int32),
        4 => is_complete: bool as (bool),
        9 => text: String as (string),
        11 => citations: Vec<Citation> as (message, repeated),
        12 => summaries: Vec<Summary> as (message, repeated),
        13 => display: Vec<u8> as (bytes = "vec"),
        19 => is_truncated: bool as (bool),
    }
    Citation {
        2 => title: String as (string),
        3 => url: String as (string),
        5 => end: Option<i32> as (int32, optional),
        6 => sources: Vec<Source> as (message, repeated),
    }
    Source {
        2 => title: String as (string),
        3 => url: String as (string),
    }
    Summary {
        1 => text: String as (string),
    }
    Error {
        2 => message: String as (string),
        3 => words: String as (string),
        4 => retryable: bool as (bool),
        5 => rate_limit: Option<RateLimit> as (message, optional),
        6 => overloaded: Option<Opaque> as (message, optional),
        8 => authentication: Option<Opaque> as (message, optional),
    }
    RateLimit {
        1 => retry_after_seconds: i64 as (int64),
    }
    Ack {
        3 => refusal: Option<Refusal> as (message, optional),
    }
    Refusal {
        1 => error: Option<Error> as (message, optional),
        2 => prompt_id: String as (string),
    }
    Limit {
        2 => resets_at: Option<Time> as (message, optional),
        13 => windows: BTreeMap<String, Window> as (btree_map = "string, message"),
    }
    Window {
        2 => resets_at: Option<Time> as (message, optional),
        3 => utilization: f64 as (double),
    }
}

impl Time {
    pub fn timestamp(&self) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.seconds).ok().filter(|_| self.seconds > 0)
    }
}
