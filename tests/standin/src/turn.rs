//! One prompt and its reply, generated whether or not a page is listening.

use std::{sync::Arc, time::Duration};

use axum::body::Bytes;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use crate::{
    clock,
    plan::{Step, plan},
    record::Sent,
    reply::{Ending, Reply, Shape},
    research::{Run, Stage},
    setup::Front,
    world::World,
};

const LEAST_PAUSE: Duration = Duration::from_millis(5);

pub struct Turn {
    pub front: Front,
    pub sent: Sent,
    pub reply: Reply,
    pub reply_id: String,
    /// The reply before this one in the chat.
    pub parent_id: Option<String>,
    pub images: Vec<Bytes>,
    pub run: Option<Run>,
    log: watch::Sender<Vec<Step>>,
    stop: Notify,
}

impl Turn {
    pub fn new(
        front: Front,
        sent: Sent,
        reply: Reply,
        reply_id: String,
        parent_id: Option<String>,
        earlier_runs: usize,
    ) -> Self {
        let (reply, run) = Run::split(reply, earlier_runs);
        let images = reply.images.iter().flat_map(|set| (0..set.count).map(|index| set.png(index).into())).collect();
        let log = if reply.rejection.is_some() { vec![Step::End(Ending::StreamError)] } else { Vec::new() };
        Self { front, sent, reply, reply_id, parent_id, images, run, log: watch::Sender::new(log), stop: Notify::new() }
    }

    pub fn model(&self) -> &str {
        self.reply.model.as_deref().unwrap_or(self.front.default_model())
    }

    /// A UUID that every encoding of this turn gives to the same thing.
    pub fn derived_id(&self, number: usize) -> String {
        format!("{}{number:04x}", self.reply_id.get(..32).unwrap_or_default())
    }

    pub fn file_id(&self, index: usize, is_final: bool) -> String {
        format!("file_{}", self.derived_id(index * 2 + usize::from(is_final)).replace('-', ""))
    }

    pub fn made_file_id(&self, index: usize) -> String {
        self.derived_id(0x400 + index)
    }

    pub fn file(&self, id: &str) -> Option<Bytes> {
        let images = self.reply.images?;
        if (0..images.count).any(|index| self.file_id(index, false) == id) {
            return Some(images.preview_png().into());
        }
        (0..images.count).find(|&index| self.file_id(index, true) == id).map(|index| self.images[index].clone())
    }

    /// What the page draws differently for this reply, and no wire format says.
    pub fn page_hints(&self) -> Value {
        json!({
            "dil": self.reply.shape == Shape::Dil,
            "choice": matches!(self.reply.shape, Shape::Choice(_)),
            "banner": self.reply.ending == Ending::ErrorBanner,
            "research": self.run.is_some(),
            "codeGap": self.reply.code_gap,
            "throttleDialog": self.reply.throttle_dialog,
        })
    }

    pub fn steps(&self) -> Vec<Step> {
        self.log.borrow().clone()
    }

    pub fn ending(&self) -> Option<Ending> {
        match self.log.borrow().last() {
            Some(Step::End(ending)) => Some(*ending),
            _ => None,
        }
    }

    pub fn follow(&self, from_step: usize) -> Follower {
        Follower { log: self.log.subscribe(), next: from_step }
    }

    pub fn stop(&self) {
        self.stop.notify_one();
    }

    pub async fn generate(self: Arc<Self>, world: Arc<World>) {
        if self.ending().is_none() {
            tokio::select! {
                () = self.play(&world) => {}
                () = self.stop.notified() => self.break_off(),
            }
        }
        world.amend_send(&self, |sent| (sent.ended, sent.ended_at_ms) = (true, Some(clock::now_ms())));
    }

    pub fn finish_at_once(&self) {
        self.plan().into_iter().filter(|step| !matches!(step, Step::Gate(_))).for_each(|step| self.take(step));
    }

    fn break_off(&self) {
        self.take(Step::End(Ending::Stopped));
        if self.run.as_ref().and_then(Run::stage).is_some_and(|stage| !stage.is_last()) {
            self.take(Step::Run(Stage::Failed));
        }
    }

    fn plan(&self) -> Vec<Step> {
        self.run.as_ref().map_or_else(|| plan(&self.reply), |run| run.plan(self.front))
    }

    /// A run may go on after the log has ended.
    fn take(&self, step: Step) {
        if let (Some(run), Step::Run(stage)) = (&self.run, &step) {
            run.reach(*stage);
        }
        if self.ending().is_none() {
            self.log.send_modify(|log| log.push(step));
        }
    }

    /// Whether the step takes a share of the duration. The notice of a run comes at once.
    fn is_paced(&self, step: &Step) -> bool {
        match step {
            Step::Gate(_) | Step::Begin | Step::Run(Stage::Planned | Stage::Refused) => false,
            Step::Run(_) => true,
            _ => self.run.is_none(),
        }
    }

    async fn play(&self, world: &World) {
        let steps = self.plan();
        let paced = steps.iter().filter(|step| self.is_paced(step)).count().max(1);
        let pause = (Duration::from_millis(self.reply.duration_ms) / paced as u32).max(LEAST_PAUSE);
        for step in steps {
            if let Step::Gate(point) = step {
                if let Some(gate) = self.reply.gate.as_ref().filter(|gate| gate.at == point) {
                    world.pass_gate(&gate.name).await;
                }
                continue;
            }
            if step != Step::Begin {
                tokio::time::sleep(if self.is_paced(&step) { pause } else { LEAST_PAUSE }).await;
            }
            self.take(step);
        }
    }
}

pub struct Follower {
    log: watch::Receiver<Vec<Step>>,
    next: usize,
}

impl Follower {
    /// `None` once the end has been given. Safe to cancel.
    pub async fn next(&mut self) -> Option<Step> {
        let next = self.next;
        let log = self.log.wait_for(|log| log.len() > next || matches!(log.last(), Some(Step::End(_)))).await.ok()?;
        self.next += 1;
        log.get(next).cloned()
    }
}
