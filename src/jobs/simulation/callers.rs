//! Simulated fronts. They submit, repeat, watch, cancel and leave, and mend files as a real front does.

use super::calls;
use super::world::{Died, World};
use crate::base::failure::{Code, Failure};
use crate::jobs::identity::fingerprint;
use crate::jobs::output::Mending;
use crate::jobs::scheduler::{CallerId, Grant};
use crate::jobs::{Call, Outcome, Role, job_id};
use std::collections::BTreeMap;

/// A call that somebody may make any number of times.
pub struct Script {
    pub call: Call,
    /// The ids that it has been given.
    pub ids: Vec<String>,
    /// What each caller was told in the end.
    pub results: Vec<Result<Vec<Outcome>, Failure>>,
}

pub struct Caller {
    pub script: usize,
    pub role: Role,
    /// What it submits.
    call: Call,
    /// The call that an owner has opened for it.
    pub opened: Option<String>,
    pub caller_id: Option<CallerId>,
    outcomes: BTreeMap<usize, Outcome>,
    pub has_news: bool,
}

impl Caller {
    pub fn lose_owner(&mut self) {
        (self.caller_id, self.has_news) = (None, true);
    }
}

impl World {
    pub fn add_script(&mut self, call: Call) -> usize {
        self.scripts.push(Script { call, ids: Vec::new(), results: Vec::new() });
        self.scripts.len() - 1
    }

    pub fn let_someone_call(&mut self) -> Result<(), Died> {
        let known = self.random.choice(0..self.scripts.len());
        let id = known.and_then(|script| self.random.choice(self.scripts[script].ids.clone()));
        match (self.random.u8(..10), known, id) {
            (0..3, Some(script), _) => {
                calls::choose_options(&mut self.random, &mut self.scripts[script].call);
                self.submit(script)
            }
            (3..5, Some(script), Some(id)) => self.watch(script, id),
            (_, _, id) => {
                let earlier = known.zip(id).and_then(|(script, id)| {
                    let call = &self.scripts[script].call;
                    let first = call.jobs[0].as_ref().ok().filter(|spec| !spec.temporary)?;
                    Some((job_id(&id, call.jobs.len(), 0), first.site))
                });
                let call = calls::any(&mut self.random, self.scripts.len(), earlier);
                let script = self.add_script(call);
                self.submit(script)
            }
        }
    }

    pub fn submit(&mut self, script: usize) -> Result<(), Died> {
        self.ledger.calls_made += 1;
        let call = Call { id: format!("c{}", self.ledger.calls_made), ..self.scripts[script].call.clone() };
        self.arrive(script, Role::Submitter, call)
    }

    pub fn watch(&mut self, script: usize, id: String) -> Result<(), Died> {
        self.arrive(script, Role::Watcher, Call { id, ..self.scripts[script].call.clone() })
    }

    pub fn arrive(&mut self, script: usize, role: Role, call: Call) -> Result<(), Died> {
        self.callers.push(Caller {
            script,
            role,
            call,
            opened: None,
            caller_id: None,
            outcomes: BTreeMap::new(),
            has_news: true,
        });
        self.work_caller(self.callers.len() - 1)
    }

    pub fn let_someone_cancel(&mut self) -> Result<(), Died> {
        let Some(id) = self.random.choice(Vec::from_iter(self.scripts.iter().flat_map(|script| script.ids.clone())))
        else {
            return Ok(());
        };
        self.cancel(id)
    }

    pub fn cancel(&mut self, id: String) -> Result<(), Died> {
        self.tell(|| format!("{id} is cancelled"));
        self.count("cancel");
        self.note_cancel(&id);
        self.with_owner(|scheduler| scheduler.cancel(&id).unwrap()).map(drop)
    }

    pub fn let_someone_leave(&mut self) -> Result<(), Died> {
        let (Some(at), takes_id) = (self.random.choice(0..self.callers.len()), self.random.bool()) else {
            return Ok(());
        };
        self.leave(at, takes_id)
    }

    pub fn leave(&mut self, at: usize, takes_id: bool) -> Result<(), Died> {
        let Some(caller_id) = self.callers.remove(at).caller_id else { return Ok(()) };
        self.tell(|| format!("caller {caller_id} leaves; with its id: {takes_id}"));
        self.with_owner(|scheduler| {
            if takes_id {
                scheduler.detach(caller_id);
            }
            scheduler.leave(caller_id);
        })
    }

