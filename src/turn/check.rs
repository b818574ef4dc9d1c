//! Tries a site's controls one by one, for `doctor`, `login` and `report`.

mod live;
mod witnesses;

use super::menus::Picker;
use super::open::Session;
use super::{Question, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::base::home::Bundle;
use serde::{Deserialize, Serialize};
use tokio::time::timeout_at;

/// What a check may do. By default, it looks at the sign-in alone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkup {
    depth: Depth,
    /// A saved chat to read, by its id or its address. If there is none, the owner fills in the site's latest.
    pub chat: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Depth {
    #[default]
    SignIn,
    /// The controls, and the reading of the saved chat.
    Quiet,
    /// The controls, and one message for each ability.
    Live { with_image: bool, bundle: Bundle },
    /// A recording of the saved chat.
    Recording(Bundle),
}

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

impl Checkup {
    pub fn quiet() -> Self {
        Self { depth: Depth::Quiet, chat: None }
    }

    pub fn live(with_image: bool, bundle: Bundle) -> Self {
        Self { depth: Depth::Live { with_image, bundle }, chat: None }
    }

    pub fn recording(chat: String, bundle: Bundle) -> Self {
        Self { depth: Depth::Recording(bundle), chat: Some(chat) }
    }

    /// The most messages that it sends.
    pub fn messages(&self) -> usize {
        if let Depth::Live { with_image, .. } = self.depth { live::abilities(with_image).count() } else { 0 }
    }
}

impl Finding {
    pub fn new(subject: impl Into<String>, outcome: Result<impl Into<String>>) -> Self {
        Self { subject: subject.into(), outcome: outcome.map(|detail| Proof::Works(detail.into())) }
    }

    fn unproven(subject: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { subject: subject.into(), outcome: Ok(Proof::Lacking(reason.into())) }
    }

    pub fn failed(subject: impl Into<String>, failure: Failure) -> Self {
        Self { subject: subject.into(), outcome: Err(failure) }
    }
}

impl Turn<'_> {
    /// The first finding is about the sign-in, or says why that could not be seen.
    pub async fn check(&mut self, checkup: &Checkup) -> Vec<Finding> {
        let mut findings = Vec::new();
        let checked = timeout_at(self.deadline, self.check_quietly(checkup, &mut findings)).await;
        match (checked.unwrap_or_else(|_| Err(("page", self.overdue()))), &checkup.depth) {
            (Ok(()), Depth::Live { with_image, bundle }) => {
                self.try_abilities(*with_image, bundle, &mut findings).await
            }
            (Ok(()), _) => {}
            (Err((subject, mut failure)), depth) => {
                self.name_missing_roles(&mut failure).await;
                if let Depth::Live { bundle, .. } | Depth::Recording(bundle) = depth {
                    findings.extend(self.record_check(bundle, subject, Some(&failure), &Default::default()).await);
                }
                findings.push(Finding::failed(subject, failure));
            }
        }
        let title = self.site.id.title();
        findings.iter_mut().for_each(|finding| finding.subject = format!("{title} {}", finding.subject));
        findings
    }

    async fn check_quietly(
        &mut self,
        checkup: &Checkup,
        findings: &mut Vec<Finding>,
    ) -> Result<(), (&'static str, Failure)> {
        let chat = checkup.chat.as_ref().map(|chat| self.site.chat_at(chat).unwrap_or(chat.clone()));
        let recorded = chat.as_ref().filter(|_| matches!(checkup.depth, Depth::Recording(_)));
        let address = recorded.map_or_else(|| self.site.fresh_chat(false), |chat| self.site.chat(chat));
        let arrived = self.arrive(&address, recorded.is_some()).await;
        arrived.map_err(|failure| (if failure.needs_person() { "sign-in" } else { "page" }, failure))?;
        findings.push(if self.session().await == Session::SignedIn || self.eyes.look.signed_in {
            Finding::new("sign-in", Ok("signed in"))
        } else {
            Finding::unproven("sign-in", "nothing says signed out, and nothing says signed in")
        });
        if matches!(checkup.depth, Depth::Quiet | Depth::Live { .. }) {
            self.check_controls(findings).await.map_err(|failure| ("composer", failure))?;
        }
        match (&checkup.depth, chat) {
            (Depth::Quiet, None) => findings.push(Finding::unproven("reading", "there is no saved chat to read yet")),
            (Depth::Quiet, Some(chat)) => {
                self.arrive(&self.site.chat(&chat), true).await.map_err(|failure| ("reading", failure))?;
                findings.push(self.check_reading(&chat).await.0);
            }
            (Depth::Recording(bundle), Some(chat)) => {
                let (finding, stored) = self.check_reading(&chat).await;
                findings.extend(self.record_check(bundle, "reopened", finding.outcome.as_ref().err(), &stored).await);
                findings.push(finding);
            }
            _ => {}
        }
        Ok(())
    }

    async fn check_controls(&mut self, findings: &mut Vec<Finding>) -> Result<()> {
        let composed = self.compose(&Question { prompt: "This is not sent.".into(), ..Question::default() }).await;
        let _ = self.enter("").await;
        composed?;
        findings.extend([Finding::new("editor", Ok("takes text")), Finding::new("Send button", Ok("found"))]);
        // Some accounts have neither, and calls that name no model and no files do without them.
        let offered = Picker { menus: &self.menus() }.offered_models().await;
        findings.push(match offered {
            Ok(models) => Finding::new("picker", Ok(models.join(", "))),
            Err(failure) => {
                Finding::unproven("picker", format!("not usable, so no model can be named. {}", failure.message))
            }
        });
        findings.push(match self.eyes.call("hasFileInput", serde_json::json!({})).await {
            Ok(true) => Finding::new("file input", Ok("found")),
            _ => Finding::unproven("file input", "not found, so no file can be uploaded"),
        });
        Ok(())
    }

    /// Gives a finding only if the recording could not be written.
    async fn record_check(
        &mut self,
        bundle: &Bundle,
        subject: &str,
        failure: Option<&Failure>,
        stored: &serde_json::Value,
    ) -> Option<Finding> {
        self.drain_traffic();
        let error = self.write_masked(bundle, subject, failure, &self.recordings(stored).await).await.err()?;
        let cause = format!("Cannot write in {}: {error}.", bundle.folder.display());
        Some(Finding::failed("recording", Code::WriteFailed.because(cause)))
    }
}
