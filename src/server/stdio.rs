//! MCP over standard input and output.

use super::mcp::{Calls, McpServer};
use super::oversized::{self, Envelope, LARGEST_MESSAGE};
use super::{Front, asked_to_end};
use crate::base::failure::Result;
use rmcp::model::{ClientNotification, JsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use serde::Deserialize;
use std::io::{self, BufRead, Read};
use std::sync::Arc;
use tokio::io::{AsyncWriteExt, DuplexStream};

/// Tells the calls when a result has been written, and when the client has gone.
struct Watched<T> {
    transport: T,
    calls: Arc<Calls>,
}

pub async fn serve(front: Front) -> Result<()> {
    let calls = Arc::<Calls>::default();
    let transport =
        AsyncRwTransport::new_server(screened_input(), tokio::io::stdout()).with_max_line_length(LARGEST_MESSAGE + 1);
    let server = McpServer { front: Arc::new(front), calls: calls.clone() };
    let served = async {
        match server.serve(Watched { transport, calls }).await {
            Ok(running) => drop(running.waiting().await),
            Err(error) => tracing::warn!("no MCP client on standard input ({error}). Try `gpt-tools --help`."),
        }
    };
    tokio::select! {
        () = served => Ok(()),
        () = asked_to_end() => Ok(()),
    }
}

/// Standard input, with a substitute for each message that is past a limit.
fn screened_input() -> DuplexStream {
    let (screened, mut pipe) = tokio::io::duplex(1 << 16);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(message)) = next_message(&mut input)
            && futures::executor::block_on(pipe.write_all(&message)).is_ok()
        {}
    });
    screened
}

fn next_message(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    input.take(LARGEST_MESSAGE as u64 + 1).read_until(b'\n', &mut line)?;
    if line.len() <= LARGEST_MESSAGE || line.ends_with(b"\n") {
        return Ok((!line.is_empty()).then(|| oversized::screened(line)));
    }
    // Some clients put the id last, and would wait for ever without it.
    let rest = io::BufReader::new(RestOfLine { input, has_ended: false });
    let mut whole = line.as_slice().chain(rest);
    let envelope = Envelope::deserialize(&mut serde_json::Deserializer::from_reader(&mut whole)).ok();
    io::copy(&mut whole, &mut io::sink())?;
    Ok(Some(oversized::substitute(envelope, &oversized::too_long())))
}

struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut piece, most) = (Vec::new(), if self.has_ended { 0 } else { buffer.len() });
        (&mut self.input).take(most as u64).read_until(b'\n', &mut piece)?;
        self.has_ended |= piece.ends_with(b"\n");
        piece.as_slice().read(buffer)
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Watched<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let receipt = if let JsonRpcMessage::Response(response) = &message {
            self.calls.take_receipt(&response.id)
        } else {
            None
        };
        let written = self.transport.send(message);
        async move {
            written.await?;
            if let Some(receipt) = receipt {
                receipt.confirm().await;
            }
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.transport.receive().await;
        match &message {
            None => self.calls.hung_up.cancel(),
            Some(JsonRpcMessage::Notification(sent)) => {
                // A result that crosses with its cancellation is never written, or never read.
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    cancelled.params.request_id.iter().for_each(|id| drop(self.calls.take_receipt(id)));
                }
            }
            Some(_) => {}
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}
