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
    log: watch::Sender<Vec<Step>>,
    stop: Notify,
}

impl Turn {
    pub fn new(front: Front, sent: Sent, reply: Reply, reply_id: String, parent_id: Option<String>) -> Self {
        let images = reply.images.iter().flat_map(|set| (0..set.count).map(|index| set.png(index).into())).collect();
        let log = if reply.rejection.is_some() { vec![Step::End(Ending::StreamError)] } else { Vec::new() };
        Self { front, sent, reply, reply_id, parent_id, images, log: watch::Sender::new(log), stop: Notify::new() }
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
                () = self.stop.notified() => self.log.send_modify(|log| log.push(Step::End(Ending::Stopped))),
            }
        }
        world.amend_send(&self, |sent| (sent.ended, sent.ended_at_ms) = (true, Some(clock::now_ms())));
    }

    async fn play(&self, world: &World) {
        let steps = plan(&self.reply);
        let paced = steps.iter().filter(|step| !matches!(step, Step::Gate(_) | Step::Begin)).count();
        let pause = (Duration::from_millis(self.reply.duration_ms) / paced as u32).max(LEAST_PAUSE);
        for step in steps {
            if let Step::Gate(point) = step {
                if let Some(gate) = self.reply.gate.as_ref().filter(|gate| gate.at == point) {
                    world.pass_gate(&gate.name).await;
                }
                continue;
            }
            if step != Step::Begin {
                tokio::time::sleep(pause).await;
            }
            self.log.send_modify(|log| log.push(step));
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
