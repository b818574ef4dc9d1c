//! The connection to a Chrome that the person already runs with debugging on.

use super::channel::Channel;
use crate::base::failure::{Code, Failure, Result};
use crate::base::files;
use async_tungstenite::tokio::connect_async_with_config;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use async_tungstenite::tungstenite::{Error, Message};
use chromiumoxide_cdp::cdp::browser_protocol::system_info::GetInfoParams;
use futures::StreamExt;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;

/// Chrome may first ask the person to allow the connection.
const TIME_TO_CONNECT: Duration = Duration::from_secs(60);
const NOT_RUNNING: &str = "is not running with debugging on. Start it with --remote-debugging-port and a --user-data-dir, \
    without which Chrome 136 and later ignore the port";

/// `target` is a `ws://` address, an `http://` debugging port, or that Chrome's user data folder.
pub async fn connect(target: &str) -> Result<Channel> {
    let address = tokio::task::block_in_place(|| socket_address(target))?;
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let connected = timeout(TIME_TO_CONNECT, connect_async_with_config(&address, Some(unlimited))).await;
    let mut socket = match connected {
        Ok(Ok((socket, _))) => socket,
        Ok(Err(Error::Http(response))) if response.status() == 403 => {
            return Err(fault(target, "refused the connection. Choose Allow when it asks"));
        }
        Ok(Err(Error::Http(_))) => {
            return Err(fault(
                target,
                "does not know this address, which changes at each start. Name its user data folder",
            ));
        }
        Ok(Err(Error::Io(_))) => return Err(fault(target, NOT_RUNNING)),
        Ok(Err(error)) => return Err(fault(target, &format!("gave no debugging connection ({error})"))),
        Err(_) => return Err(fault(target, "did not answer within a minute. Choose Allow when it asks")),
    };
    // The channel speaks as on a pipe, so each message is carried across with its NUL.
    let (ours, theirs) = tokio::io::duplex(1 << 20);
    tokio::spawn(async move {
        let (commands, mut replies) = tokio::io::split(theirs);
        let mut commands = BufReader::new(commands).split(0);
        loop {
            let carried = tokio::select! {
                command = commands.next_segment() => match command {
                    Ok(Some(command)) => socket.send(Message::text(String::from_utf8_lossy(&command).into_owned())).await.is_ok(),
                    _ => false,
                },
                message = socket.next() => match message {
                    Some(Ok(Message::Text(text))) => replies.write_all(&[text.as_bytes(), b"\0"].concat()).await.is_ok(),
                    other => matches!(other, Some(Ok(_))),
                },
            };
            if !carried {
                return;
            }
        }
    });
    let (reader, writer) = tokio::io::split(ours);
    let channel = Channel::connect(reader, writer);
    if let Some(folder) = named_data_folder(&channel).await {
        check_one_profile(&folder)?;
    }
    Ok(channel)
}

/// The user data folder on the browser's command line.
async fn named_data_folder(channel: &Channel) -> Option<PathBuf> {
    let system: Value = channel.ask(GetInfoParams::default()).await.ok()?;
    system["commandLine"].as_str()?.split(" --").find_map(|flag| flag.strip_prefix("user-data-dir=")).map(PathBuf::from)
}

fn check_one_profile(folder: &Path) -> Result<()> {
    let state: Value =
        serde_json::from_slice(&fs::read(folder.join("Local State")).unwrap_or_default()).unwrap_or_default();
    match state["profile"]["info_cache"].as_object().map_or(0, |profiles| profiles.len()) {
        count @ 2.. => Err(several_profiles(&format!("{} holds {count} profiles.", folder.display()))),
        _ => Ok(()),
    }
}

pub fn several_profiles(cause: &str) -> Failure {
    Code::NoBrowser.because(cause).and(
        "gpt-tools cannot tell whose account a tab would use. Start a Chrome with a --user-data-dir of its own and one profile, and attach to that.",
    )
}

fn fault(target: &str, cause: &str) -> Failure {
    Code::NoBrowser.because(format!("The Chrome at {target} {cause}, or remove the `attach` setting."))
}

fn socket_address(target: &str) -> Result<String> {
    if target.starts_with("ws://") {
        Ok(target.to_owned())
    } else if target.starts_with("http://") {
        address_at_port(target)
    } else {
        address_in_folder(target)
    }
}

fn address_at_port(target: &str) -> Result<String> {
    let request = ureq::get(format!("{}/json/version", target.trim_end_matches('/'))).config().proxy(None);
    let response = request.timeout_global(Some(Duration::from_secs(5))).build().call().map_err(|error| match error {
        ureq::Error::StatusCode(404) => fault(
            target,
            "does not give its address over HTTP, as happens with the switch at chrome://inspect. Name its user data folder",
        ),
        ureq::Error::Io(_) => fault(target, NOT_RUNNING),
        error => fault(target, &format!("gave no debugging address ({error}). Check the port")),
    })?;
    let version: Value = serde_json::from_reader(response.into_body().into_reader()).unwrap_or_default();
    let address = version["webSocketDebuggerUrl"].as_str().map(str::to_owned);
    address.ok_or_else(|| fault(target, "is some other program. Check the port"))
}

fn address_in_folder(target: &str) -> Result<String> {
    let folder = files::resolve("/".as_ref(), target);
    if !folder.is_dir() {
        return Err(Code::NoBrowser.because(format!(
            "`attach` is {target}, which is neither a folder nor an address that starts with http:// or ws://."
        )));
    }
    check_one_profile(&folder)?;
    let port_and_path = fs::read_to_string(folder.join("DevToolsActivePort")).map_err(|_| {
        fault(
            target,
            "has written no DevToolsActivePort. Turn on chrome://inspect/#remote-debugging, or start it with --remote-debugging-port=0. With a fixed port, name its http:// address",
        )
    })?;
    Ok(format!("ws://127.0.0.1:{}", port_and_path.lines().collect::<String>()))
}
