//! Tries a site's controls one by one, for `doctor` and `login`.

use super::open::Session;
use super::verdict::{Shows, shows};
use super::{Question, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::{Answer, Witness};
use serde::{Deserialize, Serialize};
use tokio::time::timeout_at;

const LIVE_PROMPT: &str = "Reply with one short sentence.";

/// What a check may do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkup {
    pub live: bool,
    /// A saved chat to read. If there is none, the owner fills in the site's latest.
    pub chat: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub subject: String,
    pub outcome: Result<String>,
}

impl Finding {
    pub fn new(subject: impl Into<String>, outcome: Result<impl Into<String>>) -> Self {
        Self { subject: subject.into(), outcome: outcome.map(Into::into) }
    }
}

impl Turn<'_> {
    /// Sends nothing, unless `live`.
    pub async fn check(&mut self, checkup: &Checkup) -> Vec<Finding> {
        let mut findings = Vec::new();
        let checked = timeout_at(self.deadline, self.check_each(checkup.live, &mut findings)).await;
        if let Err((subject, failure)) = checked.unwrap_or_else(|_| Err(("page", self.overdue()))) {
            findings.push(Finding { subject: subject.into(), outcome: Err(failure) });
        }
        findings
            .iter_mut()
            .for_each(|finding| finding.subject = format!("{} {}", self.site.id.title(), finding.subject));
        findings
    }

    async fn check_each(&mut self, live: bool, findings: &mut Vec<Finding>) -> Result<(), (&'static str, Failure)> {
        let mut passed = |subject: &str, detail: &str| findings.push(Finding::new(subject, Ok(detail)));
        let arrived = self.arrive(&self.site.fresh_chat(false), false).await;
        arrived.map_err(|failure| (if failure.needs_person() { "sign-in" } else { "page" }, failure))?;
        let is_confirmed = self.session().await == Session::SignedIn || self.eyes.look.signed_in;
        passed("sign-in", if is_confirmed { "signed in" } else { "nothing says signed out" });

        let question = Question { prompt: LIVE_PROMPT.into(), ..Question::default() };
        let composed = self.compose(&question).await;
        let _ = self.enter("").await;
        composed.map_err(|failure| ("composer", failure))?;
        passed("editor", "takes text");
        passed("Send button", "found");
        // Calls that name no model and no files do without these.
        match self.offered_models().await {
            Ok(models) => passed("picker", &models.join(", ")),
            Err(failure) => passed("picker", &format!("not usable, so no model can be named. {}", failure.message)),
        }
        let has_input = self.eyes.call("hasFileInput", serde_json::json!({})).await.unwrap_or(false);
        passed("file input", if has_input { "found" } else { "not found, so no file can be uploaded" });
        if live {
            let answer = self.ask_here(&question).await.map_err(|failure| ("answer", failure))?.answer;
            passed("witnesses", &self.compare_witnesses(answer).await.map_err(|failure| ("witnesses", failure))?);
        }
        Ok(())
    }

    async fn compare_witnesses(&mut self, answer: Answer) -> Result<String> {
        if answer.witness == Witness::Page {
            return Ok("only the page gave the answer; the site's stream was not understood".into());
        }
        let (profile, saw_streaming) = (self.site.profile.clone(), self.eyes.saw_streaming);
        if !self
            .eyes
            .wait_for(self.patience.quiet, |look| shows(&profile, look, saw_streaming) == Shows::Finished)
            .await?
        {
            return Ok("only the stream gave the answer; the page's turn was not recognised".into());
        }
        let shown = self.read_page().await?;
        let letters = |answer: &Answer| answer.raw_text().chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        if letters(&shown) == letters(&answer) {
            return Ok("the stream and the page agree".into());
        }
        Err(Code::SiteChanged.because(format!(
            "The stream gave {:?} and the page {:?}.",
            answer.raw_text(),
            shown.raw_text()
        )))
    }
}
