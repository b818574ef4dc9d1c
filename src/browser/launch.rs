//! Which browser to start, on which display, with which arguments.

use crate::base::failure::{Code, Failure, Result};
use crate::base::files;
use crate::base::home::Home;
use crate::base::settings::Settings;
use chromiumoxide::detection::{DetectionOptions, default_executable};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;
use tokio::process::Command;

/// What a browser needs to reach the desktop and its keyring.
pub const DESKTOP_VARIABLES: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XDG_CURRENT_DESKTOP",
    "KDE_SESSION_VERSION",
    "DBUS_SESSION_BUS_ADDRESS",
];

/// Installations that chromiumoxide's search leaves out.
const OTHER_BROWSERS: [&str; 5] = [
    "google-chrome",
    "brave-browser",
    "brave",
    "/opt/google/chrome/chrome",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    program: Option<PathBuf>,
    arguments: Vec<String>,
    pub headless: bool,
    /// A Chrome that the person runs, to use instead of starting one.
    pub attach: Option<String>,
    desktop: BTreeMap<String, String>,
}

impl Launch {
    /// Some clients strip the environment, so the last desktop seen is kept in the home for them.
    pub fn new(home: &Home, settings: &Settings) -> Self {
        let variable = |name: &str| Some((name.to_owned(), std::env::var(name).ok().filter(|v| !v.is_empty())?));
        let mut launch = Self {
            program: settings.browser.clone().map(|named| which::which(&named).unwrap_or(named)),
            arguments: settings.browser_args.clone(),
            headless: settings.headless,
            attach: settings.attach.clone(),
            desktop: DESKTOP_VARIABLES.into_iter().filter_map(variable).collect(),
        };
        let remembered = std::fs::read(home.display()).unwrap_or_default();
        let last: BTreeMap<String, String> = serde_json::from_slice(&remembered).unwrap_or_default();
        // A client that passes on only some of the variables would otherwise get another keyring, and look signed out.
        if !launch.has_display() || launch.desktop.iter().all(|(name, value)| last.get(name) == Some(value)) {
            launch.desktop.extend(last);
        } else if let Ok(current) = serde_json::to_vec(&launch.desktop)
            && current != remembered
        {
            let _ = files::write(&home.display(), &current);
        }
        launch
    }

    pub fn starts_same_browser_as(&self, other: &Self) -> bool {
        (&self.program, &self.arguments, self.headless, &self.attach)
            == (&other.program, &other.arguments, other.headless, &other.attach)
    }

    pub fn program(&self) -> Result<PathBuf> {
        let Some(named) = &self.program else {
            let usual = default_executable(DetectionOptions::default()).ok().filter(|path| path.is_file());
            return usual.or_else(|| OTHER_BROWSERS.iter().find_map(|name| which::which(name).ok())).ok_or_else(|| {
                Code::NoBrowser
                    .because("No browser was found. Install Chrome, Chromium, Edge or Brave, or set GPT_TOOLS_BROWSER.")
            });
        };
        which::which(files::resolve("/".as_ref(), named)).map_err(|_| {
            Code::NoBrowser.because(format!(
                "{} is not a program. Set GPT_TOOLS_BROWSER to Chrome, Chromium, Edge or Brave.",
                named.display()
            ))
        })
    }

    fn has_display(&self) -> bool {
        cfg!(target_os = "macos") || ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| self.desktop.contains_key(*name))
    }

    pub fn check_display(&self) -> Result<()> {
        if self.headless || self.has_display() {
            return Ok(());
        }
        Err(no_display("Neither DISPLAY nor WAYLAND_DISPLAY is set."))
    }

    /// The browser with nothing attached. Sign-in and work share it, or the saved cookies could not be decrypted.
    pub fn command(&self, home: &Home) -> Result<Command> {
        let mut command = Command::new(self.program()?);
        self.check_display()?;
        command.arg(format!("--user-data-dir={}", home.profile().display()));
        command.args(["--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble"]);
        if rustix::process::geteuid().is_root() {
            command.arg("--no-sandbox");
        }
        if self.headless {
            command.arg("--headless");
        } else if cfg!(target_os = "linux") && !self.desktop.contains_key("DISPLAY") {
            command.arg("--ozone-platform=wayland");
        }
        for name in DESKTOP_VARIABLES {
            command.env_remove(name);
        }
        command.args(&self.arguments).envs(&self.desktop);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}

pub fn no_display(cause: &str) -> Failure {
    Code::NoDisplay.because(format!(
        "{cause} Run gpt-tools inside a desktop session or under Xvfb, or pass --headless (which the sites often block)."
    ))
}
