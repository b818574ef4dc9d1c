//! Sorts a tab's traffic by the site's profile, and feeds the decoder what concerns our turn.

use super::Site;
use super::open::{human_check, signed_out};
use crate::base::failure::{Code, Failure};
use crate::browser::Traffic;
use crate::sites::profile::Meaning;
use crate::sites::{Decoder, Reading, TurnIds, seconds_from_now};
use serde_json::Value;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;

/// A request that we do not know counts as part of the turn if it starts this soon after the press.
const STARTED_BY_PRESS: Duration = Duration::from_secs(10);
/// The site's telemetry is answered, or fails, sooner than this.
const SLOW_WRITE: Duration = Duration::from_millis(500);
/// A read counts as part of an upload if it starts this soon after it, and for no longer than this.
const FOLLOWS_UPLOAD: Duration = Duration::from_secs(1);
const MOST_RECORDED_BYTES: usize = 16 << 20;

pub struct Wire {
    pub decoder: Box<dyn Decoder>,
    pub is_recovering: bool,
    pub pressed_at: Option<Instant>,
    /// Since the last press, the page made a request that could have carried the prompt.
    pub may_have_sent: bool,
    pub recognised_send: bool,
    /// The send that went out held the prompt, as far as its body could be read.
    pub read_send: bool,
    pub active_at: Instant,
    /// The site's refusal of the send.
    pub rejection: Option<Failure>,
    /// The bodies of the turn's responses and socket frames, for the debug bundle.
    pub recording: Vec<(String, Vec<u8>)>,
    site: Site,
    is_expecting: bool,
    has_earlier_turns: bool,
    /// The network cut the send, or a stream of the turn that we cannot read.
    was_cut: bool,
    exchanges: HashMap<String, Exchange>,
    uploads: Option<Uploads>,
    last_document: Value,
}

/// The requests of the uploads since files were put in the page's input.
#[derive(Clone, Copy)]
pub struct Uploads {
    pub open: usize,
    /// Some other write is taking long enough to be a file on its way.
    pub may_be_storing: bool,
    pub confirmed: usize,
    pub failed: bool,
    pub changed_at: Instant,
    confirmed_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Upload,
    /// Any other write during an upload: the file going to its storage, or telemetry. Its failure says nothing.
    BesideUpload {
        since: Instant,
    },
    /// A read just after an upload, such as that of a picture's address. The page may need it before it can send the file.
    AfterUpload {
        since: Instant,
    },
    Send,
    Stream,
    Document,
    /// Not known, and started by the press.
    Unknown {
        writes: bool,
    },
    Other,
}

struct Exchange {
    role: Role,
    path: String,
    status: u16,
    challenged: bool,
    retry_after: Option<i64>,
    /// What has not gone to the decoder.
    body: Vec<u8>,
}

impl Wire {
    pub fn new(site: &Site) -> Self {
        Self {
            decoder: site.id.decoder(),
            site: site.clone(),
            active_at: Instant::now(),
            is_recovering: false,
            pressed_at: None,
            may_have_sent: false,
            recognised_send: false,
            read_send: false,
            rejection: None,
            recording: Vec::new(),
            is_expecting: false,
            has_earlier_turns: false,
            was_cut: false,
            exchanges: HashMap::new(),
            uploads: None,
            last_document: Value::Null,
        }
    }

    /// Gets ready for the next turn of the same page. A stream that serves the whole chat is decoded again from its start.
    pub fn forget_turn(&mut self) {
        let mut next = Self { has_earlier_turns: true, ..Self::new(&self.site) };
        let goes_on = |_: &String, exchange: &mut Exchange| self.site.profile.wire.chat_streams.has(&exchange.path);
        next.exchanges = self.exchanges.extract_if(goes_on).collect();
        for (id, bytes) in std::mem::take(&mut self.recording) {
            next.data(&id, bytes);
        }
        *self = next;
    }

    /// With `is_last`, the chat's last turn is ours even if its ids are unknown.
    pub fn expect(&mut self, ids: &TurnIds, is_last: bool) {
        self.decoder.expect(ids, is_last && !self.has_earlier_turns);
        self.is_expecting = true;
    }

