//! What a reader can see, as far as HTML without its style sheets tells.

use scraper::ElementRef;

use super::{Child, children, has_class, marks, tag};

/// Being transparent is not enough, because text that is still fading in is too.
pub fn is_hidden(element: ElementRef) -> bool {
    let is = |property, value| style(element, property) == Some(value);
    let is_flat = ["height", "max-height"].iter().any(|name| style(element, name).and_then(pixels) == Some(0.0));
    let is_clipped = || is("overflow", "hidden") || has_class(element, "overflow-hidden") || is("opacity", "0");
    matches!(tag(element), "script" | "style" | "template" | "noscript" | "head" | "title" | "desc" | "defs")
        || element.attr("hidden").is_some()
        || is("display", "none")
        || is("visibility", "hidden")
        || is("grid-template-rows", "0fr")
        || (is_flat && is_clipped())
}

/// A property's value in the element's own `style`.
pub fn style<'a>(element: ElementRef<'a>, property: &str) -> Option<&'a str> {
    let mut rules = element.attr("style")?.split(';').filter_map(|rule| rule.split_once(':'));
    rules.rfind(|(name, _)| name.trim() == property).map(|(_, value)| value.trim_end_matches("!important").trim())
}

pub fn pixels(length: &str) -> Option<f32> {
    match length.strip_suffix("em") {
        Some(ems) => ems.trim_end_matches('r').parse::<f32>().ok().map(|ems| ems * 16.0),
        None => length.trim_end_matches("px").parse().ok(),
    }
}

/// Whether the element holds neither code nor the name of anything.
pub fn is_furniture(element: ElementRef) -> bool {
    is_hidden(element) || matches!(tag(element), "button" | "svg" | "iframe" | "select")
}

/// The texts in `element` that are neither blank nor furniture, trimmed.
pub fn labels(element: ElementRef<'_>) -> Box<dyn Iterator<Item = &str> + '_> {
    labels_without(element, &is_furniture)
}

pub fn labels_without<'a: 'b, 'b>(
    element: ElementRef<'a>,
    skip: &'b dyn Fn(ElementRef) -> bool,
) -> Box<dyn Iterator<Item = &'a str> + 'b> {
    Box::new(children(element).flat_map(move |child| match child {
        Child::Element(child) if skip(child) => Box::new(std::iter::empty()),
        Child::Element(child) => labels_without(child, skip),
        Child::Text(text) => Box::new(Some(trimmed(text)).filter(|text| !text.is_empty()).into_iter()),
    }))
}

/// Without the spaces and icon-font glyphs around it.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || marks::is_private(c))
}

/// What is written in a field.
pub fn field_value(element: ElementRef<'_>) -> Option<&str> {
    let shows_none = ["hidden", "checkbox", "radio", "password", "file", "button", "submit", "reset"];
    let is_field = tag(element) == "input" && !shows_none.contains(&element.attr("type").unwrap_or_default());
    element.attr("value").filter(|_| is_field)
}

/// For a checkbox, radio button or switch, whether it is on.
pub fn tick(element: ElementRef) -> Option<bool> {
    let kind = if tag(element) == "input" { element.attr("type") } else { element.attr("role") };
    let is_on = || element.attr("checked").is_some() || element.attr("aria-checked") == Some("true");
    matches!(kind, Some("checkbox" | "radio" | "switch")).then(is_on)
}
