//! How well the text of a send keeps the prompt.

use crate::base::pattern;
use regex::Regex;
use std::sync::LazyLock;

const LONGEST_PILL_LABEL: usize = 40;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// But for white space around it, a tool's pill and the editor's own links.
    Exact,
    /// Blank lines or the ends of lines differ.
    Respaced,
    /// It has gained backslashes or entities, and lost nothing.
    Escaped,
    /// It has the same words, but not their indentation, line breaks or backslashes.
    Damaged,
    OtherWords,
}

/// `is_pill` knows the label of the tool that was chosen.
pub fn compare(asked: &str, sent: &str, is_pill: impl Fn(&str) -> bool) -> Fidelity {
    if asked.trim() == sent.trim() {
        return Fidelity::Exact;
    }
    let asked = unlinked(asked.trim());
    let readings = without_pill(sent.trim(), is_pill).into_iter();
    readings.map(|sent| grade(&asked, &unlinked(sent.trim()))).min().unwrap_or(Fidelity::OtherWords)
}

/// Whether an escape could change what the text means.
pub fn has_code(text: &str) -> bool {
    text.contains(['`', '\\', '{']) || text.trim().lines().any(|line| line.starts_with([' ', '\t']))
}

/// What each of the two goes on with, from the first place where their words part.
pub fn first_difference(asked: &str, sent: &str) -> (String, String) {
    let [asked, sent] = [asked, sent].map(unlinked);
    let [mut ours, mut theirs] = [&asked, &sent].map(|text| text.char_indices().filter(|(_, c)| is_substance(*c)));
    loop {
        match (ours.next(), theirs.next()) {
            (Some((_, a)), Some((_, b))) if a == b => {}
            (a, b) => {
                let rest = |text: &str, at: Option<(usize, char)>| at.map_or("", |(at, _)| &text[at..]).to_owned();
                return (rest(&asked, a), rest(&sent, b));
            }
        }
    }
}

/// The text itself, and what is left of it without a pill at one end.
fn without_pill(sent: &str, is_pill: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut readings = vec![sent];
    if let Some(rest) = sent.strip_prefix('@') {
        let ends = rest.char_indices().skip(1).take(LONGEST_PILL_LABEL).map(|(at, _)| at);
        readings.extend(ends.filter(|end| is_pill(&rest[..*end])).map(|end| &rest[end..]));
    }
    readings.extend(sent.rsplit_once('@').filter(|(_, label)| is_pill(label)).map(|(before, _)| before));
    readings
}

fn grade(asked: &str, sent: &str) -> Fidelity {
    if asked == sent {
        return Fidelity::Exact;
    }
    let lines =
        |text: &str| Vec::from_iter(text.lines().map(str::trim_end).filter(|line| !line.is_empty()).map(str::to_owned));
    if lines(asked) == lines(sent) {
        return Fidelity::Respaced;
    }
    let (asked, sent) = (without_entities(asked), without_entities(sent));
    let (ours, theirs) = (lines(&asked), lines(&sent));
    // A blank line is written as a backslash alone.
    let [ours, theirs] = [ours, theirs].map(|lines| Vec::from_iter(lines.into_iter().filter(|line| line != "\\")));
    let count = |text: &str| text.matches('\\').count();
    let only_gained =
        ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(a, b)| only_gained_backslashes(a, b));
    if only_gained && count(&asked) <= count(&sent) {
        Fidelity::Escaped
    } else if asked.chars().filter(|c| is_substance(*c)).eq(sent.chars().filter(|c| is_substance(*c))) {
        Fidelity::Damaged
    } else {
        Fidelity::OtherWords
    }
}

fn is_substance(character: char) -> bool {
    !character.is_whitespace() && character != '\\'
}

fn only_gained_backslashes(asked: &str, sent: &str) -> bool {
    let mut wanted = asked.chars().peekable();
    sent.trim_end_matches([' ', '\\']).chars().all(|c| wanted.next_if_eq(&c).is_some() || c == '\\')
        && wanted.all(|c| c == ' ' || c == '\\')
}

fn without_entities(text: &str) -> String {
    static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern("&(?:amp;)*(#x20;|#x9;|nbsp;|lt;|gt;)?|\u{a0}"));
    let plain = |found: &regex::Captures| match found.get(1).map_or(&found[0], |name| name.as_str()) {
        "#x20;" | "nbsp;" | "\u{a0}" => " ",
        "#x9;" => "\t",
        "lt;" => "<",
        "gt;" => ">",
        _ => "&",
    };
    ENTITY.replace_all(text, plain).into_owned()
}

/// The text with each `[address](address)` as the address alone. A prompt can hold one, which the editor links again.
fn unlinked(text: &str) -> String {
    unlinked_once(&unlinked_once(text))
}

