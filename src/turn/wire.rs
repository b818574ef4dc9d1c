//! Sorts a tab's traffic by the site's profile, and feeds the decoder what concerns our turn.

use super::site::Site;
use crate::base::failure::{Code, Failure};
use crate::browser::Traffic;
use crate::sites::profile::Meaning;
use crate::sites::{Decoder, Outgoing, Reading, TurnIds, seconds_from_now};
use serde_json::Value;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;

/// A request that we do not know counts as part of the turn if it starts this soon after the press.
const STARTED_BY_PRESS: Duration = Duration::from_secs(10);
const MOST_RECORDED_BYTES: usize = 16 << 20;

pub struct Wire {
    pub decoder: Box<dyn Decoder>,
    pub active_at: Instant,
    /// The bodies of the turn's responses and socket frames, for the debug bundle.
    pub recording: Vec<(String, Vec<u8>)>,
    site: Site,
    following: Following,
    /// The chat's last turn is ours even if its ids are unknown.
    is_last: bool,
    mishap: Option<Mishap>,
    transfers: HashMap<String, Transfer>,
    last_document: Value,
}

/// The turn whose traffic is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Following {
    /// None yet, on a page that has had none of ours.
    Nothing,
    /// None, since the last one ended.
    NothingMore,
    /// One that was sent from another page.
    Earlier,
    New {
        pressed_at: Instant,
        trace: Trace,
    },
}

/// What has been seen of a send since the last press, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trace {
    None,
    /// The page made a request that could have carried the prompt.
    Possible,
    /// The send was intercepted, and let go.
    Recognised,
    /// Its body could be read too, and had the prompt.
    Read,
}

enum Mishap {
    /// The network cut the send, or a stream of the turn that we cannot read.
    Cut,
    /// The site refused the send.
    Refused(Failure),
}

#[derive(Clone, Copy, PartialEq)]
enum TransferRole {
    Send,
    Stream,
    Document,
    /// Not known, and started by the press.
    Unknown {
        writes: bool,
    },
    Other,
}

/// A request, and what has come of its response.
struct Transfer {
    role: TransferRole,
    path: String,
    status: u16,
    challenged: bool,
    retry_after: Option<i64>,
    /// What has not gone to the decoder.
    body: Vec<u8>,
}

/// The browser reports an abort for many responses that were read to their end.
pub fn broke(error: Option<&str>) -> bool {
    error.is_some_and(|error| error != "net::ERR_ABORTED")
}

impl Wire {
    pub fn new(site: &Site) -> Self {
        Self {
            decoder: site.id.decoder(),
            site: site.clone(),
            active_at: Instant::now(),
            recording: Vec::new(),
            following: Following::Nothing,
            is_last: false,
            mishap: None,
            transfers: HashMap::new(),
            last_document: Value::Null,
        }
    }

    /// Gets ready for the next turn of the same page. A stream that serves the whole chat is decoded again from its start.
    pub fn forget_turn(&mut self) {
        let mut next = Self { following: Following::NothingMore, ..Self::new(&self.site) };
        let goes_on = |_: &String, transfer: &mut Transfer| self.site.profile.wire.chat_streams.has(&transfer.path);
        next.transfers = self.transfers.extract_if(goes_on).collect();
        for (id, bytes) in std::mem::take(&mut self.recording) {
            next.data(&id, bytes);
        }
        *self = next;
    }

    pub fn follow_earlier(&mut self, ids: &TurnIds, is_last: bool) {
        (self.following, self.is_last) = (Following::Earlier, is_last);
        self.learn(ids);
    }

    /// For the turn that is about to be sent, in this chat or in a fresh one.
    pub fn follow_new(&mut self, chat: Option<String>) {
        // A temporary chat goes on without an id, and its last turn is then not ours until the send.
        self.is_last |= chat.is_none() && self.following == Following::Nothing;
        self.learn(&TurnIds { chat, ..TurnIds::default() });
    }

    pub fn learn(&mut self, ids: &TurnIds) {
        self.decoder.expect(ids, self.is_last);
    }

    pub fn note_press(&mut self) {
        self.active_at = Instant::now();
        self.following = Following::New { pressed_at: self.active_at, trace: Trace::None };
    }

    /// For an intercepted send that is let go.
    pub fn note_send(&mut self, send: &Outgoing) {
        self.note_trace(if send.text.is_some() { Trace::Read } else { Trace::Recognised });
        self.learn(&send.ids);
    }

    /// For a request on the send's path that is not our send.
    pub fn note_other_action(&mut self, request: &str) {
        if let Some(transfer) = self.transfers.get_mut(request).filter(|transfer| transfer.role == TransferRole::Send) {
            transfer.role = TransferRole::Other;
        }
    }

