//! Recognises and names what a page shows and Markdown cannot hold.

use scraper::ElementRef;

use super::visible::{is_hidden, labels, labels_without, pixels, style};
use super::{Rules, tag};

const LARGEST_ICON: f32 = 48.0;
const MOST_SHAPES_IN_AN_ICON: usize = 5;
const MOST_WORDS_IN_A_NAME: usize = 20;

/// What kind of drawn thing the element is, if it is one and no icon.
pub fn kind(element: ElementRef) -> Option<&'static str> {
    // A `blob:` or `data:` address means nothing outside the page.
    let is_local = || element.attr("src").is_some_and(|source| !source.starts_with("http"));
    let kind = match tag(element) {
        "svg" if is_drawing(element) => "a drawing",
        "canvas" => "a drawing",
        "iframe" | "object" | "embed" => "an embedded widget",
        "video" => "a video",
        "audio" => return Some("a sound recording"),
        "img" if is_local() && element.attr("alt") != Some("") => "an image",
        _ => return None,
    };
    (!is_icon_sized(element)).then_some(kind)
}

fn size(element: ElementRef, side: &str) -> Option<f32> {
    style(element, side).or(element.attr(side)).and_then(pixels)
}

fn is_icon_sized(element: ElementRef) -> bool {
    let is_small = |side| size(element, side).map(|size| size <= LARGEST_ICON);
    is_small("width").or(is_small("height")) == Some(true) && is_small("height") != Some(false)
}

/// Icons are often sized by a style sheet, so without a size the content decides.
fn is_drawing(svg: ElementRef) -> bool {
    if size(svg, "width").or(size(svg, "height")).is_some() || labels(svg).next().is_some() {
        return true;
    }
    let shapes = svg.descendent_elements().count() - 1;
    let view: Vec<f32> = svg.attr("viewBox").unwrap_or_default().split([' ', ',']).filter_map(pixels).collect();
    let is_more_than_icon = match view[..] {
        [_, _, width, height] => width.max(height) > LARGEST_ICON && (width != height || shapes > 1),
        _ => shapes > MOST_SHAPES_IN_AN_ICON || svg.attr("role") == Some("img"),
    };
    is_more_than_icon && svg.attr("aria-hidden") != Some("true")
}

/// The texts written in an `svg`.
pub fn svg_labels(parent: ElementRef, rules: &Rules) -> Vec<String> {
    let skip = |element: ElementRef| is_hidden(element) || rules.drop.matches(element);
    if parent.children().any(|node| node.value().as_text().is_some_and(|text| !text.trim().is_empty()))
        || matches!(tag(parent), "text" | "foreignObject")
    {
        let words: Vec<&str> = labels_without(parent, &skip).collect();
        return Vec::from_iter((!words.is_empty()).then(|| words.join(" ")));
    }
    parent.child_elements().filter(|child| !skip(*child)).flat_map(|child| svg_labels(child, rules)).collect()
}

/// `kind` with the name that the page gives the element, if any.
pub fn described(kind: &str, element: ElementRef) -> String {
    named(kind, ["aria-label", "title", "alt"].iter().find_map(|name| element.attr(name)))
}

/// A card's name is its first line, or else the label of the button that opens it.
pub fn card(card: ElementRef) -> String {
    let opener = || card.descendent_elements().find(|element| tag(*element) == "button");
    let name = labels(card).next().or_else(|| labels(opener()?).next()).or_else(|| opener()?.attr("aria-label"));
    named("a file or card", name)
}

fn named(kind: &str, name: Option<&str>) -> String {
    let words: Vec<&str> = name.unwrap_or_default().split_whitespace().take(MOST_WORDS_IN_A_NAME).collect();
    if words.is_empty() { kind.to_owned() } else { format!("{kind}, \"{}\"", words.join(" ")) }
}
