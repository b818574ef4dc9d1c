//! Unified diffs as models write them. Patch libraries trust line numbers and counts, which models get wrong, and
//! take the nearest match where there are several.

mod parse;
mod place;
#[cfg(test)]
mod tests;

pub use parse::parse;
pub use place::{Placed, apply};

/// An answer, divided into its diff and the rest.
#[derive(Debug, Default)]
pub struct Parsed<'a> {
    pub explanation: String,
    pub files: Vec<FileDiff<'a>>,
}

#[derive(Debug, Default)]
pub struct FileDiff<'a> {
    /// As written, with any `a/`. `None` for a new file.
    pub old_name: Option<String>,
    /// `None` for a deleted file. Both are `None` for hunks that name no file.
    pub new_name: Option<String>,
    pub is_executable: bool,
    pub hunks: Vec<Hunk<'a>>,
}

#[derive(Clone, Debug, Default)]
pub struct Hunk<'a> {
    pub lines: Vec<(Mark, &'a str)>,
    /// Whether the file is to end without a line end, if the hunk says.
    pub ends_bare: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Kept,
    Removed,
    Added,
}
