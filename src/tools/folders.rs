//! The files that a path, a path with lines, a folder or a glob stands for.

use super::{Context, secrets};
use crate::base::excerpt;
use crate::base::failure::{Result, bad_input};
use globset::{GlobBuilder, GlobSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

pub const MOST_FILES: usize = 500;
const MOST_WALKED: usize = 200_000;

pub enum FileSource {
    File { path: PathBuf, lines: Option<RangeInclusive<usize>> },
    Folder(Folder),
}

pub struct Folder {
    pattern: String,
    pub root: PathBuf,
    /// The glob below the root, or nothing for all of it.
    below: String,
}

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    pub secrets: Vec<PathBuf>,
    /// Links, and hidden secrets. Other hidden files are not worth a word.
    pub unseen: Vec<PathBuf>,
}

impl FileSource {
    pub fn of(context: &Context, pattern: &str) -> Result<Self> {
        let whole = context.path(pattern)?;
        if let Some((file, lines)) = line_range(pattern).filter(|_| !whole.exists()) {
            return Ok(Self::File { path: context.path(file)?, lines: Some(lines) });
        }
        if !whole.is_dir() && (whole.exists() || !pattern.contains(['*', '?', '[', '{'])) {
            return Ok(Self::File { path: whole, lines: None });
        }
        let root = whole.ancestors().find(|folder| folder.is_dir()).unwrap_or(&whole);
        let below = whole.strip_prefix(root).unwrap_or(&whole).to_string_lossy().into_owned();
        Ok(Self::Folder(Folder { pattern: pattern.to_owned(), root: root.to_owned(), below }))
    }
}

impl Folder {
    /// Passes over the files for which `is_no_input` holds.
    pub fn walk(&self, context: &Context, is_no_input: impl Fn(&Path) -> bool) -> Result<Found> {
        let Self { pattern, root, below } = self;
        let mut glob = GlobBuilder::new(if below.is_empty() { "**" } else { below });
        let wanted = glob.literal_separator(true).empty_alternates(true).build();
        let wanted = wanted.and_then(|glob| GlobSet::new([glob]));
        let wanted = wanted.map_err(|error| bad_input(format!("`{}`: {}.", excerpt(pattern, 200), error.kind())))?;
        let depth = (!below.is_empty() && !below.contains("**")).then(|| below.split('/').count());
        let (hide, hidden) = mpsc::channel();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.require_git(false).max_depth(depth).sort_by_file_name(Ord::cmp).hidden(false).filter_entry(move |entry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            !(is_hidden && hide.send(entry.path().to_owned()).is_ok())
        });
        // A link may give a folder another name, so both its written and its real path count.
        let is_private = [Path::new(pattern), root].into_iter().any(secrets::is_in_private_folder);
        let place = context.directory.parent().and_then(|above| root.strip_prefix(above).ok()).unwrap_or(root);
        let is_secret = |relative: &Path| {
            is_private
                || secrets::is_in_private_folder(&root.join(relative))
                || secrets::is_named_as_secret(&place.join(relative))
        };
        let from_root = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let mut found = Found::default();
        for (walked, entry) in walk.build().enumerate() {
            let entry = entry.map_err(|error| bad_input(format!("Cannot read all of `{pattern}`: {error}.")))?;
            if walked > MOST_WALKED || found.files.len() > MOST_FILES {
                return Err(bad_input(format!("`{pattern}` covers too many files; the limit is {MOST_FILES}.")));
            }
            let relative = from_root(entry.path());
            match entry.file_type().filter(|_| wanted.is_match(&relative)) {
                // Links are not followed, since they could lead anywhere.
                Some(kind) if kind.is_symlink() => found.unseen.push(entry.into_path()),
                Some(kind) if !kind.is_file() || is_no_input(entry.path()) => {}
                Some(_) if is_secret(&relative) || context.home.guard(entry.path()).is_err() => {
                    found.secrets.push(entry.into_path())
                }
                Some(_) => found.files.push(entry.into_path()),
                None => {}
            }
        }
        let is_worth_a_word = |path: &Path| wanted.is_match(path) && is_secret(path) && !path.ends_with(".git");
        found.unseen.extend(hidden.try_iter().filter(|path| is_worth_a_word(&from_root(path))));
        Ok(found)
    }
}

fn line_range(pattern: &str) -> Option<(&str, RangeInclusive<usize>)> {
    let (file, range) = pattern.strip_suffix('}')?.rsplit_once('{')?;
    let (first, last) = range.split_once(':')?;
    let number = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    Some((file, number(first, 1)?..=number(last, usize::MAX)?))
}
