//! One caller's wait for a call. Dropping it is how the caller leaves.

use super::identity::fingerprint;
use super::output::{Flaw, Permit, Written};
use super::scheduler::{CallerId, Grant, Scheduler};
use super::{Call, Opened, Queue, Status};
use crate::base::failure::Result;
use crate::sites::{Glimpse, SiteId};
use std::sync::Arc;
use std::time::Duration;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout, timeout_at};

/// A client's cancellation and its repeat of the call can arrive in either order.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(250);
const TIME_TO_CANCEL: Duration = Duration::from_secs(10);

pub struct CallHandle {
    caller: CallerId,
    queue: Arc<Queue>,
}

impl Queue {
    /// Records a call and starts its jobs, or joins the identical call that nobody collected.
    pub async fn submit(self: &Arc<Self>, call: Call) -> Result<(CallHandle, Opened)> {
        let fingerprint: Arc<str> = block_in_place(|| fingerprint(&call.plan, &call.jobs)).into();
        let same = fingerprint.clone();
        let twin_is_left = self.until(move |scheduler| (!scheduler.has_only_awaited_twins(&same)).then_some(()));
        let _ = timeout(TIME_TO_HANG_UP, twin_is_left).await;
        self.handle(move |scheduler| scheduler.submit(&call, &fingerprint)).await
    }

    /// Follows a call, or one job of it. With `collects`, an answer that could not be seen is looked for again.
    pub async fn watch(self: &Arc<Self>, id: String, collects: bool) -> Result<(CallHandle, Opened)> {
        self.handle(move |scheduler| scheduler.watch(&id, collects)).await
    }

    /// The handle is made beside the scheduler, so that a caller who has gone by then still leaves.
    async fn handle(
        self: &Arc<Self>,
        attend: impl FnOnce(&mut Scheduler) -> Result<(CallerId, Opened)> + Send + 'static,
    ) -> Result<(CallHandle, Opened)> {
        let queue = self.clone();
        self.ask(|scheduler| attend(scheduler).map(|(caller, opened)| (CallHandle { caller, queue }, opened))).await?
    }

    /// Gives how many jobs had not ended, once their tabs have stopped.
    pub async fn cancel(self: &Arc<Self>, id: String) -> Result<usize> {
        let (handle, _) = self.watch(id.clone(), false).await?;
        let count = self.ask(move |scheduler| scheduler.cancel(&id)).await??;
        let stopped = async { while handle.next(TIME_TO_CANCEL).await.is_ok_and(|status| !status.is_at_rest()) {} };
        let _ = timeout(TIME_TO_CANCEL, stopped).await;
        Ok(count)
    }
}

impl CallHandle {
    /// Resolves when a job has ended, when none is left running, or after `most`.
    pub async fn next(&self, most: Duration) -> Result<Status> {
        let (end, caller, mut changes) = (Instant::now() + most, self.caller, self.queue.changed.subscribe());
        loop {
            let status = self.queue.ask(move |scheduler| scheduler.status(caller)).await??;
            if !status.ended.is_empty() || status.is_at_rest() || Instant::now() >= end {
                return Ok(status);
            }
            let _ = timeout_at(end, changes.changed()).await;
        }
    }

    pub async fn glimpses(&self) -> Result<Vec<(SiteId, Glimpse)>> {
        let caller = self.caller;
        self.queue.ask(move |scheduler| scheduler.glimpses(caller)).await?
    }

    /// The caller has the id and will come back, so the jobs run on.
    pub async fn detach(&self) -> Result<()> {
        let caller = self.caller;
        self.queue.ask(move |scheduler| scheduler.detach(caller)).await
    }

    /// The whole result has reached the caller.
    pub async fn delivered(&self) -> Result<()> {
        let caller = self.caller;
        self.queue.ask(move |scheduler| scheduler.delivered(caller)).await
    }

    /// `None` if the caller is to leave the job's files as they are. Otherwise nobody else writes them until `written`.
    pub async fn may_write(&self, job: String, flaw: Flaw) -> Result<Option<Permit>> {
        let caller = self.caller;
        let decided = self.queue.until(move |scheduler| match scheduler.let_caller_write(caller, &job, flaw) {
            Ok(Grant::Wait) => None,
            Ok(Grant::Write(permit)) => Some(Ok(Some(permit))),
            Ok(Grant::Leave) => Some(Ok(None)),
            Err(failure) => Some(Err(failure)),
        });
        decided.await?
    }

    pub async fn may_write_whole(&self) -> Result<bool> {
        let caller = self.caller;
        self.queue.ask(move |scheduler| scheduler.let_caller_write_whole(caller)).await?
    }

    pub async fn written(&self, job: String, written: Result<Written>) -> Result<()> {
        let caller = self.caller;
        self.queue.ask(move |scheduler| scheduler.note_written(caller, &job, written)).await?
    }
}

impl Drop for CallHandle {
    fn drop(&mut self) {
        let caller = self.caller;
        self.queue.tell(move |scheduler| scheduler.leave(caller));
    }
}
