//! A site as data: addresses, selectors and phrases, built in and mended from the home folder.

mod reset_time;

pub use reset_time::reset_time;

use super::SiteId;
use super::models::Effort;
use crate::base::excerpt;
use crate::base::failure::{Code, Failure, Result, Scope, bad_input};
use crate::base::settings::read_json5;
use crate::text::html::Markup;
use globset::{GlobBuilder, GlobSet};
use regex::{Regex, RegexBuilder};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
pub struct Profile {
    pub pages: Pages,
    /// Read by the page scripts.
    pub api: Value,
    pub wire: WirePaths,
    /// Ways to put text in the editor, best first.
    pub entry: Vec<String>,
    /// The most characters that one paste may have, on a site that makes an attachment of a longer one.
    pub longest_paste: Option<usize>,
    /// Patterns for the names on a switch between chat and another product. Read by the page scripts, as the next two are.
    pub modes: Value,
    /// The names of attributes that the site puts on its nodes.
    pub attributes: Value,
    /// A pattern for the label of a button that does nothing but close a notice.
    pub dismiss_label: String,
    /// Selectors by role, most exact first.
    pub selectors: BTreeMap<String, Vec<String>>,
    pub markup: Markup,
    pub models: Models,
    pub search: Search,
    pub research: Research,
    pub uploads: Uploads,
    phrases: Vec<Phrase>,
    error_answers: Vec<Pattern>,
    pub load_notices: Vec<Pattern>,
}

#[derive(Deserialize)]
pub struct Pages {
    pub new_chat: String,
    pub temporary_chat: String,
    /// The parameter by which those two ask for the site's default choices in place of the person's.
    pub model_parameter: Option<String>,
    /// With `{chat}` for the id.
    pub chat: String,
    /// Tells a chat's lasting id from a placeholder or another page's name. Without it, any id is one.
    pub chat_id: Option<Pattern>,
    /// A project's home, with `{project}` for the id.
    pub project: String,
    /// For a site that has a project's chats under its address.
    pub project_chat: Option<String>,
    /// Finds a project's id in the path of a link.
    pub project_id: Pattern,
    pub sign_in: Paths,
    pub human_check: Paths,
    /// The title of a human check that has no path of its own.
    pub human_check_title: Option<Pattern>,
    /// Where the site sends an account that it has restricted.
    pub restricted: Paths,
}

#[derive(Deserialize)]
pub struct WirePaths {
    pub send: Paths,
    pub guest_send: Paths,
    pub streams: Paths,
    /// Those of the streams that serve a whole chat, and so go on from one turn into the next.
    pub chat_streams: Paths,
    pub documents: Paths,
    /// The earlier requests of an upload.
    pub uploading: Paths,
    /// The last request of an upload.
    pub uploaded: Paths,
    /// Tells the account of a choice in a menu.
    pub saves_choice: Paths,
    /// Requests that are known not to send anything.
    pub chatter: Paths,
}

#[derive(Deserialize)]
pub struct Models {
    /// Words that every model's name may start with.
    pub prefixes: Vec<String>,
    /// Words that the wire adds to a model's name for an effort.
    pub effort_words: Vec<String>,
    /// Words that make a name another model's.
    pub tier_words: Vec<String>,
    /// What a send names as its model when it leaves that to the site.
    pub automatic: Option<String>,
    /// The effort that `pages.model_parameter` stands for.
    pub default_effort: Option<Effort>,
    /// One for each level, lowest first.
    pub effort_labels: [Pattern; 5],
    /// The label of a row that leads to more models, for when nothing else says that it does.
    pub more_label: Pattern,
}

#[derive(Deserialize)]
pub struct Search {
    /// The label of its item in the tools menu, most exact first.
    pub label: Vec<Pattern>,
    pub is_on_without_switch: bool,
}

#[derive(Deserialize)]
pub struct Research {
    /// The label of its item in the tools menu, most exact first.
    pub label: Vec<Pattern>,
    /// What it adds to the text of a send, on a site whose sends state it.
    pub mention: Option<Pattern>,
}

impl Research {
    /// The site has research, and its sends do not state it.
    pub fn can_be_on_unseen(&self) -> bool {
        !self.label.is_empty() && self.mention.is_none()
    }
}

