//! Reading files as people save them, and writing files so that none is ever half there.

use super::failure::{Result, bad_input};
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};
use tempfile::NamedTempFile;

/// No system opens a longer one.
pub const LONGEST_PATH: usize = 4_096;

/// The same for two paths that lead to one file, by any spelling or link.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    File { device: u64, inode: u64 },
    Missing(PathBuf),
}

impl Identity {
    /// A path to a file that may not exist must have been resolved.
    pub fn of(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(found) => found.into(),
            Err(_) if cfg!(target_os = "macos") => Self::Missing(path.to_string_lossy().to_lowercase().into()),
            Err(_) => Self::Missing(path.to_owned()),
        }
    }
}

impl From<Metadata> for Identity {
    fn from(found: Metadata) -> Self {
        Self::File { device: found.dev(), inode: found.ino() }
    }
}

/// Reads UTF-8, or UTF-16 with a byte-order mark, with `\n` for every line end.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    let (name, bytes) = (path.display(), read(path, most_bytes)?);
    decode(&bytes).ok_or_else(|| {
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let (before, from) = text.split_at(text.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or_default());
        let line = before.matches('\n').count() + 1;
        let fault = if from.starts_with('\0') { "a NUL character" } else { "a byte of another encoding" };
        bad_input(format!("{name} is not UTF-8 or UTF-16 text: line {line} has {fault}. Save it as UTF-8 text."))
    })
}

/// Stops at the first byte that is no text, so a large picture costs nothing.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..])?;
    (!text.contains('\0')).then(|| unix_line_ends(&text))
}

pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>> {
    let name = path.display();
    let unreadable = |error| bad_input(format!("Cannot read {name}: {error}."));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(bad_input(format!("{name} is not a regular file.")));
    }
    if metadata.len() > most_bytes {
        return Err(bad_input(format!("{name} has {} bytes; the limit is {most_bytes}.", metadata.len())));
    }
    fs::read(path).map_err(unreadable)
}

/// Replaces `path` in one step, keeping the permissions that it had, but no setuid, setgid or sticky bit.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes, 0o777)?.persist(path)?;
    Ok(())
}

/// Writes to `path`, or to the first free `<stem>-v<n>.<extension>` beside it, which is no more readable than `path`.
pub fn write_to_free_name(path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut staged = stage(path, bytes, 0o666)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let extension = path.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
    let (mut name, mut version) = (path.to_owned(), 1);
    loop {
        match staged.persist_noclobber(&name) {
            Ok(_) => return Ok(name),
            Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => staged = taken.file,
            Err(other) => return Err(other.error),
        }
        version += 1;
        name = path.with_file_name(format!("{stem}-v{version}{extension}"));
    }
}

/// `kept_bits` are those that it takes over from a file at `path`.
fn stage(path: &Path, bytes: &[u8], kept_bits: u32) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    fs::create_dir_all(folder)?;
    let old = fs::metadata(path).ok().filter(Metadata::is_file);
    let mut staged = tempfile::Builder::new()
        .prefix(".gpt-tools-")
        .permissions(Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 }))
        .tempfile_in(folder)?;
    staged.write_all(bytes)?;
    if let Some(old) = old {
        let (file, mut mode) = (staged.as_file(), old.mode() & kept_bits);
        // Only root may give a file away, and only a member may give it to a group.
        let owned = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
        if owned.is_err() || copy_access_list(path, file).is_err() {
            // The group's bits would now be other people's.
            let everyones = (mode >> 3) & mode & 0o7;
            mode = (mode & 0o700) | (everyones << 3) | everyones;
        }
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    staged.as_file().sync_data()?;
    Ok(staged)
}

/// On Linux, a file with an access list shows that list's mask as its group's bits, and a new file inherits its folder's.
fn copy_access_list(from: &Path, to: &File) -> io::Result<()> {
    const NAME: &str = "system.posix_acl_access";
    let mut list = vec![0; 1 << 16];
    match rustix::fs::getxattr(from, NAME, &mut list[..]) {
        Ok(length) => rustix::fs::fsetxattr(to, NAME, &list[..length], rustix::fs::XattrFlags::empty())?,
        Err(_) => _ = rustix::fs::fremovexattr(to, NAME),
    }
    Ok(())
}

/// Checks that `path` could be written as a file, and leaves nothing behind.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(_) => rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?,
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        Err(_) => {}
    }
    let nearest_folder = path.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(Path::new("/"));
    tempfile::tempfile_in(nearest_folder).map(drop)
}

/// The absolute path that `given` leads to, with `~` expanded and links followed, whether or not it exists yet.
pub fn resolve(base: &Path, given: impl AsRef<Path>) -> PathBuf {
    let given = given.as_ref();
    let path = match (given.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(given),
    };
    let mut links_left = 40;
    if given.as_os_str().len() > LONGEST_PATH { path } else { follow(&path, &mut links_left) }
}

fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        let next = resolved.join(component);
        resolved = match (next.canonicalize(), next.read_link()) {
            (Ok(real), _) => real,
            // A link to nothing still decides where a write would land.
            (_, Ok(target)) if *links_left > 0 => {
                *links_left -= 1;
                follow(&resolved.join(target), links_left)
            }
            _ => next,
        };
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_utf16_and_crlf_read_like_a_clean_file() {
        let utf16: Vec<u8> = "\u{feff}é\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in ["é\nb".as_bytes(), "\u{feff}é\r\nb".as_bytes(), "é\rb".as_bytes(), &utf16] {
            assert_eq!(decode(saved).as_deref(), Some("é\nb"));
        }
        assert_eq!(decode(b"caf\xe9"), None);
        assert_eq!(decode(b"a\0b\0"), None);
    }

    #[test]
    fn what_is_no_text_is_refused_with_its_line() {
        let file = NamedTempFile::new().unwrap();
        for (bytes, part) in [(&b"a\ncaf\xe9"[..], "line 2 has a byte of another"), (b"a\n\nb\0", "line 3 has a NUL")] {
            fs::write(&file, bytes).unwrap();
            assert!(read_text(file.path(), 9).unwrap_err().message.contains(part), "{part}");
        }
    }

    #[test]
    fn a_taken_name_is_never_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.b.png");
        let names = [b"1", b"2", b"3"].map(|bytes| write_to_free_name(&path, bytes).unwrap());
        assert_eq!(names.each_ref().map(|name| name.file_name().unwrap()), ["a.b.png", "a.b-v2.png", "a.b-v3.png"]);
        assert_eq!(names.map(|name| fs::read(name).unwrap()), [b"1", b"2", b"3"]);
    }

    #[test]
    fn what_takes_a_files_place_has_no_special_bit_and_no_new_reader() {
        let folder = tempfile::tempdir().unwrap();
        let (path, mode) = (folder.path().join("a"), |path: &Path| fs::metadata(path).unwrap().mode() & 0o7777);
        for (before, replaced, beside) in [(0o7755, 0o755, 0o644), (0o600, 0o600, 0o600), (0o2640, 0o640, 0o640)] {
            fs::write(&path, "old").unwrap();
            fs::set_permissions(&path, Permissions::from_mode(before)).unwrap();
            assert_eq!(mode(&write_to_free_name(&path, b"old").unwrap()), beside);
            write(&path, b"new").unwrap();
            assert_eq!(mode(&path), replaced);
        }
    }

    #[test]
    fn links_to_missing_files_are_followed() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        std::os::unix::fs::symlink("real/new.txt", base.join("link")).unwrap();
        assert_eq!(resolve(&base, "missing/../link"), base.join("real/new.txt"));
    }
}
