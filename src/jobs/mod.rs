//! Every prompt is a job in the journal. This layer queues, paces, runs and recovers them, and knows no selector.
//!
//! `machine` and `scheduler` decide, and do no waiting. `queue` and `errand` carry out what they decide.

mod account;
mod awake;
mod call_handle;
mod chores;
pub mod edit;
mod errand;
mod finding;
mod form;
mod identity;
mod journal;
mod machine;
mod notices;
pub mod output;
mod overview;
mod queue;
mod records;
mod scheduler;
pub mod schema;
#[cfg(test)]
mod simulation;
mod sites;
mod tabs;

pub use call_handle::CallHandle;
pub use identity::{is_unknown_id, job_id, new_call_id, split_id, unknown_id};
pub use journal::{Exchange, JobDetails, ListOrder, Listing, Period, Series, Usage};
pub use overview::*;
pub use queue::{Pause, Queue};
pub use records::*;
pub use scheduler::{Cooldown, MOST_TABS};
