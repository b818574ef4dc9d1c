//! What a front and the owner say on the home's socket: one JSON line each way, in turn.

use crate::base::VERSION;
use crate::base::failure::Result;
use crate::base::settings::Settings;
use crate::jobs::output::{Flaw, Written};
use crate::jobs::{Call, Listing, Period};
use crate::sites::{ChatName, SiteId};
use crate::turn::Checkup;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

/// Goes up with every change to the messages below `Greeting`, or to the records that they carry.
const PROTOCOL: u32 = 3;

/// The first line. Its form never changes, so that any two versions can name their difference.
#[derive(Serialize, Deserialize)]
pub struct Hello {
    /// What front and owner must agree on, by name.
    pub terms: BTreeMap<String, String>,
    /// The front's browser and display settings, if it may need the browser.
    pub launch: Option<Value>,
    pub stop: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Greeting {
    Welcome {
        same_browser: bool,
    },
    /// The owner is ending, because it was asked to or to make way for one with the front's terms.
    Leaving,
    Conflict(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request<'a> {
    /// Answered with `Opened`. If the connection then closes before `Detach`, what is unsent is held back.
    Submit(Box<Cow<'a, Call>>),
    Watch {
        id: String,
        /// An answer that could not be seen is looked for again.
        collects: bool,
    },
    /// Answered with the `Status` of the call that this connection opened.
    Next {
        most_ms: u64,
    },
    /// Answered with what the model is doing in each of that call's tabs.
    Glimpses,
    Detach,
    Delivered,
    /// Answered with a `Permit`, or with none if the files are to stay as they are.
    MayWrite {
        job: String,
        flaw: Flaw,
    },
    /// For the output file of the whole call.
    MayWriteWhole,
    Written {
        job: String,
        written: Result<Written>,
    },
    Cancel {
        id: String,
    },
    /// Answered with the whole id, or with a chat's name for its link.
    Resolve {
        given: String,
    },
    /// Answered with the id of the chat's newest job that is running or uncollected, if there is one.
    OpenJobIn(ChatName),
    List(Listing),
    Search {
        query: String,
        skip: usize,
        most: usize,
    },
    SearchAccount {
        site: SiteId,
        query: String,
    },
    ReadChat(ChatName),
    Projects(SiteId),
    Models(SiteId),
    History {
        id: String,
    },
    Usage {
        period: Period,
    },
    /// Newest first, from the one below the number `before`.
    CallLines {
        before: Option<i64>,
        most: usize,
    },
    CallDetails {
        id: String,
    },
    JobDetails {
        id: String,
    },
    AllSeries {
        skip: usize,
        most: usize,
    },
    SeriesOf {
        job: String,
    },
    Overview,
    ShowBrowser,
    Resume {
        site: Option<SiteId>,
    },
    Check {
        site: SiteId,
        checkup: Checkup,
    },
    /// Frees the profile until this connection closes.
    Lend,
}

pub fn terms(settings: &Settings) -> BTreeMap<String, String> {
    let sites = SiteId::ALL.map(|site| (format!("{site}_url"), site.base_url(settings).to_string()));
    sites.into_iter().chain([("version".into(), format!("{VERSION} (protocol {PROTOCOL})"))]).collect()
}

pub struct Lines(BufReader<UnixStream>);

impl Lines {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::with_capacity(1 << 16, stream))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.get_mut().write_all(&line).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = Vec::new();
        self.0.read_until(b'\n', &mut line).await?;
        Ok(serde_json::from_slice(&line)?)
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> io::Result<Result<T>> {
        self.send(request).await?;
        self.receive().await
    }

    /// Resolves when the other side hangs up, or speaks out of turn.
    pub async fn interrupted(&mut self) {
        let _ = self.0.fill_buf().await;
    }
}
