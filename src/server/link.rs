//! A front's connection to the owner, which it starts if there is none.

use super::owner::TIME_TO_END;
use super::protocol::{Greeting, Hello, Lines, Request, terms};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::home::Home;
use crate::base::next_step::NextStep;
use crate::base::settings::Settings;
use crate::browser::Launch;
use serde::de::DeserializeOwned;
use std::io;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Command;
use tokio::time::timeout;

const TIME_TO_GREET: Duration = Duration::from_secs(30);
/// Each try may find an owner that is just ending.
const MOST_TRIES: usize = 8;
const LARGEST_LOG: u64 = 5 << 20;

pub struct Link {
    lines: Lines,
    /// False if the browser is running with other settings than this front's.
    pub same_browser: bool,
}

impl Link {
    pub async fn open(home: &Home, settings: &Settings, needs_browser: bool) -> Result<Self> {
        let launch =
            needs_browser.then(|| serde_json::to_value(Launch::new(home, settings))).transpose().map_err(internal)?;
        let hello = Hello { terms: terms(settings), launch, stop: false };
        let mut made_way = 0;
        for _ in 0..MOST_TRIES {
            match greet(home, &hello).await? {
                None => start_owner(home, settings).await?,
                Some((lines, Greeting::Welcome { same_browser })) => return Ok(Self { lines, same_browser }),
                Some((_, Greeting::Conflict(difference))) => {
                    return Err(Code::OwnerConflict.because(difference).then(NextStep::ByPerson(
                        "wait for its jobs, run `gpt-tools stop`, or use another GPT_TOOLS_HOME".into(),
                    )));
                }
                Some((_, Greeting::Leaving)) => made_way += 1,
            }
        }
        Err(match made_way {
            0 => internal("The background process of gpt-tools keeps ending as it starts"),
            _ => Code::OwnerConflict
                .because("The installed gpt-tools is another version than this running client. Restart the client."),
        })
    }

    /// Ends the owner and waits until it has gone. False if there was none.
    pub async fn stop_owner(home: &Home) -> Result<bool> {
        let hello = Hello { terms: Default::default(), launch: None, stop: true };
        let Some((mut lines, _)) = greet(home, &hello).await? else { return Ok(false) };
        timeout(TIME_TO_END, lines.interrupted()).await.map_err(|_| unresponsive(home)).map(|()| true)
    }

    /// The outer error means that the owner has gone.
    pub async fn try_ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> io::Result<Result<T>> {
        self.lines.ask(request).await
    }

    pub async fn ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> Result<T> {
        self.try_ask(request)
            .await
            .map_err(|error| internal(format!("The background process of gpt-tools ended ({error}); try again")))?
    }
}

/// `None` if no owner answers.
async fn greet(home: &Home, hello: &Hello) -> Result<Option<(Lines, Greeting)>> {
    let socket = home.socket().map_err(internal)?;
    let greeted = async {
        let mut lines = Lines::new(UnixStream::connect(socket).await?);
        lines.send(hello).await?;
        let greeting = lines.receive().await?;
        io::Result::Ok((lines, greeting))
    };
    Ok(timeout(TIME_TO_GREET, greeted).await.map_err(|_| unresponsive(home))?.ok())
}

fn unresponsive(home: &Home) -> Failure {
    let pid = std::fs::read_to_string(home.owner_lock()).unwrap_or_default();
    Code::OwnerConflict.because(format!(
        "The background process of gpt-tools ({pid}) does not answer. End it; its jobs will be recovered."
    ))
}

/// Returns when an owner is listening, or has failed to.
async fn start_owner(home: &Home, settings: &Settings) -> Result<()> {
    let started = async {
        // Linux marks the path of a program that was replaced while it ran.
        let program = std::env::current_exe()?.to_string_lossy().trim_end_matches(" (deleted)").to_owned();
        let log = home.owner_log();
        std::fs::create_dir_all(home.debug())?;
        if log.metadata().is_ok_and(|log| log.len() > LARGEST_LOG) {
            std::fs::rename(&log, log.with_extension("log.old"))?;
        }
        let mut command = Command::new(program);
        command
            .arg("owner")
            .args(settings.headless.then_some("--headless"))
            .current_dir(home.path())
            .env("GPT_TOOLS_HOME", home.path());
        // The settings file may have changed since this front read it.
        for site in crate::sites::SiteId::ALL {
            command.env(format!("GPT_TOOLS_{site}_URL").to_uppercase(), site.base_url(settings).as_str());
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::options().create(true).append(true).open(log)?);
        let output = command.spawn()?.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        BufReader::new(output).lines().next_line().await
    };
    let report = started
        .await
        .map_err(|error| internal(format!("The background process of gpt-tools did not start: {error}")))?;
    report.and_then(|line| serde_json::from_str(&line).ok()).unwrap_or(Ok(()))
}
