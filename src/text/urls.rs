//! Cleans URLs and writes them into Markdown.

const CLICK_IDS: [&str; 14] = [
    "dclid",
    "fbclid",
    "gbraid",
    "gclid",
    "igshid",
    "li_fat_id",
    "mc_cid",
    "mc_eid",
    "msclkid",
    "srsltid",
    "ttclid",
    "twclid",
    "wbraid",
    "yclid",
];

/// Drops `utm_*` parameters and click ids. Everything else stays byte for byte.
pub fn without_tracking(url: &str) -> String {
    let (address, fragment) = url.split_at(url.find('#').unwrap_or(url.len()));
    let Some((path, query)) = address.split_once('?') else { return url.to_owned() };
    let kept: Vec<&str> = query.split('&').filter(|parameter| !is_tracking(parameter)).collect();
    if kept.is_empty() { format!("{path}{fragment}") } else { format!("{path}?{}{fragment}", kept.join("&")) }
}

/// For a link that the model wrote. Its parameters may be the very thing that was asked for, so they go only if a site
/// has stamped the link with its own host as `utm_source`.
pub fn without_stamp(url: &str) -> String {
    let mut sources = url.split(['?', '&', '#']).filter_map(|parameter| parameter.strip_prefix("utm_source="));
    if sources.any(|source| source.contains('.')) { without_tracking(url) } else { url.to_owned() }
}

fn is_tracking(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or_default().to_ascii_lowercase();
    name.starts_with("utm_") || CLICK_IDS.contains(&name.as_str())
}

/// Percent-encodes whatever would end a link's destination or a table cell.
pub fn destination(url: &str) -> String {
    let stray_parentheses = !is_balanced(url, '(', ')');
    let mut encoded = String::with_capacity(url.len());
    for c in url.chars() {
        if c.is_ascii_control() || " <>|\\`".contains(c) || (stray_parentheses && "()".contains(c)) {
            encoded.push_str(&format!("%{:02X}", c as u8));
        } else {
            encoded.push(c);
        }
    }
    encoded
}

/// Whether the brackets pair up, within the three levels that every Markdown reader follows.
pub fn is_balanced(text: &str, open: char, close: char) -> bool {
    let depth = text.chars().try_fold(0, |depth, c| {
        Some(depth + i32::from(c == open) - i32::from(c == close)).filter(|depth| (0..=3).contains(depth))
    });
    depth == Some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tracking_goes() {
        assert_eq!(without_tracking("https://a.test/?utm_source=x"), "https://a.test/");
        assert_eq!(without_tracking("https://a.test/?UTM_id=1&q=a+b%2f&gclid=2#top"), "https://a.test/?q=a+b%2f#top");
        for url in ["https://A.test/ü?", "https://a.test/?q=utm_source&&x", "https://a.test/#/p?utm_source=x", ""] {
            assert_eq!(without_tracking(url), url);
        }
    }

    #[test]
    fn destinations_keep_paired_parentheses() {
        assert_eq!(destination("https://a.test/Ada_(language)"), "https://a.test/Ada_(language)");
        assert_eq!(destination("https://a.test/a) b|\n"), "https://a.test/a%29%20b%7C%0A");
    }
}
