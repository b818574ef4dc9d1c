//! Signing in. Some identity providers refuse a browser that is being driven, so this one has nothing attached.

use super::print;
use crate::base::failure::{Code, Result, internal};
use crate::browser::{Launch, wait_for_profile};
use crate::server::Front;
use crate::server::protocol::Request;
use crate::sites::SiteId;
use crate::turn::{Checkup, Finding};
use rustix::process::{Pid, Signal, kill_process};
use std::sync::LazyLock;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, BufReader, Stdin, stdin};
use tokio::process::Child;
use tokio::sync::Mutex;
use tokio::time::timeout;

const TIME_TO_QUIT: Duration = Duration::from_secs(15);

pub async fn run(front: &Front, site: SiteId) -> Result<()> {
    let mut launch = Launch::new(&front.home, &front.settings);
    if launch.attach.is_some() {
        return Err(Code::BadInput
            .because(format!("gpt-tools is set to attach to your own Chrome. Sign in to {} there.", site.title())));
    }
    launch.headless = false;
    let mut command = launch.command(&front.home)?;

    let mut loan = front.link(false).await?;
    loan.ask::<bool>(&Request::Lend).await?;
    wait_for_profile(&front.home).await?;
    let mut browser = command.arg(site.base_url(&front.settings).as_str()).spawn().map_err(internal)?;
    print(&format!("Sign in to {} in the browser window. Then quit that browser, or press Enter here.", site.title()))?;
    tokio::select! {
        status = browser.wait() => if status.is_ok_and(|status| status.code().is_some_and(|code| code != 0)) {
            return Err(Code::NoBrowser.because("The browser failed. Run `gpt-tools doctor` to see why."));
        },
        () = enter_pressed() => quit(browser).await,
        () = crate::server::asked_to_end() => {
            quit(browser).await;
            return Err(Code::Cancelled.because("The sign-in was interrupted."));
        }
    }
    drop(loan);

    let findings: Vec<Finding> =
        front.link(true).await?.ask(&Request::Check { site, checkup: Checkup::default() }).await?;
    findings.into_iter().next().map(|sign_in| sign_in.outcome).transpose()?;
    print(&format!("Signed in to {}.", site.title()))
}

/// Never resolves if there is no input to read.
async fn enter_pressed() {
    // One reader for every sign-in, because a read that was given up still takes the next line.
    static INPUT: LazyLock<Mutex<BufReader<Stdin>>> = LazyLock::new(|| BufReader::new(stdin()).into());
    if !matches!(INPUT.lock().await.read_line(&mut String::new()).await, Ok(1..)) {
        std::future::pending().await
    }
}

/// Chromium takes SIGINT as an order to quit in good order, which saves the new cookies.
async fn quit(mut browser: Child) {
    if let Some(pid) = browser.id().and_then(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process(pid, Signal::INT);
    }
    if timeout(TIME_TO_QUIT, browser.wait()).await.is_err() {
        let _ = browser.kill().await;
    }
}
