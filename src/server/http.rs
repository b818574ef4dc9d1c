//! The HTTP server: MCP at `/mcp`, without sessions, the plain API and the status page, all behind the access rules.

use super::access::{self, Gate, Peer};
use super::mcp::{Calls, McpServer};
use super::oversized::{self, LARGEST_MESSAGE};
use super::{Front, api, asked_to_end, openapi, page};
use crate::base::failure::{Result, bad_input, internal};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::USER_AGENT;
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use futures::future::BoxFuture;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::Value;
use std::net::SocketAddr;
use std::sync::Arc;
use tokio::net::TcpListener;

pub use super::peer::works_here as can_tell_users_apart;

pub const DEFAULT_PORT: u16 = 8788;
const LARGEST_NOTIFICATION: usize = 4_096;
/// Only our own files load, no string becomes markup or script, and no other page can frame or embed anything.
const PROTECTIONS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Server {
    pub address: SocketAddr,
    listener: TcpListener,
    routes: Router,
    ended: BoxFuture<'static, ()>,
}

pub async fn serve(front: Front, host: &str, port: u16) -> Result<()> {
    let server = Server::bind(front, host, port).await?;
    eprintln!("gpt-tools serves MCP at http://{0}/mcp and its status page at http://{0}/", server.address);
    server.run().await
}

impl Server {
    pub async fn bind(front: Front, host: &str, port: u16) -> Result<Self> {
        let ended = Box::pin(asked_to_end());
        let listener = TcpListener::bind((host, port)).await.map_err(|error| {
            bad_input(format!(
                "Cannot listen on {host} port {port}: {error}. If another gpt-tools has it, stop that one or pass --port."
            ))
        })?;
        let address = listener.local_addr().map_err(internal)?;
        let gate = Gate::new(&front.home, host, address)?;
        Ok(Self { address, listener, routes: routes(Arc::new(front), gate), ended })
    }

    pub async fn run(self) -> Result<()> {
        let service = self.routes.into_make_service_with_connect_info::<Peer>();
        tokio::select! {
            served = axum::serve(self.listener, service) => served.map_err(internal),
            () = self.ended => Ok(()),
        }
    }
}

fn routes(front: Arc<Front>, gate: Gate) -> Router {
    let server = McpServer { front: front.clone(), calls: Arc::default() };
    let calls = server.calls.clone();
    // The gate checks Host and Origin, for every route alike.
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).disable_allowed_hosts();
    let config = config.with_max_request_body_bytes(LARGEST_MESSAGE);
    let mcp = StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
    Router::new()
        .nest_service("/mcp", mcp)
        .route_layer(from_fn_with_state(calls, screen))
        .merge(api::routes().merge(page::routes()).with_state(front))
        .merge(openapi::routes())
        .fallback(api::unknown_route)
        .method_not_allowed_fallback(api::wrong_method)
        .layer(from_fn_with_state(Arc::new(gate), access::admit))
        .layer(map_response(async |response: Response| (PROTECTIONS, response)))
}

/// Reads each MCP message before the library does.
async fn screen(State(calls): State<Arc<Calls>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let Ok(bytes) = to_bytes(body, LARGEST_MESSAGE).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, oversized::too_long()).into_response();
    };
    // Without sessions the library ignores a cancellation, and some clients keep the cancelled call's connection open.
    if bytes.len() <= LARGEST_NOTIFICATION
        && let Ok(message) = serde_json::from_slice::<Value>(&bytes)
        && message["method"] == "notifications/cancelled"
        && let Ok(id) = Deserialize::deserialize(&message["params"]["requestId"])
    {
        calls.cancel(&id, parts.headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default());
    }
    next.run(Request::from_parts(parts, Body::from(oversized::screened(bytes.into())))).await
}
