//! `gpt-tools service`: hands the HTTP server to launchd or systemd.

mod definition;

use super::places::{cannot_write, config_folder, in_user_folder, own_program};
use super::print;
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use crate::browser::Launch;
use crate::server::{Front, http};
use clap::{Args, Subcommand, ValueEnum};
use definition::ServiceFile;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

const LABEL: &str = "local.gpt-tools";
const UNIT: &str = "gpt-tools.service";
const TIME_TO_STOP: Duration = Duration::from_secs(20);

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    action: ServiceAction,
    /// What runs the service
    #[arg(long, global = true, value_enum, default_value_t = Manager::NATIVE)]
    manager: Manager,
}

#[derive(Subcommand)]
enum ServiceAction {
    /// Start the server now and at each login
    Install {
        /// The port to listen on
        #[arg(long, default_value_t = http::DEFAULT_PORT, value_parser = clap::value_parser!(u16).range(1..))]
        port: u16,
        /// Print the service file, and change nothing
        #[arg(long)]
        print: bool,
    },
    /// Say whether the service runs. The exit code is 0 only if it does
    Status,
    /// Stop the server and remove the service
    Uninstall,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Manager {
    Launchd,
    Systemd,
}

pub fn run(front: &Front, Options { action, manager }: Options) -> Result<()> {
    match action {
        ServiceAction::Install { port, print: only_print } => {
            let definition = ServiceFile { program: &own_program()?, home: front.home.path(), port };
            let text = match manager {
                Manager::Launchd => definition.plist(&in_user_folder(""))?,
                Manager::Systemd => definition.unit()?,
            };
            if only_print { print(&text) } else { install(front, manager, &text, port) }
        }
        ServiceAction::Status => status(front, manager),
        ServiceAction::Uninstall => uninstall(manager),
    }
}

fn install(front: &Front, manager: Manager, text: &str, port: u16) -> Result<()> {
    let is_our_port = manager.port() == Some(port) && manager.is_running();
    if !is_our_port && let Err(error) = TcpListener::bind((Ipv4Addr::LOCALHOST, port)) {
        return Err(bad_input(format!("Cannot listen on port {port}: {error}."))
            .and("Stop what has it, such as the Python tool's service, or pass --port."));
    }
    // This remembers the desktop, for a service that starts without its variables.
    Launch::new(&front.home, &front.settings);
    let file = manager.file();
    files::write(&file, text.as_bytes()).map_err(cannot_write(&file))?;
    manager.start().map_err(|failure| {
        failure.and(format!("{} is written. Try again from a terminal on your desktop.", file.display()))
    })?;
    print(&format!("Installed {}.\nIt serves MCP at {}, with the settings in config.json5.", file.display(), url(port)))
}

fn status(front: &Front, manager: Manager) -> Result<()> {
    let Some(port) = manager.port() else {
        return Err(bad_input("The service is not installed. Run `gpt-tools service install`."));
    };
    let log = match manager {
        Manager::Launchd => front.home.debug().join("service.log").display().to_string(),
        Manager::Systemd => format!("`journalctl --user -u {UNIT}`"),
    };
    if !manager.is_running() {
        return Err(Code::Internal.because(format!(
            "The service is installed but not running. See {log}, then run `gpt-tools service install --port {port}`."
        )));
    }
    print(&format!("Running at {}.\nfile  {}\nlog   {log}", url(port), manager.file().display()))
}

fn uninstall(manager: Manager) -> Result<()> {
    let file = manager.file();
    if !file.exists() {
        return print("The service is not installed.");
    }
    // A service that never started cannot be stopped either, and its file must still go.
    manager.stop().or_else(|failure| if manager.is_running() { Err(failure) } else { Ok(()) })?;
    std::fs::remove_file(&file).map_err(cannot_write(&file))?;
    if let Manager::Systemd = manager {
        let _ = manager.call(&["daemon-reload"]);
    }
    print(&format!("Removed {}. The browser closes when idle, or with `gpt-tools stop`.", file.display()))
}

fn url(port: u16) -> String {
    format!("http://127.0.0.1:{port}/mcp")
}

impl Manager {
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Launchd } else { Self::Systemd };

    pub fn file(self) -> PathBuf {
        match self {
            Self::Launchd => in_user_folder("Library/LaunchAgents").join(format!("{LABEL}.plist")),
            Self::Systemd => config_folder().join("systemd/user").join(UNIT),
        }
    }

    fn port(self) -> Option<u16> {
        let text = std::fs::read_to_string(self.file()).ok()?;
        Some(definition::port_in(&text).unwrap_or(http::DEFAULT_PORT))
    }

    /// Starts the service afresh, so that a new file or program takes effect.
    fn start(self) -> Result<()> {
        match self {
            Self::Launchd => {
                let _ = self.stop();
                self.call(&["bootstrap", &launchd_domain(), &self.file().to_string_lossy()]).map(drop)
            }
            Self::Systemd => [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]]
                .iter()
                .try_for_each(|words| self.call(words).map(drop)),
        }
    }

    fn stop(self) -> Result<()> {
        match self {
            Self::Launchd => {
                self.call(&["bootout", &launchd_job()])?;
                // It returns before the job has gone, and until then the label cannot be loaded again.
                let started = Instant::now();
                while self.call(&["print", &launchd_job()]).is_ok() && started.elapsed() < TIME_TO_STOP {
                    std::thread::sleep(Duration::from_millis(100));
                }
                Ok(())
            }
            Self::Systemd => self.call(&["disable", "--now", UNIT]).map(drop),
        }
    }

    fn is_running(self) -> bool {
        match self {
            Self::Launchd => self.call(&["print", &launchd_job()]).is_ok_and(|job| job.contains("state = running")),
            Self::Systemd => self.call(&["is-active", UNIT]).is_ok(),
        }
    }

    fn call(self, words: &[&str]) -> Result<String> {
        let (program, scope) = match self {
            Self::Launchd => ("launchctl", None),
            Self::Systemd => ("systemctl", Some("--user")),
        };
        let cause = match Command::new(program).args(scope).args(words).output() {
            Ok(output) if output.status.success() => return Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            Ok(output) => format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status),
            Err(error) => error.to_string(),
        };
        Err(Code::Internal.because(format!("`{program} {}` failed: {cause}.", words.join(" "))))
    }
}

fn launchd_domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn launchd_job() -> String {
    format!("{}/{LABEL}", launchd_domain())
}