    pub fn begin_uploads(&mut self) {
        self.uploads = Some(Uploads {
            open: 0,
            may_be_storing: false,
            confirmed: 0,
            failed: false,
            changed_at: Instant::now(),
            confirmed_at: None,
        });
    }

    pub fn uploads(&self) -> Option<Uploads> {
        // A response that the page does not read never closes, so only the last step is followed to its end.
        let is_open =
            |exchange: &&Exchange| exchange.status == 0 || self.site.profile.wire.uploaded.has(&exchange.path);
        let uploading = || self.exchanges.values().filter(|exchange| exchange.role == Role::Upload);
        let is_refused = uploading().any(|exchange| exchange.status >= 400);
        let is_slow = |exchange: &Exchange| matches!(exchange.role, Role::BesideUpload { since } if exchange.status == 0 && since.elapsed() > SLOW_WRITE);
        let follows = |exchange: &&Exchange| matches!(exchange.role, Role::AfterUpload { since } if since.elapsed() < FOLLOWS_UPLOAD);
        self.uploads.map(|uploads| Uploads {
            may_be_storing: self.exchanges.values().any(is_slow),
            open: uploading().filter(is_open).count() + self.exchanges.values().filter(follows).count(),
            failed: uploads.failed || is_refused,
            ..uploads
        })
    }

    pub fn end_uploads(&mut self) {
        self.uploads = None;
    }

    pub fn note_press(&mut self) {
        (self.pressed_at, self.active_at, self.may_have_sent) = (Some(Instant::now()), Instant::now(), false);
    }

    /// For a request on the send's path that is not our send.
    pub fn note_other_action(&mut self, request: &str) {
        if let Some(exchange) = self.exchanges.get_mut(request).filter(|exchange| exchange.role == Role::Send) {
            exchange.role = Role::Other;
        }
    }

    pub fn has_open_unknown_request(&self) -> bool {
        self.exchanges.values().any(|exchange| matches!(exchange.role, Role::Unknown { writes: true }))
    }

    pub fn reading(&self) -> Reading {
        match (&self.rejection, self.decoder.reading()) {
            (Some(rejection), _) => Reading::Failed(rejection.clone()),
            (_, Reading::Failed(failure)) => Reading::Failed(self.refine(failure)),
            (_, Reading::Silent) if self.was_cut => Reading::Cut,
            (_, reading) => reading,
        }
    }

