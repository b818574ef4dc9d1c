//! Runs `doctor`'s check of a site in one of the shared tabs.

use super::Queue;
use super::limits::Use;
use crate::base::failure::{Code, Failure, Result};
use crate::sites::SiteId;
use crate::turn::{Checkup, Finding, Remembered, Sent, Supervisor, Turn};
use futures::future::BoxFuture;
use std::time::Duration;

impl Queue {
    pub async fn check(&self, site: SiteId, mut checkup: Checkup) -> Result<Vec<Finding>> {
        let latest = "SELECT progress ->> '$.sent.yes.chat' FROM jobs
                      WHERE site = ? AND NOT temporary AND stage = 'ended' AND code IS NULL AND messages > 0 ORDER BY used DESC";
        checkup.chat = checkup.chat.or(self.journal.one(latest, [site.to_string()], |row| row.get(0))?.flatten());
        let site = self.site(site)?;
        let mut lease = self.tabs.lease(&site.fresh_chat(false)).await;
        let examiner = Examiner { queue: self, site: site.id };
        let findings = Turn::new(&site, lease.tab().await?, &examiner, self.patience(self.settings.timeout_ms))
            .check(&checkup)
            .await;
        match findings.first().map(|sign_in| &sign_in.outcome) {
            Some(Err(failure)) if failure.code != Code::SignedOut => {}
            outcome => self.note_sign_in(site.id, matches!(outcome, Some(Ok(_)))),
        }
        Ok(findings)
    }
}

/// Supervises a check, which is no job but keeps to the same limits.
struct Examiner<'a> {
    queue: &'a Queue,
    site: SiteId,
}

impl Examiner<'_> {
    fn uses(&self) -> Use {
        Use { site: self.site, model: None, images: false }
    }
}

impl Supervisor for Examiner<'_> {
    fn step(&self, _step: &str) {}

    fn wait_to_send(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            self.queue.limits.wait_out(&self.uses(), false, |_| {}).await?;
            self.queue.limits.space(self.site, Duration::from_millis(self.queue.settings.send_gap_ms)).await;
            Ok(())
        })
    }

    fn record(&self, _sent: &Sent) -> Result<()> {
        Ok(())
    }

    fn noticed(&self, notice: &Failure) {
        self.queue.notice(&self.uses(), &mut notice.clone());
    }

    fn remember(&self, choices: &Remembered) -> Result<()> {
        self.queue.remember(self.site, choices)
    }
}
