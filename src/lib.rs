//! Drives ChatGPT and Claude in one shared Chromium for coding agents and scripts.
//!
//! Imports point down this list, never up. `docs/architecture.md` says what each layer must not know.
//! The layers are private, so that the compiler finds code which nothing uses.

mod cli;

mod server;

mod tools;

mod jobs;

mod turn;

mod sites;

mod browser;

mod text;

mod base;

/// For the end-to-end test that words every failure for every door.
#[doc(hidden)]
pub use base::{door, failure, next_step};
pub use cli::main;
