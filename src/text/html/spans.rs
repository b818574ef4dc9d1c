//! Reads the things that stand in a line of text: formulas, links, images and citation pills.

use std::sync::LazyLock;

use crate::base::pattern;
use regex::Regex;
use scraper::ElementRef;

use super::marks::Piece;
use super::visible::{is_furniture, labels_without, style};
use super::writer::{Within, Writer, cell_safe};
use super::{Rules, has_class, tag};
use crate::text::urls::{destination, without_stamp, without_tracking};

pub fn is_math(element: ElementRef) -> bool {
    element.attr("data-math-source").is_some() || has_class(element, "katex") || has_class(element, "katex-display")
}

/// False if the page lacks the formula's source, so that only its signs are written, in a row.
pub fn write_math(out: &mut Writer, element: ElementRef, rules: &Rules, within: Within) -> bool {
    let find = |name| element.descendent_elements().find(|inner| tag(*inner) == name);
    let stated = element.descendent_elements().find_map(|inner| inner.attr("data-math-source"));
    let source = stated.map(str::to_owned).or_else(|| Some(find("annotation")?.text().collect()));
    let has_source = source.is_some();
    let tex = source.unwrap_or_else(|| find("math").unwrap_or(element).text().collect());
    let tex = if within.line { tex.replace('\n', " ") } else { tex };
    let is_display = rules.block.matches(element)
        || element.descendent_elements().any(|inner| {
            has_class(inner, "katex-display")
                || inner.attr("data-math-display") == Some("true")
                || inner.attr("display") == Some("block")
        });
    let raw = if is_display { format!("\\[{tex}\\]") } else { format!("\\({tex}\\)") };
    let stands_alone = is_display && !within.span;
    if stands_alone {
        out.edge("<div>");
    }
    out.piece(Piece::Math { markdown: cell_safe(&raw, within), raw }, within);
    if stands_alone {
        out.edge("</div>");
    }
    has_source
}

pub fn write_image(out: &mut Writer, image: ElementRef, within: Within) {
    if let Some(source) = image.attr("src").filter(|source| source.starts_with("http")) {
        out.exact("![", within);
        out.prose(image.attr("alt").unwrap_or_default().trim(), Within { fragile_link: true, line: true, ..within });
        out.exact(&format!("]({})", destination(&without_stamp(source))), within);
    }
}

/// Where a link leads, if that is anywhere outside the page.
pub fn address(link: ElementRef<'_>) -> Option<&str> {
    let href = link.attr("href").filter(|_| tag(link) == "a")?.trim();
    let is_inert = href.is_empty() || href.starts_with('#') || href.to_ascii_lowercase().starts_with("javascript:");
    (!is_inert).then_some(href)
}

/// A link that only the page's script can follow, such as one to a file.
pub fn is_link_without_address(element: ElementRef) -> bool {
    (tag(element) == "a" || element.attr("role") == Some("link"))
        && element.descendent_elements().all(|inner| tag(inner) != "a" || inner.attr("href").is_none())
}

/// Whether the page made this link from bare text, adding at most a scheme, percent-encoding and tracking.
pub fn is_autolink(text: &str, href: &str) -> bool {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^https?://|^mailto:|%[0-9A-Fa-f]{2}|[^A-Za-z0-9]"));
    let essence = |url: &str| NOISE.replace_all(&without_tracking(url), "").into_owned();
    let looks_like_address = text.starts_with("http") || text.starts_with("www.") || text.contains('@');
    looks_like_address && !text.contains(char::is_whitespace) && essence(text) == essence(href)
}

/// Writes a pill's links as citations, or its name if it has none. False if it stands for a source that it does not link.
pub fn write_pill(out: &mut Writer, pill: ElementRef, rules: &Rules, within: Within) -> bool {
    let mut links = pill.descendent_elements().filter_map(|link| Some((link, address(link)?))).peekable();
    let mut links_all = links.peek().is_some();
    if !links_all {
        let (name, _) = source_name(pill, rules);
        if name.is_empty() { out.cite("", "") } else { out.remark(&format!("({name})"), within) }
    }
    for (link, url) in links {
        let (name, has_more) = source_name(link, rules);
        out.cite(&name, url);
        links_all &= !has_more;
    }
    links_all
}

/// The name that is on show, and whether a count such as "+2" follows it. The other sources' names are transparent.
fn source_name(pill: ElementRef, rules: &Rules) -> (String, bool) {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[^+])\+ ?[0-9]+( |$)"));
    let skip = |inner: ElementRef| {
        let is_transparent = style(inner, "opacity") == Some("0") || has_class(inner, "opacity-0");
        is_transparent || (is_furniture(inner) && tag(inner) != "button") || rules.drop.matches(inner)
    };
    let words = labels_without(pill, &skip).flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
    match COUNT.captures(&words).and_then(|count| count.get(1)) {
        Some(before) => (words[..before.end()].trim_end().to_owned(), true),
        None => (words, false),
    }
}
