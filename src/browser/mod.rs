//! Chromium: finding and starting it, the DevTools pipe, background tabs and the window. Knows nothing of chat.

mod binding;
mod channel;
mod decode;
mod desktop;
mod launch;
mod page;
mod private_cache;
mod process;
mod profile_lock;
mod programs;
mod remote;
mod running;
mod tap;

pub use desktop::DESKTOP_VARIABLES;
pub use launch::Launch;
pub use page::{Page, Returned};
pub use profile_lock::holder as profile_holder;
pub use running::{Browser, RestoredWindow, Tab};
pub use tap::{Intercepted, Traffic};

use crate::base::failure::{Code, Failure};

#[derive(Debug, thiserror::Error)]
pub enum BrowserError {
    #[error("The browser or its tab was closed.")]
    Closed,
    #[error("The browser did not answer {0}.")]
    Unresponsive(String),
    /// The browser is well but turned this command down, as it does while a page navigates.
    #[error("The browser refused {method}: {message}.")]
    Refused { method: String, message: String },
    #[error("A page script failed: {0}.")]
    Script(String),
}

impl From<BrowserError> for Failure {
    fn from(error: BrowserError) -> Self {
        match error {
            BrowserError::Script(_) => Code::SiteChanged.because(error.to_string()),
            _ => Code::BrowserLost.because(error.to_string()),
        }
    }
}

type Result<T> = std::result::Result<T, BrowserError>;
