//! The caller's files: text goes inline with its path and line numbers, and the rest is uploaded.

use super::Context;
use crate::base::failure::{Result, bad_input, internal};
use crate::base::{files, sha1_hex};
use globset::{GlobBuilder, GlobSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 500;
const MOST_WALKED: usize = 200_000;
const LARGEST_FILE: u64 = 25 << 20;
const MOST_BYTES: usize = 100 << 20;
/// ChatGPT's limit for one message.
const MOST_UPLOADS: usize = 10;
/// The smallest limit on a message that any plan is known to have is about 200,000 characters.
const MOST_INLINE_BYTES: usize = 150_000;
const IMAGES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];
/// Left out of folders and globs, as hidden files are. A file that is named always goes.
const SECRETS: [&str; 12] = [
    "*.env",
    "*.{pem,key,p12,pfx,jks,keystore,kdbx,ppk,gpg}",
    "*.{tfstate,tfstate.backup,tfvars}",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "credentials",
    "*credentials*.{json,yml,yaml,toml,xml,ini,csv}",
    "secrets.{json,yml,yaml,toml,ini,txt,properties}",
    "*secret*.json",
    "service?account*.json",
    "kubeconfig*",
    "token{,.json,.txt}",
    "cookies{,.txt,.json,.sqlite}",
];

