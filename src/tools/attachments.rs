//! The caller's files: text goes inline with its path and line numbers, and the rest is uploaded.

use super::folders::{FileSource, MOST_FILES};
use super::{Context, inputs, pictures, secrets};
use crate::base::failure::{Result, bad_input, internal};
use crate::base::{files, sha1_hex};
use crate::jobs::edit::{LARGEST_FILE, SentFile};
use std::fmt::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

const MOST_BYTES: usize = 100 << 20;
/// Line numbers can make text of very short lines ten times as long.
const MOST_LISTED_BYTES: usize = 125 << 20;
/// ChatGPT's limit for one message.
const MOST_UPLOADS: usize = 10;
/// The smallest limit on a message that any plan is known to have is about 200,000 characters.
const MOST_INLINE_BYTES: usize = 150_000;
const MOST_NAMED: usize = 100;

#[derive(Clone, Default)]
pub struct Attachments {
    /// To follow the prompt.
    pub inline: String,
    /// Copies in the home, so that the owner need not read the caller's folders.
    pub uploads: Vec<PathBuf>,
    pub warnings: Vec<String>,
    /// What goes, in one line.
    pub summary: Option<String>,
    pub texts: Vec<SentFile>,
}

struct Wanted {
    path: PathBuf,
    lines: Option<RangeInclusive<usize>>,
    /// It goes whatever it holds, or the call fails. Any other file may be left out.
    is_required: bool,
    is_link: bool,
}

#[derive(Default)]
struct LeftOut {
    unfit: Vec<PathBuf>,
    unseen: Vec<PathBuf>,
}

pub fn gather(context: &Context, given: &[String], images: &[String]) -> Result<Attachments> {
    let (mut found, mut left_out, mut overflow, mut total) =
        (Attachments::default(), LeftOut::default(), String::new(), 0);
    // The count and the bytes of those that go inline, and of those that are uploaded.
    let mut sent = [(0, 0); 2];
    for file in wanted(context, given, images, &mut left_out)? {
        let (bytes, name) = (files::read(&file.path, LARGEST_FILE)?, name_of(context, &file.path));
        let mut size = bytes.len();
        total += size;
        if total > MOST_BYTES {
            return Err(bad_input(format!("The files have more than {MOST_BYTES} bytes in all. Name fewer.")));
        }
        let is_document = has_extension(name, &pictures::EXTENSIONS) || has_extension(name, &["pdf"]);
        let is_inline = match (damage(name, &bytes), (!is_document).then(|| files::decode(&bytes)).flatten()) {
            (Some(damage), _) if file.is_required => return Err(bad_input(format!("{} is {damage}.", name.display()))),
            (None, Some(text)) if file.is_required || !secrets::holds_secret(name, &text) => {
                let start = overflow.len();
                size = list(&mut overflow, name, &text, file.lines)?.unwrap_or(size);
                found.texts.push(SentFile {
                    path: file.path.clone(),
                    digest: sha1_hex(&bytes),
                    was_named_by_link: file.is_link,
                });
                let fits = found.inline.len() + overflow.len() - start <= MOST_INLINE_BYTES;
                found.inline.extend(fits.then(|| overflow.split_off(start)));
                fits
            }
            (None, None) if file.lines.is_some() => {
                return Err(bad_input(format!("{} is not UTF-8 or UTF-16 text, so it has no lines.", name.display())));
            }
            (None, None) if is_document || file.is_required => {
                found.uploads.push(keep(context, name.file_name().unwrap_or_default().as_ref(), &bytes)?);
                false
            }
            _ => {
                left_out.unfit.push(name.to_owned());
                continue;
            }
        };
        let (count, bytes) = &mut sent[usize::from(!is_inline)];
        (*count, *bytes) = (*count + 1, *bytes + size);
    }
    if !overflow.is_empty() {
        found.uploads.push(keep(context, "more-files.txt".as_ref(), overflow.trim_start().as_bytes())?);
        found.inline += "\n\nThe files that are too long to show here are in the attached more-files.txt.";
    }
    if found.uploads.len() > MOST_UPLOADS {
        return Err(bad_input(format!("That makes {} uploads; the limit is {MOST_UPLOADS}.", found.uploads.len())));
    }
    if !given.is_empty() && found.inline.is_empty() && found.uploads.is_empty() {
        return Err(left_out.refusal("No file is left to send.".into()));
    }
    Ok(Attachments { warnings: left_out.sentences(), summary: summary(sent, &left_out), ..found })
}

fn summary([inline, uploaded]: [(usize, usize); 2], left_out: &LeftOut) -> Option<String> {
    let count = inline.0 + uploaded.0;
    let size = |bytes| indicatif::DecimalBytes(bytes as u64);
    let ways = [(inline, "inline"), (uploaded, "uploaded")].into_iter().filter(|((count, _), _)| *count > 0);
    let ways = Vec::from_iter(ways.map(|((count, bytes), way)| format!("{count} {way} ({})", size(bytes)))).join(", ");
    let left_out = std::collections::HashSet::<_>::from_iter(left_out.unfit.iter().chain(&left_out.unseen)).len();
    let files = if count == 1 { "file" } else { "files" };
    let left_out = if left_out > 0 { format!("; {left_out} left out") } else { String::new() };
    (count > 0).then(|| format!("{count} {files}: {ways}{left_out}"))
}

