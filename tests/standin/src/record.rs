//! What a site has seen.

use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::{clock, file::File};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Received {
    pub sends: Vec<Sent>,
    /// The site's own time, apart from its replies, which are in `sends`.
    pub delays: Vec<Delay>,
    pub page_loads: usize,
    /// Reads of a stored conversation that the page did not make itself.
    pub stored_reads: usize,
    /// When each of those came, on the clock of `Sent::at_ms`.
    pub stored_read_times_ms: Vec<u64>,
    pub stored_reads_by_page: usize,
    /// The query of each request to search the history.
    pub searches: Vec<String>,
    /// Requests to create, change, archive or delete a chat or a project, apart from sends and the composer's choices.
    pub account_writes: Vec<String>,
    pub open_pages: usize,
    pub most_open_pages: usize,
    pub saw_hidden: bool,
    pub dialogs_dismissed: usize,
    /// Attempts to choose a locked model or effort.
    pub upgrade_clicks: usize,
    /// Each press that a menu took: `open picker`, a row's action such as `model`, or a key's name.
    pub menu_presses: Vec<String>,
    /// Presses of buttons that nobody should press: `sidebar`, `banner`, `chip`, `close`, `reject` and `accept`.
    pub stray_presses: Vec<String>,
    /// The gates at which a reply or an upload has arrived, once for each arrival.
    pub gates_reached: Vec<String>,
    pub foreign_requests: usize,
    /// `Authorization` and `Cookie` headers that reached the foreign origin.
    pub foreign_credentials: Vec<String>,
}

/// One send that reached the server, rejected or not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sent {
    pub prompt: String,
    /// Every chip that went along, by the name that it showed.
    pub attachments: Vec<String>,
    /// The files among them, by their own names.
    pub uploads: Vec<File>,
    pub temporary: bool,
    pub guest: bool,
    pub work_mode: bool,
    /// The model that the page asked for.
    pub model: String,
    /// As on the wire; empty where it names none.
    pub effort: String,
    pub web_search: bool,
    pub research: bool,
    /// The name of the project that the chat is in.
    pub project: Option<String>,
    pub project_id: Option<String>,
    pub system_hints: Vec<String>,
    pub page_url: String,
    pub conversation_id: String,
    pub message_id: String,
    /// The message that it says it follows. The merged transport names none.
    pub parent_id: String,
    /// Milliseconds since the Unix epoch.
    pub at_ms: u64,
    pub stop_pressed: bool,
    /// The server has stopped generating, and researching, for whatever reason.
    pub ended: bool,
    /// When it stopped, on the clock of `at_ms`.
    pub ended_at_ms: Option<u64>,
}

/// A time during which a caller could only wait for the site, on the clock of `Sent::at_ms`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Delay {
    pub cause: Cause,
    pub from_ms: u64,
    pub until_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// From the arrival of a file's bytes until it can be sent.
    Upload,
    /// From the request for an image's bytes until the last has been written.
    Download,
    /// A step of the slider, rows that come late, or a submenu that opens under the pointer.
    Menu,
    /// Send stays disabled after a reply. It counts only if the same page sends again.
    SendRests,
}

/// Records a delay that lasts as long as this lives.
pub struct Stopwatch {
    received: watch::Sender<Received>,
    cause: Cause,
    from_ms: u64,
}

impl Stopwatch {
    pub fn start(received: &watch::Sender<Received>, cause: Cause) -> Self {
        Self { received: received.clone(), cause, from_ms: clock::now_ms() }
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        let delay = Delay { cause: self.cause, from_ms: self.from_ms, until_ms: clock::now_ms() };
        self.received.send_modify(|received| received.delays.push(delay));
    }
}
