//! What passes between the scheduler and whatever works the tabs and the disk: the real owner, or a simulation.

use crate::base::failure::{Failure, Result};
use crate::jobs::machine::Event;
use crate::jobs::output::{Permit, Written};
use crate::jobs::{Outcome, Output};
use crate::sites::{Glimpse, SiteId, TurnIds};
use crate::turn::Question;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Jobs that were added earlier have lower numbers.
pub type JobNumber = u64;

#[derive(Debug)]
pub enum Effect {
    /// Takes a tab, which stays the job's until `Release`.
    Start(JobNumber, Box<Task>),
    Order(JobNumber, Order),
    Release(JobNumber),
    Write(JobNumber, Box<Outcome>, Permit),
    /// Files or folders of the home's own store that nothing needs any more.
    Remove(Vec<PathBuf>),
    /// Gives the account back the person's own picker choices.
    PutBack(SiteId),
    Notify(SiteId, Failure),
    /// A run of research has ended with nobody waiting.
    Announce {
        site: SiteId,
        job: String,
        has_report: bool,
    },
}

/// For a job that has a tab.
#[derive(Clone, Debug)]
pub enum Order {
    Press,
    AskAgain(Question),
    Interrupt,
    SetTimeout(Duration),
    /// Report once what the model is doing.
    Glimpse,
}

/// What a job's tab is to do.
#[derive(Debug)]
pub struct Task {
    pub id: String,
    pub site: SiteId,
    pub question: Question,
    /// The turn to collect. Without it, the question is asked.
    pub sent: Option<TurnIds>,
    /// That turn is research, so one look at its stored chat is all that the tab is for.
    pub is_run: bool,
    pub sequel: Sequel,
    pub output: Output,
    pub timeout: Duration,
}

/// Whether another turn will be asked in a job's chat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequel {
    /// It is one job of many, whose tabs are better spent on the rest.
    Unlikely,
    Possible,
    /// A job is waiting to.
    Due,
}

#[derive(Debug)]
pub enum TabReport {
    Step(String),
    Glimpse(Option<Glimpse>),
    /// The page is signed in and shows no check.
    Admitted,
    /// A limit or a need for the person, met while the turn goes on.
    Noticed(Failure),
    Turn(Event),
    Written(Result<Written>),
}

/// What the scheduler must know of the world in order to decide. Nothing here changes it.
pub trait Surroundings: Send {
    fn has_file(&self, path: &Path) -> bool;

    fn text_of(&self, path: &Path) -> String;

    fn chat_link(&self, site: SiteId, chat: &str) -> Option<String>;
}
