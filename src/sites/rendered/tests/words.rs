//! Every visible word of a turn is kept, unless a rule of the profile drops it.
//!
//! The words are counted here, without the converter. Only the finding of the turn is shared.

use std::collections::HashMap;
use std::path::Path;

use fastrand::Rng;
use scraper::Selector;

use super::*;

/// How often each word is on show.
fn visible_words<'a>(profile: &Profile, turn: &ShownTurn<'a>) -> HashMap<&'a str, usize> {
    let any_of = |lists: &[&[String]]| Selector::parse(&lists.concat().join(",")).unwrap();
    let markup = &profile.markup;
    let unseen = ["script, style, title, [hidden], [style*='display: none'], [style*='opacity: 0; height: 0']".into()];
    // A formula is given as its source.
    let formula = [".katex, math".into()];
    let dropped =
        any_of(&[&unseen, &formula, &markup.drop, &markup.control, &markup.citation, profile.selector("card")]);
    let mut counts = HashMap::new();
    let mut pending = turn.nodes.clone();
    while let Some(element) = pending.pop() {
        if dropped.matches(&element) || turn.not_ours.contains(&element) {
            continue;
        }
        pending.extend(element.child_elements());
        let texts = element.children().filter_map(|node| node.value().as_text());
        for word in texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty()) {
            *counts.entry(word).or_default() += 1;
        }
    }
    counts
}

/// Checks that the Markdown has each word as often as the page does, unless a warning quotes it. Gives their number.
fn assert_keeps_words(profile: &Profile, page: &str, answer: &Answer, name: &str) -> usize {
    let document = html::parse(page).unwrap();
    let words = visible_words(profile, &ShownTurn::last(profile, &document).unwrap());
    // A code block's header becomes its fence's language, in lower case.
    let (markdown, warnings) = (answer.markdown.with_links().to_lowercase(), answer.warnings.concat());
    for (word, count) in &words {
        let is_kept = markdown.matches(&word.to_lowercase()).count() >= *count;
        assert!(is_kept || is_quoted(&warnings, word), "`{word}` is lost from {name}:\n{markdown}\n{warnings}");
    }
    words.values().sum()
}

fn is_quoted(warnings: &str, word: &str) -> bool {
    warnings.split_once("not taken for the answer").is_some_and(|(_, quote)| quote.contains(word))
}

#[test]
#[should_panic = "`tide` is lost"]
fn the_count_notices_one_lost_word() {
    let profile = profile(Chatgpt);
    let answer = saved_answer(&profile, &shell("tide", "", "")).unwrap();
    assert_keeps_words(&profile, &shell("tide <b>tide</b>", "", ""), &answer, "the page");
}

#[rustfmt::skip]
const ELEMENTS: &[&str] = &[
    "p", "div", "span", "b", "em", "del", "h2", "ul", "ol", "li", "table", "tr", "td rowspan=2", "caption", "blockquote",
    "pre", "code", "sup", "a href=https://a.test/", "a", "button", "label", "details", "summary", "dl", "textarea",
    "select", "option", "svg", "text", "foreignObject", "header", "new-thing", "div hidden", "span class=sr-only",
    "ul class=sr-only", "div role=img", "div role=checkbox", "div role=status", "div role=table", "div role=row",
    "div role=list", "div class=flex", "div class=cm-content", "div class=cm-line", "div class=recharts-wrapper",
    "div role=group", "div data-markdown-copy=code-block", "div data-markdown-copy=rich-block",
    "span data-d-component=text", "span data-d-default-strong", "div data-d-component=row",
    "div data-d-component=divider", "div data-d-component=title", "div data-d-component=table",
    "div data-d-component=table-row", "span data-d-component=popover-trigger", "div data-d-component=unheard-of",
];

/// Nested elements, with words that all differ.
fn random_markup(rng: &mut Rng, depth: usize, words: &mut usize) -> String {
    let mut markup = String::new();
    for _ in 0..rng.usize(..4) {
        if depth == 0 || rng.usize(..3) == 0 {
            *words += 1;
            markup +=
                &format!("w{words}x{}", rng.choice(["", " ", "\n", "* ", "|", "<br>", "<canvas></canvas>"]).unwrap());
        } else {
            let element = rng.choice(ELEMENTS).unwrap();
            let name = element.split(' ').next().unwrap();
            markup += &format!("<{element}>{}</{name}>", random_markup(rng, depth - 1, words));
        }
    }
    markup
}

#[test]
fn random_markup_keeps_its_words() {
    let mut rng = Rng::with_seed(4);
    let mut counted = 0;
    for site in [Chatgpt, Claude] {
        let profile = profile(site);
        for _ in 0..400 {
            let mut words = 0;
            let [body, beside, after] = [4, 2, 1].map(|depth| random_markup(&mut rng, depth, &mut words));
            let page = match site {
                Chatgpt => shell(&format!("<p>Start</p>{body}"), &beside, &after),
                _ => merged(&format!("<div class=standard-markdown><p>Start</p>{body}</div>{beside}")),
            };
            counted += assert_keeps_words(&profile, &page, &saved_answer(&profile, &page).unwrap(), &page);
        }
    }
    assert!(counted > 2000, "{counted}");
}

fn check_pages_in(folder: &Path) -> usize {
    let mut counted = 0;
    for path in folder.read_dir().unwrap().map(|file| file.unwrap().path()) {
        if path.is_dir() {
            counted += check_pages_in(&path);
        } else if path.extension().is_some_and(|extension| extension == "html") {
            let name = path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(" in ");
            let profile = profile(if name.contains("claude") { Claude } else { Chatgpt });
            let page = std::fs::read_to_string(&path).unwrap();
            // Which pages must give an answer is the business of the tests of `replay`.
            if let Ok(answer) = saved_answer(&profile, &page) {
                counted += assert_keeps_words(&profile, &page, &answer, &name);
            }
        }
    }
    counted
}

#[test]
#[ignore = "needs the folders that GPT_TOOLS_CAPTURES and GPT_TOOLS_MISREAD name"]
fn recorded_pages_keep_their_words() {
    for variable in ["GPT_TOOLS_CAPTURES", "GPT_TOOLS_MISREAD"] {
        let counted = check_pages_in(std::env::var(variable).expect(variable).as_ref());
        assert!(counted > 0, "{variable} has no page with an answer");
        println!("{variable}: {counted} words");
    }
}
