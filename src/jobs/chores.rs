//! What uses a tab and is no job: checking a site, listing its models, and putting the person's choices back.

use super::Queue;
use super::scheduler::Use;
use super::tabs::Start;
use crate::base::failure::{Code, Failure, Result, internal};
use crate::sites::SiteId;
use crate::sites::models::Model;
use crate::turn::{Checkup, Finding, Lineup, Remembered, Sent, Supervisor, Turn};
use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use std::sync::Arc;
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};

const TIME_FOR_TAB: Duration = Duration::from_secs(45);
const TIME_TO_READ: Duration = Duration::from_secs(90);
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

    pub async fn models(&self, id: SiteId) -> Result<Lineup> {
        let site = self.sites.get(id)?;
        self.borrow_tab(Start { address: site.accounts_chat(false), site }, |turn| turn.lineup().boxed()).await
    }

    /// For a read that a caller waits for. The tab has `start` ready afterwards.
    pub(super) async fn borrow_tab<T>(
        &self,
        start: Start,
        read: impl for<'t> FnOnce(&'t mut Turn<'_>) -> BoxFuture<'t, Result<T>>,
    ) -> Result<T> {
        let (site, id) = (start.site.clone(), start.site.id);
        self.ask(move |scheduler| scheduler.check_warning(id)).await??;
        let chore = Chore { queue: self, site: id };
        let mut lease = timeout(TIME_FOR_TAB, self.tabs.lease(&start.address)).await.map_err(|_| {
            Code::TimedOut.because("All three tabs are busy with answers. Ask again when one has ended.")
        })?;
        let work = async {
            let mut turn = Turn::new(&site, lease.tab().await?, &chore, self.time_limits(TIME_TO_READ));
            read(&mut turn).await
        };
        let late = || Code::TimedOut.because(format!("{} did not answer within {TIME_TO_READ:?}.", id.title()));
        let found = timeout(TIME_TO_READ, work).await.unwrap_or_else(|_| Err(late()));
        match found.as_ref().err().map(|failure| failure.code) {
            Some(Code::SignedOut) => self.tell(move |scheduler| scheduler.note_signed_out(id)),
            Some(Code::BrowserLost) => lease.is_broken = true,
            _ => lease.next = Some(start),
        }
        found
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
            // The page that confirmed them serves the next call that chooses. A plain call may need another.
            let serves_plain_call = address == start.address;
            lease.next = Some(Start { address, site });
            drop(lease);
            if !serves_plain_call {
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
struct Chore<'a> {
    queue: &'a Queue,
    site: SiteId,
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
