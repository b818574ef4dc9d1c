//! Finding a browser that can use the home folder.

use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::base::home::Home;
use std::path::{Path, PathBuf};

/// Names on the PATH and usual places, best first. A profile that has no record of its browser relies on this order.
const USUAL_BROWSERS: [&str; 16] = [
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "google-chrome",
    "brave-browser",
    "brave",
    "/opt/google/chrome/chrome",
    "/Applications/Brave Browser.app/Contents/MacOS/Brave Browser",
];

pub const INSTALL_CHROME: &str = "Install Google Chrome, Edge or Brave from its .deb package";

/// The one that is named, or else the installed browsers, best first. Other tools also take `CHROME` to name one.
pub fn candidates(named: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(named) = named else {
        let preferred = std::env::var_os("CHROME").map(PathBuf::from).filter(|path| path.is_file());
        let usual = USUAL_BROWSERS.iter().filter_map(|name| which::which(name).ok());
        let found = Vec::from_iter(preferred.into_iter().chain(usual));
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
