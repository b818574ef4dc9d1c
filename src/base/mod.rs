//! What every layer shares: failures, the home folder, settings and file handling.

pub mod door;
pub mod failure;
pub mod files;
pub mod home;
pub mod next_step;
pub mod settings;

use sha1::{Digest, Sha1};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn sha1_hex(bytes: impl AsRef<[u8]>) -> String {
    Sha1::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// For a pattern that is written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a literal pattern")
}

/// Locks past a panic, so that one failed job cannot take the others with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The start of `text` on one line, for quoting in a message.
pub fn excerpt(text: &str, most_chars: usize) -> String {
    let end = text.char_indices().nth(most_chars).map_or(text.len(), |(at, _)| at);
    let words = text[..end].split_whitespace().collect::<Vec<_>>().join(" ");
    if end < text.len() { words + "…" } else { words }
}
