//! The home folder, and the name of everything in it.

use super::failure::{Result, bad_input};
use super::{files, sha1_hex};
use serde::{Deserialize, Serialize};
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// macOS allows 104 bytes in a socket's path.
const LONGEST_SOCKET_PATH: usize = 100;

/// SQLite opens no path of more than 512 bytes, and the browser needs this one to keep a sign-in.
const LONGEST_PATH: usize = 512 - "/profile/Default/Network/Cookies-journal".len();
/// The file in which a masked turn names its site, its ids, its steps and its requests.
pub const TURN_FACTS: &str = "turn.json";

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// A folder in `debug/`, named by its kind, its time and its job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bundle {
    pub folder: PathBuf,
}

impl Home {
    /// Opens the folder, creating it if need be. Only its owner may enter it.
    pub fn open(path: &Path) -> Result<Self> {
        let home = Self(files::resolve(&std::env::current_dir().unwrap_or_else(|_| "/".into()), path));
        let length = home.0.as_os_str().len();
        if length > LONGEST_PATH {
            return Err(bad_input(format!(
                "The home folder's path has {length} bytes, and the journal and the sign-ins cannot be kept in one \
                 of more than {LONGEST_PATH}. Set GPT_TOOLS_HOME to a folder with a shorter path."
            )));
        }
        let open = || {
            fs::create_dir_all(home.debug())?;
            fs::set_permissions(&home.0, Permissions::from_mode(0o700))?;
            io::Result::Ok(home)
        };
        open().map_err(|error| bad_input(format!("Cannot use {} as the home folder: {error}.", path.display())))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn profile(&self) -> PathBuf {
        self.0.join("profile")
    }

    /// The browser and the keyring that the profile is bound to. It lies in the profile, and so goes with it.
    pub fn browser_record(&self) -> PathBuf {
        self.profile().join("browser.json")
    }

    /// It exists while the browser's cache may hold parts of a temporary chat.
    pub fn private_cache_mark(&self) -> PathBuf {
        self.profile().join("cache-is-private")
    }

    pub fn debug(&self) -> PathBuf {
        self.0.join("debug")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.json5")
    }

    pub fn site_overrides(&self) -> PathBuf {
        self.0.join("sites")
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.db")
    }

    /// Images and files that belong to jobs in the journal.
    pub fn kept(&self) -> PathBuf {
        self.0.join("kept")
    }

    /// Where outputs go when the caller has no folder of its own.
    pub fn output(&self) -> PathBuf {
        self.0.join("output")
    }

    pub fn exports(&self) -> PathBuf {
        self.output().join("exports")
    }

    /// Results that were too long for their client.
    pub fn long_results(&self) -> PathBuf {
        self.output().join("answers")
    }

    pub fn token(&self) -> PathBuf {
        self.0.join("token")
    }

    pub fn display(&self) -> PathBuf {
        self.0.join("display.json")
    }

    pub fn browser_pid(&self) -> PathBuf {
        self.0.join("browser.pid")
    }

    pub fn owner_lock(&self) -> PathBuf {
        self.0.join("owner.lock")
    }

    pub fn owner_log(&self) -> PathBuf {
        self.debug().join("owner.log")
    }

    /// In the home, unless that path is too long for a socket.
    pub fn socket(&self) -> io::Result<PathBuf> {
        let path = self.0.join("owner.sock");
        if path.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return Ok(path);
        }
        let user = rustix::process::geteuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/gpt-tools-{user}"));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let found = fs::symlink_metadata(&folder)?;
        if found.uid() != user || found.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is not private to this user", folder.display())));
        }
        Ok(folder.join(sha1_hex(path.as_os_str().as_encoded_bytes())))
    }

    /// Refuses a resolved path that leads to the sign-in, the token, the settings or the journal.
    pub fn guard(&self, path: &Path) -> Result<()> {
        let others = ["journal.db-wal", "journal.db-shm", "owner.sock", "setup.json"].map(|name| self.0.join(name));
        let private = [
            self.profile(),
            self.config(),
            self.site_overrides(),
            self.journal(),
            self.kept(),
            self.token(),
            self.display(),
            self.browser_pid(),
            self.owner_lock(),
        ];
        // Inodes catch hard links, and other spellings on a case-blind disk.
        let identity = |path: &Path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
        let on_the_way: Vec<_> = path.ancestors().filter_map(identity).collect();
        let lower_case = PathBuf::from(path.to_string_lossy().to_lowercase());
        let leads_there = |private: &PathBuf| {
            lower_case.starts_with(private.to_string_lossy().to_lowercase())
                || identity(private).is_some_and(|id| on_the_way.contains(&id))
        };
        if private.iter().chain(&others).any(leads_there) {
            return Err(bad_input(format!("{} is private to gpt-tools. Choose another path.", path.display())));
        }
        Ok(())
    }
}

impl Bundle {
    /// The part of an answer that had come when its turn failed.
    pub const FRAGMENT: &str = "fragment.md";

    pub fn of_failure(debug: &Path, job: &str) -> Self {
        Self::new(debug, "failure", job)
    }

    /// What `doctor --live` or `report` records.
    pub fn of_check(debug: &Path, command: &str) -> Self {
        Self::new(debug, "check", command)
    }

    fn new(debug: &Path, kind: &str, name: &str) -> Self {
        Self { folder: debug.join(format!("{kind}-{}-{name}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"))) }
    }

    pub fn newest_first(debug: &Path) -> Vec<Self> {
        let timed = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let time = name.strip_prefix("failure-").or(name.strip_prefix("check-"))?.to_owned();
            Some((time, Self { folder: entry.path() }))
        };
        let mut all = Vec::from_iter(fs::read_dir(debug).into_iter().flatten().flatten().filter_map(timed));
        all.sort_by(|(one, _), (other, _)| other.cmp(one));
        all.into_iter().map(|(_, bundle)| bundle).collect()
    }

    /// `id` is a job's, or that of a call, which starts the ids of its jobs.
    pub fn is_of(&self, id: &str) -> bool {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        name.splitn(4, '-').nth(3).is_some_and(|job| format!("{job}-").starts_with(&format!("{id}-")))
    }

    /// The part that is safe to post, with a folder for each turn.
    pub fn masked(&self) -> PathBuf {
        self.folder.join("masked")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_is_refused_exactly_where_sqlite_would_fail() {
        let root = tempfile::tempdir().unwrap();
        let stem = root.path().canonicalize().unwrap().join("a".repeat(200)).join("b".repeat(100));
        let [longest, too_long] =
            [0, 1].map(|more| stem.join("c".repeat(LONGEST_PATH + more - stem.as_os_str().len() - 1)));
        let keeps_cookies = |home: &Path| {
            let folder = home.join("profile/Default/Network");
            fs::create_dir_all(&folder).unwrap();
            rusqlite::Connection::open(folder.join("Cookies")).is_ok()
        };
        assert!(Home::open(&longest).is_ok() && keeps_cookies(&longest));
        assert!(Home::open(&too_long).unwrap_err().message.contains("GPT_TOOLS_HOME to a folder with a shorter path"));
        assert!(!keeps_cookies(&too_long));
    }
}
