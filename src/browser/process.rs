//! Starts the browser's process, with the DevTools pipe on its descriptors 3 and 4.

use super::channel::Channel;
use super::launch::{Launch, no_display};
use super::programs::INSTALL_CHROME;
use crate::base::excerpt;
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::home::Home;
use chromiumoxide_cdp::cdp::browser_protocol::browser::GetVersionParams;
use command_fds::{CommandFdExt, FdMapping};
use std::fs::File;
use std::io::{Read, Seek};
use tokio::net::unix::pipe;
use tokio::process::Child;

/// Returns once the browser answers.
pub async fn spawn(home: &Home, launch: &Launch) -> Result<(Channel, Child)> {
    let mut command = launch.command(home)?;
    launch.wait_for_profile(home).await?;
    let (browser_reads, we_write) = std::io::pipe().map_err(internal)?;
    let (we_read, browser_writes) = std::io::pipe().map_err(internal)?;
    let pipes = vec![
        FdMapping { parent_fd: browser_reads.into(), child_fd: 3 },
        FdMapping { parent_fd: browser_writes.into(), child_fd: 4 },
    ];
    // Unnamed, because a browser may print addresses and headers.
    let complaints = tempfile::tempfile().map_err(internal)?;
    command.args(["--remote-debugging-pipe", "--no-startup-window", "--disable-back-forward-cache"]);
    command.stderr(complaints.try_clone().map_err(internal)?).kill_on_drop(true);
    let child = command.fd_mappings(pipes).map_err(internal)?.spawn().map_err(|error| {
        Code::NoBrowser.because(format!("The browser did not start: {error}. Check GPT_TOOLS_BROWSER."))
    })?;
    // Our copies of the browser's ends would hide its exit.
    drop(command);
    let _ = std::fs::write(home.browser_pid(), child.id().unwrap_or_default().to_string());
    let channel = Channel::connect(
        pipe::Receiver::from_owned_fd(we_read.into()).map_err(internal)?,
        pipe::Sender::from_owned_fd(we_write.into()).map_err(internal)?,
    );
    if channel.run(GetVersionParams::default()).await.is_err() {
        return Err(failure_to_start(complaints));
    }
    launch.bind(home)?;
    Ok((channel, child))
}

fn failure_to_start(mut complaints: File) -> Failure {
    let mut bytes = Vec::new();
    let _ = complaints.rewind().and_then(|()| complaints.read_to_end(&mut bytes));
    let said = String::from_utf8_lossy(&bytes);
    if ["Missing X server", "platform failed to initialize", "cannot open display"].iter().any(|s| said.contains(s)) {
        return no_display("The browser could not open the display.");
    }
    if said.contains("No usable sandbox") {
        return Code::NoBrowser
            .because(format!("The system does not allow this browser its sandbox. {INSTALL_CHROME}."));
    }
    Code::NoBrowser.because(format!(
        "The browser quit as it started, saying \"{}\". Check GPT_TOOLS_BROWSER and GPT_TOOLS_BROWSER_ARGS.",
        excerpt(said.lines().next_back().unwrap_or_default(), 300)
    ))
}
