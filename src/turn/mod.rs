//! One prompt in one tab: open, compose, send, watch, read. The same flow serves every site.
//!
//! `flow` has the order of the steps. Each folder but `choices` is one step, whose types borrow the turn's `Visit`.

mod account;
mod bundle;
mod checking;
mod choices;
mod dialog;
mod flow;
mod menus;
mod opening;
mod probe;
mod projects;
mod reading;
mod sending;
mod site;
mod supervisor;
mod tab;
mod terms;
mod visit;
mod wire;

pub use account::{AccountReader, StoredTurn};
pub use bundle::prune as prune_bundles;
pub use checking::{Checkup, Finding, Proof};
pub use choices::{Choice, Disturbance, Remembered};
pub use flow::Turn;
pub use menus::{Availability, Lineup};
pub use opening::start_page;
pub use probe::SCRIPTS;
pub use projects::KnownProjects;
pub use site::Site;
pub use supervisor::Supervisor;
pub use tab::ChatTab;
pub use terms::{Fate, FetchedAnswer, Heard, MadeFile, Question, Sent, TimeLimits};

use std::time::Duration;

/// How long a control gets to show that it was used.
const TIME_TO_REACT: Duration = Duration::from_secs(3);
