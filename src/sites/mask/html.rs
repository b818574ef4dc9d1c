//! HTML. Tags and the attributes that say what an element is stay; text, scripts and all other values do not.

use super::json::Kind;
use super::words::blank;
use super::{Mask, Trust};
use regex::{Captures, regex};

/// Attributes whose values are the site's own names and states.
const STRUCTURAL: [&str; 25] = [
    "class",
    "role",
    "type",
    "style",
    "contenteditable",
    "hidden",
    "dir",
    "target",
    "rel",
    "start",
    "colspan",
    "rowspan",
    "align",
    "width",
    "height",
    "encoding",
    "display",
    "tabindex",
    "aria-checked",
    "aria-selected",
    "aria-pressed",
    "aria-expanded",
    "aria-haspopup",
    "aria-level",
    "aria-live",
];

impl Mask<'_> {
    pub(super) fn html(&mut self, html: &str) -> String {
        let markup = regex!(
            r#"(?xsi) (?<doctype> <!doctype\x20html> ) | <!--.*?(?:-->|\z)
            | (?<script> <script[^>]*> ) .*? (?:</script>|\z) | (?<style> <style[^>]*> ) .*? (?:</style>|\z)
            | (?<tag> </?[a-z][a-z0-9:-]* (?: [[:space:]/] (?:"[^"]*"|'[^']*'|[^"'<>])* )? > )"#
        );
        let (mut masked, mut done) = (String::new(), 0);
        for found in markup.captures_iter(html) {
            let whole = found.get_match();
            masked += &self.html_text(&html[done..whole.start()]);
            done = whole.end();
            let opening = ["tag", "script", "style"].into_iter().find_map(|name| Some((name, found.name(name)?)));
            masked += &match opening {
                Some(("tag", tag)) => self.tag(tag.as_str()),
                // Their words are mostly the site's own, so they do not count as the person's.
                Some((name, tag)) => {
                    let closing = format!("</{name}>");
                    let code = &html[tag.end()..whole.end()];
                    let code = String::from_iter(code.strip_suffix(&closing).unwrap_or(code).chars().map(blank));
                    self.tag(tag.as_str()) + &code + &closing
                }
                None if found.name("doctype").is_some() => found[0].to_owned(),
                None => self.words.blank(&found[0]),
            };
        }
        masked + &self.html_text(&html[done..])
    }

    fn html_text(&mut self, text: &str) -> String {
        if text.trim().is_empty() { text.to_owned() } else { self.text(text) }
    }

    fn tag(&mut self, tag: &str) -> String {
        let attributes =
            regex!(r#"([^[:space:]<>/=]+)(?:([[:space:]]*=[[:space:]]*)("[^"]*"|'[^']*'|[^[:space:]>]*))?"#);
        let masked = attributes.replace_all(tag, |attribute: &Captures| {
            let [equals, quoted] = [2, 3].map(|group| attribute.get(group).map_or("", |part| part.as_str()));
            let quote = quoted.get(..1).filter(|first| quoted.len() > 1 && ["\"", "'"].contains(first)).unwrap_or("");
            let value = quoted.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote)).unwrap_or_default();
            let value = self.attribute(&attribute[1].to_lowercase(), value);
            format!("{}{equals}{quote}{value}{quote}", self.name(&attribute[1], Trust::Site))
        });
        masked.into_owned()
    }

    fn attribute(&mut self, name: &str, value: &str) -> String {
        let may_quote = name == "style" && (value.contains("url") || value.contains(['"', '\'', '&']));
        let mut masked = match Kind::of(name) {
            _ if matches!(value, "" | "true" | "false") => value.to_owned(),
            _ if name.ends_with("language") => self.text(value),
            _ if STRUCTURAL.contains(&name) && !may_quote => self.name(value, Trust::Site),
            Kind::Enumeration => self.enumeration(value, Trust::Site),
            Kind::Label => self.enumeration(value, Trust::Known),
            Kind::Text if ["for", "aria-controls", "aria-labelledby"].contains(&name) => self.name(value, Trust::Known),
            Kind::Text => self.text(value),
        };
        // A code block's language must still equal its header, which is text.
        for language in regex!("language-([[:alnum:]]+)").captures_iter(value).filter_map(|class| class.get(1)) {
            masked.replace_range(language.range(), &String::from_iter(language.as_str().chars().map(blank)));
        }
        for (_, wanted) in self.selected.iter().filter(|(attribute, _)| attribute == name) {
            value.match_indices(wanted).for_each(|(at, _)| masked.replace_range(at..at + wanted.len(), wanted));
        }
        masked
    }
}
