//! The connection to a Chrome that the person already runs with debugging on.

use super::pipe::Session;
use crate::base::failure::{Code, Result};
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures::StreamExt;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

/// Chrome may first ask the person to allow the connection.
const TIME_TO_CONNECT: Duration = Duration::from_secs(60);

/// `target` is a `ws://` address, an `http://` debugging port, or that Chrome's user data folder.
pub async fn connect(target: &str) -> Result<Session> {
    let connected = async {
        let address = tokio::task::block_in_place(|| socket_address(target))?;
        let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) = tokio::time::timeout(
            TIME_TO_CONNECT,
            async_tungstenite::tokio::connect_async_with_config(address, Some(unlimited)),
        )
        .await??;
        Ok::<_, Box<dyn std::error::Error + Send + Sync>>(socket)
    };
    let mut socket = connected.await.map_err(|error| {
        Code::NoBrowser.because(format!("No Chrome answers at {target} ({error}). Start it with remote debugging on, or remove the `attach` setting."))
    })?;
    // The session speaks as on a pipe, so each message is carried across with its NUL.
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
    Ok(Session::connect(reader, writer))
}

fn socket_address(target: &str) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
    if target.starts_with("ws://") {
        return Ok(target.to_owned());
    }
    if target.starts_with("http://") {
        let request = ureq::get(format!("{}/json/version", target.trim_end_matches('/')))
            .config()
            .proxy(None)
            .timeout_global(Some(Duration::from_secs(5)));
        let version: serde_json::Value = serde_json::from_reader(request.build().call()?.into_body().into_reader())?;
        return Ok(version["webSocketDebuggerUrl"].as_str().ok_or("it names no socket")?.to_owned());
    }
    let port_and_path =
        std::fs::read_to_string(crate::base::files::resolve("/".as_ref(), target).join("DevToolsActivePort"))?;
    Ok(format!("ws://127.0.0.1:{}", port_and_path.lines().collect::<String>()))
}