    pub fn is_recovering(&self) -> bool {
        self.following == Following::Earlier
    }

    pub fn pressed_at(&self) -> Option<Instant> {
        if let Following::New { pressed_at, .. } = self.following { Some(pressed_at) } else { None }
    }

    pub fn trace(&self) -> Trace {
        if let Following::New { trace, .. } = self.following { trace } else { Trace::None }
    }

    pub fn has_recognised_send(&self) -> bool {
        self.trace() >= Trace::Recognised
    }

    pub fn was_refused(&self) -> bool {
        matches!(self.mishap, Some(Mishap::Refused(_)))
    }

    pub fn has_open_unknown_request(&self) -> bool {
        self.transfers.values().any(|transfer| matches!(transfer.role, TransferRole::Unknown { writes: true }))
    }

    pub fn reading(&self) -> Reading {
        match (&self.mishap, self.decoder.reading()) {
            (Some(Mishap::Refused(rejection)), _) => Reading::Failed(rejection.clone()),
            (_, Reading::Failed(failure)) => Reading::Failed(self.refine(failure)),
            (Some(Mishap::Cut), Reading::Silent) => Reading::Cut,
            (_, reading) => reading,
        }
    }

    /// A send that was intercepted and ends up here is one that nobody expects, and is dropped.
    pub fn take(&mut self, traffic: Traffic) {
        match traffic {
            Traffic::Request { id, path, writes } => {
                let role = self.role(&path, writes);
                if role == (TransferRole::Unknown { writes: true }) {
                    self.note_trace(Trace::Possible);
                }
                self.transfers.insert(
                    id,
                    Transfer { role, path, status: 0, challenged: false, retry_after: None, body: Vec::new() },
                );
            }
            Traffic::Response { id, status, challenged, retry_after } => {
                if let Some(transfer) = self.transfers.get_mut(&id) {
                    (transfer.status, transfer.challenged, transfer.retry_after) = (status, challenged, retry_after);
                    if transfer.role == TransferRole::Send {
                        self.note_trace(Trace::Possible);
                    }
                }
                self.data(&id, Vec::new());
            }
            Traffic::Data { id, bytes } => self.data(&id, bytes),
            Traffic::Closed { id, error } => self.close(&id, error),
            Traffic::FrameReceived(frame) if self.is_following() => {
                // The socket serves the whole account, and other chats are not ours to keep.
                if let Some(ours) = self.decoder.socket_frame(&frame) {
                    self.active_at = Instant::now();
                    self.record("socket", format!("{ours}\n").as_bytes());
                }
            }
            Traffic::FrameSent => self.note_trace(Trace::Possible),
            Traffic::FrameReceived(_) => {}
            Traffic::Intercepted(late) => drop(tokio::spawn(late.block())),
        }
    }

    pub fn document(&mut self, document: Value) {
        if self.decoder.document(&document) || document != self.last_document {
            self.active_at = Instant::now();
        }
        self.last_document = document;
    }

    pub fn last_document(&self) -> &Value {
        &self.last_document
    }

    fn is_following(&self) -> bool {
        matches!(self.following, Following::Earlier | Following::New { .. })
    }

    fn note_trace(&mut self, seen: Trace) {
        if let Following::New { trace, .. } = &mut self.following {
            *trace = seen.max(*trace);
        }
    }

    fn role(&self, path: &str, writes: bool) -> TransferRole {
        let wire = &self.site.profile.wire;
        let follows_press = self.pressed_at().is_some_and(|pressed| pressed.elapsed() < STARTED_BY_PRESS);
        match () {
            _ if wire.streams.has(path) => TransferRole::Stream,
            _ if wire.documents.has(path) && !writes => TransferRole::Document,
            // Also when it cannot be intercepted, as when a service worker makes it.
            _ if wire.send.has(path) && writes && self.pressed_at().is_some() => TransferRole::Send,
            _ if wire.chatter.has(path) || !follows_press => TransferRole::Other,
            _ => TransferRole::Unknown { writes },
        }
    }

    fn data(&mut self, id: &str, bytes: Vec<u8>) {
        let Some(transfer) = self.transfers.get_mut(id) else { return };
        if matches!(transfer.role, TransferRole::Send | TransferRole::Unknown { writes: true }) {
            self.active_at = Instant::now();
        }
        transfer.body.extend(bytes);
        // A page that does not read an error's body leaves its request open.
        let is_whole = || transfer.challenged || serde_json::from_slice::<Value>(&transfer.body).is_ok();
        if transfer.role == TransferRole::Send && transfer.status >= 400 && is_whole() {
            return self.close(id, None);
        }
        if matches!(transfer.role, TransferRole::Send | TransferRole::Stream) && (200..300).contains(&transfer.status) {
            let bytes = std::mem::take(&mut transfer.body);
            self.decoder.chunk(id, &bytes);
            self.record(id, &bytes);
        }
    }

