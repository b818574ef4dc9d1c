//! Questions about a Markdown text, answered by a real parser.

use std::ops::Range;
use std::sync::LazyLock;

use crate::base::pattern;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::urls::without_stamp;

/// Parses with the extensions that the models use.
pub fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(markdown, options).into_offset_iter()
}

pub(super) fn opens_fence(event: &Event) -> bool {
    matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))))
}

/// The fenced blocks and inline code, delimiters included, in order.
pub fn code_ranges(markdown: &str) -> Vec<Range<usize>> {
    let code = events(markdown).filter(|(event, _)| opens_fence(event) || matches!(event, Event::Code(_)));
    code.map(|(_, range)| range).collect()
}

/// Whether `at` is in one of the ranges, which are in order.
pub fn is_within(sorted: &[Range<usize>], at: usize) -> bool {
    sorted.get(sorted.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}

/// More backticks than `code` has in a row, and at least `fewest`.
pub(super) fn ticks_around(code: &str, fewest: usize) -> String {
    "`".repeat(code.split(|c| c != '`').map(|run| run.len() + 1).fold(fewest, usize::max))
}

/// `source` in a fence that nothing in it can close.
pub fn fenced(language: &str, source: &str) -> String {
    let fence = ticks_around(source, 3);
    let language: String = language.chars().take_while(|c| c.is_ascii_alphanumeric() || "+#-".contains(*c)).collect();
    format!("{fence}{language}\n{}\n{fence}", source.trim_matches(['\r', '\n']))
}

/// The body of the only fenced block, without its final line end. Text that is merely indented does not count.
pub fn sole_code_block(markdown: &str) -> Option<String> {
    let mut events = events(markdown).map(|(event, _)| event);
    events.find(opens_fence)?;
    let mut body = String::new();
    while let Some(Event::Text(text)) = events.next() {
        body.push_str(&text);
    }
    if body.ends_with('\n') {
        body.pop();
    }
    (!events.any(|event| opens_fence(&event))).then_some(body)
}

/// Each heading's byte offset and its plain text, as in `## Title`.
pub fn headings(markdown: &str) -> Vec<(usize, String)> {
    let mut headings = Vec::new();
    let mut open = None;
    for (event, range) in events(markdown) {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                open = Some((range.start, "#".repeat(level as usize) + " "))
            }
            (Event::Text(text) | Event::Code(text), Some((_, title))) => title.push_str(&text),
            (Event::SoftBreak | Event::HardBreak, Some((_, title))) => title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

/// Removes a site's tracking from links, link definitions and bare URLs outside code.
pub fn links_without_tracking(markdown: &str) -> String {
    // A URL holds only paired brackets, and the punctuation after it belongs to the sentence.
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let pair = r"\([^\s()]*\)|\[[^\s\[\]]*\]";
        let inner = r#"[^\s<>()\[\]"`|\\\p{Co}。，、；（）“”]"#;
        pattern(&format!(r"https?://(?:{inner}|{pair})*(?:[{inner}--[.,;:!?*_~']]|{pair})"))
    });
    let code = events(markdown).filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    let mut cleaned = String::with_capacity(markdown.len());
    let mut done = 0;
    for code in code.map(|(_, range)| range).chain(std::iter::once(markdown.len()..markdown.len())) {
        cleaned += &URL.replace_all(&markdown[done..code.start], |url: &regex::Captures| without_stamp(&url[0]));
        done = code.end;
        cleaned += &markdown[code];
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_code() {
        let text = "Run `ls`:\n\n```sh\nls\n```\n";
        let code: Vec<&str> = code_ranges(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(code, ["`ls`", "```sh\nls\n```"]);
    }

    #[test]
    fn a_sole_block_gives_its_body() {
        assert_eq!(sole_code_block("Use `f`:\n\n````md\n```\n\n  x\n```\n````\nDone.").unwrap(), "```\n\n  x\n```");
        assert_eq!(sole_code_block("1. Go:\n   ```\n   a\n     b\n   ```").unwrap(), "a\n  b");
        for text in ["plain", "```\na\n```\n```\nb\n```", "{\n\n    \"indented\": 1\n}"] {
            assert_eq!(sole_code_block(text), None, "{text}");
        }
    }

    #[test]
    fn lists_headings_outside_code() {
        let found = headings("# One\n```\n# no\n```\n## **Two** `b`");
        assert_eq!(found, [(0, "# One".to_owned()), (19, "## Two b".to_owned())]);
    }

    #[test]
    fn cleans_links_but_not_code() {
        let text =
            "[a](https://a.test/x_(y)@ \"t\"), <https://a.test/@>, **https://a.test/@**.\n\n[1]: https://a.test/@";
        assert_eq!(links_without_tracking(&text.replace('@', "?utm_source=s.test")), text.replace('@', ""));
        let code = "`https://a.test/?utm_source=s.test`\n```\nhttps://a.test/?utm_source=s.test\n```";
        assert_eq!(links_without_tracking(code), code);
        let asked_for = "https://a.test/?utm_source=newsletter&utm_medium=email";
        assert_eq!(links_without_tracking(asked_for), asked_for);
    }
}