#[derive(Clone, Default)]
pub struct Attachments {
    /// To follow the prompt.
    pub inline: String,
    /// Copies in the home, so that the owner need not read the caller's folders.
    pub uploads: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

#[derive(PartialEq)]
struct Wanted {
    path: PathBuf,
    lines: Option<RangeInclusive<usize>>,
    is_named: bool,
}

pub fn gather(context: &Context, given: &[String], images: &[String]) -> Result<Attachments> {
    let (mut found, mut left_out, mut overflow, mut total) = (Attachments::default(), Vec::new(), String::new(), 0);
    let mut wanted = Vec::new();
    for (pattern, must_be_image) in
        given.iter().map(|file| (file, false)).chain(images.iter().map(|image| (image, true)))
    {
        let mut matching = expand(context, pattern, &mut left_out)?;
        matching.retain(|file| !must_be_image || has_extension(&file.path, &IMAGES));
        if matching.is_empty() {
            let kind = if must_be_image {
                "PNG, JPEG, WebP or GIF image"
            } else {
                "file that is not hidden, ignored or secret"
            };
            return Err(bad_input(format!("`{pattern}` matches no {kind}.")));
        }
        matching.retain(|file| {
            !wanted.iter().any(|known: &Wanted| (&known.path, &known.lines) == (&file.path, &file.lines))
        });
        wanted.extend(matching);
        if wanted.len() > MOST_FILES {
            return Err(bad_input(format!("With `{pattern}` there are more than {MOST_FILES} files. Name fewer.")));
        }
    }
    for file in wanted {
        let (bytes, name) =
            (files::read(&file.path, LARGEST_FILE)?, file.path.strip_prefix(context.directory).unwrap_or(&file.path));
        total += bytes.len();
        if total > MOST_BYTES {
            return Err(bad_input(format!("The files have more than {MOST_BYTES} bytes in all. Name fewer.")));
        }
        let is_document = has_extension(&file.path, &IMAGES) || has_extension(&file.path, &["pdf"]);
        match files::decode(&bytes).filter(|_| !is_document) {
            Some(text) => {
                let listing = listing(name, &text, file.lines)?;
                let fits = found.inline.len() + listing.len() <= MOST_INLINE_BYTES;
                if fits { &mut found.inline } else { &mut overflow }.push_str(&listing);
            }
            None if file.lines.is_some() => {
                return Err(bad_input(format!("{} is not UTF-8 or UTF-16 text, so it has no lines.", name.display())));
            }
            None if is_document || file.is_named => {
                found.uploads.push(keep(context, name.file_name().unwrap_or_default().as_ref(), &bytes)?)
            }
            None => left_out.push(name.display().to_string()),
        }
    }
    if !overflow.is_empty() {
        found.uploads.push(keep(context, "more-files.txt".as_ref(), overflow.trim_start().as_bytes())?);
        found.inline += "\n\nThe files that are too long to show here are in the attached more-files.txt.";
    }
    if found.uploads.len() > MOST_UPLOADS {
        return Err(bad_input(format!("That makes {} uploads; the limit is {MOST_UPLOADS}.", found.uploads.len())));
    }
    let names = crate::base::excerpt(&left_out.join(", "), 300);
    found.warnings.extend((!names.is_empty()).then(|| format!("Left out as secret or not text: {names}.")));
    Ok(found)
}

/// A path, a path with `{first:last}`, a folder or a glob.
fn expand(context: &Context, pattern: &str, left_out: &mut Vec<String>) -> Result<Vec<Wanted>> {
    let whole = context.path(pattern)?;
    if let Some((file, lines)) = line_range(pattern).filter(|_| !whole.exists()) {
        return Ok(vec![Wanted { path: context.path(file)?, lines: Some(lines), is_named: true }]);
    }
    let is_glob = |part: &str| part.contains(['*', '?', '[', '{']);
    if !whole.is_dir() && (whole.exists() || !is_glob(pattern)) {
        return Ok(vec![Wanted { path: whole, lines: None, is_named: true }]);
    }
    let root = whole.ancestors().find(|folder| folder.is_dir()).unwrap_or(&whole);
    let below = whole.strip_prefix(root).unwrap_or(&whole).to_string_lossy();
    let glob = |text: &str| GlobBuilder::new(text).literal_separator(true).empty_alternates(true).build();
    let wanted = glob(if below.is_empty() { "**" } else { &below })
        .map_err(|error| bad_input(format!("`{pattern}`: {}.", error.kind())))?;
    let (wanted, secrets) =
        (wanted.compile_matcher(), GlobSet::new(SECRETS.iter().flat_map(|name| glob(name))).map_err(internal)?);
    let depth = (!below.is_empty() && !below.contains("**")).then(|| below.split('/').count());
    let walk = ignore::WalkBuilder::new(root).require_git(false).max_depth(depth).sort_by_file_name(Ord::cmp).build();
    let mut found = Vec::new();
    for (walked, entry) in walk.enumerate() {
        let entry = entry.map_err(|error| bad_input(format!("Cannot read all of `{pattern}`: {error}.")))?;
        if walked > MOST_WALKED || found.len() > MOST_FILES {
            return Err(bad_input(format!("`{pattern}` covers too many files; the limit is {MOST_FILES}.")));
        }
        // Links are not followed, since they could lead anywhere.
        let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
        if !entry.file_type().is_some_and(|kind| kind.is_file()) || !wanted.is_match(relative) {
            continue;
        }
        if secrets.is_match(entry.file_name().to_ascii_lowercase()) || context.home.guard(entry.path()).is_err() {
            left_out.push(relative.display().to_string());
        } else {
            found.push(Wanted { path: entry.into_path(), lines: None, is_named: false });
        }
    }
    Ok(found)
}

fn line_range(pattern: &str) -> Option<(&str, RangeInclusive<usize>)> {
    let (file, range) = pattern.strip_suffix('}')?.rsplit_once('{')?;
    let (first, last) = range.split_once(':')?;
    let number = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    Some((file, number(first, 1)?..=number(last, usize::MAX)?))
}

/// Every line starts with its number, so no line of the file can close the fence.
fn listing(name: &Path, text: &str, range: Option<RangeInclusive<usize>>) -> Result<String> {
    let (name, count) = (name.display(), text.lines().count());
    let part = match &range {
        Some(range) if range.is_empty() || !(1..=count).contains(range.start()) => {
            return Err(bad_input(format!(
                "{name} has lines 1 to {count}, and the range {{{}:…}} is empty or outside them.",
                range.start()
            )));
        }
        Some(range) => format!(", lines {} to {} of {count}", range.start(), count.min(*range.end())),
        None => String::new(),
    };
    let lines = (1..).zip(text.lines()).filter(|(number, _)| range.as_ref().is_none_or(|range| range.contains(number)));
    Ok(format!(
        "\n\nFile {name}{part}:\n```\n{}```",
        lines.map(|(number, line)| format!("{number} | {line}\n")).collect::<String>()
    ))
}

fn keep(context: &Context, name: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let copy = context.home.kept().join(&context.call_id).join(sha1_hex(bytes)).join(name);
    files::write(&copy, bytes).map(|()| copy).map_err(internal)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}