#[derive(Deserialize)]
pub struct Uploads {
    /// Text files travel inside the send, with no request of their own.
    pub text_is_inline: bool,
    /// Whether the decoder sees every attachment of a send.
    pub are_counted: bool,
}

/// URL paths, where `*` is any part of one segment and `**` any number of segments.
#[derive(Default)]
pub struct Paths {
    pub patterns: Vec<String>,
    set: GlobSet,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Phrase {
    pattern: Pattern,
    /// Absent for a notice that is no failure.
    code: Option<Code>,
    #[serde(default)]
    scope: Scope,
}

pub struct Pattern(Regex);

impl Pattern {
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(&text.replace('’', "'"))
    }

    pub fn places_in(&self, text: &str) -> Vec<std::ops::Range<usize>> {
        self.0.find_iter(text).map(|found| found.range()).collect()
    }

    /// What its first group matches.
    pub fn part_of<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.0.captures(text)?.get(1)?.as_str())
    }
}

/// What a notice from the site means.
pub enum Meaning {
    Harmless,
    Failure(Failure),
    Unknown,
}

impl Meaning {
    pub fn failure(self) -> Option<Failure> {
        if let Self::Failure(failure) = self { Some(failure) } else { None }
    }
}

impl Profile {
    pub fn override_path(site: SiteId, folder: &Path) -> PathBuf {
        folder.join(format!("{site}.json5"))
    }

    /// The built-in profile, with each value that the site's file in `folder` gives in place of its own.
    pub fn load(site: SiteId, folder: &Path) -> Result<Self> {
        let path = Self::override_path(site, folder);
        let wrong = |cause: String| bad_input(format!("{} is not a valid site profile: {cause}.", path.display()));
        let mut values = built_in(site);
        overlay(&mut values, read_json5(&path)?).map_err(wrong)?;
        Self::deserialize(Value::Object(values)).map_err(|error| wrong(error.to_string()))
    }

    pub fn selector(&self, role: &str) -> &[String] {
        self.selectors.get(role).map_or(&[], Vec::as_slice)
    }

    /// For the site's own banners, dialogs and error bodies. Never for an answer, which may quote any of them.
    pub fn meaning(&self, notice: &str) -> Meaning {
        let Some(phrase) = self.phrases.iter().find(|phrase| phrase.pattern.is_match(notice)) else {
            return Meaning::Unknown;
        };
        phrase.code.map_or(Meaning::Harmless, |code| {
            Meaning::Failure(Failure { scope: phrase.scope, retry_at: reset_time(notice), ..quoted(code, notice) })
        })
    }

    /// What words in an error's place mean. Those that we do not know are still an error, but no reason to send again.
    pub fn banner(&self, words: &str) -> Option<Failure> {
        match self.meaning(words) {
            Meaning::Harmless => None,
            Meaning::Failure(failure) => Some(failure),
            Meaning::Unknown => Some(quoted(Code::Incomplete, words)),
        }
    }

    /// True if the whole text is one of the site's error messages.
    pub fn is_error_answer(&self, text: &str) -> bool {
        self.error_answers.iter().any(|pattern| pattern.is_match(text.trim()))
    }
}

pub fn quoted(code: Code, words: &str) -> Failure {
    code.because(format!("The site said: \"{}\"", excerpt(words, 600)))
}

fn built_in(site: SiteId) -> Map<String, Value> {
    let parsed = |text| json5::from_str(text).expect("a valid built-in profile");
    let mut values = parsed(include_str!("common.json5"));
    site.definition().profile.iter().for_each(|text| merge(&mut values, parsed(text)));
    values
}

fn merge(values: &mut Map<String, Value>, more: Map<String, Value>) {
    for (key, new) in more {
        match (values.entry(key).or_insert(Value::Null), new) {
            (Value::Object(old), Value::Object(new)) => merge(old, new),
            (old, new) => *old = new,
        }
    }
}

