//! Finds the components and the program in a tagged text, by their shape. Code and formulas are passed over.

use super::brackets::closing_bracket;
use crate::base::pattern;
use regex::Regex;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

pub const DEEPEST: usize = 64;
pub const DRAFT: &str = "WritingBlock";
/// How far the end of inline code or a formula is looked for.
const LONGEST_SPAN: usize = 4_000;
/// With no content, these are only layout and ornament.
const ORNAMENTS: &str = "box card col div favicon grid grid-item icon row spacer span text FollowUp SuggestAutomation";
/// Their content is not markup.
const VERBATIM: [&str; 6] = ["svg", "math", "code", "escape", "CodeBlock", "AppBlock"];

static PROPERTY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\s+([A-Za-z_][A-Za-z0-9_:-]*)(?:=(?:"([^"]*)"|'([^']*)'|([A-Za-z0-9_.#%-]+)|(\{)))?"#)
});

pub enum Node<'a> {
    Text(&'a str),
    /// Text in braces, which are included. It may be an expression.
    Braces(&'a str),
    Element(Element<'a>),
}

/// A component, or a statement of the program such as `#each`, `:else` or `@body`.
#[derive(Default)]
pub struct Element<'a> {
    pub name: &'a str,
    pub properties: Vec<(&'a str, Property<'a>)>,
    /// What follows a statement's name.
    pub code: &'a str,
    pub children: Vec<Node<'a>>,
    /// As written, with and without its own tags.
    pub outer: &'a str,
    pub inner: &'a str,
    /// It shares no line with other text.
    pub stands_alone: bool,
}

pub enum Property<'a> {
    Text(&'a str),
    Code(&'a str),
}

enum Token<'a> {
    /// An element that needs no closing tag.
    Whole(Element<'a>),
    Open(Element<'a>),
    Close(&'a str),
    Braces,
}

/// `None` if the text is nested too deeply, or would take too long to scan.
pub fn parse<'a>(text: &'a str, is_component: &dyn Fn(&str) -> bool) -> Option<Vec<Node<'a>>> {
    let has_program = text.contains("{@body") || text.contains("{#each");
    let tokens = Scanner { text, is_component, has_program, is_in_draft: false, budget: 50 * text.len() + 1_000_000 }
        .tokens()?;
    let (mut open, mut closers) = (HashMap::<&str, Vec<usize>>::new(), HashMap::new());
    for (at, (_, token)) in tokens.iter().enumerate() {
        match token {
            Token::Open(element) => open.entry(element.name.trim_start_matches('#')).or_default().push(at),
            Token::Close(name) => closers.extend(open.get_mut(name).and_then(Vec::pop).map(|opener| (opener, at))),
            _ => {}
        }
    }
    let (places, tokens): (Vec<_>, Vec<_>) = tokens.into_iter().map(|(place, token)| (place, Some(token))).unzip();
    let all = 0..places.len();
    Tree { text, places, tokens, closers }.nodes(all, 0..text.len(), 0)
}

struct Tree<'a> {
    text: &'a str,
    places: Vec<Range<usize>>,
    tokens: Vec<Option<Token<'a>>>,
    closers: HashMap<usize, usize>,
}

impl<'a> Tree<'a> {
    fn nodes(&mut self, mut tokens: Range<usize>, span: Range<usize>, depth: usize) -> Option<Vec<Node<'a>>> {
        (depth <= DEEPEST).then_some(())?;
        let (text, mut nodes, mut done) = (self.text, Vec::new(), span.start);
        while let Some(at) = tokens.next() {
            let mut place = self.places[at].clone();
            let closer = self.closers.get(&at).copied().filter(|closer| *closer < tokens.end);
            let mut node = match (self.tokens[at].take()?, closer) {
                (Token::Braces, _) => Node::Braces(&text[place.clone()]),
                (Token::Whole(element), _) => Node::Element(element),
                (Token::Open(element), Some(closer)) => {
                    let inner = place.end..self.places[closer].start;
                    (place.end, tokens.start) = (self.places[closer].end, closer + 1);
                    let children = self.nodes(at + 1..closer, inner.clone(), depth + 1)?;
                    Node::Element(Element { children, inner: &text[inner], ..element })
                }
                // Within a sentence, a tag with no partner is a mention, as in `List<String>`.
                (Token::Open(Element { name, .. }) | Token::Close(name), _)
                    if !stands_alone(text, &place) && !is_layout(name) =>
                {
                    continue;
                }
                (Token::Open(element), None) => Node::Element(element),
                (Token::Close(_), _) => Node::Text(""),
            };
            if let Node::Element(element) = &mut node {
                (element.outer, element.stands_alone) = (&text[place.clone()], stands_alone(text, &place));
            }
            nodes.extend((done < place.start).then(|| Node::Text(&text[done..place.start])));
            nodes.push(node);
            done = place.end;
        }
        nodes.push(Node::Text(&text[done..span.end]));
        Some(nodes)
    }
}

