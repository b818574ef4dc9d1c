//! The home folder, and the name of everything in it.

use super::failure::{Result, bad_input};
use super::{files, sha1_hex};
use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// macOS allows 104 bytes in a socket's path.
const LONGEST_SOCKET_PATH: usize = 100;

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Opens the folder, creating it if need be. Only its owner may enter it.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let home = Self(files::resolve(&std::env::current_dir().unwrap_or_else(|_| "/".into()), path));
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
