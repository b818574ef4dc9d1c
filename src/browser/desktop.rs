//! The desktop that a browser opens on.

use crate::base::files;
use crate::base::home::Home;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

pub type Variables = BTreeMap<String, String>;

pub const BUS: &str = "DBUS_SESSION_BUS_ADDRESS";

/// What a browser needs to reach the desktop and its keyring.
pub const DESKTOP_VARIABLES: [&str; 11] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_RUNTIME_DIR",
    "XDG_SESSION_TYPE",
    "XDG_CURRENT_DESKTOP",
    "DESKTOP_SESSION",
    "GNOME_DESKTOP_SESSION_ID",
    "KDE_FULL_SESSION",
    "KDE_SESSION_VERSION",
    BUS,
];

/// Those by which Chromium chooses its keyring, and reaches it.
pub const KEYRING_VARIABLES: &[&str] = DESKTOP_VARIABLES.split_at(5).1;

/// Some clients strip the environment, so the home keeps a desktop for them.
pub fn current_or_kept(home: &Home) -> Variables {
    let variable = |name: &str| Some((name.to_owned(), std::env::var(name).ok().filter(|value| !value.is_empty())?));
    let mut current = Variables::from_iter(DESKTOP_VARIABLES.into_iter().filter_map(variable));
    let kept: Variables =
        serde_json::from_slice(&std::fs::read(home.display()).unwrap_or_default()).unwrap_or_default();
    if !has_display(&current) || current.iter().all(|(name, value)| kept.get(name) == Some(value)) {
        current.extend(kept);
    // One run under Xvfb or over SSH must not take the place of a desktop that is still there.
    } else if displays(&current) == displays(&kept) || !is_up(&kept) {
        let _ = serde_json::to_vec(&current).map(|json| files::write(&home.display(), &json));
    }
    current
}

pub fn has_display(desktop: &Variables) -> bool {
    cfg!(target_os = "macos") || displays(desktop).iter().any(Option::is_some)
}

fn displays(desktop: &Variables) -> [Option<&String>; 2] {
    ["DISPLAY", "WAYLAND_DISPLAY"].map(|name| desktop.get(name))
}

fn is_up(desktop: &Variables) -> bool {
    let [x11, wayland] = displays(desktop);
    let x11 = x11
        .and_then(|display| Some(format!("/tmp/.X11-unix/X{}", display.strip_prefix(':')?.split('.').next()?).into()));
    let wayland = wayland.zip(desktop.get("XDG_RUNTIME_DIR")).map(|(name, folder)| Path::new(folder).join(name));
    wayland.or(x11).is_some_and(|socket| {
        let is_ours = socket.metadata().is_ok_and(|socket| socket.uid() == rustix::process::geteuid().as_raw());
        is_ours && UnixStream::connect(socket).is_ok()
    })
}

/// An address that names no path cannot be tried, and is believed.
pub fn bus_answers(address: &str) -> bool {
    match address.strip_prefix("unix:path=").and_then(|rest| rest.split([',', ';']).next()) {
        Some(path) => UnixStream::connect(path).is_ok(),
        None => address != "disabled:",
    }
}
