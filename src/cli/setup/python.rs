//! What the Python tool has left on this computer, and what to do about each part. Nothing here changes it.

use super::clients::{ClientApp, ENTRY_NAME};
use super::document::SettingsFile;
use crate::base::files;
use crate::base::home::Home;
use crate::cli::places::in_user_folder;
use crate::cli::service::Manager;
use regex::regex;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const LARGEST_SCRIPT: u64 = 64 << 10;

#[derive(Default)]
struct PythonTraces {
    advice: Vec<String>,
    /// Where its sign-in profile may be.
    folders: BTreeSet<PathBuf>,
}

pub fn advice(home: &Home, clients: &[ClientApp]) -> Vec<String> {
    let mut search = PythonTraces::default();
    // It reads GPT_TOOLS_HOME too.
    search.folders.insert(home.path().into());
    search.services();
    search.commands();
    clients.iter().for_each(|client| search.entries(*client));
    let profiles = search.folders.iter().map(|folder| folder.join("chatgpt_profile")).filter(|path| path.is_dir());
    search.advice.extend(profiles.map(|profile| {
        format!(
            "Its sign-in, {}, is not used: Playwright encrypts cookies with a fixed key, not your keychain's. \
            Sign in afresh, and delete that folder once you no longer need it.",
            profile.display()
        )
    }));
    search.advice
}

impl PythonTraces {
    fn services(&mut self) {
        for plist in children(&in_user_folder("Library/LaunchAgents")).filter(|file| *file != Manager::Launchd.file()) {
            let text = files::read_text(&plist, LARGEST_SCRIPT).unwrap_or_default();
            let strings = regex!("<string>([^<]*)</string>").captures_iter(&text);
            let words = Vec::from_iter(strings.map(|found| found[1].replace("&amp;", "&")));
            if plist.extension().is_some_and(|extension| extension == "plist") && self.is_run_by(&words) {
                let name = plist.to_string_lossy();
                let name = shlex::try_quote(&name).unwrap_or_default();
                self.advice.push(format!(
                    "Its service starts at login and keeps its port. To end it:\n    \
                    launchctl bootout gui/$(id -u) {name} && mv {name} {name}.off"
                ));
            }
        }
    }

    fn commands(&mut self) {
        for command in BTreeSet::from_iter(which::which_all("gpt-tools").into_iter().flatten()) {
            if self.is_its_command(&command) {
                self.advice.push(format!(
                    "Its command, {}, has the same name as this one. Remove it with `pip uninstall gpt-tool-use`.",
                    command.display()
                ));
            }
        }
    }

    /// Setup offers to replace the user's own `gpt-tools` entry. Any other is for them to remove.
    fn entries(&mut self, client: ClientApp) {
        let Ok(SettingsFile { values, .. }) = SettingsFile::open(&client.file()) else { return };
        let ([servers, _], title) = (client.entry_keys(), client.title());
        for (name, entry) in fields(&values[servers]) {
            if self.is_entry(entry) && name != ENTRY_NAME {
                self.advice.push(format!("{title} runs it as `{name}`. Remove that from {}.", client.file().display()));
            }
        }
        for (project, settings) in fields(&values["projects"]) {
            for (name, entry) in fields(&settings[servers]) {
                if self.is_entry(entry) {
                    self.advice.push(format!(
                        "{title} runs it in {project}. There, run `claude mcp remove --scope local {name}`."
                    ));
                }
            }
        }
    }

    fn is_entry(&mut self, entry: &Value) -> bool {
        let arguments = entry["args"].as_array().into_iter().flatten();
        let words = arguments.chain([&entry["command"], &entry["env"]["GPT_TOOLS_HOME"]]);
        self.is_run_by(&Vec::from_iter(words.filter_map(Value::as_str).map(String::from)))
    }

    fn is_run_by(&mut self, words: &[String]) -> bool {
        let paths = Vec::from_iter(words.iter().map(Path::new));
        let runs_it = paths.iter().any(|path| {
            // Many servers have a script of that name.
            (path.ends_with("mcp_server.py") && path.with_file_name("gpt_search.py").exists())
                || (path.ends_with("gpt-tools") && which::which(path).is_ok_and(|found| self.is_its_command(&found)))
        });
        if runs_it {
            let absolute = paths.iter().filter(|path| path.is_absolute());
            self.folders.extend(absolute.flat_map(|path| path.ancestors().take(2)).map(PathBuf::from));
        }
        runs_it
    }

    /// pip's script imports the server. pyenv puts a shim in front of it.
    fn is_its_command(&mut self, command: &Path) -> bool {
        let command = files::resolve("/".as_ref(), command);
        let script = files::read_text(&command, LARGEST_SCRIPT).unwrap_or_default();
        if !script.contains("from mcp_server import") && !script.contains("PYENV_ROOT") {
            return false;
        }
        let prefix = command.ancestors().nth(2).unwrap_or(&command);
        let installations = children(&prefix.join("versions")).chain([prefix.into()]);
        let pythons = installations.flat_map(|installation| children(&installation.join("lib")));
        self.folders.extend(pythons.map(|python| python.join("site-packages")));
        true
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
