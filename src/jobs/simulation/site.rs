//! What is outside the owner and outlives it: the sites' chats and moods, and the disk.

use crate::base::lock;
use crate::jobs::output::{Flaw, Permit, Written};
use crate::jobs::scheduler::Surroundings;
use crate::jobs::{Outcome, Output};
use crate::sites::SiteId;
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct SimulatedSite {
    pub is_signed_out: bool,
    pub capped_until: Option<Timestamp>,
    pub warns: bool,
    pub refuses_reads: bool,
}

/// A message that a site has taken. Its place in the list is its id.
#[derive(Debug)]
pub struct Message {
    pub job: String,
    pub site: SiteId,
    pub chat: usize,
    pub words: String,
    pub ends_at: Timestamp,
    pub reply: Reply,
    /// The site answers it with a run of research.
    pub is_run: bool,
    /// The owner has its chat on record.
    pub is_traceable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Answer,
    Unfit,
    Error,
    Cap,
    Refusal,
    /// Cut, and finished nowhere.
    Lost,
}

impl Message {
    pub fn is_correction(&self) -> bool {
        self.words.starts_with("Please correct")
    }
}

#[derive(Clone, Default)]
pub struct Disk(pub Arc<Mutex<BTreeMap<PathBuf, String>>>);

impl Disk {
    pub fn get(&self, path: &Path) -> Option<String> {
        lock(&self.0).get(path).cloned()
    }

    pub fn flaw(&self, outcome: &Outcome) -> Option<Flaw> {
        let done = outcome.result.as_ref().ok().filter(|done| !done.erased && !done.skipped)?;
        let Some(Ok(files)) = &outcome.saved else { return Some(Flaw::Unwritten) };
        match self.get(files.first()?) {
            None => Some(Flaw::Missing),
            Some(text) => (text != done.text).then_some(Flaw::Changed),
        }
    }

    /// An image is a file that holds its answer's text.
    pub fn write(&self, outcome: &Outcome, permit: Permit) -> Written {
        let (mut files, mut moved) = (lock(&self.0), Vec::new());
        let path = match &outcome.output {
            Output::Text { file, .. } => file.clone().unwrap(),
            Output::Images { folder, prefix, overwrite } => {
                let name = |version| folder.join(format!("{prefix}-v{version}"));
                let (first, free) = (name(1), (1..).map(name).find(|path| !files.contains_key(path)).unwrap());
                match files.get(&first).cloned().filter(|_| *overwrite && permit == Permit::Replace) {
                    Some(old) => {
                        files.insert(free.clone(), old);
                        moved.push((first.clone(), free));
                        first
                    }
                    None => free,
                }
            }
        };
        files.insert(path.clone(), outcome.result.as_ref().unwrap().text.clone());
        Written { files: vec![path], moved, lacks_json: false }
    }
}

impl Surroundings for Disk {
    fn has_file(&self, path: &Path) -> bool {
        self.get(path).is_some()
    }

    fn text_of(&self, path: &Path) -> String {
        self.get(path).unwrap_or_default()
    }

    fn chat_link(&self, site: SiteId, chat: &str) -> Option<String> {
        Some(format!("{site}/{chat}"))
    }
}
