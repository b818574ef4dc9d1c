//! `batch`: a file of items to one of the batch tools, doing only what is missing.

mod outputs;
mod read;
mod table;
#[cfg(test)]
mod tests;

use super::call::call;
use super::{print, remark};
use crate::base::failure::{Result, bad_input};
use crate::base::files;
use crate::server::Front;
use crate::sites::SiteId;
use crate::tools::{self, Report};
use read::{Batch, Row};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

const LARGEST_BATCH: u64 = 64 << 20;
const MOST_LINES_NAMED: usize = 5;
const IMAGES: &str = "gpt_image_gen_batch";
const RAW: &str = "provider_prompt_batch";
const SEARCHES: &str = "gpt_search_batch";

#[derive(clap::Args)]
pub struct Options {
    /// JSON, JSON Lines, CSV or TSV. An item has `query` or `prompt_file` for text, or `prompt` for an image
    file: PathBuf,
    /// Save this site's raw answers instead of searching
    #[arg(long, value_enum)]
    provider: Option<SiteId>,
    /// Save raw answers instead of searching
    #[arg(long)]
    raw: bool,
    /// The model for text items that name none
    #[arg(long, short)]
    model: Option<String>,
    /// Also redo the items that are done
    #[arg(long)]
    again: bool,
    /// Print the tool and its arguments, and send nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let file = &options.file;
    let Batch { mut arguments, mut rows } = read::parse(file, &files::read_text(file, LARGEST_BATCH)?)?;
    arguments.extend(options.provider.map(|site| ("provider".into(), json!(site))));
    arguments.extend(options.model.map(|model| ("model".into(), model.into())));
    let tool = choose_tool(&rows, options.raw || arguments.contains_key("provider"))?;
    if tool == IMAGES {
        arguments.insert("embed_images".into(), false.into());
    } else {
        let folder = outputs::folder(&files::resolve(&front.directory, file), &arguments);
        if outputs::assign(&mut rows, &folder, &arguments, tool == RAW) {
            remark(&format!("Answers with no output_file go to {}", folder.display()));
        }
    }
    let (lines, requests): (Vec<_>, Vec<_>) = rows.into_iter().map(|row| (row.line, Value::Object(row.item))).unzip();
    arguments.extend([("skip_existing".into(), (!options.again).into()), ("requests".into(), requests.into())]);
    if options.dry_run {
        return print(&format!("{:#}", json!({ "tool": tool, "arguments": arguments })));
    }
    let mut reply = call(front, tool, arguments.into()).await?;
    reply.result.note = note(&reply.result.report, &lines);
    reply.deliver_paths().await
}

fn choose_tool(rows: &[Row], is_raw: bool) -> Result<&'static str> {
    let Some(image) = rows.iter().find(|row| row.text("prompt").is_some()) else {
        return Ok(if is_raw { RAW } else { SEARCHES });
    };
    // Images are scarce, so any sign that text was meant stops the batch.
    let is_text = |row: &Row| ["query", "prompt_file", "output_file"].iter().any(|key| row.text(key).is_some());
    if is_raw || rows.iter().any(is_text) {
        return Err(bad_input(format!(
            "In line {}, `prompt` asks for an image, but this batch also asks for text. For text, name it `query`. \
             Images take `filename_prefix` and `save_dir`, in a batch of their own.",
            image.line
        )));
    }
    Ok(IMAGES)
}

/// Each failure and warning once, with the lines that it is about, then the counts.
fn note(report: &Report, lines: &[usize]) -> Vec<String> {
    let Some(items) = &report.items else { return Vec::new() };
    let mut troubles = BTreeMap::<String, Vec<usize>>::new();
    for (item, line) in items.iter().zip(lines) {
        let warnings = item.warnings.iter().map(|warning| format!("warning: {warning}"));
        for trouble in item.error.iter().map(ToString::to_string).chain(warnings) {
            troubles.entry(trouble).or_default().push(*line);
        }
    }
    let mut troubles = Vec::from_iter(troubles);
    troubles.sort_by_key(|(_, lines)| lines[0]);
    let mut note: Vec<_> = troubles.iter().map(|(trouble, lines)| format!("{}: {trouble}", name(lines))).collect();
    note.extend(report.whole.warnings.iter().map(|warning| format!("warning: {warning}")));
    note.extend(report.whole.continuation_id.iter().map(|id| format!("continuation_id: {id}")));
    let count = |counts: fn(&&tools::Item) -> bool| items.iter().filter(counts).count();
    let (skipped, failed) = (count(|item| item.skipped && item.error.is_none()), count(|item| item.error.is_some()));
    note.push(format!("{} done, {skipped} already there, {failed} failed.", items.len() - skipped - failed));
    note
}

fn name(lines: &[usize]) -> String {
    let named = lines.iter().take(MOST_LINES_NAMED).map(usize::to_string).collect::<Vec<_>>().join(", ");
    match lines.len() {
        1 => format!("line {named}"),
        ..=MOST_LINES_NAMED => format!("lines {named}"),
        count => format!("lines {named} and {} more", count - MOST_LINES_NAMED),
    }
}
