//! The real binary and a real Chromium against the stand-in sites. One test program, because linking is slow.

#[macro_use]
mod harness;

mod access;
mod browser;
mod finishing;
mod http;
mod images;
mod input;
mod jobs;
mod json;
mod limits;
mod recovery;
mod sending;
mod setup;
mod site_changes;
mod tools;
