//! Response bodies that arrive as real ones do: slowly, and split in awkward places.

use std::{io, time::Duration};

use axum::{
    body::{Body, Bytes},
    http::header,
    response::{IntoResponse, Response},
};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

use crate::{
    plan::Step,
    turn::{Follower, Turn},
};

pub const EVENT_STREAM: &str = "text/event-stream; charset=utf-8";
const PING_EVERY: Duration = Duration::from_secs(2);

pub struct Pipe(mpsc::Sender<io::Result<Bytes>>);

/// Runs `writer` until it ends or the client leaves.
pub fn streamed<F>(content_type: &'static str, writer: impl FnOnce(Pipe) -> F) -> Response
where
    F: Future<Output = ()> + Send + 'static,
{
    let (sender, mut receiver) = mpsc::channel(4);
    let writing = writer(Pipe(sender.clone()));
    tokio::spawn(async move {
        tokio::select! {
            () = writing => {}
            () = sender.closed() => {}
        }
    });
    let body = Body::from_stream(futures::stream::poll_fn(move |context| receiver.poll_recv(context)));
    ([(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, "no-store")], body).into_response()
}

/// The response to a send that was accepted.
pub fn accepted(turn: &Turn, response: impl IntoResponse) -> Response {
    // The server gives up on a body that fails at once, before it has written the head.
    let broken = futures::stream::iter([io::Result::<Bytes>::Err(io::ErrorKind::ConnectionReset.into())]);
    if turn.reply.hangs_up { Body::from_stream(broken).into_response() } else { with_hints(turn, response) }
}

pub fn with_hints(turn: &Turn, response: impl IntoResponse) -> Response {
    ([("x-page-hints", turn.page_hints().to_string())], response).into_response()
}

impl Pipe {
    /// Sends two chunks, parted inside a UTF-8 character where there is one.
    pub async fn write(&self, bytes: impl Into<Bytes>) {
        let mut bytes: Bytes = bytes.into();
        if bytes.is_empty() {
            return;
        }
        let inside_character = bytes.iter().position(|byte| byte & 0xc0 == 0x80);
        let head = bytes.split_to(inside_character.unwrap_or(bytes.len() / 2));
        let _ = self.0.send(Ok(head)).await;
        sleep(Duration::from_millis(1)).await;
        let _ = self.0.send(Ok(bytes)).await;
    }

    /// Breaks the connection, once the client has had time to read what was written.
    pub async fn cut(&self) {
        sleep(Duration::from_millis(80)).await;
        let _ = self.0.send(Err(io::ErrorKind::ConnectionReset.into())).await;
    }

    /// The turn's next step; pings keep the stream alive meanwhile.
    pub async fn next_step(&self, follower: &mut Follower, ping: impl Fn() -> String) -> Option<Step> {
        loop {
            match timeout(PING_EVERY, follower.next()).await {
                Ok(step) => return step,
                Err(_) => self.write(ping()).await,
            }
        }
    }
}

pub fn ping_comment() -> String {
    format!(": ping - {}\n\n", crate::clock::iso(crate::clock::now_s()))
}
