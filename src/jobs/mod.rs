//! Every prompt is a job in the journal. This layer queues, paces, runs and recovers them, and knows no selector.

mod attempt;
mod awake;
mod examine;
mod journal;
mod limits;
pub mod output;
mod queue;
mod records;
mod runner;
mod tabs;
mod ticket;

pub use queue::{Pause, Queue};
pub use records::*;
pub use ticket::Ticket;