fn wanted(context: &Context, given: &[String], images: &[String], left_out: &mut LeftOut) -> Result<Vec<Wanted>> {
    if given.len() + images.len() > MOST_FILES {
        return Err(bad_input(format!("There are more than {MOST_FILES} files. Name fewer.")));
    }
    let mut wanted = Vec::<Wanted>::new();
    for (pattern, must_be_image) in
        given.iter().map(|file| (file, false)).chain(images.iter().map(|image| (image, true)))
    {
        let mut matching = match FileSource::of(context, pattern)? {
            FileSource::File { path, lines } => {
                let named =
                    pattern.rsplit_once('{').filter(|_| lines.is_some()).map_or(pattern.as_str(), |(file, _)| file);
                let (folder, name) =
                    named.rsplit_once('/').map_or((".", named), |(folder, name)| (&named[..=folder.len()], name));
                vec![Wanted { is_link: context.path(folder)?.join(name).is_symlink(), path, lines, is_required: true }]
            }
            FileSource::Folder(folder) => {
                let found = folder.walk(context, inputs::is_earlier_answer)?;
                left_out.unfit.extend(found.secrets.iter().map(|path| name_of(context, path).to_owned()));
                left_out.unseen.extend(found.unseen.iter().map(|path| name_of(context, path).to_owned()));
                found
                    .files
                    .into_iter()
                    .map(|path| Wanted { path, lines: None, is_required: must_be_image, is_link: false })
                    .collect()
            }
        };
        matching.retain(|file| !must_be_image || has_extension(&file.path, &pictures::EXTENSIONS));
        if matching.is_empty() {
            let kind = if must_be_image {
                "PNG, JPEG, WebP or GIF image"
            } else {
                "file that is not hidden, ignored or secret"
            };
            return Err(left_out.refusal(format!("`{pattern}` matches no {kind}.")));
        }
        for file in matching {
            match wanted.iter_mut().find(|known| (&known.path, &known.lines) == (&file.path, &file.lines)) {
                Some(known) => known.is_required |= file.is_required,
                None => wanted.push(file),
            }
        }
        if wanted.len() > MOST_FILES {
            return Err(bad_input(format!("With `{pattern}` there are more than {MOST_FILES} files. Name fewer.")));
        }
    }
    let is_sent = |left: &PathBuf| wanted.iter().any(|file| file.is_required && name_of(context, &file.path) == left);
    left_out.unfit.retain(|left| !is_sent(left));
    left_out.unseen.retain(|left| !is_sent(left));
    Ok(wanted)
}

/// As the caller would name it.
fn name_of<'a>(context: &Context, path: &'a Path) -> &'a Path {
    path.strip_prefix(context.directory).unwrap_or(path)
}

impl LeftOut {
    fn sentences(&self) -> Vec<String> {
        let sentence = |(why, paths): (&str, &Vec<PathBuf>)| {
            let mut seen = std::collections::HashSet::new();
            let mut names: Vec<_> =
                paths.iter().filter(|path| seen.insert(*path)).map(|path| path.to_string_lossy()).collect();
            if names.len() > MOST_NAMED {
                let more = names.drain(MOST_NAMED..).count();
                names.push(format!("and {more} more").into());
            }
            (!names.is_empty()).then(|| format!("Left out as {why}: {}.", names.join(", ")))
        };
        [("secret or not text", &self.unfit), ("hidden or a link", &self.unseen)]
            .into_iter()
            .filter_map(sentence)
            .collect()
    }

    fn refusal(&self, cause: String) -> crate::base::failure::Failure {
        let advice = Some("A file that you name always goes.".to_owned()).filter(|_| !self.sentences().is_empty());
        self.sentences().into_iter().chain(advice).fold(bad_input(cause), |failure, sentence| failure.and(sentence))
    }
}

/// Why a picture or a PDF is not one.
fn damage(name: &Path, bytes: &[u8]) -> Option<String> {
    if has_extension(name, &pictures::EXTENSIONS) {
        return pictures::fault(bytes);
    }
    let has_header = || bytes.windows(5).take(1_024).any(|window| window == b"%PDF-");
    (has_extension(name, &["pdf"]) && !has_header()).then(|| format!("{}, not a PDF", pictures::what_else(bytes)))
}

/// Every line starts with its number, so no line of the file can close the fence. Gives the size of a range.
fn list(listing: &mut String, name: &Path, text: &str, range: Option<RangeInclusive<usize>>) -> Result<Option<usize>> {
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
    *listing += &format!("\n\nFile {name}{part}:\n```\n");
    let lines = (1..).zip(text.lines()).filter(|(number, _)| range.as_ref().is_none_or(|range| range.contains(number)));
    let mut size = 0;
    for (number, line) in lines {
        size += line.len() + 1;
        let _ = writeln!(listing, "{number} | {line}");
        if listing.len() > MOST_LISTED_BYTES {
            return Err(bad_input(format!(
                "With line numbers, the text has more than {MOST_LISTED_BYTES} bytes. Name less."
            )));
        }
    }
    *listing += "```";
    Ok(range.map(|_| size))
}

/// The items of a batch share one copy.
fn keep(context: &Context, name: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let copy = context.home.kept().join(&context.call_id).join(sha1_hex(bytes)).join(name);
    if !copy.exists() {
        files::write(&copy, bytes).map_err(internal)?;
    }
    Ok(copy)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}
