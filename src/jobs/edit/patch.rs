//! Changes written as a patch that `git apply` takes, byte for byte.

use super::{Bytes, Change};
use crate::base::sha1_hex;
use flate2::{Compression, read::ZlibEncoder};
use std::io::Read;
use std::path::Path;

/// The patch, and the one that undoes it.
pub fn both_ways(changes: &[Change], root: &Path) -> (String, String) {
    let of = |change: &Change, from: &Option<Bytes>, to: &Option<Bytes>| {
        let name = change.path.strip_prefix(root).unwrap_or(&change.path).to_string_lossy();
        let mode = if change.mode.is_some_and(|mode| mode & 0o100 != 0) { "100755" } else { "100644" };
        section(&name, mode, [from, to].map(|side| side.as_ref().map(|bytes| bytes.0.as_slice())))
    };
    changes
        .iter()
        .map(|change| (of(change, &change.before, &change.after), of(change, &change.after, &change.before)))
        .unzip()
}

fn section(name: &str, mode: &str, [from, to]: [Option<&[u8]>; 2]) -> String {
    let [old, new] = ["a", "b"].map(|side| quoted(&format!("{side}/{name}")));
    let mut section = format!("diff --git {old} {new}\n");
    section.extend(from.is_none().then(|| format!("new file mode {mode}\n")));
    section.extend(to.is_none().then(|| format!("deleted file mode {mode}\n")));
    let [Ok(before), Ok(after)] = [from, to].map(|side| str::from_utf8(side.unwrap_or_default())) else {
        return section + &binary(from, to);
    };
    let patch = diffy::create_patch(before, after);
    let text = diffy::PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch).to_string();
    let Some(hunks) = text.find("\n@@") else { return section };
    // A tab ends a name that has spaces.
    let label = |side: Option<_>, name: String| match side {
        None => "/dev/null".to_owned(),
        Some(_) if name.contains(' ') => name + "\t",
        Some(_) => name,
    };
    format!("{section}--- {}\n+++ {}{}", label(from, old), label(to, new), &text[hunks..])
}

fn quoted(name: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.into(),
    };
    let inside = String::from_iter(name.chars().map(escaped));
    if inside == name { inside } else { format!("\"{inside}\"") }
}

/// To git, UTF-16 is binary.
fn binary(from: Option<&[u8]>, to: Option<&[u8]>) -> String {
    let id = |side: Option<&[u8]>| {
        side.map_or("0".repeat(40), |bytes| sha1_hex([format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat()))
    };
    let [forward, back] = [to, from].map(|side| literal(side.unwrap_or_default()));
    format!("index {}..{}\nGIT binary patch\n{forward}{back}", id(from), id(to))
}

/// Git's own base 85, in lines that each start with a letter for their length.
fn literal(bytes: &[u8]) -> String {
    const DIGITS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
    let (mut packed, mut text) = (Vec::new(), format!("literal {}\n", bytes.len()));
    ZlibEncoder::new(bytes, Compression::default()).read_to_end(&mut packed).expect("a read from memory");
    for line in packed.chunks(52) {
        text.push(DIGITS[9 + line.len()].into());
        for group in line.chunks(4) {
            let number = u32::from_be_bytes(std::array::from_fn(|at| group.get(at).copied().unwrap_or_default()));
            text.extend((0..5).rev().map(|place| char::from(DIGITS[(number / 85_u32.pow(place) % 85) as usize])));
        }
        text.push('\n');
    }
    text + "\n"
}
