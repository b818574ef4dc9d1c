//! The binary as an HTTP server, and requests to it with any headers at all.

use super::{App, PATIENCE};
use rustix::process::Pid;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::Child;

pub struct Server {
    pub address: String,
    child: Child,
}

pub struct Response {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Server {
    pub async fn start(app: &App) -> Self {
        Self::start_on(app, "0").await
    }

    pub async fn start_on(app: &App, port: &str) -> Self {
        let mut child =
            app.command().args(["--transport", "http", "--port", port]).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
        let line = log.next_line().await.unwrap().unwrap();
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        Self { address: line.split('/').nth(2).unwrap_or_else(|| panic!("{line}")).to_owned(), child }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().unwrap() as i32).unwrap()
    }

    /// Sends a request and leaves the connection open.
    pub async fn open(&self, request: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let usual = [
            ("Host", self.address.as_str()),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|(given, _)| given != name));
        let lines: String = usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).await.unwrap();
        // HTTP/1.0 gets a body without chunks, ended by the close.
        stream
            .write_all(format!("{request} HTTP/1.0\r\n{lines}Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .await
            .unwrap();
        stream
    }

    pub async fn send(&self, request: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let (mut stream, mut bytes) = (self.open(request, headers, body).await, Vec::new());
        tokio::time::timeout(PATIENCE, stream.read_to_end(&mut bytes)).await.expect("a response in time").unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Response { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.to_owned() }
    }
}
