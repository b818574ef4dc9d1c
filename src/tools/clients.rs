//! What each known agent client can take. Any other client is a script: it blocks, and gets everything.

use crate::base::door::Door;
use crate::base::settings::{ClientLimits, Settings};

/// About 8,000 tokens.
const MOST_BYTES: usize = 30_000;

/// Part of the client's name or User-Agent, and how long a call may keep it waiting (0 for ever).
/// Claude Desktop's Code tab and Cowork put the server's name after their own, so theirs comes first.
const KNOWN: [(&str, u64); 6] = [
    ("local-agent-mode", 45),
    ("claude-code", 0),
    ("codex", 280),
    ("claude-ai", 45),
    ("claude-desktop", 45),
    ("cursor", 45),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Client {
    pub door: Door,
    pub is_agent: bool,
    pub wait_seconds: Option<f64>,
    pub most_bytes: Option<usize>,
}

impl Client {
    pub const HTTP: Self = Self { door: Door::Http, is_agent: false, wait_seconds: None, most_bytes: None };

    /// A client of the MCP server.
    pub fn named(name: &str, settings: &Settings) -> Self {
        let name = name.to_lowercase().replace([' ', '_'], "-");
        let known = KNOWN.iter().find(|(part, _)| name.contains(part));
        let matching =
            settings.clients.iter().filter(|(part, _)| name.contains(&part.to_lowercase().replace([' ', '_'], "-")));
        let set: Option<&ClientLimits> = matching.max_by_key(|(part, _)| part.len()).map(|(_, limits)| limits);
        let wait = set.and_then(|set| set.wait_seconds).or(known.map(|(_, wait)| *wait));
        let most_bytes = set.and_then(|set| set.max_bytes).or(known.map(|_| MOST_BYTES));
        Self {
            door: Door::Mcp,
            is_agent: known.is_some() || set.is_some(),
            wait_seconds: wait.filter(|wait| *wait > 0).map(|wait| wait as f64),
            most_bytes: most_bytes.filter(|most| *most > 0),
        }
    }

    /// How long to wait, or `None` for as long as it takes. Asking for longer than the client waits would lose the reply.
    pub fn longest_wait(&self, asked: Option<f64>) -> Option<f64> {
        [asked, self.wait_seconds].into_iter().flatten().reduce(f64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_override_the_table_and_strangers_are_scripts() {
        let settings: Settings =
            json5::from_str("{clients: {codex: {wait_seconds: 0}, zed: {wait_seconds: 9}}}").unwrap();
        assert_eq!(Client::named("mcp", &settings), Client { door: Door::Mcp, ..Client::default() });
        assert_eq!(Client::named("local-agent-mode-gpt-tools", &settings).longest_wait(None), Some(45.0));
        assert_eq!(Client::named("Cursor/2.1", &settings).longest_wait(Some(600.0)), Some(45.0));
        assert_eq!(
            Client::named("codex-mcp-client", &settings),
            Client { door: Door::Mcp, is_agent: true, wait_seconds: None, most_bytes: Some(MOST_BYTES) }
        );
        assert_eq!(
            Client::named("Zed", &settings),
            Client { door: Door::Mcp, is_agent: true, wait_seconds: Some(9.0), most_bytes: None }
        );
    }
}
