//! Signing in. Some identity providers refuse a browser that is being driven, so this one has nothing attached.

use super::doctor;
use crate::base::failure::{Code, Result, internal};
use crate::base::home::Home;
use crate::browser::{Launch, profile_holder};
use crate::server::Front;
use crate::server::protocol::Request;
use crate::sites::SiteId;
use crate::turn::{Checkup, Proof};
use rustix::process::{Pid, Signal, kill_process};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, BufReader, Stdin, stdin};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;
use tokio::time::timeout;

const TIME_TO_QUIT: Duration = Duration::from_secs(15);

/// `say` tells the person. In the middle of another command, it must keep off standard output.
pub async fn run(front: &Front, site: SiteId, say: impl Fn(&str) -> Result<()>) -> Result<()> {
    let mut launch = Launch::new(&front.home, &front.settings);
    if launch.attach.is_some() {
        return Err(Code::BadInput
            .because(format!("gpt-tools is set to attach to your own Chrome. Sign in to {} there.", site.title())));
    }
    launch.headless = false;
    let home = &front.home;
    let mut command = as_own_application(launch.command(home)?);

    let mut loan = front.link(false).await?;
    loan.ask::<bool>(&Request::Lend).await?;
    launch.wait_for_profile(home).await?;
    let mut browser = command.arg(site.base_url(&front.settings).as_str()).spawn().map_err(internal)?;
    let title = site.title();
    say(&format!(
        "Sign in to {title} in the browser window, and pass any check. Then quit that browser, or press Enter here."
    ))?;
    let ended = tokio::select! {
        status = browser.wait() => match status.ok().and_then(|status| status.code()) {
            Some(1..) => return Err(Code::NoBrowser.because("The browser failed. Run `gpt-tools doctor` to see why.")),
            _ => Ok(()),
        },
        () = enter_pressed() => Ok(()),
        () = crate::server::asked_to_end() => Err(Code::Cancelled.because("The sign-in was interrupted.")),
    };
    quit(browser, home).await;
    launch.bind(home)?;
    drop(loan);
    ended?;

    let sign_in = doctor::check(front, site, Checkup::default()).await?.into_iter().next();
    say(&match sign_in.map(|sign_in| sign_in.outcome).transpose()? {
        Some(Proof::Works(_)) => format!("Signed in to {title}."),
        _ => format!("{title} shows no sign-in page, but does not confirm the sign-in either."),
    })
}

/// As a terminal's child on macOS, Chrome may not use Bluetooth, and then offers no passkey from a phone.
fn as_own_application(command: Command) -> Command {
    let program = Path::new(command.as_std().get_program());
    let application = program.ancestors().find(|folder| folder.extension().is_some_and(|extension| extension == "app"));
    let Some(application) = application.filter(|_| cfg!(target_os = "macos")) else { return command };
    let mut open = Command::new("open");
    open.args(["-n", "-W", "-a"]).arg(application).arg("--args").args(command.as_std().get_args());
    open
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
async fn quit(mut browser: Child, home: &Home) {
    // The child may be only the program that started the browser.
    if let Some(pid) = browser.id().and_then(|child| Pid::from_raw(profile_holder(home).unwrap_or(child as i32))) {
        let _ = kill_process(pid, Signal::INT);
    }
    if timeout(TIME_TO_QUIT, browser.wait()).await.is_err() {
        let _ = browser.kill().await;
    }
}
