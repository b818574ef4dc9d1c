//! Settings: `GPT_TOOLS_*` variables over `config.json5` over the defaults.

use super::failure::{Result, bad_input};
use super::files;
use super::home::Home;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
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
    pub timeout_ms: u64,
    pub research_timeout_ms: u64,
    pub research_look_ms: u64,
    pub send_gap_ms: u64,
    pub quiet_ms: u64,
    pub throttle_ms: u64,
    pub idle_ms: u64,
    pub retention_days: u32,
    pub temporary_chat: bool,
    /// `None` for the first site, with whatever model it chooses.
    pub model: Option<String>,
    pub account_history: bool,
    pub webhook_url: Option<Url>,
    pub desktop_notices: bool,
    pub clients: BTreeMap<String, ClientLimits>,
    pub log: String,
    /// By the site's name, which starts each of their keys, as in `<site>_url`.
    #[serde(skip)]
    pub sites: BTreeMap<&'static str, SiteSettings>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SiteSettings {
    /// `None` for the site's own address.
    #[serde(deserialize_with = "web_address")]
    pub url: Option<Url>,
    pub project: Option<String>,
    pub daily_limit: u32,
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
        Self {
            browser: None,
            browser_args: Vec::new(),
            headless: false,
            attach: None,
            timeout_ms: 480_000,
            research_timeout_ms: 7_200_000,
            research_look_ms: 60_000,
            send_gap_ms: 2_000,
            quiet_ms: 30_000,
            throttle_ms: 30_000,
            idle_ms: 600_000,
            retention_days: 30,
            temporary_chat: false,
            model: None,
            account_history: false,
            webhook_url: None,
            desktop_notices: true,
            clients: BTreeMap::new(),
            log: "info".into(),
            sites: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn read(home: &Home, sites: impl IntoIterator<Item = &'static str>) -> Result<Self> {
        combine(read_config(&home.config())?, sites, variable)
    }

    /// The settings as they are now, for one that must hold from the moment the person changes it.
    pub fn read_again(&self, home: &Home) -> Result<Self> {
        Self::read(home, self.sites.keys().copied())
    }
}

pub fn find_home() -> Result<Home> {
    if let Some(path) = variable("home") {
        return Home::open(path.as_ref());
    }
    let usual = Home::open("~/.gpt-tools".as_ref())?;
    match read_config(&usual.config())?.get("home").and_then(Value::as_str) {
        Some(moved) => Home::open(&files::resolve(usual.path(), moved)),
        None => Ok(usual),
    }
}

fn variable(key: &str) -> Option<String> {
    std::env::var(variable_name(key)).ok().filter(|value| !value.is_empty())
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

fn combine(
    mut file: Map<String, Value>,
    sites: impl IntoIterator<Item = &'static str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Settings> {
    file.remove("home");
    let mut sources = Sources { file, variable: &variable, known_keys: Vec::new() };
    let mut settings: Settings = sources.take("")?;
    for site in sites {
        settings.sites.insert(site, sources.take(&format!("{site}_"))?);
    }
    let Some(unknown) = sources.file.keys().next() else { return Ok(settings) };
    let known = sources.known_keys.join(", ");
    Err(bad_input(format!("config.json5 has an unknown key `{unknown}`. The keys are: {known}.")))
}

struct Sources<'a> {
    /// What has not been taken yet.
    file: Map<String, Value>,
    variable: &'a dyn Fn(&str) -> Option<String>,
    known_keys: Vec<String>,
}

impl Sources<'_> {
    /// Each field has a key of `prefix` and its name.
    fn take<T: Default + Serialize + DeserializeOwned>(&mut self, prefix: &str) -> Result<T> {
        let Ok(Value::Object(mut values)) = serde_json::to_value(T::default()) else { unreachable!("a struct") };
        for (field, value) in &mut values {
            let key = format!("{prefix}{field}");
            self.known_keys.push(key.clone());
            let (given, source) = match ((self.variable)(&key), self.file.remove(&key)) {
                (Some(text), _) => (Value::String(text), variable_name(&key)),
                (None, Some(given)) => (given, format!("`{key}` in config.json5")),
                (None, None) => continue,
            };
            *value = typed_like(value, given);
            // One key at a time, so that the message can name it.
            T::deserialize(Value::from_iter([(field.as_str(), value.clone())]))
                .map_err(|error| bad_input(format!("{source} is not valid: {error}.")))?;
        }
        T::deserialize(Value::Object(values)).map_err(|error| bad_input(error.to_string()))
    }
}

fn web_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    match Option::<Url>::deserialize(deserializer)? {
        Some(url) if !matches!(url.scheme(), "http" | "https") => {
            Err(D::Error::custom("it must start with http:// or https://"))
        }
        url => Ok(url),
    }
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
        combine(json5::from_str(file).unwrap(), ["one", "two"], variable)
    }

    #[test]
    fn a_variable_beats_the_file_which_beats_the_default() {
        let variables = [("timeout_ms", "7"), ("browser_args", "--a '--b=c d'")];
        let found = settings("{timeout_ms: 5, send_gap_ms: '9'}", &variables).unwrap();
        assert_eq!((found.timeout_ms, found.send_gap_ms, found.quiet_ms), (7, 9, 30_000));
        assert_eq!(found.browser_args, ["--a", "--b=c d"]);
    }

    #[test]
    fn each_site_has_keys_of_its_own() {
        let sites = settings("{one_daily_limit: 5, two_project: 'P'}", &[("two_daily_limit", "7")]).unwrap().sites;
        let of = |site| (sites[site].daily_limit, sites[site].project.as_deref());
        assert_eq!([of("one"), of("two")], [(5, None), (7, Some("P"))]);
    }

    #[test]
    fn a_wrong_setting_is_named() {
        let message = |file, variables| settings(file, variables).unwrap_err().message;
        assert!(message("{timeout: 5}", &[]).contains("unknown key `timeout`"));
        assert!(message("{}", &[("send_gap_ms", "soon")]).contains("GPT_TOOLS_SEND_GAP_MS"));
        assert!(message("{two_url: 'localhost:80'}", &[]).contains("`two_url` in config.json5"));
        assert!(message("{three_url: 'http://a.test'}", &[]).contains("unknown key `three_url`"));
    }
}