fn overlay(values: &mut Map<String, Value>, mended: Map<String, Value>) -> Result<(), String> {
    for (key, new) in mended {
        match (values.get_mut(&key), new) {
            (Some(Value::Object(old)), Value::Object(new)) => overlay(old, new)?,
            (Some(old @ Value::Array(_)), lone @ Value::String(_)) => *old = Value::Array(vec![lone]),
            (Some(old), new) => *old = new,
            (None, _) => return Err(format!("it has an unknown key `{key}`")),
        }
    }
    Ok(())
}

impl Paths {
    pub fn union(all: &[&Self]) -> GlobSet {
        Self::compile(all.iter().flat_map(|paths| &paths.patterns)).expect("patterns that compiled before")
    }

    pub fn has(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    fn compile<'a>(patterns: impl Iterator<Item = &'a String>) -> Result<GlobSet, globset::Error> {
        let globs = patterns.map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build());
        GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
    }
}

impl<'de> Deserialize<'de> for Paths {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let patterns = Vec::<String>::deserialize(deserializer)?;
        Ok(Self { set: Self::compile(patterns.iter()).map_err(D::Error::custom)?, patterns })
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RegexBuilder::new(&String::deserialize(deserializer)?)
            .case_insensitive(true)
            .build()
            .map(Self)
            .map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn mended(text: &str) -> Result<Profile> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("claude.json5"), text).unwrap();
        Profile::load(SiteId::Claude, folder.path())
    }

    #[test]
    fn an_override_replaces_only_what_it_names() {
        let profile = mended("\u{feff}// mended\r\n{selectors: {send: '#go'}}").unwrap();
        assert_eq!(profile.selector("send"), ["#go"]);
        assert!(!profile.selector("editor").is_empty());
        assert!(mended("{selectors: {sned: ['#go']}}").err().unwrap().message.contains("unknown key `sned`"));
    }

    #[test]
    fn no_site_has_a_role_of_its_own_and_the_docs_explain_each() {
        let common: Value = json5::from_str(include_str!("common.json5")).unwrap();
        let roles = BTreeSet::from_iter(common["selectors"].as_object().unwrap().keys().cloned());
        for site in SiteId::ALL {
            assert_eq!(
                BTreeSet::from_iter(Profile::load(site, "/none".as_ref()).unwrap().selectors.into_keys()),
                roles
            );
        }
        let docs =
            [include_str!("../../docs/site-profiles.md"), include_str!("../../docs/reading-the-page.md")].concat();
        let keys = ["pages", "api", "wire"].iter().flat_map(|section| common[section].as_object().unwrap().keys());
        let named = keys.chain(&roles).chain(common.as_object().unwrap().keys());
        assert_eq!(Vec::from_iter(named.filter(|key| !docs.contains(&format!("`{key}`")))), Vec::<&String>::new());
    }

    #[test]
    fn a_warning_is_no_limit() {
        let profile = mended("").unwrap();
        assert!(profile.banner("5-hour limit resets 8 PM - continuing with usage credits").is_none());
        assert!(profile.banner("You’ve used 90% of your weekly limit").is_none());
        assert_eq!(profile.banner("You’ve reached your weekly limit.").unwrap().code, Code::RateLimited);
        assert_eq!(profile.banner("You’ve reached your Opus limit").unwrap().scope, Scope::Model);
    }

    #[test]
    fn notices_mean_the_same_in_each_language() {
        let profile = Profile::load(SiteId::Chatgpt, "/none".as_ref()).unwrap();
        let meaning = |words| match profile.meaning(words) {
            Meaning::Failure(failure) => Some((failure.code, failure.scope)),
            _ => None,
        };
        for words in ["Zu viele Anfragen", "Solicitações demais", "请求过于频繁", "リクエストが多すぎます"]
        {
            assert_eq!(meaning(words), Some((Code::RateLimited, Scope::Site)), "{words}");
        }
        for words in [
            "Usage limit reached",
            "Nutzungslimit erreicht",
            "Limite de uso atingido",
            "已达使用上限",
            "上限に達しました",
        ] {
            assert_eq!(meaning(words), Some((Code::RateLimited, Scope::Model)), "{words}");
        }
        for words in ["New: try voice mode", "Upgrade for higher limits", "Wir verwenden Cookies.", "升级以提高上限"]
        {
            assert_eq!(meaning(words), None, "{words}");
        }
    }
}
