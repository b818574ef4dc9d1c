//! One run over a sheet: it collects what an earlier run left at the sites, asks what is missing, and saves as rows end.

use super::memory::{Key, Memory, RowAnswer, Store};
use super::output::Filling;
use super::{Row, RowQuestion, Sheet};
use crate::base::failure::{Failure, Result};
use crate::cli::batch::{Options, Remarks, SEARCHES};
use crate::cli::call::{CallResult, attend, call};
use crate::cli::{print, remark};
use crate::server::protocol::Request;
use crate::server::{CallNews, Front};
use crate::tools::{Causes, MOST_ITEMS};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::time::Duration;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{Instant, sleep_until};

/// A large sheet is not written anew for each of many rows that end together.
const BETWEEN_SAVES: Duration = Duration::from_millis(500);
/// Each item holds its own copy of the files and the schema, and a batch has a limit on them all.
const MOST_IN_CALL_WITH_COPIES: usize = 100;

pub struct SheetRun<'a> {
    front: Front,
    sheet: &'a Sheet,
    store: Store,
    memory: Memory,
    sightings: UnboundedReceiver<CallNews>,
    failures: HashMap<Key, Failure>,
    /// Sent, with an answer that may still be at the site. These are not asked again.
    pending: HashSet<Key>,
    answered_now: HashSet<Key>,
    remarks: Remarks,
}

impl<'a> SheetRun<'a> {
    pub fn open(mut front: Front, sheet: &'a Sheet) -> Result<Self> {
        let store = Store::open(&sheet.out, &front.home.path().join("sheet-locks"))?;
        let (onlooker, sightings) = unbounded_channel();
        front.onlooker = Some(onlooker);
        let (failures, pending, answered_now, remarks) = Default::default();
        Ok(Self {
            memory: Memory::beside(&sheet.out)?,
            front,
            sheet,
            store,
            sightings,
            failures,
            pending,
            answered_now,
            remarks,
        })
    }

    pub async fn fill(mut self, options: &Options, mut arguments: Value) -> Result<()> {
        if options.again {
            for id in std::mem::take(&mut self.memory.open_calls).into_keys() {
                let _ = self.front.ask::<usize>(Request::Cancel { id }).await;
            }
        }
        self.save()?;
        for (id, keys) in self.memory.open_calls.clone() {
            let (front, asked) = (self.front.clone(), json!({ "continuation_id": id, "wait_seconds": f64::MAX }));
            let reply = self
                .follow(&keys, attend(&front, "check_status", asked.as_object().cloned().unwrap_or_default()))
                .await?;
            self.close(&id, &keys, reply).await?;
        }
        self.failures.retain(|key, _| self.pending.contains(key));
        let due = self.sheet.due(
            |key| (self.memory.answers.contains_key(key) && !options.again) || self.pending.contains(key),
            options.limit,
        );
        let has_copies = ["files", "json_schema"].iter().any(|key| !arguments[key].is_null());
        for questions in due.chunks(if has_copies { MOST_IN_CALL_WITH_COPIES } else { MOST_ITEMS }) {
            arguments["requests"] = questions.iter().map(|question| json!({ "query": question.words })).collect();
            self.ask(questions, arguments.clone()).await?;
        }
        self.conclude()
    }

    async fn ask(&mut self, questions: &[&RowQuestion], arguments: Value) -> Result<()> {
        let keys = Vec::from_iter(questions.iter().map(|question| question.key.clone()));
        let reply = self.follow(&keys, call(self.front.clone(), SEARCHES, arguments)).await?;
        let report = &reply.result.report;
        let Some(items) = &report.items else { return report.whole.error.clone().map_or(Ok(()), Err) };
        items.iter().zip(questions).for_each(|(item, question)| self.remarks.add(question.line, item));
        self.close(&report.whole.continuation_id.clone().unwrap_or_default(), &keys, reply).await
    }

