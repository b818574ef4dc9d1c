//! Which browser to start, on which display, with which arguments.

use super::binding::Binding;
use super::desktop::{self, DESKTOP_VARIABLES, KEYRING_VARIABLES, Variables};
use super::{private_cache, profile_lock, programs};
use crate::base::failure::{Code, Failure, Result};
use crate::base::home::Home;
use crate::base::settings::Settings;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::process::Stdio;
use tokio::process::Command;

/// With these on, Chrome can download a language model of several gigabytes into the profile.
const MODEL_DOWNLOADS: &str = "OptimizationGuideOnDeviceModel,OptimizationGuideModelDownloading,\
    OptimizationGuideModelExecution,OnDeviceModelBackgroundDownload";
/// With these on, the address bar's suggestions are a web page, whose process slows every start.
const ADDRESS_BAR_PAGES: &str = "WebUIOmniboxPopup,WebUIOmniboxAimPopup";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    program: Option<PathBuf>,
    arguments: Vec<String>,
    pub headless: bool,
    /// A Chrome that the person runs, to use instead of starting one.
    pub attach: Option<String>,
    desktop: Variables,
}

impl Launch {
    pub fn new(home: &Home, settings: &Settings) -> Self {
        Self {
            program: settings.browser.clone().map(|named| which::which(&named).unwrap_or(named)),
            arguments: settings.browser_args.clone(),
            headless: settings.headless,
            attach: settings.attach.clone(),
            desktop: desktop::current_or_kept(home),
        }
    }

    pub fn starts_same_browser_as(&self, other: &Self) -> bool {
        (&self.program, &self.arguments, self.headless, &self.attach)
            == (&other.program, &other.arguments, other.headless, &other.attach)
    }

    /// The browser that the settings name, or else the first that is installed.
    pub fn program(&self) -> Result<PathBuf> {
        Ok(programs::candidates(self.program.as_deref())?.remove(0))
    }

    /// The browser that would open this home's profile.
    pub fn program_for(&self, home: &Home) -> Result<PathBuf> {
        Ok(self.binding(home)?.program)
    }

    fn binding(&self, home: &Home) -> Result<Binding> {
        let Some(recorded) = Binding::recorded(home)? else {
            let program = programs::first_that_can_use(home, programs::candidates(self.program.as_deref())?)?;
            return Ok(Binding::new(program, &self.arguments, &self.desktop));
        };
        let named = self.program.as_ref().map(|_| self.program()).transpose()?;
        recorded.for_start(home, named.as_deref(), &self.arguments, &self.desktop)
    }

    /// Binds the profile to this browser and keyring, once they have been seen to start.
    pub fn bind(&self, home: &Home) -> Result<()> {
        self.binding(home)?.record(home)
    }

    /// Returns when the profile is free, and safe to open.
    pub async fn wait_for_profile(&self, home: &Home) -> Result<()> {
        profile_lock::wait_until_free(home).await?;
        private_cache::erase(home);
        self.binding(home)?.check_keyring(home).await
    }

    pub fn check_display(&self) -> Result<()> {
        if self.headless || desktop::has_display(&self.desktop) {
            return Ok(());
        }
        Err(no_display("Neither DISPLAY nor WAYLAND_DISPLAY is set."))
    }

    /// A window can start minimised on X11 alone, so XWayland is used where there is one.
    pub(super) fn uses_wayland(&self) -> bool {
        cfg!(target_os = "linux") && !self.desktop.contains_key("DISPLAY")
    }

    /// The browser with nothing attached. Sign-in and work share it, or the saved cookies could not be decrypted.
    pub fn command(&self, home: &Home) -> Result<Command> {
        let binding = self.binding(home)?;
        self.check_display()?;
        let mut command = Command::new(binding.program);
        command
            .args(["--user-data-dir", "--disk-cache-dir"].map(|flag| format!("{flag}={}", home.profile().display())));
        command.args(["--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble"]);
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        if self.headless {
            command.arg("--headless");
        } else if cfg!(target_os = "linux") {
            command.arg(if self.uses_wayland() { "--ozone-platform=wayland" } else { "--ozone-platform=x11" });
        }
        // Only the last such flag counts, so ours takes in the person's.
        let disabled = self.arguments.iter().filter_map(|argument| argument.strip_prefix("--disable-features="));
        let disabled = Vec::from_iter(disabled.chain([MODEL_DOWNLOADS, ADDRESS_BAR_PAGES])).join(",");
        command.args(&self.arguments).args(binding.keyring_flag).arg(format!("--disable-features={disabled}"));
        for name in DESKTOP_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.desktop.iter().filter(|(name, _)| !KEYRING_VARIABLES.contains(&name.as_str())));
        command.envs(binding.keyring_variables);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}

pub fn no_display(cause: &str) -> Failure {
    Code::NoDisplay.because(format!(
        "{cause} Run gpt-tools inside a desktop session or under Xvfb, or pass --headless (which the sites often block)."
    ))
}
