//! Who may enter over HTTP: our own user on loopback, or whoever has the token. Other sites' pages never.

use super::peer;
use crate::base::failure::{Result, bad_input, internal};
use crate::base::home::Home;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::IncomingStream;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

const SHORTEST_TOKEN: usize = 16;

pub struct Gate {
    token: String,
    token_file: PathBuf,
    /// The host that the server was told to listen on.
    host: String,
    is_loopback_only: bool,
}

#[derive(Clone)]
pub struct Peer {
    client: SocketAddr,
    server: Option<SocketAddr>,
    is_our_user: Arc<OnceLock<bool>>,
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        let _ = stream.io().set_nodelay(true);
        Self { client: *stream.remote_addr(), server: stream.io().local_addr().ok(), is_our_user: Arc::default() }
    }
}

impl Gate {
    pub fn new(home: &Home, host: &str, bound: SocketAddr) -> Result<Self> {
        Ok(Self {
            token: token(home)?,
            token_file: home.token(),
            host: host.to_lowercase(),
            is_loopback_only: bound.ip().is_loopback(),
        })
    }

    fn refusal(&self, headers: &HeaderMap, peer: &Peer) -> Option<Response> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let host = text("host").unwrap_or_default();
        let offered = text("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let has_token = offered.is_some_and(|(_, token)| token.trim().as_bytes().ct_eq(self.token.as_bytes()).into());
        // A browser runs as our user too, so only these headers tell another site's page from our own.
        let is_foreign_page = text("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
            || text("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
        if is_foreign_page {
            return Some((StatusCode::FORBIDDEN, bad_input("Web pages may not use gpt-tools.")).into_response());
        }
        // Any other name could be one that a web page has pointed at this machine.
        let name = host
            .parse::<Authority>()
            .map(|host| host.host().trim_matches(['[', ']']).to_lowercase())
            .unwrap_or_default();
        let is_our_name = name == "localhost"
            || name == self.host
            || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || !self.is_loopback_only);
        if !is_our_name && (!has_token || self.is_loopback_only) {
            return Some(
                (StatusCode::FORBIDDEN, bad_input("That Host is not this server's. Use 127.0.0.1 or localhost."))
                    .into_response(),
            );
        }
        // A proxy of ours would make all its callers look like us.
        let is_proxied = ["forwarded", "x-forwarded-for", "x-real-ip"].iter().any(|name| headers.contains_key(*name));
        let look_up = || peer.server.is_some_and(|server| peer::is_our_user(peer.client, server));
        if has_token || (!is_proxied && *peer.is_our_user.get_or_init(look_up)) {
            return None;
        }
        let advice =
            format!("Add the header `Authorization: Bearer <token>`, with the token in {}.", self.token_file.display());
        Some((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], bad_input(advice)).into_response())
    }
}

pub async fn admit(
    State(gate): State<Arc<Gate>>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    match gate.refusal(request.headers(), &peer) {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}

/// The home's bearer token, made on first need.
fn token(home: &Home) -> Result<String> {
    if !home.token().exists() {
        let mut staged = tempfile::NamedTempFile::new_in(home.path()).map_err(internal)?;
        writeln!(staged, "{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple()).map_err(internal)?;
        // Another front may have been quicker, and then its token stands.
        let _ = staged.persist_noclobber(home.token());
    }
    let token = crate::base::files::read_text(&home.token(), 4_096)?.trim().to_owned();
    if token.len() < SHORTEST_TOKEN {
        let file = home.token();
        return Err(bad_input(format!("{} is too short to be a token. Delete it to get a new one.", file.display())));
    }
    Ok(token)
}
