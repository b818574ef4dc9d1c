//! Whether a value could be a real secret, or only stands in for one.

use super::{TextKind, ascii, is_in, lossy};
use regex::bytes::Regex;
use std::sync::LazyLock;

/// Parts of a value that stands in for a secret.
const STAND_INS: &str = "example sample dummy fake placeholder changeme change_me change-me your redacted xxxx **** ... \
    abcdef 123456 0000000 ${ {{ $( %( %s #{ {} < :// ::";
/// Whole values that are settings, types or the defaults of a manual.
const NO_PASSWORDS: &str = "true false null none nil yes required optional string str text password passwd pass pwd secret \
    token test admin root user guest postgres mysql redis foo bar baz write read inherit";

/// A variable, a version, a path, or a list or an object.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    ascii(
        r"^(?:[$%][\w:.]+%?$|[A-Z]*_[A-Z_]*$|[\^>=v]*\d{1,2}\.|[~.{\[\\*]|[$%]?/[\w-]{1,16}(?:[/.][\w./-]*)?$|[$%]\w+/)",
    )
});
static LONG_STRING: LazyLock<Regex> = LazyLock::new(|| ascii(r#"[=:] *["'`]?([\w+/-]{24,}=*)(?:["'`]|(?m:$))"#));

/// In settings, any word may be one. Code and prose are full of words, so there it needs a digit too.
pub fn could_be_password(value: &str, kind: TextKind) -> bool {
    let lower_case = value.to_lowercase();
    let is_label = !value.is_ascii()
        || (value.starts_with(char::is_uppercase) && value.chars().all(|part| part.is_alphabetic() || part == '-'))
        || ["_pass", "-pass", "_secret"].iter().any(|word| lower_case.contains(word))
        || (kind != TextKind::Settings && ["pass", "secret"].iter().any(|word| lower_case.contains(word)));
    let is_plain_word = |word: &str| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    !is_stand_in(value)
        && match kind {
            TextKind::Code | TextKind::Prose => {
                !value.contains(' ') && value.len() >= 7 && mixes_letters_and_digits(value)
            }
            _ if value.contains(' ') => {
                value.split_whitespace().count() >= 3
                    && value.split_whitespace().all(is_plain_word)
                    && !value.contains("pass")
            }
            _ => mixes_letters_and_digits(value) || (value.len() >= 6 && !is_label),
        }
}

pub fn could_be_token(value: &str, kind: TextKind) -> bool {
    match kind {
        TextKind::Settings => {
            value.len() >= 8 && !value.contains(' ') && mixes_letters_and_digits(value) && !is_stand_in(value)
        }
        _ => value.len() >= 16 && looks_random(value),
    }
}

pub fn has_random_string(text: &[u8]) -> bool {
    LONG_STRING.captures_iter(text).any(|found| looks_random(&lossy(&found[1])))
}

pub fn is_stand_in(value: &str) -> bool {
    let lower_case = value.to_lowercase();
    REFERENCE.is_match(value.as_bytes())
        || is_in(NO_PASSWORDS, &lower_case)
        || STAND_INS.split(' ').any(|part| lower_case.contains(part))
}

/// Words and names seldom change between small letters, capitals and digits.
pub fn looks_random(value: &str) -> bool {
    let kinds: Vec<_> = value.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte >> 5).collect();
    let changes = kinds.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let least_fifths = if mixes_letters_and_digits(value) { 1 } else { 2 };
    changes > 0 && changes * 5 >= kinds.len() * least_fifths && !is_stand_in(value)
}

fn mixes_letters_and_digits(value: &str) -> bool {
    value.contains(|character: char| character.is_ascii_digit()) && value.contains(char::is_alphabetic)
}
