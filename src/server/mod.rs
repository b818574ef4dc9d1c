//! The ways in, who may enter, and the split between a front and the one owner of a home.

mod access;
mod api;
mod front;
mod health;
pub mod http;
mod link;
mod mcp;
pub mod models;
mod openapi;
mod oversized;
pub mod owner;
mod page;
mod peer;
pub mod protocol;
pub mod snapshot;
pub mod stdio;

pub use front::{CallNews, Front, Receipt, Update};
pub use link::Link;

use tokio::signal::unix::{SignalKind, signal};

/// Resolves on SIGTERM or SIGINT.
pub fn asked_to_end() -> impl Future<Output = ()> {
    let signals = [SignalKind::terminate(), SignalKind::interrupt()].map(signal);
    async move {
        let [Ok(mut terminate), Ok(mut interrupt)] = signals else { return std::future::pending().await };
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}
