//! A call while a tool puts it together, and what the tool keeps with it to word the result.

use super::shape::Wish;
use crate::base::failure::Result;
use crate::jobs::{Plan, Spec};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A call being put together.
#[derive(Default)]
pub struct Draft {
    pub layout: Layout,
    pub jobs: Vec<Result<Spec>>,
    pub max_parallel: Option<usize>,
    pub pause_ms: u64,
    pub follows: Option<String>,
    pub ends_in_chat: bool,
    pub output_file: Option<PathBuf>,
}

/// What a tool keeps with its call, to word the result later.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub entries: Vec<Entry>,
    pub is_batch: bool,
    pub embeds_images: bool,
    pub exports: bool,
    /// The whole result is returned though it goes to a file.
    pub returns_whole: bool,
    pub provider: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub label: String,
    pub returns_text: bool,
    pub expects_search: bool,
    pub warnings: Vec<String>,
    /// The files that go with it, in one line.
    pub sent: Option<String>,
    pub picture: Wish,
}

impl Draft {
    pub fn single(entry: Entry, spec: Spec) -> Self {
        Self { layout: Layout { entries: vec![entry], ..Layout::default() }, jobs: vec![Ok(spec)], ..Self::default() }
    }
}

impl Layout {
    /// What a call would send with each job, and what there is to warn of.
    pub fn remarks(plan: &Plan) -> Vec<String> {
        let entries = Self::deserialize(&plan.layout).unwrap_or_default().entries.into_iter();
        let of_entry = |entry: Entry| {
            let sent = entry.sent.map(|sent| format!("would send: {sent}"));
            sent.into_iter().chain(entry.warnings.into_iter().map(|warning| format!("warning: {warning}")))
        };
        let mut seen = std::collections::HashSet::new();
        entries.flat_map(of_entry).filter(|remark| seen.insert(remark.clone())).collect()
    }
}
