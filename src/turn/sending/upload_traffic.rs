//! What a page's requests say of the files that it has been given.

use crate::browser::Traffic;
use crate::sites::profile::Profile;
use crate::turn::wire::broke;
use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;

/// The site's telemetry is answered, or fails, sooner than this.
const SLOW_WRITE: Duration = Duration::from_millis(500);
/// A read counts as part of an upload if it starts this soon after it, and for no longer than this.
const FOLLOWS_UPLOAD: Duration = Duration::from_secs(1);

pub struct UploadTraffic<'a> {
    pub confirmed: usize,
    pub has_failed: bool,
    /// When a request of an upload last ended.
    pub changed_at: Instant,
    profile: &'a Profile,
    confirmed_at: Option<Instant>,
    /// With the time at which each began.
    open: HashMap<String, (UploadStage, Instant)>,
}

#[derive(Clone, Copy, PartialEq)]
enum UploadStage {
    Early,
    /// Any other write: the file going to its storage, or telemetry. Its failure says nothing.
    Beside,
    Last,
    /// A read such as that of a picture's address, which the page may need before it can send the file.
    After,
}

impl<'a> UploadTraffic<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let changed_at = Instant::now();
        Self { confirmed: 0, has_failed: false, changed_at, profile, confirmed_at: None, open: HashMap::new() }
    }

    pub fn take(&mut self, traffic: &Traffic) {
        match traffic {
            Traffic::Request { id, path, writes } => {
                self.open.extend(self.stage(path, *writes).map(|stage| (id.clone(), (stage, Instant::now()))));
            }
            // A response that the page does not read never closes, so only the last request is followed to its end.
            Traffic::Response { id, status, .. } if *status >= 400 || !self.is_last(id) => self.end(id, *status >= 400),
            Traffic::Closed { id, error } => self.end(id, broke(error.as_deref())),
            _ => {}
        }
    }

    pub fn is_under_way(&self) -> bool {
        self.open.values().any(|(stage, since)| match stage {
            UploadStage::Early | UploadStage::Last => true,
            UploadStage::After => since.elapsed() < FOLLOWS_UPLOAD,
            UploadStage::Beside => false,
        })
    }

    /// Some other write is taking long enough to be a file on its way.
    pub fn may_be_storing(&self) -> bool {
        self.open.values().any(|(stage, since)| *stage == UploadStage::Beside && since.elapsed() > SLOW_WRITE)
    }

    fn stage(&self, path: &str, writes: bool) -> Option<UploadStage> {
        let paths = &self.profile.wire;
        match writes {
            true if paths.uploaded.has(path) => Some(UploadStage::Last),
            true if paths.uploading.has(path) => Some(UploadStage::Early),
            _ if [&paths.chatter, &paths.send, &paths.streams].iter().any(|known| known.has(path)) => None,
            true => Some(UploadStage::Beside),
            false => self.confirmed_at.filter(|at| at.elapsed() < FOLLOWS_UPLOAD).map(|_| UploadStage::After),
        }
    }

    fn is_last(&self, id: &str) -> bool {
        self.open.get(id).is_some_and(|(stage, _)| *stage == UploadStage::Last)
    }

    fn end(&mut self, id: &str, failed: bool) {
        let Some((stage, _)) = self.open.remove(id).filter(|(stage, _)| *stage != UploadStage::Beside) else { return };
        self.changed_at = Instant::now();
        self.has_failed |= failed && stage != UploadStage::After;
        if stage == UploadStage::Last {
            (self.confirmed, self.confirmed_at) = (self.confirmed + 1, Some(self.changed_at));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sites::SiteId;

    fn chatgpt() -> Profile {
        Profile::load(SiteId::Chatgpt, "/none".as_ref()).unwrap()
    }

    fn request(path: &str, writes: bool) -> Traffic {
        Traffic::Request { id: path.into(), path: path.into(), writes }
    }

    #[test]
    fn only_an_uploads_own_requests_can_fail_it() {
        let profile = chatgpt();
        let fails = |path: &str| {
            let mut uploads = UploadTraffic::new(&profile);
            uploads.take(&request(path, true));
            uploads.take(&Traffic::Closed { id: path.into(), error: Some("net::ERR_BLOCKED_BY_CLIENT".into()) });
            uploads.has_failed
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
    fn a_read_is_waited_for_only_if_it_follows_an_upload() {
        let (profile, last) = (chatgpt(), "/backend-api/files/1/uploaded");
        let mut uploads = UploadTraffic::new(&profile);
        let traffic = [
            request("/backend-api/models", false),
            request(last, true),
            Traffic::Closed { id: last.into(), error: None },
            request("/backend-api/files/download/1", false),
        ];
        let is_under_way = traffic.map(|traffic| {
            uploads.take(&traffic);
            uploads.is_under_way()
        });
        assert_eq!((is_under_way, uploads.confirmed), ([false, true, false, true], 1));
    }
}
