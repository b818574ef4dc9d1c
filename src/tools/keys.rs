//! Which of a batch item's unknown keys were meant for us. To ignore one would spend quota on another question.

use super::words::{is_in, words};
use super::{TOOLS, ToolEffect};
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// What other programs call the things that change a question, or where its answer goes.
const OTHER_NAMES: &str = "system context message history question effort reasoning thinking search web websearch tempchat temporary \
    incognito schema json format responseformat output outputpath outfile filename prefix dir folder reference ref photo \
    picture img document doc pdf upload attach path conversationid chatid threadid temperature maxtoken tool size site \
    aspectratio quality style width height resolution timeout";
/// A key with one of these among its words, such as `system_prompt` or `inputFiles`, is about the question.
const TELLING_WORDS: &str = "file image attachment instruction prompt model provider schema websearch continuation";
/// Nothing longer is a slip of the hand.
const LONGEST_NAME: usize = 64;

/// Of the tools that send. A label changes no question.
static ARGUMENTS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let sending = TOOLS.iter().filter(|tool| tool.effect == ToolEffect::Sends);
    let of_tools = sending.filter_map(|tool| tool.schema.get("properties")?.as_object()).flatten();
    let names = of_tools.flat_map(|(name, property)| {
        property["items"]["properties"].as_object().into_iter().flat_map(|of_items| of_items.keys()).chain([name])
    });
    names.filter(|name| *name != "label").map(|name| singular_words(name).concat()).collect()
});

pub fn is_meant_for_us(key: &str) -> bool {
    if key.len() > LONGEST_NAME {
        return false;
    }
    let words = singular_words(key);
    let plain = words.concat();
    // Short words are too close to each other: `note` is no slip for `model`, nor `mile` for `file`.
    let is_slip = |name: &String| {
        let most = if name.len() < 9 { 1 } else { 2 };
        name.get(..1) == plain.get(..1) && strsim::osa_distance(name, &plain) <= most
    };
    words.iter().any(|word| is_in(TELLING_WORDS, word)) || is_in(OTHER_NAMES, &plain) || ARGUMENTS.iter().any(is_slip)
}

fn singular_words(key: &str) -> Vec<String> {
    words(key).iter().map(|word| word.strip_suffix('s').unwrap_or(word).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_their_near_misses_and_their_other_names_are_ours() {
        let ours = "files file Files file1 fiels flies input_files attachments imgs imageUrl instructions instrutions system \
            system_prompt reasoning_effort reasoningEffort effort use_websearch web_search useWebSearch temporary_chat \
            temp_chat continuation_id json_schema schema model modle MODEL provider verbatim save_dir fallback messages site";
        let theirs = "id note notes company comment title date name url category priority status row tags owner topic profile \
            age page period contest labels pool side";
        for (keys, is_ours) in [(ours, true), (theirs, false)] {
            keys.split(' ').for_each(|key| assert_eq!(is_meant_for_us(key), is_ours, "{key}"));
        }
    }
}