pub fn is_layout(name: &str) -> bool {
    ORNAMENTS.split(' ').any(|known| known == name)
}

fn starts_line(text: &str, at: usize) -> bool {
    text[..at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n')
}

fn stands_alone(text: &str, place: &Range<usize>) -> bool {
    let after = text[place.end..].trim_start_matches([' ', '\t', '\r']);
    starts_line(text, place.start) && (after.is_empty() || after.starts_with('\n'))
}

struct Scanner<'a, 'b> {
    text: &'a str,
    is_component: &'b dyn Fn(&str) -> bool,
    has_program: bool,
    /// A draft is shown as written, tags and braces too, but for citations and links.
    is_in_draft: bool,
    /// How many more bytes may be searched in vain for the end of something.
    budget: usize,
}

impl<'a> Scanner<'a, '_> {
    fn tokens(mut self) -> Option<Vec<(Range<usize>, Token<'a>)>> {
        let (mut tokens, mut at) = (Vec::new(), 0);
        while let Some(offset) = self.text[at..].find(['`', '~', '\\', '<', '{', '\u{e200}']) {
            at += offset;
            let rest = &self.text[at..];
            let found = match rest.as_bytes()[0] {
                b'<' => self.tag(at),
                b'{' if !self.is_in_draft => self.braces(rest),
                _ => None,
            };
            let length = found.as_ref().map_or_else(|| self.passed_over(at), |(length, _)| *length);
            match &found {
                Some((_, Token::Open(Element { name: DRAFT, .. }))) => self.is_in_draft = true,
                Some((_, Token::Close(DRAFT))) => self.is_in_draft = false,
                _ => {}
            }
            tokens.extend(found.map(|(_, token)| (at..at + length, token)));
            at += length;
            (self.budget > 0).then_some(())?;
        }
        Some(tokens)
    }

    /// The length of the code, formula, marker, escape or lone character at `at`.
    fn passed_over(&mut self, at: usize) -> usize {
        let rest = &self.text[at..];
        let near = &rest[..rest.floor_char_boundary(LONGEST_SPAN)];
        let mut span = |opening: usize, closing: &str| {
            let end = near.get(opening..).and_then(|near| near.find(closing).map(|end| (end, &near[..end])));
            let end = end.filter(|(_, inside)| closing == "\\]" || !inside.contains("\n\n"));
            self.budget = self.budget.saturating_sub(if end.is_none() { near.len() } else { 0 });
            end.map_or(opening, |(end, _)| opening + end + closing.len())
        };
        match rest.as_bytes() {
            [b'\\', b'(', ..] => span(2, "\\)"),
            [b'\\', b'[', ..] => span(2, "\\]"),
            [b'\\', next, ..] if next.is_ascii_punctuation() => 2,
            [mark @ (b'`' | b'~'), ..] => {
                let (run, after) = rest.split_at(rest.bytes().take_while(|byte| byte == mark).count());
                let opens_fence = || !after.lines().next().unwrap_or_default().contains(run);
                if run.len() >= 3 && opens_fence() {
                    let margin = |end: usize| after[..end].trim_end_matches([' ', '\t', '>']).ends_with('\n');
                    let closing = after.match_indices(run).find(|(end, _)| margin(*end));
                    return closing.map_or(rest.len(), |(end, _)| end + 2 * run.len());
                }
                if *mark == b'`' { span(run.len(), run) } else { run.len() }
            }
            [b'\\' | b'<' | b'{', ..] => 1,
            _ => span('\u{e200}'.len_utf8(), "\u{e201}"),
        }
    }

    /// Pays for a search of `rest` that found nothing.
    fn searched<T>(&mut self, rest: &str, found: Option<T>) -> Option<T> {
        self.budget = self.budget.saturating_sub(if found.is_none() { rest.len() } else { 0 });
        found
    }

    fn braces(&mut self, rest: &'a str) -> Option<(usize, Token<'a>)> {
        let word = rest.get(2..).map_or(0, |after| after.bytes().take_while(u8::is_ascii_lowercase).count());
        let name = rest.get(1..2 + word).filter(|name| word > 0 && name.starts_with(['@', '#', ':', '/']));
        let name = name.filter(|name| (self.is_component)(name));
        let key = rest[1..].trim_start().trim_start_matches(|c: char| c.is_alphanumeric() || "\"_ -".contains(c));
        let line = rest[..rest.floor_char_boundary(LONGEST_SPAN)].lines().next().unwrap_or_default();
        let may_be_expression = self.has_program
            || line.contains("=>")
            || ["{turn", "{\"", "{/*"].iter().any(|start| rest.starts_with(start));
        (name.is_some() || (may_be_expression && !key.starts_with(':'))).then_some(())?;
        let length = self.searched(rest, closing_bracket(rest))?;
        let Some(name) = name else { return Some((length, Token::Braces)) };
        let element = Element { name, code: rest[1 + name.len()..length - 1].trim(), ..Element::default() };
        let token = match name.split_at(1) {
            ("#", _) => Token::Open(element),
            ("/", closed) => Token::Close(closed),
            _ => Token::Whole(element),
        };
        Some((length, token))
    }

    fn tag(&mut self, at: usize) -> Option<(usize, Token<'a>)> {
        let whole = &self.text[at..];
        let fragment = ["<>", "</>"].into_iter().find(|tag| whole.starts_with(tag)).map(str::len);
        if let Some(length) = fragment.filter(|length| stands_alone(self.text, &(at..at + length))) {
            return Some((length, Token::Close("")));
        }
        let named = whole.strip_prefix("</").unwrap_or(&whole[1..]);
        let (name, mut rest) =
            named.split_at(named.bytes().take_while(|c| c.is_ascii_alphanumeric() || *c == b'-').count());
        (name.starts_with(|c: char| c.is_ascii_alphabetic()) && (self.is_component)(name)).then_some(())?;
        (!self.is_in_draft || matches!(name, DRAFT | "Link" | "Entity" | "escape") || name.ends_with("Cite"))
            .then_some(())?;
        let length = |rest: &str| whole.len() - rest.len();
        if whole.starts_with("</") {
            return Some((length(rest.strip_prefix('>')?), Token::Close(name)));
        }
        let mut element = Element { name, ..Element::default() };
        while let Some(property) = PROPERTY.captures(rest) {
            let mut end = property.get_match().end();
            let written = (2..=4).find_map(|group| property.get(group));
            let value = match (written, property.get(5)) {
                (Some(written), _) => Property::Text(written.as_str()),
                (_, Some(brace)) => {
                    end = brace.start() + self.searched(rest, closing_bracket(&rest[brace.start()..]))?;
                    Property::Code(&rest[brace.end()..end - 1])
                }
                _ => Property::Code("true"),
            };
            element.properties.push((property.get(1)?.as_str(), value));
            rest = &rest[end..];
        }
        if let Some(after) = rest.trim_start().strip_prefix("/>") {
            return Some((length(after), Token::Whole(element)));
        }
        let rest = self.searched(&whole[..length(rest)], rest.trim_start().strip_prefix('>'))?;
        if !VERBATIM.contains(&name) {
            return Some((length(rest), Token::Open(element)));
        }
        let (inner, after) = self.searched(rest, rest.split_once(&format!("</{name}>")))?;
        Some((length(after), Token::Whole(Element { inner, ..element })))
    }
}
