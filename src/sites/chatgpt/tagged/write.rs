//! Writes a tagged text as Markdown with markers, the form that the site's plain answers have.

use super::components::{self, Piece, Properties};
use super::expression::{self, is_true, shown};
use super::parse::{Element, Node, Property};
use super::scope::Scope;
use super::script;
use crate::sites::chatgpt::markers::missing;
use crate::sites::parts::one_line;
use serde_json::Value;

pub struct Writer {
    pub scope: Scope,
    /// Some of the text is worked out by the program, which the site's Markdown version never runs.
    pub needs_program: bool,
}

/// Where in the tree the nodes are.
#[derive(Clone, Copy, Default)]
struct Within<'a> {
    component: &'a str,
    /// The indentation that only shows nesting.
    margin: usize,
}

impl Writer {
    pub fn new(length: usize) -> Self {
        Self { scope: Scope::new(200 * length + 4_000_000), needs_program: false }
    }

    /// `None` if it would be too long.
    pub fn markdown(&mut self, nodes: &[Node]) -> Option<String> {
        self.pieces(nodes, Within::default()).map(joined)
    }

    fn spend(&self, bytes: usize) -> Option<()> {
        self.scope.spend(bytes)
    }

    fn value(&self, code: &str) -> Option<Value> {
        expression::value(code, &self.scope)
    }

    fn pieces(&mut self, nodes: &[Node], within: Within) -> Option<Vec<Piece>> {
        let (mut pieces, mut follows_component) = (Vec::new(), false);
        for node in nodes {
            match node {
                Node::Text(text) | Node::Braces(text) => self.spend(text.len())?,
                Node::Element(element) => self.spend(element.outer.len() - element.inner.len())?,
            }
            match node {
                Node::Text(text) => pieces.push(Piece::Inline(unindented(text, within.margin))),
                Node::Braces(braces) => pieces.push(Piece::Inline(self.expression(braces, within))),
                Node::Element(element) => {
                    // Components side by side are set apart by the layout.
                    let is_set_apart = follows_component && !matches!(within.component, "" | "text");
                    pieces.extend(is_set_apart.then(|| Piece::Inline(" ".into())));
                    pieces.extend(self.element(element, within)?);
                }
            }
            follows_component = matches!(node, Node::Element(_));
        }
        Some(pieces)
    }

    fn expression(&mut self, braces: &str, within: Within) -> String {
        let code = &braces[1..braces.len() - 1];
        if code.starts_with("/*") && code.ends_with("*/") {
            return String::new();
        }
        let looks_like_code = serde_json::from_str::<String>(code).is_ok() || code.contains("=>");
        if (within.component.is_empty() || !looks_like_code) && !self.scope.is_used_by(code) {
            return braces.to_owned();
        }
        self.value(code).and_then(|value| shown(&value)).unwrap_or_else(|| self.computed("a computed value"))
    }

    fn computed(&mut self, name: &str) -> String {
        self.needs_program = true;
        missing(name)
    }

    fn element(&mut self, element: &Element, outer: Within) -> Option<Vec<Piece>> {
        let first_line = element.inner.trim_start_matches([' ', '\r']).strip_prefix('\n');
        let margin = first_line.map(|rest| rest.trim_start_matches(['\r', '\n'])).map(indentation);
        let within = Within { margin: margin.unwrap_or(outer.margin), ..outer };
        let pieces = match element.name {
            "@body" => {
                script::declare(&mut self.scope, element.code);
                Some(Vec::new())
            }
            "#each" => self.each(element, within)?,
            "#if" => self.branch(element, within)?,
            name if name.starts_with(['#', '@', ':']) => None,
            component => {
                let content = match element.children.is_empty() {
                    true => unindented(element.inner, within.margin),
                    false => joined(self.pieces(&element.children, Within { component, ..within })?),
                };
                self.spend(content.len())?;
                Some(vec![components::piece(element, &self.properties(element), content)])
            }
        };
        let name = if outer.component == "table" { "rows of a table" } else { "an interactive part" };
        Some(pieces.unwrap_or_else(|| vec![Piece::Block(self.computed(name))]))
    }

