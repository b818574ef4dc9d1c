//! What uses a tab and is no job: `doctor`'s check of a site, and putting the person's picker choices back.

use super::Queue;
use super::scheduler::Use;
use super::tabs::Start;
use crate::base::failure::{Code, Failure, Result, internal};
use crate::sites::SiteId;
use crate::sites::models::Model;
use crate::turn::{Checkup, Finding, Remembered, Sent, Supervisor, Turn};
use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};

const TIME_TO_PUT_BACK: Duration = Duration::from_secs(45);

impl Queue {
    pub async fn check(&self, id: SiteId, mut checkup: Checkup) -> Result<Vec<Finding>> {
        checkup.chat = checkup.chat.or(self.read(move |journal| journal.latest_chat(id)).await?);
        let (site, chore) = (self.sites.get(id)?, Chore { queue: self, site: id });
        let mut lease = self.tabs.lease(&site.fresh_chat(false)).await;
        let limits = self.time_limits(Duration::from_millis(self.settings.timeout_ms));
        let findings = checkup.run(&mut Turn::new(&site, lease.tab().await?, &chore, limits)).await;
        if findings
            .first()
            .is_some_and(|sign_in| sign_in.outcome.as_ref().is_err_and(|failure| failure.code == Code::SignedOut))
        {
            self.ask(move |scheduler| scheduler.note_signed_out(id)).await?;
        }
        Ok(findings)
    }

    pub(super) async fn put_back(self: Arc<Self>, id: SiteId) {
        let put_back = async {
            let (site, chore) = (self.sites.get(id)?, Chore { queue: &self, site: id });
            let start = Start { address: site.fresh_chat(false), site: site.clone() };
            // A tab that has this page ready shows our choices, so it is the one to spend.
            let address = site.accounts_chat(false);
            let mut lease = self.tabs.lease(&address).await;
            let mut turn = Turn::new(&site, lease.tab().await?, &chore, self.time_limits(TIME_TO_PUT_BACK));
            timeout(TIME_TO_PUT_BACK, turn.put_back_choices()).await.map_err(internal)??;
            if address == start.address {
                lease.next = Some(start);
            } else {
                drop(lease);
                self.tabs.prepare_spare(&start);
            }
            Result::<()>::Ok(())
        };
        if let Some(Err(failure)) = self.closing.run_until_cancelled(Box::pin(put_back)).await {
            tracing::warn!("the person's choices on {id} were not put back: {}", failure.code);
        }
        self.tell(move |scheduler| scheduler.note_put_back_ended(id));
    }

    /// Durable when it returns.
    pub(super) fn remember(&self, site: SiteId, choices: &Remembered) -> Result<()> {
        let (note, disturbance) = (serde_json::to_value(choices).map_err(internal)?, choices.disturbance());
        block_in_place(|| {
            Handle::current().block_on(self.ask(move |scheduler| scheduler.note_choices(site, &note, disturbance)))
        })
    }
}

/// Keeps to the same limits as a job.
pub(super) struct Chore<'a> {
    pub queue: &'a Queue,
    pub site: SiteId,
}

impl Chore<'_> {
    fn uses(&self) -> Use {
        Use { model: Model { site: self.site, name: None }, ability: None, extras: None }
    }
}

impl Supervisor for Chore<'_> {
    fn step(&self, _step: &str) {}

    fn admitted(&self) {
        let site = self.site;
        self.queue.tell(move |scheduler| scheduler.note_admitted(site));
    }

    fn clear_to_press(&self) -> BoxFuture<'_, Result<()>> {
        let gap = SignedDuration::from_millis(self.queue.settings.send_gap_ms.min(u32::MAX.into()) as i64);
        Box::pin(async move {
            loop {
                let used = self.uses();
                let Some(due) = self.queue.ask(move |scheduler| scheduler.clear_message(&used, gap)).await?? else {
                    return Ok(());
                };
                sleep(due.duration_since(Timestamp::now()).try_into().unwrap_or_default()).await;
            }
        })
    }

    fn record(&self, _sent: &Sent) -> BoxFuture<'_, Result<()>> {
        async { Ok(()) }.boxed()
    }

    fn noticed(&self, notice: &Failure) {
        let (used, mut notice) = (self.uses(), notice.clone());
        self.queue.tell(move |scheduler| scheduler.impose(&used, &mut notice));
    }

    fn remember(&self, choices: &Remembered) -> Result<()> {
        self.queue.remember(self.site, choices)
    }
}
