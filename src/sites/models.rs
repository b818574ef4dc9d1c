//! Comparing the names of models, as people type them, pickers show them and the wire spells them. No model is built in.

use super::SiteId;
use crate::base::failure::{Failure, bad_input};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// `chatgpt`, `claude` or `site:name`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub site: SiteId,
    pub name: Option<String>,
}

/// Both sites have five levels, and these are Claude's names for them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub const LEVELS: [Self; 5] = [Self::Low, Self::Medium, Self::High, Self::Xhigh, Self::Max];

    pub fn level(self) -> usize {
        Self::LEVELS.iter().position(|level| *level == self).unwrap_or_default()
    }
}

impl fmt::Display for Effort {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl FromStr for Model {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        let (site, name) = text.split_once(':').unwrap_or((text, ""));
        let site = SiteId::ALL.into_iter().find(|known| known.to_string().eq_ignore_ascii_case(site.trim()));
        let site = site.ok_or_else(|| {
            bad_input(format!("The model {text:?} must be `chatgpt`, `claude` or `site:name`, such as `claude:opus`."))
        })?;
        Ok(Self { site, name: Some(name.trim().to_owned()).filter(|name| !name.is_empty()) })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.site)?;
        self.name.iter().try_for_each(|name| write!(formatter, ":{name}"))
    }
}

/// A name's words and its version numbers, without the maker's prefix or a date.
#[derive(PartialEq)]
pub struct Name {
    words: Vec<String>,
    version: Vec<String>,
}

impl Name {
    pub fn new(text: &str, prefixes: &[String]) -> Self {
        let text = text.to_lowercase();
        let characters: Vec<_> = text.chars().collect();
        let runs =
            characters.chunk_by(|a, b| (a.is_numeric(), a.is_alphabetic()) == (b.is_numeric(), b.is_alphabetic()));
        let parts =
            runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).filter(|part| !prefixes.contains(part));
        let (mut version, words): (Vec<_>, _) = parts.partition(|part| part.starts_with(char::is_numeric));
        version.retain(|number| number.len() < 4);
        Self { words, version }
    }

    /// `opus` abbreviates `Opus 5.5`, and `5.6` abbreviates `GPT-5.6 Sol`, but `6` is not `6.2`.
    pub fn abbreviates(&self, full: &Self) -> bool {
        let says_something = !(self.words.is_empty() && self.version.is_empty());
        says_something
            && self.words.iter().all(|word| full.words.contains(word))
            && (self.version.is_empty() || self.version == full.version)
    }

    /// Whether the wire's `slug` is this row's model. Either can have words that the other lacks, but not instead of them.
    pub fn is_answered_by(&self, slug: &Self, efforts: &[String]) -> bool {
        let is_own = |word: &String| self.words.contains(word) || efforts.contains(word);
        (self.version.is_empty() || self.version == slug.version) && slug.words.iter().all(is_own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Name {
        Name::new(text, &["gpt".into(), "claude".into()])
    }

    #[test]
    fn a_version_is_never_abbreviated() {
        assert!(
            name("gpt-6") == name("6")
                && name("opus").abbreviates(&name("Opus 5.5"))
                && name("gpt5.6").abbreviates(&name("GPT-5.6 Sol"))
        );
        assert!(
            !name("6").abbreviates(&name("6.2"))
                && !name("opus 5").abbreviates(&name("Opus 5.5"))
                && !name("gpt").abbreviates(&name("6"))
        );
    }

    #[test]
    fn another_model_is_told_from_another_spelling() {
        let answers = |row, slug| name(row).is_answered_by(&name(slug), &["thinking".into()]);
        assert!(
            answers("6", "gpt-6-thinking")
                && answers("GPT-5.6 Sol", "gpt-5-6")
                && answers("Opus 5.5", "claude-opus-5-5-20261101")
        );
        assert!(!answers("6.2", "gpt-6") && !answers("6", "gpt-6-mini") && !answers("Opus 5.5", "claude-sonnet-5-5"));
    }
}
