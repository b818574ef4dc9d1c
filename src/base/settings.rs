//! Settings: `GPT_TOOLS_*` variables over `config.json5` over the defaults.

use super::failure::{Result, bad_input};
use super::files;
use super::home::Home;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use url::Url;

const PREFIX: &str = "GPT_TOOLS_";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub browser: Option<PathBuf>,
    pub browser_args: Vec<String>,
    pub headless: bool,
    pub attach: Option<String>,
    pub chatgpt_url: Url,
    pub claude_url: Url,
    pub timeout_ms: u64,
    pub research_timeout_ms: u64,
    pub research_look_ms: u64,
    pub send_gap_ms: u64,
    pub quiet_ms: u64,
    pub throttle_ms: u64,
    pub idle_ms: u64,
    pub retention_days: u32,
    pub temporary_chat: bool,
    pub model: String,
    pub chatgpt_project: Option<String>,
    pub claude_project: Option<String>,
    pub account_history: bool,
    pub chatgpt_daily_limit: u32,
    pub claude_daily_limit: u32,
    pub webhook_url: Option<Url>,
    pub desktop_notices: bool,
    pub clients: BTreeMap<String, ClientLimits>,
    pub log: String,
}

/// What an agent client can take. Zero means no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClientLimits {
    pub wait_seconds: Option<u64>,
    pub max_bytes: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        let url = |text| Url::parse(text).expect("a literal URL");
        Self {
            browser: None,
            browser_args: Vec::new(),
            headless: false,
            attach: None,
            chatgpt_url: url("https://chatgpt.com"),
            claude_url: url("https://claude.ai"),
            timeout_ms: 480_000,
            research_timeout_ms: 7_200_000,
            research_look_ms: 60_000,
            send_gap_ms: 2_000,
            quiet_ms: 30_000,
            throttle_ms: 30_000,
            idle_ms: 600_000,
            retention_days: 30,
            temporary_chat: false,
            model: "chatgpt".into(),
            chatgpt_project: None,
            claude_project: None,
            account_history: false,
            chatgpt_daily_limit: 0,
            claude_daily_limit: 0,
            webhook_url: None,
            desktop_notices: true,
            clients: BTreeMap::new(),
            log: "info".into(),
        }
    }
}

/// Finds the home folder and reads its settings.
pub fn load() -> Result<(Home, Settings)> {
    let variable = |key: &str| std::env::var(variable_name(key)).ok().filter(|value| !value.is_empty());
    let home = match variable("home") {
        Some(path) => Home::open(path.as_ref())?,
        None => {
            let usual = Home::open("~/.gpt-tools".as_ref())?;
            match read_config(&usual.config())?.get("home").and_then(Value::as_str) {
                Some(moved) => Home::open(&files::resolve(usual.path(), moved))?,
                None => usual,
            }
        }
    };
    let settings = combine(read_config(&home.config())?, variable)?;
    Ok((home, settings))
}

fn variable_name(key: &str) -> String {
    format!("{PREFIX}{}", key.to_uppercase())
}

/// Reads a JSON5 file that holds one object. A file that is missing or blank holds nothing.
pub fn read_json5(path: &Path) -> Result<Map<String, Value>> {
    let text = if path.exists() { files::read_text(path, 1 << 20)? } else { String::new() };
    // The parser recurses without a limit of its own.
    if text.matches(['{', '[']).count() > 500 {
        return Err(bad_input(format!("{} has more than 500 lists and objects.", path.display())));
    }
    let text = if text.trim().is_empty() { "{}" } else { &text };
    json5::from_str(text).map_err(|error| bad_input(format!("{} is not a JSON5 object: {error}.", path.display())))
}

fn read_config(path: &Path) -> Result<Map<String, Value>> {
    let key = |written: String| written.strip_prefix(PREFIX).unwrap_or(&written).to_lowercase();
    Ok(read_json5(path)?.into_iter().map(|(written, value)| (key(written), value)).collect())
}

fn combine(mut file: Map<String, Value>, variable: impl Fn(&str) -> Option<String>) -> Result<Settings> {
    let Ok(Value::Object(mut values)) = serde_json::to_value(Settings::default()) else { unreachable!("a struct") };
    file.remove("home");
    if let Some(unknown) = file.keys().find(|key| !values.contains_key(*key)) {
        let known = values.keys().cloned().collect::<Vec<_>>().join(", ");
        return Err(bad_input(format!("config.json5 has an unknown key `{unknown}`. The keys are: {known}.")));
    }
    for (key, value) in &mut values {
        let (given, source) = match (variable(key), file.remove(key)) {
            (Some(text), _) => (Value::String(text), variable_name(key)),
            (None, Some(given)) => (given, format!("`{key}` in config.json5")),
            (None, None) => continue,
        };
        *value = typed_like(value, given);
        // One key at a time, so that the message can name it.
        let alone = Settings::deserialize(Value::from_iter([(key.as_str(), value.clone())]));
        let alone = alone.map_err(|error| bad_input(format!("{source} is not valid: {error}.")))?;
        if [alone.chatgpt_url, alone.claude_url].iter().any(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err(bad_input(format!("{source} must start with http:// or https://.")));
        }
    }
    Settings::deserialize(Value::Object(values)).map_err(|error| bad_input(error.to_string()))
}

/// Reads text as the kind of value that the default has.
fn typed_like(default: &Value, given: Value) -> Value {
    let Some(text) = given.as_str() else { return given };
    match (default, text.trim()) {
        (Value::String(_) | Value::Null, _) => given,
        (Value::Array(_), _) => shlex::split(text).map_or(given, Value::from),
        (Value::Bool(_), flag @ ("0" | "1")) => Value::Bool(flag == "1"),
        _ => serde_json::from_str(text).unwrap_or(given),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(file: &str, variables: &[(&str, &str)]) -> Result<Settings> {
        let variable = |key: &str| variables.iter().find(|(name, _)| *name == key).map(|(_, value)| value.to_string());
        combine(json5::from_str(file).unwrap(), variable)
    }

    #[test]
    fn a_variable_beats_the_file_which_beats_the_default() {
        let variables = [("timeout_ms", "7"), ("browser_args", "--a '--b=c d'")];
        let found = settings("{timeout_ms: 5, send_gap_ms: '9'}", &variables).unwrap();
        assert_eq!((found.timeout_ms, found.send_gap_ms, found.quiet_ms), (7, 9, 30_000));
        assert_eq!(found.browser_args, ["--a", "--b=c d"]);
    }

    #[test]
    fn a_wrong_setting_is_named() {
        let message = |file, variables| settings(file, variables).unwrap_err().message;
        assert!(message("{timeout: 5}", &[]).contains("unknown key `timeout`"));
        assert!(message("{}", &[("send_gap_ms", "soon")]).contains("GPT_TOOLS_SEND_GAP_MS"));
        assert!(message("{claude_url: 'localhost:80'}", &[]).contains("`claude_url` in config.json5"));
    }
}
