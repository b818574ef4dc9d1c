//! Which of a batch item's unknown keys were meant for us. To ignore one would spend quota on another question.

use super::TOOLS;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// What other programs call the things that change a question, or where its answer goes.
const OTHER_NAMES: &str = "system context messages history question effort reasoning thinking search web websearch tempchat temporary \
    incognito schema json format responseformat output outputpath outfile filename prefix dir folder reference ref photo \
    picture img document doc pdf upload attach path conversationid chatid threadid temperature maxtokens tools size \
    aspectratio quality style timeout";
/// A key with one of these among its words, such as `system_prompt` or `inputFiles`, is about the question.
const TELLING_WORDS: &str = "file image attachment instruction prompt model provider schema websearch continuation";
/// Nothing longer is a slip of the hand.
const LONGEST_NAME: usize = 64;

static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let of_tools = TOOLS.iter().filter_map(|tool| tool.schema.get("properties")?.as_object()).flatten();
    let names = of_tools.flat_map(|(name, property)| {
        property["items"]["properties"].as_object().into_iter().flat_map(|of_items| of_items.keys()).chain([name])
    });
    names.map(String::as_str).chain(OTHER_NAMES.split(' ')).map(|name| words(name).concat()).collect()
});

pub fn is_meant_for_us(key: &str) -> bool {
    if key.len() > LONGEST_NAME {
        return false;
    }
    let words = words(key);
    let plain = words.concat();
    // Short words are too close to each other: `date` is no slip for `page`, nor `note` for `model`.
    let is_slip = |name: &String| {
        let most = match name.len() {
            ..4 => 0,
            4..9 => 1,
            _ => 2,
        };
        name.len().abs_diff(plain.len()) <= most && strsim::osa_distance(name, &plain) <= most
    };
    words.iter().any(|word| TELLING_WORDS.split(' ').any(|telling| telling == word)) || NAMES.iter().any(is_slip)
}

/// In lower case and the singular, however they were joined.
fn words(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, character) in " ".chars().chain(key.chars()).zip(key.chars()) {
        spaced.extend((before.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced.push(if character.is_alphabetic() { character } else { ' ' });
    }
    spaced.to_lowercase().split_whitespace().map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_their_near_misses_and_their_other_names_are_ours() {
        let ours = "files file Files file1 fiels flies input_files attachments imgs imageUrl instructions instrutions system \
            system_prompt reasoning_effort reasoningEffort effort use_websearch web_search useWebSearch temporary_chat \
            temp_chat continuation_id json_schema schema model modle MODEL provider verbatim save_dir fallback";
        let theirs =
            "id note notes company comment title date name url category priority status row tags owner topic profile";
        for (keys, is_ours) in [(ours, true), (theirs, false)] {
            keys.split(' ').for_each(|key| assert_eq!(is_meant_for_us(key), is_ours, "{key}"));
        }
    }
}
