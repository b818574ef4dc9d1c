//! Every prompt is a job in the journal. This layer queues, paces, runs and recovers them, and knows no selector.

mod attempt;
mod awake;
mod examine;
mod journal;
mod limits;
mod notices;
pub mod output;
mod prepare;
mod queue;
mod records;
mod reports;
mod runner;
pub mod schema;
mod tabs;
mod ticket;

pub use limits::Cooldown;
pub use queue::{Pause, Queue};
pub use records::*;
pub use reports::*;
pub use ticket::Ticket;
