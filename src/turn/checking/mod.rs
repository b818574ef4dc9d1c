//! Tries a site's controls one by one, for `doctor`, `login` and `report`.

mod finding;
mod live;
mod witnesses;

pub use finding::{Finding, Proof};

use super::account::SignInState;
use super::bundle::survey::name_missing_roles;
use super::flow::Turn;
use super::menus::Picker;
use super::opening::{Absence, Arrival};
use super::terms::Question;
use crate::base::failure::{Failure, Result};
use crate::base::home::Bundle;
use finding::record_check;
use live::LiveCheck;
use serde::{Deserialize, Serialize};
use tokio::time::timeout_at;
use witnesses::Witnesses;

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

    /// The first finding is about the sign-in, or says why that could not be seen.
    pub async fn run(&self, turn: &mut Turn<'_>) -> Vec<Finding> {
        CheckupRun { turn }.check(self).await
    }

    /// The most messages that it sends.
    pub fn messages(&self) -> usize {
        if let Depth::Live { with_image, .. } = self.depth { live::abilities(with_image).count() } else { 0 }
    }
}

struct CheckupRun<'t, 'a> {
    turn: &'t mut Turn<'a>,
}

impl CheckupRun<'_, '_> {
    async fn check(&mut self, checkup: &Checkup) -> Vec<Finding> {
        let mut findings = Vec::new();
        let checked = timeout_at(self.turn.visit.deadline, self.check_quietly(checkup, &mut findings)).await;
        match (checked.unwrap_or_else(|_| Err(("page", self.turn.visit.overdue()))), &checkup.depth) {
            (Ok(()), Depth::Live { with_image, bundle }) => {
                LiveCheck { turn: self.turn, bundle }.try_abilities(*with_image, &mut findings).await
            }
            (Ok(()), _) => {}
            (Err((subject, mut failure)), depth) => {
                name_missing_roles(&self.turn.visit, &mut failure).await;
                if let Depth::Live { bundle, .. } | Depth::Recording(bundle) = depth {
                    findings
                        .extend(record_check(self.turn, bundle, subject, Some(&failure), &Default::default()).await);
                }
                findings.push(Finding::failed(subject, failure));
            }
        }
        let title = self.turn.visit.site.id.title();
        findings.iter_mut().for_each(|finding| finding.subject = format!("{title} {}", finding.subject));
        findings
    }

    async fn check_quietly(
        &mut self,
        checkup: &Checkup,
        findings: &mut Vec<Finding>,
    ) -> Result<(), (&'static str, Failure)> {
        let chat = checkup.chat.as_ref().map(|chat| self.turn.visit.site.chat_at(chat).unwrap_or(chat.clone()));
        let recorded = chat.as_ref().filter(|_| matches!(checkup.depth, Depth::Recording(_)));
        let address =
            recorded.map_or_else(|| self.turn.visit.site.fresh_chat(false), |chat| self.turn.visit.site.chat(chat));
        let absence = if recorded.is_some() { Absence::Possible } else { Absence::Impossible };
        let arrived = Arrival { visit: &mut self.turn.visit }.at(&address, absence).await;
        arrived.map_err(|failure| (if failure.needs_person() { "sign-in" } else { "page" }, failure))?;
        findings.push(
            if self.turn.visit.account().sign_in().await == SignInState::SignedIn
                || self.turn.visit.probe.look.signed_in
            {
                Finding::new("sign-in", Ok("signed in"))
            } else {
                Finding::unproven("sign-in", "nothing says signed out, and nothing says signed in")
            },
        );
        if matches!(checkup.depth, Depth::Quiet | Depth::Live { .. }) {
            self.check_controls(findings).await.map_err(|failure| ("composer", failure))?;
        }
        match (&checkup.depth, chat) {
            (Depth::Quiet, None) => findings.push(Finding::unproven("reading", "there is no saved chat to read yet")),
            (Depth::Quiet, Some(chat)) => {
                let address = self.turn.visit.site.chat(&chat);
                Arrival { visit: &mut self.turn.visit }
                    .at(&address, Absence::Possible)
                    .await
                    .map_err(|failure| ("reading", failure))?;
                findings.push(Witnesses { visit: &mut self.turn.visit }.compare(&chat).await.0);
            }
            (Depth::Recording(bundle), Some(chat)) => {
                let (finding, stored) = Witnesses { visit: &mut self.turn.visit }.compare(&chat).await;
                findings
                    .extend(record_check(self.turn, bundle, "reopened", finding.outcome.as_ref().err(), &stored).await);
                findings.push(finding);
            }
            _ => {}
        }
        Ok(())
    }

    async fn check_controls(&mut self, findings: &mut Vec<Finding>) -> Result<()> {
        let composed =
            self.turn.composer().compose(&Question { prompt: "This is not sent.".into(), ..Question::default() }).await;
        let _ = self.turn.composer().empty_editor().await;
        composed?;
        findings.extend([Finding::new("editor", Ok("takes text")), Finding::new("Send button", Ok("found"))]);
        // Some accounts have neither, and calls that name no model and no files do without them.
        let offered = Picker::new(&self.turn.menu_work().menus()).offered_models().await;
        findings.push(match offered {
            Ok(models) => Finding::new("picker", Ok(models.join(", "))),
            Err(failure) => {
                Finding::unproven("picker", format!("not usable, so no model can be named. {}", failure.message))
            }
        });
        findings.push(match self.turn.visit.probe.call("hasFileInput", serde_json::json!({})).await {
            Ok(true) => Finding::new("file input", Ok("found")),
            _ => Finding::unproven("file input", "not found, so no file can be uploaded"),
        });
        Ok(())
    }
}