fn unlinked_once(text: &str) -> String {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[((?:[^\s\[\]\\]|\\\S|\[[^\s\[\]]*\])+)\]\("));
    let (mut plain, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(found) = LABEL.captures_at(text, from) {
        let (opening, label) = (found.get_match(), &found[1]);
        let rest = &text[opening.end()..];
        let near = rest.char_indices().take(label.len() * 3 + 16).take_while(|(_, c)| !c.is_whitespace());
        let mut ends = near.filter(|(_, c)| *c == ')').map(|(at, _)| at);
        from = opening.start() + 1;
        if label.contains(['.', ':'])
            && let Some(end) = ends.find(|end| address(&rest[..*end]) == address(label))
        {
            // A link's label is escaped as any text is, and its target is not.
            let label = if rest[..end].contains('\\') { label.to_owned() } else { label.replace('\\', "") };
            plain.extend([&text[copied..opening.start()], &label]);
            from = opening.end() + end + 1;
            copied = from;
        }
    }
    plain + &text[copied..]
}

/// What two spellings of one address have in common.
fn address(written: &str) -> String {
    let bare = written.replace(['\\', '<', '>'], "");
    let rest = ["https://", "http://", "mailto:"].iter().find_map(|scheme| bare.strip_prefix(scheme)).unwrap_or(&bare);
    url::form_urlencoded::parse(rest.trim_end_matches('/').as_bytes()).flat_map(|(key, value)| [key, value]).collect()
}

#[cfg(test)]
mod tests {
    use super::Fidelity::*;
    use super::*;

    #[track_caller]
    fn check(expected: Fidelity, cases: &[(&str, &str)]) {
        for (asked, sent) in cases {
            assert_eq!(compare(asked, sent, |label| label == "Web search"), expected, "{asked:?} as {sent:?}");
        }
    }

    #[test]
    fn a_pill_and_the_editors_links_change_nothing() {
        let cases = [
            ("a *b*\n", "a *b*"),
            ("Who is @me?", "Who is @me?@Web search"),
            ("@me", "@Web search @me"),
            ("a", "a\u{a0}@Web search "),
            ("@Web search a", "@Web search a"),
            ("See https://a.example/b.", "See [https://a.example/b](https://a.example/b).@Web search"),
            (
                "www.a.example é@b.example",
                "[www.a.example](http://www.a.example/) [é@b.example](mailto:%C3%A9@b.example)",
            ),
            ("https://a.example/b_(c)", "[https://a.example/b_(c](https://a.example/b_(c))"),
            ("https://a.example/b(c)?d[]=1", "[https://a.example/b(c)?d[]=1](https://a.example/b\\(c\\)?d[]=1)"),
            ("[Docs](https://a.example)", "[Docs]([https://a.example](https://a.example))"),
            ("[http://a](http://a)", "[[http://a](http://a)]([http://a](http://a))"),
            ("http://a/b_c", "[http://a/b\\_c](http://a/b_c)"),
            ("x[http://a]", "x[[http://a](http://a)]"),
        ];
        check(Exact, &cases);
    }

    #[test]
    fn what_was_added_is_told_from_what_was_lost() {
        check(Respaced, &[("a  \r\n  b", "a\n\n  b")]);
        check(Escaped, &[("a *b*\n\n c", "a \\*b\\*\\\n\\\n&#x20;c"), ("\\d <b> &amp;", "\\\\d &lt;b&gt; &amp;amp;")]);
        let damaged = [
            ("if a:\n    b", "if a:\nb"),
            ("if a:\n\tb", "if a:\n b"),
            ("r'\\d'", "r'd'"),
            ("C:\\\\dir", "C:\\dir"),
            ("a \\\nb", "a\nb"),
            ("\\d a_b", "d a\\_b"),
            ("a\nb", "a b"),
            ("'a  b'", "'a b'"),
        ];
        check(Damaged, &damaged);
    }

    #[test]
    fn anything_else_is_other_words() {
        let cases = [
            ("a *b*", "a b"),
            ("é and more", "é"),
            ("é", "é, said an old draft"),
            ("a", "a@Deep research"),
            ("a", "@Web search and more a"),
            ("https://a.example", "[https://a.example](https://b.example)"),
            ("f[i](i)", "fi"),
        ];
        check(OtherWords, &cases);
        assert_eq!(first_difference("é my words", "é  your words"), ("my words".into(), "your words".into()));
    }

    #[test]
    fn no_loss_passes_and_no_link_hides_one() {
        let pieces = ["a", "é", " b", "\n  c", "\\d", "[e]", "(f)", "*", "@", "&", " https://g.example/h_i "];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let asked = format!("x{}x", String::from_iter((0..8).filter_map(|_| random.choice(pieces))));
            let linked =
                |text: &str| text.replace("https://g.example/h_i", "[https://g.example/h_i](https://g.example/h_i)");
            check(Exact, &[(&asked, &format!("{}@Web search", linked(&asked)))]);
            let at = asked.floor_char_boundary(random.usize(..asked.len()));
            let mut lesser = asked.clone();
            let lost = lesser.remove(at);
            let fidelity = compare(&asked, &linked(&lesser), |_| false);
            let was_at_line_end = lost == ' ' && asked[at..].trim_start_matches(' ').starts_with('\n');
            assert!(fidelity >= Damaged || was_at_line_end, "{asked:?} as {lesser:?}: {fidelity:?}");
        }
    }
}