    fn properties<'a>(&self, element: &Element<'a>) -> Properties<'a> {
        let value = |(name, property): &(&'a str, Property)| match property {
            Property::Text(text) => (*name, Some(components::without_entities(text).into())),
            Property::Code(code) => (*name, self.value(code)),
        };
        Properties(element.properties.iter().map(value).collect())
    }

    /// The inner `None` is for a list that we cannot work out.
    fn each(&mut self, element: &Element, within: Within) -> Option<Option<Vec<Piece>>> {
        let Some((list, names)) = element.code.rsplit_once(" as ") else { return Some(None) };
        let Some(Value::Array(items)) = self.value(list) else { return Some(None) };
        let names = names.split('(').next().unwrap_or_default();
        let counted = names.rsplit_once(',').filter(|(_, index)| !index.contains([']', '}']));
        let (item_names, index_name) = counted.unwrap_or((names, ""));
        let mut branches = element.children.split(|node| alternative(node).is_some());
        let body = branches.next()?;
        if items.is_empty() {
            return self.pieces(branches.next().unwrap_or_default(), within).map(Some);
        }
        let (outer, mut pieces) = (self.scope.clone(), Vec::new());
        for (index, item) in items.into_iter().enumerate() {
            self.spend(element.code.len() - list.len() + 20 * outer.names())?;
            self.scope.bind(item_names, Some(item));
            self.scope.bind(index_name, Some(index.into()));
            pieces.extend(self.pieces(body, within)?);
            self.scope = outer.clone();
        }
        Some(Some(pieces))
    }

    /// The inner `None` is for a condition that we cannot work out.
    fn branch(&mut self, element: &Element, within: Within) -> Option<Option<Vec<Piece>>> {
        let conditions = [element.code].into_iter().chain(element.children.iter().filter_map(alternative));
        let mut views = Vec::new();
        for (condition, body) in conditions.zip(element.children.split(|node| alternative(node).is_some())) {
            // The reader can come to see each of these, as with tabs, so each is given under its condition.
            if !views.is_empty() || self.scope.depends_on_reader(condition) {
                let label =
                    if condition == "true" { "Otherwise".into() } else { format!("If `{}`", one_line(condition)) };
                let label = format!("[{label}:] ");
                views.push(if element.stands_alone { Piece::Block(label) } else { Piece::Inline(label) });
                views.extend(self.pieces(body, within)?);
                continue;
            }
            match self.value(condition) {
                None => return Some(None),
                Some(value) if is_true(&value) => return self.pieces(body, within).map(Some),
                Some(_) => {}
            }
        }
        Some(Some(views))
    }
}

/// The condition of an `{:else}` or `{:else if}`.
fn alternative<'a>(node: &Node<'a>) -> Option<&'a str> {
    match node {
        Node::Element(element) if element.name == ":else" => Some(element.code.strip_prefix("if ").unwrap_or("true")),
        _ => None,
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn unindented(text: &str, margin: usize) -> String {
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |text, line| text + "\n" + &line[indentation(line).min(margin)..])
}

fn joined(pieces: Vec<Piece>) -> String {
    let (mut text, mut last) = (String::new(), Piece::Inline(String::new()));
    for piece in pieces {
        let (Piece::Inline(words) | Piece::Block(words) | Piece::Line(words)) = &piece;
        let gap = match (&last, &piece) {
            (Piece::Inline(_), Piece::Inline(_)) => "",
            _ if words.trim().is_empty() => continue,
            (Piece::Line(_), Piece::Line(_)) => "\n",
            _ => "\n\n",
        };
        if !gap.is_empty() {
            text.truncate(text.trim_end().len());
        }
        text.extend([gap, if gap.is_empty() { words } else { words.trim_start() }]);
        last = piece;
    }
    text
}
