use super::*;
use crate::base::failure::Code;
use fastrand::Rng;
use serde_json::json;

fn text(text: &str) -> Part {
    Part::Text(text.into())
}

/// An unknown part at each `@`.
fn with_gaps(marked: &str) -> Answer {
    render(marked.split('@').flat_map(|piece| [Part::unknown("it"), text(piece)]).skip(1).collect())
}

#[test]
fn the_raw_text_has_only_what_the_model_wrote() {
    let parts =
        [Part::Title("Plan".into()), text("[1, "), Part::Aside("(a.pdf)".into()), Part::unknown("a map"), text("2]")];
    let answer = render(parts.into());
    assert_eq!(answer.markdown.text, "**Plan**\n\n[1, (a.pdf)[Missing here: a map]2]");
    assert_eq!(answer.raw_text(), "[1, 2]");
    assert_eq!(answer.warnings, ["Part of the answer could not be read: a map. Open the chat to see it."]);
}

#[test]
fn decoration_leaves_no_stray_space() {
    for (before, after, expected) in
        [("a ", ".", "a."), ("a ", " b", "a b"), ("a\n\n", "\n\nb", "a\n\nb"), ("a ", "b", "a b")]
    {
        assert_eq!(render(vec![text(before), Part::Decoration, text(after)]).markdown.text, expected);
    }
}

#[test]
fn an_answer_of_only_unknown_parts_is_an_error() {
    let failure = with_gaps("@").unless_all_missing().unwrap_err();
    assert!(failure.code == Code::Incomplete && failure.message.contains(": it."), "{failure}");
    assert!(with_gaps("Here: @").unless_all_missing().is_ok());
    assert!(render(vec![Part::unknown("it"), Part::File(Asset::default())]).unless_all_missing().is_ok());
}

#[test]
fn data_becomes_a_table_or_a_list() {
    for (data, expected) in [
        (json!([{"a_b": 1}, {"a_b": "x|y", "c": [2, 3]}]), "| a b | c |\n|---|---|\n| 1 |  |\n| x\\|y | 2, 3 |"),
        (
            json!({"a": false, "b": null, "c": [{"d": "e\nf", "g": ["h"]}]}),
            "- a: false\n- c:\n  - d: e\n      f\n    - g:\n      - h",
        ),
    ] {
        assert_eq!(render(vec![Part::Data(data)]).markdown.text, expected);
    }
}

#[test]
fn the_page_fills_only_the_places_of_unknown_parts() {
    for (wire, page, expected, is_named) in [
        ("It's *now* @, so go.", "It’s _now_ 4 pm, so go.", "It's *now* 4 pm, so go.", false),
        ("@\n\nSo go.", "Sunny\n\nSo go.", "Sunny\n\nSo go.", false),
        ("One @ two @", "One 1 two", "One 1 two [Missing here: it]", true),
        ("A @ @ b", "A 1 b", "A\n\n1\n\n[Missing here: it] [Missing here: it] b", true),
        ("Today: @", "Another answer.", "Today: [Missing here: it]", true),
    ] {
        let mut answer = with_gaps(wire);
        answer.fill_from_page(&render(vec![text(page)]));
        assert_eq!(answer.markdown.text, expected);
        assert_eq!(answer.warnings.iter().any(|warning| warning.contains("could not be read")), is_named, "{wire}");
        assert!(!answer.warnings.is_empty());
    }
}

#[test]
fn a_page_that_lacks_something_leaves_the_part_named() {
    let mut answer = with_gaps("See:\n\n@");
    answer.fill_from_page(&render(vec![text("See:\n\nMonday 4"), Part::Caveat("A chart is missing.".into())]));
    assert_eq!(answer.markdown.text, "See:\n\nMonday 4\n\n[Missing here: it]");
}

#[test]
fn no_page_takes_a_word_from_the_wires_text() {
    let mut rng = Rng::with_seed(6);
    let mut noise =
        |pieces: &[&str]| String::from_iter((0..rng.usize(..14)).map(|_| pieces[rng.usize(..pieces.len())]));
    let mut filled = 0;
    for _ in 0..3000 {
        let wire = noise(&["a", "é", "茶", " ", ".", "\n\n", "*", "@"]);
        let page = if wire.len() % 2 == 0 { wire.replace('@', "x") } else { noise(&["a", "é", "茶", " ", ".", "x"]) };
        let mut answer = with_gaps(&wire);
        answer.fill_from_page(&render(vec![text(&page)]));
        let mut kept = answer.raw_text().chars();
        assert!(
            wire.chars().filter(|c| c.is_alphanumeric()).all(|c| kept.any(|other| other == c)),
            "{wire:?} {page:?}"
        );
        assert_eq!(answer.warnings.is_empty(), !wire.contains('@'), "{wire:?} {page:?}");
        filled += usize::from(answer.raw_text().contains('x'));
    }
    assert!(filled > 300);
}
