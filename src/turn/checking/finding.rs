//! What a check reports of one subject.

use crate::base::failure::{Code, Failure, Result};
use crate::base::home::Bundle;
use crate::turn::flow::Turn;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub subject: String,
    pub outcome: Result<Proof>,
}

/// What was seen of something that showed no fault.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Proof {
    Works(String),
    /// It was not seen to work, for this reason.
    Lacking(String),
}

impl Finding {
    pub fn new(subject: impl Into<String>, outcome: Result<impl Into<String>>) -> Self {
        Self { subject: subject.into(), outcome: outcome.map(|detail| Proof::Works(detail.into())) }
    }

    pub(super) fn unproven(subject: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { subject: subject.into(), outcome: Ok(Proof::Lacking(reason.into())) }
    }

    pub fn failed(subject: impl Into<String>, failure: Failure) -> Self {
        Self { subject: subject.into(), outcome: Err(failure) }
    }
}

/// Gives a finding only if the recording could not be written.
pub async fn record_check(
    turn: &mut Turn<'_>,
    bundle: &Bundle,
    subject: &str,
    failure: Option<&Failure>,
    stored: &serde_json::Value,
) -> Option<Finding> {
    turn.visit.drain_traffic();
    let recorder = turn.recorder();
    let error = recorder.write_masked(bundle, subject, failure, &recorder.recordings(stored).await).await.err()?;
    let cause = format!("Cannot write in {}: {error}.", bundle.folder.display());
    Some(Finding::failed("recording", Code::WriteFailed.because(cause)))
}
