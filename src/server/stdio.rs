//! MCP over standard input and output.

use super::mcp::{Calls, LARGEST_MESSAGE, McpServer};
use super::{Front, asked_to_end};
use crate::base::failure::Result;
use rmcp::model::{ClientNotification, JsonRpcMessage};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, ServiceExt};
use std::sync::Arc;

/// Tells the calls when a result has been written, and when the client has gone.
struct Watched<T> {
    transport: T,
    calls: Arc<Calls>,
}

pub async fn serve(front: Front) -> Result<()> {
    let calls = Arc::<Calls>::default();
    let transport =
        AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout()).with_max_line_length(LARGEST_MESSAGE);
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