    fn close(&mut self, id: &str, error: Option<String>) {
        let Some(transfer) = self.transfers.remove(id) else { return };

        let is_our_chat = || self.decoder.ids().chat.is_some_and(|chat| transfer.path.contains(&chat));
        match (transfer.role, transfer.status) {
            (TransferRole::Send, 400..) => {
                self.record(id, &transfer.body);
                self.mishap = Some(Mishap::Refused(self.explain(&transfer)));
            }
            (TransferRole::Send | TransferRole::Stream, _) => self.decoder.close(id),
            (TransferRole::Document, 200) if self.is_following() && is_our_chat() => {
                self.document(serde_json::from_slice(&transfer.body).unwrap_or_default());
            }
            _ => {}
        }
        // A send that got no response may still have arrived, whatever the page makes of it.
        let was_cut = match (transfer.role, transfer.status) {
            (TransferRole::Send, 0) => true,
            (TransferRole::Send | TransferRole::Unknown { writes: true }, 200) => broke(error.as_deref()),
            _ => false,
        };
        if was_cut {
            self.mishap.get_or_insert(Mishap::Cut);
        }
    }

    fn explain(&self, refused: &Transfer) -> Failure {
        if refused.challenged {
            return self.site.human_check();
        }
        let mut failure = self
            .refine(self.decoder.rejection(refused.status, &serde_json::from_slice(&refused.body).unwrap_or_default()));
        if failure.code == Code::RateLimited {
            failure.retry_at = failure.retry_at.or_else(|| seconds_from_now(refused.retry_after?));
        }
        // A gateway that lost patience says nothing of what the site did with the prompt.
        if matches!(refused.status, 502 | 504 | 520..=524) {
            failure.code = Code::Unconfirmed;
        }
        failure
    }

    /// The site's own words can say more than its status does.
    fn refine(&self, failure: Failure) -> Failure {
        match (failure.code, self.site.profile.meaning(&failure.message)) {
            (Code::SignedOut, _) => self.site.signed_out(),
            (Code::SiteError, Meaning::Failure(meant))
            | (_, Meaning::Failure(meant @ Failure { code: Code::AccountWarning, .. })) => {
                Failure { message: failure.message, ..meant }
            }
            _ => failure,
        }
    }

    fn record(&mut self, name: &str, bytes: &[u8]) {
        if bytes.is_empty() || self.recording.iter().map(|(_, kept)| kept.len()).sum::<usize>() > MOST_RECORDED_BYTES {
            return;
        }
        match self.recording.iter_mut().find(|(known, _)| known == name) {
            Some((_, kept)) => kept.extend_from_slice(bytes),
            None => self.recording.push((name.to_owned(), bytes.to_vec())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sites::SiteId;
    use crate::sites::profile::Profile;

    fn chatgpt() -> Wire {
        let profile = Profile::load(SiteId::Chatgpt, "/none".as_ref()).unwrap().into();
        let base = "http://127.0.0.1".parse().unwrap();
        Wire::new(&Site {
            id: SiteId::Chatgpt,
            base,
            profile,
            remembered: Default::default(),
            projects: Default::default(),
        })
    }

    fn after_send(status: Option<u16>, error: &str) -> Wire {
        let mut wire = chatgpt();
        let id = || "1".to_owned();
        wire.note_press();
        wire.take(Traffic::Request { id: id(), path: "/backend-api/f/conversation".into(), writes: true });
        status
            .into_iter()
            .for_each(|status| wire.take(Traffic::Response { id: id(), status, challenged: false, retry_after: None }));
        wire.take(Traffic::Closed { id: id(), error: Some(error.into()) });
        wire
    }

    #[test]
    fn only_the_sites_own_word_makes_a_failed_send_a_definite_error() {
        let code = |status| match after_send(Some(status), "net::ERR_ABORTED").reading() {
            Reading::Failed(failure) => failure.code,
            other => panic!("{other:?}"),
        };
        assert_eq!([500, 504].map(code), [Code::SiteError, Code::Unconfirmed]);
        assert_eq!(after_send(None, "net::ERR_CONNECTION_RESET").reading(), Reading::Cut);
        assert_eq!(after_send(Some(200), "net::ERR_HTTP2_PROTOCOL_ERROR").reading(), Reading::Cut);
    }

    #[test]
    fn a_send_that_was_never_intercepted_still_forbids_another_press() {
        assert_eq!(after_send(Some(200), "net::ERR_ABORTED").trace(), Trace::Possible);
    }
}
