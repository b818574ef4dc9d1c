//! Secrets that are known by the name that they are given, such as `password` or `api_key`.

use super::values::{could_be_password, could_be_token, looks_random};
use super::{TextKind, ascii, is_in, lossy};
use crate::tools::words::words;
use regex::bytes::Regex;
use std::sync::LazyLock;

/// A name says what it holds by its last words, these aside.
const QUALIFIERS: &str = "prod production staging dev live old new base data value hex";
const PASSWORDS: &str = "pass pwd psk requirepass mnemonic";
const KEY_KINDS: &str = "api access secret private account master signing encryption license app auth subscription";
/// Without quotes, `argon2_hash` is a variable.
const VARIABLE_ENDS: &str = "hash password token secret key";
/// A value starts and ends within this many bytes of its name.
const REACH: usize = 400;
const LEAST_KEY: usize = 24;

/// What may stand between a name and its value.
const LINKS: [(Joint, &str); 4] = [
    // `name = `, `"name": `, `name: &str = `, `name string = `, `**name:** `
    (
        Joint::Assignment,
        r#"(?:\\?["'`]\]?|\*\*)?(?:(?:: ?[\w&'\[\]| ]{1,24}| string) =|[ \t]*(?::=|=>|\|\|=|[:=]))(?:\*\* )?[ \t]*(?:\(\s*|[>|]-?\n +)?"#,
    ),
    // `name="…" value=`, a `value` member beside it, and XML elements.
    (Joint::Markup, r#"["']?,?\s+"?value"?[ \t]*[:=][ \t]*|</key>\s*<string>|"?>"#),
    // `define("name", `, `setName(`, `env.NAME || `
    (Joint::Argument, r#"["'],\s*|\(|["')\]]* (?:\|\||\?\?|or) "#),
    // `#define NAME `, `ENV NAME `, `--name `, `the password is `
    (Joint::Space, r"[ \t]+(?:is )?"),
];
const VALUE: &str = r#"\\"(?<escaped>[^"\\\n]{4,})\\"|"(?<double>[^"\n]{4,})"|'(?<single>[^'\n]{4,})'|`(?<back>[^`\n]{4,})`|(?<bare>[^\s"'`,;<&\\]{4,})(?<end>[ \t]*(?:[#"'`,;<&]|(?m:$)))?"#;

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Assignment,
    Markup,
    Argument,
    Space,
}

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Password,
    Token,
    /// Such as `STRIPE_KEY`. Most keys are no secrets.
    SomeKey,
}

static NAME_ENDS: LazyLock<Regex> =
    LazyLock::new(|| ascii(r"(?i)(?:pass|pwd|psk|mnemonic|secret|token|credential|auth|key)[\w-]*"));
static LINKED_VALUES: LazyLock<[(Joint, Regex); 4]> =
    LazyLock::new(|| LINKS.map(|(link, pattern)| (link, ascii(&format!("^(?:{pattern})(?:{VALUE})")))));

pub fn are_in(text: &[u8], kind: TextKind) -> bool {
    NAME_ENDS.find_iter(text).any(|end| {
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let start = end.start() - text[..end.start()].iter().rev().take_while(in_name).count();
        let (name, rest) = (lossy(&text[start..end.end()]), &text[end.end()..text.len().min(end.end() + REACH)]);
        let before = &text[start.saturating_sub(4)..start];
        let Some(holds) = holds(&name, before) else { return false };
        let is_set_off = name.starts_with("--") || !name.contains(char::is_lowercase);
        let starts_line = before.last().is_none_or(|byte| *byte == b'\n');
        let is_called = name.ends_with("Password");
        LINKED_VALUES.iter().any(|(link, pattern)| {
            let is_meant = match link {
                Joint::Assignment | Joint::Markup => true,
                // Names also stand in lists, and in sentences.
                Joint::Argument => is_set_off || holds != Holds::Password || name.starts_with("set"),
                Joint::Space => {
                    is_set_off || is_called || rest.starts_with(b" is ") || (starts_line && kind == TextKind::Settings)
                }
            };
            let value = is_meant.then(|| literal(pattern, rest, *link, kind, is_set_off)).flatten();
            let is_sure = matches!(link, Joint::Assignment | Joint::Markup) && !name.eq_ignore_ascii_case("pass");
            value.is_some_and(|value| is_secret(&value, holds, if is_sure { kind } else { TextKind::Code }))
        })
    })
}

/// `before` ends with any `api.` or `API `, which is part of the name.
fn holds(name: &str, before: &[u8]) -> Option<Holds> {
    let mut words = words(name);
    while words.pop_if(|word| is_in(QUALIFIERS, word)).is_some() {}
    let (last, all) = (words.last()?, words.concat());
    let ends_with = |text: &str, ends: &str| ends.split(' ').any(|end| text.ends_with(end));
    let is_secret_key = match all.strip_suffix("key") {
        Some("") => before.to_ascii_lowercase().starts_with(b"api"),
        kind => kind.is_some_and(|kind| ends_with(kind, KEY_KINDS)),
    };
    let is_some_key = name.ends_with("_KEY") && !all.contains("pub") && !all.contains("gpg");
    match () {
        _ if ends_with(last, "password passwort passwd passphrase") || is_in(PASSWORDS, last) => Some(Holds::Password),
        _ if ends_with(last, "secret token credential credentials") || is_secret_key => Some(Holds::Token),
        _ if last == "auth" => Some(Holds::Token),
        _ => is_some_key.then_some(Holds::SomeKey),
    }
}

/// The value that follows a name, unless it is an expression or the start of a sentence.
fn literal(pattern: &Regex, rest: &[u8], link: Joint, kind: TextKind, is_set_off: bool) -> Option<String> {
    let found = pattern.captures(rest)?;
    let Some(bare) = found.name("bare") else {
        return Some(lossy(found.iter().skip(1).flatten().next()?.as_bytes()).into_owned());
    };
    let (sign, value) = (&rest[..bare.start()], lossy(bare.as_bytes()));
    let is_tight = sign == b"=" || (link == Joint::Space && is_set_off);
    let is_code = matches!(kind, TextKind::Code | TextKind::CodeAboutSecrets);
    let is_variable = value.rsplit_once('_').is_some_and(|(_, end)| is_in(VARIABLE_ENDS, end));
    let is_expression = value.contains(['[', '{'])
        || value.ends_with([')', '('])
        || (is_code && (value.contains(['(', '.']) || is_variable));
    let ends_with = |mark: &[u8]| found.name("end").is_some_and(|end| end.as_bytes() == mark);
    // In code, only a shell's words, a header inside a string and the text of markup need no quotes.
    let may_be_bare = match link {
        Joint::Argument => false,
        Joint::Markup if sign.ends_with(b">") => ends_with(b"<"),
        _ if kind == TextKind::CodeAboutSecrets => is_tight && is_set_off,
        _ if is_code => is_tight || (sign == b": " && (ends_with(b"\"") || ends_with(b"'"))),
        _ => is_tight || found.name("end").is_some(),
    };
    (may_be_bare && !is_expression).then(|| value.into_owned())
}

fn is_secret(value: &str, holds: Holds, kind: TextKind) -> bool {
    match holds {
        Holds::Password => could_be_password(value, kind),
        Holds::Token => could_be_token(value, kind),
        Holds::SomeKey => value.len() >= LEAST_KEY && looks_random(value),
    }
}
