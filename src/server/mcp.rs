//! The tools as an MCP server, for either transport.

use super::{Front, Receipt, Update, oversized};
use crate::base::failure::Code;
use crate::base::next_step::NextStep;
use crate::base::{VERSION, lock};
use crate::tools::clients::Client;
use crate::tools::{Block, INSTRUCTIONS, TOOLS, ToolEffect, ToolResult};
use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use base64::prelude::*;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::mpsc::unbounded_channel;
use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct McpServer {
    pub front: Arc<Front>,
    pub calls: Arc<Calls>,
}

/// What a transport needs to know of the calls in flight.
#[derive(Default)]
pub struct Calls {
    /// Cancelled when the client has gone.
    pub hung_up: CancellationToken,
    waiting: Mutex<Vec<Weak<WaitingCall>>>,
    /// Results that the stdio transport has yet to write.
    unwritten: Mutex<Vec<(RequestId, Receipt)>>,
}

struct WaitingCall {
    id: RequestId,
    user_agent: String,
    cancel: CancellationToken,
}

impl Calls {
    pub fn take_receipt(&self, id: &RequestId) -> Option<Receipt> {
        lock(&self.unwritten).extract_if(.., |(known, _)| known == id).next().map(|(_, receipt)| receipt)
    }

    /// Without sessions, only an id and a User-Agent say whose call is meant. If several fit, none is touched.
    pub fn cancel(&self, id: &RequestId, user_agent: &str) {
        let waiting: Vec<_> = lock(&self.waiting).iter().filter_map(Weak::upgrade).collect();
        if let [only] =
            waiting.iter().filter(|call| call.id == *id && call.user_agent == user_agent).collect::<Vec<_>>()[..]
        {
            only.cancel.cancel();
        }
    }

    fn add(&self, id: RequestId, user_agent: &str) -> Arc<WaitingCall> {
        let call = Arc::new(WaitingCall { id, user_agent: user_agent.to_owned(), cancel: self.hung_up.child_token() });
        let mut waiting = lock(&self.waiting);
        waiting.retain(|call| call.strong_count() > 0);
        waiting.push(Arc::downgrade(&call));
        call
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gpt-tools", VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let declared = TOOLS.iter().map(|tool| {
            // A hint that is left out has its cautious default: it writes, may replace, and reaches outside.
            let hints = match tool.effect {
                ToolEffect::Reads => ToolAnnotations::new().read_only(true).open_world(false),
                ToolEffect::Sends => ToolAnnotations::new().read_only(false),
                ToolEffect::Cancels => ToolAnnotations::new().read_only(false).idempotent(true),
            };
            Tool::new(tool.name, tool.description, tool.schema.clone()).with_annotations(hints)
        });
        Ok(ListToolsResult::with_all_items(declared.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        crate::tools::find(&request.name).map_err(|unknown| ErrorData::invalid_params(unknown.message, None))?;
        let http = context.extensions.get::<Parts>();
        let user_agent = http.and_then(|parts| parts.headers.get(USER_AGENT)?.to_str().ok()).unwrap_or_default();
        let name = context.client_info().map(|client| client.name).unwrap_or_default();
        let client = Client::named(&format!("{name} {user_agent}"), &self.front.settings);
        let arguments = request.arguments.unwrap_or_default();
        if let Some(failure) = oversized::refusal(&arguments) {
            return Ok(for_mcp(ToolResult::failed(&failure, client.door), client).into());
        }
        let waiting = self.calls.add(context.id.clone(), user_agent);

        let (updates, mut pending) = unbounded_channel();
        let report_progress = async {
            let mut count = 0.0;
            while let Some(Update { id, message, .. }) = pending.recv().await {
                let Some(token) = context.meta.get_progress_token() else { continue };
                count += 1.0;
                let _ = context
                    .peer
                    .notify_progress(
                        ProgressNotificationParam::new(token, count).with_message(format!("{id}: {message}")),
                    )
                    .await;
            }
        };
        let on_update = |update| _ = updates.send(update);
        let finished = tokio::select! {
            biased;
            () = context.ct.cancelled() => None,
            () = waiting.cancel.cancelled() => None,
            finished = self.front.call(&request.name, arguments, client, &on_update) => Some(finished),
            () = report_progress => None,
        };
        let (result, receipt) = finished.unwrap_or_else(|| {
            let failure = Code::Cancelled.because("The call was cancelled.").then(NextStep::Repeat);
            (ToolResult::failed(&failure, client.door), Receipt::default())
        });
        let result = for_mcp(result, client);
        match http {
            _ if context.ct.is_cancelled() || waiting.cancel.is_cancelled() => {}
            // The connection is still open, which is all that HTTP lets us know.
            Some(_) => _ = tokio::spawn(receipt.confirm()),
            None => lock(&self.calls.unwritten).push((context.id, receipt)),
        }
        Ok(result.into())
    }
}

fn for_mcp(result: ToolResult, client: Client) -> CallToolResult {
    let is_error = result.error_code().is_some();
    let as_original = result.is_one_string && !client.is_agent;
    let structured = match result.blocks.first() {
        Some(Block::Text(text)) if as_original => Some(json!({ "result": text })),
        _ => None,
    };
    let note = (!as_original && !result.note.is_empty()).then(|| Block::Text(result.note.join("\n")));
    let content = result.blocks.into_iter().chain(note).map(|block| match block {
        Block::Text(text) => ContentBlock::text(text),
        Block::Image { bytes, mime } => ContentBlock::image(BASE64_STANDARD.encode(bytes), mime),
    });
    let mut declared = CallToolResult::success(content.collect());
    (declared.is_error, declared.structured_content) = (Some(is_error), structured);
    if !client.is_agent {
        declared.meta = serde_json::to_value(result.report.without_text()).and_then(serde_json::from_value).ok();
    }
    declared
}