    pub fn work_caller(&mut self, at: usize) -> Result<(), Died> {
        let Some(caller_id) = self.callers[at].caller_id else { return self.connect(at) };
        self.callers[at].has_news = false;
        let status = self.with_owner(|scheduler| scheduler.status(caller_id).unwrap())?;
        let (is_at_rest, is_waiting) = (status.is_at_rest(), status.held + status.blocked > 0);
        self.callers[at].outcomes.extend(status.ended);
        match (is_at_rest, is_waiting) {
            (false, _) => Ok(()),
            (true, true) => {
                let need = status.need.unwrap_or_else(|| Code::Cancelled.because("Held back."));
                self.scripts[self.callers[at].script].results.push(Err(need));
                self.leave(at, true)
            }
            (true, false) => self.conclude(at, caller_id),
        }
    }

    fn connect(&mut self, at: usize) -> Result<(), Died> {
        let caller = &self.callers[at];
        let (call, role, script, is_first) = (caller.call.clone(), caller.role, caller.script, caller.opened.is_none());
        self.tell(|| format!("{role:?} {} of script {script} connects: {:?}", call.id, call.jobs));
        let due = (role == Role::Submitter && is_first).then(|| self.call_to_join(script)).flatten();
        let faultiness = std::mem::take(&mut self.faultiness);
        let opened = self.with_owner(|scheduler| match role {
            Role::Submitter => scheduler.submit(&call, &fingerprint(&call.plan, &call.jobs)),
            Role::Watcher => scheduler.watch(&call.id, is_first),
        });
        self.faultiness = faultiness;
        let (caller_id, opened) = match opened? {
            Ok(opened) => opened,
            Err(refusal) => {
                assert!(refusal.code == Code::OverBudget && due.is_none(), "{refusal}");
                self.scripts[script].results.push(Err(refusal));
                return self.leave(at, false);
            }
        };
        self.tell(|| format!("it is caller {caller_id} of {}", opened.call));
        if role == Role::Submitter && is_first {
            self.check_submission(script, &opened.call, due);
        }
        // The owner can die with the call on record and its reply unsent.
        if self.is_unlucky(1) && self.random.u8(..4) == 0 {
            return Err(self.crash());
        }
        let caller = &mut self.callers[at];
        (caller.caller_id, caller.opened, caller.call.id) = (Some(caller_id), Some(opened.call.clone()), opened.call);
        Ok(())
    }

    fn conclude(&mut self, at: usize, caller_id: CallerId) -> Result<(), Died> {
        let mut outcomes = Vec::from_iter(self.callers[at].outcomes.values().cloned());
        let count = outcomes.len();
        for (when, position) in
            [Mending::AsItEnds, Mending::BeforeResult].into_iter().flat_map(|when| (0..count).map(move |at| (when, at)))
        {
            let outcome = &mut outcomes[position];
            if !when.is_due(outcome) {
                continue;
            }
            let (Some(flaw), job) = (self.disk.flaw(outcome), outcome.id.clone()) else { continue };
            outcome.saved =
                Some(match self.with_owner(|scheduler| scheduler.let_caller_write(caller_id, &job, flaw))? {
                    Ok(Grant::Wait) => return Ok(()),
                    Ok(Grant::Leave) => Ok(Vec::new()),
                    Ok(Grant::Write(permit)) => {
                        let written = self.write(outcome, permit);
                        self.with_owner(|scheduler| scheduler.note_written(caller_id, &job, written.clone()).unwrap())?;
                        written.map(|written| written.files)
                    }
                    Err(refusal) => {
                        self.count("newer call");
                        Err(refusal)
                    }
                });
            self.callers[at]
                .outcomes
                .values_mut()
                .filter(|known| known.id == job)
                .for_each(|known| *known = outcome.clone());
        }
        let Caller { script, call, .. } = self.callers.remove(at);
        self.tell(|| format!("caller {caller_id} gets {outcomes:?}"));
        self.check_result(&call, &outcomes);
        let confirms = !outcomes.iter().any(Outcome::is_unwritten) && !self.is_unlucky(1);
        self.note_result(&call.id, &outcomes, confirms);
        self.scripts[script].results.push(Ok(outcomes));
        self.with_owner(|scheduler| {
            if confirms {
                scheduler.delivered(caller_id);
            }
            scheduler.leave(caller_id);
        })
    }
}
