//! What all sending tools share: the caller's paths and files, common options, and building a call from items.

use super::attachments::{self, Attachments};
use super::shape::Wish;
use crate::base::failure::{Result, bad_argument, bad_input};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::base::{excerpt, files};
use crate::jobs::{Exchange, Spec};
use crate::sites::models::{Effort, Model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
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

/// What every tool that sends prompts takes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Sending {
    /// The account's project to chat in, by name or link.
    pub project: Option<String>,
    /// After this long, return an id for check_status.
    pub wait_seconds: Option<f64>,
    /// Milliseconds to allow an answer. A late one can still be collected.
    pub timeout_ms: Option<u64>,
    /// At a usage limit, wait instead of failing.
    pub wait_for_reset: Option<bool>,
}

/// What a text item sends with its prompt, as `chat` does.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub struct Attached {
    /// Files, folders or globs to send.
    pub files: Option<Vec<String>>,
    /// Image files to send.
    pub images: Option<Vec<String>>,
}

/// What a text batch and each of its items take, as `chat` does.
#[derive(Deserialize, JsonSchema)]
pub struct Asking {
    #[serde(flatten)]
    attached: Attached,
    /// How hard to think. max is ChatGPT Pro, slow and scarce.
    pub reasoning_effort: Option<Effort>,
    /// Models to try if the first is capped or unavailable.
    fallback: Option<Vec<String>>,
}

/// The files that a batch has read so far. Its items often ask different questions of the same ones.
#[derive(Default)]
pub struct Gathered(HashMap<Attached, Result<Attachments>>);

/// What a tool keeps with its call, to word the result later.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub entries: Vec<Entry>,
    pub is_batch: bool,
    pub embeds_images: bool,
    pub exports: bool,
    /// The whole result is returned though it goes to a file.
    pub returns_whole: bool,
    pub provider: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub label: String,
    pub returns_text: bool,
    pub expects_search: bool,
    pub warnings: Vec<String>,
    /// The files that go with it, in one line.
    pub sent: Option<String>,
    pub picture: Wish,
}

/// A call being put together.
#[derive(Default)]
pub struct Draft {
    pub layout: Layout,
    pub jobs: Vec<Result<Spec>>,
    pub max_parallel: Option<usize>,
    pub pause_ms: u64,
    pub follows: Option<String>,
    pub output_file: Option<PathBuf>,
}

impl Context<'_> {
    pub fn path(&self, given: &str) -> Result<PathBuf> {
        if given.len() > files::LONGEST_PATH {
            return Err(bad_input(format!("`{}` is too long for a path.", excerpt(given, 60))));
        }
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
            (None, None) => Err(bad_argument("Provide `query` or `prompt_file`; it must not be empty.")),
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

    /// The model that a call names beside `effort`, or else that of the settings.
    pub fn model(&self, given: Option<&str>, effort: Option<Effort>) -> Result<Model> {
        let usual = || self.settings.model.as_deref().map_or(Ok(Model::default()), str::parse);
        given.map_or_else(|| Ok(usual()?.yielding_to(effort)), str::parse)
    }
}

pub fn models(names: Option<&Vec<String>>) -> Result<Vec<Model>> {
    names.into_iter().flatten().map(|name| name.parse()).collect()
}

impl Asking {
    /// Refuses what would fail every item.
    pub fn check(&self, context: &Context, gathered: &mut Gathered) -> Result<()> {
        let stand_in = Spec { prompt: "?".into(), ..Spec::default() };
        gathered.attach(self.attached.clone(), stand_in, context, &mut Entry::default())?;
        models(self.fallback.as_ref()).map(drop)
    }

    /// An item's files come after the batch's, and its other values win.
    pub fn add_to(
        self,
        spec: Spec,
        batch: &Self,
        gathered: &mut Gathered,
        context: &Context,
        entry: &mut Entry,
    ) -> Result<Spec> {
        let both = |shared: &Option<Vec<String>>, own: Option<Vec<String>>| {
            Some(shared.iter().cloned().chain(own).flatten().collect::<Vec<_>>()).filter(|all| !all.is_empty())
        };
        let attached = Attached {
            files: both(&batch.attached.files, self.attached.files),
            images: both(&batch.attached.images, self.attached.images),
        };
        let mut spec = gathered.attach(attached, spec, context, entry)?;
        spec.effort = self.reasoning_effort.or(batch.reasoning_effort);
        spec.policy.fallback = models(self.fallback.as_ref().or(batch.fallback.as_ref()))?;
        Ok(spec)
    }
}

impl Gathered {
    pub fn attach(&mut self, attached: Attached, spec: Spec, context: &Context, entry: &mut Entry) -> Result<Spec> {
        let gather = |Attached { files, images }: &Attached| {
            attachments::gather(context, files.as_deref().unwrap_or_default(), images.as_deref().unwrap_or_default())
        };
        let found = self.0.entry(attached).or_insert_with_key(gather).clone()?;
        entry.warnings.extend(found.warnings);
        entry.sent = found.summary;
        let prompt = checked_prompt(&(spec.prompt + &found.inline), "The prompt with its files")?;
        Ok(Spec { prompt, uploads: found.uploads, ..spec })
    }
}

pub fn checked_prompt(text: &str, name: &str) -> Result<String> {
    excess_length(text).map_or(Ok(()), |excess| Err(bad_input(format!("{name} {excess}"))))?;
    match () {
        _ if text.trim().is_empty() => Err(bad_input(format!("{name} is empty."))),
        _ if text.contains('\0') => Err(bad_input(format!("{name} has a NUL character, which no editor takes."))),
        _ => Ok(files::unix_line_ends(text)),
    }
}

/// No text argument may be longer than a prompt, since several jobs may copy it.
pub fn excess_length(text: &str) -> Option<String> {
    let length = text.chars().count();
    (length > MOST_PROMPT_CHARACTERS)
        .then(|| format!("has {length} characters; the limit is {MOST_PROMPT_CHARACTERS}."))
}

impl Layout {
    /// What a call would send with each job, and what there is to warn of.
    pub fn remarks(plan: &crate::jobs::Plan) -> Vec<String> {
        let entries = Self::deserialize(&plan.layout).unwrap_or_default().entries.into_iter();
        let of_entry = |entry: Entry| {
            let sent = entry.sent.map(|sent| format!("would send: {sent}"));
            sent.into_iter().chain(entry.warnings.into_iter().map(|warning| format!("warning: {warning}")))
        };
        let mut seen = std::collections::HashSet::new();
        entries.flat_map(of_entry).filter(|remark| seen.insert(remark.clone())).collect()
    }
}

impl Draft {
    pub fn single(entry: Entry, spec: Spec) -> Self {
        Self { layout: Layout { entries: vec![entry], ..Layout::default() }, jobs: vec![Ok(spec)], ..Self::default() }
    }
}