    /// Takes each row of a call as it ends.
    async fn follow(&mut self, keys: &[Key], call: impl Future<Output = Result<CallResult>>) -> Result<CallResult> {
        let (mut call, mut saved_at, mut is_saved) = (std::pin::pin!(call), Instant::now() - BETWEEN_SAVES, true);
        let reply = loop {
            tokio::select! {
                reply = &mut call => break reply,
                Some(sighting) = self.sightings.recv() => {
                    self.take(sighting, keys);
                    is_saved = false;
                }
                () = sleep_until(saved_at + BETWEEN_SAVES), if !is_saved => {
                    self.save()?;
                    (saved_at, is_saved) = (Instant::now(), true);
                }
            }
        };
        while let Ok(sighting) = self.sightings.try_recv() {
            self.take(sighting, keys);
        }
        self.save().and(reply)
    }

    fn take(&mut self, sighting: CallNews, keys: &[Key]) {
        let (key, outcome) = match sighting {
            CallNews::Opened(id) => return drop(self.memory.open_calls.insert(id, keys.to_vec())),
            CallNews::Ended(position, outcome) => (&keys[position], outcome),
        };
        if outcome.is_pending {
            self.pending.insert(key.clone())
        } else {
            self.pending.remove(key)
        };
        let is_new = |answer: &RowAnswer| self.memory.answers.get(key).is_none_or(|known| known.id != answer.id);
        if let Some(answer) = RowAnswer::of(&outcome).filter(is_new) {
            self.memory.answers.insert(key.clone(), answer);
            self.answered_now.insert(key.clone());
        }
        self.failures.extend(outcome.result.err().map(|failure| (key.clone(), failure)));
    }

    /// A call stays open while it has an answer at the site. What it never sent is dropped, and asked anew.
    async fn close(&mut self, id: &str, keys: &[Key], reply: CallResult) -> Result<()> {
        let report = &reply.result.report;
        if let Some(fault) =
            report.whole.error.as_ref().filter(|fault| report.items.is_none() && !crate::jobs::is_unknown_id(fault, id))
        {
            return Err(fault.clone());
        }
        if keys.iter().any(|key| self.pending.contains(key)) {
            return Ok(());
        }
        if report.status == crate::tools::State::Held {
            self.front.ask::<usize>(Request::Cancel { id: id.to_owned() }).await?;
        }
        reply.receipt.confirm().await;
        self.memory.open_calls.remove(id);
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        let fillings = self.sheet.rows.iter().map(|row| match row {
            Row::Passed => Filling::Nothing,
            Row::Lacks(name) => Filling::Error(format!("Not asked: {{{name}}} is empty.")),
            Row::Asks(RowQuestion { key, .. }) => match (self.memory.answers.get(key), self.failures.get(key)) {
                (Some(answer), _) => Filling::Answer(answer),
                (None, failure) => failure.map_or(Filling::Nothing, |failure| Filling::Error(failure.to_string())),
            },
        });
        let written = self.sheet.layout.written(&self.sheet.grid, fillings)?;
        if let Some(moved) = self.store.save(&mut self.memory, &written)? {
            remark(&format!(
                "{} was not as gpt-tools left it, so it is kept as {}",
                self.sheet.out.display(),
                moved.display()
            ));
        }
        Ok(())
    }

    fn conclude(self) -> Result<()> {
        let count =
            |counts: &dyn Fn(&Key) -> bool| self.sheet.questions().filter(|question| counts(&question.key)).count();
        let failure = |question: &RowQuestion| {
            self.failures.get(&question.key).filter(|_| !self.answered_now.contains(&question.key))
        };
        let failures = Vec::from_iter(self.sheet.questions().filter_map(failure));
        let now = count(&|key| self.answered_now.contains(key));
        let is_untouched = |key: &Key| !self.answered_now.contains(key) && !self.failures.contains_key(key);
        let [before, later] =
            [true, false].map(|has| count(&|key| is_untouched(key) && self.memory.answers.contains_key(key) == has));
        self.remarks.lines().iter().for_each(|line| remark(line));
        remark(&format!(
            "{now} done, {before} already there, {} failed, {} not asked for an empty value, {later} left for later.",
            failures.len(),
            self.sheet.lacking(),
        ));
        print(&self.sheet.out.display().to_string())?;
        Causes::of(failures)
            .failure(count(&|_| true))
            .map_or(Ok(()), |failure| Err(failure.and(super::super::RUN_AGAIN)))
    }
}
