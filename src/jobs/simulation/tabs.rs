//! A job's tab on a simulated site, with every way in which a real turn ends.

use super::site::{Message, Reply};
use super::world::{Died, World};
use crate::base::failure::{Code, Failure, Scope};
use crate::jobs::machine::Event;
use crate::jobs::scheduler::{JobNumber, Order, TabReport, Task};
use crate::jobs::{Done, Form, Output};
use crate::sites::{SiteId, TurnIds};
use crate::turn::Fate;
use jiff::{SignedDuration, Timestamp};

const FAILURES_TO_LOOK: [Code; 7] = [
    Code::BrowserLost,
    Code::BrowserLost,
    Code::NoNetwork,
    Code::NoDisplay,
    Code::SiteChanged,
    Code::SiteError,
    Code::NeedsHuman,
];

pub struct SimulatedTab {
    pub task: Task,
    pub stage: Stage,
    chat: Option<usize>,
    started: Timestamp,
    is_interrupted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Opening,
    AwaitingPress(Timestamp),
    Pressing,
    /// The send is held, and goes out by itself if its tab is lost.
    Held,
    /// The site has the message, and has yet to name its chat.
    Unnamed(usize),
    Following(usize),
    Judging(usize),
    AwaitingOrder,
}

impl World {
    pub fn open_tab(&mut self, job: JobNumber, task: Task) {
        if task.is_run {
            self.check_look(&task);
        }
        let named = task.sent.as_ref().map_or(task.question.chat.as_ref(), |ids| ids.chat.as_ref());
        let chat = named.map(|chat| chat.parse().unwrap());
        let tab = SimulatedTab { task, chat, stage: Stage::Opening, started: self.now, is_interrupted: false };
        assert!(self.tabs.insert(job, tab).is_none(), "Rule 4: job {job} has two tabs");
    }

    pub fn take_order(&mut self, job: JobNumber, order: Order) {
        let tab = self.tabs.get_mut(&job).unwrap();
        match order {
            Order::Press => {
                assert!(matches!(tab.stage, Stage::AwaitingPress(_)));
                assert!(
                    !self.ledger.warned.contains(&tab.task.site),
                    "a send to a site that has warned about the account"
                );
                tab.stage = Stage::Pressing;
            }
            Order::AskAgain(question) => {
                (tab.task.question, tab.task.sent, tab.stage, tab.started) = (question, None, Stage::Opening, self.now)
            }
            Order::Interrupt => tab.is_interrupted = true,
            Order::Glimpse => {}
            Order::SetTimeout(timeout) => tab.task.timeout = timeout,
        }
    }

    pub fn close_tab(&mut self, job: JobNumber) {
        assert!(
            self.tabs.remove(&job).is_none_or(|tab| tab.stage == Stage::AwaitingOrder),
            "a tab was taken from under its work"
        );
    }

    pub fn lose_tab(&mut self, job: JobNumber) {
        if matches!(self.tabs[&job].stage, Stage::Pressing | Stage::Held)
            && self.random.bool()
            && self.turned_away(job).is_none()
        {
            self.send(job);
        }
    }

    pub fn can_work(&self, job: JobNumber) -> bool {
        let tab = &self.tabs[&job];
        match tab.stage {
            Stage::AwaitingOrder => false,
            _ if tab.is_interrupted => true,
            Stage::AwaitingPress(_) => false,
            _ => self.tab_due(job).is_none_or(|due| due <= self.now),
        }
    }

    pub fn tab_due(&self, job: JobNumber) -> Option<Timestamp> {
        let tab = &self.tabs[&job];
        let Stage::Following(message) = tab.stage else { return None };
        let message = &self.messages[message];
        (!message.is_run).then(|| message.ends_at.min(tab.started + tab.task.timeout))
    }

