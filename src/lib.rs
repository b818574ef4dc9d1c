//! Drives ChatGPT and Claude in one shared Chromium for coding agents and scripts.
//!
//! Imports point down this list, never up. `docs/architecture.md` says what each layer must not know.

pub mod cli;

pub mod server;

pub mod tools;

pub mod jobs;

pub mod turn;

pub mod sites;

pub mod browser;

pub mod text;

pub mod base;
