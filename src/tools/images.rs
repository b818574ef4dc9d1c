//! `gpt_image_gen` and its batch.

use super::attachments::Attachments;
use super::batch::NO_REQUESTS;
use super::context::checked_prompt;
use super::draft::{Draft, Entry};
use super::shape::Wish;
use super::submission::Sending;
use super::{Action, Block, Context, Definition, Ended, attachments, history, preview};
use crate::base::door::Door;
use crate::base::failure::{Result, bad_argument};
use crate::base::{excerpt, sha1_hex};
use crate::jobs::{Done, Outcome, Output, Spec};
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// Leaves room in a file's name for a number, a version and an extension.
const LONGEST_PREFIX: usize = 200;

#[derive(Deserialize, JsonSchema)]
struct ImageRequest {
    /// What to draw, or what to change.
    prompt: String,
    /// The file's name, without a folder or an extension.
    filename_prefix: Option<String>,
    /// The folder to save in. Default: generated/
    save_dir: Option<String>,
    /// Image files to edit or to use as references.
    images: Option<Vec<String>>,
    /// The id of an earlier image, to revise it.
    continuation_id: Option<String>,
    #[serde(flatten)]
    wish: Wish,
}

#[derive(Deserialize, JsonSchema)]
struct ImageItem {
    #[serde(flatten)]
    request: ImageRequest,
    /// Its name in the result.
    #[serde(rename = "label")]
    _label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ImageOptions {
    /// Show previews in the result.
    #[schemars(extend("default" = true))]
    embed_images: Option<bool>,
    /// If the name is taken, give it to the new image and rename the old one.
    overwrite: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

#[derive(Deserialize, JsonSchema)]
pub struct ImageGen {
    #[serde(flatten)]
    request: ImageRequest,
    #[serde(flatten)]
    options: ImageOptions,
}

#[derive(Deserialize, JsonSchema)]
pub struct ImageGenBatch {
    /// One item for each image.
    #[schemars(with = "Vec<ImageItem>")]
    requests: Vec<Value>,
    /// Skip an item if its file is still there from a run of the same prompt.
    skip_existing: Option<bool>,
    #[serde(flatten)]
    options: ImageOptions,
}

impl ImageRequest {
    fn job(self, context: &Context, options: &ImageOptions, entry: &mut Entry) -> Result<Spec> {
        let prompt = checked_prompt(&self.prompt, "The prompt")? + &self.wish.words()?;
        let id = self.continuation_id.as_deref().map(str::trim);
        let turns = id.and_then(|id| context.histories.get(id)).map_or(&[][..], Vec::as_slice);
        let last = id.map(|id| history::last_turn(turns, id)).transpose()?;
        let revised = id.and_then(|id| history::named_turn(turns, id));
        // A revision takes the next free name beside the picture that it revises.
        let (last_folder, last_prefix) = match revised.or(last).map(|turn| &turn.spec.output) {
            Some(Output::Images { folder, prefix, .. }) => (folder.to_str(), Some(prefix.clone())),
            _ => (None, None),
        };
        let given = self
            .filename_prefix
            .or(last_prefix)
            .unwrap_or_else(|| format!("gpt-image-{}", &sha1_hex(&self.prompt)[..8]));
        let is_extension = |end: &str| ["png", "jpg", "jpeg", "webp"].contains(&end.to_lowercase().as_str());
        let prefix =
            given.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(given.as_str(), |(stem, _)| stem);
        if prefix.contains(['/', '\\']) || prefix.trim_matches('.').is_empty() || prefix.len() > LONGEST_PREFIX {
            return Err(bad_argument(format!(
                "`filename_prefix` must be a plain name of at most {LONGEST_PREFIX} bytes; a folder goes in `save_dir`."
            ))
            .and(format!("It is {:?}.", excerpt(&given, 80))));
        }
        let folder = context.path(self.save_dir.as_deref().or(last_folder).unwrap_or("generated"))?;
        context.output_path(&folder.join(format!("{prefix}.png")).to_string_lossy())?;
        let output = Output::Images { folder, prefix: prefix.to_owned(), overwrite: options.overwrite == Some(true) };
        // The site makes no images in a temporary chat.
        let base = context.spec(&options.sending, Some(false))?;
        let Attachments { uploads, warnings, summary, .. } =
            attachments::gather(context, &[], &self.images.unwrap_or_default())?;
        entry.warnings.extend(warnings);
        (entry.sent, entry.picture) = (summary, self.wish);
        let base = Spec { revises: revised.map(|turn| turn.id.clone()), ..base };
        let spec =
            Spec { prompt, output, uploads, message_budget: last.and_then(|last| last.spec.message_budget), ..base };
        match last {
            Some(last) => history::continued(spec, last, Some(Model::default()), None),
            None => Ok(spec),
        }
    }
}

impl ImageOptions {
    fn submit<T: Definition>(&self, context: &Context, mut draft: Draft) -> Result<Action> {
        draft.layout.embeds_images = self.embed_images != Some(false);
        draft.submit::<T>(context, &self.sending)
    }
}

impl Definition for ImageGen {
    const NAME: &str = "gpt_image_gen";
    const DESCRIPTION: &str = "Create an image with ChatGPT, edit an image file, or revise an earlier result. It \
        saves the full image and shows you a preview.";

    fn action(self, context: &Context) -> Result<Action> {
        let mut entry = Entry::default();
        let spec = self.request.job(context, &self.options, &mut entry)?;
        self.options.submit::<Self>(context, Draft::single(entry, spec))
    }

    fn result(ended: &Ended) -> Vec<Block> {
        let layout = ended.layout();
        let embeds = layout.embeds_images && ended.client.door == Door::Mcp;
        let shown: Vec<_> =
            ended.outcomes.iter().flat_map(|(_, outcome)| originals(outcome)).filter(|_| embeds).collect();
        let mut previews = preview::of_all(&shown).into_iter();
        let mut blocks = Vec::new();
        for (entry, outcome) in ended.entries() {
            let Ok(done) = outcome.done().inspect_err(|failure| {
                blocks.push(Block::Text(if layout.is_batch {
                    format!("[{}] FAILED: {failure}", entry.label)
                } else {
                    failure.to_string()
                }));
            }) else {
                continue;
            };
            let own: Vec<_> = previews.by_ref().take(originals(outcome).len()).collect();
            let left_out = if own.iter().any(Option::is_none) {
                "\nSome are not embedded; open their files to see them."
            } else {
                ""
            };
            blocks.push(Block::Text(summary(outcome, done) + left_out));
            blocks.extend(own.into_iter().flatten());
        }
        if blocks.is_empty() { vec![Block::Text(NO_REQUESTS.into())] } else { blocks }
    }
}

impl Definition for ImageGenBatch {
    const NAME: &str = "gpt_image_gen_batch";
    const DESCRIPTION: &str = "Create several images at once, each as gpt_image_gen does.";

    fn action(self, context: &Context) -> Result<Action> {
        let skip_existing = self.skip_existing == Some(true);
        let job = |item: ImageItem, entry: &mut Entry| {
            Ok(Spec { skip_existing, ..item.request.job(context, &self.options, entry)? })
        };
        self.options.submit::<Self>(context, Draft::batch(self.requests, &["label", "filename_prefix"], job)?)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        ImageGen::result(ended)
    }
}

/// The home's own copies, which the caller cannot have changed. A skipped job has none.
fn originals(outcome: &Outcome) -> Vec<PathBuf> {
    outcome.done().iter().flat_map(|done| &done.images).map(|image| image.path.clone()).collect()
}

fn summary(outcome: &Outcome, done: &Done) -> String {
    let Output::Images { folder, prefix, .. } = &outcome.output else { return String::new() };
    let (files, folder) = (outcome.saved_files(), folder.display());
    // The list also has the files that the answer made, and lacks the images that were changed or removed since.
    let is_image = |file: &&PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
            && done.images.iter().any(|image| image.path.extension() == file.extension())
    };
    let (saved, made) = (files.iter().filter(is_image).count(), done.images.len());
    let mut text = match done.skipped {
        true => format!("[{prefix}] Skipped: {} image(s) from this prompt are already in {folder}:", files.len()),
        false if saved < made => {
            format!("[{prefix}] {saved} of {made} image(s) are still in {folder} as they were made.")
        }
        false => format!("[{prefix}] Saved {made} image(s) to {folder}:"),
    };
    text.extend(files.iter().map(|file| format!("\n  - {}", file.display())));
    if !done.text.is_empty() {
        text += &format!("\n\nText also returned by ChatGPT: {}", done.text);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::{Kept, Plan};
    use crate::tools::clients::Client;
    use serde_json::json;

    #[test]
    fn a_preview_is_made_only_for_the_door_that_shows_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.png");
        image::RgbImage::new(2, 2).save(&path).unwrap();
        let outcome = Outcome {
            id: "id".into(),
            result: Ok(Done { images: vec![Kept { name: "a.png".into(), path: path.clone() }], ..Done::default() }),
            chat_url: None,
            output: Output::Images { folder: folder.path().into(), prefix: "a".into(), overwrite: false },
            saved: Some(Ok(vec![path])),
            is_pending: false,
        };
        let plan = Plan { layout: json!({ "entries": [{}], "embeds_images": true }), ..Plan::default() };
        let outcomes = [(0, outcome)];
        let has_preview = |door| {
            let ended =
                Ended { id: "id", plan: &plan, outcomes: &outcomes, client: Client { door, ..Client::default() } };
            ImageGen::result(&ended).iter().any(|block| matches!(block, Block::Image { .. }))
        };
        assert_eq!([Door::Mcp, Door::Http, Door::CommandLine].map(has_preview), [true, false, false]);
    }
}
