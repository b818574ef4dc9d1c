//! Scripted stand-ins for the ChatGPT and Claude web apps. `README.md` describes every option.

mod chatgpt;
mod claude;
mod clock;
mod control;
mod file;
mod foreign;
mod history;
mod models;
mod pages;
mod pipe;
mod plan;
mod png;
mod presence;
mod projects;
mod protobuf;
mod record;
mod reply;
mod research;
pub mod secrets;
mod setup;
mod site;
mod turn;
mod unknown_wire;
mod uploads;
mod world;

pub use file::File;
pub use models::{Account, Effort, Model};
pub use projects::Project;
pub use record::{Cause, Delay, Received, Sent};
pub use reply::{Citation, Ending, Gate, GatePoint, Images, Rejection, Reply, Research, Shape, Transport};
pub use research::{RESEARCH_CLOSING, RESEARCH_LIMIT, RESEARCH_NOTICE, RESEARCH_STEPS, RESEARCH_TITLE};
pub use setup::{Consent, Front, Language, Mangles, OlderModels, Pill, Session, Setup, Stored};
pub use site::Site;

/// What ChatGPT's socket says in a chat that is nobody's turn.
pub const OTHER_CHATS_WORDS: &str = "Private words of another chat";
