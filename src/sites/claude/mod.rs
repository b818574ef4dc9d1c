//! Claude's wire. One account can meet both of its transports, so each stream is told by its first byte.

mod account;
mod assembly;
mod blocks;
mod cards;
mod classic;
mod displays;
mod errors;
mod export;
mod proto;
mod request;
#[cfg(test)]
mod tests;
mod timeline;
mod tools;

use super::definition::SiteDefinition;
use super::*;
use crate::base::failure::Failure;
use serde_json::Value;
use std::collections::HashMap;

pub(super) static DEFINITION: SiteDefinition = SiteDefinition {
    name: "claude",
    title: "Claude",
    address: "https://claude.ai",
    highest_effort_names: &[],
    profile: &[include_str!("profile.json5"), include_str!("answer.json5")],
    decoder: || Box::<Claude>::default(),
    account: &account::ClaudeAccount,
    saved_forms: &export::ClaudeExports,
};

#[derive(Default)]
pub struct Claude {
    /// `None` until a turn is expected. The timeline is open before that.
    turn: Option<(TurnIds, bool)>,
    streams: HashMap<String, Stream>,
    classic: classic::Reply,
    timeline: timeline::Timeline,
    stored: Option<Reading>,
}

enum Stream {
    Events(sse::Events),
    Frames(proto::Frames),
}

impl Decoder for Claude {
    fn request(&self, path: &str, body: &[u8]) -> Request {
        request::read(path, body)
    }

    fn expect(&mut self, ids: &TurnIds, is_last: bool) {
        if self.turn.is_none() {
            self.timeline.forget_errors();
        }
        self.turn.get_or_insert_with(|| (TurnIds::default(), is_last)).0.learn(ids);
    }

    fn chunk(&mut self, stream: &str, bytes: &[u8]) {
        let Some(first) = bytes.first() else { return };
        let new = || if *first < 4 { Stream::Frames(Default::default()) } else { Stream::Events(Default::default()) };
        match self.streams.entry(stream.to_owned()).or_insert_with(new) {
            Stream::Events(events) => events.feed(bytes).iter().for_each(|event| self.classic.take(event)),
            Stream::Frames(frames) => {
                frames.feed(bytes).into_iter().for_each(|frame| self.timeline.take(frame.event()))
            }
        }
    }

    fn close(&mut self, stream: &str) {
        if let Some(Stream::Events(events)) = self.streams.remove(stream) {
            events.finish().iter().for_each(|event| self.classic.take(event));
        }
    }

    fn document(&mut self, document: &Value) -> bool {
        let stored = self.turn.as_ref().and_then(|(_, is_last)| blocks::stored(document, &self.ids(), *is_last));
        self.stored = stored.or(self.stored.take());
        false
    }

    fn rejection(&self, status: u16, body: &Value) -> Failure {
        errors::classify(Some(status), body)
    }

    fn reading(&self) -> Reading {
        let Some((ids, is_last)) = &self.turn else { return Reading::Silent };
        let is_open = |frames| self.streams.values().any(|stream| matches!(stream, Stream::Frames(_)) == frames);
        let live = match self.classic.reading(is_open(false), ids.chat.as_deref()) {
            Reading::Silent => self.timeline.reading(ids, *is_last, is_open(true)),
            classic => classic,
        };
        match &self.stored {
            Some(stored @ Reading::Researching(_)) if !live.is_definite() => stored.clone(),
            Some(stored) if !live.is_definite() && (stored.is_definite() || live == Reading::Silent) => stored.clone(),
            _ => live,
        }
    }

    fn fragment(&self) -> String {
        let merged = self.turn.as_ref().map(|(ids, is_last)| self.timeline.text(ids, *is_last));
        self.classic.text() + &merged.unwrap_or_default()
    }

    fn glimpse(&self) -> Option<Glimpse> {
        let (ids, is_last) = self.turn.as_ref()?;
        self.classic.glimpse().or_else(|| self.timeline.glimpse(ids, *is_last))
    }

    fn ids(&self) -> TurnIds {
        let mut ids = self.turn.clone().unwrap_or_default().0;
        ids.learn(&self.classic.ids);
        ids
    }

    fn allowances(&self) -> Vec<Allowance> {
        [self.classic.allowances.as_slice(), &self.timeline.allowances].concat()
    }

    fn uncompressed(&self, stream: &[u8]) -> Vec<u8> {
        if stream.first().is_none_or(|first| *first >= 4) {
            return stream.to_vec();
        }
        proto::Frames::default().feed(stream).iter().flat_map(proto::Frame::uncompressed).collect()
    }
}
