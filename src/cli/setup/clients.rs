//! The MCP clients that setup knows: where each keeps its settings, and what our entry there says.

use super::document::SettingsFile;
use crate::browser::DESKTOP_VARIABLES;
use crate::cli::places::{config_folder, folder_in, in_user_folder};
use clap::ValueEnum;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const ENTRY_NAME: &str = "gpt-tools";
const CODEX_TIMEOUT_SECONDS: u64 = 1_800;

/// Clients refuse or misread an entry that has these beside a command.
const HTTP_KEYS: [&str; 7] =
    ["url", "headers", "headersHelper", "http_headers", "env_http_headers", "bearer_token", "bearer_token_env_var"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ClientApp {
    ClaudeCode,
    Codex,
    ClaudeDesktop,
    Cursor,
}

impl ClientApp {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
        }
    }

    pub fn file(self) -> PathBuf {
        match self {
            Self::ClaudeCode => {
                folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| in_user_folder("")).join(".claude.json")
            }
            Self::Codex => self.folder().join("config.toml"),
            Self::ClaudeDesktop => self.folder().join("claude_desktop_config.json"),
            Self::Cursor => self.folder().join("mcp.json"),
        }
    }

    fn folder(self) -> PathBuf {
        match self {
            Self::ClaudeCode => folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| in_user_folder(".claude")),
            Self::Codex => folder_in("CODEX_HOME").unwrap_or_else(|| in_user_folder(".codex")),
            Self::ClaudeDesktop if cfg!(target_os = "macos") => in_user_folder("Library/Application Support/Claude"),
            Self::ClaudeDesktop => config_folder().join("Claude"),
            Self::Cursor => in_user_folder(".cursor"),
        }
    }

    pub fn is_installed(self) -> bool {
        let command = match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Cursor => "cursor",
        };
        self.file().exists() || self.folder().exists() || which::which(command).is_ok()
    }

    /// Where it reads its user's skills. Claude Desktop takes them only as uploads.
    pub fn skill_file(self) -> Option<PathBuf> {
        let folder = match self {
            Self::ClaudeCode => self.folder(),
            Self::Codex | Self::Cursor => in_user_folder(".agents"),
            Self::ClaudeDesktop => return None,
        };
        Some(folder.join("skills").join(ENTRY_NAME).join("SKILL.md"))
    }

    pub fn entry_keys(self) -> [&'static str; 2] {
        [if self == Self::Codex { "mcp_servers" } else { "mcpServers" }, ENTRY_NAME]
    }

    /// Our stdio entry, with whatever still applies of the one that is there. `home` is for one that is not the default.
    pub fn entry(self, old: Option<&Value>, program: &Path, home: Option<&Path>) -> Value {
        let mut entry = old.and_then(Value::as_object).cloned().unwrap_or_default();
        let old_command = entry.get("command").and_then(Value::as_str).map(Path::new);
        // The Python tool's command takes the same flags as ours. An interpreter's mean nothing to us.
        if !old_command.is_some_and(|command| command == program || command.ends_with("gpt-tools")) {
            entry.entry("args").and_modify(|args| *args = json!([]));
            entry.shift_remove("cwd");
        }
        entry.retain(|key, _| !HTTP_KEYS.contains(&key.as_str()));
        if self == Self::ClaudeCode || entry.contains_key("type") {
            entry.insert("type".into(), "stdio".into());
        }
        entry.insert("command".into(), program.to_string_lossy().into());

        let mut variables = entry.get("env").and_then(Value::as_object).cloned().unwrap_or_default();
        variables.shift_remove("GPT_TOOLS_HOME");
        variables.extend(home.map(|home| ("GPT_TOOLS_HOME".into(), home.to_string_lossy().into())));
        if !variables.is_empty() || entry.contains_key("env") {
            entry.insert("env".into(), variables.into());
        }

        if self == Self::Codex {
            entry.entry("tool_timeout_sec").or_insert(CODEX_TIMEOUT_SECONDS.into());
            entry.entry("supports_parallel_tool_calls").or_insert(true.into());
            if !cfg!(target_os = "macos")
                && let Value::Array(passed) = entry.entry("env_vars").or_insert(json!([]))
            {
                let missing = DESKTOP_VARIABLES.map(Value::from).into_iter().filter(|name| !passed.contains(name));
                passed.extend(Vec::from_iter(missing));
            }
        }
        entry.into()
    }

    /// The client's key under `clients` in config.json5, and a wait a little under the time-out that it is set to.
    pub fn wait(self, entry: &Value) -> Option<(&'static str, u64)> {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let (key, limit) = match self {
            Self::Codex => ("codex", number(&entry["tool_timeout_sec"])?),
            Self::ClaudeCode => {
                let in_settings = || {
                    let settings = SettingsFile::open(&self.folder().join("settings.json")).ok()?;
                    number(settings.get(&["env", "MCP_TOOL_TIMEOUT"])?)
                };
                let in_shell = || number(&std::env::var("MCP_TOOL_TIMEOUT").ok()?.into());
                ("claude-code", number(&entry["timeout"]).or_else(in_settings).or_else(in_shell)? / 1_000.0)
            }
            Self::ClaudeDesktop | Self::Cursor => return None,
        };
        // A wait of zero would mean no limit.
        (limit > 0.0).then(|| (key, ((limit - (limit / 4.0).min(20.0)) as u64).max(1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_a_little_under_the_clients_limit() {
        let waits = [1.0, 60.0, 300.0, 0.0].map(|limit| ClientApp::Codex.wait(&json!({ "tool_timeout_sec": limit })));
        assert_eq!(waits.map(|wait| wait.map(|(_, seconds)| seconds)), [Some(1), Some(45), Some(280), None]);
        assert_eq!(ClientApp::ClaudeCode.wait(&json!({ "timeout": 600_000 })), Some(("claude-code", 580)));
    }

    #[test]
    fn an_old_entry_keeps_what_still_applies() {
        let entry = |old: Value| ClientApp::Cursor.entry(Some(&old), "/new/gpt-tools".as_ref(), None);
        assert_eq!(
            entry(
                json!({ "command": "gpt-tools", "args": ["--headless"], "env": { "A": "1", "GPT_TOOLS_HOME": "/old" } })
            ),
            json!({ "command": "/new/gpt-tools", "args": ["--headless"], "env": { "A": "1" } })
        );
        assert_eq!(
            entry(json!({ "command": "python", "args": ["mcp_server.py"], "cwd": "/checkout" })),
            json!({ "command": "/new/gpt-tools", "args": [] })
        );
        assert_eq!(
            entry(json!({ "type": "http", "url": "http://127.0.0.1:8788/mcp", "headers": {} })),
            json!({ "type": "stdio", "command": "/new/gpt-tools" })
        );
    }
}