    pub fn work_tab(&mut self, job: JobNumber) -> Result<(), Died> {
        let (tab, now) = (&self.tabs[&job], self.now);
        let (stage, site) = (tab.stage, tab.task.site);
        // An interruption can cross whatever the tab was about to report.
        if tab.is_interrupted && (matches!(stage, Stage::AwaitingPress(_)) || self.random.bool()) {
            return self.fail(job, Code::Cancelled.because("Interrupted."), Fate::Unseen);
        }
        if self.is_unlucky(1) && !matches!(stage, Stage::Judging(_)) {
            let code = self.random.choice(FAILURES_TO_LOOK).unwrap();
            self.lose_tab(job);
            return self.fail(job, code.because("Bad luck."), Fate::Unseen);
        }
        match stage {
            Stage::Opening => self.open_chat(job),
            Stage::Pressing if self.is_unlucky(1) => self.go_on(job, Stage::Opening, Event::NothingLeft),
            Stage::Pressing => {
                // Claude's page makes up the id of its chat, and ChatGPT's stream tells it later.
                if site == SiteId::Claude {
                    self.chat_of_tab(job);
                }
                let (chat, prompt) = (self.tabs[&job].chat.map(|chat| chat.to_string()), self.prompt_id(job));
                self.go_on(job, Stage::Held, Event::Sent(TurnIds { chat, prompt: Some(prompt), answer: None }))
            }
            Stage::Held => match self.turned_away(job) {
                Some(failure) => self.fail(job, failure, Fate::TurnedAway),
                None => {
                    let is_named = self.tabs[&job].chat.is_some();
                    let message = self.send(job);
                    self.messages[message].is_traceable = is_named;
                    self.tabs.get_mut(&job).unwrap().stage =
                        if is_named { Stage::Following(message) } else { Stage::Unnamed(message) };
                    Ok(())
                }
            },
            Stage::Unnamed(message) => {
                let ids = TurnIds {
                    chat: Some(self.messages[message].chat.to_string()),
                    prompt: Some(self.prompt_id(job)),
                    answer: None,
                };
                self.go_on(job, Stage::Following(message), Event::Sent(ids))?;
                self.messages[message].is_traceable = true;
                Ok(())
            }
            Stage::Following(message) if self.messages[message].is_run && self.messages[message].ends_at > now => {
                self.go_on(job, Stage::AwaitingOrder, Event::Researching("at step 1".into()))
            }
            Stage::Following(message) if self.messages[message].ends_at > now => {
                self.fail(job, Code::TimedOut.because("Too slow."), Fate::Unseen)
            }
            Stage::Following(message) | Stage::Judging(message) => self.read_reply(job, message),
            Stage::AwaitingPress(_) | Stage::AwaitingOrder => unreachable!("a tab that waits"),
        }
    }

    fn open_chat(&mut self, job: JobNumber) -> Result<(), Died> {
        let task = &self.tabs[&job].task;
        let (sent, lacks_model) = (task.sent.clone(), task.question.choice.model.as_deref() == Some("nosuch"));
        if self.sites[&task.site].is_signed_out {
            self.count("sign-out");
            return self.fail(job, Code::SignedOut.because("Signed out."), Fate::Unseen);
        }
        if self.is_unlucky(1) {
            let notice = self.random.choice([Code::RateLimited, Code::NeedsHuman]).unwrap();
            self.report(job, TabReport::Noticed(notice.because("A notice.")))?;
        }
        self.report(job, TabReport::Admitted)?;
        match sent {
            None if lacks_model => self.fail(job, Code::ModelUnavailable.because("No such model."), Fate::Unseen),
            None => self.go_on(job, Stage::AwaitingPress(self.now), Event::Composed),
            Some(ids) => {
                self.count("look");
                let (is_run, site) = (self.tabs[&job].task.is_run, self.tabs[&job].task.site);
                if is_run && (self.sites[&site].refuses_reads || self.is_unlucky(2)) {
                    self.count("throttled look");
                    return self.fail(job, Failure::limit(Scope::Site, None, "Too many reads."), Fate::Unseen);
                }
                let Some(&message) = self.ledger.message_ids.get(&ids.prompt.unwrap()) else {
                    return self.fail(job, Code::Unconfirmed.because("Not in its chat."), Fate::Absent);
                };
                self.tabs.get_mut(&job).unwrap().stage = Stage::Following(message);
                Ok(())
            }
        }
    }

    /// The same from a press until its send, and never again.
    fn prompt_id(&self, job: JobNumber) -> String {
        format!("{job} {}", self.tabs[&job].started)
    }

