//! What a turn needs of whoever runs it.

use super::choices::Remembered;
use super::terms::Sent;
use crate::base::failure::{Failure, Result};
use crate::sites::Glimpse;
use futures::future::BoxFuture;
use std::time::Duration;
use tokio::sync::watch;

/// Whoever runs a turn. It paces sends and keeps the record that outlives a crash.
pub trait Supervisor: Sync {
    fn step(&self, step: &str);

    /// The page is signed in and shows no check.
    fn admitted(&self);

    /// Resolves when Send may be pressed, and it is on record that it may have been.
    /// This wait does not count against the turn's deadline.
    fn clear_to_press(&self) -> BoxFuture<'_, Result<()>>;

    /// What came of the press. It is durable when this resolves.
    fn record(&self, sent: &Sent) -> BoxFuture<'_, Result<()>>;

    /// A limit or a need for the person, met while the turn goes on.
    fn noticed(&self, notice: &Failure);

    /// Must be durable when it returns.
    fn remember(&self, choices: &Remembered) -> Result<()>;

    /// Calls `look` only if somebody has asked what the model is doing.
    fn offer_glimpse(&self, _look: &dyn Fn() -> Option<Glimpse>) {}

    /// The turn's timeout, if that can change while it runs.
    fn timeout(&self) -> Option<watch::Receiver<Duration>> {
        None
    }
}