    pub fn take(&mut self, traffic: Traffic) {
        match traffic {
            Traffic::Request { id, path, writes } => {
                let role = self.role(&path, writes);
                self.may_have_sent |= role == Role::Unknown { writes: true };
                self.exchanges.insert(
                    id,
                    Exchange { role, path, status: 0, challenged: false, retry_after: None, body: Vec::new() },
                );
            }
            Traffic::Response { id, status, challenged, retry_after } => {
                if let Some(exchange) = self.exchanges.get_mut(&id) {
                    (exchange.status, exchange.challenged, exchange.retry_after) = (status, challenged, retry_after);
                    self.may_have_sent |= exchange.role == Role::Send;
                }
                self.data(&id, Vec::new());
            }
            Traffic::Data { id, bytes } => self.data(&id, bytes),
            Traffic::Closed { id, error } => self.close(&id, error),
            Traffic::FrameReceived(frame) if self.is_expecting => {
                // The socket serves the whole account, and other chats are not ours to keep.
                if let Some(ours) = self.decoder.socket_frame(&frame) {
                    self.active_at = Instant::now();
                    self.record("socket", format!("{ours}\n").as_bytes());
                }
            }
            Traffic::FrameSent => self.may_have_sent = true,
            Traffic::FrameReceived(_) | Traffic::Held(_) => {}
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

    fn role(&self, path: &str, writes: bool) -> Role {
        let wire = &self.site.profile.wire;
        let follows_press = self.pressed_at.is_some_and(|pressed| pressed.elapsed() < STARTED_BY_PRESS);
        let writes_in_upload = writes && self.uploads.is_some();
        let follows_upload =
            self.uploads.and_then(|uploads| uploads.confirmed_at).is_some_and(|at| at.elapsed() < FOLLOWS_UPLOAD);
        match () {
            _ if wire.streams.has(path) => Role::Stream,
            _ if wire.documents.has(path) && !writes => Role::Document,
            _ if writes_in_upload && (wire.uploading.has(path) || wire.uploaded.has(path)) => Role::Upload,
            _ if writes_in_upload && !wire.chatter.has(path) && !wire.send.has(path) => {
                Role::BesideUpload { since: Instant::now() }
            }
            _ if follows_upload && !writes && !wire.chatter.has(path) => Role::AfterUpload { since: Instant::now() },
            // Also when it cannot be held, as when a service worker makes it.
            _ if wire.send.has(path) && writes && self.pressed_at.is_some() => Role::Send,
            _ if wire.chatter.has(path) || !follows_press => Role::Other,
            _ => Role::Unknown { writes },
        }
    }

    fn data(&mut self, id: &str, bytes: Vec<u8>) {
        let Some(exchange) = self.exchanges.get_mut(id) else { return };
        if matches!(exchange.role, Role::Send | Role::Unknown { writes: true }) {
            self.active_at = Instant::now();
        }
        exchange.body.extend(bytes);
        // A page that does not read an error's body leaves its request open.
        let is_whole = || exchange.challenged || serde_json::from_slice::<Value>(&exchange.body).is_ok();
        if exchange.role == Role::Send && exchange.status >= 400 && is_whole() {
            return self.close(id, None);
        }
        if matches!(exchange.role, Role::Send | Role::Stream) && (200..300).contains(&exchange.status) {
            let bytes = std::mem::take(&mut exchange.body);
            self.decoder.chunk(id, &bytes);
            self.record(id, &bytes);
        }
    }

    fn close(&mut self, id: &str, error: Option<String>) {
        let Some(exchange) = self.exchanges.remove(id) else { return };
        // The browser reports this for many responses that were read to their end.
        let broke = error.is_some_and(|error| error != "net::ERR_ABORTED");
        let is_our_chat = || self.decoder.ids().chat.is_some_and(|chat| exchange.path.contains(&chat));
        match (exchange.role, exchange.status) {
            (Role::Send, 400..) => {
                self.record(id, &exchange.body);
                self.rejection = Some(self.explain(&exchange));
            }
            (Role::Send | Role::Stream, _) => self.decoder.close(id),
            (Role::Upload, status) => {
                if let Some(uploads) = &mut self.uploads {
                    if self.site.profile.wire.uploaded.has(&exchange.path) {
                        (uploads.confirmed, uploads.confirmed_at) = (uploads.confirmed + 1, Some(Instant::now()));
                    }
                    (uploads.failed, uploads.changed_at) = (uploads.failed || broke || status >= 400, Instant::now());
                }
            }
            (Role::AfterUpload { .. }, _) => {
                self.uploads.iter_mut().for_each(|uploads| uploads.changed_at = Instant::now())
            }
            (Role::Document, 200) if self.is_expecting && is_our_chat() => {
                self.document(serde_json::from_slice(&exchange.body).unwrap_or_default());
            }
            _ => {}
        }
        // A send that got no response may still have arrived, whatever the page makes of it.
        self.was_cut |= match (exchange.role, exchange.status) {
            (Role::Send, 0) => true,
            (Role::Send | Role::Unknown { writes: true }, 200) => broke,
            _ => false,
        };
    }

    fn explain(&self, refused: &Exchange) -> Failure {
        if refused.challenged {
            return human_check(&self.site);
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
            (Code::SignedOut, _) => signed_out(&self.site),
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
    fn only_an_uploads_own_requests_can_fail_it() {
        let fails = |path: &str| {
            let mut wire = chatgpt();
            wire.begin_uploads();
            wire.take(Traffic::Request { id: "1".into(), path: path.into(), writes: true });
            wire.take(Traffic::Closed { id: "1".into(), error: Some("net::ERR_BLOCKED_BY_CLIENT".into()) });
            wire.uploads().unwrap().failed
        };
        let paths = [
            "/backend-api/files",
            "/backend-api/files/process_upload_stream",
            "/v1/rgstr",
            "/backend-api/files/library",
        ];
        assert_eq!(paths.map(fails), [true, true, false, false]);
    }

    #[test]
    fn a_send_that_was_never_held_still_forbids_another_press() {
        assert!(after_send(Some(200), "net::ERR_ABORTED").may_have_sent);
    }
}
