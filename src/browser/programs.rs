//! Finding a browser that can use the home folder.

use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::base::home::Home;
use chromiumoxide::detection::{DetectionOptions, default_executable};
use std::path::{Path, PathBuf};

/// Installations that chromiumoxide's search leaves out, or finds only after a snap.
const OTHER_BROWSERS: [&str; 6] = [
    "google-chrome",
    "microsoft-edge",
    "brave-browser",
    "brave",
    "/opt/google/chrome/chrome",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

pub const INSTALL_CHROME: &str = "Install Google Chrome, Edge or Brave from its .deb package";

/// The installed browsers, best first, or the one that is named.
pub fn candidates(named: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(named) = named else {
        let usual = default_executable(DetectionOptions::default()).ok().filter(|path| path.is_file());
        let found =
            Vec::from_iter(usual.into_iter().chain(OTHER_BROWSERS.iter().filter_map(|name| which::which(name).ok())));
        let none = "No browser was found. Install Chrome, Chromium, Edge or Brave, or set GPT_TOOLS_BROWSER.";
        return if found.is_empty() { Err(Code::NoBrowser.because(none)) } else { Ok(found) };
    };
    // A link is run as it is, because `snap` tells by its name what to start.
    let folder = files::resolve("/".as_ref(), named.parent().unwrap_or(named));
    which::which(folder.join(named.file_name().unwrap_or_default())).map(|program| vec![program]).map_err(|_| {
        let named = named.display();
        Code::NoBrowser
            .because(format!("{named} is not a program. Set GPT_TOOLS_BROWSER to Chrome, Chromium, Edge or Brave."))
    })
}

/// A snap can use only the folders in the user's own that are not hidden.
pub fn first_that_can_use(home: &Home, candidates: Vec<PathBuf>) -> Result<PathBuf> {
    let inside = home.path().strip_prefix(files::resolve("/".as_ref(), "~"));
    let admits_snaps = inside.is_ok_and(|inside| !inside.to_string_lossy().starts_with('.'));
    candidates.into_iter().find(|program| admits_snaps || !is_snap(program)).ok_or_else(|| {
        Code::NoBrowser.because(format!(
            "This browser is a snap, and Ubuntu does not let a snap use {}. {INSTALL_CHROME}, or set GPT_TOOLS_HOME to a folder that is not hidden, such as ~/gpt-tools.",
            home.path().display()
        ))
    })
}

/// Ubuntu's `chromium-browser` is a short script that runs the snap.
fn is_snap(program: &Path) -> bool {
    let real = files::resolve("/".as_ref(), program);
    real.ends_with("snap") || files::read_text(&real, 1 << 14).is_ok_and(|script| script.contains("/snap/bin/"))
}
