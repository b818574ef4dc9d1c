//! What all sending tools share: the caller's paths and files, common options, and building a call from items.

use super::arguments;
use crate::base::failure::{Result, bad_input};
use crate::base::files;
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::jobs::{Exchange, Output, Spec};
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub const MOST_ITEMS: usize = 1_000;
pub const MOST_PROMPT_CHARACTERS: usize = 1_000_000;

pub struct Context<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    /// What relative paths resolve against.
    pub directory: &'a Path,
    pub call_id: String,
    /// The earlier turns of the call's own `continuation_id`.
    pub history: &'a [Exchange],
    /// The same for every id that the call or an item of it names.
    pub histories: &'a HashMap<String, Vec<Exchange>>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Waiting {
    /// Then get an id; 0 at once
    pub wait_seconds: Option<f64>,
    /// For one turn
    pub timeout_ms: Option<u64>,
    pub wait_for_reset: Option<bool>,
}

/// What a tool keeps with its call, to word the result later.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub entries: Vec<Entry>,
    pub is_batch: bool,
    pub embeds_images: bool,
    pub exports: bool,
    pub provider: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub label: String,
    pub returns_text: bool,
    pub expects_search: bool,
    pub warnings: Vec<String>,
}

/// A call being put together.
#[derive(Default)]
pub struct Draft {
    pub layout: Layout,
    pub jobs: Vec<Result<Spec>>,
    pub max_parallel: Option<usize>,
    pub pause_ms: u64,
    pub follows: Option<String>,
}

impl Context<'_> {
    pub fn path(&self, given: &str) -> Result<PathBuf> {
        let path = files::resolve(self.directory, given);
        if given.contains('\0') || path.to_str().is_none() {
            return Err(bad_input(format!("{given:?} is not a usable path.")));
        }
        self.home.guard(&path).map(|()| path)
    }

    pub fn output_path(&self, given: &str) -> Result<PathBuf> {
        let path = self.path(given)?;
        let checked = if given.ends_with('/') {
            Err(std::io::Error::other("it names a folder"))
        } else {
            files::check_writable(&path)
        };
        checked.map_err(|error| bad_input(format!("Cannot write {}: {error}.", path.display()))).map(|()| path)
    }

    pub fn prompt(&self, query: Option<String>, prompt_file: Option<&str>) -> Result<String> {
        match (query, prompt_file) {
            (Some(_), Some(_)) => Err(bad_input("Provide either query or prompt_file, not both.")),
            (None, None) => Err(bad_input("Provide query or prompt_file; the prompt must not be empty.")),
            (Some(query), None) => checked_prompt(&query, "The prompt"),
            (None, Some(file)) => {
                let path = self.path(file)?;
                checked_prompt(
                    &files::read_text(&path, MOST_PROMPT_CHARACTERS as u64 * 4)?,
                    &path.display().to_string(),
                )
            }
        }
    }

    pub fn default_model(&self) -> Result<Model> {
        self.settings.model.parse()
    }

    pub fn model(&self, given: Option<&str>) -> Result<Model> {
        given.map_or_else(|| self.default_model(), str::parse)
    }
}

pub fn checked_prompt(text: &str, name: &str) -> Result<String> {
    let length = text.chars().count();
    match () {
        _ if text.trim().is_empty() => Err(bad_input(format!("{name} is empty."))),
        _ if text.contains('\0') => Err(bad_input(format!("{name} has a NUL character, which no editor takes."))),
        _ if length > MOST_PROMPT_CHARACTERS => {
            Err(bad_input(format!("{name} has {length} characters; the limit is {MOST_PROMPT_CHARACTERS}.")))
        }
        _ => Ok(files::unix_line_ends(text)),
    }
}

impl Draft {
    pub fn single(entry: Entry, spec: Spec) -> Self {
        Self { layout: Layout { entries: vec![entry], ..Layout::default() }, jobs: vec![Ok(spec)], ..Self::default() }
    }

    /// An item's own fault fails that item alone, and its extra keys only warn. The first of `label_keys` that it has names it.
    pub fn batch<T: DeserializeOwned + JsonSchema>(
        requests: Vec<Value>,
        label_keys: &[&str],
        mut job: impl FnMut(T, &mut Entry) -> Result<Spec>,
    ) -> Result<Self> {
        if requests.len() > MOST_ITEMS {
            return Err(bad_input(format!("`requests` has {} items; the limit is {MOST_ITEMS}.", requests.len())));
        }
        let (schema, mut draft) = (arguments::schema::<T>(), Self::default());
        draft.layout.is_batch = true;
        for (index, request) in requests.into_iter().enumerate() {
            let request = request.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(request);
            let name = |key: &&str| match &request[key] {
                Value::Number(number) => Some(number.to_string()),
                other => other.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
            };
            let label = label_keys.iter().find_map(name).unwrap_or_else(|| format!("request_{}", index + 1));
            let mut entry = Entry { label, ..Entry::default() };
            let given = if let Value::Object(given) = request {
                Ok(given)
            } else {
                Err(bad_input("An item must be a JSON object."))
            };
            draft.jobs.push(given.and_then(|given| arguments::coerced(&schema, given)).and_then(|(known, unknown)| {
                let extra = (!unknown.is_empty()).then(|| arguments::name_unknown(&schema, &unknown));
                entry.warnings.extend(extra.clone());
                job(arguments::typed(known)?, &mut entry)
                    .map_err(|failure| extra.into_iter().fold(failure, |f, extra| f.and(extra)))
            }));
            draft.layout.entries.push(entry);
        }
        draft.check_outputs_differ().map(|()| draft)
    }

    fn check_outputs_differ(&self) -> Result<()> {
        let mut writers = HashMap::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let Ok(Spec { output: Output::Text { file: Some(file), .. }, .. }) = job else { continue };
            let name =
                if cfg!(target_os = "macos") { file.to_string_lossy().to_lowercase().into() } else { file.clone() };
            if let Some(earlier) = writers.insert(name, index + 1) {
                return Err(bad_input(format!(
                    "Items {earlier} and {} have one output_file: {}.",
                    index + 1,
                    file.display()
                )));
            }
        }
        Ok(())
    }
}
