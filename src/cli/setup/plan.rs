//! Turns flags and answers into changes, without making any.

use super::changes::{Changes, SettingChange};
use super::choices::Choices;
use super::clients::ClientApp;
use super::document::SettingsFile;
use super::questions::Questions;
use super::skill::{self, SkillState, Skills};
use crate::base::failure::{Code, Failure, Result};
use crate::base::files;
use crate::cli::places::{cannot_write, in_user_folder, own_program};
use crate::cli::print;
use crate::cli::service::Manager;
use crate::server::Front;
use indexmap::IndexMap;
use serde_json::{Value, json};
use std::path::PathBuf;

const TEMPORARY_CHATS: &str = "A temporary chat stays out of your history and the site's memory. \
    But its answer cannot be recovered after a crash, and it takes no follow-ups.";

const ACCOUNT_HISTORY: &str = "Agents can search the chats that gpt-tools made. \
    With your permission they can also search, and then read, every other chat in your accounts.";
const SKILL: &str = "The gpt-tools skill is a short page that tells an agent when to use which tool.";
const CODEX_APPROVAL_KEY: &str = "default_tools_approval_mode";
const CODEX_APPROVAL: &str = "Codex asks you before each tool that sends a prompt, and `codex exec` refuses such tools. \
    To let it send prompts and files without asking, run `gpt-tools setup --approve-codex`.";

pub struct Planner<'a> {
    pub front: &'a Front,
    pub choices: &'a Choices,
    pub questions: &'a Questions,
    pub made: &'a Changes,
    pub steps: Steps,
}

/// What setup is going to do.
#[derive(Default)]
pub struct Steps {
    pub changes: Vec<SettingChange>,
    pub skill_files: Vec<PathBuf>,
    /// What keeps a client from being set up. The others go ahead.
    pub refusals: Vec<Failure>,
}

