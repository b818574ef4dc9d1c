//! Comparing the names of models, as people type them, pickers show them and the wire spells them. No model is built in.

use super::SiteId;
use crate::base::failure::{Failure, bad_input};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

const SEPARATORS: [char; 4] = [' ', '-', '_', ':'];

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

    /// The level that it stands for.
    pub fn on_scale(self) -> Self {
        Self::LEVELS[self.level()]
    }
}

impl Model {
    /// The name to look for in the picker, and the effort to set. An effort in the name wins over `asked`.
    pub fn in_picker(&self, asked: Option<Effort>) -> (Option<String>, Option<Effort>) {
        match self.name_before_effort() {
            Some(rest) => (Some(rest.to_owned()).filter(|rest| !rest.is_empty()), Some(Effort::Max)),
            None => (self.name.clone(), asked),
        }
    }

    /// For a model that comes from a setting, a batch or an earlier turn: an effort named later replaces its own.
    pub fn yielding_to(self, effort: Option<Effort>) -> Self {
        if effort.is_some() { Self { name: self.in_picker(None).0, ..self } } else { self }
    }

    /// What is left of a name that ends in a name of the site's highest effort, as `gpt-6-pro` does.
    fn name_before_effort(&self) -> Option<&str> {
        let name = self.name.as_deref()?;
        let spaced = name.to_ascii_lowercase().replace(SEPARATORS, " ");
        let mut rests = self.site.definition().highest_effort_names.iter().filter_map(|end| spaced.strip_suffix(end));
        let rest = rests.find(|rest| rest.is_empty() || rest.ends_with(' '))?;
        Some(name[..rest.len()].trim_end_matches(SEPARATORS))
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
        version.pop_if(|last| last == "0");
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

    /// Whether `slug` is certainly another model than this row's. A row such as "Latest" rules out no version.
    pub fn rules_out(&self, slug: &Self, efforts: &[String], tiers: &[String]) -> bool {
        let family = |name: &Self| Vec::from_iter(name.words.iter().filter(|word| !efforts.contains(word)).cloned());
        let (ours, theirs) = (family(self), family(slug));
        let is_other_family = !ours.is_empty() && !theirs.is_empty() && !ours.iter().any(|word| theirs.contains(word));
        let have_versions = !self.version.is_empty() && !slug.version.is_empty();
        tiers.iter().any(|tier| ours.contains(tier) != theirs.contains(tier))
            || (have_versions && (self.version != slug.version || is_other_family))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(text: &str) -> Name {
        Name::new(text, &["gpt".into(), "claude".into()])
    }

    #[test]
    fn pro_is_chatgpts_highest_effort() {
        let in_picker = |model: &str| model.parse::<Model>().unwrap().in_picker(Some(Effort::Low));
        for model in ["chatgpt:pro", "chatgpt: PRO ", "chatgpt:GPT Pro", "chatgpt:chatgpt-pro"] {
            assert_eq!(in_picker(model), (None, Some(Effort::Max)), "{model}");
        }
        for (model, rest) in [("chatgpt:gpt-5-1-pro", "gpt-5-1"), ("chatgpt:6.2 Pro", "6.2"), ("chatgpt:6:pro", "6")] {
            assert_eq!(in_picker(model), (Some(rest.into()), Some(Effort::Max)), "{model}");
        }
        for (model, name) in [("claude:pro", "pro"), ("chatgpt:gopro", "gopro"), ("chatgpt:prose", "prose")] {
            assert_eq!(in_picker(model), (Some(name.into()), Some(Effort::Low)), "{model}");
        }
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

    #[test]
    fn only_a_name_that_is_certainly_another_is_ruled_out() {
        let rules_out = |(row, slug)| name(row).rules_out(&name(slug), &["thinking".into()], &["mini".into()]);
        let same = [
            ("6", "gpt-6-astra"),
            ("GPT-5.6 Sol", "gpt-5-6-thinking"),
            ("Latest", "gpt-6-astra"),
            ("Opus 5", "claude-opus-5-0-20260101"),
        ];
        let other = [("6.2", "gpt-6"), ("6", "gpt-6-mini"), ("5 mini", "gpt-5"), ("Opus 5.5", "claude-sonnet-5-5")];
        assert_eq!((same.map(rules_out), other.map(rules_out)), ([false; 4], [true; 4]));
    }
}
