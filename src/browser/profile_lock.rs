//! Chromium lets one process hold a profile. This waits for the last one to let go.

use crate::base::failure::{Code, Result};
use crate::base::home::Home;
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// A browser whose owner died quits well within this.
const TIME_TO_QUIT: Duration = Duration::from_secs(3);

pub async fn wait_until_free(home: &Home) -> Result<()> {
    let Some(holder) = holder_after_waiting(home).await else { return Ok(()) };
    let is_our_orphan = std::fs::read_to_string(home.browser_pid()).is_ok_and(|pid| pid == holder.to_string());
    if let Some(orphan) = Pid::from_raw(holder).filter(|_| is_our_orphan) {
        let _ = kill_process(orphan, Signal::KILL);
        if holder_after_waiting(home).await.is_none() {
            return Ok(());
        }
    }
    Err(Code::NoBrowser.because(format!(
        "The profile {} is open in another browser (process {holder}). Quit that browser and try again.",
        home.profile().display()
    )))
}

/// The process that last took the profile.
pub fn holder(home: &Home) -> Option<i32> {
    home.profile().join("SingletonLock").read_link().ok()?.to_string_lossy().rsplit('-').next()?.parse().ok()
}

async fn holder_after_waiting(home: &Home) -> Option<i32> {
    let (profile, started) = (home.profile(), Instant::now());
    let lock = profile.join("SingletonLock");
    loop {
        let pid = holder(home)?;
        // A process id may be a zombie's or reused; only a live holder listens.
        if profile.join("SingletonSocket").read_link().and_then(UnixStream::connect).is_err() {
            let _ = std::fs::remove_file(&lock);
            return None;
        }
        if started.elapsed() > TIME_TO_QUIT {
            return Some(pid);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
