//! What every reader of a batch file or a sheet shares: its format, its size limit and the wording of its faults.

use crate::base::failure::{Failure, bad_input};
use crate::text::json::Size;
use serde_json::value::RawValue;
use std::path::Path;

pub const LARGEST_BATCH: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csv,
    Tsv,
    Json,
    JsonLines,
    Workbook,
}

impl Format {
    pub fn of(file: &Path) -> Option<Self> {
        Some(match file.extension()?.to_string_lossy().to_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "json" | "jsonc" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "xlsx" => Self::Workbook,
            _ => return None,
        })
    }
}

pub fn unusable(file: &Path, fault: impl std::fmt::Display) -> Failure {
    bad_input(format!("Cannot use {}: {fault}.", file.display()))
}

pub fn is_json(file: &Path, text: &str) -> bool {
    let by_start = || ["[", "{", "//", "/*"].iter().any(|start| text.trim_start().starts_with(start));
    Format::of(file).map_or_else(by_start, |format| matches!(format, Format::Json | Format::JsonLines))
}

/// Models write batches inside a code fence. The first line end stays, so lines keep their numbers.
pub fn unfenced(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("```")?.trim_end().strip_suffix("```")?;
    Some(&inside[inside.find('\n')?..])
}

pub fn invalid(error: serde_json::Error) -> String {
    format!("{error}. Mend the JSON there")
}

/// Checks the size of a JSON text, and gives the line of each part of it that it is asked for, in order.
pub fn json_lines(text: &str) -> Result<impl FnMut(&RawValue) -> usize, String> {
    Size::of(text).within_limits().map_err(|excess| format!("it {excess}"))?;
    let (mut counted, mut line) = (0, 1);
    Ok(move |part: &RawValue| {
        let start = part.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        line
    })
}
