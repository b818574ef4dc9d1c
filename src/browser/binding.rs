//! Chromium deletes the cookies that it cannot decrypt. So a profile is bound to one browser and one keyring.

use super::desktop::{BUS, KEYRING_VARIABLES, Variables, bus_answers};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::files;
use crate::base::home::Home;
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::process::Command;

const IS_MAC: bool = cfg!(target_os = "macos");
const KEYRING_FLAG: &str = if IS_MAC { "--use-mock-keychain" } else { "--password-store" };
/// macOS may ask the person for the keychain's password.
const TIME_TO_ASK: Duration = Duration::from_secs(30);
const ASK_IF_LOCKED: &str = "--print-reply --reply-timeout=3000 --dest=org.freedesktop.secrets \
    /org/freedesktop/secrets/aliases/default org.freedesktop.DBus.Properties.Get \
    string:org.freedesktop.Secret.Collection string:Locked";
const LOCKED: &str = "is locked. Unlock it, then try again";
const OUT_OF_REACH: &str = "cannot be reached from here. Run gpt-tools inside your desktop session";

#[derive(Serialize, Deserialize)]
pub struct Binding {
    pub program: PathBuf,
    /// Without it, the variables choose the keyring.
    pub keyring_flag: Option<String>,
    pub keyring_variables: Variables,
}

impl Binding {
    pub fn new(program: PathBuf, arguments: &[String], desktop: &Variables) -> Self {
        let mut keyring_variables = desktop.clone();
        keyring_variables.retain(|name, _| KEYRING_VARIABLES.contains(&name.as_str()));
        Self { program, keyring_flag: keyring_flag(arguments).cloned(), keyring_variables }
    }

    pub fn recorded(home: &Home) -> Result<Option<Self>> {
        let Ok(record) = std::fs::read(home.browser_record()) else { return Ok(None) };
        serde_json::from_slice(&record)
            .map_err(|_| refusal(home, "The record of the profile's browser is damaged.".into()))
    }

    /// The first record stands.
    pub fn record(&self, home: &Home) -> Result<()> {
        if home.browser_record().exists() {
            return Ok(());
        }
        files::write(&home.browser_record(), &serde_json::to_vec_pretty(self).map_err(internal)?).map_err(internal)
    }

    /// What the settings leave open follows the record. What they name must agree with it.
    pub fn for_start(
        mut self,
        home: &Home,
        named: Option<&Path>,
        arguments: &[String],
        desktop: &Variables,
    ) -> Result<Self> {
        let (program, real) = (self.program.display(), |path: &Path| files::resolve("/".as_ref(), path));
        if let Some(named) = named.filter(|named| real(named) != real(&self.program)) {
            let named = named.display();
            let cause = format!(
                "The profile belongs to {program}, and {named} could delete its sign-ins. Remove the `browser` setting."
            );
            return Err(refusal(home, cause));
        }
        if !self.program.is_file() {
            return Err(refusal(home, format!("The profile belongs to {program}, which is gone. Install it again.")));
        }
        if let Some(flag) = keyring_flag(arguments).filter(|flag| Some(*flag) != self.keyring_flag.as_ref()) {
            let keyring = self.keyring_flag.as_deref().unwrap_or("the desktop's keyring");
            let cause = format!(
                "The profile uses {keyring}, and {flag} could delete its sign-ins. Take that out of `browser_args`."
            );
            return Err(refusal(home, cause));
        }
        // On some desktops, the bus has a new address in each session.
        if let (Some(recorded), Some(current)) = (self.keyring_variables.get_mut(BUS), desktop.get(BUS))
            && (!recorded.starts_with("unix:path=") || !bus_answers(recorded))
        {
            recorded.clone_from(current);
        }
        Ok(self)
    }

    /// Refuses a start that would find the cookies' key out of reach. No browser may have the profile open.
    pub async fn check_keyring(&self, home: &Home) -> Result<()> {
        if (IS_MAC && self.keyring_flag.is_some()) || !has_cookies_in_keyring(home) {
            return Ok(());
        }
        let Some(cause) = (if IS_MAC { keychain_obstacle().await } else { self.keyring_obstacle().await }) else {
            return Ok(());
        };
        Err(Code::NoBrowser.because(format!(
            "The keyring that protects the sign-ins {cause}. The browser was not started, since it would delete them."
        )))
    }

    /// KDE's wallet is believed to be open, since it does not answer as the Secret Service does.
    async fn keyring_obstacle(&self) -> Option<&'static str> {
        let (flag, variables) = (self.keyring_flag.as_deref().unwrap_or_default(), &self.keyring_variables);
        if flag.ends_with("=basic") {
            return Some("is not used with --password-store=basic. Take that out of `browser_args`");
        }
        if !variables.get(BUS).is_some_and(|address| bus_answers(address)) {
            return Some(OUT_OF_REACH);
        }
        if flag.contains("kwallet") || (flag.is_empty() && variables.contains_key("KDE_SESSION_VERSION")) {
            return None;
        }
        let reply = Command::new("dbus-send").envs(variables).args(ASK_IF_LOCKED.split(' ')).output().await.ok()?;
        if String::from_utf8_lossy(&reply.stderr).contains("Error.ServiceUnknown") {
            return Some(OUT_OF_REACH);
        }
        String::from_utf8_lossy(&reply.stdout).contains("boolean true").then_some(LOCKED)
    }
}

async fn keychain_obstacle() -> Option<&'static str> {
    let asked = Command::new("security").arg("show-keychain-info").kill_on_drop(true).output();
    let Ok(reply) = tokio::time::timeout(TIME_TO_ASK, asked).await else { return Some(LOCKED) };
    (!reply.ok()?.status.success()).then_some(LOCKED)
}

fn keyring_flag(arguments: &[String]) -> Option<&String> {
    arguments.iter().rfind(|argument| argument.starts_with(KEYRING_FLAG))
}

fn refusal(home: &Home, cause: String) -> Failure {
    let record = home.browser_record();
    Code::NoBrowser
        .because(cause)
        .and(format!("To switch and sign in afresh, delete {} and run `gpt-tools login`.", record.display()))
}

/// A cookie starts with the version of its key. On Linux, `v10` is the fixed key that needs no keyring.
fn has_cookies_in_keyring(home: &Home) -> bool {
    let query = "SELECT 1 FROM cookies WHERE CAST(substr(encrypted_value, 1, 3) AS TEXT) BETWEEN ? AND 'v99'";
    ["Default/Cookies", "Default/Network/Cookies"].iter().any(|name| {
        let cookies = Connection::open_with_flags(home.profile().join(name), OpenFlags::SQLITE_OPEN_READ_ONLY);
        cookies
            .and_then(|cookies| cookies.prepare(query)?.exists([if IS_MAC { "v10" } else { "v11" }]))
            .unwrap_or(false)
    })
}