impl Planner<'_> {
    /// Gives the clients that will have a gpt-tools entry.
    pub fn register(&mut self, clients: &[ClientApp]) -> Result<Vec<ClientApp>> {
        let mut registered = Vec::new();
        for client in clients {
            match self.register_one(*client) {
                Err(failure) if failure.code != Code::Cancelled => self.refuse(client.title(), failure)?,
                has_entry => registered.extend(has_entry?.then_some(*client)),
            }
        }
        Ok(registered)
    }

    fn refuse(&mut self, subject: &str, failure: Failure) -> Result<()> {
        print(&format!("FAIL  {subject}: {failure}"))?;
        self.steps.refusals.push(failure);
        Ok(())
    }

    fn register_one(&mut self, client: ClientApp) -> Result<bool> {
        let (file, keys, title) = (client.file(), client.entry_keys(), client.title());
        let old = SettingsFile::open(&file)?.get(&keys).cloned();
        let home = self.front.home.path();
        let is_default_home = home == files::resolve("/".as_ref(), in_user_folder(".gpt-tools"));
        let mut entry = client.entry(old.as_ref(), &own_program()?, (!is_default_home).then_some(home));
        if client == ClientApp::Codex && self.choices.approve_codex {
            entry[CODEX_APPROVAL_KEY] = "approve".into();
        } else if client == ClientApp::Codex && entry[CODEX_APPROVAL_KEY].is_null() {
            print(CODEX_APPROVAL)?;
        }
        let Some(change) = SettingChange::plan(&file, &keys, entry.clone())? else {
            print(&format!("{title} is registered already."))?;
            return self.take_wait(client, &entry).map(|()| true);
        };
        let uses_service = old.as_ref().is_some_and(|old| old["url"].is_string()) && Manager::NATIVE.file().exists();
        let question = match &old {
            Some(old) => {
                let target = old["url"].as_str().or(old["command"].as_str()).unwrap_or("nothing");
                format!("{title} has a gpt-tools entry that uses {target}. Replace it?")
            }
            None => format!("Register with {title}?"),
        };
        if self.choices.clients.contains(&client) || self.questions.ask(&question, !uses_service)? {
            self.take_wait(client, &entry)?;
            self.steps.changes.push(change);
            return Ok(true);
        }
        if let Some(old) = old.filter(|_| uses_service) {
            print(&format!("{title} keeps its HTTP entry."))?;
            self.take_wait(client, &old)?;
        }
        Ok(uses_service)
    }

    /// Clients that read the same folder get one question. A skill that setup wrote is updated without one.
    pub fn offer_skill(&mut self, clients: &[ClientApp], skills: &Skills) -> Result<()> {
        let mut readers = IndexMap::<_, Vec<_>>::new();
        for (file, client) in clients.iter().filter_map(|client| Some((client.skill_file()?, client))) {
            readers.entry(file).or_default().push(client.title());
        }
        for (file, titles) in readers {
            let titles = titles.join(" and ");
            let is_wanted = match skills.find(&file) {
                SkillState::Nothing => self.questions.ask(&format!("{SKILL}\nInstall it for {titles}?"), true)?,
                SkillState::Outdated => true,
                SkillState::Current => print(&format!("The skill for {titles} is up to date.")).map(|()| false)?,
                SkillState::Foreign => print(&skill::left_alone(&file)).map(|()| false)?,
            };
            match is_wanted.then(|| files::check_writable(&file)) {
                Some(Ok(())) => self.steps.skill_files.push(file),
                Some(Err(error)) => self.refuse(&format!("the skill for {titles}"), cannot_write(&file)(error))?,
                None => {}
            }
        }
        Ok(())
    }

    fn take_wait(&mut self, client: ClientApp, entry: &Value) -> Result<()> {
        let Some((name, wait)) = client.wait(entry) else { return Ok(()) };
        let clients = self.spelling("clients")?;
        let keys = [&clients, name, "wait_seconds"];
        let set = self.front.settings.clients.get(name).and_then(|limits| limits.wait_seconds);
        let is_shorter_by_choice =
            set.is_some_and(|set| (1..wait).contains(&set) && !self.made.has_written(&keys, &set.into()));
        if is_shorter_by_choice { Ok(()) } else { self.configure(&keys, wait.into()) }
    }

    pub fn choose_privacy(&mut self) -> Result<()> {
        let (given, now) = (self.choices, &self.front.settings);
        let temporary = format!("{TEMPORARY_CHATS}\nMake chats temporary by default?");
        self.choose_flag("temporary_chat", &temporary, given.temporary_chat, now.temporary_chat)?;
        let history = format!("{ACCOUNT_HISTORY}\nLet agents search your accounts' own history?");
        self.choose_flag("account_history", &history, given.account_history, now.account_history)
    }

    fn choose_flag(&mut self, key: &str, question: &str, given: Option<bool>, now: bool) -> Result<()> {
        let chosen = given.map_or_else(|| self.questions.ask(question, now), Ok)?;
        if chosen || now { self.configure(&[&self.spelling(key)?], chosen.into()) } else { Ok(()) }
    }

    /// A client that strips the environment would start the browser without them.
    pub fn keep_browser(&mut self, program: Option<PathBuf>) -> Result<()> {
        let values = [
            ("browser", program.map(|program| json!(program.to_string_lossy()))),
            ("browser_args", Some(json!(self.front.settings.browser_args))),
        ];
        for (key, value) in values {
            let is_from_shell = std::env::var(format!("GPT_TOOLS_{key}").to_uppercase()).is_ok_and(|v| !v.is_empty());
            if let Some(value) = value.filter(|_| is_from_shell) {
                self.configure(&[&self.spelling(key)?], value)?;
            }
        }
        Ok(())
    }

    fn configure(&mut self, keys: &[&str], value: Value) -> Result<()> {
        self.steps.changes.extend(SettingChange::plan(&self.front.home.config(), keys, value)?);
        Ok(())
    }

    /// config.json5 also takes a key as its variable is spelt.
    fn spelling(&self, key: &str) -> Result<String> {
        let written = crate::base::settings::read_json5(&self.front.home.config())?;
        Ok(written.keys().rfind(|written| written.to_lowercase().ends_with(key)).map_or(key, String::as_str).into())
    }
}
