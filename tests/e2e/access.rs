//! Who may enter over HTTP.

use crate::harness::*;
use std::os::unix::fs::PermissionsExt;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[tokio::test]
async fn our_user_needs_no_token_and_web_pages_get_nothing() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let bearer = format!("Bearer {}", std::fs::read_to_string(app.home.join("token")).unwrap().trim());
    assert_eq!(app.home.join("token").metadata().unwrap().permissions().mode() & 0o077, 0);
    let (token, proxied) = (("Authorization", bearer.as_str()), ("X-Forwarded-For", "192.0.2.1"));
    let cases: [(&[_], _); 9] = [
        (&[], 200),
        (&[("Host", "localhost:1")], 200),
        (&[("Host", "rebound.example")], 403),
        (&[("Origin", "https://example.com"), token], 403),
        (&[("Origin", "http://127.0.0.1:1")], 403),
        (&[("Origin", "null")], 403),
        (&[("Sec-Fetch-Site", "cross-site")], 403),
        (&[proxied, ("Authorization", "Bearer wrong")], 401),
        (&[proxied, token], 200),
    ];
    for (headers, status) in cases {
        let response = server.send("POST /mcp", headers, PING).await;
        assert_eq!(response.status, status, "{headers:?}: {}", response.body);
        assert_eq!(response.body.contains(r#""code":"bad_input""#), status != 200, "{}", response.body);
        assert!(!response.head.contains("mcp-session-id") && !response.head.contains("access-control"));
    }
}

#[tokio::test]
#[ignore = "only root can connect as another user"]
async fn another_user_needs_the_token() {
    assert!(rustix::process::geteuid().is_root(), "only root can connect as another user");
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let token = std::fs::read_to_string(app.home.join("token")).unwrap();
    let as_nobody = async |header: &str| {
        let mut curl = tokio::process::Command::new("curl");
        curl.uid(65_534).args([
            "-q",
            "-si",
            "--noproxy",
            "*",
            "--json",
            PING,
            "-H",
            "Accept: application/json, text/event-stream",
            "-H",
            header,
        ]);
        finished(curl.arg(format!("http://{}/mcp", server.address))).await.out
    };
    let refused = as_nobody("X-None: 1").await;
    assert!(
        refused.starts_with("HTTP/1.1 401")
            && refused.contains("Authorization: Bearer <token>")
            && !refused.contains(token.trim())
    );
    assert!(as_nobody(&format!("Authorization: Bearer {}", token.trim())).await.starts_with("HTTP/1.1 200"));
}

#[tokio::test]
async fn a_call_that_is_cancelled_or_cut_off_over_http_is_joined_by_its_repeat() {
    let app = App::on(Front::Shell).await;
    app.site.script("slow", Reply::text("Once.").gated("slow", GatePoint::Halfway));
    let server = Server::start(&app).await;
    let call = |id: u32| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "gpt_search", "arguments": { "query": "slow" } } });
    let cut_off = server.open("POST /mcp", &[], &call(1).to_string()).await;
    app.site.wait_for_gate("slow").await;
    drop(cut_off);

    let mut left_open = server.open("POST /mcp", &[], &call(2).to_string()).await;
    tokio::io::AsyncReadExt::read_u8(&mut left_open).await.unwrap();
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 2 } });
    assert_eq!(server.send("POST /mcp", &[], &cancel.to_string()).await.status, 202);
    app.site.release("slow");
    let last = server.send("POST /mcp", &[("User-Agent", "claude-code/2.1")], &call(3).to_string()).await.body;
    assert!(
        last.contains("Once.") && last.contains("continuation_id: ") && !last.contains("structuredContent"),
        "{last}"
    );
    assert_eq!(app.count("slow"), 1);
}
