//! Each site is a profile (data) and a decoder (bytes in, a reading out). Nothing here waits or knows of jobs.

mod account;
mod chatgpt;
mod claude;
mod decoder;
mod definition;
mod glimpse;
pub mod mask;
pub mod models;
mod outgoing;
mod parts;
pub mod profile;
mod registry;
pub mod rendered;
pub mod replay;
mod saved;
mod sse;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;

pub use account::*;
pub use decoder::*;
pub use glimpse::{Activity, Glimpse};
pub use outgoing::*;

pub use registry::SiteId;

const TWO_ANSWERS: &str = "The site offered two answers to choose from. This is the first.";
