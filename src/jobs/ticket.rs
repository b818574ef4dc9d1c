//! One caller's wait for a call. How it leaves decides what happens to the jobs that are not yet sent.

use super::queue::State;
use super::runner::{Order, Stage};
use super::{Plan, Queue, Status, unknown_id};
use crate::base::failure::Result;
use crate::base::lock;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

pub struct Ticket {
    pub call: String,
    pub plan: Plan,
    /// The whole call, or one job of it.
    pub positions: Range<usize>,
    pub was_delivered: bool,
    untold: BTreeSet<usize>,
    holds_back_if_dropped: bool,
    queue: Arc<Queue>,
}

impl Ticket {
    pub(super) fn new(queue: &Arc<Queue>, state: &mut State, id: &str, is_sender: bool) -> Result<Self> {
        let (call, number) = id.split_once('-').map_or((id, None), |(call, number)| (call, Some(number)));
        let (plan, was_delivered) = queue.journal.call(call)?.ok_or_else(|| unknown_id(id))?;
        let positions = match number.map(str::parse::<usize>) {
            None => 0..plan.size,
            Some(Ok(number)) if (1..=plan.size).contains(&number) => number - 1..number,
            Some(_) => return Err(unknown_id(id)),
        };
        *state.waiters.entry(call.to_owned()).or_default() += 1;
        let (call, untold) = (call.to_owned(), positions.clone().collect());
        Ok(Self {
            call,
            plan,
            positions,
            was_delivered,
            untold,
            holds_back_if_dropped: is_sender,
            queue: queue.clone(),
        })
    }

    /// Resolves when a job has ended, when none is left running, or after `most`.
    pub async fn next(&mut self, most: Duration) -> Result<Status> {
        let (end, mut changes) = (Instant::now() + most, self.queue.changed.subscribe());
        loop {
            let status = self.status()?;
            if !status.ended.is_empty() || status.is_at_rest() || Instant::now() >= end {
                return Ok(status);
            }
            let _ = timeout_at(end, changes.changed()).await;
        }
    }

    fn status(&mut self) -> Result<Status> {
        let (mut status, mut at_rest) = (Status::default(), Vec::new());
        {
            let state = lock(&self.queue.state);
            let running = state.running.get(&self.call);
            let mut first_in_line = None;
            for position in &self.untold {
                match running.and_then(|call| call.jobs.get(position)).map(|job| job.stage()) {
                    None => at_rest.push(*position),
                    Some(Stage::Working(step)) => status.steps.push(step),
                    Some(Stage::BehindItsCall) => status.queued += 1,
                    Some(Stage::InLine(since)) => {
                        status.queued += 1;
                        first_in_line = first_in_line.or(Some(since));
                    }
                }
            }
            status.place = first_in_line.map(|ours| {
                let stages = state.jobs().map(|job| job.stage());
                1 + stages.filter(|stage| matches!(stage, Stage::InLine(since) if *since < ours)).count()
            });
        }
        for position in at_rest {
            match self.queue.journal.outcome(&self.plan.job_id(&self.call, position))? {
                Some(outcome) => status.ended.extend(self.untold.remove(&position).then_some((position, outcome))),
                None => status.held += 1,
            }
        }
        Ok(status)
    }

    /// The caller has the id and will come back, so the jobs run on.
    pub fn detach(&mut self) -> Result<()> {
        if std::mem::take(&mut self.holds_back_if_dropped) {
            self.queue.journal.set_detached(&self.call, true)?;
        }
        Ok(())
    }

    /// The whole result has reached the caller.
    pub fn delivered(&mut self) -> Result<()> {
        if self.untold.is_empty() && self.positions.len() == self.plan.size {
            self.queue.journal.set_delivered(&self.call)?.iter().for_each(|kept| _ = std::fs::remove_file(kept));
        }
        Ok(())
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = lock(&self.queue.state);
        state.waiters.entry(self.call.clone()).and_modify(|waiters| *waiters -= 1);
        state.waiters.retain(|_, waiters| *waiters > 0);
        if let Some(running) = state.running.get(&self.call).filter(|_| self.holds_back_if_dropped) {
            running.jobs.values().for_each(|job| job.order(Order::Hold));
        }
        self.queue.changed.send_replace(());
    }
}