    fn chat_of_tab(&mut self, job: JobNumber) -> usize {
        self.chats += 1;
        *self.tabs.get_mut(&job).unwrap().chat.get_or_insert(self.chats)
    }

    fn turned_away(&mut self, job: JobNumber) -> Option<Failure> {
        let site = &self.sites[&self.tabs[&job].task.site];
        match site.capped_until.filter(|until| *until > self.now) {
            _ if site.warns => Some(Code::AccountWarning.because("Unusual activity.")),
            _ if site.is_signed_out => Some(Code::SignedOut.because("Signed out.")),
            until => Some(Failure::limit(
                if self.random.bool() { Scope::Site } else { Scope::Model },
                Some(until?),
                "A cap.",
            )),
        }
    }

    fn send(&mut self, job: JobNumber) -> usize {
        let (chat, is_unlucky) = (self.chat_of_tab(job), self.is_unlucky(2));
        let task = &self.tabs[&job].task;
        let reply = match () {
            () if is_unlucky => {
                self.random.choice([Reply::Error, Reply::Error, Reply::Cap, Reply::Refusal, Reply::Lost]).unwrap()
            }
            () if !matches!(task.output, Output::Text { form: Form::Json { .. }, .. }) => Reply::Answer,
            () if task.question.prompt.starts_with("unfit") || (self.faultiness > 0 && self.random.bool()) => {
                Reply::Unfit
            }
            () => Reply::Answer,
        };
        // A site may start research that nobody asked for.
        let is_run = task.question.wants_research() || (self.faultiness > 0 && self.random.u8(..40) == 0);
        let seconds = self.random.choice(if is_run { [10, 90, 240] } else { [1, 5, 60] }).unwrap();
        let ends_at = self.now + SignedDuration::from_secs(seconds);
        let words = task.question.prompt.clone();
        let message =
            Message { job: task.id.clone(), site: task.site, chat, words, ends_at, reply, is_run, is_traceable: false };
        self.tell(|| format!("the site takes {message:?}"));
        self.check_send(&message);
        self.ledger.message_ids.insert(self.prompt_id(job), self.messages.len());
        self.messages.push(message);
        self.messages.len() - 1
    }

    fn read_reply(&mut self, job: JobNumber, message: usize) -> Result<(), Died> {
        let (tab, reply) = (&self.tabs[&job], self.messages[message].reply);
        if tab.task.sent.is_some()
            && tab.stage != Stage::Judging(message)
            && matches!(reply, Reply::Answer | Reply::Unfit)
        {
            return self.go_on(job, Stage::Judging(message), Event::Found);
        }
        if self.messages[message].words.starts_with("poison") {
            return Err(self.crash());
        }
        match reply {
            Reply::Answer => {
                let done = Done { text: message.to_string(), ..Done::default() };
                self.go_on(job, Stage::AwaitingOrder, Event::Answered(Box::new(done)))?;
                self.ledger.taken.insert(self.messages[message].job.clone());
                Ok(())
            }
            Reply::Unfit => self.go_on(job, Stage::AwaitingOrder, Event::Unfit(Code::InvalidJson.because("Unfit."))),
            Reply::Error => self.fail(job, Code::SiteError.because("It broke."), Fate::Failed),
            Reply::Cap => self.fail(job, Failure::limit(Scope::Model, None, "A cap."), Fate::Failed),
            Reply::Refusal => self.fail(job, Code::Refused.because("No."), Fate::Failed),
            Reply::Lost => self.fail(job, Code::Incomplete.because("Cut off."), Fate::Unfinished),
        }
    }

    fn fail(&mut self, job: JobNumber, failure: Failure, fate: Fate) -> Result<(), Died> {
        let (code, site) = (failure.code, self.tabs[&job].task.site);
        self.go_on(job, Stage::AwaitingOrder, Event::Failed(failure, fate))?;
        match code {
            Code::AccountWarning => _ = self.ledger.warned.insert(site),
            Code::RateLimited => self.count("cap"),
            _ => {}
        }
        Ok(())
    }

    fn go_on(&mut self, job: JobNumber, stage: Stage, event: Event) -> Result<(), Died> {
        self.tabs.get_mut(&job).unwrap().stage = stage;
        self.report(job, TabReport::Turn(event))
    }
}
