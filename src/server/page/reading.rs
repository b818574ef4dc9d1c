//! One job as the page shows it when it is opened: the whole prompt, the answer, and where its files are now.

use super::markup::{self, ShownNode};
use crate::base::door::Door;
use crate::base::failure::Failure;
use crate::base::files;
use crate::jobs::output::{self, Flaw};
use crate::jobs::{Done, Form, JobDetails, Outcome, Output, Source, Spec};
use crate::tools::{Item, Layout};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const LARGEST_IMAGE: u64 = 100 << 20;

#[derive(Default, Serialize)]
pub struct ShownReading {
    prompt: String,
    /// By name.
    uploads: Vec<String>,
    earlier: Option<String>,
    later: Option<String>,
    chat_url: Option<String>,
    failure: Option<Failure>,
    warnings: Vec<String>,
    answer: Option<ShownAnswer>,
}

#[derive(Serialize)]
struct ShownAnswer {
    /// As the caller got it.
    text: String,
    markup: Vec<ShownNode>,
    model: Option<String>,
    sources: Vec<Source>,
    images: Vec<Image>,
    /// Those that still hold what was written to them, but for the images.
    files: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Image {
    path: PathBuf,
    /// The caller's file no longer holds it, so `path` is the home's own copy.
    is_kept_copy: bool,
}

impl From<JobDetails> for ShownReading {
    fn from(JobDetails { plan, position, spec, outcome, moved_files, earlier, later }: JobDetails) -> Self {
        let spec = spec.unwrap_or_default();
        let names = spec.uploads.iter().filter_map(|file| Some(file.file_name()?.display().to_string()));
        let asked = Self { prompt: whole_prompt(&spec), uploads: names.collect(), earlier, later, ..Self::default() };
        let entry = Layout::deserialize(&plan.layout).unwrap_or_default().entries.into_iter().nth(position);
        let entry = entry.unwrap_or_default();
        let Some(mut outcome) = outcome else { return Self { warnings: entry.warnings, ..asked } };
        let places = [outcome.saved_files(), &moved_files].concat();
        if matches!(output::flaw(&outcome), Some(Flaw::Changed | Flaw::Missing)) {
            output::disown(&mut outcome);
        }
        let Item { warnings, error, chat_url, .. } = Item::of(entry, &outcome);
        let failure = error.map(|failure| failure.worded(Door::CommandLine));
        let answer = outcome.result.as_ref().ok().map(|done| ShownAnswer::new(done, &outcome, &places));
        Self { chat_url, failure, warnings, answer, ..asked }
    }
}

impl ShownAnswer {
    /// `places` are the files that its images may be in.
    fn new(done: &Done, outcome: &Outcome, places: &[PathBuf]) -> Self {
        let images = Vec::from_iter(done.images.iter().map(|kept| Image::find(&kept.path, places)));
        let files = outcome.saved_files().iter().filter(|file| images.iter().all(|image| image.path != **file));
        let markup = match outcome.output {
            Output::Text { form: Form::Json { .. } | Form::Raw, .. } => markup::of_code(&done.text),
            _ => markup::of_markdown(&done.text),
        };
        Self {
            text: done.text.clone(),
            model: done.model.clone(),
            sources: done.sources.clone(),
            files: files.cloned().collect(),
            markup,
            images,
        }
    }
}

impl Image {
    fn find(kept: &Path, places: &[PathBuf]) -> Self {
        let saved =
            image_bytes(kept).and_then(|own| places.iter().find(|file| image_bytes(file).as_ref() == Some(&own)));
        Self { is_kept_copy: saved.is_none(), path: saved.map_or(kept, PathBuf::as_path).to_owned() }
    }
}

pub fn image_bytes(file: &Path) -> Option<Vec<u8>> {
    files::read(file, LARGEST_IMAGE).ok()
}

/// An answer that it quotes is named, since that is on the same page.
fn whole_prompt(spec: &Spec) -> String {
    let quotes = spec
        .quotes
        .iter()
        .map(|quote| format!("\n\n{}\n\n[the answer to prompt {} of this call]", quote.heading, quote.position + 1));
    format!("{}{}{}", spec.prompt, String::from_iter(quotes), spec.closing)
}
