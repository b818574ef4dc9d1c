//! Where a job stands, and the turns that brought it there. The journal stores it as JSON.

use crate::base::failure::{Code, Failure};
use crate::sites::TurnIds;
use crate::sites::models::Model;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub state: State,
    pub turn: JobTurn,
    pub earlier: Vec<PastTurn>,
    /// The saved chat that the job's prompt went to.
    pub chat: Option<String>,
    /// The research that the present turn has started.
    pub run: Option<Run>,
    /// How often the browser was lost, or a chat could not be reopened.
    pub setbacks: u32,
    /// How often the owner died while it worked on this job.
    pub deaths: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Nothing of this turn has left, and it has no tab.
    #[default]
    Waiting,
    /// Its tab opens the chat and enters the prompt.
    Composing,
    /// Only the press of Send is left.
    Composed,
    /// It gives its tab back unsent.
    Leaving,
    /// Recorded before Send is pressed.
    Pressing,
    /// The tab that sent it waits for the answer.
    Following(TurnIds),
    /// Sent, and without a tab until the next look.
    InFlight {
        ids: TurnIds,
        look_at: Timestamp,
    },
    /// A tab reopens its chat.
    Looking(TurnIds),
    /// A look has found the answer, and checks it against the form that was asked for.
    Judging(TurnIds),
    /// Cancelled, and its tab is not back yet.
    Stopping(Delivery),
    /// The answer is in the journal, and its files are still to be written.
    Answered,
    Writing,
    Saved(Vec<PathBuf>),
    Unwritten(Failure),
    /// Its output was already there.
    Skipped(Vec<PathBuf>),
    Failed(Delivery),
}

/// What became of the prompt of a turn that gave no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// It never left, or the site turned it away at the door.
    NotSent,
    /// Send may have been pressed, and there is no chat to look in.
    Unknown,
    /// The site may hold its answer.
    Pending(TurnIds),
    /// Its chat was read and held no answer. One may look again, but asking anew is no longer a double.
    Doubtful(TurnIds),
    /// It was sent, and nothing more can come of it.
    Spent,
    /// It may have been sent, and its caller gave it up.
    Dropped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its deadline counts from here: its start, or when a caller asked for it again.
    pub since: Timestamp,
    /// The plan and the step, as last seen. `None` until the site has shown the run.
    pub progress: Option<String>,
}

impl Run {
    pub fn progress_in_words(&self) -> &str {
        self.progress.as_deref().unwrap_or("starting research")
    }
}

/// One message of a job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobTurn {
    pub model: Model,
    pub words: Words,
    pub cause: Cause,
    /// How often a caller had its chat reopened after it had failed.
    pub looks: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    #[default]
    Prompt,
    /// With what was wrong in the answer.
    Correction(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    Call,
    Retry,
    Fallback,
    UnfitAnswer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastTurn {
    #[serde(flatten)]
    pub turn: JobTurn,
    pub ended_as: Code,
    pub was_sent: bool,
}

impl State {
    pub fn has_tab(&self) -> bool {
        self.is_before_press()
            || matches!(
                self,
                Self::Pressing | Self::Following(_) | Self::Looking(_) | Self::Judging(_) | Self::Stopping(_)
            )
    }

    /// It has a tab, and nothing has left.
    pub fn is_before_press(&self) -> bool {
        matches!(self, Self::Composing | Self::Composed | Self::Leaving)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self, Self::Saved(_) | Self::Unwritten(_) | Self::Skipped(_) | Self::Failed(_))
    }

    /// It has ended, and still owes its caller an answer or a file.
    pub fn is_collectable(&self) -> bool {
        matches!(self, Self::Unwritten(_) | Self::Failed(Delivery::Pending(_)))
    }

    /// Whether the present turn reached the site, or may have.
    pub fn may_have_sent(&self) -> bool {
        match self {
            Self::Waiting | Self::Skipped(_) => false,
            Self::Stopping(delivery) | Self::Failed(delivery) => *delivery != Delivery::NotSent,
            other => !other.is_before_press(),
        }
    }
}

impl Record {
    pub fn new(model: Model) -> Self {
        Self { turn: JobTurn { model, ..JobTurn::default() }, ..Self::default() }
    }

    pub fn is_correcting(&self) -> bool {
        self.turn.words != Words::Prompt
    }

    /// True once the job would go on without its caller.
    pub fn is_under_way(&self) -> bool {
        self.state.may_have_sent() || self.is_correcting()
    }

    /// The model of each message that reached a site, or may have.
    pub fn messages(&self) -> impl Iterator<Item = &Model> {
        let past = self.earlier.iter().filter(|past| past.was_sent).map(|past| &past.turn.model);
        past.chain(self.state.may_have_sent().then_some(&self.turn.model))
    }

    /// Each turn since the job was last called for, with the turn that it led to.
    pub fn changes(&self) -> impl Iterator<Item = (&PastTurn, &JobTurn)> {
        let next = |at: usize| self.earlier.get(at + 1).map_or(&self.turn, |past| &past.turn);
        let first = (0..self.earlier.len()).rfind(|at| next(*at).cause == Cause::Call).map_or(0, |at| at + 1);
        (first..self.earlier.len()).map(move |at| (&self.earlier[at], next(at)))
    }

    /// Takes out the words of a chat.
    pub fn erase(&mut self) {
        for turn in self.earlier.iter_mut().map(|past| &mut past.turn).chain([&mut self.turn]) {
            if let Words::Correction(fault) = &mut turn.words {
                fault.clear();
            }
        }
    }
}
